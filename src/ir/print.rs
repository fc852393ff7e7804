//! A function as text. `u` values are uniform, `v` varying and `p` pointers. Constants stand where they are used.

use super::{Access, Class, Form, Function, Op, Value};
use std::fmt::{Display, Formatter, Result};

/// Constants in this range are floats from about 5e-10 to 9e9, and unlikely to be meant as integers.
const LIKELY_FLOATS: std::ops::Range<u32> = 0x3000_0000..0x5000_0000;

struct Operand<'a>(&'a Function, Value);

/// One that steps evenly shows only its ends.
fn write_pattern(out: &mut Formatter, words: &[u32]) -> Result {
    let step = words[1].wrapping_sub(words[0]);
    if words.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step) {
        write!(out, "[{}, {} .. {}]", words[0], words[1], words[words.len() - 1])
    } else {
        write!(out, "{words:?}")
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Operand(function, value) = *self;
        match (function[value].op, function[value].class) {
            (Op::Const(bits), _) if LIKELY_FLOATS.contains(&bits) => write!(out, "{:?}", f32::from_bits(bits)),
            (Op::Const(bits), _) => write!(out, "{bits:#x}"),
            (Op::Pattern(number), _) => write_pattern(out, &function.patterns[number as usize]),
            (_, Class::Uniform) => write!(out, "u{}", value.0),
            (_, Class::Varying) => write!(out, "v{}", value.0),
            (_, Class::Pointer) => write!(out, "p{}", value.0),
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self.form {
            Form::Lanes { probe: false } => write!(out, "Lanes"),
            Form::Lanes { probe: true } => write!(out, "ProbedLanes"),
            form => write!(out, "{form:?}"),
        }?;
        write!(out, ", {} bytes at {:+}, {:?}", self.size, self.displacement, self.stability)
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for value in self.values().filter(|&value| !self[value].op.is_constant()) {
            let name = Operand(self, value);
            match self[value].op {
                Op::Label(label) => write!(out, "Label {label}:"),
                Op::Loop(label) => write!(out, "Loop {label}:"),
                Op::Jump(label) => write!(out, "    Jump({label})"),
                Op::JumpIf(label, true) => write!(out, "    JumpIf({label})"),
                Op::JumpIf(label, false) => write!(out, "    JumpUnless({label})"),
                op @ (Op::Prefetch | Op::Suspend | Op::Join | Op::Exclusive(_)) => write!(out, "    {op:?}"),
                Op::Store(access) => write!(out, "    Store({access})"),
                Op::Load(access) => write!(out, "    {name} = Load({access})"),
                Op::Unary(operation) => write!(out, "    {name} = {operation:?}"),
                Op::Binary(operation) => write!(out, "    {name} = {operation:?}"),
                op => write!(out, "    {name} = {op:?}"),
            }?;
            for &arg in &self[value].args {
                write!(out, " {}", Operand(self, arg))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
