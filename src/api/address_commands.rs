//! The commands that take device addresses where older ones take buffers. Both record the same.

use super::copies::corner;
use super::prelude::*;
use super::resources::address_range;
use super::stash::store;
use crate::newer::*;
use crate::object::note::TransferKind;
use crate::object::region::{self, Corner, Rows};
use crate::render::{Draw, MAX_FEEDBACK_BUFFERS, StateChange, bind_index_buffer};
use crate::resource::Span;
use crate::resource::acceleration::AccelerationStructure;
use crate::transfer::Transfer;
use vk::Handle as _;

unsafe fn strided_range(range: StridedDeviceAddressRange) -> Span {
    Span::at_address(range.address, range.size)
}

pub unsafe fn cmd_bind_index_buffer3(buffer: vk::CommandBuffer, info: &BindIndexBuffer3Info) {
    buffer.get_mut().change(bind_index_buffer(address_range(info.address_range), info.index_type));
}

pub unsafe fn cmd_bind_vertex_buffers3(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    infos: *const BindVertexBuffer3Info,
) {
    for (binding, info) in (first as usize..).zip(slice(infos, count)) {
        buffer.get_mut().change([StateChange::VertexBuffer(binding, strided_range(info.address_range))]);
        if info.set_stride != vk::FALSE {
            buffer.get_mut().change([StateChange::VertexStride(binding, info.address_range.stride as u32)]);
        }
    }
}

pub unsafe fn cmd_draw_indirect2<const INDEXED: bool>(buffer: vk::CommandBuffer, info: &DrawIndirect2Info) {
    buffer.get_mut().push(Command::DrawIndirect {
        indexed: INDEXED,
        arguments: strided_range(info.address_range),
        stride: info.address_range.stride as u32,
        max_count: info.draw_count,
        count: None,
    });
}

pub unsafe fn cmd_draw_indirect_count2<const INDEXED: bool>(buffer: vk::CommandBuffer, info: &DrawIndirectCount2Info) {
    buffer.get_mut().push(Command::DrawIndirect {
        indexed: INDEXED,
        arguments: strided_range(info.address_range),
        stride: info.address_range.stride as u32,
        max_count: info.max_draw_count,
        count: Some(Box::new(address_range(info.count_address_range))),
    });
}

pub unsafe fn cmd_draw_indirect_byte_count2(
    buffer: vk::CommandBuffer,
    instances: u32,
    first_instance: u32,
    counter: &BindTransformFeedbackBuffer2Info,
    offset: u32,
    stride: u32,
) {
    let draw = Draw { count: 0, first: 0, vertex_offset: None, instances, first_instance, draw_index: 0 };
    let counter = address_range(counter.address_range);
    buffer.get_mut().push(Command::DrawByteCount { draw: Box::new(draw), counter, offset, stride });
}

pub unsafe fn cmd_draw_mesh_tasks_indirect2(buffer: vk::CommandBuffer, info: &DrawIndirect2Info) {
    buffer.get_mut().push(Command::DrawMeshTasksIndirect {
        arguments: strided_range(info.address_range),
        stride: info.address_range.stride as u32,
        max_count: info.draw_count,
        count: None,
    });
}

pub unsafe fn cmd_draw_mesh_tasks_indirect_count2(buffer: vk::CommandBuffer, info: &DrawIndirectCount2Info) {
    buffer.get_mut().push(Command::DrawMeshTasksIndirect {
        arguments: strided_range(info.address_range),
        stride: info.address_range.stride as u32,
        max_count: info.max_draw_count,
        count: Some(Box::new(address_range(info.count_address_range))),
    });
}

pub unsafe fn cmd_dispatch_indirect2(buffer: vk::CommandBuffer, info: &DispatchIndirect2Info) {
    buffer.get_mut().push(Command::DispatchIndirect(address_range(info.address_range)));
}

pub unsafe fn cmd_begin_conditional_rendering2(buffer: vk::CommandBuffer, info: &ConditionalRenderingBeginInfo2) {
    let inverted = info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
    buffer.get_mut().push(Command::BeginCondition { predicate: address_range(info.address_range), inverted });
}

pub unsafe fn cmd_bind_transform_feedback_buffers2(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    infos: *const BindTransformFeedbackBuffer2Info,
) {
    for (binding, info) in (first as usize..).zip(slice(infos, count)) {
        buffer.get_mut().change([StateChange::FeedbackBuffer(binding, address_range(info.address_range))]);
    }
}

