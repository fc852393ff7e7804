//! The portable code generator: lane IR to Cranelift, whose vectors have 128 bits.
//!
//! A *part* is four lanes, and so one vector. `stretches` decides how many parts run at once, `banks` which uniform
//! values are scalars and which are vectors, and `homes` which values are kept in the frame. Then one walk emits the
//! code. Cranelift's optimiser stays off: the lane IR has been through its own.
#![forbid(unsafe_code)]

mod arithmetic;
mod banks;
mod control;
mod double;
mod half;
mod homes;
mod lanes;
mod loads;
mod prefetch;
mod prologue;
mod scalar;
mod sharing;
mod stores;
mod stretches;
mod target;
mod values;

pub use target::isa;

use super::{Code, FrameLayout};
use crate::ir::{self, Class, Function, Helper, Op};
use crate::os::unwinding;
use crate::settings::CpuLevel;
use banks::{Bank, Banks};
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, SigRef, Signature, Type, Value};
use cranelift_codegen::{Context, control::ControlPlane, isa::CallConv};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const PART_LANES: usize = 4;
const PART_BYTES: i32 = 16;

/// A vector for each part that is running.
type Parts = SmallVec<[Value; 4]>;

/// The routine's parameters.
struct Params {
    arguments: Value,
    frame: Value,
    context: Value,
    data: Value,
    /// Zero, or the number of the suspension to go on from.
    resume: Value,
}

struct Generator<'a> {
    function: &'a Function,
    builder: FunctionBuilder<'a>,
    has_fma: bool,
    params: Params,
    banks: Banks<'a>,
    homes: homes::Homes,
    held: values::Held,
    /// How many parts are running: all of them, outside a part loop.
    width: usize,
    turn: Option<control::Turn>,
    /// For each label.
    blocks: Vec<Block>,
    /// The function's data, and after it the patterns that are read from memory.
    data: Vec<u32>,
    /// Where those patterns start, in words.
    tables: FxHashMap<u32, usize>,
    staging: i32,
    helper_signature: SigRef,
}

pub fn compile(function: &Function, level: CpuLevel) -> Code {
    let isa = isa(level);
    let signature = |params: &[Type], returns: &[Type]| Signature {
        params: params.iter().copied().map(AbiParam::new).collect(),
        returns: returns.iter().copied().map(AbiParam::new).collect(),
        // Cranelift's name for what `os::convention` has, on AArch64 too.
        call_conv: CallConv::SystemV,
    };
    let has_fma = target::has_fma(level);
    let (function, loops) = &stretches::arrange(function, has_fma);
    let layout = FrameLayout::of(function);
    let banks = Banks::new(function);
    let homes = homes::assign(function, &banks, loops, layout.spills);
    let frame_bytes = homes.end as u32;

    let mut context = Context::new();
    context.func.signature = signature(&[I64, I64, I64, I64, I32], &[I32]);
    let mut scratch = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    let &[arguments, frame, helper_context, data, resume] = builder.block_params(entry) else {
        unreachable!("the signature has five parameters")
    };
    let mut generator = Generator {
        function,
        has_fma,
        params: Params { arguments, frame, context: helper_context, data, resume },
        banks,
        homes,
        held: values::Held::new(function.insts.len()),
        width: function.lanes / PART_LANES,
        turn: None,
        blocks: (0..function.labels).map(|_| builder.create_block()).collect(),
        data: function.data.clone(),
        tables: FxHashMap::default(),
        staging: layout.staging as i32,
        helper_signature: builder.import_signature(signature(&[I64; 4], &[])),
        builder,
    };
    generator.body(entry, loops);
    let Generator { mut builder, data, .. } = generator;
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());

    let code = context
        .compile(&*isa, &mut ControlPlane::default())
        .unwrap_or_else(|error| panic!("Cranelift: {:?}", error.inner));
    assert!(code.buffer.relocs().is_empty(), "a routine needs no relocation");
    let mut text = code.code_buffer().to_vec();
    prefetch::patch(&mut text, code.buffer.traps());
    unwinding::append_description(&mut text, &prologue::of(&code.buffer.unwind_info));
    Code { text, data, frame_bytes }
}

fn flags() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

impl Generator<'_> {
    /// Any instruction but those of `control`.
    fn instruction(&mut self, position: ir::Value) {
        let inst = &self.function[position];
        match inst.op {
            Op::Const(_) | Op::Pattern(_) | Op::Phi | Op::Result(_) | Op::Nop => {}
            Op::Prefetch => {
                let pointer = self.scalar(inst.args[0]);
                self.prefetch(pointer);
            }
            Op::Call(helper) => match double::inlined(helper) {
                Some(operation) => self.double(position, operation, &inst.args),
                None => self.call(position, helper, &inst.args),
            },
            Op::Load(access) => self.load(position, access, &inst.args),
            Op::Store(access) => self.store(access, &inst.args),
            Op::Extract => self.extract(position, inst.args[0], inst.args[1]),
            op if self.banks.native(position) == Bank::Scalar => {
                let scalar = self.compute_scalar(op, &inst.args);
                self.set_scalar(position, scalar);
            }
            op => {
                let parts = self.compute(position, op, &inst.args);
                self.set_vectors(position, parts);
            }
        }
    }

    fn call(&mut self, position: ir::Value, helper: Helper, args: &[ir::Value]) {
        for (number, &arg) in args.iter().enumerate() {
            self.store_row(self.staging_row(number), arg);
        }
        let context = self.params.context;
        let rows = self.offset(self.params.frame, self.staging);
        let entry = self.builder.ins().load(I64, flags(), context, std::mem::offset_of!(super::Context, helper) as i32);
        let code = self.builder.ins().iconst(I64, helper.encode() as i64);
        let lanes = self.builder.ins().iconst(I64, self.function.lanes as i64);
        self.builder.ins().call_indirect(self.helper_signature, entry, &[context, rows, code, lanes]);
        self.forget();

        let function = self.function;
        for (number, result) in function.results(position) {
            let row = self.staging_row(number);
            if function[result].class != Class::Varying {
                self.set_from_memory(result, row);
            } else if self.banks.wants(result, Bank::Vector) {
                let parts = (0..self.width).map(|part| self.load_at(I32X4, row.part(part))).collect();
                self.set_vectors(result, parts);
            }
        }
    }
}
