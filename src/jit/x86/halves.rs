//! Conversions of 16-bit floats. The CPU wants them packed together, and each lane of a value has its own.

use super::assembler::*;
use super::lanes::LOW_HALVES;
use super::loads::Addresses;
use super::{Generator, SCRATCH, SECOND_SCRATCH};
use crate::ir::{Class, Op, Unary, Value};

impl Generator<'_> {
    /// With AVX2: whether this instruction and the next widen the two halves of one varying word.
    pub fn starts_pair_of_halves(&self, low: Value) -> bool {
        let both = [low, Value(low.0 + 1)];
        let [first, second] = both.map(|value| &self.function[value]);
        (first.op, second.op) == (Op::Unary(Unary::FromHalf), Op::Unary(Unary::FromHighHalf))
            && first.args == second.args
            && first.class == Class::Varying
            && both.iter().all(|&value| self.plan.is_wanted(value))
            && self.stages.has_no_cut(both[0], both[1])
            && !self.has_masks()
    }

    /// For the present instruction and the next. Moving between groups is slow, so the high halves go through memory.
    pub fn widen_both_halves(&mut self, a: Value, part: usize) {
        let next = Value(self.position.0 + 1);
        let control = self.asm.constant(|lane| LOW_HALVES[lane % 2] + u32::from_le_bytes([lane as u8 & 2; 4]));
        let source = self.vector_register(a, part);
        self.asm.binary(VPSHUFB, SCRATCH, source, control);
        if self.plan.last_use(a, Bank::Vector) == next {
            self.registers.clear(Bank::Vector, source.number());
        }
        self.unlock();
        let low = self.define(self.position, part);
        let high = self.define(next, part);
        self.asm.unary(vpermq([0, 2, 1, 3]), SCRATCH, SCRATCH);
        self.asm.store_vector(self.staging, SCRATCH);
        self.asm.unary(VCVTPH2PS, low, SCRATCH);
        self.asm.unary(VCVTPH2PS, high, self.staging.word(GROUP_LANES));
    }

    /// Packs the 16-bit floats that start at this byte of each lane, and converts them.
    pub fn widen_halves(&mut self, a: Value, part: usize, first_byte: u8) {
        let result = if self.has_masks() {
            let mut source = self.vector_register(a, part);
            let result = self.result(&[a], part);
            if first_byte != 0 {
                self.asm.shift_words(Shift::Right, result, source, 8 * first_byte);
                source = result;
            }
            self.asm.pack_low_halves(result, source);
            result
        } else {
            let control = self.asm.constant(|lane| LOW_HALVES[lane % 2] + u32::from_le_bytes([first_byte; 4]));
            let result = self.with_constant(VPSHUFB, a, part, control.into());
            self.asm.unary(vpermq([0, 2, 0, 0]), result, result);
            result
        };
        self.asm.unary(VCVTPH2PS, result, result);
    }

    /// Fills each group of a register with the four 16-bit floats at the address of its own lane of this number.
    pub fn load_halves(&mut self, register: Vector, addresses: Addresses, lane: usize) {
        let packed = if self.has_masks() {
            self.asm.extension = Extension::Avx2;
            self.gather(SECOND_SCRATCH, addresses, 8, &[0, 1, 2, 3].map(|group| GROUP_LANES * group + lane));
            self.asm.extension = self.extension;
            SECOND_SCRATCH
        } else {
            self.gather_group(register, addresses, 8, &[lane, GROUP_LANES + lane]);
            register
        };
        self.asm.unary(VCVTPH2PS, register, packed);
    }

    /// The same for two registers, of which the second gets the next four.
    pub fn load_eight_halves(&mut self, [first, second]: [Vector; 2], addresses: Addresses, lane: usize) {
        if self.has_masks() {
            let groups = self.part_lanes() / GROUP_LANES;
            self.load_groups(first, addresses, lane);
            self.permute_quadwords(first, first, |quadword| quadword % groups * 2 + quadword / groups);
            self.asm.upper_half(second, first);
            for register in [first, second] {
                self.asm.unary(VCVTPH2PS, register, register);
            }
            return;
        }
        for (group, register) in [second, SCRATCH].into_iter().enumerate() {
            let source = self.address(addresses, GROUP_LANES * group + lane);
            self.asm.unary(VCVTPH2PS, register, source);
        }
        self.asm.join_halves(first, second, SCRATCH);
        self.asm.binary(UPPER_GROUPS, second, second, SCRATCH);
    }

    /// Converts to packed 16-bit floats, which `spread` gives a lane each again.
    pub fn through_halves(&mut self, spread: OneSource, a: Value, part: usize) {
        let source = self.vector_register(a, part);
        let result = self.result(&[a], part);
        self.asm.narrow_to_halves(result, source);
        self.asm.unary(spread, result, result);
    }
}
