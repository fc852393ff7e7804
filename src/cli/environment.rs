//! The environment in which a program sees vkiln alone, and accepts it.

use crate::places::variable;
use crate::settings::Settings;
use anyhow::Result;
use std::ffi::OsString;
use std::path::Path;

/// Variables with which the loader would add other drivers or hide this one.
const LOADER_OVERRIDES: [&str; 3] = ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"];

/// What well-known clients want before they use a CPU device: the variable, its value and the reason.
const CLIENT_SETTINGS: [(&str, &str, &str); 3] = [
    ("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1", "wgpu hides drivers that are not certified"),
    ("GGML_VK_VISIBLE_DEVICES", "0", "llama.cpp skips CPU devices"),
    ("LIBGL_ALWAYS_SOFTWARE", "1", "Zink skips CPU devices"),
];

#[derive(clap::Args)]
#[group(id = "environment")]
pub struct Options {
    /// Leave out what wgpu, llama.cpp, Zink and mpv need before they accept a CPU device
    #[arg(long)]
    pub no_client_settings: bool,
    #[command(flatten)]
    settings: Settings,
}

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
        for (name, value, reason) in CLIENT_SETTINGS {
            if !self.no_client_settings && std::env::var_os(name).is_none() {
                changes.push(Change { name, value: Some(value.into()), reason });
            }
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
