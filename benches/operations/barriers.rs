//! Barriers, changes of layout, and events.

use crate::bench::*;
use crate::harness::*;
use vk::{AccessFlags2 as Access, Format, PipelineStageFlags2 as Stages};

pub const OPERATIONS: &[Operation] = &[
    operation("memory", COUNTS, memory),
    operation("buffers", COUNTS, buffers),
    operation("images", COUNTS, images),
    operation("layout-color", SIDES, |bench, side| layout(bench, side, RGBA8)),
    operation("layout-depth", SIDES, |bench, side| layout(bench, side, Format::D16_UNORM)),
    operation("layout-compressed", SIDES, |bench, side| layout(bench, side, Format::BC1_RGBA_UNORM_BLOCK)),
    operation("between-dispatches", COUNTS, between_dispatches),
    operation("events", COUNTS, events),
    operation("event-on-host", ONE, event_on_host),
];

/// Makes any of the three kinds of barrier order everything.
macro_rules! full {
    ($barrier:ty) => {
        <$barrier>::default()
            .src_stage_mask(Stages::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_stage_mask(Stages::ALL_COMMANDS)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
    };
}

fn memory(bench: &Bench, count: u32) {
    let barriers = [full!(vk::MemoryBarrier2)];
    let dependency = vk::DependencyInfo::default().memory_barriers(&barriers);
    bench.time_commands(|commands| {
        for _ in 0..count {
            vulkan!(bench.cmd_pipeline_barrier2(commands.handle, &dependency));
        }
    });
}

fn buffers(bench: &Bench, count: u32) {
    let buffer = bench.buffer(&noise(4 * count));
    let word = |index: u64| full!(vk::BufferMemoryBarrier2).buffer(buffer.handle).offset(4 * index).size(4);
    let barriers: Vec<_> = (0..count.into()).map(word).collect();
    let dependency = vk::DependencyInfo::default().buffer_memory_barriers(&barriers);
    bench.time_command(|commands| vulkan!(bench.cmd_pipeline_barrier2(commands, &dependency)));
}

fn images(bench: &Bench, count: u32) {
    let image = bench.image(image_2d(RGBA8, 4, 4).array_layers(count));
    let layer = |index| {
        let barrier = full!(vk::ImageMemoryBarrier2).image(image.handle).old_layout(GENERAL).new_layout(GENERAL);
        barrier.subresource_range(image.whole().base_array_layer(index).layer_count(1))
    };
    let barriers: Vec<_> = (0..count).map(layer).collect();
    let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
    bench.time_command(|commands| vulkan!(bench.cmd_pipeline_barrier2(commands, &dependency)));
}

fn layout(bench: &Bench, side: u32, format: Format) {
    let image = bench.image(image_2d(format, side, side));
    let read_only = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
    bench.time_commands(|commands| {
        for _ in 0..50 {
            commands.transition(&image, GENERAL, read_only);
            commands.transition(&image, read_only, GENERAL);
        }
    });
}

fn between_dispatches(bench: &Bench, count: u32) {
    let result = bench.buffer(&[0u32]);
    let set = bench.set(&[result.storage()]);
    let pipeline = bench.compute(set.layout, STORE_CONSTANT);
    bench.time_commands(|commands| {
        for value in 1..=count {
            commands.push(&pipeline, &[value]);
            commands.dispatch(&pipeline, &set, [1; 3]);
        }
    });
    assert_eq!(result.read(), [count]);
}

fn event(gpu: &Gpu) -> vk::Event {
    gpu.own(vulkan!(gpu.create_event(&Default::default(), None)), ash::Device::destroy_event)
}

fn events(bench: &Bench, count: u32) {
    let events: Vec<_> = (0..count).map(|_| event(bench)).collect();
    let barriers = [full!(vk::MemoryBarrier2)];
    let dependency = vk::DependencyInfo::default().memory_barriers(&barriers);
    bench.time_commands(|commands| {
        for &event in &events {
            vulkan!(bench.cmd_reset_event2(commands.handle, event, Stages::ALL_COMMANDS));
            commands.barrier();
            vulkan!(bench.cmd_set_event2(commands.handle, event, &dependency));
            vulkan!(bench.cmd_wait_events2(commands.handle, &[event], &[dependency]));
        }
    });
    assert!(events.iter().all(|&event| vulkan!(bench.get_event_status(event)).unwrap()));
}

fn event_on_host(bench: &Bench, _: u32) {
    let event = event(bench);
    bench.time(|| {
        vulkan!(bench.set_event(event)).unwrap();
        assert_eq!(vulkan!(bench.get_event_status(event)), Ok(true));
        vulkan!(bench.reset_event(event)).unwrap();
    });
}
