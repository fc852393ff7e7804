//! Arithmetic on points of the screen, in subpixels.

/// From this doubled area on, a triangle's blocks go to the routine for blocks.
pub const MIN_BLOCK_AREA: i64 = 2 * 128 * 256 * 256;

/// `array::from_fn` is not always inlined, and here that matters.
#[inline(always)]
pub fn pair<T>(element: impl Fn(usize) -> T) -> [T; 2] {
    [element(0), element(1)]
}

#[inline(always)]
pub fn triple<T>(element: impl Fn(usize) -> T) -> [T; 3] {
    [element(0), element(1), element(2)]
}

/// From the lowest.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// To the nearest subpixel, ties to even. The standard library would call a function for it on the oldest CPUs.
#[inline(always)]
pub fn snap([x, y]: [f32; 2]) -> [i32; 2] {
    let [x, y, ..] = wide::f32x4::from([x, y, 0.0, 0.0]).round_int().to_array();
    [x, y]
}

/// Positive if the corners run clockwise on the screen.
#[inline]
pub fn twice_area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(c[0] - a[0]) * i64::from(b[1] - a[1])
}

/// From its start to its end. What it bounds lies to its right, as a clockwise triangle does.
pub type Edge = [[i32; 2]; 2];

#[inline(always)]
pub fn sides_of([a, b, c]: [[i32; 2]; 3]) -> [Edge; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Whether no edge has all of a square of pixels outside it.
#[inline]
pub fn may_cover(edges: [Edge; 3], origin: [u32; 2], size: u32) -> bool {
    edges.into_iter().all(|[from, to]| {
        let inwards = [from[1] > to[1], to[0] > from[0]];
        twice_area([from, to, pair(|axis| 256 * (origin[axis] + if inwards[axis] { size } else { 0 }) as i32)]) >= 0
    })
}

/// Whether all of a box of points, with both ends in it, lies inside a clockwise triangle and on none of its edges.
pub fn covers_all(corners: [[i32; 2]; 3], first: [i32; 2], last: [i32; 2]) -> bool {
    sides_of(corners).into_iter().all(|[from, to]| {
        let inwards = [from[1] > to[1], to[0] > from[0]];
        twice_area([from, to, pair(|axis| if inwards[axis] { first[axis] } else { last[axis] })]) > 0
    })
}
