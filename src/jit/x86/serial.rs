//! Helpers that go lane by lane, and take so little time for each that a call would show: inlined as short loops.
//!
//! They work on the staging rows, as the helpers that they stand for do, and give the same bits.

use super::Generator;
use super::encode::*;
use super::plan::Bank::{General, Vector};
use super::registers::SCRATCH;
use crate::ir::helper::Atomic;
use crate::ir::{CANONICAL_NAN, Class, Helper, Value};

const LOCK: u8 = 0xf0;
const CMPXCHG: [u8; 2] = [0x0f, 0xb1];
const TZCNT: [u8; 3] = [0xf3, 0x0f, 0xbc];
const OR: [u8; 1] = [0x0b];
/// Opcodes whose operation is told by an extension, each with the one that is used here.
const DIV: (u8, u8) = (0xf7, 6);
const BLSR: u8 = 1;
const SHL: u8 = 4;
const SHR: u8 = 5;

impl Generator<'_> {
    /// Emits the helper in place, and says so, if it is one of these.
    pub fn inline_helper(&mut self, helper: Helper, args: &[Value]) -> bool {
        const FLOAT_ADD: Helper = Helper::Atomic { operation: Atomic::FAdd, wide: false, owned: false };
        match helper {
            Helper::Divide64 => self.divide_longs(args),
            FLOAT_ADD if self.function.lanes <= 32 => self.add_floats_atomically(args),
            _ => return false,
        }
        self.load_results();
        true
    }

    /// Loads the two words that a lane has in a row and the next. It uses `RDX`.
    fn load_long(&mut self, register: u8, row: usize, lane: u8) {
        self.asm.load(false, register, self.row(row).indexed(lane, 2));
        self.asm.load(false, RDX, self.row(row + 1).indexed(lane, 2));
        self.asm.shift(true, SHL, RDX, 32);
        self.asm.plain(true, &OR, register, Rm::Reg(RDX));
    }

    fn divide_longs(&mut self, args: &[Value]) {
        self.stage_arguments(args);
        let lanes = if self.function[self.position].class == Class::Varying { self.function.lanes } else { 1 };
        let lane = self.temporary(General);
        let next = self.asm.mark();
        self.asm.load_immediate(lane, lanes as u32 - 1);
        self.asm.place(next);
        self.load_long(RAX, 0, lane);
        self.load_long(RCX, 2, lane);
        // Only zero is below one, so the carry makes it one.
        self.asm.plain_with(true, &[0x83], Alu::Cmp as u8, Rm::Reg(RCX), &[1]);
        self.asm.plain_with(true, &[0x83], Alu::AddWithCarry as u8, Rm::Reg(RCX), &[0]);
        self.asm.alu(Alu::Xor, RDX, Rm::Reg(RDX));
        self.asm.plain(true, &[DIV.0], DIV.1, Rm::Reg(RCX));
        for (row, register) in [(0, RAX), (2, RDX)] {
            self.asm.store(4, self.row(row).indexed(lane, 2), register);
            self.asm.shift(true, SHR, register, 32);
            self.asm.store(4, self.row(row + 1).indexed(lane, 2), register);
        }
        self.asm.alu_immediate(Alu::Sub, Rm::Reg(lane), 1);
        self.asm.jump_if(condition::BELOW ^ 1, next);
    }

    /// Lanes in a row that add to the same word share one locked instruction.
    fn add_floats_atomically(&mut self, args: &[Value]) {
        self.stage_arguments(args);
        let [olds, offsets, addends] = [0, 3, 4].map(|row| self.row(row));
        // `waiting` has a bit for each lane that has not added yet, and `rest` for those after the present row.
        let [base, waiting, rest] = [(); 3].map(|()| self.temporary(General));
        let sum = self.temporary(Vector);
        let is_wanted = self.plan.is_wanted(self.position);

        self.asm.load_immediate(waiting, 0);
        self.load_long(base, 1, waiting);
        self.asm.plain_with(true, &[0x83], Alu::And as u8, Rm::Reg(base), &[!3]);
        self.asm.vex(PXOR, sum, sum, Rm::Reg(sum));
        for part in (0..self.parts as i32).rev() {
            self.asm.load_vector(SCRATCH, self.row(0).plus(32 * part));
            self.asm.vex(MOVMSKPS, RAX, 0, Rm::Reg(SCRATCH));
            self.asm.shift(false, SHL, waiting, 8);
            self.asm.alu(Alu::Or, waiting, Rm::Reg(RAX));
            if is_wanted {
                self.asm.store_vector(olds.plus(32 * part), sum);
            }
        }

        let [next_row, attempt, next_lane, added, commit, not_a_number, done] = [(); 7].map(|()| self.asm.mark());
        let word = Rm::at(base, 0).indexed(RDX, 0);
        self.asm.jump_if(condition::EQUAL, done);
        self.asm.place(next_row);
        self.asm.plain(false, &TZCNT, RCX, Rm::Reg(waiting));
        self.asm.load_signed(RDX, offsets.indexed(RCX, 2));
        self.asm.load(false, RAX, word);

        self.asm.place(attempt);
        self.asm.vex(MOVD_IN.narrow(), sum, 0, Rm::Reg(RAX));
        self.asm.load(false, rest, Rm::Reg(waiting));
        self.asm.plain(false, &TZCNT, RCX, Rm::Reg(rest));
        self.asm.place(next_lane);
        if is_wanted {
            self.asm.vex(MOVD_OUT.narrow(), sum, 0, olds.indexed(RCX, 2));
        }
        self.asm.vex(ADDSS.narrow(), sum, sum, addends.indexed(RCX, 2));
        self.asm.vex(UCOMISS.narrow(), sum, 0, Rm::Reg(sum));
        self.asm.jump_if(condition::UNORDERED, not_a_number);
        self.asm.place(added);
        self.asm.vex(BLS.narrow(), BLSR, rest, Rm::Reg(rest));
        self.asm.jump_if(condition::EQUAL, commit);
        self.asm.plain(false, &TZCNT, RCX, Rm::Reg(rest));
        self.asm.alu(Alu::Cmp, RDX, offsets.indexed(RCX, 2));
        self.asm.jump_if(condition::EQUAL, next_lane);

        self.asm.place(commit);
        self.asm.vex(MOVD_OUT.narrow(), sum, 0, Rm::Reg(RCX));
        self.asm.bytes(&[LOCK]);
        self.asm.plain(false, &CMPXCHG, RCX, word);
        self.asm.jump_if(condition::NOT_EQUAL, attempt);
        self.asm.alu(Alu::And, waiting, Rm::Reg(rest));
        self.asm.jump_if(condition::NOT_EQUAL, next_row);
        self.asm.place(done);
        self.out_of_line(not_a_number, added, |generator| {
            let nan = generator.asm.splat(CANONICAL_NAN);
            generator.asm.load_vector(sum, nan);
        });
    }
}
