//! Views of images and buffers.

use super::descriptor::{ImageDescriptor, Level, Levels, MAX_LEVELS};
use super::{Image, ImageParams, Source, Span, Surface, ViewKind, Ycbcr};
use crate::format::{FormatRef, Kind};
use ash::vk;
use std::sync::Arc;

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
    /// The descriptors point here.
    _levels: (Box<Levels>, Option<Box<Levels>>),
}

impl ImageView {
    pub fn new(image: Arc<Image>, info: ViewInfo) -> ImageView {
        let (descriptor, levels) = describe(&image, &info, (0, u32::MAX));
        let (sliced, sliced_levels) = info.slices.map(|slices| describe(&image, &info, slices)).unzip();
        ImageView {
            image,
            info,
            descriptor,
            storage_descriptor: sliced.unwrap_or(descriptor),
            _levels: (levels, sliced_levels),
        }
    }

    /// What rendering to an aspect of this view writes.
    pub fn attachment(&self, aspect: vk::ImageAspectFlags) -> Option<Surface> {
        let format = self.image.info.format;
        if matches!(format.kind, Kind::DepthStencil { .. }) {
            let plane = format.planes_of(aspect).next().filter(|_| aspect != vk::ImageAspectFlags::COLOR)?;
            return Some(surface(&self.image, &self.info, plane, 0));
        }
        let surface = surface(&self.image, &self.info, format.planes_of(self.info.range.aspect_mask).next()?, 0);
        let fits = aspect == vk::ImageAspectFlags::COLOR && surface.format.bytes == self.info.format.bytes;
        fits.then_some(Surface { format: self.info.format, ..surface })
    }
}

fn describe(image: &Image, info: &ViewInfo, (first_slice, slice_count): (u32, u32)) -> (ImageDescriptor, Box<Levels>) {
    let range = info.range;
    let first_plane = image.info.format.planes_of(range.aspect_mask).next().unwrap_or(0);
    let (plane, format) = match (info.format.kind, image.info.format.kind) {
        (Kind::Compressed { .. }, _) => (1, info.format.plane(1).0),
        (_, Kind::DepthStencil { .. }) => (first_plane, image.info.format.plane(first_plane).0),
        _ => (first_plane, info.format),
    };
    let mut count =
        range.level_count.min(image.info.levels.saturating_sub(range.base_mip_level)).min(MAX_LEVELS as u32);
    let mut levels = Box::<Levels>::default();
    let planar = matches!(format.kind, Kind::Planar { .. });
    for number in 0..format.chroma().map_or(count as usize, |(planes, _)| planes) {
        let (plane, level, entry) = match format.kind {
            Kind::Planar { .. } => (number, 0, number),
            Kind::Interleaved { .. } => (plane, 0, number),
            _ => (plane, number as u32, 0),
        };
        let mut surface = surface(image, info, plane, level).slices(first_slice, slice_count);
        if number == 0 && matches!(format.kind, Kind::Interleaved { .. }) {
            surface.extent[0] *= format.block[0];
        }
        if number == entry {
            levels.planes[entry] = surface.span.address();
        }
        if surface.extent.contains(&0) || !planar && surface.format.bytes != format.bytes {
            count = 0;
        }
        levels.levels[number] = Level::of(&surface, surface.span.address().wrapping_sub(levels.planes[entry]) as u32);
    }
    let min_lod = (info.min_lod - range.base_mip_level as f32).max(0.0);
    // The decoded plane has an alpha that the format may lack, and a border must not replace that one.
    let lacks_alpha = matches!(info.format.kind, Kind::Compressed { .. }) && info.format.channels[3].is_none();
    let params = ImageParams {
        swizzle: info.swizzle.map(|source| if lacks_alpha && source == Source::A { Source::One } else { source }),
        mips: count > 1,
        samples: image.info.samples,
        has_min_lod: min_lod > 0.0,
        ycbcr: info.ycbcr,
        tiling: image.info.tiling(),
        ..ImageParams::plain(ViewKind::Image, format)
    };
    let address = std::ptr::from_ref(&*levels).expose_provenance() as u64;
    // A view without texels is a null descriptor.
    let params = if count == 0 { 0 } else { params.pack() };
    (ImageDescriptor { address, count, params, min_lod, ..Default::default() }, levels)
}

fn surface(image: &Image, view: &ViewInfo, plane: usize, level: u32) -> Surface {
    let whole = image.surface(plane, view.range.base_mip_level + level);
    if view.kind == vk::ImageViewType::TYPE_3D {
        whole
    } else {
        whole.slices(view.range.base_array_layer, view.range.layer_count)
    }
}

pub struct BufferView(pub ImageDescriptor);

impl BufferView {
    pub fn new(span: Span, format: FormatRef) -> BufferView {
        let count = (span.len() as u32).checked_div(format.bytes).unwrap_or(0);
        let params = ImageParams::plain(ViewKind::Buffer, format).pack();
        BufferView(ImageDescriptor { address: span.address(), count, params, ..Default::default() })
    }
}
