//! Going through the files of the disk cache. Files with other names than the driver's are never touched.

use crate::os::files::estimate_entries;
use std::fs::{self, DirEntry, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

const KEY_DIGITS: usize = 32;
const ROUTINE_SUFFIX: &[u8] = b".routine";
/// A temporary file of this age has no writer any more.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);
/// How many routines a survey looks at, which takes about a millisecond.
const SAMPLE_SIZE: usize = 512;

struct Stored {
    entry: DirEntry,
    bytes: u64,
    modified: SystemTime,
}

/// The routines of a directory. Abandoned temporary files are removed on the way.
fn routines(directory: &Path) -> impl Iterator<Item = Stored> {
    fs::read_dir(directory).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name();
        let (key, suffix) = name.as_encoded_bytes().split_at_checked(KEY_DIGITS)?;
        let is_temporary = suffix.starts_with(b".") && suffix.ends_with(b".tmp");
        if !key.iter().all(u8::is_ascii_hexdigit) || !is_temporary && suffix != ROUTINE_SUFFIX {
            return None;
        }
        let metadata = entry.metadata().ok()?;
        let modified = metadata.modified().ok()?;
        if !is_temporary {
            return Some(Stored { entry, bytes: metadata.len(), modified });
        }
        if modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
            _ = fs::remove_file(entry.path());
        }
        None
    })
}

pub struct Survey {
    pub bytes: u64,
    pub is_exact: bool,
}

/// The size of all routines: counted if they are few, and else estimated from a sample.
pub fn survey(path: &Path, directory: &File) -> Survey {
    let mut sizes = routines(path).map(|routine| routine.bytes);
    let sample: Vec<u64> = sizes.by_ref().take(SAMPLE_SIZE).collect();
    let sample_bytes: u64 = sample.iter().sum();
    let count = estimate_entries(directory, (KEY_DIGITS + ROUTINE_SUFFIX.len()) as u64);
    // A directory that seems to have fewer files than were just seen does not tell its size.
    if sample.len() < SAMPLE_SIZE || count < SAMPLE_SIZE as u64 {
        return Survey { bytes: sample_bytes + sizes.sum::<u64>(), is_exact: true };
    }
    Survey { bytes: sample_bytes.saturating_mul(count) / SAMPLE_SIZE as u64, is_exact: false }
}

/// If the routines take more than `limit`, removes the oldest until the rest fit `target`. Returns the size of the rest.
pub fn prune(directory: &Path, limit: u64, target: u64) -> u64 {
    let mut routines: Vec<Stored> = routines(directory).collect();
    let mut bytes = routines.iter().map(|routine| routine.bytes).sum();
    if bytes <= limit {
        return bytes;
    }
    routines.sort_unstable_by_key(|routine| routine.modified);
    for routine in routines {
        if bytes <= target {
            break;
        }
        // A file that cannot be removed counts as gone, or else every write would come here again.
        _ = fs::remove_file(routine.entry.path());
        bytes -= routine.bytes;
    }
    bytes
}
