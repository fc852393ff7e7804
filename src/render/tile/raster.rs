//! From binned triangles to covered quads and blocks. The coverage routine finishes the small ones, and the others are
//! walked here, block by block.

use super::Scratch;
use super::quads::Shading;
use crate::os::cpu::prefetch;
use crate::render::draw::DrawCall;
use crate::render::geometry::bins::Bins;
use crate::render::plane::{MIN_BLOCK_AREA, pair, set_bits, triple};
use crate::routine::LANES;
use crate::routine::coverage::{LARGE, Outlines, SMALL_QUADS};
use crate::routine::pixel::{MAX_SAMPLES, Triangle};
use crate::routine::stages::SUBPIXELS;
use std::ops::Range;
use wide::i32x4;

/// One large triangle of some `Outlines`.
struct Coverage<const SAMPLES: usize> {
    starts: [[i32; 3]; SAMPLES],
    across: [i32; 3],
    down: [i32; 3],
    min: [i32; 2],
    max: [i32; 2],
}

/// From `first` to `last`, both included.
fn bit_range(first: i32, last: i32) -> u64 {
    (u64::MAX << first) & (u64::MAX >> (63 - last))
}

/// The pixels of a block that lie in the chosen ones of its four columns, and of its four rows: four bits for each quad.
const IN_BLOCK: [[u16; 16]; 2] = {
    let (mut masks, mut entry) = ([[0; 16]; 2], 0);
    while entry < 2 * 16 * 16 {
        let (axis, chosen, pixel) = (entry / 256, entry / 16 % 16, entry % 16);
        let along = (pixel >> axis & 1) + 2 * (pixel >> (2 + axis) & 1);
        masks[axis][chosen] |= ((chosen >> along & 1) << pixel) as u16;
        entry += 1;
    }
    masks
};

impl<const SAMPLES: usize> Coverage<SAMPLES> {
    #[inline(always)]
    fn new(outlines: &Outlines, lane: usize) -> Self {
        let mut starts = [[0; 3]; SAMPLES];
        starts.iter_mut().zip(&outlines.starts).for_each(|(own, rows)| *own = triple(|edge| rows[edge][lane]));
        Coverage {
            starts,
            across: triple(|edge| outlines.across[edge][lane]),
            down: triple(|edge| outlines.down[edge][lane]),
            min: pair(|axis| outlines.min[axis][lane]),
            max: pair(|axis| outlines.max[axis][lane]),
        }
    }

    /// For each quad of a block and each edge: how much the edge's value has grown at its pixels since the block's first.
    #[inline(always)]
    fn steps(&self) -> [[i32x4; 3]; 4] {
        let first =
            triple(|edge| i32x4::from([0, self.across[edge], self.down[edge], self.across[edge] + self.down[edge]]));
        let beside = |quad: [i32x4; 3], by: [i32; 3]| triple(|edge| quad[edge] + 2 * by[edge]);
        let third = beside(first, self.down);
        [first, beside(first, self.across), third, beside(third, self.across)]
    }

    /// Adds the covered quads of the block that starts at this pixel. A pixel is out where any edge has its sign set.
    #[inline(always)]
    fn block(&self, steps: &[[i32x4; 3]; 4], [x, y]: [i32; 2], in_box: u32, shading: &mut Shading) {
        let (moved, mut samples) = (triple(|edge| self.across[edge] * x + self.down[edge] * y), [0; SAMPLES]);
        for (pixels, starts) in samples.iter_mut().zip(&self.starts) {
            let [a, b, c] = triple(|edge| i32x4::splat(starts[edge].wrapping_add(moved[edge])));
            let outside = |quad: &[i32x4; 3]| ((a + quad[0]) | (b + quad[1]) | (c + quad[2])).move_mask() as u32;
            *pixels = in_box & !steps.iter().rev().fold(0, |bits, quad| bits << 4 | outside(quad));
        }
        let any = samples.iter().fold(0, |any, pixels| any | pixels);
        let pairs = any | any >> 1;
        for bit in set_bits((pairs | pairs >> 2) & 0x1111) {
            let coverage = samples.iter().rev().fold(0, |coverage, pixels| coverage << 4 | pixels >> bit & 15);
            shading.add_quad(x as usize + (bit >> 1 & 2), y as usize + (bit >> 2 & 2), coverage);
        }
    }

