//! Buffers, images, their views and their memory.

use super::prelude::*;
use crate::device::memory_types::{image_requirements, requirements};
use crate::format::{Format, FormatRef};
use crate::newer::DeviceAddressRange;
use crate::object::sampler::swizzle;
use crate::resource::{Buffer, BufferView, Image, ImageInfo, ImageView, Span, ViewInfo};

pub fn known_format(format: vk::Format) -> Result<FormatRef> {
    Format::get(format).ok_or_else(|| {
        fault!("the format {format:?} is not supported");
        vk::Result::ERROR_FORMAT_NOT_SUPPORTED
    })
}

/// Empty for a null buffer.
pub unsafe fn buffer_range(buffer: vk::Buffer, offset: u64, size: u64) -> Span {
    buffer.optional().map(|buffer| buffer.span().slice(offset, size)).unwrap_or_default()
}

pub unsafe fn buffer_from(buffer: vk::Buffer, offset: u64) -> Span {
    buffer_range(buffer, offset, vk::WHOLE_SIZE)
}

/// Empty for a null address.
pub unsafe fn address_range(range: DeviceAddressRange) -> Span {
    Span::at_address(range.address, range.size)
}

fn is_sparse(info: &vk::BufferCreateInfo) -> bool {
    info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING)
}

pub unsafe fn create_buffer(
    _: vk::Device,
    info: &vk::BufferCreateInfo,
    allocator: Allocator,
    out: &mut vk::Buffer,
) -> Result {
    create(allocator, out, Buffer::new(info.size, is_sparse(info))?)
}

pub unsafe fn create_buffer_view(
    _: vk::Device,
    info: &vk::BufferViewCreateInfo,
    allocator: Allocator,
    out: &mut vk::BufferView,
) -> Result {
    // Zink asks for views without a format, and crashes on an error. An empty view reads as zero.
    let view = match known_format(info.format) {
        Ok(format) => BufferView::new(buffer_range(info.buffer, info.offset, info.range), format),
        Err(_) => BufferView::new(buffer_range(info.buffer, info.offset, 0), Format::of(vk::Format::R8G8B8A8_UNORM)),
    };
    create(allocator, out, view).map(|()| super::tracking::buffer_view(*out, info.buffer))
}

pub unsafe fn get_buffer_device_address(_: vk::Device, info: &vk::BufferDeviceAddressInfo) -> u64 {
    super::tracking::buffer(info.buffer);
    info.buffer.get().span().address()
}

/// Zero says that an address cannot be replayed.
pub fn no_capture_address() -> u64 {
    0
}

pub fn no_capture_data() -> Result {
    Err(vk::Result::ERROR_FEATURE_NOT_PRESENT)
}

pub fn image_info(info: &vk::ImageCreateInfo) -> Result<ImageInfo> {
    Ok(ImageInfo {
        kind: info.image_type,
        format: known_format(info.format)?,
        extent: [info.extent.width, info.extent.height, info.extent.depth],
        levels: info.mip_levels,
        layers: info.array_layers,
        samples: info.samples.as_raw().max(1),
        linear: info.tiling == vk::ImageTiling::LINEAR,
        flags: info.flags,
    })
}

pub unsafe fn create_image(
    _: vk::Device,
    info: &vk::ImageCreateInfo,
    allocator: Allocator,
    out: &mut vk::Image,
) -> Result {
    create(allocator, out, Arc::new(Image::new(image_info(info)?)?))
}

pub unsafe fn view_info(info: &vk::ImageViewCreateInfo) -> Result<ViewInfo> {
    let conversion = find_or_default::<vk::SamplerYcbcrConversionInfo>(info.p_next).conversion.optional();
    Ok(ViewInfo {
        kind: info.view_type,
        format: known_format(info.format)?,
        swizzle: conversion.map_or(swizzle(info.components), |conversion| conversion.swizzle),
        range: info.subresource_range,
        slices: find::<vk::ImageViewSlicedCreateInfoEXT>(info.p_next).map(|it| (it.slice_offset, it.slice_count)),
        min_lod: find_or_default::<vk::ImageViewMinLodCreateInfoEXT>(info.p_next).min_lod,
        ycbcr: conversion.map(|conversion| conversion.params),
    })
}

pub unsafe fn create_image_view(
    _: vk::Device,
    info: &vk::ImageViewCreateInfo,
    allocator: Allocator,
    out: &mut vk::ImageView,
) -> Result {
    create(allocator, out, Arc::new(ImageView::new(info.image.get().clone(), view_info(info)?)))
        .map(|()| super::tracking::image_view(*out, info.image))
}

unsafe fn write_layout(image: &ImageInfo, subresource: &vk::ImageSubresource2KHR, out: &mut vk::SubresourceLayout2KHR) {
    let layout = image.subresource_layout(&subresource.image_subresource);
    out.subresource_layout = layout;
    fill(out.p_next, |out: &mut vk::SubresourceHostMemcpySizeEXT| out.size = layout.size);
}

