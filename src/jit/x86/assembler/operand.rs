//! Registers, addresses and conditions.

/// A general register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Gpr(pub u8);

/// A vector register. Some instructions use only its lower bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Vector(pub u8);

/// One of AVX-512's mask registers, with a bit for each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Mask(pub u8);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);
pub const R12: Gpr = Gpr(12);
pub const R13: Gpr = Gpr(13);
pub const R14: Gpr = Gpr(14);
pub const R15: Gpr = Gpr(15);

/// The kinds of register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bank {
    General,
    Vector,
    Mask,
}

pub const BANKS: [Bank; 3] = [Bank::General, Bank::Vector, Bank::Mask];
/// Of any bank.
pub const MAX_REGISTERS: usize = 32;
/// The lanes in 128 bits. Most shuffles work within such a group.
pub const GROUP_LANES: usize = 4;

/// The vector instructions in use, which set the width and the number of the registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Extension {
    /// With FMA, F16C and BMI2.
    Avx2,
    /// Its parts F, VL, BW and DQ.
    Avx512,
}

impl Extension {
    /// The words in a vector register.
    pub const fn lanes(self) -> usize {
        match self {
            Extension::Avx2 => 8,
            Extension::Avx512 => 16,
        }
    }

    pub const fn vector_bytes(self) -> usize {
        size_of::<u32>() * self.lanes()
    }

    pub const fn registers(self, bank: Bank) -> u8 {
        match (bank, self) {
            (Bank::General, _) | (Bank::Vector, Extension::Avx2) => 16,
            (Bank::Vector, Extension::Avx512) => 32,
            (Bank::Mask, Extension::Avx2) => 0,
            (Bank::Mask, Extension::Avx512) => 8,
        }
    }
}

pub trait Register: Copy + PartialEq {
    const BANK: Bank;

    fn numbered(number: u8) -> Self;
    fn number(self) -> u8;
}

macro_rules! register {
    ($name:ident, $bank:ident) => {
        impl Register for $name {
            const BANK: Bank = Bank::$bank;

            fn numbered(number: u8) -> $name {
                $name(number)
            }

            fn number(self) -> u8 {
                self.0
            }
        }

        impl From<$name> for Operand<$name> {
            fn from(register: $name) -> Operand<$name> {
                Operand::Register(register)
            }
        }
    };
}
register!(Gpr, General);
register!(Vector, Vector);
register!(Mask, Mask);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Index {
    pub register: Gpr,
    /// 1, 2, 4 or 8.
    pub scale: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Address {
    Based {
        base: Gpr,
        index: Option<Index>,
        displacement: i32,
    },
    /// A byte offset into the routine's pool of constants.
    Pool(u32),
}

impl Address {
    pub fn at(base: Gpr, displacement: i32) -> Address {
        Address::Based { base, index: None, displacement }
    }

    pub fn plus(self, bytes: i32) -> Address {
        match self {
            Address::Based { base, index, displacement } => {
                Address::Based { base, index, displacement: displacement + bytes }
            }
            Address::Pool(offset) => Address::Pool(offset + bytes as u32),
        }
    }

    /// The word this many words further on.
    pub fn word(self, number: usize) -> Address {
        self.plus(4 * number as i32)
    }

    pub fn indexed(self, register: Gpr, scale: u8) -> Address {
        let Address::Based { base, displacement, .. } = self else { unreachable!("the pool takes no index") };
        Address::Based { base, index: Some(Index { register, scale }), displacement }
    }
}

/// The operand of an instruction that may be in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand<R> {
    Register(R),
    Memory(Address),
    /// A word that stands for a vector with it in every lane. Only AVX-512 has this form.
    Repeated(Address),
}

impl<R> From<Address> for Operand<R> {
    fn from(address: Address) -> Operand<R> {
        Operand::Memory(address)
    }
}

impl<R> Operand<R> {
    pub fn map<S>(self, convert: impl FnOnce(R) -> S) -> Operand<S> {
        match self {
            Operand::Register(register) => Operand::Register(convert(register)),
            Operand::Memory(address) => Operand::Memory(address),
            Operand::Repeated(address) => Operand::Repeated(address),
        }
    }

    pub fn is_register(&self) -> bool {
        matches!(self, Operand::Register(_))
    }

    /// Where one lane of an operand in memory is.
    pub fn lane(self, lane: usize) -> Address {
        match self {
            Operand::Memory(address) => address.word(lane),
            Operand::Repeated(address) => address,
            Operand::Register(_) => unreachable!("a register has no address"),
        }
    }
}

/// A condition on the flags, by its code.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition(pub(super) u8);

impl Condition {
    pub const BELOW: Condition = Condition(2);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const ABOVE: Condition = Condition(7);
    pub const UNORDERED: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER: Condition = Condition(15);
}

impl std::ops::Not for Condition {
    type Output = Condition;

    /// Opposite conditions differ in the lowest bit.
    fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}
