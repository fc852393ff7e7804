//! From a coordinate to the one or two texels along an axis. Whatever the coordinate, NaN too, they lie inside.

use crate::ir::{Bool, Float, Int, Word};
use crate::resource::AddressMode;

const SUBTEXELS: f32 = 256.0;

#[derive(Clone, Copy)]
pub struct Axis {
    pub texels: [Int; 2],
    /// False where the border stands in for the texel.
    pub inside: [Bool; 2],
    /// Of the second texel.
    pub weight: Float,
}

impl Axis {
    /// An axis that is not filtered along.
    pub fn at(texel: Int) -> Axis {
        Axis { texels: [texel; 2], inside: [true.into(); 2], weight: 0.0.into() }
    }

    /// Only its first or its second texel.
    pub fn end(self, end: usize) -> Axis {
        Axis { inside: [self.inside[end]; 2], ..Axis::at(self.texels[end]) }
    }
}

pub struct Coordinate {
    pub value: Float,
    pub unnormalized: bool,
    pub offset: Int,
    pub size: Int,
    /// The lanes that filter between two texels.
    pub linear: Bool,
}

impl Coordinate {
    /// The first texel, not yet wrapped, and the weight of the second.
    pub fn split(&self, value: Float) -> (Int, Float) {
        let scale = if self.unnormalized { 1.0.into() } else { self.size.to_float() };
        let nearest = (value * scale).floor().to_int();
        // Weights have `subTexelPrecisionBits` bits, so a sample at a texel's centre gives its neighbour none at all.
        let fixed = value.mul_add(scale * SUBTEXELS, -SUBTEXELS / 2.0).round_to_int();
        (self.linear.select(fixed.sar(8), nearest), self.linear.keep((fixed & 0xff).to_float() / SUBTEXELS))
    }

    pub fn wrap(&self, mode: AddressMode) -> Axis {
        let last = self.size - 1;
        let fraction = |x: Float| x - x.floor();
        let periodic = matches!(mode, AddressMode::Repeat | AddressMode::MirroredRepeat);
        let shifted = if self.offset.constant() == Some(0) {
            self.value
        } else {
            self.value + self.offset.to_float() / self.size.to_float()
        };
        // The limit keeps huge coordinates on their own side once they are integers.
        let limit = if self.unnormalized { 1e6 } else { 256.0 };
        let (first, weight) = self.split(match mode {
            AddressMode::Repeat => fraction(shifted),
            AddressMode::MirroredRepeat => fraction(shifted * 0.5) * 2.0,
            _ => self.value.min(limit).max(-limit),
        });
        let first = if periodic { first } else { first + self.offset };
        let texels = [first, first + 1];
        // Flipping the bits of a negative texel takes -1 to 0, -2 to 1, and so on.
        let mirror = |texel: Int| (texel ^ texel.sar(31)).umin(last);
        let inside =
            texels.map(|texel| if mode == AddressMode::ClampToBorder { texel.below(self.size) } else { true.into() });
        let texels = match mode {
            AddressMode::Repeat => [texels[0].umin(last), self.size.gt(texels[1]).keep(texels[1].max(0))],
            AddressMode::MirroredRepeat => texels.map(|texel| mirror(texel.min(self.size + last - texel))),
            AddressMode::MirrorClampToEdge => texels.map(mirror),
            AddressMode::ClampToEdge | AddressMode::ClampToBorder => texels.map(|texel| texel.clamp(0, last)),
        };
        Axis { texels, inside, weight }
    }
}
