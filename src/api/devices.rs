//! Devices, their features and their queues.

use super::initialization::enabled_extensions;
use super::prelude::*;
use crate::device::Device;
use crate::device::extensions::DEVICE_EXTENSIONS;
use crate::device::features::{is_supported, members};
use crate::device::queue_families::{GLOBAL_PRIORITIES, QueuePlace, queue_families, requested_queues};
use crate::newer::{QueueFamilyOptimalImageTransferGranularityProperties, QueueFamilyOwnershipTransferProperties};
use crate::queue::Monitor;

pub unsafe fn monitor<'a>(device: vk::Device) -> &'a Monitor {
    device.get().monitor()
}

/// The members of a feature structure, which are all `VkBool32`s.
#[derive(Clone, Copy)]
struct Features {
    structure: vk::StructureType,
    values: *mut vk::Bool32,
}

impl Features {
    fn core(features: *const vk::PhysicalDeviceFeatures) -> Features {
        Features { structure: vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, values: features.cast_mut().cast() }
    }

    unsafe fn in_chain(first: *const c_void) -> impl Iterator<Item = Features> {
        chain(first).map(|(structure, start)| {
            let after_header = start.cast::<vk::BaseOutStructure>().add(1);
            Features { structure, values: after_header.cast() }
        })
    }

    unsafe fn report(self) {
        for (place, name) in members(self.structure).enumerate() {
            *self.values.add(place) = is_supported(name).into();
        }
    }

    unsafe fn check(self) -> Result {
        for (place, name) in members(self.structure).enumerate() {
            if *self.values.add(place) != vk::FALSE && !is_supported(name) {
                crate::log::info!("the feature {name} is not supported");
                return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
            }
        }
        Ok(())
    }
}

pub unsafe fn get_physical_device_features(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures) {
    Features::core(out).report();
}

pub unsafe fn get_physical_device_features2(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2) {
    Features::core(&raw mut (*out).features).report();
    for features in Features::in_chain((*out).p_next) {
        features.report();
    }
}

pub unsafe fn get_physical_device_queue_family_properties(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    _ = enumerate(count, out, queue_families().iter().copied());
}

pub unsafe fn get_physical_device_queue_family_properties2(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    _ = enumerate_into(count, out, queue_families().iter().copied(), |out, family| {
        out.queue_family_properties = family;
        fill(out.p_next, |out: &mut QueueFamilyOwnershipTransferProperties| {
            out.optimal_image_transfer_to_queue_families = (1 << queue_families().len()) - 1
        });
        fill(out.p_next, |out: &mut QueueFamilyOptimalImageTransferGranularityProperties| {
            out.optimal_image_transfer_granularity = family.min_image_transfer_granularity
        });
        fill(out.p_next, |out: &mut vk::QueueFamilyGlobalPriorityPropertiesKHR| {
            *out = out.priorities(&GLOBAL_PRIORITIES)
        });
    });
}

pub unsafe fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: Allocator,
    out: &mut vk::Device,
) -> Result {
    let instance = physical.get().get();
    let mut extensions =
        enabled_extensions(&DEVICE_EXTENSIONS, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    extensions.extend(&instance.extensions);
    for features in Features::in_chain(info.p_next) {
        features.check()?;
    }
    if !info.p_enabled_features.is_null() {
        Features::core(info.p_enabled_features).check()?;
    }
    let places = requested_queues(slice(info.p_queue_create_infos, info.queue_create_info_count))?;
    let device = Device::new(instance.api_version, extensions, &places, instance.cpus.clone())?;
    let device = vk::Device::allocate(allocator, device)?;
    give_queues_handles(device.get_mut(), allocator).inspect_err(|_| destroy_device(device, allocator))?;
    *out = device;
    Ok(())
}

unsafe fn give_queues_handles(device: &mut Device, allocator: Allocator) -> Result {
    for owned in &mut device.queues {
        owned.handle = vk::Queue::allocate(allocator, owned.queue.clone())?;
    }
    Ok(())
}

pub unsafe fn destroy_device(device: vk::Device, _: Allocator) {
    let Some(device) = device.take() else { return };
    for owned in &device.queues {
        owned.handle.free();
    }
    device.close();
    super::ordering::saw_everything();
}

/// A queue that the device was not created with is its first, since programs that ask for one go on to use it.
pub unsafe fn get_device_queue(device: vk::Device, family: u32, index: u32, out: &mut vk::Queue) {
    let queues = &device.get().queues;
    *out = queues.iter().find(|owned| owned.place == QueuePlace { family, index }).unwrap_or(&queues[0]).handle;
}

pub unsafe fn get_device_queue2(device: vk::Device, info: &vk::DeviceQueueInfo2, out: &mut vk::Queue) {
    *out = vk::Queue::null();
    if info.flags.is_empty() {
        get_device_queue(device, info.queue_family_index, info.queue_index, out);
    }
}

/// Cuts a text to what a description holds.
fn describe(out: &mut [std::ffi::c_char], text: &str) {
    let length = text.floor_char_boundary(out.len() - 1);
    out.fill(0);
    out[..length].copy_from_slice(bytemuck::cast_slice(&text.as_bytes()[..length]));
}

/// The description is why the device was lost, and each shader that was stopped gets a vendor's entry.
pub unsafe fn get_device_fault_info(
    device: vk::Device,
    counts: &mut vk::DeviceFaultCountsEXT,
    out: *mut vk::DeviceFaultInfoEXT,
) -> Result {
    counts.address_info_count = 0;
    counts.vendor_binary_size = 0;
    let mut entries = std::ptr::null_mut();
    if let Some(out) = out.as_mut() {
        describe(&mut out.description, monitor(device).cause_of_loss().unwrap_or("the device has had no fault"));
        entries = out.p_vendor_infos;
        // Without an array there is no room, whatever the count says.
        if entries.is_null() {
            counts.vendor_info_count = 0;
            entries = std::ptr::dangling_mut();
        }
    }
    enumerate_into(&mut counts.vendor_info_count, entries, device.get().engine.culprits(), |entry, shader| {
        *entry = Default::default();
        describe(&mut entry.description, shader);
    })
}
