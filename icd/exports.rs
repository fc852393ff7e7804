//! The three symbols that the library exports. Nothing here depends on a loader having called first.

use crate::api;
use ash::vk;
use std::ffi::c_char;

/// From this version on, the loader checks the application's API version.
const OLDEST_INTERFACE: u32 = 5;
const NEWEST_INTERFACE: u32 = 7;

#[unsafe(export_name = "vk_icdNegotiateLoaderICDInterfaceVersion")]
pub extern "system" fn negotiate_interface_version(version: &mut u32) -> vk::Result {
    *version = NEWEST_INTERFACE.min(*version);
    if *version < OLDEST_INTERFACE { vk::Result::ERROR_INCOMPATIBLE_DRIVER } else { vk::Result::SUCCESS }
}

/// # Safety
/// As for `vkGetInstanceProcAddr`.
#[unsafe(export_name = "vk_icdGetInstanceProcAddr")]
pub unsafe extern "system" fn get_instance_proc_addr(instance: vk::Instance, name: *const c_char) -> *const () {
    // SAFETY: the caller passes a C string, and a live instance or none.
    unsafe {
        match api::text(name) {
            "vk_icdNegotiateLoaderICDInterfaceVersion" => negotiate_interface_version as *const (),
            "vk_icdGetPhysicalDeviceProcAddr" => get_physical_device_proc_addr as *const (),
            _ => api::get_instance_proc_addr(instance, name),
        }
    }
}

/// # Safety
/// As for `vkGetInstanceProcAddr`.
#[unsafe(export_name = "vk_icdGetPhysicalDeviceProcAddr")]
pub unsafe extern "system" fn get_physical_device_proc_addr(instance: vk::Instance, name: *const c_char) -> *const () {
    // SAFETY: the caller passes a C string and a live instance.
    unsafe { api::get_physical_device_proc_addr(instance, name) }
}
