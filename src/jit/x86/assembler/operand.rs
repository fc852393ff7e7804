//! Registers, addresses and conditions.

/// A general register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Gpr(pub u8);

/// A vector register. Some instructions use only its lower half.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Ymm(pub u8);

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

/// How many registers there are of each kind.
pub const REGISTERS: u8 = 16;
/// The words in a vector register, and its bytes.
pub const VECTOR_LANES: usize = 8;
pub const VECTOR_BYTES: i32 = 32;

/// The kinds of register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bank {
    General,
    Vector,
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
register!(Ymm, Vector);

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

    /// The vector this many vectors further on.
    pub fn vector(self, number: usize) -> Address {
        self.plus(VECTOR_BYTES * number as i32)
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
        }
    }

    pub fn is_register(&self) -> bool {
        matches!(self, Operand::Register(_))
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
