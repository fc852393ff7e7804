//! The routines of the stages before rasterization. Each passes its vertices to the next as `records`.

mod geometry;
mod mesh;
mod records;
mod tessellation;
mod vertex;

pub use geometry::{GeometryKey, GeometryVertex};
pub use mesh::{MeshOutputs, MeshVerticesKey};
pub use records::{Clipping, Layout, Output};
pub use tessellation::{ControlKey, EvaluationKey, PatchLayout};
pub use vertex::{VertexAttribute, VertexKey};

use super::{arguments, for_each_turn};
use crate::abi::LANES;
use crate::abi::vertex::StageArguments;
use crate::ir::memory::Memory;
use crate::ir::{Bool, Int, Value};
use crate::spirv::{BuiltIn, Key};
use std::mem::offset_of;

/// Runs `body` for each routine's worth of `count` items, with their numbers and the mask of those that exist.
fn for_each_chunk(can_overlap: bool, body: impl FnOnce(Int, Bool)) {
    let count: Int = arguments().field(offset_of!(StageArguments, count));
    for_each_turn((count + (LANES as u32 - 1)) / LANES as u32, can_overlap, |chunk| {
        let numbers = chunk * LANES as u32 + Int::lane();
        body(numbers, numbers.below(count));
    });
}

fn row(number: usize) -> Memory {
    arguments().pointer(offset_of!(StageArguments, rows) + 8 * number).memory(crate::ir::Stability::ReadOnly)
}

fn input_records() -> Memory {
    arguments().pointer(offset_of!(StageArguments, input)).memory(crate::ir::Stability::ReadOnly)
}

/// The built-ins that are the same for a whole draw.
fn draw_built_in(key: Key) -> Value {
    let offset = match key {
        Key::BuiltIn(BuiltIn::ViewIndex, _) => offset_of!(StageArguments, view),
        Key::BuiltIn(BuiltIn::BaseVertex, _) => offset_of!(StageArguments, base_vertex),
        Key::BuiltIn(BuiltIn::BaseInstance, _) => offset_of!(StageArguments, base_instance),
        Key::BuiltIn(BuiltIn::DrawIndex, _) => offset_of!(StageArguments, draw_index),
        _ => return Int::from(0).0,
    };
    arguments().field(offset)
}
