//! Mappings of memory.
//!
//! Every page that can be read counts against the system's promise of memory, though it gets none until it is touched.
//! And pages cannot be replaced in one step, while other threads use their neighbours. Sparse resources need both, so
//! what serves only them fails here. Huge pages need a privilege that programs do not have, so there is no advice.

pub use crate::os::pages::{HUGE_PAGE, Pages};
use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::ptr::null;
use windows_sys::Win32::System::Memory::{
    FILE_MAP_WRITE, MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
    PAGE_READWRITE, UnmapViewOfFile, VirtualAlloc, VirtualFree,
};

pub fn page_bytes() -> usize {
    4096
}

pub struct Mapping {
    pages: Pages,
    is_of_file: bool,
}

fn address_of(start: *mut c_void) -> io::Result<usize> {
    if start.is_null() { Err(io::Error::last_os_error()) } else { Ok(start.expose_provenance()) }
}

fn no_sparse_resources() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "there are no sparse resources on Windows")
}

impl Mapping {
    pub fn private(length: usize) -> io::Result<Mapping> {
        // SAFETY: new pages replace nothing.
        let address = address_of(unsafe { VirtualAlloc(null(), length, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) })?;
        Ok(Mapping { pages: Pages { address, length }, is_of_file: false })
    }

    pub fn reserved(_length: usize) -> io::Result<Mapping> {
        Err(no_sparse_resources())
    }

    /// As nothing is given a second address, these are ordinary pages.
    pub fn shared(length: usize) -> io::Result<Mapping> {
        Mapping::private(length)
    }

    pub fn of_file(file: &impl AsHandle, offset: u64, length: usize) -> io::Result<Mapping> {
        let (high, low) = ((offset >> u32::BITS) as u32, offset as u32);
        // SAFETY: a new view replaces nothing, and the system refuses a handle of any other kind.
        let view = unsafe { MapViewOfFile(file.as_handle().as_raw_handle(), FILE_MAP_WRITE, high, low, length) };
        Ok(Mapping { pages: Pages { address: address_of(view.Value)?, length }, is_of_file: true })
    }

    pub fn pages(&self) -> Pages {
        self.pages
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are the mapping's own pages.
        unsafe {
            if self.is_of_file {
                UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: self.pages.start() });
            } else {
                VirtualFree(self.pages.start(), 0, MEM_RELEASE);
            }
        }
    }
}

impl Pages {
    pub fn prefer_huge(self) {}

    pub fn populate(self) {}

    pub fn make_huge(self) {}

    /// The answer serves only to choose huge pages, and this one chooses none.
    pub fn touched_bytes(self) -> usize {
        0
    }

    /// # Safety
    /// The pages must be the caller's, and not of a file. After a failure they must not be touched.
    pub unsafe fn discard(self, _is_shared: bool) -> io::Result<()> {
        // SAFETY: the caller owns the pages, whose addresses stay reserved.
        unsafe {
            if VirtualFree(self.start(), self.length, MEM_DECOMMIT) == 0 {
                return Err(io::Error::last_os_error());
            }
            address_of(VirtualAlloc(self.start(), self.length, MEM_COMMIT, PAGE_READWRITE)).map(drop)
        }
    }

    /// # Safety
    /// As on other systems, the addresses must be the caller's.
    pub unsafe fn replace_with_zeros(self) -> io::Result<()> {
        Err(no_sparse_resources())
    }

    /// # Safety
    /// As on other systems, the addresses must be the caller's.
    pub unsafe fn replace_with_alias(self, _source: usize) -> io::Result<()> {
        Err(no_sparse_resources())
    }
}
