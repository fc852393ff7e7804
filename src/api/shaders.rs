//! Shader modules and shader objects.

use super::descriptor_heaps::mappings;
use super::descriptor_sets::pipeline_layout;
use super::prelude::*;
use crate::newer::SHADER_CREATE_DESCRIPTOR_HEAP;
use crate::object::shader::{ShaderModule, ShaderObject, StageSource, parse_module, stage_of};
use crate::render::StateChange;
use crate::settings::SETTINGS;
use crate::spirv::ShaderStage;
use std::sync::Weak;

pub unsafe fn create_shader_module(
    _: vk::Device,
    info: &vk::ShaderModuleCreateInfo,
    allocator: Allocator,
    out: &mut vk::ShaderModule,
) -> Result {
    create(allocator, out, ShaderModule::new(bytes(info.p_code.cast(), info.code_size))?)
}

unsafe fn specialization(info: *const vk::SpecializationInfo) -> Vec<(u32, Vec<u8>)> {
    let Some(info) = info.as_ref() else { return Vec::new() };
    let data = bytes(info.p_data, info.data_size);
    let entries = slice(info.p_map_entries, info.map_entry_count).iter();
    entries
        .filter_map(|entry| Some((entry.constant_id, data.get(entry.offset as usize..)?.get(..entry.size)?.to_vec())))
        .collect()
}

unsafe fn subgroup_size(chain: *const c_void) -> u32 {
    find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(chain)
        .map_or(SETTINGS.subgroup_size, |info| info.required_subgroup_size)
}

pub unsafe fn stage_source(info: &vk::PipelineShaderStageCreateInfo, uses_heaps: bool) -> Result<StageSource> {
    let inline = find_or_default::<vk::ShaderModuleCreateInfo>(info.p_next);
    Ok(StageSource {
        stage: stage_of(info.stage)?,
        module: info
            .module
            .optional()
            .map_or_else(|| parse_module(bytes(inline.p_code.cast(), inline.code_size)), ShaderModule::parsed)?,
        name: text(info.p_name).to_owned(),
        specialization: specialization(info.p_specialization_info),
        subgroup_size: subgroup_size(info.p_next),
        mappings: uses_heaps.then(|| mappings(info.p_next)),
    })
}

unsafe fn shader_object(info: &vk::ShaderCreateInfoEXT) -> Result<ShaderObject> {
    let code = bytes(info.p_code, info.code_size);
    let source = match info.code_type {
        vk::ShaderCodeTypeEXT::BINARY => StageSource::from_binary(code)
            .filter(|source| source.stage.flag() == info.stage)
            .ok_or(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT)?,
        _ => StageSource {
            stage: stage_of(info.stage)?,
            module: parse_module(code)?,
            name: text(info.p_name).to_owned(),
            specialization: specialization(info.p_specialization_info),
            subgroup_size: subgroup_size(info.p_next),
            mappings: info.flags.contains(SHADER_CREATE_DESCRIPTOR_HEAP).then(|| mappings(info.p_next)),
        },
    };
    Ok(ShaderObject {
        program: source.program(&pipeline_layout(info.p_set_layouts, info.set_layout_count), Weak::new())?,
        source,
    })
}

pub unsafe fn create_shaders(
    _: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: Allocator,
    out: *mut vk::ShaderEXT,
) -> Result {
    let shaders = slice_mut(out, count);
    shaders.fill(vk::ShaderEXT::null());
    for (info, out) in slice(infos, count).iter().zip(shaders) {
        create(allocator, out, shader_object(info)?)?;
    }
    Ok(())
}

pub unsafe fn get_shader_binary_data(
    _: vk::Device,
    shader: vk::ShaderEXT,
    size: &mut usize,
    out: *mut c_void,
) -> Result {
    let binary = shader.get().source.binary();
    if !out.is_null() && *size < binary.len() {
        *size = 0;
        return Err(vk::Result::INCOMPLETE);
    }
    *size = binary.len();
    host_span(out, *size).write_bytes(&binary);
    Ok(())
}

pub unsafe fn cmd_bind_shaders(
    buffer: vk::CommandBuffer,
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    for (place, &flag) in slice(stages, count).iter().enumerate() {
        let Some(stage) = ShaderStage::from_flag(flag) else { continue };
        let shader = slice(shaders, count).get(place).and_then(|shader| shader.optional());
        buffer.get_mut().push(Command::BindProgram(stage, shader.map(|shader| shader.program.clone())));
        // Only a pipeline can ask for sample shading.
        buffer.get_mut().change((stage == ShaderStage::Fragment).then_some(StateChange::SampleShading(0.0)));
    }
}
