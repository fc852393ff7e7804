//! Mappings of memory, and advice to the system about their pages.

use super::shared_memory::MemoryFile;
pub use crate::os::pages::{HUGE_PAGE, Pages};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};
use rustix::param::page_size;
use std::io;
use std::ptr::null_mut;
use std::sync::LazyLock;

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);
const RESERVED: MapFlags = MapFlags::PRIVATE.union(MapFlags::NORESERVE);

/// On AArch64 it is 4, 16 or 64 KiB, as the kernel was built.
pub fn page_bytes() -> usize {
    page_size()
}

/// Pages that start as zeros or as a file's bytes, and are unmapped when this drops.
pub struct Mapping(Pages);

impl Mapping {
    fn anonymous(length: usize, flags: MapFlags) -> io::Result<Mapping> {
        // SAFETY: a mapping that is not fixed replaces nothing.
        let start = unsafe { mm::mmap_anonymous(null_mut(), length, READ_WRITE, flags) }?;
        Ok(Mapping(Pages { address: start.expose_provenance(), length }))
    }

    fn plain(length: usize) -> io::Result<Mapping> {
        Mapping::anonymous(length, MapFlags::PRIVATE)
    }

    /// Its pages are small, whatever the system's habit, until huge ones are asked for.
    pub fn private(length: usize) -> io::Result<Mapping> {
        // Where huge pages come only on request, the advice would be one more call for each allocation.
        static ARE_HUGE_UNASKED: LazyLock<bool> = LazyLock::new(|| {
            let modes = super::files::kernel_text("/sys/kernel/mm/transparent_hugepage/enabled");
            modes.is_none_or(|modes| modes.contains("[always]"))
        });
        let mapping = Mapping::plain(length)?;
        if *ARE_HUGE_UNASKED {
            mapping.0.advise(Advice::LinuxNoHugepage);
        }
        Ok(mapping)
    }

    /// Addresses of which few may ever be written, so the system sets no memory aside for them.
    pub fn reserved(length: usize) -> io::Result<Mapping> {
        Mapping::anonymous(length, RESERVED)
    }

    /// Pages that can be given a second address. The system makes no huge pages of them.
    pub fn shared(length: usize) -> io::Result<Mapping> {
        Mapping::anonymous(length, MapFlags::SHARED)
    }

    /// The mapping needs no descriptor to stay open.
    pub fn of_file(file: &MemoryFile, offset: u64, length: usize) -> io::Result<Mapping> {
        // SAFETY: a mapping that is not fixed replaces nothing.
        let start = unsafe { mm::mmap(null_mut(), length, READ_WRITE, MapFlags::SHARED, file, offset) }?;
        Ok(Mapping(Pages { address: start.expose_provenance(), length }))
    }

    pub fn pages(&self) -> Pages {
        self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are the mapping's own pages.
        _ = unsafe { mm::munmap(self.0.start(), self.0.length) };
    }
}

impl Pages {
    /// For advice that changes no byte. A system that does not take it loses only speed.
    fn advise(self, advice: Advice) {
        // SAFETY: such advice changes no byte.
        _ = unsafe { mm::madvise(self.start(), self.length, advice) };
    }

    /// Where nothing has been touched yet, the first touch takes a huge page.
    pub fn prefer_huge(self) {
        self.advise(Advice::LinuxHugepage);
    }

    /// Gives the pages their memory with one call, which is faster than a fault for each.
    pub fn populate(self) {
        self.advise(Advice::LinuxPopulateWrite);
    }

    /// Moves what is there into huge pages. Other threads may go on using it.
    pub fn make_huge(self) {
        /// It is newer than the lists of `rustix` and of older C libraries.
        const MADV_COLLAPSE: i32 = 25;
        self.prefer_huge();
        // SAFETY: the advice changes no byte.
        unsafe { libc::madvise(self.start(), self.length, MADV_COLLAPSE) };
    }

    /// How many bytes of the first huge page's worth lie in pages that have been touched.
    pub fn touched_bytes(self) -> usize {
        const SMALLEST_PAGE: usize = 4096;
        let mut states = [0u8; HUGE_PAGE / SMALLEST_PAGE];
        // SAFETY: it writes one byte for each page, and there is room for them all.
        unsafe { libc::mincore(self.start(), self.length.min(HUGE_PAGE), states.as_mut_ptr()) };
        states.iter().filter(|&&state| state & 1 != 0).count() * page_size()
    }

    /// Gives the memory back to the system, so that the pages read as zeros.
    ///
    /// # Safety
    /// The pages must be the caller's, and `is_shared` must say what they are.
    pub unsafe fn discard(self, is_shared: bool) -> io::Result<()> {
        let advice = if is_shared { Advice::LinuxRemove } else { Advice::LinuxDontNeed };
        // SAFETY: the caller owns the pages.
        Ok(unsafe { mm::madvise(self.start(), self.length, advice) }?)
    }

    /// Puts reserved pages of zeros in the place of whatever is there.
    ///
    /// # Safety
    /// The addresses must be the caller's.
    pub unsafe fn replace_with_zeros(self) -> io::Result<()> {
        // SAFETY: the caller owns what is replaced.
        unsafe { mm::mmap_anonymous(self.start(), self.length, READ_WRITE, RESERVED | MapFlags::FIXED) }?;
        Ok(())
    }

    /// Makes these addresses a second way to the shared pages at `source`.
    ///
    /// # Safety
    /// The addresses must be the caller's, and one mapping must have as many pages at `source`.
    pub unsafe fn replace_with_alias(self, source: usize) -> io::Result<()> {
        let source = std::ptr::with_exposed_provenance_mut(source);
        // Through the C library, `rustix` 1.1 passes MAP_FIXED for MREMAP_FIXED, which the kernel refuses.
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: the caller owns what is replaced. With an old size of zero the source stays as it is.
        let moved = unsafe { libc::mremap(source, 0, self.length, flags, self.start()) };
        if moved == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}
