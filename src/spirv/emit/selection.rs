//! Two-way selections: one arm where a constant decides, a real branch where all lanes agree, and both arms under
//! masks where they may not.

use super::Emitter;
use super::frames::Role;
use crate::ir::{Bool, Label, Value, Var, Word};
use crate::spirv::family::Family;
use crate::spirv::functions::Merge;
use crate::spirv::lifetimes::End;
use crate::spirv::module::Instruction;
use crate::spirv::{Result, ShaderStage};
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;

/// An arm of at most this many instructions runs even when no lane wants it: that is cheaper than a branch.
const CHEAP_ARM: usize = 24;

/// An `OpBranchConditional`.
#[derive(Clone, Copy)]
pub struct Branch {
    /// The block that it ends.
    pub from: u32,
    pub condition_id: u32,
    pub condition: Bool,
    pub if_true: u32,
    pub if_false: u32,
}

/// One way of a divergent selection.
#[derive(Clone, Copy)]
struct Arm {
    /// The block that branches, the arm's first one, and the one where the arms meet.
    from: u32,
    first: u32,
    merge: u32,
    condition: Bool,
    cost: Cost,
}

#[derive(Clone, Copy, PartialEq)]
enum Cost {
    /// Short, safe under an empty mask, and all its lanes reach the merge block.
    Plain,
    /// The same, but its lanes go elsewhere.
    Leaving,
    /// Worth a jump over it when it has no lanes.
    High,
}

/// How one arm of a divergent selection ends.
struct ArmEnd {
    /// The lanes that reach the merge block, unless none ever does.
    arrivals: Option<Bool>,
    /// What those lanes have in the slots that the arm wrote.
    written: FxHashMap<Var, Value>,
    /// Whether some of its lanes wait at a frame further out.
    leaks: bool,
}

impl ArmEnd {
    /// What a variable holds in the lanes that reach the merge block.
    fn value_of(&self, var: Var) -> Value {
        self.written.get(&var).copied().unwrap_or_else(|| var.get())
    }
}

/// Gives each slot that an arm wrote the value that is right for the lanes of both.
fn merge_arms(condition: Bool, if_true: &ArmEnd, if_false: &ArmEnd) {
    let mut written: Vec<Var> = if_true.written.keys().chain(if_false.written.keys()).copied().collect();
    written.sort();
    written.dedup();
    for var in written {
        var.set(match (if_true.arrivals, if_false.arrivals) {
            (Some(_), Some(_)) => condition.select(if_true.value_of(var), if_false.value_of(var)),
            (Some(_), None) => if_true.value_of(var),
            (None, _) => if_false.value_of(var),
        });
    }
}

