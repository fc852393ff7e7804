//! How full the disk cache is, kept in a small file beside the routines.
//!
//! The ledger is only a hint, and the directory is the truth. The ledger holds the directory's time of modification, which
//! shows when someone else has added or removed files: an older driver, a copy, or a writer that was killed.

use super::listing;
use crate::os::files::{self, modified_nanoseconds};
use std::fs::{self, File};
use std::io;
use std::path::Path;

const NAME: &str = "vkiln-ledger";
const FORMAT_VERSION: u64 = 1;
/// Pruning frees this share of the limit, and the directory is counted anew whenever this share has been written.
const SLACK_DIVISOR: u64 = 8;

/// The file's contents, in the machine's byte order.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Totals {
    version: u64,
    /// Of all routines.
    bytes: u64,
    /// What has been added since they were last counted.
    uncounted_bytes: u64,
    /// The directory's, in nanoseconds.
    modified: i64,
}

/// Only the writer whose turn it is may have it open.
pub struct Ledger<'a> {
    path: &'a Path,
    directory: File,
    file: File,
    totals: Totals,
}

impl<'a> Ledger<'a> {
    pub fn open(path: &'a Path) -> io::Result<Ledger<'a>> {
        let directory = files::open_directory(path)?;
        let own_path = path.join(NAME);
        let open = || files::private_options().read(true).write(true).create(true).open(&own_path);
        // Another user's ledger is replaced, if the directory allows that.
        let file = open().or_else(|_| fs::remove_file(&own_path).and_then(|()| open()))?;
        let mut totals = Totals::default();
        if files::read_exact_at(&file, bytemuck::bytes_of_mut(&mut totals), 0).is_err()
            || totals.version != FORMAT_VERSION
        {
            totals = Totals { version: FORMAT_VERSION, ..Totals::default() };
            totals.bytes = listing::survey(path, &directory).bytes;
        } else if totals.modified != modified_nanoseconds(&directory)? {
            let survey = listing::survey(path, &directory);
            totals.bytes = if survey.is_exact { survey.bytes } else { survey.bytes.max(totals.bytes) };
        }
        Ok(Ledger { path, directory, file, totals })
    }

    pub fn add(&mut self, bytes: u64) {
        self.totals.bytes = self.totals.bytes.saturating_add(bytes);
        self.totals.uncounted_bytes = self.totals.uncounted_bytes.saturating_add(bytes);
    }

    /// Prunes the directory if it is over `limit`, and saves the ledger.
    pub fn settle(mut self, limit: u64) -> io::Result<()> {
        let slack = limit / SLACK_DIVISOR;
        if self.totals.bytes > limit || self.totals.uncounted_bytes > slack {
            self.totals.bytes = listing::prune(self.path, limit, limit - slack);
            self.totals.uncounted_bytes = 0;
        }
        self.totals.modified = modified_nanoseconds(&self.directory)?;
        files::write_all_at(&self.file, bytemuck::bytes_of(&self.totals), 0)
    }
}
