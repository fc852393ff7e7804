//! Conversions between numeric types.

use super::integer::Integer;
use super::real::{Float64, narrow_toward_zero};
use super::{Call, Emitter, Object, Words};
use crate::ir::double::{self, Double};
use crate::ir::wide::Long;
use crate::ir::{Float, Int, SIGN};
use crate::spirv::types::Scalar;
use crate::spirv::{Result, refuse};
use rspirv::spirv::{Decoration, FPRoundingMode, Op};

/// Saturates, and takes NaN to zero, as GPUs do.
fn float_to_word(x: Float, signed: bool) -> Int {
    if !signed {
        return x.to_unsigned();
    }
    // What is too large gives the least integer, whose inverse is the greatest.
    let is_too_large = x.ge(SIGN as f32);
    (!x.is_nan()).keep(x.to_int() ^ Int(is_too_large.0))
}

fn double_to_integer(x: Long, to: Integer) -> Long {
    let whole = match (to.bits, to.signed) {
        (64, true) => Double::ToSigned.apply(&[x]),
        (64, false) => Double::ToUnsigned.apply(&[x]),
        (_, true) => Long::signed(double::to_word(x, true)),
        (_, false) => Long::unsigned(double::to_word(x, false)),
    };
    to.saturate(whole)
}

fn integer_to_double(value: Long, from: Integer) -> Long {
    match (from.bits, from.signed) {
        (64, true) => Double::FromSigned.apply(&[value]),
        (64, false) => Double::FromUnsigned.apply(&[value]),
        _ => double::from_word(value.low, from.signed),
    }
}

/// Drops the bits that a double has no room for first, so that the conversion is exact.
fn integer_to_double_toward_zero(value: Long, signed: bool) -> Long {
    let is_negative = value.is_negative() & signed;
    let magnitude = Long::select(is_negative, -value, value);
    let excess_bits = (magnitude.highest_bit() + 1 - f64::MANTISSA_DIGITS).max(0);
    let exact = Double::FromUnsigned.apply(&[magnitude.shift_right(excess_bits, false).shift_left(excess_bits)]);
    Long { high: exact.high | is_negative.keep(Int::from(SIGN)), ..exact }
}

fn integer_to_float(value: Long, from: Integer) -> Float {
    match (from.bits, from.signed) {
        (64, true) => Double::SignedToFloat.apply(&[value]).low.as_float(),
        (64, false) => Double::UnsignedToFloat.apply(&[value]).low.as_float(),
        (_, true) => value.low.to_float(),
        (_, false) => value.low.unsigned_to_float(),
    }
}

/// Rounds to 16 bits and back, and flushes what is subnormal there to zero.
fn quantize(x: Float) -> Float {
    let is_subnormal = x.abs().lt(half::f16::MIN_POSITIVE.to_f32());
    is_subnormal.select((x.as_int() & SIGN).as_float(), x.to_half().low_half())
}

/// The bits of a word that a value of this type uses.
fn bits_per_word(scalar: Scalar) -> u32 {
    if scalar.bits == 0 { 32 } else { scalar.bits.min(32) }
}

