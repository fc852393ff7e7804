//! Booleans in AVX-512's mask registers, and the steps that differ according to whether there are such registers.

use super::assembler::*;
use super::{Generator, SCRATCH, SCRATCH_MASK};
use crate::ir::{Binary, Op, Value};

/// The lanes in which a comparison inside an instruction sequence was true.
#[derive(Clone, Copy)]
pub enum Answer {
    Vector(Vector),
    Mask(Mask),
}

/// The instruction for a comparison, and the one that gives the same answer with the operands swapped.
fn comparisons(operation: Binary) -> [Comparison; 2] {
    match operation {
        Binary::Eq => [VPCMPEQD; 2],
        Binary::SGt => [VPCMPGTD, vpcmpd(Order::Less)],
        Binary::UGt => [Order::Greater, Order::Less].map(vpcmpud),
        Binary::FEq => [vcmpps(Predicate::Equal); 2],
        Binary::FLt => [Predicate::Less, Predicate::Greater].map(vcmpps),
        Binary::FLe => [Predicate::LessOrEqual, Predicate::GreaterOrEqual].map(vcmpps),
        Binary::FUnordered => [vcmpps(Predicate::Unordered); 2],
        _ => unreachable!("{operation:?} is no comparison"),
    }
}

impl Generator<'_> {
    /// An operation whose result is in a mask register.
    pub fn boolean(&mut self, op: Op, args: &[Value], part: usize) {
        match op {
            Op::Binary(Binary::Xor) if self.function.constant(args[1]) == Some(!0) => {
                let source = self.mask_register(args[0], part);
                let result = self.result(&args[..1], part);
                self.asm.invert(result, source);
            }
            Op::Binary(Binary::And) => self.logic(Logic::And, args[0], args[1], part),
            Op::Binary(Binary::AndNot) => self.logic(Logic::AndNot, args[0], args[1], part),
            Op::Binary(Binary::Or) => self.logic(Logic::Or, args[0], args[1], part),
            Op::Binary(Binary::Xor) => self.logic(Logic::Xor, args[0], args[1], part),
            Op::Binary(operation) => self.compare_into_mask(operation, args[0], args[1], part),
            Op::Select => self.select_masks(args[0], args[1], args[2], part),
            _ => unreachable!("{op:?} gives no mask"),
        }
    }

    fn logic(&mut self, op: Logic, a: Value, b: Value, part: usize) {
        let first = self.mask_register(a, part);
        let second = self.mask_register(b, part);
        let result = self.result(&[a, b], part);
        self.asm.logic(op, result, first, second);
    }

    fn compare_into_mask(&mut self, operation: Binary, a: Value, b: Value, part: usize) {
        let [plain, swapped] = comparisons(operation);
        // Only the second operand can be in memory.
        let swaps = !self.is_in_vector_register(a, part) && self.is_in_vector_register(b, part);
        let (op, a, b) = if swaps { (swapped, b, a) } else { (plain, a, b) };
        let second = self.vector_operand(b, part);
        let first = self.vector_register(a, part);
        let result = self.result(&[], part);
        self.asm.compare(op, Lanes::All, result, first, second);
    }

    fn select_masks(&mut self, condition: Value, if_true: Value, if_false: Value, part: usize) {
        match (self.function.constant(if_true), self.function.constant(if_false)) {
            (_, Some(0)) => self.logic(Logic::And, condition, if_true, part),
            (Some(0), _) => self.logic(Logic::AndNot, condition, if_false, part),
            (Some(u32::MAX), _) => self.logic(Logic::Or, condition, if_false, part),
            _ => {
                let values = [condition, if_true, if_false];
                let [condition, if_true, if_false] = values.map(|value| self.mask_register(value, part));
                let result = self.result(&values, part);
                self.asm.logic(Logic::And, SCRATCH_MASK, condition, if_true);
                self.asm.logic(Logic::AndNot, result, condition, if_false);
                self.asm.logic(Logic::Or, result, result, SCRATCH_MASK);
            }
        }
    }

    /// Chooses between two words in each lane.
    pub fn blend_by_mask(&mut self, condition: Value, if_true: Value, if_false: Value, part: usize) {
        let mask = self.mask_register(condition, part);
        if self.function.constant(if_false) == Some(0) {
            let source = self.vector_operand(if_true, part);
            let result = self.result(&[if_true], part);
            return self.asm.load_in(Lanes::ZeroOutside(mask), result, source);
        }
        let second = self.vector_operand(if_true, part);
        let first = self.vector_register(if_false, part);
        let result = self.result(&[if_true, if_false], part);
        self.asm.binary_in(Lanes::Only(mask), VPBLENDMD, result, first, second);
    }

    /// A bit for each lane of one part of a boolean.
    pub fn bits_of_part(&mut self, result: Gpr, boolean: Value, part: usize) {
        if self.has_masks() {
            let mask = self.mask_register(boolean, part);
            self.asm.bits_of_mask(result, mask);
        } else {
            let lanes = self.vector_register(boolean, part);
            self.asm.sign_bits(result, lanes);
        }
    }

    /// Sets the flags, and returns the condition for any lane's being `true`, or `false` if they are inverted.
    pub fn test_lanes(&mut self, boolean: Value, is_inverted: bool) -> Condition {
        if self.has_masks() {
            let [first, last] = [0, self.parts - 1].map(|part| self.mask_register(boolean, part));
            if is_inverted && first != last {
                self.asm.logic(Logic::And, SCRATCH_MASK, first, last);
                self.asm.test_mask(SCRATCH_MASK);
            } else {
                self.asm.test_union(first, last);
            }
            return if is_inverted { !Condition::BELOW } else { Condition::NOT_EQUAL };
        }
        let mut all = self.vector_register(boolean, 0);
        for part in 1..self.parts {
            let next = self.vector_operand(boolean, part);
            self.asm.binary(if is_inverted { VPAND } else { VPOR }, SCRATCH, all, next);
            all = SCRATCH;
        }
        self.asm.sign_bits(RAX, all);
        self.asm.compare_immediate(RAX, if is_inverted { self.all_lane_bits() } else { 0 });
        Condition::NOT_EQUAL
    }

    /// Compares words. AVX2 needs the `spare` register for the answer.
    pub fn ask(&mut self, op: Comparison, spare: Vector, a: Vector, b: impl Into<Operand<Vector>>) -> Answer {
        if self.has_masks() {
            self.asm.compare(op, Lanes::All, SCRATCH_MASK, a, b);
            return Answer::Mask(SCRATCH_MASK);
        }
        self.asm.binary(op.into_vector(), spare, a, b);
        Answer::Vector(spare)
    }

    /// The lanes of a vector of booleans that are true.
    pub fn answer_of(&mut self, booleans: Vector) -> Answer {
        if self.has_masks() {
            self.asm.mask_from_signs(SCRATCH_MASK, booleans);
            return Answer::Mask(SCRATCH_MASK);
        }
        Answer::Vector(booleans)
    }

    pub fn bits_of_answer(&mut self, result: Gpr, answer: Answer) {
        match answer {
            Answer::Vector(lanes) => self.asm.sign_bits(result, lanes),
            Answer::Mask(mask) => self.asm.bits_of_mask(result, mask),
        }
    }

    pub fn choose(&mut self, answer: Answer, result: Vector, if_false: Vector, if_true: impl Into<Operand<Vector>>) {
        match answer {
            Answer::Vector(lanes) => self.asm.binary(vblendvps(lanes), result, if_false, if_true),
            Answer::Mask(mask) => self.asm.binary_in(Lanes::Only(mask), VPBLENDMD, result, if_false, if_true),
        }
    }

    /// Copies the lanes whose bit is set.
    pub fn replace_lanes(&mut self, bits: u32, register: Vector, source: Vector) {
        if !self.has_masks() {
            return self.asm.binary(vpblendd(bits as u8), register, register, source);
        }
        let bits = self.asm.constant_word(bits);
        self.asm.load_mask(SCRATCH_MASK, bits);
        self.asm.load_in(Lanes::Only(SCRATCH_MASK), register, source);
    }
}
