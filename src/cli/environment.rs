//! The environment in which a program sees vkiln alone, and accepts it.

use crate::os::folders::variable;
use crate::settings::Settings;
use crate::{opengl, spelling, table};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::Path;

/// Variables with which the loader would add other drivers or hide this one.
const LOADER_OVERRIDES: [&str; 6] = [
    "VK_ADD_DRIVER_FILES",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
    "VK_LOADER_VENDOR_ID_FILTER",
    "VK_LOADER_DEVICE_ID_FILTER",
    "VK_LOADER_DRIVER_ID_FILTER",
];

/// What well-known clients want before they use a CPU device: the variable, its value and the reason.
const CLIENT_SETTINGS: [(&str, &str, &str); 3] = [
    ("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1", "wgpu hides drivers that are not certified"),
    ("GGML_VK_VISIBLE_DEVICES", "0", "llama.cpp skips CPU devices"),
    ("LIBGL_ALWAYS_SOFTWARE", "1", "Zink skips CPU devices"),
];

#[derive(clap::Args)]
#[group(id = "environment")]
pub struct Options {
    /// Send OpenGL programs to vkiln too, through Mesa's Zink
    #[arg(long)]
    pub opengl: bool,
    /// Leave out what wgpu, llama.cpp, Zink and mpv need before they accept a CPU device
    #[arg(long)]
    pub no_client_settings: bool,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone)]
pub struct Change {
    pub name: &'static str,
    /// `None` unsets the variable.
    pub value: Option<OsString>,
    pub reason: &'static str,
}

impl Options {
    pub fn changes(&self) -> Result<Vec<Change>> {
        let mut changes = select_driver(&crate::manifest::for_this_build()?);
        for (name, value) in self.settings.variables()? {
            changes.push(Change { name, value: Some(value), reason: "from the command line" });
        }
        if self.opengl {
            let flag = changes.iter().find(|change| change.name == table::DEVICE_TYPE.variable);
            let device_type = flag.map_or(table::DEVICE_TYPE.checked().ok().flatten(), |flag| flag.value.clone());
            let is_cpu = device_type.is_none_or(|kind| kind == "cpu");
            ensure!(is_cpu, "--opengl needs --device-type cpu: without a GPU, Zink takes no other kind of device");
            changes.extend(opengl::changes()?);
        }
        for (name, value, reason) in CLIENT_SETTINGS {
            let is_set = std::env::var_os(name).is_some() || changes.iter().any(|change| change.name == name);
            if !self.no_client_settings && !is_set {
                changes.push(Change { name, value: Some(value.into()), reason });
            }
        }
        for stray in spelling::strays().iter().filter(|stray| stray.is_slip) {
            eprintln!("vkiln: {}", stray.message());
        }
        Ok(changes)
    }
}

/// The changes that leave the loader with the one driver of `manifest`.
pub fn select_driver(manifest: &Path) -> Vec<Change> {
    let set = [("VK_DRIVER_FILES", "selects the driver"), ("VK_ICD_FILENAMES", "the same, for older loaders")]
        .map(|(name, reason)| Change { name, value: Some(manifest.into()), reason });
    let overrides = LOADER_OVERRIDES.into_iter().filter(|name| variable(name).is_some());
    set.into_iter().chain(overrides.map(|name| Change { name, value: None, reason: "changes the drivers" })).collect()
}

/// Applies changes to this process.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn apply(changes: &[Change]) {
    for change in changes {
        // SAFETY: with no other thread, nothing reads the environment meanwhile.
        unsafe {
            match &change.value {
                Some(value) => std::env::set_var(change.name, value),
                None => std::env::remove_var(change.name),
            }
        }
    }
}
