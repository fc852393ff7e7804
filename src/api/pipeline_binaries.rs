//! Pipeline binaries and the keys of pipelines.

use super::pipelines::{Creation, compute_pipeline, graphics_pipeline};
use super::prelude::*;
use super::ray_tracing::ray_pipeline;
use crate::newer::*;
use crate::object::BUILD_UUID;
use crate::object::binary::PipelineBinary;
use crate::object::pipeline::Pipeline;

fn write_key(out: &mut PipelineBinaryKey, key: [u8; 16]) {
    out.key = [0; MAX_PIPELINE_BINARY_KEY_SIZE];
    out.key[..key.len()].copy_from_slice(&key);
    out.key_size = key.len() as u32;
}

/// Builds the pipeline that a chain describes, without compiling anything.
unsafe fn trial_pipeline(chain: *const c_void) -> Result<Pipeline> {
    let creation = |flags, chain, layout| {
        let mut creation = Creation::new(flags, chain, layout, vk::PipelineCache::null());
        creation.flags &= !PIPELINE_CREATE_CAPTURE_DATA;
        creation
    };
    if let Some(info) = find::<vk::GraphicsPipelineCreateInfo>(chain) {
        return graphics_pipeline(info, &creation(info.flags, info.p_next, info.layout));
    }
    if let Some(info) = find::<vk::ComputePipelineCreateInfo>(chain) {
        return compute_pipeline(info, &creation(info.flags, info.p_next, info.layout));
    }
    if let Some(info) = find::<vk::RayTracingPipelineCreateInfoKHR>(chain) {
        return ray_pipeline(info, &creation(info.flags, info.p_next, info.layout));
    }
    fault!("cannot give a pipeline's key: the chain has no create info of a pipeline");
    Err(vk::Result::ERROR_UNKNOWN)
}

/// Binaries follow from the programs, so the rest of a pipeline's state is no part of its key.
pub unsafe fn get_pipeline_key(
    _: vk::Device,
    info: Option<&PipelineCreateInfo>,
    out: &mut PipelineBinaryKey,
) -> Result {
    let Some(info) = info else {
        write_key(out, BUILD_UUID);
        return Ok(());
    };
    let pipeline = trial_pipeline(info.p_next)?;
    let programs: Vec<_> = pipeline.programs().collect();
    write_key(out, crate::routine::hash(&(BUILD_UUID, programs)).to_le_bytes());
    Ok(())
}

unsafe fn restored(data: &PipelineBinaryData) -> Result<Arc<PipelineBinary>> {
    PipelineBinary::from_data(bytes(data.p_data, data.data_size)).map(Arc::new).ok_or_else(|| {
        fault!("cannot use a pipeline binary that is damaged or from another build: compare the global key first");
        vk::Result::ERROR_INITIALIZATION_FAILED
    })
}

pub unsafe fn create_pipeline_binaries(
    _: vk::Device,
    info: &PipelineBinaryCreateInfo,
    allocator: Allocator,
    out: &mut PipelineBinaryHandlesInfo,
) -> Result {
    let stored = info.p_keys_and_data_info.as_ref().map(|it| slice(it.p_pipeline_binary_data, it.binary_count));
    let captured = info.pipeline.optional().map(|pipeline| pipeline.captured.lock().clone());
    // The driver has no cache of binaries to look a create info up in.
    let total = stored.map(<[_]>::len).or(captured.as_ref().map(Vec::len)).ok_or(PIPELINE_BINARY_MISSING)? as u32;
    if out.p_pipeline_binaries.is_null() {
        out.pipeline_binary_count = total;
        return Ok(());
    }
    out.pipeline_binary_count = out.pipeline_binary_count.min(total);
    let mut outcome = Ok(());
    for (number, handle) in slice_mut(out.p_pipeline_binaries, out.pipeline_binary_count).iter_mut().enumerate() {
        let binary = match &captured {
            Some(captured) if stored.is_none() => Ok(captured[number].clone()),
            _ => restored(&stored.unwrap_or_default()[number]),
        };
        *handle = PipelineBinaryHandle::default();
        outcome = outcome.and(binary.and_then(|binary| create(allocator, handle, binary)));
    }
    outcome?;
    if out.pipeline_binary_count < total { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
}

pub unsafe fn get_pipeline_binary_data(
    _: vk::Device,
    info: &PipelineBinaryDataInfo,
    key: &mut PipelineBinaryKey,
    size: &mut usize,
    out: *mut c_void,
) -> Result {
    let binary = info.pipeline_binary.get();
    let room = std::mem::replace(size, binary.data.len());
    if !out.is_null() && room < binary.data.len() {
        return Err(ERROR_NOT_ENOUGH_SPACE);
    }
    write_key(key, binary.key());
    host_span(out, *size).write_bytes(&binary.data);
    Ok(())
}

pub unsafe fn release_captured_pipeline_data(
    _: vk::Device,
    info: &ReleaseCapturedPipelineDataInfo,
    _: Allocator,
) -> Result {
    *info.pipeline.get().captured.lock() = Vec::new();
    Ok(())
}
