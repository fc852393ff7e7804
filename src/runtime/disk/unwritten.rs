//! The process's new routines, until they are written to the disk cache.
//!
//! Writing a small routine takes a third as long as compiling it, and much longer on some file systems. So that is left
//! until nobody waits for it: for the end of the submission, of the device or of the process.

use super::writer::{self, Record};
use crate::jit::{Code, store};
use crate::os::files::without_signals;
use crate::os::process::{self, Process};
use crate::settings::SETTINGS;
use parking_lot::{Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

/// So many are written at once, which bounds their memory, and what a process loses that is killed.
const MAX_KEPT: usize = 64;
/// How long to wait for another thread, which may be gone: a fork leaves it behind, and on Windows the exit ends it.
const PATIENCE: Duration = Duration::from_millis(100);

struct Unwritten {
    records: Vec<Record>,
    /// The process in which a thread will write them before it does anything else. A fork leaves that thread behind.
    writer: Option<Process>,
}

static UNWRITTEN: Mutex<Unwritten> = Mutex::new(Unwritten { records: Vec::new(), writer: None });

impl Unwritten {
    fn has_writer(&self) -> bool {
        self.writer.is_some_and(Process::is_current)
    }
}

pub fn keep(key: u128, code: &Code) {
    if SETTINGS.cache.is_none() {
        return;
    }
    static REGISTRATION: Once = Once::new();
    REGISTRATION.call_once(|| process::at_exit(|_| write_last()));
    let record = Record { key, bytes: store::encode(key, code) };
    let Some(mut unwritten) = UNWRITTEN.try_lock_for(PATIENCE) else { return };
    unwritten.records.push(record);
    if unwritten.records.len() >= MAX_KEPT {
        write(unwritten);
    }
}

pub fn write_kept() {
    // A thread that has the lock is writing the records, or is adding one and will come here later.
    if let Some(unwritten) = UNWRITTEN.try_lock() {
        write(unwritten);
    }
}

/// Writes the records, or leaves them to the thread that is writing.
fn write(mut unwritten: MutexGuard<Unwritten>) {
    let Some(directory) = &SETTINGS.cache else { return };
    if unwritten.records.is_empty() || unwritten.has_writer() {
        return;
    }
    unwritten.writer = Some(Process::current());
    while !unwritten.records.is_empty() {
        let records = std::mem::take(&mut unwritten.records);
        MutexGuard::unlocked(&mut unwritten, || _ = without_signals(|| writer::add(directory, &records)));
    }
    unwritten.writer = None;
}

fn write_last() {
    let deadline = Instant::now() + PATIENCE;
    while let Some(unwritten) = UNWRITTEN.try_lock_until(deadline) {
        if !unwritten.has_writer() || Instant::now() > deadline {
            return write(unwritten);
        }
        drop(unwritten);
        std::thread::sleep(writer::RETRY_PERIOD);
    }
}
