//! Checks the invariants of a function.

use super::{Class, Form, Function, Op, Value};

pub fn run(function: &Function) -> Result<(), String> {
    let positions = function.label_positions();
    let forked = function.forked();
    for value in function.values() {
        let inst = &function[value];
        let fault = |what: &str| Err(format!("v{} {:?}: {what}", value.0, inst.op));
        let class = |number: usize| function[inst.args[number]].class;
        if inst.args.iter().any(|&arg| arg >= value) {
            return fault("an argument is not defined yet");
        }
        let is_of_strand = |&arg: &Value| forked.contains(&arg) && !is_constant(function, arg);
        if value > forked.end && inst.args.iter().any(is_of_strand) {
            return fault("an argument is a strand's own");
        }
        let well_formed = match inst.op {
            Op::Fork => value == forked.start && class(0) == Class::Uniform,
            Op::Join => value == forked.end,
            Op::Suspend => !forked.contains(&value),
            Op::Unary(operation) if operation.is_for_uniform_words() => class(0) == Class::Uniform,
            Op::JumpIf(..) => class(0) == Class::Uniform,
            Op::Unary(_) | Op::Binary(_) | Op::Fma => (0..inst.args.len())
                .all(|number| class(number) == Class::Uniform || [class(number), inst.class] == [Class::Varying; 2]),
            Op::Select => inst.class == Class::Varying || class(0) == Class::Uniform,
            Op::Extract | Op::PtrAdd | Op::MakePtr => class(1) == Class::Uniform,
            Op::Store(access) if matches!(access.form, Form::Scalar | Form::Total) => {
                [class(0), class(1)] == [Class::Pointer, Class::Uniform]
            }
            Op::Load(_) | Op::Store(_) | Op::PtrWord(_) => class(0) == Class::Pointer,
            Op::Phi => matches!(function[Value(value.0 - 1)].op, Op::Phi | Op::Label(_) | Op::Loop(_)),
            Op::Result(_) => function.results(inst.args[0]).any(|(_, result)| result == value),
            _ => true,
        };
        if !well_formed {
            return fault("the arguments do not fit the operation");
        }
        if let Some((label, passed)) = inst.edge() {
            if forked.contains(&value) != forked.contains(&positions[label as usize]) {
                return fault("it jumps into or out of the strands");
            }
            let phis: Vec<Value> = function.phis(positions[label as usize]).collect();
            let narrows =
                |(&phi, &input)| function[phi].class == Class::Uniform && function[input].class != Class::Uniform;
            if phis.len() != passed.len() || phis.iter().zip(passed).any(narrows) {
                return fault("the arguments do not fit the label's phis");
            }
        }
    }
    Ok(())
}

/// These hold everywhere, wherever they stand.
fn is_constant(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Const(_) | Op::Pattern(_))
}
