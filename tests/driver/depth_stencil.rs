//! The depth and stencil tests.

use crate::harness::*;
use vk::{CompareOp as Compare, Format, StencilOp};

#[test]
fn the_nearest_rectangle_wins_in_every_depth_format() {
    let (gpu, mut random) = (Gpu::new(), Random(15));
    let mut edge = |start| start + random.below(16) as u32;
    let shapes: Vec<_> = (0..40u8).map(|i| ([0, 0, 17, 17].map(&mut edge), (u32::from(i) * 17 % 41) as u8)).collect();
    let vertices: Vec<_> =
        shapes.iter().flat_map(|&(edges, far)| rectangle(edges, f32::from(far) / 41.0, [far, 0, 0, 255])).collect();
    for format in [Format::D16_UNORM, Format::D32_SFLOAT, Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT] {
        let target = gpu.target().with_depth_stencil(&gpu, format);
        target.draw(&gpu, Graphics { depth_stencil: depth_test(Compare::LESS), ..Default::default() }, &vertices);
        gpu.read(&target.colors[0]).expect(|x, y| {
            let nearest = shapes.iter().filter(|(edges, _)| inside(*edges, x, y)).map(|&(_, far)| far).min();
            nearest.map_or(CLEAR, |far| [far, 0, 0, 255])
        });
    }
}

#[test]
fn each_comparison_passes_what_it_names() {
    let gpu = Gpu::new();
    let target = gpu.target().with_depth_stencil(&gpu, Format::D32_SFLOAT);
    let pipeline =
        |compare| gpu.graphics(&target, Graphics { depth_stencil: depth_test(compare), ..Default::default() });
    let always = pipeline(Compare::ALWAYS);
    let steps = [0, 1, 2].map(|i| rectangle([i * 11, 0, i * 11 + 11, SIZE], 0.25 * (i + 1) as f32, GREEN)).concat();
    // The bits of a VkCompareOp stand for less, equal and greater.
    for bits in 0..8 {
        let tested = pipeline(Compare::from_raw(bits));
        target.render(&gpu, |commands| {
            commands.draw(&always, &everywhere(RED));
            commands.draw(&tested, &steps);
        });
        gpu.read(&target.colors[0]).expect(|x, _| if bits >> (x / 11) & 1 == 1 { GREEN } else { RED });
    }
}

#[test]
fn a_shader_replaces_depth_and_a_discarded_fragment_writes_none() {
    let gpu = Gpu::new();
    let target = gpu.target().with_depth_stencil(&gpu, Format::D32_SFLOAT);
    let fragment =
        &fragment("", "if (gl_FragCoord.y > 9) discard; gl_FragDepth = gl_FragCoord.x / 32; result = color;");
    let state = Graphics { fragment, depth_stencil: depth_test(Compare::LESS), ..Default::default() };
    target.draw(&gpu, state, &rectangle([0, 0, SIZE, SIZE], 1.0, RED));
    gpu.read(&target.depth_stencil.unwrap()).expect(|x, y| if y < 9 { (x as f32 + 0.5) / 32.0 } else { 1.0 });
}

#[test]
fn a_depth_only_pass_adds_its_slope_scaled_bias() {
    let gpu = Gpu::new();
    let depth = gpu.image(image_2d(Format::D32_SFLOAT, SIZE, SIZE));
    let slope: Vec<_> =
        everywhere(RED).iter().map(|&[[x, y, ..], color]| [[x, y, (x + 1.0) / 4.0, 1.0], color]).collect();
    let state = Graphics {
        fragment: "",
        rasterization: rasterization().depth_bias_enable(true).depth_bias_slope_factor(3.0),
        depth_stencil: depth_test(Compare::LESS),
        ..Default::default()
    };
    Target { depth_stencil: Some(depth), ..Default::default() }.draw(&gpu, state, &slope);
    gpu.read::<f32>(&depth).compare(|x, _| (x as f32 + 3.5) / 64.0, |actual, exact| (actual - exact).abs() < 1e-5);
}

#[test]
fn an_equal_test_matches_a_depth_pre_pass_with_another_shader() {
    let (gpu, mut random) = (Gpu::new(), Random(16));
    let target = gpu.target().with_depth_stencil(&gpu, Format::D32_SFLOAT);
    let mut vertices = everywhere(GREEN);
    vertices.iter_mut().for_each(|[position, _]| position[2] = random.between(0.1, 0.9));
    let vertex = &format!(
        "invariant gl_Position; {}",
        PASS_VERTEX.replace("= position;", "= position * (position.z * 1.7 + 0.3);")
    );
    let pipelines = [(Compare::LESS, &*fragment("", "result = vec4(1);")), (Compare::EQUAL, PASS_COLOR)].map(
        |(compare, fragment)| {
            gpu.graphics(
                &target,
                Graphics { vertex, fragment, depth_stencil: depth_test(compare), ..Default::default() },
            )
        },
    );
    target.render(&gpu, |commands| pipelines.iter().for_each(|pipeline| commands.draw(pipeline, &vertices)));
    gpu.read(&target.colors[0]).expect(|_, _| GREEN);
}

fn stencil(pass: StencilOp, reference: u32) -> vk::StencilOpState {
    let always = vk::StencilOpState::default().compare_op(Compare::ALWAYS).compare_mask(0xff).write_mask(0xff);
    always.pass_op(pass).reference(reference)
}

