//! Views of images and buffers.

use super::access::ViewEntry;
use super::descriptor;
use super::{Image, ImageParams, Source, Span, Surface, Tiling, ViewKind, Ycbcr};
use crate::abi::descriptor::{ImageDescriptor, Levels, MAX_LEVELS};
use crate::format::{FormatRef, Kind};
use ash::vk;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct ViewInfo {
    pub kind: vk::ImageViewType,
    pub format: FormatRef,
    pub swizzle: [Source; 4],
    pub range: vk::ImageSubresourceRange,
    /// The first slice and the number of slices that a storage descriptor of a 3D view has, if not all.
    pub slices: Option<(u32, u32)>,
    pub min_lod: f32,
    pub ycbcr: Option<Ycbcr>,
}

pub struct ImageView {
    pub image: Arc<Image>,
    pub info: ViewInfo,
    pub descriptor: ImageDescriptor,
    pub storage_descriptor: ImageDescriptor,
    was_rendered_to: AtomicBool,
    /// The descriptors point here.
    _levels: (Box<Levels>, Option<Box<Levels>>),
    _entry: ViewEntry,
}

struct Description {
    descriptor: ImageDescriptor,
    levels: Box<Levels>,
    /// Of all the texels that the descriptor reaches.
    addresses: Range<u64>,
}

impl ImageView {
    pub fn new(image: Arc<Image>, info: ViewInfo) -> ImageView {
        let whole = describe(&image, &info, None);
        let sliced = info.slices.map(|slices| describe(&image, &info, Some(slices)));
        let entry = ViewEntry::new(whole.addresses);
        let tagged = |descriptor| ImageDescriptor { tag: entry.tag(), ..descriptor };
        ImageView {
            image,
            info,
            descriptor: tagged(whole.descriptor),
            storage_descriptor: tagged(sliced.as_ref().map_or(whole.descriptor, |sliced| sliced.descriptor)),
            was_rendered_to: false.into(),
            _levels: (whole.levels, sliced.map(|sliced| sliced.levels)),
            _entry: entry,
        }
    }

    /// What rendering to an aspect of this view writes.
    pub fn attachment(&self, aspect: vk::ImageAspectFlags) -> Option<Surface> {
        let format = self.image.info.format;
        if !self.was_rendered_to.load(Ordering::Relaxed) {
            self.was_rendered_to.store(true, Ordering::Relaxed);
            // Passes mostly cover a layer, but often leave all but the first untouched.
            for plane in 0..format.plane_count() {
                surface(&self.image, &self.info, plane, 0).slices(0, 1).expect_use();
            }
        }
        if matches!(format.kind, Kind::DepthStencil { .. }) {
            let plane = format.planes_of(aspect).next().filter(|_| aspect != vk::ImageAspectFlags::COLOR)?;
            return Some(surface(&self.image, &self.info, plane, 0));
        }
        let surface = surface(&self.image, &self.info, format.planes_of(self.info.range.aspect_mask).next()?, 0);
        let fits = aspect == vk::ImageAspectFlags::COLOR && surface.format.bytes == self.info.format.bytes;
        fits.then_some(Surface { format: self.info.format, ..surface })
    }
}

/// A descriptor for a heap. No view owns its levels, so the image does, and the same info gives the same bytes.
pub fn descriptor_without_view(image: &Image, info: &ViewInfo, is_storage: bool) -> ImageDescriptor {
    let Description { descriptor, levels, .. } = describe(image, info, if is_storage { info.slices } else { None });
    ImageDescriptor { address: image.keep_levels(levels), ..descriptor }
}

