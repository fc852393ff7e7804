//! Where a shader counts for `VKILN_COVERAGE`, and what its counters mean for the lines of its source.
//!
//! A *segment* is a run of instructions that the same invocations go through: a block, or the part of one before or
//! after a call. A segment has a counter if it has source lines, and so has each way out of a branch. A block with one
//! way in shares that way's counter. The counters follow from the module alone, so all its shaders can share them.

use super::debug_info::{DebugInfo, Marker, SourceLine};
use super::functions::{Block, Code, Merge};
use super::module::Instruction;
use crate::abi::profile::Counter;
use crate::numbered::NumberMap;
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// One copy of some source code: its function, and the call that a compiler has inlined it for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Instance {
    function: u32,
    inlined_at: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Origin {
    line: SourceLine,
    instance: Instance,
}

/// The instructions that one line has in one segment.
struct Statement {
    origin: Origin,
    counter: usize,
    instructions: u64,
}

struct Branch {
    origin: Origin,
    counter: usize,
    /// The true way first, or a switch's default.
    ways: Vec<usize>,
}

#[derive(Default)]
pub struct Profile {
    pub counters: usize,
    /// By the position of the instruction that each counter is counted before.
    before: NumberMap<u32, usize>,
    /// By the labels of the two blocks.
    on_edge: FxHashMap<(u32, u32), usize>,
    statements: Vec<Statement>,
    branches: Vec<Branch>,
}

#[derive(Clone, Default)]
pub struct BranchCounts {
    /// The invocations that went each way.
    pub taken: Vec<u64>,
    /// How often a vector of lanes came here, and how many more vectors went on, because its lanes parted.
    pub runs: u64,
    pub splits: u64,
}

#[derive(Clone, Default)]
pub struct LineCounts {
    pub count: Counter,
    /// SPIR-V instructions, each counted once for a whole vector of lanes.
    pub work: u64,
    pub branches: Vec<BranchCounts>,
}

impl LineCounts {
    pub fn add(&mut self, other: &LineCounts) {
        self.count += other.count;
        self.work += other.work;
        self.branches.resize(self.branches.len().max(other.branches.len()), BranchCounts::default());
        for (sum, branch) in self.branches.iter_mut().zip(&other.branches) {
            sum.runs += branch.runs;
            sum.splits += branch.splits;
            sum.taken.resize(sum.taken.len().max(branch.taken.len()), 0);
            for (sum, taken) in sum.taken.iter_mut().zip(&branch.taken) {
                *sum += taken;
            }
        }
    }
}

impl Profile {
    pub(super) fn new(code: Code) -> Profile {
        let mut survey = Survey::new(code);
        for instruction in &code.module.instructions {
            match instruction.op {
                Op::Function => survey.instance = Instance { function: instruction.id, inlined_at: None },
                Op::Label if let Ok(block) = code.functions.block(instruction.id) => {
                    survey.block(instruction.id, block)
                }
                _ => {}
            }
        }
        survey.finish()
    }

    pub(super) fn counter_before(&self, instruction: &Instruction) -> Option<usize> {
        self.before.get(&instruction.position).copied()
    }

    pub(super) fn counter_on_edge(&self, from: u32, to: u32) -> Option<usize> {
        self.on_edge.get(&(from, to)).copied()
    }

    /// A line counts as its busiest segment does, summed over its instances.
    pub fn lines(&self, counters: &[Counter]) -> BTreeMap<SourceLine, LineCounts> {
        let mut by_origin = FxHashMap::<Origin, LineCounts>::default();
        for statement in &self.statements {
            let count = counters[statement.counter];
            let line = by_origin.entry(statement.origin).or_default();
            line.count = line.count.max(count);
            line.work += count.runs * statement.instructions;
        }
        for branch in &self.branches {
            let ways = || branch.ways.iter().map(|&way| counters[way]);
            let runs = counters[branch.counter].runs;
            let splits = ways().map(|way| way.runs).sum::<u64>().saturating_sub(runs);
            let taken = ways().map(|way| way.invocations).collect();
            by_origin.entry(branch.origin).or_default().branches.push(BranchCounts { taken, runs, splits });
        }
        let mut lines = BTreeMap::<SourceLine, LineCounts>::new();
        for (origin, counts) in by_origin {
            lines.entry(origin.line).or_default().add(&counts);
        }
        lines
    }
}

/// A jump that has a line, and no other instruction of that line before it in its segment.
struct BareJump {
    origin: Origin,
    position: u32,
}

/// Goes through the blocks in their order in the module, in which a block follows its only way in.
struct Survey<'a> {
    code: Code<'a>,
    debug_info: DebugInfo<'a>,
    profile: Profile,
    /// How many ways lead into each block. Lanes gather at a merge block, which therefore counts as having many.
    ways_in: NumberMap<u32, usize>,
    /// The counters that blocks take over from their only way in.
    inherited: NumberMap<u32, usize>,
    bare_jumps: Vec<BareJump>,
    instance: Instance,
    line: Option<SourceLine>,
    /// Of the present segment, once it needs one.
    counter: Option<usize>,
}

