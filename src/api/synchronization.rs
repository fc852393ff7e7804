//! Fences, semaphores, events, barriers and clocks.

use super::devices::monitor;
use super::notes::{self, FirstBarriers};
use super::ordering;
use super::prelude::*;
use crate::os::clock;
use crate::os::offers::{OPAQUE_FENCE, OPAQUE_SEMAPHORE};
use crate::queue::{Fence, Semaphore};
use crate::resource::Payload;
use crate::sanitizer::wants_notes;
use std::sync::atomic::Ordering::Acquire;

/// Payloads, each with the value that is waited for.
type Waits = smallvec::SmallVec<[(Arc<Payload>, u64); 4]>;

unsafe fn payload(chain: *const c_void, value: u64, is_exportable: bool) -> Result<Payload> {
    if is_exportable { super::system::exportable_payload(chain, value) } else { Ok(Payload::new(value)) }
}

pub unsafe fn create_fence(
    _: vk::Device,
    info: &vk::FenceCreateInfo,
    allocator: Allocator,
    out: &mut vk::Fence,
) -> Result {
    let exports = find_or_default::<vk::ExportFenceCreateInfo>(info.p_next).handle_types;
    let value = info.flags.contains(vk::FenceCreateFlags::SIGNALED).into();
    create(allocator, out, Fence::new(payload(info.p_next, value, exports.contains(OPAQUE_FENCE))?))
}

pub unsafe fn reset_fences(_: vk::Device, count: u32, fences: *const vk::Fence) -> Result {
    for fence in slice(fences, count) {
        fence.get().reset();
    }
    Ok(())
}

pub unsafe fn get_fence_status(device: vk::Device, fence: vk::Fence) -> Result {
    monitor(device).check()?;
    if !fence.get().is_signalled() {
        monitor(device).note_futile_poll(fence);
        return Err(vk::Result::NOT_READY);
    }
    ordering::saw_fences(&[fence]);
    Ok(())
}

pub unsafe fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> Result {
    let fences = slice(fences, count);
    if fences.iter().rev().all(|fence| fence.get().is_signalled()) {
        ordering::saw_fences(fences);
        return monitor(device).check();
    }
    let waits: Waits = fences.iter().map(|fence| (fence.get().payload(), 1)).collect();
    monitor(device).wait_for_values(timeout, &waits, all != 0).map(|()| ordering::saw_fences(fences))
}

pub unsafe fn create_semaphore(
    device: vk::Device,
    info: &vk::SemaphoreCreateInfo,
    allocator: Allocator,
    out: &mut vk::Semaphore,
) -> Result {
    let kind = find_or_default::<vk::SemaphoreTypeCreateInfo>(info.p_next);
    let exports = find_or_default::<vk::ExportSemaphoreCreateInfo>(info.p_next).handle_types;
    let payload = |value| payload(info.p_next, value, exports.contains(OPAQUE_SEMAPHORE));
    let semaphore = match kind.semaphore_type {
        vk::SemaphoreType::TIMELINE => Semaphore::timeline(payload(kind.initial_value)?),
        _ if exports.is_empty() && device.get().queues.len() == 1 => Semaphore::binary(None),
        _ => Semaphore::binary(Some(payload(0)?)),
    };
    create(allocator, out, semaphore)
}

pub unsafe fn get_semaphore_counter_value(device: vk::Device, semaphore: vk::Semaphore, out: &mut u64) -> Result {
    *out = semaphore.get().with_timeline(|payload| payload.value());
    ordering::saw_value(semaphore, *out);
    monitor(device).check()
}

pub unsafe fn wait_semaphores(device: vk::Device, info: &vk::SemaphoreWaitInfo, timeout: u64) -> Result {
    let waits = slice(info.p_semaphores, info.semaphore_count).iter().zip(slice(info.p_values, info.semaphore_count));
    if waits.clone().all(|(semaphore, &value)| semaphore.get().with_timeline(|payload| payload.value() >= value)) {
        monitor(device).check()?;
    } else {
        let payloads = waits.clone().map(|(semaphore, &value)| (semaphore.get().with_timeline(Arc::clone), value));
        let all = !info.flags.contains(vk::SemaphoreWaitFlags::ANY);
        monitor(device).wait_for_values(timeout, &payloads.collect::<Waits>(), all)?;
    }
    for (&semaphore, &value) in waits {
        ordering::saw_value(semaphore, value);
    }
    Ok(())
}

pub unsafe fn signal_semaphore(device: vk::Device, info: &vk::SemaphoreSignalInfo) -> Result {
    ordering::host_signals(info.semaphore, info.value);
    info.semaphore.get().with_timeline(|payload| payload.raise(info.value));
    monitor(device).announce();
    Ok(())
}

/// Signals a binary semaphore and a fence from the host. Either may be null.
pub unsafe fn signal_now(device: vk::Device, semaphore: vk::Semaphore, fence: vk::Fence) {
    if let Some(payload) = semaphore.optional().and_then(Semaphore::payload) {
        monitor(device).increment(&payload);
    }
    if let Some(fence) = fence.optional() {
        monitor(device).raise(&fence.payload(), 1);
    }
}

