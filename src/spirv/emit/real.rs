//! Floats of any width behind one interface, so that each formula is written once. Smaller floats are computed as
//! 32-bit ones, and rounded after each instruction.

use crate::ir::double::{self, Double};
use crate::ir::wide::Long;
use crate::ir::{Bool, Float, Int, Value, Word, math};
use crate::spirv::types::Scalar;
use std::ops::{Add, Div, Mul, Neg, Sub};

pub trait Real:
    Copy
    + From<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// How many words hold one.
    const WORDS: usize;

    fn read(words: &[Value], scalar: Scalar) -> Self;
    fn write(self, scalar: Scalar) -> impl Iterator<Item = Value>;
    fn choose(condition: Bool, a: Self, b: Self) -> Self;
    fn fma(self, factor: Self, addend: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn round(self) -> Self;
    fn less(self, other: Self) -> Bool;
    fn equal(self, other: Self) -> Bool;
    fn unordered(self, other: Self) -> Bool;
    fn ldexp(self, exponent: Int) -> Self;
    fn frexp(self) -> (Self, Int);
    /// The next number toward zero where `condition` holds, which it must not for a zero or a NaN.
    fn step_toward_zero(self, condition: Bool) -> Self;
    fn mul_toward_zero(self, other: Self) -> Self;

    fn at_most(self, other: Self) -> Bool {
        self.less(other) | self.equal(other)
    }

    fn ceil(self) -> Self {
        -(-self).floor()
    }

    fn trunc(self) -> Self {
        Self::choose(self.less(0.0.into()), self.ceil(), self.floor())
    }

    /// `other` if either is NaN.
    fn min(self, other: Self) -> Self {
        Self::choose(self.less(other), self, other)
    }

    fn max(self, other: Self) -> Self {
        Self::choose(other.less(self), self, other)
    }

    /// The other if one is NaN.
    fn min_number(self, other: Self) -> Self {
        Self::choose(other.unordered(other), self, self.min(other))
    }

    fn max_number(self, other: Self) -> Self {
        Self::choose(other.unordered(other), self, self.max(other))
    }
}

macro_rules! forward {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty = $target:path;)*) => {$(
        fn $name(self $(, $arg: $type)*) -> $result {
            $target(self $(, $arg)*)
        }
    )*};
}

impl Real for Float {
    const WORDS: usize = 1;

    fn read(words: &[Value], scalar: Scalar) -> Float {
        scalar.small.map_or(Float(words[0]), |small| small.widen(Int(words[0])))
    }

    fn write(self, scalar: Scalar) -> impl Iterator<Item = Value> {
        std::iter::once(scalar.small.map_or(self.value(), |small| small.narrow(self).0))
    }

    fn choose(condition: Bool, a: Float, b: Float) -> Float {
        condition.select(a, b)
    }

    fn step_toward_zero(self, condition: Bool) -> Float {
        condition.select((self.as_int() - 1).as_float(), self)
    }

    /// The product of two floats is exact as a double.
    fn mul_toward_zero(self, other: Float) -> Float {
        narrow_toward_zero(Double::Mul.apply(&[double::from_float(self), double::from_float(other)]))
    }

    forward! {
        fma(factor: Float, addend: Float) -> Float = Float::mul_add;
        abs() -> Float = Float::abs;
        sqrt() -> Float = Float::sqrt;
        floor() -> Float = Float::floor;
        ceil() -> Float = Float::ceil;
        trunc() -> Float = Float::trunc;
        round() -> Float = Float::round;
        less(other: Float) -> Bool = Float::lt;
        at_most(other: Float) -> Bool = Float::le;
        equal(other: Float) -> Bool = Float::eq;
        unordered(other: Float) -> Bool = Float::unordered;
        min(other: Float) -> Float = Float::min;
        max(other: Float) -> Float = Float::max;
        ldexp(exponent: Int) -> Float = math::ldexp;
        frexp() -> (Float, Int) = math::frexp;
    }
}

/// Where a double's high word has its exponent.
const EXPONENT_SHIFT: u32 = 20;
const EXPONENT_BITS: u32 = 11;
const DOUBLE_BIAS: i32 = 1023;

#[derive(Clone, Copy)]
pub struct Float64(pub Long);

