//! Files that the driver keeps.

use super::threads::signals;
use std::fs::File;
use std::os::fd::AsRawFd;

/// Runs code that writes or grows files, so that a failure is only an error.
///
/// Past `RLIMIT_FSIZE`, or on a pipe without a reader, the kernel also sends the thread a signal that ends the process.
/// Every write, `set_len` and message that may happen on a thread of the application goes through here.
pub fn without_signals<T>(write: impl FnOnce() -> T) -> T {
    signals::discarding(&[libc::SIGXFSZ, libc::SIGPIPE], write)
}

/// Roughly how many files a directory has if their names are this long, judged by its own size and without reading it.
/// Some file systems tell nothing this way, and the result is then far too small.
pub fn estimate_entries(directory: &File, name_bytes: u64) -> u64 {
    /// What tmpfs adds to a directory's size for any entry.
    const TMPFS_ENTRY_BYTES: u64 = 20;
    /// What a file system on disk keeps beside a name.
    const ENTRY_HEADER_BYTES: u64 = 8;
    // SAFETY: all zeros is a `statfs`, and the call writes only that.
    let is_tmpfs = unsafe {
        let mut system: libc::statfs = std::mem::zeroed();
        libc::fstatfs(directory.as_raw_fd(), &mut system) == 0 && system.f_type == libc::TMPFS_MAGIC
    };
    let entry_bytes = if is_tmpfs { TMPFS_ENTRY_BYTES } else { ENTRY_HEADER_BYTES + name_bytes };
    directory.metadata().map_or(0, |metadata| metadata.len() / entry_bytes)
}
