//! 64-bit floats: pairs of words, computed by a helper unless a code generator has an instruction.

pub use super::double_operation::{CANONICAL_DOUBLE_NAN, Double};

use super::wide::Long;
use super::{Bool, Float, Helper, Int, SIGN, Value, Word, call};

impl Double {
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

/// How one number stands to another.
pub struct Order {
    pub less: Bool,
    pub equal: Bool,
    pub unordered: Bool,
}

pub fn compare(a: Long, b: Long) -> Order {
    let results = Double::Compare.call(&[a, b], 3);
    Order { less: Bool(results[0]), equal: Bool(results[1]), unordered: Bool(results[2]) }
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
    let sign = x.high & SIGN;
    let magnitude = Double::Floor.apply(&[Long { high: x.high ^ sign, ..x }]);
    let whole = Double::Add.apply(&[Long { high: magnitude.high | sign, ..magnitude }, ALIGNER.to_bits().into()]).low;
    let is_below = compare(x, constant(least)).less;
    let is_above = compare(constant(most), x).less;
    is_below.select((least as u32).into(), is_above.select((most as u32).into(), whole))
}
