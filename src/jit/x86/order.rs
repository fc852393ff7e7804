//! Puts instructions in an order that keeps the CPU busy.
//!
//! A shader is emitted one long chain after another, and a CPU looks only a short way ahead for an instruction whose
//! operands are ready. So within each *run* of straight code, while the first instruction that is left would wait, one of
//! a later chain is taken *early*. Early values crowd the registers, so only long chains are started, and only a few.

use super::groups;
use super::timing::{CYCLE, Model, Timing, is_plain_load};
use crate::ir::{Class, Function, Op, Value};
use std::ops::Range;

/// An instruction that would wait no longer than this counts as ready.
const SHORT_WAIT: u32 = 2 * CYCLE;
/// The CPU overlaps a chain that is shorter than this by itself.
const LONG_CHAIN: u32 = 50 * CYCLE;
const MOST_EARLY_VALUES: u32 = 16;
/// How far an instruction may move, in instructions, and how many are looked at for each choice.
const REACH: u32 = 200;
const MOST_CANDIDATES: usize = 12;
/// This bounds the list of candidates, and so the time that an insertion takes.
const LONGEST_RUN: u32 = 8192;

fn can_move(op: Op) -> bool {
    !op.has_effect() && !op.is_constant() && !matches!(op, Op::Call(_) | Op::Phi)
}

/// The stretches of instructions that may be put in any order which keeps each after its operands.
fn runs(function: &Function) -> impl Iterator<Item = Range<Value>> {
    let is_in_run = |value: Value| match function[value].op {
        Op::Result(_) => can_move(function[function[value].args[0]].op),
        op => can_move(op),
    };
    let all = function.insts.len() as u32;
    let mut end = Value(0);
    std::iter::from_fn(move || {
        let start = (end.0..all).map(Value).find(|&value| is_in_run(value))?;
        let is_too_far =
            |value: Value| value.0 - start.0 >= LONGEST_RUN && !matches!(function[value].op, Op::Result(_));
        end = (start.0..all).map(Value).find(|&value| !is_in_run(value) || is_too_far(value)).unwrap_or(Value(all));
        Some(start..end)
    })
}

#[derive(Clone, Copy)]
struct Node {
    timing: Timing,
    /// The time from its start to the end of the longest chain in the run that follows from it.
    chain: u32,
    /// How many of its operands it still waits for.
    blockers: u32,
    uses_left: u32,
    /// The start of the list of the instructions that wait for it.
    waiters: u32,
    /// When its operands are ready.
    ready: u32,
    /// Whether it is so quick to have that nothing waits for it. It is placed in its turn, or with an early user.
    is_at_hand: bool,
    is_placed: bool,
    /// Whether it counts among the early values.
    is_early: bool,
}

/// An entry of a list of waiting instructions.
#[derive(Clone, Copy)]
struct Link {
    waiter: Value,
    next: u32,
}

const NO_LINK: u32 = u32::MAX;

struct Orderer<'a> {
    function: &'a Function,
    /// By value.
    nodes: Vec<Node>,
    links: Vec<Link>,
    run: Range<Value>,
    /// The first instruction of the run that has not been placed.
    first: Value,
    /// Those that wait for no operand, with the first of them last.
    candidates: Vec<Value>,
    time: u32,
    early_values: u32,
    order: Vec<Value>,
}

/// For `Function::in_order`.
pub fn find(function: &Function, model: Model) -> Vec<Value> {
    let mut orderer = Orderer::new(function, model);
    let mut ordered_until = 0;
    for run in runs(function) {
        orderer.order.extend((ordered_until..run.start.0).map(Value));
        ordered_until = run.end.0;
        match groups::regroup(function, model, run.clone()) {
            Some(order) => orderer.order.extend(order),
            None => orderer.interleave(run),
        }
    }
    orderer.order.extend((ordered_until..function.insts.len() as u32).map(Value));
    orderer.order
}

impl<'a> Orderer<'a> {
    fn new(function: &'a Function, model: Model) -> Self {
        let node = |value: Value| Node {
            timing: model.timing(function, value),
            chain: 0,
            blockers: 0,
            uses_left: 0,
            waiters: NO_LINK,
            ready: 0,
            is_at_hand: false,
            is_placed: false,
            is_early: false,
        };
        let mut nodes: Vec<Node> = function.values().map(node).collect();
        for arg in function.insts.iter().flat_map(|inst| &inst.args) {
            nodes[arg.index()].uses_left += 1;
        }
        Orderer {
            function,
            nodes,
            links: Vec::new(),
            run: Value(0)..Value(0),
            first: Value(0),
            candidates: Vec::new(),
            time: 0,
            early_values: 0,
            order: Vec::with_capacity(function.insts.len()),
        }
    }

    fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (self.run.start.0..self.run.end.0).map(Value)
    }

    fn interleave(&mut self, run: Range<Value>) {
        self.run = run;
        if self.measure_chains() < LONG_CHAIN {
            return self.order.extend(self.values());
        }
        self.link_waiters();
        self.time = 0;
        self.early_values = 0;
        for first in self.values() {
            self.first = first;
            if self.can_wait_for_its_user(first) {
                continue;
            }
            if self.nodes[first.index()].is_at_hand && !self.nodes[first.index()].is_placed {
                self.place(first);
            }
            while !self.nodes[first.index()].is_placed {
                let chosen = self.candidates.remove(self.choose());
                self.place(chosen);
            }
            self.stop_counting(first);
        }
    }

    /// Whether it is a load that would only hold a register until something in the run uses it.
    fn can_wait_for_its_user(&self, value: Value) -> bool {
        let node = &self.nodes[value.index()];
        node.is_at_hand && node.chain > node.timing.latency && is_plain_load(self.function, value)
    }

    /// Gives the longest.
    fn measure_chains(&mut self) -> u32 {
        let mut longest = 0;
        for value in self.values().rev() {
            let node = &mut self.nodes[value.index()];
            node.chain += node.timing.latency;
            let chain = node.chain;
            longest = longest.max(chain);
            for &arg in self.function[value].args.iter().filter(|&&arg| arg >= self.run.start) {
                let operand = &mut self.nodes[arg.index()];
                operand.chain = operand.chain.max(chain);
            }
        }
        longest
    }

    /// Also finds the first candidates.
    fn link_waiters(&mut self) {
        self.links.clear();
        for waiter in self.values() {
            let inst = &self.function[waiter];
            let mut blockers = 0;
            for &arg in &inst.args {
                let operand = &mut self.nodes[arg.index()];
                if arg >= self.run.start && !operand.is_at_hand {
                    self.links.push(Link { waiter, next: operand.waiters });
                    operand.waiters = self.links.len() as u32 - 1;
                    blockers += 1;
                }
            }
            let node = &mut self.nodes[waiter.index()];
            node.blockers = blockers;
            node.is_at_hand = blockers == 0 && (inst.class != Class::Varying || is_plain_load(self.function, waiter));
            if blockers == 0 && !node.is_at_hand {
                self.candidates.push(waiter);
            }
        }
        self.candidates.reverse();
    }

    fn stop_counting(&mut self, value: Value) {
        self.early_values -= u32::from(std::mem::take(&mut self.nodes[value.index()].is_early));
    }

    /// The place among the candidates of the first that is ready, or else of the one that would wait least.
    fn choose(&self) -> usize {
        let mut best = self.candidates.len() - 1;
        let ready = |place: usize| self.nodes[self.candidates[place].index()].ready;
        for place in (0..best).rev().take(MOST_CANDIDATES) {
            let value = self.candidates[place];
            if ready(best) <= self.time + SHORT_WAIT || value.0 - self.first.0 > REACH {
                break;
            }
            if ready(place) < ready(best) && self.may_be_early(value) {
                best = place;
            }
        }
        best
    }

    fn may_be_early(&self, value: Value) -> bool {
        let inst = &self.function[value];
        let dies = |arg: &Value| self.nodes[arg.index()].is_early && self.nodes[arg.index()].uses_left == 1;
        let words = if let Op::Load(access) = inst.op { access.words() as u32 } else { 1 };
        let more = words - u32::from(inst.args.iter().any(dies));
        more == 0 || self.nodes[value.index()].chain >= LONG_CHAIN && self.early_values + more <= MOST_EARLY_VALUES
    }

    /// With its operands that are at hand, and its further results.
    fn place(&mut self, value: Value) {
        let function = self.function;
        let inst = &function[value];
        for &arg in &inst.args {
            if arg >= self.run.start && !self.nodes[arg.index()].is_placed {
                self.place(arg);
            }
            self.nodes[arg.index()].uses_left -= 1;
            if self.nodes[arg.index()].uses_left == 0 {
                self.stop_counting(arg);
            }
        }
        self.order.push(value);
        let node = &mut self.nodes[value.index()];
        node.is_placed = true;
        node.is_early = value > self.first && inst.class == Class::Varying && node.uses_left > 0;
        self.early_values += u32::from(node.is_early);
        self.time = self.time.max(node.ready.saturating_sub(SHORT_WAIT)) + node.timing.instructions;
        let ready = node.ready.max(self.time) + node.timing.latency;
        self.tell_waiters(value, ready);
        if let Op::Load(_) = inst.op {
            for (_, result) in function.results(value).skip(1) {
                self.place(result);
            }
        }
    }

    fn tell_waiters(&mut self, value: Value, ready: u32) {
        let mut link = self.nodes[value.index()].waiters;
        while let Some(&Link { waiter, next }) = self.links.get(link as usize) {
            let node = &mut self.nodes[waiter.index()];
            node.ready = node.ready.max(ready);
            node.blockers -= 1;
            if node.blockers == 0 && !matches!(self.function[waiter].op, Op::Result(_)) {
                let place = self.candidates.partition_point(|&other| other > waiter);
                self.candidates.insert(place, waiter);
            }
            link = next;
        }
    }
}
