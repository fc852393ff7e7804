//! Semaphores and fences that two devices share by file descriptor.

use crate::harness::*;
use ash::khr::{external_fence_fd, external_semaphore_fd};
use vk::{ExternalFenceHandleTypeFlags as FenceHandle, ExternalSemaphoreHandleTypeFlags as Handle, SemaphoreType};

const A_WHILE: u64 = 5_000_000;

fn semaphore(gpu: &Gpu, kind: SemaphoreType, exports: Handle) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let mut exports = vk::ExportSemaphoreCreateInfo::default().handle_types(exports);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind).push_next(&mut exports);
    gpu.own(vulkan!(gpu.create_semaphore(&info, None)), ash::Device::destroy_semaphore)
}

fn pass(from: (&Gpu, vk::Semaphore), to: (&Gpu, vk::Semaphore), kind: Handle, flags: vk::SemaphoreImportFlags) {
    let [exporter, importer] = [from.0, to.0].map(|gpu| external_semaphore_fd::Device::new(&gpu.instance, gpu));
    let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(from.1).handle_type(kind);
    let fd = vulkan!(exporter.get_semaphore_fd(&info)).unwrap();
    let info = vk::ImportSemaphoreFdInfoKHR::default().semaphore(to.1).handle_type(kind).flags(flags).fd(fd);
    vulkan!(importer.import_semaphore_fd(&info)).unwrap();
}

fn wait_for(gpu: &Gpu, semaphore: vk::Semaphore) -> vk::Fence {
    let stages = [vk::PipelineStageFlags::ALL_COMMANDS];
    gpu.submit_with(vk::SubmitInfo::default().wait_semaphores(&[semaphore]).wait_dst_stage_mask(&stages))
}

/// Signals a binary semaphore once the host has raised a timeline to `value`.
fn signal_after(gpu: &Gpu, gate: vk::Semaphore, value: u64, semaphore: vk::Semaphore) {
    let (values, gates, signals) = ([value], [gate], [semaphore]);
    let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&values);
    let info = vk::SubmitInfo::default().wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
    gpu.submit_with(info.wait_semaphores(&gates).signal_semaphores(&signals).push_next(&mut values));
}

fn raise(gpu: &Gpu, timeline: vk::Semaphore, value: u64) {
    vulkan!(gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(value))).unwrap();
}

#[test]
fn each_wait_for_a_shared_binary_semaphore_needs_a_signal_of_its_own() {
    // The layer cannot follow a signal from one device to another.
    let (first, second) = (Gpu::unvalidated(), Gpu::unvalidated());
    let gate = semaphore(&first, SemaphoreType::TIMELINE, Handle::empty());
    let sent = semaphore(&first, SemaphoreType::BINARY, Handle::OPAQUE_FD);
    let received = semaphore(&second, SemaphoreType::BINARY, Handle::empty());
    pass((&first, sent), (&second, received), Handle::OPAQUE_FD, Default::default());
    for round in 1..4 {
        signal_after(&first, gate, round, sent);
        let done = wait_for(&second, received);
        assert_eq!(vulkan!(second.wait_for_fences(&[done], true, A_WHILE)), Err(vk::Result::TIMEOUT));
        raise(&first, gate, round);
        assert_eq!(second.wait(done), Ok(()));
    }
}

#[test]
fn a_shared_timeline_has_one_value() {
    let (first, second) = (Gpu::new(), Gpu::new());
    let sent = semaphore(&first, SemaphoreType::TIMELINE, Handle::OPAQUE_FD);
    let received = semaphore(&second, SemaphoreType::TIMELINE, Handle::empty());
    pass((&first, sent), (&second, received), Handle::OPAQUE_FD, Default::default());
    raise(&first, sent, 7);
    assert_eq!(vulkan!(second.get_semaphore_counter_value(received)), Ok(7));
}

#[test]
fn a_sync_file_carries_a_signal_to_another_device() {
    let (first, second) = (Gpu::new(), Gpu::new());
    let sent = semaphore(&first, SemaphoreType::BINARY, Handle::SYNC_FD);
    let received = semaphore(&second, SemaphoreType::BINARY, Handle::empty());
    let buffer = first.buffer(&[0u32; 4]);
    let fill = first.record(|commands| vulkan!(first.cmd_fill_buffer(commands.handle, buffer.handle, 0, 16, 9)));
    first.submit_with(vk::SubmitInfo::default().command_buffers(&[fill]).signal_semaphores(&[sent]));
    pass((&first, sent), (&second, received), Handle::SYNC_FD, vk::SemaphoreImportFlags::TEMPORARY);
    second.wait(wait_for(&second, received)).unwrap();
    assert_eq!(buffer.read(), [9; 4]);
}

#[test]
fn a_temporary_import_into_a_fence_lasts_until_it_is_reset() {
    let gpu = Gpu::new();
    let mut exports = vk::ExportFenceCreateInfo::default().handle_types(FenceHandle::OPAQUE_FD);
    let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED).push_next(&mut exports);
    let fences = [gpu.own(vulkan!(gpu.create_fence(&info, None)), ash::Device::destroy_fence), gpu.fence()];
    let status = || fences.map(|fence| vulkan!(gpu.get_fence_status(fence)).unwrap());
    let sharing = external_fence_fd::Device::new(&gpu.instance, &gpu);
    let info = vk::FenceGetFdInfoKHR::default().fence(fences[0]).handle_type(FenceHandle::OPAQUE_FD);
    let fd = vulkan!(sharing.get_fence_fd(&info)).unwrap();
    let info = vk::ImportFenceFdInfoKHR::default().fence(fences[1]).handle_type(FenceHandle::OPAQUE_FD).fd(fd);
    vulkan!(sharing.import_fence_fd(&info.flags(vk::FenceImportFlags::TEMPORARY))).unwrap();
    assert_eq!(status(), [true, true]);
    vulkan!(gpu.reset_fences(&fences[1..])).unwrap();
    assert_eq!(status(), [true, false]);
}
