//! Where rasterization puts what a triangle covers.

use super::coarse::CoverageMap;
use super::quads::Quad;
use crate::abi::tile::BLOCK_SIZE;
use std::ops::Range;

pub trait Covered {
    fn add_quad(&mut self, quad: Quad);

    /// Adds wholly covered blocks of one row, where they are likely to be enough for a call of their own.
    #[inline]
    fn add_blocks(&mut self, columns: Range<usize>, row: usize) {
        self.add_blocks_as_quads(columns, row);
    }

    #[inline]
    fn add_blocks_as_quads(&mut self, columns: Range<usize>, row: usize) {
        let size = BLOCK_SIZE as usize;
        for quad in 4 * columns.start..4 * columns.end {
            let x = quad / 4 * size + quad % 2 * 2;
            let y = row * size + quad % 4 / 2 * 2;
            self.add_quad(Quad { x, y, coverage: u32::MAX });
        }
    }
}

impl Covered for CoverageMap {
    #[inline]
    fn add_quad(&mut self, quad: Quad) {
        self.set(quad);
    }
}
