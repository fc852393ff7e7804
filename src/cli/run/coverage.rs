//! The lcov file that every process of a program adds its counts to.

use crate::record::files;
use crate::table::COVERAGE;
use crate::variables::Change;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::PathBuf;

/// Nothing if each process has a file of its own, or if it is no plain file.
fn shared_file() -> Option<PathBuf> {
    let path = COVERAGE.path()?;
    (files::for_this_process(&path) == path && !path.metadata().is_ok_and(|old| !old.is_file())).then_some(path)
}

/// The flag starts the file afresh. The variable adds to it, so that many runs can be summed.
pub fn begin(changes: &[Change]) -> Result<()> {
    let Some(path) = shared_file() else { return Ok(()) };
    let is_flag = changes.iter().any(|change| change.name == COVERAGE.variable);
    let open = || File::options().write(true).create(true).truncate(is_flag).open(&path);
    files::make_parent(&path).and_then(|()| open()).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(())
}

pub fn explain_if_empty() {
    if shared_file().is_some_and(|path| path.metadata().is_ok_and(|file| file.len() == 0)) {
        eprintln!("vkiln: the coverage file is empty, because no shader had source lines");
        eprintln!("vkiln:   compile them with glslang -g, glslc -g, dxc -Zi or slangc -g");
    }
}
