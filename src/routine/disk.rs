//! The disk cache: one file for each routine, named by its key. Whatever goes wrong, it is only a miss.

use super::store;
use crate::jit::Code;
use crate::settings::SETTINGS;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
pub struct DiskCache {
    /// Bytes written since the last pruning.
    written: AtomicU64,
}

fn path(directory: &Path, key: u128) -> PathBuf {
    directory.join(format!("{key:032x}.routine"))
}

impl DiskCache {
    pub fn read(&self, key: u128) -> Option<Code> {
        let path = path(SETTINGS.cache.as_ref()?, key);
        let (_, code, _) =
            store::decode(&fs::read(&path).ok()?).filter(|&(stored, _, rest)| stored == key && rest.is_empty())?;
        // Pruning goes by age, so a file in use is kept young.
        if fs::metadata(&path).and_then(|metadata| metadata.modified()).is_ok_and(|time| time + DAY < SystemTime::now())
        {
            _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(code)
    }

    pub fn write(&self, key: u128, code: &Code) {
        let Some(directory) = &SETTINGS.cache else { return };
        let record = store::encode(key, code);
        let write = || -> io::Result<()> {
            DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
            let mut file =
                tempfile::Builder::new().prefix(&format!("{key:032x}.")).suffix(".tmp").tempfile_in(directory)?;
            file.write_all(&record)?;
            Ok(file.persist(path(directory, key)).map(drop)?)
        };
        if write().is_ok() && self.written.fetch_add(record.len() as u64, Relaxed) > SETTINGS.cache_bytes / 8 {
            self.prune();
        }
    }

    /// Removes the oldest files of ours until the rest fit the limit.
    fn prune(&self) {
        let Some(directory) = SETTINGS.cache.as_ref().filter(|_| self.written.swap(0, Relaxed) != 0) else { return };
        let is_ours = |name: &str| {
            let keyed = name
                .split_once('.')
                .is_some_and(|(key, _)| key.len() == 32 && key.bytes().all(|byte| byte.is_ascii_hexdigit()));
            keyed && (name.ends_with(".routine") || name.ends_with(".tmp"))
        };
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(|_| entry.file_name().to_str().is_some_and(is_ours))?;
            Some((std::cmp::Reverse(metadata.modified().ok()?), metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(directory).into_iter().flatten().flatten().filter_map(describe).collect();
        files.sort_unstable();
        let mut total = 0;
        for (_, bytes, path) in files {
            total += bytes;
            if total > SETTINGS.cache_bytes {
                _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for DiskCache {
    fn drop(&mut self) {
        self.prune();
    }
}