impl<'a> Survey<'a> {
    fn new(code: Code<'a>) -> Survey<'a> {
        let mut survey = Survey {
            code,
            debug_info: DebugInfo::of(code.module),
            profile: Profile::default(),
            ways_in: NumberMap::default(),
            inherited: NumberMap::default(),
            bare_jumps: Vec::new(),
            instance: Instance { function: 0, inlined_at: None },
            line: None,
            counter: None,
        };
        for label in code.module.all(Op::Label).map(|label| label.id) {
            for target in survey.targets(label) {
                *survey.ways_in.entry(target).or_default() += 1;
            }
            if let Ok(Merge::Selection(merge) | Merge::Loop { merge, .. }) =
                code.functions.block(label).map(|it| it.merge)
            {
                *survey.ways_in.entry(merge).or_default() += 2;
            }
        }
        survey
    }

    /// Each once.
    fn targets(&self, label: u32) -> Vec<u32> {
        let mut targets = self.code.functions.successors(self.code.module, self.code.types, label).unwrap_or_default();
        let mut seen = FxHashSet::default();
        targets.retain(|&target| seen.insert(target));
        targets
    }

    fn new_counter(&mut self) -> usize {
        self.profile.counters += 1;
        self.profile.counters - 1
    }

    fn segment_counter(&mut self, position: u32) -> usize {
        if let Some(counter) = self.counter {
            return counter;
        }
        let counter = self.new_counter();
        self.profile.before.insert(position, counter);
        *self.counter.insert(counter)
    }

    fn origin(&self) -> Option<Origin> {
        Some(Origin { line: self.line?, instance: self.instance })
    }

    fn add_instruction(&mut self, origin: Origin, position: u32) {
        let counter = self.segment_counter(position);
        match self.profile.statements.last_mut() {
            Some(last) if last.origin == origin && last.counter == counter => last.instructions += 1,
            _ => self.profile.statements.push(Statement { origin, counter, instructions: 1 }),
        }
    }

    fn block(&mut self, label: u32, block: &Block) {
        let instructions = &self.code.module.instructions;
        self.line = None;
        self.counter = self.inherited.remove(&label);
        let mut last_origin = None;
        for instruction in &instructions[block.body.start..block.terminator] {
            match self.debug_info.marker(instruction) {
                Some(Marker::Line(line)) => self.line = line,
                Some(Marker::InlinedAt(call)) => self.instance.inlined_at = call,
                Some(Marker::Other) => {}
                None => last_origin = self.instruction(instruction).or(last_origin),
            }
        }
        // A compiler that makes a construct's header last may mark the branch with a line of the construct's body.
        self.terminator(label, instructions[block.terminator].position, last_origin);
    }

    /// Returns its origin, if it is code of some line.
    fn instruction(&mut self, instruction: &Instruction) -> Option<Origin> {
        use Op::*;
        if matches!(instruction.op, Nop | Undef | Phi | Variable | SelectionMerge | LoopMerge) {
            return None;
        }
        let origin = self.origin();
        if let Some(origin) = origin {
            self.add_instruction(origin, instruction.position);
        }
        // Some invocations may not go on from these.
        if matches!(instruction.op, FunctionCall | DemoteToHelperInvocation | ReportIntersectionKHR) {
            self.counter = None;
        }
        origin
    }

    fn terminator(&mut self, label: u32, position: u32, last_origin: Option<Origin>) {
        let targets = self.targets(label);
        if targets.len() < 2 {
            if let Some(origin) = self.origin() {
                self.bare_jumps.push(BareJump { origin, position });
            }
            if let (Some(&target), Some(counter)) = (targets.first(), self.counter) {
                self.hand_on(target, counter);
            }
            return;
        }
        let Some(origin) = last_origin.or(self.origin()) else { return };
        self.add_instruction(origin, position);
        let mut branch = Branch { origin, counter: self.segment_counter(position), ways: Vec::new() };
        for target in targets {
            let counter = self.new_counter();
            self.profile.on_edge.insert((label, target), counter);
            self.hand_on(target, counter);
            branch.ways.push(counter);
        }
        self.profile.branches.push(branch);
    }

    fn hand_on(&mut self, target: u32, counter: usize) {
        if self.ways_in.get(&target) == Some(&1) {
            self.inherited.insert(target, counter);
        }
    }

    /// A jump counts for a line that has nothing else, such as a `break`. Compilers also mark the jumps that they make
    /// themselves, with whatever line came before, so only a line's first jump is taken for its own.
    fn finish(mut self) -> Profile {
        let mut known: FxHashSet<Origin> = self.profile.statements.iter().map(|statement| statement.origin).collect();
        for BareJump { origin, position } in std::mem::take(&mut self.bare_jumps) {
            if known.insert(origin) {
                self.counter = None;
                self.add_instruction(origin, position);
            }
        }
        self.profile
    }
}
