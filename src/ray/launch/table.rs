//! The shader binding table.

use crate::ray::Addresses;
use crate::ray::pipeline::GroupHandle;
use crate::resource::Span;
use bytemuck::{Pod, Zeroable};

/// Routines address a table with signed 32-bit offsets.
const MAX_TABLE_BYTES: u64 = 1 << 31;
const HANDLE_BYTES: u64 = size_of::<GroupHandle>() as u64;

/// One of the four parts of the table, as in a `VkTraceRaysIndirectCommand2KHR`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Region {
    pub address: u64,
    pub size: u64,
    pub stride: u64,
}

#[derive(Clone, Copy)]
pub struct Record {
    pub group: GroupHandle,
    /// Where its data starts in the table.
    pub data: u32,
}

#[derive(Clone, Copy)]
pub struct Table {
    pub region: Region,
    /// Up to the end of the allocation. GPUs read past a region's size too, and applications get by with that.
    pub bytes: Span,
}

impl Table {
    pub fn new(region: Region, addresses: Addresses) -> Table {
        Table { region, bytes: addresses.span(region.address, region.size).slice(0, MAX_TABLE_BYTES) }
    }

    /// Whether the record's handle lies inside the region's size.
    pub fn has(&self, index: u64) -> bool {
        index.saturating_mul(self.region.stride).saturating_add(HANDLE_BYTES) <= self.region.size
    }

    /// Outside the table's memory there are only groups without shaders.
    #[inline]
    pub fn record(&self, index: u64) -> Record {
        let offset = index.saturating_mul(self.region.stride).min(MAX_TABLE_BYTES);
        Record { group: self.bytes.read(offset as usize), data: (offset + HANDLE_BYTES) as u32 }
    }
}
