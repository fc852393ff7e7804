//! The wide tier: lane IR straight to AVX2, FMA, F16C and BMI2, in one walk.
//!
//! A varying value is one 256-bit register for each eight lanes, and each instruction is emitted for all its parts in
//! turn, which gives the CPU independent chains. Spills go to the frame, never the stack, so suspending is a return.
#![forbid(unsafe_code)]

mod double;
mod edges;
mod encode;
mod memory;
mod plan;
mod registers;
mod scalar;
mod serial;
mod vector;

use super::LOCALS_OFFSET;
use crate::ir::{Class, Form, Function, Helper, Op, Param, Value, liveness};
use encode::*;
use plan::{Bank, Plan};
use registers::{Registers, SCRATCH, Slots, allocatable};

/// `rbx`, `rbp` and `r12` to `r15`.
const CALLEE_SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];
const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
/// Where in the frame a suspended routine notes the address to go on from.
const RESUME_OFFSET: u32 = 0;
const R8: u8 = 8;

fn param_slot(param: Param) -> Rm {
    Rm::frame(8 + 8 * param as u32)
}

struct Generator<'a> {
    function: &'a Function,
    plan: Plan<'a>,
    loop_ends: Vec<Option<Value>>,
    woven: rustc_hash::FxHashSet<Value>,
    asm: Assembler,
    parts: usize,
    position: Value,
    registers: Registers,
    /// The registers that the present instruction sequence uses, by bank.
    locked: [u16; 2],
    slots: Slots,
    /// What the registers hold at each label.
    arrivals: Vec<Option<Registers>>,
    /// Memory that one instruction may use as it likes.
    staging: Rm,
    exit: Mark,
}

/// Returns the code and the size of its frame.
pub fn compile(function: &Function) -> (Vec<u8>, u32) {
    let staging_bytes = 4 * function.lanes * crate::ir::helper::MAX_ROWS;
    let staging = LOCALS_OFFSET + function.local_bytes;

    let mut asm = Assembler::default();
    (0..function.labels).for_each(|_| _ = asm.mark());
    let mut generator = Generator {
        function,
        plan: Plan::new(function),
        loop_ends: liveness::loop_ends(function),
        woven: double::find_woven(function),
        exit: asm.mark(),
        asm,
        parts: function.lanes / 8,
        position: Value(0),
        registers: Registers::default(),
        locked: [0; 2],
        slots: Slots::default(),
        arrivals: vec![None; function.labels],
        staging: Rm::frame(staging),
    };
    generator.slots.end = staging + staging_bytes as u32;
    generator.prologue();
    for position in function.values() {
        if generator.plan.is_emitted(position) {
            generator.position = position;
            generator.instruction();
            generator.unlock();
        }
    }
    generator.epilogue();
    (generator.asm.finish(), generator.slots.end)
}

