//! Points and lines, as the two triangles of their outline.

use super::pass::Rect;
use super::raster::{pair, triple, twice_area};
use super::setup::{Placed, Setup};
use crate::routine::stages::SUBPIXELS;
use crate::spirv::{BuiltIn, Key};

/// As `pointSizeRange` and `lineWidthRange` say.
const SIZES: [f32; 2] = [1.0, 256.0];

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
    fn moved(&mut self, vertex: Placed, by: [f32; 2]) -> Placed {
        let record = self.bins.duplicate(vertex.record, self.pipeline.layout.words());
        self.put(record, pair(|axis| vertex.at[axis] as f32 + by[axis]))
    }

    /// The corners come in the order of a strip.
    fn quadrilateral(&mut self, [a, b, c, d]: [Placed; 4]) {
        for corners in [[a, b, c], [b, c, d]] {
            self.emit(corners, twice_area(corners.map(|corner| corner.at)), self.bounds);
        }
    }

    pub fn point(&mut self, centre: Placed, size: f32) {
        let size = if size >= SIZES[0] { size.min(SIZES[1]) } else { SIZES[0] };
        let radius = (size * SUBPIXELS / 2.0).round_ties_even();
        let is_multisampled = self.pipeline.pixel_key().samples > 1;
        let words = [0, 1].map(|axis| self.pipeline.layout.word(Key::BuiltIn(BuiltIn::PointCoord, axis)));
        let mut corner = |coordinates: [f32; 2]| {
            let corner = self.moved(centre, pair(|axis| (2.0 * coordinates[axis] - 1.0) * radius));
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
        let square = Rect { min: [0; 2], max: pair(|axis| (centre.at[axis] + radius as i32 + 127) >> 8) };
        self.emit(corners, twice_area(triple(|number| corners[number].at)), self.bounds.intersect(square));
    }

    pub fn line(&mut self, from: Placed, to: Placed) {
        let (delta, width) = (
            [0, 1].map(|axis| (to.at[axis] - from.at[axis]) as f32),
            self.call.constants.line_width.clamp(SIZES[0], SIZES[1]),
        );
        if from.at == to.at {
            return;
        }
        let (across, shifts) = if self.pipeline.rasterization.bresenham {
            let major = usize::from(delta[1].abs() > delta[0].abs());
            let across = [0, 1].map(|axis| if axis == major { 0.0 } else { width.round() * SUBPIXELS / 2.0 });
            (
                across,
                [from, to].map(|end| {
                    delta.map(|along| along / delta[major] * diamond_shift(end.at, major, delta[major].signum()))
                }),
            )
        } else {
            let scale = width * SUBPIXELS / 2.0 / (delta[0] * delta[0] + delta[1] * delta[1]).sqrt();
            ([-delta[1], delta[0]].map(|along| (along * scale).round_ties_even()), [[0.0; 2]; 2])
        };
        let ends = [(from, shifts[0], -1.0), (from, shifts[0], 1.0), (to, shifts[1], -1.0), (to, shifts[1], 1.0)];
        let corners = ends.map(|(end, shift, side)| {
            self.moved(end, [0, 1].map(|axis| shift[axis].round_ties_even() + side * across[axis]))
        });
        self.quadrilateral(corners);
    }
}