unsafe fn counters(first: u32, infos: &[BindTransformFeedbackBuffer2Info]) -> Box<[Span; MAX_FEEDBACK_BUFFERS]> {
    let mut counters = Box::<[Span; MAX_FEEDBACK_BUFFERS]>::default();
    for (counter, info) in counters.iter_mut().skip(first as usize).zip(infos) {
        *counter = address_range(info.address_range);
    }
    counters
}

pub unsafe fn cmd_begin_transform_feedback2(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    infos: *const BindTransformFeedbackBuffer2Info,
) {
    buffer.get_mut().push(Command::BeginFeedback(counters(first, slice(infos, count))));
}

pub unsafe fn cmd_end_transform_feedback2(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    infos: *const BindTransformFeedbackBuffer2Info,
) {
    buffer.get_mut().push(Command::EndFeedback(counters(first, slice(infos, count))));
}

pub unsafe fn cmd_copy_memory(buffer: vk::CommandBuffer, info: &CopyDeviceMemoryInfo) {
    let copies = slice(info.p_regions, info.region_count).iter().map(|part| Transfer::CopyBytes {
        source: address_range(part.src_range),
        target: address_range(part.dst_range).slice(0, part.src_range.size),
    });
    buffer.get_mut().transfer(TransferKind::copy("vkCmdCopyMemoryKHR"), copies);
}

unsafe fn both_sides<'a>(image: vk::Image, part: &DeviceMemoryImageCopy) -> (Rows, Corner<'a>) {
    let span = address_range(part.address_range);
    let rows = Rows { span, row_length: part.address_row_length, image_height: part.address_image_height };
    (rows, corner(image, part.image_subresource, part.image_offset))
}

pub unsafe fn cmd_copy_memory_to_image(buffer: vk::CommandBuffer, info: &CopyDeviceMemoryImageInfo) {
    let copies = slice(info.p_regions, info.region_count).iter().flat_map(|part| {
        let (rows, start) = both_sides(info.image, part);
        region::upload(rows, start, part.image_extent)
    });
    buffer.get_mut().transfer(TransferKind::copy("vkCmdCopyMemoryToImageKHR"), copies);
}

pub unsafe fn cmd_copy_image_to_memory(buffer: vk::CommandBuffer, info: &CopyDeviceMemoryImageInfo) {
    let copies = slice(info.p_regions, info.region_count).iter().flat_map(|part| {
        let (rows, start) = both_sides(info.image, part);
        region::download(start, rows, part.image_extent)
    });
    buffer.get_mut().transfer(TransferKind::copy("vkCmdCopyImageToMemoryKHR"), copies);
}

pub unsafe fn cmd_update_memory(
    buffer: vk::CommandBuffer,
    target: &DeviceAddressRange,
    _: AddressCommandFlags,
    size: u64,
    data: *const c_void,
) {
    let source = store(buffer, bytes(data, size as usize));
    let target = address_range(*target).slice(0, size);
    buffer.get_mut().transfer(TransferKind::update("vkCmdUpdateMemoryKHR"), [Transfer::CopyBytes { source, target }]);
}

pub unsafe fn cmd_fill_memory(
    buffer: vk::CommandBuffer,
    target: &DeviceAddressRange,
    _: AddressCommandFlags,
    word: u32,
) {
    buffer
        .get_mut()
        .transfer(TransferKind::clear("vkCmdFillMemoryKHR"), [Transfer::fill_words(address_range(*target), word)]);
}

pub unsafe fn cmd_copy_query_pool_results_to_memory(
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    target: &StridedDeviceAddressRange,
    _: AddressCommandFlags,
    flags: vk::QueryResultFlags,
) {
    buffer.get_mut().push(Command::CopyQueries {
        pool: pool.get().clone(),
        queries: first..first + count,
        target: Box::new(strided_range(*target)),
        stride: target.stride,
        flags,
    });
}

pub unsafe fn create_acceleration_structure2(
    _: vk::Device,
    info: &AccelerationStructureCreateInfo2,
    allocator: Allocator,
    out: &mut vk::AccelerationStructureKHR,
) -> Result {
    create(allocator, out, AccelerationStructure::new(vk::Buffer::null(), 0, info.address_range.size))?;
    // It has its bytes from now on, so it never asks for a buffer's.
    out.get().span(out.as_raw(), || address_range(info.address_range));
    Ok(())
}
