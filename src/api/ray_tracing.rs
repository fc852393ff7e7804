//! Ray tracing pipelines, their shader groups, and launches.

use super::deferred_operations::done_at_once;
use super::pipelines::{Creation, create_pipelines};
use super::prelude::*;
use crate::object::command::RayCommand;
use crate::object::pipeline::Pipeline;
use crate::ray::Addresses;
use crate::ray::launch::{Launch, Region, Source};
use crate::ray::pipeline::{GroupHandle, ProgramId, RayPipeline};
use vk::PipelineCreateFlags2KHR as Flags;

/// `ids` has those of the create info's stages, and then of its libraries'.
fn group_handle(info: &vk::RayTracingShaderGroupCreateInfoKHR, ids: &[ProgramId]) -> Result<GroupHandle> {
    let id = |shader: u32| match ids.get(shader as usize) {
        Some(&id) => Ok(id),
        None if shader == vk::SHADER_UNUSED_KHR => Ok(0),
        None => {
            fault!("a shader group names stage {shader}, and the pipeline has {}", ids.len());
            Err(vk::Result::ERROR_UNKNOWN)
        }
    };
    Ok(match info.ty {
        vk::RayTracingShaderGroupTypeKHR::GENERAL => GroupHandle::new(id(info.general_shader)?, 0, 0),
        _ => GroupHandle::new(id(info.closest_hit_shader)?, id(info.any_hit_shader)?, id(info.intersection_shader)?),
    })
}

pub unsafe fn ray_pipeline(info: &vk::RayTracingPipelineCreateInfoKHR, creation: &Creation) -> Result<Pipeline> {
    let flags = creation.flags;
    let mut rays = RayPipeline::default();
    rays.max_recursion_depth = info.max_pipeline_ray_recursion_depth;
    rays.skip(flags.contains(Flags::RAY_TRACING_SKIP_TRIANGLES), flags.contains(Flags::RAY_TRACING_SKIP_AABBS));
    for stage in slice(info.p_stages, info.stage_count) {
        let id = rays.add_program(&creation.program(stage)?);
        rays.stages.push(id);
    }
    let libraries = info.p_library_info.as_ref().map_or(&[][..], |list| slice(list.p_libraries, list.library_count));
    for &library in libraries {
        rays.link(ray_pipeline_of(library)?);
    }
    let groups = slice(info.p_groups, info.group_count).iter().map(|group| group_handle(group, &rays.stages));
    let own_groups = groups.collect::<Result<Vec<_>>>()?;
    rays.groups.splice(..0, own_groups);
    Ok(Pipeline::of_rays(rays))
}

unsafe fn ray_pipeline_of<'a>(pipeline: vk::Pipeline) -> Result<&'a RayPipeline> {
    pipeline.get().rays.as_deref().ok_or_else(|| {
        fault!("a pipeline that must be for ray tracing is not");
        vk::Result::ERROR_UNKNOWN
    })
}

pub unsafe fn create_ray_tracing_pipelines(
    _: vk::Device,
    operation: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    allocator: Allocator,
    out: *mut vk::Pipeline,
) -> Result {
    let creation =
        |info: &vk::RayTracingPipelineCreateInfoKHR| Creation::new(info.flags, info.p_next, info.layout, cache);
    let result =
        create_pipelines(slice(infos, count), allocator, out, creation, |info, creation| ray_pipeline(info, creation));
    done_at_once(operation, result)
}

/// The handles for a replay are the same ones.
pub unsafe fn get_shader_group_handles(
    _: vk::Device,
    pipeline: vk::Pipeline,
    first: u32,
    count: u32,
    size: usize,
    out: *mut c_void,
) -> Result {
    let groups = &ray_pipeline_of(pipeline)?.groups;
    let Some(handles) = groups.get(first as usize..first as usize + count as usize) else {
        fault!("cannot give {count} shader group handles from group {first} on: the pipeline has {}", groups.len());
        return Err(vk::Result::ERROR_UNKNOWN);
    };
    host_span(out, size).write_bytes(bytemuck::cast_slice(handles));
    Ok(())
}

/// Each shader that runs has a frame of its own, so none needs a stack.
pub fn get_shader_group_stack_size(_: vk::Device, _: vk::Pipeline, _: u32, _: vk::ShaderGroupShaderKHR) -> u64 {
    0
}

type RegionInfo = vk::StridedDeviceAddressRegionKHR;

fn launch([generation, miss, hit, callable]: [&RegionInfo; 4], size: [u32; 3]) -> Launch {
    let region = |info: &RegionInfo| Region { address: info.device_address, size: info.size, stride: info.stride };
    Launch {
        generation_address: generation.device_address,
        generation_size: generation.size,
        miss: region(miss),
        hit: region(hit),
        callable: region(callable),
        size,
        padding: 0,
    }
}

unsafe fn record_launch(buffer: vk::CommandBuffer, source: Source) {
    buffer.get_mut().push(Command::Ray(Box::new(RayCommand::Launch(source, Addresses::of_device()))));
}

pub unsafe fn cmd_trace_rays(
    buffer: vk::CommandBuffer,
    generation: &RegionInfo,
    miss: &RegionInfo,
    hit: &RegionInfo,
    callable: &RegionInfo,
    width: u32,
    height: u32,
    depth: u32,
) {
    record_launch(buffer, Source::Given(launch([generation, miss, hit, callable], [width, height, depth])));
}

pub unsafe fn cmd_trace_rays_indirect(
    buffer: vk::CommandBuffer,
    generation: &RegionInfo,
    miss: &RegionInfo,
    hit: &RegionInfo,
    callable: &RegionInfo,
    size_address: u64,
) {
    record_launch(buffer, Source::IndirectSize(launch([generation, miss, hit, callable], [0; 3]), size_address));
}

pub unsafe fn cmd_trace_rays_indirect2(buffer: vk::CommandBuffer, address: u64) {
    record_launch(buffer, Source::Indirect(address));
}
