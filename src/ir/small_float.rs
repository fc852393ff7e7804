//! Floats of 8 and 16 bits. They lie in the low bits of a word, and are computed with as 32-bit floats.

use super::{Float, Int, SIGN};

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const BIAS: u32 = f32::MAX_EXP as u32 - 1;
const BFLOAT16_NAN: u32 = 0x7fc0;
/// In both formats of 8 bits.
const FLOAT8_NAN: u32 = 0x7f;
const FLOAT8_SIGN: u32 = 0x80;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SmallFloat {
    /// IEEE 754's binary16.
    Half,
    /// The upper half of a 32-bit float.
    BFloat16,
    /// Four bits of exponent and three of fraction. It has no infinity, and only one NaN of each sign.
    E4M3,
    /// The upper half of a `Half`.
    E5M2,
}

/// A format of 8 bits.
struct Float8 {
    fraction_bits: u32,
    bias: u32,
    /// The code of the largest finite number. The next is infinity, or else NaN.
    largest: u32,
}

const E4M3: Float8 = Float8 { fraction_bits: 3, bias: 7, largest: 0x7e };
const E5M2: Float8 = Float8 { fraction_bits: 2, bias: 15, largest: 0x7b };

/// Drops low bits, rounding to the nearest. Just under half, and one more if the rest is odd, takes a tie to even.
fn round_off(bits: Int, dropped: u32) -> Int {
    (bits + ((1u32 << (dropped - 1)) - 1) + bits.field(dropped, 1)) >> dropped
}

impl Float8 {
    /// What is too large gets the code `limit`.
    fn narrow(&self, x: Float, limit: u32) -> Int {
        let power_of_two = |biased_exponent: u32| f32::from_bits(biased_exponent << FRACTION_BITS);
        let dropped = FRACTION_BITS - self.fraction_bits;
        let least_normal_exponent = BIAS + 1 - self.bias;
        let magnitude = x.abs();
        let normal = round_off(magnitude.as_int() - ((BIAS - self.bias) << FRACTION_BITS), dropped);
        // The last place of this number is the least subnormal one, so adding it rounds, and leaves the code there.
        let aligner = power_of_two(least_normal_exponent + dropped);
        let subnormal = (magnitude + aligner).as_int() - aligner.to_bits();
        let code = magnitude.lt(power_of_two(least_normal_exponent)).select(subnormal, normal).umin(limit);
        x.is_nan().select(FLOAT8_NAN.into(), code | ((x.as_int() & SIGN) >> 24))
    }
}

impl SmallFloat {
    /// Exact.
    pub fn widen(self, code: Int) -> Float {
        match self {
            SmallFloat::Half => code.low_half(),
            SmallFloat::BFloat16 => (code << 16).as_float(),
            SmallFloat::E5M2 => (code << 8).low_half(),
            SmallFloat::E4M3 => {
                // With its fields in the places of a half's, only the bias is wrong.
                let magnitude = code & !FLOAT8_SIGN;
                let half = ((code & FLOAT8_SIGN) << 8) | (magnitude << 7);
                magnitude
                    .eq(FLOAT8_NAN)
                    .select(f32::NAN.into(), half.low_half() * (1 << (E5M2.bias - E4M3.bias)) as f32)
            }
        }
    }

    /// To the nearest, ties to even.
    pub fn narrow(self, x: Float) -> Int {
        match self {
            SmallFloat::Half => x.to_half(),
            SmallFloat::BFloat16 => x.is_nan().select(BFLOAT16_NAN.into(), round_off(x.as_int(), 16)),
            SmallFloat::E4M3 => E4M3.narrow(x, E4M3.largest + 1),
            SmallFloat::E5M2 => E5M2.narrow(x, E5M2.largest + 1),
        }
    }

    /// The same, but a float of 8 bits stays finite unless it is NaN.
    pub fn narrow_saturating(self, x: Float) -> Int {
        match self {
            SmallFloat::E4M3 => E4M3.narrow(x, E4M3.largest),
            SmallFloat::E5M2 => E5M2.narrow(x, E5M2.largest),
            _ => self.narrow(x),
        }
    }

    pub fn narrow_toward_zero(self, x: Float) -> Int {
        let nearest = if self == SmallFloat::E4M3 { self.narrow_saturating(x) } else { self.narrow(x) };
        // True is minus one, and codes are in the order of their magnitudes.
        nearest + Int(self.widen(nearest).abs().gt(x.abs()).0)
    }
}
