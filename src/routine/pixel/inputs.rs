//! Interpolation, straight from the three vertex records: a triangle needs no set-up for each varying.

use super::source::Source;
use super::{LINE_KEYS, PixelArguments, PixelConstants, PixelKey, Sample, Triangle, constants};
use crate::ir::{Bool, Float, Int, Value, Word};
use crate::routine::{arguments, texel};
use crate::spirv::{At, BuiltIn, Io, Key, Stage};
use std::mem::offset_of;

pub struct Inputs<'a> {
    key: &'a PixelKey,
    pub source: &'a Source,
    /// Those that the shader runs for, with the coverage that it sees.
    pub samples: Vec<Sample>,
    /// The perspective weights at the fragment's own point.
    own_weights: Option<[Float; 2]>,
}

/// A point in the pixel, from its centre. `None` is the centre.
type Offset = Option<[Float; 2]>;

impl<'a> Inputs<'a> {
    pub fn new(key: &'a PixelKey, source: &'a Source, samples: Vec<Sample>) -> Inputs<'a> {
        Inputs { key, source, samples, own_weights: None }
    }

    /// Computes, before the shader starts, what most of its inputs share.
    pub fn prepare(&mut self) {
        let is_interpolated = |io: &Io| !io.flat && !io.no_perspective && self.key.layout.word(io.key).is_some();
        if self.key.shader.iter().flat_map(|shader| &shader.shader().inputs).any(is_interpolated) {
            self.own_weights = Some(self.perspective_weights(self.own_offset()));
        }
    }

    /// One of the bytes of `Triangle` from `is_back` on.
    fn tag(&self, field: usize, bits: u32) -> Int {
        self.source
            .triangle(offset_of!(Triangle, is_back))
            .field(8 * (field - offset_of!(Triangle, is_back)) as u32, bits)
    }

    pub fn is_back(&self) -> Bool {
        self.tag(offset_of!(Triangle, is_back), 8).ne(0)
    }

    pub fn viewport(&self) -> Int {
        if self.key.has_viewports { self.tag(offset_of!(Triangle, viewport), 4) } else { 0.into() }
    }

    fn layer(&self) -> Int {
        self.tag(offset_of!(Triangle, layer), 16)
    }

    /// How much a word of the record grows from the first vertex to each of the others.
    fn differences(&self, word: usize) -> [Float; 2] {
        [1, 2].map(|corner| self.source.vertices(word, |words| words[corner] - words[0]))
    }

    /// How the second and third vertex's weights grow along x, and along y.
    fn gradients(&self) -> [[Float; 2]; 2] {
        let ([x1, x2], [y1, y2], scale) = (self.differences(0), self.differences(1), self.source.inverse_area());
        [[y2 * scale, y1 * -scale], [x2 * -scale, x1 * scale]]
    }

    /// The weights of the second and third vertex, on the screen.
    fn weights(&self, offset: Offset) -> [Float; 2] {
        let (position, [along_x, along_y]) = (self.source.position(), self.gradients());
        let [x, y] = [0, 1].map(|axis| {
            let from_first = position[axis].to_float() - self.source.vertices(axis, |words| words[0] - 0.5);
            offset.map_or(from_first, |offset| from_first + offset[axis])
        });
        [0, 1].map(|corner| x.mul_add(along_x[corner], y * along_y[corner]))
    }

    fn mix(&self, word: usize, [second, third]: [Float; 2]) -> Float {
        let [to_second, to_third] = self.differences(word);
        third.mul_add(to_third, second.mul_add(to_second, self.source.vertices(word, |words| words[0])))
    }

    fn perspective_weights(&self, offset: Offset) -> [Float; 2] {
        let weights = self.weights(offset);
        let [to_second, to_third] = self.differences(3);
        // A triangle that faces the viewer squarely, as every flat sprite does, needs no division.
        let is_slanted = !((to_second.abs() + to_third.abs()).eq(0.0));
        let corrected = || {
            let w = 1.0 / self.mix(3, weights);
            let correct = |corner: usize| weights[corner] * self.source.vertices(3, |words| words[corner + 1]) * w;
            (0..2).map(|corner| if is_slanted.is_uniform() { correct(corner) } else { is_slanted.select(correct(corner), weights[corner]) }.0).collect()
        };
        let words = crate::ir::choose(is_slanted.any(), corrected, || weights.map(|weight| weight.0).into());
        [Float(words[0]), Float(words[1])]
    }

    fn sample_offset(&self, number: Int) -> Offset {
        let positions = &self.key.positions[..self.key.samples as usize];
        let along = |axis: usize| {
            let packed = positions.iter().rev().fold(0, |all, position| all << 4 | u32::from(position[axis]));
            (Int::from(packed) >> (number * 4) & 15).to_float().mul_add(1.0 / 16.0, -0.5)
        };
        (positions.len() > 1).then(|| [0, 1].map(along))
    }

    /// Where the fragment is: at its sample if the shader runs for each, and else at the centre.
    fn own_offset(&self) -> Offset {
        self.sample_offset(self.samples[0].number).filter(|_| self.key.per_sample)
    }

    /// The centre where all samples are covered, and else the first that is.
    fn centroid(&self) -> Offset {
        let (mut offset, mut all) = (self.sample_offset(0.into())?, Bool::from(true));
        for number in (0..self.key.samples).rev().map(Int::from) {
            let (covered, own) = (self.source.covers(number), self.sample_offset(number)?);
            (offset, all) = ([0, 1].map(|axis| covered.select(own[axis], offset[axis])), all & covered);
        }
        Some(offset.map(|along| (!all).keep(along)))
    }

    fn depth_at(&self, offset: Offset) -> Float {
        let mut depth = self.mix(2, self.weights(None));
        if self.key.has_depth_bias {
            depth = depth + self.source.triangle(offset_of!(Triangle, depth_bias)).as_float();
        }
        let [to_second, to_third] = self.differences(2);
        let slopes = self.gradients().map(|[second, third]| third.mul_add(to_third, second * to_second));
        offset.map_or(depth, |[x, y]| x.mul_add(slopes[0], y.mul_add(slopes[1], depth)))
    }

    pub fn depth(&self, sample: Int) -> Float {
        self.depth_at(self.sample_offset(sample))
    }

    fn line_word(&self, number: usize, offset: Offset) -> Float {
        self.key.layout.word(LINE_KEYS[number]).map_or(0.0.into(), |word| self.mix(word, self.weights(offset)))
    }

    pub fn is_on_dash(&self, sample: Int) -> Bool {
        let bit = self.line_word(0, self.sample_offset(sample)).max(0.0).to_int() & 15;
        (constants().field::<Int>(offset_of!(PixelConstants, stipple_pattern)) >> bit & 1).ne(0)
    }

    /// How much of the pixel a smooth line covers.
    pub fn line_coverage(&self) -> Float {
        let [from_start, to_end, across] = [1, 2, 3].map(|number| self.line_word(number, None));
        let radius = constants().field::<Float>(offset_of!(PixelConstants, line_width)) * 0.5;
        let overlap = |a: Float, b: Float| (a.min(0.5) + b.min(0.5)).max(0.0);
        overlap(from_start, to_end) * overlap(radius - across, radius + across)
    }

    fn varying(&self, io: Io, at: At) -> Value {
        let Some(word) = self.key.layout.word(io.key) else { return Int::from(0).0 };
        let offset = match at {
            _ if io.flat => return self.source.vertices(word, |words| words[0]).0,
            At::Sample(number) => self.sample_offset(number & (self.key.samples - 1)),
            At::Offset(offset) => Some(offset),
            At::Declared if self.key.per_sample || !io.centroid => self.own_offset(),
            At::Declared | At::Centroid => self.own_offset().or_else(|| self.centroid()),
        };
        let on_screen = io.no_perspective || matches!(io.key, Key::BuiltIn(BuiltIn::PointCoord, _));
        let known = self.own_weights.filter(|_| offset == self.own_offset());
        self.mix(
            word,
            if on_screen { self.weights(offset) } else { known.unwrap_or_else(|| self.perspective_weights(offset)) },
        )
        .0
    }
}

