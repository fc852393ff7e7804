//! Emits a shader into lane IR, by running it on values that are known as far as they are constant or uniform.
//!
//! Calls are inlined. This file holds the state and sends each instruction to the file of its family.

mod arrays;
mod atomic;
mod checks;
mod composite;
mod control;
mod convert;
mod cooperative;
mod float;
mod float_controls;
mod frames;
mod glsl;
mod handles;
mod image;
mod integer;
mod loops;
mod memory;
mod pointer;
mod printf;
mod real;
mod slots;
mod subgroup;
mod switch;
mod variables;

pub use cooperative::is_cooperative;
pub use subgroup::is_subgroup_operation;

use super::functions::{Chain, is_atomic};
use super::lifetimes::Holder;
use super::module::Instruction;
use super::probe::{self, Hints};
use super::types::{Scalar, Type};
use super::{Io, OrRefuse, Refusal, Resources, Result, SpirvShader, Stage, refuse};
use crate::ir::{self, Bool, Int, Value, Var, Word};
use crate::numbered::{NumberMap, NumberSet};
use frames::Frame;
use pointer::Place;
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;
use slots::Slot;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::collections::BTreeSet;
use variables::Storage;

/// The most instructions that a shader may run through once its calls are inlined.
const MAX_STEPS: usize = 2_000_000;
/// The most that may be undone, as loops are tried out.
const MAX_REWOUND_STEPS: usize = 16 * MAX_STEPS;
const MAX_EMITTED: usize = 8_000_000;

type Words = SmallVec<[Value; 4]>;

/// The lanes that start a shader.
#[derive(Clone, Copy)]
pub struct Invocation {
    pub mask: Bool,
    /// Those that run only for the sake of derivatives.
    pub helpers: Bool,
}

pub struct Outcome {
    pub outputs: Vec<(Io, Value)>,
    pub discarded: Bool,
}

/// A result: its words, and for a pointer or an image what they refer to.
#[derive(Clone)]
pub(super) struct Object {
    words: Words,
    place: Place,
}

impl<W: Word> FromIterator<W> for Object {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Object {
        Object { words: words.into_iter().map(Word::value).collect(), place: Place::None }
    }
}

/// An instruction being emitted.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    op: Op,
    id: u32,
    ty: u32,
    args: &'a [u32],
}

pub(super) struct Emitter<'a> {
    shader: &'a SpirvShader,
    resources: &'a dyn Resources,
    stage: &'a mut dyn Stage,
    invocation: Invocation,
    is_probe: bool,
    hints: Hints,
    /// `Hints::escaped`, which grows as values are read.
    escaped: RefCell<BTreeSet<usize>>,
    objects: NumberMap<u32, Object>,
    slots: NumberMap<Holder, Vec<Slot>>,
    /// The slot that each of its two variables belongs to.
    twins: NumberMap<Var, Slot>,
    storage: NumberMap<u32, Storage>,
    /// The constants that have been indexed at run time.
    tables: NumberMap<u32, arrays::Table>,
    frames: Vec<Frame>,
    /// The innermost frame with each target.
    frames_by_target: NumberMap<u32, usize>,
    /// The functions that are being inlined.
    calling: NumberSet<u32>,
    /// A variable for the lanes that wait at each depth of `frames`.
    parked: Vec<Var>,
    guesses: FxHashMap<u64, loops::Guess>,
    loop_depth: usize,
    /// How many loops have been met that lie too deep to be tried out.
    deep_loops: usize,
    /// How many wrong guesses inner loops have left for an outer one to mend.
    unmended_guesses: usize,
    /// The slots that have been written inside loops.
    stored: Vec<Slot>,
    /// The values read inside loops that another invocation may be changing.
    polled: Vec<Value>,
    /// Counts the turns of the loops that may be waiting for another invocation.
    waited_turns: Var,
    /// Tells apart the places where one function is inlined.
    call_path: u64,
    mask: Var,
    discarded: Var,
    /// Whether a condition has made some lanes skip what follows.
    left_early: bool,
    depth: usize,
    steps: usize,
    rewound_steps: usize,
    local_bytes: usize,
    current: Option<&'a Instruction>,
    /// Present under the sanitizer.
    checks: Option<checks::Checks>,
}

/// Emits a shader at the present point of the function being built.
pub fn emit(shader: &SpirvShader, resources: &dyn Resources, stage: &mut dyn Stage, invocation: Invocation) -> Outcome {
    let mut emitter = Emitter::new(shader, resources, stage, invocation, false);
    emitter.entry_point().unwrap_or_else(|refusal| panic!("a checked shader is refused: {}", emitter.locate(refusal)))
}

