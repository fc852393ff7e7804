//! Memory allocation.

use super::prelude::*;
use super::system;
use crate::device::faults;
use crate::device::heaps::{Allocation, Heap};
use crate::device::memory_types::{MemoryType, SPARSE_MEMORY_TYPE, host_pointer_type_bits, memory_properties};
use crate::os::limits::MAX_MAPPINGS;
use crate::resource::DeviceMemory;

const INVALID_HANDLE: vk::Result = vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;

pub unsafe fn get_physical_device_memory_properties(
    _: vk::PhysicalDevice,
    out: &mut vk::PhysicalDeviceMemoryProperties,
) {
    *out = memory_properties();
}

pub unsafe fn get_physical_device_memory_properties2(
    physical: vk::PhysicalDevice,
    out: &mut vk::PhysicalDeviceMemoryProperties2,
) {
    get_physical_device_memory_properties(physical, &mut out.memory_properties);
    fill(out.p_next, |out: &mut vk::PhysicalDeviceMemoryBudgetPropertiesEXT| {
        out.heap_budget = Default::default();
        out.heap_usage = Default::default();
        for &heap in Heap::all() {
            out.heap_budget[heap as usize] = heap.budget();
            out.heap_usage[heap as usize] = heap.usage();
        }
    });
}

pub unsafe fn allocate_memory(
    _: vk::Device,
    info: &vk::MemoryAllocateInfo,
    allocator: Allocator,
    out: &mut vk::DeviceMemory,
) -> Result {
    let size = info.allocation_size;
    faults::before_allocation(size)?;
    let Some(memory_type) = MemoryType::all().get(info.memory_type_index as usize) else {
        fault!("cannot allocate memory of type {}: there are {}", info.memory_type_index, MemoryType::all().len());
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    };
    let is_exported = !find_or_default::<vk::ExportMemoryAllocateInfo>(info.p_next).handle_types.is_empty();
    let pointer = find_or_default::<vk::ImportMemoryHostPointerInfoEXT>(info.p_next);
    let is_borrowed = !pointer.handle_type.is_empty();
    let charge = memory_type.heap.charge(if is_borrowed { 0 } else { size })?;
    let finish = |memory: DeviceMemory| {
        super::tracking::memory(&memory, info);
        create(allocator, out, Allocation::new(memory.listed(), memory_type.is_host_visible(), charge))
    };
    if let Some(source) = system::MemorySource::of(info) {
        source.open(|handle| finish(DeviceMemory::import(size, handle, is_exported)?))
    } else if is_borrowed {
        finish(DeviceMemory::of_application(host_span(pointer.p_host_pointer, size as usize)))
    } else if is_exported {
        finish(DeviceMemory::opaque(size)?)
    } else if info.memory_type_index == SPARSE_MEMORY_TYPE {
        finish(DeviceMemory::remappable(size)?)
    } else {
        finish(DeviceMemory::private(size)?)
    }
}

pub unsafe fn map_memory(
    _: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    _size: u64,
    _: vk::MemoryMapFlags,
    out: &mut *mut c_void,
) -> Result {
    if !memory.get().is_host_visible {
        fault!("cannot map memory whose type is not host-visible");
        return Err(vk::Result::ERROR_MEMORY_MAP_FAILED);
    }
    if !memory.get().map() {
        fault!(
            "cannot map memory that was bound to a sparse resource when the process was close to its {} mappings \
             (vm.max_map_count)",
            *MAX_MAPPINGS
        );
        return Err(vk::Result::ERROR_MEMORY_MAP_FAILED);
    }
    *out = memory.get().bytes().from(offset).pointer().cast();
    Ok(())
}

pub unsafe fn map_memory2(device: vk::Device, info: &vk::MemoryMapInfoKHR, out: &mut *mut c_void) -> Result {
    map_memory(device, info.memory, info.offset, info.size, info.flags, out)
}

pub unsafe fn get_device_memory_commitment(_: vk::Device, memory: vk::DeviceMemory, out: &mut u64) {
    *out = memory.get().bytes().len() as u64;
}

pub unsafe fn get_memory_host_pointer_properties(
    _: vk::Device,
    kind: vk::ExternalMemoryHandleTypeFlags,
    _: *const c_void,
    out: &mut vk::MemoryHostPointerPropertiesEXT,
) -> Result {
    out.memory_type_bits = host_pointer_type_bits();
    if kind == vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT { Ok(()) } else { Err(INVALID_HANDLE) }
}

pub unsafe fn get_device_group_peer_memory_features(
    _: vk::Device,
    _heap: u32,
    _local: u32,
    _remote: u32,
    out: &mut vk::PeerMemoryFeatureFlags,
) {
    use vk::PeerMemoryFeatureFlags as Flags;
    *out = Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST;
}
