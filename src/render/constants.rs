//! The dynamic state that changes no code, in the form that set-up and the routines read.

use super::rect::Rect;
use super::state::{DepthBias, GraphicsState};
use crate::abi::pixel::PixelConstants;
use crate::abi::vertex::{SUBPIXELS, Transform};
use ash::vk;
use smallvec::SmallVec;

/// As `pointSizeRange` and `lineWidthRange` say.
pub const MIN_WIDTH: f32 = 1.0;
pub const MAX_WIDTH: f32 = 256.0;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub transform: Transform,
    /// The pixels whose centres it holds.
    pub bounds: Rect,
    pub scissor: Rect,
}

impl Viewport {
    fn new(viewport: &vk::Viewport, scissor: vk::Rect2D, negative_one_to_one: bool) -> Viewport {
        let start = [viewport.x, viewport.y];
        let size = [viewport.width, viewport.height];
        let centre = |axis: usize| (start[axis] + size[axis] / 2.0) * SUBPIXELS;
        let depth_scale = (viewport.max_depth - viewport.min_depth) * if negative_one_to_one { 0.5 } else { 1.0 };
        let depth_offset = viewport.min_depth + if negative_one_to_one { depth_scale } else { 0.0 };
        let transform = Transform {
            scale: [size[0] / 2.0 * SUBPIXELS, size[1] / 2.0 * SUBPIXELS, depth_scale],
            offset: [centre(0), centre(1), depth_offset],
        };
        // A size may be negative.
        let corner = |pick: fn(f32, f32) -> f32| {
            [0, 1].map(|axis| (pick(start[axis], start[axis] + size[axis]) - 0.5).ceil() as i32)
        };
        Viewport { transform, bounds: Rect { min: corner(f32::min), max: corner(f32::max) }, scissor: scissor.into() }
    }
}

pub struct Constants {
    pub viewports: SmallVec<[Viewport; 1]>,
    pub pixel: PixelConstants,
    pub depth_bias: Option<DepthBias>,
    pub stipple_factor: f32,
}

impl Constants {
    pub fn new(state: &GraphicsState, has_unrestricted_depth: bool) -> Constants {
        let depth_range = |vk::Viewport { min_depth, max_depth, .. }| {
            if state.depth_clamp {
                [min_depth.min(max_depth), min_depth.max(max_depth)]
            } else if has_unrestricted_depth {
                [f32::NEG_INFINITY, f32::INFINITY]
            } else {
                [0.0, 1.0]
            }
        };
        let (stipple_factor, stipple_pattern) = state.line_stipple;
        let pixel = PixelConstants {
            blend: state.blend_constants,
            depth_bounds: state.depth_bounds,
            stipple_pattern: stipple_pattern.into(),
            line_width: state.line_width.clamp(MIN_WIDTH, MAX_WIDTH),
            stencil_references: state.stencil_references,
            stencil_compare_masks: state.stencil_compare_masks,
            stencil_write_masks: state.stencil_write_masks,
            depth_ranges: state.viewports.map(depth_range),
        };
        let in_use = state.viewports.iter().zip(&state.scissors).take(state.viewport_count.max(1) as usize);
        Constants {
            viewports: in_use
                .map(|(viewport, &scissor)| Viewport::new(viewport, scissor, state.negative_one_to_one))
                .collect(),
            pixel,
            depth_bias: state.effective_depth_bias(),
            stipple_factor: stipple_factor.max(1) as f32,
        }
    }
}
