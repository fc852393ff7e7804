//! Arithmetic on 64-bit floats in place of the helper, and the 32-bit operations that are done in them.
//!
//! A part's low and high words are *woven* into two vectors of two doubles. A result stays woven for the next such
//! operation, and Cranelift drops the code that takes it apart if nothing else reads it.

use super::lanes::{EVEN_WORDS, LOW_PAIRS, ODD_WORDS, WEAVE_HIGH, WEAVE_LOW};
use super::values::Pairs;
use super::{Generator, Parts};
use crate::ir::double::{CANONICAL_DOUBLE_NAN, Double};
use crate::ir::{self, Binary, CANONICAL_NAN, Helper};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32X4, F64X2, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use smallvec::smallvec;

/// The four doubles of one part.
type Woven = [Value; 2];

/// In the order of the results of `Double::Compare`.
const COMPARISONS: [FloatCC; 3] = [FloatCC::LessThan, FloatCC::Equal, FloatCC::Unordered];
/// The low word of this number counts ones.
const ALIGNER: u64 = ((1u64 << 52) as f64).to_bits();

/// The operation, if it needs no call.
pub fn inlined(helper: Helper) -> Option<Double> {
    use Double::*;
    match helper {
        Helper::Double(it @ (Add | Sub | Mul | Div | Sqrt | Floor | RoundEven | Compare | FromFloat | ToFloat)) => {
            Some(it)
        }
        _ => None,
    }
}

