//! The coverage routine: exact fixed-point edge functions for one routine's lanes of triangles in one tile, and for the
//! small ones among them the samples that they cover.

use super::{Key, arguments, read_only_array};
use crate::abi::coverage::{CoverageArguments, LARGE, Outlines, Row, SMALL_QUADS};
use crate::abi::pixel::Triangle;
use crate::abi::tile::{BLOCK_SIZE, SamplePositions, TILE_SIZE};
use crate::abi::vertex::{SUBPIXEL_BITS, SUBPIXELS};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Int, Value, Var, Word};
use std::mem::offset_of;
use std::ops::{Add, Mul, Range, RangeInclusive, Sub};

/// An edge that is further off than this stays on its side for the whole tile.
const FAR: i32 = 1 << 30;

/// In subpixels of the tile, 48 pixels to each side of it. The products of corners that lie here fit in a word.
const NEAR: Range<i32> = -48 << SUBPIXEL_BITS..(TILE_SIZE as i32 + 48) << SUBPIXEL_BITS;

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
    /// Whether each triangle stands for a *ribbon*: what lies in its box between its last edge and the parallel to that
    /// through its second corner. That is the whole of a Bresenham line, whose short sides follow an axis.
    pub has_ribbons: bool,
}

/// One edge's function, as `Outlines` describes it.
struct Edge {
    across: Int,
    down: Int,
    /// For each test.
    starts: Vec<Int>,
}

impl Edge {
    fn store_for_blocks(&self, number: u32) {
        let extreme = |pick: fn(Int, Int) -> Int| {
            let start = self.starts[1..].iter().copied().fold(self.starts[0], pick);
            start + (pick(self.across, 0.into()) + pick(self.down, 0.into())) * (BLOCK_SIZE - 1)
        };
        let greatest = extreme(Int::max);
        store(offset_of!(Outlines, greatest), number, greatest);
        store(offset_of!(Outlines, to_least), number, extreme(Int::min) - greatest);
        for (test, &start) in (0..).zip(&self.starts) {
            store(offset_of!(Outlines, to_starts), 3 * test + number, start - greatest);
        }
    }
}

/// The pixels of the tile that a triangle may cover, with both ends in it.
#[derive(Clone, Copy)]
struct Bounds {
    min: [Int; 2],
    max: [Int; 2],
}

/// A triangle or a ribbon, in subpixels of the tile.
#[derive(Clone, Copy)]
struct Shape {
    corners: [[Int; 2]; 3],
    is_ribbon: bool,
}

impl Shape {
    /// Each from its start to its end.
    fn edges(self) -> [[[Int; 2]; 2]; 3] {
        let [a, b, c] = self.corners;
        let after_b = if self.is_ribbon { [0, 1].map(|axis| b[axis] + c[axis] - a[axis]) } else { c };
        [[a, b], [b, after_b], [c, a]]
    }

    /// Each edge's function at the origin, and twice the triangle's area. For a side of the triangle that function is the
    /// cross product of its ends, and the three add up to the area.
    fn cross_products<T>(self, widen: impl Fn(Int) -> T) -> ([T; 3], T)
    where
        T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Copy,
    {
        let [first, second, third] = std::array::from_fn(|side| {
            let [from, to] = [side, (side + 1) % 3].map(|corner| self.corners[corner].map(&widen));
            from[0] * to[1] - to[0] * from[1]
        });
        // The product of b and b + c - a is that of a and b, and that of b and c.
        ([first, if self.is_ribbon { first + second } else { second }, third], first + second + third)
    }
}

/// What takes more than a word to compute, unless a triangle is near the tile.
struct Products {
    /// Each edge's exact function at the tile's corner, in whole pixels' steps and less the edge's bias.
    wholes: [Int; 3],
    /// What those lack, in subpixels.
    fractions: [Int; 3],
    /// Twice the area in subpixels, rounded once.
    area: Float,
}

impl Products {
    /// `biases` are 0 or -1.
    fn new(shape: Shape, biases: [Int; 3]) -> Products {
        let from_start = shape.edges().into_iter().flatten().flatten().map(|at| at - NEAR.start);
        let is_near = from_start.fold(Int::from(0), Int::umax).below(NEAR.end - NEAR.start);
        let near = || Products::in_words(shape, biases).words();
        let words = ir::choose(is_near.all(), near, || Products::in_longs(shape, biases).words());
        let [wholes, fractions] = [0, 3].map(|first| std::array::from_fn(|edge| Int(words[first + edge])));
        Products { wholes, fractions, area: Float(words[6]) }
    }

    fn words(self) -> Vec<Value> {
        self.wholes.into_iter().chain(self.fractions).map(Word::value).chain([self.area.0]).collect()
    }

    fn in_words(shape: Shape, biases: [Int; 3]) -> Products {
        let (crosses, area) = shape.cross_products(|at| at);
        let values: [Int; 3] = std::array::from_fn(|edge| crosses[edge] + biases[edge]);
        Products {
            wholes: values.map(|value| value.sar(SUBPIXEL_BITS)),
            fractions: values.map(|value| value.field(0, SUBPIXEL_BITS)),
            area: area.to_float(),
        }
    }

