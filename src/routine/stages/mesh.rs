//! The outputs of task and mesh workgroups, and the routine that makes vertex records of a mesh's.
//!
//! Both stages run in the compute routine. A workgroup's outputs are an `EmittedCounts`, and then a *row* for each word
//! that a mesh shader writes, with an element for each vertex or primitive. So an invocation that writes the vertex
//! with its own index stores whole vectors. All start as zeros.

use super::{Output, for_each_chunk, input_records};
use crate::abi::LANES;
use crate::abi::compute::EmittedCounts;
use crate::abi::vertex::StageArguments;
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Value};
use crate::routine::Key;
use crate::spirv::{self, BuiltIn, ExecutionMode, Io, SpirvShader};
use std::mem::offset_of;

#[derive(Clone, Copy, Hash)]
pub struct Row {
    pub io: Io,
    /// In words, from the start of the outputs.
    pub start: usize,
    /// Of its elements.
    pub count: u32,
}

/// Where the outputs of a mesh shader's workgroup are. A task shader has no rows.
#[derive(Clone, Hash)]
pub struct MeshOutputs {
    pub rows: Vec<Row>,
    pub max_vertices: u32,
    pub max_primitives: u32,
    /// Of each primitive.
    pub corners: usize,
    /// Of all the outputs together.
    pub words: usize,
}

impl MeshOutputs {
    pub fn new(shader: &SpirvShader) -> MeshOutputs {
        let [max_vertices, max_primitives] = shader.mesh_limits();
        let corners = if shader.has_mode(ExecutionMode::OutputPoints) {
            1
        } else if shader.has_mode(ExecutionMode::OutputLinesEXT) {
            2
        } else {
            3
        };
        let mut words = EmittedCounts::WORDS.next_multiple_of(LANES);
        let mut rows = Vec::new();
        for &io in &shader.outputs {
            let count = if io.per_primitive { max_primitives } else { max_vertices };
            rows.push(Row { io, start: words, count });
            words += (count.max(1) as usize).next_multiple_of(LANES);
        }
        MeshOutputs { rows, max_vertices, max_primitives, corners, words }
    }

    pub fn row(&self, key: spirv::Key) -> Option<Row> {
        self.rows.iter().copied().find(|row| row.io.key == key)
    }

    /// The row that has the number of each primitive's vertex at one corner.
    pub fn corner_row(&self, corner: usize) -> Option<Row> {
        let built_in = match self.corners {
            1 => BuiltIn::PrimitivePointIndicesEXT,
            2 => BuiltIn::PrimitiveLineIndicesEXT,
            _ => BuiltIn::PrimitiveTriangleIndicesEXT,
        };
        self.row(spirv::Key::BuiltIn(built_in, corner as u32))
    }

    /// The first invocation that gets here decides.
    pub fn emit_counts(outputs: Memory, counts: &[Int], mask: Bool) {
        let is_first = outputs.field::<Int>(offset_of!(EmittedCounts, is_set)).eq(0);
        let count = |axis: usize| counts.get(axis).copied().unwrap_or(0.into()).0;
        let words = [count(0), count(1), count(2), Int::from(1).0];
        outputs.store(0.into(), size_of::<EmittedCounts>() as u32, &words, mask & is_first);
    }

    /// A store past the end of the row is dropped.
    pub fn emit_store(&self, outputs: Memory, io: Io, element: Int, word: Value, mask: Bool) {
        let Some(row) = self.row(io.key) else { return };
        let word = if io.flat { Float(word).observe().0 } else { word };
        outputs.probing().store(element * 4 + 4 * row.start as u32, 4, &[word], mask & element.below(row.count));
    }

    pub fn emit_load(&self, outputs: Memory, io: Io, element: Int) -> Value {
        let Some(row) = self.row(io.key) else { return Int::from(0).0 };
        outputs.word(element.umin(row.count.saturating_sub(1)) * 4 + 4 * row.start as u32)
    }
}

/// Makes the records of the first `count` vertices of the workgroup whose outputs are at `input`.
///
/// Each record gets the per-primitive words of the first primitive, so set-up has to change them only where they differ.
#[derive(Hash)]
pub struct MeshVerticesKey {
    pub input: MeshOutputs,
    pub output: Output,
}

impl Key for MeshVerticesKey {
    type Arguments = StageArguments;
    const KIND: &'static str = "mesh_vertices";

    fn emit(&self) {
        for_each_chunk(false, |numbers, _| {
            let load = |row: &Row| {
                let element = if row.io.per_primitive { 0.into() } else { numbers };
                (row.io, input_records().word(element * 4 + 4 * row.start as u32))
            };
            let words: Vec<(Io, Value)> = self.input.rows.iter().map(load).collect();
            self.output.store(&words, numbers, true.into());
        });
    }
}
