//! Which pixels a primitive covers, and what they are given.

use crate::harness::*;
use vk::PrimitiveTopology as Topology;

/// Adds one to red.
const ONCE: Rgba = [1, 0, 0, 0];

/// The top-left rule in integers, for corners in sixteenths of a pixel.
fn covers([a, b, c]: [[i64; 2]; 3], x: u32, y: u32) -> bool {
    let side = |p: [i64; 2], q: [i64; 2], r: [i64; 2]| (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0]);
    let (b, c) = if side(a, b, c) > 0 { (b, c) } else { (c, b) };
    let centre = [x, y].map(|pixel| i64::from(pixel) * 16 + 8);
    [(a, b), (b, c), (c, a)].into_iter().all(|(p, q)| {
        let top_or_left = q[1] < p[1] || (q[1] == p[1] && q[0] > p[0]);
        side(p, q, centre) > 0 || (side(p, q, centre) == 0 && top_or_left)
    })
}

/// Draws them together on 256 by 256 pixels.
fn expect_top_left_rule(gpu: &Gpu, triangles: &[[[i64; 2]; 3]]) {
    let corners = triangles.as_flattened().iter();
    let vertices: Vec<_> = corners.map(|&[x, y]| vertex(x as f32 / 128.0, y as f32 / 128.0, 0.0, ONCE)).collect();
    let target = Target::of(gpu.image(image_2d(RGBA8, 256, 256)));
    target.draw(gpu, Graphics { blend: &[additive()], ..Default::default() }, &vertices);
    let layers = |x, y| triangles.iter().filter(|&&triangle| covers(triangle, x, y)).count() as u8;
    gpu.read(&target.colors[0]).expect(|x, y| [layers(x, y), 0, 0, 0]);
}

#[test]
fn triangles_of_every_size_follow_the_top_left_rule() {
    let (gpu, mut random) = (Gpu::new(), Random(12));
    // Corners on half pixels put many edges exactly through pixel centres.
    let mut triangle = |span: usize, step: usize| {
        let origin = [0; 2].map(|_| random.below(256 - span) * 16);
        [0; 3].map(|_| origin.map(|start| (start + random.below(span * 16 / step) * step) as i64))
    };
    // Triangles are taken many at a time, and one that reaches far changes the arithmetic of all.
    for longest in [250, 45] {
        let triangles: Vec<_> = (0..120).map(|i| triangle([2, 6, 30, longest][i % 4], [8, 8, 1][i % 3])).collect();
        expect_top_left_rule(&gpu, &triangles);
    }
}

#[test]
fn triangles_that_reach_further_and_further_beyond_a_tile_follow_it_too() {
    let gpu = Gpu::new();
    for reach in [40 * 16, 48 * 16 - 1, 48 * 16, 48 * 16 + 1, 64 * 16 - 1] {
        let [low, high] = [64 * 16 - reach, 128 * 16 + reach];
        expect_top_left_rule(&gpu, &[[[low, low], [high, low], [low, high]], [[high, high], [low, high], [high, low]]]);
    }
}

#[test]
fn a_dense_mesh_covers_each_pixel_of_an_odd_target_exactly_once() {
    let (gpu, mut random) = (Gpu::new(), Random(13));
    let mut jitter = |line: u32| (line as f32 - 1.0 + random.between(-0.2, 0.2)) * 0.32;
    let corners = Pixels { width: 103, texels: grid(103, 103, |x, y| vertex(jitter(x), jitter(y), 0.0, ONCE)) };
    let cell = [(0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1)];
    let vertices = grid(102, 102, |x, y| cell.map(|(i, j)| corners.at(x + i, y + j))).concat();
    let target = Target::of(gpu.image(image_2d(RGBA8, 301, 157)));
    target.draw(&gpu, Graphics { blend: &[additive()], ..Default::default() }, &vertices);
    gpu.read(&target.colors[0]).expect(|_, _| ONCE);
}

#[test]
fn the_last_of_many_overlapping_triangles_wins() {
    let color = |i: u32| [i as u8, (i >> 8) as u8, 0, 255];
    let strips: Vec<_> = (0..4096).flat_map(|i| rectangle([i / 128, 0, SIZE, SIZE], 0.0, color(i))).collect();
    Gpu::new().picture(Graphics::default(), &strips).expect(|x, _| color(x * 128 + 127));
}

