//! Clear and copy commands, and copies on the host.

use super::prelude::*;
use super::resources::{buffer_from, buffer_range};
use super::stash::store;
use crate::newer::{CopyMemoryIndirectInfo, CopyMemoryToImageIndirectInfo, StridedDeviceAddressRange};
use crate::object::note::TransferKind;
use crate::object::region::{self, Corner, Rows};
use crate::resource::{Image, Span};
use crate::transfer;
use crate::transfer::{ImageTransfer, Transfer};

pub unsafe fn cmd_clear_color_image(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    value: &vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    buffer.get_mut().transfer(
        TransferKind::clear("vkCmdClearColorImage"),
        slice(ranges, count).iter().flat_map(|&range| region::clear(image.get(), range, value.uint32)),
    );
}

pub unsafe fn cmd_clear_depth_stencil_image(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    value: &vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    let words = [value.depth.to_bits(), value.stencil, 0, 0];
    let clears = slice(ranges, count).iter().flat_map(|&range| region::clear(image.get(), range, words));
    buffer.get_mut().transfer(TransferKind::clear("vkCmdClearDepthStencilImage"), clears);
}

pub unsafe fn cmd_fill_buffer(buffer: vk::CommandBuffer, target: vk::Buffer, offset: u64, size: u64, word: u32) {
    buffer.get_mut().transfer(
        TransferKind::clear("vkCmdFillBuffer"),
        [Transfer::fill_words(buffer_range(target, offset, size), word)],
    );
}

pub unsafe fn cmd_update_buffer(
    buffer: vk::CommandBuffer,
    target: vk::Buffer,
    offset: u64,
    size: u64,
    data: *const c_void,
) {
    let source = store(buffer, bytes(data, size as usize));
    buffer.get_mut().transfer(
        TransferKind::update("vkCmdUpdateBuffer"),
        [Transfer::CopyBytes { source, target: buffer_range(target, offset, size) }],
    );
}

pub unsafe fn corner<'a>(image: vk::Image, layers: vk::ImageSubresourceLayers, offset: vk::Offset3D) -> Corner<'a> {
    Corner { image: image.get(), layers, offset }
}

// The regions of both versions of a command have the same members.

macro_rules! copy_bytes {
    ($source:expr, $target:expr, $regions:expr) => {
        $regions.iter().map(|part| Transfer::CopyBytes {
            source: buffer_range($source, part.src_offset, part.size),
            target: buffer_range($target, part.dst_offset, part.size),
        })
    };
}

macro_rules! between_images {
    ($lower:path, $source:expr, $target:expr, $regions:expr) => {
        $regions.iter().map(|part| {
            let source = corner($source, part.src_subresource, part.src_offset);
            let target = corner($target, part.dst_subresource, part.dst_offset);
            $lower(source, target, part.extent)
        })
    };
}

macro_rules! buffer_and_image {
    ($buffer:expr, $image:expr, $regions:expr) => {
        $regions.iter().map(|part| {
            let rows = Rows {
                span: buffer_from($buffer, part.buffer_offset),
                row_length: part.buffer_row_length,
                image_height: part.buffer_image_height,
            };
            (rows, corner($image, part.image_subresource, part.image_offset), part.image_extent)
        })
    };
}

pub unsafe fn cmd_copy_buffer(
    buffer: vk::CommandBuffer,
    source: vk::Buffer,
    target: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    buffer
        .get_mut()
        .transfer(TransferKind::copy("vkCmdCopyBuffer"), copy_bytes!(source, target, slice(regions, count)));
}

pub unsafe fn cmd_copy_buffer2(buffer: vk::CommandBuffer, info: &vk::CopyBufferInfo2) {
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyBuffer"),
        copy_bytes!(info.src_buffer, info.dst_buffer, slice(info.p_regions, info.region_count)),
    );
}

pub unsafe fn cmd_copy_image(
    buffer: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    target: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageCopy,
) {
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyImage"),
        between_images!(region::copy, source, target, slice(regions, count)).flatten(),
    );
}

pub unsafe fn cmd_copy_image2(buffer: vk::CommandBuffer, info: &vk::CopyImageInfo2) {
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyImage"),
        between_images!(region::copy, info.src_image, info.dst_image, slice(info.p_regions, info.region_count))
            .flatten(),
    );
}

pub unsafe fn cmd_resolve_image(
    buffer: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    target: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageResolve,
) {
    let resolve = |from, to, size| region::resolve(from, to, size, None);
    buffer
        .get_mut()
        .transfer(TransferKind::RESOLVE, between_images!(resolve, source, target, slice(regions, count)).flatten());
}

pub unsafe fn cmd_resolve_image2(buffer: vk::CommandBuffer, info: &vk::ResolveImageInfo2) {
    let modes =
        find::<crate::newer::ResolveImageModeInfo>(info.p_next).map(|it| [it.resolve_mode, it.stencil_resolve_mode]);
    let (resolve, regions) =
        (|from, to, size| region::resolve(from, to, size, modes), slice(info.p_regions, info.region_count));
    buffer
        .get_mut()
        .transfer(TransferKind::RESOLVE, between_images!(resolve, info.src_image, info.dst_image, regions).flatten());
}