/// The value of an `OpSpecConstantOp`, which constant folding finds.
pub(super) fn evaluate(shader: &SpirvShader, instruction: &Instruction) -> Result<Vec<u32>> {
    let operands = shader.module.operands(instruction);
    let Some(op) = Op::from_u32(operands[0]) else { refuse!("unknown opcode {}", operands[0]) };
    let call = Call { op, id: instruction.id, ty: instruction.ty, args: &operands[1..] };
    let (words, _) = probe::with_emitter(shader, |emitter| {
        let object = emitter.compute(call)?;
        object.words.iter().map(|word| word.constant().or_not(call.id, "a constant")).collect()
    })?;
    Ok(words)
}

fn zero() -> Value {
    Int::from(0).0
}

impl<'a> Emitter<'a> {
    pub fn new(
        shader: &'a SpirvShader,
        resources: &'a dyn Resources,
        stage: &'a mut dyn Stage,
        invocation: Invocation,
        is_probe: bool,
    ) -> Self {
        Emitter {
            shader,
            resources,
            stage,
            invocation,
            is_probe,
            hints: shader.hints.clone(),
            escaped: shader.hints.escaped.clone().into(),
            objects: NumberMap::default(),
            slots: NumberMap::default(),
            twins: NumberMap::default(),
            storage: NumberMap::default(),
            tables: NumberMap::default(),
            frames: Vec::new(),
            frames_by_target: NumberMap::default(),
            calling: NumberSet::default(),
            parked: Vec::new(),
            guesses: FxHashMap::default(),
            loop_depth: 0,
            deep_loops: 0,
            unmended_guesses: 0,
            stored: Vec::new(),
            polled: Vec::new(),
            waited_turns: Var::zero(),
            call_path: 0,
            mask: Var::new(invocation.mask),
            discarded: Var::zero(),
            left_early: false,
            depth: 0,
            steps: 0,
            rewound_steps: 0,
            local_bytes: 0,
            current: None,
            checks: None,
        }
    }

    pub fn locate(&self, refusal: Refusal) -> Refusal {
        match self.current {
            Some(instruction) => refusal.at(instruction),
            None => refusal,
        }
    }

    pub fn take_hints(&mut self) -> Hints {
        Hints { escaped: self.escaped.take(), ..std::mem::take(&mut self.hints) }
    }

    pub fn entry_point(&mut self) -> Result<Outcome> {
        self.declare_globals()?;
        self.begin_checks();
        self.run_entry()?;
        self.mark_workgroup(super::event::Event::End);
        Ok(Outcome { outputs: self.outputs()?, discarded: self.discarded.get() })
    }

    fn mask(&self) -> Bool {
        self.mask.get()
    }

    /// The lanes that are helpers from the start or have been demoted.
    fn helpers(&self) -> Bool {
        self.invocation.helpers | self.discarded.get::<Bool>()
    }

    /// The lanes whose writes to memory count.
    fn writers(&self) -> Bool {
        self.mask() & !self.helpers()
    }