#[test]
fn culling_and_front_facing_follow_the_winding() {
    use vk::{CullModeFlags as Cull, FrontFace};
    let gpu = Gpu::new();
    let mut vertices = rectangle([0, 0, 16, SIZE], 0.0, WHITE);
    vertices.extend(rectangle([16, 0, SIZE, SIZE], 0.0, WHITE).iter().rev());
    let fragment = &fragment("", "result = vec4(!gl_FrontFacing, gl_FrontFacing, 0, 1);");
    for (front, cull, clockwise, counter_clockwise) in [
        (FrontFace::CLOCKWISE, Cull::NONE, GREEN, RED),
        (FrontFace::CLOCKWISE, Cull::BACK, GREEN, CLEAR),
        (FrontFace::COUNTER_CLOCKWISE, Cull::BACK, CLEAR, GREEN),
        (FrontFace::COUNTER_CLOCKWISE, Cull::FRONT, RED, CLEAR),
        (FrontFace::CLOCKWISE, Cull::FRONT_AND_BACK, CLEAR, CLEAR),
    ] {
        let rasterization = rasterization().front_face(front).cull_mode(cull);
        let pixels = gpu.picture(Graphics { fragment, rasterization, ..Default::default() }, &vertices);
        pixels.expect(|x, _| if x < 16 { clockwise } else { counter_clockwise });
    }
}

#[test]
fn a_flipped_viewport_and_a_scissor_place_the_picture() {
    let gpu = Gpu::new();
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics::default());
    target.render(&gpu, |commands| {
        let viewport = target.viewport().x(8.0).width(16.0).y(24.0).height(-16.0);
        vulkan!(gpu.cmd_set_viewport(commands.handle, 0, &[viewport]));
        commands.scissor([11, 0, SIZE, 21]);
        commands.draw(&pipeline, &rectangle([0, 0, 64, 16], 0.0, RED));
    });
    gpu.read(&target.colors[0]).expect(|x, y| paint(inside([11, 16, 24, 21], x, y), RED));
}

#[test]
fn a_triangle_far_larger_than_the_target_is_clipped_and_still_interpolates() {
    let corners = [(-3e3, -3e3), (9e3, -3e3), (-3e3, 9e3)].map(|(x, y)| [[x, y, 0.5, 1.0], [x, y, 0.0, 1.0]]);
    let pixels = Gpu::new().picture(Graphics::default(), &corners);
    pixels.expect_near(|x, y| [(x as f32 + 0.5) / 16.0 - 1.0, (y as f32 + 0.5) / 16.0 - 1.0, 0.0, 1.0]);
}

#[test]
fn the_near_and_far_planes_clip_unless_depth_is_clamped() {
    let gpu = Gpu::new();
    let slope: Vec<_> = everywhere(RED).iter().map(|&[[x, y, ..], color]| [[x, y, x + 0.5, 1.0], color]).collect();
    gpu.picture(Graphics::default(), &slope).expect(|x, _| paint((8..24).contains(&x), RED));
    let rasterization = rasterization().depth_clamp_enable(true);
    gpu.picture(Graphics { rasterization, ..Default::default() }, &slope).expect(|_, _| RED);
}

#[test]
fn a_floor_that_passes_behind_the_eye_is_clipped() {
    // Seen from one unit above, its far edge is at y = 1/4, and the near plane is below the picture.
    let floor = [(-99.0, 4.0), (99.0, 4.0), (0.0, -4.0)].map(|(x, w)| [[x, 1.0, 0.5 * w - 0.1, w], floats(RED)]);
    Gpu::new().picture(Graphics::default(), &floor).expect(|_, y| paint(y >= 20, RED));
}

#[test]
fn clip_distances_cut_and_cull_distances_drop() {
    let vertex = &PASS_VERTEX.replace(
        "gl_PointSize = 1;",
        "gl_ClipDistance[0] = position.x; gl_ClipDistance[1] = 0.5 - position.y; gl_CullDistance[0] = in_color.r - 0.5;",
    );
    let pixels =
        Gpu::new().picture(Graphics { vertex, ..Default::default() }, &[everywhere(RED), everywhere(BLUE)].concat());
    pixels.expect(|x, y| paint(x >= 16 && y < 24, RED));
}

