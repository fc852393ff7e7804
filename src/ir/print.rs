//! A function as text. `u` values are uniform, `v` varying and `p` pointers.

use super::{Class, Function, Op, Value};
use std::fmt::{Display, Formatter, Result};

struct Operand<'a>(&'a Function, Value);

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Operand(function, value) = *self;
        match (function[value].op, function[value].class) {
            (Op::Const(bits @ 0x3000_0000..0x5000_0000), _) => write!(out, "{:?}", f32::from_bits(bits)),
            (Op::Const(bits), _) => write!(out, "{bits:#x}"),
            (Op::Pattern(number), _) => write!(out, "{:?}", function.patterns[number as usize]),
            (_, Class::Uniform) => write!(out, "u{}", value.0),
            (_, Class::Varying) => write!(out, "v{}", value.0),
            (_, Class::Pointer) => write!(out, "p{}", value.0),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for value in self.values().filter(|&value| !self[value].op.is_constant()) {
            let (inst, name) = (&self[value], Operand(self, value));
            match inst.op {
                Op::Label(_) | Op::Loop(_) => write!(out, "{:?}:", inst.op),
                Op::Store(_) | Op::Prefetch | Op::Jump(_) | Op::JumpIf(..) | Op::Suspend => {
                    write!(out, "    {:?}", inst.op)
                }
                Op::Unary(operation) => write!(out, "    {name} = {operation:?}"),
                Op::Binary(operation) => write!(out, "    {name} = {operation:?}"),
                op => write!(out, "    {name} = {op:?}"),
            }?;
            inst.args.iter().try_for_each(|&arg| write!(out, " {}", Operand(self, arg)))?;
            writeln!(out)?;
        }
        Ok(())
    }
}
