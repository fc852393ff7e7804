//! Variables, labels and loops, which become SSA form as they are emitted.
//!
//! Every write to a variable goes on a trail. A jump notes its place on the trail, and binding its label replays the
//! trail to learn what each edge carries. A loop must know its phis before its body is emitted, so it either is told
//! them, or guesses and is emitted again when the guess was too narrow.

use super::builder::{Builder, ZERO, with};
use super::{Binary, Bool, Class, Int, Op, Value, Word};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A mutable word. It starts as zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);

#[derive(Clone, Copy)]
struct Write {
    var: Var,
    old: Value,
    new: Value,
}

#[derive(Clone, Copy)]
struct Edge {
    label: u32,
    jump: Value,
    trail: usize,
}

#[derive(Default)]
pub(super) struct Flow {
    variables: Vec<Value>,
    trail: Vec<Write>,
    edges: Vec<Edge>,
    pub unreachable: bool,
}

impl Flow {
    fn get(&self, var: Var) -> Value {
        self.variables[var.0 as usize]
    }

    fn set(&mut self, var: Var, new: Value) {
        let old = std::mem::replace(&mut self.variables[var.0 as usize], new);
        if old != new {
            self.trail.push(Write { var, old, new });
        }
    }

    /// The variables written since a place on the trail, with the values that they had there.
    fn written_since(&self, trail: usize) -> Vec<(Var, Value)> {
        let mut written: Vec<_> = self.trail[trail..].iter().map(|write| (write.var, write.old)).collect();
        written.sort_by_key(|&(var, _)| var);
        written.dedup_by_key(|&mut (var, _)| var);
        written
    }
}

impl Var {
    pub fn zero() -> Var {
        with(|builder| {
            builder.flow.variables.push(ZERO);
            Var(builder.flow.variables.len() as u32 - 1)
        })
    }

    pub fn new(value: impl Word) -> Var {
        let var = Var::zero();
        var.set(value);
        var
    }

    pub fn get<T: Word>(self) -> T {
        T::of(with(|builder| builder.flow.get(self)))
    }

    pub fn replace(self, value: Value) -> Value {
        let old = self.get();
        self.set(value);
        old
    }

    pub fn set(self, value: impl Word) {
        with(|builder| builder.flow.set(self, value.value()));
    }
}

pub fn reachable() -> bool {
    with(|builder| !builder.flow.unreachable)
}

/// Hands control back to the routine's caller, who resumes it later.
pub fn suspend() {
    with(|builder| builder.add(Op::Suspend, Class::Uniform, &[]));
}

/// A point in the emission that can be compared with, or returned to.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    inst: Value,
    trail: usize,
    edges: usize,
}

impl Checkpoint {
    pub fn now() -> Checkpoint {
        with(|builder| builder.checkpoint())
    }

    /// The variables that hold another value than they did, each with the old one.
    pub fn changes(self) -> Vec<(Var, Value)> {
        with(|builder| {
            let mut written = builder.flow.written_since(self.trail);
            written.retain(|&(var, old)| builder.flow.get(var) != old);
            written
        })
    }

    /// The variables that have been written since, whatever they hold now.
    pub fn written(self) -> Vec<Var> {
        with(|builder| builder.flow.written_since(self.trail).into_iter().map(|(var, _)| var).collect())
    }

    /// Undoes everything since, to a point that was reachable.
    pub fn rewind(self) {
        with(|builder| {
            builder.truncate(self.inst);
            let flow = &mut builder.flow;
            for write in flow.trail.drain(self.trail..).rev() {
                flow.variables[write.var.0 as usize] = write.old;
            }
            flow.edges.truncate(self.edges);
            flow.unreachable = false;
        });
    }
}

/// A place further on that can be jumped to.
#[derive(Clone, Copy)]
pub struct Label {
    number: u32,
    edges: usize,
}

impl Builder {
    fn checkpoint(&self) -> Checkpoint {
        let inst = Value(self.function.insts.len() as u32);
        Checkpoint { inst, trail: self.flow.trail.len(), edges: self.flow.edges.len() }
    }

