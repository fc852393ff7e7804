//! The pixel routine: interpolation, the fragment shader, the tests and blending, on a tile that one worker owns.
//!
//! `key` says what the routine does, and `fragment` puts its steps in order. Each turn of its loop takes 16 or 32
//! pixels from a `source`, whose layout `abi::tile` describes.

mod advanced;
mod blend;
mod depth_stencil;
mod fragment;
mod inputs;
mod interpolation;
mod key;
mod outputs;
mod part;
mod size;
mod source;

pub use crate::abi::tile::SamplePositions;
pub use advanced::AdvancedBlend;
pub use blend::{BlendEquation, ColorTarget};
pub use depth_stencil::{DepthState, StencilOps, StencilState};
pub use key::PixelKey;
pub use size::{FragmentSize, MAX_FRAGMENT_SAMPLES};

use super::arguments;
use crate::abi::pixel::PixelArguments;
use crate::format::FormatRef;
use crate::ir::{Bool, Int, memory::Memory};
use crate::spirv;
use std::mem::offset_of;

/// Varyings that the outline of a line has: the stipple counter, and how far inside each end and to one side it is.
pub const LINE_KEYS: [spirv::Key; 4] =
    [spirv::Key::Line(0), spirv::Key::Line(1), spirv::Key::Line(2), spirv::Key::Line(3)];

/// Flat varyings with the byte offsets of the primitive's own records, for inputs that are read per vertex.
pub const CORNER_KEYS: [spirv::Key; 3] = [spirv::Key::Corner(0), spirv::Key::Corner(1), spirv::Key::Corner(2)];

/// The standard positions. A count that is not supported has one.
pub fn standard_positions(samples: u32) -> &'static [[u8; 2]] {
    match samples {
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[[8, 8]],
    }
}

/// An attachment's place in a tile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Planes {
    pub format: FormatRef,
    pub first: u32,
}

impl Planes {
    /// Of the plane that has this word of this sample's texel.
    fn number(self, sample: Int, word: usize) -> Int {
        sample * self.format.words() as u32 + (self.first + word as u32)
    }
}

/// One sample of each lane's pixel.
#[derive(Clone, Copy)]
struct Sample {
    number: Int,
    covered: Bool,
}

/// The draw's `PixelConstants`.
fn constants() -> Memory {
    arguments().pointer(offset_of!(PixelArguments, constants)).constants()
}
