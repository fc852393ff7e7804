//! The user's directories.
#![allow(dead_code, reason = "the library needs only the cache's")]

use crate::os::variables::absolute;
use std::io;
use std::path::{Path, PathBuf};

/// `XDG_CACHE_HOME` counts here too, so that one setting serves all the jobs of a matrix.
pub fn user_cache() -> Option<PathBuf> {
    Some(absolute("XDG_CACHE_HOME").or_else(|| absolute("LOCALAPPDATA"))?.join("vkiln"))
}

/// Each user has a temporary directory of their own.
pub fn user_temporary() -> io::Result<PathBuf> {
    std::path::absolute(std::env::temp_dir().join("vkiln"))
}

/// For the path of `user_temporary`, which has the permissions of the user's directory unless it is a link.
pub fn is_only_ours(path: &Path) -> io::Result<bool> {
    Ok(path.symlink_metadata()?.is_dir())
}
