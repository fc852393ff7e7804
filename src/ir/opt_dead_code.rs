//! Removes instructions and phis that nothing with an effect depends on.

use super::{Function, Op, Value};
use crate::numbered::NumberMap;

/// By value: whether it is needed, if each `Either` is its first argument.
fn find_live(function: &Function) -> Vec<bool> {
    let inputs = function.phi_inputs();
    let mut live = vec![false; function.insts.len()];
    let mut pending: Vec<Value> = function.values().filter(|&value| function[value].op.has_effect()).collect();
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        let inst = &function[value];
        match inst.op {
            Op::Phi => pending.extend(&inputs[&value]),
            Op::Jump(_) => {}
            Op::JumpIf(..) | Op::Either => pending.push(inst.args[0]),
            _ => pending.extend(&inst.args),
        }
    }
    live
}

/// Has the users of each `Either` use one of its arguments. Tells whether there was any.
fn decide(function: &mut Function, live: &[bool]) -> bool {
    let mut choices = NumberMap::default();
    for value in function.values().filter(|&value| live[value.index()] && function[value].op == Op::Either) {
        let [first, second] = [0, 1].map(|number| function[value].args[number]);
        choices.insert(value, if live[second.index()] { second } else { first });
    }
    if choices.is_empty() {
        return false;
    }
    for arg in function.insts.iter_mut().flat_map(|inst| &mut inst.args) {
        *arg = *choices.get(arg).unwrap_or(arg);
    }
    true
}

pub fn run(function: &mut Function) {
    let mut live = find_live(function);
    if decide(function, &live) {
        live = find_live(function);
    }
    let positions = function.label_positions();
    for inst in &mut function.insts {
        if let Some((label, passed)) = inst.edge() {
            // The phis follow their label, in the order of the arguments.
            let own = inst.args.len() - passed.len();
            let first_phi = positions[label as usize].index() + 1;
            let mut kept = (0..).map(|number| number < own || live[first_phi + number - own]);
            inst.args.retain(|_| kept.next() == Some(true));
        }
    }
    function.reorder(&function.values().filter(|value| live[value.index()]).collect::<Vec<_>>());
}
