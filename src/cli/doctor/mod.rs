//! `vkiln doctor`: follows the way from a program to the driver, and names what blocks it.

mod discovery;
#[cfg(unix)]
mod displays;
mod probe;
mod surroundings;

use crate::connection::{self, Connection, version_text};
use crate::{library, os};
use anyhow::Result;
use ash::vk;
use serde_json::json;
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Only compile and run a routine
    #[arg(long = probe::FLAG, hide = true)]
    probe: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Ok,
    Warning,
    Problem,
}

struct Finding {
    status: Status,
    /// A stable name for scripts.
    id: &'static str,
    message: String,
    cure: Option<String>,
}

impl Finding {
    fn ok(id: &'static str, message: String) -> Self {
        Self { status: Status::Ok, id, message, cure: None }
    }

    fn warning(id: &'static str, message: String, cure: impl Into<String>) -> Self {
        Self { status: Status::Warning, id, message, cure: Some(cure.into()) }
    }

    fn problem(id: &'static str, message: String, cure: impl Into<String>) -> Self {
        Self { status: Status::Problem, id, message, cure: Some(cure.into()) }
    }

    fn label(&self) -> &'static str {
        match self.status {
            Status::Ok => "ok",
            Status::Warning => "warning",
            Status::Problem => "problem",
        }
    }
}

fn healthy(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| finding.status != Status::Problem)
}

fn check_loader(version: u32, driver_version: u32) -> Finding {
    let release = |version| (vk::api_version_major(version), vk::api_version_minor(version));
    let found = format!("the Vulkan loader is version {}", version_text(version));
    let cure = os::loader::HOW_TO_UPGRADE;
    if version < vk::API_VERSION_1_1 {
        Finding::problem("old-loader", format!("{found}, too old for programs that ask for Vulkan 1.1 or later"), cure)
    } else if release(version) < release(driver_version) {
        let message = format!("{found}, older than the driver: programs that need a newer instance will not start");
        Finding::warning("old-loader", message, cure)
    } else {
        Finding::ok("loader", found)
    }
}

/// The last word is the loader's own.
fn check_enumeration(loader: ash::Entry, name: &str) -> Finding {
    let cure = "run a program with VK_LOADER_DEBUG=error,warn,driver to see the loader's reason";
    match Connection::through(loader).and_then(|connection| connection.device_names()) {
        Ok(names) if names.iter().any(|listed| listed == name || listed.starts_with("vkiln")) => {
            Finding::ok("devices", format!("programs see: {}", names.join("; ")))
        }
        Ok(names) => Finding::problem("not-listed", format!("the loader lists only {names:?}"), cure),
        Err(error) => Finding::problem("not-listed", format!("{error:#}"), cure),
    }
}

fn examine() -> Vec<Finding> {
    let device = library::locate().and_then(|library| Connection::direct(&library)?.describe());
    let loader = connection::load_loader();
    let driver_version = device.as_ref().map_or(vk::API_VERSION_1_1, |device| device.api_version);
    let mut findings = vec![
        match &device {
            Ok(device) => Finding::ok("driver", format!("the driver works: {}, {}", device.name, device.driver_info)),
            Err(error) => {
                let cure = "correct any VKILN_* variable that the driver complains of, or install vkiln again";
                Finding::problem("broken-driver", format!("{error:#}"), cure)
            }
        },
        match &loader {
            Ok(loader) => check_loader(connection::loader_version(loader), driver_version),
            Err(error) => {
                let cure = format!("install {}", os::loader::PACKAGES);
                Finding::problem("no-loader", format!("there is no usable Vulkan loader: {error}"), cure)
            }
        },
    ];
    findings.extend(discovery::examine());
    if let Ok(device) = device {
        if os::loader::heeds_variables() {
            findings.extend(surroundings::check_id_filters(&device));
        }
        if let (Ok(loader), true) = (loader, healthy(&findings)) {
            findings.push(check_enumeration(loader, &device.name));
        }
        findings.push(probe::check());
    }
    findings.extend(surroundings::check_settings());
    findings.push(surroundings::check_cache());
    #[cfg(unix)]
    findings.extend(displays::check());
    findings
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    if options.probe {
        return probe::run().map(|()| ExitCode::SUCCESS);
    }
    let findings = examine();
    if options.json {
        let to_json = |it: &Finding| json!({"status": it.label(), "id": it.id, "message": it.message, "cure": it.cure});
        let list: Vec<_> = findings.iter().map(to_json).collect();
        writeln!(out, "{:#}", json!({"healthy": healthy(&findings), "findings": list}))?;
    } else {
        for finding in &findings {
            writeln!(out, "{:<8} {}", finding.label(), finding.message)?;
            if let Some(cure) = &finding.cure {
                writeln!(out, "         cure: {cure}")?;
            }
        }
    }
    Ok(if healthy(&findings) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
