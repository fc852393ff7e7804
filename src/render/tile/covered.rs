//! Where rasterization puts what a triangle covers.

use super::band::Band;
use super::coarse::CoverageMap;
use super::quads::Quad;

pub trait Covered {
    fn add_quads(&mut self, quads: &[Quad]);

    /// In how many of its quads a block of a large triangle needs coverage to go in a band. Nothing, if none may.
    fn least_quads_in_block(&self) -> Option<u32>;

    fn add_band(&mut self, band: &Band);
}

impl Covered for CoverageMap {
    #[inline]
    fn add_quads(&mut self, quads: &[Quad]) {
        for &quad in quads {
            self.set(quad);
        }
    }

    fn least_quads_in_block(&self) -> Option<u32> {
        None
    }

    fn add_band(&mut self, _: &Band) {
        unreachable!("a map takes only quads");
    }
}
