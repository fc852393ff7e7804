//! The addresses of a sparse resource. Binding maps an allocation's pages there a second time, so that nothing which
//! uses the resource needs to know.

use super::Span;
use ash::vk;
use parking_lot::RwLock;

pub const SPARSE_BLOCK: u64 = 64 << 10;

/// The address of each range, in order, and which of its blocks have memory. Only shaders that ask for residency read
/// it, and they may know a texel buffer by its address alone.
static RANGES: RwLock<Vec<(u64, Vec<bool>)>> = RwLock::new(Vec::new());

pub struct SparseRange {
    pub span: Span,
}

/// Tells of any address whether it has memory bound. All addresses outside sparse resources do.
pub fn residency() -> impl Fn(u64) -> bool {
    let ranges = RANGES.read();
    move |address| {
        let nearest = ranges[..ranges.partition_point(|range| range.0 <= address)].last();
        nearest.and_then(|(start, bound)| bound.get(((address - start) / SPARSE_BLOCK) as usize)) != Some(&false)
    }
}

/// Blocks without memory have pages of their own, which cost nothing until they are written.
unsafe fn map_unbound(start: *mut u8, length: usize, flags: i32) -> *mut libc::c_void {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the caller owns whatever the mapping replaces.
    unsafe { libc::mmap(start.cast(), length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) }
}

impl SparseRange {
    pub fn new(size: u64) -> Result<SparseRange, vk::Result> {
        let blocks = size.div_ceil(SPARSE_BLOCK) as usize;
        let length = blocks * SPARSE_BLOCK as usize;
        // SAFETY: a mapping that is not fixed replaces nothing.
        let start = unsafe { map_unbound(std::ptr::null_mut(), length, 0) };
        if start == libc::MAP_FAILED {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        // SAFETY: the mapping lives until this value drops, and the application stops using it before then.
        let span = unsafe { Span::new(start.cast(), length) };
        let mut ranges = RANGES.write();
        let place = ranges.partition_point(|range| range.0 < span.address());
        ranges.insert(place, (span.address(), vec![false; blocks]));
        Ok(SparseRange { span })
    }

    /// Binds or unbinds whole blocks. `memory` must be part of a shared mapping.
    pub fn bind(&self, offset: u64, size: u64, memory: Option<Span>) -> std::io::Result<()> {
        let target = self.span.slice(offset, size.min(memory.map_or(u64::MAX, |memory| memory.len() as u64)));
        let start = match memory {
            _ if target.len() == 0 => return Ok(()),
            // SAFETY: it replaces only pages of this range. With an old size of zero the source stays as it is.
            Some(memory) => unsafe {
                let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
                libc::mremap(memory.pointer().cast(), 0, target.len(), flags, target.pointer())
            },
            // SAFETY: it replaces only pages of this range.
            None => unsafe { map_unbound(target.pointer(), target.len(), libc::MAP_FIXED) },
        };
        if start == libc::MAP_FAILED {
            return Err(std::io::Error::last_os_error());
        }
        let mut ranges = RANGES.write();
        let own = ranges.partition_point(|range| range.0 < self.span.address());
        let blocks = (offset / SPARSE_BLOCK) as usize..(offset + target.len() as u64).div_ceil(SPARSE_BLOCK) as usize;
        ranges[own].1[blocks].fill(memory.is_some());
        Ok(())
    }
}

impl Drop for SparseRange {
    fn drop(&mut self) {
        let mut ranges = RANGES.write();
        ranges.retain(|range| range.0 != self.span.address());
        // Nothing may stay allocated when the library is unloaded.
        ranges.shrink_to_fit();
        // SAFETY: this is the whole range.
        unsafe { libc::munmap(self.span.pointer().cast(), self.span.len()) };
    }
}
