//! Fragments of more than one pixel.

use crate::harness::*;
use vk::FragmentShadingRateCombinerOpKHR as Combiner;

type Size = [u32; 2];

const SIZES: [Size; 7] = [[4, 4], [4, 2], [2, 4], [2, 2], [2, 1], [1, 2], [1, 1]];
const KEEP: [Combiner; 2] = [Combiner::KEEP; 2];
/// Gives each triangle the rate that the red of its provoking vertex has.
const RATE_FROM_RED: &str = "
    layout(location = 0) in vec4 position;
    layout(location = 1) in vec4 in_color;
    layout(location = 0) out vec4 color;
    void main() { gl_Position = position; color = in_color; gl_PrimitiveShadingRateEXT = int(in_color.r * 255 + 0.5); }";

fn encode([width, height]: Size) -> u8 {
    (width.ilog2() << 2 | height.ilog2()) as u8
}

fn floats_target(gpu: &Gpu, size: u32) -> Target {
    Target::of(gpu.image(image_2d(RGBA32F, size, size)))
}

fn pipeline(gpu: &Gpu, target: &Target, state: Graphics) -> Pipeline {
    let flags = match target.shading_rates {
        Some(_) => vk::PipelineCreateFlags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR,
        None => vk::PipelineCreateFlags::empty(),
    };
    gpu.graphics(target, Graphics { dynamic: &[vk::DynamicState::FRAGMENT_SHADING_RATE_KHR], flags, ..state })
}

fn draw(
    gpu: &Gpu,
    target: &Target,
    state: Graphics,
    size: Size,
    combiners: [Combiner; 2],
    vertices: &[Vertex],
) -> Pixels<[f32; 4]> {
    let pipeline = pipeline(gpu, target, state);
    target.render(gpu, |commands| {
        commands.set_shading_rate(size, combiners);
        commands.draw(&pipeline, vertices);
    });
    gpu.read(&target.resolve.unwrap_or(target.colors[0]))
}

/// One triangle over all of any target.
fn whole_target(color: Rgba) -> [Vertex; 3] {
    [[0.0, 0.0], [64.0, 0.0], [0.0, 64.0]].map(|[x, y]| vertex(x, y, 0.5, color))
}

#[test]
fn the_shader_runs_once_for_each_fragment_at_its_centre() {
    let gpu = Gpu::rasterizing();
    let target = floats_target(&gpu, 96);
    let runs = gpu.buffer(&[0u32]);
    let set = gpu.set(&[runs.storage()]);
    let body = "atomicAdd(runs, 1);
        result = vec4(gl_FragCoord.xy, gl_ShadingRateEXT, dFdx(gl_FragCoord.x) + 10 * dFdy(gl_FragCoord.y));";
    let fragment = &fragment("layout(binding = 0) buffer Runs { uint runs; };", body);
    let pipeline = pipeline(&gpu, &target, Graphics { fragment, layout: Some(set.layout), ..Default::default() });
    for size @ [width, height] in SIZES {
        runs.write(&[0]);
        target.render(&gpu, |commands| {
            commands.set_shading_rate(size, KEEP);
            commands.bind_set(&pipeline, &set);
            commands.draw(&pipeline, &whole_target(WHITE));
        });
        let centre = |at: u32, side: u32| (at / side * side) as f32 + side as f32 / 2.0;
        gpu.read(&target.colors[0])
            .expect(|x, y| [centre(x, width), centre(y, height), encode(size).into(), (width + 10 * height) as f32]);
        assert_eq!(runs.read(), [96 * 96 / (width * height)], "{size:?}");
    }
}

#[test]
fn coverage_and_depth_stay_those_of_pixels() {
    let gpu = Gpu::rasterizing();
    let target = floats_target(&gpu, SIZE).with_depth_stencil(&gpu, vk::Format::D32_SFLOAT);
    // The second triangle cuts through the first.
    let vertices = [
        [vertex(1.3, 2.1, 0.5, RED), vertex(30.2, 5.7, 0.5, RED), vertex(9.9, 29.4, 0.5, RED)],
        [vertex(2.7, 17.2, 0.1, GREEN), vertex(25.1, 0.4, 0.9, GREEN), vertex(28.6, 27.3, 0.7, GREEN)],
    ];
    let state = Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() };
    let fine = draw(&gpu, &target, state, [1, 1], KEEP, vertices.as_flattened());
    for size in SIZES {
        draw(&gpu, &target, state, size, KEEP, vertices.as_flattened()).expect(|x, y| fine.at(x, y));
    }
}

