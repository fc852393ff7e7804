//! `vkiln compare`: two pictures, or two folders of them, on one page with the worst first.

mod measure;
mod page;
mod pairs;

use crate::record::files;
use crate::settings::tidied;
use anyhow::{Context, Result, ensure};
use measure::{Measure, Pictures};
use pairs::Pair;
use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {
    /// The reference: a picture, or a folder of them
    old: PathBuf,
    /// What to compare with it
    new: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html", default_value = "vkiln-compare.html")]
    out: PathBuf,
    /// How far a channel of a pixel may be off, in levels of 255
    #[arg(short, long, value_name = "LEVELS", default_value = "0", value_parser = tidied(levels))]
    tolerance: f64,
    /// How many pixels of a picture may be further off, as a number or like 0.5%
    #[arg(long, value_name = "COUNT", default_value = "0", value_parser = tidied(allowance))]
    allow_pixels: Allowance,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn levels(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|levels| (0.0..=255.0).contains(levels)).ok_or("expected a number from 0 to 255")
}

#[derive(Clone, Copy)]
enum Allowance {
    Pixels(u64),
    Percent(f64),
}

fn allowance(text: &str) -> Result<Allowance, &'static str> {
    let parsed = match text.strip_suffix('%') {
        Some(share) => share.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it)).map(Allowance::Percent),
        None => text.parse().ok().map(Allowance::Pixels),
    };
    parsed.ok_or("expected a number of pixels, or a share such as 0.5%")
}

impl Allowance {
    fn covers(self, measure: &Measure) -> bool {
        match self {
            Allowance::Pixels(count) => measure.pixels_over_tolerance <= count,
            Allowance::Percent(share) => measure.percent(measure.pixels_over_tolerance) <= share,
        }
    }
}

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Status {
    Unreadable,
    Missing,
    DifferentSize,
    Different,
    WithinTolerance,
    Identical,
}

impl Status {
    fn passes(self) -> bool {
        self >= Status::WithinTolerance
    }

    fn words(self) -> &'static str {
        match self {
            Status::Unreadable => "unreadable",
            Status::Missing => "without a partner",
            Status::DifferentSize => "of different sizes",
            Status::Different => "different",
            Status::WithinTolerance => "within the tolerance",
            Status::Identical => "identical",
        }
    }
}

struct Comparison {
    pair: Pair,
    status: Status,
    message: String,
    measure: Option<Measure>,
}

impl Comparison {
    fn of(pair: Pair, options: &Options) -> Comparison {
        let (status, message, measure) = match Pictures::read(&pair) {
            Err((status, message)) => (status, message, None),
            Ok(pictures) => {
                let measure = pictures.measure(options.tolerance);
                let status = if measure.different_pixels == 0 {
                    Status::Identical
                } else if options.allow_pixels.covers(&measure) {
                    Status::WithinTolerance
                } else {
                    Status::Different
                };
                (status, measure.words(), Some(measure))
            }
        };
        Comparison { pair, status, message, measure }
    }

    fn rms_difference(&self) -> f64 {
        self.measure.as_ref().map_or(0.0, |measure| measure.rms_difference)
    }

    fn to_json(&self) -> Value {
        let measure = self.measure.as_ref();
        json!({
            "name": self.pair.name,
            "old": self.pair.old.to_string_lossy(),
            "new": self.pair.new.to_string_lossy(),
            "status": <&str>::from(self.status),
            "message": self.message,
            "pixels": measure.map(|it| it.pixels),
            "different_pixels": measure.map(|it| it.different_pixels),
            "pixels_over_tolerance": measure.map(|it| it.pixels_over_tolerance),
            "largest_difference": measure.map(|it| it.largest_difference),
            "rms_difference": measure.map(|it| it.rms_difference),
        })
    }
}

/// Such as "3 different, 28 identical".
fn tally(comparisons: &[Comparison]) -> String {
    let groups = comparisons.chunk_by(|a, b| a.status == b.status);
    groups.map(|group| format!("{} {}", group.len(), group[0].status.words())).collect::<Vec<_>>().join(", ")
}

/// A file's name cannot steer the terminal, or start a line that a CI runner takes for a command.
fn printable(text: &str) -> String {
    text.chars().map(|it| if it.is_control() { it.escape_default().to_string() } else { it.into() }).collect()
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let target = options.out.display();
    ensure!(!pairs::is_picture(&options.out), "--out takes the name of an HTML page, and {target} is a picture's");
    let pairs = pairs::find(&options.old, &options.new)?;
    let mut comparisons: Vec<_> = pairs.into_iter().map(|pair| Comparison::of(pair, options)).collect();
    comparisons.sort_by(|a, b| a.status.cmp(&b.status).then(b.rms_difference().total_cmp(&a.rms_difference())));
    let has_passed = comparisons.iter().all(|comparison| comparison.status.passes());
    let page = page::page(&comparisons, options, has_passed);
    files::replace(&options.out, page.as_bytes()).with_context(|| format!("cannot write {target}"))?;

    if options.json {
        let pictures: Vec<Value> = comparisons.iter().map(Comparison::to_json).collect();
        let page = options.out.to_string_lossy();
        let report = json!({"passed": has_passed, "tolerance": options.tolerance, "page": page, "pictures": pictures});
        writeln!(out, "{report:#}")?;
    } else {
        for Comparison { pair, status, message, .. } in comparisons.iter().filter(|it| !it.status.passes()) {
            writeln!(out, "{:<14} {}: {}", <&str>::from(status), printable(&pair.name), printable(message))?;
        }
        writeln!(out, "{}\nWrote {target}", tally(&comparisons))?;
    }
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
