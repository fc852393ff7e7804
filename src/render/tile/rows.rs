//! Moves texels between the planes of a tile and the plain rows of an image.

use super::transpose::{self, Vectors};
use crate::abi::tile::{PLANE_BYTES, QUAD_PIXELS, TILE_SIZE, word_of};
use crate::os::cpu::{CACHE_LINE_BYTES, prefetch, prefetch_to_write};
use crate::os::stores::{finish_streaming, stream};
use crate::resource::Span;
use std::ops::Range;
use wide::u32x4;

pub const PLANE_WORDS: usize = PLANE_BYTES as usize / 4;
const PREFETCH_ROWS: usize = 8;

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
    /// Whether stores should go past the caches.
    pub streams: bool,
}

/// Copies the texels of a region, unless the image lacks some. `planes` has a plane for each word of a texel.
pub fn copy<const STORE: bool>(planes: &mut [u32], image: &ImageRows, region: &Region) {
    let Region { columns, rows } = region;
    let &ImageRows { span, corner: [left, top], pitch, texel_bytes, streams } = image;
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    assert!(columns.start >= left && rows.start >= top && columns.end.max(rows.end) <= TILE_SIZE as usize);
    assert!(planes.len() >= texel_bytes.div_ceil(4) * PLANE_WORDS);
    let before_corner = top * pitch + left * texel_bytes;
    let end = (rows.end - 1) * pitch + columns.end * texel_bytes;
    let Some(corner) = span.checked(0, end - before_corner) else { return };
    let origin = Place { words: planes.as_mut_ptr(), texels: corner.wrapping_sub(before_corner), pitch };
    let has_whole_lines = [origin.texels.addr(), pitch, columns.start * texel_bytes, columns.end * texel_bytes]
        .iter()
        .all(|bytes| bytes.is_multiple_of(CACHE_LINE_BYTES));
    let streams = STORE && streams && has_whole_lines;
    let copy_region = match texel_bytes {
        1 => copy_region::<1, STORE, false>,
        2 => copy_region::<2, STORE, false>,
        4 if streams => copy_region::<4, TO_IMAGE, true>,
        4 => copy_region::<4, STORE, false>,
        8 if streams => copy_region::<8, TO_IMAGE, true>,
        8 => copy_region::<8, STORE, false>,
        12 => copy_region::<12, STORE, false>,
        16 if streams => copy_region::<16, TO_IMAGE, true>,
        16 => copy_region::<16, STORE, false>,
        _ => return,
    };
    // SAFETY: the region was just checked against the planes, and its first and last texel against the span. Rows that
    // are streamed start and end with cache lines, and `finish_streaming` follows.
    unsafe { copy_region(origin, region) };
    if streams {
        finish_streaming();
    }
}

/// One pixel, in the first plane and in the image.
#[derive(Clone, Copy)]
struct Place {
    words: *mut u32,
    texels: *mut u8,
    pitch: usize,
}

