//! Finds what a large triangle covers, by rows of blocks.
//!
//! An edge's function is linear, so in a block it is greatest at one corner and least at the opposite one. The triangle
//! may *touch* a block where no edge's greatest value is negative, and *covers* it where no least value is. Only blocks
//! that are touched but not covered are tested pixel by pixel (Greene, "Hierarchical polygon tiling with coverage masks").

use super::covered::Covered;
use super::quads::Quad;
use crate::abi::coverage::Outlines;
use crate::abi::tile::{MAX_SAMPLES, WORDS_IN_LINES};
use crate::abi::vertex::SUBPIXELS;
use crate::render::plane::{MIN_BLOCK_AREA, pair, set_bits, triple};
use wide::i32x4;

/// A bit for each word of a block.
const WHOLE_BLOCK: u32 = 0xffff;

/// Adds all that the triangle in this lane covers. `tests` is as in `CoverageKey`.
#[inline]
pub fn cover(triangle: &mut impl Covered, outlines: &Outlines, lane: usize, tests: u32) {
    match tests {
        1 => Outline::<1>::new(outlines, lane).walk(triangle),
        2 => Outline::<2>::new(outlines, lane).walk(triangle),
        4 => Outline::<4>::new(outlines, lane).walk(triangle),
        _ => Outline::<MAX_SAMPLES>::new(outlines, lane).walk(triangle),
    }
}

/// The values of the three edges' functions at four places.
#[derive(Clone, Copy)]
struct EdgeValues([i32x4; 3]);

impl EdgeValues {
    #[inline(always)]
    fn new(of_edge: impl Fn(usize) -> i32x4) -> EdgeValues {
        EdgeValues(triple(of_edge))
    }

    /// The same at all four places.
    #[inline(always)]
    fn splat(of_edge: impl Fn(usize) -> i32) -> EdgeValues {
        EdgeValues::new(|edge| i32x4::splat(of_edge(edge)))
    }

    #[inline(always)]
    fn plus(self, other: EdgeValues) -> EdgeValues {
        EdgeValues::new(|edge| self.0[edge] + other.0[edge])
    }

    /// A bit for each place where any edge has its sign set.
    #[inline(always)]
    fn outside(self) -> u32 {
        let [a, b, c] = self.0;
        (a | b | c).move_mask() as u32
    }
}

/// One lane of some `Outlines`.
struct Outline<const SAMPLES: usize> {
    starts: [[i32; 3]; SAMPLES],
    across: [i32; 3],
    down: [i32; 3],
    min: [i32; 2],
    max: [i32; 2],
    /// Whether its whole blocks are likely to be enough for a call of their own.
    has_many_blocks: bool,
}

impl<const SAMPLES: usize> Outline<SAMPLES> {
    #[inline(always)]
    fn new(outlines: &Outlines, lane: usize) -> Self {
        let mut starts = [[0; 3]; SAMPLES];
        for (own, rows) in starts.iter_mut().zip(&outlines.starts) {
            *own = triple(|edge| rows[edge][lane]);
        }
        Outline {
            starts,
            across: triple(|edge| outlines.across[edge][lane]),
            down: triple(|edge| outlines.down[edge][lane]),
            min: pair(|axis| outlines.min[axis][lane]),
            max: pair(|axis| outlines.max[axis][lane]),
            has_many_blocks: outlines.inverse_area[lane] <= SUBPIXELS * SUBPIXELS / MIN_BLOCK_AREA as f32,
        }
    }

