//! Conversions of 16-bit floats, for which Cranelift has no vector instructions.

use super::Generator;
use super::values::Pairs;
use crate::ir::Binary::*;
use crate::ir::{self, SIGN};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, I8X16, I16X8};
use cranelift_codegen::ir::{InstBuilder, Value};

/// The difference of the two formats' exponent biases, in the place of a 32-bit float's exponent.
const REBIAS: u32 = (127 - 15) << 23;
/// Two to the power of that difference, and its inverse.
const SCALE_UP: u32 = 1f32.to_bits() + REBIAS;
const SCALE_DOWN: u32 = 1f32.to_bits() - REBIAS;
const SMALLEST_NORMAL: u32 = REBIAS + (1 << 23);
/// The first power of two that is no half.
const TOO_LARGE: u32 = 65536f32.to_bits();
const INFINITY: u32 = f32::INFINITY.to_bits();
const QUIET: u32 = 1 << 22;
/// The last place of this number is the smallest subnormal half.
const ALIGNER: u32 = 0.5f32.to_bits();

const HALF_EXPONENT: u16 = 0x7c00;
/// In the top 16 bits of a float, the three bits of the exponent that a half lacks.
const EXTRA_EXPONENT: u16 = 0x7000;

impl Generator<'_> {
    fn splat_half(&mut self, bits: u16) -> Value {
        self.splat(I16X8, u32::from(bits) * 0x1_0001)
    }

    /// The floats in the low and in the high halves of a value's words. They share most of their code.
    pub fn widen_halves(&mut self, value: ir::Value) -> Pairs {
        if let Some(floats) = self.held.halves.remove(&value) {
            return floats;
        }
        let parts = self.vectors(I8X16, value);
        let floats: Pairs = parts.into_iter().map(|words| self.widen_part(words)).collect();
        self.held.halves.insert(value, floats.clone());
        floats
    }

    fn widen_part(&mut self, words: Value) -> [Value; 2] {
        const LOW_THEN_HIGH: [u8; 16] = [0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15];
        let halves = self.pick_bytes(words, LOW_THEN_HIGH);
        self.widen_eight_halves(halves)
    }

    /// A half's fields, in the places of a float's, are its value times 2^-112, subnormal or not. Infinity and NaN get
    /// the rest of their exponent, and the multiplication then makes a NaN quiet.
    pub fn widen_eight_halves(&mut self, halves: Value) -> [Value; 2] {
        let halves = self.cast(I16X8, halves);

        let full_exponent = self.splat_half(HALF_EXPONENT);
        let exponent = self.builder.ins().band(halves, full_exponent);
        let is_special = self.builder.ins().icmp(IntCC::Equal, exponent, full_exponent);
        let extra_bits = self.splat_half(EXTRA_EXPONENT);
        let extra = self.builder.ins().band(is_special, extra_bits);

        let [right, left] = [3, 13].map(|count| self.word(count));
        let shifted = self.builder.ins().sshr(halves, right);
        let fields = self.integer(AndNot, extra_bits, shifted);
        let upper = self.builder.ins().bor(fields, extra);
        let lower = self.builder.ins().ishl(halves, left);
        let scale = self.splat(F32X4, SCALE_UP);
        [[0, 8, 1, 9, 2, 10, 3, 11], [4, 12, 5, 13, 6, 14, 7, 15]].map(|order| {
            let small = self.pick(lower, upper, order);
            let small = self.cast(F32X4, small);
            self.builder.ins().fmul(small, scale)
        })
    }

    pub fn narrow_to_half(&mut self, floats: Value) -> Value {
        let magnitude = self.with_constants(floats, &[(And, !SIGN)]);
        let mut half = self.with_constants(magnitude, &[(FAdd, ALIGNER), (Sub, ALIGNER)]);
        // Just under half of the last place, and one more if that place is odd, rounds ties to even.
        let is_odd = self.with_constants(magnitude, &[(Shl, 18), (Shr, 31)]);
        let nudged = self.builder.ins().iadd(magnitude, is_odd);
        let normal = self.with_constants(nudged, &[(Sub, REBIAS - 0xfff), (Shr, 13), (UMin, HALF_EXPONENT.into())]);
        let nan = self.with_constants(magnitude, &[(Or, QUIET), (Shl, 4), (Shr, 17)]);
        for (least, case) in [(SMALLEST_NORMAL, normal), (INFINITY + 1, nan)] {
            let reaches = self.with_constants(magnitude, &[(SGt, least - 1)]);
            half = self.select(reaches, case, half);
        }
        let sign = self.builder.ins().bxor(floats, magnitude);
        let sign = self.with_constants(sign, &[(Shr, 16)]);
        self.builder.ins().bor(half, sign)
    }

    /// Adding a power of two that is 13 places larger rounds away the bits that a half lacks. Scaling up and down again
    /// makes infinity of what is too large.
    pub fn round_to_half(&mut self, floats: Value) -> Value {
        let magnitude = self.with_constants(floats, &[(And, !SIGN)]);
        let steps = [(And, INFINITY), (SMax, SMALLEST_NORMAL), (SMin, TOO_LARGE), (Add, 13 << 23)];
        let larger = self.with_constants(floats, &steps);
        let [x, larger] = [magnitude, larger].map(|words| self.cast(F32X4, words));
        let sum = self.builder.ins().fadd(x, larger);
        let rounded = self.builder.ins().fsub(sum, larger);
        let rounded = self.with_constants(rounded, &[(FMul, SCALE_UP), (FMul, SCALE_DOWN)]);
        let sign = self.builder.ins().bxor(floats, magnitude);
        self.builder.ins().bor(rounded, sign)
    }
}
