//! Variables, and the trail of their writes.
//!
//! Every write goes on the *trail*. A place on the trail therefore stands for the values that all variables had at
//! some point, and nothing is copied to remember them.

use crate::ir::builder::{Builder, ZERO, with};
use crate::ir::{Value, Word};

/// A mutable word. It starts as zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub var: Var,
    pub old: Value,
    pub new: Value,
}

struct State {
    value: Value,
    /// Whether it has been zero ever since it was retired.
    is_retired: bool,
    /// The last walk of the trail that met it, and its place among the variables which that walk found.
    met_by: u32,
    place: u32,
}

#[derive(Default)]
pub(super) struct Variables {
    states: Vec<State>,
    pub trail: Vec<Write>,
    walks: u32,
}

impl Variables {
    pub fn get(&self, var: Var) -> Value {
        self.states[var.0 as usize].value
    }

    pub fn set(&mut self, var: Var, new: Value) {
        let old = self.get(var);
        if old != new {
            self.trail.push(Write { var, old, new });
            self.hold(var, new);
        }
    }

    fn hold(&mut self, var: Var, value: Value) {
        let state = &mut self.states[var.0 as usize];
        state.value = value;
        state.is_retired &= value == ZERO;
    }

    pub fn is_retired(&self, var: Var) -> bool {
        self.states[var.0 as usize].is_retired
    }

    /// What a stretch of the trail does to each variable that it writes, in the order of their first writes.
    pub fn net_writes(&mut self, stretch: std::ops::Range<usize>) -> Vec<Write> {
        self.walks += 1;
        let mut net: Vec<Write> = Vec::new();
        for write in &self.trail[stretch] {
            let state = &mut self.states[write.var.0 as usize];
            if state.met_by == self.walks {
                net[state.place as usize].new = write.new;
            } else {
                state.met_by = self.walks;
                state.place = net.len() as u32;
                net.push(*write);
            }
        }
        net
    }

    /// Where the latest `net_writes` listed a variable.
    pub fn place(&self, var: Var) -> usize {
        self.states[var.0 as usize].place as usize
    }
}

impl Var {
    pub fn zero() -> Var {
        with(|builder| {
            let states = &mut builder.flow.variables.states;
            states.push(State { value: ZERO, is_retired: false, met_by: 0, place: 0 });
            Var(states.len() as u32 - 1)
        })
    }

    pub fn new(value: impl Word) -> Var {
        let var = Var::zero();
        var.set(value);
        var
    }

    pub fn get<T: Word>(self) -> T {
        T::of(with(|builder| builder.flow.variables.get(self)))
    }

    pub fn replace(self, value: Value) -> Value {
        let old = self.get();
        self.set(value);
        old
    }

    pub fn set(self, value: impl Word) {
        with(|builder| builder.flow.variables.set(self, value.value()));
    }

    /// Makes the variable zero on every path, those that have jumped ahead too, so that no label merges it and no loop
    /// carries it.
    pub fn retire(self) {
        with(|builder| {
            let variables = &mut builder.flow.variables;
            variables.set(self, ZERO);
            variables.states[self.0 as usize].is_retired = true;
        });
    }
}

/// A point in the emission that can be compared with, or returned to.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub(super) inst: Value,
    trail: usize,
}

impl Builder {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { inst: Value(self.function.insts.len() as u32), trail: self.flow.variables.trail.len() }
    }
}

impl Checkpoint {
    pub fn now() -> Checkpoint {
        with(|builder| builder.checkpoint())
    }

    fn net_writes(self) -> Vec<Write> {
        with(|builder| {
            let variables = &mut builder.flow.variables;
            variables.net_writes(self.trail..variables.trail.len())
        })
    }

    /// The variables that hold another value than they did, each with the old one.
    pub fn changes(self) -> Vec<(Var, Value)> {
        self.net_writes().iter().filter(|write| write.old != write.new).map(|write| (write.var, write.old)).collect()
    }

    /// Shortens the trail to one write for each variable that has changed, so that enclosing constructs do not read it
    /// all again. No later checkpoint may be used afterwards.
    pub fn condense(self) {
        with(|builder| {
            // A jump that waits for its label still needs the trail up to its own place.
            let start = self.trail.max(builder.flow.jumps.last_place_on_trail());
            let variables = &mut builder.flow.variables;
            let net = variables.net_writes(start..variables.trail.len());
            variables.trail.truncate(start);
            variables.trail.extend(net.into_iter().filter(|write| write.old != write.new));
        });
    }

    /// Undoes everything since, to a point that was reachable.
    pub fn rewind(self) {
        with(|builder| {
            builder.truncate(self.inst);
            let flow = &mut builder.flow;
            for write in flow.variables.trail.split_off(self.trail).into_iter().rev() {
                flow.variables.hold(write.var, write.old);
            }
            flow.jumps.forget_from(self.inst);
            flow.unreachable = false;
        });
    }
}