impl Emitter<'_> {
    pub fn branch(&self, from: u32, operands: &[u32]) -> Result<Branch> {
        let condition = self.word(operands[0])?;
        Ok(Branch { from, condition_id: operands[0], condition, if_true: operands[1], if_false: operands[2] })
    }

    /// Tells whether the merge block is reached.
    pub fn selection(&mut self, branch: Branch, merge: u32) -> Result<bool> {
        let Branch { from, condition, if_true, if_false, .. } = branch;
        if !condition.is_uniform() {
            return self.divergent_selection(branch, merge);
        }
        if let Some(bits) = condition.constant() {
            self.note_decision(branch.condition_id, [if_true, if_false])?;
            self.open(Role::Certain, merge);
            self.run_edge(from, if bits != 0 { if_true } else { if_false })?;
        } else {
            self.open(Role::Choice, merge);
            let otherwise = Label::ahead();
            otherwise.jump_if_none(condition);
            self.run_edge(from, if_true)?;
            otherwise.bind();
            self.run_edge(from, if_false)?;
        }
        self.retire(End::Construct(from));
        Ok(self.close())
    }

    fn run_edge(&mut self, from: u32, to: u32) -> Result<()> {
        self.pass_to(from, to)?;
        self.run(to)
    }

    fn divergent_selection(&mut self, branch: Branch, merge: u32) -> Result<bool> {
        let entering = self.mask();
        let arm = |first: u32, condition: Bool| -> Result<Arm> {
            Ok(Arm { from: branch.from, first, merge, condition, cost: self.cost_of_arm(first, merge)? })
        };
        let mut first = arm(branch.if_true, branch.condition)?;
        let mut second = arm(branch.if_false, !branch.condition)?;
        if (first.cost, second.cost) == (Cost::High, Cost::Plain) {
            (first, second) = (second, first);
        }
        let first_end = self.run_arm(first, entering)?;
        // Where only the first arm has lanes, nothing is left to merge either.
        let end = Label::ahead();
        if (first.cost, second.cost) == (Cost::Plain, Cost::High) {
            self.jump_with(&first_end, end, entering & second.condition);
        }
        let second_end = self.run_arm(second, entering)?;
        merge_arms(first.condition, &first_end, &second_end);
        self.retire(End::Construct(branch.from));

        let arrivals = first_end.arrivals.into_iter().chain(second_end.arrivals).reduce(|a, b| a | b);
        let leaks = first_end.leaks || second_end.leaks;
        self.mask.set(arrivals.unwrap_or(false.into()));
        end.bind();
        if !leaks {
            self.mask.set(entering);
        }
        Ok(self.go_on(arrivals.is_some(), leaks))
    }

    /// Jumps with what an arm has left in the slots and the mask, unless there are `others` to run.
    fn jump_with(&self, arm: &ArmEnd, target: Label, others: Bool) {
        let mut written: Vec<(Var, Value)> = arm.written.iter().map(|(&var, &value)| (var, value)).collect();
        written.sort();
        let before: Vec<(Var, Value)> = written.into_iter().map(|(var, value)| (var, var.replace(value))).collect();
        self.mask.set(arm.arrivals.unwrap_or(false.into()));
        target.jump_if_none(others);
        for (var, value) in before {
            var.set(value);
        }
    }

    /// Emits one arm, and then undoes its writes to slots, so that the other starts from the same values.
    fn run_arm(&mut self, arm: Arm, entering: Bool) -> Result<ArmEnd> {
        self.mask.set(entering & arm.condition);
        self.open(Role::Arm, arm.merge);
        if arm.cost == Cost::High {
            self.skip_if_empty();
        }
        self.run_edge(arm.from, arm.first)?;
        let frame = self.rejoin();

        let mut written = FxHashMap::default();
        for (var, old) in frame.start.changes() {
            if self.slots.is_active_half(var) {
                let new = var.replace(old);
                if frame.has_arrivals {
                    written.insert(var, new);
                }
            }
        }
        Ok(ArmEnd { arrivals: frame.has_arrivals.then(|| self.mask()), written, leaks: frame.leaks })
    }

    fn cost_of_arm(&self, first: u32, merge: u32) -> Result<Cost> {
        let module = &self.shader.module;
        let block = self.shader.functions.block(first)?;
        let cost_of_going_to = |target: u32| match self.frames.ended_by(target) {
            _ if target == merge => Cost::Plain,
            Some(_) => Cost::Leaving,
            None => Cost::High,
        };
        if cost_of_going_to(first) != Cost::High {
            return Ok(cost_of_going_to(first));
        }
        let body = &module.instructions[block.body.clone()];
        let is_loop = matches!(block.merge, Merge::Loop { .. });
        if body.len() > CHEAP_ARM || is_loop || !body.iter().all(|instruction| self.is_harmless(instruction)) {
            return Ok(Cost::High);
        }
        let terminator = &module.instructions[block.terminator];
        Ok(match terminator.op {
            Op::Branch => cost_of_going_to(module.operands(terminator)[0]),
            Op::BranchConditional | Op::Switch => Cost::High,
            _ => Cost::Leaving,
        })
    }

    /// Whether an instruction may run under an empty mask.
    fn is_harmless(&self, instruction: &Instruction) -> bool {
        use StorageClass::{Function, Input, Output, Private, PushConstant};
        match instruction.op {
            Op::Line | Op::NoLine | Op::CopyObject => true,
            Op::Load | Op::Store | Op::AccessChain => {
                let pointer = self.shader.module.operands(instruction)[0];
                match self.shader.class_of(pointer) {
                    Some(Function | Private | PushConstant) => true,
                    // Other stages keep theirs in memory.
                    Some(Input | Output) => self.shader.stage == ShaderStage::Fragment,
                    _ => false,
                }
            }
            op => Family::of(op).is_some_and(Family::is_arithmetic),
        }
    }
}