impl Stage for Inputs<'_> {
    fn input(&mut self, io: Io, _: Int, at: At) -> Value {
        let Key::BuiltIn(built_in, component) = io.key else { return self.varying(io, at) };
        let in_pixel = || self.own_offset().map_or(0.5.into(), |offset| offset[component as usize % 2] + 0.5);
        match (built_in, component) {
            (BuiltIn::FragCoord, 0 | 1) => (self.source.position()[component as usize].to_float() + in_pixel()).0,
            (BuiltIn::FragCoord, 2) => self.depth_at(self.own_offset()).0,
            (BuiltIn::FragCoord, _) => self.mix(3, self.weights(self.own_offset())).0,
            (BuiltIn::SamplePosition, _) => in_pixel().0,
            (BuiltIn::SampleId, _) => self.samples[0].number.0,
            (BuiltIn::SampleMask, 0) => {
                self.samples
                    .iter()
                    .fold(Int::from(0), |bits, sample| bits | sample.covered.keep(Int::from(1) << sample.number))
                    .0
            }
            (BuiltIn::FrontFacing, _) => (!self.is_back()).0,
            (BuiltIn::PrimitiveId, _) => self.source.triangle(offset_of!(Triangle, id)).0,
            (BuiltIn::ViewportIndex, _) => self.viewport().0,
            (BuiltIn::ViewIndex, _) => arguments().field(offset_of!(PixelArguments, view)),
            _ => self.varying(io, at),
        }
    }

    fn attachment_texel(
        &mut self,
        index: Option<Int>,
        is_float: bool,
        sample: Int,
        mut texel: [Value; 4],
    ) -> [Value; 4] {
        for &(own_index, planes) in self.key.fetched.iter().filter(|(_, planes)| planes.format.is_integer() != is_float)
        {
            let is_named =
                index.zip(own_index).map_or((index.is_none() && own_index.is_none()).into(), |(a, b)| a.eq(b));
            let of_sample = |word: usize| {
                let load = |number: u32| self.source.load(planes.number(number.into(), word));
                (1..self.key.samples).fold(load(0), |found, number| sample.eq(number).select(load(number), found))
            };
            let own = texel::unpack(planes.format, &(0..planes.format.words()).map(of_sample).collect::<Vec<_>>());
            texel = std::array::from_fn(|component| is_named.select(own[component], texel[component]));
        }
        texel
    }

    fn attachment_layer(&mut self) -> Int {
        if self.key.is_multiview { arguments().field(offset_of!(PixelArguments, view)) } else { self.layer() }
    }
}
