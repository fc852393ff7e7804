//! Where strands are cut into *stages*.
//!
//! A CPU looks only about a hundred instructions ahead for one whose operands are ready. A shader is mostly long chains,
//! so it would find few. A stage ends before its chains grow that long, and runs for all strands before the next stage
//! does. Then what the CPU sees ahead is the next strand, which waits for nothing. A stage's code also stays in the
//! CPU's caches, however long the shader is.
//!
//! A jump either stays within its stage, or leads to the start of one.

use super::assembler::BANKS;
use super::plan::Plan;
use super::timing::{Model, Timing};
use crate::ir::{Class, Function, Op, Value};
use std::ops::Range;

/// In instructions of the IR.
const MAX_LENGTH: u32 = 400;
/// What it costs to cut a branch or a loop, in values that go through memory.
const NESTING_COST: i64 = 4;
const PROHIBITIVE: i64 = 1 << 32;
/// A branch over fewer instructions than this is not cut.
const SHORT_BRANCH: u32 = 30;
/// How many instructions the CPU keeps waiting for their operands before it stalls.
const WINDOW: u32 = 55;
/// A stage does not end before an instruction in it has waited this long.
const LEAST_WAIT: u32 = 100;
/// The time that one part of a value takes to be stored by one stage and loaded by the next.
const CROSSING_TIME: u32 = 2;
/// The time from one strand's turn of a stage to the next one's.
const SWITCHING_TIME: u32 = 12;
/// What one more stage costs a strand: that time, its share of starting the stage, and reading operands again.
const STAGE_TIME: u32 = 40;

/// The values that a stage has computed and that are still needed. A cut would have to store them. Those of earlier
/// stages are in the frame anyway.
struct Crossing {
    start: Value,
    count: u32,
    /// By distance from the start: how many are last used there. Hardly any stage is longer, so the others count for ever.
    dying: [u32; 2 * MAX_LENGTH as usize],
}

impl Crossing {
    fn starting_at(start: Value) -> Crossing {
        Crossing { start, count: 0, dying: [0; _] }
    }

    /// Goes on past the instruction at a position. Tells how many would have crossed a cut just before it.
    fn pass(&mut self, plan: &Plan, position: Value) -> i64 {
        let before = self.count;
        let last_use = BANKS.into_iter().fold(position, |last, bank| last.max(plan.last_use(position, bank)));
        if let Some(dying) = self.dying.get_mut((last_use.0 - self.start.0) as usize) {
            *dying += 1;
        }
        self.count += 1;
        self.count -= self.dying.get((position.0 - self.start.0) as usize).unwrap_or(&0);
        before.into()
    }
}

struct Cutter<'a> {
    function: &'a Function,
    plan: &'a Plan<'a>,
    forked: Range<Value>,
    model: Model,
    /// By position: what the nesting adds to the cost of a cut just before it, if there may be one.
    nesting_costs: Vec<Option<i64>>,
    /// By label.
    first_jumps: Vec<Value>,
    /// By value: when it would be ready, counted from the start of its stage.
    ready: Vec<u32>,
    starts: Vec<Value>,
}

/// The first position of each stage, in order.
pub fn find(function: &Function, plan: &Plan, model: Model) -> Vec<Value> {
    let forked = function.forked();
    if forked.is_empty() {
        return Vec::new();
    }
    if !function.can_overlap_strands() {
        return vec![forked.start];
    }
    let first_jumps = function.first_jumps(&plan.labels);
    let mut cutter = Cutter {
        function,
        plan,
        nesting_costs: nesting_costs(function, plan, &forked, &first_jumps),
        first_jumps,
        model,
        ready: vec![0; function.insts.len()],
        starts: Vec::new(),
        forked: forked.clone(),
    };
    let mut start = forked.start;
    while start < forked.end {
        cutter.starts.push(start);
        start = cutter.end_of_stage(start);
    }
    cutter.starts.sort();
    cutter.starts.dedup();
    cutter.starts
}

/// What a cut costs for the branches and loops that it is in.
fn nesting_costs(function: &Function, plan: &Plan, forked: &Range<Value>, first_jumps: &[Value]) -> Vec<Option<i64>> {
    let mut changes = vec![0; function.insts.len() + 1];
    let mut add = |after: Value, through: Value, cost: i64| {
        changes[after.index() + 1] += cost;
        changes[through.index() + 1] -= cost;
    };
    for value in (forked.start.0..forked.end.0).map(Value) {
        match function[value].op {
            Op::Label(label) => {
                let jump = first_jumps[label as usize];
                add(jump, value, if value.0 - jump.0 < SHORT_BRANCH { PROHIBITIVE } else { NESTING_COST });
                if let Some(end) = function.end_of_rare_arm(value) {
                    add(jump, plan.labels[end as usize], PROHIBITIVE);
                }
            }
            Op::Jump(label) if plan.labels[label as usize] < value => {
                add(plan.labels[label as usize], value, NESTING_COST)
            }
            _ => {}
        }
    }
    let mut cost = 0;
    let mut is_exclusive = false;
    let mut costs = Vec::with_capacity(function.insts.len());
    for (inst, change) in function.insts.iter().zip(changes) {
        cost += change;
        let can_start = !is_exclusive && !matches!(inst.op, Op::Phi | Op::Result(_) | Op::Loop(_) | Op::Label(_));
        costs.push((can_start && cost < PROHIBITIVE).then_some(cost));
        if let Op::Exclusive(begins) = inst.op {
            is_exclusive = begins;
        }
    }
    costs
}

