//! Between the lanes of fragments, in which the shader runs, and the lanes of pixels, in which all else does.
//!
//! With fragments of one pixel they are the same. With larger ones, each quad of fragments lies over several quads of
//! pixels, and a `Part` is one of those for each of the four quads of fragments. So values move only within a quad.

use super::Sample;
use super::interpolation::Interpolator;
use super::size::FragmentSize;
use crate::ir::{Bool, Int, Word};

#[derive(Clone)]
pub struct Part<'a> {
    pub size: FragmentSize,
    pub number: u32,
    pub interpolator: Interpolator<'a>,
    /// Those that one run of the shader is for. Each step may remove some of their coverage.
    pub samples: Vec<Sample>,
}

impl Part<'_> {
    /// Of a lane's pixel, from the first of its quad of fragments.
    fn place_of(&self, lane: u32) -> [u32; 2] {
        let [x, y] = self.size.start_of_part(self.number);
        [x + lane % 2, y + lane % 4 / 2]
    }

    /// The lane of the quad that has the fragment over this lane's pixel.
    fn fragment_of(&self, lane: u32) -> u32 {
        let [x, y] = self.place_of(lane);
        let [width, height] = self.size.extent();
        x / width + 2 * (y / height)
    }

    /// Which pixel of its fragment each lane has, by rows.
    pub fn pixel_index(&self) -> Int {
        if self.size == FragmentSize::ONE_PIXEL {
            return 0.into();
        }
        let [width, height] = self.size.extent();
        Int::pattern(|lane| {
            let [x, y] = self.place_of(lane);
            x % width + y % height * width
        })
    }

    /// The bit of `SampleMask` for a sample of each lane's pixel. The last pixel's samples come first.
    pub fn coverage_index(&self, sample: Int) -> Int {
        let samples = self.interpolator.positions.len() as u32;
        sample + (Int::from(self.size.pixels() - 1) - self.pixel_index()) * samples
    }

    /// Gives each pixel its fragment's value.
    pub fn to_pixels<T: Word>(&self, of_fragments: T) -> T {
        if self.size == FragmentSize::ONE_PIXEL {
            return of_fragments;
        }
        of_fragments.quad_swizzle([0, 1, 2, 3].map(|lane| self.fragment_of(lane) as u8))
    }

    /// Gives each fragment all the bits that its pixels in this part have.
    fn to_fragments(&self, mut bits: Int) -> Int {
        if self.size == FragmentSize::ONE_PIXEL {
            return bits;
        }
        let [width, height] = self.size.extent();
        if width > 1 {
            bits = bits | bits.quad_swizzle([1, 0, 3, 2]);
        }
        if height > 1 {
            bits = bits | bits.quad_swizzle([2, 3, 0, 1]);
        }
        // Every pixel of a fragment now has all the bits, and one of them is in the fragment's own lane.
        bits & Int::pattern(|lane| if self.fragment_of(lane) == lane % 4 { u32::MAX } else { 0 })
    }
}

/// Gives each fragment all the bits that any of its pixels has.
pub fn union(parts: &[Part], bits_of_pixels: impl Fn(&Part) -> Int) -> Int {
    parts.iter().fold(Int::from(0), |bits, part| bits | part.to_fragments(bits_of_pixels(part)))
}

/// The fragments that have a pixel for which this holds.
pub fn any(parts: &[Part], holds: impl Fn(&Part) -> Bool) -> Bool {
    Bool(union(parts, |part| Int(holds(part).0)).0)
}

/// Each fragment's `SampleMask`, with the samples that pass a test.
pub fn sample_mask(parts: &[Part], passes: impl Fn(&Part, &Sample) -> Bool) -> Int {
    union(parts, |part| {
        let bit = |sample: &Sample| passes(part, sample).keep(Int::from(1) << part.coverage_index(sample.number));
        part.samples.iter().fold(Int::from(0), |bits, sample| bits | bit(sample))
    })
}
