//! Pipelines, libraries and caches.

use super::descriptor_sets::pipeline_layout;
use super::pipeline_state as state;
use super::prelude::*;
use super::shaders::stage_source;
use crate::object::cache::PipelineCache;
use crate::object::layout::PipelineLayout;
use crate::object::pipeline::Pipeline;
use std::time::Instant;
use vk::{GraphicsPipelineLibraryFlagsEXT as Subsets, PipelineCreateFlags2KHR as Flags};

pub unsafe fn create_pipeline_cache(
    _: vk::Device,
    info: &vk::PipelineCacheCreateInfo,
    allocator: Allocator,
    out: &mut vk::PipelineCache,
) -> Result {
    create(allocator, out, PipelineCache::new(bytes(info.p_initial_data, info.initial_data_size)))
}

pub unsafe fn merge_pipeline_caches(
    _: vk::Device,
    target: vk::PipelineCache,
    count: u32,
    sources: *const vk::PipelineCache,
) -> Result {
    slice(sources, count).iter().for_each(|source| target.get().merge(source.get()));
    Ok(())
}

pub unsafe fn get_pipeline_cache_data(
    device: vk::Device,
    cache: vk::PipelineCache,
    size: &mut usize,
    out: *mut c_void,
) -> Result {
    let (data, is_whole) =
        cache.get().data(device.get().queue.submissions(), if out.is_null() { usize::MAX } else { *size });
    *size = data.len();
    host_span(out, *size).write_bytes(&data);
    if is_whole { Ok(()) } else { Err(vk::Result::INCOMPLETE) }
}

unsafe fn create_flags(flags: vk::PipelineCreateFlags, chain: *const c_void) -> Flags {
    find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain)
        .map_or(Flags::from_raw(flags.as_raw().into()), |info| info.flags)
}

unsafe fn layout(handle: vk::PipelineLayout, chain: *const c_void) -> PipelineLayout {
    let inline = find_or_default::<vk::PipelineLayoutCreateInfo>(chain);
    handle.optional().cloned().unwrap_or_else(|| pipeline_layout(inline.p_set_layouts, inline.set_layout_count))
}

unsafe fn add_stage(
    pipeline: &mut Pipeline,
    info: &vk::PipelineShaderStageCreateInfo,
    layout: &PipelineLayout,
    flags: Flags,
    cache: vk::PipelineCache,
) -> Result {
    let store = cache.optional().map(PipelineCache::join).unwrap_or_default();
    let mut source = stage_source(info)?;
    if flags.contains(Flags::VIEW_INDEX_FROM_DEVICE_INDEX) {
        source.take_view_index_from_device()?;
    }
    pipeline.set_program(source.program(layout, store)?);
    Ok(())
}

