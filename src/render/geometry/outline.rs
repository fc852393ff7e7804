//! Points and lines, as the two triangles of their outline.

use super::setup::{Placed, Setup};
use crate::render::pass::Rect;
use crate::render::plane::{pair, snap, triple, twice_area};
use crate::routine::stages::SUBPIXELS;

/// As `pointSizeRange` and `lineWidthRange` say.
pub const SIZES: [f32; 2] = [1.0, 256.0];

/// The diamond-exit rule: a line that starts in a pixel's diamond covers the pixel, and one that ends there does not.
/// Either way, the end counts as lying just before the pixel's centre. Returns how far along `major` it moves.
fn diamond_shift(end: [i32; 2], major: usize, direction: f32) -> f32 {
    let from_centre = end.map(|at| (at & 255) - 128);
    let is_inside = from_centre[0].abs() + from_centre[1].abs() < 128;
    if is_inside && from_centre[major] as f32 * direction >= 0.0 {
        -(from_centre[major] as f32) - direction
    } else {
        0.0
    }
}

impl Setup<'_> {
    #[inline]
    fn moved(&mut self, vertex: Placed, by: [i32; 2]) -> Placed {
        let record = self.bins.duplicate(vertex.record, self.pipeline.layout.words());
        self.put(record, pair(|axis| vertex.at[axis] + by[axis]))
    }

    /// The corners come in the order of a strip.
    fn quadrilateral(&mut self, [a, b, c, d]: [Placed; 4]) {
        for corners in [[a, b, c], [b, c, d]] {
            self.emit(corners, twice_area(triple(|number| corners[number].at)), self.bounds);
        }
    }

    pub fn point(&mut self, centre: Placed, size: f32) {
        let size = if size >= SIZES[0] { size.min(SIZES[1]) } else { SIZES[0] };
        let [radius, _] = snap([size * SUBPIXELS / 2.0; 2]);
        let is_multisampled = self.pipeline.pixel_key().samples > 1;
        let words = self.pipeline.point_words;
        let mut corner = |coordinates: [f32; 2]| {
            let corner = self.moved(centre, pair(|axis| (2 * coordinates[axis] as i32 - 1) * radius));
            words
                .iter()
                .zip(coordinates)
                .for_each(|(word, at)| _ = word.inspect(|&word| self.bins.set(corner.record, word, at.to_bits())));
            corner
        };
        if is_multisampled {
            let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner);
            return self.quadrilateral(corners);
        }
        // With one sample, the square is a box of whole pixels, cut from a triangle that contains it.
        let corners = [corner([0.0, 0.0]), corner([2.0, 0.0]), corner([0.0, 2.0])];
        let square = Rect { min: [0; 2], max: pair(|axis| (centre.at[axis] + radius + 127) >> 8) };
        self.emit(corners, twice_area(triple(|number| corners[number].at)), self.bounds.intersect(square));
    }

    pub fn line(&mut self, from: Placed, to: Placed) {
        let (delta, constants) = (pair(|axis| (to.at[axis] - from.at[axis]) as f32), &*self.call.constants);
        let (length, radius) = ((delta[0] * delta[0] + delta[1] * delta[1]).sqrt(), constants.pixel.line_width / 2.0);
        if from.at == to.at {
            return;
        }
        // A smooth line reaches every pixel that it touches. `counts` is the stipple counter at both ends, and after.
        let margin = if self.pipeline.pixel_key().smooths { 0.5 } else { 0.0 };
        let (across, shifts, counts) = if self.pipeline.rasterization.bresenham {
            let major = usize::from(delta[1].abs() > delta[0].abs());
            let direction = delta[major].signum();
            let width = (2.0 * radius).round();
            // A wide line follows the thin one along its first row or column.
            let aside = pair(|axis| if axis == major { 0 } else { ((width - 1.0) * SUBPIXELS / 2.0) as i32 });
            let moves = [from, to].map(|end| diamond_shift(pair(|axis| end.at[axis] - aside[axis]), major, direction));
            let [start, end] = pair(|end| ([from, to][end].at[major] as f32 + moves[end]) * direction / SUBPIXELS);
            let first_pixel = (start - 0.5).ceil();
            let across = pair(|axis| if axis == major { 0 } else { (width * SUBPIXELS / 2.0) as i32 });
            (
                across,
                pair(|end| snap(pair(|axis| delta[axis] / delta[major] * moves[end]))),
                [start, end, (end - 0.5).ceil()].map(|at| at - first_pixel),
            )
        } else {
            let (unit, pixels) = (pair(|axis| delta[axis] * SUBPIXELS / length), length / SUBPIXELS);
            let across = snap([-unit[1] * (radius + margin), unit[0] * (radius + margin)]);
            (
                across,
                pair(|end| snap(pair(|axis| unit[axis] * [-margin, margin][end]))),
                [-margin, pixels + margin, pixels],
            )
        };
        let mut corner = |end: usize, side: i32| {
            let corner = self.moved([from, to][end], pair(|axis| shifts[end][axis] + side * across[axis]));
            if let Some(first) = self.pipeline.first_line_word {
                let bit = (self.stipple_counter + counts[end]) / constants.stipple_factor;
                let words = [bit, counts[end], counts[2] - counts[end], side as f32 * (radius + margin)];
                (first..).zip(words).for_each(|(word, value)| self.bins.set(corner.record, word, value.to_bits()));
            }
            corner
        };
        let corners = [corner(0, -1), corner(0, 1), corner(1, -1), corner(1, 1)];
        if self.pipeline.pixel_key().stipples {
            self.stipple_counter = (self.stipple_counter + counts[2]) % (16.0 * constants.stipple_factor);
        }
        self.quadrilateral(corners);
    }
}
