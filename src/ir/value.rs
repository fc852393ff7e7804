//! Typed views of values, with operators, so that code that emits IR reads like what it computes.

use super::builder::with;
use super::{Binary, Class, Op, Param, SIGN, Unary, Value, lanes};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Int(pub Value);
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Float(pub Value);
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bool(pub Value);
/// An address. It is always uniform.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ptr(pub Value);

/// What all kinds of value can do.
pub trait Word: Copy {
    fn value(self) -> Value;
    fn of(value: Value) -> Self;

    fn is_uniform(self) -> bool {
        with(|builder| builder.is_uniform(self.value()))
    }

    fn constant(self) -> Option<u32> {
        with(|builder| builder.function.constant(self.value()))
    }

    /// The word in one lane, which is uniform.
    fn extract(self, lane: impl Into<Int>) -> Self {
        let lane = lane.into() & (lanes() as u32 - 1);
        Self::of(with(|builder| builder.extract(self.value(), lane.0)))
    }

    /// For each lane, the word in the lane that it names.
    fn shuffle(self, sources: Int) -> Self {
        if sources.is_uniform() || self.is_uniform() {
            return self.extract(sources);
        }
        let sources = sources & (lanes() as u32 - 1);
        Self::of(with(|builder| builder.add(Op::Shuffle, Class::Varying, &[self.value(), sources.0])))
    }

    /// A shuffle that is the same in each group of four lanes.
    fn quad_swizzle(self, sources: [u8; 4]) -> Self {
        if self.is_uniform() {
            return self;
        }
        Self::of(with(|builder| builder.add(Op::QuadSwizzle(control(sources)), Class::Varying, &[self.value()])))
    }

    /// The same, with the last two lanes of each group taken from `other`.
    fn quad_merge(self, other: Self, sources: [u8; 4]) -> Self {
        let both = [self.value(), other.value()];
        Self::of(with(|builder| builder.add(Op::QuadMerge(control(sources)), Class::Varying, &both)))
    }
}

/// Two bits for each lane of a group.
fn control(sources: [u8; 4]) -> u8 {
    sources.iter().rev().fold(0, |control, source| control << 2 | source)
}

impl Word for Value {
    fn value(self) -> Value {
        self
    }

    fn of(value: Value) -> Value {
        value
    }
}

macro_rules! words {
    ($($name:ident)*) => {$(
        impl Word for $name {
            fn value(self) -> Value {
                self.0
            }

            fn of(value: Value) -> Self {
                $name(value)
            }
        }
    )*};
}
words!(Int Float Bool Ptr);

macro_rules! constants {
    ($($source:ty => $name:ident, $bits:expr;)*) => {$(
        impl From<$source> for $name {
            fn from(constant: $source) -> $name {
                $name(with(|builder| builder.constant($bits(constant))))
            }
        }
    )*};
}
constants! {
    u32 => Int, u32::from;
    i32 => Int, i32::cast_unsigned;
    f32 => Float, f32::to_bits;
    bool => Bool, |truth| if truth { !0 } else { 0 };
}

fn unary<T: Word>(operation: Unary, a: impl Word) -> T {
    T::of(with(|builder| builder.unary(operation, a.value())))
}

fn binary<T: Word>(operation: Binary, a: impl Word, b: impl Word) -> T {
    T::of(with(|builder| builder.binary(operation, a.value(), b.value())))
}

macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $operation:ident),*) => {$(
        impl<T: Into<$name>> $trait<T> for $name {
            type Output = $name;

            fn $method(self, other: T) -> $name {
                binary(Binary::$operation, self, other.into())
            }
        }
    )*};
}
operators!(Int: Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Bool: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Float: Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);

macro_rules! constant_first {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait<Float> for f32 {
            type Output = Float;

            fn $method(self, other: Float) -> Float {
                Float::from(self).$method(other)
            }
        }
    )*};
}
constant_first!(Add add, Sub sub, Mul mul, Div div);

macro_rules! methods {
    ($name:ident: $($method:ident() $unary:ident -> $result:ident),*; $($pair:ident $binary:ident -> $of:ident),*) => {
        impl $name {
            $(pub fn $method(self) -> $result {
                unary(Unary::$unary, self)
            })*
            $(pub fn $pair(self, other: impl Into<$name>) -> $of {
                binary(Binary::$binary, self, other.into())
            })*
        }
    };
}
methods!(Int:
    to_float() FromInt -> Float, low_half() FromHalf -> Float, high_half() FromHighHalf -> Float;
    mul_high MulHigh -> Int, dot_halves DotHalves -> Int,
    min SMin -> Int, max SMax -> Int, umin UMin -> Int, umax UMax -> Int,
    eq Eq -> Bool, gt SGt -> Bool, above UGt -> Bool
);
methods!(Float:
    abs() FAbs -> Float, sqrt() Sqrt -> Float, floor() Floor -> Float, ceil() Ceil -> Float, trunc() Trunc -> Float,
    round() RoundEven -> Float, to_int() ToInt -> Int, round_to_int() RoundToInt -> Int;
    min FMin -> Float, max FMax -> Float, eq FEq -> Bool, lt FLt -> Bool, le FLe -> Bool, unordered FUnordered -> Bool
);

