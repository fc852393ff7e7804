//! Tells the sanitizer about objects, and stamps descriptors for it. Without `VKILN_CHECK`, none of this does anything.

use super::prelude::*;
use crate::name::Name;
use crate::object::descriptor_set::DescriptorBytes;
use crate::resource::{DeviceMemory, Span};
use crate::sanitizer::live::{LIVE, Live, Noun, Stamp};
use crate::sanitizer::memory::{self, Resident};
use crate::sanitizer::order::order;
use crate::sanitizer::{self, unwritten};
use crate::settings::SETTINGS;
use vk::{DescriptorType as Type, Handle as _};

fn track(change: impl FnOnce(&mut Live) -> u32) -> u32 {
    if SETTINGS.check { change(&mut LIVE.write()) } else { 0 }
}

/// Memory that is the application's own is left alone.
pub unsafe fn memory(allocation: &DeviceMemory, info: &vk::MemoryAllocateInfo) {
    /// `VK_MEMORY_ALLOCATE_ZERO_INITIALIZE_BIT_EXT`.
    const ZERO_INITIALIZE: vk::MemoryAllocateFlags = vk::MemoryAllocateFlags::from_raw(8);
    if !sanitizer::watches_commands()
        || !find_or_default::<vk::ImportMemoryHostPointerInfoEXT>(info.p_next).handle_type.is_empty()
    {
        return;
    }
    let span = allocation.bytes().detach();
    let is_imported = !find_or_default::<vk::ImportMemoryFdInfoKHR>(info.p_next).handle_type.is_empty();
    let is_exported = !find_or_default::<vk::ExportMemoryAllocateInfo>(info.p_next).handle_types.is_empty();
    memory::add(span, is_imported || is_exported);
    if !is_imported && !find_or_default::<vk::MemoryAllocateFlagsInfo>(info.p_next).flags.contains(ZERO_INITIALIZE) {
        unwritten::fill_allocation(span);
    }
}

pub unsafe fn swapchain_image(handle: vk::Image, memory: &DeviceMemory) {
    if sanitizer::watches_commands() {
        memory::add(memory.bytes().detach(), false);
        bound_image(handle);
    }
}

pub unsafe fn bound_buffer(handle: vk::Buffer) {
    if SETTINGS.check {
        memory::bind(handle.as_raw(), Resident::Buffer(handle.get().name.clone(), handle.get().span()));
    }
}

pub unsafe fn bound_image(handle: vk::Image) {
    if SETTINGS.check {
        memory::bind(handle.as_raw(), Resident::Image(handle.get().clone()));
    }
}

/// A buffer is tracked from when a shader could first reach it. Gives its serial number.
pub unsafe fn buffer(handle: vk::Buffer) -> u32 {
    track(|live| {
        handle.optional().map_or(0, |buffer| live.add(handle.as_raw(), Noun::Buffer, &buffer.name, buffer.span()))
    })
}

pub unsafe fn buffer_view(view: vk::BufferView, of: vk::Buffer) {
    let parent = buffer(of);
    track(|live| live.add(view.as_raw(), Noun::View(parent), &Name::default(), Span::default()));
}

/// An image is tracked from when a descriptor could first lead to it. Gives its serial number.
unsafe fn image(handle: vk::Image) -> u32 {
    track(|live| live.add(handle.as_raw(), Noun::Image, &handle.get().name, handle.get().surface(0, 0).span))
}

pub unsafe fn image_view(view: vk::ImageView, of: vk::Image) {
    let parent = image(of);
    track(|live| live.add(view.as_raw(), Noun::View(parent), &Name::default(), Span::default()));
}

pub unsafe fn sampler(handle: vk::Sampler) {
    if SETTINGS.check {
        LIVE.write().add_sampler(handle.as_raw(), *handle.get());
    }
}

pub fn destroyed(handle: u64) {
    if SETTINGS.check {
        LIVE.write().destroy(handle);
        memory::unbind(handle);
        order().destroy(handle);
    }
}

fn stamped(mut bytes: DescriptorBytes, kind: Type, serial: impl FnOnce() -> u32) -> DescriptorBytes {
    if let Some(place) = Stamp::place(kind).filter(|_| SETTINGS.check) {
        bytes[place..place + 4].copy_from_slice(&Stamp { kind, serial: serial() }.pack().to_ne_bytes());
    }
    bytes
}

unsafe fn image_serial(source: *const u8) -> u32 {
    LIVE.read().serial(source.cast::<vk::DescriptorImageInfo>().read_unaligned().image_view.as_raw())
}

/// Stamps a descriptor that was made from an element of a descriptor update.
pub unsafe fn written(bytes: DescriptorBytes, kind: Type, source: *const u8) -> DescriptorBytes {
    stamped(bytes, kind, || match kind {
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
            LIVE.read().serial(source.cast::<u64>().read_unaligned())
        }
        _ if Stamp::place(kind) == Some(Stamp::IN_IMAGE) => image_serial(source),
        _ => buffer(source.cast::<vk::DescriptorBufferInfo>().read_unaligned().buffer),
    })
}

/// Stamps a descriptor for a descriptor buffer.
pub unsafe fn fetched(
    bytes: DescriptorBytes,
    kind: Type,
    source: *const vk::DescriptorAddressInfoEXT,
) -> DescriptorBytes {
    stamped(bytes, kind, || match kind {
        _ if source.is_null() => 0,
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER | Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => {
            LIVE.read().buffer_at((*source).address, (*source).range).map_or(0, |buffer| buffer.0)
        }
        _ => image_serial(source.cast()),
    })
}

/// Stamps a descriptor of a buffer or a texel buffer for a heap. A null one has the address 0.
pub fn of_address(bytes: DescriptorBytes, kind: Type, address: u64, size: u64) -> DescriptorBytes {
    stamped(bytes, kind, || LIVE.read().buffer_at(address, size).map_or(0, |buffer| buffer.0))
}

/// Stamps a descriptor for a heap, which has no view.
pub unsafe fn of_image(bytes: DescriptorBytes, kind: Type, handle: vk::Image) -> DescriptorBytes {
    stamped(bytes, kind, || image(handle))
}