impl Generator<'_> {
    fn push_or_pop(&mut self, opcode: u8, register: u8) {
        self.asm.bytes(&[0x40 | register >> 3, opcode | register & 7]);
    }

    fn prologue(&mut self) {
        // The last push only aligns the stack.
        CALLEE_SAVED.into_iter().chain([RAX]).for_each(|register| self.push_or_pop(0x50, register));
        self.asm.load(true, RBP, Rm::Reg(RSI));
        for (param, register) in [(Param::Arguments, RDI), (Param::Context, RDX), (Param::Data, RCX)] {
            self.asm.store(8, param_slot(param), register);
        }
        let resume = self.asm.mark();
        self.asm.alu_immediate(Alu::Cmp, Rm::Reg(R8), 0);
        self.asm.jump_if(condition::NOT_EQUAL, resume);
        self.asm.cold = true;
        self.asm.place(resume);
        self.asm.plain(false, &[0xff], 4, Rm::frame(RESUME_OFFSET));
        self.asm.cold = false;
    }

    fn epilogue(&mut self) {
        self.asm.load_immediate(RAX, 0);
        self.asm.place(self.exit);
        self.asm.bytes(&VZEROUPPER);
        [RCX].into_iter().chain(CALLEE_SAVED.into_iter().rev()).for_each(|register| self.push_or_pop(0x58, register));
        self.asm.bytes(&[0xc3]);
    }

    /// Emits a rare path away from the common one. It must not allocate registers.
    fn out_of_line(&mut self, start: Mark, end: Mark, emit: impl FnOnce(&mut Self)) {
        self.asm.cold = true;
        self.asm.place(start);
        emit(self);
        self.asm.jump(end);
        self.asm.cold = false;
    }

    fn instruction(&mut self) {
        let (function, value) = (self.function, self.position);
        let args = &function[value].args[..];
        match function[value].op {
            Op::Label(label) | Op::Loop(label) => self.arrive(label),
            Op::Jump(label) => self.jump(label, args),
            Op::JumpIf(label, sense) => self.jump_if(label, sense, args),
            Op::Prefetch => {
                let address = self.register(args[0], Bank::General, 0);
                self.asm.plain(false, &[0x0f, 0x18], 1, Rm::at(address, 0))
            }
            Op::Suspend => self.suspend(),
            Op::Call(Helper::Double(operation)) if self.double(operation, args) => {}
            Op::Call(helper) if self.inline_helper(helper, args) => {}
            Op::Call(helper) => self.call(helper, args),
            Op::Load(access) if matches!(access.form, Form::Scalar | Form::Pointer) => {
                self.load_scalar(access, args[0])
            }
            Op::Extract if let Some(lane) = function.constant(args[1]) => {
                let source = self.in_memory(args[0], lane as usize / 8).plus(lane as i32 % 8 * 4);
                self.load_word(value, 4, source)
            }
            Op::Load(access) => (0..self.parts).for_each(|part| self.load_lanes(access, args, part)),
            Op::Store(access) if access.form == Form::Scalar => self.store_scalar(access, args),
            Op::Store(access) => (0..self.parts).for_each(|part| self.store_lanes(access, args, part)),
            op => {
                match self.plan.home(value) {
                    Bank::General => self.scalar(op, args),
                    Bank::Vector => (0..self.parts_of(value)).for_each(|part| self.vector(op, args, part)),
                }
                self.offer_other_bank(value);
            }
        }
    }

    /// Copies a uniform value to the bank that it was not computed in, if it is wanted there.
    fn offer_other_bank(&mut self, value: Value) {
        self.unlock();
        let home = self.plan.home(value);
        let other = if home == Bank::General { Bank::Vector } else { Bank::General };
        if self.plan.wants(value, other) {
            let (source, target) = (self.operand(value, home, 0), self.define(value, other, 0));
            match (other, source) {
                (Bank::Vector, Rm::Reg(_)) => {
                    self.asm.vex(MOVD_IN.narrow(), target, 0, source);
                    self.asm.vex(BROADCAST_D, target, 0, Rm::Reg(target));
                }
                (Bank::General, Rm::Reg(register)) => self.asm.vex(MOVD_OUT.narrow(), register, 0, Rm::Reg(target)),
                (Bank::Vector, _) => self.asm.vex(BROADCAST_D, target, 0, source),
                (Bank::General, _) => self.asm.load(false, target, source),
            }
        }
    }

    /// Writes all lanes of a value to consecutive memory.
    fn stage(&mut self, value: Value, target: Rm) {
        for part in 0..self.parts {
            let register = match self.operand(value, Bank::Vector, part) {
                Rm::Reg(register) => register,
                memory => {
                    self.asm.load_vector(SCRATCH, memory);
                    SCRATCH
                }
            };
            self.asm.store_vector(target.plus(32 * part as i32), register);
        }
    }

    fn evict_all_but(&mut self, kept: &[u8]) {
        allocatable(Bank::Vector).for_each(|register| self.evict(Bank::Vector, register));
        allocatable(Bank::General)
            .filter(|number| !kept.contains(number))
            .for_each(|number| self.evict(Bank::General, number));
    }

    fn suspend(&mut self) {
        self.evict_all_but(&[]);
        let resume = self.asm.mark();
        self.asm.address_of(RAX, resume);
        self.asm.store(8, Rm::frame(RESUME_OFFSET), RAX);
        self.asm.load_immediate(RAX, 1);
        self.asm.jump(self.exit);
        self.asm.place(resume);
    }

    /// One of the rows that a helper's arguments and results pass through.
    fn row(&self, number: usize) -> Rm {
        self.staging.plus((4 * self.function.lanes * number) as i32)
    }

    fn stage_arguments(&mut self, args: &[Value]) {
        for (number, &arg) in args.iter().enumerate() {
            self.stage(arg, self.row(number));
        }
        for part in 0..self.parts {
            self.release(args, Bank::Vector, part);
        }
        self.unlock();
    }

    fn call(&mut self, helper: Helper, args: &[Value]) {
        self.stage_arguments(args);
        self.evict_all_but(&CALLEE_SAVED);
        self.asm.bytes(&VZEROUPPER);
        self.asm.load(true, RDI, param_slot(Param::Context));
        self.asm.lea(true, RSI, self.staging);
        self.asm.bytes(&[0x48, 0xb8 | RDX]);
        self.asm.bytes(&helper.encode().to_le_bytes());
        self.asm.load_immediate(RCX, self.function.lanes as u32);
        self.asm.plain(false, &[0xff], 2, Rm::at(RDI, 0));
        self.load_results();
    }

    fn load_results(&mut self) {
        let function = self.function;
        for (number, result) in function.results(self.position) {
            if function[result].class == Class::Uniform {
                self.unlock();
                self.load_word(result, 4, self.row(number));
            } else if self.plan.is_wanted(result) {
                for part in 0..self.parts {
                    self.unlock();
                    let register = self.define(result, Bank::Vector, part);
                    self.asm.load_vector(register, self.row(number).plus(32 * part as i32));
                }
            }
        }
    }
}