impl Generator<'_> {
    pub fn double(&mut self, position: ir::Value, operation: Double, args: &[ir::Value]) {
        let count = self.parts_of(position);
        let a = match operation {
            Double::FromFloat => self.vectors(F32X4, args[0]).into_iter().map(|it| self.promote(it)).collect(),
            _ => self.woven([args[0], args[1]]),
        };
        let b = if let [_, _, low, high] = *args { self.woven([low, high]) } else { a.clone() };
        let mut doubles = Pairs::new();
        let mut words: Vec<Parts> = Vec::new();
        for (a, b) in a.into_iter().zip(b).take(count) {
            words.push(match operation {
                Double::Compare => COMPARISONS.into_iter().map(|relation| self.compare(relation, a, b)).collect(),
                Double::ToFloat => smallvec![self.canonical_floats(a), self.splat(I32X4, 0)],
                _ => {
                    let result = [0, 1].map(|half| self.double_arithmetic(operation, a[half], b[half]));
                    doubles.push(result);
                    self.unweave(result)
                }
            });
        }
        let results: Vec<(usize, ir::Value)> = self.function.results(position).collect();
        for &(number, result) in &results {
            self.set_vectors(result, words.iter().map(|of_part| of_part[number]).collect());
        }
        if let [(_, low), (_, high)] = results[..]
            && let Some(&first) = doubles.first()
        {
            doubles.resize(self.width, first);
            self.held.doubles.insert([low, high], doubles);
        }
    }

    fn double_arithmetic(&mut self, operation: Double, a: Value, b: Value) -> Value {
        let ins = self.builder.ins();
        match operation {
            Double::Add => ins.fadd(a, b),
            Double::Sub => ins.fsub(a, b),
            Double::Mul => ins.fmul(a, b),
            Double::Div => ins.fdiv(a, b),
            Double::Sqrt => ins.sqrt(a),
            Double::Floor => ins.floor(a),
            Double::RoundEven => ins.nearest(a),
            Double::FromFloat => a,
            _ => unreachable!("{operation:?} gives no double"),
        }
    }

    fn splat_long(&mut self, kind: Type, bits: u64) -> Value {
        self.vector_constant(kind, bytemuck::cast([bits; 2]))
    }

    /// The running parts of the doubles with these low and high words.
    fn woven(&mut self, words: [ir::Value; 2]) -> Pairs {
        if let Some(doubles) = self.held.doubles.get(&words) {
            return doubles.clone();
        }
        if let [Some(low), Some(high)] = words.map(|word| self.function.constant(word)) {
            let constant = self.vector_constant(F64X2, [low, high, low, high]);
            return Pairs::from_elem([constant; 2], self.width);
        }
        let [low, high] = words.map(|word| self.vectors(I32X4, word));
        low.into_iter().zip(high).map(|(low, high)| self.weave(low, high)).collect()
    }

    fn weave(&mut self, low: Value, high: Value) -> Woven {
        [WEAVE_LOW, WEAVE_HIGH].map(|order| {
            let woven = self.pick(low, high, order);
            self.cast(F64X2, woven)
        })
    }

    /// The low or the high words.
    fn words_of(&mut self, [first, second]: Woven, order: [u8; 4]) -> Value {
        let words = self.pick(first, second, order);
        self.cast(I32X4, words)
    }

    /// The low and the high words, with every NaN made the canonical one.
    fn unweave(&mut self, doubles: Woven) -> Parts {
        let is_nan = self.compare(FloatCC::Unordered, doubles, doubles);
        let [low, high] = [EVEN_WORDS, ODD_WORDS].map(|order| self.words_of(doubles, order));
        let nan = self.splat(I32X4, (CANONICAL_DOUBLE_NAN >> 32) as u32);
        smallvec![self.integer(Binary::AndNot, is_nan, low), self.select(is_nan, nan, high)]
    }

    fn compare(&mut self, relation: FloatCC, a: Woven, b: Woven) -> Value {
        let answers = [0, 1].map(|half| self.builder.ins().fcmp(relation, a[half], b[half]));
        self.words_of(answers, EVEN_WORDS)
    }

    fn promote(&mut self, floats: Value) -> Woven {
        let last = self.pick(floats, floats, [2, 3, 2, 3]);
        let last = self.cast(F32X4, last);
        [floats, last].map(|floats| self.builder.ins().fvpromote_low(floats))
    }

    fn demote(&mut self, doubles: Woven) -> Value {
        let floats = doubles.map(|doubles| self.builder.ins().fvdemote(doubles));
        self.words_of(floats, LOW_PAIRS)
    }

    fn canonical_floats(&mut self, doubles: Woven) -> Value {
        let words = self.demote(doubles);
        let floats = self.cast(F32X4, words);
        let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, floats, floats);
        let nan = self.splat(I32X4, CANONICAL_NAN);
        self.select(is_nan, nan, words)
    }

    /// `Binary::Div`. A quotient of words that is not whole is too far from the next whole number to round to it.
    pub fn divide_in_doubles(&mut self, dividend: Value, divisor: Value) -> Value {
        let high = self.splat(I32X4, (ALIGNER >> 32) as u32);
        let aligner = self.splat_long(F64X2, ALIGNER);
        let [dividend, divisor] =
            [dividend, divisor].map(|words| self.weave(words, high).map(|it| self.builder.ins().fsub(it, aligner)));
        let aligned = [0, 1].map(|half| {
            let quotient = self.builder.ins().fdiv(dividend[half], divisor[half]);
            let whole = self.builder.ins().floor(quotient);
            self.builder.ins().fadd(whole, aligner)
        });
        self.words_of(aligned, EVEN_WORDS)
    }

    /// `Op::Fma` on a CPU that lacks it, by the method of `ir::fused_multiply_add`.
    pub fn fuse_in_doubles(&mut self, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands.map(|floats| self.promote(floats));
        let sums = [0, 1].map(|half| {
            let product = self.builder.ins().fmul(a[half], b[half]);
            self.add_rounding_to_odd(product, c[half])
        });
        self.demote(sums)
    }

    /// An inexact sum is taken towards zero, and gets its last bit set.
    fn add_rounding_to_odd(&mut self, a: Value, b: Value) -> Value {
        let sum = self.builder.ins().fadd(a, b);
        let rounded_b = self.builder.ins().fsub(sum, a);
        let rounded_a = self.builder.ins().fsub(sum, rounded_b);
        let error_of_a = self.builder.ins().fsub(a, rounded_a);
        let error_of_b = self.builder.ins().fsub(b, rounded_b);
        let error = self.builder.ins().fadd(error_of_a, error_of_b);
        // Its sign says on which side of the sum the exact one lies. For a sum that is not finite it is NaN.
        let side = self.builder.ins().fmul(error, sum);
        let zero = self.splat(F64X2, 0);
        let is_too_far = self.builder.ins().fcmp(FloatCC::LessThan, side, zero);
        let is_too_near = self.builder.ins().fcmp(FloatCC::LessThan, zero, side);
        let is_inexact = self.builder.ins().bor(is_too_far, is_too_near);
        let top_bit = self.word(63);
        let last_bit = self.builder.ins().ushr(is_inexact, top_bit);
        let bits = self.cast(I64X2, sum);
        let towards_zero = self.builder.ins().iadd(bits, is_too_far);
        let odd = self.builder.ins().bor(towards_zero, last_bit);
        self.cast(F64X2, odd)
    }
}
