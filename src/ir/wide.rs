//! 64-bit integers as pairs of words.

use super::{Bool, Helper, Int, Value, Word, call, choose};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Sub};

#[derive(Clone, Copy)]
pub struct Long {
    pub low: Int,
    pub high: Int,
}

impl From<u64> for Long {
    fn from(bits: u64) -> Long {
        Long { low: (bits as u32).into(), high: ((bits >> 32) as u32).into() }
    }
}

impl Long {
    pub fn unsigned(low: Int) -> Long {
        Long { low, high: 0.into() }
    }

    pub fn signed(low: Int) -> Long {
        Long { low, high: low.sar(31) }
    }

    pub fn words(self) -> [Value; 2] {
        [self.low.value(), self.high.value()]
    }

    pub fn select(condition: Bool, a: Long, b: Long) -> Long {
        Long { low: condition.select(a.low, b.low), high: condition.select(a.high, b.high) }
    }

    pub fn eq(self, other: Long) -> Bool {
        self.low.eq(other.low) & self.high.eq(other.high)
    }

    pub fn less(self, other: Long, signed: bool) -> Bool {
        let high = if signed { self.high.lt(other.high) } else { self.high.below(other.high) };
        high | (self.high.eq(other.high) & self.low.below(other.low))
    }

    /// The lowest `count` bits set.
    pub fn ones(count: Int) -> Long {
        Long::select(count.above(63), u64::MAX.into(), Long::from(1).shift_left(count) - 1.into())
    }

    /// The number of the highest bit that is set, or -1.
    pub fn highest_bit(self) -> Int {
        self.high.eq(0).select(super::math::highest_bit(self.low), super::math::highest_bit(self.high) + 32)
    }

    /// The same for the lowest, which is the only bit that a number shares with its negation.
    pub fn lowest_bit(self) -> Int {
        (self & -self).highest_bit()
    }

    pub fn is_negative(self) -> Bool {
        self.high.lt(0)
    }

    pub fn abs(self) -> Long {
        Long::select(self.is_negative(), -self, self)
    }

    pub fn shift_left(self, count: Int) -> Long {
        let (low, crossing) = (self.low << count, (self.low >> 1) >> !count);
        let near = Long { low, high: (self.high << count) | crossing };
        Long::select((count & 32).eq(0), near, Long { low: 0.into(), high: low })
    }

    pub fn shift_right(self, count: Int, signed: bool) -> Long {
        let (high, fill) =
            if signed { (self.high.sar(count), self.high.sar(31)) } else { (self.high >> count, 0.into()) };
        let near = Long { low: (self.low >> count) | ((self.high << 1) << !count), high };
        Long::select((count & 32).eq(0), near, Long { low: high, high: fill })
    }

    /// Its value, if both words are constants.
    fn constant(self) -> Option<u64> {
        Some(u64::from(self.low.constant()?) | u64::from(self.high.constant()?) << 32)
    }

    /// The whole product of two unsigned words.
    fn product(a: Int, b: Int) -> Long {
        Long { low: a * b, high: a.mul_high(b) }
    }

    /// The upper half of the unsigned product.
    pub fn mul_high(self, other: Long) -> Long {
        // Each sum is at most (2^32 - 1)^2 + 2 (2^32 - 1), which fits.
        let first = Long::product(self.high, other.low) + Long::unsigned(self.low.mul_high(other.low));
        let second = Long::product(self.low, other.high) + Long::unsigned(first.low);
        Long::product(self.high, other.high) + Long::unsigned(first.high) + Long::unsigned(second.high)
    }

    /// The unsigned quotient and remainder. Zero divides like one.
    pub fn divide(self, divisor: Long) -> (Long, Long) {
        if let Some(constant) = divisor.constant() {
            return self.divide_by_constant(constant.max(1));
        }
        let narrow = || [Long::unsigned(self.low / divisor.low), Long::unsigned(self.low % divisor.low)];
        let words = choose(
            (self.high | divisor.high).eq(0).all(),
            || narrow().into_iter().flat_map(Long::words).collect(),
            || call(Helper::Divide64, &[self.words(), divisor.words()].concat(), 4),
        );
        (Long { low: Int(words[0]), high: Int(words[1]) }, Long { low: Int(words[2]), high: Int(words[3]) })
    }

    fn divide_by_constant(self, divisor: u64) -> (Long, Long) {
        if divisor.is_power_of_two() {
            return (self.shift_right(divisor.trailing_zeros().into(), false), self & (divisor - 1).into());
        }
        // The reciprocal is rounded down by less than 2^-64, so the estimate is the quotient or one less.
        let estimate = self.mul_high((u64::MAX / divisor).into());
        let divisor = Long::from(divisor);
        let rest = self - estimate * divisor;
        let is_exact = rest.less(divisor, false);
        (Long::select(is_exact, estimate, estimate + 1.into()), Long::select(is_exact, rest, rest - divisor))
    }
}

impl Add for Long {
    type Output = Long;

    fn add(self, other: Long) -> Long {
        let low = self.low + other.low;
        Long { low, high: self.high + other.high - Int(low.below(self.low).value()) }
    }
}

impl Sub for Long {
    type Output = Long;

    fn sub(self, other: Long) -> Long {
        Long { low: self.low - other.low, high: self.high - other.high + Int(self.low.below(other.low).value()) }
    }
}

impl Neg for Long {
    type Output = Long;

    fn neg(self) -> Long {
        Long::from(0) - self
    }
}

impl Mul for Long {
    type Output = Long;

    fn mul(self, other: Long) -> Long {
        let high = self.low.mul_high(other.low) + self.low * other.high + self.high * other.low;
        Long { low: self.low * other.low, high }
    }
}

macro_rules! wordwise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Long {
            type Output = Long;

            fn $method(self, other: Long) -> Long {
                Long { low: self.low.$method(other.low), high: self.high.$method(other.high) }
            }
        }
    )*};
}
wordwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);
