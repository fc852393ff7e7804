//! Commands run side by side where they share no memory. Where they do, the result is that of their order.
//!
//! Each test starts with a slow command that one worker runs alone, so that a later one would overtake it if it could.

use crate::harness::*;
use vk::DescriptorType as Type;

/// Gives its argument back, after some milliseconds.
const SLOWLY: &str = "
    uint slowly(uint value) {
        uint noise = value | 1;
        for (uint turn = 0; turn < 2000000; turn++) noise *= noise + 2;
        return (noise & 1) * value;
    }";

/// Large enough for a copy to be left to another thread.
const WORDS: usize = 32 << 10;

/// Runs `body` in one invocation. It has the words `source` and `target`.
fn kernel(gpu: &Gpu, set: &Set, body: &str) -> Pipeline {
    let source = format!(
        "layout(local_size_x = 1) in;
        layout(binding = 0) buffer Source {{ uint source[]; }};
        layout(binding = 1) buffer Target {{ uint target[]; }};
        {SLOWLY} void main() {{ {body} }}"
    );
    gpu.compute(set.layout, &source)
}

/// Records a slow copy of the first words of one buffer to another.
fn copy_slowly<T: bytemuck::Pod>(commands: &Commands, source: &Buffer<T>, target: &Buffer<T>) {
    let set = commands.gpu.set(&[source.storage(), target.storage()]);
    let body =
        "uint count = slowly(min(source.length(), 256)); for (uint i = 0; i < count; i++) target[i] = source[i];";
    commands.dispatch(&kernel(commands.gpu, &set, body), &set, [1; 3]);
}

fn copy(commands: &Commands, source: &Buffer<u32>, target: &Buffer<u32>) {
    let region = vk::BufferCopy::default().size(source.size());
    vulkan!(commands.gpu.cmd_copy_buffer(commands.handle, source.handle, target.handle, &[region]));
    commands.barrier();
}

fn large_target(gpu: &Gpu) -> Target {
    Target::of(gpu.image(image_2d(RGBA8, 64, 64)))
}

#[test]
fn copies_and_dispatches_wait_for_earlier_writes_and_reads() {
    let gpu = Gpu::new();
    for length in [1, WORDS] {
        let [first, second, third, other] = [7, 0, 0, 9].map(|value| gpu.buffer(&vec![value; length]));
        let set = gpu.set(&[second.storage(), third.storage()]);
        let add = kernel(&gpu, &set, "target[0] += source[0];");
        gpu.run(|commands| {
            copy_slowly(commands, &first, &second);
            copy(commands, &other, &first);
            copy(commands, &second, &third);
            copy_slowly(commands, &first, &second);
            commands.dispatch(&add, &set, [1; 3]);
            copy_slowly(commands, &third, &other);
            copy(commands, &first, &other);
        });
        assert_eq!([first, second, third, other].map(|buffer| buffer.read()[0]), [9, 9, 16, 9], "of {length} words");
    }
}

#[test]
fn a_dynamic_offset_is_part_of_what_a_dispatch_touches() {
    let gpu = Gpu::new();
    let words = gpu.buffer(&[[5u32; 16], [0; 16], [0; 16]].concat());
    let result = gpu.buffer(&[0u32]);
    let window = || Binding::buffer(Type::STORAGE_BUFFER_DYNAMIC, words.handle, 0, 64);
    let set = gpu.set(&[window(), window()]);
    let pipeline = kernel(&gpu, &set, "target[0] = slowly(source[0]);");
    gpu.run(|commands| {
        commands.bind(&pipeline);
        let (point, layout) = (pipeline.bind_point, set.layout.pipeline);
        vulkan!(gpu.cmd_bind_descriptor_sets(commands.handle, point, layout, 0, &[set.handle], &[0, 128]));
        vulkan!(gpu.cmd_dispatch(commands.handle, 1, 1, 1));
        commands.barrier();
        let region = vk::BufferCopy::default().src_offset(128).size(4);
        vulkan!(gpu.cmd_copy_buffer(commands.handle, words.handle, result.handle, &[region]));
    });
    assert_eq!(result.read(), [5]);
}

