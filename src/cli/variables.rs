//! Changes to environment variables, and those that steer the Vulkan loader.

use crate::os::variables::variable;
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

#[derive(Clone)]
pub struct Change {
    pub name: &'static str,
    /// `None` unsets the variable.
    pub value: Option<OsString>,
    pub reason: &'static str,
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
