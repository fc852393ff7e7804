//! Command pools, command buffers and their submission.

use super::prelude::*;
use crate::object::command::Recording;
use crate::queue::{Fence, Step};

pub unsafe fn create_command_pool(
    _: vk::Device,
    _: *const vk::CommandPoolCreateInfo,
    allocator: Allocator,
    out: &mut vk::CommandPool,
) -> Result {
    create(allocator, out, Default::default())
}

pub unsafe fn destroy_command_pool(_: vk::Device, pool: vk::CommandPool, _: Allocator) {
    pool.optional().iter().flat_map(|pool| &pool.0).for_each(|buffer| buffer.free());
    pool.free();
}

pub unsafe fn reset_command_pool(_: vk::Device, pool: vk::CommandPool, flags: vk::CommandPoolResetFlags) -> Result {
    pool.get()
        .0
        .iter()
        .try_for_each(|&buffer| reset_command_buffer(buffer, vk::CommandBufferResetFlags::from_raw(flags.as_raw())))
}

pub unsafe fn allocate_command_buffers(
    device: vk::Device,
    info: &vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> Result {
    let (pool, buffers) = (info.command_pool, slice_mut(out, info.command_buffer_count));
    buffers.fill(vk::CommandBuffer::null());
    let result = buffers.iter_mut().try_for_each(|buffer| {
        create(pool.allocator(), buffer, Default::default()).map(|()| _ = pool.get_mut().0.insert(*buffer))
    });
    result.inspect_err(|_| {
        free_command_buffers(device, pool, info.command_buffer_count, buffers.as_ptr());
        buffers.fill(vk::CommandBuffer::null());
    })
}

pub unsafe fn free_command_buffers(
    _: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    slice(buffers, count).iter().filter(|buffer| pool.get_mut().0.remove(buffer)).for_each(|buffer| buffer.free());
}

pub unsafe fn reset_command_buffer(buffer: vk::CommandBuffer, flags: vk::CommandBufferResetFlags) -> Result {
    match flags.contains(vk::CommandBufferResetFlags::RELEASE_RESOURCES) {
        true => *buffer.get_mut() = Default::default(),
        false => buffer.get_mut().reset(),
    }
    Ok(())
}

pub unsafe fn begin_command_buffer(buffer: vk::CommandBuffer, _: *const vk::CommandBufferBeginInfo) -> Result {
    reset_command_buffer(buffer, Default::default())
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
    buffer
        .get_mut()
        .extend(slice(secondaries, count).iter().filter_map(|&secondary| recording(secondary)).map(Command::Execute));
}

pub unsafe fn submit(queue: vk::Queue, mut steps: Vec<Step>, fence: vk::Fence) -> Result {
    steps.extend(fence.optional().map(Fence::signal));
    queue.get().submit(steps)
}

/// Puts a batch's work between its waits and its signals. `chain` may hold the values of timelines.
pub unsafe fn batch(
    chain: *const c_void,
    waits: &[vk::Semaphore],
    work: impl IntoIterator<Item = Step>,
    signals: &[vk::Semaphore],
) -> Vec<Step> {
    let values = find_or_default::<vk::TimelineSemaphoreSubmitInfo>(chain);
    let padded = |start, count| slice::<u64>(start, count).iter().copied().chain(std::iter::repeat(0));
    let waits = waits.iter().zip(padded(values.p_wait_semaphore_values, values.wait_semaphore_value_count));
    let signals = signals.iter().zip(padded(values.p_signal_semaphore_values, values.signal_semaphore_value_count));
    let waits = waits.filter_map(|(semaphore, value)| semaphore.get().wait(value));
    waits.chain(work).chain(signals.map(|(semaphore, value)| semaphore.get().signal(value))).collect()
}

pub unsafe fn queue_submit(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence) -> Result {
    let steps = slice(infos, count).iter().flat_map(|info| {
        let buffers = slice(info.p_command_buffers, info.command_buffer_count).iter();
        batch(
            info.p_next,
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            buffers.filter_map(|&buffer| recording(buffer)).map(Step::Run),
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
        )
    });
    submit(queue, steps.collect(), fence)
}

pub unsafe fn queue_submit2(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo2, fence: vk::Fence) -> Result {
    let mut steps = Vec::new();
    for info in slice(infos, count) {
        let waits = slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count);
        let buffers = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
        let signals = slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count);
        steps.extend(waits.iter().filter_map(|wait| wait.semaphore.get().wait(wait.value)));
        steps.extend(buffers.iter().filter_map(|buffer| recording(buffer.command_buffer)).map(Step::Run));
        steps.extend(signals.iter().map(|signal| signal.semaphore.get().signal(signal.value)));
    }
    submit(queue, steps, fence)
}
