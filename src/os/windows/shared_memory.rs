//! Memory that other processes can map: sections of the paging file.
//!
//! A handle has no position, so it always means a whole section. A process may have millions, so none is ever shared.

use super::handles::OsHandle;
use super::mapping::Mapping;
use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsHandle, BorrowedHandle, HandleOrNull};
use std::ptr::null;
use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, FALSE, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Memory::{CreateFileMappingW, FILE_MAP_WRITE, OpenFileMappingW, PAGE_READWRITE};

pub const MAX_OWN_FILES: usize = usize::MAX;

pub struct MemoryFile(OsHandle);

impl MemoryFile {
    pub fn new(length: u64) -> io::Result<MemoryFile> {
        // SAFETY: both pointers may be null.
        unsafe { create_named(length, null(), null()) }.map(MemoryFile)
    }

    pub fn import(handle: OsHandle, length: u64) -> Option<(MemoryFile, u64)> {
        // A section tells its kind, its size and its rights only by being mapped.
        let file = MemoryFile(handle);
        Mapping::of_file(&file, 0, length as usize).ok().map(|_| (file, 0))
    }

    pub fn share(&self) -> io::Result<OsHandle> {
        self.0.try_clone()
    }

    pub fn share_part(&self, _offset: u64, _length: u64) -> io::Result<OsHandle> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn is_claimed(&self, _offset: u64, _length: u64) -> bool {
        false
    }
}

impl AsHandle for MemoryFile {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.0.as_handle()
    }
}

/// # Safety
/// The handle must be what a call has just returned: a new one, or null.
unsafe fn own(handle: HANDLE) -> io::Result<OsHandle> {
    // SAFETY: passed on to the caller.
    unsafe { HandleOrNull::from_raw_handle(handle) }.try_into().map_err(|_| io::Error::last_os_error())
}

/// A section of zeros, which other processes can open by its name if it has one.
///
/// # Safety
/// Unless it is null, `attributes` must point to `SECURITY_ATTRIBUTES`, and `name` to wide text that ends in zero.
pub unsafe fn create_named(length: u64, attributes: *const c_void, name: *const u16) -> io::Result<OsHandle> {
    let (high, low) = ((length >> u32::BITS) as u32, length.max(1) as u32);
    // SAFETY: the caller vouches for the pointers.
    let section =
        unsafe { own(CreateFileMappingW(INVALID_HANDLE_VALUE, attributes.cast(), PAGE_READWRITE, high, low, name)) }?;
    // The call gives the section that already has the name, if there is one.
    let remark = io::Error::last_os_error();
    if remark.raw_os_error() == Some(ERROR_ALREADY_EXISTS as i32) { Err(remark) } else { Ok(section) }
}

/// # Safety
/// `name` must point to wide text that ends in zero.
pub unsafe fn open_named(name: *const u16) -> io::Result<OsHandle> {
    // SAFETY: the caller vouches for the name.
    unsafe { own(OpenFileMappingW(FILE_MAP_WRITE, FALSE, name)) }
}
