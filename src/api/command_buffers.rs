//! Command pools, command buffers and their submission.

use super::descriptor_heaps::inherit_heaps;
use super::notes::wide_stages;
use super::ordering;
use super::prelude::*;
use crate::object::command::{CommandBuffer, Recording};
use crate::queue::{Fence, Step};
use std::iter::repeat;
use vk::PipelineStageFlags2 as Stages;

pub unsafe fn create_command_pool(
    _: vk::Device,
    _: *const vk::CommandPoolCreateInfo,
    allocator: Allocator,
    out: &mut vk::CommandPool,
) -> Result {
    create(allocator, out, Default::default())
}

pub unsafe fn destroy_command_pool(_: vk::Device, pool: vk::CommandPool, _: Allocator) {
    let Some(pool) = pool.take() else { return };
    for buffer in pool.buffers {
        buffer.free();
    }
}

pub unsafe fn reset_command_pool(_: vk::Device, pool: vk::CommandPool, flags: vk::CommandPoolResetFlags) -> Result {
    for &buffer in &pool.get().buffers {
        reset_command_buffer(buffer, vk::CommandBufferResetFlags::from_raw(flags.as_raw()))?;
    }
    Ok(())
}

pub unsafe fn allocate_command_buffers(
    device: vk::Device,
    info: &vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> Result {
    let pool = info.command_pool;
    let buffers = slice_mut(out, info.command_buffer_count);
    for place in 0..buffers.len() {
        if let Err(error) = create(pool.allocator(), &mut buffers[place], CommandBuffer::new(info.level)) {
            free_command_buffers(device, pool, place as u32, buffers.as_ptr());
            buffers.fill(vk::CommandBuffer::null());
            return Err(error);
        }
        pool.get_mut().buffers.insert(buffers[place]);
    }
    Ok(())
}

pub unsafe fn free_command_buffers(
    _: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    for buffer in slice(buffers, count) {
        if pool.get_mut().buffers.remove(buffer) {
            buffer.free();
        }
    }
}

pub unsafe fn reset_command_buffer(buffer: vk::CommandBuffer, flags: vk::CommandBufferResetFlags) -> Result {
    if flags.contains(vk::CommandBufferResetFlags::RELEASE_RESOURCES) {
        *buffer.get_mut() = CommandBuffer::new(buffer.get().level);
    } else {
        buffer.get_mut().reset();
    }
    Ok(())
}

pub unsafe fn begin_command_buffer(buffer: vk::CommandBuffer, info: &vk::CommandBufferBeginInfo) -> Result {
    buffer.get_mut().reset();
    if buffer.get().level == vk::CommandBufferLevel::SECONDARY
        && let Some(inheritance) = info.p_inheritance_info.as_ref()
    {
        inherit_heaps(buffer, inheritance);
    }
    Ok(())
}

pub unsafe fn end_command_buffer(buffer: vk::CommandBuffer) -> Result {
    buffer.get_mut().end()
}

unsafe fn recording(buffer: vk::CommandBuffer) -> Option<Arc<Recording>> {
    let finished = buffer.get().finished.clone();
    if finished.is_none() {
        fault!("skipping a command buffer that has not been ended");
    }
    finished
}

pub unsafe fn cmd_execute_commands(buffer: vk::CommandBuffer, count: u32, secondaries: *const vk::CommandBuffer) {
    for &secondary in slice(secondaries, count) {
        buffer.get_mut().extend(recording(secondary).map(Command::Execute));
    }
}

pub unsafe fn submit(queue: vk::Queue, mut steps: Vec<Step>, fence: vk::Fence) -> Result {
    ordering::begin_submission(&mut steps);
    steps.extend(ordering::signal_fence(queue, fence));
    steps.extend(fence.optional().map(Fence::signal));
    queue.get().submit(steps)
}

unsafe fn wait(queue: vk::Queue, semaphore: vk::Semaphore, value: u64, stages: Stages) -> impl Iterator<Item = Step> {
    semaphore.get().wait(value).into_iter().chain(ordering::wait(queue, semaphore, value, stages))
}

unsafe fn signal(queue: vk::Queue, semaphore: vk::Semaphore, value: u64, stages: Stages) -> impl Iterator<Item = Step> {
    ordering::signal(queue, semaphore, value, stages).into_iter().chain([semaphore.get().signal(value)])
}

/// Puts a batch's work between its waits and its signals. `chain` may hold the values of timelines, and a wait past the
/// end of `stages` is at all of them.
pub unsafe fn batch(
    queue: vk::Queue,
    chain: *const c_void,
    waits: &[vk::Semaphore],
    stages: &[vk::PipelineStageFlags],
    work: impl IntoIterator<Item = Step>,
    signals: &[vk::Semaphore],
) -> Vec<Step> {
    let values = find_or_default::<vk::TimelineSemaphoreSubmitInfo>(chain);
    let padded = |start, count| slice::<u64>(start, count).iter().copied().chain(repeat(0));
    let stages = stages.iter().map(|&stages| wide_stages(stages)).chain(repeat(Stages::ALL_COMMANDS));
    let waits = waits.iter().zip(padded(values.p_wait_semaphore_values, values.wait_semaphore_value_count));
    let signals = signals.iter().zip(padded(values.p_signal_semaphore_values, values.signal_semaphore_value_count));
    let waits = waits.zip(stages).flat_map(|((&semaphore, value), stages)| wait(queue, semaphore, value, stages));
    let signals = signals.flat_map(|(&semaphore, value)| signal(queue, semaphore, value, Stages::ALL_COMMANDS));
    waits.chain(work).chain(signals).collect()
}

pub unsafe fn queue_submit(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence) -> Result {
    crate::device::faults::before_submit(queue.get())?;
    let steps = slice(infos, count).iter().flat_map(|info| {
        let buffers = slice(info.p_command_buffers, info.command_buffer_count).iter();
        batch(
            queue,
            info.p_next,
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            slice(info.p_wait_dst_stage_mask, info.wait_semaphore_count),
            buffers.filter_map(|&buffer| recording(buffer)).map(Step::Run),
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
        )
    });
    submit(queue, steps.collect(), fence)
}

pub unsafe fn queue_submit2(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo2, fence: vk::Fence) -> Result {
    crate::device::faults::before_submit(queue.get())?;
    let mut steps = Vec::new();
    for info in slice(infos, count) {
        let waits = slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count);
        let buffers = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
        let signals = slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count);
        steps.extend(waits.iter().flat_map(|it| wait(queue, it.semaphore, it.value, it.stage_mask)));
        steps.extend(buffers.iter().filter_map(|buffer| recording(buffer.command_buffer)).map(Step::Run));
        steps.extend(signals.iter().flat_map(|it| signal(queue, it.semaphore, it.value, it.stage_mask)));
    }
    submit(queue, steps, fence)
}