/// Shift counts wrap at 32.
impl<T: Into<Int>> Shl<T> for Int {
    type Output = Int;

    fn shl(self, count: T) -> Int {
        binary(Binary::Shl, self, count.into().bitand(31))
    }
}

impl<T: Into<Int>> Shr<T> for Int {
    type Output = Int;

    fn shr(self, count: T) -> Int {
        binary(Binary::Shr, self, count.into().bitand(31))
    }
}

/// Unsigned. Zero divides like one.
impl<T: Into<Int>> Div<T> for Int {
    type Output = Int;

    fn div(self, divisor: T) -> Int {
        binary(Binary::Div, self, divisor.into().umax(1))
    }
}

impl<T: Into<Int>> Rem<T> for Int {
    type Output = Int;

    fn rem(self, divisor: T) -> Int {
        let divisor = divisor.into();
        match divisor.constant() {
            Some(bits) if bits.is_power_of_two() => self & (bits - 1),
            Some(bits @ 1..) => (self - self / divisor * divisor).assume_max(bits - 1),
            _ => self - self / divisor * divisor,
        }
    }
}

impl Not for Int {
    type Output = Int;

    fn not(self) -> Int {
        self ^ u32::MAX
    }
}

impl Neg for Int {
    type Output = Int;

    fn neg(self) -> Int {
        Int::from(0) - self
    }
}

impl Int {
    pub fn pattern(word_of_lane: impl Fn(u32) -> u32) -> Int {
        let words = (0..lanes() as u32).map(word_of_lane).collect();
        Int(with(|builder| builder.pattern(words)))
    }

    pub fn lane() -> Int {
        Int::pattern(|lane| lane)
    }

    /// An unsigned upper bound for every lane.
    pub fn known_max(self) -> u32 {
        with(|builder| builder.facts[self.0.index()].max)
    }

    /// Records a bound that the caller knows to hold wherever this value is computed.
    pub fn assume_max(self, max: u32) -> Int {
        with(|builder| {
            let facts = &mut builder.facts[self.0.index()];
            facts.max = facts.max.min(max);
        });
        self
    }

    pub fn sar(self, count: impl Into<Int>) -> Int {
        binary(Binary::Sar, self, count.into() & 31)
    }

    pub fn lt(self, other: impl Into<Int>) -> Bool {
        other.into().gt(self)
    }

    pub fn below(self, other: impl Into<Int>) -> Bool {
        other.into().above(self)
    }

    pub fn ne(self, other: impl Into<Int>) -> Bool {
        !self.eq(other)
    }

    pub fn abs(self) -> Int {
        self.max(-self)
    }

    pub fn clamp(self, low: impl Into<Int>, high: impl Into<Int>) -> Int {
        self.max(low).min(high)
    }

    /// `count` bits from bit `first` on.
    pub fn field(self, first: u32, count: u32) -> Int {
        match (first, count) {
            (_, 32) => self,
            _ if first + count == 32 => self >> first,
            (8 | 16, 8) => unary(Unary::Byte(first as u8 / 8), self),
            _ => (self >> first) & ((1u32 << count) - 1),
        }
    }

    /// The even bytes of a word and the odd ones, each extended to a half.
    pub fn bytes_as_halves(self, signed: bool) -> [Int; 2] {
        const LOW_BYTES: u32 = 0x00ff_00ff;
        if signed {
            [self << 8, self].map(|word| unary(Unary::HighBytes, word))
        } else {
            [self, self >> 8].map(|word| word & LOW_BYTES)
        }
    }

    pub fn signed_field(self, first: u32, count: u32) -> Int {
        (self << (32 - first - count)).sar(32 - count)
    }

    pub fn unsigned_to_float(self) -> Float {
        if self.known_max() < 1 << 31 {
            return self.to_float();
        }
        (self >> 16).to_float().mul_add(65536.0, (self & 0xffff).to_float())
    }

    pub fn as_float(self) -> Float {
        Float(self.0)
    }
}

impl Neg for Float {
    type Output = Float;

    fn neg(self) -> Float {
        unary(Unary::FNeg, self)
    }
}