/// Draws each rectangle with its stencil state on a target whose depth test always fails at 1, and reads the stencil.
fn stencil_after(gpu: &Gpu, format: Format, draws: &[(vk::StencilOpState, Vec<Vertex>)]) -> Pixels<u8> {
    let target = gpu.target().with_depth_stencil(gpu, format);
    target.render(gpu, |commands| {
        for (face, vertices) in draws {
            let test = depth_test(Compare::LESS).depth_write_enable(false).depth_test_enable(format != Format::S8_UINT);
            // The rectangles are clockwise, so they are back faces.
            let depth_stencil = test.stencil_test_enable(true).back(*face);
            commands.draw(&gpu.graphics(&target, Graphics { depth_stencil, ..Default::default() }), vertices);
        }
    });
    let image = target.depth_stencil.unwrap();
    gpu.read_layers(&image, image.level(0).aspect_mask(vk::ImageAspectFlags::STENCIL))
}

#[test]
fn each_stencil_operation_changes_the_lowest_and_the_highest_value() {
    let gpu = Gpu::new();
    let operations = [
        (StencilOp::KEEP, [0, 255]),
        (StencilOp::ZERO, [0, 0]),
        (StencilOp::REPLACE, [77, 77]),
        (StencilOp::INCREMENT_AND_CLAMP, [1, 255]),
        (StencilOp::DECREMENT_AND_CLAMP, [0, 254]),
        (StencilOp::INVERT, [255, 0]),
        (StencilOp::INCREMENT_AND_WRAP, [1, 0]),
        (StencilOp::DECREMENT_AND_WRAP, [255, 254]),
    ];
    let mut draws = vec![(stencil(StencilOp::REPLACE, 255), rectangle([0, 16, SIZE, SIZE], 0.5, RED))];
    for (&(operation, _), i) in operations.iter().zip(0..) {
        draws.push((stencil(operation, 77), rectangle([4 * i, 0, 4 * i + 4, SIZE], 0.5, RED)));
    }
    for format in [Format::S8_UINT, Format::D24_UNORM_S8_UINT] {
        stencil_after(&gpu, format, &draws).expect(|x, y| operations[x as usize / 4].1[y as usize / 16]);
    }
}

#[test]
fn stencil_failure_depth_failure_and_success_each_have_their_operation() {
    let masked = stencil(StencilOp::REPLACE, 0x35).compare_op(Compare::EQUAL).compare_mask(0x0f).write_mask(0x7f);
    let draws = [
        (stencil(StencilOp::REPLACE, 0x85), rectangle([0, 0, 16, SIZE], 0.5, RED)),
        (
            masked.fail_op(StencilOp::INVERT).depth_fail_op(StencilOp::INCREMENT_AND_WRAP),
            [rectangle([0, 0, SIZE, 16], 0.5, RED), rectangle([0, 16, SIZE, SIZE], 1.0, RED)].concat(),
        ),
    ];
    stencil_after(&Gpu::new(), Format::D32_SFLOAT_S8_UINT, &draws).expect(|x, y| match (x, y) {
        (16.., _) => 0x7f,
        (_, 16..) => 0x86,
        _ => 0xb5,
    });
}

#[test]
fn one_unit_of_bias_always_changes_a_24_bit_depth() {
    let gpu = Gpu::new();
    let target = gpu.target().with_depth_stencil(&gpu, vk::Format::D24_UNORM_S8_UINT);
    let state = Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() };
    let nearer = rasterization().depth_bias_enable(true).depth_bias_constant_factor(-1.0);
    let pipelines = [state, Graphics { rasterization: nearer, ..state }].map(|state| gpu.graphics(&target, state));
    let columns = |color| -> Vec<Vertex> {
        (0..SIZE)
            .flat_map(|x| rectangle([x, 0, x + 1, SIZE], 0.5 + (x as f32 - 8.0) * f32::EPSILON / 2.0, color))
            .collect()
    };
    target.render(&gpu, |commands| {
        pipelines.iter().zip([RED, GREEN]).for_each(|(it, color)| commands.draw(it, &columns(color)))
    });
    gpu.read(&target.colors[0]).expect(|_, _| GREEN);
}

#[test]
fn a_shaders_depth_is_clamped_from_zero_to_one_without_depth_clamping() {
    let gpu = Gpu::new();
    let source = fragment("", "result = color; gl_FragDepth = gl_FragCoord.x < 16.0 ? -3.0 : 7.0;");
    let target = gpu.target().with_depth_stencil(&gpu, Format::D32_SFLOAT);
    let state = Graphics { fragment: &source, depth_stencil: depth_test(Compare::LESS_OR_EQUAL), ..Default::default() };
    target.draw(&gpu, state, &everywhere(RED));
    gpu.read(&target.colors[0]).expect(|_, _| RED);
    gpu.read::<f32>(&target.depth_stencil.unwrap()).expect(|x, _| if x < 16 { 0.0 } else { 1.0 });
}

#[test]
fn a_shader_sees_the_bias_without_a_depth_attachment() {
    // At a depth of one half, a float's unit is 2^-24.
    let source = fragment("", "result = gl_FragCoord.z == 0.5 + 16.0 / 16777216.0 ? color : vec4(0);");
    let rasterization = rasterization().depth_bias_enable(true).depth_bias_constant_factor(16.0);
    let state = Graphics { fragment: &source, rasterization, ..Default::default() };
    Gpu::new().picture(state, &everywhere(RED)).expect(|_, _| RED);
}
