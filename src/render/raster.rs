//! Coverage: exact fixed-point edge functions, for whole blocks first and then for quads.

use super::bins::Bins;
use super::engine::Scratch;
use super::flush::DrawCall;
use super::quads::Shading;
use crate::routine::pixel::{TILE_SIZE, Triangle};
use crate::routine::stages::SUBPIXELS;
use std::ops::Range;
use wide::i32x4;

/// From this doubled area on, in square subpixels, a triangle's whole blocks go to the routine for blocks.
pub const MIN_BLOCK_AREA: i64 = 2 * 256 * 256 * 256;

/// Positive if the corners run clockwise on the screen.
#[inline]
pub fn twice_area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(c[0] - a[0]) * i64::from(b[1] - a[1])
}

/// A point is inside where all three of `x * across + y * down + constant` are not negative.
pub struct Edges {
    across: [i32; 3],
    down: [i32; 3],
    constants: [i64; 3],
}

impl Edges {
    /// From clockwise corners, in subpixels.
    #[inline]
    pub fn new(corners: [[i32; 2]; 3]) -> Edges {
        let next = [corners[1], corners[2], corners[0]];
        let (across, down) = (
            [0, 1, 2].map(|edge| corners[edge][1] - next[edge][1]),
            [0, 1, 2].map(|edge| next[edge][0] - corners[edge][0]),
        );
        let constants = [0, 1, 2].map(|edge| {
            // Only top and left edges own the points that lie on them.
            let is_shy = 2 * across[edge] + i32::from(down[edge] > 0) <= 0;
            -i64::from(across[edge]) * i64::from(corners[edge][0])
                - i64::from(down[edge]) * i64::from(corners[edge][1])
                - i64::from(is_shy)
        });
        Edges { across, down, constants }
    }

    #[inline]
    fn at(&self, edge: usize, [x, y]: [i64; 2]) -> i64 {
        i64::from(self.across[edge]) * x + i64::from(self.down[edge]) * y + self.constants[edge]
    }

    /// Whether no edge has the whole square of pixels outside it.
    pub fn may_cover(&self, origin: [u32; 2], size: u32) -> bool {
        let best = |axis: usize, slope: i32| 256 * i64::from(origin[axis] + if slope > 0 { size } else { 0 });
        (0..3).all(|edge| self.at(edge, [best(0, self.across[edge]), best(1, self.down[edge])]) >= 0)
    }
}

/// A triangle's edges in one tile. Dividing by the subpixels keeps each sign, and makes a step of a pixel a small one.
struct Coverage<const SAMPLES: usize> {
    /// For each sample and edge, at the four pixels of the tile's first quad.
    first: [[i32x4; 3]; SAMPLES],
    across: [i32; 3],
    down: [i32; 3],
    /// The box of pixels that may be covered, with both ends in it.
    min: [i32; 2],
    max: [i32; 2],
}

impl<const SAMPLES: usize> Coverage<SAMPLES> {
    #[inline]
    fn new(corners: [[i32; 2]; 3], min: [i32; 2], max: [i32; 2]) -> Self {
        let (edges, positions) = (Edges::new(corners), crate::routine::pixel::sample_positions(SAMPLES as u32));
        let first = std::array::from_fn(|sample| {
            [0, 1, 2].map(|edge| {
                // An edge further off than this stays on its side for the whole tile.
                let start = (edges.at(edge, positions[sample].map(|sixteenths| 16 * i64::from(sixteenths))) >> 8)
                    .clamp(-1 << 30, 1 << 30) as i32;
                let (across, down) = (edges.across[edge], edges.down[edge]);
                i32x4::from([start, start + across, start + down, start + across + down])
            })
        });
        Coverage { first, across: edges.across, down: edges.down, min, max }
    }

    /// Four bits for each sample of the quad that starts at this pixel.
    #[inline(always)]
    fn quad(&self, x: i32, y: i32) -> u32 {
        let steps = [0, 1, 2].map(|edge| i32x4::splat(self.across[edge] * x + self.down[edge] * y));
        let outside = |[a, b, c]: [i32x4; 3]| ((a + steps[0]) | (b + steps[1]) | (c + steps[2])).move_mask() as u32;
        let beyond = |is_beyond: bool, pixels: u32| u32::from(is_beyond) * pixels;
        let unboxed = beyond(x < self.min[0], 0b0101)
            | beyond(x >= self.max[0], 0b1010)
            | beyond(y < self.min[1], 0b0011)
            | beyond(y >= self.max[1], 0b1100);
        self.first.iter().rev().fold(0, |bits, &edges| bits << 4 | (outside(edges) | unboxed) ^ 15)
    }

