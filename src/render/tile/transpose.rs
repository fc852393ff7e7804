//! Between the planes of quads side by side and the two rows of texels that they are.

use bytemuck::cast;
use wide::{i16x8, i32x8, u8x16, u32x4};

/// Four of the eight words of two vectors. The compiler makes one shuffle of it.
#[inline(always)]
fn pick(first: u32x4, second: u32x4, [a, b, c, d]: [usize; 4]) -> u32x4 {
    let words = [first.to_array(), second.to_array()];
    let word = |number: usize| words[number / 4][number % 4];
    u32x4::new([word(a), word(b), word(c), word(d)])
}

/// The first halves of two vectors, and their second halves. It undoes itself.
#[inline(always)]
fn swap_halves([first, second]: [u32x4; 2]) -> [u32x4; 2] {
    [pick(first, second, [0, 1, 4, 5]), pick(first, second, [2, 3, 6, 7])]
}

#[inline(always)]
fn weave([first, second]: [u32x4; 2]) -> [u32x4; 2] {
    [pick(first, second, [0, 4, 1, 5]), pick(first, second, [2, 6, 3, 7])]
}

#[inline(always)]
fn unweave([first, second]: [u32x4; 2]) -> [u32x4; 2] {
    [pick(first, second, [0, 2, 4, 6]), pick(first, second, [1, 3, 5, 7])]
}

#[inline(always)]
fn transpose([a, b, c, d]: [u32x4; 4]) -> [u32x4; 4] {
    let ([ab_low, ab_high], [cd_low, cd_high]) = (weave([a, b]), weave([c, d]));
    let ([first, second], [third, fourth]) = (swap_halves([ab_low, cd_low]), swap_halves([ab_high, cd_high]));
    [first, second, third, fourth]
}

/// For each of two quads, a vector from each plane. Or for each of two rows, the vectors of its four texels. A texel of
/// fewer than four words leaves the last ones unused.
pub type Vectors = [[u32x4; 4]; 2];

/// `words` is 1, 2 or 4.
#[inline(always)]
pub fn to_rows(words: usize, [left, right]: Vectors) -> Vectors {
    match words {
        1 => {
            let [upper, lower] = swap_halves([left[0], right[0]]);
            [[upper; 4], [lower; 4]]
        }
        2 => {
            let (left, right) = (weave([left[0], left[1]]), weave([right[0], right[1]]));
            [[left[0], right[0], left[0], right[0]], [left[1], right[1], left[1], right[1]]]
        }
        _ => {
            let (left, right) = (transpose(left), transpose(right));
            [[left[0], left[1], right[0], right[1]], [left[2], left[3], right[2], right[3]]]
        }
    }
}

#[inline(always)]
pub fn to_quads(words: usize, [upper, lower]: Vectors) -> Vectors {
    match words {
        1 => to_rows(words, [upper, lower]),
        2 => {
            let (left, right) = (unweave([upper[0], lower[0]]), unweave([upper[1], lower[1]]));
            [[left[0], left[1], left[0], left[1]], [right[0], right[1], right[0], right[1]]]
        }
        _ => [transpose([upper[0], upper[1], lower[0], lower[1]]), transpose([upper[2], upper[3], lower[2], lower[3]])],
    }
}

/// For four quads with texels of one or two bytes. Each row starts with its eight texels.
#[inline(always)]
pub fn to_narrow_rows(bytes: usize, [a, b, c, d]: [u32x4; 4]) -> [u32x4; 2] {
    let halves = |quads: [u32x4; 2]| cast(i16x8::from_i32x8_truncate(cast(quads)));
    let [upper, lower] = unweave([halves([a, b]), halves([c, d])]);
    let low_bytes = |row: u32x4| cast::<_, i16x8>(row) & i16x8::splat(0xff);
    let narrowed = |row: u32x4| cast(u8x16::narrow_i16x8(low_bytes(row), low_bytes(row)));
    if bytes == 1 { [narrowed(upper), narrowed(lower)] } else { [upper, lower] }
}

#[inline(always)]
pub fn from_narrow_rows(bytes: usize, [upper, lower]: [u32x4; 2]) -> [u32x4; 4] {
    let widened = |row: u32x4| cast(i16x8::from_u8x16_low(cast(row)));
    let [left, right] = weave(if bytes == 1 { [widened(upper), widened(lower)] } else { [upper, lower] });
    cast([i32x8::from_u16x8(cast(left)), i32x8::from_u16x8(cast(right))])
}
