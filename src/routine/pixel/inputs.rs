//! What a fragment shader reads: varyings, built-ins, and the attachments that are being drawn to.

use super::interpolation::{Interpolator, Offset, Weights};
use super::key::PixelKey;
use super::part::{self, Part};
use super::size::FragmentSize;
use super::source;
use super::{CORNER_KEYS, Planes};
use crate::abi::pixel::{PixelArguments, Triangle};
use crate::ir::{Bool, Int, Value};
use crate::routine::arguments;
use crate::routine::texel::{self, Texel};
use crate::spirv::{At, BuiltIn, Io, Key, Stage};
use std::mem::offset_of;

pub struct Inputs<'a> {
    key: &'a PixelKey,
    interpolator: Interpolator<'a>,
    /// The fragments' pixels, with the coverage that the shader sees.
    parts: Vec<Part<'a>>,
    /// The perspective weights at the fragment's own point.
    own_weights: Option<Weights>,
}

impl<'a> Inputs<'a> {
    /// Computes, before the shader starts, what most of its inputs share.
    pub fn new(key: &'a PixelKey, parts: Vec<Part<'a>>) -> Inputs<'a> {
        let interpolator = Interpolator { size: key.size, ..parts[0].interpolator };
        let mut inputs = Inputs { key, interpolator, parts, own_weights: None };
        let has_perspective =
            |io: &Io| !io.flat && !io.per_vertex && !is_on_screen(*io) && key.layout.word(io.key).is_some();
        if key.has(|shader| shader.inputs.iter().any(has_perspective)) {
            inputs.own_weights = Some(interpolator.perspective_weights(inputs.own_offset()));
        }
        inputs
    }

    /// The one that the shader runs for, if it runs for each.
    fn sample(&self) -> Int {
        self.parts[0].samples[0].number
    }

    fn centroid(&self) -> Offset {
        if self.key.size == FragmentSize::ONE_PIXEL {
            return self.interpolator.centroid(|sample| self.interpolator.covers(sample.into()));
        }
        let rasterized = part::sample_mask(&self.parts, |part, sample| part.interpolator.covers(sample.number));
        self.interpolator.centroid(|index| (rasterized & (1 << index)).ne(0))
    }

    /// Where the fragment is: at its sample if the shader runs for each, and else at the centre.
    fn own_offset(&self) -> Offset {
        if self.key.per_sample { self.interpolator.sample_offset(self.sample()) } else { None }
    }

    fn offset_of(&self, io: Io, at: At) -> Offset {
        match at {
            At::Sample(number) => self.interpolator.sample_offset(number & (self.key.samples - 1)),
            At::Offset(offset) => Some(offset),
            At::Declared if !io.centroid => self.own_offset(),
            At::Declared | At::Centroid => self.own_offset().or_else(|| self.centroid()),
        }
    }

    fn varying(&self, io: Io, at: At) -> Value {
        let Some(word) = self.key.layout.word(io.key) else { return Int::from(0).0 };
        if io.flat {
            return self.interpolator.flat(word).0;
        }
        let offset = self.offset_of(io, at);
        let weights = match self.own_weights {
            _ if is_on_screen(io) => self.interpolator.weights(offset),
            Some(weights) if offset == self.own_offset() => weights,
            _ => self.interpolator.perspective_weights(offset),
        };
        self.interpolator.mix(word, weights).0
    }

    /// An input as one vertex of the primitive has it. Any number past the last vertex means that one.
    fn at_vertex(&self, io: Io, vertex: Int) -> Value {
        let layout = &self.key.layout;
        let (Some(word), Some(first_corner)) = (layout.word(io.key), layout.word(CORNER_KEYS[0])) else {
            return Int::from(0).0;
        };
        let [first, second, third] = [0, 1, 2].map(|corner| self.interpolator.flat(first_corner + corner).as_int());
        let record = vertex.eq(0).select(first, vertex.eq(1).select(second, third));
        source::records().word(record + 4 * word as u32)
    }

    fn is_fully_covered(&self) -> Bool {
        let Some(mode) = self.key.conservative else { return false.into() };
        !part::any(&self.parts, |part| !part.interpolator.source.covers(mode.inner_test().into()))
    }

    /// What an attachment has at one sample of the fragment's first pixel. The sample may differ by lane.
    fn fetch(&self, planes: Planes, sample: Int) -> Texel {
        let word_of_sample = |word: usize| {
            let load = |number: u32| {
                let plane = planes.number(number.into(), word);
                part::union(&self.parts, |part| part.pixel_index().eq(0).keep(part.interpolator.source.load(plane)))
            };
            (1..self.key.samples).fold(load(0), |found, number| sample.eq(number).select(load(number), found))
        };
        let words: Vec<Int> = (0..planes.format.words()).map(word_of_sample).collect();
        texel::unpack(planes.format, &words)
    }
}

