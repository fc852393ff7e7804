//! Decides which kind of register each value is computed and wanted in, and lists where it is used.
//!
//! A uniform word can live in a general register, or spread over one vector register, or both. With AVX-512, comparisons
//! answer in mask registers, conditions are wanted there, and the logic between the two stays there.

use super::assembler::{BANKS, Bank, Extension};
use crate::ir::liveness::LoopNest;
use crate::ir::{Binary, Class, Form, Function, Op, Unary, Value};
use crate::numbered::NumberMap;
use std::ops::Range;

/// A value in one bank.
fn key(value: Value, bank: Bank) -> usize {
    BANKS.len() * value.index() + bank as usize
}

/// Which argument of an instruction chooses among the lanes.
fn lane_condition(op: Op) -> Option<usize> {
    match op {
        Op::Select | Op::Bits(_) => Some(0),
        Op::Load(access) if access.form == Form::Masked => Some(1),
        Op::Store(access) if matches!(access.form, Form::Lanes { .. }) => Some(2),
        _ => None,
    }
}

/// The lanes in which `start + steps` is below `limit`.
#[derive(Clone, Copy)]
pub struct RowBounds {
    pub start: Value,
    /// A pattern, and its greatest word.
    pub steps: Value,
    pub furthest: u32,
    pub limit: Value,
}

pub struct Plan<'a> {
    function: &'a Function,
    has_masks: bool,
    /// By value: whether something takes it for a condition, which shows that it is a boolean.
    is_condition: Vec<bool>,
    /// By value: whether a load has it as its lanes' offsets.
    pub is_offsets: Vec<bool>,
    /// The position of each label.
    pub labels: Vec<Value>,
    /// The position of each phi's label.
    pub label_of_phi: NumberMap<Value, Value>,
    /// By value: a phi that a jump passes it to.
    pub phi_fed_by: Vec<Option<Value>>,
    /// By key: whether anything reads it, and the last position that needs it.
    wanted: Vec<bool>,
    last: Vec<Value>,
    /// The positions of all uses, grouped by key, and each key's range that still lies ahead.
    uses: Vec<Value>,
    ahead: Vec<Range<u32>>,
}

