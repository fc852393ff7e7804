//! A worker's tile: the planes of `abi::tile`, and clearing, loading and storing an attachment's share of them.

use super::rows::{self, FROM_IMAGE, ImageRows, PLANE_WORDS, Region, TO_IMAGE};
use crate::abi::address_of;
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, PLANE_BYTES, TILE_PIXELS, TILE_SIZE, place_in_block, word_of};
use crate::os::sixteen::{Sixteen, WithSixteen};
use crate::render::rect::Rect;
use crate::render::shading_rate::RegionRates;
use crate::resource::Surface;
use crate::routine::pixel::Planes;
use crate::settings::SETTINGS;
use std::ops::Range;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Block([u32; BLOCK_PIXELS]);

/// Pixels of a sparse attachment that have no memory.
#[derive(Clone, Copy)]
struct Hole {
    planes: Planes,
    samples: u32,
    rect: Rect,
}

#[derive(Default)]
pub struct Tile {
    blocks: Vec<Block>,
    /// The first pixel, in the framebuffer.
    pub origin: [u32; 2],
    pub layer: u32,
    /// The last layer also takes the triangles of those past it.
    pub is_in_last_layer: bool,
    pub rates: RegionRates,
    /// Whether it is stored past the caches.
    pub streams: bool,
    /// The part that is loaded and stored.
    area: Rect,
    holes: Vec<Hole>,
}

impl Tile {
    /// Moves the tile to another place. Its planes hold anything until they are cleared or loaded.
    pub fn begin(&mut self, planes: u32, origin: [u32; 2], layer: u32, area: Rect) {
        let blocks = planes as usize * PLANE_WORDS / BLOCK_PIXELS;
        if self.blocks.len() < blocks {
            self.blocks.resize(blocks, Block([0; BLOCK_PIXELS]));
        }
        self.origin = origin;
        self.layer = layer;
        self.holes.clear();
        self.area = area.intersect(self.rect_at([0; 2], [TILE_SIZE; 2]));
    }

    pub fn address(&mut self, plane: u32) -> u64 {
        address_of(self.blocks.as_mut_ptr()) + u64::from(plane * PLANE_BYTES)
    }

    /// The planes of these samples of an attachment.
    fn words_of(&mut self, planes: Planes, samples: Range<u32>) -> &mut [u32] {
        let start_of = |sample: u32| (planes.first as usize + sample as usize * planes.format.words()) * PLANE_WORDS;
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[start_of(samples.start)..start_of(samples.end)]
    }

    /// The pixels' words in each plane of an attachment.
    pub fn planes(&self, planes: Planes, samples: u32) -> impl Iterator<Item = &[u32]> {
        let all = bytemuck::cast_slice(&self.blocks).chunks(PLANE_WORDS).skip(planes.first as usize);
        all.take(samples as usize * planes.format.words()).map(|plane| &plane[..TILE_PIXELS])
    }

    /// From pixels of the tile to those of the framebuffer.
    fn rect_at(&self, corner: [u32; 2], size: [u32; 2]) -> Rect {
        let min = [0, 1].map(|axis| (self.origin[axis] + corner[axis]) as i32);
        Rect { min, max: [0, 1].map(|axis| min[axis] + size[axis] as i32) }
    }

    /// The pixels of the tile's area that lie in `rect`.
    fn region_in(&self, rect: Rect) -> Region {
        let part = self.area.intersect(rect);
        if part.is_empty() {
            return Region { columns: 0..0, rows: 0..0 };
        }
        let in_tile = |at: [i32; 2], axis: usize| (at[axis] as u32 - self.origin[axis]) as usize;
        let [columns, rows] = [0, 1].map(|axis| in_tile(part.min, axis)..in_tile(part.max, axis));
        Region { columns, rows }
    }

    pub fn clear(&mut self, planes: Planes, samples: u32, texel: [u32; 4], rect: Rect) {
        let region = self.region_in(rect);
        let is_whole = region.columns.len() * region.rows.len() == TILE_PIXELS;
        let vectors = SETTINGS.cpu.vectors();
        let words = texel[..planes.format.words()].iter().cycle();
        for (plane, &word) in self.words_of(planes, 0..samples).chunks_mut(PLANE_WORDS).zip(words) {
            if is_whole {
                vectors.run(Fill(plane, word));
            } else {
                fill_region(plane, word, &region);
            }
        }
    }

    /// Loads as many samples as the surface has.
    pub fn load(&mut self, planes: Planes, surface: &Surface) {
        self.copy::<FROM_IMAGE>(planes, surface);
    }

