//! Finds what a large triangle covers, a band of blocks at a time.
//!
//! Few branches here can be predicted. So the blocks to test, and then the quads to add, are collected without any, and
//! each list has one loop.

use super::band::{BAND_BLOCKS, BAND_ROWS, Band};
use super::covered::Covered;
use super::farthest::Regions;
use super::outline::{Greatest, Outline, quads_of_words};
use super::quads::{BLOCK_QUADS, Quad};
use crate::abi::coverage::Outlines;
use crate::abi::tile::{BLOCK_SIZE, BLOCKS_IN_ROW, MAX_SAMPLES};
use crate::abi::vertex::SUBPIXELS;
use crate::os::sixteen::{Sixteen, Vectors, WithSixteen};
use crate::render::plane::{MIN_BLOCK_AREA, set_bits};

/// Room for the work on one band.
#[derive(Default)]
pub struct WalkRoom {
    greatest: Greatest,
    quads: BandQuads,
}

/// Tested blocks, and then those of their quads that have coverage.
///
/// Where a quad goes depends on the tests before it, and some CPUs start no load while they do not know where an earlier
/// store goes. So all blocks are tested first.
struct BandQuads {
    /// Each with its number in the tile.
    blocks: [(u32, [u32; BLOCK_QUADS]); BAND_BLOCKS],
    quads: [Quad; BLOCK_QUADS * BAND_BLOCKS],
}

impl Default for BandQuads {
    fn default() -> BandQuads {
        BandQuads { blocks: [Default::default(); _], quads: [Quad::default(); _] }
    }
}

impl BandQuads {
    #[inline(always)]
    fn set_block(&mut self, place: usize, block: usize, coverage: [u32; BLOCK_QUADS]) {
        self.blocks[place % BAND_BLOCKS] = (block as u32, coverage);
    }

    /// Of so many blocks.
    #[inline(always)]
    fn covered(&mut self, blocks: usize) -> &[Quad] {
        let mut count = 0;
        for &(block, coverage) in &self.blocks[..blocks] {
            for (quad, coverage) in (0..).zip(coverage) {
                self.quads[count % self.quads.len()] = Quad { number: block * BLOCK_QUADS as u32 + quad, coverage };
                count += usize::from(coverage != 0);
            }
        }
        &self.quads[..count]
    }
}

/// The triangle in one lane of some outlines.
pub struct Walk<'a, C> {
    pub covered: &'a mut C,
    pub outlines: &'a Outlines,
    pub lane: usize,
    /// Where it need not be drawn.
    pub hidden: Regions,
    pub room: &'a mut WalkRoom,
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
        let Walk { covered, outlines, lane, hidden, room: WalkRoom { greatest, quads } } = self.0;
        let outline = Outline::<V, TESTS>::new(outlines, lane);
        // A small triangle's blocks are too few for a call of their own.
        let has_many_blocks = outlines.inverse_area[lane] <= SUBPIXELS * SUBPIXELS / MIN_BLOCK_AREA as f32;
        let least_quads = covered.least_quads_in_block().filter(|_| has_many_blocks);
        if least_quads.is_none() && outline.is_in_one_patch() && hidden == Regions::default() {
            let mut count = 0;
            for in_patch in set_bits(outline.classify_patch(greatest)) {
                let start @ [x, y] = outline.place_in_patch(in_patch);
                let block = y / BLOCK_SIZE as usize * BLOCKS_IN_ROW as usize + x / BLOCK_SIZE as usize;
                quads.set_block(count, block, outline.covered_quads(start, greatest.get(in_patch)));
                count += 1;
            }
            return covered.add_quads(quads.covered(count));
        }
        let least_partial_quads = least_quads.unwrap_or(u32::MAX);
        let [first_row, last_row] = [outline.min[1], outline.max[1]].map(|at| at as usize / BLOCK_SIZE as usize);
        for number in first_row / BAND_ROWS..last_row / BAND_ROWS + 1 {
            let (mut touched, whole) = outline.classify(number, least_quads.is_some(), greatest);
            touched &= !hidden.blocks_of_band(number);
            let mut band = Band::new(number, touched & whole);
            let mut count = 0;
            let mut partial = touched & !band.blocks;
            while partial != 0 {
                let block = partial.trailing_zeros() as usize;
                partial &= partial - 1;
                let start = band.place_of(block);
                // A block's coverage holds for all its samples, so only with one test can it be partial.
                let coverage = if TESTS == 1 {
                    let words = outline.covered_words(start, greatest.get(block));
                    band.coverage[block] = words as u16;
                    if least_partial_quads == 1 {
                        band.blocks |= u64::from(words != 0) << block;
                        continue;
                    }
                    if quads_with_words(words) >= least_partial_quads {
                        band.blocks |= 1 << block;
                        continue;
                    }
                    quads_of_words(words)
                } else {
                    outline.covered_quads(start, greatest.get(block))
                };
                quads.set_block(count, number * BAND_BLOCKS + block, coverage);
                count += 1;
            }
            covered.add_quads(quads.covered(count));
            if band.blocks != 0 {
                covered.add_band(&band);
            }
        }
    }
}

/// How many quads have any of these words. Two shifts bring each quad's four bits down to its lowest.
#[inline(always)]
fn quads_with_words(words: u32) -> u32 {
    let pairs = words | words >> 1;
    ((pairs | pairs >> 2) & 0x1111).count_ones()
}
