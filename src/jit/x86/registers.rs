//! Register allocation, done while code is emitted: when registers run out, the value needed furthest ahead leaves.
//!
//! Invariant: a live piece that is in no register, or in a clean one, is in its slot of the frame.

use super::Generator;
use super::encode::{RAX, RBP, RCX, RDX, Rm};
use super::plan::Bank;
use crate::ir::{Class, Op, Value};

/// The vector register that instruction sequences may use freely, as they may `RAX`, `RCX` and `RDX`.
pub const SCRATCH: u8 = 15;
const RSP: u8 = 4;

/// What one register can hold: a value in a general register, or eight lanes of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Piece {
    pub value: Value,
    pub bank: Bank,
    pub part: u8,
}

#[derive(Clone, Copy)]
pub struct Held {
    pub piece: Piece,
    pub dirty: bool,
}

/// What each register holds, by bank.
pub type Registers = [[Option<Held>; 16]; 2];

pub fn allocatable(bank: Bank) -> impl Iterator<Item = u8> {
    (0..16).filter(move |&number| match bank {
        Bank::General => ![RAX, RCX, RDX, RSP, RBP].contains(&number),
        Bank::Vector => number != SCRATCH,
    })
}

pub fn find(registers: &Registers, piece: Piece) -> Option<u8> {
    let holds = |held: &Option<Held>| held.is_some_and(|held| held.piece == piece);
    registers[piece.bank as usize].iter().position(holds).map(|number| number as u8)
}

/// The part of the frame that holds spilled pieces.
#[derive(Default)]
pub struct Slots {
    assigned: rustc_hash::FxHashMap<(Value, u8), u32>,
    /// Slots in use, by when they are free again.
    expiring: std::collections::BinaryHeap<std::cmp::Reverse<(Value, u32, bool)>>,
    free: [Vec<u32>; 2],
    pub end: u32,
}