    /// In each row, the touched blocks are one run, and so are the covered ones.
    #[inline(never)]
    fn walk(&self, triangle: &mut impl Covered) {
        let [first_column, first_row] = pair(|axis| self.min[axis] / 4);
        let [last_column, last_row] = pair(|axis| self.max[axis] / 4);
        let columns = bit_range(first_column, last_column) as u32;
        // The blocks of a row that have all four of their columns in the box.
        let whole_columns = (1u32 << ((self.max[0] + 1) / 4)).saturating_sub(1 << ((self.min[0] + 3) / 4));
        let lines_in_box = pair(|axis| bit_range(self.min[axis], self.max[axis]));
        let words_in_box = |axis: usize, block: usize| {
            let lines = lines_in_box[axis] >> (4 * block) & 15;
            u32::from(WORDS_IN_LINES[axis][lines as usize])
        };

        let four_blocks_right = EdgeValues::splat(|edge| 16 * self.across[edge]);
        let one_block_down = EdgeValues::splat(|edge| 4 * self.down[edge]);
        let in_quads = self.growth_in_block();
        let mut greatest_in_row = self.extreme_values([first_column, first_row], i32::max);
        let mut least_in_row = self.extreme_values([first_column, first_row], i32::min);
        for row in first_row as usize..=last_row as usize {
            let mut greatest = greatest_in_row;
            let mut least = least_in_row;
            let mut missed = 0;
            let mut not_covered = 0;
            for column in (first_column..last_column + 1).step_by(4) {
                missed |= greatest.outside() << column;
                not_covered |= least.outside() << column;
                greatest = greatest.plus(four_blocks_right);
                least = least.plus(four_blocks_right);
            }
            let in_rows = words_in_box(1, row);
            let covered = if in_rows == WHOLE_BLOCK { columns & whole_columns & !not_covered } else { 0 };
            if covered != 0 {
                let run = covered.trailing_zeros() as usize..covered.ilog2() as usize + 1;
                if self.has_many_blocks {
                    triangle.add_blocks(run, row);
                } else {
                    triangle.add_blocks_as_quads(run, row);
                }
            }
            for column in set_bits(columns & !missed & !covered) {
                self.test_block(triangle, [4 * column, 4 * row], &in_quads, words_in_box(0, column) & in_rows);
            }
            greatest_in_row = greatest_in_row.plus(one_block_down);
            least_in_row = least_in_row.plus(one_block_down);
        }
    }

    /// Each edge's greatest or least value at any sample, in each of the four blocks from this one to the right.
    #[inline(always)]
    fn extreme_values(&self, [column, row]: [i32; 2], pick: fn(i32, i32) -> i32) -> EdgeValues {
        EdgeValues::new(|edge| {
            let across = self.across[edge];
            let down = self.down[edge];
            let start = self.starts.iter().map(|starts| starts[edge]).reduce(pick).unwrap_or(0);
            let to_corner = 3 * (pick(across, 0) + pick(down, 0));
            let to_block = 4 * (across * column + down * row);
            i32x4::from([0, 4 * across, 8 * across, 12 * across]) + (start + to_corner + to_block)
        })
    }

    /// For each quad of a block: how much the edges' values have grown at its pixels since the block's first.
    #[inline(always)]
    fn growth_in_block(&self) -> [EdgeValues; 4] {
        let Outline { across, down, .. } = self;
        let first = EdgeValues::new(|edge| i32x4::from([0, across[edge], down[edge], across[edge] + down[edge]]));
        let one_quad_right = EdgeValues::splat(|edge| 2 * across[edge]);
        let third = first.plus(EdgeValues::splat(|edge| 2 * down[edge]));
        [first, first.plus(one_quad_right), third, third.plus(one_quad_right)]
    }

    /// Adds the covered quads of the block that starts at this pixel. `in_box` has a bit for each word of the block.
    #[inline(always)]
    fn test_block(&self, triangle: &mut impl Covered, [x, y]: [usize; 2], in_quads: &[EdgeValues; 4], in_box: u32) {
        let to_block = triple(|edge| self.across[edge] * x as i32 + self.down[edge] * y as i32);
        let mut covered_words = [0; SAMPLES];
        for (covered, starts) in covered_words.iter_mut().zip(&self.starts) {
            let at_block = EdgeValues::splat(|edge| starts[edge].wrapping_add(to_block[edge]));
            let outside = in_quads.iter().rev().fold(0, |bits, &quad| bits << 4 | at_block.plus(quad).outside());
            *covered = in_box & !outside;
        }
        let with_any_sample = covered_words.iter().fold(0, |any, words| any | words);
        for first_word in set_bits(first_words_of_quads(with_any_sample)) {
            let quad = first_word / 4;
            let coverage = covered_words.iter().rev().fold(0, |bits, words| bits << 4 | words >> first_word & 15);
            triangle.add_quad(Quad { x: x + quad % 2 * 2, y: y + (quad & 2), coverage });
        }
    }
}

/// From `first` to `last`, both included.
#[inline(always)]
fn bit_range(first: i32, last: i32) -> u64 {
    (u64::MAX << first) & (u64::MAX >> (63 - last))
}

/// Of each four bits, sets the lowest if any is set: two shifts bring all four down to it.
#[inline(always)]
fn first_words_of_quads(words: u32) -> u32 {
    let pairs = words | words >> 1;
    (pairs | pairs >> 2) & 0x1111
}