impl Emitter<'_> {
    pub fn convert(&mut self, call: Call) -> Result<Object> {
        let source = call.args[0];
        match call.op {
            Op::ConvertPtrToU | Op::ConvertUToPtr | Op::Bitcast => self.bitcast(call),
            Op::UConvert => self.integers(call.ty, self.longs(source, false)?),
            Op::SConvert => self.integers(call.ty, self.longs(source, true)?),
            Op::ConvertFToU => self.floats_to_integers(call, false),
            Op::ConvertFToS => self.floats_to_integers(call, true),
            Op::ConvertUToF => self.integers_to_floats(call, false),
            Op::ConvertSToF => self.integers_to_floats(call, true),
            Op::FConvert => self.floats_to_floats(call),
            Op::QuantizeToF16 => Ok(self.reals(source)?.into_iter().map(quantize).collect()),
            _ => refuse!("the instruction is not supported"),
        }
    }

    /// The components of a float of any width, as doubles.
    pub fn doubles(&self, id: u32) -> Result<Vec<Long>> {
        Ok(if self.number_of(id)?.bits == 64 {
            self.reals::<Float64>(id)?.into_iter().map(|x| x.0).collect()
        } else {
            self.reals(id)?.into_iter().map(double::from_float).collect()
        })
    }

    fn floats_to_integers(&self, call: Call, signed: bool) -> Result<Object> {
        let source = call.args[0];
        let to = Integer { bits: self.numeric_type(call.ty)?.bits, signed };
        if to.bits == 64 || self.number_of(source)?.bits == 64 {
            return self.integers(call.ty, self.doubles(source)?.into_iter().map(|x| double_to_integer(x, to)));
        }
        self.integers(call.ty, self.reals(source)?.into_iter().map(|x| Long::unsigned(float_to_word(x, signed))))
    }

    fn integers_to_floats(&self, call: Call, signed: bool) -> Result<Object> {
        let from = Integer { bits: self.number_of(call.args[0])?.bits, signed };
        let to = self.numeric_type(call.ty)?;
        let values = self.longs(call.args[0], signed)?.into_iter();
        let toward_zero = |value| integer_to_double_toward_zero(value, signed);
        match (to.bits, self.converts_toward_zero(call, to)) {
            (64, true) => self.integers(call.ty, values.map(toward_zero)),
            (64, false) => self.integers(call.ty, values.map(|value| integer_to_double(value, from))),
            (_, true) => self.narrowed(call, values.map(toward_zero).map(narrow_toward_zero)),
            (_, false) => self.narrowed(call, values.map(|value| integer_to_float(value, from))),
        }
    }

    fn floats_to_floats(&self, call: Call) -> Result<Object> {
        let source = call.args[0];
        let to = self.numeric_type(call.ty)?;
        if to.bits == 64 {
            return self.pack(call.ty, self.doubles(source)?.into_iter().map(Float64));
        }
        if self.number_of(source)?.bits != 64 {
            return self.narrowed(call, self.reals(source)?);
        }
        let doubles = self.doubles(source)?.into_iter();
        if self.converts_toward_zero(call, to) {
            return self.narrowed(call, doubles.map(narrow_toward_zero));
        }
        let first_step = if to.small.is_some() { Double::ToOddFloat } else { Double::ToFloat };
        self.narrowed(call, doubles.map(|x| first_step.apply(&[x]).low.as_float()))
    }

    fn converts_toward_zero(&self, call: Call, to: Scalar) -> bool {
        match self.shader.module.decoration(call.id, Decoration::FPRoundingMode) {
            Some(mode) => mode == FPRoundingMode::RTZ as u32,
            None => self.rounds_toward_zero(to),
        }
    }

    /// The result of a conversion to floats of up to 32 bits, rounded as its decorations say.
    fn narrowed(&self, call: Call, floats: impl IntoIterator<Item = Float>) -> Result<Object> {
        let to = self.numeric_type(call.ty)?;
        let toward_zero = self.converts_toward_zero(call, to);
        let saturation =
            self.shader.module.decoration(call.id, Decoration::SaturatedToLargestFloat8NormalConversionEXT);
        let narrow = |x: Float| match to.small {
            Some(small) if saturation.is_some() => small.narrow_saturating(x).0,
            Some(small) if toward_zero => small.narrow_toward_zero(x).0,
            Some(small) => small.narrow(x).0,
            None => x.0,
        };
        Ok(Object::value(self.flushed(floats.into_iter().map(narrow).collect(), to)))
    }

    /// A value's words, with any NaN that arithmetic made as the bits that a program may see.
    pub fn observed_words(&self, id: u32) -> Result<Words> {
        let words = self.words(id)?;
        if self.scalar_of(id)? != Scalar::FLOAT {
            return Ok(words);
        }
        Ok(words.into_iter().map(|word| Float(word).observe().0).collect())
    }

    fn bitcast(&self, call: Call) -> Result<Object> {
        let from_bits = bits_per_word(self.scalar_of(call.args[0])?);
        let to_bits = bits_per_word(self.ty(call.ty)?.scalar);
        let words: Vec<Int> = self.observed_words(call.args[0])?.into_iter().map(Int).collect();
        let mut cast: Vec<Int> = if from_bits < to_bits {
            let join = |parts: &[Int]| parts.iter().rev().fold(Int::from(0), |word, &part| (word << from_bits) | part);
            words.chunks((to_bits / from_bits) as usize).map(join).collect()
        } else {
            let split = |word: Int| (0..from_bits / to_bits).map(move |part| word.field(part * to_bits, to_bits));
            words.into_iter().flat_map(split).collect()
        };
        // An address and an integer may differ in width.
        if call.op != Op::Bitcast {
            cast.resize(self.shader.words_of(call.ty)?, 0.into());
        }
        Ok(cast.into_iter().collect())
    }
}
