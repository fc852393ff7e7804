//! Prefixes, and the ModR/M and SIB bytes, as chapter 2 of volume 2 of Intel's manual has them.
//!
//! An instruction names two operands in its ModR/M byte: `reg`, which is a register or a part of the opcode, and `rm`,
//! which may be in memory. The bytes have three bits for a register, and its fourth goes in the REX or VEX prefix.

use super::operand::{Address, Index, Operand, RBP, RSP};
use super::{Assembler, Goal};

pub const REX: u8 = 0x40;
pub const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
pub const REX_B: u8 = 1;
const TWO_BYTE_VEX: u8 = 0xc5;
const THREE_BYTE_VEX: u8 = 0xc4;

/// The `mod` field.
const NO_DISPLACEMENT: u8 = 0x00;
const BYTE_DISPLACEMENT: u8 = 0x40;
const WORD_DISPLACEMENT: u8 = 0x80;
const REGISTER_DIRECT: u8 = 0xc0;
/// In the `rm` field, `RSP` says that a SIB byte follows. As an index it says that there is none.
const SIB_FOLLOWS: u8 = RSP.0;
const NO_INDEX: u8 = RSP.0;
/// Without a displacement, `RBP` in the `rm` field says that the address counts from the next instruction.
pub const RELATIVE: u8 = RBP.0;

/// The prefix that is a part of an opcode, by its number in a VEX prefix.
#[derive(Clone, Copy, PartialEq)]
pub enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

/// The escape bytes before an opcode, by their number in a VEX prefix.
#[derive(Clone, Copy, PartialEq)]
pub enum Map {
    X0F = 1,
    X0F38,
    X0F3A,
}

/// An instruction with a VEX prefix, less its operands.
#[derive(Clone, Copy)]
pub struct Vex {
    pub prefix: Prefix,
    pub map: Map,
    pub opcode: u8,
    /// The W bit, which usually chooses 64-bit elements.
    pub w: bool,
    /// The L bit: 256 bits, and not 128.
    pub long: bool,
    pub immediate: Option<u8>,
}

impl Vex {
    pub const fn new(prefix: Prefix, map: Map, opcode: u8) -> Vex {
        Vex { prefix, map, opcode, w: false, long: true, immediate: None }
    }

    /// The form for 128 bits, for one element, or for general registers.
    pub const fn short(self) -> Vex {
        Vex { long: false, ..self }
    }

    pub const fn with(self, immediate: u8) -> Vex {
        Vex { immediate: Some(immediate), ..self }
    }
}

pub fn low_bits(register: u8) -> u8 {
    register & 7
}

/// `bit`, if the register is one of the upper eight.
pub fn if_upper(register: u8, bit: u8) -> u8 {
    if register >= 8 { bit } else { 0 }
}

/// The R, X and B bits.
fn extension_bits(reg: u8, rm: Operand<u8>) -> u8 {
    let of_rm = match rm {
        Operand::Register(register) => if_upper(register, REX_B),
        Operand::Memory(Address::Based { base, index, .. }) => {
            if_upper(base.0, REX_B) | index.map_or(0, |index| if_upper(index.register.0, REX_X))
        }
        Operand::Memory(Address::Pool(_)) => 0,
    };
    if_upper(reg, REX_R) | of_rm
}

pub fn mod_rm(mode: u8, reg: u8, rm: u8) -> u8 {
    mode | low_bits(reg) << 3 | low_bits(rm)
}

fn sib(scale: u8, index: u8, base: u8) -> u8 {
    (scale.ilog2() as u8) << 6 | low_bits(index) << 3 | low_bits(base)
}

impl Assembler {
    /// All that follows the opcode.
    fn operands(&mut self, reg: u8, rm: Operand<u8>, immediate: &[u8]) {
        match rm {
            Operand::Register(register) => self.bytes(&[mod_rm(REGISTER_DIRECT, reg, register)]),
            Operand::Memory(Address::Pool(offset)) => {
                self.bytes(&[mod_rm(NO_DISPLACEMENT, reg, RELATIVE)]);
                self.relative(Goal::Pool { offset, trailing_bytes: immediate.len() });
            }
            Operand::Memory(Address::Based { base, index, displacement }) => {
                self.based(reg, base.0, index, displacement)
            }
        }
        self.bytes(immediate);
    }

    fn based(&mut self, reg: u8, base: u8, index: Option<Index>, displacement: i32) {
        let (mode, displacement_bytes) = match displacement {
            0 if low_bits(base) != RELATIVE => (NO_DISPLACEMENT, 0),
            -128..128 => (BYTE_DISPLACEMENT, 1),
            _ => (WORD_DISPLACEMENT, 4),
        };
        match index {
            Some(Index { register, scale }) => {
                self.bytes(&[mod_rm(mode, reg, SIB_FOLLOWS), sib(scale, register.0, base)])
            }
            None if low_bits(base) == SIB_FOLLOWS => {
                self.bytes(&[mod_rm(mode, reg, SIB_FOLLOWS), sib(1, NO_INDEX, base)])
            }
            None => self.bytes(&[mod_rm(mode, reg, base)]),
        }
        self.bytes(&displacement.to_le_bytes()[..displacement_bytes]);
    }

    /// An instruction without a VEX prefix. `quad` selects 64-bit operands.
    pub(super) fn legacy(&mut self, quad: bool, opcode: &[u8], reg: u8, rm: Operand<u8>, immediate: &[u8]) {
        let rex_bits = if quad { REX_W } else { 0 } | extension_bits(reg, rm);
        if rex_bits != 0 {
            self.bytes(&[REX | rex_bits]);
        }
        self.bytes(opcode);
        self.operands(reg, rm, immediate);
    }

    /// `second` is the register that the prefix names, and 0 where there is none. The prefix holds registers inverted.
    pub(super) fn vex(&mut self, op: Vex, reg: u8, second: u8, rm: Operand<u8>) {
        let extension = extension_bits(reg, rm);
        let last = (!second & 15) << 3 | u8::from(op.long) << 2 | op.prefix as u8;
        if op.map == Map::X0F && !op.w && extension & (REX_X | REX_B) == 0 {
            self.bytes(&[TWO_BYTE_VEX, u8::from(extension & REX_R == 0) << 7 | last, op.opcode]);
        } else {
            self.bytes(&[THREE_BYTE_VEX, !extension << 5 | op.map as u8, u8::from(op.w) << 7 | last, op.opcode]);
        }
        self.operands(reg, rm, op.immediate.as_slice());
    }
}
