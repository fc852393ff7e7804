//! Device memory, and what lies in it: buffers, images, and the bytes of descriptors.

pub mod acceleration;
mod access;
pub mod addresses;
mod arena;
mod bindings;
mod block_cache;
mod buffer;
pub mod descriptor;
pub mod huge_pages;
mod image;
mod memory;
mod params;
mod payload;
pub mod residency;
mod source;
mod span;
mod sparse;
mod storage;
mod surface;
mod view;

pub use access::{MemoryAccess, addresses_tell_all};
pub use bindings::{Binding, Bindings, BoundSet, MAX_SETS, PUSH_CONSTANT_BYTES, SharedLaunch};
pub use block_cache::BlockCache;
pub use buffer::{Buffer, has_large_buffers, has_sparse_buffers};
pub use image::{Image, ImageInfo};
pub use memory::{DeviceMemory, HEAP_SIZE, MAX_DESCRIPTOR_BYTES, heap_usage, max_resource_size, watch_frees};
pub use params::{AddressMode, ImageParams, Reduction, SamplerParams, Source, ViewKind, Ycbcr};
pub use payload::Payload;
pub use source::{DataPlace, DataRegion, Heap, HeapArray, HeapDescriptors, HeapIndex, ResourceSource};
pub use span::{BorrowedSpan, Span};
pub use sparse::{SPARSE_ADDRESS_SPACE, SparseRange};
pub use surface::{Surface, Tiling};
pub use view::{BufferView, ImageView, ViewInfo, descriptor_without_view};

/// Of the offsets at which buffers and descriptors are bound.
pub const OFFSET_ALIGNMENT: u64 = 16;
/// The unit in which memory is bound to sparse resources.
pub const SPARSE_BLOCK: u64 = 64 << 10;
