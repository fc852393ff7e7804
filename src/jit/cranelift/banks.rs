//! Decides which kind of register each value is computed and wanted in.
//!
//! A uniform word can be a scalar, or spread over one vector, or both. Each is made once, where the value is defined.

use super::double;
use crate::ir::{Binary, Class, Form, Function, Op, Unary, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Bank {
    Scalar,
    Vector,
}

pub struct Banks<'a> {
    function: &'a Function,
    /// The position of each label.
    pub labels: Vec<Value>,
    /// For each value and bank.
    wanted: Vec<[bool; 2]>,
}

impl<'a> Banks<'a> {
    pub fn new(function: &'a Function) -> Banks<'a> {
        let mut banks =
            Banks { function, labels: function.label_positions(), wanted: vec![[false; 2]; function.insts.len()] };
        let mut operands = Vec::new();
        for position in function.values().rev() {
            banks.operands(position, |operand, bank| operands.push((operand, bank)));
            for (operand, bank) in operands.drain(..) {
                banks.wanted[operand.index()][bank as usize] = true;
            }
        }
        banks
    }

    pub fn wants(&self, value: Value, bank: Bank) -> bool {
        self.wanted[value.index()][bank as usize]
    }

    /// The bank in which a value is computed.
    pub fn native(&self, value: Value) -> Bank {
        use Binary::*;
        let inst = &self.function[value];
        let is_scalar = match (inst.class, inst.op) {
            (Class::Pointer, _) => true,
            (Class::Varying, _) => false,
            (_, Op::Binary(And | AndNot | Or | Xor) | Op::Select) => self.wants(value, Bank::Scalar),
            (_, Op::Binary(Add | Sub | Mul | MulHigh | Div | Shl | Shr | Sar)) => true,
            (_, Op::Binary(SMin | SMax | UMin | UMax | Eq | SGt | UGt)) => true,
            (_, Op::Unary(Unary::TrailingZeros | Unary::CountOnes)) => true,
            (_, Op::Call(helper)) => double::inlined(helper).is_none(),
            (_, op) => matches!(op, Op::Phi | Op::Load(_) | Op::Bits(_) | Op::Extract | Op::PtrWord(_) | Op::Prefetch),
        };
        if is_scalar { Bank::Scalar } else { Bank::Vector }
    }

    /// Visits what the code for an instruction reads.
    pub fn operands(&self, position: Value, mut visit: impl FnMut(Value, Bank)) {
        let function = self.function;
        let inst = &function[position];
        let args = &inst.args[..];
        let (scalars, vectors): (&[Value], &[Value]) = match inst.op {
            Op::Result(_) => return,
            Op::Jump(_) => (&[], &[]),
            Op::JumpIf(..) => (&args[..1], &[]),
            Op::Extract => (&args[1..], &args[..1]),
            Op::Binary(Binary::Shl | Binary::Shr | Binary::Sar)
                if inst.class == Class::Varying && function[args[1]].class == Class::Uniform =>
            {
                (&args[1..], &args[..1])
            }
            Op::Bits(_) | Op::Call(_) => (&[], args),
            Op::Store(access) if matches!(access.form, Form::Scalar | Form::Total) => (args, &[]),
            Op::Load(_) | Op::Store(_) => args.split_at(1),
            _ if self.native(position) == Bank::Scalar => (args, &[]),
            _ => (&[], args),
        };
        for &operand in scalars {
            visit(operand, Bank::Scalar);
        }
        for &operand in vectors {
            visit(operand, Bank::Vector);
        }
        if let Some((label, passed)) = inst.edge() {
            for (phi, &input) in function.phis(self.labels[label as usize]).zip(passed) {
                visit(input, self.native(phi));
            }
        }
    }
}
