//! Loops.
//!
//! A loop must know its phis before its body is emitted, so it either is told them, or guesses and is emitted again
//! when the guess was too narrow. What is learnt from a wrong guess includes its consequences, so that a few rounds
//! are enough however many variables there are.

use super::variable::{Checkpoint, Var};
use crate::ir::builder::{Builder, with};
use crate::ir::{Binary, Class, Op, Value};
use crate::numbered::{NumberMap, NumberSet};
use std::collections::BTreeMap;

/// How a variable that a loop changes differs between lanes.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Uniform,
    /// Uniform plus the pattern of this number.
    Stepped(u32),
    Varying,
}

/// The variables that a loop carries from one turn to the next.
#[derive(Clone, Default)]
pub struct Carried(BTreeMap<Var, Shape>);

impl Builder {
    fn shape(&self, value: Value) -> Shape {
        match self.affine(value).map(|(_, steps)| self.function[steps].op) {
            Some(Op::Pattern(number)) => Shape::Stepped(number),
            _ if self.is_uniform(value) => Shape::Uniform,
            _ => Shape::Varying,
        }
    }

    /// What a phi of this shape is given for a value.
    fn phi_input(&self, shape: Shape, value: Value) -> Value {
        match shape {
            Shape::Stepped(_) => self.affine(value).map_or(value, |(base, _)| base),
            _ => value,
        }
    }

    fn jump_to_header(&mut self, label: u32, carried: &Carried) {
        let input = |(&var, &shape)| self.phi_input(shape, self.flow.variables.get(var));
        let inputs: Vec<Value> = carried.0.iter().map(input).collect();
        self.add(Op::Jump(label), Class::Uniform, &inputs);
    }

    /// For each value that is used from `first` on, the instructions and phis that it goes into.
    fn users(&self, first: Value) -> NumberMap<Value, Vec<Value>> {
        let function = &self.function;
        let stretch = || (first.0..function.insts.len() as u32).map(Value);
        let mut labels = NumberMap::default();
        for position in stretch() {
            if let Op::Label(label) | Op::Loop(label) = function[position].op {
                labels.insert(label, position);
            }
        }
        let mut users = NumberMap::<Value, Vec<Value>>::default();
        for position in stretch() {
            let inst = &function[position];
            let mut own = &inst.args[..];
            if let Some((label, passed)) = inst.edge() {
                own = &own[..own.len() - passed.len()];
                let phis = labels.get(&label).into_iter().flat_map(|&label| function.phis(label));
                for (phi, &input) in phis.zip(passed) {
                    users.entry(input).or_default().push(phi);
                }
            }
            for &argument in own {
                users.entry(argument).or_default().push(position);
            }
        }
        users
    }
}

impl Carried {
    pub(super) fn listed(uniform: &[Var], varying: &[Var]) -> Carried {
        let uniform = uniform.iter().map(|&var| (var, Shape::Uniform));
        Carried(uniform.chain(varying.iter().map(|&var| (var, Shape::Varying))).collect())
    }

    /// Widens the guess so that it covers the variable's present value. Tells whether that changed it.
    fn cover(&mut self, builder: &Builder, var: Var) -> bool {
        let shape = builder.shape(builder.flow.variables.get(var));
        let old = self.0.get(&var).copied();
        let new = if old.is_none_or(|old| old == shape) { shape } else { Shape::Varying };
        self.0.insert(var, new) != Some(new)
    }

    /// Adds variables, each with the shape of its present value, unless they are retired.
    pub fn include(&mut self, variables: impl IntoIterator<Item = Var>) {
        with(|builder| {
            for var in variables.into_iter().filter(|&var| !builder.flow.variables.is_retired(var)) {
                self.cover(builder, var);
            }
        });
    }

    /// Each variable with its present value.
    pub fn values(&self) -> Vec<(Var, Value)> {
        self.0.keys().map(|&var| (var, var.get())).collect()
    }
}

pub struct Loop {
    label: u32,
    header: Value,
    body: Checkpoint,
    /// The carried variables, each with the shape that was guessed, and its phi.
    phis: Vec<(Var, Shape, Value)>,
}

