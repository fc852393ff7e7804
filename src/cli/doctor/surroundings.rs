//! What is wrong around a driver that loads: its settings, its cache, the display and the loader's filters.

use super::Finding;
use crate::connection::Description;
use crate::os::folders::variable;
use crate::{cache, spelling, table};
use std::path::Path;
use std::time::Duration;
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

/// A server that has not answered by then would hang a program too.
const DISPLAY_PATIENCE: Duration = Duration::from_secs(5);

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

/// Connects to `DISPLAY` as a program would, with its authority.
fn connect_to_x11() -> Result<(), &'static str> {
    load_libxcb().or(Err("libxcb.so.1 does not load"))?;
    XCBConnection::connect(None).map(drop).or(Err("no X server takes a connection there"))
}

pub fn check_x11() -> Option<Finding> {
    let display = variable("DISPLAY")?;
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(connect_to_x11()));
    Some(match receiver.recv_timeout(DISPLAY_PATIENCE).unwrap_or(Err("the X server does not answer")) {
        Ok(()) => Finding::ok("display", format!("an X server answers at DISPLAY={display:?}")),
        Err(cause) => {
            let message = format!("DISPLAY={display:?} is dead: {cause}. Programs that open a window or use GLX fail");
            Finding::warning("dead-display", message, "start programs with xvfb-run, or unset DISPLAY")
        }
    })
}

pub fn check_wayland() -> Option<Finding> {
    let display = variable("WAYLAND_DISPLAY")?;
    // An absolute name replaces the directory.
    let socket = Path::new(&variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(&display);
    Some(match crate::os::sockets::try_connecting(&socket) {
        Ok(()) => Finding::ok("display", format!("a compositor answers at WAYLAND_DISPLAY={display:?}")),
        Err(error) => {
            let message = format!("WAYLAND_DISPLAY={display:?} is dead: {error}. Programs that open a window fail");
            Finding::warning("dead-display", message, "start a compositor, or unset WAYLAND_DISPLAY")
        }
    })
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