    fn new_label(&mut self) -> u32 {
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
        self.flow.edges.push(Edge { label, jump, trail: self.flow.trail.len() });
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
            _ => self.jump(label, Some((word, sense))),
        }
    }

    fn is_comparison(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Binary(Binary::Eq | Binary::SGt | Binary::UGt))
    }

    fn bind(&mut self, label: Label) {
        let is_own = |edge: &&Edge| edge.label == label.number;
        if !self.flow.edges[label.edges..].iter().any(|edge| is_own(&edge)) {
            return;
        }
        self.jump(label.number, None);
        self.flow.unreachable = false;
        let edges: Vec<Edge> = self.flow.edges[label.edges..].iter().filter(is_own).copied().collect();
        let first = edges[0];

        // What each edge carries, for the variables written since the first of them.
        let (variables, mut current): (Vec<Var>, Vec<Value>) = self.flow.written_since(first.trail).into_iter().unzip();
        let slots: FxHashMap<Var, usize> = variables.iter().enumerate().map(|(slot, &var)| (var, slot)).collect();
        let mut replayed = first.trail;
        let mut carried = Vec::with_capacity(edges.len());
        for edge in &edges {
            for write in &self.flow.trail[replayed..edge.trail] {
                current[slots[&write.var]] = write.new;
            }
            replayed = edge.trail;
            carried.push(current.clone());
        }

        let skipped = &self.function.insts[first.jump.index() + 1..];
        if self.function[first.jump].op == Op::Jump(label.number) && !skipped.iter().any(|inst| inst.op.has_effect()) {
            // The only way here is straight on. What lies between was never reachable, and nothing may use it.
            self.function.insts[first.jump.index()].op = Op::Nop;
        } else {
            self.add(Op::Label(label.number), Class::Uniform, &[]);
        }
        self.forget_from(first.jump);
        let mut phis = FxHashMap::<Vec<Value>, Value>::default();
        for (slot, var) in variables.into_iter().enumerate() {
            if carried.iter().all(|values| values[slot] == carried[0][slot]) {
                self.flow.set(var, carried[0][slot]);
                continue;
            }
            let inputs = carried.iter().map(|values| values[slot]).collect();
            let phi = *phis.entry(inputs).or_insert_with_key(|inputs: &Vec<Value>| {
                for (edge, &input) in edges.iter().zip(inputs) {
                    self.function.insts[edge.jump.index()].args.push(input);
                }
                self.add(Op::Phi, self.class_of(inputs), &[])
            });
            self.flow.set(var, phi);
        }
    }
}

impl Label {
    pub fn ahead() -> Label {
        with(|builder| Label { number: builder.new_label(), edges: builder.flow.edges.len() })
    }

    pub fn jump(self) {
        with(|builder| builder.jump(self.number, None));
    }

    pub fn jump_if_any(self, mask: Bool) {
        let word = mask.witness();
        with(|builder| builder.jump_if(self.number, word.0, true));
    }

    pub fn jump_if_none(self, mask: Bool) {
        let word = mask.witness();
        with(|builder| builder.jump_if(self.number, word.0, false));
    }

    pub fn bind(self) {
        with(|builder| builder.bind(self));
    }
}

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
}

impl Carried {
    /// Widens the guess so that it covers the variable's present value. Tells whether that changed it.
    fn cover(&mut self, builder: &Builder, var: Var) -> bool {
        let (old, shape) = (self.0.get(&var).copied(), builder.shape(builder.flow.get(var)));
        let new = if old.is_none_or(|old| old == shape) { shape } else { Shape::Varying };
        self.0.insert(var, new) != Some(new)
    }

    /// Adds the variables that changed since `start`.
    pub fn learn(&mut self, start: Checkpoint) {
        for (var, _) in start.changes() {
            with(|builder| self.cover(builder, var));
        }
    }
}

pub struct Loop {
    label: u32,
    body: Checkpoint,
}

impl Loop {
    pub fn begin(carried: &mut Carried) -> Loop {
        with(|builder| {
            for var in carried.0.keys().copied().collect::<Vec<_>>() {
                carried.cover(builder, var);
            }
            let label = builder.new_label();
            builder.jump_to_header(label, carried);
            builder.add(Op::Loop(label), Class::Uniform, &[]);
            let class = |shape| if shape == Shape::Varying { Class::Varying } else { Class::Uniform };
            let phis: Vec<Value> = carried.0.values().map(|&shape| builder.add(Op::Phi, class(shape), &[])).collect();
            for ((&var, &shape), mut value) in carried.0.iter().zip(phis) {
                if let Shape::Stepped(number) = shape {
                    let steps = builder.add(Op::Pattern(number), Class::Varying, &[]);
                    value = builder.binary(Binary::Add, value, steps);
                }
                builder.flow.set(var, value);
            }
            Loop { label, body: builder.checkpoint() }
        })
    }

