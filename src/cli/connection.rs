//! A Vulkan instance, made through the loader or straight on a driver's library.

use crate::os::loader;
use crate::{manifest, variables};
use anyhow::{Context, Result};
use ash::vk;
use std::path::Path;

const LOADER_INTERFACE_VERSION: u32 = 5;

pub struct Connection {
    pub instance: ash::Instance,
    pub through_loader: bool,
    /// Keeps the loader mapped.
    _entry: ash::Entry,
}

pub struct Description {
    pub name: String,
    pub api_version: u32,
    pub driver_name: String,
    pub driver_info: String,
    pub subgroup_size: u32,
    pub vendor_id: u32,
    pub device_id: u32,
    pub driver_id: u32,
}

pub fn load_loader() -> Result<ash::Entry, ash::LoadingError> {
    // SAFETY: the system's loader is trusted to be one, and its initializers have no preconditions.
    unsafe { ash::Entry::load_from(loader::LIBRARY) }
}

pub fn loader_version(loader: &ash::Entry) -> u32 {
    // SAFETY: the command needs no instance.
    unsafe { loader.try_enumerate_instance_version() }.ok().flatten().unwrap_or(vk::API_VERSION_1_0)
}

pub fn version_text(version: u32) -> String {
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    parts.map(|part| part(version).to_string()).join(".")
}

impl Connection {
    /// Connects to the driver of `manifest` alone: through the loader, if there is one for Vulkan 1.1 that can be
    /// told so.
    ///
    /// # Safety
    /// No other thread may be running, because the loader is steered through the environment.
    pub unsafe fn to_driver(manifest: &Path) -> Result<Self> {
        let library = manifest::library_of(manifest)?;
        if !loader::heeds_variables() {
            return Self::direct(&library);
        }
        // SAFETY: passed on to the caller.
        unsafe { variables::apply(&variables::select_driver(manifest)) };
        match load_loader() {
            Ok(loader) if loader_version(&loader) >= vk::API_VERSION_1_1 => Self::through(loader),
            _ => Self::direct(&library),
        }
    }

    /// Connects to whatever drivers the loader finds.
    pub fn through(loader: ash::Entry) -> Result<Self> {
        Self::new(loader, true)
    }

    /// Plays the loader's part.
    pub fn direct(path: &Path) -> Result<Self> {
        type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
        let open = || -> Result<ash::Entry> {
            // SAFETY: the library is a Vulkan driver, whose exports have these types by the loader interface.
            // It is never unloaded, so the function pointers stay valid.
            unsafe {
                let library = std::mem::ManuallyDrop::new(libloading::Library::new(path)?);
                let mut version = LOADER_INTERFACE_VERSION;
                library.get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion")?(&mut version).result()?;
                let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr")?;
                Ok(ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }))
            }
        };
        Self::new(open().with_context(|| format!("cannot load the driver {}", path.display()))?, false)
    }

    fn new(entry: ash::Entry, through_loader: bool) -> Result<Self> {
        let application = vk::ApplicationInfo::default().application_name(c"vkiln").api_version(vk::API_VERSION_1_1);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` is valid, and `entry` lives as long as the instance.
        let instance = unsafe { entry.create_instance(&info, None) }.context("cannot create a Vulkan instance")?;
        Ok(Self { instance, through_loader, _entry: entry })
    }

    fn physical_devices(&self) -> Result<Vec<vk::PhysicalDevice>> {
        // SAFETY: the instance is alive.
        unsafe { self.instance.enumerate_physical_devices() }.context("cannot list Vulkan devices")
    }

    pub fn first_device(&self) -> Result<vk::PhysicalDevice> {
        self.physical_devices()?.first().copied().context("the driver offers no device")
    }

    pub fn device_names(&self) -> Result<Vec<String>> {
        // SAFETY: the devices come from this instance.
        let properties = |device| unsafe { self.instance.get_physical_device_properties(device) };
        self.physical_devices()?.into_iter().map(|device| text(properties(device).device_name_as_c_str()?)).collect()
    }

    /// Describes the first device.
    pub fn describe(&self) -> Result<Description> {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver).push_next(&mut subgroup);
        // SAFETY: the device comes from this instance, and a driver skips structures that it does not know.
        unsafe { self.instance.get_physical_device_properties2(self.first_device()?, &mut all) };
        let core = all.properties;
        Ok(Description {
            name: text(core.device_name_as_c_str()?)?,
            api_version: core.api_version,
            driver_name: text(driver.driver_name_as_c_str()?)?,
            driver_info: text(driver.driver_info_as_c_str()?)?,
            subgroup_size: subgroup.subgroup_size,
            vendor_id: core.vendor_id,
            device_id: core.device_id,
            driver_id: driver.driver_id.as_raw() as u32,
        })
    }
}

fn text(string: &std::ffi::CStr) -> Result<String> {
    Ok(string.to_str().context("a driver gave a name that is not UTF-8")?.into())
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: whatever is made from the instance borrows the connection, and so is gone.
        unsafe { self.instance.destroy_instance(None) };
    }
}
