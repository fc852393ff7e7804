//! Lowers the regions of transfer commands to operations on surfaces.

use crate::resource::{Image, Span, Surface, Tiling};
use crate::routine::pack_texel;
use crate::transfer::ImageTransfer;
use ash::vk;

/// A corner of a region of an image.
#[derive(Clone, Copy)]
pub struct Corner<'a> {
    pub image: &'a Image,
    pub layers: vk::ImageSubresourceLayers,
    pub offset: vk::Offset3D,
}

/// Texels in a buffer or in host memory. A length or height of zero means that of the region.
#[derive(Clone, Copy)]
pub struct Rows {
    pub span: Span,
    pub row_length: u32,
    pub image_height: u32,
}

impl Corner<'_> {
    fn planes(self) -> impl Iterator<Item = usize> {
        self.image.info.format.planes_of(self.layers.aspect_mask)
    }

    /// `size` is in texels, and its depth counts only in a 3D image.
    pub fn surface(self, plane: usize, size: vk::Extent3D) -> Surface {
        let Corner { image, layers, offset } = self;
        let whole = image.surface(plane, layers.mip_level);
        let [width, height] = whole.format.block;
        let (first, count) = match image.info.kind {
            vk::ImageType::TYPE_3D => (offset.z as u32, size.depth),
            _ => (layers.base_array_layer, layers.layer_count),
        };
        whole.part(
            [offset.x as u32 / width, offset.y as u32 / height, first],
            [size.width.div_ceil(width), size.height.div_ceil(height), count],
        )
    }

    /// If a part that starts here has whole rows: the same with the padding after them, which spares a step for each.
    fn with_padding(self, part: Surface) -> Option<Surface> {
        let info = &self.image.info;
        let bytes = u64::from(part.format.bytes);
        let is_padded = part.tiling == Tiling::Rows && !info.linear && part.row_pitch != part.row_bytes();
        let is_whole = || info.format.block == [1, 1] && part.extent[0] == info.level_extent(self.layers.mip_level)[0];
        let [_, height, slices] = part.extent;
        (is_padded && is_whole() && part.row_pitch.is_multiple_of(bytes))
            .then(|| Surface { extent: [(part.row_pitch / bytes) as u32, height, slices], ..part })
    }
}

const REST: vk::Extent3D = vk::Extent3D { width: u32::MAX, height: u32::MAX, depth: u32::MAX };

impl Rows {
    fn like(self, image: Surface, size: vk::Extent3D) -> Surface {
        let Rows { span, row_length, image_height } = self;
        let blocks = |given: u32, texels: u32, axis: usize| {
            u64::from(if given == 0 { texels } else { given }.div_ceil(image.format.block[axis]))
        };
        let row_pitch = blocks(row_length, size.width, 0) * u64::from(image.format.bytes);
        Surface {
            span,
            ..Surface::in_rows(image.format, image.extent, 1, row_pitch, blocks(image_height, size.height, 1))
        }
    }
}

pub fn upload(rows: Rows, corner: Corner, size: vk::Extent3D) -> impl Iterator<Item = ImageTransfer> {
    corner.planes().map(move |plane| {
        let target = corner.surface(plane, size);
        ImageTransfer::Copy { source: rows.like(target, size), target }
    })
}

pub fn download(corner: Corner, rows: Rows, size: vk::Extent3D) -> impl Iterator<Item = ImageTransfer> {
    corner.planes().map(move |plane| {
        let source = corner.surface(plane, size);
        ImageTransfer::Copy { source, target: rows.like(source, size) }
    })
}

pub fn copy(from: Corner, to: Corner, size: vk::Extent3D) -> impl Iterator<Item = ImageTransfer> {
    from.planes().zip(to.planes()).map(move |(source_plane, target_plane)| {
        let source = from.surface(source_plane, size);
        let target = to.surface(target_plane, REST).part([0; 3], source.extent);
        match (from.with_padding(source), to.with_padding(target)) {
            (Some(source), Some(target)) if source.extent == target.extent => ImageTransfer::Copy { source, target },
            _ => ImageTransfer::Copy { source, target },
        }
    })
}

