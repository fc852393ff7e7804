//! Transcendental functions as minimax polynomials, and bit counting. They give the same bits on every machine.

use super::{Bool, Float, Int, SIGN};
use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, LN_2, LOG2_E, PI};

/// Adding this rounds a float below 2^22 to an integer, which then stands in the low bits.
const ROUNDER: f32 = 12_582_912.0;
/// What `PI` lacks of the true value.
const PI_REST: f32 = -8.742_278e-8;

/// Coefficients start with the constant one.
pub fn polynomial(x: Float, coefficients: &[f32]) -> Float {
    let (&last, rest) = coefficients.split_last().expect("a polynomial has a coefficient");
    rest.iter().rev().fold(last.into(), |sum: Float, &coefficient| sum.mul_add(x, coefficient))
}

/// The same as two chains, of the even and of the odd terms. That takes one more product, and little over half the time.
fn long_polynomial(x: Float, coefficients: &[f32]) -> Float {
    let [even, odd] = [0, 1].map(|first| coefficients[first..].iter().step_by(2).copied().collect::<Vec<_>>());
    polynomial(x * x, &odd).mul_add(x, polynomial(x * x, &even))
}

pub fn lerp(from: Float, to: Float, weight: Float) -> Float {
    (to - from).mul_add(weight, from)
}

pub fn dot(a: &[Float], b: &[Float]) -> Float {
    a.iter().zip(b).skip(1).fold(a[0] * b[0], |sum, (&a, &b)| a.mul_add(b, sum))
}

/// A magnitude that is not negative, with the sign of `sign`. A NaN is made anew, whatever its sign was.
fn with_sign(magnitude: Float, sign: Float) -> Float {
    magnitude * ((sign.as_int() & SIGN) | 1f32.to_bits()).as_float()
}

pub fn exp2(x: Float) -> Float {
    // With the constant first, NaN passes through the clamp. At its ends, the scale is zero and infinity.
    let x = Float::from(128.0).min(Float::from(-127.0).max(x));
    let scale = ((x.floor() + (ROUNDER + 127.0)).as_int() << 23).as_float();
    long_polynomial(x - x.floor(), &[1.0, 0.6931513, 0.24016444, 0.055799913, 0.009017032, 0.0018671296]) * scale
}

/// The logarithm of a positive, normal and finite number.
pub fn log2_of_normal(x: Float) -> Float {
    const COEFFICIENTS: [f32; 8] =
        [1.442_694_8, -0.721_357_15, 0.480_939_45, -0.360_087_2, 0.286_707_3, -0.250_069_3, 0.236_891_53, -0.145_745_1];
    let exponent = (x.as_int() - std::f32::consts::FRAC_1_SQRT_2.to_bits()).sar(23);
    let near_zero = (x.as_int() - (exponent << 23)).as_float() - 1.0;
    long_polynomial(near_zero, &COEFFICIENTS).mul_add(near_zero, exponent.to_float())
}

/// The addition takes the bits of infinity, and all above them, past the greatest signed number.
fn is_positive_and_normal(x: Float) -> Bool {
    let least = f32::MIN_POSITIVE.to_bits();
    (x.as_int() + least).gt(2 * least - 1)
}

/// Subnormal numbers count as zero.
pub fn log2(x: Float) -> Float {
    let special = x.abs().lt(f32::MIN_POSITIVE).select(f32::NEG_INFINITY.into(), x.lt(0.0).select(f32::NAN.into(), x));
    is_positive_and_normal(x).select(log2_of_normal(x), special)
}

pub fn exp(x: Float) -> Float {
    exp2(x * LOG2_E)
}

pub fn log(x: Float) -> Float {
    log2(x) * LN_2
}

/// For zero and infinity: finite or not, it is large enough to take any exponent but zero out of range.
fn extreme_logarithm(x: Float) -> Float {
    x.mul_add(1e30, -0.5e30)
}

/// A negative base, for which the result is undefined, counts as its magnitude, and anything to the 0 is 1.
pub fn pow(x: Float, y: Float) -> Float {
    let x = x.abs();
    exp2(y * is_positive_and_normal(x).select(log2_of_normal(x), extreme_logarithm(x)))
}

/// Two to this power takes every subnormal number to a normal one.
const LIFT: f32 = 32.0;
const TWO_TO_THE_LIFT: f32 = (1u64 << LIFT as u32) as f32;

pub fn exp2_with_subnormals(x: Float) -> Float {
    let is_small = x.lt(-2.0 * LIFT);
    let power = exp2(is_small.select(x + LIFT, x));
    is_small.select(power / TWO_TO_THE_LIFT, power)
}

pub fn log2_with_subnormals(x: Float) -> Float {
    let is_small = x.abs().lt(f32::MIN_POSITIVE);
    let logarithm = log2(is_small.select(x * TWO_TO_THE_LIFT, x));
    is_small.select(logarithm - LIFT, logarithm)
}

pub fn pow_with_subnormals(x: Float, y: Float) -> Float {
    let x = x.abs();
    let is_ordinary = x.gt(0.0) & x.lt(f32::INFINITY);
    exp2_with_subnormals(y * is_ordinary.select(log2_with_subnormals(x), extreme_logarithm(x)))
}

