//! The execution modes `DenormFlushToZero` and `RoundingModeRTZ`.
//!
//! They hold for one width each, and the CPU's own modes hold for all, so they are emitted as arithmetic. Shaders
//! without them pay nothing.

use super::Emitter;
use crate::ir::double::Double;
use crate::ir::wide::Long;
use crate::ir::{Bool, Float, Int, SIGN, Value};
use crate::spirv::ExecutionMode;

/// The words of one float, with a subnormal number replaced by the zero of its sign.
pub fn flush(words: &mut [Value], bits: u32) {
    let (sign, exponent): (u32, u32) = match bits {
        16 => (0x8000, 0x7c00),
        32 => (0x8000_0000, 0x7f80_0000),
        _ => (0x8000_0000, 0x7ff0_0000),
    };
    let Some((high, low)) = words.split_last_mut() else { return };
    let is_tiny = (Int(*high) & exponent).eq(0);
    *high = is_tiny.select(Int(*high) & sign, Int(*high)).0;
    for word in low {
        *word = (!is_tiny).keep(*word);
    }
}

pub fn half_toward_zero(x: Float) -> Int {
    let nearest = x.to_half();
    nearest + Int(nearest.low_half().abs().gt(x.abs()).0)
}

/// An integer of up to 64 bits as a double, rounded toward zero.
pub fn integer_toward_zero(value: Long, signed: bool) -> Long {
    let is_negative: Bool = value.is_negative() & signed;
    let magnitude = Long::select(is_negative, -value, value);
    let excess_bits = (magnitude.highest_bit() + 1 - f64::MANTISSA_DIGITS).max(0);
    let exact = Double::FromUnsigned.apply(&[magnitude.shift_right(excess_bits, false).shift_left(excess_bits)]);
    Long { high: exact.high | is_negative.keep(Int::from(SIGN)), ..exact }
}

impl Emitter<'_> {
    pub fn has_float_mode(&self, mode: ExecutionMode, bits: u32) -> bool {
        self.shader.modes(mode).any(|width| width == [bits])
    }

    pub fn flushes(&self, bits: u32) -> bool {
        self.has_float_mode(ExecutionMode::DenormFlushToZero, bits)
    }

    pub fn rounds_toward_zero(&self, bits: u32) -> bool {
        self.has_float_mode(ExecutionMode::RoundingModeRTZ, bits)
    }
}
