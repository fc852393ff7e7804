//! Where the command keeps the files that it makes for the loader.

use crate::os::files::make_private_directory;
use crate::os::folders::{self, user_cache};
use crate::os::loader::fits_in_path_list;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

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

fn private_temporary_directory() -> Result<PathBuf> {
    let path = folders::user_temporary()?;
    let advice = || format!("cannot use the cache directory or {}: set XDG_CACHE_HOME", path.display());
    make_private_directory(&path).with_context(advice)?;
    // Code is loaded from here, so nobody else may be able to write to it.
    ensure!(folders::is_only_ours(&path).with_context(advice)? && fits_in_path_list(&path), advice());
    Ok(path)
}
