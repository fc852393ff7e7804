//! The routines of the stages before rasterization, and the vertex records that pass between stages.
//!
//! A record is a row of words: the vertex's place on the screen, and then the varyings that the next stage reads.

mod geometry;
mod mesh;
mod tessellation;
mod vertex;

pub use geometry::{GeometryKey, GeometryVertex};
pub use mesh::{MeshOutputs, MeshVerticesKey};
pub use tessellation::{ControlKey, EvaluationKey, PatchLayout};
pub use vertex::{VertexAttribute, VertexKey};

use super::arguments;
use crate::abi::LANES;
use crate::abi::vertex::{GUARD_BAND, Placement, SCREEN_WORDS, SUBPIXELS, StageArguments, Transform, outside};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Value, Word};
use crate::spirv::{BuiltIn, Io, Key};
use std::mem::offset_of;

/// The varyings of a record, in order.
#[derive(Clone, Default, Hash)]
pub struct Layout(Vec<Key>);

impl Layout {
    pub fn new(keys: impl IntoIterator<Item = Key>) -> Layout {
        let mut keys: Vec<Key> = keys.into_iter().collect();
        keys.sort();
        keys.dedup();
        Layout(keys)
    }

    /// Which word of the record a varying is.
    pub fn word(&self, key: Key) -> Option<usize> {
        self.0.binary_search(&key).ok().map(|place| SCREEN_WORDS + place)
    }

    pub fn words(&self) -> usize {
        SCREEN_WORDS + self.0.len().next_multiple_of(4)
    }

    pub fn bytes(&self) -> u32 {
        4 * self.words() as u32
    }

    /// Reads a varying of the record at each lane's offset.
    fn load(&self, records: Memory, offsets: Int, key: Key) -> Value {
        let row =
            |word: usize| Memory { base: records.base + (word / 4 * 16) as u32, ..records }.load(offsets, 16)[word % 4];
        self.word(key).map_or(Int::from(0).0, row)
    }
}

/// How the last of these stages places its vertices.
#[derive(Clone, Copy, Hash)]
pub struct Clipping {
    pub clips_depth: bool,
    pub negative_one_to_one: bool,
}

/// What a stage writes.
#[derive(Clone, Hash)]
pub struct Output {
    pub layout: Layout,
    pub clipping: Option<Clipping>,
}

/// Runs `body` for each routine's worth of `count` items, with their numbers and the mask of those that exist.
fn for_each_chunk(body: impl FnOnce(Int, Bool)) {
    let count: Int = arguments().field(offset_of!(StageArguments, count));
    crate::ir::for_range(0.into(), (count + (LANES as u32 - 1)) / LANES as u32, &[], |chunk| {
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

impl Output {
    /// Writes the record, and the placement if it is the last stage, of the vertex with each lane's number.
    fn store(&self, outputs: &[(Io, Value)], numbers: Int, mask: Bool) {
        let find = |key: Key| outputs.iter().find(|(io, _)| io.key == key).map(|&(io, word)| (io, Float(word)));
        let varying = |key: Key| {
            find(key).map_or(
                Int::from(0).0,
                |(io, word)| if io.flat || io.capture.is_some() { word.observe().0 } else { word.0 },
            )
        };
        let (records, offsets) =
            (arguments().pointer(offset_of!(StageArguments, output)), numbers * self.layout.bytes());
        for (row, keys) in self.layout.0.chunks(4).enumerate() {
            let words: [Value; 4] = std::array::from_fn(|word| {
                let word = Float(varying(keys[word.min(keys.len() - 1)]));
                if self.clipping.is_some() { word.0 } else { word.observe().0 }
            });
            (records + (4 * (SCREEN_WORDS + 4 * row)) as u32).mutable().store(offsets, 16, &words, mask);
        }
        let Some(clipping) = self.clipping else { return };
        let built_in = |built_in, component| find(Key::BuiltIn(built_in, component)).map(|(_, word)| word);
        let clip @ [x, y, z, w] =
            [0, 1, 2, 3].map(|component| built_in(BuiltIn::Position, component).unwrap_or(0.0.into()));
        let reciprocal = 1.0 / w;
        let [column, line, depth] = std::array::from_fn(|axis| {
            let term =
                |field: usize| arguments().field::<Float>(offset_of!(StageArguments, transform) + field + 4 * axis);
            clip[axis] * reciprocal * term(offset_of!(Transform, scale)) + term(offset_of!(Transform, offset))
        });
        let [low, high] = GUARD_BAND.map(|limit| limit * SUBPIXELS);
        let placed = w.gt(0.0) & column.ge(low) & column.le(high) & line.ge(low) & line.le(high) & !depth.is_nan();
        let mut tests = vec![(x.lt(-w), 1), (x.gt(w), 2), (y.lt(-w), 4), (y.gt(w), 8), (!placed, outside::UNPLACED)];
        if clipping.clips_depth {
            tests.extend([
                (z.lt(if clipping.negative_one_to_one { -w } else { 0.0.into() }), outside::NEAR),
                (z.gt(w), outside::FAR),
            ]);
        }
        for (kind, first) in [
            (BuiltIn::ClipDistance, outside::FIRST_CLIP_DISTANCE),
            (BuiltIn::CullDistance, outside::FIRST_CULL_DISTANCE),
        ] {
            tests.extend((0..8).filter_map(|number| Some((built_in(kind, number)?.lt(0.0), 1 << (first + number)))));
        }
        let outside = tests.into_iter().fold(Int::from(0), |bits, (fails, bit)| bits | fails.keep(Int::from(bit)));
        let [column, line] = [column, line].map(Float::round_to_int);
        let [screen_x, screen_y] = [column, line].map(|subpixels| (subpixels.to_float() / SUBPIXELS).0);
        records.mutable().store(offsets, 16, &[screen_x, screen_y, depth.0, reciprocal.0], mask);

        let (placements, offsets) =
            (arguments().pointer(offset_of!(StageArguments, placements)), numbers * size_of::<Placement>() as u32);
        let size = built_in(BuiltIn::PointSize, 0).unwrap_or(1.0.into());
        placements.mutable().store(offsets, 16, &[column.0, line.0, outside.0, size.0], mask);
        (placements + offset_of!(Placement, clip) as u32).mutable().store(offsets, 16, &clip.map(Word::value), mask);
    }
}
