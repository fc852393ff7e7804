//! The addresses of a sparse resource. Binding maps an allocation's pages there a second time, so that nothing which
//! uses the resource needs to know.

use super::Span;
use ash::vk;

pub const SPARSE_BLOCK: u64 = 64 << 10;

pub struct SparseRange {
    pub span: Span,
}

/// Blocks without memory have pages of their own, which cost nothing until they are written.
unsafe fn map_unbound(start: *mut u8, length: usize, flags: i32) -> *mut libc::c_void {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the caller owns whatever the mapping replaces.
    unsafe { libc::mmap(start.cast(), length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) }
}

impl SparseRange {
    pub fn new(size: u64) -> Result<SparseRange, vk::Result> {
        let length = size.next_multiple_of(SPARSE_BLOCK) as usize;
        // SAFETY: a mapping that is not fixed replaces nothing.
        let start = unsafe { map_unbound(std::ptr::null_mut(), length, 0) };
        if start == libc::MAP_FAILED {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        // SAFETY: the mapping lives until this value drops, and the application stops using it before then.
        Ok(SparseRange { span: unsafe { Span::new(start.cast(), length) } })
    }

    /// Binds or unbinds whole blocks. `memory` must be part of a shared mapping.
    pub fn bind(&self, offset: u64, size: u64, memory: Option<Span>) -> std::io::Result<()> {
        let target = self.span.slice(offset, size.min(memory.map_or(u64::MAX, |memory| memory.len() as u64)));
        let start = match memory {
            // SAFETY: it replaces only pages of this range. With an old size of zero the source stays as it is.
            Some(memory) => unsafe {
                let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
                libc::mremap(memory.pointer().cast(), 0, target.len(), flags, target.pointer())
            },
            // SAFETY: it replaces only pages of this range.
            None => unsafe { map_unbound(target.pointer(), target.len(), libc::MAP_FIXED) },
        };
        if start == libc::MAP_FAILED { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    }
}

impl Drop for SparseRange {
    fn drop(&mut self) {
        // SAFETY: this is the whole range.
        unsafe { libc::munmap(self.span.pointer().cast(), self.span.len()) };
    }
}
