//! The wide tier: lane IR straight to AVX2, FMA, F16C and BMI2, in one walk.
//!
//! `plan` says beforehand where each value is wanted, `registers` and `spills` allocate as code is emitted, and
//! `assembler` makes the bytes. The other files lower the operations.
//!
//! A varying value has one *part*, a 256-bit register, for each eight lanes. An instruction is emitted for all its parts
//! in turn, which gives the CPU independent chains. Spills go to the frame, never the stack, so suspending is a return.
#![forbid(unsafe_code)]

mod assembler;
mod calls;
mod double;
mod edges;
mod lanes;
mod loads;
mod plan;
mod registers;
mod scalar;
mod serial;
mod spills;
mod stores;
mod vector;

use super::{Code, FrameLayout};
use crate::ir::{Form, Function, Helper, Op, Value, liveness};
use assembler::*;
use plan::Plan;
use registers::Registers;
use spills::Spills;

/// The vector register that instruction sequences may use freely, as they may `RAX`, `RCX` and `RDX`.
const SCRATCH: Ymm = Ymm(15);
/// Points to the routine's frame throughout.
const FRAME: Gpr = RBP;

fn in_frame(offset: u32) -> Address {
    Address::at(FRAME, offset as i32)
}

struct Generator<'a> {
    function: &'a Function,
    plan: Plan<'a>,
    loop_ends: Vec<Option<Value>>,
    /// The 64-bit floats that stay whole in their registers: see `double`.
    woven: rustc_hash::FxHashSet<Value>,
    /// Of a varying value.
    parts: usize,
    /// Memory that one instruction may use as it likes.
    staging: Address,
    asm: Assembler,
    /// One for each label.
    marks: Vec<Mark>,
    exit: Mark,
    /// The instruction being emitted.
    position: Value,
    registers: Registers,
    /// By bank, a bit for each register that the present instruction sequence uses.
    locked: [u16; 2],
    spills: Spills,
    /// What the registers hold at each label.
    arrivals: Vec<Option<Registers>>,
}

pub fn compile(function: &Function) -> Code {
    let layout = FrameLayout::of(function);
    let mut asm = Assembler::default();
    let mut generator = Generator {
        function,
        plan: Plan::new(function),
        loop_ends: liveness::loop_ends(function),
        woven: double::find_woven(function),
        parts: function.lanes / VECTOR_LANES,
        staging: in_frame(layout.staging),
        marks: (0..function.labels).map(|_| asm.mark()).collect(),
        exit: asm.mark(),
        asm,
        position: Value(0),
        registers: Registers::default(),
        locked: [0; 2],
        spills: Spills::starting_at(layout.spills),
        arrivals: vec![None; function.labels],
    };
    generator.prologue();
    for position in function.values() {
        if generator.plan.is_emitted(position) {
            generator.position = position;
            generator.instruction();
            generator.unlock();
        }
    }
    generator.epilogue();
    Code { text: generator.asm.finish(), data: function.data.clone(), frame_bytes: generator.spills.end() }
}

impl Generator<'_> {
    fn instruction(&mut self) {
        let function = self.function;
        let args = &function[self.position].args[..];
        match function[self.position].op {
            Op::Label(label) | Op::Loop(label) => self.arrive(label),
            Op::Jump(label) => self.jump(label, args),
            Op::JumpIf(label, sense) => self.jump_if(label, sense, args),
            Op::Suspend => self.suspend(),
            Op::Call(Helper::Double(operation)) if self.inline_double(operation, args) => {}
            Op::Call(helper) if self.inline_helper(helper, args) => {}
            Op::Call(helper) => self.call(helper, args),
            Op::Prefetch => {
                let pointer = self.gpr(args[0]);
                self.asm.prefetch(Address::at(pointer, 0));
            }
            Op::Load(access) => self.load(access, args),
            Op::Store(access) if matches!(access.form, Form::Scalar | Form::Total) => self.store_scalar(access, args),
            Op::Store(access) => self.store_lanes(access, args),
            Op::Extract if let Some(lane) = function.constant(args[1]) => {
                let word = self.lane_in_memory(args[0], lane as usize);
                self.load_word(self.position, 4, word);
            }
            op => self.compute(op, args),
        }
    }

    fn compute(&mut self, op: Op, args: &[Value]) {
        match self.plan.home(self.position) {
            Bank::General => self.scalar(op, args),
            Bank::Vector => {
                for part in 0..self.parts_of(self.position) {
                    self.vector(op, args, part);
                    self.unlock();
                }
            }
        }
        self.offer_other_bank(self.position);
    }

    /// Copies a uniform value to the bank that it was not computed in, if it is wanted there.
    fn offer_other_bank(&mut self, value: Value) {
        self.unlock();
        match self.plan.home(value) {
            Bank::General if self.plan.wants(value, Bank::Vector) => self.copy_to_vector(value),
            Bank::Vector if self.plan.wants(value, Bank::General) => self.copy_to_general(value),
            _ => {}
        }
    }

    fn copy_to_vector(&mut self, value: Value) {
        let source = self.general_operand(value);
        let target = self.define(value, 0);
        match source {
            Operand::Register(source) => {
                self.asm.load_lowest_lane(target, source);
                self.asm.unary(VPBROADCASTD, target, target);
            }
            Operand::Memory(source) => self.asm.unary(VPBROADCASTD, target, source),
        }
    }

    fn copy_to_general(&mut self, value: Value) {
        let source = self.vector_operand(value, 0);
        let target: Gpr = self.define(value, 0);
        match source {
            Operand::Register(source) => self.asm.store_lowest_lane(target, source),
            Operand::Memory(source) => self.asm.load(Width::Word, target, source),
        }
    }

    /// Emits a rare path away from the common one. It must not allocate registers.
    fn out_of_line(&mut self, start: Mark, end: Mark, emit: impl FnOnce(&mut Self)) {
        self.asm.cold = true;
        self.asm.place(start);
        emit(self);
        self.asm.jump(end);
        self.asm.cold = false;
    }

    /// Writes all lanes of a value to consecutive memory.
    fn stage(&mut self, value: Value, target: Address) {
        for part in 0..self.parts {
            let register = match self.vector_operand(value, part) {
                Operand::Register(register) => register,
                memory => {
                    self.asm.load_vector(SCRATCH, memory);
                    SCRATCH
                }
            };
            self.asm.store_vector(target.vector(part), register);
        }
    }
}