    /// Whether `carried` covers what the body did. If not it is widened, and the loop must be emitted again.
    pub fn confirm(&self, carried: &mut Carried) -> bool {
        let changes = if reachable() { self.body.changes() } else { Vec::new() };
        with(|builder| changes.into_iter().fold(true, |held, (var, _)| !carried.cover(builder, var) && held))
    }

    /// Jumps back to the start.
    pub fn end(self, carried: &Carried) {
        with(|builder| {
            builder.jump_to_header(self.label, carried);
            builder.flow.unreachable = true;
        });
    }
}

impl Builder {
    fn jump_to_header(&mut self, label: u32, carried: &Carried) {
        let inputs: Vec<_> = carried.0.iter().map(|(&var, &shape)| self.phi_input(shape, self.flow.get(var))).collect();
        self.add(Op::Jump(label), Class::Uniform, &inputs);
    }
}

/// Runs `body` until it jumps to the label that it is given. Only the listed variables keep their values between turns.
pub fn repeat<R>(uniform: &[Var], varying: &[Var], body: impl FnOnce(Label) -> R) -> R {
    let shapes =
        uniform.iter().map(|&var| (var, Shape::Uniform)).chain(varying.iter().map(|&var| (var, Shape::Varying)));
    let mut carried = Carried(shapes.collect());
    let exit = Label::ahead();
    let turn = Loop::begin(&mut carried);
    let result = body(exit);
    turn.end(&carried);
    exit.bind();
    result
}

/// Runs `body` for each number from `start` up to `end`, which is greater. Both are uniform.
pub fn for_range<R>(start: Int, end: Int, varying: &[Var], body: impl FnOnce(Int) -> R) -> R {
    let counter = Var::new(start);
    let result = repeat(&[counter], varying, |exit| {
        let number: Int = counter.get();
        let result = body(number);
        counter.set(number + 1);
        exit.jump_if_none((number + 1).below(end));
        result
    });
    counter.set(ZERO);
    result
}

/// Runs `body` if any lane of `mask` is true.
pub fn when(mask: Bool, body: impl FnOnce()) {
    if mask.constant() != Some(0) {
        let end = Label::ahead();
        end.jump_if_none(mask);
        body();
        end.bind();
    }
}

/// The words of one of two computations, by a uniform condition.
pub fn choose(
    condition: Bool,
    if_true: impl FnOnce() -> Vec<Value>,
    if_false: impl FnOnce() -> Vec<Value>,
) -> Vec<Value> {
    if let Some(bits) = condition.constant() {
        return if bits != 0 { if_true() } else { if_false() };
    }
    let (other, end) = (Label::ahead(), Label::ahead());
    other.jump_if_none(condition);
    let results: Vec<Var> = if_true().into_iter().map(Var::new).collect();
    end.jump();
    other.bind();
    results.iter().zip(if_false()).for_each(|(result, word)| result.set(word));
    end.bind();
    results.into_iter().map(|result| result.replace(ZERO)).collect()
}

/// Gives `body` the lanes of `mask` in groups that agree on `key`, with that key made uniform, and merges the
/// `results` words that it returns.
pub fn in_turns(key: &[Int], mask: Bool, results: usize, body: impl FnOnce(&[Int], Bool) -> Vec<Value>) -> Vec<Value> {
    if key.iter().all(|word| word.is_uniform()) {
        return body(key, mask);
    }
    let mut carried: Vec<Var> = (0..results).map(|_| Var::zero()).collect();
    let waiting = Var::new(mask);
    carried.push(waiting);
    repeat(&[], &carried, |exit| {
        let lanes: Bool = waiting.get();
        exit.jump_if_none(lanes);
        let chosen: Vec<Int> = key.iter().map(|word| word.extract(lanes.first_lane())).collect();
        let turn = key.iter().zip(&chosen).fold(lanes, |turn, (&word, &chosen)| turn & word.eq(chosen));
        for (result, word) in carried.iter().zip(body(&chosen, turn)).take(results) {
            result.set(turn.select(word, result.get()));
        }
        waiting.set(lanes & !turn);
    });
    // Left at zero, the variables are nothing that an enclosing loop would have to carry.
    let mut words: Vec<Value> = carried.into_iter().map(|var| var.replace(ZERO)).collect();
    words.truncate(results);
    words
}
