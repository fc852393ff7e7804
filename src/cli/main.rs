//! The `vkiln` command. It talks to the driver through Vulkan, like any other client.

mod arguments;
mod cache;
mod compare;
mod connection;
mod demo;
mod doctor;
mod elevated;
#[path = "../os/embedded.rs"]
mod embedded;
mod environment;
mod files;
mod gpu;
mod info;
mod install;
mod layout;
mod library;
mod manifest;
#[cfg(unix)]
mod opengl;
#[path = "../os/mod.rs"]
#[allow(dead_code, unused_imports, unused_macros, reason = "most of it serves the library")]
mod os;
mod places;
#[path = "../record/shared/mod.rs"]
#[allow(dead_code, reason = "most of a report is the library's to write")]
mod record;
mod run;
mod settings;
mod shell;
mod spelling;
#[allow(dead_code, reason = "most values are only checked here, and read by the library")]
#[path = "../settings/table.rs"]
mod table;
mod variables;

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

fn execute(command: Command, out: &mut impl Write) -> Result<ExitCode> {
    match command {
        Command::Run(options) => return run::run(&options),
        Command::Doctor(options) => return doctor::run(&options, out),
        Command::Compare(options) => return compare::run(&options, out),
        Command::Demo(options) => demo::run(&options, out)?,
        Command::Manifest => {
            out.write_all(&[manifest::for_this_build()?.as_os_str().as_encoded_bytes(), b"\n"].concat())?
        }
        Command::Env(options) => shell::print_environment(&options, out)?,
        Command::Install(options) => install::install(&options, out)?,
        Command::Uninstall(options) => install::uninstall(&options, out)?,
        Command::Info(options) => info::run(&options, out)?,
        Command::Cache(options) => cache::run(&options, out)?,
        Command::Completions { shell } => {
            // The generator panics on a failed write, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "vkiln", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse_from(settings::join_kinds(std::env::args_os().collect()));
    execute(arguments.command, &mut std::io::stdout()).unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::from(os::program::BROKEN_PIPE_STATUS);
        }
        eprintln!("vkiln: {error:#}");
        ExitCode::FAILURE
    })
}
