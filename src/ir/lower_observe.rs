//! Makes NaNs canonical where their bits can be seen.
//!
//! Which NaN arithmetic makes depends on the order of its operands, which code generators choose freely. A value that
//! is only moved keeps its bits. Where only arithmetic can flow into an `Observe`, that is where the NaN is replaced.
//! Where both can, it is replaced as it is made.

use super::operation::CANONICAL_NAN;
use super::{Args, Binary, Class, Function, Inst, Op, Unary, Value};
use crate::numbered::NumberMap;

const MADE: u8 = 1;
const MOVED: u8 = 2;

pub fn run(function: &mut Function) {
    if !function.insts.iter().any(|inst| inst.op == Op::Observe) {
        return;
    }
    let inputs = function.phi_inputs();
    // The values whose bits an instruction passes on.
    let sources = |value: Value| -> &[Value] {
        let inst = &function[value];
        match inst.op {
            Op::Phi => &inputs[&value],
            Op::Select => &inst.args[1..],
            Op::Binary(Binary::FMin | Binary::FMax) | Op::Unary(Unary::FNeg | Unary::FAbs) => &inst.args,
            Op::Extract | Op::Shuffle | Op::QuadSwizzle(_) => &inst.args[..1],
            _ => &[],
        }
    };
    let origin = |value: Value| match function[value].op {
        Op::Fma => MADE,
        Op::Unary(operation) if operation.makes_nans() => MADE,
        Op::Binary(operation) if operation.makes_nans() => MADE,
        Op::Const(bits) if !f32::from_bits(bits).is_nan() || bits == CANONICAL_NAN => 0,
        Op::Unary(Unary::FromInt) => 0,
        _ if sources(value).is_empty() => MOVED,
        _ => 0,
    };
    let mut origins: Vec<u8> = function.values().map(origin).collect();
    let mut receivers = NumberMap::<Value, Args>::default();
    for value in function.values() {
        for &source in sources(value) {
            receivers.entry(source).or_default().push(value);
        }
    }
    let mut changed: Vec<Value> = function.values().filter(|value| origins[value.index()] != 0).collect();
    while let Some(source) = changed.pop() {
        for &receiver in receivers.get(&source).into_iter().flatten() {
            if origins[source.index()] & !origins[receiver.index()] != 0 {
                origins[receiver.index()] |= origins[source.index()];
                changed.push(receiver);
            }
        }
    }

    let (mut replace, mut seen) = (vec![false; origins.len()], vec![false; origins.len()]);
    for observe in function.values().filter(|&value| function[value].op == Op::Observe) {
        let observed = function[observe].args[0];
        replace[observe.index()] = origins[observed.index()] == MADE;
        let mut pending = if replace[observe.index()] { Vec::new() } else { vec![observed] };
        while let Some(value) = pending.pop() {
            if origins[value.index()] & MADE != 0 && !std::mem::replace(&mut seen[value.index()], true) {
                replace[value.index()] = sources(value).is_empty();
                pending.extend(sources(value));
            }
        }
    }
    rewrite(function, &replace);
}

fn rewrite(function: &mut Function, replace: &[bool]) {
    let old = std::mem::take(&mut function.insts);
    let mut push = |op, class, args: Args| {
        function.insts.push(Inst { op, class, args });
        Value(function.insts.len() as u32 - 1)
    };
    let nan = push(Op::Const(CANONICAL_NAN), Class::Uniform, Args::new());
    let mut renamed: Vec<Value> = Vec::with_capacity(old.len());
    for (inst, &replace) in old.iter().zip(replace) {
        let args: Args = inst.args.iter().map(|arg| renamed[arg.index()]).collect();
        let mut value = if inst.op == Op::Observe { args[0] } else { push(inst.op, inst.class, args) };
        if replace {
            let is_nan = push(Op::Binary(Binary::FUnordered), inst.class, Args::from_slice(&[value, value]));
            value = push(Op::Select, inst.class, Args::from_slice(&[is_nan, nan, value]));
        }
        renamed.push(value);
    }
}
