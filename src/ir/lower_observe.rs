//! Makes NaNs canonical where their bits can be seen.
//!
//! Which NaN arithmetic makes depends on the order of its operands, which code generators choose freely. A value that
//! is only moved keeps its bits. Where only arithmetic can flow into an `Observe`, that is where the NaN is replaced.
//! Where both can, it is replaced as it is made.
//!
//! Shaders that come from Mesa or from Direct3D keep all values as integers, and cast them around each operation. An
//! `Observe` whose bits only go on to more arithmetic shows nothing, and is dropped.

use super::operation::CANONICAL_NAN;
use super::{Args, Binary, Class, Function, Inst, Op, Unary, Value};
use crate::numbered::NumberMap;

/// Where a NaN in a value may come from, as bits. A value that is never a NaN, or only the canonical one, has neither.
type Origins = u8;
const MADE: Origins = 1;
const MOVED: Origins = 2;

/// How the bits of floats flow through a function.
struct BitFlow<'a> {
    function: &'a Function,
    phi_inputs: NumberMap<Value, Args>,
}

pub fn run(function: &mut Function) {
    if !function.insts.iter().any(|inst| inst.op == Op::Observe) {
        return;
    }
    let flow = BitFlow { function, phi_inputs: function.phi_inputs() };
    let replace = flow.values_to_replace(&flow.origins());
    rewrite(function, &replace);
}

impl BitFlow<'_> {
    /// The values whose bits an instruction passes on.
    fn sources(&self, value: Value) -> &[Value] {
        let inst = &self.function[value];
        match inst.op {
            Op::Phi => &self.phi_inputs[&value],
            Op::Select => &inst.args[1..],
            Op::Binary(Binary::FMin | Binary::FMax) | Op::Unary(Unary::FNeg | Unary::FAbs) => &inst.args,
            Op::Extract | Op::Shuffle => &inst.args[..1],
            Op::QuadSwizzle(_) | Op::QuadMerge(_) => &inst.args,
            _ => &[],
        }
    }

    /// Of the NaNs that an instruction brings in by itself.
    fn own_origin(&self, value: Value) -> Origins {
        match self.function[value].op {
            Op::Fma => MADE,
            Op::Unary(operation) if operation.makes_nans() => MADE,
            Op::Binary(operation) if operation.makes_nans() => MADE,
            Op::Const(bits) if !f32::from_bits(bits).is_nan() || bits == CANONICAL_NAN => 0,
            Op::Unary(Unary::FromInt) => 0,
            _ if self.sources(value).is_empty() => MOVED,
            _ => 0,
        }
    }

    /// For each value, its own origin and those of all that flows into it.
    fn origins(&self) -> Vec<Origins> {
        let mut receivers = NumberMap::<Value, Args>::default();
        for value in self.function.values() {
            for &source in self.sources(value) {
                receivers.entry(source).or_default().push(value);
            }
        }
        let mut origins: Vec<Origins> = self.function.values().map(|value| self.own_origin(value)).collect();
        let mut changed: Vec<Value> = self.function.values().filter(|value| origins[value.index()] != 0).collect();
        while let Some(source) = changed.pop() {
            for &receiver in receivers.get(&source).into_iter().flatten() {
                if origins[source.index()] & !origins[receiver.index()] != 0 {
                    origins[receiver.index()] |= origins[source.index()];
                    changed.push(receiver);
                }
            }
        }
        origins
    }

    /// For each value, whether anything can tell one NaN in it from another.
    fn seen_values(&self) -> Vec<bool> {
        let mut pending = Vec::new();
        for inst in &self.function.insts {
            pending.extend(match inst.op {
                Op::Observe | Op::Fma | Op::QuadSwizzle(_) | Op::QuadMerge(_) | Op::Jump(_) => &[],
                Op::Select | Op::JumpIf(..) => &inst.args[..1],
                Op::Extract | Op::Shuffle => &inst.args[1..],
                Op::Binary(operation) if operation.is_float() => &[],
                Op::Unary(Unary::FNeg | Unary::FAbs | Unary::ToInt | Unary::RoundToInt) => &[],
                Op::Unary(operation) if operation.makes_nans() => &[],
                _ => &inst.args[..],
            });
        }
        let mut seen = vec![false; self.function.insts.len()];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut seen[Value::index(value)], true) {
                let inst = &self.function[value];
                pending.extend(if inst.op == Op::Observe { &inst.args } else { self.sources(value) });
            }
        }
        seen
    }

    /// For each value, whether a NaN in it must become the canonical one.
    fn values_to_replace(&self, origins: &[Origins]) -> Vec<bool> {
        let mut replace = vec![false; origins.len()];
        let mut traced = vec![false; origins.len()];
        let seen = self.seen_values();
        for observe in self.function.values().filter(|&value| self.function[value].op == Op::Observe) {
            if !seen[observe.index()] {
                continue;
            }
            let observed = self.function[observe].args[0];
            if origins[observed.index()] == MADE {
                replace[observe.index()] = true;
                continue;
            }
            // Moved NaNs arrive here too, so go back to where the others are made.
            let mut pending = vec![observed];
            while let Some(value) = pending.pop() {
                if origins[value.index()] & MADE != 0 && !std::mem::replace(&mut traced[value.index()], true) {
                    replace[value.index()] = self.sources(value).is_empty();
                    pending.extend(self.sources(value));
                }
            }
        }
        replace
    }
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

#[cfg(test)]
mod tests {
    use crate::ir::{self, Binary, Float, Int, Op, Param, Ptr};

    /// How many tests for a NaN are left, when a product is cast to an integer and this is stored.
    fn tests_left(use_bits: fn(Int) -> Int) -> usize {
        let (mut function, ()) = ir::build(16, || {
            let memory = Ptr::param(Param::Arguments).mutable();
            let input: Float = memory.row(0);
            let bits = input.lt(1.0).select((input * input).observe(), Int::from(0));
            memory.store_row(0, use_bits(bits));
        });
        function.optimize(|_, _| {});
        function.insts.iter().filter(|inst| inst.op == Op::Binary(Binary::FUnordered)).count()
    }

    #[test]
    fn only_bits_that_can_be_seen_are_made_canonical() {
        assert_eq!(tests_left(|bits| bits), 1);
        assert_eq!(tests_left(|bits| (bits + 1).as_float().to_int()), 1);
        assert_eq!(tests_left(|bits| bits.as_float().to_int()), 0);
        assert_eq!(tests_left(|bits| (bits.as_float() + 1.0).observe()), 1);
    }
}
