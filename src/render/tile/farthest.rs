//! Hierarchical depth: for each *region* of 16 by 16 pixels of a tile, a depth that nothing drawn there lies behind.
//!
//! While draws keep the nearest fragment, depths only come nearer, so a bound stays true without being kept up. It is
//! measured again after enough has been drawn to pay for that, and ever less often while it hides nothing. It only spares
//! work that would have had no effect, so when it is measured changes no result.
//!
//! A *distance* here is a depth, negated if the test keeps the greatest.

use super::band::BANDS;
use super::buffer::Tile;
use crate::abi::coverage::Outlines;
use crate::abi::pixel::Triangle;
use crate::abi::tile::{BLOCK_PIXELS, BLOCKS_IN_ROW, TILE_PIXELS, TILE_SIZE};
use crate::abi::vertex::SUBPIXELS;
use crate::format::Numeric;
use crate::render::geometry::bins::Bins;
use crate::render::plane::triple;
use crate::routine::pixel::DepthState;
use ash::vk::CompareOp;

const REGIONS_IN_ROW: usize = BANDS;
const REGIONS: usize = REGIONS_IN_ROW * REGIONS_IN_ROW;
const REGION_SIZE: i32 = TILE_SIZE as i32 / REGIONS_IN_ROW as i32;
const REGION_BLOCKS: usize = BLOCKS_IN_ROW as usize / REGIONS_IN_ROW;

/// The pixels that are drawn before the first measurement.
const FIRST_INTERVAL: usize = 2 * TILE_PIXELS;
/// So many triangles in a row may be tested in vain after a measurement, and each one that is hidden pays for more.
const FIRST_CREDIT: u32 = 32;
const REWARD: u32 = 4;
/// Of a vertex record.
const DEPTH_WORD: usize = 2;
/// Several times what rounding can do to an interpolated depth, in proportion.
const ROUNDING: f32 = 16.0 * f32::EPSILON;

/// A set of regions, with a bit for each by rows.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Regions(u16);

impl Regions {
    /// Those that a box of pixels touches, with both ends in it.
    fn of_box(min: [i32; 2], max: [i32; 2]) -> Regions {
        let lines = |axis: usize, step: i32| {
            (1u32 << (step * (max[axis] / REGION_SIZE + 1))) - (1 << (step * (min[axis] / REGION_SIZE)))
        };
        // The product repeats the columns in each row.
        Regions(((lines(0, 1) * 0x1111) & lines(1, REGIONS_IN_ROW as i32)) as u16)
    }

    /// A band is one row of regions.
    #[inline(always)]
    pub fn blocks_of_band(self, band: usize) -> u64 {
        let row = u64::from(self.0) >> (REGIONS_IN_ROW * band);
        let first_blocks = (0..REGIONS_IN_ROW).fold(0, |bits, at| bits | (row >> at & 1) << (REGION_BLOCKS * at));
        // The product widens each bit to the four blocks across a region, in each of the band's four rows.
        first_blocks * 0x000f_000f_000f_000f
    }
}

/// What the test needs of a draw.
#[derive(Clone, Copy)]
pub struct DepthTest {
    pub state: DepthState,
    pub samples: u32,
    /// What its depths are clamped to.
    pub range: [f32; 2],
}

#[derive(Default)]
pub struct Farthest {
    distances: [f32; REGIONS],
    keeps_greatest: bool,
    /// How many more triangles may be tested. With none, `distances` mean nothing.
    credit: u32,
    /// In pixels that were handed to routines: since the last measurement, and how many make the next one due.
    drawn: usize,
    interval: usize,
}

impl Farthest {
    /// After anything that may have moved a depth further away.
    pub fn forget(&mut self) {
        self.credit = 0;
        self.drawn = 0;
        self.interval = FIRST_INTERVAL;
    }

    /// Comes before each draw with a depth test, and tells whether the bounds apply to it.
    pub fn prepare_for(&mut self, state: DepthState) -> bool {
        let Some(keeps_least) = state.grows_with_distance() else {
            let is_equal = state.compare == CompareOp::EQUAL;
            if state.writes && !is_equal {
                self.forget();
            }
            return is_equal;
        };
        if keeps_least == self.keeps_greatest {
            self.keeps_greatest = !keeps_least;
            self.forget();
        }
        true
    }

    #[inline]
    pub fn count_drawn(&mut self, pixels: usize) {
        self.drawn += pixels;
    }

    /// Whether `test` is worth calling.
    #[inline(always)]
    pub fn may_hide(&self) -> bool {
        self.credit > 0 || self.drawn >= self.interval
    }

    fn sign(&self) -> f32 {
        if self.keeps_greatest { -1.0 } else { 1.0 }
    }

