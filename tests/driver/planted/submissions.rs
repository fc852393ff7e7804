//! `missing-barrier` across command buffers, submissions, queues and presentations.

use super::rig::*;
use super::{expect_hazard, expect_with};
use crate::harness::*;
use crate::presenter::{Presenter, headless_surface};
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

const LINES: &[&str] = &["read after write", "test.glsl:10", "test.glsl:20"];

fn producer(rig: &Rig) -> vk::CommandBuffer {
    rig.record(|commands| rig.dispatch(commands, 10, "data[i] = i;"))
}

fn consumer(rig: &Rig) -> vk::CommandBuffer {
    rig.record(|commands| rig.dispatch(commands, 20, "other[i] = data[i];"))
}

fn semaphore(rig: &Rig, kind: vk::SemaphoreType) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    rig.gpu.own(vulkan!(rig.gpu.create_semaphore(&info, None)), ash::Device::destroy_semaphore)
}

fn at(semaphore: vk::Semaphore, stage: Stage) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)
}

fn submit(
    rig: &Rig,
    queue: vk::Queue,
    waits: &[vk::SemaphoreSubmitInfo],
    commands: vk::CommandBuffer,
    signals: &[vk::SemaphoreSubmitInfo],
) {
    let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
    let info = vk::SubmitInfo2::default().wait_semaphore_infos(waits).command_buffer_infos(&commands);
    vulkan!(rig.gpu.queue_submit2(queue, &[info.signal_semaphore_infos(signals)], vk::Fence::null())).unwrap();
}

fn finish(rig: &Rig) {
    vulkan!(rig.gpu.device_wait_idle()).unwrap();
}

#[test]
fn the_end_of_a_command_buffer_is_no_barrier() {
    expect_hazard(LINES, |rig, has_bug| {
        let between = rig.record(|commands| barrier_unless(has_bug, commands, COMPUTE_WRITE, COMPUTE_READ));
        rig.gpu.submit_with(vk::SubmitInfo::default().command_buffers(&[producer(rig), between, consumer(rig)]));
        finish(rig);
    });
}

#[test]
fn nor_is_that_of_a_secondary_one() {
    expect_hazard(LINES, |rig, has_bug| {
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
        let write = |commands: &Commands| rig.dispatch(commands, 10, "data[i] = i;");
        let secondary = rig.gpu.record_at(vk::CommandBufferLevel::SECONDARY, begin, write);
        rig.run(|commands| {
            vulkan!(rig.gpu.cmd_execute_commands(commands.handle, &[secondary]));
            barrier_unless(has_bug, commands, COMPUTE_WRITE, COMPUTE_READ);
            rig.dispatch(commands, 20, "other[i] = data[i];");
        });
    });
}

#[test]
fn a_fence_orders_only_what_is_submitted_after_it_has_been_waited_for() {
    expect_hazard(LINES, |rig, has_bug| {
        let older = rig.gpu.submit(rig.record(|_| {}));
        let own = rig.gpu.submit(producer(rig));
        rig.gpu.wait(pick(has_bug, older, own)).unwrap();
        rig.gpu.submit(consumer(rig));
        finish(rig);
    });
}

#[test]
fn a_semaphore_holds_back_only_the_stages_that_wait_for_it() {
    expect_hazard(LINES, |rig, has_bug| {
        let done = semaphore(rig, vk::SemaphoreType::BINARY);
        rig.gpu.submit_with(vk::SubmitInfo::default().command_buffers(&[producer(rig)]).signal_semaphores(&[done]));
        let stage = pick(has_bug, vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::COMPUTE_SHADER);
        let commands = [consumer(rig)];
        let info = vk::SubmitInfo::default().command_buffers(&commands);
        rig.gpu.submit_with(info.wait_semaphores(&[done]).wait_dst_stage_mask(&[stage]));
        finish(rig);
    });
}

#[test]
fn a_semaphore_is_signalled_after_only_the_stages_that_it_names() {
    expect_hazard(LINES, |rig, has_bug| {
        let done = semaphore(rig, vk::SemaphoreType::BINARY);
        submit(rig, rig.gpu.queue, &[], producer(rig), &[at(done, pick(has_bug, Stage::COPY, Stage::COMPUTE_SHADER))]);
        submit(rig, rig.gpu.queue, &[at(done, Stage::ALL_COMMANDS)], consumer(rig), &[]);
        finish(rig);
    });
}

#[test]
fn a_wait_on_the_device_for_too_low_a_value_orders_nothing() {
    expect_hazard(LINES, |rig, has_bug| {
        let timeline = at(semaphore(rig, vk::SemaphoreType::TIMELINE), Stage::ALL_COMMANDS);
        submit(rig, rig.gpu.queue, &[], rig.record(|_| {}), &[timeline.value(1)]);
        submit(rig, rig.gpu.queue, &[], producer(rig), &[timeline.value(5)]);
        submit(rig, rig.gpu.queue, &[timeline.value(pick(has_bug, 1, 2))], consumer(rig), &[]);
        finish(rig);
    });
}

