//! Operations whose result is in a general register. Only the low half of a register that holds a word counts.

use super::encode::*;
use super::plan::Bank::{General, Vector};
use super::{Generator, LOCALS_OFFSET, param_slot};
use crate::ir::{Binary, Class, Op, Param, Value};

impl Generator<'_> {
    fn general(&mut self, value: Value) -> Rm {
        self.operand(value, General, 0)
    }

    /// A register for the result, which may be that of an operand that has been read for the last time.
    fn result(&mut self, read: &[Value]) -> u8 {
        self.release(read, General, 0);
        self.define(self.position, General, 0)
    }

    fn apply(&mut self, op: Alu, register: u8, operand: Value) {
        match self.function.constant(operand) {
            Some(bits) => self.asm.alu_immediate(op, Rm::Reg(register), bits),
            None => {
                let operand = self.general(operand);
                self.asm.alu(op, register, operand);
            }
        }
    }

    /// Sets the flags from a uniform word, and returns the condition code for its being non-zero.
    pub fn test(&mut self, word: Value) -> u8 {
        let Some((operation, a, b)) = self.plan.comparison(word) else {
            let operand = self.general(word);
            self.asm.alu_immediate(Alu::Cmp, operand, 0);
            return condition::NOT_EQUAL;
        };
        let swapped = self.function.constant(a).is_some();
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let register = self.register(a, General, 0);
        self.apply(Alu::Cmp, register, b);
        match (operation, swapped) {
            (Binary::SGt, false) => condition::GREATER,
            (Binary::SGt, true) => condition::LESS,
            (Binary::UGt, false) => condition::ABOVE,
            (Binary::UGt, true) => condition::BELOW,
            _ => condition::EQUAL,
        }
    }

    pub fn scalar(&mut self, op: Op, args: &[Value]) {
        match op {
            Op::Param(Param::Locals) => {
                let result = self.result(&[]);
                self.asm.lea(true, result, Rm::frame(LOCALS_OFFSET));
            }
            Op::Param(param) => {
                let result = self.result(&[]);
                self.asm.load(true, result, param_slot(param));
            }
            Op::PtrAdd => {
                let base = self.register(args[0], General, 0);
                let address = match self.function.constant(args[1]) {
                    Some(bits) => Rm::at(base, bits as i32),
                    None => {
                        let offset = self.general(args[1]);
                        self.asm.load_signed(RAX, offset);
                        Rm::at(base, 0).indexed(RAX, 0)
                    }
                };
                let result = self.result(args);
                self.asm.lea(true, result, address);
            }
            Op::MakePtr => {
                let (low, high) = (self.general(args[0]), self.general(args[1]));
                self.asm.load(false, RAX, low);
                self.asm.load(false, RCX, high);
                self.asm.shift(true, 4, RCX, 32);
                let result = self.result(args);
                self.asm.lea(true, result, Rm::at(RAX, 0).indexed(RCX, 0));
            }
            Op::PtrWord(word) => {
                let (pointer, result) = (self.general(args[0]), self.result(args));
                self.asm.load(true, result, pointer);
                if word == 1 {
                    self.asm.shift(true, 5, result, 32);
                }
            }
            Op::Select => {
                let quad = self.function[self.position].class == Class::Pointer;
                let condition = self.test(args[0]);
                let (if_true, if_false) = (self.general(args[1]), self.general(args[2]));
                let result = self.result(&[]);
                self.asm.load(quad, result, if_false);
                self.asm.plain(quad, &[0x0f, 0x40 | condition], result, if_true);
            }
            Op::Bits(word) => {
                let (first, result) = (4 * usize::from(word), self.result(&[]));
                for part in first..self.parts.min(first + 4) {
                    let mask = self.register(args[0], Vector, part);
                    self.asm.vex(MOVMSKPS, if part == first { result } else { RAX }, 0, Rm::Reg(mask));
                    if part != first {
                        self.asm.shift(false, 4, RAX, 8 * (part - first) as u8);
                        self.asm.alu(Alu::Or, result, Rm::Reg(RAX));
                    }
                }
            }
            Op::Extract => {
                self.stage(args[0], self.staging);
                let (lane, result) = (self.general(args[1]), self.result(&[]));
                self.asm.load(false, RAX, lane);
                self.asm.load(false, result, self.staging.indexed(RAX, 2));
            }
            Op::Unary(_) => {
                let (word, result) = (self.general(args[0]), self.result(args));
                self.asm.plain(false, &[0xf3, 0x0f, 0xbc], result, word);
            }
            Op::Binary(operation) => self.scalar_binary(operation, args[0], args[1]),
            _ => unreachable!("{op:?} has no scalar form"),
        }
    }

    fn scalar_binary(&mut self, operation: Binary, a: Value, b: Value) {
        use Binary::*;
        if let Eq | SGt | UGt = operation {
            let (condition, result) = (self.test(self.position), self.result(&[a, b]));
            self.asm.load_immediate(RAX, 0);
            self.asm.plain(false, &[0x0f, 0x90 | condition], 0, Rm::Reg(RAX));
            self.asm.plain(false, &[0xf7], 3, Rm::Reg(RAX));
            return self.asm.load(false, result, Rm::Reg(RAX));
        }
        let (first, second) = (self.general(a), self.general(b));
        if let MulHigh | Div = operation {
            self.asm.load(false, RAX, first);
            self.asm.load_immediate(RDX, 0);
            self.asm.plain(false, &[0xf7], if operation == Div { 6 } else { 4 }, second);
            let result = self.result(&[a, b]);
            return self.asm.load(false, result, Rm::Reg(if operation == Div { RAX } else { RDX }));
        }
        let result = self.result(if a == b { &[] } else { std::slice::from_ref(&a) });
        self.asm.load(false, result, first);
        match operation {
            Add => self.apply(Alu::Add, result, b),
            Sub => self.apply(Alu::Sub, result, b),
            And => self.apply(Alu::And, result, b),
            Or => self.apply(Alu::Or, result, b),
            Xor => self.apply(Alu::Xor, result, b),
            Mul => self.asm.plain(false, &[0x0f, 0xaf], result, second),
            AndNot => self.asm.vex(ANDN.narrow(), result, result, second),
            Shl | Shr | Sar => {
                let (extension, by_register) = if operation == Shl {
                    (4, SHLX)
                } else if operation == Shr {
                    (5, SHRX)
                } else {
                    (7, SARX)
                };
                if let Some(count) = self.function.constant(b) {
                    return self.asm.shift(false, extension, result, count as u8);
                }
                self.asm.load(false, RCX, second);
                self.asm.vex(by_register.narrow(), result, RCX, Rm::Reg(result));
            }
            _ => {
                let replace = match operation {
                    SMin => condition::GREATER,
                    SMax => condition::LESS,
                    UMin => condition::ABOVE,
                    _ => condition::BELOW,
                };
                self.asm.alu(Alu::Cmp, result, second);
                self.asm.plain(false, &[0x0f, 0x40 | replace], result, second);
            }
        }
    }
}
