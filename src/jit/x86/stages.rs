//! Runs strands stage by stage: see `cuts`.
//!
//! Each stage is a loop over the strands that *wait* for it, which are the bits of a word in the frame. A strand leaves
//! a stage with all its values in its own places in the frame, and with its bit set for the stage that it goes on to.

use super::assembler::Width::{Quad, Word};
use super::assembler::*;
use super::holdings::Registers;
use super::spills::STRAND_STEP;
use super::{FRAME, Generator, STRAND, in_frame};
use crate::ir::{Function, Op, Value};
use std::ops::Range;

#[derive(Default)]
pub struct Stages {
    /// Of each stage, and then the position of the `Join`.
    starts: Vec<Value>,
    /// Where in the frame their words are: the strands that the present stage has yet to finish, all that it runs, and
    /// for each stage those that wait for it.
    words: u32,
    /// By stage, and for the `Join`: where it looks for waiting strands.
    entries: Vec<Mark>,
    /// By stage: whether it simply runs the strands that the one before it ran.
    inherits: Vec<bool>,
    present: Option<Stage>,
}

#[derive(Clone, Copy)]
struct Stage {
    number: usize,
    /// Where a strand enters it, with `RAX` for those that are left.
    top: Mark,
    /// Where a strand that has left makes way for the next.
    latch: Mark,
    /// What the registers hold at both.
    registers: Registers,
}

impl Stages {
    pub fn new(function: &Function, labels: &[Value], mut starts: Vec<Value>, words: u32, asm: &mut Assembler) -> Self {
        if starts.is_empty() {
            return Stages { words, ..Stages::default() };
        }
        starts.push(function.forked().end);
        let mut inherits = vec![false];
        for stage in starts.windows(2) {
            let within = Value(stage[0].0 + 1)..stage[1];
            let leaves = |position: u32| {
                let edge = function[Value(position)].edge();
                edge.is_some_and(|(label, _)| !within.contains(&labels[label as usize]))
            };
            let is_jumped_to = matches!(function[stage[1]].op, Op::Label(_) | Op::Loop(_));
            inherits.push(!is_jumped_to && !(stage[0].0..stage[1].0).any(leaves));
        }
        Stages { entries: starts.iter().map(|_| asm.mark()).collect(), starts, words, inherits, present: None }
    }

    pub fn exist(&self) -> bool {
        !self.starts.is_empty()
    }

    /// Where their words in the frame end.
    pub fn end_of_words(&self) -> u32 {
        self.word(2 + self.starts.len())
    }

    fn word(&self, number: usize) -> u32 {
        self.words + 4 * number as u32
    }

    fn unfinished(&self) -> Address {
        in_frame(self.word(0))
    }

    fn running(&self) -> Address {
        in_frame(self.word(1))
    }

    fn waiting_for(&self, stage: usize) -> Address {
        in_frame(self.word(2 + stage))
    }

    /// The number of the stage that starts here.
    pub fn starting_at(&self, position: Value) -> Option<usize> {
        self.starts.binary_search(&position).ok()
    }

    /// Whether the code from one position through another is in one stage, or in none.
    pub fn has_no_cut(&self, first: Value, last: Value) -> bool {
        let stage = |position: Value| self.starts.partition_point(|&start| start <= position);
        stage(first) == stage(last)
    }

    /// Whether each strand needs a place of its own for a value that is kept through these positions.
    pub fn is_crossed_by(&self, kept: Range<Value>) -> bool {
        let next = self.starts.partition_point(|&start| start <= kept.start);
        next > 0 && self.starts.get(next).is_some_and(|&start| start < kept.end)
    }
}

