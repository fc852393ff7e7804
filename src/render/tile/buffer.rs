//! A worker's tile, and moving it to and from the rows of an image.

use crate::os::cpu::prefetch;
use crate::render::rect::Rect;
use crate::resource::Surface;
use crate::routine::pixel::{PLANE_BYTES, Planes, TILE_SIZE};
use crate::runtime::address_of;
use std::ops::Range;

const PLANE_WORDS: usize = PLANE_BYTES as usize / 4;
const PREFETCH_ROWS: usize = 8;
const SIZE: usize = TILE_SIZE as usize;

/// Which word of a plane a pixel is.
#[inline]
pub fn word_of(x: usize, y: usize) -> usize {
    (y / 4 * SIZE + (x & !3)) * 4 + (y & 2) * 4 + (x & 2) * 2 + (y & 1) * 2 + (x & 1)
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Block([u32; 16]);

#[derive(Default)]
pub struct Tile {
    blocks: Vec<Block>,
    pub origin: [u32; 2],
    pub layer: u32,
    /// The last layer also takes the triangles of those past it.
    pub is_in_last_layer: bool,
    /// The part that is loaded and stored.
    pub area: Rect,
}

impl Tile {
    pub fn begin(&mut self, planes: u32, (origin, layer): ([u32; 2], u32), area: Rect) {
        let blocks = planes as usize * PLANE_WORDS / 16;
        if self.blocks.len() < blocks {
            self.blocks.resize(blocks, Block([0; 16]));
        }
        let whole = Rect { min: origin.map(|at| at as i32), max: origin.map(|at| (at + TILE_SIZE) as i32) };
        (self.origin, self.layer, self.area) = (origin, layer, area.intersect(whole));
    }

    pub fn address(&mut self, plane: u32) -> u64 {
        address_of(self.blocks.as_mut_ptr()) + u64::from(plane * PLANE_BYTES)
    }

    fn planes(&mut self, first: u32, count: usize) -> &mut [u32] {
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[first as usize * PLANE_WORDS..][..count * PLANE_WORDS]
    }

    /// The columns and rows of the tile that lie in `rect`.
    fn ranges(&self, rect: Rect) -> [Range<usize>; 2] {
        let part = self.area.intersect(rect);
        [0, 1].map(|axis| {
            if part.is_empty() {
                0..0
            } else {
                (part.min[axis] as u32 - self.origin[axis]) as usize
                    ..(part.max[axis] as u32 - self.origin[axis]) as usize
            }
        })
    }

    pub fn clear(&mut self, planes: Planes, samples: u32, words: [u32; 4], rect: Rect) {
        let [columns, rows] = self.ranges(rect);
        let count = planes.format.words();
        for (number, plane) in self.planes(planes.first, samples as usize * count).chunks_mut(PLANE_WORDS).enumerate() {
            let word = words[number % count];
            if columns.len() == SIZE && rows.len() == SIZE {
                plane.fill(word);
            } else {
                fill_box(plane, word, &columns, &rows);
            }
        }
    }

    /// Loads a single-sampled surface into every sample.
    pub fn spread(&mut self, planes: Planes, samples: u32, surface: &Surface) {
        self.transfer::<false>(planes, surface);
        let words = planes.format.words();
        let (first, others) = self.planes(planes.first, samples as usize * words).split_at_mut(words * PLANE_WORDS);
        others.chunks_mut(first.len()).for_each(|sample| sample.copy_from_slice(first));
    }

    /// Copies all the samples that the surface has: to it if `STORE` is set, and else from it.
    pub fn transfer<const STORE: bool>(&mut self, planes: Planes, surface: &Surface) {
        let [left, top] = self.origin;
        let own = surface.part([left, top, self.layer], [TILE_SIZE, TILE_SIZE, 1]);
        own.for_each_piece(|[x, y, _], piece| self.transfer_piece::<STORE>(planes, [x, y], &piece));
    }

    /// `corner` is where in the tile the piece starts.
    fn transfer_piece<const STORE: bool>(&mut self, planes: Planes, corner: [u32; 2], piece: &Surface) {
        let min = [0, 1].map(|axis| (self.origin[axis] + corner[axis]) as i32);
        let [columns, rows] = self.ranges(Rect { min, max: [0, 1].map(|axis| min[axis] + piece.extent[axis] as i32) });
        let (bytes, pitch, words) = (piece.format.bytes as usize, piece.row_pitch as usize, planes.format.words());
        let before = corner[1] as usize * pitch + corner[0] as usize * bytes;
        for sample in (0..piece.samples).filter(|_| piece.extent[2] != 0 && !rows.is_empty()) {
            let length = (rows.end - 1) * pitch + columns.end * bytes - before;
            let Some(start) = piece.span.checked(piece.offset([0; 3], sample) as usize, length) else { continue };
            let copy = match bytes {
                1 => copy::<1, STORE>,
                2 => copy::<2, STORE>,
                4 => copy::<4, STORE>,
                8 => copy::<8, STORE>,
                _ => copy::<16, STORE>,
            };
            // SAFETY: the ranges lie in the tile and start in the piece, and their last texel was just checked.
            unsafe {
                copy(
                    self.planes(planes.first + sample * words as u32, words).as_mut_ptr(),
                    start.wrapping_sub(before),
                    pitch,
                    &columns,
                    &rows,
                )
            };
        }
    }
}

/// For columns and for rows, and for each number of them up to 4: all ones in the words of a block that lie in the first
/// so many.
const LEADING: [[[u32; 16]; 5]; 2] = {
    let mut masks = [[[0; 16]; 5]; 2];
    let mut entry = 0;
    while entry < 2 * 5 * 16 {
        let (axis, count, word) = (entry / 80, entry / 16 % 5, entry % 16);
        let along = (word >> axis & 1) + 2 * (word >> (2 + axis) & 1);
        masks[axis][count][word] = if along < count { u32::MAX } else { 0 };
        entry += 1;
    }
    masks
};

/// Sets the pixels of a plane in these columns and rows, a block at a time.
fn fill_box(plane: &mut [u32], word: u32, columns: &Range<usize>, rows: &Range<usize>) {
    let mask = |axis: usize, range: &Range<usize>, first: usize| -> [u32; 16] {
        let before = |end: usize| &LEADING[axis][end.saturating_sub(first).min(4)];
        let (before_end, before_start) = (before(range.end), before(range.start));
        std::array::from_fn(|at| before_end[at] & !before_start[at])
    };
    for y in (rows.start & !3..rows.end).step_by(4) {
        let in_rows = mask(1, rows, y);
        for x in (columns.start & !3..columns.end).step_by(4) {
            let in_columns = mask(0, columns, x);
            for (at, old) in plane[word_of(x, y)..][..16].iter_mut().enumerate() {
                *old ^= (*old ^ word) & in_rows[at] & in_columns[at];
            }
        }
    }
}

/// A tile's rows are too short and too far apart for the CPU to see them coming.
#[inline(always)]
fn prefetch_rows<const BYTES: usize>(first: *const u8, pitch: usize) {
    (0..2 * BYTES).for_each(|line| prefetch(first.wrapping_add(line / BYTES * pitch + line % BYTES * 64)));
}

/// # Safety
/// `planes` must have the words of a texel of `BYTES` bytes, and `image` the texels of these columns and rows.
unsafe fn copy<const BYTES: usize, const STORE: bool>(
    planes: *mut u32,
    image: *mut u8,
    pitch: usize,
    columns: &Range<usize>,
    rows: &Range<usize>,
) {
    // Moves a box of texels through local arrays, which the compiler turns into a few shuffles for a box of 4 by 2.
    #[inline(always)]
    unsafe fn part<const BYTES: usize, const STORE: bool, const WIDTH: usize, const HEIGHT: usize>(
        planes: *mut u32,
        image: *mut u8,
        pitch: usize,
    ) {
        if BYTES == 4 && WIDTH == 4 {
            // SAFETY: the caller vouches for the box at both addresses.
            return unsafe {
                let (rows, quads) = ([image.cast(), image.add(pitch).cast()], [planes.cast(), planes.add(4).cast()]);
                let (from, to): ([*mut [u64; 2]; 2], [*mut [u64; 2]; 2]) =
                    if STORE { (quads, rows) } else { (rows, quads) };
                let ([a, b], [c, d]) = (from[0].read_unaligned(), from[1].read_unaligned());
                to[0].write_unaligned([a, c]);
                to[1].write_unaligned([b, d]);
            };
        }
        let size = BYTES.min(4);
        // SAFETY: the caller vouches for the box at both addresses.
        unsafe {
            let row = |y: usize| image.add(y * pitch).cast::<[[u8; BYTES]; WIDTH]>();
            let plane = |word: usize| planes.add(word * PLANE_WORDS).cast::<[[u32; WIDTH]; HEIGHT]>();
            let mut texels: [_; HEIGHT] =
                std::array::from_fn(|y| if STORE { [[0; BYTES]; WIDTH] } else { row(y).read_unaligned() });
            for word in 0..BYTES.div_ceil(4) {
                let mut words = if STORE { plane(word).read() } else { [[0; WIDTH]; HEIGHT] };
                for at in 0..WIDTH * HEIGHT {
                    let (x, y) = (at % WIDTH, at / WIDTH);
                    let (texel, stored) =
                        (&mut texels[y][x][4 * word..][..size], &mut words.as_flattened_mut()[word_of(x, y)]);
                    let mut bytes = stored.to_le_bytes();
                    if STORE {
                        texel.copy_from_slice(&bytes[..size])
                    } else {
                        bytes[..size].copy_from_slice(texel)
                    }
                    *stored = u32::from_le_bytes(bytes);
                }
                if !STORE {
                    plane(word).write(words);
                }
            }
            (0..HEIGHT).filter(|_| STORE).for_each(|y| row(y).write_unaligned(texels[y]));
        }
    }
    let inner = |range: &Range<usize>, step: usize| {
        range.start.next_multiple_of(step).min(range.end)..(range.end / step * step).max(range.start)
    };
    let (inner_columns, inner_rows) = (inner(columns, 4), inner(rows, 2));
    let at = |x: usize, y: usize| (planes.wrapping_add(word_of(x, y)), image.wrapping_add(y * pitch + x * BYTES));
    for y in inner_rows.clone().step_by(2) {
        prefetch_rows::<BYTES>(image.wrapping_add((y + PREFETCH_ROWS) * pitch), pitch);
        for (words, texels) in inner_columns.clone().step_by(4).map(|x| at(x, y)) {
            // SAFETY: the box lies within the columns and rows.
            unsafe { part::<BYTES, STORE, 4, 2>(words, texels, pitch) };
        }
    }
    for y in rows.clone().filter(|y| inner_columns != *columns || !inner_rows.contains(y)) {
        let done = if inner_rows.contains(&y) && !inner_columns.is_empty() {
            inner_columns.clone()
        } else {
            columns.end..columns.end
        };
        for (words, texels) in (columns.start..done.start).chain(done.end..columns.end).map(|x| at(x, y)) {
            // SAFETY: as above.
            unsafe { part::<BYTES, STORE, 1, 1>(words, texels, pitch) };
        }
    }
}
