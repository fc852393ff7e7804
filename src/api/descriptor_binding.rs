//! Commands that bind descriptors and push constants.

use super::descriptor_sets::pipeline_layout;
use super::descriptor_updates::{write, write_entry};
use super::prelude::*;
use super::stash::store;
use crate::object::layout::SetLayout;
use crate::resource::Span;
use crate::routine::{BoundSet, PUSH_CONSTANT_BYTES};
use crate::spirv::BindPoint;
use vk::ShaderStageFlags as Stages;

fn stages_of(point: vk::PipelineBindPoint) -> Stages {
    BindPoint::from(point).flags()
}

/// A set of a pipeline layout that is given by handle, or else described in the chain.
unsafe fn set_layout(layout: vk::PipelineLayout, chain: *const c_void, number: u32) -> Arc<SetLayout> {
    let set = match layout.optional() {
        Some(layout) => layout.set(number).cloned(),
        None => find::<vk::PipelineLayoutCreateInfo>(chain)
            .and_then(|info| pipeline_layout(info.p_set_layouts, info.set_layout_count).set(number).cloned()),
    };
    set.unwrap_or_else(|| panic!("the pipeline layout has no set {number}"))
}

/// Binds bytes as a set that has no dynamic buffers.
pub unsafe fn bind_descriptors(buffer: vk::CommandBuffer, point: BindPoint, number: u32, descriptors: Span) {
    buffer.get_mut().push(Command::BindSet(point, number, BoundSet { descriptors, dynamic_offsets: Span::default() }));
}

pub unsafe fn cmd_bind_descriptor_sets(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    first_set: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    let info = vk::BindDescriptorSetsInfoKHR { stage_flags: stages_of(point), layout, first_set, ..Default::default() };
    cmd_bind_descriptor_sets2(
        buffer,
        &info.descriptor_sets(slice(sets, count)).dynamic_offsets(slice(offsets, offset_count)),
    );
}

pub unsafe fn cmd_bind_descriptor_sets2(buffer: vk::CommandBuffer, info: &vk::BindDescriptorSetsInfoKHR) {
    let mut offsets = store(buffer, bytemuck::cast_slice(slice(info.p_dynamic_offsets, info.dynamic_offset_count)));
    for (number, set) in (info.first_set..).zip(slice(info.p_descriptor_sets, info.descriptor_set_count)) {
        let Some(set) = set.optional() else { continue };
        let offset_bytes = 4 * u64::from(set.layout.dynamic_count);
        let descriptors = set.memory.bytes().detach();
        let bound = BoundSet { descriptors, dynamic_offsets: offsets.slice(0, offset_bytes) };
        for point in BindPoint::of_stages(info.stage_flags) {
            buffer.get_mut().push(Command::BindSet(point, number, bound));
        }
        offsets = offsets.from(offset_bytes);
    }
}

pub unsafe fn cmd_push_constants(
    buffer: vk::CommandBuffer,
    _: vk::PipelineLayout,
    stages: Stages,
    offset: u32,
    size: u32,
    values: *const c_void,
) {
    push_bytes(buffer, stages, offset, bytes(values, size as usize));
}

/// Records push constants or push data.
#[inline]
pub unsafe fn push_bytes(buffer: vk::CommandBuffer, stages: Stages, offset: u32, values: &[u8]) {
    if offset as usize + values.len() > PUSH_CONSTANT_BYTES {
        return fault!("ignoring push constants that reach past byte {PUSH_CONSTANT_BYTES}");
    }
    let values = store(buffer, values);
    buffer.get_mut().extend(BindPoint::of_stages(stages).map(|point| Command::PushConstants(point, offset, values)));
}

pub unsafe fn cmd_push_constants2(buffer: vk::CommandBuffer, info: &vk::PushConstantsInfoKHR) {
    cmd_push_constants(buffer, info.layout, info.stage_flags, info.offset, info.size, info.p_values);
}

pub unsafe fn cmd_push_descriptor_set(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    set: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) {
    let info = vk::PushDescriptorSetInfoKHR { stage_flags: stages_of(point), layout, set, ..Default::default() };
    cmd_push_descriptor_set2(buffer, &info.descriptor_writes(slice(writes, count)));
}