    /// In each row of blocks, finds those that the triangle touches and those that it covers. Both are one run.
    #[inline(never)]
    fn walk(&self, shading: &mut Shading, takes_blocks: bool) {
        let (first, last, top) = (self.min[0] / 4, self.max[0] / 4, self.min[1] / 4);
        // Each edge's extreme value in four blocks side by side, from the first of the top row.
        let extreme = |pick: fn(i32, i32) -> i32| {
            triple(|edge| {
                let (across, down) = (self.across[edge], self.down[edge]);
                let start = self.starts.iter().map(|starts| starts[edge]).reduce(pick).unwrap_or(0);
                let corner = start + 3 * (pick(across, 0) + pick(down, 0)) + 4 * (across * first + down * top);
                i32x4::from([0, 4 * across, 8 * across, 12 * across]) + corner
            })
        };
        let (mut extremes, steps) = ([extreme(i32::max), extreme(i32::min)], self.steps());
        let (to_right, to_below) =
            (triple(|edge| i32x4::splat(16 * self.across[edge])), triple(|edge| i32x4::splat(4 * self.down[edge])));
        let moved =
            |extremes: [[i32x4; 3]; 2], by: [i32x4; 3]| pair(|which| triple(|edge| extremes[which][edge] + by[edge]));
        let boxed = (1u32 << ((self.max[0] + 1) / 4)).saturating_sub(1 << ((self.min[0] + 3) / 4));
        let lines = pair(|axis| bit_range(self.min[axis], self.max[axis]));
        let in_box = |axis: usize, block: usize| u32::from(IN_BLOCK[axis][(lines[axis] >> (4 * block)) as usize & 15]);
        for row in top as usize..=self.max[1] as usize / 4 {
            let (mut four, mut outside) = (extremes, [0u32; 2]);
            for column in (first..last + 1).step_by(4) {
                let signs = |[a, b, c]: [i32x4; 3]| (a | b | c).move_mask() as u32;
                outside = pair(|which| outside[which] | signs(four[which]) << column);
                four = moved(four, to_right);
            }
            let [touched, mut covered] = pair(|which| bit_range(first, last) as u32 & !outside[which]);
            covered &= if in_box(1, row) == 0xffff { boxed } else { 0 };
            if covered != 0 {
                shading.add_blocks(covered.trailing_zeros() as usize..covered.ilog2() as usize + 1, row, takes_blocks);
            }
            for column in set_bits(touched & !covered) {
                self.block(&steps, [4 * column as i32, 4 * row as i32], in_box(0, column) & in_box(1, row), shading);
            }
            extremes = moved(extremes, to_below);
        }
    }
}

/// Draws up to one routine's lanes of triangles, given by their byte offsets.
fn cover(shading: &mut Shading, outlines: &mut Outlines, offsets: &[u32], bins: &Bins, samples: u32) {
    outlines.triangles =
        offsets.try_into().unwrap_or_else(|_| std::array::from_fn(|lane| offsets[lane.min(offsets.len() - 1)]));
    shading.find_outlines(outlines);
    for lane in set_bits(
        (0..LANES).fold(0, |lanes, lane| lanes | u32::from(outlines.covered[lane] != 0) << lane)
            & ((1 << offsets.len()) - 1),
    ) {
        let (offset, covered, inverse_area) =
            (outlines.triangles[lane], outlines.covered[lane], outlines.inverse_area[lane]);
        let triangle = &bins.triangles[offset as usize / size_of::<Triangle>()];
        if shading.is_other_layer(triangle) {
            continue;
        }
        shading.begin_triangle(offset, triangle, inverse_area);
        let takes_blocks = inverse_area <= SUBPIXELS * SUBPIXELS / MIN_BLOCK_AREA as f32;
        match (covered, samples) {
            (LARGE, 1) => Coverage::<1>::new(outlines, lane).walk(shading, takes_blocks),
            (LARGE, 2) => Coverage::<2>::new(outlines, lane).walk(shading, takes_blocks),
            (LARGE, 4) => Coverage::<4>::new(outlines, lane).walk(shading, takes_blocks),
            (LARGE, _) => Coverage::<MAX_SAMPLES>::new(outlines, lane).walk(shading, takes_blocks),
            _ => {
                let [left, top] = pair(|axis| outlines.min[axis][lane] as usize & !1);
                for quad in set_bits(covered) {
                    let coverage = outlines.quads[quad % outlines.quads.len()][lane];
                    shading.add_quad(left + quad % SMALL_QUADS * 2, top + quad / SMALL_QUADS * 2, coverage);
                }
            }
        }
        shading.end_triangle();
    }
}

impl Scratch {
    /// Draws some triangles of one draw into the tile.
    pub(in crate::render) fn rasterize(
        &mut self,
        call: &DrawCall,
        bins: &Bins,
        runs: impl Iterator<Item = Range<usize>>,
    ) {
        let Scratch { worker, frame, quads, tile, outlines, offsets, .. } = self;
        let (mut shading, samples) =
            (Shading::new(worker, frame, quads, tile, call, bins), call.pipeline.pixel_key().samples);
        // Another core has just written the bins, or they have left the cache, so each load is asked for well ahead.
        offsets.clear();
        for number in runs.flatten() {
            prefetch(bins.triangles.as_ptr().wrapping_add(number));
            offsets.push((number * size_of::<Triangle>()) as u32);
        }
        let mut batches = offsets.chunks(LANES).peekable();
        while let Some(batch) = batches.next() {
            for &offset in batches.peek().copied().unwrap_or_default() {
                let records = bins.triangles[offset as usize / size_of::<Triangle>()].vertices;
                records.iter().for_each(|&record| prefetch(bins.records.as_ptr().wrapping_byte_add(record as usize)));
            }
            cover(&mut shading, outlines, batch, bins, samples);
        }
        shading.shade_quads();
    }
}
