//! Reads the arguments of indirect commands from the application's memory.

use crate::object::region::{self, Corner, Rows};
use crate::render::Draw;
use crate::resource::{Image, Span, addresses};
use crate::sanitizer::emitted::check_generated_range;
use crate::transfer::Transfer;
use ash::vk;

#[inline]
pub fn draw(arguments: Span, offset: usize, indexed: bool, draw_index: u32) -> Draw {
    let [count, instances, first, fourth] = arguments.read::<[u32; 4]>(offset);
    let (vertex_offset, first_instance) =
        if indexed { (Some(fourth as i32), arguments.read(offset + 16)) } else { (None, fourth) };
    Draw { count, first, vertex_offset, instances, first_instance, draw_index }
}

/// The memory that a generated command names, as far as one allocation has it.
pub fn memory_at(address: u64, bytes: u64) -> Span {
    check_generated_range(address, bytes);
    // SAFETY: the application keeps the memory of a running command alive.
    unsafe { addresses::rest_of_allocation(address) }.slice(0, bytes)
}

pub fn copy(arguments: Span, image: Option<&Image>) -> Vec<Transfer> {
    // SAFETY: the application vouches for the addresses that it passes, as far as the copy reaches.
    let memory = |at: usize, size: u64| unsafe { Span::at_address(arguments.read(at), size) };
    let Some(image) = image else {
        let size = arguments.read(16);
        return vec![Transfer::CopyBytes { source: memory(0, size), target: memory(8, size) }];
    };
    let [row_length, image_height, aspects, mip_level, base_array_layer, layer_count] = arguments.read::<[u32; 6]>(8);
    let ([x, y], [width, height]) = (arguments.read::<[i32; 2]>(32), arguments.read::<[u32; 2]>(44));
    // The layers stand for the slices of a 3D image.
    let (z, depth) = (base_array_layer as i32, layer_count);
    let aspect_mask = vk::ImageAspectFlags::from_raw(aspects);
    let layers = vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count };
    let rows = Rows { span: memory(0, isize::MAX as u64), row_length, image_height };
    region::upload(
        rows,
        Corner { image, layers, offset: vk::Offset3D { x, y, z } },
        vk::Extent3D { width, height, depth },
    )
    .map(Transfer::from)
    .collect()
}
