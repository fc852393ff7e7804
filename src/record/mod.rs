//! Records a run for people to look at: pictures, a report page and a timeline. The settings say which.
//!
//! There is one journal for the process, whatever its devices. With none of the settings, nothing here runs.

mod journal;
mod output;
mod picture;
mod report;
mod trace;

pub use journal::Kind;

use crate::resource::Surface;
use crate::settings::{Numbers, SETTINGS};
use journal::{Event, JOURNAL, Thumbnail};
use picture::Picture;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What is captured if no range is given. A program that runs for hours must not fill the disk.
const DEFAULT_RANGE: Numbers = 1..=100;

static HAS_SWAPCHAIN: AtomicBool = AtomicBool::new(false);

pub fn is_on() -> bool {
    SETTINGS.capture.is_some() || is_timing()
}

pub fn is_timing() -> bool {
    SETTINGS.report.is_some() || SETTINGS.trace.is_some()
}

/// A stretch of time on one thread, which enters the journal when it is dropped.
pub struct Span {
    kind: Kind,
    name: String,
    start: Instant,
    compiled_before: Duration,
    /// How many draws or dispatches it covers.
    pub commands: u64,
}

pub fn span(kind: Kind, name: impl FnOnce() -> String) -> Option<Span> {
    is_timing().then(|| {
        let compiled_before = JOURNAL.lock().compiling;
        Span { kind, name: name(), compiled_before, commands: 0, start: Instant::now() }
    })
}

impl Drop for Span {
    fn drop(&mut self) {
        let (duration, name) = (self.start.elapsed(), std::mem::take(&mut self.name));
        let event = Event::on_this_thread(self.kind, name, self.start, duration, self.commands);
        JOURNAL.lock().add(event, self.compiled_before);
    }
}

/// The program has made a swapchain, so its frames are what it wants seen.
pub fn expect_frames() {
    HAS_SWAPCHAIN.store(true, Relaxed);
}

/// Records an image that is about to be presented. The span is for presenting it.
pub fn frame(image: Surface) -> Option<Span> {
    static FRAMES: AtomicU64 = AtomicU64::new(0);
    let number = is_on().then(|| FRAMES.fetch_add(1, Relaxed) + 1)?;
    if SETTINGS.capture_frames.as_ref().unwrap_or(&DEFAULT_RANGE).contains(&number) {
        keep(image, &format!("frame-{number:06}"), format!("Frame {number}"));
    }
    span(Kind::Present, || format!("Frame {number}"))
}

/// Numbers a submission that starts.
pub fn next_submission() -> u64 {
    static SUBMISSIONS: AtomicU64 = AtomicU64::new(0);
    SUBMISSIONS.fetch_add(1, Relaxed) + 1
}

/// Records the colour targets of a finished submission, each with the name of the last pass that drew on it.
pub fn submission(number: u64, targets: &[(Surface, String)]) {
    static DRAWN: AtomicU64 = AtomicU64::new(0);
    let is_chosen = match &SETTINGS.capture_submissions {
        Some(range) => range.contains(&number),
        // Uploads come first in most programs, and should not use up the range.
        None if targets.is_empty() || HAS_SWAPCHAIN.load(Relaxed) => false,
        None => DEFAULT_RANGE.contains(&(DRAWN.fetch_add(1, Relaxed) + 1)),
    };
    for (place, (target, pass)) in targets.iter().enumerate().filter(|_| is_chosen) {
        keep(*target, &format!("submission-{number:06}-{place}"), format!("Submission {number}: {pass}"));
    }
    output::checkpoint();
}

fn keep(image: Surface, file: &str, caption: String) {
    if SETTINGS.capture.is_none() && SETTINGS.report.is_none() {
        return;
    }
    let _span = span(Kind::Capture, || file.to_owned());
    let Some(picture) = Picture::of(image) else { return };
    if let Some(directory) = &SETTINGS.capture {
        output::write_picture(directory, file, &picture.png());
    }
    if SETTINGS.report.is_some() {
        let png = picture.shrunk(report::PICTURE_SIZE).png();
        JOURNAL.lock().add_thumbnail(Thumbnail { caption, size: picture.size, png });
    }
}

/// A device has been destroyed.
pub fn finish() {
    if is_timing() {
        output::write_pages(&mut JOURNAL.lock());
    }
}
