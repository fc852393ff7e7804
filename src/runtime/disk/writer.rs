//! Adds files to the disk cache, in turn with other processes.

use super::ledger::Ledger;
use crate::os::files;
use crate::settings::SETTINGS;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long a writer waits for its turn. The lock's holder may be stopped in a debugger.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
pub const RETRY_PERIOD: Duration = Duration::from_micros(200);
/// Where a routine is written before it gets its name. As there is only one, what a killed writer leaves there is
/// cleared by the next.
const TEMPORARY_NAME: &str = "00000000000000000000000000000000.tmp";

/// Set from a wait for the lock that was in vain, until the lock is free again.
static IS_IMPATIENT: AtomicBool = AtomicBool::new(false);

/// The contents of a routine's file.
pub struct Record {
    pub key: u128,
    pub bytes: Vec<u8>,
}

pub fn path(directory: &Path, key: u128) -> PathBuf {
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

pub fn add(directory: &Path, records: &[Record]) -> io::Result<()> {
    let _turn = wait_for_turn(directory)?;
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

fn wait_for_turn(path: &Path) -> io::Result<Turn> {
    files::make_private_directory(path)?;
    let lock = files::directory_lock(path)?;
    let start = Instant::now();
    // On a file system without locks, writers may spoil each other's file, which its checksum then shows.
    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        if IS_IMPATIENT.load(Relaxed) || start.elapsed() > LOCK_PATIENCE {
            IS_IMPATIENT.store(true, Relaxed);
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(RETRY_PERIOD);
    }
    IS_IMPATIENT.store(false, Relaxed);
    Ok(Turn { lock })
}
