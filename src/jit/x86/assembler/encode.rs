//! Prefixes, and the ModR/M and SIB bytes, as chapter 2 of volume 2 of Intel's manual has them.
//!
//! An instruction names two operands in its ModR/M byte: `reg`, which is a register or a part of the opcode, and `rm`,
//! which may be in memory. The bytes have three bits for a register, and the rest go in the REX, VEX or EVEX prefix.

use super::operand::{Address, Extension, Index, Mask, Operand, RBP, RSP};
use super::{Assembler, Goal};

pub const REX: u8 = 0x40;
pub const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
pub const REX_B: u8 = 1;
const TWO_BYTE_VEX: u8 = 0xc5;
const THREE_BYTE_VEX: u8 = 0xc4;
const EVEX: u8 = 0x62;
/// A VEX prefix can name the registers below this one.
pub const VEX_REGISTERS: u8 = 16;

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

/// How much of its registers an instruction works on.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    /// Also one element, or a general register.
    Bits128,
    Bits256,
    /// All that the extension has.
    Whole,
}

/// What an instruction's operand in memory is. An EVEX prefix counts a short displacement in units of its size.
#[derive(Clone, Copy, PartialEq)]
pub enum Elements {
    /// A vector of words, for which one repeated word may stand.
    Words,
    Quadwords,
    /// A vector of bytes or of 16-bit numbers, or one that is only moved.
    Plain,
    HalfVector,
    QuarterVector,
    Bytes(u8),
}

/// An instruction with a VEX or an EVEX prefix, less its operands.
#[derive(Clone, Copy)]
pub struct Vex {
    pub prefix: Prefix,
    pub map: Map,
    pub opcode: u8,
    /// The W bit, where the elements do not imply it.
    pub w: bool,
    pub length: Length,
    pub elements: Elements,
    pub immediate: Option<u8>,
}

impl Vex {
    pub const fn new(prefix: Prefix, map: Map, opcode: u8) -> Vex {
        Vex { prefix, map, opcode, w: false, length: Length::Whole, elements: Elements::Words, immediate: None }
    }

    pub const fn short(self) -> Vex {
        self.of_length(Length::Bits128)
    }

    pub const fn of_length(self, length: Length) -> Vex {
        Vex { length, ..self }
    }

    pub const fn on(self, elements: Elements) -> Vex {
        Vex { elements, ..self }
    }

    pub const fn with(self, immediate: u8) -> Vex {
        Vex { immediate: Some(immediate), ..self }
    }
}

/// The lanes that an AVX-512 instruction writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Lanes {
    All,
    /// The others keep what they had, and touch no memory.
    Only(Mask),
    /// The others become zero, and touch no memory.
    ZeroOutside(Mask),
}

pub fn low_bits(register: u8) -> u8 {
    register & 7
}

/// `bit`, if the register's fourth bit is set.
pub fn if_upper(register: u8, bit: u8) -> u8 {
    if register & 8 != 0 { bit } else { 0 }
}

fn fifth_bit(register: u8) -> u8 {
    register >> 4
}

