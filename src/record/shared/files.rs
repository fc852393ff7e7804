//! Naming and writing a recording's files.

use crate::os;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, io};

/// Replaces `%p` in the last component with the process's id.
pub fn for_this_process(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let Some(at) = name.windows(2).position(|pair| pair == b"%p") else { return path.into() };
    let id = std::process::id().to_string();
    path.with_file_name(os::text::from_bytes(&[&name[..at], id.as_bytes(), &name[at + 2..]].concat()))
}

pub fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Readers never see half a file. Anything but a plain file, such as a link or a pipe, is written through.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    make_parent(path)?;
    // A thread's own id would not do: on Windows it is gone by the time that the process's last files are written.
    static WRITTEN: AtomicU64 = AtomicU64::new(0);
    let partial = path.with_file_name(format!(".vkiln-{}-{}", std::process::id(), WRITTEN.fetch_add(1, Relaxed)));
    fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path)).inspect_err(|_| _ = fs::remove_file(&partial))
}
