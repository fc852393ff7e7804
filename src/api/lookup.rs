//! Finds entry points by name.

use super::entry_points::ENTRY_POINTS;
use super::prelude::*;
use crate::device::extensions::DEVICE_EXTENSIONS;
use crate::device::features::is_offered;
use rustc_hash::FxHashMap;
use std::ffi::c_char;
use std::sync::LazyLock;

/// What a command is dispatched on.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Global,
    Instance,
    Physical,
    Device,
}

pub struct EntryPoint {
    pub level: Level,
    pub address: fn() -> *const (),
    /// Each is `name:gate|gate`, where a gate is a core version or an extension without its `VK_`.
    pub names: &'static str,
}

static BY_NAME: LazyLock<FxHashMap<&str, (&EntryPoint, &str)>> = LazyLock::new(|| {
    super::thunk::silence_panics();
    let names = |entry: &'static EntryPoint| {
        entry
            .names
            .split(' ')
            .filter_map(move |alias| alias.split_once(':').map(|(name, gates)| (name, (entry, gates))))
    };
    ENTRY_POINTS.iter().flat_map(names).collect()
});

unsafe fn look_up(name: *const c_char, is_open: impl Fn(Level, &str) -> bool) -> *const () {
    let found =
        BY_NAME.get(text(name)).filter(|(entry, gates)| gates.split('|').any(|gate| is_open(entry.level, gate)));
    found.map_or(std::ptr::null(), |(entry, _)| (entry.address)())
}

fn minor_version(gate: &str) -> Option<u32> {
    gate.strip_prefix("1.")?.parse().ok()
}

fn names(extension: &str, gate: &str) -> bool {
    extension.strip_prefix("VK_") == Some(gate)
}

unsafe fn is_open_in(instance: vk::Instance, gate: &str) -> bool {
    instance.optional().is_some_and(|instance| {
        minor_version(gate).is_some()
            || instance.extensions.iter().any(|enabled| names(enabled, gate))
            || DEVICE_EXTENSIONS.iter().any(|&(extension, _)| names(extension, gate) && is_offered(extension))
    })
}

pub unsafe fn get_instance_proc_addr(instance: vk::Instance, name: *const c_char) -> *const () {
    look_up(name, |level, gate| level == Level::Global || is_open_in(instance, gate))
}

pub unsafe fn get_physical_device_proc_addr(instance: vk::Instance, name: *const c_char) -> *const () {
    look_up(name, |level, gate| level == Level::Physical && is_open_in(instance, gate))
}

pub unsafe fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> *const () {
    let device = device.get();
    look_up(name, |level, gate| {
        level == Level::Device
            && match minor_version(gate) {
                Some(minor) => minor <= vk::api_version_minor(device.api_version),
                None => device.extensions.iter().any(|enabled| names(enabled, gate)),
            }
    })
}
