//! A large triangle's edges in one tile, and the tests of blocks against them.
//!
//! An edge's function is linear, so in a block it is greatest at one corner and least at the opposite one. The triangle
//! may *touch* a block where no edge's greatest value is negative, and *covers* it where no least value is. Only blocks
//! that are touched but not covered are tested pixel by pixel (Greene, "Hierarchical polygon tiling with coverage masks").

use super::band::{BAND_BLOCKS, BAND_ROWS};
use super::quads::BLOCK_QUADS;
use crate::abi::coverage::{Outlines, Row};
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, BLOCKS_IN_ROW, QUAD_PIXELS, place_in_block};
use crate::os::sixteen::Sixteen;
use crate::render::plane::{pair, triple};
use std::ops::Add;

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

/// How many tests' results for one block fill a `u64`.
const TESTS_TOGETHER: usize = 4;

/// For each set of a block's columns, and of its rows, the bits of the words in them. Each quad has `tests` times its bits.
const fn words_in_lines(tests: usize) -> [[u64; 16]; 2] {
    let mut words = [[0; 16]; 2];
    let mut entry = 0;
    while entry < 2 * 16 * BLOCK_PIXELS * tests {
        let (axis, lines, bit) = (entry % 2, entry / 2 % 16, entry / 32);
        let word = bit / (QUAD_PIXELS * tests) * QUAD_PIXELS + bit % QUAD_PIXELS;
        words[axis][lines] |= ((lines >> PLACES[axis][word] & 1) as u64) << bit;
        entry += 1;
    }
    words
}

static WORDS_IN_LINES: [[u64; 16]; 2] = words_in_lines(1);
static SAMPLES_IN_LINES: [[u64; 16]; 2] = words_in_lines(TESTS_TOGETHER);

/// What one of those tables has for both the columns and the rows that the low four bits name.
#[inline(always)]
fn in_both(table: &[[u64; 16]; 2], [columns, rows]: [u64; 2]) -> u64 {
    table[0][columns as usize % 16] & table[1][rows as usize % 16]
}

/// Sixteen values of each edge. No closure may touch them, since it would not be compiled for the CPU's vectors.
#[derive(Clone, Copy)]
struct Edges<V>([V; 3]);

impl<V: Sixteen> Edges<V> {
    #[inline(always)]
    fn splat([first, second, third]: [i32; 3]) -> Self {
        Edges([V::splat(first), V::splat(second), V::splat(third)])
    }

    /// Each edge's step times each of these counts.
    #[inline(always)]
    fn steps(steps: [i32; 3], counts: [i32; 16]) -> Self {
        let ([first, second, third], counts) = (Self::splat(steps).0, V::load(counts));
        Edges([first * counts, second * counts, third * counts])
    }

    /// Negative in the lanes in which any edge is.
    #[inline(always)]
    fn any(self) -> V {
        self.0[0] | self.0[1] | self.0[2]
    }

    /// A bit for each lane in which none is.
    #[inline(always)]
    fn inside(self) -> u32 {
        self.any().signs() ^ 0xffff
    }
}

impl<V: Sixteen> Add for Edges<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Edges([first, second, third]): Self) -> Self {
        Edges([self.0[0] + first, self.0[1] + second, self.0[2] + third])
    }
}

/// Each edge's greatest value in some blocks.
#[repr(align(64))]
pub struct Greatest([[i32; BAND_BLOCKS]; 3]);

impl Default for Greatest {
    fn default() -> Greatest {
        Greatest([[0; BAND_BLOCKS]; 3])
    }
}

impl Greatest {
    /// Of the sixteen blocks with this number.
    #[inline(always)]
    fn set<V: Sixteen>(&mut self, number: usize, Edges([first, second, third]): Edges<V>) {
        self.0[0].as_chunks_mut().0[number] = first.to_array();
        self.0[1].as_chunks_mut().0[number] = second.to_array();
        self.0[2].as_chunks_mut().0[number] = third.to_array();
    }

    #[inline(always)]
    pub fn get(&self, block: usize) -> [i32; 3] {
        triple(|edge| self.0[edge][block % BAND_BLOCKS])
    }
}

