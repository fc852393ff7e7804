//! Pipelines, libraries and caches.

use super::descriptor_sets::pipeline_layout;
use super::pipeline_state as state;
use super::prelude::*;
use super::shaders::stage_source;
use crate::newer::{PIPELINE_CREATE_CAPTURE_DATA, PIPELINE_CREATE_DESCRIPTOR_HEAP, PipelineBinaryInfo};
use crate::object::binary::PipelineBinary;
use crate::object::cache::PipelineCache;
use crate::object::layout::PipelineLayout;
use crate::object::pipeline::Pipeline;
use crate::routine::Program;
use crate::spirv::ShaderStage;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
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
    for source in slice(sources, count) {
        target.get().merge(source.get());
    }
    Ok(())
}

pub unsafe fn get_pipeline_cache_data(
    device: vk::Device,
    cache: vk::PipelineCache,
    size: &mut usize,
    out: *mut c_void,
) -> Result {
    let (data, is_whole) = cache.get().data(device.get().submissions(), if out.is_null() { usize::MAX } else { *size });
    *size = data.len();
    host_span(out, *size).write_bytes(&data);
    if is_whole { Ok(()) } else { Err(vk::Result::INCOMPLETE) }
}

/// What a pipeline of any kind is created with.
pub struct Creation {
    pub flags: Flags,
    chain: *const c_void,
    /// It may be anything if the pipeline has no shaders of its own.
    layout: vk::PipelineLayout,
    cache: vk::PipelineCache,
    /// Those that were given, or else those that have been captured so far.
    binaries: RefCell<Vec<Arc<PipelineBinary>>>,
    /// If binaries were given: how many programs have been made of them.
    binaries_used: Option<Cell<usize>>,
}

impl Creation {
    pub unsafe fn new(
        flags: vk::PipelineCreateFlags,
        chain: *const c_void,
        layout: vk::PipelineLayout,
        cache: vk::PipelineCache,
    ) -> Creation {
        let flags = match find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) {
            Some(info) => info.flags,
            None => Flags::from_raw(flags.as_raw().into()),
        };
        let given = find::<PipelineBinaryInfo>(chain)
            .map_or(&[][..], |info| slice(info.p_pipeline_binaries, info.binary_count));
        let binaries = RefCell::new(given.iter().map(|binary| binary.get().clone()).collect());
        Creation { flags, chain, layout, cache, binaries, binaries_used: (!given.is_empty()).then(Cell::default) }
    }

    /// The layout is given by handle, or else described in the chain.
    unsafe fn layout(&self) -> Cow<'_, PipelineLayout> {
        if let Some(layout) = self.layout.optional() {
            return Cow::Borrowed(layout);
        }
        let inline = find_or_default::<vk::PipelineLayoutCreateInfo>(self.chain);
        Cow::Owned(pipeline_layout(inline.p_set_layouts, inline.set_layout_count))
    }

    /// The program of one of the pipeline's stages.
    pub unsafe fn program(&self, stage: &vk::PipelineShaderStageCreateInfo) -> Result<Arc<Program>> {
        if let Some(used) = &self.binaries_used {
            return self.program_from_binary(stage.stage, used.replace(used.get() + 1));
        }
        let mut source = stage_source(stage, self.flags.contains(PIPELINE_CREATE_DESCRIPTOR_HEAP))?;
        if self.flags.contains(Flags::VIEW_INDEX_FROM_DEVICE_INDEX) {
            source.take_view_index_from_device()?;
        }
        if !self.flags.contains(PIPELINE_CREATE_CAPTURE_DATA) {
            return source.program(&self.layout(), self.cache.optional().map(PipelineCache::join).unwrap_or_default());
        }
        let routines = Arc::default();
        let program = source.program(&self.layout(), Arc::downgrade(&routines))?;
        self.binaries.borrow_mut().push(Arc::new(PipelineBinary::capture(source, &program, routines)));
        Ok(program)
    }

    unsafe fn program_from_binary(&self, stage: vk::ShaderStageFlags, number: usize) -> Result<Arc<Program>> {
        let binaries = self.binaries.borrow();
        let Some(binary) = binaries.get(number).filter(|binary| binary.source.stage.flag() == stage) else {
            fault!("cannot create a pipeline: binary {number} is missing or not of the stage {stage:?}");
            return Err(vk::Result::ERROR_UNKNOWN);
        };
        binary.source.program(&self.layout(), Arc::downgrade(&binary.routines))
    }

    /// Gives a pipeline what it keeps of its binaries.
    fn finish(&self, mut pipeline: Pipeline) -> Pipeline {
        let binaries = self.binaries.take();
        pipeline.routines.extend(binaries.iter().map(|binary| binary.routines.clone()));
        if self.flags.contains(PIPELINE_CREATE_CAPTURE_DATA) {
            *pipeline.captured.get_mut() = binaries;
        }
        pipeline
    }

    unsafe fn give_feedback(&self, took: Duration) {
        let Some(feedback) = find::<vk::PipelineCreationFeedbackCreateInfo>(self.chain) else { return };
        let duration = took.as_nanos() as u64;
        *feedback.p_pipeline_creation_feedback =
            vk::PipelineCreationFeedback { flags: vk::PipelineCreationFeedbackFlags::VALID, duration };
        slice_mut(feedback.p_pipeline_stage_creation_feedbacks, feedback.pipeline_stage_creation_feedback_count)
            .fill(Default::default());
    }
}

