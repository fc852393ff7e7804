//! Points the loader at a driver, and refuses a loader that would hide part of it.

use crate::Result;
use ash::vk;
use std::env;
use std::ffi::OsStr;
use std::path::Path;

/// Sets this process's environment, which the suite inherits. Caches are off unless the user says otherwise.
pub fn choose_driver(manifest: &Path) -> Result<()> {
    let cache = env::var_os("VKILN_CACHE").unwrap_or_else(|| "off".into());
    let variables: [(&str, &OsStr); 5] = [
        ("VK_DRIVER_FILES", manifest.as_ref()),
        ("VK_ICD_FILENAMES", manifest.as_ref()),
        ("VK_LOADER_LAYERS_DISABLE", "~implicit~".as_ref()),
        ("MESA_SHADER_CACHE_DISABLE", "true".as_ref()),
        ("VKILN_CACHE", &cache),
    ];
    for (name, value) in variables {
        // SAFETY: the program has one thread.
        unsafe { env::set_var(name, value) };
    }
    let (loader, driver) = versions().map_err(|error| format!("loading {}: {error}", manifest.display()))?;
    let [loader, driver] =
        [loader, driver].map(|version| (vk::api_version_major(version), vk::api_version_minor(version)));
    if loader < driver {
        let [loader, driver] = [loader, driver].map(|(major, minor)| format!("Vulkan {major}.{minor}"));
        return Err(format!(
            "the loader is {loader} and the driver {driver}, so the suite would silently test only {loader}. \
             Use tests/cts, or put a newer loader on LD_LIBRARY_PATH"
        )
        .into());
    }
    Ok(())
}

/// The loader's version and the driver's.
fn versions() -> Result<(u32, u32)> {
    // SAFETY: the library is the Vulkan loader, the calls are valid, and the instance is not used once destroyed.
    unsafe {
        let entry = ash::Entry::load()?;
        let loader = entry.try_enumerate_instance_version()?.unwrap_or(vk::API_VERSION_1_0);
        let instance = entry.create_instance(&Default::default(), None)?;
        let device = *instance.enumerate_physical_devices()?.first().ok_or("the driver has no device")?;
        let driver = instance.get_physical_device_properties(device).api_version;
        instance.destroy_instance(None);
        Ok((loader, driver))
    }
}
