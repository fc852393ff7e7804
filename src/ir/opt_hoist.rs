//! Moves what a loop does not change to just before it.

use super::{Function, Op, Param, Stability, Value};

/// Where an instruction goes, in the order of the function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
struct Landing {
    position: u32,
    /// False for what lands just before the instruction at that position.
    stays: bool,
}

/// A loop being passed through.
struct Open {
    before: Landing,
    end: Value,
}

fn is_movable(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Load(access) => access.stability == Stability::Constant,
        Op::Result(_) => is_movable(function, inst.args[0]),
        op => op.is_repeatable(),
    }
}

pub fn run(function: &mut Function) {
    let ends = super::liveness::loop_ends(function);
    let forked = function.forked();
    let mut open: Vec<Open> = Vec::new();
    let mut places: Vec<Landing> = Vec::with_capacity(function.insts.len());
    for value in function.values() {
        // A loop's entry jump belongs to the loop, so that what is hoisted lands before it.
        if let Some(Op::Loop(label)) = function.insts.get(value.index() + 1).map(|next| next.op)
            && let Some(end) = ends[label as usize]
        {
            open.push(Open { before: Landing { position: value.0, stays: false }, end });
        }
        let mut place = Landing { position: value.0, stays: true };
        let is_of_strand = function[value].op == Op::Param(Param::Locals) && forked.contains(&value);
        if is_movable(function, value) && !is_of_strand {
            let ready = function[value].args.iter().map(|arg| places[arg.index()]).max().unwrap_or_default();
            if let Some(outermost) = open.get(open.partition_point(|enclosing| enclosing.before < ready)) {
                place = outermost.before;
            }
        }
        places.push(place);
        while open.pop_if(|innermost| innermost.end <= value).is_some() {}
    }
    let mut order: Vec<Value> = function.values().collect();
    order.sort_by_key(|value| places[value.index()]);
    function.reorder(&order);
}
