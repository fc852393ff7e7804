//! Draws, dispatches, their buffers, conditional rendering and transform feedback.

use super::prelude::*;
use super::resources::{buffer_from, buffer_range};
use crate::render::{Draw, MAX_FEEDBACK_BUFFERS, StateChange, bind_index_buffer};
use crate::resource::Span;
use std::ptr::null;

pub unsafe fn cmd_bind_index_buffer(buffer: vk::CommandBuffer, indices: vk::Buffer, offset: u64, kind: vk::IndexType) {
    cmd_bind_index_buffer2(buffer, indices, offset, vk::WHOLE_SIZE, kind);
}

pub unsafe fn cmd_bind_index_buffer2(
    buffer: vk::CommandBuffer,
    indices: vk::Buffer,
    offset: u64,
    size: u64,
    kind: vk::IndexType,
) {
    buffer.get_mut().change(bind_index_buffer(buffer_range(indices, offset, size), kind));
}

pub unsafe fn cmd_set_primitive_restart_index(buffer: vk::CommandBuffer, index: u32) {
    buffer.get_mut().change([StateChange::RestartIndex(index)]);
}

/// Each range with its binding. Offsets and sizes may be null.
unsafe fn ranges(
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
) -> impl Iterator<Item = (usize, Span)> {
    slice(buffers, count).iter().enumerate().map(move |(place, &buffer)| {
        let offset = slice(offsets, count).get(place);
        let size = slice(sizes, count).get(place);
        (first as usize + place, buffer_range(buffer, *offset.unwrap_or(&0), *size.unwrap_or(&vk::WHOLE_SIZE)))
    })
}

pub unsafe fn cmd_bind_vertex_buffers(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    cmd_bind_vertex_buffers2(buffer, first, count, buffers, offsets, null(), null());
}

pub unsafe fn cmd_bind_vertex_buffers2(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
    strides: *const u64,
) {
    buffer.get_mut().change(
        ranges(first, count, buffers, offsets, sizes).map(|(binding, span)| StateChange::VertexBuffer(binding, span)),
    );
    buffer.get_mut().change(
        (first as usize..)
            .zip(slice(strides, count))
            .map(|(binding, &stride)| StateChange::VertexStride(binding, stride as u32)),
    );
}

pub unsafe fn cmd_draw(buffer: vk::CommandBuffer, count: u32, instances: u32, first: u32, first_instance: u32) {
    buffer.get_mut().push(Command::Draw(Draw {
        count,
        first,
        vertex_offset: None,
        instances,
        first_instance,
        draw_index: 0,
    }));
}

pub unsafe fn cmd_draw_indexed(
    buffer: vk::CommandBuffer,
    count: u32,
    instances: u32,
    first: u32,
    offset: i32,
    first_instance: u32,
) {
    buffer.get_mut().push(Command::Draw(Draw {
        count,
        first,
        vertex_offset: Some(offset),
        instances,
        first_instance,
        draw_index: 0,
    }));
}

/// Records a multi-draw as an indirect one. `arguments` gives the words of each indirect command.
unsafe fn draw_many<const WORDS: usize>(
    buffer: vk::CommandBuffer,
    indexed: bool,
    count: u32,
    arguments: impl Fn(usize) -> [u32; WORDS],
) {
    let stride = size_of::<[u32; WORDS]>();
    let stored = buffer.get_mut().allocate(u64::from(count) * stride as u64).detach();
    for number in 0..count as usize {
        stored.write(number * stride, arguments(number));
    }
    let stride = stride as u32;
    buffer.get_mut().push(Command::DrawIndirect { indexed, arguments: stored, stride, max_count: count, count: None });
}

pub unsafe fn cmd_draw_multi(
    buffer: vk::CommandBuffer,
    count: u32,
    infos: *const vk::MultiDrawInfoEXT,
    instances: u32,
    first_instance: u32,
    stride: u32,
) {
    draw_many(buffer, false, count, |number| {
        let info = infos.byte_add(number * stride as usize).read();
        [info.vertex_count, instances, info.first_vertex, first_instance]
    });
}

