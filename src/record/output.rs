//! When and where the files are written.

use super::journal::{CHECKPOINT_PERIOD, JOURNAL, Journal};
use super::shared::files::{self, for_this_process};
use super::shared::ledger::Entry;
use super::{report, trace};
use crate::log::print;
use crate::os::files::without_signals;
use crate::os::process::{self, Ending};
use crate::settings::SETTINGS;
use std::path::Path;
use std::sync::Once;
use std::time::{Duration, Instant};

/// The pages get staler rather than take more than one part in this many of the time.
const CHECKPOINT_SHARE: u32 = 20;
/// After a fork, the owner of the journal's lock may not exist.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// Says whether it worked. Messengers are not told of a failure, since it may come while the process exits.
fn write(setting: &str, complaint: &Once, path: &Path, bytes: &[u8]) -> bool {
    let result = without_signals(|| files::replace(path, bytes));
    if let Err(error) = &result {
        complaint.call_once(|| print(format_args!("cannot write {setting} to {path:?}: {error}")));
    }
    result.is_ok()
}

pub fn tell_command(entry: Entry) {
    without_signals(|| entry.append());
}

pub fn write_picture(directory: &Path, name: &str, png: &[u8]) {
    static COMPLAINT: Once = Once::new();
    write("VKILN_CAPTURE", &COMPLAINT, &for_this_process(directory).join(format!("{name}.png")), png);
}

pub fn write_stats() {
    static COMPLAINT: Once = Once::new();
    if let Some(path) = &SETTINGS.stats {
        write("VKILN_STATS", &COMPLAINT, &for_this_process(path), crate::stats::json().as_bytes());
    }
}

fn write_report(journal: &Journal) {
    static COMPLAINT: Once = Once::new();
    static ANNOUNCEMENT: Once = Once::new();
    let Some(path) = SETTINGS.report.as_deref().map(for_this_process) else { return };
    if write("VKILN_REPORT", &COMPLAINT, &path, report::page(journal).as_bytes())
        && let Ok(path) = std::path::absolute(path)
    {
        ANNOUNCEMENT.call_once(|| tell_command(Entry::Report(path)));
    }
}

fn write_pages(journal: &mut Journal) {
    static COMPLAINT: Once = Once::new();
    let start = Instant::now();
    write_report(journal);
    if let Some(path) = &SETTINGS.trace {
        write("VKILN_TRACE", &COMPLAINT, &for_this_process(path), trace::json(journal).as_bytes());
    }
    journal.is_unwritten = false;
    journal.checkpoint = Instant::now() + CHECKPOINT_PERIOD.max(start.elapsed() * CHECKPOINT_SHARE);
}

pub fn write_now() {
    if super::is_timing()
        && let Some(mut journal) = JOURNAL.try_lock_for(LOCK_PATIENCE)
    {
        write_pages(&mut journal);
    }
}

pub fn checkpoint() {
    if super::is_timing() {
        let journal = &mut JOURNAL.lock();
        if Instant::now() >= journal.checkpoint {
            write_pages(journal);
        }
    }
}

/// Many programs exit without destroying their device, and only then is the exit status known.
pub fn write_at_exit() {
    static REGISTRATION: Once = Once::new();
    REGISTRATION.call_once(|| process::at_exit(write_last));
}

fn write_last(ending: Ending) {
    let Some(mut journal) = JOURNAL.try_lock_for(LOCK_PATIENCE) else { return };
    // After a fork, the files are the parent's.
    if journal.process != std::process::id() {
        return;
    }
    journal.ending = ending;
    if journal.is_unwritten { write_pages(&mut journal) } else { write_report(&journal) }
}
