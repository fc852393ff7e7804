//! Moves what a loop does not change to just before it.

use super::{Function, Op, Stability, Value};

/// A loop being passed through. The whole function is the outermost.
struct Open {
    end: Value,
    body: Vec<Value>,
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
    let mut open = vec![Open { end: Value(u32::MAX), body: Vec::new() }];
    // How many loops enclose each value's new place, or did when it was defined.
    let mut depths = vec![0; function.insts.len()];
    for value in function.values() {
        let inst = &function[value];
        // A loop's entry jump belongs to the loop, so that what is hoisted lands before it.
        if let Some(Op::Loop(label)) = function.insts.get(value.index() + 1).map(|next| next.op)
            && let Some(end) = ends[label as usize]
        {
            open.push(Open { end, body: Vec::new() });
        }
        let mut depth = open.len() - 1;
        if is_movable(function, value) {
            depth = inst.args.iter().map(|arg| depths[arg.index()]).max().unwrap_or(0).min(depth);
        }
        depths[value.index()] = depth;
        open[depth].body.push(value);
        while let Some(closed) = open.pop_if(|innermost| innermost.end <= value) {
            let depth = open.len() - 1;
            closed.body.iter().for_each(|value| depths[value.index()] = depth);
            open[depth].body.extend(closed.body);
        }
    }
    function.reorder(&open[0].body);
}
