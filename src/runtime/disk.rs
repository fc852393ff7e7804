//! The disk cache: one file for each routine, named by its key. Whatever goes wrong, it is only a miss.
//!
//! Readers take no lock, since a file appears whole, by a rename. Writers take turns by a lock on the directory, and
//! keep a ledger of its size, so that a write costs the same however many files there are.

mod ledger;
mod listing;
mod unwritten;
mod writer;

pub use unwritten::{keep, write_kept};

use crate::jit::{Code, store};
use crate::settings::SETTINGS;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub fn read(key: u128) -> Option<Code> {
    let path = writer::path(SETTINGS.cache.as_ref()?, key);
    let record = fs::read(&path).ok()?;
    let (stored_key, code, rest) = store::decode(&record)?;
    if stored_key != key || !rest.is_empty() {
        return None;
    }
    // Pruning goes by age, so a file in use is kept young.
    if fs::metadata(&path).and_then(|metadata| metadata.modified()).is_ok_and(|time| time + DAY < SystemTime::now()) {
        _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
    }
    Some(code)
}
