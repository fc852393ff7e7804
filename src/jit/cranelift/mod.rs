//! The portable code generator: lane IR to Cranelift, with a varying value as one 128-bit vector for each four lanes.
//!
//! A value that lives across a `Suspend` is kept in the frame, so the entry block can jump straight to where the
//! routine goes on. So is one that lives across many labels: it would be spilled anyway, and Cranelift's register
//! allocator takes time for each block that each value lives through.
#![forbid(unsafe_code)]

mod arithmetic;
mod half;
mod memory;

use super::{Code, FrameLayout};
use crate::ir::{self, Class, Function, Helper, Op, Param, liveness};
use crate::settings::CpuLevel;
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Signature, Type, Value,
};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, control::ControlPlane, isa::OwnedTargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use smallvec::{SmallVec, smallvec};
use std::sync::OnceLock;

/// A value that lives across more labels than this is kept in the frame.
const MAX_LABELS_CROSSED: usize = 32;

/// Cranelift's names for what each level of x86-64 has.
const BASELINE_FEATURES: &[&str] = &["has_sse3", "has_ssse3", "has_sse41"];
const AVX2_FEATURES: &[&str] = &["has_sse42", "has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2"];

/// The Cranelift values that make up one of ours.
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
    parts: usize,
    params: Params,
    values: Vec<Parts>,
    /// Where each value is that is kept in the frame.
    homes: Vec<Option<i32>>,
    blocks: Vec<Block>,
    resumptions: Vec<Block>,
    staging: i32,
    helper_signature: clif::SigRef,
}

/// Cranelift's description of the host, within a level.
pub fn isa(level: CpuLevel) -> OwnedTargetIsa {
    static BASELINE: OnceLock<OwnedTargetIsa> = OnceLock::new();
    static AVX2: OnceLock<OwnedTargetIsa> = OnceLock::new();
    let shared = if level >= CpuLevel::Avx2 { &AVX2 } else { &BASELINE };
    shared.get_or_init(|| build_isa(level)).clone()
}

fn build_isa(level: CpuLevel) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [("enable_verifier", verify), ("enable_probestack", "true"), ("probestack_strategy", "inline")]
    {
        flags.set(name, value).expect("Cranelift knows this setting");
    }
    let mut isa = cranelift_native::builder_with_options(false).expect("Cranelift supports this CPU");
    if cfg!(target_arch = "x86_64") {
        let later = if level >= CpuLevel::Avx2 { AVX2_FEATURES } else { &[] };
        for feature in BASELINE_FEATURES.iter().chain(later) {
            isa.enable(feature).expect("Cranelift knows this feature");
        }
    }
    isa.finish(settings::Flags::new(flags)).expect("the settings agree")
}

pub fn compile(function: &Function, level: CpuLevel) -> Code {
    let isa = isa(level);
    let signature = |params: &[Type], returns: &[Type]| Signature {
        params: params.iter().copied().map(AbiParam::new).collect(),
        returns: returns.iter().copied().map(AbiParam::new).collect(),
        // Cranelift's name for what `os::convention` has, on AArch64 too.
        call_conv: cranelift_codegen::isa::CallConv::SystemV,
    };
    let mut context = Context::new();
    context.func.signature = signature(&[I64, I64, I64, I64, I32], &[I32]);
    let mut scratch = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);

    let layout = FrameLayout::of(function);
    let (homes, frame_bytes) = assign_homes(function, layout.spills as i32);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    let &[arguments, frame, helper_context, data, resume] = builder.block_params(entry) else {
        unreachable!("the signature has five parameters")
    };
    let suspensions = function.insts.iter().filter(|inst| inst.op == Op::Suspend).count();
    let mut generator = Generator {
        function,
        has_fma: level >= CpuLevel::Avx2 || cfg!(target_arch = "aarch64"),
        parts: function.lanes / 4,
        params: Params { arguments, frame, context: helper_context, data, resume },
        values: vec![Parts::new(); function.insts.len()],
        homes,
        blocks: (0..function.labels).map(|_| builder.create_block()).collect(),
        resumptions: (0..suspensions).map(|_| builder.create_block()).collect(),
        staging: layout.staging as i32,
        helper_signature: builder.import_signature(signature(&[I64; 4], &[])),
        builder,
    };
    generator.body(entry);
    generator.builder.seal_all_blocks();
    generator.builder.finalize(isa.frontend_config());

    let code = context
        .compile(&*isa, &mut ControlPlane::default())
        .unwrap_or_else(|error| panic!("Cranelift: {:?}", error.inner));
    assert!(code.buffer.relocs().is_empty(), "a routine needs no relocation");
    Code { text: code.code_buffer().to_vec(), data: function.data.clone(), frame_bytes: frame_bytes as u32 }
}

