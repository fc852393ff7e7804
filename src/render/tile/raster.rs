//! From binned triangles to covered quads and blocks.
//!
//! The coverage routine finds the edges of a *batch* of triangles at once, and all that the small ones cover. The large
//! ones are left to `walk`.

use super::coarse::CoverageMap;
use super::covered::Covered;
use super::farthest::Regions;
use super::quads::Quad;
use super::shading::Shading;
use super::walk::{BandQuads, Walk};
use crate::abi::LANES;
use crate::abi::coverage::{LARGE, Outlines, SMALL_QUADS};
use crate::os::cpu::prefetch;
use crate::os::sixteen::Vectors;
use crate::render::geometry::bins::Bins;
use crate::render::plane::{pair, set_bits};
use crate::settings::SETTINGS;
use std::ops::Range;

pub struct Rasterizer {
    batch: Batch,
    map: CoverageMap,
    /// The numbers of the triangles that are being drawn.
    triangles: Vec<u32>,
}

struct Batch {
    outlines: Outlines,
    /// As in `CoverageKey`.
    tests: u32,
    vectors: Vectors,
    quads: BandQuads,
}

impl Rasterizer {
    pub fn new() -> Rasterizer {
        let batch = Batch {
            outlines: Outlines::default(),
            tests: 1,
            vectors: SETTINGS.cpu.vectors(),
            quads: BandQuads::default(),
        };
        Rasterizer { batch, map: CoverageMap::default(), triangles: Vec::new() }
    }

    /// Draws these runs of one draw's triangles.
    pub fn draw(&mut self, mut shading: Shading, bins: &Bins, tests: u32, runs: impl Iterator<Item = Range<usize>>) {
        // Another core has just written the bins, or they have left the cache, so each load is asked for well ahead.
        self.triangles.clear();
        for number in runs.flatten() {
            prefetch(bins.triangles.as_ptr().wrapping_add(number));
            self.triangles.push(number as u32);
        }
        self.batch.tests = tests;
        let mut batches = self.triangles.chunks(LANES).peekable();
        while let Some(batch) = batches.next() {
            if let Some(next) = batches.peek() {
                prefetch_records(bins, next);
            }
            shading.find_outlines(batch, &mut self.batch.outlines);
            if shading.is_coarse() {
                self.batch.draw::<true>(&mut shading, &mut self.map, batch);
            } else {
                self.batch.draw::<false>(&mut shading, &mut self.map, batch);
            }
        }
        shading.finish();
    }
}

#[inline]
fn prefetch_records(bins: &Bins, triangles: &[u32]) {
    for &number in triangles {
        for record in bins.triangles[number as usize].vertices {
            prefetch(bins.records.as_ptr().wrapping_byte_add(record as usize));
        }
    }
}

impl Batch {
    fn draw<const IS_COARSE: bool>(&mut self, shading: &mut Shading, map: &mut CoverageMap, triangles: &[u32]) {
        // Many small triangles cover nothing, and going by a mask spares a branch for each that cannot be predicted.
        let covering_lanes =
            (0..LANES).fold(0, |lanes, lane| lanes | u32::from(self.outlines.covered[lane] != 0) << lane);
        let used_lanes = (1 << triangles.len()) - 1;
        for lane in set_bits(covering_lanes & used_lanes) {
            let number = triangles[lane];
            let Some(hidden) = shading.hidden_regions(number, &self.outlines, lane) else { continue };
            let Some(mut triangle) = shading.begin_triangle(number, self.outlines.inverse_area[lane]) else { continue };
            if IS_COARSE {
                self.cover(map, lane, hidden);
                triangle.add_map(map);
            } else {
                self.cover(&mut triangle, lane, hidden);
            }
            triangle.end();
        }
    }

    #[inline(always)]
    fn cover(&mut self, covered: &mut impl Covered, lane: usize, hidden: Regions) {
        let outlines = &self.outlines;
        if outlines.covered[lane] == LARGE {
            return Walk { covered, outlines, lane, hidden, quads: &mut self.quads }.run(self.vectors, self.tests);
        }
        let [left, top] = pair(|axis| outlines.min[axis][lane] as usize / 2 * 2);
        for number in set_bits(outlines.covered[lane]) {
            let coverage = outlines.quads[number % outlines.quads.len()][lane];
            covered.add_quads(&[Quad::at(left + number % SMALL_QUADS * 2, top + number / SMALL_QUADS * 2, coverage)]);
        }
    }
}
