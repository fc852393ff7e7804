//! The wide tier: lane IR straight to AVX2 or AVX-512, in one walk.
//!
//! `order` and `groups` first put the instructions in the order that suits the CPU, as `timing` models it.
//! `plan` says beforehand where each value is wanted, `registers` and `spills` allocate as code is emitted, and
//! `assembler` makes the bytes. The other files lower the operations.
//!
//! A varying value has one *part*, a vector register, for each 8 or 16 lanes. With AVX-512 a boolean's part is a mask
//! register instead. An instruction is emitted for all its parts in turn, which gives the CPU independent chains. Spills
//! go to the frame, never the stack, so suspending is a return.
#![forbid(unsafe_code)]

mod assembler;
mod banks;
mod calls;
mod cuts;
mod double;
mod edges;
mod gathers;
mod groups;
mod halves;
mod holdings;
mod invariants;
mod lanes;
mod loads;
mod masks;
mod nearby;
mod order;
mod plan;
mod registers;
mod rows;
mod scalar;
mod serial;
mod spills;
mod stages;
mod stores;
mod timing;
mod vector;

use super::{Code, FrameLayout};
use crate::ir::{Form, Function, Helper, Op, Value, liveness};
use crate::os::unwinding;
use crate::settings::CpuLevel;
use assembler::*;
use holdings::{Holdings, RegisterSet, Registers};
use plan::Plan;
use spills::Spills;
use stages::Stages;

/// The vector register that instruction sequences may use freely, as they may `RAX`, `RCX` and `RDX`.
const SCRATCH: Vector = Vector(15);
/// With AVX-512 they have one more, which AVX2's instructions can name too, and a mask.
const SECOND_SCRATCH: Vector = Vector(14);
const SCRATCH_MASK: Mask = Mask(7);
/// Points to the routine's frame throughout.
const FRAME: Gpr = RBP;
/// In a routine with strands, it points so far into the frame that the present one finds its own places.
const STRAND: Gpr = R15;

fn in_frame(offset: u32) -> Address {
    Address::at(FRAME, offset as i32)
}

struct Generator<'a> {
    function: &'a Function,
    extension: Extension,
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
    registers: Holdings,
    /// By bank.
    allocatable: [RegisterSet; BANKS.len()],
    /// By bank, a bit for each register that the present instruction sequence uses.
    locked: [u32; BANKS.len()],
    spills: Spills,
    stages: Stages,
    /// What the registers hold at each label.
    arrivals: Vec<Option<Box<Registers>>>,
    /// The labels at which the rare arms end that the present position is in.
    rare_ends: Vec<u32>,
}

pub fn compile(function: &Function, level: CpuLevel) -> Code {
    let fills_avx512 = function.lanes >= Extension::Avx512.lanes();
    let extension = if level >= CpuLevel::Avx512 && fills_avx512 { Extension::Avx512 } else { Extension::Avx2 };
    let model = timing::Model::new(function, extension);
    let function = &function.in_order(&order::find(function, model));
    let layout = FrameLayout::of(function);
    let mut asm = Assembler::new(extension);
    let plan = Plan::new(function, extension);
    let cuts = cuts::find(function, &plan, model);
    let stages = Stages::new(function, &plan.labels, cuts, layout.spills, &mut asm);
    let mut generator = Generator {
        function,
        extension,
        plan,
        loop_ends: liveness::loop_ends(function),
        woven: double::find_woven(function),
        parts: function.lanes / extension.lanes(),
        staging: in_frame(layout.staging),
        marks: (0..function.labels).map(|_| asm.mark()).collect(),
        exit: asm.mark(),
        asm,
        position: Value(0),
        registers: Holdings::new(function.insts.len(), function.lanes / extension.lanes()),
        allocatable: BANKS.map(|bank| registers::allocatable(extension, bank, stages.exist())),
        locked: [0; BANKS.len()],
        spills: Spills::starting_at(stages.end_of_words(), extension),
        stages,
        arrivals: vec![None; function.labels],
        rare_ends: Vec::new(),
    };
    let prologue = generator.prologue();
    for position in function.values() {
        generator.position = position;
        generator.pass_cut();
        if generator.plan.is_emitted(position) {
            generator.instruction();
            generator.unlock();
        }
    }
    generator.epilogue();
    let mut text = generator.asm.finish();
    unwinding::append_description(&mut text, &prologue);
    Code { text, data: function.data.clone(), frame_bytes: generator.spills.end() }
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
            Op::Fork => self.fork(args[0]),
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
            Op::Extract if let Some(lane) = function.constant(args[1]) => self.extract_known(args[0], lane as usize),
            op => self.compute(op, args),
        }
        for (_, result) in function.results(self.position) {
            self.offer_other_banks(result);
            self.stage_if_offsets(result);
        }
    }

    fn compute(&mut self, op: Op, args: &[Value]) {
        let home = self.plan.home(self.position);
        self.share_uniform_operands();
        for part in 0..self.parts_of(self.position) {
            match home {
                Bank::General => self.scalar(op, args),
                Bank::Vector => self.vector(op, args, part),
                Bank::Mask => self.boolean(op, args, part),
            }
            self.unlock();
        }
    }

    fn has_masks(&self) -> bool {
        self.extension == Extension::Avx512
    }

    fn part_lanes(&self) -> usize {
        self.extension.lanes()
    }

    /// A bit for each lane of a part.
    fn all_lane_bits(&self) -> u32 {
        (1 << self.part_lanes()) - 1
    }

    /// The address this many vectors further on.
    fn vector_at(&self, start: Address, number: usize) -> Address {
        start.plus((self.extension.vector_bytes() * number) as i32)
    }

    /// Emits a rare path away from the common one. It must not allocate registers.
    fn out_of_line(&mut self, start: Mark, end: Mark, emit: impl FnOnce(&mut Self)) {
        self.asm.begin_cold();
        self.asm.place(start);
        emit(self);
        self.asm.jump(end);
        self.asm.end_cold();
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
            self.asm.store_vector(self.vector_at(target, part), register);
        }
    }
}
