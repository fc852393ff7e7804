//! The device's memory types, and which of them a resource can have.
//!
//! All memory is the host's, and coherent. Type 0 can have huge pages, and type 1 is made for sparse resources. Memory of
//! another type is converted if it is bound to one all the same. On the usual device these two are all, and can be
//! mapped. As a discrete GPU they cannot, and three more types can.

use super::heaps::Heap;
use super::limits::MEMORY_ALIGNMENT;
use crate::resource::{ImageInfo, SPARSE_BLOCK};
use crate::settings::SETTINGS;
use ash::vk::{self, MemoryPropertyFlags as Flags};

pub const SPARSE_MEMORY_TYPE: u32 = 1;

#[derive(Clone, Copy)]
pub struct MemoryType {
    pub heap: Heap,
    access: HostAccess,
}

#[derive(Clone, Copy, PartialEq)]
enum HostAccess {
    None,
    Uncached,
    Cached,
}

const USUAL: &[MemoryType] = &[MemoryType { heap: Heap::Device, access: HostAccess::Cached }; 2];
const DISCRETE: &[MemoryType] = &[
    MemoryType { heap: Heap::Device, access: HostAccess::None },
    MemoryType { heap: Heap::Device, access: HostAccess::None },
    MemoryType { heap: Heap::Host, access: HostAccess::Uncached },
    MemoryType { heap: Heap::Host, access: HostAccess::Cached },
    MemoryType { heap: Heap::Device, access: HostAccess::Uncached },
];

impl MemoryType {
    /// In the order of their indices.
    pub fn all() -> &'static [MemoryType] {
        if SETTINGS.is_discrete() { DISCRETE } else { USUAL }
    }

    pub fn is_host_visible(self) -> bool {
        self.access != HostAccess::None
    }

    fn properties(self) -> vk::MemoryType {
        let place = if self.heap == Heap::Device { Flags::DEVICE_LOCAL } else { Flags::empty() };
        let access = match self.access {
            HostAccess::None => Flags::empty(),
            HostAccess::Uncached => Flags::HOST_VISIBLE | Flags::HOST_COHERENT,
            HostAccess::Cached => Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED,
        };
        vk::MemoryType { property_flags: place | access, heap_index: self.heap as u32 }
    }
}

pub fn memory_properties() -> vk::PhysicalDeviceMemoryProperties {
    let types: Vec<_> = MemoryType::all().iter().map(|kind| kind.properties()).collect();
    let heaps: Vec<_> = Heap::all().iter().map(|heap| heap.properties()).collect();
    vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps)
}

fn all_type_bits() -> u32 {
    (1 << MemoryType::all().len()) - 1
}

/// The types that the application's own memory can be imported as.
pub fn host_pointer_type_bits() -> u32 {
    let suits = |index: u32, kind: &MemoryType| index != SPARSE_MEMORY_TYPE && kind.access == HostAccess::Cached;
    (0..).zip(MemoryType::all()).map(|(index, kind)| u32::from(suits(index, kind)) << index).sum()
}

/// Of a buffer or an image with so many bytes.
pub fn requirements(size: u64, is_sparse: bool) -> vk::MemoryRequirements {
    let (alignment, memory_type_bits) =
        if is_sparse { (SPARSE_BLOCK, 1 << SPARSE_MEMORY_TYPE) } else { (MEMORY_ALIGNMENT, all_type_bits()) };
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
