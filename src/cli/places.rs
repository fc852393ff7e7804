//! The directories that the command and the loader use, after the XDG base directory rules.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// An environment variable, where empty means unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn base_directory(name: &str, under_home: &str) -> Option<PathBuf> {
    let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute(name).or_else(|| Some(absolute("HOME")?.join(under_home)))
}

pub fn data_home() -> Option<PathBuf> {
    base_directory("XDG_DATA_HOME", ".local/share")
}

/// The parent of the default routine cache and of the unpacked drivers.
pub fn user_cache() -> Option<PathBuf> {
    Some(base_directory("XDG_CACHE_HOME", ".cache")?.join("vkiln"))
}

/// Where the loader looks for drivers' manifests when no variable names them.
pub fn loader_directories() -> Vec<PathBuf> {
    let list = |name, default: &str| std::env::split_paths(&variable(name).unwrap_or(default.into())).collect();
    let bases: [Vec<PathBuf>; 5] = [
        base_directory("XDG_CONFIG_HOME", ".config").into_iter().collect(),
        list("XDG_CONFIG_DIRS", "/etc/xdg"),
        vec!["/etc".into()],
        data_home().into_iter().collect(),
        list("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
    ];
    bases.iter().flatten().map(|base| base.join("vulkan/icd.d")).collect()
}

/// Publishes `bytes` as `name` in a per-user directory named by their hash. Containers often have no writable
/// home, and then the directory is a temporary one.
pub fn store(name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes));
    let store_in = |base: &Path| {
        let path = base.join("drivers").join(&hash).join(name);
        crate::files::publish(&path, bytes).map(|()| path)
    };
    match user_cache().filter(|cache| fits_in_path_list(cache)).map(|cache| store_in(&cache)) {
        Some(Ok(path)) => Ok(path),
        _ => store_in(&private_temporary_directory()?),
    }
}

/// The loader splits its variables at colons, with no way to escape one.
pub fn fits_in_path_list(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().contains(&b':')
}

fn private_temporary_directory() -> Result<PathBuf> {
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    let path = std::path::absolute(std::env::temp_dir().join(format!("vkiln-{user}")))?;
    let advice = || format!("cannot use the cache directory or {}: set XDG_CACHE_HOME", path.display());
    DirBuilder::new().recursive(true).mode(0o700).create(&path).with_context(advice)?;
    // Code is loaded from here, so nobody else may be able to write to it.
    let found = path.symlink_metadata().with_context(advice)?;
    ensure!(found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0 && fits_in_path_list(&path), advice());
    Ok(path)
}
