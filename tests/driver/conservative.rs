//! Conservative rasterization.

use crate::harness::*;
use vk::ConservativeRasterizationModeEXT as Mode;

type Corners = [[f32; 2]; 3];

/// Red where there is a fragment, and yellow where it is fully covered.
const SHOW_COVERAGE: &str = "result = vec4(1, gl_FragFullyCoveredNV ? 1 : 0, 0, 1);";
const YELLOW: Rgba = [255, 255, 0, 255];

fn draw_on(gpu: &Gpu, target: &Target, mode: Mode, extra: f32, state: Graphics, vertices: &[Vertex]) -> Pixels<Rgba> {
    let mut conservative = vk::PipelineRasterizationConservativeStateCreateInfoEXT::default()
        .conservative_rasterization_mode(mode)
        .extra_primitive_overestimation_size(extra);
    target.draw(gpu, Graphics { rasterization: state.rasterization.push_next(&mut conservative), ..state }, vertices);
    gpu.read(&target.resolve.unwrap_or(target.colors[0]))
}

/// Whether a triangle touches a pixel that has grown by `extra` at each side, and whether it holds all of the pixel.
fn touches_and_holds(corners: Corners, x: u32, y: u32, extra: f64) -> (bool, bool) {
    let corners = corners.map(|corner| corner.map(f64::from));
    let side = |edge: usize, [x, y]: [f64; 2]| {
        let [from, to] = [corners[edge], corners[(edge + 1) % 3]];
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    };
    let depth_inside = |edge: usize, point| side(edge, point) * side(0, corners[2]).signum();
    let square = |by: f64| {
        [[-by, -by], [1.0 + by, -by], [-by, 1.0 + by], [1.0 + by; 2]]
            .map(|[dx, dy]| [f64::from(x) + dx, f64::from(y) + dy])
    };
    let overlaps = |axis: usize| {
        corners.iter().any(|at| at[axis] >= square(extra)[0][axis])
            && corners.iter().any(|at| at[axis] <= square(extra)[3][axis])
    };
    let touches = (0..3).all(|edge| square(extra).into_iter().any(|point| depth_inside(edge, point) >= 0.0));
    let holds = (0..3).all(|edge| square(0.0).into_iter().all(|point| depth_inside(edge, point) > 0.0));
    (touches && overlaps(0) && overlaps(1), holds)
}

#[test]
fn a_triangle_gets_the_pixels_that_it_touches_or_holds_and_knows_which() {
    const SCALE: f32 = 4.0;
    let gpu = Gpu::rasterizing();
    let size = SIZE * SCALE as u32;
    let single = Target::of(gpu.image(image_2d(RGBA8, size, size)));
    let samples = gpu.image(image_2d(RGBA8, size, size).samples(vk::SampleCountFlags::TYPE_4));
    let multisampled = Target { resolve: Some(single.colors[0]), ..Target::of(samples) };
    let fragment = &fragment("", SHOW_COVERAGE);
    let large = [[3.25, 2.5], [20.0, 120.75], [124.5, 64.0]];
    let small = [[61.5, 61.0], [66.0, 62.25], [62.0, 66.0]];
    let beside_a_tile = [[10.0, 10.0], [63.75, 10.0], [63.75, 63.75]];
    let between_samples = [[5.125, 5.125], [5.25, 5.125], [5.125, 5.25]];
    let through_corners_of_pixels = [[8.0, 8.0], [100.0, 8.0], [100.0, 100.0]];
    for (corners, target) in [
        (through_corners_of_pixels, &single),
        (large, &single),
        (large, &multisampled),
        (small, &single),
        (beside_a_tile, &single),
        (between_samples, &single),
    ] {
        let vertices = corners.map(|[x, y]| vertex(x / SCALE, y / SCALE, 0.5, WHITE));
        for (mode, extra) in [(Mode::OVERESTIMATE, 0.0), (Mode::OVERESTIMATE, 0.5), (Mode::UNDERESTIMATE, 0.5)] {
            let pixels = draw_on(&gpu, target, mode, extra, Graphics { fragment, ..Default::default() }, &vertices);
            pixels.expect(|x, y| match touches_and_holds(corners, x, y, extra.into()) {
                (_, true) => YELLOW,
                (true, _) if mode == Mode::OVERESTIMATE => RED,
                _ => CLEAR,
            });
        }
    }
}

#[test]
fn a_triangle_without_area_faces_back_and_has_its_provoking_vertex_s_varyings() {
    let gpu = Gpu::rasterizing();
    let line = [vertex(2.5, 4.5, 0.5, GREEN), vertex(9.5, 4.5, 0.5, RED), vertex(6.5, 4.5, 0.5, BLUE)];
    let point = [GREEN, RED, BLUE].map(|color| vertex(20.5, 20.5, 0.5, color));
    let fragment = &fragment("", "result = gl_FragFullyCoveredNV ? vec4(1) : color;");
    let draw = |mode, cull_mode| {
        let state = Graphics { fragment, rasterization: rasterization().cull_mode(cull_mode), ..Default::default() };
        draw_on(&gpu, &gpu.target(), mode, 0.0, state, &[line, point].concat())
    };
    draw(Mode::OVERESTIMATE, vk::CullModeFlags::FRONT)
        .expect(|x, y| if inside([2, 4, 10, 5], x, y) || [x, y] == [20, 20] { GREEN } else { CLEAR });
    draw(Mode::OVERESTIMATE, vk::CullModeFlags::BACK).expect(|_, _| CLEAR);
    draw(Mode::UNDERESTIMATE, vk::CullModeFlags::NONE).expect(|_, _| CLEAR);
}

#[test]
fn the_mode_and_the_extra_size_change_between_draws() {
    let gpu = Gpu::rasterizing();
    let target = gpu.target();
    let dynamic = &[
        vk::DynamicState::CONSERVATIVE_RASTERIZATION_MODE_EXT,
        vk::DynamicState::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT,
    ];
    let pipeline = gpu.graphics(&target, Graphics { dynamic, ..Default::default() });
    let state = ash::ext::extended_dynamic_state3::Device::new(&gpu.instance, &gpu);
    target.render(&gpu, |commands| {
        for (left, mode, extra) in
            [(4.0, Mode::DISABLED, 0.0), (8.0, Mode::OVERESTIMATE, 0.0), (12.0, Mode::OVERESTIMATE, 0.25)]
        {
            vulkan!(state.cmd_set_conservative_rasterization_mode(commands.handle, mode));
            vulkan!(state.cmd_set_extra_primitive_overestimation_size(commands.handle, extra));
            let corners = [[0.125, 0.375], [0.25, 0.375], [0.125, 0.625]];
            commands.draw(&pipeline, &corners.map(|[x, y]| vertex(left + x, 4.0 + y, 0.5, RED)));
        }
    });
    gpu.read(&target.colors[0]).expect(|x, y| if y == 4 && [8, 11, 12].contains(&x) { RED } else { CLEAR });
}