#[test]
fn nor_does_one_on_the_host() {
    expect_hazard(LINES, |rig, has_bug| {
        let timeline = at(semaphore(rig, vk::SemaphoreType::TIMELINE), Stage::ALL_COMMANDS);
        submit(rig, rig.gpu.queue, &[], rig.record(|_| {}), &[timeline.value(1)]);
        submit(rig, rig.gpu.queue, &[], producer(rig), &[timeline.value(2)]);
        let (semaphores, values) = ([timeline.semaphore], [pick(has_bug, 1, 2)]);
        let wait = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        vulkan!(rig.gpu.wait_semaphores(&wait, PATIENCE)).unwrap();
        rig.gpu.submit(consumer(rig));
        finish(rig);
    });
}

/// `body` gets a second queue of the first family.
#[track_caller]
fn expect_across_queues(body: impl Fn(&Rig, vk::Queue, bool)) {
    let words = ["test.glsl:10", "test.glsl:20", "different queues"];
    expect_with(Options::default(), "discrete", "missing-barrier", &words, |rig, has_bug| {
        body(rig, vulkan!(rig.gpu.get_device_queue(0, 1)), has_bug);
        finish(rig);
    });
}

/// Waits for the producer by looking at its output, which orders nothing.
fn peek(rig: &Rig) {
    while rig.data.read()[127] == 0 {
        std::thread::yield_now();
    }
}

#[test]
fn a_barrier_does_not_reach_another_queue() {
    expect_across_queues(|rig, second, has_bug| {
        let done = [at(semaphore(rig, vk::SemaphoreType::BINARY), Stage::COMPUTE_SHADER)];
        submit(rig, rig.gpu.queue, &[], producer(rig), &done);
        peek(rig);
        submit(rig, second, pick(has_bug, &[], &done[..]), rig.record(|commands| commands.barrier()), &[]);
        submit(rig, second, &[], consumer(rig), &[]);
    });
}

#[test]
fn nor_does_waiting_for_one_queue_to_be_idle() {
    expect_across_queues(|rig, second, has_bug| {
        submit(rig, rig.gpu.queue, &[], producer(rig), &[]);
        peek(rig);
        vulkan!(rig.gpu.queue_wait_idle(pick(has_bug, second, rig.gpu.queue))).unwrap();
        submit(rig, second, &[], consumer(rig), &[]);
    });
}

/// Fills an image of a swapchain, with the acquire's semaphore awaited at `wait`.
fn present_frame(rig: &Rig, presenter: &Presenter, wait: Stage, waits_to_present: bool) {
    let api = ash::khr::swapchain::Device::new(&rig.gpu.instance, rig.gpu);
    let [acquired, drawn] = [(); 2].map(|()| semaphore(rig, vk::SemaphoreType::BINARY));
    let (index, _) = vulkan!(api.acquire_next_image(presenter.handle, PATIENCE, acquired, vk::Fence::null())).unwrap();
    let image = &presenter.images[index as usize];
    let commands = rig.record(|commands| {
        transition(commands, image, vk::ImageLayout::UNDEFINED, (Stage::TRANSFER, Access::NONE), TRANSFER_WRITE);
        rig.clear(commands, image);
        commands.transition(image, GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
    });
    submit(rig, rig.gpu.queue, &[at(acquired, wait)], commands, &[at(drawn, Stage::ALL_COMMANDS)]);
    let (swapchains, indices, semaphores) = ([presenter.handle], [index], [drawn]);
    let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
    vulkan!(api.queue_present(rig.gpu.queue, &info.wait_semaphores(&semaphores[..usize::from(waits_to_present)])))
        .unwrap();
}

#[track_caller]
fn expect_in_frames(words: &[&str], frame: impl Fn(&Rig, &Presenter, bool)) {
    expect_with(Options { presenting: true, ..Default::default() }, "cpu", "missing-barrier", words, |rig, has_bug| {
        let presenter = Presenter::new(rig.gpu, headless_surface(rig.gpu), [SIZE; 2], None);
        for _ in 0..presenter.images.len() + 1 {
            frame(rig, &presenter, has_bug);
        }
        finish(rig);
    });
}

#[test]
fn the_transition_of_an_acquired_image_must_follow_the_semaphore() {
    expect_in_frames(
        &["changes the layout of", "vkQueuePresentKHR reads", "the acquire's semaphore"],
        |rig, presenter, has_bug| {
            present_frame(rig, presenter, pick(has_bug, Stage::COLOR_ATTACHMENT_OUTPUT, Stage::TRANSFER), true)
        },
    );
}

#[test]
fn a_present_must_wait_for_a_semaphore() {
    let words = ["read after write: vkQueuePresentKHR reads", "Have the present wait"];
    expect_with(
        Options { presenting: true, ..Default::default() },
        "cpu",
        "missing-barrier",
        &words,
        |rig, has_bug| {
            let presenter = Presenter::new(rig.gpu, headless_surface(rig.gpu), [SIZE; 2], None);
            present_frame(rig, &presenter, Stage::TRANSFER, !has_bug);
            finish(rig);
        },
    );
}
