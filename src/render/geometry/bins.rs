//! What one job leaves for the tiles: vertex records, triangles, and runs that say which tile needs which.

use crate::abi::pixel::Triangle;
use crate::abi::tile::TILE_SIZE;
use crate::render::canvas::Canvas;
use crate::render::counters::{Counters, Tally};
use crate::render::draw::Clear;
use crate::render::pipeline::{Pipeline, Sizes};
use crate::render::plane::{Edge, may_cover, pair};
use crate::schedule::{SharedList, claim_length};
use std::ops::Range;

/// A run takes in this many triangles that miss its tile, which is cheaper than starting another.
const MAX_GAP: u32 = 6;
const OPEN_RUNS: usize = 64;
/// Records are found by signed 32-bit offsets in bytes.
const MAX_RECORD_WORDS: usize = 1 << 29;

/// Consecutive triangles of one item, for one tile. A clear has none.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub tile: u32,
    pub item: u32,
    first: u32,
    end: u32,
}

impl Run {
    pub fn triangles(self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

/// The tiles that a triangle's box touches: the first pixels of the first and the last, in one word that compares at once.
#[derive(Clone, Copy, PartialEq)]
struct TileBox(u64);

impl TileBox {
    #[inline(always)]
    fn of(triangle: &Triangle) -> TileBox {
        let whole_tiles: u64 = bytemuck::cast([!(TILE_SIZE as u16 - 1); 4]);
        TileBox(bytemuck::cast::<_, u64>([triangle.min, triangle.max]) & whole_tiles)
    }

    /// The column and row of the first, and of the last.
    #[inline(always)]
    fn ends(self) -> [[u32; 2]; 2] {
        let pixels: [[u16; 2]; 2] = bytemuck::cast(self.0);
        pair(|end| pair(|axis| u32::from(pixels[end][axis]) / TILE_SIZE))
    }

    #[inline(always)]
    fn only_tile(self) -> Option<[u32; 2]> {
        let [first, last]: [u32; 2] = bytemuck::cast(self.0);
        (first == last).then(|| self.ends()[0])
    }
}

/// Primitives of one stream, for transform feedback.
pub struct Capture {
    pub item: u32,
    pub stream: usize,
    pub corners: usize,
    /// The byte offset of each corner's record.
    pub records: Vec<u32>,
}

/// What consecutive draws of one pipeline have binned, and so need its pixel routines for.
pub struct WantedRoutines {
    /// The first of them.
    pub item: u32,
    pipeline_address: usize,
    pub sizes: Sizes,
}

/// Neighbours are filled by different workers, so they share no cache line, nor a pair of lines that is fetched together.
#[repr(align(128))]
pub struct Bins {
    /// Only the first `used` words count. The rest are kept so that they need not be cleared.
    pub records: Vec<u32>,
    used: usize,
    /// How far they have been claimed, as a `SharedList` is.
    claimed: usize,
    pub triangles: SharedList<Triangle>,
    pub runs: SharedList<Run>,
    /// The latest run of some tiles.
    open: [usize; OPEN_RUNS],
    /// The item being binned.
    pub item: u32,
    pub wanted: Vec<WantedRoutines>,
    pub captures: Vec<Capture>,
    /// What the job has counted in `section`, and in the sections before it.
    pub counters: Counters,
    section: u32,
    earlier_counters: Vec<(u32, Counters)>,
}

impl Default for Bins {
    fn default() -> Bins {
        Bins {
            records: Vec::new(),
            used: 0,
            claimed: 0,
            triangles: SharedList::default(),
            runs: SharedList::default(),
            open: [0; OPEN_RUNS],
            item: 0,
            wanted: Vec::new(),
            captures: Vec::new(),
            counters: Counters::default(),
            section: 0,
            earlier_counters: Vec::new(),
        }
    }
}

impl Bins {
    pub fn reset(&mut self) {
        self.used = 0;
        self.claimed = 0;
        self.counters = Counters::default();
        self.section = 0;
        self.earlier_counters.clear();
        self.triangles.clear();
        self.runs.clear();
        self.wanted.clear();
        self.captures.clear();
    }

    /// A run counts twice, because the worklist has a copy.
    pub fn used_bytes(&self) -> usize {
        4 * self.used + size_of_val(&self.triangles[..]) + 2 * size_of_val(&self.runs[..])
    }

    pub fn reserved_bytes(&self) -> usize {
        4 * self.records.len()
            + size_of::<Triangle>() * self.triangles.capacity()
            + size_of::<Run>() * self.runs.capacity()
    }

    /// `pipeline` is that of the item being binned.
    pub fn want_routines(&mut self, pipeline: &Pipeline, sizes: Sizes) {
        if !sizes.has_small_triangles && sizes.pixels_of_large == 0 {
            return;
        }
        let pipeline_address = std::ptr::from_ref(pipeline).addr();
        match self.wanted.last_mut() {
            Some(last) if last.pipeline_address == pipeline_address => {
                last.sizes.has_small_triangles |= sizes.has_small_triangles;
                last.sizes.pixels_of_large += sizes.pixels_of_large;
            }
            _ => self.wanted.push(WantedRoutines { item: self.item, pipeline_address, sizes }),
        }
    }

    pub fn enter_section(&mut self, section: u32) {
        if section != self.section {
            self.earlier_counters.push((self.section, std::mem::take(&mut self.counters)));
            self.section = section;
        }
    }

    pub fn add_counts_to(&self, tally: &mut Tally) {
        for (section, counters) in &self.earlier_counters {
            tally.section(*section).add(counters);
        }
        tally.section(self.section).add(&self.counters);
    }

    /// Adds a record, and gives its byte offset.
    #[inline]
    pub fn append(&mut self, words: &[u32]) -> u32 {
        let record = self.allocate(words.len(), words.len());
        self.records[record as usize / 4..][..words.len()].copy_from_slice(words);
        record
    }

    /// The byte offset of `words` new words. Up to `room` words from there may be written until the next call.
    #[inline(always)]
    pub fn allocate(&mut self, words: usize, room: usize) -> u32 {
        let start = self.used;
        if self.claimed < start + room {
            self.claim(room);
        }
        self.used += words;
        4 * start as u32
    }

    #[cold]
    fn claim(&mut self, room: usize) {
        let length = claim_length::<u32>(self.used.max(2 * room));
        self.claimed = self.used + length.max(room);
        assert!(self.claimed < MAX_RECORD_WORDS, "one batch makes more than 2 GiB of vertices");
        if self.records.len() < self.claimed {
            self.records.resize(self.claimed, 0);
        }
        // A routine that writes many records does so densely enough by itself.
        if room <= length {
            self.records[self.used..self.claimed].fill(0);
        }
    }

    #[inline]
    pub fn word(&self, record: u32, word: usize) -> u32 {
        self.records[record as usize / 4 + word]
    }

    #[inline]
    pub fn float(&self, record: u32, word: usize) -> f32 {
        f32::from_bits(self.word(record, word))
    }

    #[inline]
    pub fn set(&mut self, record: u32, word: usize, bits: u32) {
        self.records[record as usize / 4 + word] = bits;
    }

    /// A new record with the words of another. Records are short, so whole vectors are quicker than a call to copy them.
    #[inline(always)]
    pub fn duplicate(&mut self, record: u32, words: usize) -> u32 {
        const VECTOR_WORDS: usize = 4;
        let copy = self.allocate(words, words + VECTOR_WORDS);
        let [source, target] = pair(|end| [record, copy][end] as usize / 4);
        for word in (0..words).step_by(VECTOR_WORDS) {
            self.records.copy_within(source + word..source + word + VECTOR_WORDS, target + word);
        }
        copy
    }

    pub fn add_clear(&mut self, canvas: &Canvas, clear: &Clear) {
        let [columns, rows] = clear.area.tiles();
        for layer in clear.layers.clone().filter(|&layer| canvas.renders_to(layer)) {
            for row in rows.clone() {
                let tiles = columns.clone().map(|column| canvas.tile_number([column, row], layer));
                for tile in tiles {
                    self.runs.push(Run { tile, item: self.item, first: 0, end: 0 });
                }
            }
        }
    }

    #[inline(always)]
    fn add_to_tile(&mut self, tile: u32, Range { start: first, end }: Range<u32>) {
        let open = &mut self.open[tile as usize % OPEN_RUNS];
        match self.runs.get_mut(*open) {
            Some(run)
                if run.tile == tile && run.item == self.item && run.end + MAX_GAP >= first && run.end <= first =>
            {
                run.end = end
            }
            _ => {
                *open = self.runs.len();
                self.runs.push(Run { tile, item: self.item, first, end });
            }
        }
    }

    /// It is left out of the tiles of its box that lie outside one of the `edges`, which are seldom asked for.
    #[inline(always)]
    pub fn add_triangle(
        &mut self,
        canvas: &Canvas,
        triangle: Triangle,
        edges: impl FnOnce() -> Option<[Edge; 3]>,
        layer: u32,
    ) {
        let number = self.triangles.len() as u32;
        self.triangles.push(triangle);
        let tiles = TileBox::of(&triangle);
        match tiles.only_tile() {
            Some(tile) => self.add_to_tile(canvas.tile_number(tile, layer), number..number + 1),
            None => self.add_to_tiles(canvas, number..number + 1, tiles, edges(), layer),
        }
    }

    /// Makes the runs for the last triangles from this one on, which have only been pushed. Each goes to all tiles of its box.
    pub fn add_runs_from(&mut self, mut first: usize, canvas: &Canvas, layer: u32) {
        while let Some((triangle, later)) = self.triangles[first..].split_first() {
            let tiles = TileBox::of(triangle);
            let end = first + 1 + later.iter().take_while(|next| TileBox::of(next) == tiles).count();
            let numbers = first as u32..end as u32;
            match tiles.only_tile() {
                Some(tile) => self.add_to_tile(canvas.tile_number(tile, layer), numbers),
                None => self.add_to_tiles(canvas, numbers, tiles, None, layer),
            }
            first = end;
        }
    }

    fn add_to_tiles(
        &mut self,
        canvas: &Canvas,
        numbers: Range<u32>,
        tiles: TileBox,
        edges: Option<[Edge; 3]>,
        layer: u32,
    ) {
        let [first, last] = tiles.ends();
        for row in first[1]..last[1] + 1 {
            for column in first[0]..last[0] + 1 {
                if edges.is_none_or(|edges| may_cover(edges, [column * TILE_SIZE, row * TILE_SIZE], TILE_SIZE)) {
                    self.add_to_tile(canvas.tile_number([column, row], layer), numbers.clone());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::pass::Pass;
    use crate::render::plane::sides_of;
    use ash::vk;

    /// Three tiles by three, numbered by rows.
    fn canvas() -> Canvas {
        let area = vk::Extent2D { width: 3 * TILE_SIZE, height: 3 * TILE_SIZE }.into();
        Canvas::new(&Pass { area, layers: 1, ..Pass::default() })
    }

    /// Bins the upper left half of a square of pixels.
    fn add_half_square(bins: &mut Bins, [x, y]: [u16; 2], size: u16) {
        let triangle = Triangle { min: [x, y], max: [x + size - 1, y + size - 1], ..Triangle::default() };
        let corners = [[x, y], [x + size, y], [x, y + size]].map(|corner| corner.map(|at| 256 * i32::from(at)));
        bins.add_triangle(&canvas(), triangle, || Some(sides_of(corners)), 0);
    }

    fn runs(bins: &Bins) -> Vec<(u32, Range<usize>)> {
        bins.runs.iter().map(|run| (run.tile, run.triangles())).collect()
    }

    #[test]
    fn a_large_triangle_skips_the_tiles_of_its_box_that_it_misses() {
        let mut bins = Bins::default();
        add_half_square(&mut bins, [0, 0], 3 * TILE_SIZE as u16 - 1);
        assert_eq!(bins.runs.iter().map(|run| run.tile).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 6]);
    }

    #[test]
    fn a_run_bridges_a_short_gap_but_not_a_long_one() {
        for (gap, first_run) in [(MAX_GAP as usize, 0..MAX_GAP as usize + 2), (MAX_GAP as usize + 1, 0..1)] {
            let mut bins = Bins::default();
            add_half_square(&mut bins, [0, 0], 4);
            for _ in 0..gap {
                add_half_square(&mut bins, [TILE_SIZE as u16, 0], 4);
            }
            add_half_square(&mut bins, [0, 0], 4);
            assert_eq!(runs(&bins)[..2], [(0, first_run), (1, 1..gap + 1)]);
        }
    }

    #[test]
    fn a_run_ends_with_its_item() {
        let mut bins = Bins::default();
        for item in 0..2 {
            bins.item = item;
            add_half_square(&mut bins, [0, 0], 4);
        }
        assert_eq!(runs(&bins), [(0, 0..1), (0, 1..2)]);
    }
}
