//! Looks for cliffs: runs each load at a usual size and at ten times it, and fails if its cost grows more than 12 times.
//!
//! `cargo bench --bench scaling -- [--only WORD,WORD] [--tier default|cranelift] [MANIFEST]`
//!
//! Each run is a process of its own without disk caches, and checks its result.

mod compute;
mod control_flow;
mod cost;
mod drawing;
#[allow(dead_code, unused_imports, reason = "the benchmarks use only part of the harness")]
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod sparse;
mod swapchains;

use clap::{Parser, ValueEnum};
use cost::Cost;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const FACTOR: u32 = 10;
const MOST_GROWTH: f64 = 12.0;
/// Other processes only ever add to a cost. So a load that grows too much is run again, and its least costs count.
const ATTEMPTS: usize = 4;
/// glslang recurses as deeply as a shader nests.
const STACK_BYTES: usize = 256 << 20;

pub struct Load {
    name: &'static str,
    usual: u32,
    /// Runs the load at a size, and panics if the result is wrong.
    run: fn(u32) -> Cost,
}

fn loads() -> impl Iterator<Item = &'static Load> {
    [drawing::LOADS, compute::LOADS, control_flow::LOADS, sparse::LOADS, swapchains::LOADS].into_iter().flatten()
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Tier {
    Default,
    Cranelift,
}

#[derive(Parser)]
#[command(about = "Shows how CPU time and peak memory grow at ten times the load")]
struct Arguments {
    /// Runs only the loads with one of these in their names.
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    only: Vec<String>,
    /// The code generators to run on.
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "default,cranelift")]
    tier: Vec<Tier>,
    /// The driver. The default is this build.
    manifest: Option<PathBuf>,
    /// In a child: the size at which to run the load that `--only` names.
    #[arg(long, hide = true)]
    size: Option<u32>,
    /// Cargo passes it.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn run_child(load: &Load, size: u32, tier: Tier, manifest: &Path) -> Option<Cost> {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--only", load.name, "--size", &size.to_string()]).env("VKILN_TEST_MANIFEST", manifest);
    match tier {
        Tier::Default => command.env_remove("VKILN_TIER"),
        Tier::Cranelift => command.env("VKILN_TIER", "cranelift"),
    };
    let output = command.stderr(Stdio::inherit()).output().ok().filter(|output| output.status.success())?;
    let [milliseconds, mebibytes] = serde_json::from_slice(&output.stdout).ok()?;
    Some(Cost { milliseconds, mebibytes })
}

fn is_gentle([usual, large]: [Cost; 2]) -> bool {
    large.growth_from(usual).iter().all(|&growth| growth <= MOST_GROWTH)
}

/// The costs at both sizes, unless a run fails.
fn measure(load: &Load, tier: Tier, manifest: &Path) -> Option<[Cost; 2]> {
    let run = |size| run_child(load, size, tier, manifest);
    let mut costs = [run(load.usual)?, run(FACTOR * load.usual)?];
    for _ in 1..ATTEMPTS {
        if is_gentle(costs) {
            break;
        }
        costs = [costs[0].least(run(load.usual)?), costs[1].least(run(FACTOR * load.usual)?)];
    }
    Some(costs)
}

/// Prints a row, and says whether the load holds.
fn report(load: &Load, tier: Tier, manifest: &Path) -> bool {
    let label = format!("{:<22}{:<10}{:>9}", load.name, format!("{tier:?}").to_lowercase(), load.usual);
    let Some(costs @ [usual, large]) = measure(load, tier, manifest) else {
        println!("{label}  FAILED");
        return false;
    };
    let [time, memory] = large.growth_from(usual);
    println!(
        "{label}{:>10.1}{:>10.1}{time:>7.1}{:>9.1}{:>9.1}{memory:>7.1}{}",
        usual.milliseconds,
        large.milliseconds,
        usual.mebibytes,
        large.mebibytes,
        if is_gentle(costs) { "" } else { "  CLIFF" }
    );
    is_gentle(costs)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if let Some(size) = arguments.size {
        let load = loads().find(|load| arguments.only == [load.name]).expect("a known load");
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || (load.run)(size));
        let Ok(cost) = thread.unwrap().join() else { return ExitCode::FAILURE };
        println!("{:?}", [cost.milliseconds, cost.mebibytes]);
        return ExitCode::SUCCESS;
    }
    let is_named = |load: &Load, word: &String| load.name.contains(&word.trim().to_lowercase());
    if let Some(word) = arguments.only.iter().find(|word| !loads().any(|load| is_named(load, word))) {
        let names: Vec<_> = loads().map(|load| load.name).collect();
        eprintln!("no load has {word:?} in its name. The loads are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let manifest = arguments.manifest.unwrap_or_else(|| harness::MANIFEST.clone());
    println!(
        "{:<22}{:<10}{:>9}{:>10}{:>10}{:>7}{:>9}{:>9}{:>7}",
        "load", "tier", "size", "CPU ms", "at 10×", "growth", "MiB", "at 10×", "growth"
    );
    let mut rows = Vec::new();
    for load in loads() {
        if arguments.only.is_empty() || arguments.only.iter().any(|word| is_named(load, word)) {
            rows.extend(arguments.tier.iter().map(|&tier| report(load, tier, &manifest)));
        }
    }
    let held = rows.iter().filter(|&&holds| holds).count();
    println!("{held} of {} grow no more than {MOST_GROWTH} times", rows.len());
    if held == rows.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
