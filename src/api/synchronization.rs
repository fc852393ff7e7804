//! Fences, semaphores, events, barriers and clocks.

use super::devices::monitor;
use super::prelude::*;
use crate::object::region;
use crate::queue::{Semaphore, Timeline, timestamp};
use std::sync::atomic::Ordering::{Acquire, Release};

pub unsafe fn create_fence(
    _: vk::Device,
    info: &vk::FenceCreateInfo,
    allocator: Allocator,
    out: &mut vk::Fence,
) -> Result {
    create(allocator, out, Arc::new(info.flags.contains(vk::FenceCreateFlags::SIGNALED).into()))
}

pub unsafe fn reset_fences(_: vk::Device, count: u32, fences: *const vk::Fence) -> Result {
    slice(fences, count).iter().for_each(|fence| fence.get().store(false, Release));
    Ok(())
}

pub unsafe fn get_fence_status(device: vk::Device, fence: vk::Fence) -> Result {
    monitor(device).check()?;
    if fence.get().load(Acquire) { Ok(()) } else { Err(vk::Result::NOT_READY) }
}

pub unsafe fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> Result {
    let needed = if all != 0 { count as usize } else { 1 };
    monitor(device)
        .wait(timeout, || slice(fences, count).iter().filter(|fence| fence.get().load(Acquire)).count() >= needed)
}

pub unsafe fn create_semaphore(
    _: vk::Device,
    info: &vk::SemaphoreCreateInfo,
    allocator: Allocator,
    out: &mut vk::Semaphore,
) -> Result {
    let timeline = find::<vk::SemaphoreTypeCreateInfo>(info.p_next)
        .filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    create(
        allocator,
        out,
        timeline.map_or(Semaphore::Binary, |timeline| Semaphore::Timeline(Arc::new(timeline.initial_value.into()))),
    )
}

unsafe fn timeline<'a>(semaphore: vk::Semaphore) -> &'a Timeline {
    let Semaphore::Timeline(timeline) = semaphore.get() else { panic!("a binary semaphore is used as a timeline") };
    timeline
}

pub unsafe fn get_semaphore_counter_value(device: vk::Device, semaphore: vk::Semaphore, out: &mut u64) -> Result {
    *out = timeline(semaphore).load(Acquire);
    monitor(device).check()
}

pub unsafe fn wait_semaphores(device: vk::Device, info: &vk::SemaphoreWaitInfo, timeout: u64) -> Result {
    let waits = slice(info.p_semaphores, info.semaphore_count).iter().zip(slice(info.p_values, info.semaphore_count));
    let needed = if info.flags.contains(vk::SemaphoreWaitFlags::ANY) { 1 } else { waits.len() };
    monitor(device).wait(timeout, || {
        waits.clone().filter(|&(&semaphore, &value)| timeline(semaphore).load(Acquire) >= value).count() >= needed
    })
}

pub unsafe fn signal_semaphore(device: vk::Device, info: &vk::SemaphoreSignalInfo) -> Result {
    timeline(info.semaphore).fetch_max(info.value, Release);
    monitor(device).announce();
    Ok(())
}

pub unsafe fn create_event(
    _: vk::Device,
    _: &vk::EventCreateInfo,
    allocator: Allocator,
    out: &mut vk::Event,
) -> Result {
    create(allocator, out, Arc::default())
}

pub unsafe fn get_event_status(device: vk::Device, event: vk::Event) -> Result {
    monitor(device).check()?;
    Err(if event.get().load(Acquire) { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub unsafe fn set_event(device: vk::Device, event: vk::Event) -> Result {
    monitor(device).set(event.get(), true);
    Ok(())
}

pub unsafe fn reset_event(device: vk::Device, event: vk::Event) -> Result {
    monitor(device).set(event.get(), false);
    Ok(())
}

/// Both versions: the stages make no difference.
pub unsafe fn cmd_set_event(buffer: vk::CommandBuffer, event: vk::Event) {
    buffer.get_mut().push(Command::SetEvent(event.get().clone(), true));
}

pub unsafe fn cmd_reset_event(buffer: vk::CommandBuffer, event: vk::Event) {
    buffer.get_mut().push(Command::SetEvent(event.get().clone(), false));
}

unsafe fn wait_events(buffer: vk::CommandBuffer, events: &[vk::Event]) {
    buffer.get_mut().extend(events.iter().map(|event| Command::WaitEvent(event.get().clone())));
}

pub unsafe fn cmd_wait_events(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    source: vk::PipelineStageFlags,
    target: vk::PipelineStageFlags,
    memory_count: u32,
    memory: *const c_void,
    buffer_count: u32,
    buffers: *const c_void,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    wait_events(buffer, slice(events, count));
    cmd_pipeline_barrier(
        buffer,
        source,
        target,
        Default::default(),
        memory_count,
        memory,
        buffer_count,
        buffers,
        image_count,
        images,
    );
}

pub unsafe fn cmd_wait_events2(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    dependencies: *const vk::DependencyInfo,
) {
    wait_events(buffer, slice(events, count));
    slice(dependencies, count).iter().for_each(|dependency| cmd_pipeline_barrier2(buffer, dependency));
}

unsafe fn barrier(buffer: vk::CommandBuffer, images: impl Iterator<Item = (vk::Image, vk::ImageSubresourceRange)>) {
    buffer.get_mut().push(Command::Barrier);
    buffer.get_mut().transfer(images.flat_map(|(image, range)| region::barrier(image.get(), range)));
}

pub unsafe fn cmd_pipeline_barrier(
    buffer: vk::CommandBuffer,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    _: u32,
    _memory: *const c_void,
    _: u32,
    _buffers: *const c_void,
    count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    barrier(buffer, slice(images, count).iter().map(|barrier| (barrier.image, barrier.subresource_range)));
}

pub unsafe fn cmd_pipeline_barrier2(buffer: vk::CommandBuffer, info: &vk::DependencyInfo) {
    let images = slice(info.p_image_memory_barriers, info.image_memory_barrier_count);
    barrier(buffer, images.iter().map(|barrier| (barrier.image, barrier.subresource_range)));
}

pub unsafe fn queue_wait_idle(queue: vk::Queue) -> Result {
    queue.get().wait_idle()
}

pub unsafe fn device_wait_idle(device: vk::Device) -> Result {
    queue_wait_idle(device.get().queue)
}

pub unsafe fn get_physical_device_calibrateable_time_domains(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::TimeDomainKHR,
) -> Result {
    enumerate(count, out, [vk::TimeDomainKHR::DEVICE, vk::TimeDomainKHR::CLOCK_MONOTONIC])
}

/// Both domains are one clock.
pub unsafe fn get_calibrated_timestamps(
    _: vk::Device,
    count: u32,
    _: *const c_void,
    out: *mut u64,
    deviation: &mut u64,
) -> Result {
    slice_mut(out, count).fill(timestamp());
    *deviation = 1;
    Ok(())
}
