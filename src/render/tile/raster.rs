//! From binned triangles to covered quads and blocks.
//!
//! The coverage routine finds the edges of a *batch* of triangles at once, and all that the small ones cover. The large
//! ones are left to `walk`.

use super::coarse::CoverageMap;
use super::covered::Covered;
use super::quads::Quad;
use super::shading::Shading;
use super::walk;
use crate::abi::LANES;
use crate::abi::coverage::{LARGE, Outlines, SMALL_QUADS};
use crate::os::cpu::prefetch;
use crate::render::geometry::bins::Bins;
use crate::render::plane::{pair, set_bits};
use std::ops::Range;

#[derive(Default)]
pub struct Rasterizer {
    outlines: Outlines,
    map: CoverageMap,
    /// The numbers of the triangles that are being drawn.
    triangles: Vec<u32>,
}

impl Rasterizer {
    /// Draws these runs of one draw's triangles.
    pub fn draw(&mut self, mut shading: Shading, bins: &Bins, tests: u32, runs: impl Iterator<Item = Range<usize>>) {
        // Another core has just written the bins, or they have left the cache, so each load is asked for well ahead.
        self.triangles.clear();
        for number in runs.flatten() {
            prefetch(bins.triangles.as_ptr().wrapping_add(number));
            self.triangles.push(number as u32);
        }
        let mut batches = self.triangles.chunks(LANES).peekable();
        while let Some(batch) = batches.next() {
            if let Some(next) = batches.peek() {
                prefetch_records(bins, next);
            }
            shading.find_outlines(batch, &mut self.outlines);
            if shading.is_coarse() {
                draw_batch::<true>(&mut shading, &mut self.map, batch, &self.outlines, tests);
            } else {
                draw_batch::<false>(&mut shading, &mut self.map, batch, &self.outlines, tests);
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

fn draw_batch<const IS_COARSE: bool>(
    shading: &mut Shading,
    map: &mut CoverageMap,
    batch: &[u32],
    outlines: &Outlines,
    tests: u32,
) {
    // Many small triangles cover nothing, and going by a mask spares a branch for each that cannot be predicted.
    let covering_lanes = (0..LANES).fold(0, |lanes, lane| lanes | u32::from(outlines.covered[lane] != 0) << lane);
    let used_lanes = (1 << batch.len()) - 1;
    for lane in set_bits(covering_lanes & used_lanes) {
        let Some(mut triangle) = shading.begin_triangle(batch[lane], outlines.inverse_area[lane]) else { continue };
        if IS_COARSE {
            cover(map, outlines, lane, tests);
            triangle.add_map(map);
        } else {
            cover(&mut triangle, outlines, lane, tests);
        }
        triangle.end();
    }
}

#[inline(always)]
fn cover(triangle: &mut impl Covered, outlines: &Outlines, lane: usize, tests: u32) {
    if outlines.covered[lane] == LARGE {
        return walk::cover(triangle, outlines, lane, tests);
    }
    let [left, top] = pair(|axis| outlines.min[axis][lane] as usize / 2 * 2);
    for number in set_bits(outlines.covered[lane]) {
        triangle.add_quad(Quad {
            x: left + number % SMALL_QUADS * 2,
            y: top + number / SMALL_QUADS * 2,
            coverage: outlines.quads[number % outlines.quads.len()][lane],
        });
    }
}