impl Float {
    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: impl Into<Float>, addend: impl Into<Float>) -> Float {
        let (factor, addend) = (factor.into(), addend.into());
        Float(with(|builder| builder.fma(self.0, factor.0, addend.0)))
    }

    pub fn gt(self, other: impl Into<Float>) -> Bool {
        other.into().lt(self)
    }

    pub fn ge(self, other: impl Into<Float>) -> Bool {
        other.into().le(self)
    }

    /// NaN gives `low`.
    pub fn clamp(self, low: impl Into<Float>, high: impl Into<Float>) -> Float {
        self.max(low).min(high)
    }

    pub fn is_nan(self) -> Bool {
        self.unordered(self)
    }

    /// The bits, as a program may see them.
    pub fn observe(self) -> Int {
        Int(with(|builder| match builder.function[self.0].op {
            Op::Const(_) | Op::Pattern(_) | Op::Load(_) | Op::Result(_) | Op::Observe => self.0,
            _ => builder.add(Op::Observe, builder.class_of(&[self.0]), &[self.0]),
        }))
    }

    /// The same number, for arithmetic whose result does not depend on the bits of a NaN.
    pub fn unobserved(self) -> Float {
        with(|builder| match &builder.function[self.0] {
            inst if inst.op == Op::Observe => Float(inst.args[0]),
            _ => self,
        })
    }

    /// The bits, for a caller whose result does not depend on those of a NaN.
    pub fn as_int(self) -> Int {
        Int(self.0)
    }

    pub fn to_half(self) -> Int {
        unary(Unary::ToHalf, self.observe())
    }

    /// Toward zero, saturating. NaN gives 0.
    pub fn to_unsigned(self) -> Int {
        let large = self.ge(2_147_483_648.0);
        let word = large.select((self - 2_147_483_648.0).to_int() | SIGN, self.max(0.0).to_int());
        word | Int(self.ge(4_294_967_296.0).0)
    }
}

impl Not for Bool {
    type Output = Bool;

    fn not(self) -> Bool {
        self ^ true
    }
}

impl Bool {
    pub fn select<T: Word>(self, if_true: T, if_false: T) -> T {
        T::of(with(|builder| builder.select(self.0, if_true.value(), if_false.value())))
    }

    /// `value` where true, and zero elsewhere.
    pub fn keep<T: Word>(self, value: T) -> T {
        self.select(value, T::of(super::builder::ZERO))
    }

    /// One bit for each of the 32 lanes from `32 * word` on.
    pub fn bits(self, word: u8) -> Int {
        Int(with(|builder| builder.bits(self.0, word)))
    }

    /// A uniform word that is non-zero if any lane is true.
    pub(super) fn witness(self) -> Int {
        if self.is_uniform() { Int(self.0) } else { self.bits(0) | self.bits(1) }
    }

    pub fn any(self) -> Bool {
        if self.is_uniform() { self } else { self.witness().ne(0) }
    }

    pub fn all(self) -> Bool {
        !(!self).any()
    }

    /// The lowest lane that is true, or a number past the last.
    pub fn first_lane(self) -> Int {
        let [low, high] = [0, 1].map(|word| unary::<Int>(Unary::TrailingZeros, self.bits(word)));
        if lanes() > 32 { low.eq(32).select(high + 32, low) } else { low }
    }

    /// How many lanes are true.
    pub fn count(self) -> Int {
        let [low, high] = [0, 1].map(|word| unary::<Int>(Unary::CountOnes, self.bits(word)));
        low + high
    }

    /// 1 or 0.
    pub fn to_int(self) -> Int {
        Int(self.0) >> 31
    }
}

impl<T: Into<Int>> Add<T> for Ptr {
    type Output = Ptr;

    /// The offset is uniform and signed.
    fn add(self, offset: T) -> Ptr {
        let offset = offset.into();
        debug_assert!(offset.is_uniform());
        Ptr(with(|builder| builder.pointer_add(self.0, offset.0)))
    }
}

impl Ptr {
    pub fn param(param: Param) -> Ptr {
        Ptr(with(|builder| builder.add(Op::Param(param), Class::Pointer, &[])))
    }

    /// The address of `ZERO_BYTES` zeros.
    pub fn zeros() -> Ptr {
        Ptr::param(Param::Data)
    }

    /// Whether this is the first call for the address on all ways to here.
    pub fn is_new(self) -> bool {
        with(|builder| builder.is_first_to_ask(self.0))
    }

    pub fn prefetch(self) {
        with(|builder| builder.add(Op::Prefetch, Class::Uniform, &[self.0]));
    }

    pub fn from_words(low: Int, high: Int) -> Ptr {
        Ptr(with(|builder| builder.make_pointer(low.0, high.0)))
    }

    pub fn words(self) -> [Int; 2] {
        [0, 1].map(|word| Int(with(|builder| builder.add(Op::PtrWord(word), Class::Uniform, &[self.0]))))
    }
}