#[test]
fn the_second_result_of_modf_counts_as_a_write() {
    let gpu = Gpu::new();
    let [whole, result] = [0.0f32.to_bits(); 2].map(|value| gpu.buffer(&[value]));
    let set = gpu.set(&[whole.storage()]);
    let source = format!(
        "layout(local_size_x = 1) in; layout(binding = 0) buffer Whole {{ float whole; }};
        {SLOWLY} void main() {{ modf(slowly(3) + 0.5, whole); }}"
    );
    let pipeline = gpu.compute(set.layout, &source);
    gpu.run(|commands| {
        commands.dispatch(&pipeline, &set, [1; 3]);
        copy(commands, &whole, &result);
    });
    assert_eq!(result.read(), [3.0f32.to_bits()]);
}

#[test]
fn a_draw_waits_for_its_vertices_and_its_arguments() {
    let gpu = Gpu::new();
    let target = large_target(&gpu);
    let pipeline = gpu.graphics(&target, Graphics::default());
    let square = rectangle([0, 0, SIZE, SIZE], 0.0, GREEN);
    let arguments = [square.len() as u32, 1, 0, 0];
    for has_late_vertices in [false, true] {
        let vertices = gpu.buffer(&if has_late_vertices { rectangle([0; 4], 0.0, RED) } else { square.clone() });
        let indirect = gpu.buffer(&if has_late_vertices { arguments } else { [0; 4] });
        gpu.run(|commands| {
            if has_late_vertices {
                copy_slowly(commands, &gpu.buffer(&square), &vertices);
            } else {
                copy_slowly(commands, &gpu.buffer(&arguments), &indirect);
            }
            commands.render(&target, |commands| {
                commands.bind(&pipeline);
                vulkan!(gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[vertices.handle], &[0]));
                vulkan!(gpu.cmd_draw_indirect(commands.handle, indirect.handle, 0, 1, 0));
            });
        });
        gpu.read(&target.colors[0]).expect(|_, _| GREEN);
    }
}

#[test]
fn passes_wait_for_the_images_that_they_sample_and_overwrite() {
    let gpu = Gpu::new();
    let [first, second, third] = [(); 3].map(|()| large_target(&gpu));
    let sampler = gpu.sampler(nearest());
    let declarations = format!("layout(binding = 0) uniform sampler2D image; {SLOWLY}");
    // Only one pixel is slow.
    let delay = "uint one = gl_FragCoord.xy == vec2(0.5) ? slowly(1) : 1;";
    let paint = &fragment(&declarations, &format!("{delay} result = color * one;"));
    let sample = &fragment(&declarations, &format!("{delay} result = texelFetch(image, ivec2(one), 0);"));
    let draw = |commands: &Commands, target: &Target, source: &Target, fragment: &str, color: Rgba| {
        let set = gpu.set(&[source.colors[0].sampled(sampler)]);
        let pipeline = gpu.graphics(target, Graphics { fragment, layout: Some(set.layout), ..Default::default() });
        commands.render(target, |commands| {
            commands.bind_set(&pipeline, &set);
            commands.draw(&pipeline, &everywhere(color));
        });
        commands.barrier();
    };
    gpu.run(|commands| {
        draw(commands, &first, &third, paint, RED);
        draw(commands, &second, &first, sample, CLEAR);
        draw(commands, &first, &third, PASS_COLOR, BLUE);
    });
    gpu.read(&first.colors[0]).expect(|_, _| BLUE);
    gpu.read(&second.colors[0]).expect(|_, _| RED);
}

#[test]
fn a_command_buffer_waits_for_the_one_before_it_in_its_submission() {
    let gpu = Gpu::new();
    let [first, second, third] = [3u32, 0, 0].map(|value| gpu.buffer(&[value]));
    let buffers = [
        gpu.record(|commands| copy_slowly(commands, &first, &second)),
        gpu.record(|commands| copy_slowly(commands, &second, &third)),
    ];
    gpu.wait(gpu.submit_with(vk::SubmitInfo::default().command_buffers(&buffers))).unwrap();
    assert_eq!(third.read(), [3]);
}

#[test]
fn an_event_is_set_only_when_the_commands_before_it_have_ended() {
    let gpu = Gpu::new();
    let [first, second] = [3u32, 0].map(|value| gpu.buffer(&[value]));
    let event = gpu.own(vulkan!(gpu.create_event(&Default::default(), None)), ash::Device::destroy_event);
    let fence = gpu.submit(gpu.record(|commands| {
        copy_slowly(commands, &first, &second);
        vulkan!(gpu.cmd_set_event(commands.handle, event, vk::PipelineStageFlags::ALL_COMMANDS));
    }));
    while !vulkan!(gpu.get_event_status(event)).unwrap() {
        std::thread::yield_now();
    }
    assert_eq!(second.read(), [3]);
    gpu.wait(fence).unwrap();
}
