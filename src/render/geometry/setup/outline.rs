//! Points and lines, as the triangles of their outline. A Bresenham line is one ribbon: see `CoverageKey`.

use super::{Placed, Setup, area_of};
use crate::abi::vertex::{SUBPIXEL_BITS, SUBPIXELS};
use crate::render::constants::{MAX_WIDTH, MIN_WIDTH};
use crate::render::plane::{pair, snap};
use crate::render::rect::Rect;

/// In subpixels.
const HALF_PIXEL: i32 = SUBPIXELS as i32 / 2;
const STIPPLE_BITS: f32 = 16.0;

/// The parallelogram that a line covers, in subpixels.
#[derive(Clone, Copy)]
struct Outline {
    /// The middle of each short side.
    ends: [[i32; 2]; 2],
    /// From there to one long side. In a ribbon it is the one that makes the corners run clockwise.
    across: [i32; 2],
}

/// What the pixel routine is told of a line that is stippled or smooth, in pixels.
#[derive(Clone, Copy)]
struct Measures {
    /// The stipple counter at each short side, from the line's first pixel.
    counts: [f32; 2],
    /// How far the line moves the counter on.
    length: f32,
    /// From its middle to a long side.
    reach: f32,
}

/// Turns x and y into the major and the minor axis of a line, or back.
#[inline(always)]
fn turned([first, second]: [i32; 2], is_steep: bool) -> [i32; 2] {
    if is_steep { [second, first] } else { [first, second] }
}

/// The diamond-exit rule: a line that starts in a pixel's diamond covers the pixel, and one that ends there does not.
/// Either way, the end counts as lying just before the pixel's centre. Returns how far along the major axis it moves.
#[inline(always)]
fn diamond_shift(end: [i32; 2], direction: i32) -> i32 {
    let [major, minor] = pair(|axis| end[axis].rem_euclid(2 * HALF_PIXEL) - HALF_PIXEL);
    let is_inside = major.abs() + minor.abs() < HALF_PIXEL;
    if is_inside & (major * direction >= 0) { -major - direction } else { 0 }
}

impl Outline {
    /// `side` is -1 or 1.
    #[inline(always)]
    fn corner(self, end: usize, side: i32) -> [i32; 2] {
        pair(|axis| self.ends[end][axis] + side * self.across[axis])
    }

    /// The corners of the box around it.
    #[inline(always)]
    fn extremes(self) -> [[i32; 2]; 2] {
        let [start, end] = self.ends;
        let least = pair(|axis| start[axis].min(end[axis]) - self.across[axis].abs());
        [least, pair(|axis| start[axis].max(end[axis]) + self.across[axis].abs())]
    }
}

/// A Bresenham line. Its short sides follow the minor axis.
#[derive(Clone, Copy)]
struct Ribbon {
    outline: Outline,
    is_steep: bool,
    /// Where the short sides are along the major axis, counted in the line's direction.
    stretch: [i32; 2],
}

impl Ribbon {
    /// Nothing, if the line does not leave a pixel's diamond.
    #[inline(always)]
    fn new([from, to]: [[i32; 2]; 2], width: f32) -> Option<Ribbon> {
        let is_steep = to[1].abs_diff(from[1]) > to[0].abs_diff(from[0]);
        let ends = [turned(from, is_steep), turned(to, is_steep)];
        let [run, rise] = pair(|axis| ends[1][axis] - ends[0][axis]);
        let direction = run.signum();
        let half_width = (width + 0.5) as i32 * HALF_PIXEL;
        // A wide line follows the thin one along its first row or column.
        let moves = pair(|end| diamond_shift([ends[end][0], ends[end][1] - (half_width - HALF_PIXEL)], direction));
        let rises = snap(pair(|end| rise as f32 / run as f32 * moves[end] as f32));
        let stretch = pair(|end| (ends[end][0] + moves[end]) * direction);
        // Turning the axes mirrors the picture, and so changes the side.
        let clockwise_side = if is_steep { direction } else { -direction };
        let outline = Outline {
            ends: pair(|end| turned([ends[end][0] + moves[end], ends[end][1] + rises[end]], is_steep)),
            across: turned([0, clockwise_side * half_width], is_steep),
        };
        (stretch[0] < stretch[1]).then_some(Ribbon { outline, is_steep, stretch })
    }

    /// Centres on the right or lower short side are left out, as they are on such an edge of a triangle.
    #[inline(always)]
    fn extremes(self) -> [[i32; 2]; 2] {
        let [least, most] = self.outline.extremes();
        [least, pair(|axis| most[axis] - turned([1, 0], self.is_steep)[axis])]
    }

    /// It counts the centres of pixels, and not its length.
    fn measures(self, width: f32) -> Measures {
        let [start, end] = self.stretch.map(|subpixels| subpixels as f32 / SUBPIXELS);
        let [first_pixel, end_pixel] = [start, end].map(|at| (at - 0.5).ceil());
        let counts = [start - first_pixel, end - first_pixel];
        Measures { counts, length: end_pixel - first_pixel, reach: width / 2.0 }
    }
}

