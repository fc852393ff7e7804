//! Handles to the system's objects, which pass between the application, the driver and other processes.

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, IntoRawHandle, OwnedHandle};
use std::time::Duration;
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::WaitForSingleObject;

pub type OsHandle = OwnedHandle;

/// # Safety
/// No other thread may close the handle meanwhile.
pub unsafe fn duplicate(handle: isize) -> io::Result<OsHandle> {
    // SAFETY: passed on to the caller. The system refuses a number that is no handle.
    unsafe { BorrowedHandle::borrow_raw(std::ptr::without_provenance_mut(handle as usize)) }.try_clone_to_owned()
}

pub fn give_away(handle: OsHandle) -> isize {
    handle.into_raw_handle().addr() as isize
}

/// Waits until the object is signalled.
pub fn wait_until_readable(handle: &OsHandle, limit: Duration) -> bool {
    let milliseconds = limit.as_millis().try_into().unwrap_or(u32::MAX);
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), milliseconds) == WAIT_OBJECT_0 }
}