    fn ty(&self, id: u32) -> Result<&'a Type> {
        self.shader.types.get(id)
    }

    /// The scalar type of a value's components.
    fn scalar_of(&self, id: u32) -> Result<Scalar> {
        Ok(self.ty(self.shader.type_of(id)?)?.scalar)
    }

    fn object(&self, id: u32) -> Result<Object> {
        if let Some(object) = self.objects.get(&id) {
            return Ok(match self.slots.get(&Holder::Result(id)) {
                Some(slots) => Object {
                    words: slots[..object.words.len()].iter().map(|slot| slot.get()).collect(),
                    place: object.place,
                },
                None => object.clone(),
            });
        }
        match self.shader.constants.get(&id) {
            Some(words) => Ok(words.iter().map(|&bits| Int::from(bits)).collect()),
            None if self.is_probe || self.shader.globals.contains_key(&id) => self.global(id),
            None => self.undefined(self.shader.type_of(id)?),
        }
    }

    fn undefined(&self, ty: u32) -> Result<Object> {
        Ok((0..self.shader.words_of(ty)?).map(|_| zero()).collect())
    }

    /// A value as it would be stored.
    fn words(&self, id: u32) -> Result<Words> {
        let object = self.object(id)?;
        self.note_escape(object.place);
        Ok(object.into_words())
    }

    fn word<W: Word>(&self, id: u32) -> Result<W> {
        self.words(id)?.first().map(|&word| W::of(word)).or_not(id, "a scalar")
    }

    fn define(&mut self, id: u32, object: Object) -> Result<()> {
        if self.shader.functions.crossing.contains(&id) {
            self.write_result(Holder::Result(id), &object.words);
        }
        self.objects.insert(id, object);
        Ok(())
    }

    fn step(&mut self, number: usize) -> Result<Call<'a>> {
        let instruction = &self.shader.module.instructions[number];
        self.current = Some(instruction);
        self.steps += 1;
        let is_too_long = self.steps > MAX_STEPS || self.rewound_steps > MAX_REWOUND_STEPS;
        if self.is_probe && (is_too_long || ir::emitted() > MAX_EMITTED) {
            refuse!(
                "the shader has more than {MAX_STEPS} instructions or {MAX_EMITTED} operations once its calls are inlined"
            );
        }
        Ok(Call {
            op: instruction.op,
            id: instruction.id,
            ty: instruction.ty,
            args: self.shader.module.operands(instruction),
        })
    }

    /// A routine knows more than the probe did, and may leave out a block whose results a faulty module uses
    /// elsewhere. They are undefined there, and so is whatever cannot be computed without them.
    fn instruction(&mut self, number: usize) -> Result<()> {
        let call = self.step(number)?;
        self.check(call);
        match self.execute(call) {
            Err(refusal) if !self.is_probe && call.op != Op::FunctionCall => {
                crate::log::fault!("a shader's instruction is left out: {}", self.locate(refusal));
                self.undefined(call.ty).map_or(Ok(()), |object| self.define(call.id, object))
            }
            result => result,
        }
    }

    fn execute(&mut self, call: Call) -> Result<()> {
        use Op::*;
        let object = match call.op {
            Nop | Line | NoLine | AssumeTrueKHR => return Ok(()),
            // One worker takes each pixel through its fragments in order.
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => return Ok(()),
            Phi => return self.enter_phi(call),
            Store | CopyMemory => return self.store_instruction(call),
            CopyMemorySized => return self.copy_sized(call),
            UntypedPrefetchKHR => return Ok(()),
            ControlBarrier | MemoryBarrier => return self.barrier(call),
            DemoteToHelperInvocation => {
                self.discarded.set(self.discarded.get::<Bool>() | self.mask());
                return Ok(());
            }
            EmitVertex | EmitStreamVertex | EndPrimitive | EndStreamPrimitive => return self.geometry(call),
            Variable => self.local_variable(call)?,
            FunctionCall => self.call(call)?,
            _ => self.compute(call)?,
        };
        if call.id == 0 {
            return Ok(());
        }
        if object.place == Place::None && object.words.len() != self.ty(call.ty)?.words as usize {
            refuse!("the operands do not give a value of the result type");
        }
        if self.is_probe && self.loop_depth > 0 && self.polls(call) {
            self.polled.extend(&object.words);
        }
        self.define(call.id, object)
    }

    fn compute(&mut self, call: Call) -> Result<Object> {
        use Op::*;
        let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(call.op as u32));
        match call.op {
            Undef => self.undefined(call.ty),
            CopyObject | CopyLogical | ExpectKHR => self.object(call.args[0]),
            Load => self.load(&self.pointer(call.args[0])?, call.ty),
            Bitcast if matches!(self.shader.types.pointer(call.ty), Ok((class, _)) if class != StorageClass::PhysicalStorageBuffer) => {
                self.object(call.args[0])
            }
            op if let Some(chain) = Chain::of(op, call.args) => self.access_chain(chain, call.ty),
            ArrayLength => self.array_length(self.pointee(call.args[0])?, call.args[0], call.args[1]),
            UntypedArrayLengthKHR => self.array_length(call.args[0], call.args[1], call.args[2]),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(call),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(call),
            IsHelperInvocationEXT => Ok([self.helpers()].into_iter().collect()),
            ReadClockKHR => Ok(ir::call(ir::Helper::Clock, &[], 2).into_iter().collect()),
            Select | Any | All | CompositeConstructReplicateEXT => self.composite(call),
            _ if within(VectorExtractDynamic, Transpose) => self.composite(call),
            _ if within(ConvertFToU, Bitcast) => self.convert(call),
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | IsNan | IsInf => self.float(call),
            MatrixTimesScalar if !self.ty(call.ty)?.scalar.float => self.integer_matrix_times_scalar(call),
            _ if within(VectorTimesScalar, Dot) || within(FOrdEqual, FUnordGreaterThanEqual) => self.float(call),
            _ if within(DPdx, FwidthCoarse) => self.derivative(call),
            _ if within(SNegate, SLessThanEqual) || within(ShiftRightLogical, BitCount) => self.integer(call),
            _ if within(SDot, SUDotAccSat) => self.dot_product(call),
            ImageTexelPointer => self.image(call, false),
            ImageSparseTexelsResident => Ok([self.word::<Int>(call.args[0])?.eq(0)].into_iter().collect()),
            op if let Some(plain) = image::without_residency(op) => self.sparse_image(Call { op: plain, ..call }),
            _ if within(SampledImage, ImageQuerySamples) => self.image(call, false),
            op if is_cooperative(op) => self.cooperative(call),
            op if is_atomic(op) => self.atomic(call),
            op if is_subgroup_operation(op) => self.subgroup(call),
            _ => refuse!("the instruction is not supported"),
        }
    }

    fn geometry(&mut self, call: Call) -> Result<()> {
        let stream = call.args.first().map_or(Ok(0), |&id| self.shader.scalar_constant(id))?;
        let mask = self.mask();
        if matches!(call.op, Op::EmitVertex | Op::EmitStreamVertex) {
            let outputs = self.outputs()?;
            self.stage.emit_vertex(stream, &outputs, mask);
        } else {
            self.stage.end_primitive(stream, mask);
        }
        Ok(())
    }
}
