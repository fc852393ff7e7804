//! Where a routine's sixteen pixels come from: a block of one triangle, or four quads of any. Both give the same bits.

use super::{PLANE_BYTES, PixelArguments, QuadGroup, TILE_SIZE};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Stability, Word};
use crate::routine::arguments;
use std::mem::offset_of;

pub enum Source {
    Block { number: Int },
    Quads { offsets: Int, facts: Int },
}

fn array(field: usize) -> Memory {
    arguments().pointer(field).constants()
}

impl Source {
    pub fn new(blocks: bool, entry: Int) -> Source {
        let list = array(offset_of!(PixelArguments, list));
        if blocks {
            return Source::Block { number: Int(list.load(entry, 1)[0]) };
        }
        let row = |field: usize| list.row(entry * size_of::<QuadGroup>() as u32 + field as u32);
        Source::Quads { offsets: row(offset_of!(QuadGroup, offsets)), facts: row(offset_of!(QuadGroup, facts)) }
    }

    /// The pixel's column and row in the framebuffer.
    pub fn position(&self) -> [Int; 2] {
        let origin = |axis: usize| arguments().field::<Int>(offset_of!(PixelArguments, origin) + 4 * axis);
        [0, 1].map(|axis| match *self {
            Source::Block { number } => {
                let block = if axis == 0 { number % (TILE_SIZE / 4) } else { number / (TILE_SIZE / 4) };
                origin(axis) + block * 4 + Int::pattern(|lane| (lane >> axis & 1) + 2 * (lane >> (2 + axis) & 1))
            }
            Source::Quads { facts, .. } => {
                facts.quad_swizzle([0; 4]).field(16 * axis as u32, 16)
                    + (origin(axis) + Int::pattern(|lane| lane >> axis & 1))
            }
        })
    }

    pub fn covers(&self, sample: Int) -> Bool {
        let Source::Quads { facts, .. } = *self else { return true.into() };
        let bit = Int::pattern(|lane| 1 << (lane % 4)) << (sample * 4);
        (facts.quad_swizzle([1; 4]) & bit).eq(bit)
    }

    pub fn inverse_area(&self) -> Float {
        match *self {
            Source::Block { .. } => arguments().field(offset_of!(PixelArguments, facts) + 12),
            Source::Quads { facts, .. } => facts.quad_swizzle([3; 4]).as_float(),
        }
    }

    /// The word of the `Triangle` at this offset.
    pub fn triangle(&self, field: usize) -> Int {
        let triangles = array(offset_of!(PixelArguments, triangles));
        match *self {
            Source::Block { .. } => {
                triangles.word(arguments().field::<Int>(offset_of!(PixelArguments, facts) + 8) + field as u32)
            }
            Source::Quads { facts, .. } => {
                triangles.load_quads::<Int>(facts, 2, field as u32 & !15).quad_swizzle([field as u8 % 16 / 4; 4])
            }
        }
    }

    /// What `combine` makes of one word of the three vertices. For quads it works on four words at once.
    pub fn vertices(&self, word: usize, combine: impl Fn([Float; 3]) -> Float) -> Float {
        let records = array(offset_of!(PixelArguments, vertices));
        match *self {
            Source::Block { .. } => {
                let record = |corner: usize| arguments().field::<Int>(offset_of!(PixelArguments, offsets) + 4 * corner);
                combine([1, 2, 3].map(|corner| records.word(record(corner) + 4 * word as u32)))
            }
            Source::Quads { offsets, .. } => {
                combine([1, 2, 3].map(|corner| records.load_quads(offsets, corner, word as u32 / 4 * 16)))
                    .quad_swizzle([word as u8 % 4; 4])
            }
        }
    }

    fn plane(number: Int) -> Memory {
        (arguments().pointer(offset_of!(PixelArguments, tile)) + number * PLANE_BYTES).memory(Stability::Mutable)
    }

    pub fn load(&self, plane: Int) -> Int {
        match *self {
            Source::Block { number } => Source::plane(plane).row(number * 64),
            Source::Quads { offsets, .. } => Source::plane(plane).load_quads(offsets, 0, 0),
        }
    }

    /// Writes the lanes of `mask`. The worker owns the tile, so the others get their old words back.
    pub fn store(&self, plane: Int, word: Int, mask: Bool, old: Int) {
        match *self {
            Source::Block { number } => Source::plane(plane).store_row(number * 64, mask.select(word, old)),
            Source::Quads { offsets, .. } => Source::plane(plane).store_quads(offsets, 0, 0, mask.select(word, old)),
        }
    }
}