/// Makes the queue's later work wait for binary semaphores.
pub unsafe fn queue_wait(queue: vk::Queue, semaphores: &[vk::Semaphore]) -> Result {
    let steps: Vec<_> = semaphores.iter().filter_map(|semaphore| semaphore.get().wait(0)).collect();
    if steps.is_empty() { Ok(()) } else { queue.get().submit(steps) }
}

pub unsafe fn create_event(
    _: vk::Device,
    _: *const vk::EventCreateInfo,
    allocator: Allocator,
    out: &mut vk::Event,
) -> Result {
    create(allocator, out, Arc::default())
}

pub unsafe fn get_event_status(device: vk::Device, event: vk::Event) -> Result {
    monitor(device).check()?;
    if !event.get().load(Acquire) {
        monitor(device).note_futile_poll(event);
        return Err(vk::Result::EVENT_RESET);
    }
    ordering::saw_event(event);
    Err(vk::Result::EVENT_SET)
}

pub unsafe fn set_event(device: vk::Device, event: vk::Event) -> Result {
    ordering::host_sets(event);
    monitor(device).set(event.get(), true);
    Ok(())
}

pub unsafe fn reset_event(device: vk::Device, event: vk::Event) -> Result {
    monitor(device).set(event.get(), false);
    Ok(())
}

pub unsafe fn cmd_set_event(buffer: vk::CommandBuffer, event: vk::Event, stages: vk::PipelineStageFlags) {
    notes::set_event(buffer, event, notes::wide_stages(stages));
    buffer.get_mut().push(Command::SetEvent(event.get().clone(), true));
}

pub unsafe fn cmd_set_event2(buffer: vk::CommandBuffer, event: vk::Event, info: *const vk::DependencyInfo) {
    notes::set_event2(buffer, event, info);
    buffer.get_mut().push(Command::SetEvent(event.get().clone(), true));
}

pub unsafe fn cmd_reset_event(buffer: vk::CommandBuffer, event: vk::Event, _: vk::PipelineStageFlags) {
    cmd_reset_event2(buffer, event, vk::PipelineStageFlags2::ALL_COMMANDS);
}

pub unsafe fn cmd_reset_event2(buffer: vk::CommandBuffer, event: vk::Event, _: vk::PipelineStageFlags2) {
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
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    wait_events(buffer, slice(events, count));
    buffer.get_mut().push(Command::Barrier);
    if wants_notes() {
        let (memory, buffers, images) =
            (slice(memory, memory_count), slice(buffers, buffer_count), slice(images, image_count));
        notes::barriers(buffer, slice(events, count), FirstBarriers { source, target, memory, buffers, images });
    }
}

pub unsafe fn cmd_wait_events2(
    buffer: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    dependencies: *const vk::DependencyInfo,
) {
    wait_events(buffer, slice(events, count));
    buffer.get_mut().push(Command::Barrier);
    for (&event, dependency) in slice(events, count).iter().zip(slice(dependencies, count)) {
        notes::barriers2(buffer, &[event], dependency);
    }
}

/// Every barrier orders everything, and all image layouts are the same. Only the sanitizer reads what one says.
pub unsafe fn cmd_pipeline_barrier(
    buffer: vk::CommandBuffer,
    source: vk::PipelineStageFlags,
    target: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    buffer.get_mut().push(Command::Barrier);
    if wants_notes() {
        let (memory, buffers, images) =
            (slice(memory, memory_count), slice(buffers, buffer_count), slice(images, image_count));
        notes::barriers(buffer, &[], FirstBarriers { source, target, memory, buffers, images });
    }
}

pub unsafe fn cmd_pipeline_barrier2(buffer: vk::CommandBuffer, info: *const vk::DependencyInfo) {
    buffer.get_mut().push(Command::Barrier);
    notes::barriers2(buffer, &[], info);
}

pub unsafe fn queue_wait_idle(queue: vk::Queue) -> Result {
    queue.get().wait_idle().map(|()| ordering::saw_idle(queue))
}

pub unsafe fn device_wait_idle(device: vk::Device) -> Result {
    device.get().wait_idle().map(|()| ordering::saw_everything())
}

pub unsafe fn get_physical_device_calibrateable_time_domains(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::TimeDomainKHR,
) -> Result {
    enumerate(count, out, [vk::TimeDomainKHR::DEVICE, clock::TIME_DOMAIN])
}

/// Both domains are one clock, which the device counts in nanoseconds.
pub unsafe fn get_calibrated_timestamps(
    _: vk::Device,
    count: u32,
    infos: *const vk::CalibratedTimestampInfoKHR,
    out: *mut u64,
    deviation: &mut u64,
) -> Result {
    let now = clock::ticks();
    for (out, info) in slice_mut(out, count).iter_mut().zip(slice(infos, count)) {
        *out = if info.time_domain == vk::TimeDomainKHR::DEVICE { clock::nanoseconds(now) } else { now };
    }
    *deviation = clock::nanoseconds(1).max(1);
    Ok(())
}
