//! The functions that pack the components of a vector into one word, the first lowest, and those that unpack them.

use crate::ir::{Float, Int};
use crate::spirv::Result;
use crate::spirv::emit::{Call, Emitter, Object};
use crate::spirv::types::Scalar;
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};

fn field_bits(function: Glsl) -> u32 {
    if matches!(function, PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8) { 8 } else { 16 }
}

/// The largest number of so many bits.
fn largest(bits: u32) -> f32 {
    ((1 << bits) - 1) as f32
}

impl Emitter<'_> {
    pub(super) fn pack_word(&self, function: Glsl, call: Call) -> Result<Object> {
        let bits = field_bits(function);
        let field = |x: Float| match function {
            PackSnorm4x8 | PackSnorm2x16 => (x.clamp(-1.0, 1.0) * largest(bits - 1)).round_to_int(),
            PackUnorm4x8 | PackUnorm2x16 => (x.clamp(0.0, 1.0) * largest(bits)).round_to_int(),
            _ => x.to_half(),
        };
        let components = self.words(call.args[0])?.into_iter().map(Float);
        Ok(Object::scalar(components.rev().fold(Int::from(0), |word, x| (word << bits) | field(x).field(0, bits))))
    }

    pub(super) fn unpack_word(&self, function: Glsl, call: Call) -> Result<Object> {
        let bits = field_bits(function);
        let word: Int = self.word(call.args[0])?;
        let firsts = (0..32).step_by(bits as usize);
        Ok(match function {
            UnpackSnorm4x8 | UnpackSnorm2x16 => {
                firsts.map(|first| (word.signed_field(first, bits).to_float() / largest(bits - 1)).max(-1.0)).collect()
            }
            UnpackUnorm4x8 | UnpackUnorm2x16 => {
                firsts.map(|first| word.field(first, bits).to_float() / largest(bits)).collect()
            }
            _ => {
                let halves = self.flushed(firsts.map(|first| word.field(first, bits).0).collect(), Scalar::HALF);
                halves.into_iter().map(|half| Int(half).low_half()).collect()
            }
        })
    }
}
