//! The page of a comparison. It reads the pictures again, so that no more than a pair of them is ever in memory.

use super::measure::{self, LEVEL, Pictures};
use super::{Allowance, Comparison, Options, Status, tally};
use crate::record::html::{self, note, text};
use image::{DynamicImage, ImageFormat, Rgb, RgbImage};
use std::path::Path;

/// The longest side of a picture on the page.
const PICTURE_SIZE: u32 = 2048;
/// Once the page is this large, the remaining pairs are listed without their pictures.
const PICTURE_BYTES: usize = 64 << 20;

const UNCHANGED: Rgb<u8> = Rgb([0, 0, 0]);
const TOLERATED: Rgb<u8> = Rgb([40, 90, 200]);
/// The green of a difference's colour rises with it, from red to yellow.
const FULL_YELLOW_AT_LEVELS: f64 = 64.0;

const LEGEND: &str = "In a difference, black is equal, blue is within the tolerance, and red to yellow is over it.";
const CONTROLS: &str = "<p class=controls><label><input type=checkbox id=blink> Blink between old and new</label> \
                        <label><input type=checkbox id=zoom> Full width</label></p>\n";

fn figure(role: &str, picture: &DynamicImage) -> String {
    let mut png = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).expect("PNG takes 8-bit pictures, and memory any write");
    let class = role.to_lowercase();
    let image = html::image(role, png.get_ref());
    format!("<figure class={class}>{image}<figcaption>{role}</figcaption></figure>\n")
}

/// Nothing, for a file that cannot be read.
fn original(role: &str, path: &Path) -> String {
    let Ok(mut picture) = measure::read(path) else { return String::new() };
    if picture.width().max(picture.height()) > PICTURE_SIZE {
        picture = picture.thumbnail(PICTURE_SIZE, PICTURE_SIZE);
    }
    let mut picture = picture.into_rgba8();
    // Many programs leave alpha at zero, and mean nothing by it.
    if picture.pixels().all(|pixel| pixel[3] == 0) {
        for pixel in picture.pixels_mut() {
            pixel[3] = u8::MAX;
        }
    }
    figure(role, &picture.into())
}

/// Where it must shrink, a square of pixels shows its worst, so that no difference is averaged away.
fn difference(pictures: &Pictures, tolerance: f64) -> DynamicImage {
    let differences = pictures.differences();
    let (width, height) = differences.dimensions();
    let step = width.max(height).div_ceil(PICTURE_SIZE);
    let color = |column: u32, row: u32| {
        let mut worst = 0;
        for y in row * step..height.min((row + 1) * step) {
            for x in column * step..width.min((column + 1) * step) {
                worst = differences[(x, y)][0].max(worst);
            }
        }
        match f64::from(worst) / LEVEL {
            0.0 => UNCHANGED,
            levels if levels <= tolerance => TOLERATED,
            levels => Rgb([255, (255.0 * levels / FULL_YELLOW_AT_LEVELS) as u8, 0]),
        }
    };
    RgbImage::from_fn(width.div_ceil(step), height.div_ceil(step), color).into()
}

fn figures(comparison: &Comparison, tolerance: f64) -> String {
    let pair = &comparison.pair;
    let mut figures = original("Old", &pair.old) + &original("New", &pair.new);
    if let Ok(pictures) = Pictures::read(pair) {
        figures += &figure("Difference", &difference(&pictures, tolerance));
    }
    format!("<div class=pair>\n{figures}</div>\n")
}

fn opening(comparisons: &[Comparison], options: &Options, has_passed: bool) -> String {
    let [old, new] = [&options.old, &options.new].map(|path| text(&path.to_string_lossy()));
    let allowed = match options.allow_pixels {
        Allowance::Pixels(count) => count.to_string(),
        Allowance::Percent(share) => format!("{share}%"),
    };
    let (class, verdict) = if has_passed { ("good", "Passed") } else { ("bad", "Failed") };
    let rule =
        format!("The tolerance is {} of 255, and {allowed} of a picture's pixels may be over it.", options.tolerance);
    let tally = tally(comparisons);
    let rule = note(&format!("{rule} {LEGEND}"));
    format!("<pre>old: {old}\nnew: {new}</pre>\n<p class=\"verdict {class}\">{verdict}: {tally}</p>\n{rule}")
}

pub fn page(comparisons: &[Comparison], options: &Options, has_passed: bool) -> String {
    let (changed, identical) = comparisons.split_at(comparisons.partition_point(|it| it.status != Status::Identical));
    let mut body = opening(comparisons, options, has_passed);
    if !changed.is_empty() {
        body += CONTROLS;
    }
    for comparison in changed {
        let figures = if body.len() < PICTURE_BYTES {
            figures(comparison, options.tolerance)
        } else {
            note("The page has no room for more pictures. Compare these two files alone to see them.")
        };
        let name = text(&comparison.pair.name);
        let message = text(&comparison.message);
        let class = if comparison.status.passes() { "good" } else { "bad" };
        let status = comparison.status.words();
        body += &format!(
            "<section>\n<h2 class=name>{name}</h2>\n\
             <p class=name><span class=\"status {class}\">{status}</span> {message}</p>\n{figures}</section>\n"
        );
    }
    if !identical.is_empty() {
        let names: String =
            identical.iter().map(|it| format!("<li class=name>{}</li>\n", text(&it.pair.name))).collect();
        body += &format!("<details><summary>{} identical</summary><ul>\n{names}</ul></details>\n", identical.len());
    }
    html::page("Old and new pictures", include_str!("page.css"), &body)
}
