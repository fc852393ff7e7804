//! The device's memory types, and which of them a resource can have.
//!
//! All memory is always mapped and coherent. Of its two types, the first can have huge pages, and the second is made
//! for sparse resources. Memory of the first is converted if it is bound to one all the same.

use super::limits::MEMORY_ALIGNMENT;
use crate::resource::{HEAP_SIZE, ImageInfo, SPARSE_BLOCK};
use ash::vk::{self, MemoryPropertyFlags as Flags};

pub const MEMORY_TYPE_BITS: u32 = 0b11;
pub const SPARSE_MEMORY_TYPE: u32 = 1;

pub fn memory_properties() -> vk::PhysicalDeviceMemoryProperties {
    let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }; 2])
        .memory_heaps(&[vk::MemoryHeap { size: *HEAP_SIZE, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
}

/// Of a buffer or an image with so many bytes.
pub fn requirements(size: u64, is_sparse: bool) -> vk::MemoryRequirements {
    let (alignment, memory_type_bits) =
        if is_sparse { (SPARSE_BLOCK, 1 << SPARSE_MEMORY_TYPE) } else { (MEMORY_ALIGNMENT, MEMORY_TYPE_BITS) };
    // Programs rely on a size that is a multiple of the alignment, as it is on GPUs.
    let size = size.checked_next_multiple_of(alignment).unwrap_or(size);
    vk::MemoryRequirements { size, alignment, memory_type_bits }
}

/// `aspect` matters only if the planes are bound one by one.
pub fn image_requirements(
    image: &ImageInfo,
    aspect: vk::ImageAspectFlags,
    plane_size: impl Fn(usize) -> u64,
) -> vk::MemoryRequirements {
    let size = if image.is_disjoint() {
        plane_size(image.plane_of(aspect))
    } else {
        (0..image.format.plane_count()).map(plane_size).sum()
    };
    requirements(size, image.is_sparse())
}
