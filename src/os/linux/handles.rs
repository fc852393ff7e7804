//! Handles to the system's objects, which pass between the application, the driver and other processes.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::time::Duration;

/// A file descriptor, which is closed when this drops.
pub type OsHandle = OwnedFd;

/// A second handle to what one of the application's descriptors names.
///
/// # Safety
/// The number must not be negative, and no other thread may close it meanwhile.
pub unsafe fn duplicate(descriptor: i32) -> io::Result<OsHandle> {
    // SAFETY: passed on to the caller.
    unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()
}

/// # Safety
/// The descriptor must be open, and the application must have given it up.
pub unsafe fn close(descriptor: i32) {
    // SAFETY: passed on to the caller.
    drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
}

/// The number for the application, which has to close it.
pub fn give_away(handle: OsHandle) -> i32 {
    handle.into_raw_fd()
}

/// For a library that copies the handle and leaves this one open.
pub fn lend(handle: &OsHandle) -> BorrowedFd<'_> {
    handle.as_fd()
}

/// Waits until a socket has bytes or is closed, or a sync file is signalled, and says whether that came in time.
pub fn wait_until_readable(handle: impl AsFd, limit: Duration) -> bool {
    let limit = Timespec::try_from(limit).ok();
    poll(&mut [PollFd::new(&handle, PollFlags::IN)], limit.as_ref()).is_ok_and(|ready| ready > 0)
}
