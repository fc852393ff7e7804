//! Removes instructions and phis that nothing with an effect depends on.

use super::{Function, Op, Value};

pub fn run(function: &mut Function) {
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
            Op::JumpIf(..) => pending.push(inst.args[0]),
            _ => pending.extend(&inst.args),
        }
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
