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
/// For each set of a block's columns, and of its rows, a bit for each word in them.
const WORDS_IN_LINES: [[u32; 16]; 2] = {
    let mut words = [[0; 16]; 2];
    let mut entry = 0;
    while entry < 2 * 16 * BLOCK_PIXELS {
        let (axis, lines, word) = (entry % 2, entry / 2 % 16, entry / 32);
        words[axis][lines] |= ((lines >> PLACES[axis][word] & 1) << word) as u32;
        entry += 1;
    }
    words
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

impl BandQuads {
    /// Puts those of a block that have coverage after the first `count`, and gives the new count.
    #[inline(always)]
    fn append<const TESTS: usize>(&mut self, mut count: usize, block: usize, words: &[u32; TESTS]) -> usize {
        for (quad, coverage) in coverage_of_quads(words).into_iter().enumerate() {
            self.0[count % self.0.len()] = Quad { number: (block * BLOCK_QUADS + quad) as u32, coverage };
            count += usize::from(coverage != 0);
        }
        count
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
        if least_quads.is_none() && outline.is_in_one_patch() && hidden == Regions::default() {
            let count = outline.cover_patch(quads);
            return covered.add_quads(&quads.0[..count]);
        }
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
                count = quads.append(count, number * BAND_BLOCKS + block, &words);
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
    /// A bit for each column of the box, and for each row.
    box_lines: [u64; 2],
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
            box_lines: pair(|axis| u64::MAX << outlines.min[axis][lane] & u64::MAX >> (63 - outlines.max[axis][lane])),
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

    /// Whether the box lies in a *patch*: as many blocks along each side as a block has pixels.
    #[inline(always)]
    fn is_in_one_patch(&self) -> bool {
        let [columns, rows] = pair(|axis| (self.max[axis] >> BLOCK.ilog2()) - (self.min[axis] >> BLOCK.ilog2()));
        columns.max(rows) < BLOCK
    }

    /// Finds the quads of a triangle that is in one patch, and tells how many. One vector classifies all its blocks.
    #[inline(always)]
    fn cover_patch(&self, quads: &mut BandQuads) -> usize {
        let origin = pair(|axis| self.min[axis] & !(BLOCK - 1));
        let greatest = self.extreme_values(i32::max);
        let first = triple(|edge| greatest[edge].wrapping_add(self.growth(edge, origin)));
        let times_four = |growth: V| (growth + growth) + (growth + growth);
        let lines = pair(|axis| (2 << ((self.max[axis] - origin[axis]) >> BLOCK.ilog2())) - 1);
        let mut touched = inside(first, &triple(|edge| times_four(self.in_block[edge]))) & words_in_lines(lines);
        let mut count = 0;
        while touched != 0 {
            let word = touched.trailing_zeros() as usize % BLOCK_PIXELS;
            touched &= touched - 1;
            let [x, y] = pair(|axis| origin[axis] + BLOCK * PLACES[axis][word]);
            let block = y as usize / BLOCK_SIZE as usize * BLOCKS_IN_ROW as usize + x as usize / BLOCK_SIZE as usize;
            count = quads.append(count, block, &self.test_block([x, y]));
        }
        count
    }

    /// Of an edge's value, from the tile's first pixel to this one.
    #[inline(always)]
    fn growth(&self, edge: usize, [x, y]: [i32; 2]) -> i32 {
        self.across[edge] * x + self.down[edge] * y
    }

    /// For each test, a bit for each covered word of the block that starts at this pixel.
    #[inline(always)]
    fn test_block(&self, start: [i32; 2]) -> [u32; TESTS] {
        let in_box = words_in_lines(pair(|axis| self.box_lines[axis].wrapping_shr(start[axis] as u32)));
        let growth = triple(|edge| V::splat(self.growth(edge, start)) + self.in_block[edge]);
        let mut covered = [0; TESTS];
        for (words, &starts) in covered.iter_mut().zip(&self.starts) {
            *words = in_box & inside(starts, &growth);
        }
        covered
    }
}

/// The words of a block that lie in both the columns and the rows that the low four bits name.
#[inline(always)]
fn words_in_lines([columns, rows]: [u64; 2]) -> u32 {
    WORDS_IN_LINES[0][columns as usize % 16] & WORDS_IN_LINES[1][rows as usize % 16]
}

/// Transposes a square of 4 by 4 groups of four bits, by swapping first groups and then squares of them across the diagonal.
#[inline(always)]
fn transpose_nibbles(square: u64) -> u64 {
    let swap = |bits: u64, mask: u64, distance: u32| {
        let differences = (bits ^ bits >> distance) & mask;
        bits ^ differences ^ differences << distance
    };
    swap(swap(square, 0x0000_f0f0_0000_f0f0, 12), 0x0000_0000_ff00_ff00, 24)
}

/// As `Quad::coverage` has it, from each test's words of a block.
#[inline(always)]
fn coverage_of_quads<const TESTS: usize>(words: &[u32; TESTS]) -> [u32; BLOCK_QUADS] {
    if TESTS == 1 {
        return [0, 1, 2, 3].map(|quad| words[0] >> (QUAD_PIXELS * quad) & 15);
    }
    let mut coverage = [0; BLOCK_QUADS];
    for (group, tests) in words.chunks(4).enumerate() {
        let by_quads =
            transpose_nibbles(tests.iter().rev().fold(0, |all, &words| all << BLOCK_PIXELS | u64::from(words)));
        for (quad, coverage) in coverage.iter_mut().enumerate() {
            *coverage |= u32::from((by_quads >> (16 * quad)) as u16) << (16 * group);
        }
    }
    coverage
}

/// How many quads have any of these words. Two shifts bring each quad's four bits down to its lowest.
#[inline(always)]
fn quads_with_words(words: u32) -> u32 {
    let pairs = words | words >> 1;
    ((pairs | pairs >> 2) & 0x1111).count_ones()
}
