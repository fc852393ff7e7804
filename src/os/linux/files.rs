//! What the standard library's files lack, or have only for one system.

use super::signals;
use rustix::fs::{OFlags, fstatfs};
use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Runs code that writes or grows files, so that a failure is only an error.
///
/// Past `RLIMIT_FSIZE`, or on a pipe without a reader, the kernel also sends the thread a signal that ends the process.
/// Every write, `set_len` and message that may happen on a thread of the application goes through here.
pub fn without_signals<T>(write: impl FnOnce() -> T) -> T {
    signals::discarding(&[libc::SIGXFSZ, libc::SIGPIPE], write)
}

/// Makes a directory and its missing parents, for this user alone.
pub fn make_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options that follow no link, and make a file for this user alone.
pub fn private_options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600).custom_flags(OFlags::NOFOLLOW.bits() as i32);
    options
}

#[allow(dead_code, reason = "only the command publishes files")]
pub fn let_everyone_read(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

/// For its size and its time of modification.
pub fn open_directory(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// What processes lock to take turns in a directory.
pub fn directory_lock(directory: &Path) -> io::Result<File> {
    File::open(directory)
}

/// Removes whatever `directory_lock` has made, which here is nothing.
#[allow(dead_code, reason = "only the command clears directories")]
pub fn remove_directory_lock(_directory: &Path) {}

pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// When the file was last changed, in nanoseconds from a fixed time.
pub fn modified_nanoseconds(file: &File) -> io::Result<i64> {
    let metadata = file.metadata()?;
    Ok(metadata.mtime().wrapping_mul(1_000_000_000).wrapping_add(metadata.mtime_nsec()))
}

/// Roughly how many files a directory has if their names are this long, judged by its own size and without reading it.
/// Some file systems tell nothing this way, and the result is then far too small.
pub fn estimate_entries(directory: &File, name_bytes: u64) -> u64 {
    /// What tmpfs adds to a directory's size for any entry.
    const TMPFS_ENTRY_BYTES: u64 = 20;
    /// What a file system on disk keeps beside a name.
    const ENTRY_HEADER_BYTES: u64 = 8;
    let is_tmpfs = fstatfs(directory).is_ok_and(|system| system.f_type == libc::TMPFS_MAGIC);
    let entry_bytes = if is_tmpfs { TMPFS_ENTRY_BYTES } else { ENTRY_HEADER_BYTES + name_bytes };
    directory.metadata().map_or(0, |metadata| metadata.len() / entry_bytes)
}

/// The text of a file that the kernel makes up. Such a file tells no size, and each read of a part makes it up again.
pub fn kernel_text(path: impl AsRef<Path>) -> Option<String> {
    const USUAL_BYTES: usize = 4096;
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    File::open(path).ok()?.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
