//! Conversions of 16-bit floats, for which Cranelift has no vector instructions.

use super::Generator;
use crate::ir::Binary::*;
use cranelift_codegen::ir::{InstBuilder, Value};

/// The difference of the two formats' exponent biases, in the place of a 32-bit float's exponent.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL: u32 = REBIAS + (1 << 23);
const INFINITY: u32 = f32::INFINITY.to_bits();
const QUIET: u32 = 1 << 22;
/// The last place of this number is the smallest subnormal half.
const ALIGNER: u32 = 0.5f32.to_bits();

impl Generator<'_> {
    fn chain(&mut self, start: Value, steps: &[(crate::ir::Binary, u32)]) -> Value {
        steps.iter().fold(start, |vector, &(operation, bits)| self.with_constant(operation, vector, bits))
    }

    /// The last of `cases` whose limit `key` reaches, or else `first`.
    fn by_range(&mut self, key: Value, first: Value, cases: [(u32, Value); 3]) -> Value {
        cases.into_iter().fold(first, |chosen, (limit, case)| {
            let reaches = self.with_constant(SGt, key, limit - 1);
            self.builder.ins().bitselect(reaches, case, chosen)
        })
    }

    /// Of the low half of each word.
    pub fn widen_half(&mut self, halves: Value) -> Value {
        let normal = self.chain(halves, &[(And, 0x7fff), (Shl, 13), (Add, REBIAS)]);
        let subnormal = self.chain(halves, &[(And, 0x3ff), (Or, ALIGNER), (FSub, ALIGNER)]);
        let infinite = self.with_constant(Or, normal, INFINITY);
        let nan = self.with_constant(Or, infinite, QUIET);
        let limit = 65536f32.to_bits();
        let magnitude =
            self.by_range(normal, subnormal, [(SMALLEST_NORMAL, normal), (limit, infinite), (limit + 1, nan)]);
        let sign = self.chain(halves, &[(And, 0x8000), (Shl, 16)]);
        self.builder.ins().bor(magnitude, sign)
    }

    pub fn narrow_to_half(&mut self, floats: Value) -> Value {
        let magnitude = self.with_constant(And, floats, u32::MAX >> 1);
        let subnormal = self.chain(magnitude, &[(FAdd, ALIGNER), (Sub, ALIGNER)]);
        // Just under half of the last place, and one more if that place is odd, rounds ties to even.
        let is_odd = self.chain(magnitude, &[(Shr, 13), (And, 1)]);
        let nudged = self.builder.ins().iadd(magnitude, is_odd);
        let normal = self.chain(nudged, &[(Sub, REBIAS - 0xfff), (Shr, 13)]);
        let (infinite, nan) =
            (self.vector_constant(&[0x7c00; 4]), self.chain(magnitude, &[(Or, QUIET), (Shr, 13), (And, 0x7fff)]));
        let half = self.by_range(
            magnitude,
            subnormal,
            [(SMALLEST_NORMAL, normal), (65536f32.to_bits(), infinite), (INFINITY + 1, nan)],
        );
        let sign = self.chain(floats, &[(Shr, 16), (And, 0x8000)]);
        self.builder.ins().bor(half, sign)
    }
}
