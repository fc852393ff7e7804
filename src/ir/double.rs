//! 64-bit floats: pairs of words, computed by a helper unless a code generator has an instruction.

use super::helper::Rows;
use super::wide::Long;
use super::{Bool, CANONICAL_NAN, Float, Helper, Int, Value, Word, call};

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
        let (a, b) = (f64::from_bits(bits), || f64::from_bits(rows.get64(2, lane)));
        let double = |x: f64| if x.is_nan() { 0x7ff8 << 48 } else { x.to_bits() };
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
                return (0..3).for_each(|row| rows.set(row, lane, if answers[row] { !0 } else { 0 }));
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

    /// Applies the operation to 64-bit operands. A 32-bit operand or result is the low word.
    pub fn apply(self, operands: &[Long]) -> Long {
        let results = self.call(operands, 2);
        Long { low: Int(results[0]), high: Int(results[1]) }
    }

    fn call(self, operands: &[Long], results: usize) -> Vec<Value> {
        let words: Vec<Value> = operands.iter().flat_map(|long| long.words()).collect();
        call(Helper::Double(self), &words, results)
    }
}

pub fn from_float(x: Float) -> Long {
    Double::FromFloat.apply(&[Long::unsigned(Int(x.value()))])
}

/// Whether `a` is less than `b`, equal to it, and unordered with it.
pub fn compare(a: Long, b: Long) -> [Bool; 3] {
    let results = Double::Compare.call(&[a, b], 3);
    std::array::from_fn(|row| Bool(results[row]))
}

/// Adding this to a whole number of 32 bits, signed or not, leaves it in the low word.
const ALIGNER: f64 = (3u64 << 51) as f64;

pub fn from_word(word: Int, signed: bool) -> Long {
    let bias = u32::from(signed) << 31;
    let aligned = Long { low: word ^ bias, ..ALIGNER.to_bits().into() };
    Double::Sub.apply(&[aligned, (ALIGNER + f64::from(bias)).to_bits().into()])
}

/// Rounds towards zero and saturates. NaN gives zero.
pub fn to_word(x: Long, signed: bool) -> Int {
    let (least, most) = if signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, i64::from(u32::MAX)) };
    let constant = |number: i64| Long::from((number as f64).to_bits());
    let sign = x.high & (1u32 << 31);
    let magnitude = Double::Floor.apply(&[Long { high: x.high ^ sign, ..x }]);
    let whole = Double::Add.apply(&[Long { high: magnitude.high | sign, ..magnitude }, ALIGNER.to_bits().into()]).low;
    let ([is_below, ..], [is_above, ..]) = (compare(x, constant(least)), compare(constant(most), x));
    is_below.select((least as u32).into(), is_above.select((most as u32).into(), whole))
}
