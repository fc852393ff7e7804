//! Instructions on general registers. Without a `Width`, one works on words.

use super::encode::{Map, Prefix, RELATIVE, REX, REX_B, REX_W, Vex, if_upper, low_bits, mod_rm};
use super::operand::{Address, Condition, Gpr, Operand, RBX, Register};
use super::{Assembler, Goal, Mark};

const OPERAND_SIZE_PREFIX: u8 = 0x66;
const REPEAT_PREFIX: u8 = 0xf3;
const LOCK_PREFIX: u8 = 0xf0;
const LEA: u8 = 0x8d;

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    /// 32 bits. Writing them clears the rest of a register.
    Word,
    Quad,
}

/// The classic two-operand instructions, by their opcode extension.
#[derive(Clone, Copy)]
pub enum Alu {
    Add = 0,
    Or = 1,
    AddWithCarry = 2,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

/// By its opcode extension.
#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Right = 5,
    ArithmeticRight = 7,
}

/// What an instruction can read a word or a pointer from.
pub trait Source: Into<Operand<Gpr>> {}

impl<T: Into<Operand<Gpr>>> Source for T {}

fn rm(operand: impl Source) -> Operand<u8> {
    operand.into().map(Gpr::number)
}

impl Assembler {
    fn plain(&mut self, width: Width, opcode: &[u8], register: Gpr, operand: impl Source) {
        self.legacy(width == Width::Quad, opcode, register.0, rm(operand), &[]);
    }

    /// An instruction of one operand, whose opcode goes on in the place of the other.
    fn extended(&mut self, width: Width, opcode: &[u8], extension: u8, operand: impl Source, immediate: &[u8]) {
        self.legacy(width == Width::Quad, opcode, extension, rm(operand), immediate);
    }

    /// Does nothing if the register is the source.
    pub fn load(&mut self, width: Width, register: Gpr, source: impl Source) {
        let source = source.into();
        if source != register.into() {
            self.plain(width, &[0x8b], register, source);
        }
    }

    /// Extends a word by its sign.
    pub fn load_signed(&mut self, register: Gpr, source: impl Source) {
        self.plain(Width::Quad, &[0x63], register, source);
    }

    /// Loads 1, 2 or 4 bytes, extended with zeros.
    pub fn load_bytes(&mut self, bytes: u8, register: Gpr, source: Address) {
        let opcode: &[u8] = match bytes {
            1 => &[0x0f, 0xb6],
            2 => &[0x0f, 0xb7],
            _ => &[0x8b],
        };
        self.plain(Width::Word, opcode, register, source);
    }

    /// Extends 16 bits by their sign.
    pub fn load_signed_half(&mut self, register: Gpr, source: impl Source) {
        self.plain(Width::Word, &[0x0f, 0xbf], register, source);
    }

    /// Stores 1, 2, 4 or 8 bytes. A single byte must come from one of the first four registers.
    pub fn store_bytes(&mut self, bytes: u8, target: Address, register: Gpr) {
        debug_assert!(bytes > 1 || register.0 <= RBX.0);
        if bytes == 2 {
            self.bytes(&[OPERAND_SIZE_PREFIX]);
        }
        let width = if bytes == 8 { Width::Quad } else { Width::Word };
        self.plain(width, if bytes == 1 { &[0x88] } else { &[0x89] }, register, target);
    }

    /// Leaves the flags alone.
    pub fn load_immediate(&mut self, register: Gpr, bits: u32) {
        self.extended(Width::Word, &[0xc7], 0, register, &bits.to_le_bytes());
    }

    pub fn load_quad_immediate(&mut self, register: Gpr, bits: u64) {
        self.bytes(&[REX | REX_W | if_upper(register.0, REX_B), 0xb8 | low_bits(register.0)]);
        self.bytes(&bits.to_le_bytes());
    }

    pub fn load_address(&mut self, register: Gpr, address: Address) {
        self.plain(Width::Quad, &[LEA], register, address);
    }

    /// The register must be one of the first eight.
    pub fn load_address_of(&mut self, register: Gpr, mark: Mark) {
        debug_assert_eq!(register.0, low_bits(register.0));
        self.bytes(&[REX | REX_W, LEA, mod_rm(0, register.0, RELATIVE)]);
        self.relative(Goal::Mark(mark));
    }

    pub fn load_if(&mut self, width: Width, condition: Condition, register: Gpr, source: impl Source) {
        self.plain(width, &[0x0f, 0x40 | condition.0], register, source);
    }

    pub fn alu(&mut self, width: Width, op: Alu, register: Gpr, source: impl Source) {
        self.plain(width, &[(op as u8) << 3 | 3], register, source);
    }

