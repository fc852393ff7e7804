//! Packs covered quads of many triangles into groups of four. A routine shades one group in each turn of its loop.
//!
//! Order matters only between quads at one position. So a quad takes the first free *slot* in a group that comes after the
//! last one to hold its position. Only a window of 64 slots is open, which makes that search one instruction.

use super::band::{BAND_BLOCKS, BANDS};
use crate::abi::pixel::{CoveringTriangle, GROUP_QUADS, QuadFacts, QuadGroup, QuadOffsets};
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, BLOCKS_IN_ROW, PLANE_PADDING, QUAD_PIXELS, TILE_PIXELS};
use crate::abi::tile::{place_in_block, word_of};
use wide::u32x4;

const GROUPS: usize = 64;
const SLOTS: usize = GROUPS * GROUP_QUADS;
const WINDOW: usize = u64::BITS as usize;
const TILE_QUADS: usize = TILE_PIXELS / QUAD_PIXELS;
const LINE_QUADS: usize = TILE_QUADS.isqrt();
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

/// The number of each quad of a tile, by rows.
static NUMBERS: [u16; TILE_QUADS] = {
    let mut numbers = [0; TILE_QUADS];
    let mut number = 0;
    while number < TILE_QUADS {
        let [x, y] = POSITIONS[number];
        numbers[y as usize / 2 * LINE_QUADS + x as usize / 2] = number as u16;
        number += 1;
    }
    numbers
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

    /// The one in this column and row of quads.
    #[inline(always)]
    pub fn in_line(column: usize, row: usize, coverage: u32) -> Quad {
        Quad { number: NUMBERS[(row * LINE_QUADS + column) % TILE_QUADS].into(), coverage }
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

    #[inline(always)]
    pub fn describe(self, triangle: CoveringTriangle, offsets: &mut QuadOffsets, facts: &mut QuadFacts) {
        let CoveringTriangle { records, offset, inverse_area } = triangle;
        let in_plane = (self.index() * size_of::<[u32; QUAD_PIXELS]>()) as u32;
        store_both(offsets, QuadOffsets { in_plane, ..Default::default() }, QuadOffsets { records, in_plane: 0 });
        let of_quad = QuadFacts { position: self.position(), coverage: self.coverage, ..Default::default() };
        store_both(facts, of_quad, QuadFacts { triangle: offset, inverse_area, ..Default::default() });
    }
}

/// Stores the fields of two values that have none in common, as one vector. A triangle's part is then made only once.
#[inline(always)]
fn store_both<T: bytemuck::Pod>(place: &mut T, of_quad: T, of_triangle: T) {
    let [of_quad, of_triangle]: [u32x4; 2] = [bytemuck::cast(of_quad), bytemuck::cast(of_triangle)];
    *bytemuck::cast_mut(place) = of_quad | of_triangle;
}

/// The slots that are open. All before them are closed.
#[derive(Clone, Copy)]
struct Window {
    /// Each list's slots are numbered on from a new multiple of `SLOTS`, which mostly spares clearing `earliest`.
    start: u32,
    /// A bit for each slot that is free.
    free: u64,
}

impl Window {
    /// How many of its slots lie in groups that are not empty.
    #[inline(always)]
    fn used(self) -> usize {
        (WINDOW - self.free.leading_ones() as usize).next_multiple_of(GROUP_QUADS)
    }
}

pub struct QuadList {
    groups: [QuadGroup; GROUPS],
    window: Window,
    /// For each quad of the tile, the earliest slot that it may take.
    earliest: [u16; TILE_QUADS],
    /// For each block of each band, all ones if it has quads in the list.
    blocks: [[i8; BAND_BLOCKS]; BANDS],
}

impl Default for QuadList {
    fn default() -> QuadList {
        QuadList {
            groups: [QuadGroup::default(); GROUPS],
            window: Window { start: 0, free: u64::MAX },
            earliest: [0; TILE_QUADS],
            blocks: [[0; BAND_BLOCKS]; BANDS],
        }
    }
}

impl QuadList {
    /// Adds quads, and has `drain` take the list whenever it is full.
    #[inline(always)]
    pub fn extend(
        &mut self,
        quads: impl IntoIterator<Item = (Quad, CoveringTriangle)>,
        mut drain: impl FnMut(&mut Self),
    ) {
        let mut window = self.window;
        for (quad, triangle) in quads {
            while !self.place(&mut window, quad, triangle) {
                window = self.next_window(window, &mut drain);
            }
        }
        self.window = window;
    }

    /// The same for quads of one triangle. No two have one position, so any four can have a new group to themselves.
    #[inline(always)]
    pub fn extend_by_triangle(&mut self, quads: &[Quad], triangle: CoveringTriangle, mut drain: impl FnMut(&mut Self)) {
        let (rest, fours) = quads.as_rchunks::<GROUP_QUADS>();
        self.extend(rest.iter().map(|&quad| (quad, triangle)), &mut drain);
        if fours.is_empty() {
            return;
        }
        let mut window = self.window;
        let mut in_window = window.used();
        for four in fours {
            while in_window == WINDOW {
                window = self.next_window(window, &mut drain);
                in_window = window.used();
            }
            let number = window.start as usize + in_window;
            window.free ^= ((1 << GROUP_QUADS) - 1) << in_window;
            in_window += GROUP_QUADS;
            for (place, &quad) in four.iter().enumerate() {
                self.fill(number / GROUP_QUADS, place, quad, triangle);
            }
        }
        self.window = window;
    }

    /// The window after one that has no room. At the end of the list, `drain` takes the list.
    #[inline(always)]
    fn next_window(&mut self, full: Window, drain: &mut impl FnMut(&mut Self)) -> Window {
        self.window = full;
        if !self.move_window() {
            drain(self);
        }
        self.window
    }

    /// Adds a quad, and tells whether it found room. In an empty list it does.
    #[must_use]
    pub fn push(&mut self, quad: Quad, triangle: CoveringTriangle) -> bool {
        let mut window = self.window;
        while !self.place(&mut window, quad, triangle) {
            if !self.move_window() {
                return false;
            }
            window = self.window;
        }
        self.window = window;
        true
    }

    /// `window` stands in for the list's own, so that it can stay in registers.
    #[inline(always)]
    fn place(&mut self, window: &mut Window, quad: Quad, triangle: CoveringTriangle) -> bool {
        let too_early = u32::from(self.earliest[quad.index()]).saturating_sub(window.start);
        let allowed = window.free.unbounded_shr(too_early);
        if allowed == 0 {
            return false;
        }
        let in_window = too_early + allowed.trailing_zeros();
        window.free ^= 1 << in_window;
        let number = (window.start + in_window) as usize;
        self.fill(number / GROUP_QUADS, number % GROUP_QUADS, quad, triangle);
        true
    }

    #[inline(always)]
    fn fill(&mut self, group: usize, place: usize, quad: Quad, triangle: CoveringTriangle) {
        self.earliest[quad.index()] = ((group + 1) * GROUP_QUADS) as u16;
        self.blocks.as_flattened_mut()[quad.index() / BLOCK_QUADS] = -1;
        let group = &mut self.groups[group % GROUPS];
        quad.describe(triangle, &mut group.offsets[place], &mut group.facts[place]);
    }

    #[inline(always)]
    fn slot(&mut self, number: usize) -> (&mut QuadOffsets, &mut QuadFacts) {
        let group = &mut self.groups[number / GROUP_QUADS % GROUPS];
        (&mut group.offsets[number % GROUP_QUADS], &mut group.facts[number % GROUP_QUADS])
    }

    /// By half its length, unless the list ends there.
    #[inline(never)]
    fn move_window(&mut self) -> bool {
        let Window { start, free } = self.window;
        if start as usize % SLOTS + WINDOW == SLOTS {
            return false;
        }
        self.close(WINDOW / 2);
        self.window =
            Window { start: start + WINDOW as u32 / 2, free: free >> (WINDOW / 2) | u64::MAX << (WINDOW / 2) };
        true
    }

    /// Fills the free ones among the window's first slots. Turns fill from their start, and none is left out.
    ///
    /// Such a slot reads another quad's triangle, covers nothing, and is stored to the padding after each plane.
    fn close(&mut self, slots: usize) {
        let mut empty = self.window.free & !u64::MAX.unbounded_shl(slots as u32);
        while empty != 0 {
            let number = self.window.start as usize + empty.trailing_zeros() as usize;
            empty &= empty - 1;
            let (&mut first_offsets, &mut first_facts) = self.slot(number - number % GROUP_QUADS);
            let (offsets, facts) = self.slot(number);
            *offsets = QuadOffsets { in_plane: PLANE_PADDING, ..first_offsets };
            *facts = QuadFacts { coverage: 0, ..first_facts };
        }
    }

    /// Whether any quad of these blocks of a band is in the list.
    #[inline]
    pub fn has_quads_in(&self, band: usize, blocks: u64) -> bool {
        let sixteens = self.blocks[band].as_chunks().0.iter().rev();
        sixteens.fold(0, |all, &flags| all << 16 | wide::i8x16::from(flags).move_mask() as u64) & blocks != 0
    }

    /// Empties the list, and gives its groups in the order in which they must be shaded.
    pub fn take(&mut self) -> &[QuadGroup] {
        let start = self.window.start;
        let used = self.window.used();
        let slots = start as usize % SLOTS + used;
        if slots == 0 {
            return &[];
        }
        self.close(used);
        let mut next = (start as usize / SLOTS + 1) * SLOTS;
        if next + SLOTS > usize::from(u16::MAX) {
            next = 0;
            self.earliest.fill(0);
        }
        self.window = Window { start: next as u32, free: u64::MAX };
        self.blocks = [[0; BAND_BLOCKS]; BANDS];
        &self.groups[..slots / GROUP_QUADS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a quad at each of these columns, each of a triangle of its own, and gives the triangles of each group.
    fn packed(list: &mut QuadList, columns: &[usize]) -> Vec<Vec<u32>> {
        for (offset, &x) in (0..).zip(columns) {
            assert!(list.push(Quad::at(x, 0, 0xf), CoveringTriangle { offset, ..Default::default() }));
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
    fn a_triangle_s_quads_fill_groups_of_their_own_and_the_rest_fill_gaps() {
        let mut list = QuadList::default();
        for (offset, columns) in (0..).zip([&[0][..], &[2, 0, 4, 6, 8], &[10, 0]]) {
            let quads: Vec<Quad> = columns.iter().map(|&x| Quad::at(x, 0, 0xf)).collect();
            list.extend_by_triangle(&quads, CoveringTriangle { offset, ..Default::default() }, |_| unreachable!());
        }
        assert_eq!(packed(&mut list, &[]), [vec![0, 1, 2], vec![1, 1, 1, 1], vec![2]]);
    }

    #[test]
    fn order_is_kept_however_many_lists_came_before() {
        let mut list = QuadList::default();
        for _ in 0..2 * usize::from(u16::MAX) / SLOTS {
            assert_eq!(packed(&mut list, &[0, 0, 2]), [vec![0, 2], vec![1]]);
        }
    }

    #[test]
    fn a_position_that_is_in_every_group_has_no_room() {
        let mut list = QuadList::default();
        let added = (0..GROUPS + 1).filter(|_| list.push(Quad::at(4, 0, 1), CoveringTriangle::default()));
        assert_eq!(added.count(), GROUPS);
        assert!(list.has_quads_in(0, 0b10) && !list.has_quads_in(0, 0b01));
        assert!(list.take().iter().all(|group| group.facts.map(|facts| facts.coverage) == [1, 0, 0, 0]));
    }
}
