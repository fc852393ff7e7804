//! Chooses the frames and targets to keep, and turns them into files and the report's pictures.

use super::exposure::{self, Exposure, Survey};
use super::gallery::{Thumbnail, UniformTarget};
use super::journal::JOURNAL;
use super::picture::Picture;
use super::texels::Texels;
use super::{Kind, TimeSpan, is_on, output, span};
use crate::resource::Surface;
use crate::settings::{Numbers, SETTINGS};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// What is captured if no range is given. A program that runs for hours must not fill the disk.
const DEFAULT_RANGE: Numbers = 1..=100;
/// The longest side of a picture in the report.
const THUMBNAIL_SIZE: u32 = 640;

static HAS_SWAPCHAIN: AtomicBool = AtomicBool::new(false);

/// What an attachment was for.
#[derive(Clone, Copy)]
pub enum Role {
    Color(usize),
    Depth,
    Stencil,
}

/// An attachment, as the last pass that drew on it knew it.
pub struct DrawnImage {
    pub image: Surface,
    pub role: Role,
    pub pass: String,
}

impl DrawnImage {
    fn is_color(&self) -> bool {
        matches!(self.role, Role::Color(_))
    }
}

/// The program has made a swapchain, so its frames are what it wants seen.
pub fn expect_frames() {
    HAS_SWAPCHAIN.store(true, Relaxed);
}

/// Records an image that is about to be presented. The span is for presenting it.
pub fn frame(image: Surface) -> Option<TimeSpan> {
    static FRAMES: AtomicU64 = AtomicU64::new(0);
    let number = is_on().then(|| FRAMES.fetch_add(1, Relaxed) + 1)?;
    let title = format!("Frame {number}");
    if SETTINGS.capture_frames.as_ref().unwrap_or(&DEFAULT_RANGE).contains(&number) {
        write_file(image, &format!("frame-{number:06}"));
        report_frame(image, &title);
    }
    span(Kind::Present, || title)
}

/// Records the targets of a finished submission.
pub fn submission(number: u64, targets: &[DrawnImage]) {
    if is_chosen(number, targets) {
        for (place, target) in targets.iter().filter(|target| target.is_color()).enumerate() {
            write_file(target.image, &format!("submission-{number:06}-{place}"));
        }
        for target in targets {
            report_target(number, target);
        }
    }
    super::profile::checkpoint();
    output::checkpoint();
}

fn is_chosen(number: u64, targets: &[DrawnImage]) -> bool {
    static WITH_COLOR: AtomicU64 = AtomicU64::new(0);
    static WITHOUT_COLOR: AtomicU64 = AtomicU64::new(0);
    if let Some(range) = &SETTINGS.capture_submissions {
        return range.contains(&number);
    }
    if targets.is_empty() || HAS_SWAPCHAIN.load(Relaxed) {
        return false;
    }
    // Uploads and shadow maps come first in most programs, and should not use up the range of those that draw colours.
    let drawn = if targets.iter().any(DrawnImage::is_color) { &WITH_COLOR } else { &WITHOUT_COLOR };
    DEFAULT_RANGE.contains(&(drawn.fetch_add(1, Relaxed) + 1))
}

fn as_stored(image: Surface) -> Option<Picture> {
    let mut texels = Texels::of(image)?;
    let exposure = Exposure::as_stored(&texels);
    Picture::of(&mut texels, &exposure)
}

fn write_file(image: Surface, name: &str) {
    let Some(directory) = &SETTINGS.capture else { return };
    let _span = span(Kind::Capture, || name.to_owned());
    if let Some(picture) = as_stored(image) {
        output::write_picture(directory, name, &picture.png());
    }
}

fn format_and_size(image: Surface) -> String {
    format!("{}, {}×{}", image.format.name(), image.extent[0], image.extent[1])
}

fn add_thumbnail(picture: &Picture, title: String, details: String) {
    let png = picture.shrunk(THUMBNAIL_SIZE).png();
    JOURNAL.lock().gallery.add_thumbnail(Thumbnail { title, details, png });
}

/// A frame is shown as the user would have seen it, even if it is blank.
fn report_frame(image: Surface, title: &str) {
    if SETTINGS.report.is_none() {
        return;
    }
    let _span = span(Kind::Capture, || title.to_owned());
    if let Some(picture) = as_stored(image) {
        add_thumbnail(&picture, title.into(), format_and_size(image));
    }
}

fn report_target(submission: u64, target: &DrawnImage) {
    if SETTINGS.report.is_none() {
        return;
    }
    let title = format!("Submission {submission}: {}", target.pass);
    let _span = span(Kind::Capture, || title.clone());
    let Some(mut texels) = Texels::of(target.image) else { return };
    let role = match target.role {
        Role::Color(number) => format!("Colour {number}"),
        Role::Depth => "Depth".into(),
        Role::Stencil => "Stencil".into(),
    };
    let details = format!("{role}, {}", format_and_size(target.image));
    match exposure::survey(&mut texels) {
        Survey::Uniform(value) => {
            JOURNAL.lock().gallery.add_uniform(UniformTarget { pass: target.pass.clone(), details, value });
        }
        Survey::Varied(exposure) => {
            if let Some(picture) = Picture::of(&mut texels, &exposure) {
                add_thumbnail(&picture, title, [vec![details], exposure.remarks()].concat().join("; "));
            }
        }
    }
}
