//! Times the workloads on each driver, checks their results, and prints the ratios.
//!
//! `cargo bench --bench vulkan -- [--only WORKLOAD] [MANIFEST...]`, where the manifest `vkiln` is this build's, and the default.

mod charts;
mod compressed;
mod desktop;
mod engines;
#[allow(dead_code, unused_imports, reason = "the benchmarks use only part of the harness")]
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod rays;
mod workloads;

use harness::{Gpu, MANIFEST};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use workloads::{UNSUPPORTED, WORKLOADS};

/// Runs one workload in a process of its own, and gives its milliseconds unless it failed.
fn measure(workload: &str, manifest: &PathBuf) -> Option<f64> {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--measure", workload]).env("VKILN_TEST_MANIFEST", manifest).stderr(Stdio::inherit());
    let output = command.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()?.trim().parse().ok()
}

/// Prints a row for each workload, and says whether every result was right.
fn compare(workloads: &[&str], drivers: &[String]) -> bool {
    let manifests: Vec<PathBuf> =
        drivers.iter().map(|driver| if driver == "vkiln" { MANIFEST.clone() } else { driver.into() }).collect();
    let row = |name: &str, cells: Vec<String>| {
        println!("{name:<22}{}", cells.iter().map(|cell| format!("{cell:>22}")).collect::<String>());
    };
    row(
        "ms (× the first)",
        manifests.iter().map(|path| path.file_stem().unwrap_or_default().display().to_string()).collect(),
    );
    let (mut log_ratios, mut compared, mut all_right) = (vec![0.0; manifests.len()], 0, true);
    let unsupported = UNSUPPORTED.as_secs_f64();
    for workload in workloads {
        let times: Vec<_> = manifests.iter().map(|manifest| measure(workload, manifest).unwrap_or(f64::NAN)).collect();
        let cell = |&time: &f64| match time {
            _ if time.is_nan() => "FAILED".into(),
            _ if time == unsupported => "unsupported".into(),
            _ if times[0] == unsupported => format!("{time:.2}"),
            _ => format!("{time:.2} ({:.2})", time / times[0]),
        };
        row(workload, times.iter().map(cell).collect());
        all_right &= !times.iter().any(|time| time.is_nan());
        // The mean is of the workloads that every driver has.
        if !times.contains(&unsupported) {
            log_ratios.iter_mut().zip(&times).for_each(|(sum, time)| *sum += (time / times[0]).ln());
            compared += 1;
        }
    }
    if compared > 0 {
        row(
            "geometric mean",
            log_ratios.iter().map(|sum| format!("({:.2})", (sum / f64::from(compared)).exp())).collect(),
        );
    }
    all_right
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let names = WORKLOADS.iter().map(|&(name, _)| name).collect::<Vec<_>>();
    let (workloads, drivers) = match &arguments[..] {
        [option, name] if option == "--measure" => {
            let (_, workload) = WORKLOADS.iter().find(|(known, _)| known == name).expect("a known workload");
            println!("{}", workload(&Gpu::unvalidated()).as_secs_f64() * 1e3);
            return ExitCode::SUCCESS;
        }
        [option, name, drivers @ ..] if option == "--only" && names.contains(&name.as_str()) => {
            (vec![name.as_str()], drivers)
        }
        drivers if !drivers.iter().any(|driver| driver.starts_with('-')) => (names.to_vec(), drivers),
        _ => {
            eprintln!("usage: cargo bench --bench vulkan -- [--only {}] [vkiln|MANIFEST]...", names.join("|"));
            return ExitCode::FAILURE;
        }
    };
    let default = ["vkiln".to_string()];
    if compare(&workloads, if drivers.is_empty() { &default } else { drivers }) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