impl<'a> Plan<'a> {
    pub fn new(function: &'a Function, extension: Extension) -> Plan<'a> {
        let keys = BANKS.len() * function.insts.len();
        let mut is_condition = vec![false; function.insts.len()];
        let mut is_offsets = is_condition.clone();
        for inst in &function.insts {
            if matches!(inst.op, Op::Load(access) if access.form.has_offsets()) {
                is_offsets[inst.args[1].index()] = true;
            }
            if let Some(number) = lane_condition(inst.op) {
                is_condition[inst.args[number].index()] = true;
            }
        }
        let labels = function.label_positions();
        let mut plan = Plan {
            function,
            has_masks: extension.registers(Bank::Mask) > 0,
            is_condition,
            is_offsets,
            label_of_phi: labels.iter().flat_map(|&label| function.phis(label).map(move |phi| (phi, label))).collect(),
            labels,
            phi_fed_by: vec![None; function.insts.len()],
            wanted: vec![false; keys],
            last: (0..keys).map(|key| Value((key / BANKS.len()) as u32)).collect(),
            uses: Vec::new(),
            ahead: vec![0..0; keys],
        };
        plan.find_wants();
        plan.list_uses();
        plan
    }

    /// Wants flow backwards, so one walk finds them, but for those that go round a loop: these are followed at once.
    fn find_wants(&mut self) {
        let function = self.function;
        let inputs = function.phi_inputs();
        for (&phi, inputs) in &inputs {
            for input in inputs {
                // A loop's phi comes before those of its exit, and matters more.
                let fed = &mut self.phi_fed_by[input.index()];
                *fed = Some(fed.map_or(phi, |other| other.min(phi)));
            }
        }
        let mut wants = Vec::new();
        let mut pending = Vec::new();
        for walked in function.values().rev() {
            pending.push(walked);
            while let Some(position) = pending.pop() {
                let mut want = |value, bank| wants.push((value, bank));
                match function[position].op {
                    Op::Phi if self.is_wanted(position) => {
                        for &input in &inputs[&position] {
                            want(input, self.home(position));
                        }
                    }
                    Op::Jump(_) => {}
                    Op::JumpIf(..) => self.condition_operands(function[position].args[0], &mut want),
                    _ => self.operands(position, &mut want),
                }
                for (value, bank) in wants.drain(..) {
                    let is_new = !std::mem::replace(&mut self.wanted[key(value, bank)], true);
                    if is_new && value >= walked {
                        pending.push(value);
                    }
                }
            }
        }
    }

    fn list_uses(&mut self) {
        let mut all = Vec::with_capacity(self.last.len());
        let mut last = std::mem::take(&mut self.last);
        let mut nest = LoopNest::new(self.function);
        for position in self.function.values() {
            nest.advance(position, self.function[position].op);
            self.operands(position, &mut |value, bank| {
                let key = key(value, bank);
                last[key] = last[key].max(nest.reach(position, value));
                all.push((key, position));
            });
        }
        // A counting sort: each key's range is measured, placed empty, and then filled.
        for &(key, _) in &all {
            self.ahead[key].end += 1;
        }
        let mut start = 0;
        for range in &mut self.ahead {
            let count = range.end;
            *range = start..start;
            start += count;
        }
        self.uses = vec![Value(0); all.len()];
        for (key, position) in all {
            self.uses[self.ahead[key].end as usize] = position;
            self.ahead[key].end += 1;
        }
        self.last = last;
    }

    pub fn wants(&self, value: Value, bank: Bank) -> bool {
        self.wanted[key(value, bank)]
    }

    pub fn is_wanted(&self, value: Value) -> bool {
        BANKS.into_iter().any(|bank| self.wants(value, bank))
    }

    /// Whether the instruction needs code. One that is folded into all its users does not.
    pub fn is_emitted(&self, value: Value) -> bool {
        match self.function[value].op {
            Op::Const(_) | Op::Pattern(_) | Op::Result(_) | Op::Phi | Op::Nop => false,
            Op::Join | Op::Exclusive(_) | Op::Pause => false,
            Op::Store(_) | Op::Load(_) | Op::Prefetch | Op::Call(_) | Op::Suspend | Op::Fork => true,
            Op::Label(_) | Op::Loop(_) | Op::Jump(_) | Op::JumpIf(..) => true,
            _ => self.is_wanted(value),
        }
    }

    pub fn last_use(&self, value: Value, bank: Bank) -> Value {
        self.last[key(value, bank)]
    }

    /// The first use at or after `position`, which never moves back.
    pub fn next_use(&mut self, value: Value, bank: Bank, position: Value) -> Value {
        let Range { start: first, end } = &mut self.ahead[key(value, bank)];
        while first < end && self.uses[*first as usize] < position {
            *first += 1;
        }
        if first < end { self.uses[*first as usize] } else { Value(u32::MAX) }
    }

    /// The bank in which the value is computed.
    pub fn home(&self, value: Value) -> Bank {
        let inst = &self.function[value];
        let only_moves_bits = matches!(
            inst.op,
            Op::Binary(Binary::And | Binary::AndNot | Binary::Or | Binary::Xor) | Op::Select | Op::Phi
        );
        let general = match (inst.class, inst.op) {
            (Class::Pointer, _) => true,
            (Class::Varying, _) | (_, Op::Fma | Op::Binary(Binary::DotHalves)) => false,
            (_, Op::Unary(operation)) => operation.is_for_uniform_words(),
            _ if only_moves_bits => self.wants(value, Bank::General) || self.wants(value, Bank::Mask),
            (_, Op::Binary(operation)) => !operation.is_float(),
            _ => true,
        };
        let is_mask = match inst.op {
            // A mask has only the signs, which is enough if the value is a boolean or nothing else is wanted of it.
            _ if only_moves_bits => {
                self.wants(value, Bank::Mask) && (self.is_condition[value.index()] || !self.wants(value, Bank::Vector))
            }
            Op::Binary(operation) => self.has_masks && operation.compares(),
            _ => false,
        };
        match (general, is_mask) {
            (true, _) => Bank::General,
            (false, true) => Bank::Mask,
            (false, false) => Bank::Vector,
        }
    }

    /// The integer comparison that a uniform condition is, which its user repeats to set the flags.
    pub fn comparison(&self, condition: Value) -> Option<(Binary, Value, Value)> {
        let inst = &self.function[condition];
        match inst.op {
            Op::Binary(operation @ (Binary::Eq | Binary::SGt | Binary::UGt)) => {
                Some((operation, inst.args[0], inst.args[1]))
            }
            _ => None,
        }
    }

    /// The boolean whose lanes are all the bits of a condition, and whether they are inverted.
    pub fn lanes_tested(&self, condition: Value) -> Option<(Value, bool)> {
        let inst = &self.function[condition];
        if inst.op != Op::Bits(0) || self.function.lanes > 32 {
            return None;
        }
        let lanes = &self.function[inst.args[0]];
        let is_inverted = lanes.op == Op::Binary(Binary::Xor) && self.function.constant(lanes.args[1]) == Some(!0);
        Some(if is_inverted { (lanes.args[0], true) } else { (inst.args[0], false) })
    }

    /// Whether a word is plainly below 2^15. One quick instruction multiplies two of those.
    pub fn is_short(&self, value: Value) -> bool {
        const BITS: u32 = 15;
        let inst = &self.function[value];
        let last_constant = inst.args.last().and_then(|&last| self.function.constant(last));
        match (inst.op, last_constant) {
            (Op::Const(bits), _) | (Op::Binary(Binary::And), Some(bits)) => bits >> BITS == 0,
            (Op::Binary(Binary::Shr), Some(count)) => count >= u32::BITS - BITS,
            (op, _) => matches!(op, Op::Unary(Unary::Byte(_))),
        }
    }

    /// With AVX2: what the mask of a masked load compares, if it is a test of bounds. General registers can tell sooner
    /// that all lanes pass.
    pub fn row_bounds(&self, mask: Value) -> Option<RowBounds> {
        let function = self.function;
        let (Op::Binary(Binary::UGt), &[limit, offsets]) = (function[mask].op, &function[mask].args[..]) else {
            return None;
        };
        let (Op::Binary(Binary::Add), &[start, steps]) = (function[offsets].op, &function[offsets].args[..]) else {
            return None;
        };
        let furthest = *function.pattern(steps)?.iter().max()?;
        let are_uniform = [start, limit].iter().all(|&word| function[word].class == Class::Uniform);
        (are_uniform && !self.has_masks).then_some(RowBounds { start, steps, furthest, limit })
    }

    /// An operand of a fused multiply-add, and whether the instruction negates it.
    pub fn signed(&self, operand: Value) -> (Value, bool) {
        let inst = &self.function[operand];
        if inst.op == Op::Unary(Unary::FNeg) { (inst.args[0], true) } else { (operand, false) }
    }

    /// Visits what the code reads that sets the flags for a uniform condition.
    fn condition_operands(&self, condition: Value, visit: &mut impl FnMut(Value, Bank)) {
        match self.comparison(condition) {
            Some((_, a, b)) => {
                visit(a, Bank::General);
                visit(b, Bank::General);
            }
            None => match self.lanes_tested(condition) {
                Some((lanes, _)) => visit(lanes, if self.has_masks { Bank::Mask } else { Bank::Vector }),
                None => visit(condition, Bank::General),
            },
        }
    }

    /// As `operands`, but for the constants that become part of the instruction, and for offsets.
    pub fn operands_in_registers(&self, position: Value, visit: &mut impl FnMut(Value, Bank)) {
        let inst = &self.function[position];
        let constant = |value: Value| self.function.constant(value);
        let unread = match inst.op {
            Op::Binary(Binary::Shl | Binary::Shr | Binary::Sar) => {
                Some(inst.args[1]).filter(|&it| constant(it).is_some())
            }
            Op::Select => Some(inst.args[2]).filter(|&it| constant(it) == Some(0)),
            Op::Load(_) | Op::Store(_) => inst.args.get(1).copied(),
            _ => None,
        };
        self.operands(position, &mut |value, bank| {
            let is_immediate = bank == Bank::General && constant(value).is_some();
            if Some(value) != unread && !is_immediate {
                visit(value, bank);
            }
        });
    }

    /// Visits what the code for an instruction reads.
    fn operands(&self, position: Value, visit: &mut impl FnMut(Value, Bank)) {
        if !self.is_emitted(position) {
            return;
        }
        let inst = &self.function[position];
        let home = self.home(position);
        let mut rest = &inst.args[..];
        if matches!(inst.op, Op::JumpIf(..)) || inst.op == Op::Select && home == Bank::General {
            self.condition_operands(rest[0], visit);
            rest = &rest[1..];
        }
        let general_count = match inst.op {
            Op::Jump(label) | Op::JumpIf(label, _) => {
                let passed = self.function.phis(self.labels[label as usize]).zip(rest);
                for (phi, &input) in passed.filter(|&(phi, _)| self.is_wanted(phi)) {
                    visit(input, self.home(phi));
                }
                return;
            }
            Op::Fma => {
                for &operand in rest {
                    visit(self.signed(operand).0, Bank::Vector);
                }
                return;
            }
            Op::Extract => {
                visit(rest[0], Bank::Vector);
                return visit(rest[1], Bank::General);
            }
            Op::Load(access)
                if access.form == Form::Masked
                    && let Some(bounds) = self.row_bounds(rest[1]) =>
            {
                for value in [rest[0], bounds.start, bounds.limit] {
                    visit(value, Bank::General);
                }
                return;
            }
            Op::Bits(_) | Op::Call(_) => 0,
            Op::Store(access) if matches!(access.form, Form::Scalar | Form::Total) => rest.len(),
            Op::Load(_) | Op::Store(_) => 1,
            _ if home == Bank::General => rest.len(),
            _ => 0,
        };
        let takes_masks = home == Bank::Mask && !matches!(inst.op, Op::Binary(operation) if operation.compares());
        let condition = lane_condition(inst.op).filter(|_| self.has_masks);
        for (number, &value) in rest.iter().enumerate() {
            if number < general_count {
                visit(value, Bank::General);
            } else if takes_masks || condition == Some(number) {
                visit(value, Bank::Mask);
            } else {
                visit(value, Bank::Vector);
            }
        }
    }
}