/// `modes` are for colour or depth, and for stencil.
pub fn resolve(
    from: Corner,
    to: Corner,
    size: vk::Extent3D,
    modes: Option<[vk::ResolveModeFlags; 2]>,
) -> impl Iterator<Item = ImageTransfer> {
    from.planes().zip(to.planes()).map(move |(source_plane, target_plane)| {
        let source = from.surface(source_plane, size);
        let target = to.surface(target_plane, size);
        ImageTransfer::Resolve {
            source,
            target,
            mode: modes.map_or(source.format.usual_resolve(), |modes| modes[usize::from(source.format.has_stencil())]),
        }
    })
}

pub fn blit<'a>(
    source: &'a Image,
    target: &'a Image,
    region: &vk::ImageBlit2,
    linear: bool,
) -> impl Iterator<Item = ImageTransfer> + use<'a> {
    let side = |image: &Image, layers, offsets: [vk::Offset3D; 2], plane: usize| {
        let surface = Corner { image, layers, offset: vk::Offset3D::default() }.surface(plane, REST);
        let mut corners = offsets.map(|offset| [offset.x, offset.y, offset.z]);
        if image.info.kind != vk::ImageType::TYPE_3D {
            (corners[0][2], corners[1][2]) = (0, surface.extent[2] as i32);
        }
        (surface, corners)
    };
    let vk::ImageBlit2 { src_subresource, src_offsets, dst_subresource, dst_offsets, .. } = *region;
    let [width, height, _] = source.info.level_extent(src_subresource.mip_level);
    source.info.format.planes_of(src_subresource.aspect_mask).map(move |plane| {
        let source = side(source, src_subresource, src_offsets, plane);
        let target = side(target, dst_subresource, dst_offsets, plane);
        match (forward_box(source), forward_box(target)) {
            (Some(source), Some(target)) if (source.format, source.extent) == (target.format, target.extent) => {
                ImageTransfer::Copy { source, target }
            }
            _ => ImageTransfer::Blit { source, source_size: [width, height], target, linear },
        }
    })
}

/// The box between two corners, unless it is mirrored or reaches outside.
fn forward_box((surface, [from, to]): (Surface, [[i32; 3]; 2])) -> Option<Surface> {
    let extent = std::array::from_fn(|axis| to[axis].wrapping_sub(from[axis]) as u32);
    Some(surface.part(from.map(i32::cast_unsigned), extent)).filter(|part| part.extent == extent)
}

fn levels(image: &Image, range: vk::ImageSubresourceRange) -> impl Iterator<Item = Corner<'_>> {
    let vk::ImageSubresourceRange { aspect_mask, base_array_layer, layer_count, .. } = range;
    (range.base_mip_level..image.info.levels).take(range.level_count as usize).map(move |mip_level| {
        let layers = vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count };
        Corner { image, layers, offset: vk::Offset3D::default() }
    })
}

/// `value` has the words of a `VkClearValue`.
pub fn clear(image: &Image, range: vk::ImageSubresourceRange, value: [u32; 4]) -> impl Iterator<Item = ImageTransfer> {
    levels(image, range).flat_map(move |corner| {
        corner.planes().map(move |plane| {
            let target = corner.surface(plane, REST);
            let target = corner.with_padding(target).unwrap_or(target);
            let value = if target.format.has_stencil() { stencil_of(value) } else { value };
            ImageTransfer::Fill { target, texel: pack_texel(target.format, value) }
        })
    })
}

/// Moves the stencil of a `VkClearValue` to the first word.
pub fn stencil_of(value: [u32; 4]) -> [u32; 4] {
    [value[1] & 0xff, 0, 0, 0]
}
