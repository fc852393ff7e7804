//! Keeping constants and other invariants in registers. An instruction can read one from memory, but a CPU loads only
//! two vectors in the time that it computes four.

use super::Generator;
use super::assembler::*;
use super::holdings::Registers;
use crate::ir::{Class, Op, Value};
use crate::numbered::NumberMap;
use std::cmp::Reverse;
use std::ops::Range;

/// By bank: the registers that sequences of instructions and operands from the frame are left.
const SPARE_REGISTERS: [usize; BANKS.len()] = [2, 1, 1];
/// Longer code is not looked at, since it has no register to spare, and loops in loops would be looked at many times.
const MAX_LENGTH: u32 = 600;

impl Generator<'_> {
    /// The most registers of a bank that the values computed in this code need at once.
    fn most_alive(&self, code: &Range<Value>, bank: Bank) -> usize {
        let mut dying = vec![0; (code.end.0 - code.start.0) as usize];
        let mut alive = 0;
        let mut most = 0;
        for (place, value) in (code.start.0..code.end.0).map(Value).enumerate() {
            alive -= dying[place];
            let last_use = self.plan.last_use(value, bank);
            if last_use > value {
                let parts = if bank == Bank::General { 1 } else { self.parts_of(value) };
                alive += parts;
                if let Some(count) = dying.get_mut((last_use.0 - code.start.0) as usize) {
                    *count += parts;
                }
            }
            most = most.max(alive);
        }
        most
    }

    /// Fills the registers that repeated code can spare with what it reads most of the values from before `first`.
    pub fn hold_invariants(&mut self, registers: &mut Registers, code: Range<Value>, first: Value) {
        if code.end.0 - code.start.0 > MAX_LENGTH {
            return;
        }
        let mut reads = [NumberMap::<Value, usize>::default(), NumberMap::default()];
        for position in (code.start.0..code.end.0).map(Value) {
            let op = self.function[position].op;
            if matches!(op, Op::Call(_) | Op::Suspend | Op::Join) {
                return;
            }
            self.plan.operands_in_registers(position, &mut |value, bank| {
                if value < first && bank != Bank::Mask {
                    *reads[bank as usize].entry(value).or_default() += 1;
                }
            });
        }
        for (bank, reads) in [Bank::General, Bank::Vector].into_iter().zip(reads) {
            let mut values: Vec<(Value, usize)> = reads.into_iter().collect();
            values.sort_by_key(|&(value, reads)| (Reverse(reads), value));
            let all: Vec<u8> = self.allocatable[bank as usize].collect();
            let room = all.len().saturating_sub(self.most_alive(&code, bank) + SPARE_REGISTERS[bank as usize]);
            let parts = |value| if bank == Bank::General { 1 } else { self.parts_of(value) };
            let pieces = values.iter().flat_map(|&(value, _)| (0..parts(value)).map(move |part| (value, part)));
            for piece in pieces.map(|(value, part)| self.piece(value, bank, part)).take(room) {
                // The body takes registers from the lowest on.
                let free = all.iter().rfind(|&&register| registers.get(bank, register).is_none());
                if let Some(&register) = free.filter(|_| registers.find(piece).is_none()) {
                    registers.hold(register, piece, false);
                }
            }
        }
    }

    /// Loads the uniform operands of the present instruction once for all its parts, where that costs no store.
    pub fn share_uniform_operands(&mut self) {
        if self.parts_of(self.position) == 1 {
            return;
        }
        let mut uniform = smallvec::SmallVec::<[Value; 3]>::new();
        self.plan.operands_in_registers(self.position, &mut |value, bank| {
            if bank == Bank::Vector && self.function[value].class == Class::Uniform {
                uniform.push(value);
            }
        });
        for value in uniform {
            if !self.is_in_vector_register(value, 0) && self.has_clean_register(Bank::Vector) {
                self.vector_register(value, 0);
            }
        }
    }
}
