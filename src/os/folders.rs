//! The user's and the system's directories, by the XDG base directory rules.
#![allow(dead_code, reason = "the library needs only the cache's")]

use rustix::process::geteuid;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// An environment variable, where empty means unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn absolute(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn base_directory(name: &str, under_home: &str) -> Option<PathBuf> {
    absolute(name).or_else(|| Some(absolute("HOME")?.join(under_home)))
}

fn listed_directories(name: &str, default: &str) -> Vec<PathBuf> {
    std::env::split_paths(&variable(name).unwrap_or(default.into())).collect()
}

pub fn data_home() -> Option<PathBuf> {
    base_directory("XDG_DATA_HOME", ".local/share")
}

/// The parent of the default routine cache and of the unpacked drivers.
pub fn user_cache() -> Option<PathBuf> {
    Some(base_directory("XDG_CACHE_HOME", ".cache")?.join("vkiln"))
}

/// Where the Vulkan loader looks for drivers' manifests when no variable names them.
pub fn loader_directories() -> Vec<PathBuf> {
    let mut bases = Vec::from_iter(base_directory("XDG_CONFIG_HOME", ".config"));
    bases.extend(listed_directories("XDG_CONFIG_DIRS", "/etc/xdg"));
    bases.push("/etc".into());
    bases.extend(data_home());
    bases.extend(listed_directories("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
    bases.iter().map(|base| base.join("vulkan/icd.d")).collect()
}

/// The loader splits its variables at colons, with no way to escape one.
pub fn fits_in_path_list(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().contains(&b':')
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
