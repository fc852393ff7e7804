//! Devices, their features and their one queue.

use super::initialization::enabled_extensions;
use super::prelude::*;
use crate::device::extensions::DEVICE_EXTENSIONS;
use crate::device::features::{is_offered, members};
use crate::queue::{Monitor, Queue};

pub struct Device {
    pub api_version: u32,
    /// Its own and its instance's.
    pub extensions: Vec<&'static str>,
    pub queue: vk::Queue,
}

pub unsafe fn monitor<'a>(device: vk::Device) -> &'a Monitor {
    &device.get().queue.get().monitor
}

const CORE_FEATURES: vk::StructureType = vk::StructureType::PHYSICAL_DEVICE_FEATURES_2;

/// A feature structure is its header and then only `VkBool32`s.
unsafe fn chained_features(first: *const c_void) -> impl Iterator<Item = (vk::StructureType, *mut vk::Bool32)> {
    chain(first).map(|(kind, structure)| (kind, structure.cast::<vk::BaseOutStructure>().add(1).cast()))
}

unsafe fn write_features((kind, values): (vk::StructureType, *mut vk::Bool32)) {
    members(kind).enumerate().for_each(|(place, name)| *values.add(place) = is_offered(name).into());
}

pub unsafe fn get_physical_device_features(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures) {
    write_features((CORE_FEATURES, out.cast()));
}

pub unsafe fn get_physical_device_features2(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2) {
    write_features((CORE_FEATURES, (&raw mut (*out).features).cast()));
    chained_features((*out).p_next).for_each(|structure| write_features(structure));
}

const QUEUE_FAMILY: vk::QueueFamilyProperties = vk::QueueFamilyProperties {
    queue_flags: vk::QueueFlags::from_raw(
        vk::QueueFlags::GRAPHICS.as_raw()
            | vk::QueueFlags::COMPUTE.as_raw()
            | vk::QueueFlags::TRANSFER.as_raw()
            | vk::QueueFlags::SPARSE_BINDING.as_raw(),
    ),
    queue_count: 1,
    timestamp_valid_bits: 64,
    min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
};

pub unsafe fn get_physical_device_queue_family_properties(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    _ = enumerate(count, out, [QUEUE_FAMILY]);
}

pub unsafe fn get_physical_device_queue_family_properties2(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    _ = enumerate_into(count, out, [QUEUE_FAMILY], |out, family| {
        out.queue_family_properties = family;
        fill(out.p_next, |out: &mut crate::newer::QueueFamilyOwnershipTransferProperties| {
            out.optimal_image_transfer_to_queue_families = 1
        });
        // The queue competes with no other, so every priority is as good as granted.
        fill(out.p_next, |out: &mut vk::QueueFamilyGlobalPriorityPropertiesKHR| {
            use vk::QueueGlobalPriorityKHR as Priority;
            *out = out.priorities(&[Priority::LOW, Priority::MEDIUM, Priority::HIGH, Priority::REALTIME]);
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
        enabled_extensions(DEVICE_EXTENSIONS, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    extensions.extend(&instance.extensions);
    let core =
        (!info.p_enabled_features.is_null()).then_some((CORE_FEATURES, info.p_enabled_features.cast_mut().cast()));
    for (kind, values) in chained_features(info.p_next).chain(core) {
        if let Some((_, name)) =
            members(kind).enumerate().find(|&(place, name)| *values.add(place) != 0 && !is_offered(name))
        {
            crate::log::info!("the feature {name} is not supported");
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
    }
    if let Err(refusal) = crate::jit::try_executable_memory() {
        fault!("cannot create a device: {refusal}");
        return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
    }
    crate::record::note_device();
    let queue = Queue::new(instance.cpus.clone());
    let is_unrestricted = extensions.contains(&"VK_EXT_depth_range_unrestricted");
    queue.monitor.engine.has_unrestricted_depth.store(is_unrestricted, std::sync::atomic::Ordering::Relaxed);
    let queue = vk::Queue::allocate(allocator, queue)?;
    create(allocator, out, Device { api_version: instance.api_version, extensions, queue })
        .inspect_err(|_| queue.free())
}

pub unsafe fn destroy_device(device: vk::Device, _: Allocator) {
    if let Some(Device { queue, .. }) = device.optional() {
        let is_inherited = monitor(device).is_inherited();
        queue.free();
        device.free();
        // The totals and the files are then the parent's.
        if is_inherited {
            return;
        }
        crate::routine::check::summarize();
        crate::stats::write();
        crate::record::finish();
    }
}

pub unsafe fn get_device_queue(device: vk::Device, _family: u32, _index: u32, out: &mut vk::Queue) {
    *out = device.get().queue;
}

pub unsafe fn get_device_queue2(device: vk::Device, info: &vk::DeviceQueueInfo2, out: &mut vk::Queue) {
    *out = if info.flags.is_empty() { device.get().queue } else { vk::Queue::null() };
}
