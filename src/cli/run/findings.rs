//! The file that every process of a program appends the sanitizer's findings to.

use crate::record::files;
use crate::table;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Findings {
    path: PathBuf,
    /// What it held before does not count.
    start: u64,
    _temporary: Option<tempfile::TempPath>,
}

impl Findings {
    /// Nothing, if the sanitizer is off.
    pub fn collect_from(command: &mut Command) -> Result<Option<Findings>> {
        if table::CHECK.switch() != Some(true) {
            return Ok(None);
        }
        let (path, temporary) = match table::CHECK_FILE.path() {
            Some(path) => (std::path::absolute(path)?, None),
            None => {
                let file = tempfile::NamedTempFile::new().context("cannot make a file for the findings")?;
                (file.path().to_owned(), Some(file.into_temp_path()))
            }
        };
        // A file that the driver could not write would hide every finding.
        let file = files::make_parent(&path).and_then(|()| File::options().append(true).create(true).open(&path));
        let start = file.and_then(|file| file.metadata()).with_context(|| cannot("write", &path))?.len();
        command.env(table::CHECK_FILE.variable, &path);
        Ok(Some(Findings { path, start, _temporary: temporary }))
    }

    pub fn count(&self) -> Result<usize> {
        let read = || -> std::io::Result<Vec<u8>> {
            let mut file = File::open(&self.path)?;
            let mut lines = Vec::new();
            file.seek(SeekFrom::Start(self.start))?;
            file.read_to_end(&mut lines)?;
            Ok(lines)
        };
        Ok(read().with_context(|| cannot("read", &self.path))?.iter().filter(|&&byte| byte == b'\n').count())
    }
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} the findings in {}", path.display())
}
