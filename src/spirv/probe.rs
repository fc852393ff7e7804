//! A trial emission, with nothing known of the inputs or descriptors.
//!
//! It meets every refusal when the pipeline is created, because a submission has no way to report one. It also
//! learns what later emissions would otherwise find by trial and error.

use super::emit::{Call, Emitter, Invocation};
use super::hints::Hints;
use super::module::{Instruction, nested_operation};
use super::shader::USUAL_LANES;
use super::{
    At, CallMemory, Descriptor, ImageAccess, Io, Key, RayMemory, Resources, Result, SpirvShader, Stage, guard,
};
use crate::ir::memory::Bounded;
use crate::ir::{self, Bool, Int, Param, Ptr, Stability, Value};
use crate::resource::Heap;
use rustc_hash::FxHashSet;

fn unknown() -> Value {
    Ptr::param(Param::Arguments).mutable().row(0)
}

pub(super) struct Unknown;

impl Resources for Unknown {
    fn buffer(&self, _: Descriptor, _: Bool) -> [Int; 3] {
        [0, 4, 8].map(|offset| Ptr::param(Param::Arguments).constants().word(offset))
    }

    fn heap(&self, _: Heap) -> Bounded {
        let memory = Ptr::param(Param::Arguments).constants();
        Bounded { memory, size: memory.word(0) }
    }

    fn push_constants(&self) -> (Ptr, u32) {
        (Ptr::param(Param::Arguments), 1 << 16)
    }

    fn workgroup_memory(&self) -> Ptr {
        Ptr::param(Param::Arguments)
    }

    fn image(&self, _: &ImageAccess, _: Descriptor, _: Option<Descriptor>, _: Stability) -> [Value; 4] {
        [(); 4].map(|()| unknown())
    }

    fn is_cancelled(&self) -> Option<Bool> {
        None
    }
}

#[derive(Default)]
struct Traffic {
    read: FxHashSet<Io>,
    stored: FxHashSet<Key>,
}

impl Stage for Traffic {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        self.read.insert(io);
        unknown()
    }

    fn store_output(&mut self, io: Io, _: Int, _: Value, _: Bool) {
        self.stored.insert(io.key);
    }

    fn load_output(&mut self, _: Io, _: Int) -> Value {
        unknown()
    }

    fn ray_memory(&self) -> Option<RayMemory> {
        let (base, offset) = (Ptr::param(Param::Arguments), Int(unknown()));
        let calls = CallMemory { calls: base, call: offset, payloads: base, payload: offset };
        let table_bytes = base.constants().word(0);
        Some(RayMemory { incoming: calls, outgoing: calls, table: base, table_bytes, record: offset })
    }
}

/// What the trial emission finds.
pub struct Trial {
    pub hints: Hints,
    /// The inputs that are read.
    pub inputs: Vec<Io>,
    /// The shared outputs that are written.
    pub stored: FxHashSet<Key>,
    /// How many operations were emitted.
    pub operations: usize,
}

/// Runs `action` on an emitter whose surroundings are unknown.
fn with_emitter<T>(
    shader: &SpirvShader,
    traffic: &mut Traffic,
    action: impl FnOnce(&mut Emitter) -> Result<T>,
) -> Result<T> {
    let (_, result) = ir::build(shader.subgroup_size.max(USUAL_LANES) as usize, || {
        let invocation = Invocation { mask: Bool(unknown()), helpers: Bool(unknown()) };
        let mut emitter = Emitter::for_probe(shader, &Unknown, traffic, invocation);
        guard(|| action(&mut emitter)).map_err(|refusal| emitter.locate(refusal))
    });
    result
}

pub fn run(shader: &SpirvShader) -> Result<Trial> {
    let mut traffic = Traffic::default();
    let (hints, operations) = with_emitter(shader, &mut traffic, |emitter| {
        emitter.entry_point()?;
        Ok((emitter.take_hints(), ir::emitted()))
    })?;
    let mut inputs: Vec<Io> = traffic.read.into_iter().collect();
    inputs.sort_by_key(|io| io.key);
    Ok(Trial { hints, inputs, stored: traffic.stored, operations })
}

/// The value of an `OpSpecConstantOp`.
pub fn evaluate(shader: &SpirvShader, instruction: &Instruction) -> Result<Vec<u32>> {
    let (op, args) = nested_operation(shader.module.operands(instruction))?;
    let call = Call { op, id: instruction.id, ty: instruction.ty, args };
    with_emitter(shader, &mut Traffic::default(), |emitter| emitter.fold(call))
}
