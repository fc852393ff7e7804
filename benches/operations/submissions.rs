//! Submissions of commands that are recorded already, and the ways to wait for them.

use crate::bench::*;
use crate::harness::*;

const BATCHES: &[u32] = &[1, 100];
const FILLED: u32 = 7;

pub const OPERATIONS: &[Operation] = &[
    operation("fence-alone", ONE, |bench, _| bench.time(|| bench.submit_and_wait(&[]))),
    operation("command-buffers", BATCHES, command_buffers),
    operation("batches", BATCHES, batches),
    operation("calls-then-queue-idle", BATCHES, |bench, count| {
        calls(bench, count, || vulkan!(bench.queue_wait_idle(bench.queue)).unwrap())
    }),
    operation("calls-then-device-idle", BATCHES, |bench, count| {
        calls(bench, count, || vulkan!(bench.device_wait_idle()).unwrap())
    }),
    operation("fences", BATCHES, fences),
    operation("binary-chain", BATCHES, binary_chain),
    operation("timeline-chain", BATCHES, timeline_chain),
    operation("dispatch", &[1, 4096], dispatch),
    operation("draw", SIDES, draw),
    operation("fence-status", ONE, fence_status),
    operation("wait-for-signalled", BATCHES, wait_for_signalled),
    operation("timeline-on-host", ONE, timeline_on_host),
];

/// Gives `body` this many command buffers that each fill a word, and checks that all have run.
fn with_work(bench: &Bench, count: u32, body: impl FnOnce(&[vk::CommandBuffer])) {
    let words = bench.buffer(&vec![0u32; count as usize]);
    let fill_word = |index: u64| {
        bench.record(|commands| vulkan!(bench.cmd_fill_buffer(commands.handle, words.handle, 4 * index, 4, FILLED)))
    };
    body(&(0..count.into()).map(fill_word).collect::<Vec<_>>());
    assert!(words.read().iter().all(|&word| word == FILLED));
}

fn batch(commands: &[vk::CommandBuffer]) -> vk::SubmitInfo<'_> {
    vk::SubmitInfo::default().command_buffers(commands)
}

fn command_buffers(bench: &Bench, count: u32) {
    with_work(bench, count, |work| bench.time(|| bench.submit_and_wait(&[batch(work)])));
}

fn batches(bench: &Bench, count: u32) {
    with_work(bench, count, |work| {
        let batches: Vec<_> = work.chunks(1).map(batch).collect();
        bench.time(|| bench.submit_and_wait(&batches));
    });
}

fn calls(bench: &Bench, count: u32, wait: impl Fn()) {
    with_work(bench, count, |work| {
        bench.time(|| {
            for commands in work.chunks(1) {
                vulkan!(bench.queue_submit(bench.queue, &[batch(commands)], vk::Fence::null())).unwrap();
            }
            wait();
        });
    });
}

fn fences(bench: &Bench, count: u32) {
    let fences: Vec<_> = (0..count).map(|_| bench.fence()).collect();
    with_work(bench, count, |work| {
        bench.time(|| {
            for (commands, &fence) in work.chunks(1).zip(&fences) {
                vulkan!(bench.queue_submit(bench.queue, &[batch(commands)], fence)).unwrap();
            }
            vulkan!(bench.wait_for_fences(&fences, true, PATIENCE)).unwrap();
            vulkan!(bench.reset_fences(&fences)).unwrap();
        });
    });
}

fn semaphore(gpu: &Gpu, kind: vk::SemaphoreType) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    gpu.own(vulkan!(gpu.create_semaphore(&info, None)), ash::Device::destroy_semaphore)
}

/// Submits commands that wait for one value of a semaphore and signal the next.
fn submit_link(gpu: &Gpu, commands: vk::CommandBuffer, semaphore: vk::Semaphore, value: u64) {
    let link =
        vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
    let waits = [link.value(value)];
    let signals = [link.value(value + 1)];
    let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
    let info = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
    vulkan!(gpu.queue_submit2(gpu.queue, &[info.command_buffer_infos(&buffers)], vk::Fence::null())).unwrap();
}

fn binary_chain(bench: &Bench, count: u32) {
    let binary = semaphore(bench, vk::SemaphoreType::BINARY);
    bench.submit_and_wait(&[vk::SubmitInfo::default().signal_semaphores(&[binary])]);
    with_work(bench, count, |work| {
        bench.time(|| {
            for &commands in work {
                submit_link(bench, commands, binary, 0);
            }
            bench.submit_and_wait(&[]);
        });
    });
}

fn wait_for_value(gpu: &Gpu, timeline: vk::Semaphore, value: u64) {
    vulkan!(gpu.wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&[timeline]).values(&[value]), PATIENCE))
        .unwrap();
}

fn timeline_chain(bench: &Bench, count: u32) {
    let timeline = semaphore(bench, vk::SemaphoreType::TIMELINE);
    let mut value = 0;
    with_work(bench, count, |work| {
        bench.time(|| {
            for &commands in work {
                submit_link(bench, commands, timeline, value);
                value += 1;
            }
            wait_for_value(bench, timeline, value);
        });
    });
}

fn dispatch(bench: &Bench, groups: u32) {
    let words = bench.buffer(&vec![0u32; 64 * groups as usize]);
    let set = bench.set(&[words.storage()]);
    let code = Kernel::new("uint", "return i + 1;").spirv(64);
    let pipeline = bench.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
    let commands = [bench.record(|commands| commands.dispatch(&pipeline, &set, [groups, 1, 1]))];
    bench.time(|| bench.submit_and_wait(&[batch(&commands)]));
    assert!(words.read().into_iter().eq(1..=64 * groups));
}

fn draw(bench: &Bench, side: u32) {
    let target = Target::of(bench.image(image_2d(RGBA8, side, side)));
    let pipeline = bench.graphics(&target, Graphics::default());
    let vertices = everywhere(GREEN);
    let commands = [bench.record(|commands| commands.render(&target, |commands| commands.draw(&pipeline, &vertices)))];
    bench.time(|| bench.submit_and_wait(&[batch(&commands)]));
    bench.read(&target.colors[0]).expect(|_, _| GREEN);
}

fn fence_status(bench: &Bench, _: u32) {
    let fence = bench.fence();
    bench.time(|| assert_eq!(vulkan!(bench.get_fence_status(fence)), Ok(false)));
}

fn wait_for_signalled(bench: &Bench, count: u32) {
    let fences: Vec<_> = (0..count).map(|_| bench.submit_with(vk::SubmitInfo::default())).collect();
    bench.time(|| vulkan!(bench.wait_for_fences(&fences, true, PATIENCE)).unwrap());
}

fn timeline_on_host(bench: &Bench, _: u32) {
    let timeline = semaphore(bench, vk::SemaphoreType::TIMELINE);
    let mut value = 0;
    bench.time(|| {
        value += 1;
        vulkan!(bench.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(value))).unwrap();
        wait_for_value(bench, timeline, value);
        assert_eq!(vulkan!(bench.get_semaphore_counter_value(timeline)), Ok(value));
    });
}
