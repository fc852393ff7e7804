//! The file that every process of a program appends the sanitizer's findings to.

use crate::record::files;
use crate::table::{self, checks::Checks, suppressions::Suppressions};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn is_checked() -> bool {
    table::CHECK.value().is_some_and(Checks::any)
}

pub struct Findings {
    path: PathBuf,
    /// What it held before does not count.
    start: u64,
    _temporary: Option<tempfile::TempPath>,
}

impl Findings {
    /// Nothing, if the sanitizer is off.
    pub fn collect_from(command: &mut Command) -> Result<Option<Findings>> {
        if !is_checked() {
            return Ok(None);
        }
        if let Some(path) = table::SUPPRESSIONS.path() {
            Suppressions::read(&path).map_err(anyhow::Error::msg)?;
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

    /// One for each line. What a line lacks is left empty, so that a damaged one still counts.
    pub fn read(&self) -> Result<Vec<Finding>> {
        let read = || -> std::io::Result<Vec<u8>> {
            let mut file = File::open(&self.path)?;
            let mut lines = Vec::new();
            file.seek(SeekFrom::Start(self.start))?;
            file.read_to_end(&mut lines)?;
            Ok(lines)
        };
        let bytes = read().with_context(|| cannot("read", &self.path))?;
        let whole_lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        Ok(whole_lines.map(Finding::parse).collect())
    }
}

pub struct Finding {
    pub kind: String,
    pub message: String,
    pub site: String,
    /// With its line.
    pub source: Option<(String, u64)>,
    pub count: u64,
}

impl Finding {
    fn parse(line: &[u8]) -> Finding {
        let object: serde_json::Value = serde_json::from_slice(line).unwrap_or_default();
        let text = |name: &str| object[name].as_str().map(String::from);
        let [kind, message, site] = ["kind", "message", "site"].map(|name| text(name).unwrap_or_default());
        let source = text("file").zip(object["line"].as_u64());
        Finding { kind, message, site, source, count: object["count"].as_u64().unwrap_or(1) }
    }
}

/// Adds an entry for each site to a file of suppressions, after what it has.
pub fn write_suppressions(path: &Path, findings: &[Finding]) -> Result<()> {
    let failure = || format!("cannot write the suppressions to {}", path.display());
    let mut text = if path.is_file() { std::fs::read_to_string(path).with_context(failure)? } else { String::new() };
    let mut known: BTreeSet<String> = text.lines().map(|line| line.trim().into()).collect();
    let mut sorted: Vec<_> = findings.iter().filter(|finding| !finding.site.is_empty()).collect();
    sorted.sort_by_key(|finding| (&finding.kind, &finding.site));
    for Finding { kind, message, site, .. } in sorted {
        let entry = format!("{kind}: {}", site.trim());
        if known.insert(entry.clone()) {
            let gap = if text.is_empty() { "" } else { "\n" };
            text += &format!("{gap}# {}\n{entry}\n", message.lines().next().unwrap_or_default());
        }
    }
    files::replace(path, text.as_bytes()).with_context(failure)
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} the findings in {}", path.display())
}
