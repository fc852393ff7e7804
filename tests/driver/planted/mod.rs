//! Small programs with one planted bug each, for the checks that follow memory. Each has a correct twin, which is silent.

mod barriers;
mod passes;
mod races;
mod rays;
mod rig;
mod submissions;
mod tools;
mod unwritten;

use crate::harness::*;
use rig::Rig;

/// Makes each test print what the validation layer's synchronization checks say of its two programs.
const COMPARE: &str = "VKILN_TEST_COMPARE_LAYER";

fn layer_objects(process: &Child, input: &str) -> bool {
    let directory = temporary_directory();
    let log = directory.path().join("log");
    let process = process.env("VKILN_TEST_VALIDATION", "0").env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let process = process.env("VK_LAYER_VALIDATE_SYNC", "1").env("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1");
    process.env("VK_LAYER_LOG_FILENAME", &log).run(input);
    std::fs::read_to_string(log).unwrap().contains("SYNC-HAZARD")
}

/// Runs `body` with every check on: without its bug, and then with it. It must find just one thing, with these words.
#[track_caller]
fn expect_with(options: Options, device: &str, kind: &str, words: &[&str], body: impl Fn(&Rig, bool)) {
    let process = child(|input| {
        let gpu = Gpu::with(Options { debug_utils: true, ..options });
        for has_bug in [false, true].into_iter().filter(|&has_bug| input.is_empty() || input == [b'0' + has_bug as u8])
        {
            gpu.scope(|| body(&Rig::new(&gpu), has_bug));
            eprintln!("finished");
        }
        vec![]
    });
    let process = process.env("VKILN_DEVICE_TYPE", device);
    let outcome = process.env("VKILN_CHECK", "all").env("VKILN_THREADS", "1").run("");
    assert!(outcome.stderr.starts_with("finished\n"), "the correct twin is reported:\n{}", outcome.stderr);
    outcome.expect_message(&[&[&format!("vkiln: {kind}: ")[..]], words].concat());
    // The lines of a listing are indented.
    let is_finding =
        |line: &&str| line.starts_with("vkiln: ") && !line.starts_with("vkiln:  ") && !line.contains(" times in all: ");
    assert_eq!(outcome.stderr.lines().filter(is_finding).count(), 1, "not one finding:\n{}", outcome.stderr);
    if std::env::var_os(COMPARE).is_some() {
        let [twin, bug] = ["0", "1"].map(|input| layer_objects(&process, input));
        println!("layer: {kind}: finds the bug: {bug}, reports the twin: {twin}");
    }
}

#[track_caller]
fn expect(kind: &str, words: &[&str], body: impl Fn(&Rig, bool)) {
    expect_with(Options::default(), "cpu", kind, words, body);
}

#[track_caller]
fn expect_hazard(words: &[&str], body: impl Fn(&Rig, bool)) {
    expect("missing-barrier", words, body);
}