/// Creates a pipeline for each info, and gives the first error.
pub unsafe fn create_pipelines<Info>(
    infos: &[Info],
    allocator: Allocator,
    out: *mut vk::Pipeline,
    creation_of: impl Fn(&Info) -> Creation,
    build: impl Fn(&Info, &Creation) -> Result<Pipeline>,
) -> Result {
    let pipelines = slice_mut(out, infos.len() as u32);
    pipelines.fill(vk::Pipeline::null());
    let mut outcome = Ok(());
    for (info, out) in infos.iter().zip(pipelines) {
        let start = Instant::now();
        let creation = creation_of(info);
        let result =
            build(info, &creation).and_then(|pipeline| create(allocator, out, Arc::new(creation.finish(pipeline))));
        creation.give_feedback(start.elapsed());
        outcome = outcome.and(result);
        if result.is_err() && creation.flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
            break;
        }
    }
    outcome
}

/// The parts of a graphics pipeline that its own create info describes.
unsafe fn own_subsets(info: &vk::GraphicsPipelineCreateInfo, is_or_has_library: bool) -> Subsets {
    match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
        Some(library) => library.flags,
        None if is_or_has_library => Subsets::empty(),
        None => {
            Subsets::VERTEX_INPUT_INTERFACE
                | Subsets::PRE_RASTERIZATION_SHADERS
                | Subsets::FRAGMENT_SHADER
                | Subsets::FRAGMENT_OUTPUT_INTERFACE
        }
    }
}

/// If so, the pointers to vertex input state may be anything. `linked` has the stages of the libraries.
unsafe fn draws_meshes(info: &vk::GraphicsPipelineCreateInfo, subsets: Subsets, linked: &Pipeline) -> bool {
    if !subsets.contains(Subsets::PRE_RASTERIZATION_SHADERS) {
        return linked.has(ShaderStage::Mesh);
    }
    slice(info.p_stages, info.stage_count).iter().any(|stage| stage.stage == ShaderStage::Mesh.flag())
}

pub unsafe fn graphics_pipeline(info: &vk::GraphicsPipelineCreateInfo, creation: &Creation) -> Result<Pipeline> {
    let mut pipeline = Pipeline::default();
    let libraries = find_or_default::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
    for library in slice(libraries.p_libraries, libraries.library_count) {
        pipeline.link(library.get());
    }
    let mut subsets = own_subsets(info, libraries.library_count > 0 || creation.flags.contains(Flags::LIBRARY));
    let dynamic = info.p_dynamic_state.as_ref().copied().unwrap_or_default();
    let dynamic = slice(dynamic.p_dynamic_states, dynamic.dynamic_state_count);
    if subsets.contains(Subsets::VERTEX_INPUT_INTERFACE) && !draws_meshes(info, subsets, &pipeline) {
        pipeline.add_static(state::vertex_input(info, dynamic), dynamic);
    }
    if subsets.contains(Subsets::PRE_RASTERIZATION_SHADERS) {
        pipeline.add_static(state::rasterization(info), dynamic);
        pipeline.add_static(state::tessellation(info), dynamic);
        if !pipeline.always_discards() {
            pipeline.add_static(state::viewports(info, dynamic), dynamic);
        }
    }
    if pipeline.always_discards() {
        subsets &= Subsets::PRE_RASTERIZATION_SHADERS;
    }
    let has_output_interface = subsets.contains(Subsets::FRAGMENT_OUTPUT_INTERFACE);
    if subsets.contains(Subsets::FRAGMENT_SHADER) {
        pipeline.add_static(state::fragment_shader(info, has_output_interface), dynamic);
    }
    if has_output_interface {
        pipeline.add_static(state::multisampling(info, dynamic), dynamic);
        pipeline.add_static(state::blending(info, dynamic), dynamic);
    }
    if subsets.intersects(Subsets::PRE_RASTERIZATION_SHADERS | Subsets::FRAGMENT_SHADER) {
        for stage in slice(info.p_stages, info.stage_count) {
            let is_fragment = stage.stage == vk::ShaderStageFlags::FRAGMENT;
            let subset = if is_fragment { Subsets::FRAGMENT_SHADER } else { Subsets::PRE_RASTERIZATION_SHADERS };
            if subsets.contains(subset) {
                pipeline.set_program(creation.program(stage)?);
            }
        }
    }
    Ok(pipeline)
}

pub unsafe fn compute_pipeline(info: &vk::ComputePipelineCreateInfo, creation: &Creation) -> Result<Pipeline> {
    let mut pipeline = Pipeline::default();
    pipeline.set_program(creation.program(&info.stage)?);
    Ok(pipeline)
}

pub unsafe fn create_graphics_pipelines(
    _: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    let creation = |info: &vk::GraphicsPipelineCreateInfo| Creation::new(info.flags, info.p_next, info.layout, cache);
    create_pipelines(slice(infos, count), allocator, out, creation, |info, creation| graphics_pipeline(info, creation))
}

pub unsafe fn create_compute_pipelines(
    _: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    let creation = |info: &vk::ComputePipelineCreateInfo| Creation::new(info.flags, info.p_next, info.layout, cache);
    create_pipelines(slice(infos, count), allocator, out, creation, |info, creation| compute_pipeline(info, creation))
}

pub unsafe fn cmd_bind_pipeline(buffer: vk::CommandBuffer, _: vk::PipelineBindPoint, pipeline: vk::Pipeline) {
    buffer.get_mut().push(Command::BindPipeline(pipeline.get().clone()));
}
