//! The tessellation routines. A patch's output is one record of per-patch words, followed by one for each vertex.

use super::{Layout, Output, draw_built_in, for_each_chunk, input_records, row};
use crate::abi::LANES;
use crate::abi::vertex::StageArguments;
use crate::ir::{self, Bool, Float, Int, Stability, Value};
use crate::routine::{Key, Specialized, arguments};
use crate::spirv::{self, At, BuiltIn, Io, Stage};
use std::mem::offset_of;

/// The records of one patch.
#[derive(Clone, Hash)]
pub struct PatchLayout {
    pub patch: Layout,
    pub vertex: Layout,
    pub vertices: u32,
}

impl PatchLayout {
    pub fn bytes(&self) -> u32 {
        self.patch.bytes() + self.vertices * self.vertex.bytes()
    }

    /// Where a word of each lane's patch is, from the start of the first patch.
    fn offset(&self, patch: Int, io: Io, vertex: Int) -> Option<Int> {
        let start = patch * self.bytes();
        Some(match io.is_per_patch() {
            true => start + 4 * self.patch.word(io.key)? as u32,
            false => {
                start
                    + vertex.umin(self.vertices - 1) * self.vertex.bytes()
                    + (self.patch.bytes() + 4 * self.vertex.word(io.key)? as u32)
            }
        })
    }
}

/// Runs whole patches side by side, so their barriers need no code. `count` is the number of patches. Row 0 has the
/// record numbers of each patch's vertices, and row 1 each patch's id.
#[derive(Hash)]
pub struct ControlKey {
    pub shader: Specialized,
    pub input: Layout,
    pub control_points: u32,
    pub output: PatchLayout,
}

/// Runs one point of a domain in each lane. Row 0 has each point's two coordinates, row 1 each patch's id, and row 2
/// each point's patch.
#[derive(Hash)]
pub struct EvaluationKey {
    pub shader: Specialized,
    pub input: PatchLayout,
    pub triangles: bool,
    pub output: Output,
}

struct ControlPoints<'a> {
    key: &'a ControlKey,
    patch: Int,
    invocation: Int,
}

struct Points<'a> {
    key: &'a EvaluationKey,
    patch: Int,
    coordinates: [Float; 2],
}

fn patches(stability: Stability) -> ir::memory::Memory {
    arguments().pointer(offset_of!(StageArguments, patches)).memory(stability)
}

impl Key for ControlKey {
    type Arguments = StageArguments;
    const KIND: &'static str = "control";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.shader)
    }

    fn lanes(&self) -> usize {
        LANES.max(self.output.vertices.next_power_of_two() as usize)
    }

    fn emit(&self) {
        let (count, vertices) = (arguments().field::<Int>(offset_of!(StageArguments, count)), self.output.vertices);
        let side_by_side = self.lanes() as u32 / vertices;
        ir::for_range(0.into(), (count + (side_by_side - 1)) / side_by_side, &[], |chunk| {
            let patch = chunk * side_by_side + Int::lane() / vertices;
            let mask = patch.below(count) & Int::lane().below(side_by_side * vertices);
            self.shader.emit(
                &mut ControlPoints { key: self, patch: mask.keep(patch), invocation: Int::lane() % vertices },
                mask,
                false.into(),
            );
        });
    }
}

impl Stage for ControlPoints<'_> {
    fn input(&mut self, io: Io, vertex: Int, _: At) -> Value {
        let (input, points) = (&self.key.input, self.key.control_points);
        match io.key {
            spirv::Key::BuiltIn(BuiltIn::PrimitiveId, _) => row(1).word(self.patch * 4),
            spirv::Key::BuiltIn(BuiltIn::InvocationId, _) => self.invocation.0,
            spirv::Key::BuiltIn(BuiltIn::PatchVertices, _) => Int::from(points).0,
            key if input.word(key).is_none() => draw_built_in(key),
            key => input.load(
                input_records(),
                row(0).word::<Int>((self.patch * points + vertex.umin(points - 1)) * 4) * input.bytes(),
                key,
            ),
        }
    }

    fn load_output(&mut self, io: Io, vertex: Int) -> Value {
        self.key
            .output
            .offset(self.patch, io, vertex)
            .map_or(Int::from(0).0, |offset| patches(Stability::Mutable).word(offset))
    }

    fn store_output(&mut self, io: Io, vertex: Int, word: Value, mask: Bool) {
        if let Some(offset) = self.key.output.offset(self.patch, io, vertex) {
            patches(Stability::Mutable).store(offset, 4, &[Float(word).observe().0], mask);
        }
    }
}

impl Key for EvaluationKey {
    type Arguments = StageArguments;
    const KIND: &'static str = "evaluation";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.shader)
    }

    fn emit(&self) {
        for_each_chunk(self.shader.shader().is_pure(), |numbers, mask| {
            let (patch, coordinates) = (row(2).word(numbers * 4), row(0).load(numbers * 8, 8));
            let outcome = self.shader.emit(
                &mut Points { key: self, patch, coordinates: [0, 1].map(|at| Float(coordinates[at])) },
                mask,
                false.into(),
            );
            self.output.store(&outcome.outputs, numbers, true.into());
        });
    }
}

impl Stage for Points<'_> {
    fn input(&mut self, io: Io, vertex: Int, _: At) -> Value {
        let [u, v] = self.coordinates;
        match io.key {
            spirv::Key::BuiltIn(BuiltIn::TessCoord, axis) => {
                [u, v, if self.key.triangles { 1.0 - u - v } else { 0.0.into() }][axis as usize % 3].0
            }
            spirv::Key::BuiltIn(BuiltIn::PrimitiveId, _) => row(1).word(self.patch * 4),
            spirv::Key::BuiltIn(BuiltIn::PatchVertices, _) => Int::from(self.key.input.vertices).0,
            key => self
                .key
                .input
                .offset(self.patch, io, vertex)
                .map_or_else(|| draw_built_in(key), |at| patches(Stability::ReadOnly).probing().word(at)),
        }
    }
}
