//! Blocks, calls, phis and selections, with real jumps where all running lanes agree and masks where they may not.

use super::frames::{NO_BLOCK, Role};
use super::{Call, Emitter, Object, Words};
use crate::ir::{self, Bool, Label, Value, Var, Word};
use crate::spirv::functions::{Block, Merge};
use crate::spirv::lifetimes::{End, Holder};
use crate::spirv::{Result, refuse};
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;

/// SPIR-V allows 1,023 levels in each function. This bounds them and the calls together.
const MAX_DEPTH: usize = 1 << 14;
const STACK_FOR_ONE_LEVEL: usize = 128 << 10;
const MORE_STACK: usize = 2 << 20;
/// An arm of at most this many instructions runs even when no lane wants it: that is cheaper than a branch.
const CHEAP_ARM: usize = 24;

impl<'a> Emitter<'a> {
    pub fn run_entry(&mut self) -> Result<()> {
        self.open(Role::Exit, NO_BLOCK);
        self.inline(self.shader.entry, &[])?;
        self.rejoin();
        Ok(())
    }

    pub fn call(&mut self, call: Call) -> Result<Object> {
        let (outer, function) = (self.call_path, call.args[0]);
        self.call_path = outer.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(call.id.into());
        self.inline(function, &call.args[1..])?;
        self.call_path = outer;
        Ok(self.take_returned(function, self.shader.words_of(call.ty)?).collect())
    }

