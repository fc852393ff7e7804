//! `vkiln run --check`: waits for the program, and fails if the sanitizer found anything.

use crate::table;
use anyhow::{Context, Result};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode};
use std::sync::atomic::{AtomicI32, Ordering};

static CHILD: AtomicI32 = AtomicI32::new(0);

/// The file that every process of the program appends its findings to.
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
        let file = std::fs::File::options().append(true).create(true).open(&path);
        let start = file.and_then(|file| file.metadata()).with_context(|| cannot("write", &path))?.len();
        command.env(table::CHECK_FILE.variable, &path);
        Ok(Some(Findings { path, start, _temporary: temporary }))
    }

    /// The program's own failure comes first.
    pub fn judge(self, mut child: Child) -> Result<ExitCode> {
        CHILD.store(child.id() as i32, Ordering::Relaxed);
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
            // SAFETY: the handler only reads an atomic and sends a signal.
            unsafe { libc::signal(signal, forward as extern "C" fn(i32) as libc::sighandler_t) };
        }
        let status = child.wait()?;
        CHILD.store(0, Ordering::Relaxed);
        let count = self.count().with_context(|| cannot("read", &self.path))?;
        if count > 0 {
            eprintln!("vkiln: the sanitizer made {count} finding{}", if count == 1 { "" } else { "s" });
        }
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
        Ok(ExitCode::from(if code == 0 { u8::from(count > 0) } else { code as u8 }))
    }

    fn count(&self) -> std::io::Result<usize> {
        let (mut file, mut lines) = (std::fs::File::open(&self.path)?, Vec::new());
        file.seek(SeekFrom::Start(self.start))?;
        file.read_to_end(&mut lines)?;
        Ok(lines.iter().filter(|&&byte| byte == b'\n').count())
    }
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} the findings in {}", path.display())
}

extern "C" fn forward(signal: i32) {
    if let child @ 1.. = CHILD.load(Ordering::Relaxed) {
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(child, signal) };
    }
}
