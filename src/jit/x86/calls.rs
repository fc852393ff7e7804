//! Entering, leaving and suspending a routine, and calling helpers from it, by the System V convention.

use super::assembler::*;
use super::{FRAME, Generator, in_frame};
use crate::ir::{Class, Helper, Param, Value};
use crate::jit::Context;
use crate::os::prologue::{Action, Prologue};

const ARGUMENTS: [Gpr; 5] = [RDI, RSI, RDX, RCX, R8];
const CALLEE_SAVED: [Gpr; 6] = [RBX, RBP, R12, R13, R14, R15];
const POINTER_BYTES: u8 = 8;
/// Where in the frame a suspended routine notes the address to go on from. The routine's parameters follow.
const RESUME_OFFSET: u32 = 0;

/// Where the prologue leaves a parameter.
pub fn saved_param(param: Param) -> Address {
    in_frame(RESUME_OFFSET + u32::from(POINTER_BYTES) * (1 + param as u32))
}

impl Generator<'_> {
    pub fn prologue(&mut self) -> Prologue {
        let [arguments, frame, context, data, resumes] = ARGUMENTS;
        let mut prologue = Prologue::new();
        for register in CALLEE_SAVED {
            self.asm.push(register);
            prologue.push((self.asm.usual_bytes(), Action::Push { register: register.0 }));
        }
        // This only aligns the stack for calls.
        self.asm.push(RAX);
        prologue.push((self.asm.usual_bytes(), Action::Pad));
        self.asm.load(Width::Quad, FRAME, frame);
        for (param, register) in [(Param::Arguments, arguments), (Param::Context, context), (Param::Data, data)] {
            self.asm.store_bytes(POINTER_BYTES, saved_param(param), register);
        }
        let resume = self.asm.mark();
        self.asm.compare_immediate(resumes, 0);
        self.asm.jump_if(Condition::NOT_EQUAL, resume);
        self.asm.begin_cold();
        self.asm.place(resume);
        self.asm.jump_through(in_frame(RESUME_OFFSET));
        self.asm.end_cold();
        prologue
    }

    pub fn epilogue(&mut self) {
        self.asm.load_immediate(RAX, 0);
        self.asm.place(self.exit);
        self.asm.zero_upper_halves();
        self.asm.pop(RCX);
        for register in CALLEE_SAVED.into_iter().rev() {
            self.asm.pop(register);
        }
        self.asm.ret();
    }

    pub fn suspend(&mut self) {
        self.evict_all_but(&[]);
        let resume = self.asm.mark();
        self.asm.load_address_of(RAX, resume);
        self.asm.store_bytes(POINTER_BYTES, in_frame(RESUME_OFFSET), RAX);
        self.asm.load_immediate(RAX, 1);
        self.asm.jump(self.exit);
        self.asm.place(resume);
    }

    pub fn call(&mut self, helper: Helper, args: &[Value]) {
        let [context, rows, code, lanes, _] = ARGUMENTS;
        self.stage_arguments(args);
        self.evict_all_but(&CALLEE_SAVED);
        self.asm.zero_upper_halves();
        self.asm.load(Width::Quad, context, saved_param(Param::Context));
        self.asm.load_address(rows, self.staging);
        self.asm.load_quad_immediate(code, helper.encode());
        self.asm.load_immediate(lanes, self.function.lanes as u32);
        self.asm.call_through(Address::at(context, std::mem::offset_of!(Context, helper) as i32));
        self.load_results();
    }

    /// One of the rows that a helper's arguments and results pass through.
    pub fn row(&self, number: usize) -> Address {
        self.vector_at(self.staging, self.parts * number)
    }

    pub fn stage_arguments(&mut self, args: &[Value]) {
        for (number, &arg) in args.iter().enumerate() {
            self.stage(arg, self.row(number));
        }
        for part in 0..self.parts {
            self.release(args, Bank::Vector, part);
        }
        self.unlock();
    }

    pub fn load_results(&mut self) {
        let function = self.function;
        for (number, result) in function.results(self.position) {
            if function[result].class == Class::Uniform {
                self.unlock();
                self.load_word(result, 4, self.row(number));
            } else if self.plan.is_wanted(result) {
                for part in 0..self.parts {
                    self.unlock();
                    let register = self.define(result, part);
                    self.asm.load_vector(register, self.vector_at(self.row(number), part));
                }
            }
        }
    }
}