impl Cutter<'_> {
    /// Whether a jump ends a loop in which each turn waits so long for the last that other strands should run meanwhile.
    fn is_one_chain(&self, label: u32, jump: Value) -> bool {
        let header = self.plan.labels[label as usize];
        if header > jump || jump.0 - header.0 > MAX_LENGTH {
            return false;
        }
        let function = self.function;
        let parts = self.model.parts;
        // By position in the loop: how long after the varying phis a value is ready, if it depends on one.
        let mut delays: Vec<Option<u32>> = Vec::new();
        let mut time = SWITCHING_TIME;
        for position in (header.0..=jump.0).map(Value) {
            let inst = &function[position];
            let is_varying = inst.class == Class::Varying;
            let Timing { instructions, latency } = self.model.timing(function, position);
            let delay_of = |arg: &Value| *delays.get(arg.0.checked_sub(header.0)? as usize)?;
            let mut delay = inst.args.iter().filter_map(delay_of).max().map(|delay| delay + latency);
            if inst.op == Op::Phi && is_varying {
                delay = Some(0);
                time += CROSSING_TIME * parts;
            }
            time += instructions;
            delays.push(delay);
        }
        delays.last().is_some_and(|&delay| delay > Some(time))
    }

    /// Follows the time at which the CPU would come to each instruction, and how long that would wait for its operands.
    /// The stage ends at its cheapest cut so far, once the CPU would have stalled for longer than that cut costs.
    fn end_of_stage(&mut self, start: Value) -> Value {
        let function = self.function;
        let mut time = 0;
        // The waits of all instructions together.
        let mut waiting = 0;
        let mut longest_wait = 0;
        let parts = self.model.parts;
        let mut rare_until = start;
        let mut crossing = Crossing::starting_at(start);
        let mut cheapest: Option<(i64, Value)> = None;
        for position in (start.0..self.forked.end.0).map(Value) {
            let inst = &function[position];
            match inst.op {
                Op::Pause if position > start && self.nesting_costs[position.index()].is_some() => return position,
                Op::Label(label) if position > start && self.first_jumps[label as usize] < start => return position,
                // What follows a loop must wait until all strands have left it.
                Op::Jump(label) if self.plan.labels[label as usize] < start || self.is_one_chain(label, position) => {
                    self.starts.push(self.plan.labels[label as usize]);
                    return Value(position.0 + 1);
                }
                _ => {}
            }
            if let Some(end) = function.end_of_rare_arm(position) {
                rare_until = rare_until.max(self.plan.labels[end as usize]);
            }
            let crossing_values = crossing.pass(self.plan, position);
            if position < rare_until {
                continue;
            }
            let length = position.0 - start.0;
            if (longest_wait > LEAST_WAIT || length > MAX_LENGTH / 2)
                && let Some(cost) = self.nesting_costs[position.index()].map(|nesting| nesting + crossing_values)
                && cheapest.is_none_or(|(least, _)| cost <= least)
            {
                cheapest = Some((cost, position));
            }
            let stalls = (waiting / WINDOW).saturating_sub(time);
            if let Some((cost, cut)) = cheapest
                && (stalls > STAGE_TIME + cost as u32 * parts * CROSSING_TIME || length > MAX_LENGTH)
            {
                return cut;
            }
            let Timing { instructions, latency } = self.model.timing(function, position);
            let is_varying = inst.class == Class::Varying;
            time += instructions;
            let operands = inst.args.iter().filter(|&&arg| arg >= start).map(|arg| self.ready[arg.index()]);
            let wait = operands.fold(time, u32::max) - time;
            if is_varying {
                waiting += wait * instructions;
                longest_wait = longest_wait.max(wait);
            }
            let mut ready = time + wait + latency;
            if inst.op == Op::Phi {
                ready = ready.max(self.ready[position.index()]);
            }
            self.ready[position.index()] = ready;
            if let Some((label, passed)) = inst.edge() {
                for (phi, &input) in function.phis(self.plan.labels[label as usize]).zip(passed) {
                    self.ready[phi.index()] = if input >= start { self.ready[input.index()] } else { 0 };
                }
            }
        }
        self.forked.end
    }
}
