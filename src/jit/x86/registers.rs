//! Register allocation, done while code is emitted: when registers run out, the value needed furthest ahead leaves.
//!
//! Invariant: a live piece that is in no register, or in a clean one, is in its place in the frame.
//!
//! A register that is handed out is *locked* until the instruction sequence ends, so that nothing takes it meanwhile.

use super::assembler::*;
use super::holdings::{Held, RegisterSet};
use super::spills::{Piece, Place, Room, Term};
use super::{FRAME, Generator, SCRATCH, SCRATCH_MASK, SECOND_SCRATCH, STRAND};
use crate::ir::{Class, Op, Value};

/// A register of any bank by its number, or memory.
pub type Location = Operand<u8>;

/// The registers that may hold pieces.
pub fn allocatable(extension: Extension, bank: Bank, has_strands: bool) -> RegisterSet {
    let is_allocatable = |&number: &u8| match (bank, extension) {
        (Bank::General, _) if Gpr(number) == STRAND => !has_strands,
        (Bank::General, _) => ![RAX, RCX, RDX, RSP, FRAME].contains(&Gpr(number)),
        (Bank::Vector, Extension::Avx2) => Vector(number) != SCRATCH,
        (Bank::Vector, Extension::Avx512) => ![SCRATCH, SECOND_SCRATCH, SPREAD].contains(&Vector(number)),
        // No instruction can be confined by the first mask register.
        (Bank::Mask, _) => number != 0 && Mask(number) != SCRATCH_MASK,
    };
    RegisterSet((0..extension.registers(bank)).filter(is_allocatable).fold(0, |set, number| set | 1 << number))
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

    /// Whether the piece has been computed.
    pub fn has(&self, piece: Piece) -> bool {
        self.registers.find(piece).is_some() || self.spills.place_of(piece).is_some()
    }

    /// The piece's place in the frame, which stays its own at least until `until`.
    pub fn spill_place(&mut self, piece: Piece, until: Value) -> Location {
        let is_repeated = self.is_repeated(piece);
        let Place { offset, room, .. } = self.spills.place_of(piece).unwrap_or_else(|| self.find_place(piece, until));
        let address = Address::at(if room.is_for_each_strand { STRAND } else { FRAME }, offset as i32);
        if is_repeated { Location::Repeated(address) } else { Location::Memory(address) }
    }

    /// With AVX-512, the frame has only one word of a uniform vector.
    fn is_repeated(&self, piece: Piece) -> bool {
        piece.bank == Bank::Vector && self.has_masks() && self.function[piece.value].class != Class::Varying
    }

    fn room_for(&self, piece: Piece) -> Room {
        let is_vector = piece.bank == Bank::Vector && !self.is_repeated(piece);
        Room { is_vector, is_for_each_strand: self.outlives_its_stage(piece) }
    }

    /// If a value is a phi of a loop, the jump that ends the loop.
    fn end_of_loop_with(&self, phi: Value) -> Option<Value> {
        let Op::Loop(label) = self.function[*self.plan.label_of_phi.get(&phi)?].op else { return None };
        self.loop_ends[label as usize]
    }

    /// Leaves a phi of a label ahead where its input is in the frame, if the input ends before the label. Then a jump over
    /// an arm has nothing to move. Tells whether it does.
    pub fn share_place(&mut self, input: Piece, phi: Piece) -> bool {
        if self.function[phi.value].class != self.function[input.value].class || self.registers.find(input).is_some() {
            return false;
        }
        let label = self.plan.label_of_phi[&phi.value];
        // Up to its end, a loop has better use for the places of its own phis.
        if self.end_of_loop_with(input.value).is_some_and(|end| end < label) {
            return false;
        }
        let term = Term::through(self.plan.last_use(phi.value, phi.bank).max(label));
        self.spills.pass_on(input, phi, self.room_for(phi), self.position..label, term).is_some()
    }

    /// What a loop computes for its next turn goes straight to the place of its phi, once the phi is dead.
    fn find_place(&mut self, piece: Piece, until: Value) -> Place {
        let now = self.position;
        let last_use = self.plan.last_use(piece.value, piece.bank);
        let until = until.max(last_use);
        let room = self.room_for(piece);
        if let Some(phi) = self.plan.phi_fed_by[piece.value.index()]
            && self.end_of_loop_with(phi).is_some_and(|end| phi < piece.value && until <= end)
            && self.function[phi].class == self.function[piece.value].class
            && self.plan.home(phi) == piece.bank
            && let Some(place) =
                self.spills.pass_on(Piece { value: phi, ..piece }, piece, room, now..now, Term::through(until))
        {
            return place;
        }
        self.spills.lease(piece, room, now, Term { needed_until: last_use, until })
    }

    /// Whether a strand has computed the piece, and other strands may run before it is read.
    fn outlives_its_stage(&self, piece: Piece) -> bool {
        if !self.stages.exist() {
            return false;
        }
        // A phi is written before its label.
        let first = self.plan.label_of_phi.get(&piece.value).map_or(piece.value, |label| Value(label.0 - 1));
        self.stages.is_crossed_by(first..Value(self.plan.last_use(piece.value, piece.bank).0 + 1))
    }

    /// Where the piece is when it is in no register.
    pub fn memory_of(&mut self, piece: Piece) -> Location {
        let sign = |word: u32| word >> 31;
        if let Some(words) = self.pattern_part(piece.value, piece.part.into()) {
            return Location::Memory(match piece.bank {
                Bank::Mask => self.asm.constant_word(words.iter().rev().fold(0, |bits, &word| bits << 1 | sign(word))),
                _ => self.asm.constant(|lane| words[lane]),
            });
        }
        match (self.function[piece.value].op, piece.bank) {
            (Op::Const(bits), Bank::General) => self.asm.constant_word(bits).into(),
            (Op::Const(bits), Bank::Vector) => self.asm.splat(bits).map(Vector::number),
            (Op::Const(bits), Bank::Mask) => self.asm.constant_word(sign(bits).wrapping_neg()).into(),
            _ => self.spill_place(piece, self.position),
        }
    }

    pub fn location_of(&mut self, piece: Piece) -> Location {
        match self.registers.find(piece) {
            Some(register) => Location::Register(register),
            None => self.memory_of(piece),
        }
    }

    /// Moves a register's worth between any two locations but two in memory.
    pub fn transfer(&mut self, bank: Bank, target: Location, source: Location) {
        use Operand::{Memory, Register, Repeated};
        match (bank, target, source) {
            // The pool has only words.
            (Bank::General, Register(target), Memory(pool @ Address::Pool(_))) => {
                self.asm.load(Width::Word, Gpr(target), pool)
            }
            (Bank::General, Register(target), _) => self.asm.load(Width::Quad, Gpr(target), source.map(Gpr)),
            (Bank::General, Memory(target), Register(source)) => self.asm.store_bytes(8, target, Gpr(source)),
            (Bank::Vector, Register(target), _) => self.asm.load_vector(Vector(target), source.map(Vector)),
            (Bank::Vector, Memory(target), Register(source)) => self.asm.store_vector(target, Vector(source)),
            (Bank::Vector, Repeated(target), Register(source)) => self.asm.store_lowest_lane(target, Vector(source)),
            (Bank::Mask, Register(target), _) => self.asm.load_mask(Mask(target), source.map(Mask)),
            (Bank::Mask, Memory(target), Register(source)) => self.asm.store_mask(target, Mask(source)),
            _ => unreachable!("no instruction moves from memory to memory"),
        }
    }

    /// Makes sure that the register's piece, if it is still needed, is in the frame too.
    fn clean(&mut self, bank: Bank, register: u8) {
        if let Some(Held { piece, dirty: true }) = self.registers.get(bank, register)
            && self.is_live(piece, self.position)
        {
            let place = self.memory_of(piece);
            self.transfer(bank, place, Location::Register(register));
            self.registers.hold(register, piece, false);
        }
    }

    fn evict(&mut self, bank: Bank, register: u8) {
        self.clean(bank, register);
        self.registers.clear(bank, register);
    }

    pub fn evict_all_but(&mut self, kept: &[Gpr]) {
        for bank in BANKS {
            for register in self.registers.occupied(bank) {
                if bank != Bank::General || !kept.contains(&Gpr(register)) {
                    self.evict(bank, register);
                }
            }
        }
    }

    /// Makes sure that the frame has all that is still needed. The registers keep it too.
    pub fn spill_for_next_stage(&mut self) {
        for bank in BANKS {
            for register in self.registers.occupied(bank) {
                self.clean(bank, register);
            }
        }
    }

    /// Whether the register that would be taken next needs no store.
    pub fn has_clean_register(&mut self, bank: Bank) -> bool {
        let register = self.cheapest_to_take(bank);
        self.registers.get(bank, register).is_none_or(|held| !held.dirty || !self.is_live(held.piece, self.position))
    }

    fn lock<R: Register>(&mut self, number: u8) -> R {
        self.locked[R::BANK as usize] |= 1 << number;
        R::numbered(number)
    }

    /// Ends an instruction sequence: its registers may be taken again.
    pub fn unlock(&mut self) {
        self.locked = [0; BANKS.len()];
    }

    /// A free register, or else the one whose piece is needed furthest ahead.
    fn cheapest_to_take(&mut self, bank: Bank) -> u8 {
        let candidates = self.allocatable[bank as usize].0 & !self.locked[bank as usize];
        if let Some(free) = RegisterSet(candidates & !self.registers.occupied(bank).0).next() {
            return free;
        }
        let mut furthest = None;
        for register in RegisterSet(candidates) {
            let Some(held) = self.registers.get(bank, register) else { continue };
            let mut next_use = self.registers.next_uses[bank as usize][usize::from(register)];
            if next_use < self.position {
                if !self.is_live(held.piece, self.position) {
                    return register;
                }
                next_use = self.plan.next_use(held.piece.value, bank, self.position);
                self.registers.next_uses[bank as usize][usize::from(register)] = next_use;
            }
            let distance = u64::from(next_use.0 - self.position.0);
            // A clean piece costs no store, so it counts as twice as far.
            furthest = furthest.max(Some((if held.dirty { distance } else { 2 * distance + 1 }, register)));
        }
        furthest.expect("no instruction sequence locks every register").1
    }

    /// The register in which a label wants a piece that a jump is going to pass it, if that one is free.
    fn register_of_phi(&self, piece: Piece) -> Option<u8> {
        let phi = self.plan.phi_fed_by[piece.value.index()]?;
        let (Op::Label(label) | Op::Loop(label)) = self.function[self.plan.label_of_phi[&phi]].op else { return None };
        let register = self.arrivals[label as usize].as_ref()?.find(Piece { value: phi, ..piece })?;
        let is_taken =
            self.registers.get(piece.bank, register).is_some_and(|held| self.is_live(held.piece, self.position));
        (!is_taken && self.locked[piece.bank as usize] >> register & 1 == 0).then_some(register)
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

    /// An empty register that suits a piece.
    pub fn register_for<R: Register>(&mut self, value: Value, part: usize) -> R {
        match self.register_of_phi(self.piece(value, R::BANK, part)) {
            Some(number) => self.lock(number),
            None => self.temporary(),
        }
    }

    /// A register for a piece that is about to be computed.
    pub fn define<R: Register>(&mut self, value: Value, part: usize) -> R {
        let register = self.register_for(value, part);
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
        let source = match self.operand::<R>(value, part) {
            Operand::Register(register) => return register,
            memory => memory.map(R::number),
        };
        let register: R = self.temporary();
        self.transfer(R::BANK, Location::Register(register.number()), source);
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
    pub fn vector_operand(&mut self, value: Value, part: usize) -> Operand<Vector> {
        self.operand(value, part)
    }

    /// The same, in a register.
    pub fn vector_register(&mut self, value: Value, part: usize) -> Vector {
        self.register(value, part)
    }

    /// The same in memory, where single lanes can be read.
    pub fn in_memory(&mut self, value: Value, part: usize) -> Operand<Vector> {
        let piece = self.piece(value, Bank::Vector, part);
        if let Some(register) = self.registers.find(piece) {
            self.clean(Bank::Vector, register);
        }
        self.memory_of(piece).map(Vector)
    }

    /// A part of a boolean.
    pub fn mask_register(&mut self, value: Value, part: usize) -> Mask {
        self.register(value, part)
    }

    pub fn lane_in_memory(&mut self, value: Value, lane: usize) -> Address {
        self.in_memory(value, lane / self.part_lanes()).lane(lane % self.part_lanes())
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
