//! Points and lines, as the triangles of their outline.

use super::{Placed, Setup, area_of};
use crate::abi::vertex::{SUBPIXEL_BITS, SUBPIXELS};
use crate::render::constants::{MAX_WIDTH, MIN_WIDTH};
use crate::render::plane::{pair, snap};
use crate::render::rect::Rect;

/// In subpixels.
const HALF_PIXEL: i32 = SUBPIXELS as i32 / 2;
const STIPPLE_BITS: f32 = 16.0;

/// The parallelogram that a line covers, in subpixels.
struct Outline {
    /// From the middle of the line to one long side.
    across: [i32; 2],
    /// From each end of the line to the middle of the short side there.
    shifts: [[i32; 2]; 2],
    /// The stipple counter at each short side, in pixels from the line's first.
    counts: [f32; 2],
    /// How far the line moves the counter on.
    length: f32,
}

/// The diamond-exit rule: a line that starts in a pixel's diamond covers the pixel, and one that ends there does not.
/// Either way, the end counts as lying just before the pixel's centre. Returns how far along `major` it moves.
fn diamond_shift(end: [i32; 2], major: usize, direction: f32) -> f32 {
    let from_centre = end.map(|at| at.rem_euclid(2 * HALF_PIXEL) - HALF_PIXEL);
    let is_inside = from_centre[0].abs() + from_centre[1].abs() < HALF_PIXEL;
    if is_inside && from_centre[major] as f32 * direction >= 0.0 {
        -(from_centre[major] as f32) - direction
    } else {
        0.0
    }
}

impl Outline {
    /// Its short sides follow the minor axis.
    fn bresenham(ends: [[i32; 2]; 2], width: f32) -> Outline {
        let delta = pair(|axis| (ends[1][axis] - ends[0][axis]) as f32);
        let major = usize::from(delta[1].abs() > delta[0].abs());
        let direction = delta[major].signum();
        let half_along_minor =
            |pixels: f32| pair(|axis| if axis == major { 0 } else { (pixels * SUBPIXELS / 2.0) as i32 });
        // A wide line follows the thin one along its first row or column.
        let aside = half_along_minor(width - 1.0);
        let moves = ends.map(|end| diamond_shift(pair(|axis| end[axis] - aside[axis]), major, direction));
        let [start, end] = pair(|end| (ends[end][major] as f32 + moves[end]) * direction / SUBPIXELS);
        let first_pixel = (start - 0.5).ceil();
        Outline {
            across: half_along_minor(width),
            shifts: pair(|end| snap(pair(|axis| delta[axis] / delta[major] * moves[end]))),
            counts: [start - first_pixel, end - first_pixel],
            length: (end - 0.5).ceil() - first_pixel,
        }
    }

    /// It reaches `reach` pixels to each side, and `margin` pixels past each end.
    fn rectangle(ends: [[i32; 2]; 2], reach: f32, margin: f32) -> Outline {
        let delta = pair(|axis| (ends[1][axis] - ends[0][axis]) as f32);
        let length = (delta[0] * delta[0] + delta[1] * delta[1]).sqrt();
        let one_pixel = pair(|axis| delta[axis] * SUBPIXELS / length);
        let pixels = length / SUBPIXELS;
        Outline {
            across: snap([-one_pixel[1] * reach, one_pixel[0] * reach]),
            shifts: pair(|end| snap(pair(|axis| one_pixel[axis] * [-margin, margin][end]))),
            counts: [-margin, pixels + margin],
            length: pixels,
        }
    }
}

impl Setup<'_> {
    #[inline]
    fn moved(&mut self, vertex: Placed, by: [i32; 2]) -> Placed {
        let record = self.bins.duplicate(vertex.record, self.state.rasterization.words.count);
        self.put(record, pair(|axis| vertex.at[axis] + by[axis]))
    }

    /// The corners come in the order of a strip.
    #[inline(always)]
    fn quadrilateral(&mut self, [a, b, c, d]: [Placed; 4]) {
        self.emit([a, b, c], area_of([a, b, c]), self.bounds);
        self.emit([b, c, d], area_of([b, c, d]), self.bounds);
    }

    pub(super) fn point(&mut self, centre: Placed, size: f32) {
        let rasterization = self.state.rasterization;
        let size = if size >= MIN_WIDTH { size.min(MAX_WIDTH) } else { MIN_WIDTH };
        let [radius, _] = snap([size * SUBPIXELS / 2.0; 2]);
        let mut corner = |point_coord: [f32; 2]| {
            let corner = self.moved(centre, pair(|axis| (2 * point_coord[axis] as i32 - 1) * radius));
            for (word, value) in rasterization.words.point_coord.into_iter().zip(point_coord) {
                let Some(word) = word else { continue };
                self.bins.set(corner.record, word, value.to_bits());
            }
            corner
        };
        if rasterization.is_multisampled {
            let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner);
            return self.quadrilateral(corners);
        }
        // With one sample, the square is a box of whole pixels, cut from a triangle that contains it.
        let corners = [corner([0.0, 0.0]), corner([2.0, 0.0]), corner([0.0, 2.0])];
        let square =
            Rect { min: [0; 2], max: pair(|axis| (centre.at[axis] + radius + HALF_PIXEL - 1) >> SUBPIXEL_BITS) };
        self.emit(corners, area_of(corners), self.bounds.intersect(square));
    }

    pub(super) fn line(&mut self, from: Placed, to: Placed) {
        if from.at == to.at {
            return;
        }
        let rasterization = self.state.rasterization;
        let constants = self.state.constants;
        // A smooth line reaches every pixel that it touches.
        let margin = if rasterization.lines.smooths { 0.5 } else { 0.0 };
        let reach = constants.pixel.line_width / 2.0 + margin;
        let outline = if rasterization.lines.is_bresenham {
            Outline::bresenham([from.at, to.at], constants.pixel.line_width.round())
        } else {
            Outline::rectangle([from.at, to.at], reach, margin)
        };
        let mut corner = |end: usize, side: i32| {
            let corner =
                self.moved([from, to][end], pair(|axis| outline.shifts[end][axis] + side * outline.across[axis]));
            if let Some(first) = rasterization.words.first_of_line {
                let count = outline.counts[end];
                let bit = (self.stipple_counter + count) / constants.stipple_factor;
                // In the order of `LINE_KEYS`.
                for (word, value) in (first..).zip([bit, count, outline.length - count, side as f32 * reach]) {
                    self.bins.set(corner.record, word, value.to_bits());
                }
            }
            corner
        };
        let corners = [corner(0, -1), corner(0, 1), corner(1, -1), corner(1, 1)];
        if rasterization.lines.stipples {
            self.stipple_counter = (self.stipple_counter + outline.length) % (STIPPLE_BITS * constants.stipple_factor);
        }
        self.quadrilateral(corners);
    }
}
