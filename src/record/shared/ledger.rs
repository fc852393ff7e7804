//! A file in which every process of a program tells `vkiln run` what it did with the driver.
//!
//! An entry is a byte for its kind, a text, and a zero byte. It is appended in one write, so that processes do not mix.

use crate::os;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// Names the file. `vkiln run` sets it, and users do not.
pub const VARIABLE: &str = "VKILN_RUN_LEDGER";

pub enum Entry {
    Instance,
    Device,
    Error(String),
    /// A report was written to this absolute path.
    Report(PathBuf),
}

impl Entry {
    fn encode(&self) -> Vec<u8> {
        let (kind, text): (u8, &[u8]) = match self {
            Entry::Instance => (b'I', b""),
            Entry::Device => (b'D', b""),
            Entry::Error(message) => (b'E', message.as_bytes()),
            Entry::Report(path) => (b'R', path.as_os_str().as_encoded_bytes()),
        };
        [kind].into_iter().chain(text.iter().copied().filter(|&byte| byte != 0)).chain([0]).collect()
    }

    fn decode(bytes: &[u8]) -> Option<Entry> {
        match bytes.split_first()? {
            (b'I', _) => Some(Entry::Instance),
            (b'D', _) => Some(Entry::Device),
            (b'E', text) => Some(Entry::Error(String::from_utf8_lossy(text).into())),
            (b'R', text) => Some(Entry::Report(os::text::from_bytes(text).into())),
            _ => None,
        }
    }

    /// Does nothing outside `vkiln run`, or in a process that has outlived it.
    pub fn append(&self) {
        if let Some(path) = std::env::var_os(VARIABLE) {
            _ = File::options().append(true).open(path).and_then(|mut file| file.write_all(&self.encode()));
        }
    }
}

pub fn read(path: &Path, mut visit: impl FnMut(Entry)) -> io::Result<()> {
    for bytes in BufReader::new(File::open(path)?).split(0) {
        if let Some(entry) = Entry::decode(&bytes?) {
            visit(entry);
        }
    }
    Ok(())
}
