//! Packs covered quads of many triangles into groups of four, each of which fills a routine's lanes.
//!
//! Order matters only between quads at one position. So a quad joins the first group with room that comes after the
//! last one to hold its position.

use crate::abi::pixel::{CoveringTriangle, GROUP_QUADS, QuadFacts, QuadGroup, QuadOffsets};
use crate::abi::tile::{PLANE_PADDING, QUAD_PIXELS, TILE_PIXELS, word_of};
use std::ops::Range;

const GROUPS: usize = 64;
const TILE_QUADS: usize = TILE_PIXELS / QUAD_PIXELS;

#[derive(Clone, Copy)]
pub struct Quad {
    /// Of its first pixel, in the tile.
    pub x: usize,
    pub y: usize,
    /// For each sample, a bit for each pixel.
    pub coverage: u32,
}

impl Quad {
    /// Its place among the quads of a plane. Whatever the position, that is inside.
    #[inline(always)]
    fn number(self) -> usize {
        word_of(self.x, self.y) / QUAD_PIXELS % TILE_QUADS
    }

    /// Fills in all but the triangle.
    #[inline(always)]
    pub fn describe(self, offsets: &mut QuadOffsets, facts: &mut QuadFacts) {
        offsets.in_plane = (self.number() * size_of::<[u32; QUAD_PIXELS]>()) as u32;
        facts.position = [self.x as u16, self.y as u16];
        facts.coverage = self.coverage;
    }
}

pub struct QuadList {
    groups: [QuadGroup; GROUPS],
    /// How many quads each group has. The last entry stays zero, and ends searches.
    sizes: [u8; GROUPS + 1],
    /// All groups before this one are full.
    first_open: usize,
    /// How many groups were taken before the present ones. Counting on from there spares clearing `earliest`.
    taken: u64,
    /// For each quad of the tile, the earliest group that it may join, counted from the first that ever was.
    earliest: [u64; TILE_QUADS],
}

impl Default for QuadList {
    fn default() -> QuadList {
        QuadList {
            groups: [QuadGroup::default(); GROUPS],
            sizes: [0; GROUPS + 1],
            first_open: 0,
            taken: 0,
            earliest: [0; TILE_QUADS],
        }
    }
}

impl QuadList {
    /// The group that a quad can join. If there is none, the list must be taken first, and then it is group 0.
    #[inline(always)]
    pub fn group_for(&self, quad: Quad) -> Option<usize> {
        let earliest = self.earliest[quad.number()].saturating_sub(self.taken) as usize;
        let mut group = earliest.max(self.first_open);
        while usize::from(self.sizes[group]) == GROUP_QUADS {
            group += 1;
        }
        (group < GROUPS).then_some(group)
    }

    #[inline(always)]
    pub fn push(&mut self, group: usize, quad: Quad, triangle: CoveringTriangle) {
        let place = usize::from(self.sizes[group]) % GROUP_QUADS;
        let QuadGroup { offsets, facts } = &mut self.groups[group];
        quad.describe(&mut offsets[place], &mut facts[place]);
        offsets[place].records = triangle.records;
        facts[place].triangle = triangle.offset;
        facts[place].inverse_area = triangle.inverse_area;
        self.sizes[group] += 1;
        self.earliest[quad.number()] = self.taken + group as u64 + 1;
        let fills_first_open = place == GROUP_QUADS - 1 && group == self.first_open;
        self.first_open += usize::from(fills_first_open);
    }

    /// Whether any quad of these blocks is in the list.
    #[inline]
    pub fn has_quads_in(&self, blocks: Range<usize>) -> bool {
        self.sizes[0] != 0 && self.earliest[4 * blocks.start..4 * blocks.end].iter().any(|&group| group > self.taken)
    }

    /// Empties the list, and gives its groups in the order in which they must be shaded.
    pub fn take(&mut self) -> &[QuadGroup] {
        let count = self.sizes.iter().position(|&size| size == 0).unwrap_or(GROUPS);
        for (group, size) in self.groups[..count].iter_mut().zip(&mut self.sizes) {
            fill_up(group, usize::from(*size));
            *size = 0;
        }
        self.first_open = 0;
        self.taken += count as u64;
        &self.groups[..count]
    }
}

/// An empty place reads the first quad's triangle, covers nothing, and is stored to the padding after each plane.
#[inline]
fn fill_up(group: &mut QuadGroup, size: usize) {
    let offsets = QuadOffsets { in_plane: PLANE_PADDING, ..group.offsets[0] };
    let facts = QuadFacts { coverage: 0, ..group.facts[0] };
    for place in size..GROUP_QUADS {
        group.offsets[place] = offsets;
        group.facts[place] = facts;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a quad at each of these columns, each of a triangle of its own, and gives the triangles of each group.
    fn packed(list: &mut QuadList, columns: &[usize]) -> Vec<Vec<u32>> {
        for (offset, &x) in (0..).zip(columns) {
            let quad = Quad { x, y: 0, coverage: 0xf };
            list.push(list.group_for(quad).unwrap(), quad, CoveringTriangle { offset, ..Default::default() });
        }
        let triangles = |group: &QuadGroup| {
            group.facts.iter().filter(|facts| facts.coverage != 0).map(|facts| facts.triangle).collect()
        };
        list.take().iter().map(triangles).collect()
    }

    #[test]
    fn quads_at_one_position_keep_their_order_and_others_fill_the_gaps() {
        let mut list = QuadList::default();
        assert_eq!(packed(&mut list, &[0, 0, 0, 2, 4, 6, 8]), [vec![0, 3, 4, 5], vec![1, 6], vec![2]]);
        assert_eq!(packed(&mut list, &[0, 2]), [vec![0, 1]]);
    }

    #[test]
    fn a_position_that_is_in_every_group_has_no_room() {
        let mut list = QuadList::default();
        let quad = Quad { x: 4, y: 0, coverage: 1 };
        for group in 0..GROUPS {
            list.push(group, quad, CoveringTriangle::default());
        }
        assert_eq!(list.group_for(quad), None);
        assert!(list.has_quads_in(1..2) && !list.has_quads_in(0..1));
    }
}
