//! What a shader asks of its floats: how they round, whether subnormal ones are flushed, and what may be assumed.
//!
//! Execution modes hold for one width each, and the CPU's own modes hold for all. So the CPU always rounds to the nearest
//! and keeps subnormal numbers, and anything else is emitted as arithmetic. Shaders that do not ask pay nothing.

use super::real::Rounding;
use super::{Emitter, Words};
use crate::ir::small_float::SmallFloat;
use crate::ir::{Int, SIGN, Value};
use crate::spirv::ExecutionMode;
use crate::spirv::types::Scalar;
use rspirv::spirv::{Decoration, FPFastMathMode};

const HALF_SIGN: u32 = 0x8000;

/// The bits of a float's highest word that are its exponent. They are all zero in a subnormal number.
pub fn exponent_mask(scalar: Scalar) -> u32 {
    match (scalar.small, scalar.bits) {
        (Some(SmallFloat::Half), _) => 0x7c00,
        (Some(SmallFloat::BFloat16), _) => 0x7f80,
        (Some(SmallFloat::E4M3), _) => 0x78,
        (Some(SmallFloat::E5M2), _) => 0x7c,
        (None, 64) => 0x7ff0_0000,
        (None, _) => 0x7f80_0000,
    }
}

/// Replaces a subnormal number by the zero of its sign.
fn flush(words: &mut [Value], scalar: Scalar) {
    let Some((high, low)) = words.split_last_mut() else { return };
    let sign = if scalar.bits == 16 { HALF_SIGN } else { SIGN };
    let is_tiny = (Int(*high) & exponent_mask(scalar)).eq(0);
    *high = is_tiny.select(Int(*high) & sign, Int(*high)).0;
    for word in low {
        *word = (!is_tiny).keep(*word);
    }
}

impl Emitter<'_> {
    /// The modes do not hold for the encodings that IEEE 754 lacks.
    fn has_float_mode(&self, mode: ExecutionMode, scalar: Scalar) -> bool {
        matches!(scalar.small, None | Some(SmallFloat::Half)) && self.shader.modes(mode).any(|it| it == [scalar.bits])
    }

    pub fn rounds_toward_zero(&self, scalar: Scalar) -> bool {
        self.has_float_mode(ExecutionMode::RoundingModeRTZ, scalar)
    }

    /// Arithmetic keeps subnormal numbers anyway. Logarithms and powers do so only on request.
    pub fn preserves_subnormals(&self, scalar: Scalar) -> bool {
        self.has_float_mode(ExecutionMode::DenormPreserve, scalar)
    }

    /// Floats of this type, without subnormal numbers if the shader asks for that.
    pub fn flushed(&self, mut words: Words, scalar: Scalar) -> Words {
        if self.has_float_mode(ExecutionMode::DenormFlushToZero, scalar) {
            for float in words.chunks_mut(scalar.words()) {
                flush(float, scalar);
            }
        }
        words
    }

    /// What the shader says that the instruction with this result may assume, if it says anything.
    fn fast_math(&self, id: u32, scalar: Scalar) -> Option<FPFastMathMode> {
        let shader = self.shader;
        let by_default = || {
            shader.modes(ExecutionMode::FPFastMathDefault).find_map(|operands| match *operands {
                [ty, flags] if self.ty(ty).is_ok_and(|ty| ty.scalar == scalar) => shader.scalar_constant(flags).ok(),
                _ => None,
            })
        };
        let flags = shader.module.decoration(id, Decoration::FPFastMathMode).or_else(by_default)?;
        Some(FPFastMathMode::from_bits_retain(flags))
    }

    pub fn is_precise(&self, id: u32) -> bool {
        self.shader.module.decoration(id, Decoration::NoContraction).is_some()
    }

    pub fn rounding(&self, id: u32, scalar: Scalar) -> Rounding {
        if self.rounds_toward_zero(scalar) {
            return Rounding::TowardZero;
        }
        let may_fuse = self.fast_math(id, scalar).is_none_or(|mode| mode.contains(FPFastMathMode::ALLOW_CONTRACT));
        if may_fuse && !self.is_precise(id) { Rounding::Fused } else { Rounding::Nearest }
    }

    pub fn may_reassociate(&self, id: u32, scalar: Scalar) -> bool {
        let is_allowed = self.fast_math(id, scalar).is_none_or(|mode| mode.contains(FPFastMathMode::ALLOW_REASSOC));
        is_allowed && self.rounding(id, scalar) == Rounding::Fused
    }

    pub fn keeps_signed_zeros(&self, id: u32, scalar: Scalar) -> bool {
        match self.fast_math(id, scalar) {
            Some(mode) => !mode.contains(FPFastMathMode::NSZ),
            None => self.has_float_mode(ExecutionMode::SignedZeroInfNanPreserve, scalar),
        }
    }
}