unsafe fn graphics_pipeline(info: &vk::GraphicsPipelineCreateInfo, cache: vk::PipelineCache) -> Result<Pipeline> {
    let mut pipeline = Pipeline::default();
    let libraries = find_or_default::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
    slice(libraries.p_libraries, libraries.library_count).iter().for_each(|library| pipeline.link(library.get()));
    let subsets = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
        Some(library) => library.flags,
        None if libraries.library_count > 0 || create_flags(info.flags, info.p_next).contains(Flags::LIBRARY) => {
            Subsets::empty()
        }
        None => {
            Subsets::VERTEX_INPUT_INTERFACE
                | Subsets::PRE_RASTERIZATION_SHADERS
                | Subsets::FRAGMENT_SHADER
                | Subsets::FRAGMENT_OUTPUT_INTERFACE
        }
    };
    let dynamic =
        info.p_dynamic_state.as_ref().map_or(&[][..], |state| slice(state.p_dynamic_states, state.dynamic_state_count));
    if subsets.contains(Subsets::VERTEX_INPUT_INTERFACE) {
        pipeline.add_static(state::vertex_input(info, dynamic), dynamic);
    }
    if subsets.contains(Subsets::PRE_RASTERIZATION_SHADERS) {
        pipeline.add_static(state::rasterization(info), dynamic);
        pipeline.add_static(state::tessellation(info), dynamic);
        if !pipeline.always_discards() {
            pipeline.add_static(state::viewports(info, dynamic), dynamic);
        }
    }
    let subsets = if pipeline.always_discards() { subsets & Subsets::PRE_RASTERIZATION_SHADERS } else { subsets };
    if subsets.contains(Subsets::FRAGMENT_SHADER) {
        pipeline
            .add_static(state::fragment_shader(info, subsets.contains(Subsets::FRAGMENT_OUTPUT_INTERFACE)), dynamic);
    }
    if subsets.contains(Subsets::FRAGMENT_OUTPUT_INTERFACE) {
        pipeline.add_static(state::multisampling(info, dynamic), dynamic);
        pipeline.add_static(state::blending(info, dynamic), dynamic);
    }
    if subsets.intersects(Subsets::PRE_RASTERIZATION_SHADERS | Subsets::FRAGMENT_SHADER) {
        let layout = layout(info.layout, info.p_next);
        for stage in slice(info.p_stages, info.stage_count) {
            let is_fragment = stage.stage == vk::ShaderStageFlags::FRAGMENT;
            if subsets.contains(if is_fragment { Subsets::FRAGMENT_SHADER } else { Subsets::PRE_RASTERIZATION_SHADERS })
            {
                add_stage(&mut pipeline, stage, &layout, create_flags(info.flags, info.p_next), cache)?;
            }
        }
    }
    Ok(pipeline)
}

/// `common` gives an info's flags and chain.
unsafe fn create_pipelines<Info>(
    infos: &[Info],
    allocator: Allocator,
    out: *mut vk::Pipeline,
    common: impl Fn(&Info) -> (vk::PipelineCreateFlags, *const c_void),
    build: impl Fn(&Info) -> Result<Pipeline>,
) -> Result {
    let (pipelines, mut outcome) = (slice_mut(out, infos.len() as u32), Ok(()));
    pipelines.fill(vk::Pipeline::null());
    for (info, out) in infos.iter().zip(pipelines) {
        let (start, (flags, chain)) = (Instant::now(), common(info));
        let result = build(info).and_then(|pipeline| create(allocator, out, Arc::new(pipeline)));
        if let Some(feedback) = find::<vk::PipelineCreationFeedbackCreateInfo>(chain) {
            let duration = start.elapsed().as_nanos() as u64;
            *feedback.p_pipeline_creation_feedback =
                vk::PipelineCreationFeedback { flags: vk::PipelineCreationFeedbackFlags::VALID, duration };
            slice_mut(feedback.p_pipeline_stage_creation_feedbacks, feedback.pipeline_stage_creation_feedback_count)
                .fill(Default::default());
        }
        outcome = outcome.and(result);
        if result.is_err() && create_flags(flags, chain).contains(Flags::EARLY_RETURN_ON_FAILURE) {
            break;
        }
    }
    outcome
}

pub unsafe fn create_graphics_pipelines(
    _: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    create_pipelines(
        slice(infos, count),
        allocator,
        out,
        |info| (info.flags, info.p_next),
        |info| graphics_pipeline(info, cache),
    )
}

pub unsafe fn create_compute_pipelines(
    _: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    let build = |info: &vk::ComputePipelineCreateInfo| {
        let mut pipeline = Pipeline::default();
        add_stage(&mut pipeline, &info.stage, &layout(info.layout, info.p_next), Flags::empty(), cache)
            .map(|()| pipeline)
    };
    create_pipelines(slice(infos, count), allocator, out, |info| (info.flags, info.p_next), build)
}

pub unsafe fn cmd_bind_pipeline(buffer: vk::CommandBuffer, _: vk::PipelineBindPoint, pipeline: vk::Pipeline) {
    buffer.get_mut().push(Command::BindPipeline(pipeline.get().clone()));
}
