//! Files that live in memory, which other processes can map.
//!
//! A *claim* on some of a file's bytes lasts until every copy of the claiming descriptor is closed and every mapping made
//! through them is gone, in all processes. It tells the exporter when the bytes may be used again.

use super::limits::largest_file;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// A file of zeros.
pub fn memory_file(length: u64) -> io::Result<File> {
    // Trying it would end the process with a signal.
    if length > largest_file() {
        return Err(Errno::FBIG.into());
    }
    let file = File::from(memfd_create(c"vkiln", MemfdFlags::CLOEXEC)?);
    file.set_len(length)?;
    Ok(file)
}

fn lock_request(kind: i32, offset: u64, length: u64) -> libc::flock {
    libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: offset as _, l_len: length as _, l_pid: 0 }
}

/// Opens a file anew, with a position of its own and a claim on some of its bytes.
pub fn reopen_with_claim(file: &File, offset: u64, length: u64) -> io::Result<File> {
    let reopened = File::options().read(true).write(true).open(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let request = lock_request(libc::F_RDLCK, offset, length);
    // SAFETY: it reads one valid request.
    let status = unsafe { libc::fcntl(reopened.as_raw_fd(), libc::F_OFD_SETLK, &request) };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(reopened) }
}

pub fn is_claimed(file: &File, offset: u64, length: u64) -> bool {
    let mut request = lock_request(libc::F_WRLCK, offset, length);
    // SAFETY: it reads and writes one valid request.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_GETLK, &mut request) };
    status < 0 || i32::from(request.l_type) != libc::F_UNLCK
}
