//! The operations on 64-bit floats, each beside its one exact result.

use super::CANONICAL_NAN;
use super::rows::Rows;

/// The NaN that arithmetic is seen to make.
pub const CANONICAL_DOUBLE_NAN: u64 = 0x7ff8 << 48;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::VariantArray)]
pub enum Double {
    Add,
    Sub,
    Mul,
    MulTowardZero,
    Div,
    Sqrt,
    Floor,
    RoundEven,
    /// Gives booleans for less, equal and unordered.
    Compare,
    FromFloat,
    ToFloat,
    /// To a 32-bit float, rounded to odd, so that rounding that again is exact.
    ToOddFloat,
    FromSigned,
    FromUnsigned,
    ToSigned,
    ToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
}

/// A finite magnitude as a whole number times a power of two.
fn decompose(x: f64) -> (u128, i32) {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const LEAST_EXPONENT: i32 = -1074;
    let bits = x.abs().to_bits();
    // A subnormal number has the exponent of the least normal one, and no leading one.
    let steps = (bits >> FRACTION_BITS).saturating_sub(1);
    ((bits - (steps << FRACTION_BITS)).into(), LEAST_EXPONENT + steps as i32)
}

fn mul_toward_zero(a: f64, b: f64) -> f64 {
    let nearest = a * b;
    if !a.is_finite() || !b.is_finite() || nearest == 0.0 {
        return nearest;
    }
    let [(a, a_exponent), (b, b_exponent), (rounded, exponent)] = [a, b, nearest].map(decompose);
    let dropped_bits = exponent - a_exponent - b_exponent;
    let was_rounded_up = dropped_bits > 0 && (a * b).unbounded_shr(dropped_bits as u32) < rounded;
    f64::from_bits(nearest.to_bits() - u64::from(nearest.is_infinite() || was_rounded_up))
}

impl Double {
    pub(super) fn evaluate(self, rows: &mut Rows, lane: usize) {
        let bits = rows.get64(0, lane);
        let a = f64::from_bits(bits);
        // Only operations with two operands have these rows.
        let b = || f64::from_bits(rows.get64(2, lane));
        let double = |x: f64| if x.is_nan() { CANONICAL_DOUBLE_NAN } else { x.to_bits() };
        let single = |x: f32| u64::from(if x.is_nan() { CANONICAL_NAN } else { x.to_bits() });
        let result = match self {
            Double::Add => double(a + b()),
            Double::Sub => double(a - b()),
            Double::Mul => double(a * b()),
            Double::MulTowardZero => double(mul_toward_zero(a, b())),
            Double::Div => double(a / b()),
            Double::Sqrt => double(a.sqrt()),
            Double::Floor => double(a.floor()),
            Double::RoundEven => double(a.round_ties_even()),
            Double::Compare => {
                let answers = [a < b(), a == b(), a.is_nan() || b().is_nan()];
                for (row, answer) in answers.into_iter().enumerate() {
                    rows.set(row, lane, if answer { !0 } else { 0 });
                }
                return;
            }
            Double::FromFloat => double(f32::from_bits(bits as u32).into()),
            Double::ToFloat => single(a as f32),
            Double::ToOddFloat => match f64::from(a as f32) {
                near if near == a || a.is_nan() => single(a as f32),
                near => (single(a as f32) - u64::from(near.abs() > a.abs())) | 1,
            },
            Double::FromSigned => double(bits as i64 as f64),
            Double::FromUnsigned => double(bits as f64),
            Double::ToSigned => a as i64 as u64,
            Double::ToUnsigned => a as u64,
            Double::SignedToFloat => single(bits as i64 as f32),
            Double::UnsignedToFloat => single(bits as f32),
        };
        rows.set64(0, lane, result);
    }
}
