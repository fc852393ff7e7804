//! Packs covered quads of many triangles into groups of four. One group, or a pair, is a *turn* of a routine's loop.
//!
//! Order matters only between quads at one position. So a quad takes the first free *slot* in a turn that comes after the
//! last one to hold its position. Only a window of 64 slots is open, which makes that search one instruction.

use super::band::{BAND_BLOCKS, BANDS};
use crate::abi::pixel::{CoveringTriangle, GROUP_QUADS, QuadFacts, QuadGroup, QuadOffsets};
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, BLOCKS_IN_ROW, PLANE_PADDING, QUAD_PIXELS, TILE_PIXELS};
use crate::abi::tile::{place_in_block, word_of};

const GROUPS: usize = 64;
const SLOTS: usize = GROUPS * GROUP_QUADS;
const WINDOW: usize = u64::BITS as usize;
const TILE_QUADS: usize = TILE_PIXELS / QUAD_PIXELS;
pub const BLOCK_QUADS: usize = BLOCK_PIXELS / QUAD_PIXELS;

/// The first pixel of each quad of a tile.
static POSITIONS: [[u16; 2]; TILE_QUADS] = {
    let mut positions = [[0; 2]; TILE_QUADS];
    let mut number = 0;
    while number < TILE_QUADS {
        let (block, word) = (number / BLOCK_QUADS, number % BLOCK_QUADS * QUAD_PIXELS);
        let x = block % BLOCKS_IN_ROW as usize * BLOCK_SIZE as usize + place_in_block(word, 0);
        let y = block / BLOCKS_IN_ROW as usize * BLOCK_SIZE as usize + place_in_block(word, 1);
        positions[number] = [x as u16, y as u16];
        number += 1;
    }
    positions
};

#[derive(Clone, Copy, Default)]
pub struct Quad {
    /// Its place among the quads of a plane.
    pub number: u32,
    /// For each sample, a bit for each pixel.
    pub coverage: u32,
}

impl Quad {
    /// The one that starts at this pixel of the tile.
    #[inline(always)]
    pub fn at(x: usize, y: usize, coverage: u32) -> Quad {
        Quad { number: (word_of(x, y) / QUAD_PIXELS) as u32, coverage }
    }

    /// Whatever the number, this is inside the plane.
    #[inline(always)]
    fn index(self) -> usize {
        self.number as usize % TILE_QUADS
    }

    #[inline(always)]
    pub fn position(self) -> [u16; 2] {
        POSITIONS[self.index()]
    }

    /// Fills in all but the triangle.
    #[inline(always)]
    pub fn describe(self, offsets: &mut QuadOffsets, facts: &mut QuadFacts) {
        offsets.in_plane = (self.index() * size_of::<[u32; QUAD_PIXELS]>()) as u32;
        facts.position = self.position();
        facts.coverage = self.coverage;
    }
}

pub struct QuadList {
    groups: [QuadGroup; GROUPS],
    /// The slots of a turn: 4 or 8.
    turn_slots: usize,
    /// The window's first slot, and a bit for each of its slots that is free. All before it are closed.
    window: usize,
    free: u64,
    /// How many slots came before the list's first. Counting on from there spares clearing `earliest`.
    taken: u64,
    /// For each quad of the tile, the earliest slot that it may take, counted from the first that ever was.
    earliest: [u64; TILE_QUADS],
    /// For each band, the blocks that have quads in the list.
    blocks: [u64; BANDS],
}

impl Default for QuadList {
    fn default() -> QuadList {
        QuadList {
            groups: [QuadGroup::default(); GROUPS],
            turn_slots: GROUP_QUADS,
            window: 0,
            free: u64::MAX,
            taken: 0,
            earliest: [0; TILE_QUADS],
            blocks: [0; BANDS],
        }
    }
}

impl QuadList {
    /// Empties the list, for a routine that is paired or not.
    pub fn reset(&mut self, is_paired: bool) {
        self.take();
        self.turn_slots = if is_paired { 2 * GROUP_QUADS } else { GROUP_QUADS };
    }

