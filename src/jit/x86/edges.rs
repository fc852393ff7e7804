//! Jumps. The first jump to a label decides what the registers hold there, and every jump moves things to match.

use super::Generator;
use super::encode::{Mark, RAX, Rm};
use super::plan::Bank;
use super::registers::{Held, Piece, Registers, SCRATCH, allocatable, find};
use crate::ir::{Op, Value};
use rustc_hash::FxHashMap;

const BANKS: [Bank; 2] = [Bank::General, Bank::Vector];
/// How many registers of each bank a loop may keep filled from turn to turn. The rest are for its body.
const CARRIED: [usize; 2] = [8, 11];
const CARRIED_INVARIANTS: usize = 5;

#[derive(Clone, Copy)]
struct Move {
    bank: Bank,
    target: Rm,
    source: Rm,
}

impl Generator<'_> {
    /// Each piece of a label's phis, with the piece that this jump gives it.
    fn phi_pieces(&self, label: u32, passed: &[Value]) -> Vec<(Piece, Piece)> {
        let phis = self.function.phis(self.plan.labels[label as usize]).zip(passed);
        let pieces = |(phi, &input): (Value, &Value)| {
            let bank = self.plan.home(phi);
            (0..self.parts_of(phi)).map(move |part| (self.piece(phi, bank, part), self.piece(input, bank, part)))
        };
        phis.filter(|&(phi, _)| self.plan.is_wanted(phi)).flat_map(pieces).collect()
    }

    fn choose_registers(&mut self, label: u32, phis: &[(Piece, Piece)]) -> Registers {
        let start = self.plan.labels[label as usize];
        let loop_end = self.loop_ends[label as usize];
        let mut registers = self.registers;
        let mut invariants = 0;
        for entry in registers.as_flattened_mut() {
            *entry = entry.filter(|held| self.is_live(held.piece, start));
            // What a loop does not change waits in memory, where vector instructions can read it directly.
            if let (Some(Held { piece, .. }), Some(end)) = (*entry, loop_end) {
                let used = piece.bank == Bank::General && self.plan.next_use(piece.value, piece.bank, start) <= end;
                invariants += usize::from(used);
                *entry = (used && invariants <= CARRIED_INVARIANTS).then_some(Held { piece, dirty: false });
            }
        }
        for in_place in [true, false] {
            for &(phi, input) in phis {
                let bank = &registers[phi.bank as usize];
                let full = loop_end.is_some() && bank.iter().flatten().count() >= CARRIED[phi.bank as usize];
                let is_free = |register: &u8| bank[usize::from(*register)].is_none();
                let choice = if in_place {
                    find(&self.registers, input).filter(is_free)
                } else {
                    allocatable(phi.bank).find(is_free)
                };
                if let Some(register) = choice.filter(|_| !full && find(&registers, phi).is_none()) {
                    registers[phi.bank as usize][usize::from(register)] = Some(Held { piece: phi, dirty: true });
                }
            }
        }
        registers
    }

    fn place_of(&mut self, piece: Piece) -> Rm {
        find(&self.registers, piece).map_or_else(|| self.memory_of(piece), Rm::Reg)
    }

    fn moves_to(&mut self, label: u32, passed: &[Value]) -> Vec<Move> {
        let phis = self.phi_pieces(label, passed);
        let wanted = self.arrivals[label as usize].unwrap_or_else(|| self.choose_registers(label, &phis));
        self.arrivals[label as usize] = Some(wanted);
        let start = self.plan.labels[label as usize];
        let mut moves = Vec::new();
        for (bank, register) in BANKS.into_iter().flat_map(|bank| allocatable(bank).map(move |number| (bank, number))) {
            if let Some(Held { piece, dirty: true }) = self.registers[bank as usize][usize::from(register)]
                && piece.value < start
                && self.is_live(piece, start)
                && !wanted[bank as usize].iter().flatten().any(|held| held.piece == piece && held.dirty)
            {
                moves.push(Move { bank, target: self.memory_of(piece), source: Rm::Reg(register) });
            }
            if let Some(held) = wanted[bank as usize][usize::from(register)].filter(|held| held.piece.value < start) {
                moves.push(Move { bank, target: Rm::Reg(register), source: self.place_of(held.piece) });
            }
        }
        let until = self.loop_ends[label as usize].unwrap_or(start);
        for (phi, input) in phis {
            let target = find(&wanted, phi).map_or_else(|| self.slot_until(phi, until), Rm::Reg);
            moves.push(Move { bank: phi.bank, target, source: self.place_of(input) });
        }
        moves.retain(|step| step.target != step.source);
        moves
    }

    fn copy(&mut self, Move { bank, target, mut source }: Move) {
        if !matches!(target, Rm::Reg(_)) && !matches!(source, Rm::Reg(_)) {
            let scratch = Rm::Reg(if bank == Bank::General { RAX } else { SCRATCH });
            self.transfer(bank, scratch, source);
            source = scratch;
        }
        self.transfer(bank, target, source);
    }

    /// Makes all the moves as if at once.
    fn move_all(&mut self, mut moves: Vec<Move>) {
        // A place has one writer, which is ready when no move that is left reads the place.
        let writers: FxHashMap<(Bank, Rm), usize> =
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
                next.inspect(|&freed| readers[freed] -= 1);
            }
        }
        // Only cycles are left. Setting one move's source aside opens its cycle, and that move comes last.
        for last in 0..moves.len() {
            if is_done[last] {
                continue;
            }
            self.copy(Move { target: self.staging, ..moves[last] });
            moves[last].source = self.staging;
            let mut next = overwriter[last];
            while let Some(number) = next.filter(|&number| !is_done[number]) {
                self.copy(moves[number]);
                is_done[number] = true;
                next = overwriter[number];
            }
        }
    }

    pub fn jump(&mut self, label: u32, passed: &[Value]) {
        let moves = self.moves_to(label, passed);
        self.move_all(moves);
        if self.plan.labels[label as usize].0 != self.position.0 + 1 {
            self.asm.jump(Mark(label));
        }
    }

    pub fn jump_if(&mut self, label: u32, sense: bool, args: &[Value]) {
        let condition = self.test(args[0]) ^ u8::from(!sense);
        let moves = self.moves_to(label, &args[1..]);
        if moves.is_empty() {
            return self.asm.jump_if(condition, Mark(label));
        }
        let detour = self.asm.mark();
        self.asm.jump_if(condition, detour);
        self.out_of_line(detour, Mark(label), |generator| generator.move_all(moves));
    }

    pub fn arrive(&mut self, label: u32) {
        self.asm.place(Mark(label));
        self.registers = self.arrivals[label as usize].expect("a label follows a jump to it");
        let function = self.function;
        debug_assert!(matches!(function[self.position].op, Op::Label(_) | Op::Loop(_)));
        for phi in function.phis(self.position) {
            self.offer_other_bank(phi);
        }
    }
}
