//! The coverage routine: exact fixed-point edge functions for one routine's lanes of triangles in one tile, and for the
//! small ones among them the samples that they cover.

use super::pixel::{MAX_SAMPLES, SamplePositions, TILE_SIZE, Triangle};
use super::stages::SUBPIXELS;
use super::{Key, LANES, arguments};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Int, Stability, Var, Word};
use std::mem::offset_of;

/// A triangle is small if its box has at most this many quads along each side.
pub const SMALL_QUADS: usize = 4;
/// In `Outlines::covered`: the triangle is not small.
pub const LARGE: u32 = 1 << 31;
/// An edge that is further off than this stays on its side for the whole tile.
const FAR: i32 = 1 << 30;

type Row<T> = [T; LANES];

/// A sample is inside where no `start + x * across + y * down` is negative, with x and y in pixels of the tile.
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
    pub starts: [[Row<i32>; 3]; MAX_SAMPLES],
    /// The reciprocal of twice the area.
    pub inverse_area: Row<f32>,
    /// A bit for each entry of `quads` that has coverage, or `LARGE`.
    pub covered: Row<u32>,
    /// Four bits for each sample, for the quads of the box by rows.
    pub quads: [Row<u32>; SMALL_QUADS * SMALL_QUADS],
}

#[repr(C)]
pub struct CoverageArguments {
    pub outlines: u64,
    pub triangles: u64,
    pub vertices: u64,
    pub origin: [u32; 2],
}

#[derive(Hash)]
pub struct CoverageKey {
    pub samples: u32,
    /// Where in a pixel each sample is tested. Some kinds of line cover all or none.
    pub positions: SamplePositions,
}

struct Edge {
    across: Int,
    down: Int,
    /// For each sample.
    starts: Vec<Int>,
}

fn product(a: Int, b: Int) -> Long {
    Long::signed(a) * Long::signed(b)
}

fn store(field: usize, row: impl Into<Int>, value: impl Word) {
    let outlines = arguments().pointer(offset_of!(CoverageArguments, outlines)).mutable();
    outlines.store_row(row.into() * size_of::<Row<u32>>() as u32 + field as u32, value);
}

/// Runs `body` for each quad's number along an axis that some lane of `wanted` has.
fn along_box(wanted: Bool, last: Int, covered: Var, body: impl FnOnce(Int)) {
    let counter = Var::zero();
    ir::repeat(&[counter], &[covered], |exit| {
        let number: Int = counter.get();
        body(number);
        counter.set(number + 1);
        exit.jump_if_none(wanted & last.gt(number));
    });
}

impl CoverageKey {
    /// Between clockwise corners, in subpixels of the tile. Dividing by the subpixels keeps each sign.
    fn edge(&self, from: [Int; 2], to: [Int; 2]) -> Edge {
        let (across, down) = (from[1] - to[1], to[0] - from[0]);
        // Only top and left edges own the points that lie on them.
        let is_shy = !(across * 2 - Int(down.gt(0).0)).gt(0);
        let at_origin = Long::signed(Int(is_shy.0)) - product(across, from[0]) - product(down, from[1]);
        let Long { low, high } = at_origin.shift_right(8.into(), true);
        let whole = high.eq(low.sar(31)).select(low.clamp(-FAR, FAR), high.sar(31) ^ FAR);
        let start = |&[x, y]: &[u8; 2]| {
            whole + (at_origin.low.field(4, 4) + across * u32::from(x) + down * u32::from(y)).sar(4)
        };
        Edge { across, down, starts: self.positions[..self.samples as usize].iter().map(start).collect() }
    }

