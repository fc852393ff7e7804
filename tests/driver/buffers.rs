//! Buffer layouts, offsets and addresses.

use crate::harness::*;
use vk::DescriptorType as Type;

fn ramp() -> Vec<f32> {
    (0..256u16).map(f32::from).collect()
}

#[test]
fn uniform_blocks_follow_std140_strides_and_matrix_order() {
    let gpu = Gpu::new();
    let block = "layout(binding = 1, std140) uniform Block { float a; vec3 b; float list[3]; mat3 columns; layout(row_major) mat3 rows; };";
    Kernel::new("vec4", "return vec4(b[i], list[i], columns[i][1], rows[i][1]);")
        .declare(block)
        .bind(gpu.buffer(&ramp()).uniform())
        .expect(&gpu, &[[0f32; 4]; 3], |_, i| [4 + i, 8 + 4 * i, 21 + 4 * i, 36 + i].map(|word| word as f32));
}

#[test]
fn a_descriptor_range_sets_the_start_and_length_of_a_runtime_array() {
    let gpu = Gpu::new();
    Kernel::new("vec2", "return vec2(items[i].z, items.length());")
        .declare("layout(binding = 1, scalar) buffer Block { float header; vec3 items[]; };")
        .bind(Binding::buffer(Type::STORAGE_BUFFER, gpu.buffer(&ramp()).handle, 256, 4 + 12 * 5 + 8))
        .expect(&gpu, &[[0f32; 2]; 5], |_, i| [(64 + 1 + 3 * i + 2) as f32, 5.0]);
}

#[test]
fn dynamic_offsets_and_push_constants_change_between_dispatches() {
    let gpu = Gpu::new();
    let results = gpu.buffer(&[0f32; 3]);
    let window = Binding::buffer(Type::UNIFORM_BUFFER_DYNAMIC, gpu.buffer(&ramp()).handle, 0, 16);
    let set = gpu.set(&[results.storage(), window]);
    let shader = "
        layout(binding = 0) buffer Results { float results[]; };
        layout(binding = 1) uniform Window { vec4 window; };
        layout(push_constant) uniform Push { uint slot; };
        void main() { results[slot] = window.y; }";
    let pipeline = gpu.compute(set.layout, shader);
    gpu.run(|commands| {
        commands.bind(&pipeline);
        for slot in 0..3 {
            let (point, layout) = (pipeline.bind_point, set.layout.pipeline);
            vulkan!(gpu.cmd_bind_descriptor_sets(commands.handle, point, layout, 0, &[set.handle], &[256 * slot]));
            commands.push(&pipeline, &[slot]);
            vulkan!(gpu.cmd_dispatch(commands.handle, 1, 1, 1));
        }
    });
    assert_eq!(results.read(), [1.0, 65.0, 129.0]);
}

#[test]
fn invocations_follow_device_addresses_down_a_list() {
    let gpu = Gpu::new();
    let mut heads = vec![0u64];
    for value in 1..20 {
        heads.push(gpu.buffer(&[heads[value - 1], value as u64]).address);
    }
    let node = "layout(buffer_reference) buffer Node; layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };";
    let body =
        "uint sum = 0; for (Node node = Node(x); uint64_t(node) != 0; node = node.next) sum += node.value; return sum;";
    Kernel::new("uint64_t", body).declare(node).expect(&gpu, &heads, |_, i| (i * (i + 1) / 2) as u64);
}

#[test]
fn texel_buffers_convert_formats() {
    let gpu = Gpu::new();
    let colors = Random(8).colors(64);
    let written = gpu.buffer(&[CLEAR; 64]);
    Kernel::new(
        "uint",
        "imageStore(target, int(i), texelFetch(source, 63 - int(i)).bgra); return textureSize(source);",
    )
    .declare("layout(binding = 1) uniform samplerBuffer source; layout(binding = 2, rgba8) uniform imageBuffer target;")
    .bind(gpu.buffer(&colors).texels(&gpu, Type::UNIFORM_TEXEL_BUFFER, RGBA8))
    .bind(written.texels(&gpu, Type::STORAGE_TEXEL_BUFFER, RGBA8))
    .expect(&gpu, &[0u32; 64], |_, _| 64);
    assert_eq!(written.read(), colors.iter().rev().map(|&[r, g, b, a]| [b, g, r, a]).collect::<Vec<_>>());
}

#[test]
fn a_texel_buffer_without_a_format_gets_a_message_and_reads_as_zero() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        Kernel::new("vec4", "return texelFetch(source, 0);")
            .declare("layout(binding = 1) uniform samplerBuffer source;")
            .bind(gpu.buffer(&[WHITE; 4]).texels(&gpu, Type::UNIFORM_TEXEL_BUFFER, vk::Format::UNDEFINED))
            .expect(&gpu, &[[1f32; 4]], |_, _| [0.0; 4]);
        vec![]
    });
    process.run("").expect_message(&["UNDEFINED"]);
}

#[test]
fn a_set_has_thousands_of_dynamic_offsets() {
    const COUNT: u32 = 20_000;
    let gpu = Gpu::new();
    let result = gpu.buffer(&[0f32]);
    let window = Binding::buffer(Type::UNIFORM_BUFFER_DYNAMIC, gpu.buffer(&ramp()).handle, 0, 16);
    let set = gpu.set(&[result.storage(), vec![window; COUNT as usize].into_iter().collect()]);
    let shader = format!(
        "layout(binding = 0) buffer Result {{ float result; }};
        layout(binding = 1) uniform Window {{ vec4 window; }} windows[{COUNT}];
        void main() {{ result = windows[{COUNT} - 1].window.y; }}"
    );
    let pipeline = gpu.compute(set.layout, &shader);
    let mut offsets = vec![0; COUNT as usize - 1];
    offsets.push(256);
    gpu.run(|commands| {
        let (point, layout) = (pipeline.bind_point, set.layout.pipeline);
        commands.bind(&pipeline);
        vulkan!(gpu.cmd_bind_descriptor_sets(commands.handle, point, layout, 0, &[set.handle], &offsets));
        vulkan!(gpu.cmd_dispatch(commands.handle, 1, 1, 1));
    });
    assert_eq!(result.read(), [65.0]);
}
