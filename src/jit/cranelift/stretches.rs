//! Chooses how many lanes run at once, and puts the instructions in an order that allows it.
//!
//! A *stretch* is straight code in which no part depends on another, through a value or through memory. Where its
//! values would not fit in the registers for all parts at once, it becomes a *part loop*: its uniform instructions go
//! first, and the rest runs for a few parts at a time. That saves spills, and Cranelift has less to compile.
//!
//! One part alone spends its time waiting for results. So a long stretch that leaves room for no more is cut into
//! *pieces*, each with a width of its own. A piece is short enough that the CPU overlaps its turns.

use super::PART_LANES;
use super::double;
use super::target::VECTOR_REGISTERS;
use crate::ir::{Access, Binary, Class, Form, Function, Inst, Op, Stability, Value};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// More parts at once than this hide no more latency.
const MAX_WIDTH: usize = 4;
/// In instructions. A piece is cut at the best place among as many more.
const SHORTEST_PIECE: usize = 20;
/// A value that crosses a cut is stored and loaded, so a piece has at least this many instructions for each.
const INSTRUCTIONS_PER_CROSSING: usize = 3;

/// Instructions that run for `width` parts at a time.
pub struct PartLoop {
    pub positions: Range<Value>,
    pub width: usize,
}

/// What an instruction is to a stretch.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It runs once for all lanes.
    Uniform,
    /// Each part of its result needs only that part of its operands.
    ByPart,
    /// No stretch reaches across it.
    Boundary,
}

fn role(inst: &Inst) -> Role {
    match inst.op {
        Op::Label(_) | Op::Loop(_) | Op::Phi | Op::Jump(_) | Op::JumpIf(..) | Op::Suspend | Op::Shuffle => {
            Role::Boundary
        }
        Op::Call(helper) if double::inlined(helper).is_none() => Role::Boundary,
        Op::Store(Access { form: Form::Scalar | Form::Total, .. }) => Role::Uniform,
        Op::Store(_) => Role::ByPart,
        _ if inst.class == Class::Varying => Role::ByPart,
        _ => Role::Uniform,
    }
}

fn is_mutable_load(op: Op) -> bool {
    matches!(op, Op::Load(Access { stability: Stability::Mutable, .. }))
}

/// The instruction that makes a value: itself, or the one that it is a further result of.
fn maker(function: &Function, value: Value) -> Value {
    if let Op::Result(_) = function[value].op { function[value].args[0] } else { value }
}

/// What is known of a value while its stretch is arranged.
#[derive(Clone, Copy, Default)]
struct Member {
    /// Whether it is computed by part in the open stretch.
    is_open: bool,
    /// The instruction that it goes just before, or else itself.
    place: u32,
}

struct Arranger<'a> {
    function: &'a Function,
    has_fma: bool,
    order: Vec<Value>,
    loops: Vec<PartLoop>,
    members: Vec<Member>,
    /// The open stretch, without further results.
    uniform: Vec<Value>,
    by_part: Vec<Value>,
    /// Whether the parts of the open stretch read memory that may change, and whether they write any.
    reads: bool,
    writes: bool,
}

/// The function in its new order, and its part loops.
pub fn arrange(function: &Function, has_fma: bool) -> (Function, Vec<PartLoop>) {
    let mut arranger = Arranger {
        function,
        has_fma,
        order: function.values().filter(|&value| function[value].op.is_constant()).collect(),
        loops: Vec::new(),
        members: vec![Member::default(); function.insts.len()],
        uniform: Vec::new(),
        by_part: Vec::new(),
        reads: false,
        writes: false,
    };
    for value in function.values() {
        if !matches!(function[value].op, Op::Const(_) | Op::Pattern(_) | Op::Result(_)) {
            arranger.add(value);
        }
    }
    arranger.close();
    let mut arranged = function.clone();
    arranged.reorder(&arranger.order);
    (arranged, arranger.loops)
}

