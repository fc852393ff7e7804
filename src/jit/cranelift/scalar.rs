//! Pointers, and the uniform words that are computed in general registers.

use super::Generator;
use crate::ir::{self, Binary, Op, Param, Unary};
use crate::jit::FrameLayout;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

impl Generator<'_> {
    pub fn compute_scalar(&mut self, op: Op, args: &[ir::Value]) -> Value {
        match op {
            Op::Param(param) => return self.parameter(param),
            Op::Bits(word) => return self.lane_bits(args[0], word),
            _ => {}
        }
        let a = if op == Op::Select { self.condition(args[0]) } else { self.scalar(args[0]) };
        let others: super::Parts = args[1..].iter().map(|&arg| self.scalar(arg)).collect();
        match op {
            Op::Select => self.builder.ins().select(a, others[0], others[1]),
            Op::Unary(Unary::TrailingZeros) => self.builder.ins().ctz(a),
            Op::Unary(Unary::CountOnes) => self.builder.ins().popcnt(a),
            Op::Binary(operation @ (Binary::Eq | Binary::SGt | Binary::UGt)) => {
                let truth = self.integer(operation, a, others[0]);
                self.builder.ins().bmask(I32, truth)
            }
            Op::Binary(operation) => self.integer(operation, a, others[0]),
            Op::PtrAdd => {
                let offset = self.builder.ins().sextend(I64, others[0]);
                self.builder.ins().iadd(a, offset)
            }
            Op::MakePtr => self.make_pointer(a, others[0]),
            Op::PtrWord(word) => {
                let count = self.word(32 * u32::from(word));
                let shifted = self.builder.ins().ushr(a, count);
                self.builder.ins().ireduce(I32, shifted)
            }
            _ => unreachable!("{op:?} has no scalar form"),
        }
    }

    pub fn offset(&mut self, pointer: Value, bytes: i32) -> Value {
        let bytes = self.builder.ins().iconst(I64, i64::from(bytes));
        self.builder.ins().iadd(pointer, bytes)
    }

    fn parameter(&mut self, param: Param) -> Value {
        match param {
            Param::Arguments => self.params.arguments,
            Param::Locals => self.offset(self.params.frame, FrameLayout::LOCALS as i32),
            Param::Context => self.params.context,
            Param::Data => self.params.data,
        }
    }

    fn make_pointer(&mut self, low: Value, high: Value) -> Value {
        let [low, high] = [low, high].map(|word| self.builder.ins().uextend(I64, word));
        let count = self.word(32);
        let high = self.builder.ins().ishl(high, count);
        self.builder.ins().bor(low, high)
    }
}