pub unsafe fn get_image_subresource_layout(
    _: vk::Device,
    image: vk::Image,
    subresource: &vk::ImageSubresource,
    out: &mut vk::SubresourceLayout,
) {
    *out = image.get().info.subresource_layout(subresource);
}

pub unsafe fn get_image_subresource_layout2(
    _: vk::Device,
    image: vk::Image,
    subresource: &vk::ImageSubresource2KHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    write_layout(&image.get().info, subresource, out);
}

pub unsafe fn get_device_image_subresource_layout(
    _: vk::Device,
    info: &vk::DeviceImageSubresourceInfoKHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    if let Ok(image) = image_info(&*info.p_create_info) {
        write_layout(&image, &*info.p_subresource, out);
    }
}

unsafe fn write_requirements(requirements: vk::MemoryRequirements, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements;
    fill(out.p_next, |out: &mut vk::MemoryDedicatedRequirements| {
        (out.prefers_dedicated_allocation, out.requires_dedicated_allocation) = (vk::FALSE, vk::FALSE)
    });
}

fn buffer_requirements(buffer: &Buffer) -> vk::MemoryRequirements {
    requirements(buffer.size, buffer.sparse.is_some())
}

pub unsafe fn get_buffer_memory_requirements(_: vk::Device, buffer: vk::Buffer, out: &mut vk::MemoryRequirements) {
    *out = buffer_requirements(buffer.get());
}

pub unsafe fn get_buffer_memory_requirements2(
    _: vk::Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    write_requirements(buffer_requirements(info.buffer.get()), out);
}

pub unsafe fn get_device_buffer_memory_requirements(
    _: vk::Device,
    info: &vk::DeviceBufferMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    write_requirements(requirements((*info.p_create_info).size, is_sparse(&*info.p_create_info)), out);
}

pub unsafe fn get_image_memory_requirements(_: vk::Device, image: vk::Image, out: &mut vk::MemoryRequirements) {
    *out = image_requirements(&image.get().info, Default::default(), |plane| image.get().plane_size(plane));
}

pub unsafe fn get_image_memory_requirements2(
    _: vk::Device,
    info: &vk::ImageMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    let aspect = find_or_default::<vk::ImagePlaneMemoryRequirementsInfo>(info.p_next).plane_aspect;
    let image = info.image.get();
    write_requirements(image_requirements(&image.info, aspect, |plane| image.plane_size(plane)), out);
}

pub unsafe fn get_device_image_memory_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    let found = image_info(&*info.p_create_info)
        .map(|image| image_requirements(&image, info.plane_aspect, |plane| image.plane_size(plane)));
    write_requirements(found.unwrap_or_default(), out);
}

/// What a resource that is not sparse is bound to.
unsafe fn memory_from(memory: vk::DeviceMemory, offset: u64) -> Span {
    // Vulkan promises nothing of bytes that such a resource shares with a sparse one, so those need not be in place.
    memory.get().expose();
    memory.get().bytes().from(offset).detach()
}

pub unsafe fn bind_buffer_memory(_: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> Result {
    buffer.get().bind(memory_from(memory, offset));
    super::tracking::bound_buffer(buffer);
    Ok(())
}

unsafe fn report_bound(chain: *const c_void) {
    if let Some(status) = find::<vk::BindMemoryStatusKHR>(chain) {
        *status.p_result = vk::Result::SUCCESS;
    }
}

pub unsafe fn bind_buffer_memory2(device: vk::Device, count: u32, infos: *const vk::BindBufferMemoryInfo) -> Result {
    for info in slice(infos, count) {
        bind_buffer_memory(device, info.buffer, info.memory, info.memory_offset)?;
        report_bound(info.p_next);
    }
    Ok(())
}

pub unsafe fn bind_image_memory(
    device: vk::Device,
    image: vk::Image,
    memory: vk::DeviceMemory,
    memory_offset: u64,
) -> Result {
    bind_image_memory2(device, 1, &vk::BindImageMemoryInfo { image, memory, memory_offset, ..Default::default() })
}

pub unsafe fn bind_image_memory2(_: vk::Device, count: u32, infos: *const vk::BindImageMemoryInfo) -> Result {
    for info in slice(infos, count) {
        let image = info.image.get();
        let shared = find_or_default::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
        let memory = match shared.swapchain.optional() {
            Some(owner) => owner.swapchain.images[shared.image_index as usize].1.bytes().detach(),
            None => memory_from(info.memory, info.memory_offset),
        };
        let plane = find::<vk::BindImagePlaneMemoryInfo>(info.p_next).filter(|_| image.info.is_disjoint());
        image.bind(plane.map(|plane| image.info.plane_of(plane.plane_aspect)), memory);
        super::tracking::bound_image(info.image);
        report_bound(info.p_next);
    }
    Ok(())
}