impl Arranger<'_> {
    fn is_open(&self, value: Value) -> bool {
        self.members[maker(self.function, value).index()].is_open
    }

    fn add(&mut self, value: Value) {
        let inst = &self.function[value];
        let role = role(inst);
        let is_store = matches!(inst.op, Op::Store(_));
        let needs_all_parts = role == Role::Uniform && inst.args.iter().any(|&arg| self.is_open(arg));
        let may_meet_other_parts = is_store && (self.reads || self.writes) || is_mutable_load(inst.op) && self.writes;
        if role == Role::Boundary || needs_all_parts || may_meet_other_parts {
            self.close();
        }
        self.members[value.index()] = Member { is_open: role == Role::ByPart, place: value.0 };
        match role {
            Role::Boundary => self.place(value),
            Role::Uniform => self.uniform.push(value),
            Role::ByPart => {
                self.reads |= is_mutable_load(inst.op);
                self.writes |= is_store;
                self.by_part.push(value);
            }
        }
    }

    fn place(&mut self, value: Value) {
        self.order.extend(self.function.results(value).map(|(_, result)| result));
    }

    fn close(&mut self) {
        let uniform = std::mem::take(&mut self.uniform);
        let mut by_part = std::mem::take(&mut self.by_part);
        self.delay(&by_part);
        by_part.sort_by_key(|value| self.members[value.index()].place);
        let live = self.count_live(&by_part);
        let is_narrow = self.width(&by_part) == 1;
        let mut uniform = &uniform[..];
        let mut done = 0;
        while done < by_part.len() {
            let length = if is_narrow { length_of_piece(&live[done..]) } else { by_part.len() };
            let piece = &by_part[done..][..length];
            done += piece.len();
            let last_place = self.members[piece[piece.len() - 1].index()].place;
            let (before, later) = uniform.split_at(uniform.partition_point(|value| value.0 < last_place));
            self.place_piece(before, piece);
            uniform = later;
        }
        for &value in uniform {
            self.place(value);
        }
        self.reads = false;
        self.writes = false;
    }

    /// Places instructions that run by part, with the uniform ones that came before or among them.
    fn place_piece(&mut self, uniform: &[Value], piece: &[Value]) {
        let width = self.width(piece);
        for value in piece {
            self.members[value.index()].is_open = false;
        }
        let is_loop = width < self.function.lanes / PART_LANES;
        let mut first = uniform.to_vec();
        if !is_loop {
            first.extend(piece);
            first.sort_by_key(|&value| (self.members[value.index()].place, value));
        }
        for value in first {
            self.place(value);
        }
        if is_loop {
            let start = Value(self.order.len() as u32);
            for &value in piece {
                self.place(value);
            }
            self.loops.push(PartLoop { positions: start..Value(self.order.len() as u32), width });
        }
    }

    /// Whether running an instruction later keeps no more values in registers: it has one result, and at most one
    /// operand that is in one.
    fn may_wait(&self, value: Value) -> bool {
        let inst = &self.function[value];
        let mut operands = inst.args.iter().filter(|&&arg| self.is_open(arg));
        let first = operands.next();
        let has_one_result = self.function.results(value).count() == 1;
        operands.all(|other| Some(other) == first) && has_one_result && !is_mutable_load(inst.op)
    }

    /// Moves what may wait to just before its first user. So a texel stays packed until each channel is filtered.
    fn delay(&mut self, by_part: &[Value]) {
        for &user in by_part.iter().rev() {
            let place = self.members[user.index()].place;
            for &arg in &self.function[user].args {
                if self.members[arg.index()].is_open && self.may_wait(arg) {
                    let earliest = &mut self.members[arg.index()].place;
                    *earliest = if *earliest == arg.0 { place } else { place.min(*earliest) };
                }
            }
        }
    }

    /// The registers that an instruction's long code keeps busy by itself, so that more parts would gain nothing.
    fn own_pressure(&self, op: Op) -> usize {
        match op {
            Op::Fma if !self.has_fma => VECTOR_REGISTERS,
            Op::Call(_) | Op::Binary(Binary::Div) => 4,
            _ => 1,
        }
    }

    /// After each of these instructions, how many of their values a later one still needs.
    fn count_live(&self, piece: &[Value]) -> Vec<usize> {
        let function = self.function;
        let mut counts = vec![0; piece.len()];
        let mut live = FxHashSet::<Value>::default();
        for (&value, count) in piece.iter().zip(&mut counts).rev() {
            *count = live.len();
            for (_, result) in function.results(value) {
                live.remove(&result);
            }
            live.extend(function[value].args.iter().filter(|&&arg| self.is_open(arg)));
        }
        counts
    }

    /// How many parts run at once.
    fn width(&self, piece: &[Value]) -> usize {
        let needs = piece.iter().zip(self.count_live(piece));
        let pressure = needs.map(|(&value, live)| live + self.own_pressure(self.function[value].op)).max().unwrap_or(1);
        1 << (VECTOR_REGISTERS / pressure).clamp(1, MAX_WIDTH).ilog2()
    }
}

/// Where to cut, given how many values are live after each instruction: where few are.
fn length_of_piece(live: &[usize]) -> usize {
    let crossing = |length: usize| live[length - 1];
    let best_from = |shortest: usize| (shortest..shortest + SHORTEST_PIECE).min_by_key(|&length| crossing(length));
    let starts = (SHORTEST_PIECE..live.len().saturating_sub(SHORTEST_PIECE * 3 / 2)).step_by(SHORTEST_PIECE);
    let mut cuts = starts.filter_map(best_from);
    cuts.find(|&length| crossing(length) * INSTRUCTIONS_PER_CROSSING <= length).unwrap_or(live.len())
}
