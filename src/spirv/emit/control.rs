//! Structured control flow, with real jumps where all running lanes agree and masks where they may not.
//!
//! Each construct is a frame with a target block. Lanes that head for a target while others still have work to do
//! are parked at its frame, and join in again when the frame ends. The mask is never empty, except in an arm that
//! touches no memory.

use super::pointer::Place;
use super::{Call, Emitter, Object, Words};
use crate::ir::{self, Bool, Checkpoint, Int, Label, Value, Var, Word};
use crate::spirv::functions::{Block, Merge};
use crate::spirv::{Result, refuse};
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_DEPTH: usize = 256;
const STACK_FOR_ONE_LEVEL: usize = 128 << 10;
const MORE_STACK: usize = 2 << 20;
/// An arm of at most this many instructions runs even when no lane wants it: that is cheaper than a branch.
const CHEAP_ARM: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Where discarded lanes go.
    Exit,
    Function(u32),
    /// One side of a branch on which lanes differ. The other side's lanes wait meanwhile.
    Arm,
    /// The target of a branch that is decided at run time.
    Choice,
    /// The target of a branch that is decided by constants, or a part of a loop.
    Certain,
    Loop {
        unrolled: bool,
        decided: bool,
    },
}

pub struct Frame {
    pub role: Role,
    pub target: u32,
    pub label: Label,
    start: Checkpoint,
    pub entry_mask: Bool,
    pub has_parked: bool,
    has_arrivals: bool,
    /// Whether lanes that entered have been parked at a frame further out.
    leaks: bool,
}

impl Frame {
    pub fn holds_lanes(&self) -> bool {
        self.has_parked || self.role == Role::Arm
    }
}

impl<'a> Emitter<'a> {
    pub fn open(&mut self, role: Role, target: u32) {
        if self.parked.len() == self.frames.len() {
            self.parked.push(Var::zero());
        }
        let (label, start, entry_mask) = (Label::ahead(), Checkpoint::now(), self.mask());
        self.frames.push(Frame {
            role,
            target,
            label,
            start,
            entry_mask,
            has_parked: false,
            has_arrivals: false,
            leaks: false,
        });
    }

    /// Ends the innermost frame. Its lanes run again.
    fn rejoin(&mut self) -> Frame {
        let frame = self.frames.pop().expect("frames are opened and ended in pairs");
        let parked = self.parked[self.frames.len()];
        frame.label.bind();
        if frame.has_parked {
            self.mask.set(self.mask() | parked.get::<Bool>());
            parked.set(Bool::from(false));
            for (active, full) in
                frame.start.written().iter().filter_map(|var| self.twins.get(var)).map(|slot| slot.halves())
            {
                active.set(full.get::<Value>());
            }
        }
        if !frame.leaks {
            self.mask.set(frame.entry_mask);
        }
        frame
    }

    /// Ends the innermost frame, and tells whether its target is reached.
    pub fn close(&mut self) -> bool {
        let frame = self.rejoin();
        self.go_on(frame.has_arrivals, frame.leaks)
    }

    fn go_on(&mut self, has_arrivals: bool, may_be_empty: bool) -> bool {
        if !has_arrivals {
            self.mask.set(Bool::from(false));
        }
        if !has_arrivals || may_be_empty {
            self.skip_if_empty();
        }
        ir::reachable()
    }

    /// Jumps to the next lanes that wait, if none is running.
    fn skip_if_empty(&mut self) {
        let next = self.frames.iter().rposition(Frame::holds_lanes).unwrap_or(0);
        self.frames[next].label.jump_if_none(self.mask());
    }

    fn park(&mut self, frame: usize, lanes: Bool) {
        self.parked[frame].set(self.parked[frame].get::<Bool>() | lanes);
        (self.frames[frame].has_parked, self.frames[frame].has_arrivals) = (true, true);
        self.frames[frame + 1..].iter_mut().for_each(|inner| inner.leaks = true);
    }

