//! Finds what a large triangle covers, a band of blocks at a time.
//!
//! An edge's function is linear, so in a block it is greatest at one corner and least at the opposite one. The triangle
//! may *touch* a block where no edge's greatest value is negative, and *covers* it where no least value is. Only blocks
//! that are touched but not covered are tested pixel by pixel (Greene, "Hierarchical polygon tiling with coverage masks").
//!
//! Few branches here can be predicted. So the blocks to test, and then the quads to add, are collected without any, and
//! each list has one loop.

use super::band::{BAND_BLOCKS, BAND_ROWS, Band};
use super::covered::Covered;
use super::farthest::Regions;
use super::quads::{BLOCK_QUADS, Quad};
use crate::abi::coverage::Outlines;
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, BLOCKS_IN_ROW, MAX_SAMPLES, QUAD_PIXELS, place_in_block};
use crate::abi::vertex::SUBPIXELS;
use crate::os::sixteen::{Sixteen, Vectors, WithSixteen};
use crate::render::plane::{MIN_BLOCK_AREA, pair, triple};

const BLOCK: i32 = BLOCK_SIZE as i32;

/// The column and the row of each word of a block.
const PLACES: [[i32; BLOCK_PIXELS]; 2] = {
    let mut places = [[0; BLOCK_PIXELS]; 2];
    let mut word = 0;
    while word < BLOCK_PIXELS {
        places[0][word] = place_in_block(word, 0) as i32;
        places[1][word] = place_in_block(word, 1) as i32;
        word += 1;
    }
    places
};
/// The first column of each block of a row.
const BLOCK_COLUMNS: [i32; BLOCKS_IN_ROW as usize] = [0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60];

/// Room for the quads of one band.
pub struct BandQuads([Quad; BLOCK_QUADS * BAND_BLOCKS]);

impl Default for BandQuads {
    fn default() -> BandQuads {
        BandQuads([Quad::default(); _])
    }
}

/// The triangle in one lane of some outlines.
pub struct Walk<'a, C> {
    pub covered: &'a mut C,
    pub outlines: &'a Outlines,
    pub lane: usize,
    /// Where it need not be drawn.
    pub hidden: Regions,
    pub quads: &'a mut BandQuads,
}

/// A walk with as many tests for each pixel as `CoverageKey::tests` says.
struct WithTests<'a, C, const TESTS: usize>(Walk<'a, C>);

impl<C: Covered> Walk<'_, C> {
    /// Adds all that the triangle covers.
    #[inline]
    pub fn run(self, vectors: Vectors, tests: u32) {
        match tests {
            1 => vectors.run(WithTests::<C, 1>(self)),
            2 => vectors.run(WithTests::<C, 2>(self)),
            4 => vectors.run(WithTests::<C, 4>(self)),
            _ => vectors.run(WithTests::<C, MAX_SAMPLES>(self)),
        }
    }
}

impl<C: Covered, const TESTS: usize> WithSixteen for WithTests<'_, C, TESTS> {
    #[inline(always)]
    fn run<V: Sixteen>(self) {
        let Walk { covered, outlines, lane, hidden, quads } = self.0;
        let outline = Outline::<V, TESTS>::new(outlines, lane);
        // A small triangle's blocks are too few for a call of their own.
        let has_many_blocks = outlines.inverse_area[lane] <= SUBPIXELS * SUBPIXELS / MIN_BLOCK_AREA as f32;
        let least_quads = covered.least_quads_in_block().filter(|_| has_many_blocks);
        // A block's coverage holds for all its samples, so only with one test can it be partial.
        let least_partial_quads = least_quads.filter(|_| TESTS == 1).unwrap_or(u32::MAX);
        let [first_row, last_row] = [outline.min[1], outline.max[1]].map(|at| (at / BLOCK) as usize);
        for number in first_row / BAND_ROWS..last_row / BAND_ROWS + 1 {
            let (mut touched, whole) = outline.classify(number);
            touched &= !hidden.blocks_of_band(number);
            let mut band = Band::new(number, if least_quads.is_some() { touched & whole } else { 0 });
            let mut count = 0;
            let mut partial = touched & !band.blocks;
            while partial != 0 {
                let block = partial.trailing_zeros() as usize;
                partial &= partial - 1;
                let [x, y] = band.place_of(block);
                let words = outline.test_block([x as i32, y as i32]);
                let stays_whole = quads_with_words(words[0]) >= least_partial_quads;
                band.blocks |= u64::from(stays_whole) << block;
                band.coverage[block] = words[0] as u16;
                if stays_whole {
                    continue;
                }
                let first_quad = (number * BAND_BLOCKS + block) * BLOCK_QUADS;
                for quad in 0..BLOCK_QUADS {
                    let coverage = coverage_of_quad(&words, quad);
                    quads.0[count % quads.0.len()] = Quad { number: (first_quad + quad) as u32, coverage };
                    count += usize::from(coverage != 0);
                }
            }
            covered.add_quads(&quads.0[..count]);
            if band.blocks != 0 {
                covered.add_band(&band);
            }
        }
    }
}

/// One lane of some `Outlines`.
struct Outline<V, const TESTS: usize> {
    starts: [[i32; 3]; TESTS],
    across: [i32; 3],
    down: [i32; 3],
    min: [i32; 2],
    max: [i32; 2],
    /// For each edge, how much its value has grown since the first pixel: at each word of a block, and at each block
    /// of a row.
    in_block: [V; 3],
    in_row: [V; 3],
}

