//! Chooses how a target's numbers become colours, so that what was drawn can be seen.

use super::texels::{Texel, Texels};
use crate::format::Numeric;

const ALPHA: usize = 3;
/// Values from 0 to 1 that differ by this much can be told apart as they are.
const VISIBLE_SPREAD: f64 = 0.2;
/// The range is judged from a grid of at most this many texels along each side.
const GRID: usize = 256;
/// One in this many of the different values is clipped at each end, so that a few highlights do not darken the rest.
const CLIPPED_SHARE: usize = 100;
/// A value that lies this many times the others' spread away from them is a background, such as a cleared depth.
const BACKGROUND_DISTANCE: f64 = 8.0;
/// The range reaches past the others by this share of their spread, so that they stand out from a background.
const BACKGROUND_MARGIN: f64 = 0.25;
/// Floats of which half lie in this lowest share of their range are mostly dark, as linear light is.
const DARK_SHARE: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Exposure {
    /// Which channels are shown as red, green and blue.
    channels: [usize; 3],
    black: f64,
    white: f64,
    /// Whether the square root of a level is shown, which is about what a display needs of linear light.
    brightens: bool,
    /// Whether infinities and NaNs are shown in magenta.
    marks_non_finite: bool,
}

pub enum Survey {
    /// Every texel has this value, written out.
    Uniform(String),
    Varied(Exposure),
}

impl Exposure {
    /// Values as they are stored, from 0 to 1. Integers count as bytes.
    pub fn as_stored(texels: &Texels) -> Exposure {
        let white = if texels.is_integer() { 255.0 } else { 1.0 };
        Exposure { channels: [0, 1, 2], black: 0.0, white, brightens: false, marks_non_finite: false }
    }

    /// Red, green and blue from 0 to 1.
    pub fn color(&self, texel: &Texel) -> [f64; 3] {
        let values = self.channels.map(|channel| texel[channel]);
        if self.marks_non_finite && !values.iter().all(|value| value.is_finite()) {
            return [1.0, 0.0, 1.0];
        }
        let levels = values.map(|value| ((value - self.black) / (self.white - self.black)).clamp(0.0, 1.0));
        if self.brightens { levels.map(f64::sqrt) } else { levels }
    }

    /// What a reader must know to read the picture.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.channels[0] == ALPHA {
            remarks.push("alpha alone".into());
        }
        if (self.black, self.white) != (0.0, 1.0) {
            remarks.push(format!("black is {} and white is {}", written(self.black), written(self.white)));
        }
        if self.brightens {
            remarks.push("dark values are brightened".into());
        }
        if self.marks_non_finite {
            remarks.push("magenta is NaN or infinite".into());
        }
        remarks
    }
}

/// Whole numbers are exact, and others have the digits of a 32-bit float.
fn written(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() <= u32::MAX.into() {
        value.to_string()
    } else {
        format!("{:?}", value as f32)
    }
}

/// What one channel holds.
#[derive(Clone, Copy)]
struct Extremes {
    least: f64,
    greatest: f64,
    varies: bool,
    has_non_finite: bool,
}

impl Extremes {
    const NONE: Extremes = Extremes { least: f64::MAX, greatest: f64::MIN, varies: false, has_non_finite: false };

    /// `first` is the channel's value in the first texel.
    fn add(&mut self, value: f64, first: f64) {
        self.varies |= value.to_bits() != first.to_bits();
        if value.is_finite() {
            self.least = self.least.min(value);
            self.greatest = self.greatest.max(value);
        } else {
            self.has_non_finite = true;
        }
    }
}

/// What one pass over all texels finds.
struct Scan {
    first: Texel,
    /// By channel.
    extremes: [Extremes; 4],
    /// Evenly spread texels.
    grid: Vec<Texel>,
}

impl Scan {
    fn of(texels: &mut Texels) -> Scan {
        let [width, height] = texels.size();
        let mut scan = Scan { first: texels.row(0, 0)[0], extremes: [Extremes::NONE; 4], grid: Vec::new() };
        for y in 0..height {
            for sample in 0..texels.image.samples {
                let row = texels.row(y, sample);
                for texel in row {
                    for (channel, extremes) in scan.extremes.iter_mut().enumerate() {
                        extremes.add(texel[channel], scan.first[channel]);
                    }
                }
                if sample == 0 && y.is_multiple_of(height.div_ceil(GRID as u32)) {
                    scan.grid.extend(row.iter().step_by((width as usize).div_ceil(GRID)));
                }
            }
        }
        scan
    }

    /// The different finite values of these channels, in order.
    fn sorted_values(&self, channels: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut values = Vec::new();
        for channel in channels {
            let Extremes { least, greatest, .. } = self.extremes[channel];
            if least <= greatest {
                values.extend([least, greatest]);
            }
            values.extend(self.grid.iter().map(|texel| texel[channel]).filter(|value| value.is_finite()));
        }
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        values
    }
}

pub fn survey(texels: &mut Texels) -> Survey {
    let scan = Scan::of(texels);
    let Scan { first, extremes, .. } = scan;
    let present: Vec<usize> = (0..4).filter(|&channel| texels.image.format.channels[channel].is_some()).collect();
    let varying: Vec<usize> = present.iter().copied().filter(|&channel| extremes[channel].varies).collect();
    let channels = match (&varying[..], &present[..]) {
        ([], _) => {
            let values: Vec<String> = present.iter().map(|&channel| written(first[channel])).collect();
            return Survey::Uniform(values.join(", "));
        }
        (&[ALPHA], _) => [ALPHA; 3],
        (_, &[only]) => [only; 3],
        _ => [0, 1, 2],
    };

    let values = scan.sorted_values(varying.into_iter().filter(|channel| channels.contains(channel)));
    let (black, white) = visible_range(&values);
    let marks_non_finite = channels.iter().any(|&channel| extremes[channel].has_non_finite);
    let format = texels.image.format;
    let is_light = present.len() >= 3 && matches!(format.numeric, Numeric::Sfloat | Numeric::Ufloat);
    let is_dark = values.get(values.len() / 2).is_some_and(|median| median - black < DARK_SHARE * (white - black));
    Survey::Varied(Exposure { channels, black, white, brightens: is_light && is_dark, marks_non_finite })
}

/// The values for black and white. Each of `sorted` counts once, so a large background weighs no more than a detail.
fn visible_range(sorted: &[f64]) -> (f64, f64) {
    let clipped = sorted.len() / CLIPPED_SHARE;
    let (black, white) = match sorted[clipped..sorted.len() - clipped] {
        [] | [_] => return (0.0, 1.0),
        [black, white] => (black, white),
        ref kept => without_background(kept),
    };
    let is_in_unit_range = sorted[0] >= 0.0 && sorted[sorted.len() - 1] <= 1.0;
    if is_in_unit_range && white - black >= VISIBLE_SPREAD { (0.0, 1.0) } else { (black, white) }
}

/// The range of three or more sorted values, less one at either end that lies far from the rest.
fn without_background(sorted: &[f64]) -> (f64, f64) {
    let least = sorted[0];
    let next = sorted[1];
    let previous = sorted[sorted.len() - 2];
    let greatest = sorted[sorted.len() - 1];
    if greatest - previous > BACKGROUND_DISTANCE * (previous - least) {
        (least, previous + BACKGROUND_MARGIN * (previous - least))
    } else if next - least > BACKGROUND_DISTANCE * (greatest - next) {
        (next - BACKGROUND_MARGIN * (greatest - next), greatest)
    } else {
        (least, greatest)
    }
}
