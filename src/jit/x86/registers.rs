//! Register allocation, done while code is emitted: when registers run out, the value needed furthest ahead leaves.
//!
//! Invariant: a live piece that is in no register, or in a clean one, is in its place in the frame.
//!
//! A register that is handed out is *locked* until the instruction sequence ends, so that nothing takes it meanwhile.

use super::assembler::*;
use super::spills::Piece;
use super::{FRAME, Generator, SCRATCH, in_frame};
use crate::ir::{Class, Op, Value};

/// A register of either bank by its number, or memory.
pub type Location = Operand<u8>;

#[derive(Clone, Copy)]
pub struct Held {
    pub piece: Piece,
    /// Whether the frame lacks it.
    pub dirty: bool,
}

/// What each register holds.
#[derive(Clone, Copy, Default)]
pub struct Registers([[Option<Held>; REGISTERS as usize]; 2]);

impl Registers {
    pub fn get(&self, bank: Bank, register: u8) -> Option<Held> {
        self.0[bank as usize][usize::from(register)]
    }

    pub fn hold(&mut self, register: u8, piece: Piece, dirty: bool) {
        self.0[piece.bank as usize][usize::from(register)] = Some(Held { piece, dirty });
    }

    pub fn clear(&mut self, bank: Bank, register: u8) {
        self.0[bank as usize][usize::from(register)] = None;
    }

    pub fn find(&self, piece: Piece) -> Option<u8> {
        let holds = |held: &Option<Held>| held.is_some_and(|held| held.piece == piece);
        self.0[piece.bank as usize].iter().position(holds).map(|number| number as u8)
    }

    pub fn held(&self, bank: Bank) -> impl Iterator<Item = &Held> {
        self.0[bank as usize].iter().flatten()
    }
}

