//! Finds where a phi and its inputs can share a home, so that a jump has nothing to copy.

use crate::ir::liveness::{self, LoopNest};
use crate::ir::{Function, Op, Value};
use crate::numbered::NumberMap;

/// Through how many phis a value looks for a home to share.
const MAX_PHIS_FOLLOWED: usize = 6;

/// Which varying values would like to share a slot.
pub struct Sharing {
    /// For each value, the last phi that it is passed to.
    receivers: Vec<Option<Value>>,
    /// For each phi, its label or the last jump to that, whichever is later.
    last_arrivals: Vec<Value>,
    /// For each value, its slot. Until a phi has one, that of its first input.
    slots: Vec<Option<usize>>,
}

impl Sharing {
    pub fn new(function: &Function, labels: &[Value]) -> Sharing {
        let mut receivers = vec![None; function.insts.len()];
        let mut last_arrivals: Vec<Value> = function.values().collect();
        for position in function.values() {
            let Some((label, passed)) = function[position].edge() else { continue };
            for (phi, input) in function.phis(labels[label as usize]).zip(passed) {
                receivers[input.index()] = Some(phi);
                last_arrivals[phi.index()] = position.max(phi);
            }
        }
        Sharing { receivers, last_arrivals, slots: vec![None; function.insts.len()] }
    }

    /// The slots that would save a copy, the best first.
    pub fn wishes(&self, value: Value) -> impl Iterator<Item = usize> {
        let phis = std::iter::successors(Some(value), |value| self.receivers[value.index()]);
        phis.take(MAX_PHIS_FOLLOWED).filter_map(|phi| self.slots[phi.index()])
    }

    /// Notes a value's slot, and returns how long it should be kept for others.
    pub fn note(&mut self, value: Value, slot: usize) -> Value {
        self.slots[value.index()] = Some(slot);
        let mut kept_until = self.last_arrivals[value.index()];
        if let Some(phi) = self.receivers[value.index()]
            && *self.slots[phi.index()].get_or_insert(slot) == slot
        {
            kept_until = kept_until.max(self.last_arrivals[phi.index()]);
        }
        kept_until
    }
}

/// The end of a loop's body, where a phi of that loop is dead even if the code after the loop needs it: from here on
/// nothing reads it and nothing leaves the loop.
#[derive(Clone, Copy)]
pub struct Gap {
    pub start: Value,
    pub end: Value,
}

/// The gap of each phi of a loop.
pub fn find_gaps(function: &Function, labels: &[Value]) -> NumberMap<Value, Gap> {
    let ends = liveness::loop_ends(function);
    let mut nest = LoopNest::new(function);
    let mut gaps = NumberMap::<Value, Gap>::default();
    // The labels of the loops around the position, and for each label the last place that leaves its loop.
    let mut open: Vec<usize> = Vec::new();
    let mut last_exits = vec![Value(0); function.labels];
    for position in function.values() {
        let inst = &function[position];
        nest.advance(position, inst.op);
        if let Op::Loop(label) = inst.op
            && let Some(end) = ends[label as usize]
        {
            open.push(label as usize);
            gaps.extend(function.phis(position).map(|phi| (phi, Gap { start: phi, end })));
        }
        for &arg in inst.args.iter().filter(|&&arg| function[arg].op == Op::Phi) {
            if let Some(gap) = gaps.get_mut(&arg).filter(|gap| position <= gap.end) {
                gap.start = gap.start.max(nest.reach(position, arg));
            }
        }
        if let Some((target, _)) = inst.edge() {
            for &left in open.iter().rev().take_while(|&&label| ends[label] < Some(labels[target as usize])) {
                last_exits[left] = last_exits[left].max(nest.reach(position, labels[left]));
            }
        }
        if let Some(label) = open.pop_if(|&mut label| ends[label] == Some(position)) {
            for phi in function.phis(labels[label]) {
                gaps.entry(phi).and_modify(|gap| gap.start = gap.start.max(last_exits[label]));
            }
        }
    }
    gaps
}
