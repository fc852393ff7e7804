//! `vkiln run`: becomes the program, or waits for it if something was asked for that the program could miss.

mod coverage;
mod findings;
mod sarif;
mod usage;

use crate::connection::Connection;
use crate::elevated::Lease;
use crate::environment;
use crate::os::process::Ending;
use crate::os::program;
use crate::record::ledger;
use crate::variables::{self, Change};
use crate::{library, table};
use anyhow::{Context, Result, ensure};
use findings::Findings;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use usage::Usage;

#[derive(clap::Args)]
pub struct Options {
    /// Say what is set, and why
    #[arg(short, long)]
    verbose: bool,
    /// Fail unless a process of the program makes a device on vkiln
    #[arg(long)]
    require_use: bool,
    /// Write the findings of --check in SARIF
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    sarif: Option<PathBuf>,
    /// Add the findings of --check to a file for --suppressions, and do not fail for them
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    write_suppressions: Option<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    environment: environment::Options,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let changes = options.environment.changes()?;
    // SAFETY: the command has started no thread.
    unsafe { variables::apply(&changes) };
    if options.verbose {
        for change in &changes {
            explain(change);
        }
    }

    for (flag, path) in [("sarif", &options.sarif), ("write-suppressions", &options.write_suppressions)] {
        ensure!(path.is_none() || findings::is_checked(), "--{flag} needs --check");
    }
    let ending = run_program(options, &changes)?;
    // Nothing is dropped after this, so all that has to be cleared away is gone by now.
    program::end_like(ending, !findings::is_checked())
}

/// Gives the ending that the command is to have.
fn run_program(options: &Options, changes: &[Change]) -> Result<Ending> {
    let lease = Lease::take()?;
    if options.verbose && lease.is_some() {
        eprintln!("vkiln: registered the driver until the program ends (the loader ignores variables when elevated)");
    }
    let mut command = command_for(options)?;
    let requests = requests(options);
    if requests.is_empty() {
        let ending = program::hand_over_to(&mut command);
        return Ok(ending.unwrap_or_else(|error| Ending::Status(cannot_run(&command, &error).status.into())));
    }
    coverage::begin(changes)?;
    let findings = Findings::collect_from(&mut command)?;
    let verdict = watch(&mut command, options, &requests, findings.as_ref())?;
    // The program's own failure comes first.
    Ok(if verdict.ending == Ending::Status(0) { Ending::Status(verdict.has_failed.into()) } else { verdict.ending })
}

fn explain(Change { name, value, reason }: &Change) {
    match value {
        Some(value) => eprintln!("vkiln: {name}={} ({reason})", value.display()),
        None => eprintln!("vkiln: unset {name} ({reason})"),
    }
}

fn command_for(options: &Options) -> Result<Command> {
    let (program, arguments) = options.command.split_first().expect("the program is a required argument");
    let mut command = program::command(program);
    if !options.environment.no_client_settings && Path::new(program).file_stem().is_some_and(|name| name == "mpv") {
        // This comes first, so that the user's own choice of device wins.
        let argument = format!("--vulkan-device={}", Connection::direct(&library::locate()?)?.describe()?.name);
        if options.verbose {
            eprintln!("vkiln: added {argument} (mpv skips CPU devices)");
        }
        command.arg(argument);
    }
    command.args(arguments);
    Ok(command)
}

/// The flags, given as such or as variables, that come to nothing unless the program uses the driver.
fn requests(options: &Options) -> Vec<String> {
    let faults = [table::HEAP_SIZE, table::FAIL_ALLOCATION, table::LOSE_DEVICE, table::OUTDATE_SWAPCHAIN];
    let outputs = [table::REPORT, table::TRACE, table::COVERAGE, table::CAPTURE, table::STATS];
    let switches = [
        ("require-use", options.require_use),
        ("opengl", options.environment.opengl),
        (table::CHECK.flag, findings::is_checked()),
    ];
    let has_value = |setting: table::Setting| (setting.flag, matches!(setting.checked(), Ok(Some(_))));
    let all = switches.into_iter().chain(outputs.map(has_value)).chain(faults.map(has_value));
    all.filter(|&(_, is_given)| is_given).map(|(flag, _)| format!("--{flag}")).collect()
}

struct FailedStart {
    message: String,
    /// What a shell gives for it.
    status: u8,
}

/// Also prints the message.
fn cannot_run(command: &Command, error: &std::io::Error) -> FailedStart {
    const NOT_FOUND: u8 = 127;
    const NOT_EXECUTABLE: u8 = 126;
    let message = format!("cannot run {}: {error}", command.get_program().display());
    eprintln!("vkiln: {message}");
    FailedStart { message, status: if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE } }
}

struct Verdict {
    ending: Ending,
    /// Whatever the program's own status.
    has_failed: bool,
}

fn watch(
    command: &mut Command,
    options: &Options,
    requests: &[String],
    findings: Option<&Findings>,
) -> Result<Verdict> {
    let ledger = tempfile::Builder::new().prefix("vkiln-run-").tempfile();
    let ledger = ledger.context("cannot make a temporary file: set TMPDIR to a directory that can be written")?;
    let result = program::run_to_end(command.env(ledger::VARIABLE, ledger.path()));
    let mut usage = Usage::read(ledger.path()).or_else(|error| {
        // Some programs empty the temporary directory. That hides nothing but the answer to --require-use.
        if options.require_use { Err(error) } else { Ok(Usage::unknown(&error)) }
    })?;

    let ending = match result {
        Ok(ending) => {
            if !usage.made_device {
                let miss = format!("no process made a device on vkiln, despite {}", requests.join(" "));
                let causes = usage.likely_causes(options.environment.opengl);
                eprintln!("vkiln: {miss}");
                for cause in &causes {
                    eprintln!("vkiln:   {cause}");
                }
                usage.errors.add(&format!("{miss}\n{}", causes.join("\n")));
            }
            ending
        }
        Err(error) => {
            let FailedStart { message, status } = cannot_run(command, &error);
            usage.errors.add(&message);
            Ending::Status(status.into())
        }
    };
    let findings = findings.map_or(Ok(Vec::new()), Findings::read)?;
    let count = findings.len();
    if count > 0 {
        let message = format!("the sanitizer made {count} finding{}", if count == 1 { "" } else { "s" });
        eprintln!("vkiln: {message}");
        usage.errors.add(&message);
    }
    if usage.made_device {
        coverage::explain_if_empty();
    }
    if let Some(report) = table::REPORT.path()
        && let Err(error) = usage.finish_reports(&report, &options.command, ending)
    {
        eprintln!("vkiln: {error:#}");
    }
    if let Some(path) = &options.sarif {
        sarif::write(path, &findings)?;
    }
    if let Some(path) = &options.write_suppressions {
        findings::write_suppressions(path, &findings)?;
    }
    let has_findings = count > 0 && options.write_suppressions.is_none();
    Ok(Verdict { ending, has_failed: has_findings || options.require_use && !usage.made_device })
}