impl Setup<'_> {
    /// A copy of a vertex at another place.
    #[inline(always)]
    fn moved(&mut self, vertex: Placed, to: [i32; 2]) -> Placed {
        let record = self.bins.duplicate(vertex.record, self.state.rasterization.words.count);
        self.put(record, to)
    }

    /// The corners come in the order of a strip.
    #[inline(always)]
    fn quadrilateral(&mut self, [a, b, c, d]: [Placed; 4]) {
        self.emit([a, b, c], area_of([a, b, c]), self.bounds);
        self.emit([b, c, d], area_of([b, c, d]), self.bounds);
    }

    #[inline(always)]
    fn corner_of_point(&mut self, centre: Placed, radius: i32, point_coord: [i32; 2]) -> Placed {
        let corner = self.moved(centre, pair(|axis| centre.at[axis] + (2 * point_coord[axis] - 1) * radius));
        for (word, value) in self.state.rasterization.words.point_coord.into_iter().zip(point_coord) {
            let Some(word) = word else { continue };
            self.bins.set(corner.record, word, (value as f32).to_bits());
        }
        corner
    }

    #[inline]
    pub(super) fn point(&mut self, centre: Placed, size: f32) {
        let rasterization = self.state.rasterization;
        let size = if size >= MIN_WIDTH { size.min(MAX_WIDTH) } else { MIN_WIDTH };
        let [radius, _] = snap([size * SUBPIXELS / 2.0; 2]);
        let first = self.corner_of_point(centre, radius, [0, 0]);
        if rasterization.is_multisampled {
            let right = self.corner_of_point(centre, radius, [1, 0]);
            let below = self.corner_of_point(centre, radius, [0, 1]);
            let last = self.corner_of_point(centre, radius, [1, 1]);
            return self.quadrilateral([first, right, below, last]);
        }
        // With one sample, the square is a box of whole pixels, cut from a triangle that contains it.
        let corners =
            [first, self.corner_of_point(centre, radius, [2, 0]), self.corner_of_point(centre, radius, [0, 2])];
        let square =
            Rect { min: [0; 2], max: pair(|axis| (centre.at[axis] + radius + HALF_PIXEL - 1) >> SUBPIXEL_BITS) };
        self.emit(corners, area_of(corners), self.bounds.intersect(square));
    }

    #[inline]
    pub(super) fn line(&mut self, from: Placed, to: Placed) {
        if from.at == to.at {
            return;
        }
        if self.state.rasterization.lines.is_bresenham { self.ribbon([from, to]) } else { self.rectangle([from, to]) }
    }

    #[inline(always)]
    fn ribbon(&mut self, vertices: [Placed; 2]) {
        let width = self.state.constants.pixel.line_width;
        let Some(ribbon) = Ribbon::new(pair(|end| vertices[end].at), width) else { return };
        let outline = ribbon.outline;
        let [least, most] = ribbon.extremes();
        let pixels = self.pixels_between(least, most, self.bounds);
        if pixels.is_none() && !self.state.rasterization.lines.stipples {
            return;
        }
        let [a, b] = self.short_side(vertices[0], outline, 0);
        let c = self.moved(vertices[1], outline.corner(1, -1));
        if let Some(first_word) = self.state.rasterization.words.first_of_line {
            self.measure(&[a.record, b.record, c.record], first_word, ribbon.measures(width));
        }
        let Some(pixels) = pixels else { return };
        let edges = || Some([[a.at, b.at], [b.at, outline.corner(1, 1)], [c.at, a.at]]);
        self.bin([a.record, b.record, c.record], area_of([a, b, c]), pixels, edges);
    }

    #[inline(always)]
    fn rectangle(&mut self, vertices: [Placed; 2]) {
        let lines = self.state.rasterization.lines;
        // A smooth line reaches every pixel that it touches.
        let margin = if lines.smooths { 0.5 } else { 0.0 };
        let reach = self.state.constants.pixel.line_width / 2.0 + margin;
        let delta = pair(|axis| (vertices[1].at[axis] - vertices[0].at[axis]) as f32);
        let length = (delta[0] * delta[0] + delta[1] * delta[1]).sqrt();
        let one_pixel = pair(|axis| delta[axis] * SUBPIXELS / length);
        let beyond = snap(pair(|axis| one_pixel[axis] * margin));
        let outline = Outline {
            ends: pair(|end| pair(|axis| vertices[end].at[axis] + [-1, 1][end] * beyond[axis])),
            across: snap([-one_pixel[1] * reach, one_pixel[0] * reach]),
        };
        let [least, most] = outline.extremes();
        if self.pixels_between(least, most, self.bounds).is_none() && !lines.stipples {
            return;
        }
        let [a, b] = self.short_side(vertices[0], outline, 0);
        let [c, d] = self.short_side(vertices[1], outline, 1);
        if let Some(first_word) = self.state.rasterization.words.first_of_line {
            let length = length / SUBPIXELS;
            let measures = Measures { counts: [-margin, length + margin], length, reach };
            self.measure(&[a.record, b.record, c.record, d.record], first_word, measures);
        }
        self.quadrilateral([a, b, c, d]);
    }

    #[inline(always)]
    fn short_side(&mut self, vertex: Placed, outline: Outline, end: usize) -> [Placed; 2] {
        [self.moved(vertex, outline.corner(end, -1)), self.moved(vertex, outline.corner(end, 1))]
    }

    /// Tells the corners of a line, which come in the order of a strip, where on it they are. Moves the stipple counter on.
    fn measure(&mut self, records: &[u32], first_word: usize, Measures { counts, length, reach }: Measures) {
        let factor = self.state.constants.stipple_factor;
        for (corner, &record) in records.iter().enumerate() {
            let count = counts[corner / 2];
            let bit = (self.stipple_counter + count) / factor;
            // In the order of `LINE_KEYS`.
            for (word, value) in (first_word..).zip([bit, count, length - count, [-reach, reach][corner % 2]]) {
                self.bins.set(record, word, value.to_bits());
            }
        }
        self.stipple_counter = (self.stipple_counter + length) % (STIPPLE_BITS * factor);
    }
}
