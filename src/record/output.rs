//! When and where the files are written.

use super::journal::{JOURNAL, Journal};
use super::{report, trace};
use crate::log::print;
use crate::settings::SETTINGS;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};
use std::{fs, io};

/// The pages are kept about this fresh, so that a program that is killed leaves them behind.
pub const CHECKPOINT_PERIOD: Duration = Duration::from_secs(1);
/// They get staler rather than take more than one part in this many of the time.
const CHECKPOINT_SHARE: u32 = 20;

/// Replaces `%p` in the last component with the process's id.
fn for_this_process(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_bytes();
    let Some(at) = name.windows(2).position(|pair| pair == b"%p") else { return path.into() };
    path.with_file_name(OsString::from_vec(
        [&name[..at], std::process::id().to_string().as_bytes(), &name[at + 2..]].concat(),
    ))
}

/// Readers never see half a file. Anything but a plain file, such as a link or a pipe, is written through.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let partial = path.with_file_name(format!(".vkiln-{}-{:?}", std::process::id(), std::thread::current().id()));
    fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path)).inspect_err(|_| _ = fs::remove_file(&partial))
}

/// Messengers are not told of a failure, since it may come while the process exits.
fn write(setting: &str, complaint: &Once, path: &Path, bytes: &[u8]) {
    if let Err(error) = replace(path, bytes) {
        complaint.call_once(|| print(format_args!("cannot write {setting} to {path:?}: {error}")));
    }
}

pub fn write_picture(directory: &Path, name: &str, png: &[u8]) {
    static COMPLAINT: Once = Once::new();
    write("VKILN_CAPTURE", &COMPLAINT, &for_this_process(directory).join(format!("{name}.png")), png);
}

pub fn write_pages(journal: &mut Journal) {
    static COMPLAINTS: [Once; 2] = [const { Once::new() }; 2];
    let start = Instant::now();
    if let Some(path) = &SETTINGS.report {
        write("VKILN_REPORT", &COMPLAINTS[0], &for_this_process(path), report::page(journal).as_bytes());
    }
    if let Some(path) = &SETTINGS.trace {
        write("VKILN_TRACE", &COMPLAINTS[1], &for_this_process(path), trace::json(journal).as_bytes());
    }
    journal.is_unwritten = false;
    journal.checkpoint = Instant::now() + CHECKPOINT_PERIOD.max(start.elapsed() * CHECKPOINT_SHARE);
}

pub fn checkpoint() {
    if super::is_timing() {
        let journal = &mut JOURNAL.lock();
        if Instant::now() >= journal.checkpoint {
            write_pages(journal);
        }
    }
}

/// Many programs exit without destroying their device.
pub fn write_at_exit() {
    extern "C" fn handler() {
        // After a fork, the lock's owner may not exist, and the files are the parent's.
        if let Some(mut journal) = JOURNAL.try_lock_for(Duration::from_secs(2))
            && journal.is_unwritten
            && journal.process == std::process::id()
        {
            _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| write_pages(&mut journal)));
        }
    }
    // SAFETY: the library is never unmapped, so the handler stays callable.
    unsafe { libc::atexit(handler) };
}