/// A bit for each lane in which no edge's value is negative, given the values at the first pixel and their growth.
#[inline(always)]
fn inside<V: Sixteen>(values: [i32; 3], growth: &[V; 3]) -> u32 {
    let any = (V::splat(values[0]) + growth[0]) | (V::splat(values[1]) + growth[1]) | (V::splat(values[2]) + growth[2]);
    any.signs() ^ 0xffff
}

impl<V: Sixteen, const TESTS: usize> Outline<V, TESTS> {
    #[inline(always)]
    fn new(outlines: &Outlines, lane: usize) -> Self {
        let mut outline = Outline {
            starts: [[0; 3]; TESTS],
            across: triple(|edge| outlines.across[edge][lane]),
            down: triple(|edge| outlines.down[edge][lane]),
            min: pair(|axis| outlines.min[axis][lane]),
            max: pair(|axis| outlines.max[axis][lane]),
            in_block: [V::splat(0); 3],
            in_row: [V::splat(0); 3],
        };
        for (own, rows) in outline.starts.iter_mut().zip(&outlines.starts) {
            *own = triple(|edge| rows[edge][lane]);
        }
        for edge in 0..3 {
            let across = V::splat(outline.across[edge]);
            outline.in_block[edge] = across * V::load(PLACES[0]) + V::splat(outline.down[edge]) * V::load(PLACES[1]);
            outline.in_row[edge] = across * V::load(BLOCK_COLUMNS);
        }
        outline
    }

    /// Each edge's greatest or least value at any sample of the tile's first block.
    #[inline(always)]
    fn extreme_values(&self, pick: impl Fn(i32, i32) -> i32) -> [i32; 3] {
        triple(|edge| {
            let start = self.starts.iter().fold(self.starts[0][edge], |so_far, starts| pick(so_far, starts[edge]));
            start + (BLOCK - 1) * (pick(self.across[edge], 0) + pick(self.down[edge], 0))
        })
    }

    /// The columns or rows of blocks that the box touches, and those that it holds wholly.
    #[inline(always)]
    fn lines_in_box(&self, axis: usize) -> [u32; 2] {
        let below = |pixel: i32| (1u32 << (pixel as u32 / BLOCK_SIZE)) - 1;
        let [start, end] = [self.min[axis], self.max[axis] + 1];
        [below(end + BLOCK - 1) & !below(start), below(end) & !below(start + BLOCK - 1)]
    }

    /// The blocks of a band that the triangle may touch, and those that it covers.
    #[inline(always)]
    fn classify(&self, band: usize) -> (u64, u64) {
        let greatest = self.extreme_values(i32::max);
        let least = self.extreme_values(i32::min);
        let [touched_columns, whole_columns] = self.lines_in_box(0);
        let [touched_rows, whole_rows] = self.lines_in_box(1);
        let mut touched = 0;
        let mut whole = 0;
        for in_band in 0..BAND_ROWS {
            let row = band * BAND_ROWS + in_band;
            let in_row = |values: [i32; 3]| triple(|edge| values[edge] + self.down[edge] * BLOCK * row as i32);
            let if_among = |rows: u32, columns: u32| (rows >> row & 1) * columns;
            let shift = in_band * BLOCKS_IN_ROW as usize;
            touched |=
                u64::from(inside(in_row(greatest), &self.in_row) & if_among(touched_rows, touched_columns)) << shift;
            whole |= u64::from(inside(in_row(least), &self.in_row) & if_among(whole_rows, whole_columns)) << shift;
        }
        (touched, whole)
    }

    /// For each test, a bit for each covered word of the block that starts at this pixel.
    #[inline(always)]
    fn test_block(&self, start: [i32; 2]) -> [u32; TESTS] {
        let mut off_box = V::splat(0);
        for axis in 0..2 {
            let places = V::load(PLACES[axis]);
            let negated = V::load(PLACES[axis].map(i32::wrapping_neg));
            let before = places + V::splat(start[axis] - self.min[axis]);
            off_box = off_box | before | (negated + V::splat(self.max[axis] - start[axis]));
        }
        let in_box = !off_box.signs();
        let to_block = triple(|edge| self.across[edge] * start[0] + self.down[edge] * start[1]);
        let mut covered = [0; TESTS];
        for (words, starts) in covered.iter_mut().zip(&self.starts) {
            *words = in_box & inside(triple(|edge| starts[edge].wrapping_add(to_block[edge])), &self.in_block);
        }
        covered
    }
}

/// As `Quad::coverage` has it, from each test's words of a block.
#[inline(always)]
fn coverage_of_quad<const TESTS: usize>(words: &[u32; TESTS], quad: usize) -> u32 {
    let mut coverage = 0;
    for (test, words) in words.iter().enumerate() {
        coverage |= (words >> (QUAD_PIXELS * quad) & 15) << (QUAD_PIXELS * test);
    }
    coverage
}

/// How many quads have any of these words. Two shifts bring each quad's four bits down to its lowest.
#[inline(always)]
fn quads_with_words(words: u32) -> u32 {
    let pairs = words | words >> 1;
    ((pairs | pairs >> 2) & 0x1111).count_ones()
}