    /// Adds quads of one triangle, and gives back those that found no room. An empty list has room for some.
    #[inline(always)]
    #[must_use]
    pub fn push<'a>(&mut self, mut quads: &'a [Quad], triangle: CoveringTriangle) -> &'a [Quad] {
        let mut free = self.free;
        while let [quad, rest @ ..] = quads {
            let window_start = self.taken + self.window as u64;
            let too_early = self.earliest[quad.index()].saturating_sub(window_start);
            let allowed = free & u64::MAX.unbounded_shl(too_early as u32);
            if allowed == 0 {
                self.free = free;
                if !self.move_window() {
                    return quads;
                }
                free = self.free;
                continue;
            }
            let in_window = allowed.trailing_zeros() as usize;
            free ^= 1 << in_window;
            self.earliest[quad.index()] = window_start + (in_window | (self.turn_slots - 1)) as u64 + 1;
            let block = quad.index() / BLOCK_QUADS;
            self.blocks[block / BAND_BLOCKS] |= 1 << (block % BAND_BLOCKS);

            let (offsets, facts) = self.slot(self.window + in_window);
            offsets.records = triangle.records;
            facts.triangle = triangle.offset;
            facts.inverse_area = triangle.inverse_area;
            quad.describe(offsets, facts);
            quads = rest;
        }
        self.free = free;
        quads
    }

    #[inline(always)]
    fn slot(&mut self, number: usize) -> (&mut QuadOffsets, &mut QuadFacts) {
        let group = &mut self.groups[number / GROUP_QUADS % GROUPS];
        (&mut group.offsets[number % GROUP_QUADS], &mut group.facts[number % GROUP_QUADS])
    }

    /// By half its length, unless the list ends there.
    #[inline(never)]
    fn move_window(&mut self) -> bool {
        if self.window + WINDOW == SLOTS {
            return false;
        }
        self.close(WINDOW / 2);
        self.window += WINDOW / 2;
        self.free = self.free >> (WINDOW / 2) | u64::MAX << (WINDOW / 2);
        true
    }

    /// Fills the free ones among the window's first slots. Turns fill from their start, and none is left out.
    ///
    /// Such a slot reads another quad's triangle, covers nothing, and is stored to the padding after each plane.
    fn close(&mut self, slots: usize) {
        let mut empty = self.free & !u64::MAX.unbounded_shl(slots as u32);
        while empty != 0 {
            let number = self.window + empty.trailing_zeros() as usize;
            empty &= empty - 1;
            let (&mut first_offsets, &mut first_facts) = self.slot(number & !(self.turn_slots - 1));
            let (offsets, facts) = self.slot(number);
            *offsets = QuadOffsets { in_plane: PLANE_PADDING, ..first_offsets };
            *facts = QuadFacts { coverage: 0, ..first_facts };
        }
    }

    /// Whether any quad of these blocks of a band is in the list.
    #[inline]
    pub fn has_quads_in(&self, band: usize, blocks: u64) -> bool {
        self.blocks[band] & blocks != 0
    }

    /// Empties the list, and gives its groups in the order in which they must be shaded.
    pub fn take(&mut self) -> &[QuadGroup] {
        let used = (WINDOW - self.free.leading_ones() as usize).next_multiple_of(self.turn_slots);
        self.close(used);
        let slots = std::mem::take(&mut self.window) + used;
        self.free = u64::MAX;
        self.taken += slots as u64;
        self.blocks = [0; BANDS];
        &self.groups[..slots / GROUP_QUADS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a quad at each of these columns, each of a triangle of its own, and gives the triangles of each group.
    fn packed(list: &mut QuadList, columns: &[usize]) -> Vec<Vec<u32>> {
        for (offset, &x) in (0..).zip(columns) {
            assert!(list.push(&[Quad::at(x, 0, 0xf)], CoveringTriangle { offset, ..Default::default() }).is_empty());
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
    fn no_pair_of_groups_has_a_position_twice() {
        let mut list = QuadList::default();
        list.reset(true);
        assert_eq!(packed(&mut list, &[0, 0, 2, 4, 6, 8]), [vec![0, 2, 3, 4], vec![5], vec![1], vec![]]);
    }

    #[test]
    fn a_position_that_is_in_every_group_has_no_room() {
        let mut list = QuadList::default();
        let quads = [Quad::at(4, 0, 1); GROUPS + 1];
        assert_eq!(list.push(&quads, CoveringTriangle::default()).len(), 1);
        assert!(list.has_quads_in(0, 0b10) && !list.has_quads_in(0, 0b01));
        assert!(list.take().iter().all(|group| group.facts.map(|facts| facts.coverage) == [1, 0, 0, 0]));
    }
}
