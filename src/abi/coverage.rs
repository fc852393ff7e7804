//! What the coverage routine reads and writes, for one routine's lanes of triangles in one tile.

use super::LANES;
use super::tile::MAX_SAMPLES;

/// A triangle is small if its box has at most this many quads along each side.
pub const SMALL_QUADS: usize = 4;
/// In `Outlines::covered`: the triangle is not small.
pub const LARGE: u32 = 1 << 31;

/// A value for each triangle.
pub type Row<T> = [T; LANES];

/// Each of a triangle's three edges has a function `start + x * across + y * down`, with x and y in pixels of the tile.
/// A sample is inside where none of them is negative.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Outlines {
    /// The input: the byte offset of each `Triangle`.
    pub triangles: Row<u32>,
    /// The box of pixels that may be covered, with both ends in it.
    pub min: [Row<i32>; 2],
    pub max: [Row<i32>; 2],
    pub across: [Row<i32>; 3],
    pub down: [Row<i32>; 3],
    /// These three are only for large triangles: each edge's greatest value at any sample of the tile's first block, what
    /// takes that to its least there, and what takes it to the `start` of each test.
    pub greatest: [Row<i32>; 3],
    pub to_least: [Row<i32>; 3],
    pub to_starts: [[Row<i32>; 3]; MAX_SAMPLES],
    /// The reciprocal of twice the area.
    pub inverse_area: Row<f32>,
    /// A bit for each entry of `quads` that has coverage, or `LARGE`.
    pub covered: Row<u32>,
    /// As in `QuadFacts::coverage`, for the quads of a small triangle's box by rows.
    pub quads: [Row<u32>; SMALL_QUADS * SMALL_QUADS],
}

#[repr(C)]
pub struct CoverageArguments {
    pub outlines: u64,
    /// The bins' `Triangle`s, and their records.
    pub triangles: u64,
    pub vertices: u64,
    /// The tile's first pixel in the framebuffer.
    pub origin: [u32; 2],
}