    fn in_longs(shape: Shape, biases: [Int; 3]) -> Products {
        let (crosses, area) = shape.cross_products(Long::signed);
        let values: [Long; 3] = std::array::from_fn(|edge| crosses[edge] + Long::signed(biases[edge]));
        let whole = |value: Long| {
            let Long { low, high } = value.shift_right(SUBPIXEL_BITS.into(), true);
            let fits_word = high.eq(low.sar(31));
            fits_word.select(low.clamp(-FAR, FAR), high.sar(31) ^ FAR)
        };
        // Both parts are exact as floats, so the area is rounded once.
        let bits = f32::MANTISSA_DIGITS;
        let high = area.shift_right(bits.into(), false).low.to_float();
        Products {
            wholes: values.map(whole),
            fractions: values.map(|value| value.low.field(0, SUBPIXEL_BITS)),
            area: high.mul_add((1 << bits) as f32, area.low.field(0, bits).to_float()),
        }
    }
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

    /// Of the points on an edge, samples belong only to top and left edges. For the others, a true lane's -1 puts them out.
    fn bias(&self, [across, down]: [Int; 2]) -> Int {
        let is_top_or_left = (across * 2 - Int(down.gt(0).0)).gt(0);
        if self.conservative.is_some() { 0.into() } else { Int((!is_top_or_left).0) }
    }

    /// From pixel to pixel the exact function moves by multiples of the subpixels. So dividing it by them, rounding down,
    /// keeps its sign at every sample, and lets it fit in a word.
    fn edge(&self, [across, down]: [Int; 2], whole: Int, fraction: Int) -> Edge {
        // Positions are in sixteenths, so the fraction matters only to that.
        let sixteenths = fraction >> 4;
        let at_sample = |&[x, y]: &[u8; 2]| whole + (sixteenths + across * u32::from(x) + down * u32::from(y)).sar(4);
        // A pixel that touches the edge is not wholly inside it. So an edge without length has no inside.
        let inner_bias = || Int(fraction.eq(0).0);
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

    /// The bits of a quad's coverage that belong to these of its pixels.
    fn bits_of(&self, pixels: u32) -> u32 {
        (0..self.tests()).fold(0, |bits, test| bits | pixels << (4 * test))
    }

    /// The bits of a quad that starts at this column or row which lie within the bounds. It does not start far before them.
    fn within(&self, start: Int, axis: usize, Bounds { min, max }: Bounds) -> Int {
        let [first, second] = [[0b0101, 0b1010], [0b0011, 0b1100]][axis].map(|pixels| Int::from(self.bits_of(pixels)));
        let has_first = !min[axis].gt(start) & !start.gt(max[axis]);
        has_first.keep(first) | max[axis].gt(start).keep(second)
    }

    /// The coverage of a quad, from each edge's growth up to its first pixel. A sample is out where any value is negative.
    fn quad(&self, edges: &[Edge; 3], growths: [Int; 3]) -> Int {
        let mut coverage = Int::from(0);
        for test in 0..self.tests() {
            for pixel in 0..4u32 {
                let value = |(edge, growth): (&Edge, Int)| {
                    growth + (edge.starts[test as usize] + edge.down * (pixel / 2) + edge.across * (pixel % 2))
                };
                let signs = edges.iter().zip(growths).map(value).fold(Int::from(0), |any, value| any | value);
                coverage = coverage | signs.gt(-1).keep(Int::from(1u32 << (4 * test + pixel)));
            }
        }
        coverage
    }

    /// Writes the quads of the small triangles and what the large ones need, and gives `Outlines::covered`.
    fn cover(&self, edges: &[Edge; 3], bounds: Bounds) -> Int {
        let Bounds { min, max } = bounds;
        let first_quad = min.map(|at| at & !1);
        let has_box = !(min[0].gt(max[0]) | min[1].gt(max[1]));
        let [last_column, last_row] = [0, 1].map(|axis| (max[axis] - first_quad[axis]).sar(1));
        let is_large = last_column.max(last_row).gt(SMALL_QUADS as u32 - 1);
        let is_small = has_box & !is_large;
        ir::when(has_box & is_large, || {
            for (number, edge) in (0..).zip(edges) {
                edge.store_for_blocks(number);
            }
        });
        let covered = Var::zero();
        ir::when(is_small, || {
            along_box(is_small, last_row, covered, |row| {
                along_box(is_small & !row.gt(last_row), last_column, covered, |column| {
                    let [x, y] = [first_quad[0] + column * 2, first_quad[1] + row * 2];
                    let growths = edges.each_ref().map(|edge| edge.across * x + edge.down * y);
                    let coverage = self.quad(edges, growths) & self.within(x, 0, bounds) & self.within(y, 1, bounds);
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
        let shape = Shape { corners, is_ribbon: self.has_ribbons };
        let steps = shape.edges().map(|[from, to]| [from[1] - to[1], to[0] - from[0]]);
        let Products { wholes, fractions, area } = Products::new(shape, steps.map(|steps| self.bias(steps)));
        let edges: [Edge; 3] = std::array::from_fn(|edge| self.edge(steps[edge], wholes[edge], fractions[edge]));
        for axis in 0..2 {
            store(offset_of!(Outlines, min), axis as u32, bounds.min[axis]);
            store(offset_of!(Outlines, max), axis as u32, bounds.max[axis]);
        }
        for (number, edge) in (0u32..).zip(&edges) {
            store(offset_of!(Outlines, across), number, edge.across);
            store(offset_of!(Outlines, down), number, edge.down);
        }
        let mut scale = SUBPIXELS * SUBPIXELS / area;
        if self.conservative.is_some() {
            // Without an area, zero leaves every fragment with the varyings of the first vertex.
            scale = scale.lt(f32::INFINITY).keep(scale);
        }
        store(offset_of!(Outlines, inverse_area), 0, scale);
        store(offset_of!(Outlines, covered), 0, self.cover(&edges, bounds));
    }
}
