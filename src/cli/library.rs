//! Finds the driver's library that belongs to this executable.

use crate::{embedded, files, places};
use anyhow::{Context, Result};
use std::path::PathBuf;

pub use crate::os::loader::DRIVER as FILE_NAME;

/// The absolute path of the library, which is unpacked first if only the embedded copy exists.
pub fn locate() -> Result<PathBuf> {
    if let Some(path) = near_executable() {
        return Ok(path);
    }
    places::store(FILE_NAME, embedded_copy()?)
}

/// The library's bytes, without unpacking anything.
pub fn contents() -> Result<Vec<u8>> {
    match near_executable() {
        Some(path) => std::fs::read(&path).with_context(|| format!("cannot read {}", path.display())),
        None => Ok(embedded_copy()?.to_vec()),
    }
}

fn embedded_copy() -> Result<&'static [u8]> {
    let missing = || format!("{FILE_NAME} is neither beside the command nor in ../lib: install the package again");
    embedded::library().with_context(missing)
}

fn near_executable() -> Option<PathBuf> {
    let executable = std::env::current_exe().ok()?;
    let directory = executable.parent()?;
    // Cargo refreshes `deps` on every build, but the copy beside the command only on `cargo build`.
    let built = directory.join("deps").join(FILE_NAME);
    if built.is_file() {
        return Some(built);
    }
    // A shared prefix may hold another version's library, which the embedded copy exposes.
    let belongs = |path: &PathBuf| embedded::library().map_or(path.is_file(), |bytes| files::holds(path, bytes));
    let libraries = directory.parent()?.join("lib");
    [directory, &libraries, &libraries.join("vkiln")].map(|place| place.join(FILE_NAME)).into_iter().find(belongs)
}