    fn inline(&mut self, id: u32, arguments: &[u32]) -> Result<()> {
        let function = self.shader.functions.function(id)?;
        if !self.calling.insert(id) || arguments.len() != function.parameters.len() {
            refuse!("the call of %{id} is recursive, or has the wrong number of arguments");
        }
        for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
            self.objects.insert(parameter, self.object(argument)?);
        }
        self.open(Role::Function(id), NO_BLOCK);
        self.run(function.entry, false)?;
        self.retire(End::Function(id));
        self.close();
        self.calling.remove(&id);
        Ok(())
    }

    /// Emits blocks until all lanes have gone to the targets of frames. `as_body` enters a loop's header as a plain block.
    pub fn run(&mut self, first: u32, as_body: bool) -> Result<()> {
        // The trial emission recurses on the application's thread, whose stack may be small.
        stacker::maybe_grow(STACK_FOR_ONE_LEVEL, MORE_STACK, || self.run_blocks(first, as_body))
    }

    fn run_blocks(&mut self, first: u32, as_body: bool) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            refuse!("control flow and calls nest more than {MAX_DEPTH} deep");
        }
        let (mut next, mut count) = (Some(first), 0);
        while let Some(label) = next.filter(|_| ir::reachable()) {
            let (block, as_body) = (self.shader.functions.block(label)?, as_body && count == 0);
            count += 1;
            if count > self.shader.functions.block_count() + 1 {
                refuse!("blocks form a cycle that is not a structured loop");
            }
            next = match (self.frame_for(label), block.merge) {
                (Some(frame), _) if !as_body => {
                    self.leave(frame, true.into());
                    None
                }
                (_, Merge::Loop { merge, continuation }) if !as_body => {
                    self.run_loop(label, merge, continuation)?.then_some(merge)
                }
                _ => self.run_block(label, block)?,
            };
        }
        self.depth -= 1;
        Ok(())
    }

    /// Returns the block that follows, if any lanes go straight on.
    fn run_block(&mut self, label: u32, block: &Block) -> Result<Option<u32>> {
        for number in block.body.clone() {
            self.instruction(number)?;
            if !ir::reachable() {
                return Ok(None);
            }
        }
        let Call { op, args, .. } = self.step(block.terminator)?;
        let frame = match (op, block.merge) {
            (Op::Branch, _) => return self.pass_to(label, args[0], true.into()).map(|()| Some(args[0])),
            (Op::BranchConditional, Merge::Selection(merge)) => {
                return Ok(self.selection(label, args, merge)?.then_some(merge));
            }
            (Op::BranchConditional, _) => return self.conditional_exit(label, args),
            (Op::Switch, Merge::Selection(merge)) => return Ok(self.switch(label, args, merge)?.then_some(merge)),
            (Op::Switch, _) => refuse!("it has no OpSelectionMerge"),
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.discarded.set(self.discarded.get::<Bool>() | self.mask());
                0
            }
            _ => self.function_frame(),
        };
        if let (Op::ReturnValue, Role::Function(function)) = (op, self.frames[frame].role) {
            self.write_result(Holder::Returned(function), &self.words(args[0])?);
        }
        self.leave(frame, true.into());
        Ok(None)
    }

    fn phis(&self, block: u32) -> Result<impl Iterator<Item = (u32, &'a [u32])> + use<'a>> {
        let module = &*self.shader.module;
        let body = &module.instructions[self.shader.functions.block(block)?.body.clone()];
        let leading = body
            .iter()
            .take_while(|instruction| matches!(instruction.op, Op::Phi | Op::Line | Op::NoLine | Op::ExtInst));
        Ok(leading.filter(|instruction| instruction.op == Op::Phi).map(|phi| (phi.id, module.operands(phi))))
    }

    /// Gives the phis of `to` their values, in the running lanes for which `condition` holds.
    pub fn pass_to(&mut self, from: u32, to: u32, condition: Bool) -> Result<()> {
        let mut values: Vec<(u32, Words)> = Vec::new();
        for (phi, pairs) in self.phis(to)? {
            let Some(pair) = pairs.chunks_exact(2).find(|pair| pair[1] == from) else {
                refuse!("OpPhi %{phi} has no value for %{from}")
            };
            values.push((phi, self.words(pair[0])?));
        }
        let mask = self.mask();
        self.mask.set(mask & condition);
        for (phi, words) in values {
            self.write_result(Holder::Incoming(phi), &words);
        }
        self.mask.set(mask);
        Ok(())
    }

    pub fn enter_phi(&mut self, call: Call) -> Result<()> {
        let slots = self.slots_of(Holder::Incoming(call.id));
        if slots.len() != self.ty(call.ty)?.words as usize {
            refuse!("it has no value of its type here");
        }
        self.define(call.id, slots.iter().map(|slot| slot.get()).collect())
    }

    /// Notes that constants decide whether the innermost loop goes on, if one of `targets` leaves it.
    fn note_decision(&mut self, condition: u32, targets: &[u32]) -> Result<()> {
        let (shader, literal) = (self.shader, self.shader.constants.contains_key(&condition));
        if self.loop_depth == 0 {
            return Ok(());
        }
        let innermost = self.frames.iter_mut().rfind(|frame| matches!(frame.role, Role::Loop { .. }));
        let frame = innermost.expect("each level of loops has a frame");
        for &target in targets {
            let last = &shader.module.instructions[shader.functions.block(target)?.terminator];
            let leaves =
                target == frame.target || last.op == Op::Branch && shader.module.operands(last)[0] == frame.target;
            if let Role::Loop { decided, .. } = &mut frame.role {
                *decided |= leaves && !literal;
            }
        }
        Ok(())
    }

    /// A conditional branch without a merge: at least one way leads out of a construct.
    fn conditional_exit(&mut self, label: u32, args: &[u32]) -> Result<Option<u32>> {
        let condition: Bool = self.word(args[0])?;
        if condition.constant().is_some() || args[1] == args[2] {
            self.note_decision(args[0], &args[1..3])?;
            let target = args[if condition.constant() == Some(0) { 2 } else { 1 }];
            return self.pass_to(label, target, true.into()).map(|()| Some(target));
        }
        let frames = [args[1], args[2]].map(|target| self.frame_for(target).unwrap_or(usize::MAX));
        let (exit, rest, condition) =
            if frames[0] < frames[1] { (args[1], args[2], condition) } else { (args[2], args[1], !condition) };
        let Some(frame) = self.frame_for(exit) else { refuse!("it has no OpSelectionMerge") };
        self.pass_to(label, exit, condition)?;
        self.leave(frame, condition);
        self.pass_to(label, rest, true.into()).map(|()| Some(rest))
    }

    fn run_edge(&mut self, from: u32, to: u32) -> Result<()> {
        self.pass_to(from, to, true.into())?;
        self.run(to, false)
    }

    fn selection(&mut self, label: u32, args: &[u32], merge: u32) -> Result<bool> {
        let condition: Bool = self.word(args[0])?;
        if !condition.is_uniform() {
            return self.divergent_selection(label, condition, [args[1], args[2]], merge);
        }
        if let Some(bits) = condition.constant() {
            self.note_decision(args[0], &args[1..3])?;
            self.open(Role::Certain, merge);
            self.run_edge(label, args[if bits != 0 { 1 } else { 2 }])?;
        } else {
            self.open(Role::Choice, merge);
            let otherwise = Label::ahead();
            otherwise.jump_if_none(condition);
            self.run_edge(label, args[1])?;
            otherwise.bind();
            self.run_edge(label, args[2])?;
        }
        self.retire(End::Construct(label));
        Ok(self.close())
    }

    fn divergent_selection(&mut self, label: u32, condition: Bool, arms: [u32; 2], merge: u32) -> Result<bool> {
        let (mask, mut remaining, mut leaks) = (self.mask(), Bool::from(false), false);
        let mut results: [Option<FxHashMap<Var, Value>>; 2] = [None, None];
        for (side, arm) in arms.into_iter().enumerate() {
            self.mask.set(mask & if side == 0 { condition } else { !condition });
            self.open(Role::Arm, merge);
            if !self.is_cheap(arm, merge)? {
                self.skip_if_empty();
            }
            self.run_edge(label, arm)?;
            let frame = self.rejoin();
            // The other arm starts from the same values.
            let written = frame
                .start
                .changes()
                .into_iter()
                .filter(|(var, _)| self.twins.get(var).is_some_and(|slot| slot.active == *var));
            let values = written.map(|(var, old)| (var, var.replace(old))).collect();
            if frame.has_arrivals {
                (results[side], remaining) = (Some(values), remaining | self.mask());
            }
            leaks |= frame.leaks;
        }
        let mut written: Vec<Var> = results.iter().flatten().flat_map(|values| values.keys().copied()).collect();
        written.sort();
        written.dedup();
        for var in written {
            match results
                .each_ref()
                .map(|side| side.as_ref().map(|values| values.get(&var).copied().unwrap_or(var.get())))
            {
                [Some(if_true), Some(if_false)] => var.set(condition.select(if_true, if_false)),
                [only, other] => var.set(only.or(other).expect("one side wrote it")),
            }
        }
        self.retire(End::Construct(label));
        self.mask.set(if leaks { remaining } else { mask });
        Ok(self.go_on(results.iter().any(Option::is_some), leaks))
    }

    /// Whether an arm is short, and safe under an empty mask.
    fn is_cheap(&self, arm: u32, merge: u32) -> Result<bool> {
        let (module, block) = (&self.shader.module, self.shader.functions.block(arm)?);
        let last = &module.instructions[block.terminator];
        let ends = match last.op {
            Op::Branch => module.operands(last)[0] == merge || self.frame_for(module.operands(last)[0]).is_some(),
            op => !matches!(op, Op::BranchConditional | Op::Switch),
        };
        let is_harmless = |instruction: &crate::spirv::module::Instruction| match instruction.op {
            Op::Load | Op::Store | Op::AccessChain => {
                let pointer =
                    self.shader.type_of(module.operands(instruction)[0]).and_then(|ty| self.shader.types.pointer(ty));
                matches!(pointer, Ok((StorageClass::Function | StorageClass::Private | StorageClass::PushConstant, _)))
            }
            Op::Line | Op::NoLine => true,
            op => {
                (Op::VectorExtractDynamic as u32..=Op::Transpose as u32).contains(&(op as u32))
                    || (Op::ConvertFToU as u32..=Op::BitCount as u32).contains(&(op as u32))
            }
        };
        let is_short = block.body.len() <= CHEAP_ARM && !matches!(block.merge, Merge::Loop { .. });
        Ok(self.frame_for(arm).is_some()
            || is_short && ends && module.instructions[block.body.clone()].iter().all(is_harmless))
    }
}