/// The R, X and B bits.
fn extension_bits(reg: u8, rm: Operand<u8>) -> u8 {
    let of_rm = match rm {
        Operand::Register(register) => if_upper(register, REX_B) | (fifth_bit(register) * REX_X),
        Operand::Memory(address) | Operand::Repeated(address) => match address {
            Address::Based { base, index, .. } => {
                if_upper(base.0, REX_B) | index.map_or(0, |index| if_upper(index.register.0, REX_X))
            }
            Address::Pool(_) => 0,
        },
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
    /// All that follows the opcode. A displacement of one byte counts in steps of `unit`.
    fn operands(&mut self, reg: u8, rm: Operand<u8>, unit: i32, immediate: &[u8]) {
        match rm {
            Operand::Register(register) => self.bytes(&[mod_rm(REGISTER_DIRECT, reg, register)]),
            Operand::Memory(address) | Operand::Repeated(address) => match address {
                Address::Pool(offset) => {
                    self.bytes(&[mod_rm(NO_DISPLACEMENT, reg, RELATIVE)]);
                    self.relative(Goal::Pool { offset, trailing_bytes: immediate.len() });
                }
                Address::Based { base, index, displacement } => self.based(reg, base.0, index, displacement, unit),
            },
        }
        self.bytes(immediate);
    }

    fn based(&mut self, reg: u8, base: u8, index: Option<Index>, bytes: i32, unit: i32) {
        let (mode, displacement, displacement_bytes) = match bytes {
            0 if low_bits(base) != RELATIVE => (NO_DISPLACEMENT, 0, 0),
            _ if bytes % unit == 0 && i8::try_from(bytes / unit).is_ok() => (BYTE_DISPLACEMENT, bytes / unit, 1),
            _ => (WORD_DISPLACEMENT, bytes, 4),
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
        self.operands(reg, rm, 1, immediate);
    }

    /// `second` is the register that the prefix names, and 0 where there is none. The prefix holds registers inverted.
    pub(super) fn vex(&mut self, op: Vex, reg: u8, second: u8, rm: Operand<u8>) {
        let extension = extension_bits(reg, rm);
        let last = (!second & 15) << 3 | u8::from(op.length != Length::Bits128) << 2 | op.prefix as u8;
        if op.map == Map::X0F && !op.w && extension & (REX_X | REX_B) == 0 {
            self.bytes(&[TWO_BYTE_VEX, u8::from(extension & REX_R == 0) << 7 | last, op.opcode]);
        } else {
            self.bytes(&[THREE_BYTE_VEX, !extension << 5 | op.map as u8, u8::from(op.w) << 7 | last, op.opcode]);
        }
        self.operands(reg, rm, 1, op.immediate.as_slice());
    }

    /// The same with AVX-512's prefix.
    pub(super) fn evex(&mut self, op: Vex, lanes: Lanes, reg: u8, second: u8, rm: Operand<u8>) {
        let vector_bytes = 16 << op.length as u8;
        let is_repeated = matches!(rm, Operand::Repeated(_));
        let unit = match op.elements {
            _ if is_repeated => size_of::<u32>() as i32,
            Elements::Words | Elements::Quadwords | Elements::Plain => vector_bytes,
            Elements::HalfVector => vector_bytes / 2,
            Elements::QuarterVector => vector_bytes / 4,
            Elements::Bytes(bytes) => bytes.into(),
        };
        let w = op.w || matches!(op.elements, Elements::Quadwords | Elements::Bytes(8));
        let (mask, zeroes) = match lanes {
            Lanes::All => (0, false),
            Lanes::Only(mask) => (mask.0, false),
            Lanes::ZeroOutside(mask) => (mask.0, true),
        };
        let registers = !extension_bits(reg, rm) << 5 | (fifth_bit(reg) ^ 1) << 4 | op.map as u8;
        let source = u8::from(w) << 7 | (!second & 15) << 3 | 1 << 2 | op.prefix as u8;
        let form = u8::from(zeroes) << 7 | (op.length as u8) << 5 | u8::from(is_repeated) << 4;
        self.bytes(&[EVEX, registers, source, form | (fifth_bit(second) ^ 1) << 3 | mask, op.opcode]);
        self.operands(reg, rm, unit, op.immediate.as_slice());
    }

    /// An instruction that both extensions have, with the shorter prefix if that can say it.
    pub(super) fn either_prefix(&mut self, op: Vex, reg: u8, second: u8, rm: Operand<u8>) {
        let is_too_long = op.length == Length::Whole && self.extension == Extension::Avx512;
        let rm_fits = match rm {
            Operand::Register(register) => register < VEX_REGISTERS,
            Operand::Memory(_) => true,
            Operand::Repeated(_) => false,
        };
        if is_too_long || !rm_fits || reg.max(second) >= VEX_REGISTERS {
            debug_assert_eq!(self.extension, Extension::Avx512);
            self.evex(op, Lanes::All, reg, second, rm);
        } else {
            self.vex(op, reg, second, rm);
        }
    }
}
