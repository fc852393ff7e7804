//! What each register holds: at a label, and at the instruction that is being emitted.

use super::assembler::{BANKS, Bank, MAX_REGISTERS};
use super::spills::Piece;
use crate::ir::Value;

/// A bit for each register of a bank.
#[derive(Clone, Copy, Default)]
pub struct RegisterSet(pub u32);

impl Iterator for RegisterSet {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        let lowest = (self.0 != 0).then_some(self.0.trailing_zeros() as u8)?;
        self.0 ^= 1 << lowest;
        Some(lowest)
    }

    fn count(self) -> usize {
        self.0.count_ones() as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    pub piece: Piece,
    /// Whether the frame lacks it.
    pub dirty: bool,
}

#[derive(Clone, Copy, Default)]
struct OfBank {
    occupied: u32,
    dirty: u32,
    values: [u32; MAX_REGISTERS],
    parts: [u8; MAX_REGISTERS],
}

#[derive(Clone, Copy, Default)]
pub struct Registers([OfBank; BANKS.len()]);

impl Registers {
    pub fn occupied(&self, bank: Bank) -> RegisterSet {
        RegisterSet(self.0[bank as usize].occupied)
    }

    #[inline]
    pub fn get(&self, bank: Bank, register: u8) -> Option<Held> {
        let OfBank { occupied, dirty, values, parts } = &self.0[bank as usize];
        let number = usize::from(register) % MAX_REGISTERS;
        let piece = Piece { value: Value(values[number]), bank, part: parts[number] };
        (occupied >> number & 1 == 1).then_some(Held { piece, dirty: dirty >> number & 1 == 1 })
    }

    pub fn hold(&mut self, register: u8, piece: Piece, dirty: bool) {
        let bank = &mut self.0[piece.bank as usize];
        bank.occupied |= 1 << register;
        bank.dirty = bank.dirty & !(1 << register) | u32::from(dirty) << register;
        bank.values[usize::from(register)] = piece.value.0;
        bank.parts[usize::from(register)] = piece.part;
    }

    pub fn find(&self, piece: Piece) -> Option<u8> {
        self.held(piece.bank).find(|(_, held)| held.piece == piece).map(|(register, _)| register)
    }

    pub fn held(&self, bank: Bank) -> impl Iterator<Item = (u8, Held)> {
        self.occupied(bank).filter_map(move |register| Some((register, self.get(bank, register)?)))
    }
}

/// The present `Registers`, with what spares the allocator its searches.
pub struct Holdings {
    registers: Registers,
    parts: usize,
    /// By piece: the register that it was last in.
    last_registers: Vec<u8>,
    /// By bank and register: when its piece is next read. This is out of date once that position has been passed.
    pub next_uses: [[Value; MAX_REGISTERS]; BANKS.len()],
}

impl std::ops::Deref for Holdings {
    type Target = Registers;

    fn deref(&self) -> &Registers {
        &self.registers
    }
}

impl Holdings {
    pub fn new(values: usize, parts: usize) -> Holdings {
        Holdings {
            registers: Registers::default(),
            parts,
            last_registers: vec![0; values * parts * BANKS.len()],
            next_uses: [[Value(0); MAX_REGISTERS]; BANKS.len()],
        }
    }

    fn number_of(&self, piece: Piece) -> usize {
        (piece.value.index() * self.parts + usize::from(piece.part)) * BANKS.len() + piece.bank as usize
    }

    pub fn hold(&mut self, register: u8, piece: Piece, dirty: bool) {
        self.registers.hold(register, piece, dirty);
        let number = self.number_of(piece);
        self.last_registers[number] = register;
        self.next_uses[piece.bank as usize][usize::from(register)] = Value(0);
    }

    pub fn clear(&mut self, bank: Bank, register: u8) {
        self.registers.0[bank as usize].occupied &= !(1 << register);
    }

    #[inline]
    pub fn find(&self, piece: Piece) -> Option<u8> {
        let register = self.last_registers[self.number_of(piece)];
        self.get(piece.bank, register).is_some_and(|held| held.piece == piece).then_some(register)
    }

    pub fn become_like(&mut self, other: &Registers) {
        self.registers = Registers::default();
        for bank in BANKS {
            for (register, held) in other.held(bank) {
                self.hold(register, held.piece, held.dirty);
            }
        }
    }
}