impl From<f32> for Float64 {
    fn from(constant: f32) -> Float64 {
        Float64(f64::from(constant).to_bits().into())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Float64 {
            type Output = Float64;

            fn $method(self, other: Float64) -> Float64 {
                Float64(Double::$trait.apply(&[self.0, other.0]))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Float64 {
    type Output = Float64;

    fn neg(self) -> Float64 {
        Float64(self.0 ^ (1 << 63).into())
    }
}

impl Real for Float64 {
    const WORDS: usize = 2;

    fn read(words: &[Value], _: Scalar) -> Float64 {
        Float64(Long { low: Int(words[0]), high: Int(words[1]) })
    }

    fn write(self, _: Scalar) -> impl Iterator<Item = Value> {
        self.0.words().into_iter()
    }

    fn choose(condition: Bool, a: Float64, b: Float64) -> Float64 {
        Float64(Long::select(condition, a.0, b.0))
    }

    fn step_toward_zero(self, condition: Bool) -> Float64 {
        Float64(Long::select(condition, self.0 - 1.into(), self.0))
    }

    fn mul_toward_zero(self, other: Float64) -> Float64 {
        Float64(Double::MulTowardZero.apply(&[self.0, other.0]))
    }

    /// Vulkan allows the product to be rounded too.
    fn fma(self, factor: Float64, addend: Float64) -> Float64 {
        self * factor + addend
    }

    fn abs(self) -> Float64 {
        Float64(self.0 & (u64::MAX >> 1).into())
    }

    fn sqrt(self) -> Float64 {
        Float64(Double::Sqrt.apply(&[self.0]))
    }

    fn floor(self) -> Float64 {
        Float64(Double::Floor.apply(&[self.0]))
    }

    fn round(self) -> Float64 {
        Float64(Double::RoundEven.apply(&[self.0]))
    }

    fn less(self, other: Float64) -> Bool {
        double::compare(self.0, other.0).less
    }

    fn equal(self, other: Float64) -> Bool {
        double::compare(self.0, other.0).equal
    }

    fn unordered(self, other: Float64) -> Bool {
        double::compare(self.0, other.0).unordered
    }

    /// In three steps, each by a normal power of two, with the one that can round last.
    fn ldexp(self, exponent: Int) -> Float64 {
        const LEAST: i32 = 1 - DOUBLE_BIAS;
        let exponent = exponent.clamp(3 * LEAST, 3 * DOUBLE_BIAS);
        let first = exponent.clamp(LEAST, DOUBLE_BIAS);
        let second = (exponent - first).clamp(LEAST, DOUBLE_BIAS);
        let power = |step: Int| Float64(Long { low: 0.into(), high: (step + DOUBLE_BIAS) << EXPONENT_SHIFT });
        self * power(exponent - first - second) * power(second) * power(first)
    }

    fn frexp(self) -> (Float64, Int) {
        /// Two to this power takes every subnormal number to a normal one.
        const LIFT: i32 = 64;
        /// The biased exponent of the numbers from a half up to one.
        const HALF: i32 = DOUBLE_BIAS - 1;
        let biased_exponent = |x: Float64| x.0.high.field(EXPONENT_SHIFT, EXPONENT_BITS);
        let is_subnormal = biased_exponent(self).eq(0);
        let normal = Float64::choose(is_subnormal, self * ((1u128 << LIFT) as f32).into(), self);
        let biased = biased_exponent(normal);
        // Zero has the least exponent, and infinity and NaN the greatest.
        let is_ordinary = (biased - 1).below(2 * DOUBLE_BIAS);
        let significand = Long { high: normal.0.high + ((Int::from(HALF) - biased) << EXPONENT_SHIFT), ..normal.0 };
        let exponent = biased - HALF - is_subnormal.keep(Int::from(LIFT));
        (Float64::choose(is_ordinary, Float64(significand), self), is_ordinary.keep(exponent))
    }
}

fn add_toward_zero<R: Real>(a: R, b: R) -> R {
    let (zero, infinity) = (R::from(0.0), R::from(f32::INFINITY));
    let sum = a + b;
    // Dekker's two-sum: with the larger operand first, this is exactly what rounding left out.
    let swaps = a.abs().less(b.abs());
    let (larger, smaller) = (R::choose(swaps, b, a), R::choose(swaps, a, b));
    let rest = smaller - (sum - larger);
    // A sum that overflowed leaves an infinity of the other sign, and an infinite operand leaves NaN.
    let overshoots = (zero.less(sum) & rest.less(zero)) | (sum.less(zero) & zero.less(rest));
    sum.step_toward_zero(overshoots & larger.abs().less(infinity))
}

pub fn narrow_toward_zero(x: Long) -> Float {
    let nearest = Double::ToFloat.apply(&[x]).low.as_float();
    let magnitude = |long: Long| Float64(long).abs();
    nearest.step_toward_zero(magnitude(x).less(magnitude(double::from_float(nearest))))
}

/// How an instruction's sums and products are rounded.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// Products may fuse with the sums that they feed.
    Fused,
    Nearest,
    TowardZero,
}

impl Rounding {
    pub fn add<R: Real>(self, a: R, b: R) -> R {
        if self == Rounding::TowardZero { add_toward_zero(a, b) } else { a + b }
    }

    pub fn subtract<R: Real>(self, a: R, b: R) -> R {
        if self == Rounding::TowardZero { add_toward_zero(a, -b) } else { a - b }
    }

    pub fn multiply<R: Real>(self, a: R, b: R) -> R {
        if self == Rounding::TowardZero { a.mul_toward_zero(b) } else { a * b }
    }

    pub fn multiply_add<R: Real>(self, a: R, b: R, c: R) -> R {
        if self == Rounding::Fused { a.fma(b, c) } else { self.add(self.multiply(a, b), c) }
    }

    pub fn dot<R: Real>(self, pairs: impl IntoIterator<Item = (R, R)>) -> R {
        let mut pairs = pairs.into_iter();
        let first = pairs.next().map_or(0.0.into(), |(a, b)| self.multiply(a, b));
        pairs.fold(first, |sum, (a, b)| self.multiply_add(a, b, sum))
    }
}
