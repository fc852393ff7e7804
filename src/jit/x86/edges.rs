//! Jumps. The first jump to a label decides what the registers hold there, and every jump moves things to match.

use super::assembler::{BANKS, Bank, RAX, Register};
use super::holdings::{Held, RegisterSet, Registers};
use super::registers::Location;
use super::spills::Piece;
use super::{Generator, SCRATCH, SCRATCH_MASK};
use crate::ir::{Op, Value};
use rustc_hash::FxHashMap;

/// How many registers of each bank a loop leaves to its body. It may keep the others filled from turn to turn.
const LEFT_TO_THE_BODY: [usize; BANKS.len()] = [3, 4, 2];
/// How many of those that it keeps may hold what it does not change. A vector instruction can read that from memory.
const CARRIED_INVARIANTS: [usize; BANKS.len()] = [5, 0, 1];

#[derive(Clone, Copy)]
struct Move {
    bank: Bank,
    target: Location,
    source: Location,
}

fn scratch(bank: Bank) -> Location {
    Location::Register(match bank {
        Bank::General => RAX.number(),
        Bank::Vector => SCRATCH.number(),
        Bank::Mask => SCRATCH_MASK.number(),
    })
}

/// A piece of a phi, and the piece that a jump gives it.
#[derive(Clone, Copy)]
struct Passed {
    phi: Piece,
    input: Piece,
}