/// Whether an input is interpolated without perspective.
fn is_on_screen(io: Io) -> bool {
    io.no_perspective || matches!(io.key, Key::BuiltIn(BuiltIn::PointCoord | BuiltIn::BaryCoordNoPerspKHR, _))
}

fn view() -> Int {
    arguments().field(offset_of!(PixelArguments, view))
}

impl Stage for Inputs<'_> {
    fn input(&mut self, io: Io, vertex: Int, at: At) -> Value {
        if io.per_vertex {
            return self.at_vertex(io, vertex);
        }
        let Key::BuiltIn(built_in, component) = io.key else { return self.varying(io, at) };
        let source = self.interpolator.source;
        let axis = component as usize % 2;
        let in_pixel = || self.own_offset().map_or(0.5.into(), |offset| offset[axis] + 0.5);
        match (built_in, component) {
            (BuiltIn::FragCoord, 0 | 1) => (self.interpolator.position(axis) + in_pixel()).0,
            (BuiltIn::FragCoord, 2) => self.interpolator.depth(self.own_offset()).0,
            (BuiltIn::FragCoord, _) => self.interpolator.inverse_w(self.own_offset()).0,
            (BuiltIn::SamplePosition, _) => in_pixel().0,
            (BuiltIn::SampleId, _) => self.sample().0,
            (BuiltIn::SampleMask, 0) => part::sample_mask(&self.parts, |_, sample| sample.covered).0,
            (BuiltIn::ShadingRateKHR, _) => Int::from(self.key.size.encode()).0,
            (BuiltIn::FullyCoveredEXT, _) => self.is_fully_covered().0,
            (BuiltIn::FrontFacing, _) => (!source.is_back()).0,
            (BuiltIn::PrimitiveId, _) => source.triangle(offset_of!(Triangle, id)).0,
            (BuiltIn::ViewportIndex, _) if self.key.has_viewports => source.viewport().0,
            (BuiltIn::ViewportIndex, _) => Int::from(0).0,
            (BuiltIn::ViewIndex, _) => view().0,
            _ => self.varying(io, at),
        }
    }

    fn has_blocks(&self) -> bool {
        self.key.blocks
    }

    fn attachment_texel(&mut self, index: Option<Int>, is_float: bool, sample: Int, mut texel: Texel) -> Texel {
        for &(own_index, planes) in &self.key.fetched {
            if planes.format.is_integer() == is_float {
                continue;
            }
            let is_named = match (index, own_index) {
                (Some(index), Some(own_index)) => index.eq(own_index),
                (None, None) => Bool::from(true),
                _ => Bool::from(false),
            };
            let own = self.fetch(planes, sample);
            texel = std::array::from_fn(|component| is_named.select(own[component], texel[component]));
        }
        texel
    }

    fn keeps_output(&self, io: Io) -> bool {
        let Key::Location(word) = io.key else {
            return io.key == Key::BuiltIn(BuiltIn::FragDepth, 0) && self.key.depth.is_some();
        };
        let component = word % 4;
        self.key.colors.iter().any(|target| {
            let has_channel = target.planes.format.channels[component as usize].is_some();
            target.location == word / 4 && target.write_mask.as_raw() >> component & 1 == 1 && has_channel
        })
    }

    fn attachment_layer(&mut self) -> Int {
        if self.key.is_multiview { view() } else { self.interpolator.source.layer() }
    }
}
