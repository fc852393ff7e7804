//! Writing and removing files that other processes may be using at the same time.

use anyhow::{Context, Result};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// Whether the file at `path` consists of exactly `bytes`.
pub fn holds(path: &Path, bytes: &[u8]) -> bool {
    path.metadata().is_ok_and(|file| file.len() == bytes.len() as u64) && fs::read(path).is_ok_and(|old| old == bytes)
}

/// Makes `path` hold `bytes`. Readers see the old file or the new one, and a mapped library stays intact.
pub fn publish(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let directory = path.parent().ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(bytes)?;
        crate::os::files::let_everyone_read(file.as_file())?;
        file.persist(path)?;
        Ok(())
    };
    if holds(path, bytes) { Ok(()) } else { replace().with_context(|| format!("cannot write {}", path.display())) }
}

/// Removes a file, and says whether it was there.
pub fn remove(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot remove {}", path.display())),
    }
}
