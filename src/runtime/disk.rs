//! The disk cache: one file for each routine, named by its key. Whatever goes wrong, it is only a miss.
//!
//! Readers take no lock, since a file appears whole, by a rename. Writers take turns by a lock on the directory, and
//! keep a ledger of its size, so that a write costs the same however many files there are. Of a device's threads only one
//! writes at a time. The others leave their routines to it, and go on compiling.

mod ledger;
mod listing;

use crate::jit::{Code, store};
use crate::os::files::{self, without_signals};
use crate::settings::SETTINGS;
use ledger::Ledger;
use parking_lot::{Mutex, MutexGuard};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How long a writer waits for its turn. The lock's holder may be stopped in a debugger.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_RETRY_PERIOD: Duration = Duration::from_micros(200);
/// Where a routine is written before it gets its name. As there is only one, what a killed writer leaves there is
/// cleared by the next.
const TEMPORARY_NAME: &str = "00000000000000000000000000000000.tmp";

/// The contents of a routine's file.
struct Record {
    key: u128,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Unwritten {
    records: Vec<Record>,
    /// Whether a thread will write them before it does anything else.
    has_writer: bool,
}

#[derive(Default)]
pub struct DiskCache {
    unwritten: Mutex<Unwritten>,
    /// Set from a wait for the lock that was in vain, until the lock is free again.
    is_impatient: AtomicBool,
}

fn path(directory: &Path, key: u128) -> PathBuf {
    directory.join(format!("{key:032x}.routine"))
}

/// A writer's turn.
struct Turn {
    lock: File,
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Closing would not do, since a child that was forked meanwhile has the directory open too.
        _ = self.lock.unlock();
    }
}

impl DiskCache {
    pub fn read(&self, key: u128) -> Option<Code> {
        let path = path(SETTINGS.cache.as_ref()?, key);
        let record = fs::read(&path).ok()?;
        let (stored_key, code, rest) = store::decode(&record)?;
        if stored_key != key || !rest.is_empty() {
            return None;
        }
        // Pruning goes by age, so a file in use is kept young.
        if fs::metadata(&path).and_then(|metadata| metadata.modified()).is_ok_and(|time| time + DAY < SystemTime::now())
        {
            _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(code)
    }

    /// The routine is written when this and all the calls beside it have returned.
    pub fn write(&self, key: u128, code: &Code) {
        let Some(directory) = &SETTINGS.cache else { return };
        let record = Record { key, bytes: store::encode(key, code) };
        let mut unwritten = self.unwritten.lock();
        unwritten.records.push(record);
        if std::mem::replace(&mut unwritten.has_writer, true) {
            return;
        }
        while !unwritten.records.is_empty() {
            let records = std::mem::take(&mut unwritten.records);
            MutexGuard::unlocked(&mut unwritten, || _ = without_signals(|| self.add(directory, &records)));
        }
        unwritten.has_writer = false;
    }

    fn add(&self, directory: &Path, records: &[Record]) -> io::Result<()> {
        let _turn = self.wait_for_turn(directory)?;
        let mut ledger = Ledger::open(directory)?;
        let temporary = directory.join(TEMPORARY_NAME);
        _ = fs::remove_file(&temporary);
        for Record { key, bytes } in records {
            let written = files::private_options()
                .write(true)
                .create_new(true)
                .open(&temporary)
                .and_then(|mut file| file.write_all(bytes))
                .and_then(|()| fs::rename(&temporary, path(directory, *key)));
            match written {
                Ok(()) => ledger.add(bytes.len() as u64),
                Err(_) => _ = fs::remove_file(&temporary),
            }
        }
        ledger.settle(SETTINGS.cache_bytes)
    }

    fn wait_for_turn(&self, path: &Path) -> io::Result<Turn> {
        files::make_private_directory(path)?;
        let lock = files::directory_lock(path)?;
        let start = Instant::now();
        // On a file system without locks, writers may spoil each other's file, which its checksum then shows.
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            if self.is_impatient.load(Relaxed) || start.elapsed() > LOCK_PATIENCE {
                self.is_impatient.store(true, Relaxed);
                return Err(io::ErrorKind::TimedOut.into());
            }
            std::thread::sleep(LOCK_RETRY_PERIOD);
        }
        self.is_impatient.store(false, Relaxed);
        Ok(Turn { lock })
    }
}
