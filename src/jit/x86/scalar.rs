//! Operations whose result is in a general register. Only the low half of a register that holds a word counts.

use super::assembler::Width::{Quad, Word};
use super::assembler::*;
use super::calls::saved_param;
use super::{Generator, in_frame};
use crate::ir::{Binary, Class, Op, Param, Unary, Value};
use crate::jit::FrameLayout;

const WORD_BITS: u8 = 32;

impl Generator<'_> {
    pub fn scalar(&mut self, op: Op, args: &[Value]) {
        match op {
            Op::Param(param) => self.param(param),
            Op::PtrAdd => self.pointer_add(args[0], args[1]),
            Op::MakePtr => self.make_pointer(args[0], args[1]),
            Op::PtrWord(word) => self.pointer_word(args[0], word),
            Op::Select => self.scalar_select(args[0], args[1], args[2]),
            Op::Bits(word) => self.lane_bits(args[0], word.into()),
            Op::Extract => self.extract(args[0], args[1]),
            Op::Unary(operation) => self.count_bits(operation, args[0]),
            Op::Binary(operation) => self.scalar_binary(operation, args[0], args[1]),
            _ => unreachable!("{op:?} has no scalar form"),
        }
    }

    fn scalar_result(&mut self, read: &[Value]) -> Gpr {
        self.result(read, 0)
    }

    /// Sets the flags from a uniform word, and returns the condition for its being non-zero.
    pub fn test(&mut self, word: Value) -> Condition {
        if let Some((lanes, is_inverted)) = self.plan.lanes_tested(word) {
            return self.test_lanes(lanes, is_inverted);
        }
        let Some((operation, a, b)) = self.plan.comparison(word) else {
            let operand = self.general_operand(word);
            self.asm.compare_immediate(operand, 0);
            return Condition::NOT_EQUAL;
        };
        // Only the second operand can be an immediate.
        let swapped = self.function.constant(a).is_some();
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let register = self.gpr(a);
        self.apply(Alu::Cmp, register, b);
        match (operation, swapped) {
            (Binary::SGt, false) => Condition::GREATER,
            (Binary::SGt, true) => Condition::LESS,
            (Binary::UGt, false) => Condition::ABOVE,
            (Binary::UGt, true) => Condition::BELOW,
            _ => Condition::EQUAL,
        }
    }

    fn apply(&mut self, op: Alu, register: Gpr, operand: Value) {
        if let Some(bits) = self.function.constant(operand) {
            return self.asm.alu_immediate(Word, op, register, bits);
        }
        let operand = self.general_operand(operand);
        self.asm.alu(Word, op, register, operand);
    }

    fn param(&mut self, param: Param) {
        let result = self.scalar_result(&[]);
        match param {
            Param::Locals => {
                self.asm.load_address(result, in_frame(FrameLayout::LOCALS));
                self.add_offset_of_locals(result);
            }
            _ => self.asm.load(Quad, result, saved_param(param)),
        }
    }

    fn pointer_add(&mut self, pointer: Value, offset: Value) {
        let base = self.gpr(pointer);
        let address = match self.function.constant(offset) {
            Some(bits) => Address::at(base, bits as i32),
            None => {
                let offset = self.general_operand(offset);
                self.asm.load_signed(RAX, offset);
                Address::at(base, 0).indexed(RAX, 1)
            }
        };
        let result = self.scalar_result(&[pointer, offset]);
        self.asm.load_address(result, address);
    }

    fn make_pointer(&mut self, low: Value, high: Value) {
        let low_operand = self.general_operand(low);
        let high_operand = self.general_operand(high);
        self.asm.load(Word, RAX, low_operand);
        self.asm.load(Word, RCX, high_operand);
        self.asm.shift(Quad, Shift::Left, RCX, WORD_BITS);
        let result = self.scalar_result(&[low, high]);
        self.asm.load_address(result, Address::at(RAX, 0).indexed(RCX, 1));
    }

    fn pointer_word(&mut self, pointer: Value, word: u8) {
        let source = self.general_operand(pointer);
        let result = self.scalar_result(&[pointer]);
        self.asm.load(Quad, result, source);
        if word == 1 {
            self.asm.shift(Quad, Shift::Right, result, WORD_BITS);
        }
    }

    fn scalar_select(&mut self, condition: Value, if_true: Value, if_false: Value) {
        let width = if self.function[self.position].class == Class::Pointer { Quad } else { Word };
        // Loads and spills leave the flags alone.
        let condition = self.test(condition);
        let if_true = self.general_operand(if_true);
        let if_false = self.general_operand(if_false);
        let result = self.scalar_result(&[]);
        self.asm.load(width, result, if_false);
        self.asm.load_if(width, condition, result, if_true);
    }

    fn lane_bits(&mut self, mask: Value, word: usize) {
        let parts_per_word = usize::from(WORD_BITS) / self.part_lanes();
        let first_part = parts_per_word * word;
        let result = self.scalar_result(&[]);
        self.bits_of_part(result, mask, first_part);
        for part in first_part + 1..self.parts.min(first_part + parts_per_word) {
            self.bits_of_part(RAX, mask, part);
            self.asm.shift(Word, Shift::Left, RAX, (self.part_lanes() * (part - first_part)) as u8);
            self.asm.alu(Word, Alu::Or, result, RAX);
        }
    }

    /// A lane that is known only at run time is read from memory.
    fn extract(&mut self, value: Value, lane: Value) {
        self.stage(value, self.staging);
        let lane = self.general_operand(lane);
        let result = self.scalar_result(&[]);
        self.asm.load(Word, RAX, lane);
        self.asm.load(Word, result, self.staging.indexed(RAX, 4));
    }

    fn count_bits(&mut self, operation: Unary, word: Value) {
        let source = self.general_operand(word);
        let result = self.scalar_result(&[word]);
        match operation {
            Unary::TrailingZeros => self.asm.count_trailing_zeros(result, source),
            Unary::CountOnes => self.asm.count_ones(result, source),
            _ => unreachable!("{operation:?} has no scalar form"),
        }
    }

    fn scalar_binary(&mut self, operation: Binary, a: Value, b: Value) {
        match operation {
            Binary::Eq | Binary::SGt | Binary::UGt => self.comparison_as_word(a, b),
            Binary::MulHigh | Binary::Div => self.in_fixed_registers(operation, a, b),
            _ => self.in_place(operation, a, b),
        }
    }

    fn comparison_as_word(&mut self, a: Value, b: Value) {
        let condition = self.test(self.position);
        let result = self.scalar_result(&[a, b]);
        let all_ones = self.asm.constant_word(!0);
        self.asm.load_immediate(result, 0);
        self.asm.load_if(Word, condition, result, all_ones);
    }

    /// The instructions for these work on `RDX` and `RAX`.
    fn in_fixed_registers(&mut self, operation: Binary, a: Value, b: Value) {
        let first = self.general_operand(a);
        let second = self.general_operand(b);
        self.asm.load(Word, RAX, first);
        self.asm.load_immediate(RDX, 0);
        let answer = if operation == Binary::Div {
            self.asm.divide(Word, second);
            RAX
        } else {
            self.asm.multiply_wide(second);
            RDX
        };
        let result = self.scalar_result(&[a, b]);
        self.asm.load(Word, result, answer);
    }

    /// Copies the first operand to the result, and applies the second to that.
    fn in_place(&mut self, operation: Binary, a: Value, b: Value) {
        let first = self.general_operand(a);
        let second = self.general_operand(b);
        let result = if a == b { self.scalar_result(&[]) } else { self.scalar_result(&[a]) };
        self.asm.load(Word, result, first);
        match operation {
            Binary::Add => self.apply(Alu::Add, result, b),
            Binary::Sub => self.apply(Alu::Sub, result, b),
            Binary::And => self.apply(Alu::And, result, b),
            Binary::Or => self.apply(Alu::Or, result, b),
            Binary::Xor => self.apply(Alu::Xor, result, b),
            Binary::Mul => self.asm.multiply(result, second),
            Binary::AndNot => self.asm.and_not(result, second),
            Binary::Shl => self.scalar_shift(Shift::Left, result, b),
            Binary::Shr => self.scalar_shift(Shift::Right, result, b),
            Binary::Sar => self.scalar_shift(Shift::ArithmeticRight, result, b),
            Binary::SMin => self.replace_if(Condition::GREATER, result, second),
            Binary::SMax => self.replace_if(Condition::LESS, result, second),
            Binary::UMin => self.replace_if(Condition::ABOVE, result, second),
            Binary::UMax => self.replace_if(Condition::BELOW, result, second),
            _ => unreachable!("{operation:?} has no scalar form"),
        }
    }

    fn scalar_shift(&mut self, shift: Shift, register: Gpr, count: Value) {
        if let Some(count) = self.function.constant(count) {
            return self.asm.shift(Word, shift, register, count as u8);
        }
        let count = self.general_operand(count);
        self.asm.load(Word, RCX, count);
        self.asm.shift_by(shift, register, RCX);
    }

    /// Takes `other` if the register stands to it as the condition says.
    fn replace_if(&mut self, condition: Condition, register: Gpr, other: Operand<Gpr>) {
        self.asm.alu(Word, Alu::Cmp, register, other);
        self.asm.load_if(Word, condition, register, other);
    }
}
