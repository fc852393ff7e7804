//! Buffers.

use super::memory::reserve_resource;
use super::{Span, SparseRange, descriptor};
use crate::name::Name;
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

static HAS_LARGE_BUFFERS: AtomicBool = AtomicBool::new(false);
static HAS_SPARSE_BUFFERS: AtomicBool = AtomicBool::new(false);

/// Whether this process has ever had a buffer that signed 32-bit offsets do not cover.
pub fn has_large_buffers() -> bool {
    HAS_LARGE_BUFFERS.load(Relaxed)
}

/// Whether this process has ever had a sparse buffer.
pub fn has_sparse_buffers() -> bool {
    HAS_SPARSE_BUFFERS.load(Relaxed)
}

pub struct Buffer {
    pub size: u64,
    pub name: Name,
    memory: OnceLock<Span>,
    pub sparse: Option<Arc<SparseRange>>,
}

impl Buffer {
    pub fn new(size: u64, is_sparse: bool) -> Result<Buffer, vk::Result> {
        let sparse = reserve_resource("a buffer", size, is_sparse)?;
        if descriptor::is_large(size) {
            HAS_LARGE_BUFFERS.store(true, Relaxed);
        }
        let buffer = Buffer { size, name: Name::default(), memory: OnceLock::new(), sparse };
        if let Some(range) = &buffer.sparse {
            HAS_SPARSE_BUFFERS.store(true, Relaxed);
            // SAFETY: the buffer holds the range, and the application keeps a buffer while commands use it.
            buffer.bind(unsafe { range.bytes().detach() });
        }
        Ok(buffer)
    }

    pub fn bind(&self, memory: Span) {
        _ = self.memory.set(memory.slice(0, self.size));
    }

    /// Empty until memory is bound.
    pub fn span(&self) -> Span {
        self.memory.get().copied().unwrap_or_default()
    }
}