    /// The regions in which the triangle in this lane is hidden, or nothing if that is all that it touches.
    #[inline(never)]
    pub fn test(
        &mut self,
        tile: &Tile,
        test: DepthTest,
        (bins, triangle): (&Bins, &Triangle),
        (outlines, lane): (&Outlines, usize),
    ) -> Option<Regions> {
        if self.drawn >= self.interval {
            self.measure(tile, test);
        }
        let depths = triple(|corner| bins.float(triangle.vertices[corner], DEPTH_WORD));
        let nearest = self.nearest(depths, triangle.depth_bias, thinness(outlines, lane), test.range);
        let hidden = self.distances.iter().rev().fold(0, |bits, &farthest| bits << 1 | u16::from(nearest > farthest));
        let corner = |rows: &[[i32; _]; 2]| [rows[0][lane], rows[1][lane]];
        let touched = Regions::of_box(corner(&outlines.min), corner(&outlines.max)).0;
        if touched & hidden == 0 {
            self.credit -= 1;
        } else {
            self.credit += REWARD;
            self.interval = FIRST_INTERVAL;
        }
        (touched & !hidden != 0).then_some(Regions(hidden))
    }

    /// A distance that no fragment of a triangle is nearer than. It is NaN if any depth is.
    fn nearest(&self, [a, b, c]: [f32; 3], bias: f32, thinness: f32, [low, high]: [f32; 2]) -> f32 {
        let spread = (b - a).abs() + (c - a).abs();
        let error = ROUNDING * (spread * thinness + a.abs() + bias.abs());
        let sign = self.sign();
        let nearest = (sign * a).min(sign * b).min(sign * c) + sign * bias - error;
        // The clamp can bring a fragment nearer, and for a fixed-point attachment its range ends at 0 and 1.
        let far_end = if self.keeps_greatest { -low.max(0.0) } else { high.min(1.0) };
        if nearest > far_end { far_end } else { nearest }
    }

    fn measure(&mut self, tile: &Tile, DepthTest { state, samples, .. }: DepthTest) {
        let format = state.planes.format;
        let words = tile.planes(state.planes, samples);
        let sign = self.sign();
        self.distances = if format.numeric == Numeric::Sfloat {
            greatest_in_regions(words, |word| sign * f32::from_bits(word))
        } else {
            let largest = u32::MAX >> (32 - format.channels[0].map_or(32, |channel| channel.bits));
            // A depth is rounded to the nearest step before it is compared.
            let with_rounding = |steps: f32| (steps + 2.0) / largest as f32;
            greatest_in_regions(words, |word| sign * (word & largest) as i32 as f32).map(with_rounding)
        };
        self.credit = self.credit.max(FIRST_CREDIT);
        self.drawn = 0;
        self.interval *= 2;
    }
}

/// The area of a triangle's box in proportion to its own, roughly. The errors of its weights grow with that.
fn thinness(outlines: &Outlines, lane: usize) -> f32 {
    let length = |steps: &[[i32; _]; 3]| steps.iter().map(|row| row[lane].abs()).sum::<i32>() as f32 / SUBPIXELS;
    length(&outlines.across) * length(&outlines.down) * outlines.inverse_area[lane].abs()
}

/// A NaN fails every test, so it hides all and does not count.
fn greatest_in_regions<'a>(planes: impl Iterator<Item = &'a [u32]>, distance: impl Fn(u32) -> f32) -> [f32; REGIONS] {
    let greater = |so_far: f32, other: f32| if other > so_far { other } else { so_far };
    let mut by_word = [[f32::NEG_INFINITY; BLOCK_PIXELS]; REGIONS];
    for plane in planes {
        for (number, block) in plane.as_chunks::<BLOCK_PIXELS>().0.iter().enumerate() {
            let [column, row] = [number % BLOCKS_IN_ROW as usize, number / BLOCKS_IN_ROW as usize];
            let region = &mut by_word[row / REGION_BLOCKS * REGIONS_IN_ROW + column / REGION_BLOCKS];
            *region = std::array::from_fn(|word| greater(region[word], distance(block[word])));
        }
    }
    by_word.map(|words| words.into_iter().fold(f32::NEG_INFINITY, greater))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_touches_the_regions_of_its_corners_and_those_between() {
        assert_eq!(Regions::of_box([0, 0], [15, 15]).0, 0x0001);
        assert_eq!(Regions::of_box([15, 16], [32, 63]).0, 0x7770);
    }

    #[test]
    fn a_region_is_four_by_four_blocks_of_its_band() {
        assert_eq!(Regions(0x0090).blocks_of_band(1), 0xf00f_f00f_f00f_f00f);
        assert_eq!(Regions(0x0090).blocks_of_band(0), 0);
    }
}