/// The sine of `x - turns * PI`, negated if the low bit of `parity` is set.
fn reduced_sine(x: Float, turns: Float, parity: Int) -> Float {
    let rest = turns.mul_add(-PI_REST, turns.mul_add(-PI, x));
    let rest = (rest.as_int() ^ (parity << 31)).as_float();
    let square = rest * rest;
    let series = polynomial(square, &[-0.166_666_6, 0.008_333_08, -0.000_198_105_18, 2.607_503_1e-6]);
    // Near the peaks, rounding can go one step past one, and arguments that are too large to reduce go further.
    Float::from(1.0).min(Float::from(-1.0).max((rest * square).mul_add(series, rest)))
}

pub fn sin(x: Float) -> Float {
    let rounded = x.mul_add(FRAC_1_PI, ROUNDER);
    reduced_sine(x, rounded - ROUNDER, rounded.as_int())
}

pub fn cos(x: Float) -> Float {
    let rounded = x.mul_add(FRAC_1_PI, 0.5) + ROUNDER;
    reduced_sine(x, (rounded - ROUNDER) - 0.5, rounded.as_int())
}

pub fn atan2(y: Float, x: Float) -> Float {
    const COEFFICIENTS: [f32; 7] =
        [-0.333_324_64, 0.199_756_09, -0.140_503_76, 0.099_954_57, -0.060_609_806, 0.025_035_467, -0.004_909_858];
    let steep = y.abs().gt(x.abs());
    let (small, large) = (steep.select(x, y).abs(), steep.select(y, x).abs());
    let ratio = small.eq(0.0).select(small, small.eq(large).select(Float::from(1.0), small / large));
    let square = ratio * ratio;
    let angle = (ratio * square).mul_add(polynomial(square, &COEFFICIENTS), ratio);
    let angle = steep.select(FRAC_PI_2 - angle, angle);
    with_sign(x.lt(0.0).select(PI - angle, angle), y)
}

fn complement(x: Float) -> Float {
    ((1.0 - x) * (1.0 + x)).sqrt()
}

pub fn asin(x: Float) -> Float {
    atan2(x, complement(x))
}

pub fn acos(x: Float) -> Float {
    atan2(complement(x), x)
}

pub fn sinh(x: Float) -> Float {
    let series = x * polynomial(x * x, &[1.0, 1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0]);
    x.abs().lt(0.5).select(series, (exp(x) - exp(-x)) * 0.5)
}

pub fn cosh(x: Float) -> Float {
    (exp(x) + exp(-x)) * 0.5
}

pub fn tanh(x: Float) -> Float {
    let series = x * polynomial(x * x, &[1.0, -1.0 / 3.0, 2.0 / 15.0, -17.0 / 315.0, 62.0 / 2835.0]);
    let falling = exp(x.abs() * -2.0);
    x.abs().lt(0.25).select(series, with_sign((1.0 - falling) / (1.0 + falling), x))
}

pub fn asinh(x: Float) -> Float {
    with_sign(log(x.abs() + x.mul_add(x, 1.0).sqrt()), x)
}

pub fn acosh(x: Float) -> Float {
    log(x + x.mul_add(x, -1.0).sqrt())
}

pub fn atanh(x: Float) -> Float {
    log((1.0 + x) / (1.0 - x)) * 0.5
}

pub fn ldexp(x: Float, exponent: Int) -> Float {
    let exponent = exponent.clamp(-378, 381);
    let first = exponent.clamp(-126, 127);
    let second = (exponent - first).clamp(-126, 127);
    [exponent - first - second, second, first].into_iter().fold(x, |x, step| x * ((step + 127) << 23).as_float())
}

/// The significand, from a half up to one, and the exponent.
pub fn frexp(x: Float) -> (Float, Int) {
    let subnormal = x.abs().lt(f32::MIN_POSITIVE);
    let bits = subnormal.select(x * 16_777_216.0, x).observe();
    let ordinary = x.abs().gt(0.0) & x.abs().lt(f32::INFINITY);
    let exponent = bits.field(23, 8) - subnormal.select(Int::from(150), 126.into());
    (ordinary.select(((bits & 0x807f_ffffu32) | 0x3f00_0000).as_float(), x), ordinary.keep(exponent))
}

pub fn count_ones(x: Int) -> Int {
    let pairs = x - ((x >> 1) & 0x5555_5555);
    let nibbles = (pairs & 0x3333_3333) + ((pairs >> 2) & 0x3333_3333);
    (((nibbles + (nibbles >> 4)) & 0x0f0f_0f0f) * 0x0101_0101) >> 24
}

pub fn reverse_bits(x: Int) -> Int {
    let swap = |x: Int, (count, mask): (u32, u32)| ((x >> count) & mask) | ((x & mask) << count);
    [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)].into_iter().fold(x, swap)
}

/// The number of the highest bit that is set, or -1.
pub fn highest_bit(x: Int) -> Int {
    // Without the bit below the highest, the conversion cannot round up to the next power of two.
    let exponent = ((x & !(x >> 1)).to_float().as_int() >> 23) - 127;
    x.lt(0).select(31.into(), exponent.max(-1))
}