#[test]
fn the_sample_mask_has_the_samples_of_the_last_pixel_first() {
    let gpu = Gpu::rasterizing();
    let samples = gpu.image(image_2d(RGBA32F, SIZE, SIZE).samples(vk::SampleCountFlags::TYPE_4));
    let target = Target { resolve: Some(gpu.image(image_2d(RGBA32F, SIZE, SIZE))), ..Target::of(samples) };
    // The triangle covers only the right column of the first fragment.
    let triangle = [[1.0, -40.0], [90.0, 0.0], [1.0, 40.0]].map(|[x, y]| vertex(x, y, 0.5, WHITE));
    let fragment = &fragment("", "result = vec4(gl_SampleMaskIn[0], 1, 0, 0); gl_SampleMask[0] = 0xff30;");
    let pixels = draw(&gpu, &target, Graphics { fragment, ..Default::default() }, [2, 2], KEEP, &triangle);
    assert_eq!(pixels.at(1, 0), [0x0f0f as f32, 1.0, 0.0, 0.0]);
    assert_eq!([[2, 0], [3, 0], [2, 1], [3, 1]].map(|[x, y]| pixels.at(x, y)[1]), [1.0, 1.0, 0.5, 0.0]);
}

#[test]
fn the_centroid_of_a_partly_covered_fragment_is_in_the_triangle() {
    let gpu = Gpu::rasterizing();
    let triangle = [[3.0, -40.0], [90.0, 0.0], [3.0, 40.0]].map(|[x, y]| [vertex(x, y, 0.5, WHITE)[0], [x; 4]]);
    let fragment = &fragment("", "result = vec4(color.x, interpolateAtCentroid(color.x), 0, 0);");
    let state = Graphics { fragment, ..Default::default() };
    let pixels = draw(&gpu, &floats_target(&gpu, SIZE), state, [4, 4], KEEP, &triangle);
    assert_near(&[pixels.at(3, 0), pixels.at(4, 0)], &[[2.0, 3.5, 0.0, 0.0], [6.0, 6.0, 0.0, 0.0]], 1e-3);
}

#[test]
fn the_three_rates_are_combined() {
    const TEXEL: u32 = 16;
    let gpu = Gpu::rasterizing();
    let attachment_size = |x: u32, y: u32| SIZES[(x + 5 * y) as usize % SIZES.len()];
    let usage = vk::ImageUsageFlags::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR | vk::ImageUsageFlags::TRANSFER_DST;
    let rates = gpu
        .texture(image_2d(vk::Format::R8_UINT, 5, 5).usage(usage), &grid(5, 5, |x, y| encode(attachment_size(x, y))));
    let target = Target { shading_rates: Some((rates, TEXEL)), ..floats_target(&gpu, 5 * TEXEL) };
    let fragment = &fragment("", "result = vec4(gl_ShadingRateEXT);");
    let pipeline = pipeline(&gpu, &target, Graphics { vertex: RATE_FROM_RED, fragment, ..Default::default() });
    let combine = |combiner, a: Size, b: Size| {
        let [width, height] = [0, 1].map(|axis| match combiner {
            Combiner::KEEP => a[axis],
            Combiner::REPLACE => b[axis],
            Combiner::MIN => a[axis].min(b[axis]),
            Combiner::MAX => a[axis].max(b[axis]),
            _ => (a[axis] * b[axis]).min(4),
        });
        [width.min(2 * height), height.min(2 * width)]
    };
    let all = [Combiner::KEEP, Combiner::REPLACE, Combiner::MIN, Combiner::MAX, Combiner::MUL];
    for (first, second) in all.into_iter().flat_map(|first| all.map(|second| (first, second))) {
        target.render(&gpu, |commands| {
            commands.set_shading_rate([2, 1], [first, second]);
            commands.draw(&pipeline, &whole_target([encode([1, 2]), 0, 0, 0]));
        });
        let size = |x, y| combine(second, combine(first, [2, 1], [1, 2]), attachment_size(x / TEXEL, y / TEXEL));
        gpu.read(&target.colors[0]).expect(|x, y| [f32::from(encode(size(x, y))); 4]);
    }
}

#[test]
fn triangles_of_different_rates_are_blended_in_their_order() {
    let gpu = Gpu::rasterizing();
    let target = floats_target(&gpu, 96);
    let mut vertices = Vec::new();
    for number in 0..300u32 {
        let color = [encode(SIZES[(number * number / 3) as usize % SIZES.len()]), number as u8, 0, 128];
        let [x, y, side] = [number * 7 % 29, number * 11 % 23, 1 + number * 5 % 17].map(|at| at as f32);
        vertices.extend([[x, y], [x + side, y + 0.5], [x + 0.5, y + side]].map(|[x, y]| vertex(x, y, 0.5, color)));
    }
    let over = [blend(vk::BlendFactor::SRC_ALPHA, vk::BlendOp::ADD, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)];
    let state = Graphics { vertex: RATE_FROM_RED, blend: &over, ..Default::default() };
    let fine = draw(&gpu, &target, state, [1, 1], KEEP, &vertices);
    draw(&gpu, &target, state, [1, 1], [Combiner::REPLACE, Combiner::KEEP], &vertices).expect(|x, y| fine.at(x, y));
}

#[test]
fn sample_shading_overrides_the_rate() {
    let gpu = Gpu::rasterizing();
    let fragment = &fragment("", "result = vec4(gl_ShadingRateEXT + 1);");
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().sample_shading_enable(true);
    let state = Graphics { fragment, multisample, ..Default::default() };
    draw(&gpu, &floats_target(&gpu, SIZE), state, [2, 2], KEEP, &whole_target(WHITE)).expect(|_, _| [1.0; 4]);
}