/// One lane of some `Outlines`.
pub struct Outline<V, const TESTS: usize> {
    across: [i32; 3],
    down: [i32; 3],
    greatest: [i32; 3],
    to_least: [i32; 3],
    pub min: [i32; 2],
    pub max: [i32; 2],
    /// A bit for each column of the box, and for each row.
    box_lines: [u64; 2],
    /// For each edge, how much its value grows from a block's first word to each.
    growth: Edges<V>,
    /// For each test and edge, what takes its greatest value in a block to that at each word.
    to_words: [Edges<V>; TESTS],
}

impl<V: Sixteen, const TESTS: usize> Outline<V, TESTS> {
    #[inline(always)]
    pub fn new(outlines: &Outlines, lane: usize) -> Self {
        let of_lane = |rows: &[Row<i32>; 3]| triple(|edge| rows[edge][lane]);
        let across = of_lane(&outlines.across);
        let down = of_lane(&outlines.down);
        let growth = Edges::steps(across, PLACES[0]) + Edges::steps(down, PLACES[1]);
        let mut to_words = [growth; TESTS];
        for (words, to_start) in to_words.iter_mut().zip(&outlines.to_starts) {
            *words = growth + Edges::splat(of_lane(to_start));
        }
        Outline {
            across,
            down,
            greatest: of_lane(&outlines.greatest),
            to_least: of_lane(&outlines.to_least),
            min: pair(|axis| outlines.min[axis][lane]),
            max: pair(|axis| outlines.max[axis][lane]),
            box_lines: pair(|axis| u64::MAX << outlines.min[axis][lane] & u64::MAX >> (63 - outlines.max[axis][lane])),
            growth,
            to_words,
        }
    }

    /// Each edge's greatest value in the block that starts at this pixel.
    #[inline(always)]
    fn greatest_at(&self, [x, y]: [i32; 2]) -> Edges<V> {
        Edges::splat(triple(|edge| self.greatest[edge].wrapping_add(self.across[edge] * x + self.down[edge] * y)))
    }

    /// The columns or rows of blocks that the box touches, and those that it holds wholly.
    #[inline(always)]
    fn lines_in_box(&self, axis: usize) -> [u32; 2] {
        let below = |pixel: i32| (1u32 << (pixel as u32 / BLOCK_SIZE)) - 1;
        let [start, end] = [self.min[axis], self.max[axis] + 1];
        [below(end + BLOCK - 1) & !below(start), below(end) & !below(start + BLOCK - 1)]
    }

    /// A bit for each block of a band that the box touches, and for each that it holds wholly.
    #[inline(always)]
    fn blocks_in_box(&self, band: usize) -> [u64; 2] {
        /// Takes each of four bits to the start of its row of blocks.
        const ROW_STARTS: [u64; 16] = {
            let mut starts = [0; 16];
            let mut rows = 1;
            while rows < starts.len() {
                starts[rows] = starts[rows / 2] << BLOCKS_IN_ROW | rows as u64 & 1;
                rows += 1;
            }
            starts
        };
        let [columns, rows] = pair(|axis| self.lines_in_box(axis));
        pair(|kind| ROW_STARTS[(rows[kind] >> (band * BAND_ROWS)) as usize % 16] * u64::from(columns[kind]))
    }

    /// The blocks of a band that the triangle may touch, and if `wants_whole` those that it covers. Fills `values` for all.
    #[inline(always)]
    pub fn classify(&self, band: usize, wants_whole: bool, values: &mut Greatest) -> (u64, u64) {
        let top = BLOCK * (band * BAND_ROWS) as i32;
        let mut row = self.greatest_at([0, top]) + Edges::steps(self.across, BLOCK_COLUMNS);
        let [to_least, to_next_row] =
            [Edges::splat(self.to_least), Edges::splat(triple(|edge| BLOCK * self.down[edge]))];
        let mut touched = 0;
        let mut whole = 0;
        for number in 0..BAND_ROWS {
            let shift = number * BLOCKS_IN_ROW as usize;
            values.set(number, row);
            touched |= u64::from(row.inside()) << shift;
            if wants_whole {
                whole |= u64::from((row + to_least).inside()) << shift;
            }
            row = row + to_next_row;
        }
        let [touched_by_box, whole_in_box] = self.blocks_in_box(band);
        (touched & touched_by_box, whole & whole_in_box)
    }

