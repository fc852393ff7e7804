//! The arithmetic operations, each beside its one exact result.

use half::f16;

/// The sign bit of a word.
pub const SIGN: u32 = 1 << 31;
/// The NaN that arithmetic is seen to make.
pub const CANONICAL_NAN: u32 = 0x7fc0_0000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Unary {
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    /// Toward zero. NaN and values out of range give `i32::MIN`.
    ToInt,
    /// As `ToInt`, but to the nearest, ties to even.
    RoundToInt,
    FromInt,
    /// The 16-bit float in the low half of a word.
    FromHalf,
    /// The 16-bit float in the high half of a word.
    FromHighHalf,
    /// To the nearest 16-bit float.
    ToHalf,
    /// To the nearest 16-bit float, and back.
    RoundToHalf,
    /// One byte of a word.
    Byte(u8),
    /// The high byte of each half of a word, extended by its sign to that half.
    HighBytes,
    /// Of a uniform word; 32 for zero.
    TrailingZeros,
    /// Of a uniform word.
    CountOnes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The high word of the unsigned product.
    MulHigh,
    /// Unsigned, by a divisor that is not zero.
    Div,
    /// The product of the low halves plus that of the high ones, all signed.
    DotHalves,
    And,
    /// `!a & b`.
    AndNot,
    Or,
    Xor,
    /// Shift counts are below 32.
    Shl,
    Shr,
    Sar,
    SMin,
    SMax,
    UMin,
    UMax,
    Eq,
    SGt,
    UGt,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// `if a < b { a } else { b }`.
    FMin,
    /// `if a > b { a } else { b }`.
    FMax,
    FEq,
    FLt,
    FLe,
    FUnordered,
}

fn made(result: f32) -> u32 {
    if result.is_nan() { CANONICAL_NAN } else { result.to_bits() }
}

fn truth(condition: bool) -> u32 {
    0u32.wrapping_sub(condition.into())
}

fn halves(word: u32) -> [i16; 2] {
    bytemuck::cast(word)
}

fn to_int(whole: f32) -> u32 {
    if whole.abs() < 2_147_483_648.0 { whole as i32 as u32 } else { SIGN }
}

/// `a * b + c` with one rounding, on any CPU: the sum is rounded to odd in double precision first.
pub fn fused_multiply_add(a: u32, b: u32, c: u32) -> u32 {
    let [a, b, c] = [a, b, c].map(|bits| f64::from(f32::from_bits(bits)));
    let product = a * b;
    let sum = product + c;
    let rounded_c = sum - product;
    let error = (product - (sum - rounded_c)) + (c - rounded_c);
    let mut bits = sum.to_bits();
    if sum.is_finite() && error != 0.0 && bits & 1 == 0 {
        bits = if (error < 0.0) == (sum < 0.0) { bits + 1 } else { bits - 1 };
    }
    made(f64::from_bits(bits) as f32)
}

impl Unary {
    pub fn evaluate(self, a: u32) -> u32 {
        let x = f32::from_bits(a);
        match self {
            Unary::FNeg => a ^ SIGN,
            Unary::FAbs => a & !SIGN,
            Unary::Sqrt => made(x.sqrt()),
            Unary::Floor => made(x.floor()),
            Unary::Ceil => made(x.ceil()),
            Unary::Trunc => made(x.trunc()),
            Unary::RoundEven => made(x.round_ties_even()),
            Unary::ToInt => to_int(x),
            Unary::RoundToInt => to_int(x.round_ties_even()),
            Unary::FromInt => (a as i32 as f32).to_bits(),
            Unary::FromHalf => f16::from_bits(a as u16).to_f32().to_bits(),
            Unary::FromHighHalf => Unary::FromHalf.evaluate(a >> 16),
            Unary::ToHalf => f16::from_f32(x).to_bits().into(),
            Unary::RoundToHalf => made(f16::from_f32(x).to_f32()),
            Unary::Byte(number) => a >> (8 * number) & 0xff,
            Unary::HighBytes => bytemuck::cast(halves(a).map(|half| half >> 8)),
            Unary::TrailingZeros => a.trailing_zeros(),
            Unary::CountOnes => a.count_ones(),
        }
    }

    pub fn is_for_uniform_words(self) -> bool {
        matches!(self, Unary::TrailingZeros | Unary::CountOnes)
    }

    /// Whether a NaN result has bits that differ between code generators.
    pub fn makes_nans(self) -> bool {
        matches!(self, Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven | Unary::RoundToHalf)
    }
}

impl Binary {
    pub fn evaluate(self, a: u32, b: u32) -> u32 {
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        match self {
            Binary::Add => a.wrapping_add(b),
            Binary::Sub => a.wrapping_sub(b),
            Binary::Mul => a.wrapping_mul(b),
            Binary::MulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Binary::Div => a / b.max(1),
            Binary::DotHalves => {
                let [low, high] = [0, 1].map(|half| i32::from(halves(a)[half]) * i32::from(halves(b)[half]));
                low.wrapping_add(high) as u32
            }
            Binary::And => a & b,
            Binary::AndNot => !a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Shl => a.wrapping_shl(b),
            Binary::Shr => a.wrapping_shr(b),
            Binary::Sar => (a as i32).wrapping_shr(b) as u32,
            Binary::SMin => (a as i32).min(b as i32) as u32,
            Binary::SMax => (a as i32).max(b as i32) as u32,
            Binary::UMin => a.min(b),
            Binary::UMax => a.max(b),
            Binary::Eq => truth(a == b),
            Binary::SGt => truth(a as i32 > b as i32),
            Binary::UGt => truth(a > b),
            Binary::FAdd => made(x + y),
            Binary::FSub => made(x - y),
            Binary::FMul => made(x * y),
            Binary::FDiv => made(x / y),
            Binary::FMin if x < y => a,
            Binary::FMax if x > y => a,
            Binary::FMin | Binary::FMax => b,
            Binary::FEq => truth(x == y),
            Binary::FLt => truth(x < y),
            Binary::FLe => truth(x <= y),
            Binary::FUnordered => truth(x.is_nan() || y.is_nan()),
        }
    }

    pub fn makes_nans(self) -> bool {
        matches!(self, Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv)
    }

    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Add | Mul
                | MulHigh
                | DotHalves
                | And
                | Or
                | Xor
                | SMin
                | SMax
                | UMin
                | UMax
                | Eq
                | FAdd
                | FMul
                | FEq
                | FUnordered
        )
    }

    /// Whether the result is a boolean.
    pub fn compares(self) -> bool {
        use Binary::*;
        matches!(self, Eq | SGt | UGt | FEq | FLt | FLe | FUnordered)
    }

    pub fn is_float(self) -> bool {
        use Binary::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FMin | FMax | FEq | FLt | FLe | FUnordered)
    }
}
