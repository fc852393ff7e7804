//! What is wrong around a driver that loads: its settings, its cache and the loader's filters.

use super::Finding;
use crate::connection::Description;
use crate::os::variables::variable;
use crate::{cache, spelling, table};
use std::path::Path;

pub fn check_settings() -> Vec<Finding> {
    let mut findings = Vec::new();
    for stray in spelling::strays() {
        let finding = if stray.is_slip { Finding::problem } else { Finding::warning };
        let cure = format!("set {} instead, or unset {}", stray.nearest, stray.name);
        findings.push(finding("unknown-variable", stray.message(), cure));
    }
    for setting in table::ALL {
        if let Err(fault) = setting.checked() {
            let cure = format!("correct or unset {}", setting.variable);
            findings.push(Finding::warning("bad-value", format!("the driver ignores {fault}"), cure));
        }
    }
    findings
}

/// Tries the nearest directory that exists, since the driver makes the others and a doctor should not.
fn try_writing(directory: &Path) -> std::io::Result<()> {
    let directory = std::path::absolute(directory)?;
    let existing = directory.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&directory);
    std::io::Write::write_all(&mut tempfile::NamedTempFile::new_in(existing)?, b"vkiln")
}

pub fn check_cache() -> Finding {
    if !cache::enabled() {
        return Finding::ok("cache", "the disk cache is off".into());
    }
    let fault = match cache::drivers_directory() {
        Ok(directory) => match try_writing(&directory) {
            Ok(()) => return Finding::ok("cache", format!("the cache {} can be written", directory.display())),
            Err(error) => format!("the cache {} cannot be written ({})", directory.display(), error.kind()),
        },
        Err(error) => error.to_string(),
    };
    let cure = "set VKILN_CACHE_DIR to a directory that can be written, or VKILN_CACHE to off";
    Finding::warning("unwritable-cache", format!("{fault}, so every run compiles its shaders again"), cure)
}

/// Whether a list of the loader's, such as `13,0x7460:0x747e`, has an ID.
fn lists(filter: &str, id: u32) -> bool {
    let number = |text: &str| match text.trim().to_lowercase().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    };
    filter.split(',').any(|entry| {
        let (first, last) = entry.split_once(':').unwrap_or((entry, entry));
        number(first).zip(number(last)).is_some_and(|(first, last)| (first..=last).contains(&id))
    })
}

/// An old loader does not know these filters, but programs may bring a new one.
pub fn check_id_filters(device: &Description) -> Vec<Finding> {
    let filters = [
        ("VK_LOADER_VENDOR_ID_FILTER", device.vendor_id),
        ("VK_LOADER_DEVICE_ID_FILTER", device.device_id),
        ("VK_LOADER_DRIVER_ID_FILTER", device.driver_id),
    ];
    let mut findings = Vec::new();
    for (name, id) in filters {
        if let Some(filter) = variable(name)
            && !lists(&filter.to_string_lossy(), id)
        {
            let message = format!("{name}={filter:?} hides vkiln, whose ID is {id}");
            let cure = format!("unset {name}, or start programs with `vkiln run --`");
            findings.push(Finding::problem("overriding-variable", message, cure));
        }
    }
    findings
}
