//! The subcommands and their help. Each one's options sit beside its code.

use crate::settings::tidied;
use crate::{cache, compare, demo, doctor, info, install, run, shell};
use clap::builder::EnumValueParser;
use clap_complete::Shell;

/// A Vulkan driver that runs on the CPU
#[derive(clap::Parser)]
#[command(name = "vkiln", version, max_term_width = 110)]
#[command(after_help = "Examples:
  vkiln demo --out kiln.png            Render a picture
  vkiln run -- vulkaninfo --summary    Run a program on vkiln alone
  vkiln run --opengl -- glmark2        The same for an OpenGL program
  eval \"$(vkiln env)\"                  Select vkiln for the rest of this shell
  vkiln doctor                         Find out why a program does not see vkiln

Exit status: 0 on success, 1 on failure, 2 for a wrong command line. `run` passes on the program's.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a program with vkiln as its only Vulkan driver
    #[command(after_help = "Examples:
  vkiln run --require-use -- cargo test
  xvfb-run vkiln run --opengl -- glmark2
  vkiln run --timeout 60 --stats stats.json -- ./my-app --headless
  vkiln run --capture frames --capture-frames 10-12 -- vkcube --c 12
  vkiln run --report run.html --trace run.json -- ./my-app
  vkiln run --subgroup-size 64 -- ./compute-tests

Exit status: the program's, or 127 if it is not found and 126 if it cannot be run. If the program
succeeds, it is 1 when --check finds something, or --require-use finds that no process made a device on vkiln.")]
    Run(run::Options),
    /// Compare two pictures, or two folders of them, and write a page of their differences
    #[command(after_help = "Examples:
  vkiln compare golden actual
  vkiln compare --tolerance 2 --allow-pixels 0.1% --out review.html old.png new.png

Exit status: 1 if a pair differs by more than is allowed, or cannot be compared.")]
    Compare(compare::Options),
    /// Render a lit, textured scene to a PNG file
    #[command(after_help = "Example:\n  vkiln demo --size 1920x1080 --out kiln.png")]
    Demo(demo::Options),
    /// Print the absolute path of a loader manifest for this build's library
    #[command(after_help = "Example:\n  VK_DRIVER_FILES=\"$(vkiln manifest)\" vulkaninfo --summary")]
    Manifest,
    /// Print the environment that `run` would set
    #[command(after_help = "Examples:
  eval \"$(vkiln env)\"
  vkiln env --shell fish | source
  vkiln env --shell powershell | Out-String | Invoke-Expression
  vkiln env --shell github >> \"$GITHUB_ENV\"")]
    Env(shell::Options),
    /// Register the driver with the Vulkan loader, beside any others
    #[command(after_help = "Examples:\n  vkiln install\n  sudo \"$(command -v vkiln)\" install --prefix /usr/local")]
    Install(install::Options),
    /// Remove what `install` added and, without --prefix, the user's vkiln cache directory
    #[command(
        after_help = "Examples:\n  vkiln uninstall\n  sudo \"$(command -v vkiln)\" uninstall --prefix /usr/local"
    )]
    Uninstall(install::Options),
    /// Show the device, CPU level, workers and cache
    #[command(after_help = "Example:\n  vkiln info --json | jq -r .device.name")]
    Info(info::Options),
    /// Check that programs started from this shell find the driver, and say how to fix it if not
    #[command(after_help = "Examples:
  vkiln doctor
  vkiln run -- vkiln doctor --json

Exit status: 1 if there is a problem.")]
    Doctor(doctor::Options),
    /// Show, prune or clear the disk cache of compiled routines
    #[command(after_help = "Examples:\n  vkiln cache\n  vkiln cache prune --size 64\n  vkiln cache clear")]
    Cache(cache::Options),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(vkiln completions bash)")]
    Completions {
        #[arg(value_parser = tidied(EnumValueParser::<Shell>::new()))]
        shell: Shell,
    },
}
