//! The depth bounds, stencil and depth tests. Depths are compared as the attachment stores them.

use super::interpolation::Interpolator;
use super::outputs::Outputs;
use super::{Planes, Sample, constants};
use crate::abi::pixel::PixelConstants;
use crate::format::Numeric;
use crate::ir::{Bool, Float, Int, strands};
use crate::routine::{compare, texel};
use crate::spirv::BuiltIn;
use ash::vk::{CompareOp, StencilOp};
use std::mem::offset_of;

const STENCIL_MAX: u32 = 0xff;

#[derive(Clone, Copy, Hash)]
pub struct DepthState {
    pub planes: Planes,
    pub compare: CompareOp,
    pub writes: bool,
    pub tests_bounds: bool,
    /// Tests and writes a depth just behind the fragment's. That hides all that the fragment will, but not itself.
    pub occludes: bool,
}

impl DepthState {
    /// Whether depth grows away from the viewer, if the test keeps the nearest.
    pub fn grows_with_distance(&self) -> Option<bool> {
        match self.compare {
            CompareOp::LESS | CompareOp::LESS_OR_EQUAL => Some(true),
            CompareOp::GREATER | CompareOp::GREATER_OR_EQUAL => Some(false),
            _ => None,
        }
    }

    fn is_float(&self) -> bool {
        self.planes.format.numeric == Numeric::Sfloat
    }

    fn to_stored(self, depth: Float) -> Int {
        let format = self.planes.format;
        texel::pack_scaled(format, [(depth * texel::scales(format)[0]).0; 4])[0]
    }

    /// Compares two stored depths.
    fn holds(&self, op: CompareOp, a: Int, b: Int) -> Bool {
        if self.is_float() { compare::floats(op, a.as_float(), b.as_float()) } else { compare::integers(op, a, b) }
    }

    fn just_behind(&self, stored: Int) -> Int {
        let sign = if self.grows_with_distance() == Some(true) { 1 } else { -1 };
        if !self.is_float() {
            return stored + sign;
        }
        let step = stored.as_float().abs().mul_add(2.0 * f32::EPSILON, f32::MIN_POSITIVE);
        step.mul_add(sign as f32, stored.as_float()).as_int()
    }

    fn is_in_bounds(&self, stored: Int) -> Bool {
        // A fixed-point bound has to stay within the integers, and outside the range from 0 to 1 if it was.
        let limit = if self.is_float() { f32::INFINITY } else { 2.0 };
        let [low, high] = [0, 1].map(|end| {
            let bound: Float = constants().field(offset_of!(PixelConstants, depth_bounds) + 4 * end);
            self.to_stored(bound.clamp(-limit, limit))
        });
        self.holds(CompareOp::LESS_OR_EQUAL, low, stored) & self.holds(CompareOp::LESS_OR_EQUAL, stored, high)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StencilOps {
    pub fail: StencilOp,
    pub pass: StencilOp,
    pub depth_fail: StencilOp,
    pub compare: CompareOp,
}

#[derive(Clone, Copy, Hash)]
pub struct StencilState {
    pub planes: Planes,
    /// Front, then back.
    pub faces: [StencilOps; 2],
}

impl StencilState {
    pub fn writes(&self) -> bool {
        self.faces.iter().any(|ops| [ops.fail, ops.pass, ops.depth_fail] != [StencilOp::KEEP; 3])
    }
}

/// The write mask cuts the result to eight bits.
fn apply(op: StencilOp, old: Int, reference: Int) -> Int {
    match op {
        StencilOp::ZERO => 0.into(),
        StencilOp::REPLACE => reference,
        StencilOp::INCREMENT_AND_CLAMP => (old + 1).min(STENCIL_MAX),
        StencilOp::DECREMENT_AND_CLAMP => (old - 1).max(0),
        StencilOp::INVERT => !old,
        StencilOp::INCREMENT_AND_WRAP => old + 1,
        StencilOp::DECREMENT_AND_WRAP => old - 1,
        _ => old,
    }
}

pub struct Tests<'a> {
    pub depth: Option<DepthState>,
    pub stencil: Option<StencilState>,
    pub has_viewports: bool,
    pub interpolator: Interpolator<'a>,
    /// Empty, if the shader has yet to run.
    pub outputs: &'a Outputs,
}

impl Tests<'_> {
    /// Updates the attachments, and gives the lanes in which the sample is still covered.
    pub fn run(&self, sample: Sample) -> Bool {
        match self.depth {
            Some(state) => {
                let new = self.fragment_depth(state, sample.number);
                strands::exclusive(|| self.test_both(state, sample, new))
            }
            None if self.stencil.is_none() => sample.covered,
            None => strands::exclusive(|| sample.covered & self.test_stencil(sample, true.into())),
        }
    }

