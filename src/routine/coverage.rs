//! The coverage routine: exact fixed-point edge functions for one routine's lanes of triangles in one tile, and for the
//! small ones among them the samples that they cover.

use super::{Key, arguments, read_only_array};
use crate::abi::coverage::{CoverageArguments, LARGE, Outlines, Row, SMALL_QUADS};
use crate::abi::pixel::Triangle;
use crate::abi::tile::SamplePositions;
use crate::abi::tile::TILE_SIZE;
use crate::abi::vertex::{SUBPIXEL_BITS, SUBPIXELS};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Int, Var, Word};
use std::mem::offset_of;
use std::ops::RangeInclusive;

/// An edge that is further off than this stays on its side for the whole tile.
const FAR: i32 = 1 << 30;

/// Positions in a pixel are in sixteenths.
const STEPS: i32 = 16;

/// Conservative rasterization tests whole pixels, and its tests take the places of the samples in a quad's coverage.
///
/// The *outer* test is whether a triangle touches the pixel, and the *inner* one whether it holds all of it. Each edge
/// is tested at the corner of the pixel that is furthest in, or furthest out (Akenine-Möller and Aila, "Conservative and
/// tiled rasterization using a modified triangle set-up").
#[derive(Clone, Copy, Hash)]
pub enum Conservative {
    /// The outer test, of a pixel that has grown by so many sixteenths at each side, and then the inner one.
    Overestimate { extra: u8 },
    /// Only the inner test.
    Underestimate,
}

impl Conservative {
    /// In pixels.
    pub const MAX_EXTRA_SIZE: f32 = 0.75;
    pub const EXTRA_SIZE_STEP: f32 = 1.0 / STEPS as f32;

    pub fn overestimate(extra_size: f32) -> Conservative {
        let steps = extra_size.clamp(0.0, Conservative::MAX_EXTRA_SIZE) / Conservative::EXTRA_SIZE_STEP;
        Conservative::Overestimate { extra: steps.ceil() as u8 }
    }

    /// Which test it is. Test 0 always says whether there is a fragment.
    pub fn inner_test(self) -> u32 {
        match self {
            Conservative::Overestimate { .. } => 1,
            Conservative::Underestimate => 0,
        }
    }
}

#[derive(Hash)]
pub struct CoverageKey {
    pub samples: u32,
    /// Where in a pixel each sample is tested. Some kinds of line cover all or none.
    pub positions: SamplePositions,
    pub conservative: Option<Conservative>,
}

/// One edge's function, as `Outlines` describes it.
struct Edge {
    across: Int,
    down: Int,
    /// For each test.
    starts: Vec<Int>,
}

/// The pixels of the tile that a triangle may cover, with both ends in it.
#[derive(Clone, Copy)]
struct Bounds {
    min: [Int; 2],
    max: [Int; 2],
}

fn product(a: Int, b: Int) -> Long {
    Long::signed(a) * Long::signed(b)
}

/// Writes a row of a field of `Outlines`.
fn store(field: usize, row: impl Into<Int>, value: impl Word) {
    let outlines = arguments().pointer(offset_of!(CoverageArguments, outlines)).mutable();
    outlines.store_row(row.into() * size_of::<Row<u32>>() as u32 + field as u32, value);
}

/// Each lane's corners in subpixels of the tile, and its bounds.
fn load_triangles() -> ([[Int; 2]; 3], Bounds) {
    let origin = [0, 1].map(|axis| arguments().field::<Int>(offset_of!(CoverageArguments, origin) + 4 * axis));
    let offsets: Int =
        read_only_array(offset_of!(CoverageArguments, outlines)).row(offset_of!(Outlines, triangles) as u32);
    let triangles = read_only_array(offset_of!(CoverageArguments, triangles));
    // The first four words come with one load.
    let head = triangles.load(offsets, 16);
    let word = |field: usize| head.get(field / 4).map_or_else(|| triangles.word(offsets + field as u32), |&it| Int(it));
    let pixel = |halves: Int| [0, 1].map(|axis| halves.field(16 * axis as u32, 16) - origin[axis]);
    let bounds = Bounds {
        min: pixel(word(offset_of!(Triangle, min))).map(|at| at.max(0)),
        max: pixel(word(offset_of!(Triangle, max))).map(|at| at.min(TILE_SIZE - 1)),
    };
    let corners = std::array::from_fn(|corner| {
        let record = word(offset_of!(Triangle, vertices) + 4 * corner);
        let screen = read_only_array(offset_of!(CoverageArguments, vertices)).load(record, 8);
        [0, 1].map(|axis| (Float(screen[axis]) * SUBPIXELS).round_to_int() - origin[axis] * SUBPIXELS as u32)
    });
    (corners, bounds)
}

