//! What the standard library's files lack, or have only for one system.
//!
//! A new file inherits its directory's permissions, which in the user's own folders let no other user in.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT};

/// Only files can be locked, so this one stands for its directory.
const DIRECTORY_LOCK: &str = "vkiln-lock";

/// A write that fails is only an error here anyway.
pub fn without_signals<T>(write: impl FnOnce() -> T) -> T {
    write()
}

pub fn make_private_directory(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn private_options() -> OpenOptions {
    let mut options = File::options();
    options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
    options
}

#[allow(dead_code, reason = "only the command publishes files")]
pub fn let_everyone_read(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn open_directory(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

pub fn directory_lock(directory: &Path) -> io::Result<File> {
    private_options().write(true).create(true).open(directory.join(DIRECTORY_LOCK))
}

#[allow(dead_code, reason = "only the command clears directories")]
pub fn remove_directory_lock(directory: &Path) {
    _ = fs::remove_file(directory.join(DIRECTORY_LOCK));
}

pub fn read_exact_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

pub fn write_all_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

pub fn modified_nanoseconds(file: &File) -> io::Result<i64> {
    const NANOSECONDS_PER_UNIT: i64 = 100;
    Ok((file.metadata()?.last_write_time() as i64).wrapping_mul(NANOSECONDS_PER_UNIT))
}

/// A directory's size tells nothing here. But a listing brings each file's size with it, so counting is cheap.
pub fn estimate_entries(_: &File, _name_bytes: u64) -> u64 {
    0
}
