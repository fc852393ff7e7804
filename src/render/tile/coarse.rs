//! Collects the pixels of fragments that have more than one.
//!
//! A triangle is rasterized as any other, but into a `CoverageMap`. That is read back region by region, each at its own
//! fragment size, into a `CoarseList` for that size. `shading_rate` explains regions, and `FragmentSize` parts.

use super::quads::{Quad, QuadList};
use crate::abi::pixel::{CoveringTriangle, QuadGroup};
use crate::abi::tile::TILE_SIZE;
use crate::render::shading_rate::{REGION_SIZE, REGIONS_IN_ROW};
use crate::routine::pixel::FragmentSize;

const TILE_QUADS_IN_ROW: usize = TILE_SIZE as usize / 2;
const REGION_QUADS_IN_ROW: usize = REGION_SIZE as usize / 2;
const REGION_QUADS: usize = REGION_QUADS_IN_ROW * REGION_QUADS_IN_ROW;
const REGIONS: usize = (TILE_QUADS_IN_ROW / REGION_QUADS_IN_ROW).pow(2);

/// A bit for each region of a tile.
pub type RegionSet = u64;

/// What one triangle covers in one region.
pub struct Region {
    pub number: usize,
    /// Of each quad, by rows.
    coverage: [u32; REGION_QUADS],
}

impl Region {
    /// Its first pixel in the tile.
    pub fn origin(&self) -> [usize; 2] {
        let in_row = REGIONS_IN_ROW as usize;
        [self.number % in_row, self.number / in_row].map(|at| at * REGION_SIZE as usize)
    }

    /// Whether it consists of whole blocks.
    pub fn is_whole(&self) -> bool {
        self.coverage.iter().all(|&coverage| coverage == u32::MAX)
    }

    /// Visits the quads of fragments of this size that have any coverage.
    #[inline(always)]
    pub fn for_each_quad(&self, size: FragmentSize, mut visit: impl FnMut(&CoarseQuad)) {
        let [width, height] = size.extent().map(|side| side as usize);
        let [left, top] = self.origin();
        let mut quad = CoarseQuad { x: 0, y: 0, parts: [0; REGION_QUADS] };
        for first in 0..REGION_QUADS {
            let column = first % REGION_QUADS_IN_ROW;
            let row = first / REGION_QUADS_IN_ROW;
            // The sides are powers of two, so these are remainders.
            let starts_quad = column & (width - 1) == 0 && row & (height - 1) == 0;
            if !starts_quad {
                continue;
            }
            let mut any_coverage = 0;
            for below in 0..height {
                for right in 0..width {
                    let coverage = self.coverage[first + below * REGION_QUADS_IN_ROW + right];
                    quad.parts[below * width + right] = coverage;
                    any_coverage |= coverage;
                }
            }
            if any_coverage != 0 {
                quad.x = left + 2 * column;
                quad.y = top + 2 * row;
                visit(&quad);
            }
        }
    }
}

/// A quad of fragments.
pub struct CoarseQuad {
    /// Of its first pixel, in the tile.
    pub x: usize,
    pub y: usize,
    /// The coverage of each part.
    pub parts: [u32; REGION_QUADS],
}

/// What one triangle covers in a tile.
pub struct CoverageMap {
    regions: [[u32; REGION_QUADS]; REGIONS],
    /// The others are zeros.
    used: RegionSet,
}

impl Default for CoverageMap {
    fn default() -> CoverageMap {
        CoverageMap { regions: [[0; REGION_QUADS]; REGIONS], used: 0 }
    }
}

impl CoverageMap {
    #[inline]
    pub fn set(&mut self, quad: Quad) {
        let [column, row] = quad.position().map(|at| usize::from(at) / 2);
        let region = row / REGION_QUADS_IN_ROW * REGIONS_IN_ROW as usize + column / REGION_QUADS_IN_ROW;
        let in_region = row % REGION_QUADS_IN_ROW * REGION_QUADS_IN_ROW + column % REGION_QUADS_IN_ROW;
        self.regions[region][in_region] = quad.coverage;
        self.used |= 1 << region;
    }

    /// Takes out one of the regions that have coverage.
    pub fn pop(&mut self) -> Option<Region> {
        if self.used == 0 {
            return None;
        }
        let number = self.used.trailing_zeros() as usize;
        self.used &= !(1 << number);
        Some(Region { number, coverage: std::mem::take(&mut self.regions[number]) })
    }
}

/// Quads of fragments of one size that wait to be shaded.
pub struct CoarseList {
    pub size: FragmentSize,
    /// Those in which it has any.
    pub regions: RegionSet,
    /// Packs the quads by their first parts. In place of its coverage, each has its place in `parts`.
    firsts: QuadList,
    /// The first is for the empty places of a group.
    parts: Vec<[u32; REGION_QUADS]>,
    groups: Vec<QuadGroup>,
}

impl CoarseList {
    pub fn new(size: FragmentSize) -> CoarseList {
        CoarseList { size, regions: 0, firsts: QuadList::default(), parts: vec![[0; REGION_QUADS]], groups: Vec::new() }
    }

    /// Tells whether there was room. In an empty list there is.
    #[must_use]
    pub fn push(&mut self, region: &Region, quad: &CoarseQuad, triangle: CoveringTriangle) -> bool {
        if !self.firsts.push(Quad::at(quad.x, quad.y, self.parts.len() as u32), triangle) {
            return false;
        }
        self.parts.push(quad.parts);
        self.regions |= 1 << region.number;
        true
    }

    /// Empties the list. For each four quads of fragments in turn, it gives a group for each part.
    pub fn take(&mut self) -> &[QuadGroup] {
        self.groups.clear();
        for firsts in self.firsts.take() {
            for part in 0..self.size.pixels() {
                let [right, down] = self.size.start_of_part(part).map(|by| by as usize);
                self.groups.push(*firsts);
                let group = self.groups.last_mut().expect("it was just added");
                for (offsets, facts) in group.offsets.iter_mut().zip(&mut group.facts) {
                    let is_empty_place = facts.coverage == 0;
                    if is_empty_place {
                        continue;
                    }
                    let [x, y] = facts.position.map(usize::from);
                    let coverage = self.parts[facts.coverage as usize][part as usize];
                    let triangle = CoveringTriangle {
                        records: offsets.records,
                        offset: facts.triangle,
                        inverse_area: facts.inverse_area,
                    };
                    Quad::at(x + right, y + down, coverage).describe(triangle, offsets, facts);
                }
            }
        }
        self.parts.truncate(1);
        self.regions = 0;
        &self.groups
    }
}