pub fn allocatable(bank: Bank) -> impl Iterator<Item = u8> {
    (0..REGISTERS).filter(move |&number| match bank {
        Bank::General => ![RAX, RCX, RDX, RSP, FRAME].contains(&Gpr(number)),
        Bank::Vector => Ymm(number) != SCRATCH,
    })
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

    /// The piece's place in the frame, which stays its own at least until `until`.
    pub fn spill_place(&mut self, piece: Piece, until: Value) -> Address {
        let until = self.plan.last_use(piece.value, piece.bank).max(until);
        in_frame(self.spills.offset_of(piece, self.position, until))
    }

    /// Where the piece is when it is in no register.
    pub fn memory_of(&mut self, piece: Piece) -> Address {
        match self.function[piece.value].op {
            Op::Const(bits) => self.asm.splat(bits),
            Op::Pattern(number) => {
                let (parts, _) = self.function.patterns[number as usize].as_chunks();
                self.asm.constant(parts[usize::from(piece.part)])
            }
            _ => self.spill_place(piece, self.position),
        }
    }

    pub fn location_of(&mut self, piece: Piece) -> Location {
        match self.registers.find(piece) {
            Some(register) => Location::Register(register),
            None => self.memory_of(piece).into(),
        }
    }

    /// Moves a register's worth between any two locations but two in memory.
    pub fn transfer(&mut self, bank: Bank, target: Location, source: Location) {
        use Operand::{Memory, Register};
        match (bank, target, source) {
            // The pool has only words.
            (Bank::General, Register(target), Memory(pool @ Address::Pool(_))) => {
                self.asm.load(Width::Word, Gpr(target), pool)
            }
            (Bank::General, Register(target), _) => self.asm.load(Width::Quad, Gpr(target), source.map(Gpr)),
            (Bank::General, Memory(target), Register(source)) => self.asm.store_bytes(8, target, Gpr(source)),
            (Bank::Vector, Register(target), _) => self.asm.load_vector(Ymm(target), source.map(Ymm)),
            (Bank::Vector, Memory(target), Register(source)) => self.asm.store_vector(target, Ymm(source)),
            (_, Memory(_), Memory(_)) => unreachable!("no instruction moves from memory to memory"),
        }
    }

    /// Makes sure that the register's piece, if it is still needed, is in the frame too.
    fn clean(&mut self, bank: Bank, register: u8) {
        if let Some(Held { piece, dirty: true }) = self.registers.get(bank, register)
            && self.is_live(piece, self.position)
        {
            let place = self.memory_of(piece);
            self.transfer(bank, place.into(), Location::Register(register));
            self.registers.hold(register, piece, false);
        }
    }

    fn evict(&mut self, bank: Bank, register: u8) {
        self.clean(bank, register);
        self.registers.clear(bank, register);
    }

    pub fn evict_all_but(&mut self, kept: &[Gpr]) {
        for register in allocatable(Bank::Vector) {
            self.evict(Bank::Vector, register);
        }
        for register in allocatable(Bank::General).filter(|&number| !kept.contains(&Gpr(number))) {
            self.evict(Bank::General, register);
        }
    }

    fn lock<R: Register>(&mut self, number: u8) -> R {
        self.locked[R::BANK as usize] |= 1 << number;
        R::numbered(number)
    }

    /// Ends an instruction sequence: its registers may be taken again.
    pub fn unlock(&mut self) {
        self.locked = [0; 2];
    }

    /// A free register, or else the one whose piece is needed furthest ahead.
    fn cheapest_to_take(&mut self, bank: Bank) -> u8 {
        let locked = self.locked[bank as usize];
        let mut furthest = None;
        for register in allocatable(bank).filter(|register| locked >> register & 1 == 0) {
            let held = match self.registers.get(bank, register) {
                Some(held) if self.is_live(held.piece, self.position) => held,
                _ => return register,
            };
            let next_use = self.plan.next_use(held.piece.value, bank, self.position);
            let distance = u64::from(next_use.0 - self.position.0);
            // A clean piece costs no store, so it counts as twice as far.
            furthest = furthest.max(Some((if held.dirty { distance } else { 2 * distance + 1 }, register)));
        }
        furthest.expect("no instruction sequence locks every register").1
    }

    /// An empty register.
    pub fn temporary<R: Register>(&mut self) -> R {
        let number = self.cheapest_to_take(R::BANK);
        self.evict(R::BANK, number);
        self.lock(number)
    }

    /// Records that a register holds a newly computed piece.
    pub fn assign<R: Register>(&mut self, register: R, value: Value, part: usize) {
        self.registers.hold(register.number(), self.piece(value, R::BANK, part), true);
    }

    /// A register for a piece that is about to be computed.
    pub fn define<R: Register>(&mut self, value: Value, part: usize) -> R {
        let register = self.temporary();
        self.assign(register, value, part);
        register
    }

    /// A register for the present instruction's result. It may be that of an operand which has been `read` already.
    pub fn result<R: Register>(&mut self, read: &[Value], part: usize) -> R {
        self.release(read, R::BANK, part);
        self.define(self.position, part)
    }

    pub fn is_in_vector_register(&self, value: Value, part: usize) -> bool {
        self.registers.find(self.piece(value, Bank::Vector, part)).is_some()
    }

    fn operand<R: Register>(&mut self, value: Value, part: usize) -> Operand<R> {
        self.location_of(self.piece(value, R::BANK, part)).map(|number| self.lock(number))
    }

    fn register<R: Register>(&mut self, value: Value, part: usize) -> R {
        let source = match self.operand(value, part) {
            Operand::Register(register) => return register,
            Operand::Memory(address) => address,
        };
        let register: R = self.temporary();
        self.transfer(R::BANK, Location::Register(register.number()), source.into());
        self.registers.hold(register.number(), self.piece(value, R::BANK, part), false);
        register
    }

    /// A word or a pointer, wherever it is.
    pub fn general_operand(&mut self, value: Value) -> Operand<Gpr> {
        self.operand(value, 0)
    }

    /// The same, in a register.
    pub fn gpr(&mut self, value: Value) -> Gpr {
        self.register(value, 0)
    }

    /// A part, wherever it is.
    pub fn vector_operand(&mut self, value: Value, part: usize) -> Operand<Ymm> {
        self.operand(value, part)
    }

    /// The same, in a register.
    pub fn ymm(&mut self, value: Value, part: usize) -> Ymm {
        self.register(value, part)
    }

    /// The same in memory, where single lanes can be read.
    pub fn in_memory(&mut self, value: Value, part: usize) -> Address {
        let piece = self.piece(value, Bank::Vector, part);
        if let Some(register) = self.registers.find(piece) {
            self.clean(Bank::Vector, register);
        }
        self.memory_of(piece)
    }

    pub fn lane_in_memory(&mut self, value: Value, lane: usize) -> Address {
        self.in_memory(value, lane / VECTOR_LANES).word(lane % VECTOR_LANES)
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
                && let Some(register) = self.registers.find(self.piece(value, bank, part))
            {
                self.registers.clear(bank, register);
                self.locked[bank as usize] &= !(1 << register);
            }
        }
    }
}
