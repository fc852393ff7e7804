//! Debug utilities, tools and private data.

use super::handle::header;
use super::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};

/// Keeps the names that messages can use.
pub unsafe fn set_debug_utils_object_name(_: vk::Device, info: &vk::DebugUtilsObjectNameInfoEXT) -> Result {
    use vk::Handle as _;
    let raw = info.object_handle;
    let name = text(info.p_object_name);
    match info.object_type {
        _ if raw == 0 => {}
        vk::ObjectType::BUFFER => vk::Buffer::from_raw(raw).get().name.set(name),
        vk::ObjectType::IMAGE => vk::Image::from_raw(raw).get().name.set(name),
        vk::ObjectType::SHADER_MODULE => vk::ShaderModule::from_raw(raw).get().name.set(name),
        vk::ObjectType::SHADER_EXT => vk::ShaderEXT::from_raw(raw).get().source.module.name.set(name),
        vk::ObjectType::ACCELERATION_STRUCTURE_KHR => vk::AccelerationStructureKHR::from_raw(raw).get().name.set(name),
        vk::ObjectType::PIPELINE => vk::Pipeline::from_raw(raw).get().set_name(name),
        _ => {}
    }
    Ok(())
}

/// The types of object that have names here have the same numbers in both extensions.
pub unsafe fn debug_marker_set_object_name(device: vk::Device, info: &vk::DebugMarkerObjectNameInfoEXT) -> Result {
    let info = vk::DebugUtilsObjectNameInfoEXT {
        object_type: vk::ObjectType::from_raw(info.object_type.as_raw()),
        object_handle: info.object,
        p_object_name: info.p_object_name,
        ..Default::default()
    };
    set_debug_utils_object_name(device, &info)
}

pub unsafe fn get_physical_device_tool_properties(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceToolProperties,
) -> Result {
    enumerate(count, out, [])
}

pub unsafe fn create_private_data_slot(
    _: vk::Device,
    _: *const vk::PrivateDataSlotCreateInfo,
    allocator: Allocator,
    out: &mut vk::PrivateDataSlot,
) -> Result {
    // Unlike an address, a number is never used again.
    static SLOTS: AtomicU64 = AtomicU64::new(0);
    create(allocator, out, SLOTS.fetch_add(1, Ordering::Relaxed))
}

pub unsafe fn set_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    data: u64,
) -> Result {
    let mut values = header(object).private_data.lock();
    values.retain(|value| value.0 != *slot.get());
    values.push((*slot.get(), data));
    Ok(())
}

pub unsafe fn get_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    out: &mut u64,
) {
    *out = header(object).private_data.lock().iter().find(|value| value.0 == *slot.get()).map_or(0, |value| value.1);
}
