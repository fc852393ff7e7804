//! Files that live in memory, which other processes can map.
//!
//! A *claim* on some of a file's bytes lasts until every copy of the claiming descriptor is closed and every mapping made
//! through them is gone, in all processes. It tells the exporter when the bytes may be used again.

use super::handles::OsHandle;
use super::limits::largest_file;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

/// How many allocations may have a file of their own, and so a descriptor. Further ones are parts of larger files.
pub const MAX_OWN_FILES: usize = 64;

pub struct MemoryFile(File);

fn lock_request(kind: i32, offset: u64, length: u64) -> libc::flock {
    libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: offset as _, l_len: length as _, l_pid: 0 }
}

impl MemoryFile {
    /// A file of zeros.
    pub fn new(length: u64) -> io::Result<MemoryFile> {
        // Trying it would end the process with a signal.
        if length > largest_file() {
            return Err(Errno::FBIG.into());
        }
        let file = File::from(memfd_create(c"vkiln", MemfdFlags::CLOEXEC)?);
        file.set_len(length)?;
        Ok(MemoryFile(file))
    }

    /// What a handle names, and where in it the memory starts. Nothing, unless it has so many bytes.
    pub fn import(handle: OsHandle, length: u64) -> Option<(MemoryFile, u64)> {
        let mut file = File::from(handle);
        let room = file.metadata().map_or(0, |metadata| metadata.len()).checked_sub(length)?;
        // Whoever sought the end of a whole file, to learn its size, still means all of it.
        let offset = file.stream_position().ok().filter(|&position| position <= room).unwrap_or(0);
        Some((MemoryFile(file), offset))
    }

    /// Another handle to the same memory.
    pub fn share(&self) -> io::Result<OsHandle> {
        self.0.try_clone().map(OsHandle::from)
    }

    /// Opens the file anew, with its position at some of its bytes and a claim on them.
    pub fn share_part(&self, offset: u64, length: u64) -> io::Result<OsHandle> {
        let path = format!("/proc/self/fd/{}", self.0.as_raw_fd());
        let mut reopened = File::options().read(true).write(true).open(path)?;
        let request = lock_request(libc::F_RDLCK, offset, length);
        // SAFETY: it reads one valid request.
        if unsafe { libc::fcntl(reopened.as_raw_fd(), libc::F_OFD_SETLK, &request) } < 0 {
            return Err(io::Error::last_os_error());
        }
        reopened.seek(SeekFrom::Start(offset))?;
        Ok(reopened.into())
    }

    pub fn is_claimed(&self, offset: u64, length: u64) -> bool {
        let mut request = lock_request(libc::F_WRLCK, offset, length);
        // SAFETY: it reads and writes one valid request.
        let status = unsafe { libc::fcntl(self.0.as_raw_fd(), libc::F_OFD_GETLK, &mut request) };
        status < 0 || i32::from(request.l_type) != libc::F_UNLCK
    }
}

impl AsFd for MemoryFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
