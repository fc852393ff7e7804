//! Coverage: exact fixed-point edge functions, for whole blocks first and then for quads.

use super::bins::Bins;
use super::engine::Scratch;
use super::flush::DrawCall;
use super::quads::Shading;
use crate::routine::pixel::{MAX_SAMPLES, TILE_SIZE, Triangle};
use crate::routine::stages::SUBPIXELS;
use std::ops::Range;
use wide::{CmpEq, i32x4};

/// From this doubled area on, in square subpixels, a triangle's whole blocks go to the routine for blocks.
pub const MIN_BLOCK_AREA: i64 = 2 * 256 * 256 * 256;

/// `array::from_fn` is not always inlined, and here that matters.
#[inline(always)]
pub fn pair<T>(element: impl Fn(usize) -> T) -> [T; 2] {
    [element(0), element(1)]
}

#[inline(always)]
pub fn triple<T>(element: impl Fn(usize) -> T) -> [T; 3] {
    [element(0), element(1), element(2)]
}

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
    #[inline(always)]
    pub fn new(corners: [[i32; 2]; 3]) -> Edges {
        let next = [corners[1], corners[2], corners[0]];
        let (across, down) =
            (triple(|edge| corners[edge][1] - next[edge][1]), triple(|edge| next[edge][0] - corners[edge][0]));
        let constants = triple(|edge| {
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
    #[inline(always)]
    fn new(corners: [[i32; 2]; 3], min: [i32; 2], max: [i32; 2], positions: &[[u8; 2]]) -> Self {
        let (edges, mut first) = (Edges::new(corners), [[i32x4::ZERO; 3]; SAMPLES]);
        let in_quad = triple(|edge| {
            i32x4::from([0, edges.across[edge], edges.down[edge], edges.across[edge] + edges.down[edge]])
        });
        for (first, position) in first.iter_mut().zip(if SAMPLES == 1 { &[[8; 2]] } else { positions }) {
            // An edge further off than this stays on its side for the whole tile.
            let start =
                |edge| (edges.at(edge, pair(|axis| 16 * i64::from(position[axis]))) >> 8).clamp(-1 << 30, 1 << 30);
            *first = triple(|edge| in_quad[edge] + i32x4::splat(start(edge) as i32));
        }
        Coverage { first, across: edges.across, down: edges.down, min, max }
    }

    /// Four bits for each sample of the quad that starts at this pixel. A pixel is out where any term has its sign set.
    #[inline(always)]
    fn quad(&self, x: i32, y: i32) -> u32 {
        let (columns, rows) = (i32x4::from([0, 1, 0, 1]) + x, i32x4::from([0, 0, 1, 1]) + y);
        let off_box = (columns - self.min[0]) | (self.max[0] - columns) | (rows - self.min[1]) | (self.max[1] - rows);
        let moved = triple(|edge| i32x4::splat(self.across[edge] * x + self.down[edge] * y));
        let mut coverage = 0;
        for [a, b, c] in self.first.iter().rev() {
            coverage =
                coverage << 4 | ((*a + moved[0]) | (*b + moved[1]) | (*c + moved[2]) | off_box).move_mask() as u32 ^ 15;
        }
        coverage
    }

    /// For a tiny box, testing all the quads that it might have costs less than guessing wrong at a loop's end.
    #[inline(always)]
    fn four_quads(&self, shading: &mut Shading) {
        let (x, y) = (self.min[0] & !1, self.min[1] & !1);
        let coverage = [self.quad(x, y), self.quad(x + 2, y), self.quad(x, y + 2), self.quad(x + 2, y + 2)];
        let mut covered = bytemuck::cast::<_, i32x4>(coverage).cmp_eq(i32x4::ZERO).move_mask() as usize ^ 15;
        while covered != 0 {
            let quad = covered.trailing_zeros() as usize % 4;
            shading.add_quad(x as usize + 2 * (quad & 1), y as usize + (quad & 2), coverage[quad]);
            covered &= covered - 1;
        }
    }

    /// Adds the quads that meet a box of pixels.
    #[inline(always)]
    fn quads(&self, min: [i32; 2], max: [i32; 2], shading: &mut Shading) {
        for y in (min[1] / 2..max[1] / 2 + 1).map(|row| 2 * row) {
            for x in (min[0] / 2..max[0] / 2 + 1).map(|column| 2 * column) {
                let coverage = self.quad(x, y);
                if coverage != 0 {
                    shading.add_quad(x as usize, y as usize, coverage);
                }
            }
        }
    }

    /// In each row of blocks, finds those that the triangle touches and those that it covers. Both are one run.
    fn blocks(&self, shading: &mut Shading, takes_blocks: bool) {
        let vector = |[a, b, c]: [i32; 3]| i32x4::from([a, b, c, 0]);
        let extreme = |pick: fn(i32, i32) -> i32| {
            let start =
                |edge: usize| self.first.iter().map(|edges| edges[edge].as_array_ref()[0]).reduce(pick).unwrap_or(0);
            vector(triple(|edge| start(edge) + 3 * (pick(self.across[edge], 0) + pick(self.down[edge], 0))))
        };
        let (greatest, least, step) =
            (extreme(i32::max), extreme(i32::min), vector(triple(|edge| 4 * self.across[edge])));
        let (first, last) = (self.min[0] / 4, self.max[0] / 4);
        let boxed = (1u32 << ((self.max[0] + 1) / 4)).saturating_sub(1 << ((self.min[0] + 3) / 4));
        for row in self.min[1] / 4..self.max[1] / 4 + 1 {
            let at = |column: i32| vector(triple(|edge| 4 * (self.across[edge] * column + self.down[edge] * row)));
            let (mut moved, mut touched, mut covered) = (at(first), 0u32, 0u32);
            if ((least + moved) | (least + at(last))).move_mask() == 0 {
                (touched, covered) = ((2 << last) - (1 << first), u32::MAX);
            } else {
                for column in first..last + 1 {
                    touched |= u32::from((greatest + moved).move_mask() == 0) << column;
                    covered |= u32::from((least + moved).move_mask() == 0) << column;
                    moved += step;
                }
            }
            let (top, bottom) = (self.min[1].max(4 * row), self.max[1].min(4 * row + 3));
            covered &= if bottom - top == 3 { boxed } else { 0 };
            let run =
                |bits: u32| bits.trailing_zeros() as i32..(bits + (bits & bits.wrapping_neg())).trailing_zeros() as i32;
            if covered != 0 {
                shading.add_blocks(run(covered).start as usize..run(covered).end as usize, row as usize, takes_blocks);
            }
            let mut partial = touched & !covered;
            while partial != 0 {
                let Range { start, end } = run(partial);
                self.quads([self.min[0].max(4 * start), top], [self.max[0].min(4 * end - 1), bottom], shading);
                partial &= u32::MAX << end;
            }
        }
    }
}

#[inline(always)]
fn cover<const SAMPLES: usize>(shading: &mut Shading, bins: &Bins, number: usize, triangle: &Triangle) {
    let origin = pair(|axis| shading.origin()[axis] as i32);
    let min = pair(|axis| (i32::from(triangle.min[axis]) - origin[axis]).max(0));
    let max = pair(|axis| (i32::from(triangle.max[axis]) - origin[axis]).min(TILE_SIZE as i32 - 1));
    if (min[0] > max[0]) | (min[1] > max[1]) || shading.is_other_layer(triangle) {
        return;
    }
    let corners = triple(|corner| {
        let screen: [f32; 4] = bytemuck::cast(
            *bins.records[triangle.vertices[corner] as usize / 4..].first_chunk::<4>().unwrap_or(&[0; 4]),
        );
        let subpixels = (wide::f32x4::from(screen) * SUBPIXELS).fast_round_int().to_array();
        pair(|axis| subpixels[axis] - 256 * origin[axis])
    });
    let (area, coverage) = (twice_area(corners), Coverage::<SAMPLES>::new(corners, min, max, shading.positions));
    shading.begin_triangle(number, triangle, SUBPIXELS * SUBPIXELS / area as f32);
    if (max[0] - (min[0] & !1)) | (max[1] - (min[1] & !1)) < 4 {
        coverage.four_quads(shading);
    } else if (max[0] - min[0] + 1) * (max[1] - min[1] + 1) <= 100 {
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
                2 => triangles.for_each(|(number, triangle)| cover::<2>(&mut shading, bins, number, triangle)),
                4 => triangles.for_each(|(number, triangle)| cover::<4>(&mut shading, bins, number, triangle)),
                _ => {
                    triangles.for_each(|(number, triangle)| cover::<MAX_SAMPLES>(&mut shading, bins, number, triangle))
                }
            }
        }
        shading.shade_quads();
    }
}