    /// Whether the box lies in a *patch*: as many blocks along each side as a block has pixels.
    #[inline(always)]
    pub fn is_in_one_patch(&self) -> bool {
        let [columns, rows] = pair(|axis| (self.max[axis] >> BLOCK.ilog2()) - (self.min[axis] >> BLOCK.ilog2()));
        columns.max(rows) < BLOCK
    }

    /// The first pixel of a block of that patch. Its blocks are numbered as the words of a block are.
    #[inline(always)]
    pub fn place_in_patch(&self, block: usize) -> [usize; 2] {
        pair(|axis| ((self.min[axis] & !(BLOCK - 1)) + BLOCK * PLACES[axis][block % BLOCK_PIXELS]) as usize)
    }

    /// The blocks of that patch that the triangle may touch. Fills `values` for all.
    #[inline(always)]
    pub fn classify_patch(&self, values: &mut Greatest) -> u32 {
        let origin = pair(|axis| self.min[axis] & !(BLOCK - 1));
        let doubled = self.growth + self.growth;
        let greatest = self.greatest_at(origin) + doubled + doubled;
        values.set(0, greatest);
        let lines = pair(|axis| (2 << ((self.max[axis] - origin[axis]) >> BLOCK.ilog2())) - 1);
        greatest.inside() & in_both(&WORDS_IN_LINES, lines) as u32
    }

    /// The columns and rows of the box, from the block that starts at this pixel on.
    #[inline(always)]
    fn lines_from(&self, start: [usize; 2]) -> [u64; 2] {
        pair(|axis| self.box_lines[axis].wrapping_shr(start[axis] as u32))
    }

    /// Negative at the words of a block that fail a test. `greatest` has the edges' values in the block.
    #[inline(always)]
    fn test(&self, test: usize, greatest: [i32; 3]) -> V {
        (Edges::splat(greatest) + self.to_words[test]).any()
    }

    /// A bit for each word that passes the first test, of the block that starts at this pixel.
    #[inline(always)]
    pub fn covered_words(&self, start: [usize; 2], greatest: [i32; 3]) -> u32 {
        !self.test(0, greatest).signs() & in_both(&WORDS_IN_LINES, self.lines_from(start)) as u32
    }

    /// For each quad of that block, what `Quad::coverage` has.
    #[inline(always)]
    pub fn covered_quads(&self, start: [usize; 2], greatest: [i32; 3]) -> [u32; BLOCK_QUADS] {
        if TESTS == 1 {
            return quads_of_words(self.covered_words(start, greatest));
        }
        const BITS: usize = QUAD_PIXELS * TESTS_TOGETHER;
        let in_box = in_both(&SAMPLES_IN_LINES, self.lines_from(start));
        let mut coverage = [0; BLOCK_QUADS];
        for first in (0..TESTS).step_by(TESTS_TOGETHER) {
            let mut results = [V::splat(-1); TESTS_TOGETHER];
            for test in first..TESTS.min(first + TESTS_TOGETHER) {
                results[test - first] = self.test(test, greatest);
            }
            let by_quads = !V::signs_by_groups(results) & in_box;
            for (quad, coverage) in coverage.iter_mut().enumerate() {
                *coverage |= u32::from((by_quads >> (BITS * quad)) as u16) << (QUAD_PIXELS * first);
            }
        }
        coverage
    }
}

/// The coverage of a block's quads, from that of its words, where there is one test.
#[inline(always)]
pub fn quads_of_words(words: u32) -> [u32; BLOCK_QUADS] {
    [words & 15, words >> QUAD_PIXELS & 15, words >> (2 * QUAD_PIXELS) & 15, words >> (3 * QUAD_PIXELS) & 15]
}
