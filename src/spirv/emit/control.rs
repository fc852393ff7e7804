//! Walks the blocks of a function, and follows their terminators.
//!
//! Blocks are emitted one after another for as long as the running lanes go straight on. A selection, switch or loop is
//! emitted whole by its own file, and the walk goes on at its merge block. A branch to the target of an open frame ends
//! the walk: the lanes jump there if they are all that is left to run, and are parked otherwise.

use super::frames::{EXIT_FRAME, Role};
use super::selection::Branch;
use super::{Call, Emitter};
use crate::abi::ray::Verdict;
use crate::ir::{self, Word};
use crate::spirv::functions::{Block, Merge};
use crate::spirv::lifetimes::Holder;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;

/// The stack that one level of nesting may need, and what is added when less than that is left.
const STACK_FOR_ONE_LEVEL: usize = 128 << 10;
const MORE_STACK: usize = 2 << 20;

/// The block that the running lanes go straight on to, if any lanes do.
type Next = Option<u32>;

impl Emitter<'_> {
    /// Emits blocks from `first` on, until all lanes have gone to the targets of frames.
    pub fn run(&mut self, first: u32) -> Result<()> {
        self.nested(|emitter| emitter.run_from(Some(first)))
    }

    /// The same from a loop's header, which is entered as the first block of a turn, and not as a new loop.
    pub fn run_header(&mut self, header: u32) -> Result<()> {
        self.nested(|emitter| {
            if !ir::reachable() {
                return Ok(());
            }
            let next = emitter.run_block(header, emitter.shader.functions.block(header)?)?;
            emitter.run_from(next)
        })
    }

    fn nested(&mut self, emit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.budget.descend()?;
        // The probe recurses on the application's thread, whose stack may be small.
        stacker::maybe_grow(STACK_FOR_ONE_LEVEL, MORE_STACK, || emit(self))?;
        self.budget.ascend();
        Ok(())
    }

    fn run_from(&mut self, mut next: Next) -> Result<()> {
        let mut visited = 0;
        while let Some(label) = next
            && ir::reachable()
        {
            visited += 1;
            if visited > self.shader.functions.block_count() + 1 {
                refuse!("blocks form a cycle that is not a structured loop");
            }
            next = self.arrive_at(label)?;
        }
        Ok(())
    }

    fn arrive_at(&mut self, label: u32) -> Result<Next> {
        let block = self.shader.functions.block(label)?;
        if let Some(frame) = self.frames.ended_by(label) {
            self.leave(frame, true.into());
            return Ok(None);
        }
        if let Merge::Loop { merge, continuation } = block.merge {
            let reaches_merge = self.run_loop(label, merge, continuation)?;
            return Ok(reaches_merge.then_some(merge));
        }
        self.run_block(label, block)
    }

    fn run_block(&mut self, label: u32, block: &Block) -> Result<Next> {
        for number in block.body.clone() {
            self.instruction(number)?;
            if !ir::reachable() {
                return Ok(None);
            }
        }
        let terminator = self.step(block.terminator)?;
        self.terminate(label, terminator, block.merge)
    }

    fn terminate(&mut self, label: u32, Call { op, args, .. }: Call, merge: Merge) -> Result<Next> {
        match (op, merge) {
            (Op::Branch, _) => self.go_to(label, args[0]),
            (Op::BranchConditional, Merge::Selection(merge)) => {
                let reaches_merge = self.selection(self.branch(label, args)?, merge)?;
                Ok(reaches_merge.then_some(merge))
            }
            (Op::BranchConditional, _) => self.conditional_exit(self.branch(label, args)?),
            (Op::Switch, Merge::Selection(merge)) => {
                let reaches_merge = self.switch(label, args, merge)?;
                Ok(reaches_merge.then_some(merge))
            }
            (Op::Switch, _) => refuse!("it has no OpSelectionMerge"),
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.discard();
                self.leave(EXIT_FRAME, true.into());
                Ok(None)
            }
            (Op::IgnoreIntersectionKHR, _) => self.end_with_verdict(Verdict::Ignore).map(|()| None),
            (Op::TerminateRayKHR, _) => self.end_with_verdict(Verdict::Terminate).map(|()| None),
            (Op::EmitMeshTasksEXT, _) => {
                self.emit_counts(&args[..3])?;
                self.leave(EXIT_FRAME, true.into());
                Ok(None)
            }
            (Op::ReturnValue, _) => self.return_from_function(Some(args[0])),
            (Op::Return | Op::Unreachable, _) => self.return_from_function(None),
            _ => refuse!("the instruction is not supported"),
        }
    }

    fn go_to(&mut self, from: u32, to: u32) -> Result<Next> {
        self.pass_to(from, to)?;
        Ok(Some(to))
    }

    fn return_from_function(&mut self, value: Option<u32>) -> Result<Next> {
        let frame = self.frames.function();
        if let Some(value) = value
            && let Role::Function(function) = self.frames[frame].role
        {
            self.pass_maker(value, function, self.mask());
            self.write_result(Holder::Returned(function), &self.words(value)?);
        }
        self.leave(frame, true.into());
        Ok(None)
    }

    /// A conditional branch without a merge, of which at least one way leads out of a construct.
    fn conditional_exit(&mut self, branch: Branch) -> Result<Next> {
        let Branch { from, condition, if_true, if_false, .. } = branch;
        if condition.constant().is_some() || if_true == if_false {
            self.note_decision(branch.condition_id, [if_true, if_false])?;
            return self.go_to(from, if condition.constant() == Some(0) { if_false } else { if_true });
        }
        // The lanes that go further out leave first.
        let depth = |target: u32| self.frames.ended_by(target).unwrap_or(usize::MAX);
        let (exit, rest, exits) = if depth(if_true) < depth(if_false) {
            (if_true, if_false, condition)
        } else {
            (if_false, if_true, !condition)
        };
        let Some(frame) = self.frames.ended_by(exit) else { refuse!("it has no OpSelectionMerge") };
        self.pass_to_if(from, exit, exits)?;
        self.leave(frame, exits);
        self.go_to(from, rest)
    }
}
