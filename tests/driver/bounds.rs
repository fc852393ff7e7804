//! Shaders stay in bounds, whether or not robustness was asked for.

use crate::harness::*;
use vk::DescriptorType as Type;

/// Just past an array of 64, far past it, and where a 32-bit byte offset wraps around to just before it.
const OUTSIDE: [u32; 8] = [64, 65, 100, 4096, 1 << 20, 1 << 29, (1 << 30) - 1, u32::MAX];

fn robust() -> Gpu {
    Gpu::with(Options { robust: true, ..Default::default() })
}

fn a_buffer_range_is_a_wall(gpu: &Gpu, indices: &[u32]) {
    let memory = gpu.buffer(&[7u32; 8192]);
    Kernel::new("uint", "uint seen = window[x]; window[x] = 1; return seen;")
        .declare("layout(binding = 1) buffer Window { uint window[]; };")
        .bind(Binding::buffer(Type::STORAGE_BUFFER, memory.handle, 256, 256))
        .expect(gpu, indices, |x, _| if x < 64 { 7 } else { 0 });
    let written = |word: u32| word.checked_sub(64).is_some_and(|index| index < 64 && indices.contains(&index));
    assert!(memory.read().into_iter().eq((0..8192).map(|word| if written(word) { 1 } else { 7 })));
}

#[test]
fn with_robustness_reads_past_a_buffer_give_zero_and_writes_are_dropped() {
    a_buffer_range_is_a_wall(&robust(), &(40..104).collect::<Vec<_>>());
}

#[test]
fn without_robustness_reads_past_a_buffer_give_zero_and_writes_are_dropped() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        a_buffer_range_is_a_wall(&gpu, &(40..104).collect::<Vec<_>>());
        a_buffer_range_is_a_wall(&gpu, &OUTSIDE);
        vec![]
    });
    process.run("");
}

#[test]
fn consecutive_invocations_that_run_off_the_end_of_a_buffer_stop_there() {
    let gpu = robust();
    let memory = gpu.buffer(&[7u32; 128]);
    Kernel::new("uint", "return window[i]++;")
        .declare("layout(binding = 1) buffer Window { uint window[]; };")
        .bind(Binding::buffer(Type::STORAGE_BUFFER, memory.handle, 0, 4 * 21))
        .expect(&gpu, &[1u32; 64], |_, i| if i < 21 { 7 } else { 0 });
    assert_eq!(memory.read(), [vec![8; 21], vec![7; 107]].concat());
}

#[test]
fn stores_past_local_and_shared_arrays_leave_their_neighbours_alone() {
    let process = child(|_| {
        let body = "
            uint before[64], local[64], after[64];
            before[i] = after[i] = first[i] = last[i] = 5;
            barrier();
            local[x] = tile[x] = 1000;
            barrier();
            return uvec2(before[i] + after[i] + first[i] + last[i], local[x] + tile[x]);";
        let results = Kernel::new("uvec2", &body.replace("[x]", "[x.x]"))
            .declare("shared uint first[64], tile[64], last[64];")
            .run(&Gpu::unvalidated(), &OUTSIDE.map(|index| [index, 0]));
        bytes(&results.iter().map(|[neighbours, _]| *neighbours).collect::<Vec<_>>())
    });
    assert_eq!(process.run("").output, bytes(&[20u32; 8]));
}

#[test]
fn texels_outside_an_image_read_as_zero_and_are_not_written() {
    let gpu = robust();
    let image = gpu.texture(image_2d(RGBA8, 4, 4), &[WHITE; 16]);
    let body = "vec4 seen = imageLoad(image, x) + texelFetch(texels, x, 0); imageStore(image, x, vec4(0)); return ivec2(seen.ra);";
    Kernel::new("ivec2", body)
        .declare("layout(binding = 1, rgba8) uniform image2D image; layout(binding = 2) uniform texture2D texels;")
        .bind(image.storage())
        .bind(image.bound_as(Type::SAMPLED_IMAGE))
        .expect(&gpu, &[[4, 0], [0, 4], [-1, 1], [1, -1], [i32::MAX, i32::MAX], [i32::MIN, 0]], |_, _| [0, 0]);
    gpu.read(&image).expect(|_, _| WHITE);
}

#[test]
fn null_descriptors_read_as_zero() {
    let gpu = robust();
    let body = "words[i] = 3; return words[i + 1] + words.length() + textureSize(image, 0).x + uint(textureLod(image, vec2(0.5), 0).r);";
    Kernel::new("uint", body)
        .declare("layout(binding = 1) buffer Words { uint words[]; }; layout(binding = 2) uniform sampler2D image;")
        .bind(Binding::buffer(Type::STORAGE_BUFFER, vk::Buffer::null(), 0, vk::WHOLE_SIZE))
        .bind(Binding::image(Type::COMBINED_IMAGE_SAMPLER, vk::ImageView::null(), gpu.sampler(nearest())))
        .expect(&gpu, &[9u32; 64], |_, _| 0);
}

#[test]
fn indices_past_the_vertex_buffer_do_not_harm_the_rest_of_the_draw() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let target = gpu.target();
        let pipeline = gpu.graphics(&target, Graphics::default());
        let indices = gpu.buffer(&[1u32 << 20, 1 << 28, u32::MAX - 1, 0, 1, 2, 3, 4, 5]);
        target.render(&gpu, |commands| {
            commands.bind(&pipeline);
            commands.bind_vertices(&everywhere(GREEN));
            vulkan!(gpu.cmd_bind_index_buffer(commands.handle, indices.handle, 0, vk::IndexType::UINT32));
            vulkan!(gpu.cmd_draw_indexed(commands.handle, 9, 1, 0, 0, 0));
        });
        gpu.read(&target.colors[0]).expect(|_, _| GREEN);
        vec![]
    });
    process.run("");
}

#[test]
fn an_index_past_a_descriptor_array_reaches_no_other_binding() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let [element, neighbour] = [0; 2].map(|_| gpu.buffer(&[7u32]));
        Kernel::new("uint", "buffers[nonuniformEXT(x)].word = 1; return x;")
            .declare("layout(binding = 1) buffer Word { uint word; } buffers[];")
            .bind((0..64).map(|_| element.storage()).collect())
            .bind(neighbour.storage())
            .expect(&gpu, &OUTSIDE, |x, _| x);
        bytes(&neighbour.read())
    });
    assert_eq!(process.run("").output, bytes(&[7u32]));
}
