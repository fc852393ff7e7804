//! Tells the sanitizer about objects, and stamps descriptors for it. Without `VKILN_CHECK`, none of this does anything.

use super::prelude::*;
use crate::name::Name;
use crate::object::descriptor_set::DescriptorBytes;
use crate::resource::Span;
use crate::sanitizer::live::{LIVE, Live, Noun, Stamp};
use crate::settings::SETTINGS;
use vk::{DescriptorType as Type, Handle as _};

fn track(change: impl FnOnce(&mut Live) -> u32) -> u32 {
    if SETTINGS.check { change(&mut LIVE.write()) } else { 0 }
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

pub unsafe fn image_view(view: vk::ImageView, of: vk::Image) {
    track(|live| {
        let parent = live.add(of.as_raw(), Noun::Image, &of.get().name, of.get().surface(0, 0).span);
        live.add(view.as_raw(), Noun::View(parent), &Name::default(), Span::default())
    });
}

pub unsafe fn sampler(handle: vk::Sampler) {
    if SETTINGS.check {
        LIVE.write().add_sampler(handle.as_raw(), *handle.get());
    }
}

pub fn destroyed(handle: u64) {
    if SETTINGS.check {
        LIVE.write().destroy(handle);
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
