//! Helpers that go lane by lane, and take so little time for each that a call would show: inlined as short loops.
//!
//! They work on the staging rows, as the helpers that they stand for do, and give the same bits.

use super::assembler::Width::{Quad, Word};
use super::assembler::*;
use super::{Generator, SCRATCH};
use crate::ir::helper::{Atomic, atomic_rows};
use crate::ir::{CANONICAL_NAN, Class, Helper, Value};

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
    fn load_long(&mut self, register: Gpr, row: usize, lane: Gpr) {
        self.asm.load(Word, register, self.row(row).indexed(lane, 4));
        self.asm.load(Word, RDX, self.row(row + 1).indexed(lane, 4));
        self.asm.shift(Quad, Shift::Left, RDX, 32);
        self.asm.alu(Quad, Alu::Or, register, RDX);
    }

    fn divide_longs(&mut self, args: &[Value]) {
        self.stage_arguments(args);
        let lanes = if self.function[self.position].class == Class::Varying { self.function.lanes } else { 1 };
        let lane = self.temporary();
        let next = self.asm.mark();
        self.asm.load_immediate(lane, lanes as u32 - 1);
        self.asm.place(next);
        self.load_long(RAX, 0, lane);
        self.load_long(RCX, 2, lane);
        // Only zero is below one, so the carry makes it one.
        self.asm.alu_immediate(Quad, Alu::Cmp, RCX, 1);
        self.asm.alu_immediate(Quad, Alu::AddWithCarry, RCX, 0);
        self.asm.alu(Word, Alu::Xor, RDX, RDX);
        self.asm.divide(Quad, RCX);
        for (row, register) in [(0, RAX), (2, RDX)] {
            self.asm.store_bytes(4, self.row(row).indexed(lane, 4), register);
            self.asm.shift(Quad, Shift::Right, register, 32);
            self.asm.store_bytes(4, self.row(row + 1).indexed(lane, 4), register);
        }
        self.asm.alu_immediate(Word, Alu::Sub, lane, 1);
        self.asm.jump_if(!Condition::BELOW, next);
    }

    /// A locked instruction waits for its line before the next can ask for one. Asked for beforehand, the lines come side
    /// by side from the other cores. `lanes` has a bit for each lane, at least one, and is used up.
    fn ask_for_words(&mut self, base: Gpr, offsets: Address, lanes: Gpr) {
        let next = self.asm.mark();
        self.asm.place(next);
        self.asm.count_trailing_zeros(RCX, lanes);
        self.asm.load_signed(RDX, offsets.indexed(RCX, 4));
        self.asm.prefetch_to_write(Address::at(base, 0).indexed(RDX, 1));
        self.asm.clear_lowest_bit(lanes);
        self.asm.jump_if(Condition::NOT_EQUAL, next);
    }

    /// Lanes in a row that add to the same word share one locked instruction.
    fn add_floats_atomically(&mut self, args: &[Value]) {
        self.stage_arguments(args);
        let olds = self.row(0);
        let offsets = self.row(atomic_rows::OFFSET);
        let addends = self.row(atomic_rows::VALUE);
        // `waiting` has a bit for each lane that has not added yet, and `rest` for those after the present row.
        let [base, waiting, rest] = [(); 3].map(|()| self.temporary());
        let sum = self.temporary();
        let is_wanted = self.plan.is_wanted(self.position);

        self.asm.load_immediate(waiting, 0);
        self.load_long(base, atomic_rows::BASE, waiting);
        self.asm.alu_immediate(Quad, Alu::And, base, !3);
        self.asm.binary(VPXOR, sum, sum, sum);
        for part in (0..self.parts).rev() {
            self.asm.load_vector(SCRATCH, self.vector_at(self.row(atomic_rows::MASK), part));
            let active = self.answer_of(SCRATCH);
            self.bits_of_answer(RAX, active);
            self.asm.shift(Word, Shift::Left, waiting, self.part_lanes() as u8);
            self.asm.alu(Word, Alu::Or, waiting, RAX);
            if is_wanted {
                self.asm.store_vector(self.vector_at(olds, part), sum);
            }
        }

        let [next_row, attempt, next_lane, added, commit, not_a_number, done] = [(); 7].map(|()| self.asm.mark());
        let word = Address::at(base, 0).indexed(RDX, 1);
        self.asm.jump_if(Condition::EQUAL, done);
        self.asm.load(Word, rest, waiting);
        self.ask_for_words(base, offsets, rest);
        self.asm.place(next_row);
        self.asm.count_trailing_zeros(RCX, waiting);
        self.asm.load_signed(RDX, offsets.indexed(RCX, 4));
        self.asm.load(Word, RAX, word);

        self.asm.place(attempt);
        self.asm.load_lowest_lane(sum, RAX);
        self.asm.load(Word, rest, waiting);
        self.asm.count_trailing_zeros(RCX, rest);
        self.asm.place(next_lane);
        if is_wanted {
            self.asm.store_lowest_lane(olds.indexed(RCX, 4), sum);
        }
        self.asm.binary(VADDSS, sum, sum, addends.indexed(RCX, 4));
        self.asm.unary(VUCOMISS, sum, sum);
        self.asm.jump_if(Condition::UNORDERED, not_a_number);
        self.asm.place(added);
        self.asm.clear_lowest_bit(rest);
        self.asm.jump_if(Condition::EQUAL, commit);
        self.asm.count_trailing_zeros(RCX, rest);
        self.asm.alu(Word, Alu::Cmp, RDX, offsets.indexed(RCX, 4));
        self.asm.jump_if(Condition::EQUAL, next_lane);

        self.asm.place(commit);
        self.asm.store_lowest_lane(RCX, sum);
        self.asm.locked_compare_exchange(word, RCX);
        self.asm.jump_if(Condition::NOT_EQUAL, attempt);
        self.asm.alu(Word, Alu::And, waiting, rest);
        self.asm.jump_if(Condition::NOT_EQUAL, next_row);
        self.asm.place(done);
        self.out_of_line(not_a_number, added, |generator| {
            let nan = generator.asm.splat(CANONICAL_NAN);
            generator.asm.load_vector(sum, nan);
        });
    }
}