impl Place {
    /// From the first pixel of a row of a block to another pixel.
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
/// With `STREAM`, they must be as `stream` needs them.
unsafe fn copy_region<const BYTES: usize, const STORE: bool, const STREAM: bool>(
    origin: Place,
    Region { columns, rows }: &Region,
) {
    let inner_columns = aligned(columns, 4);
    let inner_rows = if inner_columns.is_empty() { 0..0 } else { aligned(rows, 2) };
    for y in inner_rows.clone().step_by(2).take(if STREAM { 0 } else { PREFETCH_ROWS / 2 }) {
        prefetch_two_rows::<BYTES, STORE>(origin.at::<BYTES>(0, y));
    }
    for y in inner_rows.clone().step_by(2) {
        if !STREAM && y + PREFETCH_ROWS < rows.end {
            prefetch_two_rows::<BYTES, STORE>(origin.at::<BYTES>(0, y + PREFETCH_ROWS));
        }
        let mut place = origin.at::<BYTES>(inner_columns.start, y);
        let mut boxes = inner_columns.len() / 4;
        while BYTES < 4 && boxes >= 2 {
            // SAFETY: both boxes lie in the region.
            unsafe { copy_four_narrow_quads::<BYTES, STORE>(place) };
            place = place.at::<BYTES>(8, 0);
            boxes -= 2;
        }
        for _ in 0..boxes {
            match BYTES {
                // SAFETY: the box lies in the region.
                4 | 8 | 16 => unsafe { copy_two_quads::<BYTES, STORE, STREAM>(place) },
                // SAFETY: as above.
                _ => unsafe { copy_box::<BYTES, STORE, 4, 2>(place) },
            }
            place = place.at::<BYTES>(4, 0);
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
fn prefetch_two_rows<const BYTES: usize, const STORE: bool>(first: Place) {
    for row in 0..2 {
        for line in 0..BYTES * TILE_SIZE as usize / CACHE_LINE_BYTES {
            let address = first.texels.wrapping_add(row * first.pitch + line * CACHE_LINE_BYTES);
            if STORE { prefetch_to_write(address) } else { prefetch(address) }
        }
    }
}

/// Moves a box of texels through local arrays, which the compiler turns into a few shuffles.
///
/// # Safety
/// The box must be at `place` on both sides, and be one run of words in a plane.
#[inline(always)]
unsafe fn copy_box<const BYTES: usize, const STORE: bool, const WIDTH: usize, const HEIGHT: usize>(place: Place) {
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

/// # Safety
/// As for `copy_box`, with 4 by 2 texels of 1, 2 or 4 words. With `STREAM`, the rows must be as `stream` needs them.
#[inline(always)]
unsafe fn copy_two_quads<const BYTES: usize, const STORE: bool, const STREAM: bool>(place: Place) {
    let words = BYTES / 4;
    let in_plane =
        |quad: usize, word: usize| place.words.wrapping_add(word * PLANE_WORDS + quad * QUAD_PIXELS).cast::<u32x4>();
    let in_row =
        |y: usize, vector: usize| place.texels.wrapping_add(y * place.pitch).cast::<u32x4>().wrapping_add(vector);
    let mut vectors: Vectors = Default::default();
    for (half, vectors) in vectors.iter_mut().enumerate() {
        for (number, vector) in vectors[..words].iter_mut().enumerate() {
            // SAFETY: the caller vouches for the box.
            *vector = unsafe { if STORE { in_plane(half, number) } else { in_row(half, number) }.read_unaligned() };
        }
    }
    let vectors = if STORE { transpose::to_rows(words, vectors) } else { transpose::to_quads(words, vectors) };
    for (half, vectors) in vectors.iter().enumerate() {
        for (number, &vector) in vectors[..words].iter().enumerate() {
            let target = if STORE { in_row(half, number) } else { in_plane(half, number) };
            // SAFETY: as above.
            unsafe { if STREAM { stream(target, vector) } else { target.write_unaligned(vector) } };
        }
    }
}

/// # Safety
/// As for `copy_box`, with two boxes of 4 by 2 texels side by side. A texel has one or two bytes.
#[inline(always)]
unsafe fn copy_four_narrow_quads<const BYTES: usize, const STORE: bool>(place: Place) {
    let in_plane = |quad: usize| place.at::<BYTES>(2 * quad, 0).words.cast::<u32x4>();
    let in_row = |y: usize| place.at::<BYTES>(0, y).texels;
    let mut rows = [u32x4::default(); 2];
    if STORE {
        // SAFETY: the caller vouches for the boxes.
        rows = transpose::to_narrow_rows(BYTES, std::array::from_fn(|quad| unsafe { in_plane(quad).read_unaligned() }));
    }
    for (y, row) in rows.iter_mut().enumerate() {
        let vector = std::ptr::from_mut(row).cast::<u8>();
        let [source, target] = if STORE { [vector, in_row(y)] } else { [in_row(y), vector] };
        // SAFETY: as above, and eight texels fit in a vector.
        unsafe { target.copy_from_nonoverlapping(source, 8 * BYTES.min(2)) };
    }
    if !STORE {
        for (quad, words) in transpose::from_narrow_rows(BYTES, rows).into_iter().enumerate() {
            // SAFETY: as above.
            unsafe { in_plane(quad).write_unaligned(words) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texels_of_each_size_reach_their_words_and_come_back_and_nothing_else_changes() {
        const SIDE: usize = TILE_SIZE as usize;
        let region = Region { columns: 3..49, rows: 1..6 };
        for texel_bytes in [1, 2, 4, 8, 12, 16] {
            let pitch = SIDE * texel_bytes;
            let is_inside =
                |at: usize| region.columns.contains(&(at % pitch / texel_bytes)) && region.rows.contains(&(at / pitch));
            let original: Vec<u8> = (0..SIDE * pitch).map(|at| (at * 7 % 251) as u8).collect();
            let memory = crate::resource::DeviceMemory::new(original.len() as u64).unwrap();
            memory.bytes().write_bytes(&original);
            // SAFETY: the memory outlives the span.
            let span = unsafe { memory.bytes().detach() };
            let image = ImageRows { span, corner: [0; 2], pitch, texel_bytes, streams: false };

            let mut planes = vec![u32::MAX; 4 * PLANE_WORDS];
            copy::<FROM_IMAGE>(&mut planes, &image, &region);
            for at in (0..original.len()).step_by(texel_bytes.min(4)) {
                let mut bytes = [0; 4];
                bytes[..texel_bytes.min(4)].copy_from_slice(&original[at..][..texel_bytes.min(4)]);
                let word = at % texel_bytes / 4 * PLANE_WORDS + word_of(at % pitch / texel_bytes, at / pitch);
                assert_eq!(planes[word], if is_inside(at) { u32::from_le_bytes(bytes) } else { u32::MAX });
                // What a word has beyond its texel must not show.
                planes[word] |= u32::MAX.unbounded_shl(8 * texel_bytes as u32);
            }

            memory.bytes().fill(&[0xee]);
            copy::<TO_IMAGE>(&mut planes, &image, &region);
            let mut stored = vec![0; original.len()];
            memory.bytes().read_bytes(&mut stored);
            assert!((0..stored.len()).all(|at| stored[at] == if is_inside(at) { original[at] } else { 0xee }));
        }
    }
}
