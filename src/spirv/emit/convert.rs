//! Conversions between numeric types.

use super::float_controls::{half_toward_zero, integer_toward_zero};
use super::integer::Integer;
use super::real::{Float64, Real, narrow_toward_zero};
use super::{Call, Emitter, Object};
use crate::ir::double::{self, Double};
use crate::ir::wide::Long;
use crate::ir::{Float, Int, SIGN};
use crate::spirv::{Result, refuse};
use rspirv::spirv::{Decoration, FPRoundingMode, Op};

/// Saturates, and takes NaN to zero, as GPUs do.
fn to_signed(x: Float) -> Int {
    (!x.is_nan()).keep(x.to_int() ^ Int(x.ge(2_147_483_648.0).0))
}

/// Rounds to 16 bits and back, and flushes what is subnormal there to zero.
fn quantize(x: Float) -> Float {
    x.abs().lt(6.103_515_6e-5).select((x.as_int() & SIGN).as_float(), x.to_half().low_half())
}

impl Emitter<'_> {
    pub fn convert(&mut self, call: Call) -> Result<Object> {
        if let Op::ConvertPtrToU | Op::ConvertUToPtr | Op::Bitcast = call.op {
            return self.bitcast(call);
        }
        let source = call.args[0];
        let from = self.number_of(source)?;
        let to = self.numeric_type(call.ty)?;
        let signed = matches!(call.op, Op::ConvertFToS | Op::ConvertSToF | Op::SConvert);
        let doubles = || -> Result<Vec<Long>> {
            if from.bits == 64 {
                let words = self.flushed(self.words(source)?, 64);
                Ok(words.chunks(2).map(|pair| Long { low: Int(pair[0]), high: Int(pair[1]) }).collect())
            } else {
                Ok(self.reals::<Float>(source)?.into_iter().map(double::from_float).collect())
            }
        };

        match call.op {
            Op::UConvert | Op::SConvert => self.integers(call.ty, self.longs(source, signed)?),
            Op::QuantizeToF16 => Ok(self.reals::<Float>(source)?.into_iter().map(quantize).collect()),
            Op::ConvertFToS | Op::ConvertFToU if from.bits == 64 || to.bits == 64 => {
                let (kind, largest) = (Integer { bits: 64, signed }, u64::MAX >> (64 - to.bits + u32::from(signed)));
                let saturate =
                    |whole| kind.max(kind.min(whole, largest.into()), if signed { !largest } else { 0 }.into());
                let convert = |x: Long| match (to.bits, signed) {
                    (64, true) => Double::ToSigned.apply(&[x]),
                    (64, false) => Double::ToUnsigned.apply(&[x]),
                    (_, true) => Long::signed(double::to_word(x, true)),
                    (_, false) => Long::unsigned(double::to_word(x, false)),
                };
                self.integers(call.ty, doubles()?.into_iter().map(convert).map(saturate))
            }
            Op::ConvertFToS | Op::ConvertFToU => {
                let convert = |x: Float| Long::unsigned(if signed { to_signed(x) } else { x.to_unsigned() });
                self.integers(call.ty, self.reals(source)?.into_iter().map(convert))
            }
            Op::ConvertSToF | Op::ConvertUToF if self.rounds_toward_zero(to.bits) => {
                let doubles = self.longs(source, signed)?.into_iter().map(|value| integer_toward_zero(value, signed));
                if to.bits == 64 {
                    self.integers(call.ty, doubles)
                } else {
                    self.pack(call.ty, doubles.map(narrow_toward_zero))
                }
            }
            Op::ConvertSToF | Op::ConvertUToF if to.bits == 64 => {
                let convert = |value: Long| match (from.bits, signed) {
                    (64, true) => Double::FromSigned.apply(&[value]),
                    (64, false) => Double::FromUnsigned.apply(&[value]),
                    _ => double::from_word(value.low, signed),
                };
                self.integers(call.ty, self.longs(source, signed)?.into_iter().map(convert))
            }
            Op::ConvertSToF | Op::ConvertUToF => {
                let convert = |value: Long| match (from.bits, signed) {
                    (64, true) => Double::SignedToFloat.apply(&[value]).low.as_float(),
                    (64, false) => Double::UnsignedToFloat.apply(&[value]).low.as_float(),
                    (_, true) => value.low.to_float(),
                    (_, false) => value.low.unsigned_to_float(),
                };
                self.pack(call.ty, self.longs(source, signed)?.into_iter().map(convert))
            }
            Op::FConvert if to.bits == 64 => {
                self.pack(call.ty, doubles()?.into_iter().map(|x| Float64::read(&x.words(), 64)))
            }
            Op::FConvert => {
                let toward_zero = match self.shader.module.decoration(call.id, Decoration::FPRoundingMode) {
                    Some(mode) => mode == FPRoundingMode::RTZ as u32,
                    None => self.rounds_toward_zero(to.bits),
                };
                let floats: Vec<Float> = match from.bits {
                    64 if toward_zero => doubles()?.into_iter().map(narrow_toward_zero).collect(),
                    64 => {
                        let narrow = if to.bits == 16 { Double::ToOddFloat } else { Double::ToFloat };
                        doubles()?.into_iter().map(|x| narrow.apply(&[x]).low.as_float()).collect()
                    }
                    _ => self.reals(source)?,
                };
                let narrow = |x: Float| match to.bits {
                    16 if toward_zero => half_toward_zero(x).0,
                    16 => x.to_half().0,
                    _ => x.0,
                };
                Ok(self.flushed(floats.into_iter().map(narrow).collect(), to.bits).into_iter().collect())
            }
            _ => refuse!("the instruction is not supported"),
        }
    }

    fn bitcast(&mut self, call: Call) -> Result<Object> {
        let (from, to) = (self.scalar_of(call.args[0])?, self.ty(call.ty)?.scalar);
        let [from_bits, to_bits] = [from, to].map(|scalar| if scalar.bits == 0 { 32 } else { scalar.bits.min(32) });
        let observe = |word| if from.float && from.bits == 32 { Float(word).observe() } else { Int(word) };
        let words: Vec<Int> = self.words(call.args[0])?.into_iter().map(observe).collect();
        let mut cast: Vec<Int> = if from_bits < to_bits {
            let join = |parts: &[Int]| parts.iter().rev().fold(Int::from(0), |word, &part| (word << from_bits) | part);
            words.chunks((to_bits / from_bits) as usize).map(join).collect()
        } else {
            words
                .iter()
                .flat_map(|word| (0..from_bits / to_bits).map(|part| word.field(part * to_bits, to_bits)))
                .collect()
        };
        if call.op != Op::Bitcast {
            cast.resize(self.shader.words_of(call.ty)?, 0.into());
        }
        Ok(cast.into_iter().collect())
    }
}