    #[inline(always)]
    fn quads(&self, min: [i32; 2], max: [i32; 2], shading: &mut Shading) {
        let mut y = min[1] & !1;
        while y <= max[1] {
            let mut x = min[0] & !1;
            while x <= max[0] {
                let coverage = self.quad(x, y);
                if coverage != 0 {
                    shading.add_quad(x as usize, y as usize, coverage);
                }
                x += 2;
            }
            y += 2;
        }
    }

    fn blocks(&self, shading: &mut Shading, takes_blocks: bool) {
        let vector = |edge: &dyn Fn(usize) -> i32| i32x4::from([edge(0), edge(1), edge(2), 0]);
        // Each edge's greatest and least value in the first block.
        let [greatest, least] = [i32::max, i32::min].map(|pick: fn(i32, i32) -> i32| {
            let start =
                |edge: usize| self.first.iter().map(|edges| edges[edge].as_array_ref()[0]).reduce(pick).unwrap_or(0);
            vector(&|edge| start(edge) + 3 * (pick(self.across[edge], 0) + pick(self.down[edge], 0)))
        });
        let step = vector(&|edge| 4 * self.across[edge]);
        for y in (self.min[1] & !3..=self.max[1]).step_by(4) {
            let mut moved = vector(&|edge| self.across[edge] * (self.min[0] & !3) + self.down[edge] * y);
            for x in (self.min[0] & !3..=self.max[0]).step_by(4) {
                let is_boxed = x >= self.min[0] && x + 3 <= self.max[0] && y >= self.min[1] && y + 3 <= self.max[1];
                if is_boxed && (least + moved).move_mask() == 0 {
                    shading.add_block(x as usize, y as usize, takes_blocks);
                } else if (greatest + moved).move_mask() == 0 {
                    self.quads(
                        [x.max(self.min[0]), y.max(self.min[1])],
                        [(x + 3).min(self.max[0]), (y + 3).min(self.max[1])],
                        shading,
                    );
                }
                moved += step;
            }
        }
    }
}

#[inline(always)]
fn cover<const SAMPLES: usize>(shading: &mut Shading, bins: &Bins, number: usize, triangle: &Triangle) {
    let origin = shading.origin().map(|at| at as i32);
    let min = [0, 1].map(|axis| (i32::from(triangle.min[axis]) - origin[axis]).max(0));
    let max = [0, 1].map(|axis| (i32::from(triangle.max[axis]) - origin[axis]).min(TILE_SIZE as i32 - 1));
    if (min[0] > max[0]) | (min[1] > max[1]) || shading.is_other_layer(triangle) {
        return;
    }
    let corners = triangle
        .vertices
        .map(|record| [0, 1].map(|axis| (bins.float(record, axis) * SUBPIXELS) as i32 - 256 * origin[axis]));
    let (area, coverage) = (twice_area(corners), Coverage::<SAMPLES>::new(corners, min, max));
    shading.begin_triangle(number, triangle, SUBPIXELS * SUBPIXELS / area as f32);
    if (max[0] - min[0] + 1) * (max[1] - min[1] + 1) <= 100 {
        coverage.quads(min, max, shading);
    } else {
        coverage.blocks(shading, area >= MIN_BLOCK_AREA);
    }
    shading.end_triangle();
}

impl Scratch {
    /// Draws some triangles of one draw into the tile.
    pub(super) fn rasterize(&mut self, call: &DrawCall, bins: &Bins, runs: impl Iterator<Item = Range<usize>>) {
        let mut shading = Shading::new(self, call, bins);
        for run in runs {
            let triangles = run.clone().zip(&bins.triangles[run]);
            match call.pipeline.pixel_key().samples {
                1 => triangles.for_each(|(number, triangle)| cover::<1>(&mut shading, bins, number, triangle)),
                _ => triangles.for_each(|(number, triangle)| cover::<4>(&mut shading, bins, number, triangle)),
            }
        }
        shading.shade_quads();
    }
}