/// The offset of each value that is kept in the frame, from `end` on, and where they end.
fn assign_homes(function: &Function, mut end: i32) -> (Vec<Option<i32>>, i32) {
    let positions = |is_wanted: fn(Op) -> bool| -> Vec<ir::Value> {
        function.values().filter(|&value| is_wanted(function[value].op)).collect()
    };
    let suspensions = positions(|op| op == Op::Suspend);
    let labels = positions(|op| matches!(op, Op::Label(_) | Op::Loop(_)));
    let last_uses = liveness::last_uses(function);
    let mut homes = vec![None; function.insts.len()];
    for value in function.values().filter(|&value| !function[value].op.is_constant()) {
        let crosses_more_than = |count: usize, places: &[ir::Value]| {
            let next = places.partition_point(|&place| place <= value);
            places.get(next + count).is_some_and(|&place| place < last_uses[value.index()])
        };
        if crosses_more_than(0, &suspensions) || crosses_more_than(MAX_LABELS_CROSSED, &labels) {
            homes[value.index()] = Some(end);
            end += if function[value].class == Class::Varying { 4 * function.lanes as i32 } else { 16 };
        }
    }
    (homes, end)
}

fn flags() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

impl Generator<'_> {
    fn frame(&self) -> Value {
        self.params.frame
    }

    /// The type and number of the Cranelift values that hold one of a class.
    fn shape(&self, class: Class) -> (Type, usize) {
        match class {
            Class::Uniform => (I32, 1),
            Class::Pointer => (I64, 1),
            Class::Varying => (I32X4, self.parts),
        }
    }

    fn word(&mut self, bits: u32) -> Value {
        self.builder.ins().iconst(I32, i64::from(bits))
    }

    fn vector_constant(&mut self, words: &[u32]) -> Value {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let constant = self.builder.func.dfg.constants.insert(bytes.into());
        self.builder.ins().vconst(I32X4, constant)
    }

    fn load_parts(&mut self, class: Class, offset: i32) -> Parts {
        let (kind, count) = self.shape(class);
        let frame = self.frame();
        (0..count as i32).map(|part| self.builder.ins().load(kind, flags(), frame, offset + 16 * part)).collect()
    }

    fn store_parts(&mut self, parts: &[Value], offset: i32) {
        let frame = self.frame();
        for (number, &part) in parts.iter().enumerate() {
            self.builder.ins().store(flags(), part, frame, offset + 16 * number as i32);
        }
    }

    /// A value in its own class.
    fn get(&mut self, value: ir::Value) -> Parts {
        let function = self.function;
        match (function[value].op, self.homes[value.index()]) {
            (Op::Const(bits), _) => Parts::from_slice(&[self.word(bits)]),
            (Op::Pattern(number), _) => {
                function.patterns[number as usize].chunks(4).map(|words| self.vector_constant(words)).collect()
            }
            (_, Some(home)) => self.load_parts(function[value].class, home),
            _ => self.values[value.index()].clone(),
        }
    }

    fn scalar(&mut self, value: ir::Value) -> Value {
        self.get(value)[0]
    }

    /// A value in all lanes.
    fn vectors(&mut self, value: ir::Value) -> Parts {
        let vector = match self.function.constant(value) {
            _ if self.function[value].class == Class::Varying => return self.get(value),
            Some(bits) => self.vector_constant(&[bits; 4]),
            None => {
                let word = self.scalar(value);
                self.builder.ins().splat(I32X4, word)
            }
        };
        Parts::from_elem(vector, self.parts)
    }

    fn set(&mut self, value: ir::Value, parts: Parts) {
        match self.homes[value.index()] {
            Some(home) => self.store_parts(&parts, home),
            None => self.values[value.index()] = parts,
        }
    }

    /// Jumps to `target` if the truth of `condition` is `sense`, and otherwise goes on in a new block.
    fn branch(&mut self, condition: Value, target: Block, args: &[BlockArg], sense: bool) {
        let next = self.builder.create_block();
        match sense {
            true => self.builder.ins().brif(condition, target, args, next, &[]),
            false => self.builder.ins().brif(condition, next, &[], target, args),
        };
        self.builder.switch_to_block(next);
    }

    /// Phis are the parameters of their label's block.
    fn declare_phis(&mut self) {
        let function = self.function;
        for position in function.values() {
            if let Op::Label(label) | Op::Loop(label) = function[position].op {
                for phi in function.phis(position) {
                    let (kind, count) = self.shape(function[phi].class);
                    for _ in 0..count {
                        self.builder.append_block_param(self.blocks[label as usize], kind);
                    }
                }
            }
        }
    }

    fn jump_to_resumption(&mut self) {
        for number in 0..self.resumptions.len() {
            let token = self.word(number as u32 + 1);
            let difference = self.builder.ins().isub(self.params.resume, token);
            self.branch(difference, self.resumptions[number], &[], false);
        }
    }

    fn body(&mut self, entry: Block) {
        self.declare_phis();
        self.builder.switch_to_block(entry);
        self.jump_to_resumption();
        let function = self.function;
        let labels = function.label_positions();
        let mut suspensions = 0;
        let mut open = true;
        for position in function.values() {
            let inst = &function[position];
            match inst.op {
                Op::Const(_) | Op::Pattern(_) | Op::Phi | Op::Result(_) | Op::Nop => {}
                Op::Label(label) | Op::Loop(label) => {
                    open = true;
                    self.arrive(label, position);
                }
                Op::Jump(label) => {
                    open = false;
                    let args = self.edge_args(labels[label as usize], &inst.args);
                    self.builder.ins().jump(self.blocks[label as usize], &args);
                }
                Op::JumpIf(label, sense) => {
                    let word = self.scalar(inst.args[0]);
                    let args = self.edge_args(labels[label as usize], &inst.args[1..]);
                    self.branch(word, self.blocks[label as usize], &args, sense);
                }
                Op::Prefetch => {}
                Op::Suspend => {
                    suspensions += 1;
                    self.finish(suspensions);
                    self.builder.switch_to_block(self.resumptions[suspensions as usize - 1]);
                }
                _ => self.instruction(position),
            }
        }
        if open {
            self.finish(0);
        }
    }

    fn finish(&mut self, token: u32) {
        let token = self.word(token);
        self.builder.ins().return_(&[token]);
    }

    fn edge_args(&mut self, label: ir::Value, passed: &[ir::Value]) -> Vec<BlockArg> {
        let function = self.function;
        let parts =
            |(phi, &input)| if function[phi].class == Class::Varying { self.vectors(input) } else { self.get(input) };
        function.phis(label).zip(passed).flat_map(parts).map(BlockArg::from).collect()
    }

    fn arrive(&mut self, label: u32, position: ir::Value) {
        let function = self.function;
        let block = self.blocks[label as usize];
        self.builder.switch_to_block(block);
        let mut params = self.builder.block_params(block).to_vec().into_iter();
        for phi in function.phis(position) {
            let parts = params.by_ref().take(self.shape(function[phi].class).1).collect();
            self.set(phi, parts);
        }
    }

    fn row(&self, number: usize) -> i32 {
        self.staging + (4 * self.function.lanes * number) as i32
    }

    /// Calls a helper, and leaves its results in the staging rows.
    fn call(&mut self, helper: Helper, args: &[ir::Value]) {
        for (number, &arg) in args.iter().enumerate() {
            let parts = self.vectors(arg);
            self.store_parts(&parts, self.row(number));
        }
        let context = self.params.context;
        let rows = self.offset(self.frame(), self.staging.into());
        let entry = self.builder.ins().load(I64, flags(), context, std::mem::offset_of!(super::Context, helper) as i32);
        let code = self.builder.ins().iconst(I64, helper.encode() as i64);
        let lanes = self.builder.ins().iconst(I64, self.function.lanes as i64);
        self.builder.ins().call_indirect(self.helper_signature, entry, &[context, rows, code, lanes]);
    }

    fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.builder.ins().iconst(I64, bytes);
        self.builder.ins().iadd(pointer, bytes)
    }

    fn parameter(&mut self, param: Param) -> Value {
        match param {
            Param::Arguments => self.params.arguments,
            Param::Locals => self.offset(self.frame(), FrameLayout::LOCALS.into()),
            Param::Context => self.params.context,
            Param::Data => self.params.data,
        }
    }

    fn make_pointer(&mut self, low: ir::Value, high: ir::Value) -> Value {
        let [low, high] = [low, high].map(|word| {
            let word = self.scalar(word);
            self.builder.ins().uextend(I64, word)
        });
        let count = self.word(32);
        let high = self.builder.ins().ishl(high, count);
        self.builder.ins().bor(low, high)
    }

    fn word_of_pointer(&mut self, pointer: ir::Value, word: u8) -> Value {
        let pointer = self.scalar(pointer);
        let count = self.word(32 * u32::from(word));
        let shifted = self.builder.ins().ushr(pointer, count);
        self.builder.ins().ireduce(I32, shifted)
    }

    /// What an instruction gives that has one result and no effect.
    fn evaluate(&mut self, op: Op, class: Class, args: &[ir::Value]) -> Parts {
        match op {
            Op::Param(param) => smallvec![self.parameter(param)],
            Op::PtrAdd => {
                let base = self.scalar(args[0]);
                let offset = self.scalar(args[1]);
                smallvec![self.index(base, offset)]
            }
            Op::MakePtr => smallvec![self.make_pointer(args[0], args[1])],
            Op::PtrWord(word) => smallvec![self.word_of_pointer(args[0], word)],
            _ => self.compute(op, class, args),
        }
    }

    fn instruction(&mut self, position: ir::Value) {
        let function = self.function;
        let inst = &function[position];
        match inst.op {
            Op::Call(helper) => {
                self.call(helper, &inst.args);
                for (number, result) in function.results(position) {
                    let parts = self.load_parts(function[result].class, self.row(number));
                    self.set(result, parts);
                }
            }
            Op::Load(access) => {
                let words = self.load(access, &inst.args);
                for (number, result) in function.results(position) {
                    self.set(result, words[number].clone());
                }
            }
            Op::Store(access) => self.store(access, &inst.args),
            op => {
                let parts = self.evaluate(op, inst.class, &inst.args);
                self.set(position, parts);
            }
        }
    }
}
