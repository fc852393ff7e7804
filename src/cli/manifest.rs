//! The JSON files through which the Vulkan loader finds a driver.

use crate::{library, places};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "vkiln_icd.json";

/// A manifest for the library at `library`.
pub fn describe(library: &Path) -> Result<Value> {
    let path = library.to_str().with_context(|| format!("a manifest cannot name {library:?}, which is not UTF-8"))?;
    let mut manifest: Value = serde_json::from_str(include_str!("../../icd/manifest.json"))?;
    manifest["ICD"]["library_path"] = path.into();
    Ok(manifest)
}

pub fn read(path: &Path) -> Result<Value> {
    let text = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&text).with_context(|| format!("{} is not valid JSON", path.display()))
}

/// The library that a manifest names. As for the loader, a bare file name is left to the dynamic linker.
pub fn library_of(path: &Path) -> Result<PathBuf> {
    let manifest = read(path)?;
    let name = manifest["ICD"]["library_path"].as_str();
    let name = name.with_context(|| format!("{} has no ICD.library_path", path.display()))?;
    Ok(if name.contains(std::path::is_separator) { path.with_file_name("").join(name) } else { name.into() })
}

/// The absolute path of a manifest for this build's library: the package's own, or one written on demand.
pub fn for_this_build() -> Result<PathBuf> {
    let library = library::locate()?;
    match shipped_with(&library) {
        Some(path) => Ok(path),
        None => places::store(FILE_NAME, format!("{:#}\n", describe(&library)?).as_bytes()),
    }
}

fn shipped_with(library: &Path) -> Option<PathBuf> {
    let libraries = library.ancestors().find(|directory| directory.ends_with("lib"))?;
    let path = libraries.with_file_name("share").join("vkiln").join(FILE_NAME);
    let named = library_of(&path).ok()?.canonicalize().ok()?;
    (named == library.canonicalize().ok()? && crate::os::loader::fits_in_path_list(&path)).then_some(path)
}
