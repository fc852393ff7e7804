//! Arithmetic and operations across lanes. A uniform result is lane 0 of the vector form, unless a scalar one is easy.

use super::{Generator, Parts, flags};
use crate::ir::{self, Binary, Class, Helper, Op, Unary};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, I8X16, I32, I32X4};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value};

impl Generator<'_> {
    fn cast(&mut self, kind: Type, vector: Value) -> Value {
        self.builder.ins().bitcast(kind, MemFlagsData::new().with_endianness(Endianness::Little), vector)
    }

    /// The helper that stands in for an operation that Cranelift or the CPU lacks.
    fn stand_in(&self, op: Op, class: Class) -> Option<Helper> {
        match op {
            Op::Binary(Binary::Div) if class == Class::Varying => Some(Helper::Divide),
            Op::Fma if !self.has_fma => Some(Helper::Fma),
            _ => None,
        }
    }

    pub fn compute(&mut self, op: Op, class: Class, args: &[ir::Value]) -> Parts {
        if let Some(helper) = self.stand_in(op, class) {
            self.call(helper, args);
            return self.load_parts(class, self.row(0));
        }
        if class != Class::Varying
            && let Some(word) = self.compute_scalar(op, args)
        {
            return Parts::from_slice(&[word]);
        }
        let count = args.get(1).and_then(|&count| self.function.constant(count));
        let operands: Vec<Parts> = args.iter().map(|&arg| self.vectors(arg)).collect();
        if op == Op::Shuffle {
            self.store_parts(&operands[0], self.staging);
        }
        let mut results = Parts::new();
        for part in 0..if class == Class::Varying { self.parts } else { 1 } {
            let operands: Parts = operands.iter().map(|parts| parts[part]).collect();
            let vector = self.compute_vector(op, &operands, count);
            results.push(if class == Class::Varying { vector } else { self.builder.ins().extractlane(vector, 0) });
        }
        results
    }

    fn compute_scalar(&mut self, op: Op, args: &[ir::Value]) -> Option<Value> {
        Some(match op {
            Op::Select => {
                let [condition, a, b] = [0, 1, 2].map(|number| self.scalar(args[number]));
                self.builder.ins().select(condition, a, b)
            }
            Op::Unary(Unary::TrailingZeros) => {
                let word = self.scalar(args[0]);
                self.builder.ins().ctz(word)
            }
            Op::Unary(Unary::CountOnes) => {
                let word = self.scalar(args[0]);
                self.builder.ins().popcnt(word)
            }
            Op::Binary(operation) if !operation.is_float() => {
                let a = self.scalar(args[0]);
                let b = self.scalar(args[1]);
                let result = self.integer(operation, a, b);
                match operation {
                    Binary::Eq | Binary::SGt | Binary::UGt => self.builder.ins().bmask(I32, result),
                    _ => result,
                }
            }
            Op::Bits(word) => self.sign_bits(args[0], word),
            Op::Extract => {
                let parts = self.vectors(args[0]);
                let lane = self.scalar(args[1]);
                self.store_parts(&parts, self.staging);
                self.staged_lane(lane)
            }
            _ => return None,
        })
    }

    /// One word of the lanes' sign bits.
    fn sign_bits(&mut self, value: ir::Value, word: u8) -> Value {
        const PARTS_PER_WORD: usize = 8;
        let parts = self.vectors(value);
        let mut bits = self.word(0);
        for (number, &part) in (0..).zip(parts.iter().skip(PARTS_PER_WORD * usize::from(word)).take(PARTS_PER_WORD)) {
            let four = self.builder.ins().vhigh_bits(I32, part);
            let count = self.word(4 * number);
            let placed = self.builder.ins().ishl(four, count);
            bits = self.builder.ins().bor(bits, placed);
        }
        bits
    }

    /// `control` has two bits for each lane, which name the lane that it takes.
    fn swizzle(&mut self, vector: Value, control: u8) -> Value {
        let source = |lane: u8| control >> (2 * lane) & 3;
        let order: Vec<u8> = (0..16).map(|byte| 4 * source(byte / 4) + byte % 4).collect();
        let order = self.builder.func.dfg.immediates.push(order.into());
        let bytes = self.cast(I8X16, vector);
        let shuffled = self.builder.ins().shuffle(bytes, bytes, order);
        self.cast(I32X4, shuffled)
    }

    fn staged_lane(&mut self, lane: Value) -> Value {
        let two = self.word(2);
        let offset = self.builder.ins().ishl(lane, two);
        let address = self.index(self.frame(), offset);
        self.builder.ins().load(I32, flags(), address, self.staging)
    }

    /// Builds a vector from what `word` makes of each lane of the operands.
    fn by_lane(&mut self, operands: &[Value], mut word: impl FnMut(&mut Self, &[Value]) -> Value) -> Value {
        (0..4).fold(operands[0], |vector, lane| {
            let words: Parts = operands.iter().map(|&operand| self.builder.ins().extractlane(operand, lane)).collect();
            let word = word(self, &words);
            self.builder.ins().insertlane(vector, word, lane)
        })
    }

    /// `count` is the second operand, if that is a constant.
    fn compute_vector(&mut self, op: Op, operands: &[Value], count: Option<u32>) -> Value {
        let a = operands[0];
        match (op, count) {
            (Op::Select, _) => self.builder.ins().bitselect(a, operands[1], operands[2]),
            (Op::Shuffle, _) => self.by_lane(&operands[1..], |generator, lane| generator.staged_lane(lane[0])),
            (Op::QuadSwizzle(control), _) => self.swizzle(a, control),
            (Op::Fma, _) => {
                let [a, b, c] = [0, 1, 2].map(|number| self.cast(F32X4, operands[number]));
                let result = self.builder.ins().fma(a, b, c);
                self.cast(I32X4, result)
            }
            (Op::Unary(operation), _) => self.unary(operation, a),
            (Op::Binary(operation @ (Binary::Shl | Binary::Shr | Binary::Sar)), Some(count)) => {
                let count = self.word(count);
                self.integer(operation, a, count)
            }
            (Op::Binary(operation @ (Binary::Shl | Binary::Shr | Binary::Sar | Binary::MulHigh)), _) => {
                self.by_lane(operands, |generator, words| generator.integer(operation, words[0], words[1]))
            }
            (Op::Binary(operation), _) if operation.is_float() => self.float(operation, a, operands[1]),
            (Op::Binary(operation), _) => self.integer(operation, a, operands[1]),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    pub fn with_constant(&mut self, operation: Binary, vector: Value, bits: u32) -> Value {
        let constant = self.vector_constant(&[bits; 4]);
        self.compute_vector(Op::Binary(operation), &[vector, constant], Some(bits))
    }

    fn integer(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        let ins = self.builder.ins();
        match operation {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::MulHigh => ins.umulhi(a, b),
            Binary::Div => ins.udiv(a, b),
            Binary::And => ins.band(a, b),
            Binary::AndNot => {
                let inverse = ins.bnot(a);
                self.builder.ins().band(inverse, b)
            }
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::Shr => ins.ushr(a, b),
            Binary::Sar => ins.sshr(a, b),
            Binary::SMin => ins.smin(a, b),
            Binary::SMax => ins.smax(a, b),
            Binary::UMin => ins.umin(a, b),
            Binary::UMax => ins.umax(a, b),
            Binary::Eq => ins.icmp(IntCC::Equal, a, b),
            Binary::SGt => ins.icmp(IntCC::SignedGreaterThan, a, b),
            _ => ins.icmp(IntCC::UnsignedGreaterThan, a, b),
        }
    }

    fn float(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        let x = self.cast(F32X4, a);
        let y = self.cast(F32X4, b);
        let ins = self.builder.ins();
        let result = match operation {
            Binary::FAdd => ins.fadd(x, y),
            Binary::FSub => ins.fsub(x, y),
            Binary::FMul => ins.fmul(x, y),
            Binary::FDiv => ins.fdiv(x, y),
            Binary::FMin | Binary::FMax => {
                let (less, greater) = if operation == Binary::FMin { (x, y) } else { (y, x) };
                let first_wins = ins.fcmp(FloatCC::LessThan, less, greater);
                return self.builder.ins().bitselect(first_wins, a, b);
            }
            Binary::FEq => return ins.fcmp(FloatCC::Equal, x, y),
            Binary::FLt => return ins.fcmp(FloatCC::LessThan, x, y),
            Binary::FLe => return ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            _ => return ins.fcmp(FloatCC::Unordered, x, y),
        };
        self.cast(I32X4, result)
    }

    fn unary(&mut self, operation: Unary, a: Value) -> Value {
        let x = self.cast(F32X4, a);
        let ins = self.builder.ins();
        let result = match operation {
            Unary::FNeg => ins.fneg(x),
            Unary::FAbs => ins.fabs(x),
            Unary::Sqrt => ins.sqrt(x),
            Unary::Floor => ins.floor(x),
            Unary::Ceil => ins.ceil(x),
            Unary::Trunc => ins.trunc(x),
            Unary::RoundEven => ins.nearest(x),
            Unary::FromInt => ins.fcvt_from_sint(F32X4, a),
            Unary::ToInt => return self.truncate(x),
            Unary::RoundToInt => {
                let rounded = ins.nearest(x);
                return self.truncate(rounded);
            }
            Unary::Byte(number) => {
                let shifted = self.with_constant(Binary::Shr, a, 8 * u32::from(number));
                return self.with_constant(Binary::And, shifted, 0xff);
            }
            Unary::FromHalf => return self.widen_half(a),
            Unary::FromHighHalf => {
                let high = self.with_constant(Binary::Shr, a, 16);
                return self.widen_half(high);
            }
            Unary::ToHalf => return self.narrow_to_half(a),
            Unary::RoundToHalf => {
                let half = self.narrow_to_half(a);
                return self.widen_half(half);
            }
            Unary::TrailingZeros | Unary::CountOnes => unreachable!("only uniform words are scanned"),
        };
        self.cast(I32X4, result)
    }

    /// What is out of range gives the lowest integer, as on x86.
    fn truncate(&mut self, x: Value) -> Value {
        if cfg!(target_arch = "x86_64") {
            return self.builder.ins().x86_cvtt2dq(I32X4, x);
        }
        let limit = self.vector_constant(&[2_147_483_648f32.to_bits(); 4]);
        let lowest = self.vector_constant(&[ir::SIGN; 4]);
        let limit = self.cast(F32X4, limit);
        let in_range = self.builder.ins().fcmp(FloatCC::LessThan, x, limit);
        let converted = self.builder.ins().fcvt_to_sint_sat(I32X4, x);
        self.builder.ins().bitselect(in_range, converted, lowest)
    }
}
