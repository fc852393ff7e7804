//! Forward jumps, and the phis that merge what they carry.
//!
//! A jump notes its place on the trail, and binding its label replays the trail to learn what each jump carries.
//! A phi takes an argument from every jump, so a label with many jumps is a tree of labels with a few each: then a
//! write costs a phi at each level of the tree, and not an argument at each jump.

use super::variable::Var;
use crate::ir::builder::simplify::Facts;
use crate::ir::builder::{Builder, ZERO, with};
use crate::ir::{Binary, Bool, Class, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most jumps to one label of a tree.
const FAN_IN: usize = 8;

/// A jump whose label is not bound yet.
#[derive(Clone, Copy)]
struct Edge {
    label: u32,
    jump: Value,
    trail: usize,
}

#[derive(Default)]
pub(super) struct Jumps {
    by_label: FxHashMap<u32, Vec<Edge>>,
    /// In the order of emission. The last one still waits, but the labels of others may have been bound.
    all: Vec<Edge>,
}

impl Jumps {
    fn add(&mut self, edge: Edge) {
        self.by_label.entry(edge.label).or_default().push(edge);
        self.all.push(edge);
    }

    fn take(&mut self, label: u32) -> Vec<Edge> {
        let edges = self.by_label.remove(&label).unwrap_or_default();
        while self.all.pop_if(|edge| !self.by_label.contains_key(&edge.label)).is_some() {}
        edges
    }

    fn has_any_to(&self, label: u32) -> bool {
        self.by_label.get(&label).is_some_and(|edges| !edges.is_empty())
    }

    pub fn last_place_on_trail(&self) -> usize {
        self.all.last().map_or(0, |edge| edge.trail)
    }

    pub fn forget_from(&mut self, first: Value) {
        while let Some(edge) = self.all.pop_if(|edge| edge.jump >= first || !self.by_label.contains_key(&edge.label)) {
            if let Some(edges) = self.by_label.get_mut(&edge.label) {
                edges.pop();
            }
        }
    }
}

/// A conditional jump. Where it dominates, the same test cannot jump.
#[derive(Clone, Copy)]
pub struct Test {
    word: Value,
    sense: bool,
    pub jump: Value,
}

/// A jump that stands for one or more edges.
struct Arrival {
    jump: Value,
    /// From the place of its first edge on the trail to that of its last.
    trail: std::ops::Range<usize>,
    /// Where it differs from what the last of its edges carries.
    phis: Vec<(Var, Value)>,
}

/// A place further on that can be jumped to.
#[derive(Clone, Copy)]
pub struct Label(u32);

impl Builder {
    pub(super) fn new_label(&mut self) -> u32 {
        self.function.labels += 1;
        self.function.labels as u32 - 1
    }

    fn jump(&mut self, label: u32, condition: Option<(Value, bool)>) {
        if self.flow.unreachable {
            return;
        }
        let jump = match condition {
            Some((word, sense)) => self.add(Op::JumpIf(label, sense), Class::Uniform, &[word]),
            None => self.add(Op::Jump(label), Class::Uniform, &[]),
        };
        self.flow.jumps.add(Edge { label, jump, trail: self.flow.variables.trail.len() });
        self.flow.unreachable = condition.is_none();
    }

    fn jump_if(&mut self, label: u32, word: Value, sense: bool) {
        let inst = &self.function[word];
        let operand = |number: usize| self.function.constant(inst.args[number]);
        match inst.op {
            Op::Const(bits) if (bits != 0) == sense => self.jump(label, None),
            Op::Const(_) => {}
            Op::Binary(Binary::Eq) if operand(1) == Some(0) => self.jump_if(label, inst.args[0], !sense),
            Op::Binary(Binary::Xor) if operand(1) == Some(!0) && self.is_comparison(inst.args[0]) => {
                self.jump_if(label, inst.args[0], !sense)
            }
            _ if self.flow.last_test.is_some_and(|test| (test.word, test.sense) == (word, sense)) => {}
            _ => {
                self.flow.last_test = Some(Test { word, sense, jump: Value(self.function.insts.len() as u32) });
                self.jump(label, Some((word, sense)));
            }
        }
    }

    fn is_comparison(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Binary(Binary::Eq | Binary::SGt | Binary::UGt))
    }

    fn bind(&mut self, label: u32) {
        if !self.flow.jumps.has_any_to(label) {
            self.flow.jumps.take(label);
            return;
        }
        self.jump(label, None);
        self.flow.unreachable = false;
        let alone = |edge: Edge| Arrival { jump: edge.jump, trail: edge.trail..edge.trail, phis: Vec::new() };
        let mut arrivals: Vec<Arrival> = self.flow.jumps.take(label).into_iter().map(alone).collect();
        let first_jump = arrivals[0].jump;
        while arrivals.len() > FAN_IN {
            arrivals = arrivals.chunks(FAN_IN).map(|group| self.gather(group, label)).collect();
        }

        let goes_straight_on = self.function[first_jump].op == Op::Jump(label)
            && !self.function.insts[first_jump.index() + 1..].iter().any(|inst| inst.op.has_effect());
        if goes_straight_on {
            // What lies between was never reachable, and nothing may use it.
            self.function.insts[first_jump.index()].op = Op::Nop;
        } else {
            self.add(Op::Label(label), Class::Uniform, &[]);
        }
        self.forget_from(first_jump);
        for (var, value) in self.merge(&arrivals, self.flow.variables.trail.len()) {
            self.flow.variables.set(var, value);
        }
    }

    /// Sends a group of jumps to a label of their own, which goes on to `label`.
    fn gather(&mut self, group: &[Arrival], label: u32) -> Arrival {
        let own = self.new_label();
        for arrival in group {
            if let Op::Jump(target) | Op::JumpIf(target, _) = &mut self.function.insts[arrival.jump.index()].op {
                *target = own;
            }
        }
        self.add(Op::Label(own), Class::Uniform, &[]);
        let trail = group[0].trail.start..group[group.len() - 1].trail.end;
        let phis = self.merge(group, trail.end);
        Arrival { jump: self.add(Op::Jump(label), Class::Uniform, &[]), trail, phis }
    }

    /// Adds the phis of the label that was just placed. Returns the value there of each variable that is written from
    /// the first of the jumps to a place on the trail.
    fn merge(&mut self, arrivals: &[Arrival], trail_end: usize) -> Vec<(Var, Value)> {
        let variables = &mut self.flow.variables;
        let mut replayed = arrivals[0].trail.start;
        let written = variables.net_writes(replayed..trail_end);
        let mut current: Vec<Value> = written.iter().map(|write| write.old).collect();
        let mut carried = Vec::with_capacity(arrivals.len());
        for arrival in arrivals {
            for write in &variables.trail[replayed..arrival.trail.end] {
                current[variables.place(write.var)] = write.new;
            }
            replayed = arrival.trail.end;
            let mut values = current.clone();
            for &(var, phi) in &arrival.phis {
                values[variables.place(var)] = phi;
            }
            carried.push(values);
        }

        let mut phis = FxHashMap::<SmallVec<[Value; FAN_IN]>, Value>::default();
        let mut merged = Vec::with_capacity(written.len());
        for (place, write) in written.iter().enumerate() {
            let inputs: SmallVec<[Value; FAN_IN]> = carried.iter().map(|values| values[place]).collect();
            let value = if self.flow.variables.is_retired(write.var) {
                ZERO
            } else if inputs.iter().all(|&input| input == inputs[0]) {
                inputs[0]
            } else {
                *phis.entry(inputs).or_insert_with_key(|inputs| self.add_phi(arrivals, inputs))
            };
            merged.push((write.var, value));
        }
        merged
    }

    fn add_phi(&mut self, arrivals: &[Arrival], inputs: &[Value]) -> Value {
        for (arrival, &input) in arrivals.iter().zip(inputs) {
            self.function.insts[arrival.jump.index()].args.push(input);
        }
        let phi = self.add(Op::Phi, self.class_of(inputs), &[]);
        let facts = inputs.iter().map(|input| self.facts[input.index()]).reduce(Facts::either);
        self.facts[phi.index()] = facts.expect("a phi has inputs");
        phi
    }
}

impl Label {
    pub fn ahead() -> Label {
        Label(with(Builder::new_label))
    }

    pub(super) fn rare() -> Label {
        let label = Label::ahead();
        with(|builder| builder.function.rare_labels.insert(label.0));
        label
    }

    pub fn jump(self) {
        with(|builder| builder.jump(self.0, None));
    }

    pub fn jump_if_any(self, mask: Bool) {
        let word = mask.witness();
        with(|builder| builder.jump_if(self.0, word.0, true));
    }

    pub fn jump_if_none(self, mask: Bool) {
        let word = mask.witness();
        with(|builder| builder.jump_if(self.0, word.0, false));
    }

    pub fn bind(self) {
        with(|builder| builder.bind(self.0));
    }
}