    /// The coverage of the quad that starts at this pixel. A sample is out where any term has its sign set.
    fn quad(&self, edges: &[Edge; 3], [x, y]: [Int; 2], [min, max]: [[Int; 2]; 2]) -> Int {
        let mut coverage = Int::from(0);
        for pixel in 0..4u32 {
            let (right, below) = (pixel % 2, pixel / 2);
            let off_box =
                ((x + right - min[0]) | (max[0] - (x + right))) | ((y + below - min[1]) | (max[1] - (y + below)));
            for sample in 0..self.samples {
                let value = |edge: &Edge| {
                    edge.across * x
                        + edge.down * y
                        + edge.starts[sample as usize]
                        + edge.down * below
                        + edge.across * right
                };
                let outside = edges.iter().fold(off_box, |any, edge| any | value(edge));
                coverage = coverage | (!outside.sar(31) & (1u32 << (4 * sample + pixel)));
            }
        }
        coverage
    }
}

impl Key for CoverageKey {
    type Arguments = CoverageArguments;
    const KIND: &'static str = "coverage";

    fn emit(&self) {
        let array = |field: usize| arguments().pointer(field).memory(Stability::ReadOnly);
        let origin = [0, 4].map(|axis| arguments().field::<Int>(offset_of!(CoverageArguments, origin) + axis));
        let offsets: Int = array(offset_of!(CoverageArguments, outlines)).row(offset_of!(Outlines, triangles) as u32);
        let triangles = array(offset_of!(CoverageArguments, triangles));
        let head = triangles.load(offsets, 16);
        let ends =
            [Int(head[offset_of!(Triangle, min) / 4]), triangles.word(offsets + offset_of!(Triangle, max) as u32)];
        let [first, last] = ends.map(|end| [0, 1].map(|axis| end.field(16 * axis as u32, 16) - origin[axis]));
        let (min, max) = (first.map(|at| at.max(0)), last.map(|at| at.min(TILE_SIZE - 1)));
        let corners: [[Int; 2]; 3] = std::array::from_fn(|corner| {
            let screen = array(offset_of!(CoverageArguments, vertices)).load(Int(head[corner]), 8);
            [0, 1].map(|axis| (Float(screen[axis]) * SUBPIXELS).round_to_int() - origin[axis] * SUBPIXELS as u32)
        });
        let edges: [Edge; 3] = std::array::from_fn(|edge| self.edge(corners[edge], corners[(edge + 1) % 3]));
        for axis in 0..2 {
            store(offset_of!(Outlines, min), axis as u32, min[axis]);
            store(offset_of!(Outlines, max), axis as u32, max[axis]);
        }
        for (number, edge) in (0u32..).zip(&edges) {
            store(offset_of!(Outlines, across), number, edge.across);
            store(offset_of!(Outlines, down), number, edge.down);
            (0..)
                .zip(&edge.starts)
                .for_each(|(sample, &start)| store(offset_of!(Outlines, starts), 3 * sample + number, start));
        }
        // Both parts are exact as floats, so the area is rounded once.
        let area = product(edges[0].down, edges[2].across) - product(edges[2].down, edges[0].across);
        let area =
            area.shift_right(24.into(), false).low.to_float().mul_add(16_777_216.0, area.low.field(0, 24).to_float());
        store(offset_of!(Outlines, inverse_area), 0, SUBPIXELS * SUBPIXELS / area);

        let (start, has_box) = (min.map(|at| at & !1), !(min[0].gt(max[0]) | min[1].gt(max[1])));
        let [last_column, last_row] = [0, 1].map(|axis| (max[axis] - start[axis]).sar(1));
        let is_large = last_column.max(last_row).gt(SMALL_QUADS as u32 - 1);
        let (is_small, covered) = (has_box & !is_large, Var::zero());
        ir::when(is_small, || {
            along_box(is_small, last_row, covered, |row| {
                along_box(is_small & !row.gt(last_row), last_column, covered, |column| {
                    let coverage = self.quad(&edges, [start[0] + column * 2, start[1] + row * 2], [min, max]);
                    let number = row * SMALL_QUADS as u32 + column;
                    store(offset_of!(Outlines, quads), number, coverage);
                    covered.set(covered.get::<Int>() | coverage.ne(0).keep(Int::from(1) << number));
                })
            })
        });
        store(offset_of!(Outlines, covered), 0, has_box.keep(is_large.select(LARGE.into(), covered.get::<Int>())));
    }
}
