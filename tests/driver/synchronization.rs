//! Fences, semaphores and events.

use crate::harness::*;

const ALL_COMMANDS: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;

pub fn semaphore(gpu: &Gpu, kind: vk::SemaphoreType) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    gpu.own(vulkan!(gpu.create_semaphore(&info, None)), ash::Device::destroy_semaphore)
}

fn fill(gpu: &Gpu, buffer: &Buffer<u32>, value: u32) -> vk::CommandBuffer {
    gpu.record(|commands| vulkan!(gpu.cmd_fill_buffer(commands.handle, buffer.handle, 0, vk::WHOLE_SIZE, value)))
}

#[test]
fn a_fence_is_signalled_by_its_submission_until_it_is_reset() {
    let gpu = Gpu::new();
    let (idle, submitted) = (gpu.fence(), gpu.submit_with(vk::SubmitInfo::default()));
    assert_eq!(vulkan!(gpu.wait_for_fences(&[idle, submitted], false, PATIENCE)), Ok(()));
    assert_eq!(vulkan!(gpu.wait_for_fences(&[idle, submitted], true, 1000)), Err(vk::Result::TIMEOUT));
    assert_eq!(vulkan!(gpu.get_fence_status(submitted)), Ok(true));
    vulkan!(gpu.reset_fences(&[submitted])).unwrap();
    assert_eq!(vulkan!(gpu.get_fence_status(submitted)), Ok(false));
}

#[test]
fn a_binary_semaphore_orders_submissions_again_and_again() {
    let gpu = Gpu::new();
    let (buffer, link) = (gpu.buffer(&[0u32; 4]), [semaphore(&gpu, vk::SemaphoreType::BINARY)]);
    for round in 1..4 {
        gpu.submit_with(vk::SubmitInfo::default().command_buffers(&[fill(&gpu, &buffer, 99)]).signal_semaphores(&link));
        let waiting = vk::SubmitInfo::default().wait_semaphores(&link).wait_dst_stage_mask(&[ALL_COMMANDS]);
        gpu.wait(gpu.submit_with(waiting.command_buffers(&[fill(&gpu, &buffer, round)]))).unwrap();
        assert_eq!(buffer.read(), [round; 4]);
    }
}

#[test]
fn a_submission_waits_for_the_host_to_signal_a_timeline() {
    let gpu = Gpu::new();
    let (buffer, timeline) = (gpu.buffer(&[0u32]), [semaphore(&gpu, vk::SemaphoreType::TIMELINE)]);
    let mut values =
        vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[5]).signal_semaphore_values(&[9]);
    let info = vk::SubmitInfo::default().wait_semaphores(&timeline).wait_dst_stage_mask(&[ALL_COMMANDS]);
    gpu.submit_with(
        info.signal_semaphores(&timeline).command_buffers(&[fill(&gpu, &buffer, 1)]).push_next(&mut values),
    );
    let signal =
        |value| vulkan!(gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline[0]).value(value)));
    let done = vk::SemaphoreWaitInfo::default().semaphores(&timeline).values(&[9]);

    signal(4).unwrap();
    assert_eq!(vulkan!(gpu.wait_semaphores(&done, 5_000_000)), Err(vk::Result::TIMEOUT));
    assert_eq!(buffer.read(), [0]);
    signal(5).unwrap();
    vulkan!(gpu.wait_semaphores(&done, PATIENCE)).unwrap();
    assert_eq!(buffer.read(), [1]);
    assert_eq!(vulkan!(gpu.get_semaphore_counter_value(timeline[0])), Ok(9));
}

#[test]
fn events_pass_from_the_host_to_the_device_and_back() {
    let gpu = Gpu::new();
    let [start, end] =
        [0; 2].map(|_| gpu.own(vulkan!(gpu.create_event(&Default::default(), None)), ash::Device::destroy_event));
    let status = || [start, end].map(|event| vulkan!(gpu.get_event_status(event)).unwrap());
    vulkan!(gpu.set_event(start)).unwrap();
    assert_eq!(status(), [true, false]);
    gpu.run(|commands| {
        vulkan!(gpu.cmd_wait_events(
            commands.handle,
            &[start],
            vk::PipelineStageFlags::HOST,
            ALL_COMMANDS,
            &[],
            &[],
            &[]
        ));
        vulkan!(gpu.cmd_set_event(commands.handle, end, ALL_COMMANDS));
        vulkan!(gpu.cmd_reset_event(commands.handle, start, ALL_COMMANDS));
    });
    assert_eq!(status(), [false, true]);
}
