//! What a program did with the driver, from the ledger of all its processes.

use crate::os::process::Ending;
use crate::record::ledger::{self, Entry};
use crate::record::outcome::{self, Errors};
use crate::record::{files, html};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Usage {
    is_unknown: bool,
    made_instance: bool,
    pub made_device: bool,
    pub errors: Errors,
    reports: BTreeSet<PathBuf>,
}

impl Usage {
    pub fn read(ledger: &Path) -> Result<Usage> {
        let mut usage = Usage::default();
        let read = ledger::read(ledger, |entry| {
            // This command may itself be part of a program that an outer `vkiln run` watches.
            if !matches!(entry, Entry::Report(_)) {
                entry.append();
            }
            match entry {
                Entry::Instance => usage.made_instance = true,
                Entry::Device => usage.made_device = true,
                Entry::Error(message) => _ = usage.errors.add(&message),
                Entry::Report(path) => _ = usage.reports.insert(path),
            }
        });
        read.with_context(|| format!("cannot tell whether vkiln was used: cannot read {}", ledger.display()))?;
        Ok(usage)
    }

    /// For a ledger that is gone. The program has the benefit of the doubt.
    pub fn unknown(cause: &anyhow::Error) -> Usage {
        eprintln!("vkiln: {cause:#}");
        Usage { made_device: true, is_unknown: true, ..Usage::default() }
    }

    /// Why a program may have made no device, the likeliest first.
    pub fn likely_causes(&self, has_opengl: bool) -> Vec<&'static str> {
        const CLEARED: &str = "Something between may clear the environment, as sudo, tox, Bazel and containers do: \
                               put `vkiln run` inside it";
        if crate::connection::load_loader().is_err() {
            vec!["There is no Vulkan loader: `vkiln doctor` names its package"]
        } else if self.made_instance {
            vec![
                "The program loaded vkiln and did not take its device",
                "If it hides uncertified drivers, as wgpu does, add --conformance-version 1.4.0.0",
                "If it passes over CPU devices, as Chromium does, add --device-type integrated",
                "If it lacks an extension or a feature, --log info may name it",
            ]
        } else if has_opengl {
            vec![
                "The program may have made no OpenGL context: GLX needs an X server, as from xvfb-run, and EGL \
                 without one needs EGL_PLATFORM=surfaceless",
                "It may bring an OpenGL of its own, such as OSMesa or conda's Mesa",
                CLEARED,
            ]
        } else {
            vec!["If the program uses OpenGL, add --opengl", "It may have ended before it used Vulkan", CLEARED]
        }
    }

    /// Opens every report with the whole program's outcome. If no process wrote one, that is all of the page.
    pub fn finish_reports(&self, asked_for: &Path, command: &[OsString], ending: Ending) -> Result<()> {
        let section = outcome::section(command, ending, &self.errors);
        let write = |path: &Path, page: String| {
            files::replace(path, page.as_bytes()).with_context(|| format!("cannot write the report {}", path.display()))
        };
        if self.reports.is_empty() && !self.is_unknown {
            return write(&files::for_this_process(asked_for), html::page(&outcome::title(command), "", &section));
        }
        // A pipe cannot be read back, and the program may have moved a file.
        for path in self.reports.iter().filter(|path| path.is_file()) {
            if let Some(page) = std::fs::read_to_string(path).ok().and_then(|it| outcome::with_section(&it, &section)) {
                write(path, page)?;
            }
        }
        Ok(())
    }
}