#[test]
fn varyings_are_perspective_correct_linear_or_flat() {
    let varyings = "layout(location = 0) X float a; layout(location = 1) noperspective X float b; layout(location = 2) flat X float c;";
    let vertex = &format!(
        "{} layout(location = 0) in vec4 position;
        void main() {{ a = b = position.x / 2 + 0.5; c = 0.25 + gl_VertexIndex / 3 * 0.5; gl_Position = position * (2 + position.x); }}",
        varyings.replace('X', "out")
    );
    let fragment = &format!(
        "{} layout(location = 0) out vec4 result; void main() {{ result = vec4(a, b, c, gl_FragCoord.w); }}",
        varyings.replace('X', "in")
    );
    Gpu::new().picture(Graphics { vertex, fragment, ..Default::default() }, &everywhere(RED)).expect_near(|x, y| {
        let t = (x as f32 + 0.5) / 32.0;
        let reciprocal_w = 1.0 - t + t / 3.0;
        [t / 3.0 / reciprocal_w, t, if x + y < 31 { 0.25 } else { 0.75 }, reciprocal_w]
    });
}

#[test]
fn derivatives_are_right_at_edges_and_beside_demoted_fragments() {
    let body = "
        if (int(gl_FragCoord.x + gl_FragCoord.y) % 3 == 0) demote;
        float v = gl_FragCoord.x * 3 - gl_FragCoord.y * 5;
        result = vec4(dFdx(v), -dFdy(v), fwidth(v), dFdxFine(gl_FragCoord.x * (gl_FragCoord.y - 0.5))) / 255;";
    let state = Graphics { fragment: &fragment("", body), ..Default::default() };
    let pixels = Gpu::new().picture(state, &rectangle([3, 5, 20, 22], 0.0, RED));
    pixels.expect(|x, y| paint(inside([3, 5, 20, 22], x, y) && (x + y + 1) % 3 != 0, [3, 5, 8, y as u8]));
}

#[test]
fn helper_invocations_have_no_side_effects() {
    let gpu = Gpu::new();
    let (count, target) = (gpu.buffer(&[0u32]), gpu.target());
    let set = gpu.set(&[count.storage()]);
    let fragment =
        &fragment("layout(binding = 0) buffer Count { uint count; };", "result = dFdx(color); atomicAdd(count, 1);");
    let pipeline = gpu.graphics(&target, Graphics { fragment, layout: Some(set.layout), ..Default::default() });
    target.render(&gpu, |commands| {
        commands.bind_set(&pipeline, &set);
        commands.draw(&pipeline, &rectangle([3, 5, 20, 22], 0.0, RED));
    });
    assert_eq!(count.read(), [17 * 17]);
}

#[test]
fn points_are_squares_with_coordinates() {
    let state = Graphics {
        vertex: &PASS_VERTEX.replace("gl_PointSize = 1", "gl_PointSize = 1 + 7 * gl_VertexIndex"),
        fragment: &fragment("", "result = vec4(gl_PointCoord, 0, 1);"),
        topology: Topology::POINT_LIST,
        ..Default::default()
    };
    let pixels = Gpu::new().picture(state, &[vertex(2.5, 3.5, 0.0, RED), vertex(20.0, 12.0, 0.0, RED)]);
    pixels.expect_near(|x, y| match (x, y) {
        (2, 3) => [0.5, 0.5, 0.0, 1.0],
        (16..24, 8..16) => [(x as f32 - 15.5) / 8.0, (y as f32 - 7.5) / 8.0, 0.0, 1.0],
        _ => [0.0; 4],
    });
}

#[test]
fn a_polygon_drawn_as_points_has_its_own_sizes_and_none_where_it_is_clipped() {
    let gpu = Gpu::new();
    assert_eq!(gpu.properties_of::<vk::PhysicalDeviceMaintenance5PropertiesKHR>().polygon_mode_point_size, vk::TRUE);
    let (shader, rasterization) =
        (PASS_VERTEX.replace("Size = 1", "Size = 4"), rasterization().polygon_mode(vk::PolygonMode::POINT));
    let corners = [(10.0, 10.0), (90.0, 12.0), (12.0, 90.0)].map(|(x, y)| vertex(x, y, 0.5, RED));
    gpu.picture(Graphics { vertex: &shader, rasterization, ..Default::default() }, &corners)
        .expect(|x, y| if inside([8, 8, 12, 12], x, y) { RED } else { CLEAR });
}