impl Generator<'_> {
    fn passed_pieces(&self, label: u32, inputs: &[Value]) -> Vec<Passed> {
        let mut passed = Vec::new();
        for (phi, &input) in self.function.phis(self.plan.labels[label as usize]).zip(inputs) {
            if !self.plan.is_wanted(phi) {
                continue;
            }
            let bank = self.plan.home(phi);
            for part in 0..self.parts_of(phi) {
                passed.push(Passed { phi: self.piece(phi, bank, part), input: self.piece(input, bank, part) });
            }
        }
        passed
    }

    /// What stays in its register from here to a label.
    fn kept_registers(&mut self, label: u32) -> Registers {
        let start = self.plan.labels[label as usize];
        let mut kept = Registers::default();
        let present = *self.registers;
        for (register, Held { piece, dirty }) in BANKS.into_iter().flat_map(|bank| present.held(bank)) {
            let bank = piece.bank;
            if !self.is_live(piece, start) {
                continue;
            }
            let Some(loop_end) = self.loop_ends[label as usize] else {
                kept.hold(register, piece, dirty);
                continue;
            };
            let has_room = kept.occupied(bank).count() < CARRIED_INVARIANTS[bank as usize];
            if has_room && self.plan.next_use(piece.value, bank, start) <= loop_end {
                kept.hold(register, piece, false);
            }
        }
        kept
    }

    fn choose_registers(&mut self, label: u32, passed: &[Passed]) -> Registers {
        let is_loop = self.loop_ends[label as usize].is_some();
        let mut passed = passed.to_vec();
        if !is_loop {
            passed.retain(|&Passed { phi, input }| !self.share_place(input, phi));
        }
        if self.stage_of(label).is_some() {
            return Registers::default();
        }
        let mut chosen = self.kept_registers(label);
        // Phis first take the registers of their inputs, which needs no move, and then any that are left.
        for in_place in [true, false] {
            for &Passed { phi, input } in &passed {
                let carried = self.allocatable[phi.bank as usize].count() - LEFT_TO_THE_BODY[phi.bank as usize];
                let is_full = is_loop && chosen.occupied(phi.bank).count() >= carried;
                if is_full || chosen.find(phi).is_some() {
                    continue;
                }
                let is_free = |&register: &u8| chosen.get(phi.bank, register).is_none();
                let choice = if in_place {
                    self.registers.find(input).filter(is_free)
                } else {
                    { self.allocatable[phi.bank as usize] }.find(is_free)
                };
                if let Some(register) = choice {
                    chosen.hold(register, phi, true);
                }
            }
        }
        if let Some(end) = self.loop_ends[label as usize] {
            let start = self.plan.labels[label as usize];
            self.hold_invariants(&mut chosen, start..end, start);
        }
        chosen
    }

    fn moves_to(&mut self, label: u32, inputs: &[Value]) -> Vec<Move> {
        let passed = self.passed_pieces(label, inputs);
        let wanted = match &self.arrivals[label as usize] {
            Some(wanted) => **wanted,
            None => self.choose_registers(label, &passed),
        };
        self.arrivals[label as usize].get_or_insert_with(|| Box::new(wanted));
        let start = self.plan.labels[label as usize];
        let mut moves = Vec::new();
        for bank in BANKS {
            for register in RegisterSet(self.registers.occupied(bank).0 | wanted.occupied(bank).0) {
                let location = Location::Register(register);
                let [present, there] = [&*self.registers, &wanted].map(|registers| registers.get(bank, register));
                if present == there {
                    continue;
                }
                // Unless a piece is dirty at the label too, the code there expects it in the frame.
                if let Some(Held { piece, dirty: true }) = present
                    && piece.value < start
                    && self.is_live(piece, start)
                    && !wanted.held(bank).any(|(_, held)| Some(held) == present)
                {
                    moves.push(Move { bank, target: self.memory_of(piece), source: location });
                }
                if let Some(Held { piece, .. }) = there
                    && piece.value < start
                {
                    moves.push(Move { bank, target: location, source: self.location_of(piece) });
                }
            }
        }
        let until = self.loop_ends[label as usize].unwrap_or(start);
        for Passed { phi, input } in passed {
            let target = wanted.find(phi).map_or_else(|| self.spill_place(phi, until), Location::Register);
            moves.push(Move { bank: phi.bank, target, source: self.location_of(input) });
        }
        moves.retain(|step| step.target != step.source);
        moves
    }

    fn copy(&mut self, Move { bank, target, mut source }: Move) {
        if !target.is_register() && !source.is_register() {
            let scratch = scratch(bank);
            self.transfer(bank, scratch, source);
            source = scratch;
        }
        self.transfer(bank, target, source);
    }

    /// Makes all the moves as if at once.
    fn move_all(&mut self, mut moves: Vec<Move>) {
        // A place has one writer, which is ready when no move that is left reads the place.
        let writers: FxHashMap<(Bank, Location), usize> =
            moves.iter().enumerate().map(|(number, step)| ((step.bank, step.target), number)).collect();
        let overwriter: Vec<Option<usize>> =
            moves.iter().map(|step| writers.get(&(step.bank, step.source)).copied()).collect();
        let mut readers = vec![0; moves.len()];
        for &number in overwriter.iter().flatten() {
            readers[number] += 1;
        }
        let mut is_done = vec![false; moves.len()];
        for first in 0..moves.len() {
            let mut next = Some(first);
            while let Some(number) = next.filter(|&number| !is_done[number] && readers[number] == 0) {
                self.copy(moves[number]);
                is_done[number] = true;
                next = overwriter[number];
                if let Some(freed) = next {
                    readers[freed] -= 1;
                }
            }
        }
        // Only cycles are left. Setting one move's source aside opens its cycle, and that move comes last.
        for last in 0..moves.len() {
            if is_done[last] {
                continue;
            }
            let mut others = std::iter::successors(overwriter[last], |&at| overwriter[at]).take_while(|&at| at != last);
            let needs_scratch = others.any(|at| !moves[at].source.is_register() && !moves[at].target.is_register());
            let aside = if needs_scratch { self.staging.into() } else { scratch(moves[last].bank) };
            self.copy(Move { target: aside, ..moves[last] });
            moves[last].source = aside;
            let mut next = overwriter[last];
            while let Some(number) = next.filter(|&number| !is_done[number]) {
                self.copy(moves[number]);
                is_done[number] = true;
                next = overwriter[number];
            }
        }
    }

    /// If an arm that goes to the cold code starts here, the label at which it ends.
    fn end_of_cold_arm(&self, start: Value) -> Option<u32> {
        let end = self.function.end_of_rare_arm(start)?;
        self.stages.has_no_cut(Value(start.0 - 1), self.plan.labels[end as usize]).then_some(end)
    }

    pub fn jump(&mut self, label: u32, passed: &[Value]) {
        let next = Value(self.position.0 + 1);
        let moves = self.moves_to(label, passed);
        self.move_all(moves);
        if let Some(stage) = self.stage_of(label) {
            self.jump_to_stage(stage);
        } else if self.end_of_cold_arm(next).is_none()
            && (self.plan.labels[label as usize] != next || self.rare_ends.last() == Some(&label))
        {
            self.asm.jump(self.marks[label as usize]);
        }
    }

    pub fn jump_if(&mut self, label: u32, sense: bool, args: &[Value]) {
        let is_non_zero = self.test(args[0]);
        let condition = if sense { is_non_zero } else { !is_non_zero };
        let moves = self.moves_to(label, &args[1..]);
        if let Some(stage) = self.stage_of(label) {
            let detour = self.asm.mark();
            self.asm.jump_if(condition, detour);
            self.asm.begin_cold();
            self.asm.place(detour);
            self.move_all(moves);
            self.jump_to_stage(stage);
            self.asm.end_cold();
            return;
        }
        if moves.is_empty() {
            return self.asm.jump_if(condition, self.marks[label as usize]);
        }
        let detour = self.asm.mark();
        self.asm.jump_if(condition, detour);
        self.out_of_line(detour, self.marks[label as usize], |generator| generator.move_all(moves));
    }

    pub fn arrive(&mut self, label: u32) {
        if let Some(end) = self.end_of_cold_arm(self.position) {
            self.rare_ends.push(end);
            self.asm.begin_cold();
        } else if self.rare_ends.pop_if(|end| *end == label).is_some() {
            self.asm.end_cold();
        }
        self.asm.place(self.marks[label as usize]);
        if self.stage_of(label).is_none() {
            self.registers.become_like(self.arrivals[label as usize].as_ref().expect("a label follows a jump to it"));
        }
        let function = self.function;
        debug_assert!(matches!(function[self.position].op, Op::Label(_) | Op::Loop(_)));
        for phi in function.phis(self.position) {
            self.offer_other_banks(phi);
        }
    }
}
