//! Times small operations of the API on several drivers, checks their results, and says where the first is slower.
//!
//! `cargo bench --bench operations -- [--only TEXT,...] [MANIFEST...]`, where the manifest `vkiln` is this build's, and
//! the default. A *row* is an operation at one size. The exit status is 1 if a result is wrong, or if the first driver
//! takes more than 1.1 times as long for a row as another.

mod barriers;
mod bench;
mod buffers;
mod clears;
mod descriptors;
mod driver;
#[allow(dead_code, unused_imports, reason = "the benchmarks use only part of the harness")]
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod images;
mod objects;
mod queries;
mod recording;
mod submissions;

use bench::{Operation, Row};
use clap::Parser;
use driver::Driver;
use std::path::PathBuf;
use std::process::ExitCode;

const FAMILIES: [(&str, &[Operation]); 9] = [
    ("buffer", buffers::OPERATIONS),
    ("image", images::OPERATIONS),
    ("clear", clears::OPERATIONS),
    ("barrier", barriers::OPERATIONS),
    ("query", queries::OPERATIONS),
    ("descriptor", descriptors::OPERATIONS),
    ("create", objects::OPERATIONS),
    ("record", recording::OPERATIONS),
    ("submit", submissions::OPERATIONS),
];

const MAX_RATIO: f64 = 1.1;
/// The drivers take turns, and each one's best round counts.
const ROUNDS: usize = 5;
/// A row that seems slow goes on for up to this many, since a disturbance can outlast a few.
const MAX_ROUNDS: usize = 25;

#[derive(Parser)]
#[command(name = "operations", about = "Times small operations of the API on several drivers")]
struct Arguments {
    /// Only the rows whose name contains one of these
    #[arg(long, value_name = "TEXT", value_delimiter = ',')]
    only: Vec<String>,
    /// The drivers' manifests, of which `vkiln` is this build's
    #[arg(value_name = "MANIFEST", default_value = "vkiln")]
    manifests: Vec<PathBuf>,
    /// Be the process of one driver
    #[arg(long, hide = true)]
    serve: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (family, operations) in FAMILIES {
        for operation in operations {
            for &size in operation.sizes {
                rows.push(Row { name: format!("{family}/{}/{size}", operation.name), operation, size });
            }
        }
    }
    rows
}

fn is_slow(times: &[f64]) -> bool {
    times[1..].iter().any(|other| times[0] > MAX_RATIO * other)
}

/// Each driver's seconds, which are not a number if it failed or gave a wrong result.
fn measure(row: &Row, drivers: &mut [Driver]) -> Vec<f64> {
    let mut times = vec![f64::NAN; drivers.len()];
    for driver in drivers.iter_mut() {
        driver.begin(&row.name);
    }
    for round in 0..MAX_ROUNDS {
        if round >= ROUNDS && !is_slow(&times) {
            break;
        }
        for (driver, best) in drivers.iter_mut().zip(&mut times) {
            *best = best.min(driver.round().unwrap_or(f64::NAN));
        }
    }
    for (driver, time) in drivers.iter_mut().zip(&mut times) {
        if !driver.end() {
            *time = f64::NAN;
        }
    }
    times
}

fn print_row(name: &str, cells: impl Iterator<Item = String>, verdict: &str) {
    println!("{name:<48}{}{verdict}", cells.map(|cell| format!("{cell:>22}")).collect::<String>());
}

/// Prints the table, and says whether every row holds.
fn compare(rows: &[Row], manifests: &[PathBuf]) -> bool {
    let names = manifests.iter().map(|path| path.file_stem().unwrap_or_default().display().to_string());
    print_row("µs (× the first)", names, "");
    let mut drivers: Vec<_> = manifests.iter().map(|manifest| Driver::new(manifest)).collect();
    let mut slow = 0;
    let mut failed = 0;
    for row in rows {
        let times = measure(row, &mut drivers);
        let cells = times.iter().map(|time| match time.is_nan() {
            true => "FAILED".into(),
            false => format!("{:.3} ({:.2})", time * 1e6, time / times[0]),
        });
        print_row(&row.name, cells, if is_slow(&times) { "  SLOW" } else { "" });
        slow += usize::from(is_slow(&times));
        failed += usize::from(times.iter().any(|time| time.is_nan()));
    }
    println!("{} rows: {slow} take more than {MAX_RATIO} times another driver's time, and {failed} failed", rows.len());
    slow + failed == 0
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut rows = rows();
    if arguments.serve {
        bench::serve(&rows);
        return ExitCode::SUCCESS;
    }
    if let Some(text) = arguments.only.iter().find(|text| !rows.iter().any(|row| row.name.contains(*text))) {
        eprintln!("no row's name contains {text:?}");
        return ExitCode::from(2);
    }
    if !arguments.only.is_empty() {
        rows.retain(|row| arguments.only.iter().any(|text| row.name.contains(text)));
    }
    if compare(&rows, &arguments.manifests) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