impl Generator<'_> {
    pub fn fork(&mut self, count: Value) {
        let count = self.general_operand(count);
        self.asm.load(Word, RCX, count);
        self.unlock();
        self.evict_all_but(&[]);
        self.asm.load_immediate(RAX, 0);
        for stage in (1..self.stages.starts.len()).filter(|&stage| !self.stages.inherits[stage]) {
            self.asm.store_bytes(4, self.stages.waiting_for(stage), RAX);
        }
        self.asm.load_immediate(RAX, 1);
        self.asm.shift_by(Shift::Left, RAX, RCX);
        self.asm.alu_immediate(Word, Alu::Sub, RAX, 1);
        self.asm.store_bytes(4, self.stages.running(), RAX);
        self.begin_stage(0);
        if self.plan.is_wanted(self.position) {
            let number = self.define(self.position, 0);
            self.asm.count_trailing_zeros(number, RAX);
        }
    }

    /// Ends the present stage and begins the next, if one starts at the present position.
    pub fn pass_cut(&mut self) {
        let Some(stage) = self.stages.present else { return };
        let next = stage.number + 1;
        if self.stages.starts[next] != self.position {
            return;
        }
        let last = self.function[Value(self.position.0 - 1)].op;
        if !matches!(last, Op::Jump(_)) {
            self.spill_for_next_stage();
            self.leave_for(next);
        }
        self.asm.place(stage.latch);
        self.asm.load(Word, RAX, self.stages.unfinished());
        self.asm.clear_lowest_bit(RAX);
        self.asm.jump_if(Condition::NOT_EQUAL, stage.top);
        if let Op::Jump(label) = last
            && let Some(header) = self.stage_of(label).filter(|&header| header < next)
        {
            self.asm.compare_immediate(self.stages.waiting_for(header), 0);
            self.asm.jump_if(Condition::NOT_EQUAL, self.stages.entries[header]);
        }
        self.enter_stage(next);
    }

    /// The stage that starts at a label.
    pub fn stage_of(&self, label: u32) -> Option<usize> {
        self.stages.starting_at(self.plan.labels[label as usize])
    }

    fn enter_stage(&mut self, number: usize) {
        self.asm.place(self.stages.entries[number]);
        self.registers.become_like(&Registers::default());
        let join = self.stages.starts.len() - 1;
        if number == join {
            self.stages.present = None;
            return;
        }
        if self.stages.inherits[number] {
            self.asm.load(Word, RAX, self.stages.running());
        } else {
            let waiting = self.stages.waiting_for(number);
            let skipping = (number + 1..join).find(|&later| !self.stages.inherits[later]).unwrap_or(join);
            self.asm.load(Word, RAX, waiting);
            self.asm.compare_immediate(RAX, 0);
            self.asm.jump_if(Condition::EQUAL, self.stages.entries[skipping]);
            self.asm.alu_immediate(Word, Alu::And, waiting, 0);
            self.asm.store_bytes(4, self.stages.running(), RAX);
        }
        self.begin_stage(number);
    }

    /// `RAX` has its strands.
    fn begin_stage(&mut self, number: usize) {
        let [fork, start, end] = [0, number, number + 1].map(|stage| self.stages.starts[stage]);
        let mut registers = Registers::default();
        self.hold_invariants(&mut registers, start..end, fork);
        self.restore(registers);
        self.registers.become_like(&registers);
        let stage = Stage { number, top: self.asm.mark(), latch: self.asm.mark(), registers };
        self.stages.present = Some(stage);
        self.asm.place(stage.top);
        self.asm.store_bytes(4, self.stages.unfinished(), RAX);
        self.asm.count_trailing_zeros(RCX, RAX);
        self.asm.shift(Word, Shift::Left, RCX, STRAND_STEP.ilog2() as u8);
        self.asm.load_address(STRAND, Address::at(FRAME, 0).indexed(RCX, 1));
    }

    /// Loads what the registers lack of these invariants. The allocator's own picture of them stays as it is.
    fn restore(&mut self, wanted: Registers) {
        for bank in BANKS {
            for (register, held) in wanted.held(bank) {
                if self.registers.get(bank, register).is_none_or(|present| present.piece != held.piece) {
                    let source = self.memory_of(held.piece);
                    self.transfer(bank, Operand::Register(register), source);
                }
            }
        }
    }

    /// Has the strand, whose values are in the frame, wait for a stage. The latch must come next.
    fn leave_for(&mut self, target: usize) {
        let Some(stage) = self.stages.present else { unreachable!("only a strand leaves a stage") };
        let is_join = target + 1 == self.stages.starts.len();
        if !self.stages.inherits[target] && !is_join {
            self.asm.lowest_bit(RAX, self.stages.unfinished());
            self.asm.add_to_memory(Word, self.stages.waiting_for(target), RAX);
        }
        self.restore(stage.registers);
    }

    /// The rest of a jump to the start of a stage, once its moves are made.
    pub fn jump_to_stage(&mut self, target: usize) {
        self.leave_for(target);
        let Some(stage) = self.stages.present else { return };
        let is_before_latch = self.stages.starts[stage.number + 1].0 == self.position.0 + 1;
        if !(is_before_latch && matches!(self.function[self.position].op, Op::Jump(_))) {
            self.asm.jump(stage.latch);
        }
    }

    /// Adds to a register how far the present strand's locals are from the first one's.
    pub fn add_offset_of_locals(&mut self, register: Gpr) {
        if self.stages.present.is_some() && self.function.can_overlap_strands() {
            self.asm.load(Quad, RAX, STRAND);
            self.asm.alu(Quad, Alu::Sub, RAX, FRAME);
            self.asm.load_immediate(RCX, self.function.local_bytes / STRAND_STEP);
            self.asm.multiply(RAX, RCX);
            self.asm.alu(Quad, Alu::Add, register, RAX);
        }
    }
}
