//! Finds entry points by name.

use super::entry_points::{CONSTANT_ENTRY_POINTS, ENTRY_POINTS};
use super::prelude::*;
use super::thunk::{EntryPoint, Level, entry_points};
use crate::device::extensions::INSTANCE_EXTENSIONS;
use rustc_hash::FxHashMap;
use std::ffi::c_char;
use std::sync::LazyLock;

static LOOKUPS: &[EntryPoint] = entry_points! { passing_arguments:
    get_device_proc_addr => PFN_vkGetDeviceProcAddr "1.0";
    get_instance_proc_addr => PFN_vkGetInstanceProcAddr "1.0";
};

fn all_entry_points() -> impl Iterator<Item = &'static EntryPoint> {
    [ENTRY_POINTS, CONSTANT_ENTRY_POINTS, super::system::ENTRY_POINTS, LOOKUPS].into_iter().flatten()
}

/// Each name's entry point and gates.
static BY_NAME: LazyLock<FxHashMap<&str, (&EntryPoint, &str)>> = LazyLock::new(|| {
    super::thunk::silence_panics();
    crate::os::process::keep_library_loaded();
    let mut by_name = FxHashMap::default();
    by_name.reserve(all_entry_points().map(|entry| entry.names.len()).sum());
    for entry in all_entry_points() {
        by_name.extend(entry.names.iter().map(|command| (command.name, (entry, command.gates))));
    }
    by_name
});

fn look_up(name: &str, is_open: impl Fn(Level, &str) -> bool) -> *const () {
    let Some((entry, gates)) = BY_NAME.get(name) else { return std::ptr::null() };
    let thunk = (entry.thunk)();
    // This one takes an instance, but is found without one.
    let level = if name == "vkGetInstanceProcAddr" { Level::Global } else { thunk.level };
    if gates.split('|').any(|gate| is_open(level, gate)) { thunk.address } else { std::ptr::null() }
}

fn minor_version(gate: &str) -> Option<u32> {
    gate.strip_prefix("1.")?.parse().ok()
}

fn opens(extension: &str, gate: &str) -> bool {
    extension.strip_prefix("VK_") == Some(gate)
}

/// An instance has every command of every version, and of every device extension that there is.
unsafe fn is_open_in(instance: vk::Instance, gate: &str) -> bool {
    let Some(instance) = instance.optional() else { return false };
    let is_of_instances = INSTANCE_EXTENSIONS.iter().any(|&(extension, _)| opens(extension, gate));
    !is_of_instances || instance.extensions.iter().any(|enabled| opens(enabled, gate))
}

pub unsafe fn get_instance_proc_addr(instance: vk::Instance, name: *const c_char) -> *const () {
    look_up(text(name), |level, gate| level == Level::Global || is_open_in(instance, gate))
}

pub unsafe fn get_physical_device_proc_addr(instance: vk::Instance, name: *const c_char) -> *const () {
    look_up(text(name), |level, gate| level == Level::Physical && is_open_in(instance, gate))
}

unsafe fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> *const () {
    let device = device.get();
    let is_open = |gate: &str| match minor_version(gate) {
        Some(minor) => minor <= vk::api_version_minor(device.api_version),
        None => device.extensions.iter().any(|enabled| opens(enabled, gate)),
    };
    look_up(text(name), |level, gate| level == Level::Device && is_open(gate))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::extensions::DEVICE_EXTENSIONS;

    #[test]
    fn every_gate_is_a_version_or_an_extension_of_the_driver() {
        let extensions = || INSTANCE_EXTENSIONS.iter().chain(DEVICE_EXTENSIONS.iter());
        for command in all_entry_points().flat_map(|entry| entry.names) {
            for gate in command.gates.split('|') {
                let is_known = minor_version(gate).is_some() || extensions().any(|(name, _)| opens(name, gate));
                assert!(is_known, "{} has the gate {gate}", command.name);
            }
        }
    }

    #[test]
    fn an_alias_differs_only_in_its_suffix_and_no_name_comes_twice() {
        let stem = |name: &'static str| name.trim_end_matches(char::is_uppercase);
        let mut count = 0;
        for entry in all_entry_points() {
            for alias in entry.names {
                assert_eq!(stem(alias.name), stem(entry.names[0].name));
                count += 1;
            }
        }
        assert_eq!(count, BY_NAME.len());
    }
}
