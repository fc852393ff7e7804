//! Reads a pair of pictures, and measures how far apart they are.
//!
//! Values are compared as they are stored, alpha included, whatever the files say of gamma or colour profiles.

use super::Status;
use super::pairs::Pair;
use anyhow::{Result, ensure};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageDecoder, ImageReader, Luma, Rgba};
use image_compare::Algorithm;
use std::path::Path;

/// As many as 8192 by 8192.
const MAX_PIXELS: u64 = 1 << 26;
/// One level of 255 is this many of 65,535.
pub const LEVEL: f64 = 257.0;

type Picture = ImageBuffer<Rgba<u16>, Vec<u16>>;

pub fn read(path: &Path) -> Result<DynamicImage> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MAX_PIXELS * size_of::<Rgba<u16>>() as u64);
    reader.limits(limits);
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    ensure!((1..=MAX_PIXELS).contains(&pixels), "it is {width}×{height}, and the limit is {MAX_PIXELS} pixels");
    Ok(DynamicImage::from_decoder(decoder)?)
}

fn is_deep(picture: &DynamicImage) -> bool {
    picture.color().bytes_per_pixel() > picture.color().channel_count()
}

pub struct Pictures {
    old: Picture,
    new: Picture,
}

pub struct Measure {
    pub pixels: u64,
    pub different_pixels: u64,
    pub pixels_over_tolerance: u64,
    /// Of any channel, in levels of 255.
    pub largest_difference: f64,
    /// The root mean square of the differences, in levels of 255, in the channel where it is largest.
    pub rms_difference: f64,
}

impl Measure {
    pub fn percent(&self, pixels: u64) -> f64 {
        100.0 * pixels as f64 / self.pixels as f64
    }

    pub fn words(&self) -> String {
        let Measure { pixels, different_pixels, pixels_over_tolerance, rms_difference, .. } = *self;
        let largest = (self.largest_difference * 1000.0).round() / 1000.0;
        let share = self.percent(different_pixels);
        format!(
            "{different_pixels} of {pixels} pixels differ ({share:.2}%) by up to {largest}, \
             {pixels_over_tolerance} over the tolerance; RMS {rms_difference:.2}"
        )
    }
}

impl Pictures {
    /// The error says why the two cannot be compared.
    pub fn read(Pair { old: old_path, new: new_path, .. }: &Pair) -> Result<Pictures, (Status, String)> {
        for (path, partner) in [(old_path, new_path), (new_path, old_path)] {
            if path.try_exists().is_ok_and(|exists| !exists) {
                return Err((Status::Missing, format!("{} has no partner {}", partner.display(), path.display())));
            }
        }
        let read = |path: &Path| {
            read(path).map_err(|it| (Status::Unreadable, format!("cannot read {}: {it}", path.display())))
        };
        let old = read(old_path)?;
        let new = read(new_path)?;
        if (old.width(), old.height()) != (new.width(), new.height()) {
            let size = |path: &Path, it: &DynamicImage| format!("{} is {}×{}", path.display(), it.width(), it.height());
            return Err((Status::DifferentSize, format!("{}, but {}", size(old_path, &old), size(new_path, &new))));
        }
        // What 8 bits cannot hold is no difference from a picture that has 8.
        let keeps_depth = is_deep(&old) && is_deep(&new);
        let widen = |it: DynamicImage| if keeps_depth { it } else { it.into_rgba8().into() }.into_rgba16();
        Ok(Pictures { old: widen(old), new: widen(new) })
    }

    /// For each pixel, the largest difference of a channel.
    pub fn differences(&self) -> ImageBuffer<Luma<u16>, Vec<u16>> {
        let mut differences = ImageBuffer::new(self.old.width(), self.old.height());
        for ((old, new), difference) in self.old.pixels().zip(self.new.pixels()).zip(differences.iter_mut()) {
            *difference = old.0.into_iter().zip(new.0).fold(0, |largest, (old, new)| old.abs_diff(new).max(largest));
        }
        differences
    }

    /// SSIM would not do: it rates a rounding of one level in a dark, flat area as worse than a missing line.
    fn rms_difference(&self, channel: usize) -> f64 {
        let [old, new] = [&self.old, &self.new].map(|picture| {
            let levels = picture.pixels().map(|pixel| (f64::from(pixel[channel]) / LEVEL + 0.5) as u8).collect();
            GrayImage::from_raw(picture.width(), picture.height(), levels).expect("there is a level for each pixel")
        });
        if old == new {
            return 0.0;
        }
        let similarity = image_compare::gray_similarity_structure(&Algorithm::RootMeanSquared, &old, &new);
        255.0 * (1.0 - similarity.expect("the sizes are the same").score)
    }

    pub fn measure(&self, tolerance: f64) -> Measure {
        let differences = self.differences();
        let count_over = |levels: f64| differences.iter().filter(|&&it| f64::from(it) > levels * LEVEL).count() as u64;
        let largest = differences.iter().copied().max().unwrap_or(0);
        Measure {
            pixels: differences.len() as u64,
            different_pixels: count_over(0.0),
            pixels_over_tolerance: count_over(tolerance),
            largest_difference: f64::from(largest) / LEVEL,
            rms_difference: if largest == 0 {
                0.0
            } else {
                (0..4).map(|it| self.rms_difference(it)).fold(0.0, f64::max)
            },
        }
    }
}