impl Loop {
    pub fn begin(carried: &mut Carried) -> Loop {
        with(|builder| {
            for var in carried.0.keys().copied().collect::<Vec<_>>() {
                carried.cover(builder, var);
            }
            let label = builder.new_label();
            builder.jump_to_header(label, carried);
            let header = builder.add(Op::Loop(label), Class::Uniform, &[]);
            let mut phis = Vec::with_capacity(carried.0.len());
            for (&var, &shape) in &carried.0 {
                let class = if shape == Shape::Varying { Class::Varying } else { Class::Uniform };
                phis.push((var, shape, builder.add(Op::Phi, class, &[])));
            }
            for &(var, shape, mut value) in &phis {
                if let Shape::Stepped(number) = shape {
                    let steps = builder.add(Op::Pattern(number), Class::Varying, &[]);
                    value = builder.binary(Binary::Add, value, steps);
                }
                builder.flow.variables.set(var, value);
            }
            Loop { label, header, body: builder.checkpoint(), phis }
        })
    }

    /// Lets the body read `stand_in` for `var`, if the loop has to carry that anyway and both differ by lane.
    pub fn allow_stand_in(&self, var: Var, stand_in: Var) {
        let varying_phi = |var: Var| {
            let (_, shape, phi) = self.phis[self.phis.binary_search_by_key(&var, |&(var, ..)| var).ok()?];
            (shape == Shape::Varying).then_some(phi)
        };
        if let (Some(own), Some(other)) = (varying_phi(var), varying_phi(stand_in)) {
            var.set(with(|builder| builder.add(Op::Either, Class::Varying, &[own, other])));
        }
    }

    /// Whether `carried` covers what the body did. If not it is widened, and the loop must be emitted again.
    pub fn confirm(&self, carried: &mut Carried) -> bool {
        if !super::reachable() {
            return true;
        }
        let changes = self.body.changes();
        with(|builder| {
            let mut held = true;
            for (var, _) in changes {
                held &= !carried.cover(builder, var);
            }
            if !held {
                self.widen_dependents(builder, carried);
            }
            held
        })
    }

    /// All that is computed from `sources`, in this turn and in later ones, by operations that `passes` accepts.
    fn dependents(&self, builder: &Builder, mut sources: Vec<Value>, passes: impl Fn(Op) -> bool) -> NumberSet<Value> {
        let mut found = NumberSet::default();
        if sources.is_empty() {
            return found;
        }
        let mut users = builder.users(self.header);
        for &(var, _, phi) in &self.phis {
            users.entry(builder.flow.variables.get(var)).or_default().push(phi);
        }
        while let Some(value) = sources.pop() {
            found.insert(value);
            sources
                .extend(users.remove(&value).into_iter().flatten().filter(|&user| passes(builder.function[user].op)));
        }
        found
    }

    /// What is computed from a variable that has turned out to differ by lane will differ too, in some later turn.
    fn widen_dependents(&self, builder: &Builder, carried: &mut Carried) {
        let widened = self.phis.iter().filter(|(var, guessed, _)| carried.0[var] != *guessed);
        let widened = widened.map(|&(.., phi)| phi).collect();
        let varying = self.dependents(builder, widened, |op| !matches!(op, Op::Bits(_) | Op::Extract));
        for (var, ..) in self.phis.iter().filter(|(.., phi)| varying.contains(phi)) {
            carried.0.insert(*var, Shape::Varying);
        }
    }

    /// Whether any jump in the body depends on one of these values.
    pub fn branches_on(&self, values: &[Value]) -> bool {
        with(|builder| {
            let dependents = self.dependents(builder, values.to_vec(), |_| true);
            dependents.iter().any(|&value| matches!(builder.function[value].op, Op::JumpIf(..)))
        })
    }

    /// Takes every variable to differ by lane, but for counters. This ends the guessing where each variable decides
    /// whether the next is written, which no instruction shows.
    pub fn widen_all_but_counters(&self, carried: &mut Carried) {
        with(|builder| {
            for &(var, _, phi) in &self.phis {
                let next = &builder.function[builder.flow.variables.get(var)];
                let is_fixed = |value: Value| value < self.header || builder.function[value].op.is_constant();
                let counts = matches!(next.op, Op::Binary(_)) && next.args.iter().all(|&it| it == phi || is_fixed(it));
                if !counts {
                    carried.0.insert(var, Shape::Varying);
                }
            }
        });
    }

    /// Jumps back to the start.
    pub fn end(self, carried: &Carried) {
        with(|builder| {
            builder.jump_to_header(self.label, carried);
            builder.flow.unreachable = true;
        });
    }
}
