//! Copies a value from the bank that it was computed in to the others that want it.
//!
//! A value's mask has the sign of each lane. So any value has one, but only a boolean can be made from its mask again.

use super::Generator;
use super::assembler::*;
use crate::ir::Value;

const SIGN_POSITION: u8 = 31;

impl Generator<'_> {
    pub fn offer_other_banks(&mut self, value: Value) {
        let home = self.plan.home(value);
        for bank in BANKS {
            if bank == home || !self.plan.wants(value, bank) {
                continue;
            }
            for part in 0..self.parts_of(value) {
                self.unlock();
                // A uniform word may have been loaded straight into both banks.
                if !self.has(self.piece(value, bank, part)) {
                    self.copy_between(home, bank, value, part);
                }
            }
        }
    }

    fn copy_between(&mut self, from: Bank, to: Bank, value: Value, part: usize) {
        match (from, to) {
            (Bank::General, Bank::Vector) => {
                let source = self.general_operand(value);
                let target = self.define(value, 0);
                match source {
                    Operand::Register(source) => self.asm.load_every_lane(target, source),
                    memory => self.asm.unary(VPBROADCASTD, target, memory.lane(0)),
                }
            }
            (Bank::General, _) => {
                let source = self.general_operand(value);
                let target = self.define(value, 0);
                self.asm.load(Width::Word, RAX, source);
                self.asm.shift(Width::Word, Shift::ArithmeticRight, RAX, SIGN_POSITION);
                self.asm.mask_from_bits(target, RAX);
            }
            (Bank::Vector, Bank::General) => {
                let source = self.vector_operand(value, 0);
                let target: Gpr = self.define(value, 0);
                match source {
                    Operand::Register(source) => self.asm.store_lowest_lane(target, source),
                    memory => self.asm.load(Width::Word, target, memory.lane(0)),
                }
            }
            (Bank::Vector, _) => {
                let source = self.vector_register(value, part);
                let target = self.define(value, part);
                self.asm.mask_from_signs(target, source);
            }
            (Bank::Mask, Bank::General) => {
                let source = self.mask_register(value, 0);
                let target = self.define(value, 0);
                self.asm.bits_of_mask(target, source);
                self.asm.load_signed_half(target, target);
            }
            (Bank::Mask, _) => {
                let source = self.mask_register(value, part);
                let target = self.define(value, part);
                self.asm.words_from_mask(target, source);
            }
        }
    }
}
