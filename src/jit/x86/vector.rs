//! Operations whose result is in vector registers, one part at a time.

use super::Generator;
use super::encode::*;
use super::plan::Bank::Vector;
use super::registers::SCRATCH;
use crate::ir::{Binary, Op, Unary, Value};

const SIGN: u32 = 1 << 31;
/// Rounding modes, with exceptions suppressed.
pub const NEAREST: u8 = 8;
pub const DOWN: u8 = 9;
const UP: u8 = 10;
const TOWARD_ZERO: u8 = 11;

impl Generator<'_> {
    /// A register for the result, which may be that of an operand that is read for the last time.
    fn vector_result(&mut self, read: &[Value], part: usize) -> u8 {
        self.release(read, Vector, part);
        self.define(self.position, Vector, part)
    }

    pub fn vector(&mut self, op: Op, args: &[Value], part: usize) {
        match op {
            Op::Unary(operation) => self.vector_unary(operation, args[0], part),
            Op::Binary(operation) => self.vector_binary(operation, args[0], args[1], part),
            Op::Fma => self.multiply_add(args, part),
            Op::Select => self.blend(args, part),
            Op::QuadSwizzle(control) => self.one_operand(PSHUFD, args[0], part, &[control]),
            Op::Shuffle => self.shuffle(args[0], args[1], part),
            _ => unreachable!("{op:?} has no vector form"),
        }
        self.unlock();
    }

    fn one_operand(&mut self, op: Vex, a: Value, part: usize, immediate: &[u8]) {
        let (source, result) = (self.operand(a, Vector, part), self.vector_result(&[a], part));
        self.asm.vex_with(op, result, 0, source, immediate);
    }

    fn with_constant(&mut self, op: Vex, a: Value, part: usize, constant: [u32; 8]) -> u8 {
        let (source, result) = (self.register(a, Vector, part), self.vector_result(&[a], part));
        let constant = self.asm.constant(constant);
        self.asm.vex(op, result, source, constant);
        result
    }

    fn two_operands(&mut self, op: Vex, [a, b]: [Value; 2], commutes: bool, part: usize, immediate: &[u8]) {
        let swap = commutes && !self.is_held(a, Vector, part) && self.is_held(b, Vector, part);
        let (a, b) = if swap { (b, a) } else { (a, b) };
        let (second, first) = (self.operand(b, Vector, part), self.register(a, Vector, part));
        let result = self.vector_result(&[a, b], part);
        self.asm.vex_with(op, result, first, second, immediate);
    }

    fn vector_unary(&mut self, operation: Unary, a: Value, part: usize) {
        match operation {
            Unary::FNeg => _ = self.with_constant(PXOR, a, part, [SIGN; 8]),
            Unary::FAbs => _ = self.with_constant(PAND, a, part, [!SIGN; 8]),
            Unary::Sqrt => self.one_operand(SQRTPS, a, part, &[]),
            Unary::Floor => self.one_operand(ROUNDPS, a, part, &[DOWN]),
            Unary::Ceil => self.one_operand(ROUNDPS, a, part, &[UP]),
            Unary::Trunc => self.one_operand(ROUNDPS, a, part, &[TOWARD_ZERO]),
            Unary::RoundEven => self.one_operand(ROUNDPS, a, part, &[NEAREST]),
            Unary::ToInt => self.one_operand(CVTTPS2DQ, a, part, &[]),
            Unary::RoundToInt => self.one_operand(CVTPS2DQ, a, part, &[]),
            Unary::FromInt => self.one_operand(CVTDQ2PS, a, part, &[]),
            Unary::Byte(number) => {
                let control = std::array::from_fn(|lane| 0x8080_8000 + 4 * (lane as u32 % 4) + u32::from(number));
                self.with_constant(PSHUFB, a, part, control);
            }
            Unary::FromHalf | Unary::FromHighHalf => {
                let step = if operation == Unary::FromHalf { 0 } else { 0x0202_0202 };
                let control = std::array::from_fn(|lane| [0x0504_0100, 0x0d0c_0908][lane % 2] + step);
                let result = self.with_constant(PSHUFB, a, part, control);
                self.asm.vex_with(PERMQ, result, 0, Rm::Reg(result), &[0b1000]);
                self.asm.vex(CVTPH2PS, result, 0, Rm::Reg(result));
            }
            Unary::ToHalf | Unary::RoundToHalf => {
                let (source, result) = (self.register(a, Vector, part), self.vector_result(&[a], part));
                self.asm.vex_with(CVTPS2PH, source, 0, Rm::Reg(result), &[0]);
                self.asm.vex(if operation == Unary::ToHalf { PMOVZXWD } else { CVTPH2PS }, result, 0, Rm::Reg(result));
            }
            Unary::TrailingZeros => unreachable!("only uniform words are scanned"),
        }
    }

    fn vector_binary(&mut self, operation: Binary, a: Value, b: Value, part: usize) {
        use Binary::*;
        let (op, immediate): (Vex, &[u8]) = match operation {
            Shl | Shr | Sar if self.function.constant(b).is_some() => {
                let extension = if operation == Shl {
                    6
                } else if operation == Shr {
                    2
                } else {
                    4
                };
                let count = self.function.constant(b).unwrap_or(0) as u8;
                let (source, result) = (self.register(a, Vector, part), self.vector_result(&[a], part));
                return self.asm.vex_with(SHIFT_D, extension, result, Rm::Reg(source), &[count]);
            }
            UGt => {
                let (first, second) = (self.operand(a, Vector, part), self.register(b, Vector, part));
                self.asm.vex(PMAXUD, SCRATCH, second, first);
                let (result, ones) = (self.vector_result(&[a, b], part), self.asm.splat(!0));
                self.asm.vex(PCMPEQD, result, SCRATCH, Rm::Reg(second));
                return self.asm.vex(PXOR, result, result, ones);
            }
            MulHigh => return self.multiply_high(a, b, part),
            Div => return self.divide(a, b, part),
            Add => (PADDD, &[]),
            Sub => (PSUBD, &[]),
            Mul => (PMULLD, &[]),
            And => (PAND, &[]),
            AndNot => (PANDN, &[]),
            Or => (POR, &[]),
            Xor => (PXOR, &[]),
            Shl => (PSLLVD, &[]),
            Shr => (PSRLVD, &[]),
            Sar => (PSRAVD, &[]),
            SMin => (PMINSD, &[]),
            SMax => (PMAXSD, &[]),
            UMin => (PMINUD, &[]),
            UMax => (PMAXUD, &[]),
            Eq => (PCMPEQD, &[]),
            SGt => (PCMPGTD, &[]),
            FAdd => (ADDPS, &[]),
            FSub => (SUBPS, &[]),
            FMul => (MULPS, &[]),
            FDiv => (DIVPS, &[]),
            FMin => (MINPS, &[]),
            FMax => (MAXPS, &[]),
            FLt | FLe if !self.is_held(a, Vector, part) => {
                let mirrored = if operation == FLt { 14 } else { 13 };
                return self.two_operands(CMPPS, [b, a], false, part, &[mirrored]);
            }
            FEq => (CMPPS, &[0]),
            FLt => (CMPPS, &[1]),
            FLe => (CMPPS, &[2]),
            FUnordered => (CMPPS, &[3]),
        };
        self.two_operands(op, [a, b], operation.commutes(), part, immediate);
    }

    fn multiply_high(&mut self, a: Value, b: Value, part: usize) {
        let (first, second) = (self.register(a, Vector, part), self.register(b, Vector, part));
        let result = self.vector_result(&[], part);
        self.asm.vex_with(SHIFT_Q, 2, SCRATCH, Rm::Reg(first), &[32]);
        self.asm.vex_with(SHIFT_Q, 2, result, Rm::Reg(second), &[32]);
        self.asm.vex(PMULUDQ, SCRATCH, SCRATCH, Rm::Reg(result));
        self.asm.vex(PMULUDQ, result, first, Rm::Reg(second));
        self.asm.vex_with(SHIFT_Q, 2, result, Rm::Reg(result), &[32]);
        self.asm.vex_with(PBLENDD, result, result, Rm::Reg(SCRATCH), &[0xaa]);
    }

    /// Doubles hold both operands exactly, and their quotient rounds down to the right integer.
    fn divide(&mut self, a: Value, b: Value, part: usize) {
        let (sign, bias) =
            (self.asm.splat(SIGN), self.asm.constant(std::array::from_fn(|word| [0, 0x41e0_0000][word % 2])));
        for (row, value) in [a, b].into_iter().enumerate() {
            let source = self.register(value, Vector, part);
            self.asm.vex(PXOR, SCRATCH, source, sign);
            self.asm.store_vector(self.staging.plus(32 * row as i32), SCRATCH);
        }
        let (upper, result) = (self.temporary(Vector), self.vector_result(&[], part));
        for (offset, quotient) in [(0, result), (16, upper)] {
            for (row, register) in [(0, quotient), (32, SCRATCH)] {
                self.asm.vex(CVTDQ2PD, register, 0, self.staging.plus(row + offset));
                self.asm.vex(ADDPD, register, register, bias);
            }
            self.asm.vex(DIVPD, quotient, quotient, Rm::Reg(SCRATCH));
            self.asm.vex_with(ROUNDPD, quotient, 0, Rm::Reg(quotient), &[DOWN]);
            self.asm.vex(SUBPD, quotient, quotient, bias);
            self.asm.vex(CVTTPD2DQ, quotient, 0, Rm::Reg(quotient));
        }
        self.asm.vex_with(INSERT128, result, result, Rm::Reg(upper), &[1]);
        self.asm.vex(PXOR, result, result, sign);
    }

    /// The instruction overwrites one operand, so it picks one that dies here or must be loaded anyway.
    fn multiply_add(&mut self, args: &[Value], part: usize) {
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = [0, 1, 2].map(|number| self.plan.signed(args[number]));
        let variant = 4 * u8::from(minus_a != minus_b) + 2 * u8::from(minus_c);
        let values = [a, b, c];
        let places = values.map(|value| self.operand(value, Vector, part));
        let held = places.map(|place| matches!(place, Rm::Reg(_)));
        let dying = [0, 1, 2].map(|number| self.is_dying(values[number], Vector, part));
        let cost = |&number: &usize| match (held[number], dying[number]) {
            (true, true) => 0,
            (false, true) => 1,
            (false, false) => 2,
            (true, false) => 3,
        };
        let overwritten = [2, 0, 1].into_iter().min_by_key(cost).expect("there are three");
        let [mut second, mut third] = [[1, 2], [0, 2], [0, 1]][overwritten];
        if !held[second] && (held[third] || self.function[values[second]].op.is_constant()) {
            (second, third) = (third, second);
        }
        let register = self.register(values[second], Vector, part);
        let result = match places[overwritten] {
            Rm::Reg(own) if dying[overwritten] => own,
            _ => self.temporary(Vector),
        };
        self.asm.load_vector(result, places[overwritten]);
        let form = if overwritten == 2 {
            FMADD231
        } else if third == 2 {
            FMADD213
        } else {
            FMADD132
        };
        self.asm.vex(form.plus(variant), result, register, places[third]);
        self.release(&values, Vector, part);
        self.assign(result, self.position, Vector, part);
    }

    fn blend(&mut self, args: &[Value], part: usize) {
        let &[mask, if_true, if_false] = args else { unreachable!("a select has three arguments") };
        match (self.function.constant(if_true), self.function.constant(if_false)) {
            (_, Some(0)) => self.two_operands(PAND, [mask, if_true], true, part, &[]),
            (Some(0), _) => self.two_operands(PANDN, [mask, if_false], false, part, &[]),
            (Some(u32::MAX), _) => self.two_operands(POR, [mask, if_false], true, part, &[]),
            _ => {
                let second = self.operand(if_true, Vector, part);
                let (mask, first) = (self.register(mask, Vector, part), self.register(if_false, Vector, part));
                let result = self.vector_result(args, part);
                self.asm.vex_with(BLENDVPS, result, first, second, &[mask << 4]);
            }
        }
    }

    /// Emits a shuffle that needs no permutation, and says so: all eight lanes read one lane, or a whole part in order.
    fn copy_lanes(&mut self, value: Value, sources: &[u32], part: usize) -> bool {
        let first = sources[0] as usize;
        if sources.iter().all(|&source| source == sources[0]) {
            let word = self.in_memory(value, first / 8).plus(4 * (first % 8) as i32);
            let result = self.vector_result(&[], part);
            self.asm.vex(BROADCAST_D, result, 0, word);
            return true;
        }
        let is_whole_part = first.is_multiple_of(8) && sources.iter().copied().eq(sources[0]..sources[0] + 8);
        if is_whole_part {
            let source = self.operand(value, Vector, first / 8);
            let result = self.vector_result(&[], part);
            self.asm.load_vector(result, source);
        }
        is_whole_part
    }

    fn shuffle(&mut self, value: Value, sources: Value, part: usize) {
        let pattern = self.function.pattern(sources).map(|pattern| &pattern[8 * part..][..8]);
        if let Some(pattern) = pattern
            && self.copy_lanes(value, pattern, part)
        {
            return;
        }
        let (indices, result) = (self.register(sources, Vector, part), self.vector_result(&[], part));
        let chosen = if pattern.is_none() { self.temporary(Vector) } else { SCRATCH };
        let mut first = true;
        for from in 0..self.parts {
            let lanes = pattern
                .map(|pattern| (0..8).fold(0, |bits, lane| bits | u8::from(pattern[lane] / 8 == from as u32) << lane));
            if lanes == Some(0) {
                continue;
            }
            let source = self.operand(value, Vector, from);
            self.asm.vex(PERMD, if first { result } else { SCRATCH }, indices, source);
            match (std::mem::take(&mut first), lanes) {
                (true, _) => {}
                (_, Some(lanes)) => self.asm.vex_with(PBLENDD, result, result, Rm::Reg(SCRATCH), &[lanes]),
                (_, None) => {
                    let below = self.asm.splat(8 * from as u32 - 1);
                    self.asm.vex(PCMPGTD, chosen, indices, below);
                    self.asm.vex_with(BLENDVPS, result, result, Rm::Reg(SCRATCH), &[chosen << 4]);
                }
            }
        }
    }
}
