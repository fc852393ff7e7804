//! Extended instructions: the set GLSL.std.450, and those without semantics.

mod formulas;
mod packing;
mod transcendental;

use super::integer::Integer;
use super::real::Float64;
use super::{Call, Emitter, Object};
use crate::ir::Float;
use crate::ir::wide::Long;
use crate::spirv::module::{required_operands, string};
use crate::spirv::{At, OrRefuse, Result, refuse};
use rspirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};

fn of_integers(function: Glsl, kind: Integer, [a, b, c, _]: [Long; 4]) -> Long {
    match function {
        SAbs => a.abs(),
        SSign => kind.min(kind.max(a, u64::MAX.into()), 1.into()),
        UMin | SMin => kind.min(a, b),
        UMax | SMax => kind.max(a, b),
        UClamp | SClamp => kind.min(kind.max(a, b), c),
        FindILsb => Long::signed(a.lowest_bit()),
        // The highest bit that differs from the sign.
        FindSMsb => Long::signed((a ^ a.shift_right(63.into(), true)).highest_bit()),
        _ => Long::signed(a.highest_bit()),
    }
}

impl Emitter<'_> {
    pub fn extended(&mut self, call: Call) -> Result<Object> {
        let set = self.shader.module.definition(call.args[0]).or_not(call.args[0], "an instruction set")?;
        let (name, _) = string(self.shader.module.operands(set));
        if name.starts_with("NonSemantic.") {
            self.print()?;
            return self.undefined(call.ty);
        }
        let number = call.args[1];
        let (Some(function), "GLSL.std.450") = (Glsl::from_u32(number), name.as_str()) else {
            refuse!("instruction {number} of the set {name:?} is not supported")
        };
        let args = &call.args[2..];
        let grammar = GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number);
        if args.is_empty() || grammar.is_none_or(|grammar| args.len() != required_operands(grammar.operands)) {
            refuse!("{function:?} has the wrong number of operands");
        }
        self.glsl(function, Call { args, ..call })
    }

    fn glsl(&mut self, function: Glsl, call: Call) -> Result<Object> {
        match function {
            InterpolateAtCentroid => self.interpolate(call, At::Centroid),
            InterpolateAtSample => self.interpolate(call, At::Sample(self.word(call.args[1])?)),
            InterpolateAtOffset => {
                let offset = self.reals(call.args[1])?.try_into().ok().or_not(call.args[1], "an offset")?;
                self.interpolate(call, At::Offset(offset))
            }
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => {
                self.pack_word(function, call)
            }
            UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => {
                self.unpack_word(function, call)
            }
            PackDouble2x32 | UnpackDouble2x32 => self.words(call.args[0]).map(Object::value),
            SAbs | SSign | SMin | SMax | SClamp | FindSMsb => self.integer_function(function, call, true),
            UMin | UMax | UClamp | FindILsb | FindUMsb => self.integer_function(function, call, false),
            _ if self.number_of(call.args[0])?.bits == 64 => self.formula::<Float64>(function, call),
            Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh
            | Atanh | Pow | Exp | Log | Exp2 | Log2 => self.transcendental(function, call),
            _ => self.formula::<Float>(function, call),
        }
    }

    fn interpolate(&mut self, call: Call, at: At) -> Result<Object> {
        let input = self.pointer(call.args[0])?;
        self.load_variable(&input, self.shader.words_of(call.ty)?, at).map(Object::value)
    }

    fn integer_function(&self, function: Glsl, call: Call, signed: bool) -> Result<Object> {
        let kind = Integer { bits: self.number_of(call.args[0])?.bits, signed };
        let components = self.integer_operands(call.args, signed)?;
        self.integers(call.ty, components.into_iter().map(|operands| of_integers(function, kind, operands)))
    }
}
