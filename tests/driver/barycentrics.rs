//! Barycentric coordinates, and the vertices of a primitive as its fragment shader sees them.

use crate::harness::*;
use vk::PrimitiveTopology as Topology;

const PER_VERTEX: &str = "layout(location = 0) pervertexEXT in vec4 colors[3]; layout(location = 0) out vec4 result;";

/// Draws into floats, with a fragment shader that has `colors` and computes `result`.
fn draw(gpu: &Gpu, state: Graphics, result: &str, vertices: &[Vertex]) -> Pixels<[f32; 4]> {
    let target = Target::of(gpu.image(image_2d(RGBA32F, SIZE, SIZE)));
    let fragment = &format!("{PER_VERTEX} void main() {{ result = {result}; }}");
    target.draw(gpu, Graphics { fragment, ..state }, vertices);
    gpu.read(&target.colors[0])
}

/// Vertices at these pixels, whose red is their number.
fn numbered(places: &[[f32; 2]]) -> Vec<Vertex> {
    let numbered = |(number, &[x, y]): (usize, &[f32; 2])| [vertex(x, y, 0.5, CLEAR)[0], [number as f32; 4]];
    places.iter().enumerate().map(numbered).collect()
}

const NUMBERS: &str = "vec4(colors[0].r, colors[1].r, colors[2].r, 1)";

#[test]
fn coordinates_are_those_of_the_whole_triangle_in_either_winding_and_after_clipping() {
    let gpu = Gpu::rasterizing();
    let w = [1.0, 2.0, 4.0];
    for (is_clockwise, last_depth) in [(true, 0.5), (false, 0.5), (true, -0.25)] {
        let [second, third] = if is_clockwise { [[64.0, 0.0], [0.0, 64.0]] } else { [[0.0, 64.0], [64.0, 0.0]] };
        let mut vertices = numbered(&[[0.0, 0.0], second, third]);
        // A negative depth has the near plane cut the corner off, below the target.
        vertices[2][0][2] = last_depth;
        for ([position, _], w) in vertices.iter_mut().zip(w) {
            *position = position.map(|x| x * w);
        }
        let on_screen = |x: u32, y: u32| {
            let [x, y] = [x, y].map(|at| (at as f32 + 0.5) / 64.0);
            if is_clockwise { [1.0 - x - y, x, y, 1.0] } else { [1.0 - x - y, y, x, 1.0] }
        };
        let with_perspective = |x, y| {
            let shares = [0, 1, 2].map(|corner| on_screen(x, y)[corner] / w[corner]);
            let sum: f32 = shares.iter().sum();
            [shares[0] / sum, shares[1] / sum, shares[2] / sum, 1.0]
        };
        let is_near = |actual: &[f32; 4], expected: &[f32; 4]| near(actual, expected, 1e-3);
        draw(&gpu, Graphics::default(), "vec4(gl_BaryCoordNoPerspEXT, 1)", &vertices).compare(on_screen, is_near);
        draw(&gpu, Graphics::default(), "vec4(gl_BaryCoordEXT, 1)", &vertices).compare(with_perspective, is_near);
        draw(&gpu, Graphics::default(), NUMBERS, &vertices).expect(|_, _| [0.0, 1.0, 2.0, 1.0]);
    }
}

#[test]
fn vertices_come_in_the_order_of_their_topology_and_provoking_mode() {
    use vk::ProvokingVertexModeEXT as Mode;
    let gpu = Gpu::rasterizing();
    let strip = numbered(&[[0.0, 0.0], [32.0, 0.0], [0.0, 32.0], [32.0, 32.0]]);
    let fan = numbered(&[[0.0, 32.0], [0.0, 0.0], [32.0, 0.0], [32.0, 32.0]]);
    let cases = [
        (Topology::TRIANGLE_STRIP, Mode::FIRST_VERTEX, &strip, [1.0, 3.0, 2.0, 1.0]),
        (Topology::TRIANGLE_STRIP, Mode::LAST_VERTEX, &strip, [2.0, 1.0, 3.0, 1.0]),
        (Topology::TRIANGLE_FAN, Mode::FIRST_VERTEX, &fan, [2.0, 3.0, 0.0, 1.0]),
        (Topology::TRIANGLE_FAN, Mode::LAST_VERTEX, &fan, [0.0, 2.0, 3.0, 1.0]),
    ];
    for (topology, mode, vertices, second_triangle) in cases {
        let mut provoking =
            vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default().provoking_vertex_mode(mode);
        let state =
            Graphics { topology, rasterization: rasterization().push_next(&mut provoking), ..Default::default() };
        assert_eq!(draw(&gpu, state, NUMBERS, vertices).at(30, 30), second_triangle, "{topology:?}, {mode:?}");
        // This pixel is nearest to vertex 3, so its coordinate is the largest.
        let nearest = "colors[gl_BaryCoordEXT.x > 0.5 ? 0 : gl_BaryCoordEXT.y > 0.5 ? 1 : 2]";
        assert_eq!(draw(&gpu, state, nearest, vertices).at(30, 30), [3.0; 4], "{topology:?}, {mode:?}");
    }
}

#[test]
fn lines_and_points_repeat_their_last_vertex() {
    let gpu = Gpu::rasterizing();
    let vertices = numbered(&[[0.5, 4.5], [16.5, 4.5]]);
    let [lines, points] =
        [Topology::LINE_LIST, Topology::POINT_LIST].map(|topology| Graphics { topology, ..Default::default() });
    assert_eq!(draw(&gpu, lines, NUMBERS, &vertices).at(4, 4), [0.0, 1.0, 1.0, 1.0]);
    assert_eq!(draw(&gpu, lines, "vec4(gl_BaryCoordEXT, 1)", &vertices).at(4, 4), [0.75, 0.25, 0.0, 1.0]);
    assert_eq!(draw(&gpu, points, NUMBERS, &vertices).at(16, 4), [1.0; 4]);
    assert_eq!(draw(&gpu, points, "vec4(gl_BaryCoordEXT, 1)", &vertices).at(16, 4), [1.0, 0.0, 0.0, 1.0]);
}