/// The reciprocal of twice the area in pixels.
fn inverse_area(edges: &[Edge; 3]) -> Float {
    let area = product(edges[0].down, edges[2].across) - product(edges[2].down, edges[0].across);
    // Both parts are exact as floats, so the area is rounded once.
    let bits = f32::MANTISSA_DIGITS;
    let high = area.shift_right(bits.into(), false).low.to_float();
    let low = area.low.field(0, bits).to_float();
    SUBPIXELS * SUBPIXELS / high.mul_add((1 << bits) as f32, low)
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
    /// How many tests each pixel gets.
    pub fn tests(&self) -> u32 {
        self.conservative.map_or(self.samples, |mode| mode.inner_test() + 1)
    }

    /// How far into a pixel the tests reach along an axis, in sixteenths.
    pub fn span(&self, axis: usize) -> RangeInclusive<i32> {
        if let Some(Conservative::Overestimate { extra }) = self.conservative {
            return -i32::from(extra)..=STEPS + i32::from(extra);
        }
        let offsets = self.positions[..self.samples as usize].iter().map(|at| i32::from(at[axis]));
        offsets.clone().fold(STEPS, i32::min)..=offsets.fold(0, i32::max)
    }

    /// Between clockwise corners, in subpixels of the tile.
    ///
    /// From pixel to pixel the exact function moves by multiples of the subpixels. So dividing it by them, rounding down,
    /// keeps its sign at every sample, and lets it fit in a word.
    fn edge(&self, from: [Int; 2], to: [Int; 2]) -> Edge {
        let across = from[1] - to[1];
        let down = to[0] - from[0];
        // Of the points on an edge, samples belong only to top and left edges. For the others, a true lane's -1 puts them out.
        let is_top_or_left = (across * 2 - Int(down.gt(0).0)).gt(0);
        let bias = if self.conservative.is_some() { Int::from(0) } else { Int((!is_top_or_left).0) };
        let at_origin = Long::signed(bias) - product(across, from[0]) - product(down, from[1]);
        let Long { low, high } = at_origin.shift_right(SUBPIXEL_BITS.into(), true);
        let fits_word = high.eq(low.sar(31));
        let whole = fits_word.select(low.clamp(-FAR, FAR), high.sar(31) ^ FAR);
        // Positions are in sixteenths, so the fraction matters only to that.
        let sixteenths = at_origin.low.field(4, 4);
        let at_sample = |&[x, y]: &[u8; 2]| whole + (sixteenths + across * u32::from(x) + down * u32::from(y)).sar(4);
        // A pixel that touches the edge is not wholly inside it. So an edge without length has no inside.
        let inner_bias = || Int(at_origin.low.field(0, SUBPIXEL_BITS).eq(0).0);
        let inner = || whole + inner_bias() + across.min(0) + down.min(0);
        let starts = match self.conservative {
            None => self.positions[..self.samples as usize].iter().map(at_sample).collect(),
            Some(Conservative::Underestimate) => vec![inner()],
            Some(Conservative::Overestimate { extra }) => {
                let growth = (across.max(-across) + down.max(-down)) * u32::from(extra);
                let outer = whole + across.max(0) + down.max(0) + (sixteenths + growth).sar(4);
                vec![outer, inner()]
            }
        };
        Edge { across, down, starts }
    }

    /// The coverage of the quad that starts at this pixel. A sample is out where any term has its sign set.
    fn quad(&self, edges: &[Edge; 3], [x, y]: [Int; 2], Bounds { min, max }: Bounds) -> Int {
        let mut coverage = Int::from(0);
        for pixel in 0..4u32 {
            let right = pixel % 2;
            let below = pixel / 2;
            let off_columns = (x + right - min[0]) | (max[0] - (x + right));
            let off_rows = (y + below - min[1]) | (max[1] - (y + below));
            for test in 0..self.tests() {
                let value = |edge: &Edge| {
                    let at_quad = edge.across * x + edge.down * y + edge.starts[test as usize];
                    at_quad + edge.down * below + edge.across * right
                };
                let outside = edges.iter().fold(off_columns | off_rows, |any, edge| any | value(edge));
                coverage = coverage | (!outside.sar(31) & (1u32 << (4 * test + pixel)));
            }
        }
        coverage
    }

    /// Writes the quads of the small triangles, and gives `Outlines::covered`.
    fn cover_small(&self, edges: &[Edge; 3], bounds: Bounds) -> Int {
        let Bounds { min, max } = bounds;
        let first_quad = min.map(|at| at & !1);
        let has_box = !(min[0].gt(max[0]) | min[1].gt(max[1]));
        let [last_column, last_row] = [0, 1].map(|axis| (max[axis] - first_quad[axis]).sar(1));
        let is_large = last_column.max(last_row).gt(SMALL_QUADS as u32 - 1);
        let is_small = has_box & !is_large;
        let covered = Var::zero();
        ir::when(is_small, || {
            along_box(is_small, last_row, covered, |row| {
                along_box(is_small & !row.gt(last_row), last_column, covered, |column| {
                    let coverage = self.quad(edges, [first_quad[0] + column * 2, first_quad[1] + row * 2], bounds);
                    let number = row * SMALL_QUADS as u32 + column;
                    store(offset_of!(Outlines, quads), number, coverage);
                    covered.set(covered.get::<Int>() | coverage.ne(0).keep(Int::from(1) << number));
                })
            })
        });
        has_box.keep(is_large.select(LARGE.into(), covered.get::<Int>()))
    }
}

impl Key for CoverageKey {
    type Arguments = CoverageArguments;
    const KIND: &'static str = "coverage";

    fn emit(&self) {
        let (corners, bounds) = load_triangles();
        let edges: [Edge; 3] = std::array::from_fn(|edge| self.edge(corners[edge], corners[(edge + 1) % 3]));
        for axis in 0..2 {
            store(offset_of!(Outlines, min), axis as u32, bounds.min[axis]);
            store(offset_of!(Outlines, max), axis as u32, bounds.max[axis]);
        }
        for (number, edge) in (0u32..).zip(&edges) {
            store(offset_of!(Outlines, across), number, edge.across);
            store(offset_of!(Outlines, down), number, edge.down);
            for (test, &start) in (0..).zip(&edge.starts) {
                store(offset_of!(Outlines, starts), 3 * test + number, start);
            }
        }
        let mut scale = inverse_area(&edges);
        if self.conservative.is_some() {
            // Without an area, zero leaves every fragment with the varyings of the first vertex.
            scale = scale.lt(f32::INFINITY).keep(scale);
        }
        store(offset_of!(Outlines, inverse_area), 0, scale);
        store(offset_of!(Outlines, covered), 0, self.cover_small(&edges, bounds));
    }
}