pub unsafe fn cmd_push_descriptor_set2(buffer: vk::CommandBuffer, info: &vk::PushDescriptorSetInfoKHR) {
    let layout = set_layout(info.layout, info.p_next, info.set);
    for point in BindPoint::of_stages(info.stage_flags) {
        let set = buffer.get_mut().push_set(point, &layout);
        for update in slice(info.p_descriptor_writes, info.descriptor_write_count) {
            write(set, update);
        }
        bind_descriptors(buffer, point, info.set, set.bytes.detach());
    }
}

pub unsafe fn cmd_push_descriptor_set_with_template(
    buffer: vk::CommandBuffer,
    descriptor_update_template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    set: u32,
    p_data: *const c_void,
) {
    cmd_push_descriptor_set_with_template2(
        buffer,
        &vk::PushDescriptorSetWithTemplateInfoKHR {
            descriptor_update_template,
            layout,
            set,
            p_data,
            ..Default::default()
        },
    );
}

pub unsafe fn cmd_push_descriptor_set_with_template2(
    buffer: vk::CommandBuffer,
    info: &vk::PushDescriptorSetWithTemplateInfoKHR,
) {
    let template = info.descriptor_update_template.get();
    let layout = set_layout(info.layout, info.p_next, info.set);
    for point in BindPoint::of_stages(stages_of(template.bind_point)) {
        let set = buffer.get_mut().push_set(point, &layout);
        for entry in &template.entries {
            write_entry(set, entry, info.p_data);
        }
        bind_descriptors(buffer, point, info.set, set.bytes.detach());
    }
}

pub unsafe fn cmd_bind_descriptor_buffers(
    buffer: vk::CommandBuffer,
    count: u32,
    infos: *const vk::DescriptorBufferBindingInfoEXT,
) {
    for (address, info) in buffer.get_mut().descriptor_buffers.iter_mut().zip(slice(infos, count)) {
        *address = info.address;
    }
}

pub unsafe fn cmd_set_descriptor_buffer_offsets(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    first_set: u32,
    count: u32,
    indices: *const u32,
    offsets: *const u64,
) {
    let info = vk::SetDescriptorBufferOffsetsInfoEXT {
        stage_flags: stages_of(point),
        layout,
        first_set,
        ..Default::default()
    };
    cmd_set_descriptor_buffer_offsets2(
        buffer,
        &info.buffer_indices(slice(indices, count)).offsets(slice(offsets, count)),
    );
}

pub unsafe fn cmd_set_descriptor_buffer_offsets2(
    buffer: vk::CommandBuffer,
    info: &vk::SetDescriptorBufferOffsetsInfoEXT,
) {
    let places = slice(info.p_buffer_indices, info.set_count).iter().zip(slice(info.p_offsets, info.set_count));
    for (number, (&index, offset)) in (info.first_set..).zip(places) {
        let descriptors = Span::at_address(
            buffer.get().descriptor_buffers[index as usize] + offset,
            set_layout(info.layout, info.p_next, number).size,
        );
        for point in BindPoint::of_stages(info.stage_flags) {
            bind_descriptors(buffer, point, number, descriptors);
        }
    }
}

pub unsafe fn cmd_bind_descriptor_buffer_embedded_samplers(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    set: u32,
) {
    let info = vk::BindDescriptorBufferEmbeddedSamplersInfoEXT {
        stage_flags: stages_of(point),
        layout,
        set,
        ..Default::default()
    };
    cmd_bind_descriptor_buffer_embedded_samplers2(buffer, &info);
}

pub unsafe fn cmd_bind_descriptor_buffer_embedded_samplers2(
    buffer: vk::CommandBuffer,
    info: &vk::BindDescriptorBufferEmbeddedSamplersInfoEXT,
) {
    let layout = set_layout(info.layout, info.p_next, info.set);
    let samplers = buffer.get_mut().embedded_samplers(&layout).detach();
    for point in BindPoint::of_stages(info.stage_flags) {
        bind_descriptors(buffer, point, info.set, samplers);
    }
}
