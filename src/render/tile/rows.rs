//! Moves texels between the planes of a tile and the plain rows of an image.

use crate::abi::tile::{PLANE_BYTES, TILE_SIZE, word_of};
use crate::os::cpu::prefetch;
use crate::resource::Span;
use std::ops::Range;

pub const PLANE_WORDS: usize = PLANE_BYTES as usize / 4;
const PREFETCH_ROWS: usize = 8;
const CACHE_LINE: usize = 64;

/// Values for `STORE`.
pub const TO_IMAGE: bool = true;
pub const FROM_IMAGE: bool = false;

/// Pixels of a tile.
pub struct Region {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

/// Texels of an image that lie under a tile.
pub struct ImageRows {
    pub span: Span,
    /// Where in the tile the span's first texel is.
    pub corner: [usize; 2],
    pub pitch: usize,
    pub texel_bytes: usize,
}

/// Copies the texels of a region, unless the image lacks some. `planes` has a plane for each word of a texel.
pub fn copy<const STORE: bool>(planes: &mut [u32], image: &ImageRows, region: &Region) {
    let Region { columns, rows } = region;
    let &ImageRows { span, corner: [left, top], pitch, texel_bytes } = image;
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    assert!(columns.start >= left && rows.start >= top && columns.end.max(rows.end) <= TILE_SIZE as usize);
    assert!(planes.len() >= texel_bytes.div_ceil(4) * PLANE_WORDS);
    let before_corner = top * pitch + left * texel_bytes;
    let end = (rows.end - 1) * pitch + columns.end * texel_bytes;
    let Some(corner) = span.checked(0, end - before_corner) else { return };
    let copy_region = match texel_bytes {
        1 => copy_region::<1, STORE>,
        2 => copy_region::<2, STORE>,
        4 => copy_region::<4, STORE>,
        8 => copy_region::<8, STORE>,
        12 => copy_region::<12, STORE>,
        16 => copy_region::<16, STORE>,
        _ => return,
    };
    let origin = Place { words: planes.as_mut_ptr(), texels: corner.wrapping_sub(before_corner), pitch };
    // SAFETY: the region was just checked against the planes, and its first and last texel against the span.
    unsafe { copy_region(origin, region) };
}

/// One pixel, in the first plane and in the image.
#[derive(Clone, Copy)]
struct Place {
    words: *mut u32,
    texels: *mut u8,
    pitch: usize,
}

impl Place {
    /// From the tile's first pixel to another.
    #[inline(always)]
    fn at<const BYTES: usize>(self, x: usize, y: usize) -> Place {
        let words = self.words.wrapping_add(word_of(x, y));
        Place { words, texels: self.texels.wrapping_add(y * self.pitch + x * BYTES), ..self }
    }
}

/// The part of a range between multiples of `step`. It may end before it starts.
fn aligned(range: &Range<usize>, step: usize) -> Range<usize> {
    range.start.next_multiple_of(step)..range.end / step * step
}

/// Goes by boxes of 4 by 2 texels, and by single texels at the borders.
///
/// # Safety
/// From `origin`, the planes must have the words of a texel of `BYTES` bytes, and the image the region's texels.
unsafe fn copy_region<const BYTES: usize, const STORE: bool>(origin: Place, Region { columns, rows }: &Region) {
    let inner_columns = aligned(columns, 4);
    let inner_rows = if inner_columns.is_empty() { 0..0 } else { aligned(rows, 2) };
    for y in inner_rows.clone().step_by(2) {
        prefetch_two_rows::<BYTES>(origin.at::<BYTES>(0, y + PREFETCH_ROWS));
        for x in inner_columns.clone().step_by(4) {
            // SAFETY: the box lies in the region.
            unsafe { copy_box::<BYTES, STORE, 4, 2>(origin.at::<BYTES>(x, y)) };
        }
    }
    if inner_columns == *columns && inner_rows == *rows {
        return;
    }
    for y in rows.clone() {
        let done = if inner_rows.contains(&y) { inner_columns.clone() } else { columns.end..columns.end };
        for x in (columns.start..done.start).chain(done.end..columns.end) {
            // SAFETY: the texel lies in the region.
            unsafe { copy_box::<BYTES, STORE, 1, 1>(origin.at::<BYTES>(x, y)) };
        }
    }
}

/// A tile's rows are too short and too far apart for the CPU to see them coming.
#[inline(always)]
fn prefetch_two_rows<const BYTES: usize>(first: Place) {
    for row in 0..2 {
        for line in 0..BYTES * TILE_SIZE as usize / CACHE_LINE {
            prefetch(first.texels.wrapping_add(row * first.pitch + line * CACHE_LINE));
        }
    }
}

/// Moves a box of texels through local arrays, which the compiler turns into a few shuffles.
///
/// # Safety
/// The box must be at `place` on both sides, and be one run of words in a plane.
#[inline(always)]
unsafe fn copy_box<const BYTES: usize, const STORE: bool, const WIDTH: usize, const HEIGHT: usize>(place: Place) {
    if BYTES == 4 && WIDTH == 4 {
        // SAFETY: the caller's promise is passed on.
        return unsafe { copy_two_quads_of_words::<STORE>(place) };
    }
    let row = |y: usize| place.texels.wrapping_add(y * place.pitch).cast::<[[u8; BYTES]; WIDTH]>();
    let plane = |word: usize| place.words.wrapping_add(word * PLANE_WORDS).cast::<[[u32; WIDTH]; HEIGHT]>();
    let used_bytes = BYTES.min(4);
    if STORE {
        let mut texels = [[[0; BYTES]; WIDTH]; HEIGHT];
        for word in 0..BYTES.div_ceil(4) {
            // SAFETY: the caller vouches for the box.
            let words = unsafe { plane(word).read() };
            for pixel in 0..WIDTH * HEIGHT {
                let [x, y] = [pixel % WIDTH, pixel / WIDTH];
                let bytes = words.as_flattened()[word_of(x, y)].to_le_bytes();
                texels[y][x][4 * word..][..used_bytes].copy_from_slice(&bytes[..used_bytes]);
            }
        }
        for (y, texels) in texels.into_iter().enumerate() {
            // SAFETY: as above.
            unsafe { row(y).write_unaligned(texels) };
        }
    } else {
        // SAFETY: as above.
        let texels: [_; HEIGHT] = std::array::from_fn(|y| unsafe { row(y).read_unaligned() });
        for word in 0..BYTES.div_ceil(4) {
            let mut words = [[0; WIDTH]; HEIGHT];
            for pixel in 0..WIDTH * HEIGHT {
                let [x, y] = [pixel % WIDTH, pixel / WIDTH];
                let mut bytes = [0; 4];
                bytes[..used_bytes].copy_from_slice(&texels[y][x][4 * word..][..used_bytes]);
                words.as_flattened_mut()[word_of(x, y)] = u32::from_le_bytes(bytes);
            }
            // SAFETY: as above.
            unsafe { plane(word).write(words) };
        }
    }
}

/// Taken as pairs of texels, two rows and two quads are each other's transpose.
///
/// # Safety
/// As for `copy_box`, with 4 by 2 texels of one word.
#[inline(always)]
unsafe fn copy_two_quads_of_words<const STORE: bool>(place: Place) {
    let rows = [place.texels.cast::<[u64; 2]>(), place.texels.wrapping_add(place.pitch).cast()];
    let quads = [place.words.cast::<[u64; 2]>(), place.words.wrapping_add(4).cast()];
    let (from, to) = if STORE { (quads, rows) } else { (rows, quads) };
    // SAFETY: the caller vouches for the box.
    unsafe {
        let [a, b] = from[0].read_unaligned();
        let [c, d] = from[1].read_unaligned();
        to[0].write_unaligned([a, c]);
        to[1].write_unaligned([b, d]);
    }
}
