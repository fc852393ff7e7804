//! Where values are needed, as intervals of the instruction list. Both code generators rest on this.

use super::{Function, Op, Value};

/// For each label that is a loop with a back edge, the last such edge.
pub fn loop_ends(function: &Function) -> Vec<Option<Value>> {
    let mut placed = vec![false; function.labels];
    let mut ends = vec![None; function.labels];
    for value in function.values() {
        match function[value].op {
            Op::Loop(label) => placed[label as usize] = true,
            Op::Jump(label) if placed[label as usize] => ends[label as usize] = Some(value),
            _ => {}
        }
    }
    ends
}

/// The loops that enclose the position of a walk through a function.
pub struct LoopNest {
    ends: Vec<Option<Value>>,
    /// Strands count as a loop.
    join: Value,
    open: Vec<(Value, Value)>,
}

impl LoopNest {
    pub fn new(function: &Function) -> LoopNest {
        LoopNest { ends: loop_ends(function), join: function.forked().end, open: Vec::new() }
    }

    /// Moves on to the next instruction.
    pub fn advance(&mut self, position: Value, op: Op) {
        while self.open.pop_if(|&mut (_, end)| end < position).is_some() {}
        if let Op::Loop(label) = op
            && let Some(end) = self.ends[label as usize]
        {
            self.open.push((position, end));
        }
        if op == Op::Fork {
            self.open.push((position, self.join));
        }
    }

    /// How long a use here keeps `value` alive: to the end of the outermost loop that does not define it.
    pub fn reach(&self, position: Value, value: Value) -> Value {
        let outermost = self.open.partition_point(|&(start, _)| start <= value);
        self.open.get(outermost).map_or(position, |&(_, end)| end)
    }
}

/// For each value, the last position that needs it.
pub fn last_uses(function: &Function) -> Vec<Value> {
    let mut last: Vec<Value> = function.values().collect();
    let mut nest = LoopNest::new(function);
    for position in function.values() {
        nest.advance(position, function[position].op);
        for &arg in &function[position].args {
            last[arg.index()] = last[arg.index()].max(nest.reach(position, arg));
        }
    }
    last
}
