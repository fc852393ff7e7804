//! Memory, semaphores and fences that two devices share by the system's handles.

#[cfg(unix)]
mod descriptors;
#[cfg(windows)]
mod handles;

use crate::harness::*;
use crate::sizes::swap_first_word;
#[cfg(unix)]
use descriptors::*;
#[cfg(windows)]
use handles::*;
use vk::{ExternalSemaphoreHandleTypeFlags as Handle, SemaphoreType};

const A_WHILE: u64 = 5_000_000;

fn semaphore(gpu: &Gpu, kind: SemaphoreType, exports: Handle) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let mut exports = vk::ExportSemaphoreCreateInfo::default().handle_types(exports);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind).push_next(&mut exports);
    gpu.own(vulkan!(gpu.create_semaphore(&info, None)), ash::Device::destroy_semaphore)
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
    let sent = semaphore(&first, SemaphoreType::BINARY, OPAQUE_SEMAPHORE);
    let received = semaphore(&second, SemaphoreType::BINARY, Handle::empty());
    pass((&first, sent), (&second, received), OPAQUE_SEMAPHORE, Default::default());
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
    let sent = semaphore(&first, SemaphoreType::TIMELINE, OPAQUE_SEMAPHORE);
    let received = semaphore(&second, SemaphoreType::TIMELINE, Handle::empty());
    pass((&first, sent), (&second, received), OPAQUE_SEMAPHORE, Default::default());
    raise(&first, sent, 7);
    assert_eq!(vulkan!(second.get_semaphore_counter_value(received)), Ok(7));
}

#[test]
fn a_temporary_import_into_a_fence_lasts_until_it_is_reset() {
    let gpu = Gpu::new();
    let mut exports = vk::ExportFenceCreateInfo::default().handle_types(OPAQUE_FENCE);
    let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED).push_next(&mut exports);
    let fences = [gpu.own(vulkan!(gpu.create_fence(&info, None)), ash::Device::destroy_fence), gpu.fence()];
    let status = || fences.map(|fence| vulkan!(gpu.get_fence_status(fence)).unwrap());
    lend_fence(&gpu, fences[0], fences[1]);
    assert_eq!(status(), [true, true]);
    vulkan!(gpu.reset_fences(&fences[1..])).unwrap();
    assert_eq!(status(), [true, false]);
}

#[test]
fn every_thread_that_waits_for_another_device_s_signal_gets_it() {
    let (waiting, signalling) = (Gpu::new(), Gpu::new());
    let [imported, exported] =
        [&waiting, &signalling].map(|gpu| semaphore(gpu, SemaphoreType::TIMELINE, OPAQUE_SEMAPHORE));
    pass((&signalling, exported), (&waiting, imported), OPAQUE_SEMAPHORE, Default::default());

    let device = &waiting.device;
    let wait = |value| {
        vulkan!(
            device
                .wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&[imported]).values(&[value]), u64::MAX)
        )
    };
    std::thread::scope(|scope| {
        // The first to wait, which looks out for the others, is neither the first nor the last to be done.
        let mut waiters = [2, 1, 3].map(|value| {
            let waiter = scope.spawn(move || wait(value));
            std::thread::sleep(std::time::Duration::from_millis(20));
            (value, waiter)
        });
        waiters.sort_by_key(|&(value, _)| value);
        for (value, waiter) in waiters {
            assert!(!waiter.is_finished());
            let signal = vk::SemaphoreSignalInfo::default().semaphore(exported).value(value);
            vulkan!(signalling.signal_semaphore(&signal)).unwrap();
            assert_eq!(waiter.join().unwrap(), Ok(()));
        }
    });
}

const BYTES: u64 = 4096;

fn allocation() -> vk::MemoryAllocateInfo<'static> {
    vk::MemoryAllocateInfo::default().allocation_size(BYTES)
}

fn exportable(gpu: &Gpu) -> vk::DeviceMemory {
    let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_MEMORY);
    vulkan!(gpu.allocate_memory(&allocation().push_next(&mut export), None)).unwrap()
}

#[test]
fn shared_memory_has_one_content_and_outlives_its_owner() {
    let (first, second) = (Gpu::new(), Gpu::new());
    let owned = exportable(&first);
    let imported = second.own(Ok(pass_memory((&first, owned), &second)), ash::Device::free_memory);
    assert_eq!(swap_first_word(&second, imported, 5), 0);
    assert_eq!(swap_first_word(&first, owned, 6), 5);
    vulkan!(first.free_memory(owned, None));
    assert_eq!(swap_first_word(&second, imported, 0), 6);
}

#[test]
fn the_system_s_opaque_handles_are_offered_and_not_those_of_the_other() {
    use vk::ExternalMemoryHandleTypeFlags as Kind;
    let gpu = Gpu::new();
    for kind in [Kind::OPAQUE_FD, Kind::OPAQUE_WIN32] {
        let info = vk::PhysicalDeviceExternalBufferInfo::default().usage(vk::BufferUsageFlags::TRANSFER_DST);
        let mut found = Default::default();
        vulkan!(gpu.instance.get_physical_device_external_buffer_properties(
            gpu.physical,
            &info.handle_type(kind),
            &mut found
        ));
        assert_eq!(found.external_memory_properties.external_memory_features.is_empty(), kind != OPAQUE_MEMORY);
    }
    for kind in [Handle::OPAQUE_FD, Handle::OPAQUE_WIN32] {
        let info = vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(kind);
        let mut found = Default::default();
        vulkan!(gpu.instance.get_physical_device_external_semaphore_properties(gpu.physical, &info, &mut found));
        assert_eq!(found.external_semaphore_features.is_empty(), kind != OPAQUE_SEMAPHORE);
    }
}
