//! How an X server lays out the pixels of a visual, and the conversion of a swapchain's pixels to that.
//!
//! The server describes its visuals in the *setup*, which is its first reply. XCB keeps those bytes as they came, in the
//! client's byte order. The offsets here are those of the core protocol's "Connection Setup".

const SETUP_HEADER_BYTES: usize = 40;
const FORMAT_BYTES: usize = 8;
const SCREEN_BYTES: usize = 40;
const DEPTH_BYTES: usize = 8;
const VISUAL_BYTES: usize = 24;
const TRUE_COLOR: u8 = 4;
const DIRECT_COLOR: u8 = 5;
/// Where blue, green, red and alpha are in a swapchain's pixel, as a little-endian word.
const SWAPCHAIN_MASKS: [u32; 4] = [0xff, 0xff00, 0xff_0000, 0xff00_0000];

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

/// Splits off the next `length` bytes.
fn take<'a>(bytes: &mut &'a [u8], length: usize) -> Option<&'a [u8]> {
    bytes.split_off(..length)
}

fn count_at(record: &[u8], offset: usize) -> usize {
    bytemuck::pod_read_unaligned::<u16>(&record[offset..][..2]).into()
}

fn word_at(record: &[u8], offset: usize) -> u32 {
    bytemuck::pod_read_unaligned(&record[offset..][..4])
}

/// A visual's depth and record, from the list of screens.
fn find_record(mut screens: &[u8], id: u32) -> Option<(u8, &[u8])> {
    loop {
        let depth_count = take(&mut screens, SCREEN_BYTES)?[39];
        for _ in 0..depth_count {
            let depth = take(&mut screens, DEPTH_BYTES)?;
            let visuals = take(&mut screens, count_at(depth, 2) * VISUAL_BYTES)?;
            if let Some(visual) = visuals.chunks(VISUAL_BYTES).find(|visual| word_at(visual, 0) == id) {
                return Some((depth[0], visual));
            }
        }
    }
}

impl Visual {
    /// Nothing if the visual is unknown, or its pixels are indices into a palette.
    pub fn find(mut setup: &[u8], id: u32) -> Option<Visual> {
        let header = take(&mut setup, SETUP_HEADER_BYTES)?;
        let _vendor = take(&mut setup, count_at(header, 24).next_multiple_of(4))?;
        let formats = take(&mut setup, usize::from(header[29]) * FORMAT_BYTES)?;
        let (depth, visual) = find_record(setup, id)?;
        let &[_, pixel_bits, row_bits, ..] = formats.chunks(FORMAT_BYTES).find(|format| format[0] == depth)? else {
            return None;
        };
        if !matches!(visual[4], TRUE_COLOR | DIRECT_COLOR) || !matches!(pixel_bits, 8 | 16 | 24 | 32) {
            return None;
        }
        let [red, green, blue] = [8, 12, 16].map(|offset| word_at(visual, offset));
        let all = u32::MAX.checked_shr(32u32.checked_sub(depth.into())?)?;
        Some(Visual {
            depth,
            pixel_bytes: usize::from(pixel_bits / 8),
            row_alignment: usize::from(row_bits / 8).max(1),
            is_big_endian: header[30] != 0,
            masks: [blue, green, red, all & !(red | green | blue)],
        })
    }

    pub fn row_bytes(&self, width: u32) -> usize {
        (width as usize * self.pixel_bytes).next_multiple_of(self.row_alignment)
    }

    /// What makes a swapchain's pixels fit, or nothing if they do as they are.
    pub fn conversion(&self, is_opaque: bool) -> Option<Conversion> {
        let has_same_colors = self.pixel_bytes == 4 && !self.is_big_endian && self.masks[..3] == SWAPCHAIN_MASKS[..3];
        let alpha = self.masks[3];
        if has_same_colors && (alpha == 0 || !is_opaque) {
            return None;
        } else if has_same_colors {
            return Some(Conversion::SetBits(alpha));
        }
        let mut tables = self.masks.map(|mask| std::array::from_fn(|value| scaled(value as u64, mask)));
        if is_opaque {
            tables[3].fill(alpha);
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
