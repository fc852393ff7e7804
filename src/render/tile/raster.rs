//! From binned triangles to covered quads and blocks.
//!
//! The coverage routine finds the edges of a *batch* of triangles at once, and all that the small ones cover. The large
//! ones are left to `walk`.

use super::coarse::CoverageMap;
use super::covered::Covered;
use super::farthest::Regions;
use super::quads::Quad;
use super::shading::Shading;
use super::walk::{Walk, WalkRoom};
use crate::abi::LANES;
use crate::abi::coverage::{LARGE, Outlines, SMALL_QUADS};
use crate::abi::pixel::Triangle;
use crate::os::cpu::{CACHE_LINE_BYTES, prefetch};
use crate::os::sixteen::{Sixteen, Vectors, WithSixteen};
use crate::render::geometry::bins::Bins;
use crate::render::plane::{pair, set_bits};
use crate::settings::SETTINGS;
use std::ops::Range;

const TRIANGLES_IN_LINE: usize = CACHE_LINE_BYTES / size_of::<Triangle>();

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
    room: WalkRoom,
}

impl Rasterizer {
    pub fn new() -> Rasterizer {
        let batch = Batch {
            outlines: Outlines::default(),
            tests: 1,
            vectors: SETTINGS.cpu.vectors(),
            room: WalkRoom::default(),
        };
        Rasterizer { batch, map: CoverageMap::default(), triangles: Vec::new() }
    }

    /// Draws these runs of one draw's triangles.
    pub fn draw(&mut self, mut shading: Shading, bins: &Bins, tests: u32, runs: impl Iterator<Item = Range<usize>>) {
        // Another core has just written the bins, or they have left the cache, so each load is asked for well ahead.
        self.triangles.clear();
        for run in runs {
            for number in run.clone().step_by(TRIANGLES_IN_LINE) {
                prefetch(bins.triangles.as_ptr().wrapping_add(number));
            }
            self.triangles.extend(run.start as u32..run.end as u32);
        }
        self.batch.tests = tests;
        let mut batches = self.triangles.chunks(LANES).peekable();
        while let Some(batch) = batches.next() {
            if let Some(next) = batches.peek() {
                prefetch_records(bins, next);
            }
            shading.find_outlines(batch, &mut self.batch.outlines);
            let outlines = &self.batch.outlines;
            if outlines.covered.iter().fold(0, |all, covered| all | covered) & LARGE == 0 && shading.takes_loose_quads()
            {
                self.batch.vectors.run(SmallTriangles { shading: &mut shading, outlines, triangles: batch });
            } else if shading.is_coarse() {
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
            return Walk { covered, outlines, lane, hidden, room: &mut self.room }.run(self.vectors, self.tests);
        }
        for number in set_bits(outlines.covered[lane]) {
            covered.add_quads(&[small_quad(outlines, lane, number)]);
        }
    }
}

/// The quad of this number in a small triangle's box.
#[inline(always)]
fn small_quad(outlines: &Outlines, lane: usize, number: usize) -> Quad {
    let [column, row] = pair(|axis| outlines.min[axis][lane] as usize / 2);
    let coverage = outlines.quads[number % outlines.quads.len()][lane];
    Quad::in_line(column + number % SMALL_QUADS, row + number / SMALL_QUADS, coverage)
}

/// A batch without a large triangle. How many quads each has cannot be predicted, so one loop takes those of several.
struct SmallTriangles<'a, 'b> {
    shading: &'a mut Shading<'b>,
    outlines: &'a Outlines,
    triangles: &'a [u32],
}

impl WithSixteen for SmallTriangles<'_, '_> {
    #[inline(always)]
    fn run<V: Sixteen>(self) {
        const BOX_QUADS: usize = SMALL_QUADS * SMALL_QUADS;
        const TOGETHER: usize = u64::BITS as usize / BOX_QUADS;
        let SmallTriangles { shading, outlines, triangles } = self;
        let covered: [u16; LANES] =
            std::array::from_fn(|lane| if lane < triangles.len() { outlines.covered[lane] as u16 } else { 0 });
        let groups: [u64; LANES / TOGETHER] = bytemuck::cast(covered);
        for (group, mut quads) in groups.into_iter().enumerate() {
            shading.add_loose_quads(std::iter::from_fn(|| {
                let bit = (quads != 0).then_some(quads.trailing_zeros() as usize)?;
                quads &= quads - 1;
                let lane = (group * TOGETHER + bit / BOX_QUADS) % LANES;
                let number = outlines.triangles[lane] / size_of::<Triangle>() as u32;
                Some((small_quad(outlines, lane, bit % BOX_QUADS), number, outlines.inverse_area[lane]))
            }));
        }
    }
}
