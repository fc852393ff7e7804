//! Runs part of Khronos's conformance suite through `deqp-runner`, and judges the results.

mod cases;
mod lists;
mod loader;
mod options;
#[allow(dead_code, reason = "sampling needs only one of its methods")]
#[path = "../harness/random.rs"]
mod random;
mod results;
mod sample;
mod suite;

use cases::Cases;
use lists::List;
use options::Options;
use results::Results;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn deqp_vk() -> Result<PathBuf> {
    let path = env::var_os("DEQP_VK").ok_or(
        "DEQP_VK is not set. Build KhronosGroup/VK-GL-CTS at the tag vulkan-cts-1.4.6.1, outside this repository, \
         and set DEQP_VK to the path of its deqp-vk",
    )?;
    Ok(fs::canonicalize(&path).map_err(|error| format!("DEQP_VK is {}: {error}", path.display()))?)
}

/// Builds the release driver.
fn own_manifest() -> Result<PathBuf> {
    let cargo = |arguments: &[&str]| -> Result<String> {
        let output =
            Command::new(env!("CARGO")).args(arguments).current_dir(project("")).stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err(format!("`cargo {}` failed", arguments.join(" ")).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    };
    cargo(&["build", "--release"])?;
    Ok(cargo(&["run", "--release", "--quiet", "--", "manifest"])?.trim_end().into())
}

fn select(options: &Options, deqp: &Path) -> Result<Vec<String>> {
    let mut lists = options.lists.iter().map(|name| List::named(name)).collect::<Result<Vec<_>>>()?;
    let all = Cases::of(deqp)?;
    let mut listed = |visit: &mut dyn FnMut(&str)| {
        all.for_each(|case| {
            // Every list sees every case, so that it knows which of its patterns matched.
            if lists.iter_mut().fold(false, |found, list| list.select(case) | found) {
                visit(case);
            }
        })
    };
    let mut cases = vec![];
    match options.sample {
        Some(size) => cases = sample::draw(size, options.seed, listed),
        None => listed(&mut |case| cases.push(case.into())),
    }
    if let Some(pattern) = lists.iter().find_map(List::unmatched) {
        return Err(format!("no case matches {pattern}").into());
    }
    let (shard, shards) = options.shard;
    Ok(cases.into_iter().skip(shard - 1).step_by(shards).collect())
}

fn run(options: &Options) -> Result<bool> {
    let deqp = deqp_vk()?;
    let cases = select(options, &deqp)?;
    if options.print {
        println!("{}", cases.join("\n"));
        return Ok(true);
    }
    if cases.is_empty() {
        return Err("no case is selected".into());
    }
    let earlier = options.against.as_deref().map(Results::read).transpose()?.unwrap_or_default();
    let manifest = options.manifest.clone().map_or_else(own_manifest, Ok)?;
    loader::choose_driver(&fs::canonicalize(&manifest).map_err(|error| format!("{}: {error}", manifest.display()))?)?;

    let expected = lists::expected_failures(&read(&project("cts-lists/expected-failures.txt"))?)?;
    let failing = cases.iter().filter(|case| expected.iter().any(|pattern| lists::matches(pattern, case)));
    let out = std::path::absolute(&options.out)?;
    fs::create_dir_all(&out)?;
    suite::write(&out, &deqp, &cases)?;
    fs::write(out.join("expected.csv"), failing.map(|case| format!("{case},Fail\n")).collect::<String>())?;
    // A runner that dies must not leave the last run's results to be judged.
    fs::write(out.join("results.csv"), "")?;
    // Its exit status is not the verdict: it knows nothing of the earlier run.
    Command::new("deqp-runner")
        .args(["suite", "--suite", suite::FILE, "--baseline", "expected.csv", "--summary-limit", "1"])
        .args(["--jobs", &options.jobs.to_string(), "--timeout", &options.timeout.to_string()])
        .args(["--output".as_ref(), out.as_os_str()])
        .current_dir(&out)
        .status()
        .map_err(|error| {
            format!("deqp-runner: {error}. Install it with `cargo install deqp-runner@0.24.0 --locked`")
        })?;

    let results = Results::read(&out)?;
    println!("\n{}", results.table());
    let regressions = results.regressions(&cases, &earlier);
    regressions.iter().for_each(|regression| println!("{regression}"));
    results
        .no_longer_failing()
        .for_each(|case| println!("note: {case} is listed as an expected failure, and did not fail"));
    println!("{} regressions in {} cases. Results and logs are in {}", regressions.len(), cases.len(), out.display());
    Ok(regressions.is_empty())
}

fn main() -> ExitCode {
    if env::args().any(|argument| argument == "--help") {
        println!("{}", options::USAGE);
        return ExitCode::SUCCESS;
    }
    match Options::parse(env::args().skip(1)).and_then(|options| run(&options)) {
        Ok(clean) => ExitCode::from(u8::from(!clean)),
        Err(error) => {
            eprintln!("cts: {error}");
            ExitCode::from(2)
        }
    }
}
