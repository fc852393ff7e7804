//! From a coordinate to the one or two texels along an axis. Whatever the coordinate, NaN too, they lie inside.

use crate::ir::{Bool, Float, Int, Word};
use crate::resource::AddressMode;

const SUBTEXELS: f32 = 256.0;

/// What is known of an axis's second texel.
#[derive(Clone, Copy, PartialEq)]
pub enum Second {
    Unknown,
    /// It follows the first, or has no weight where that is the last.
    NextOrUnweighed,
    /// It follows the first, unless that is the last.
    NextOrWrapped,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub texels: [Int; 2],
    /// False where the border stands in for the texel.
    pub inside: [Bool; 2],
    /// Of the second texel.
    pub weight: Float,
    pub second: Second,
}

impl Axis {
    /// An axis that is not filtered along.
    pub fn at(texel: Int) -> Axis {
        Axis { texels: [texel; 2], inside: [true.into(); 2], weight: 0.0.into(), second: Second::Unknown }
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
    /// Whether a texel is wanted even where it has no weight.
    pub gathers: bool,
}

/// The texel before a point, and the weight of the one after it.
fn split_subtexels(subtexels: Int) -> (Int, Float) {
    (subtexels.sar(8), (subtexels & 0xff).to_float() / SUBTEXELS)
}

impl Coordinate {
    fn scale(&self) -> Float {
        if self.unnormalized { 1.0.into() } else { self.size.to_float() }
    }

    /// How far a point is past the centre of texel 0. Weights have `subTexelPrecisionBits` bits, so a sample at a texel's
    /// centre gives its neighbour none at all.
    fn in_subtexels(&self, value: Float) -> Float {
        value.mul_add(self.scale() * SUBTEXELS, -SUBTEXELS / 2.0)
    }

    /// The first texel, not yet wrapped, and the weight of the second.
    pub fn split(&self, value: Float) -> (Int, Float) {
        let nearest = (value * self.scale()).floor().to_int();
        let (first, weight) = split_subtexels(self.in_subtexels(value).round_to_int());
        (self.linear.select(first, nearest), self.linear.keep(weight))
    }

    /// Beyond the centres of the outer texels both taps would be the same, so the point itself can be clamped.
    fn clamp_between_centres(&self) -> Axis {
        let last = self.size - 1;
        // What is too negative for an integer becomes the least.
        let fixed = self.in_subtexels(self.value).min(last.to_float() * SUBTEXELS).round_to_int().max(0);
        let (first, weight) = split_subtexels(fixed);
        Axis {
            texels: [first, (first + 1).min(last)],
            inside: [true.into(); 2],
            weight,
            second: Second::NextOrUnweighed,
        }
    }

    /// Rounding toward zero differs from rounding down only for what is clamped to the first texel anyway.
    fn clamp_nearest(&self) -> Axis {
        Axis::at((self.value * self.scale()).min((self.size - 1).to_float()).to_int().max(0))
    }

    pub fn wrap(&self, mode: AddressMode) -> Axis {
        if mode == AddressMode::ClampToEdge && !self.gathers && self.offset.constant() == Some(0) {
            match self.linear.constant() {
                Some(0) => return self.clamp_nearest(),
                Some(_) => return self.clamp_between_centres(),
                None => {}
            }
        }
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
            AddressMode::Repeat => [first.umin(last), last.gt(first.umin(last)).keep(texels[1])],
            AddressMode::MirroredRepeat => texels.map(|texel| mirror(texel.min(self.size + last - texel))),
            AddressMode::MirrorClampToEdge => texels.map(mirror),
            AddressMode::ClampToEdge | AddressMode::ClampToBorder => texels.map(|texel| texel.clamp(0, last)),
        };
        let second = if mode == AddressMode::Repeat { Second::NextOrWrapped } else { Second::Unknown };
        Axis { texels, inside, weight, second }
    }
}
