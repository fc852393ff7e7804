//! Interpolation, straight from the three vertex records: a triangle needs no set-up for each varying.
//!
//! A point's *weights* are those of the second and the third vertex. The first has what is left.

use super::size::FragmentSize;
use super::source::Source;
use super::{LINE_KEYS, constants};
use crate::abi::pixel::{PixelConstants, Triangle};
use crate::ir::{self, Bool, Float, Int, Word};
use crate::routine::stages::Layout;
use std::mem::offset_of;

/// The words of a record that say where its vertex is on the screen. Those for x and y are 0 and 1.
const DEPTH: usize = 2;
const INVERSE_W: usize = 3;

/// A point in the fragment, in pixels from its centre. `None` is the centre.
pub type Offset = Option<[Float; 2]>;
pub type Weights = [Float; 2];

#[derive(Clone, Copy)]
pub struct Interpolator<'a> {
    pub source: Source,
    /// Of the fragment in each lane. If that is more than a pixel, `source` is the first part.
    pub size: FragmentSize,
    /// Of each sample, in sixteenths of a pixel.
    pub positions: &'a [[u8; 2]],
    pub has_depth_bias: bool,
    pub is_conservative: bool,
}

impl Interpolator<'_> {
    /// Whether rasterization has covered a sample. Conservative rasterization covers all of a pixel's or none.
    pub fn covers(&self, sample: Int) -> Bool {
        self.source.covers(if self.is_conservative { 0.into() } else { sample })
    }

    /// The fragment's centre in the framebuffer, less half a pixel.
    pub fn position(&self, axis: usize) -> Float {
        let pixel = self.source.position()[axis];
        let further = self.size.extent()[axis] - 1;
        if further == 0 {
            return pixel.to_float();
        }
        (pixel + Int::pattern(|lane| (lane >> axis & 1) * further)).to_float() + further as f32 / 2.0
    }

    /// A word of the first vertex, which is the provoking one.
    pub fn flat(&self, word: usize) -> Float {
        self.source.vertices(word, |words| words[0])
    }

    /// How much a word of the record grows from the first vertex to each of the others.
    fn differences(&self, word: usize) -> [Float; 2] {
        [1, 2].map(|corner| self.source.vertices(word, |words| words[corner] - words[0]))
    }

    /// How the weights grow along x, and along y.
    fn gradients(&self) -> [Weights; 2] {
        let [x1, x2] = self.differences(0);
        let [y1, y2] = self.differences(1);
        let scale = self.source.inverse_area();
        [[y2 * scale, y1 * -scale], [x2 * -scale, x1 * scale]]
    }

    /// On the screen, without perspective.
    pub fn weights(&self, offset: Offset) -> Weights {
        let [along_x, along_y] = self.gradients();
        let [x, y] = [0, 1].map(|axis| {
            let first = self.source.vertices(axis, |words| words[0] - 0.5);
            let is_pixel = self.size.extent()[axis] == 1;
            let from_first = if is_pixel { self.source.distance(axis, first) } else { self.position(axis) - first };
            offset.map_or(from_first, |offset| from_first + offset[axis])
        });
        [0, 1].map(|corner| x.mul_add(along_x[corner], y * along_y[corner]))
    }

    pub fn perspective_weights(&self, offset: Offset) -> Weights {
        let weights = self.weights(offset);
        let [to_second, to_third] = self.differences(INVERSE_W);
        // A triangle that faces the viewer squarely, as every flat sprite does, needs no division.
        let is_slanted = !((to_second.abs() + to_third.abs()).eq(0.0));
        let corrected = || {
            let w = 1.0 / self.mix(INVERSE_W, weights);
            let correct = |corner: usize| {
                let weight = weights[corner] * self.source.vertices(INVERSE_W, |words| words[corner + 1]) * w;
                if is_slanted.is_uniform() { weight.0 } else { is_slanted.select(weight, weights[corner]).0 }
            };
            vec![correct(0), correct(1)]
        };
        let words = ir::choose(!is_slanted.any(), || vec![weights[0].0, weights[1].0], corrected);
        [Float(words[0]), Float(words[1])]
    }

    /// A word of the record, at the point with these weights.
    pub fn mix(&self, word: usize, [second, third]: Weights) -> Float {
        let [to_second, to_third] = self.differences(word);
        third.mul_add(to_third, second.mul_add(to_second, self.flat(word)))
    }

    pub fn inverse_w(&self, offset: Offset) -> Float {
        self.mix(INVERSE_W, self.weights(offset))
    }

    pub fn depth(&self, offset: Offset) -> Float {
        let mut depth = self.mix(DEPTH, self.weights(None));
        if self.has_depth_bias {
            depth = depth + self.source.triangle(offset_of!(Triangle, depth_bias)).as_float();
        }
        let [to_second, to_third] = self.differences(DEPTH);
        let slopes = self.gradients().map(|[second, third]| third.mul_add(to_third, second * to_second));
        offset.map_or(depth, |[x, y]| x.mul_add(slopes[0], y.mul_add(slopes[1], depth)))
    }

    pub fn sample_offset(&self, number: Int) -> Offset {
        if self.positions.len() == 1 {
            return None;
        }
        Some([0, 1].map(|axis| {
            // All samples' positions along one axis fit in a word, with a hexadecimal digit each.
            let digits = self.positions.iter().rev().fold(0, |all, position| all << 4 | u32::from(position[axis]));
            (Int::from(digits) >> (number * 4) & 15).to_float().mul_add(1.0 / 16.0, -0.5)
        }))
    }

    /// The centre where all samples are covered, and else the first that is. `covers` takes a bit of `SampleMask`.
    pub fn centroid(&self, covers: impl Fn(u32) -> Bool) -> Offset {
        let samples = self.positions.len() as u32;
        let count = samples * self.size.pixels();
        if count == 1 {
            return None;
        }
        let extent = self.size.extent();
        let offset_of = |index: u32| {
            let pixel = self.size.pixels() - 1 - index / samples;
            let place = [pixel % extent[0], pixel / extent[0]];
            let in_pixel = self.positions[(index % samples) as usize].map(|sixteenths| f32::from(sixteenths) / 16.0);
            [0, 1].map(|axis| Float::from(place[axis] as f32 + in_pixel[axis] - extent[axis] as f32 / 2.0))
        };
        let mut offset = offset_of(0);
        let mut covers_all = Bool::from(true);
        for index in (0..count).rev() {
            let covered = covers(index);
            offset = [0, 1].map(|axis| covered.select(offset_of(index)[axis], offset[axis]));
            covers_all = covers_all & covered;
        }
        Some(offset.map(|along| (!covers_all).keep(along)))
    }

    /// One of `LINE_KEYS`.
    fn line_word(&self, layout: &Layout, number: usize, offset: Offset) -> Float {
        layout.word(LINE_KEYS[number]).map_or(0.0.into(), |word| self.mix(word, self.weights(offset)))
    }

    pub fn is_on_dash(&self, layout: &Layout, sample: Int) -> Bool {
        let bit = self.line_word(layout, 0, self.sample_offset(sample)).max(0.0).to_int() & 15;
        (constants().field::<Int>(offset_of!(PixelConstants, stipple_pattern)) >> bit & 1).ne(0)
    }

    /// How much of the pixel a smooth line covers.
    pub fn line_coverage(&self, layout: &Layout) -> Float {
        let [from_start, to_end, across] = [1, 2, 3].map(|number| self.line_word(layout, number, None));
        let radius = constants().field::<Float>(offset_of!(PixelConstants, line_width)) * 0.5;
        let overlap = |a: Float, b: Float| (a.min(0.5) + b.min(0.5)).max(0.0);
        overlap(from_start, to_end) * overlap(radius - across, radius + across)
    }
}
