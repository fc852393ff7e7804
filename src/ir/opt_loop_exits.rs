//! Passes what a loop has computed to phis at its exit.
//!
//! A value lives from its definition to its last use. If a loop's own phi were used after the loop, it would live beside
//! its next value all through the body, which takes twice the registers and a copy in each turn.

use super::{Args, Class, Function, Inst, Op, Value};
use crate::numbered::NumberMap;

/// A loop being passed through.
struct Open {
    header: Value,
    /// The furthest label that a jump in it leads to.
    furthest: Value,
}

/// For the label that all ways out of a loop lead to, the loop's phis that are used from there on.
fn find_exits(function: &Function) -> NumberMap<u32, Vec<Value>> {
    let labels = function.label_positions();
    let ends = super::liveness::loop_ends(function);
    let first_jumps = function.first_jumps(&labels);
    let mut last_uses = vec![Value(0); function.insts.len()];
    for position in function.values() {
        for arg in &function[position].args {
            last_uses[arg.index()] = position;
        }
    }
    let mut exits = NumberMap::default();
    let mut open: Vec<Open> = Vec::new();
    for position in function.values() {
        if matches!(function[position].op, Op::Loop(label) if ends[label as usize].is_some()) {
            open.push(Open { header: position, furthest: position });
        }
        let Some((label, _)) = function[position].edge() else { continue };
        let target = labels[label as usize];
        let Some(innermost) = open.last_mut() else { continue };
        innermost.furthest = innermost.furthest.max(target);
        let Some(Open { header, furthest }) = open.pop_if(|innermost| innermost.header == target) else { continue };
        if let Some(outer) = open.last_mut() {
            outer.furthest = outer.furthest.max(furthest);
        }
        if let Op::Label(exit) = function[furthest].op
            && furthest.0 == position.0 + 1
            && first_jumps[exit as usize] > header
        {
            let is_passed = |phi: &Value| function[*phi].class == Class::Varying && last_uses[phi.index()] > position;
            exits.insert(exit, function.phis(header).filter(is_passed).collect());
        }
    }
    exits.retain(|_, phis: &mut Vec<Value>| !phis.is_empty());
    exits
}

pub fn run(function: &mut Function) {
    let exits = find_exits(function);
    if exits.is_empty() {
        return;
    }
    let old = std::mem::take(&mut function.insts);
    let mut renamed: Vec<Value> = Vec::with_capacity(old.len());
    // They follow the label's own phis.
    let mut waiting: &[Value] = &[];
    for inst in old {
        if inst.op != Op::Phi {
            for phi in std::mem::take(&mut waiting) {
                renamed[phi.index()] = Value(function.insts.len() as u32);
                function.insts.push(Inst { op: Op::Phi, class: Class::Varying, args: Args::new() });
            }
        }
        let passed = |label: u32| exits.get(&label).map_or(&[][..], Vec::as_slice);
        let added = inst.edge().map_or(&[][..], |(label, _)| passed(label));
        let args = inst.args.iter().chain(added).map(|arg| renamed[arg.index()]).collect();
        if let Op::Label(label) = inst.op {
            waiting = passed(label);
        }
        renamed.push(Value(function.insts.len() as u32));
        function.insts.push(Inst { args, ..inst });
    }
}
