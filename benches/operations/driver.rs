//! A driver in a process of its own, which is asked for one round at a time.
//!
//! Each request and each answer is a line. A row's name sets it up, `round` is answered by seconds, and `end` is answered
//! once the result has been checked. A process that fails is replaced for the next row.

use crate::harness::MANIFEST;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const ROUND: &str = "round";
pub const END: &str = "end";

pub struct Driver {
    manifest: PathBuf,
    process: Option<Child>,
}

impl Driver {
    pub fn new(manifest: &Path) -> Driver {
        let manifest = if manifest == "vkiln" { MANIFEST.clone() } else { manifest.into() };
        Driver { manifest, process: None }
    }

    pub fn begin(&mut self, row: &str) {
        if self.process.is_none() {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.arg("--serve").env("VKILN_TEST_MANIFEST", &self.manifest);
            self.process = Some(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        }
        self.ask(row);
    }

    pub fn round(&mut self) -> Option<f64> {
        self.ask(ROUND)?.trim().parse().ok()
    }

    /// Whether the row ran, with the right result.
    pub fn end(&mut self) -> bool {
        self.ask(END).is_some()
    }

    fn ask(&mut self, request: &str) -> Option<String> {
        let process = self.process.as_mut()?;
        let mut answer = String::new();
        if writeln!(process.stdin.as_mut()?, "{request}").is_ok() {
            // Nothing follows an answer, so the reader's buffer loses nothing.
            _ = BufReader::new(process.stdout.as_mut()?).read_line(&mut answer);
        }
        if answer.is_empty() {
            self.stop();
            return None;
        }
        Some(answer)
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            // This closes its input first, which tells it to end.
            _ = process.wait();
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.stop();
    }
}