impl Generator<'_> {
    pub fn piece(&self, value: Value, bank: Bank, part: usize) -> Piece {
        let varying = self.function[value].class == Class::Varying;
        Piece { value, bank, part: if varying { part as u8 } else { 0 } }
    }

    /// How many vector registers the value fills.
    pub fn parts_of(&self, value: Value) -> usize {
        if self.function[value].class == Class::Varying { self.parts } else { 1 }
    }

    pub fn is_live(&self, piece: Piece, position: Value) -> bool {
        self.plan.last_use(piece.value, piece.bank) >= position
    }

    /// The piece's slot, which stays its own at least until `until`.
    pub fn slot_until(&mut self, piece: Piece, until: Value) -> Rm {
        let slots = &mut self.slots;
        let number = if piece.bank == Bank::General { u8::MAX } else { piece.part };
        if let Some(&offset) = slots.assigned.get(&(piece.value, number)) {
            return Rm::frame(offset);
        }
        while let Some(&std::cmp::Reverse((end, offset, vector))) = slots.expiring.peek()
            && end < self.position
        {
            slots.expiring.pop();
            slots.free[usize::from(vector)].push(offset);
        }
        let free = &mut slots.free[piece.bank as usize];
        if free.is_empty() {
            free.extend((slots.end..slots.end + 32).step_by(if piece.bank == Bank::General { 8 } else { 32 }));
            slots.end += 32;
        }
        let offset = free.pop().expect("it was just filled");
        let end = self.plan.last_use(piece.value, piece.bank).max(until);
        slots.expiring.push(std::cmp::Reverse((end, offset, piece.bank == Bank::Vector)));
        slots.assigned.insert((piece.value, number), offset);
        Rm::frame(offset)
    }

    /// Where the piece is when it is in no register.
    pub fn memory_of(&mut self, piece: Piece) -> Rm {
        match self.function[piece.value].op {
            Op::Const(bits) => self.asm.splat(bits),
            Op::Pattern(number) => {
                let words = &self.function.patterns[number as usize][8 * usize::from(piece.part)..];
                self.asm.constant(std::array::from_fn(|lane| words[lane]))
            }
            _ => self.slot_until(piece, self.position),
        }
    }

    /// Moves a register's worth between any two places but two in memory.
    pub fn transfer(&mut self, bank: Bank, target: Rm, source: Rm) {
        match (bank, target, source) {
            (Bank::General, Rm::Reg(register), Rm::Pool(_)) => self.asm.load(false, register, source),
            (Bank::General, Rm::Reg(register), _) => self.asm.load(true, register, source),
            (Bank::Vector, Rm::Reg(register), _) => self.asm.load_vector(register, source),
            (Bank::General, _, Rm::Reg(register)) => self.asm.store(8, target, register),
            (Bank::Vector, _, Rm::Reg(register)) => self.asm.store_vector(target, register),
            _ => unreachable!("no instruction moves from memory to memory"),
        }
    }

    /// Makes sure that the register's piece, if it is still needed, is in its slot too.
    fn clean(&mut self, bank: Bank, register: u8) {
        if let Some(Held { piece, dirty: true }) = self.registers[bank as usize][usize::from(register)]
            && self.is_live(piece, self.position)
        {
            let slot = self.memory_of(piece);
            self.transfer(bank, slot, Rm::Reg(register));
            self.registers[bank as usize][usize::from(register)] = Some(Held { piece, dirty: false });
        }
    }

    pub fn evict(&mut self, bank: Bank, register: u8) {
        self.clean(bank, register);
        self.registers[bank as usize][usize::from(register)] = None;
    }

    fn lock(&mut self, bank: Bank, register: u8) -> u8 {
        self.locked[bank as usize] |= 1 << register;
        register
    }

    /// Ends an instruction sequence: its registers may be taken again.
    pub fn unlock(&mut self) {
        self.locked = [0; 2];
    }

    /// An empty register, locked.
    pub fn temporary(&mut self, bank: Bank) -> u8 {
        let mut best = (None, 0);
        for register in allocatable(bank).filter(|register| self.locked[bank as usize] >> register & 1 == 0) {
            let held = self.registers[bank as usize][usize::from(register)];
            let Some(held) = held.filter(|held| self.is_live(held.piece, self.position)) else {
                best.1 = register;
                break;
            };
            // A clean piece costs no store, so it counts as twice as far.
            let distance = u64::from(self.plan.next_use(held.piece.value, bank, self.position).0 - self.position.0);
            best = best.max((Some(if held.dirty { distance } else { 2 * distance + 1 }), register));
        }
        self.evict(bank, best.1);
        self.lock(bank, best.1)
    }

    /// Records that a register holds a newly computed piece.
    pub fn assign(&mut self, register: u8, value: Value, bank: Bank, part: usize) {
        let piece = self.piece(value, bank, part);
        self.registers[bank as usize][usize::from(register)] = Some(Held { piece, dirty: true });
    }

    pub fn define(&mut self, value: Value, bank: Bank, part: usize) -> u8 {
        let register = self.temporary(bank);
        self.assign(register, value, bank, part);
        register
    }

    pub fn is_held(&self, value: Value, bank: Bank, part: usize) -> bool {
        find(&self.registers, self.piece(value, bank, part)).is_some()
    }

    /// The piece, wherever it is.
    pub fn operand(&mut self, value: Value, bank: Bank, part: usize) -> Rm {
        let piece = self.piece(value, bank, part);
        match find(&self.registers, piece) {
            Some(register) => Rm::Reg(self.lock(bank, register)),
            None => self.memory_of(piece),
        }
    }

    /// The piece in a register.
    pub fn register(&mut self, value: Value, bank: Bank, part: usize) -> u8 {
        let source = self.operand(value, bank, part);
        if let Rm::Reg(register) = source {
            return register;
        }
        let register = self.temporary(bank);
        self.transfer(bank, Rm::Reg(register), source);
        let piece = self.piece(value, bank, part);
        self.registers[bank as usize][usize::from(register)] = Some(Held { piece, dirty: false });
        register
    }

    /// The piece in memory, where single lanes can be read.
    pub fn in_memory(&mut self, value: Value, part: usize) -> Rm {
        let piece = self.piece(value, Bank::Vector, part);
        if let Some(register) = find(&self.registers, piece) {
            self.clean(Bank::Vector, register);
        }
        self.memory_of(piece)
    }

    /// Whether nothing reads the piece after this part of the present instruction.
    pub fn is_dying(&self, value: Value, bank: Bank, part: usize) -> bool {
        let last_part = self.function[value].class == Class::Varying || part + 1 >= self.parts_of(self.position);
        last_part && self.plan.last_use(value, bank) <= self.position
    }

    /// Frees the registers of the operands that die here, so that the result can take one.
    pub fn release(&mut self, operands: &[Value], bank: Bank, part: usize) {
        for &value in operands {
            if self.is_dying(value, bank, part)
                && let Some(register) = find(&self.registers, self.piece(value, bank, part))
            {
                self.registers[bank as usize][usize::from(register)] = None;
                self.locked[bank as usize] &= !(1 << register);
            }
        }
    }
}
