use super::*;
use crate::abi::tile::MAX_SAMPLES;
use crate::render::framebuffer::{ClearValues, Framebuffer};
use crate::render::geometry::primitives::{Primitives, Vertices};
use crate::render::pass::Pass;
use crate::render::rasterization::{LineStyle, RecordWords};
use crate::render::state::GraphicsState;
use crate::routine::coverage::CoverageKey;
use crate::routine::stages::Layout;
use ash::vk;

const SIZE: u32 = 64;
const CLOCKWISE: [[f32; 3]; 3] = [[2.0, 3.0, 0.5], [10.0, 3.0, 0.5], [2.0, 9.0, 0.5]];

fn state() -> GraphicsState {
    let mut state = GraphicsState::default();
    let size = SIZE as f32;
    state.viewports[0] = vk::Viewport { width: size, height: size, max_depth: 1.0, ..Default::default() };
    state.scissors[0] = vk::Extent2D { width: SIZE, height: SIZE }.into();
    state
}

/// What the last stage would say of a vertex at x and y in pixels.
fn placement([x, y, depth]: [f32; 3]) -> Placement {
    let to_clip = |pixels: f32| 2.0 * pixels / SIZE as f32 - 1.0;
    Placement {
        x: (x * SUBPIXELS) as i32,
        y: (y * SUBPIXELS) as i32,
        outside: if depth < 0.0 { outside::NEAR } else { 0 },
        point_size: 4.0,
        clip: [to_clip(x), to_clip(y), depth, 1.0],
    }
}

/// The triangles that one primitive becomes.
fn set_up(state: &GraphicsState, corners: &[[f32; 3]]) -> Vec<Triangle> {
    let pass = Pass { area: vk::Extent2D { width: SIZE, height: SIZE }.into(), layers: 1, ..Pass::default() };
    let framebuffer = &Framebuffer::new(&pass, &mut ClearValues::default());
    let canvas = &framebuffer.canvas;
    let words = RecordWords::new(&Layout::default(), &[], false);
    let lines = LineStyle::new(state, corners.len());
    let rasterization = &Rasterization::new(
        state,
        framebuffer,
        words,
        lines,
        &CoverageKey {
            samples: 1,
            positions: [[8, 8]; MAX_SAMPLES],
            conservative: None,
            has_ribbons: lines.is_bresenham,
        },
    );
    let mut bins = Bins::default();
    for &[x, y, depth] in corners {
        bins.append(&[x, y, depth, 1.0].map(f32::to_bits));
    }
    let vertices = Vertices { placements: corners.iter().copied().map(placement).collect(), ..Vertices::default() };
    let primitives =
        Primitives { corner_count: corners.len(), corners: (0..corners.len() as u32).collect(), ids: vec![7] };
    let constants = &Constants::new(state, false);
    let state = SetupState { rasterization, constants, canvas, first_scissor: state.scissors[0].into(), view: 0 };
    run(state, None, &vertices.batch(&primitives, false), &mut bins);
    bins.triangles.to_vec()
}

/// The first and last pixel of each.
fn boxes(triangles: &[Triangle]) -> Vec<[[u16; 2]; 2]> {
    triangles.iter().map(|triangle| [triangle.min, triangle.max]).collect()
}

#[test]
fn a_triangle_gets_the_box_of_its_pixel_centres_within_the_scissor() {
    let mut state = state();
    assert_eq!(boxes(&set_up(&state, &CLOCKWISE)), [[[2, 3], [9, 8]]]);
    state.scissors[0].extent.width = 5;
    assert_eq!(boxes(&set_up(&state, &CLOCKWISE)), [[[2, 3], [4, 8]]]);
}

#[test]
fn a_triangle_between_pixel_centres_is_dropped() {
    assert!(set_up(&state(), &[[2.6, 3.0, 0.5], [3.4, 3.0, 0.5], [3.0, 9.0, 0.5]]).is_empty());
}

#[test]
fn back_faces_are_marked_or_culled() {
    let mut state = state();
    assert_eq!(set_up(&state, &CLOCKWISE)[0].is_back, 1);
    state.cull_mode = CullModeFlags::BACK;
    assert!(set_up(&state, &CLOCKWISE).is_empty());
    state.front_face = FrontFace::CLOCKWISE;
    assert_eq!(set_up(&state, &CLOCKWISE)[0].is_back, 0);
}

#[test]
fn corners_run_clockwise_from_the_provoking_vertex() {
    let [a, b, c] = CLOCKWISE;
    let mut state = state();
    assert_eq!(set_up(&state, &[a, c, b])[0].vertices, [0, 32, 16]);
    state.provoking_last = true;
    assert_eq!(set_up(&state, &[a, b, c])[0].vertices, [32, 0, 16]);
}

#[test]
fn the_near_plane_cuts_a_corner_off() {
    let triangles = set_up(&state(), &[[0.0, 0.0, 0.5], [32.0, 0.0, -0.5], [0.0, 32.0, 0.5]]);
    assert_eq!(boxes(&triangles), [[[0, 0], [15, 15]], [[0, 0], [15, 31]]]);
    assert!(triangles.iter().all(|triangle| triangle.id == 7));
}

#[test]
fn points_and_lines_become_their_outlines() {
    assert_eq!(boxes(&set_up(&state(), &[[10.0, 20.0, 0.5]])), [[[8, 18], [11, 21]]]);
    let wide = GraphicsState { line_width: 2.0, ..state() };
    assert_eq!(boxes(&set_up(&wide, &[[4.0, 10.0, 0.5], [12.0, 10.0, 0.5]])), [[[4, 9], [11, 10]]; 2]);
}
