//! The fixed-function state that primitives meet between the last vertex stage and the pixel routine.

use super::framebuffer::Framebuffer;
use super::pass::Aspect;
use super::state::GraphicsState;
use crate::format::FormatRef;
use crate::routine::coverage::{Conservative, CoverageKey};
use crate::routine::pixel::{CORNER_KEYS, LINE_KEYS};
use crate::routine::stages::{Clipping, Layout};
use crate::spirv::{BuiltIn, Io, Key};
use ash::vk::{self, LineRasterizationModeKHR as LineMode};
use std::ops::RangeInclusive;

/// Sample positions are in sixteenths of a pixel, and a subpixel is a sixteenth of that.
const SUBPIXELS_PER_STEP: i32 = 16;

/// How lines are drawn. All is off for a draw that makes none.
#[derive(Clone, Copy, Default)]
pub struct LineStyle {
    pub is_bresenham: bool,
    pub stipples: bool,
    pub smooths: bool,
}

impl LineStyle {
    /// `corners` is of each primitive.
    pub fn new(state: &GraphicsState, corners: usize) -> LineStyle {
        let draws_lines = corners == 2 || corners == 3 && state.polygon_mode == vk::PolygonMode::LINE;
        if !draws_lines {
            return LineStyle::default();
        }
        LineStyle {
            is_bresenham: state.line_mode == LineMode::BRESENHAM,
            stipples: state.line_stipple_enable,
            smooths: state.line_mode == LineMode::RECTANGULAR_SMOOTH,
        }
    }

    /// Whether records need the words of `LINE_KEYS`.
    pub fn has_varyings(self) -> bool {
        self.stipples || self.smooths
    }

    /// Whether a line covers all samples of a pixel or none.
    pub fn covers_whole_pixels(self) -> bool {
        self.smooths || self.is_bresenham
    }
}

/// The words of the last stage's records that set-up has a use for, by their places.
pub struct RecordWords {
    /// How many words a record has.
    pub count: usize,
    /// Those that are not interpolated, and those that are without perspective.
    pub flat: Vec<usize>,
    pub linear: Vec<usize>,
    pub clip_distances: Vec<usize>,
    /// Those that say where a primitive goes and what its id is, if the last stage writes them.
    pub layer: Option<usize>,
    pub viewport: Option<usize>,
    pub id: Option<usize>,
    /// One of the flat ones, which the tiles read.
    pub shading_rate: Option<usize>,
    /// Those that the outlines of points and lines fill in.
    pub point_coord: [Option<usize>; 2],
    pub first_of_line: Option<usize>,
    pub corners: Option<CornerWords>,
}

/// The words that tell a fragment of the vertices of its primitive, with one for each vertex.
pub struct CornerWords {
    /// Barycentric coordinates.
    pub perspective: [Option<usize>; 3],
    pub linear: [Option<usize>; 3],
    pub records: [Option<usize>; 3],
}

impl CornerWords {
    /// Nothing, if the records have none of them.
    fn new(layout: &Layout) -> Option<CornerWords> {
        let vector = |built_in| [0, 1, 2].map(|component| layout.word(Key::BuiltIn(built_in, component)));
        let perspective = vector(BuiltIn::BaryCoordKHR);
        let linear = vector(BuiltIn::BaryCoordNoPerspKHR);
        let records = CORNER_KEYS.map(|key| layout.word(key));
        let has_any = [perspective, linear, records].as_flattened().iter().any(Option::is_some);
        has_any.then_some(CornerWords { perspective, linear, records })
    }
}

impl RecordWords {
    /// `inputs` are those of the fragment shader.
    pub fn new(layout: &Layout, inputs: &[Io], is_multiview: bool) -> RecordWords {
        let inputs_that =
            |test: fn(&Io) -> bool| inputs.iter().filter(|io| test(io)).filter_map(|io| layout.word(io.key)).collect();
        let built_in = |built_in, component| layout.word(Key::BuiltIn(built_in, component));
        let shading_rate = built_in(BuiltIn::PrimitiveShadingRateKHR, 0);
        let mut flat: Vec<usize> = inputs_that(|io| io.flat);
        flat.extend(shading_rate);
        RecordWords {
            count: layout.words(),
            flat,
            shading_rate,
            linear: inputs_that(|io| io.no_perspective),
            clip_distances: (0..8).map_while(|number| built_in(BuiltIn::ClipDistance, number)).collect(),
            layer: if is_multiview { None } else { built_in(BuiltIn::Layer, 0) },
            viewport: built_in(BuiltIn::ViewportIndex, 0),
            id: built_in(BuiltIn::PrimitiveId, 0),
            point_coord: [0, 1].map(|axis| built_in(BuiltIn::PointCoord, axis)),
            first_of_line: layout.word(LINE_KEYS[0]),
            corners: CornerWords::new(layout),
        }
    }
}

pub struct Rasterization {
    pub discards: bool,
    /// The vertex stream that is drawn.
    pub stream: usize,
    pub words: RecordWords,
    pub clipping: Clipping,
    pub provoking_last: bool,
    pub polygon_mode: vk::PolygonMode,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub lines: LineStyle,
    pub depth_format: Option<FormatRef>,
    pub is_multisampled: bool,
    /// Whether a triangle covers all the pixels that it touches, even if it has no area.
    pub overestimates: bool,
    /// How far into a pixel coverage is tested along each axis, in subpixels.
    pub sample_spans: [RangeInclusive<i32>; 2],
}

pub fn clipping(state: &GraphicsState) -> Clipping {
    Clipping {
        clips_depth: state.depth_clip.unwrap_or(!state.depth_clamp),
        negative_one_to_one: state.negative_one_to_one,
    }
}

/// `corners` is of each primitive. Only filled triangles are rasterized conservatively.
pub fn conservative(state: &GraphicsState, corners: usize) -> Option<Conservative> {
    use vk::ConservativeRasterizationModeEXT as Mode;
    if corners != 3 || state.polygon_mode != vk::PolygonMode::FILL {
        return None;
    }
    match state.conservative_mode {
        Mode::OVERESTIMATE => Some(Conservative::overestimate(state.extra_overestimation)),
        Mode::UNDERESTIMATE => Some(Conservative::Underestimate),
        _ => None,
    }
}

impl Rasterization {
    pub fn new(
        state: &GraphicsState,
        framebuffer: &Framebuffer,
        words: RecordWords,
        lines: LineStyle,
        coverage: &CoverageKey,
    ) -> Rasterization {
        let span = |axis: usize| {
            let steps = coverage.span(axis);
            SUBPIXELS_PER_STEP * steps.start()..=SUBPIXELS_PER_STEP * steps.end()
        };
        Rasterization {
            discards: state.rasterizer_discard,
            stream: state.rasterization_stream as usize,
            words,
            clipping: clipping(state),
            provoking_last: state.provoking_last,
            polygon_mode: state.polygon_mode,
            cull_mode: state.cull_mode,
            front_face: state.front_face,
            lines,
            depth_format: framebuffer.slot(Aspect::Depth).map(|depth| depth.planes.format),
            is_multisampled: coverage.samples > 1,
            overestimates: matches!(coverage.conservative, Some(Conservative::Overestimate { .. })),
            sample_spans: [span(0), span(1)],
        }
    }
}
