//! What waits for a flush: draws with snapshots of their state, and clears.

use super::Draw;
use super::pass::Rect;
use super::pipeline::Pipeline;
use super::state::{DepthBias, GraphicsState, MAX_VERTEX_BUFFERS};
use crate::resource::Span;
use crate::routine::Bindings;
use crate::routine::pixel::PixelConstants;
use crate::routine::stages::VertexBuffer;
use crate::routine::stages::{SUBPIXELS, Transform};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub transform: Transform,
    pub bounds: Rect,
    pub scissor: Rect,
}

/// The dynamic state that changes no code.
pub struct Constants {
    pub viewports: smallvec::SmallVec<[Viewport; 1]>,
    pub pixel: PixelConstants,
    pub depth_bias: Option<DepthBias>,
    pub stipple_factor: f32,
}

impl Constants {
    pub fn new(state: &GraphicsState, has_unrestricted_depth: bool) -> Constants {
        let widest = if has_unrestricted_depth { [f32::NEG_INFINITY, f32::INFINITY] } else { [0.0, 1.0] };
        let viewport = |(viewport, &scissor): (&ash::vk::Viewport, &ash::vk::Rect2D)| {
            let (start, size) = ([viewport.x, viewport.y], [viewport.width, viewport.height]);
            let depth = (viewport.max_depth - viewport.min_depth) * if state.negative_one_to_one { 0.5 } else { 1.0 };
            let [x, y] = [0, 1].map(|axis| (start[axis] + size[axis] / 2.0) * SUBPIXELS);
            let offset = [x, y, viewport.min_depth + if state.negative_one_to_one { depth } else { 0.0 }];
            let edge = |pick: fn(f32, f32) -> f32| {
                [0, 1].map(|axis| (pick(start[axis], start[axis] + size[axis]) - 0.5).ceil() as i32)
            };
            let transform = Transform { scale: [size[0] / 2.0 * SUBPIXELS, size[1] / 2.0 * SUBPIXELS, depth], offset };
            Viewport { transform, bounds: Rect { min: edge(f32::min), max: edge(f32::max) }, scissor: scissor.into() }
        };
        let range = |viewport: ash::vk::Viewport| {
            [viewport.min_depth.min(viewport.max_depth), viewport.min_depth.max(viewport.max_depth)]
        };
        let pixel = PixelConstants {
            blend: state.blend_constants,
            depth_bounds: state.depth_bounds,
            stipple_pattern: state.line_stipple.1.into(),
            line_width: state.line_width.clamp(super::geometry::outline::SIZES[0], super::geometry::outline::SIZES[1]),
            stencil: [state.stencil_references, state.stencil_compare_masks, state.stencil_write_masks],
            depth_ranges: state.viewports.map(|viewport| if state.depth_clamp { range(viewport) } else { widest }),
        };
        let viewports = state
            .viewports
            .iter()
            .zip(&state.scissors)
            .take(state.viewport_count.max(1) as usize)
            .map(viewport)
            .collect();
        Constants {
            viewports,
            pixel,
            depth_bias: state.depth_bias_enable.then_some(state.depth_bias),
            stipple_factor: state.line_stipple.0.max(1) as f32,
        }
    }
}

/// One view of a draw, with all the state that it needs.
#[derive(Clone)]
pub struct DrawCall {
    pub pipeline: Arc<Pipeline>,
    pub bindings: Arc<Bindings>,
    pub constants: Arc<Constants>,
    pub vertex_buffers: Arc<[VertexBuffer; MAX_VERTEX_BUFFERS]>,
    /// It changes too often to be shared with the others in `constants`.
    pub first_scissor: Rect,
    pub indices: (Span, u32),
    /// The index that restarts a strip, if one does.
    pub restart: Option<u32>,
    pub draw: Draw,
    pub view: u32,
    /// The section of the `Tally` that it is counted in.
    pub section: u32,
}

pub struct Clear {
    pub slot: usize,
    pub words: [u32; 4],
    pub area: Rect,
    pub layers: Range<u32>,
}

pub enum Item {
    Draw(DrawCall),
    Clear(Clear),
}
