//! Instances, and the extensions and layers that there are.

use super::prelude::*;
use crate::device::extensions::{DEVICE_EXTENSIONS, Extension, INSTANCE_EXTENSIONS};
use crate::device::limits::{API_VERSION, c_array};
use crate::os::threads::Cpus;
use std::ffi::c_char;

pub struct Instance {
    pub api_version: u32,
    pub extensions: Vec<&'static str>,
    pub physical_device: vk::PhysicalDevice,
    /// The process's, from before the application goes on to pin its threads.
    pub cpus: Cpus,
}

impl Handle for vk::Instance {
    type Value = Instance;
}

pub unsafe fn enabled_extensions(
    table: &[Extension],
    names: *const *const c_char,
    count: u32,
) -> Result<Vec<&'static str>> {
    let mut enabled = Vec::new();
    for &name in slice(names, count) {
        let (known, _) =
            table.iter().find(|(known, _)| *known == text(name)).ok_or(vk::Result::ERROR_EXTENSION_NOT_PRESENT)?;
        enabled.push(*known);
    }
    Ok(enabled)
}

unsafe fn enumerate_extensions(
    table: &[Extension],
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT);
    }
    let describe = |&(name, spec_version)| vk::ExtensionProperties { extension_name: c_array(name), spec_version };
    enumerate(count, out, table.iter().map(describe))
}

pub unsafe fn enumerate_instance_version(version: &mut u32) -> Result {
    *version = API_VERSION;
    Ok(())
}

pub unsafe fn enumerate_instance_extension_properties(
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    enumerate_extensions(&INSTANCE_EXTENSIONS, layer, count, out)
}

pub unsafe fn enumerate_device_extension_properties(
    _: vk::PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> Result {
    enumerate_extensions(&DEVICE_EXTENSIONS, layer, count, out)
}

pub unsafe fn enumerate_instance_layer_properties(count: &mut u32, out: *mut vk::LayerProperties) -> Result {
    enumerate(count, out, [])
}

pub unsafe fn enumerate_device_layer_properties(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::LayerProperties,
) -> Result {
    enumerate(count, out, [])
}

pub unsafe fn create_instance(info: &vk::InstanceCreateInfo, allocator: Allocator, out: &mut vk::Instance) -> Result {
    if let Some(missing) = crate::os::cpu::missing_baseline() {
        fault!("this CPU lacks {missing}, which the driver needs. A virtual machine may be set up to hide it");
        return Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER);
    }
    // Bad settings are reported now, not at the first draw.
    crate::log::check_settings();
    crate::record::note_instance();
    let extensions =
        enabled_extensions(&INSTANCE_EXTENSIONS, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    let api_version = info.p_application_info.as_ref().map_or(0, |application| application.api_version);
    let instance = vk::Instance::allocate(
        allocator,
        Instance { api_version, extensions, physical_device: vk::PhysicalDevice::null(), cpus: Cpus::of_process() },
    )?;
    instance.get_mut().physical_device =
        vk::PhysicalDevice::allocate(allocator, instance).inspect_err(|_| instance.free())?;
    *out = instance;
    Ok(())
}

pub unsafe fn destroy_instance(instance: vk::Instance, _: Allocator) {
    if let Some(instance) = instance.take() {
        instance.physical_device.free();
        super::handle::free_last_device();
    }
}

pub unsafe fn enumerate_physical_devices(
    instance: vk::Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDevice,
) -> Result {
    enumerate(count, out, [instance.get().physical_device])
}

pub unsafe fn enumerate_physical_device_groups(
    instance: vk::Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties,
) -> Result {
    enumerate_into(count, out, [instance.get().physical_device], |group, device| {
        group.physical_devices = Default::default();
        group.physical_devices[0] = device;
        group.physical_device_count = 1;
        group.subset_allocation = vk::FALSE;
    })
}
