//! `vkiln run`: becomes the program, so that signals and the exit status need no forwarding. Only under the
//! sanitizer does it wait for the program.

use crate::check::Findings;
use crate::connection::Connection;
use crate::environment::{self, Change};
use crate::library;
use anyhow::Result;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

#[derive(clap::Args)]
pub struct Options {
    /// Say what is set, and why
    #[arg(short, long)]
    verbose: bool,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    environment: environment::Options,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let (program, arguments) = options.command.split_first().expect("the program is a required argument");
    let changes = options.environment.changes()?;
    // SAFETY: the command has started no thread.
    unsafe { environment::apply(&changes) };
    if options.verbose {
        changes.iter().for_each(explain);
    }

    let mut command = Command::new(program);
    if !options.environment.no_client_settings && Path::new(program).ends_with("mpv") {
        // This comes first, so that the user's own choice of device wins.
        let argument = format!("--vulkan-device={}", Connection::direct(&library::locate()?)?.describe()?.name);
        if options.verbose {
            eprintln!("vkiln: added {argument} (mpv skips CPU devices)");
        }
        command.arg(argument);
    }
    let error = match Findings::collect_from(command.args(arguments))? {
        None => command.exec(),
        Some(findings) => match command.spawn() {
            Ok(child) => return findings.judge(child),
            Err(error) => error,
        },
    };
    eprintln!("vkiln: cannot run {}: {error}", program.display());
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

fn explain(Change { name, value, reason }: &Change) {
    match value {
        Some(value) => eprintln!("vkiln: {name}={} ({reason})", value.display()),
        None => eprintln!("vkiln: unset {name} ({reason})"),
    }
}