    /// Sends the running lanes for which `condition` holds to a frame's target.
    fn leave(&mut self, frame: usize, condition: Bool) {
        let inner = &self.frames[frame + 1..];
        let conditional =
            condition.constant().is_none() || inner.iter().any(|frame| matches!(frame.role, Role::Arm | Role::Choice));
        self.left_early |= conditional && !matches!(self.frames[frame].role, Role::Arm | Role::Choice);
        if condition.constant() == Some(0) {
            return;
        }
        if condition.is_uniform() && !inner.iter().any(Frame::holds_lanes) {
            self.frames[frame].has_arrivals = true;
            return self.frames[frame].label.jump_if_any(condition);
        }
        let mask = self.mask();
        self.park(frame, mask & condition);
        self.mask.set(mask & !condition);
        self.skip_if_empty();
    }

    /// Whether every invocation runs this point, so that the descriptors it uses are valid.
    pub fn is_unconditional(&self) -> bool {
        let is_conditional =
            |frame: &Frame| matches!(frame.role, Role::Arm | Role::Choice | Role::Loop { unrolled: false, .. });
        !self.left_early && !self.frames.iter().any(is_conditional)
    }

    pub fn function_frame(&self) -> usize {
        self.frames.iter().rposition(|frame| matches!(frame.role, Role::Function(_))).unwrap_or(0)
    }

    fn frame_for(&self, block: u32) -> Option<usize> {
        (self.function_frame() + 1..self.frames.len()).rev().find(|&frame| self.frames[frame].target == block)
    }

    pub fn run_entry(&mut self) -> Result<()> {
        self.open(Role::Exit, 0);
        self.inline(self.shader.entry, &[])?;
        self.rejoin();
        Ok(())
    }

    pub fn call(&mut self, call: Call) -> Result<Object> {
        let (outer, function) = (self.call_path, call.args[0]);
        self.call_path = outer.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(call.id.into());
        self.inline(function, &call.args[1..])?;
        self.call_path = outer;
        let words = self.shader.words_of(call.ty)?;
        let slots = self.slots.get(&function).map_or(&[][..], |slots| slots);
        Ok((0..words).map(|word| slots.get(word).map_or_else(super::zero, |slot| slot.take())).collect())
    }

    fn inline(&mut self, id: u32, arguments: &[u32]) -> Result<()> {
        let function = self.shader.functions.function(id)?;
        if self.frames.iter().any(|frame| frame.role == Role::Function(id))
            || arguments.len() != function.parameters.len()
        {
            refuse!("the call of %{id} is recursive, or has the wrong number of arguments");
        }
        for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
            self.objects.insert(parameter, self.object(argument)?);
        }
        self.open(Role::Function(id), 0);
        self.run(function.entry, false)?;
        self.close();
        let entry = self.shader.functions.block(function.entry)?;
        self.forget_locals(&self.shader.module.instructions[entry.body.clone()]);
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
            self.write_result(function, &self.words(args[0])?)?;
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
    fn pass_to(&mut self, from: u32, to: u32, condition: Bool) -> Result<()> {
        let mut values: Vec<(u32, Words)> = Vec::new();
        for (phi, pairs) in self.phis(to)? {
            let Some(pair) = pairs.chunks_exact(2).find(|pair| pair[1] == from) else {
                refuse!("OpPhi %{phi} has no value for %{from}")
            };
            values.push((phi, self.words(pair[0])?));
        }
        // A phi has two sets of slots, because lanes that stay behind may still read its old value.
        let mask = self.mask();
        self.mask.set(mask & condition);
        values.iter().try_for_each(|(phi, words)| self.write_result(!phi, words))?;
        self.mask.set(mask);
        Ok(())
    }

    pub fn enter_phi(&mut self, call: Call) -> Result<()> {
        let incoming =
            self.slots.get(&!call.id).filter(|slots| self.ty(call.ty).is_ok_and(|ty| ty.words as usize == slots.len()));
        let Some(slots) = incoming else { refuse!("it has no value of its type here") };
        self.define(call.id, Object { words: slots.iter().map(|slot| slot.get()).collect(), place: Place::None })
    }

