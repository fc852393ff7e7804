//! The recording of commands. What was recorded is run once, to check it.

use crate::bench::*;
use crate::harness::*;

pub const OPERATIONS: &[Operation] = &[
    operation("nothing", ONE, |bench, _| bench.time_recording(|_| {})),
    operation("draws", COUNTS, |bench, count| draws(bench, count, |_, _| {})),
    operation("draws-with-pipelines", COUNTS, |bench, count| {
        draws(bench, count, |commands, scene| commands.bind(&scene.pipeline))
    }),
    operation("draws-with-sets", COUNTS, |bench, count| {
        draws(bench, count, |commands, scene| commands.bind_set(&scene.pipeline, &scene.set))
    }),
    operation("draws-with-constants", COUNTS, |bench, count| {
        draws(bench, count, |commands, scene| commands.push(&scene.pipeline, &[0u32; 16]))
    }),
    operation("draws-with-buffers", COUNTS, |bench, count| draws(bench, count, bind_vertices)),
    operation("draws-with-viewports", COUNTS, |bench, count| {
        draws(bench, count, |commands, scene| commands.cover(&scene.target))
    }),
    operation("passes", COUNTS, passes),
    operation("dispatches", COUNTS, dispatches),
    operation("copies", COUNTS, copies),
    operation("secondaries", COUNTS, secondaries),
];

struct Scene {
    target: Target,
    set: Set,
    pipeline: Pipeline,
    vertices: vk::Buffer,
}

fn bind_vertices(commands: &Commands, scene: &Scene) {
    vulkan!(commands.gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[scene.vertices], &[0]));
}

/// `change` comes before each draw.
fn draws(bench: &Bench, count: u32, change: impl Fn(&Commands, &Scene)) {
    let target = bench.target();
    let set = bench.set(&[bench.buffer(&[0u32; 4]).uniform()]);
    let pipeline = bench.graphics(&target, Graphics { layout: Some(set.layout), ..Default::default() });
    let scene = Scene { target, set, pipeline, vertices: bench.buffer(&everywhere(GREEN)).handle };
    bench.time_recording(|commands| {
        commands.bind(&pipeline);
        bind_vertices(commands, &scene);
        commands.render(&scene.target, |commands| {
            for _ in 0..count {
                change(commands, &scene);
                vulkan!(bench.cmd_draw(commands.handle, 6, 1, 0, 0));
            }
        });
    });
    bench.read(&scene.target.colors[0]).expect(|_, _| GREEN);
}

fn passes(bench: &Bench, count: u32) {
    let image = bench.texture(image_2d(RGBA8, SIZE, SIZE), &noise(4 * SIZE * SIZE));
    let target = Target::of(image).with_depth_stencil(bench, vk::Format::D32_SFLOAT);
    bench.time_recording(|commands| {
        for _ in 0..count {
            commands.render(&target, |_| {});
        }
    });
    bench.read(&image).expect(|_, _| CLEAR);
}

fn dispatches(bench: &Bench, count: u32) {
    let result = bench.buffer(&[0u32]);
    let set = bench.set(&[result.storage()]);
    let pipeline = bench.compute(set.layout, STORE_CONSTANT);
    bench.time_recording(|commands| {
        for value in 1..=count {
            commands.push(&pipeline, &[value]);
            commands.dispatch(&pipeline, &set, [1; 3]);
        }
    });
    assert_eq!(result.read(), [count]);
}

fn copies(bench: &Bench, count: u32) {
    let source = bench.buffer(&noise(4 * count));
    let target = bench.buffer(&vec![0u32; count as usize]);
    bench.time_recording(|commands| {
        for index in 0..u64::from(count) {
            let region = vk::BufferCopy { src_offset: 4 * index, dst_offset: 4 * index, size: 4 };
            vulkan!(bench.cmd_copy_buffer(commands.handle, source.handle, target.handle, &[region]));
        }
    });
    assert!(target.read() == source.read());
}

fn secondaries(bench: &Bench, count: u32) {
    let target = bench.buffer(&vec![0u32; count as usize]);
    let inheritance = vk::CommandBufferInheritanceInfo::default();
    let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
    let fill_word = |index: u64| {
        bench.record_at(vk::CommandBufferLevel::SECONDARY, begin, |commands| {
            vulkan!(bench.cmd_fill_buffer(commands.handle, target.handle, 4 * index, 4, 7))
        })
    };
    let secondaries: Vec<_> = (0..count.into()).map(fill_word).collect();
    bench.time_recording(|commands| vulkan!(bench.cmd_execute_commands(commands.handle, &secondaries)));
    assert!(target.read().iter().all(|&word| word == 7));
}
