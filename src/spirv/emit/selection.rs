//! Two-way selections: one arm where a constant decides, a real branch where all lanes agree, and both arms under
//! masks where they may not.

use super::Emitter;
use super::frames::Role;
use crate::ir::{Bool, Label, Value, Var, Word};
use crate::spirv::Result;
use crate::spirv::family::Family;
use crate::spirv::functions::Merge;
use crate::spirv::lifetimes::End;
use crate::spirv::module::Instruction;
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
        let if_true = self.run_arm(entering & branch.condition, branch.from, branch.if_true, merge)?;
        let if_false = self.run_arm(entering & !branch.condition, branch.from, branch.if_false, merge)?;
        let arrivals = if_true.arrivals.into_iter().chain(if_false.arrivals).reduce(|a, b| a | b);
        merge_arms(branch.condition, &if_true, &if_false);
        self.retire(End::Construct(branch.from));

        let leaks = if_true.leaks || if_false.leaks;
        self.mask.set(if leaks { arrivals.unwrap_or(false.into()) } else { entering });
        Ok(self.go_on(arrivals.is_some(), leaks))
    }

    /// Emits one arm for `lanes`, and then undoes its writes to slots, so that the other starts from the same values.
    fn run_arm(&mut self, lanes: Bool, from: u32, arm: u32, merge: u32) -> Result<ArmEnd> {
        self.mask.set(lanes);
        self.open(Role::Arm, merge);
        if !self.is_cheap(arm, merge)? {
            self.skip_if_empty();
        }
        self.run_edge(from, arm)?;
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

    /// Whether an arm is short, and safe under an empty mask.
    fn is_cheap(&self, arm: u32, merge: u32) -> Result<bool> {
        let module = &self.shader.module;
        let block = self.shader.functions.block(arm)?;
        if self.frames.ended_by(arm).is_some() {
            return Ok(true);
        }
        if block.body.len() > CHEAP_ARM || matches!(block.merge, Merge::Loop { .. }) {
            return Ok(false);
        }
        let terminator = &module.instructions[block.terminator];
        let is_only_block = match terminator.op {
            Op::Branch => {
                let target = module.operands(terminator)[0];
                target == merge || self.frames.ended_by(target).is_some()
            }
            Op::BranchConditional | Op::Switch => false,
            _ => true,
        };
        let body = &module.instructions[block.body.clone()];
        Ok(is_only_block && body.iter().all(|instruction| self.is_harmless(instruction)))
    }

    /// Whether an instruction may run under an empty mask.
    fn is_harmless(&self, instruction: &Instruction) -> bool {
        use StorageClass::{Function, Private, PushConstant};
        match instruction.op {
            Op::Line | Op::NoLine | Op::CopyObject => true,
            Op::Load | Op::Store | Op::AccessChain => {
                let pointer = self.shader.module.operands(instruction)[0];
                matches!(self.shader.class_of(pointer), Some(Function | Private | PushConstant))
            }
            op => Family::of(op).is_some_and(Family::is_arithmetic),
        }
    }
}
