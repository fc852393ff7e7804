//! Records a run for people to look at: pictures, a report page and a timeline. The settings say which.
//!
//! There is one journal for the process, whatever its devices. With none of the settings, nothing here runs.

mod capture;
mod errors;
mod exposure;
mod gallery;
mod journal;
mod output;
mod picture;
pub mod profile;
mod report;
#[allow(dead_code, reason = "reading the ledger and finishing a page are the command's part")]
mod shared;
mod texels;
mod trace;

pub use capture::{DrawnImage, Role, expect_frames, frame, submission};
pub use errors::note_failed_call;
pub use journal::Kind;

use crate::settings::{self, SETTINGS};
use errors::note_error;
use journal::{Event, JOURNAL};
use shared::ledger::Entry;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub fn is_on() -> bool {
    SETTINGS.capture.is_some() || SETTINGS.coverage.is_some() || is_timing()
}

pub fn is_timing() -> bool {
    SETTINGS.report.is_some() || SETTINGS.trace.is_some()
}

/// A stretch of time on one thread, which enters the journal when it is dropped.
pub struct TimeSpan {
    kind: Kind,
    name: String,
    start: Instant,
    compiled_before: Duration,
    /// How many draws or dispatches it covers.
    pub commands: u64,
}

pub fn span(kind: Kind, name: impl FnOnce() -> String) -> Option<TimeSpan> {
    is_timing().then(|| {
        let compiled_before = JOURNAL.lock().compiling;
        TimeSpan { kind, name: name(), compiled_before, commands: 0, start: Instant::now() }
    })
}

impl Drop for TimeSpan {
    fn drop(&mut self) {
        let duration = self.start.elapsed();
        let name = std::mem::take(&mut self.name);
        let event = Event::on_this_thread(self.kind, name, self.start, duration, self.commands);
        JOURNAL.lock().add(event, self.compiled_before);
    }
}

/// Numbers a submission that starts.
pub fn next_submission() -> u64 {
    static SUBMISSIONS: AtomicU64 = AtomicU64::new(0);
    SUBMISSIONS.fetch_add(1, Relaxed) + 1
}

pub fn note_instance() {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        crate::log::record_faults_with(note_error);
        output::tell_command(Entry::Instance);
    });
}

pub fn note_device() {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        output::tell_command(Entry::Device);
        if is_timing() {
            output::write_at_exit();
            // Even a process that submits nothing and destroys nothing leaves its pages.
            JOURNAL.lock().is_unwritten = true;
        }
        if let Some(path) = &SETTINGS.check_file {
            // The first finding will say so, if its file cannot be made.
            _ = shared::files::make_parent(path);
        }
        for complaint in settings::complaints() {
            note_error(&complaint);
        }
    });
}

/// A device has been destroyed.
pub fn finish() {
    output::write_stats();
    profile::write_now();
    output::write_now();
}