fn describe(image: &Image, info: &ViewInfo, slices: Option<(u32, u32)>) -> Description {
    let range = info.range;
    let plane = image.info.format.planes_of(range.aspect_mask).next().unwrap_or(0);
    let format = match image.info.format.kind {
        Kind::DepthStencil { .. } => image.info.format.plane(plane).0,
        _ => info.format,
    };
    let mut count =
        range.level_count.min(image.info.levels.saturating_sub(range.base_mip_level)).min(MAX_LEVELS as u32);
    let mut levels = Box::<Levels>::default();
    let mut is_large = false;
    let mut lowest = u64::MAX;
    let mut highest = 0;
    let planar = matches!(format.kind, Kind::Planar { .. });
    for number in 0..format.chroma().map_or(count as usize, |(planes, _)| planes) {
        let (plane, level, entry) = match format.kind {
            Kind::Planar { .. } => (number, 0, number),
            Kind::Interleaved { .. } => (plane, 0, number),
            _ => (plane, number as u32, 0),
        };
        let surface = surface(image, info, plane, level);
        let surface = slices.map_or(surface, |(first, count)| surface.slices(first, count));
        let [columns, rows, _] = surface.extent;
        let size = match format.kind {
            Kind::Interleaved { .. } if number == 0 => [columns * format.block[0], rows],
            // The blocks at the edges may reach past the level.
            Kind::Compressed { .. } => {
                let [width, height, _] = image.info.level_extent(range.base_mip_level + level);
                [width.min(columns * format.block[0]), height.min(rows * format.block[1])]
            }
            _ => [columns, rows],
        };
        if number == entry {
            levels.planes[entry] = surface.span.address();
        }
        if surface.extent.contains(&0) || !planar && surface.format.bytes != format.bytes {
            count = 0;
        }
        let offset = surface.span.address().wrapping_sub(levels.planes[entry]);
        levels.set(number, &surface, size, offset);
        is_large |= descriptor::is_large(offset.saturating_add(surface.bytes()));
        let texels = surface.first_to_last_texel();
        lowest = lowest.min(texels.address());
        highest = highest.max(texels.address() + texels.len() as u64);
    }
    let min_lod = (info.min_lod - range.base_mip_level as f32).max(0.0);
    // Decoded texels have an alpha that the format may lack, and a border must not replace that one.
    let lacks_alpha = info.format.is_compressed() && info.format.channels[3].is_none();
    let params = ImageParams {
        swizzle: info.swizzle.map(|source| if lacks_alpha && source == Source::A { Source::One } else { source }),
        mips: count > 1,
        samples: image.info.samples,
        has_min_lod: min_lod > 0.0,
        ycbcr: info.ycbcr,
        tiling: image.info.tiling(),
        is_large,
        has_holes: image.info.tiling() != Tiling::Rows,
        ..ImageParams::plain(ViewKind::Image, format)
    };
    let address = std::ptr::from_ref(&*levels).expose_provenance() as u64;
    // A view without texels is a null descriptor.
    let params = if count == 0 { 0 } else { params.pack() };
    let descriptor = ImageDescriptor { address, count, params, min_lod, ..Default::default() };
    Description { descriptor, levels, addresses: lowest..highest }
}

#[inline]
fn surface(image: &Image, view: &ViewInfo, plane: usize, level: u32) -> Surface {
    let whole = image.surface(plane, view.range.base_mip_level + level);
    let has_all_layers = view.range.base_array_layer == 0 && view.range.layer_count >= whole.extent[2];
    if view.kind == vk::ImageViewType::TYPE_3D || has_all_layers {
        whole
    } else {
        whole.slices(view.range.base_array_layer, view.range.layer_count)
    }
}

pub struct BufferView(pub ImageDescriptor);

impl BufferView {
    pub fn new(span: Span, format: FormatRef) -> BufferView {
        let count = (span.len() as u64).checked_div(format.bytes.into()).unwrap_or(0).min(i32::MAX as u64) as u32;
        let is_large = descriptor::is_large(span.len() as u64);
        let params =
            ImageParams { is_large, has_holes: span.is_sparse(), ..ImageParams::plain(ViewKind::Buffer, format) }
                .pack();
        BufferView(ImageDescriptor { address: span.address(), count, params, ..Default::default() })
    }
}