    /// Loads a single-sampled surface into every sample.
    pub fn load_into_all(&mut self, planes: Planes, samples: u32, surface: &Surface) {
        self.load(planes, surface);
        let (first, others) = self.words_of(planes, 0..samples).split_at_mut(planes.format.words() * PLANE_WORDS);
        for sample in others.chunks_mut(first.len()) {
            sample.copy_from_slice(first);
        }
    }

    /// Stores as many samples as the surface has.
    pub fn store(&mut self, planes: Planes, surface: &Surface) {
        self.copy::<TO_IMAGE>(planes, surface);
    }

    /// Notes where under the tile a sparse attachment has no memory.
    pub fn find_holes(&mut self, planes: Planes, surface: &Surface) {
        self.part_of(surface).for_each_piece(|[x, y, _], piece| {
            if piece.span.is_hole() {
                let rect = self.rect_at([x, y], [piece.extent[0], piece.extent[1]]);
                self.holes.push(Hole { planes, samples: surface.samples, rect });
            }
        });
    }

    pub fn has_holes(&self) -> bool {
        !self.holes.is_empty()
    }

    /// Drops what was drawn over the holes, before anything reads it.
    pub fn clear_holes(&mut self) {
        for number in 0..self.holes.len() {
            let Hole { planes, samples, rect } = self.holes[number];
            self.clear(planes, samples, [0; 4], rect);
        }
    }

    /// What lies under the tile.
    fn part_of(&self, surface: &Surface) -> Surface {
        let [left, top] = self.origin;
        surface.part([left, top, self.layer], [TILE_SIZE, TILE_SIZE, 1])
    }

    fn copy<const STORE: bool>(&mut self, planes: Planes, surface: &Surface) {
        self.part_of(surface).for_each_piece(|[x, y, _], piece| self.copy_piece::<STORE>(planes, [x, y], &piece));
    }

    /// `piece` is in plain rows, and starts at `corner` in the tile.
    fn copy_piece<const STORE: bool>(&mut self, planes: Planes, corner: [u32; 2], piece: &Surface) {
        let [width, height, layers] = piece.extent;
        if layers == 0 || (STORE && piece.span.is_hole()) {
            return;
        }
        let region = self.region_in(self.rect_at(corner, [width, height]));
        for sample in 0..piece.samples {
            let image = ImageRows {
                span: piece.span.from(piece.offset([0; 3], sample)),
                corner: corner.map(|at| at as usize),
                pitch: piece.row_pitch as usize,
                texel_bytes: piece.format.bytes as usize,
                streams: self.streams,
            };
            rows::copy::<STORE>(self.words_of(planes, sample..sample + 1), &image, &region);
        }
    }
}

/// Sets every word, with the widest stores that there are.
struct Fill<'a>(&'a mut [u32], u32);

impl WithSixteen for Fill<'_> {
    #[inline(always)]
    fn run<V: Sixteen>(self) {
        self.0.fill(self.1);
    }
}

/// All ones in some words of a block.
type BlockMask = [u32; BLOCK_PIXELS];

/// For columns and for rows, and for each number of them up to 4: the words that lie in the first so many.
const LEADING_LINES: [[BlockMask; 5]; 2] = [leading_lines(0), leading_lines(1)];

const fn leading_lines(axis: usize) -> [BlockMask; 5] {
    let mut masks = [[0; BLOCK_PIXELS]; 5];
    let mut word = 0;
    while word < BLOCK_PIXELS {
        let mut count = place_in_block(word, axis) + 1;
        while count < masks.len() {
            masks[count][word] = u32::MAX;
            count += 1;
        }
        word += 1;
    }
    masks
}

/// The words that lie in these columns or rows, of a block that starts at `first`.
fn words_in(axis: usize, lines: &Range<usize>, first: usize) -> BlockMask {
    let before = |end: usize| &LEADING_LINES[axis][end.saturating_sub(first).min(BLOCK_SIZE as usize)];
    let before_end = before(lines.end);
    let before_start = before(lines.start);
    std::array::from_fn(|word| before_end[word] & !before_start[word])
}

/// Sets the pixels of a region in a plane, a block at a time.
fn fill_region(plane: &mut [u32], word: u32, Region { columns, rows }: &Region) {
    let size = BLOCK_SIZE as usize;
    let block_starts = |lines: &Range<usize>| (lines.start / size * size..lines.end).step_by(size);
    for y in block_starts(rows) {
        let in_rows = words_in(1, rows, y);
        for x in block_starts(columns) {
            let in_columns = words_in(0, columns, x);
            for (at, old) in plane[word_of(x, y)..][..BLOCK_PIXELS].iter_mut().enumerate() {
                let inside = in_rows[at] & in_columns[at];
                *old = word & inside | *old & !inside;
            }
        }
    }
}
