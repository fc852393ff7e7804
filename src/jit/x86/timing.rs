//! A model of the CPU, by which code is ordered and cut into stages. It changes no result.

use super::assembler::{Bank, Extension};
use crate::ir::{Binary, Class, Form, Function, Inst, Op, Unary, Value};

/// Times are in the share of a cycle that one instruction takes of a busy CPU.
pub const CYCLE: u32 = 3;

#[derive(Clone, Copy)]
pub struct Timing {
    /// How many machine instructions it takes for all its parts, and so the time until the next one starts.
    pub instructions: u32,
    /// The time from its operands to its result.
    pub latency: u32,
}

#[derive(Clone, Copy)]
pub struct Model {
    part_lanes: u32,
    /// Of a varying value.
    pub parts: u32,
    /// How many there are for vectors.
    pub registers: u32,
}

impl Model {
    pub fn new(function: &Function, extension: Extension) -> Model {
        let part_lanes = extension.lanes() as u32;
        Model {
            part_lanes,
            parts: function.lanes as u32 / part_lanes,
            registers: extension.registers(Bank::Vector).into(),
        }
    }

    pub fn parts_of(self, inst: &Inst) -> u32 {
        if inst.class == Class::Varying { self.parts } else { 1 }
    }

    pub fn timing(self, function: &Function, value: Value) -> Timing {
        let inst = &function[value];
        let (for_each_part, cycles) = match inst.op {
            Op::Unary(Unary::Sqrt) => (8, 14),
            Op::Binary(Binary::FDiv) => (5, 11),
            Op::Binary(Binary::Div) => (24, 50),
            Op::Fma => (1, 4),
            Op::Binary(Binary::FMul | Binary::Mul | Binary::DotHalves) => (1, 3),
            Op::Unary(Unary::FromHalf | Unary::FromHighHalf | Unary::ToHalf | Unary::RoundToHalf) => (3, 11),
            Op::Unary(Unary::FNeg | Unary::FAbs | Unary::Byte(_)) => (1, 2),
            Op::Unary(_) => (1, 3),
            Op::Shuffle | Op::Bits(_) => (1, 5),
            Op::Extract => (2, 12),
            Op::Load(_) if is_plain_load(function, value) => (1, 5),
            Op::Load(access) if matches!(access.form, Form::Lanes { .. }) => (2 * self.part_lanes, 40),
            Op::Load(access) if matches!(access.form, Form::Quads(_)) => (self.part_lanes / 2, 24),
            Op::Load(access) if matches!(access.form, Form::Halves(_)) => {
                (self.part_lanes / 2 + access.words() as u32, 6)
            }
            Op::Load(_) => (1, 5),
            Op::Call(_) => (100, 40),
            Op::Phi | Op::Result(_) | Op::Label(_) | Op::Loop(_) | Op::Exclusive(_) => (0, 0),
            _ => (1, 2),
        };
        Timing { instructions: for_each_part * self.parts_of(inst), latency: cycles * CYCLE }
    }
}

/// Whether it is a load of one word, or of one for each lane at known distances, as those of a row are.
pub fn is_plain_load(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    let Op::Load(access) = inst.op else { return false };
    match access.form {
        Form::Scalar => true,
        Form::Lanes { .. } => access.words() == 1 && function[inst.args[1]].op.is_constant(),
        _ => false,
    }
}
