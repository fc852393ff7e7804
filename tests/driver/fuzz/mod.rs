//! Seeded fuzzing of all that the driver parses. A case depends on its number alone, so that any one can be repeated.
//!
//! `VKILN_TEST_FUZZ=FIRST..END` chooses the cases. Without it, each target runs a few.

mod damage;
mod limits;
mod modules;
mod programs;
mod settings;
mod stored;

use crate::harness::*;
use std::ops::Range;

const MAX_MEMORY: u64 = 3 << 30;
const MAX_SECONDS_PER_CASE: u32 = 60;
/// Cases in one process.
const BATCH: u64 = 500;

fn parse(text: &str) -> Range<u64> {
    let (first, end) = text.split_once("..").expect("the cases are given as FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn chosen(usual: u64) -> Range<u64> {
    std::env::var("VKILN_TEST_FUZZ").map_or(0..usual, |text| parse(&text))
}

/// The inputs for children that together run the chosen cases.
fn batches(usual: u64) -> impl Iterator<Item = String> {
    let Range { start, end } = chosen(usual);
    (start..end).step_by(BATCH as usize).map(move |first| format!("{first}..{}", end.min(first + BATCH)))
}

/// In a child: the cases of its batch. One that takes too much memory or time ends the process.
fn cases(batch: &[u8]) -> impl Iterator<Item = Random> + use<> {
    limits::cap_memory(MAX_MEMORY);
    parse(str::from_utf8(batch).unwrap()).map(|case| {
        eprintln!("case {case}");
        limits::end_process_after(MAX_SECONDS_PER_CASE);
        Random(case)
    })
}

/// Workers' stacks count against the cap on memory.
fn capped(process: Child) -> Child {
    // qemu ignores the cap that its guest sets, so it gets one itself, with room for its own needs.
    let cap = format!("--as={}", MAX_MEMORY + (1 << 30));
    let process = if emulator().is_some() { process.under(&["prlimit", &cap]) } else { process };
    process.env("VKILN_THREADS", "2").env("VKILN_CACHE", "off").env("MALLOC_ARENA_MAX", "2")
}

/// The messages of panics that the driver caught at its boundary, each with its case.
fn panics(outcome: &Outcome) -> Vec<String> {
    let mut case = "";
    let lines = outcome.stderr.lines().filter_map(|line| {
        case = if line.starts_with("case ") { line } else { case };
        let is_panic = line.starts_with("vkiln: a call failed")
            || line.starts_with("vkiln: the device is lost")
            || line.contains("an internal check failed");
        (is_panic && !line.contains("VKILN_TIMEOUT")).then(|| format!("{case}: {line}"))
    });
    lines.collect()
}
