//! The user's directories, by the XDG base directory rules.
#![allow(dead_code, reason = "the library needs only the cache's")]

use crate::os::variables::absolute;
use rustix::process::geteuid;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(super) fn base_directory(name: &str, under_home: &str) -> Option<PathBuf> {
    absolute(name).or_else(|| Some(absolute("HOME")?.join(under_home)))
}

/// The parent of the default routine cache and of the unpacked drivers.
pub fn user_cache() -> Option<PathBuf> {
    Some(base_directory("XDG_CACHE_HOME", ".cache")?.join("vkiln"))
}

/// A place for this user among the temporary files. It may not exist, and another user may have taken it.
pub fn user_temporary() -> io::Result<PathBuf> {
    std::path::absolute(std::env::temp_dir().join(format!("vkiln-{}", geteuid().as_raw())))
}

/// Whether this is a directory, and no link, to which only this user can write.
pub fn is_only_ours(path: &Path) -> io::Result<bool> {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    let found = path.symlink_metadata()?;
    Ok(found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & WRITABLE_BY_OTHERS == 0)
}
