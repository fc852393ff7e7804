//! What only AVX-512 has: instructions on mask registers, and those that a mask confines to some lanes.

use super::Assembler;
use super::encode::{Elements, Lanes, Length, Map, Prefix, Vex};
use super::operand::{Address, Gpr, Mask, Operand, Register, Vector};
use super::vector::{Comparison, OneSource, STORE, TwoSources, VMOVUPS, VPBROADCASTD, rm};

/// An instruction on two masks, by its opcode.
#[derive(Clone, Copy)]
pub enum Logic {
    And = 0x41,
    /// `!a & b`.
    AndNot = 0x42,
    Or = 0x45,
    Xor = 0x47,
}

/// Under a mask, takes the second source in its lanes and the first in the others.
pub const VPBLENDMD: TwoSources = TwoSources(Vex::new(Prefix::X66, Map::X0F38, 0x64));

/// Whether the sources have a bit in common.
pub const VPTESTMD: Comparison = Comparison(Vex::new(Prefix::X66, Map::X0F38, 0x27));

/// By its immediate byte.
#[derive(Clone, Copy)]
pub enum Order {
    Less = 1,
    NotEqual = 4,
    Greater = 6,
}

/// Of signed words.
pub const fn vpcmpd(order: Order) -> Comparison {
    Comparison(Vex::new(Prefix::X66, Map::X0F3A, 0x1f).with(order as u8))
}

/// Of unsigned words.
pub const fn vpcmpud(order: Order) -> Comparison {
    Comparison(Vex::new(Prefix::X66, Map::X0F3A, 0x1e).with(order as u8))
}

const fn on_masks(opcode: u8) -> Vex {
    Vex::new(Prefix::None, Map::X0F, opcode).short()
}

/// Keeps the low 1, 2 or 4 bytes of each lane. Its target is the operand that may be in memory.
fn truncation(bytes: u8) -> Vex {
    match bytes {
        1 => Vex::new(Prefix::XF3, Map::X0F38, 0x31).on(Elements::QuarterVector),
        2 => Vex::new(Prefix::XF3, Map::X0F38, 0x33).on(Elements::HalfVector),
        _ => STORE,
    }
}

impl Assembler {
    pub fn logic(&mut self, op: Logic, result: Mask, first: Mask, second: Mask) {
        self.vex(on_masks(op as u8).of_length(Length::Bits256), result.0, first.0, Operand::Register(second.0));
    }

    pub fn invert(&mut self, result: Mask, source: Mask) {
        self.vex(on_masks(0x44), result.0, 0, Operand::Register(source.0));
    }

    /// Does nothing if the register is the source.
    pub fn load_mask(&mut self, register: Mask, source: impl Into<Operand<Mask>>) {
        let source = source.into();
        if source != register.into() {
            self.vex(on_masks(0x90), register.0, 0, source.map(Mask::number));
        }
    }

    pub fn store_mask(&mut self, target: Address, register: Mask) {
        self.vex(on_masks(0x91), register.0, 0, Operand::Memory(target));
    }

    pub fn mask_from_bits(&mut self, result: Mask, source: Gpr) {
        self.vex(on_masks(0x92), result.0, 0, Operand::Register(source.0));
    }

    pub fn bits_of_mask(&mut self, result: Gpr, source: Mask) {
        self.vex(on_masks(0x93), result.0, 0, Operand::Register(source.0));
    }

    pub fn test_mask(&mut self, mask: Mask) {
        self.test_union(mask, mask);
    }

    /// The flags say "equal" if the masks together have no lane, and "below" if they have all.
    pub fn test_union(&mut self, first: Mask, second: Mask) {
        self.vex(on_masks(0x98), first.0, 0, Operand::Register(second.0));
    }

    pub fn shift_mask_down(&mut self, result: Mask, source: Mask, count: u8) {
        let op = Vex { w: true, ..Vex::new(Prefix::X66, Map::X0F3A, 0x30).short().with(count) };
        self.vex(op, result.0, 0, Operand::Register(source.0));
    }

    /// The lanes that are negative.
    pub fn mask_from_signs(&mut self, result: Mask, source: Vector) {
        self.evex(Vex::new(Prefix::XF3, Map::X0F38, 0x39), Lanes::All, result.0, 0, rm(source));
    }

    /// All ones in the mask's lanes, and zero in the others.
    pub fn words_from_mask(&mut self, result: Vector, source: Mask) {
        self.evex(Vex::new(Prefix::XF3, Map::X0F38, 0x38), Lanes::All, result.0, 0, Operand::Register(source.0));
    }

    /// The same for a mask with a bit for each quadword.
    pub fn quadwords_from_mask(&mut self, result: Vector, source: Mask) {
        let op = Vex::new(Prefix::XF3, Map::X0F38, 0x38).on(Elements::Quadwords);
        self.evex(op, Lanes::All, result.0, 0, Operand::Register(source.0));
    }

    /// The answer is false outside `lanes`.
    pub fn compare(&mut self, op: Comparison, lanes: Lanes, result: Mask, a: Vector, b: impl Into<Operand<Vector>>) {
        let b = self.readable(op.0, b);
        self.evex(op.0, lanes, result.0, a.0, b);
    }

    pub fn unary_in(&mut self, lanes: Lanes, op: OneSource, result: Vector, source: impl Into<Operand<Vector>>) {
        let source = self.readable(op.0, source);
        self.evex(op.0, lanes, result.0, 0, source);
    }

    pub fn binary_in(
        &mut self,
        lanes: Lanes,
        op: TwoSources,
        result: Vector,
        a: Vector,
        b: impl Into<Operand<Vector>>,
    ) {
        let b = self.readable(op.0, b);
        self.evex(op.0, lanes, result.0, a.0, b);
    }

    pub fn load_in(&mut self, lanes: Lanes, register: Vector, source: impl Into<Operand<Vector>>) {
        match source.into() {
            Operand::Repeated(word) => self.unary_in(lanes, VPBROADCASTD, register, word),
            source => self.unary_in(lanes, VMOVUPS, register, source),
        }
    }

    /// Stores the low 1, 2 or 4 bytes of each lane within `length`, one after the other.
    pub fn store_in(&mut self, lanes: Lanes, length: Length, bytes: u8, target: Address, register: Vector) {
        self.evex(truncation(bytes).of_length(length), lanes, register.0, 0, rm(target));
    }

    /// Packs the low two bytes of each lane into the lower half.
    pub fn pack_low_halves(&mut self, result: Vector, source: Vector) {
        self.evex(truncation(2), Lanes::All, source.0, 0, rm(result));
    }
}
