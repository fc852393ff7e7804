//! How far a queue has come, for the other threads of its device to see.

use crate::settings::SETTINGS;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Progress {
    submitted: AtomicU64,
    completed: AtomicU64,
    /// Whether the queue's thread is inside a submission, and so may touch the application's memory.
    pub is_active: AtomicBool,
    /// Whether that thread waits for a semaphore or an event.
    pub is_stalled: AtomicBool,
    /// When the running command buffer started. It is kept only under `VKILN_TIMEOUT`.
    busy_since: Mutex<Option<Instant>>,
}

impl Progress {
    /// An even number that no other live queue of the process has.
    pub fn identity(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }

    pub fn count_submission(&self) {
        self.submitted.fetch_add(1, Ordering::Relaxed);
    }

    pub fn submissions(&self) -> u64 {
        self.submitted.load(Ordering::Relaxed)
    }

    pub fn count_completion(&self) {
        self.completed.fetch_add(1, Ordering::Release);
    }

    pub fn has_completed(&self, submissions: u64) -> bool {
        self.completed.load(Ordering::Acquire) >= submissions
    }

    /// Whether it has completed these submissions, or waits for a signal.
    pub fn is_quiet_after(&self, submissions: u64) -> bool {
        self.has_completed(submissions) || self.is_stalled.load(Ordering::Acquire)
    }

    pub fn is_working(&self) -> bool {
        self.is_active.load(Ordering::Relaxed) && !self.is_stalled.load(Ordering::Relaxed)
    }

    pub fn set_busy(&self, is_busy: bool) {
        if SETTINGS.timeout.is_some() {
            *self.busy_since.lock() = is_busy.then(Instant::now);
        }
    }

    /// True for one caller only.
    pub fn has_just_overrun(&self, limit: Duration) -> bool {
        self.busy_since.lock().take_if(|since| since.elapsed() > limit).is_some()
    }
}