    fn test_both(&self, state: DepthState, mut sample: Sample, new: Int) -> Bool {
        let plane = state.planes.number(sample.number, 0);
        let old_word = self.interpolator.source.load(plane);
        let old = old_word.field(0, state.planes.format.channels[0].map_or(32, |channel| channel.bits));
        if state.tests_bounds {
            sample.covered = sample.covered & state.is_in_bounds(old);
        }
        let depth_passes = state.holds(state.compare, new, old);
        let covered = sample.covered & (depth_passes & self.test_stencil(sample, depth_passes));
        if state.writes {
            self.interpolator.source.store(plane, new, covered, old_word);
        }
        covered
    }

    /// Clamped, and as the attachment stores it.
    fn fragment_depth(&self, state: DepthState, sample: Int) -> Int {
        let depth = match self.outputs.built_in(BuiltIn::FragDepth) {
            Some(depth) => Float(depth),
            None => self.interpolator.depth(self.interpolator.sample_offset(sample)),
        };
        let viewport = if self.has_viewports { self.interpolator.source.viewport() } else { 0.into() };
        let range_bytes = size_of::<[f32; 2]>() as u32;
        let range =
            constants().load(viewport * range_bytes + offset_of!(PixelConstants, depth_ranges) as u32, range_bytes);
        let [low, high] = [0, 1].map(|end| texel::clamp(state.planes.format, Float(range[end])));
        let clamped = depth.clamp(low, high);
        // The clamp leaves no NaN, so a float depth's bits can be stored as they are.
        let stored = if state.is_float() { clamped.as_int() } else { state.to_stored(clamped) };
        if state.occludes { state.just_behind(stored) } else { stored }
    }

    /// Updates the stencil, and gives the lanes that pass.
    fn test_stencil(&self, sample: Sample, depth_passes: Bool) -> Bool {
        let Some(state) = self.stencil else { return true.into() };
        let source = self.interpolator.source;
        let is_back = source.is_back();
        let of_face = |field: usize| {
            let [front, back] = [0, 1].map(|face| constants().field::<Int>(field + 4 * face) & STENCIL_MAX);
            is_back.select(back, front)
        };
        let reference = match self.outputs.built_in(BuiltIn::FragStencilRefEXT) {
            Some(word) => Int(word) & STENCIL_MAX,
            None => of_face(offset_of!(PixelConstants, stencil_references)),
        };
        let compare_mask = of_face(offset_of!(PixelConstants, stencil_compare_masks));
        let plane = state.planes.number(sample.number, 0);
        let old = source.load(plane);
        let passes =
            state.faces.map(|ops| compare::integers(ops.compare, reference & compare_mask, old & compare_mask));
        if state.writes() {
            let [front, back] = [0, 1].map(|face| {
                let ops = state.faces[face];
                let [pass, depth_fail, fail] = [ops.pass, ops.depth_fail, ops.fail].map(|op| apply(op, old, reference));
                passes[face].select(depth_passes.select(pass, depth_fail), fail)
            });
            let write_mask = of_face(offset_of!(PixelConstants, stencil_write_masks));
            let changed_bits = (old ^ is_back.select(back, front)) & write_mask;
            source.store(plane, old ^ changed_bits, sample.covered, old);
        }
        is_back.select(passes[1], passes[0])
    }
}
