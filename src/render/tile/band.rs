//! A *band* is four rows of a tile's blocks, so a set of its blocks has the bits of a `u64`.

use crate::abi::tile::{BLOCK_SIZE, BLOCKS_IN_ROW};

pub const BAND_BLOCKS: usize = u64::BITS as usize;
pub const BAND_ROWS: usize = BAND_BLOCKS / BLOCKS_IN_ROW as usize;
pub const BANDS: usize = BLOCKS_IN_ROW as usize / BAND_ROWS;

/// A bit for each word of a block.
const WHOLE_BLOCK: u16 = u16::MAX;

/// The blocks of one band that go to the routine for blocks.
pub struct Band {
    pub number: usize,
    pub blocks: u64,
    /// What each of those has covered. The others' entries mean nothing.
    pub coverage: [u16; BAND_BLOCKS],
}

impl Band {
    /// With wholly covered blocks.
    #[inline(always)]
    pub fn new(number: usize, blocks: u64) -> Band {
        Band { number, blocks, coverage: [WHOLE_BLOCK; BAND_BLOCKS] }
    }

    /// The first pixel of one of its blocks, in the tile.
    #[inline(always)]
    pub fn place_of(&self, block: usize) -> [usize; 2] {
        let [in_row, size] = [BLOCKS_IN_ROW as usize, BLOCK_SIZE as usize];
        [block % in_row * size, (self.number * BAND_ROWS + block / in_row) * size]
    }
}