    /// For a quadword, the immediate is extended by its sign.
    pub fn alu_immediate(&mut self, width: Width, op: Alu, target: impl Source, bits: u32) {
        match i8::try_from(bits as i32) {
            Ok(small) => self.extended(width, &[0x83], op as u8, target, &small.to_le_bytes()),
            Err(_) => self.extended(width, &[0x81], op as u8, target, &bits.to_le_bytes()),
        }
    }

    pub fn compare_immediate(&mut self, operand: impl Source, bits: u32) {
        self.alu_immediate(Width::Word, Alu::Cmp, operand, bits);
    }

    pub fn add_to_memory(&mut self, width: Width, target: Address, register: Gpr) {
        self.plain(width, &[0x01], register, target);
    }

    /// Stores the register if the word equals `RAX`, and else loads the word into `RAX`. The flags say which.
    pub fn locked_compare_exchange(&mut self, target: Address, register: Gpr) {
        self.bytes(&[LOCK_PREFIX]);
        self.plain(Width::Word, &[0x0f, 0xb1], register, target);
    }

    pub fn multiply(&mut self, register: Gpr, factor: impl Source) {
        self.plain(Width::Word, &[0x0f, 0xaf], register, factor);
    }

    /// The unsigned product with `RAX`: its low word goes there, and its high word to `RDX`.
    pub fn multiply_wide(&mut self, factor: impl Source) {
        self.extended(Width::Word, &[0xf7], 4, factor, &[]);
    }

    /// Divides `RDX` and `RAX` as one unsigned number. The quotient goes to `RAX`, and the remainder to `RDX`.
    pub fn divide(&mut self, width: Width, divisor: impl Source) {
        self.extended(width, &[0xf7], 6, divisor, &[]);
    }

    pub fn shift(&mut self, width: Width, shift: Shift, register: Gpr, count: u8) {
        self.extended(width, &[0xc1], shift as u8, register, &[count]);
    }

    pub fn shift_by(&mut self, shift: Shift, register: Gpr, count: Gpr) {
        let prefix = match shift {
            Shift::Left => Prefix::X66,
            Shift::Right => Prefix::XF2,
            Shift::ArithmeticRight => Prefix::XF3,
        };
        self.vex(Vex::new(prefix, Map::X0F38, 0xf7).short(), register.0, count.0, rm(register));
    }

    /// `register = !register & source`.
    pub fn and_not(&mut self, register: Gpr, source: impl Source) {
        self.vex(Vex::new(Prefix::None, Map::X0F38, 0xf2).short(), register.0, register.0, rm(source));
    }

    pub fn count_trailing_zeros(&mut self, register: Gpr, source: impl Source) {
        self.bytes(&[REPEAT_PREFIX]);
        self.plain(Width::Word, &[0x0f, 0xbc], register, source);
    }

    pub fn count_ones(&mut self, register: Gpr, source: impl Source) {
        self.bytes(&[REPEAT_PREFIX]);
        self.plain(Width::Word, &[0x0f, 0xb8], register, source);
    }

    /// The flags say whether any bit is left.
    pub fn clear_lowest_bit(&mut self, register: Gpr) {
        self.vex(Vex::new(Prefix::None, Map::X0F38, 0xf3).short(), 1, register.0, rm(register));
    }

    pub fn lowest_bit(&mut self, register: Gpr, source: impl Source) {
        self.vex(Vex::new(Prefix::None, Map::X0F38, 0xf3).short(), 3, register.0, rm(source));
    }

    pub fn prefetch(&mut self, address: Address) {
        self.extended(Width::Word, &[0x0f, 0x18], 1, address, &[]);
    }

    /// The CPUs that have AVX2 and lack this instruction skip it.
    pub fn prefetch_to_write(&mut self, address: Address) {
        self.extended(Width::Word, &[0x0f, 0x0d], 1, address, &[]);
    }

    pub fn push(&mut self, register: Gpr) {
        self.bytes(&[REX | if_upper(register.0, REX_B), 0x50 | low_bits(register.0)]);
    }

    pub fn pop(&mut self, register: Gpr) {
        self.bytes(&[REX | if_upper(register.0, REX_B), 0x58 | low_bits(register.0)]);
    }

    /// Calls the function whose address is stored there.
    pub fn call_through(&mut self, pointer: Address) {
        self.extended(Width::Word, &[0xff], 2, pointer, &[]);
    }

    pub fn jump_through(&mut self, pointer: Address) {
        self.extended(Width::Word, &[0xff], 4, pointer, &[]);
    }

    pub fn ret(&mut self) {
        self.bytes(&[0xc3]);
    }
}