pub unsafe fn cmd_copy_buffer_to_image(
    buffer: vk::CommandBuffer,
    source: vk::Buffer,
    target: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let parts = buffer_and_image!(source, target, slice(regions, count));
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyBufferToImage"),
        parts.flat_map(|(rows, start, size)| region::upload(rows, start, size)),
    );
}

pub unsafe fn cmd_copy_buffer_to_image2(buffer: vk::CommandBuffer, info: &vk::CopyBufferToImageInfo2) {
    let parts = buffer_and_image!(info.src_buffer, info.dst_image, slice(info.p_regions, info.region_count));
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyBufferToImage"),
        parts.flat_map(|(rows, start, size)| region::upload(rows, start, size)),
    );
}

pub unsafe fn cmd_copy_image_to_buffer(
    buffer: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    target: vk::Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let parts = buffer_and_image!(target, source, slice(regions, count));
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyImageToBuffer"),
        parts.flat_map(|(rows, start, size)| region::download(start, rows, size)),
    );
}

pub unsafe fn cmd_copy_image_to_buffer2(buffer: vk::CommandBuffer, info: &vk::CopyImageToBufferInfo2) {
    let parts = buffer_and_image!(info.dst_buffer, info.src_image, slice(info.p_regions, info.region_count));
    buffer.get_mut().transfer(
        TransferKind::copy("vkCmdCopyImageToBuffer"),
        parts.flat_map(|(rows, start, size)| region::download(start, rows, size)),
    );
}

unsafe fn copy_indirect(
    buffer: vk::CommandBuffer,
    list: StridedDeviceAddressRange,
    count: u32,
    image: Option<&Arc<Image>>,
) {
    let all = Span::at_address(list.address, list.size);
    buffer.get_mut().extend(
        (0..count.into()).map(|number: u64| Command::CopyIndirect(all.from(number * list.stride), image.cloned())),
    );
}

pub unsafe fn cmd_copy_memory_indirect(buffer: vk::CommandBuffer, info: &CopyMemoryIndirectInfo) {
    copy_indirect(buffer, info.copy_address_range, info.copy_count, None);
}

pub unsafe fn cmd_copy_memory_to_image_indirect(buffer: vk::CommandBuffer, info: &CopyMemoryToImageIndirectInfo) {
    copy_indirect(buffer, info.copy_address_range, info.copy_count, Some(info.dst_image.get()));
}

pub unsafe fn cmd_blit_image(
    buffer: vk::CommandBuffer,
    src_image: vk::Image,
    _: vk::ImageLayout,
    dst_image: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) {
    let widen = |&vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets }: &vk::ImageBlit| {
        vk::ImageBlit2 { src_subresource, src_offsets, dst_subresource, dst_offsets, ..Default::default() }
    };
    let regions: smallvec::SmallVec<[_; 1]> = slice(regions, count).iter().map(widen).collect();
    let info = vk::BlitImageInfo2 { src_image, dst_image, filter, ..Default::default() };
    cmd_blit_image2(buffer, &info.regions(&regions));
}

pub unsafe fn cmd_blit_image2(buffer: vk::CommandBuffer, info: &vk::BlitImageInfo2) {
    let linear = info.filter == vk::Filter::LINEAR;
    let blit = |part| region::blit(info.src_image.get(), info.dst_image.get(), part, linear);
    buffer.get_mut().transfer(TransferKind::BLIT, slice(info.p_regions, info.region_count).iter().flat_map(blit));
}

unsafe fn run_on_host(device: vk::Device, transfers: impl Iterator<Item = ImageTransfer>) -> Result {
    for operation in transfers {
        transfer::run_on_images(&device.get().engine, &operation);
    }
    Ok(())
}

/// The region alone bounds host memory. What `VK_HOST_IMAGE_COPY_MEMCPY_BIT` copies is opaque, so packed rows serve.
unsafe fn host_rows(start: *const c_void, row_length: u32, image_height: u32) -> Rows {
    Rows { span: host_span(start, isize::MAX as usize), row_length, image_height }
}

pub unsafe fn copy_memory_to_image(device: vk::Device, info: &vk::CopyMemoryToImageInfoEXT) -> Result {
    let transfers = slice(info.p_regions, info.region_count).iter().flat_map(|part| {
        let rows = host_rows(part.p_host_pointer, part.memory_row_length, part.memory_image_height);
        region::upload(rows, corner(info.dst_image, part.image_subresource, part.image_offset), part.image_extent)
    });
    run_on_host(device, transfers)
}

pub unsafe fn copy_image_to_memory(device: vk::Device, info: &vk::CopyImageToMemoryInfoEXT) -> Result {
    let transfers = slice(info.p_regions, info.region_count).iter().flat_map(|part| {
        let rows = host_rows(part.p_host_pointer, part.memory_row_length, part.memory_image_height);
        region::download(corner(info.src_image, part.image_subresource, part.image_offset), rows, part.image_extent)
    });
    run_on_host(device, transfers)
}

pub unsafe fn copy_image_to_image(device: vk::Device, info: &vk::CopyImageToImageInfoEXT) -> Result {
    run_on_host(
        device,
        between_images!(region::copy, info.src_image, info.dst_image, slice(info.p_regions, info.region_count))
            .flatten(),
    )
}

/// All layouts are the same.
pub unsafe fn transition_image_layout(_: vk::Device, _: u32, _: *const vk::HostImageLayoutTransitionInfoEXT) -> Result {
    Ok(())
}
