//! The depth bounds, stencil and depth tests.

use super::inputs::Inputs;
use super::{PixelConstants, PixelKey, Planes, Sample, constants, find};
use crate::format::Numeric;
use crate::ir::{Bool, Float, Int, Value};
use crate::routine::texel;
use crate::spirv::{BuiltIn, Io, Key};
use ash::vk::{CompareOp, StencilOp};
use std::mem::offset_of;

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

    fn just_behind(&self, stored: Int) -> Int {
        let sign = if self.grows_with_distance() == Some(true) { 1 } else { -1 };
        if self.planes.format.numeric != Numeric::Sfloat {
            return stored + sign;
        }
        let step = stored.as_float().abs().mul_add(2.0 * f32::EPSILON, f32::MIN_POSITIVE);
        step.mul_add(sign as f32, stored.as_float()).as_int()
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

fn compare<T: Copy>(op: CompareOp, a: T, b: T, [less, at_most, equal]: [fn(T, T) -> Bool; 3]) -> Bool {
    match op {
        CompareOp::NEVER => false.into(),
        CompareOp::LESS => less(a, b),
        CompareOp::EQUAL => equal(a, b),
        CompareOp::LESS_OR_EQUAL => at_most(a, b),
        CompareOp::GREATER => less(b, a),
        CompareOp::NOT_EQUAL => !equal(a, b),
        CompareOp::GREATER_OR_EQUAL => at_most(b, a),
        _ => true.into(),
    }
}

pub fn compare_floats(op: CompareOp, a: Float, b: Float) -> Bool {
    compare(op, a, b, [Float::lt, Float::le, Float::eq])
}

fn compare_integers(op: CompareOp, a: Int, b: Int) -> Bool {
    compare(op, a, b, [Int::lt, |a, b| !a.gt(b), Int::eq])
}

fn apply(op: StencilOp, old: Int, reference: Int) -> Int {
    match op {
        StencilOp::ZERO => 0.into(),
        StencilOp::REPLACE => reference,
        StencilOp::INCREMENT_AND_CLAMP => (old + 1).min(255),
        StencilOp::DECREMENT_AND_CLAMP => (old - 1).max(0),
        StencilOp::INVERT => !old,
        StencilOp::INCREMENT_AND_WRAP => old + 1,
        StencilOp::DECREMENT_AND_WRAP => old - 1,
        _ => old,
    }
}

impl PixelKey {
    /// Removes the samples that fail. The attachments change only if `commit` is set.
    pub(super) fn test(&self, inputs: &Inputs, samples: &mut [Sample], outputs: &[(Io, Value)], commit: bool) {
        let source = inputs.source;
        for sample in samples {
            let (mut passes, mut depth_write) = (Bool::from(true), None);
            if let Some(state @ DepthState { planes, compare, writes, tests_bounds, occludes }) = self.depth {
                let (plane, format) = (planes.number(sample.number, 0), planes.format);
                let depth = find(outputs, Key::BuiltIn(BuiltIn::FragDepth, 0))
                    .map_or_else(|| inputs.depth(sample.number), Float);
                let range =
                    constants().load(inputs.viewport() * 8 + offset_of!(PixelConstants, depth_ranges) as u32, 8);
                let stored = |depth: Float| texel::pack_scaled(format, [(depth * texel::scales(format)[0]).0; 4])[0];
                // The clamp leaves no NaN, so a float depth's bits can be stored as they are.
                let [low, high] = [0, 1].map(|end| texel::clamp(format, Float(range[end])));
                let clamped = depth.clamp(low, high);
                let is_float = format.numeric == Numeric::Sfloat;
                let (new, word) = (if is_float { clamped.as_int() } else { stored(clamped) }, source.load(plane));
                let new = if occludes { state.just_behind(new) } else { new };
                let old = word.field(0, format.channels[0].map_or(32, |channel| channel.bits));
                let holds = |op, a: Int, b: Int| {
                    if is_float { compare_floats(op, a.as_float(), b.as_float()) } else { compare_integers(op, a, b) }
                };
                if tests_bounds {
                    let limit = if is_float { f32::INFINITY } else { 2.0 };
                    let [low, high] = [0, 4].map(|at| {
                        stored(
                            constants()
                                .field::<Float>(offset_of!(PixelConstants, depth_bounds) + at)
                                .clamp(-limit, limit),
                        )
                    });
                    sample.covered = sample.covered
                        & holds(CompareOp::LESS_OR_EQUAL, low, old)
                        & holds(CompareOp::LESS_OR_EQUAL, old, high);
                }
                (passes, depth_write) = (holds(compare, new, old), (writes && commit).then_some((plane, new, word)));
            }
            if let Some(stencil) = self.stencil {
                passes = passes & test_stencil(stencil, inputs, *sample, passes, outputs);
            }
            sample.covered = sample.covered & passes;
            if let Some((plane, new, old)) = depth_write {
                source.store(plane, new, sample.covered, old);
            }
        }
    }
}

fn test_stencil(
    stencil: StencilState,
    inputs: &Inputs,
    sample: Sample,
    depth_passes: Bool,
    outputs: &[(Io, Value)],
) -> Bool {
    let (is_back, plane) = (inputs.is_back(), stencil.planes.number(sample.number, 0));
    let [reference, compare_mask, write_mask] = [0, 8, 16].map(|row| {
        let [front, back] =
            [0, 4].map(|face| constants().field::<Int>(offset_of!(PixelConstants, stencil) + row + face) & 0xff);
        is_back.select(back, front)
    });
    let reference =
        find(outputs, Key::BuiltIn(BuiltIn::FragStencilRefEXT, 0)).map_or(reference, |word| Int(word) & 0xff);
    let old = inputs.source.load(plane);
    let [front, back] = stencil.faces.map(|ops| {
        let passes = compare_integers(ops.compare, reference & compare_mask, old & compare_mask);
        let [pass, depth_fail, fail] = [ops.pass, ops.depth_fail, ops.fail].map(|op| apply(op, old, reference));
        (passes, passes.select(depth_passes.select(pass, depth_fail), fail))
    });
    if stencil.writes() {
        inputs.source.store(plane, old ^ ((old ^ is_back.select(back.1, front.1)) & write_mask), sample.covered, old);
    }
    is_back.select(back.0, front.0)
}
