//! Points the loader at a driver, and refuses a loader that would hide part of it.

use crate::Result;
use ash::vk;
use std::env;
use std::ffi::OsString;
use std::path::Path;

/// What the suite needs set, given the user's variables. Caches are off and layers hidden unless the user says otherwise.
fn variables(manifest: &Path, users: impl Fn(&str) -> Option<OsString>) -> Vec<(&'static str, OsString)> {
    let mut variables = vec![
        ("VK_DRIVER_FILES", manifest.into()),
        ("VK_ICD_FILENAMES", manifest.into()),
        ("VK_LOADER_LAYERS_DISABLE", "~implicit~".into()),
        ("MESA_SHADER_CACHE_DISABLE", "true".into()),
        ("VKILN_CACHE", users("VKILN_CACHE").unwrap_or_else(|| "off".into())),
    ];
    // One case fails each of the loader's allocations in turn. Parsing the validation layer's manifest makes so many
    // that it takes minutes.
    if users("VK_INSTANCE_LAYERS").or_else(|| users("VK_LOADER_LAYERS_ENABLE")).is_none() {
        variables.push(("VK_LAYER_PATH", "/dev/null".into()));
    }
    variables
}

/// Sets this process's environment, which the suite inherits.
pub fn choose_driver(manifest: &Path) -> Result<()> {
    for (name, value) in variables(manifest, |name| env::var_os(name)) {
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

#[test]
fn layers_are_hidden_unless_the_user_enables_one() {
    let layer_path = |set: &str| {
        let variables = variables(Path::new("icd.json"), |name| (name == set).then(|| "value".into()));
        variables.into_iter().find(|(name, _)| *name == "VK_LAYER_PATH").map(|(_, path)| path)
    };
    assert_eq!(layer_path("VK_LAYER_PATH"), Some("/dev/null".into()));
    assert_eq!(layer_path("VK_INSTANCE_LAYERS"), None);
    assert_eq!(layer_path("VK_LOADER_LAYERS_ENABLE"), None);
}