pub unsafe fn cmd_draw_multi_indexed(
    buffer: vk::CommandBuffer,
    count: u32,
    infos: *const vk::MultiDrawIndexedInfoEXT,
    instances: u32,
    first_instance: u32,
    stride: u32,
    offset: Option<&i32>,
) {
    draw_many(buffer, true, count, |number| {
        let info = infos.byte_add(number * stride as usize);
        let vertex_offset = offset.copied().unwrap_or_else(|| (*info).vertex_offset);
        [(*info).index_count, instances, (*info).first_index, vertex_offset.cast_unsigned(), first_instance]
    });
}

pub unsafe fn cmd_draw_indirect<const INDEXED: bool>(
    buffer: vk::CommandBuffer,
    arguments: vk::Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) {
    cmd_draw_indirect_count::<INDEXED>(buffer, arguments, offset, vk::Buffer::null(), 0, count, stride);
}

pub unsafe fn cmd_draw_indirect_count<const INDEXED: bool>(
    buffer: vk::CommandBuffer,
    arguments: vk::Buffer,
    offset: u64,
    count: vk::Buffer,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    let count = count.optional().map(|count| Box::new(count.span().from(count_offset)));
    buffer.get_mut().push(Command::DrawIndirect {
        indexed: INDEXED,
        arguments: buffer_from(arguments, offset),
        stride,
        max_count,
        count,
    });
}

pub unsafe fn cmd_draw_indirect_byte_count(
    buffer: vk::CommandBuffer,
    instances: u32,
    first_instance: u32,
    counter: vk::Buffer,
    counter_offset: u64,
    offset: u32,
    stride: u32,
) {
    let draw = Draw { count: 0, first: 0, vertex_offset: None, instances, first_instance, draw_index: 0 };
    buffer.get_mut().push(Command::DrawByteCount {
        draw: Box::new(draw),
        counter: buffer_from(counter, counter_offset),
        offset,
        stride,
    });
}

pub unsafe fn cmd_dispatch(buffer: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    cmd_dispatch_base(buffer, 0, 0, 0, x, y, z);
}

pub unsafe fn cmd_dispatch_base(
    buffer: vk::CommandBuffer,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    buffer.get_mut().push(Command::Dispatch { base: [base_x, base_y, base_z], count: [x, y, z] });
}

pub unsafe fn cmd_dispatch_indirect(buffer: vk::CommandBuffer, arguments: vk::Buffer, offset: u64) {
    buffer.get_mut().push(Command::DispatchIndirect(buffer_from(arguments, offset)));
}

pub unsafe fn cmd_begin_conditional_rendering(buffer: vk::CommandBuffer, info: &vk::ConditionalRenderingBeginInfoEXT) {
    let inverted = info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
    buffer.get_mut().push(Command::BeginCondition { predicate: buffer_from(info.buffer, info.offset), inverted });
}

pub unsafe fn cmd_end_conditional_rendering(buffer: vk::CommandBuffer) {
    buffer.get_mut().push(Command::EndCondition);
}

pub unsafe fn cmd_bind_transform_feedback_buffers(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
) {
    buffer.get_mut().change(
        ranges(first, count, buffers, offsets, sizes).map(|(binding, span)| StateChange::FeedbackBuffer(binding, span)),
    );
}

unsafe fn counters(
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) -> Box<[Span; MAX_FEEDBACK_BUFFERS]> {
    let mut counters = Box::<[Span; MAX_FEEDBACK_BUFFERS]>::default();
    for (binding, span) in ranges(first, count, buffers, offsets, null()) {
        counters[binding] = span;
    }
    counters
}

pub unsafe fn cmd_begin_transform_feedback(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    buffer.get_mut().push(Command::BeginFeedback(counters(first, count, buffers, offsets)));
}

pub unsafe fn cmd_end_transform_feedback(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    buffer.get_mut().push(Command::EndFeedback(counters(first, count, buffers, offsets)));
}