    /// Notes that constants decide whether the innermost loop goes on, if one of `targets` leaves it.
    fn note_decision(&mut self, condition: u32, targets: &[u32]) -> Result<()> {
        let (shader, literal) = (self.shader, self.shader.constants.contains_key(&condition));
        let Some(frame) = self.frames.iter_mut().rfind(|frame| matches!(frame.role, Role::Loop { .. })) else {
            return Ok(());
        };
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
                .filter(|(var, _)| self.twins.get(var).is_some_and(|slot| slot.halves().0 == *var));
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

    fn switch(&mut self, label: u32, args: &[u32], merge: u32) -> Result<bool> {
        let (selector, bits) = (self.words(args[0])?, self.scalar_of(args[0])?.bits.clamp(1, 32));
        let mut conditions = FxHashMap::<u32, Bool>::default();
        let (mut targets, mut any) = (vec![args[1]], Bool::from(false));
        for case in args[2..].chunks_exact(selector.len() + 1) {
            let equal =
                selector.iter().zip(case).map(|(&word, &literal)| Int(word).eq(literal & u32::MAX >> (32 - bits)));
            let (matches, target) = (equal.fold(Bool::from(true), |all, equal| all & equal), case[selector.len()]);
            any = any | matches;
            targets.extend((!conditions.contains_key(&target) && target != args[1]).then_some(target));
            conditions.entry(target).and_modify(|condition| *condition = *condition | matches).or_insert(matches);
        }
        conditions.entry(args[1]).and_modify(|condition| *condition = *condition | !any).or_insert(!any);

        let role = if selector.iter().all(|word| word.constant().is_some()) { Role::Certain } else { Role::Choice };
        self.open(role, merge);
        let cases = self.order_cases(&targets)?;
        cases.iter().rev().for_each(|&case| self.open(role, case));
        for (number, &target) in targets.iter().enumerate() {
            // The last test is known to hold for whoever is left.
            let condition = if number + 1 == targets.len() { true.into() } else { conditions[&target] };
            let Some(frame) = self.frame_for(target).filter(|_| ir::reachable()) else { continue };
            self.pass_to(label, target, condition)?;
            self.leave(frame, condition);
        }
        for case in cases {
            if self.close() {
                self.run(case, false)?;
            }
        }
        Ok(self.close())
    }

    /// The targets that start cases, each before any that it falls through to.
    fn order_cases(&self, targets: &[u32]) -> Result<Vec<u32>> {
        let cases: Vec<u32> = targets.iter().copied().filter(|&target| self.frame_for(target).is_none()).collect();
        let mut falls = FxHashMap::default();
        for &case in &cases {
            let (mut seen, mut pending) = (FxHashSet::default(), vec![case]);
            while let Some(label) = pending.pop() {
                if label != case && cases.contains(&label) {
                    falls.insert(case, label);
                } else if self.frame_for(label).is_none() && seen.insert(label) {
                    pending.extend(self.successors(label)?);
                }
            }
        }
        let distance_to_end =
            |case: &u32| std::iter::successors(Some(case), |case| falls.get(case)).take(cases.len()).count();
        let mut ordered = cases.clone();
        ordered.sort_by_cached_key(|case| std::cmp::Reverse(distance_to_end(case)));
        Ok(ordered)
    }

    fn successors(&self, label: u32) -> Result<Vec<u32>> {
        let last = &self.shader.module.instructions[self.shader.functions.block(label)?.terminator];
        let operands = self.shader.module.operands(last);
        Ok(match last.op {
            Op::Branch => operands.to_vec(),
            Op::BranchConditional => operands[1..3].to_vec(),
            Op::Switch => operands[1..].iter().step_by(self.scalar_of(operands[0])?.words() + 1).copied().collect(),
            _ => Vec::new(),
        })
    }
}
