//! Which pixels a line covers in each mode, and what they are given.

use crate::harness::*;
use vk::PrimitiveTopology as Topology;

fn bresenham() -> vk::PipelineRasterizationLineStateCreateInfoKHR<'static> {
    vk::PipelineRasterizationLineStateCreateInfoKHR::default()
        .line_rasterization_mode(vk::LineRasterizationModeKHR::BRESENHAM)
}

#[test]
fn lines_cover_one_pixel_for_each_step_along_their_major_axis() {
    let ends = [(2.0, 3.5), (20.0, 3.5), (28.5, 30.0), (28.5, 6.0)].map(|(x, y)| vertex(x, y, 0.0, RED));
    let pixels = Gpu::new().picture(Graphics { topology: Topology::LINE_LIST, ..Default::default() }, &ends);
    // Vulkan lets a line's end differ by a pixel.
    let at_an_end = |x, y| [(1, 3), (2, 3), (19, 3), (20, 3), (28, 5), (28, 6), (28, 29), (28, 30)].contains(&(x, y));
    let on_a_line = |x, y| inside([2, 3, 20, 4], x, y) || inside([28, 6, 29, 30], x, y);
    pixels.compare(
        |x, y| (at_an_end(x, y), paint(on_a_line(x, y), RED)),
        |actual, (free, color)| *free || actual == color,
    );
}

#[test]
fn a_diagonal_line_is_clipped_and_interpolated() {
    let ends = [vertex(-32.0, -32.0, 0.0, [0, 0, 0, 255]), vertex(64.0, 64.0, 0.0, RED)];
    let pixels = Gpu::new().picture(Graphics { topology: Topology::LINE_STRIP, ..Default::default() }, &ends);
    pixels.expect_near(|x, y| if x == y { [(x as f32 + 32.5) / 96.0, 0.0, 0.0, 1.0] } else { [0.0; 4] });
}

fn line_picture(mut line: vk::PipelineRasterizationLineStateCreateInfoKHR, xs: &[f32], y: f32) -> Pixels<Rgba> {
    let state = Graphics {
        topology: Topology::LINE_STRIP,
        rasterization: rasterization().push_next(&mut line),
        ..Default::default()
    };
    Gpu::new().picture(state, &xs.iter().map(|&x| vertex(x, y, 0.0, RED)).collect::<Vec<_>>())
}

#[test]
fn a_stipple_runs_on_along_a_strip() {
    let line = bresenham().stippled_line_enable(true).line_stipple_factor(2).line_stipple_pattern(0x1935);
    line_picture(line, &[0.0, 11.0, 32.0], 3.5).expect(|x, y| paint(y == 3 && 0x1935 >> (x / 2) & 1 != 0, RED));
}

#[test]
fn a_smooth_line_between_two_rows_covers_half_of_each() {
    let line = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
        .line_rasterization_mode(vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH);
    line_picture(line, &[4.0, 20.0], 8.0).compare(
        |x, y| inside([4, 7, 20, 9], x, y),
        |actual, &covered| if covered { actual[3].abs_diff(128) <= 1 } else { actual[3] == 0 },
    );
}

#[test]
fn a_bresenham_line_of_even_width_ends_where_the_thin_line_along_its_first_row_does() {
    let mut line = bresenham();
    let (topology, rasterization) =
        (vk::PrimitiveTopology::LINE_LIST, rasterization().line_width(2.0).push_next(&mut line));
    // Half a pixel further up, the line starts in the diamond of column 2 and ends in that of column 9.
    let ends = [2.75, 9.75].map(|x| vertex(x, 6.0, 0.0, WHITE));
    let pixels = Gpu::new().picture(Graphics { topology, rasterization, ..Default::default() }, &ends);
    pixels.expect(|x, y| if inside([2, 5, 9, 7], x, y) { WHITE } else { CLEAR });
}

#[test]
fn long_bresenham_lines_have_their_width_in_each_column_or_row_and_shade_from_end_to_end() {
    const SIDE: u32 = 200;
    let gpu = Gpu::new();
    let target = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE)));
    let mut random = Random(3);
    for width in [1.0, 2.0, 5.0] {
        let mut line = bresenham();
        let rasterization = rasterization().line_width(width).push_next(&mut line);
        let pipeline =
            gpu.graphics(&target, Graphics { topology: Topology::LINE_LIST, rasterization, ..Default::default() });
        for _ in 0..12 {
            let [from, to] = [(); 2].map(|()| [(); 2].map(|()| random.below(16 * SIDE as usize) as f32 / 16.0));
            let scale = SIZE as f32 / SIDE as f32;
            let ends = [(from, BLUE), (to, RED)].map(|([x, y], color)| vertex(x * scale, y * scale, 0.0, color));
            gpu.run(|commands| commands.render(&target, |commands| commands.draw(&pipeline, &ends)));

            let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
            let minor = 1 - major;
            let length = (to[major] - from[major]).abs();
            // How far along the line a pixel is, and how far outside it. Near an end or a side, either result will do.
            let place = |x: u32, y: u32| {
                let centre = [x as f32 + 0.5, y as f32 + 0.5];
                let along = (centre[major] - from[major]) / (to[major] - from[major]);
                let aside = (centre[minor] - from[minor] - along * (to[minor] - from[minor])).abs() - width / 2.0;
                (along, aside, ((along - 0.5).abs() - 0.5) * length)
            };
            gpu.read::<Rgba>(&target.colors[0]).compare(place, |actual, &(along, aside, beyond)| {
                let is_shaded = actual[3] == 255 && (f32::from(actual[0]) / 255.0 - along).abs() < 0.005 + 1.0 / length;
                match () {
                    () if aside > 0.01 || beyond > 1.0 => *actual == CLEAR,
                    () if aside < -0.01 && beyond < -1.0 => is_shaded,
                    () => is_shaded || *actual == CLEAR,
                }
            });
        }
    }
}

#[test]
fn lines_and_wireframes_take_flat_varyings_from_the_provoking_vertex() {
    let gpu = Gpu::new();
    let flat = |source: &str| source.replace("in vec4 color", "flat in vec4 color");
    let corners = [vertex(4.5, 4.5, 0.0, RED), vertex(24.5, 4.5, 0.0, GREEN), vertex(24.5, 24.5, 0.0, BLUE)];
    let strip = Graphics { fragment: &flat(PASS_COLOR), topology: Topology::LINE_STRIP, ..Default::default() };
    let pixels = gpu.picture(strip, &corners);
    assert_eq!([(6, 4), (22, 4), (24, 6), (24, 22)].map(|(x, y)| pixels.at(x, y)), [RED, RED, GREEN, GREEN]);
    let rasterization = rasterization().polygon_mode(vk::PolygonMode::LINE);
    let pixels = gpu.picture(Graphics { fragment: &flat(PASS_COLOR), rasterization, ..Default::default() }, &corners);
    assert_eq!([(22, 4), (24, 22), (14, 14)].map(|(x, y)| pixels.at(x, y)), [RED; 3]);
}
