//! How an X server lays out the pixels of a visual, and the conversion of a swapchain's pixels to that.

use x11rb::protocol::xproto::{ImageOrder, Setup, VisualClass, Visualtype};

/// Where blue, green, red and alpha are in a swapchain's pixel, as a little-endian word.
const SWAPCHAIN_MASKS: [u32; 4] = [0xff, 0xff00, 0xff_0000, 0xff00_0000];
const ALPHA: usize = 3;

#[derive(Clone, Copy)]
pub struct Visual {
    pub depth: u8,
    pixel_bytes: usize,
    /// Rows are padded to a multiple of this many bytes.
    row_alignment: usize,
    is_big_endian: bool,
    /// Of blue, green, red and alpha. Alpha has the bits of the depth that no colour has, which may be none.
    masks: [u32; 4],
}

/// A visual's depth and description.
fn find_type(setup: &Setup, id: u32) -> Option<(u8, &Visualtype)> {
    let mut depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths);
    depths.find_map(|depth| Some((depth.depth, depth.visuals.iter().find(|visual| visual.visual_id == id)?)))
}

impl Visual {
    /// Nothing if the visual is unknown, or its pixels are indices into a palette.
    pub fn find(setup: &Setup, id: u32) -> Option<Visual> {
        let (depth, visual) = find_type(setup, id)?;
        let format = setup.pixmap_formats.iter().find(|format| format.depth == depth)?;
        let has_colors = matches!(visual.class, VisualClass::TRUE_COLOR | VisualClass::DIRECT_COLOR);
        if !has_colors || !matches!(format.bits_per_pixel, 8 | 16 | 24 | 32) {
            return None;
        }
        let depth_mask = u32::MAX.checked_shr(u32::BITS.checked_sub(depth.into())?)?;
        let alpha_mask = depth_mask & !(visual.red_mask | visual.green_mask | visual.blue_mask);
        Some(Visual {
            depth,
            pixel_bytes: usize::from(format.bits_per_pixel / 8),
            row_alignment: usize::from(format.scanline_pad / 8).max(1),
            is_big_endian: setup.image_byte_order == ImageOrder::MSB_FIRST,
            masks: [visual.blue_mask, visual.green_mask, visual.red_mask, alpha_mask],
        })
    }

    pub fn row_bytes(&self, width: u32) -> usize {
        (width as usize * self.pixel_bytes).next_multiple_of(self.row_alignment)
    }

    /// What makes a swapchain's pixels fit, or nothing if they do as they are.
    pub fn conversion(&self, is_opaque: bool) -> Option<Conversion> {
        let has_same_colors =
            self.pixel_bytes == 4 && !self.is_big_endian && self.masks[..ALPHA] == SWAPCHAIN_MASKS[..ALPHA];
        let alpha = self.masks[ALPHA];
        if has_same_colors && (alpha == 0 || !is_opaque) {
            return None;
        } else if has_same_colors {
            return Some(Conversion::SetBits(alpha));
        }
        let mut tables = self.masks.map(|mask| std::array::from_fn(|value| scaled(value as u64, mask)));
        if is_opaque {
            tables[ALPHA].fill(alpha);
        }
        if self.is_big_endian {
            for bits in tables.as_flattened_mut() {
                *bits = bits.swap_bytes() >> (32 - 8 * self.pixel_bytes);
            }
        }
        Some(Conversion::LookUp { tables: Box::new(tables), pixel_bytes: self.pixel_bytes })
    }
}

/// The nearest value to one of eight bits, in the bits of `mask`.
fn scaled(value: u64, mask: u32) -> u32 {
    let shift = mask.trailing_zeros() % 32;
    let largest = u64::from(mask >> shift);
    (((value * largest + 127) / 255) as u32) << shift
}

pub enum Conversion {
    SetBits(u32),
    /// For each byte of a pixel, the bits that each of its values becomes.
    LookUp {
        tables: Box<[[u32; 256]; 4]>,
        pixel_bytes: usize,
    },
}

impl Conversion {
    /// Converts as many pixels as both rows have.
    pub fn convert_row(&self, source: &[u8], target: &mut [u8]) {
        let source: &[[u8; 4]] = source.as_chunks().0;
        match self {
            Conversion::SetBits(bits) => {
                for (target, &source) in target.as_chunks_mut().0.iter_mut().zip(source) {
                    *target = (u32::from_le_bytes(source) | bits).to_le_bytes();
                }
            }
            Conversion::LookUp { tables, pixel_bytes: 1 } => look_up::<1>(tables, source, target),
            Conversion::LookUp { tables, pixel_bytes: 2 } => look_up::<2>(tables, source, target),
            Conversion::LookUp { tables, pixel_bytes: 3 } => look_up::<3>(tables, source, target),
            Conversion::LookUp { tables, .. } => look_up::<4>(tables, source, target),
        }
    }
}

fn look_up<const PIXEL_BYTES: usize>(tables: &[[u32; 256]; 4], source: &[[u8; 4]], target: &mut [u8]) {
    for (target, source) in target.as_chunks_mut::<PIXEL_BYTES>().0.iter_mut().zip(source) {
        let pixel = tables.iter().zip(source).fold(0, |pixel, (table, &value)| pixel | table[usize::from(value)]);
        target.copy_from_slice(&pixel.to_le_bytes()[..PIXEL_BYTES]);
    }
}
