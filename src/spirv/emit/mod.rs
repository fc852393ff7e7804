//! Emits a shader into lane IR, by running it on values that are known as far as they are constant or uniform.
//!
//! This file holds the state. `control` walks the blocks, `instruction` sends each instruction to the file of its
//! family, and `object` keeps the results. Calls are inlined.
//!
//! Words:
//! - The *mask* has the lanes that are running. The others are *parked* at a frame, or were never started.
//! - The *probe* is the trial emission that creating a pipeline makes. Only it refuses a shader.
//!
//! Nothing here may trust a module beyond what the parser and `Emitter::define` have checked: an instruction has the
//! operands that its grammar requires, and a value has as many words as its type. Whatever else a family relies on, it
//! tests, and returns a `Refusal`.

mod arrays;
mod atomic;
mod budget;
mod calls;
mod checks;
mod composite;
mod control;
mod convert;
mod cooperative;
mod counters;
mod float;
mod float_controls;
mod frames;
mod glsl;
mod handles;
mod heaps;
mod image;
mod instruction;
mod integer;
mod loops;
mod marks;
mod memory;
mod non_finite;
mod object;
mod phi;
mod pointer;
mod printf;
mod ray_call;
mod ray_query;
mod real;
mod selection;
mod slots;
mod subgroup;
mod sums;
mod switch;
mod touches;
mod variables;

use super::hints::Hints;
use super::module::Instruction;
use super::{Io, Refusal, Resources, Result, SpirvShader, Stage, refuse};
use crate::ir::{Bool, Int, Value, Var};
use crate::numbered::NumberMap;
use object::{Object, Place, Words};
use rspirv::spirv::Op;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// The lanes that start a shader.
#[derive(Clone, Copy)]
pub struct Invocation {
    pub mask: Bool,
    /// Those that run only for the sake of derivatives.
    pub helpers: Bool,
}

/// What a shader leaves behind when it ends.
pub struct Outcome {
    pub outputs: Vec<(Io, Value)>,
    pub discarded: Bool,
}

/// An instruction being emitted.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub op: Op,
    /// The result's id and type, each 0 if there is none.
    pub id: u32,
    pub ty: u32,
    /// The operands that follow the result.
    pub args: &'a [u32],
}

impl Call<'_> {
    /// An operand that the grammar leaves optional, and that is needed here.
    fn arg(self, number: usize) -> Result<u32> {
        let Some(&arg) = self.args.get(number) else { refuse!("an operand is missing") };
        Ok(arg)
    }
}

pub(super) struct Emitter<'a> {
    // What the shader is emitted into.
    shader: &'a SpirvShader,
    resources: &'a dyn Resources,
    stage: &'a mut dyn Stage,
    invocation: Invocation,
    is_probe: bool,
    hints: Hints,
    /// `Hints::escaped`, which grows as values are read.
    escaped: RefCell<BTreeSet<usize>>,
    /// Present under the sanitizer.
    checks: Option<checks::Checks>,

    // The values.
    objects: NumberMap<u32, Object>,
    slots: slots::Slots,
    /// Where each variable lives.
    storage: NumberMap<u32, variables::Storage>,
    /// The constants that have been indexed at run time.
    tables: NumberMap<u32, arrays::Table>,
    ray_queries: NumberMap<u32, ray_query::QueryVariable>,
    ray_data: ray_call::RayData,
    staging: cooperative::Staging,

    // Where the emission stands.
    current: Option<&'a Instruction>,
    frames: frames::Frames,
    calls: calls::Calls,
    loops: loops::Loops,
    budget: budget::Budget,
    mask: Var,
    discarded: Var,
    /// Whether a condition has made some lanes skip what follows.
    left_early: bool,
}

/// Emits a shader at the present point of the function being built.
pub fn emit(shader: &SpirvShader, resources: &dyn Resources, stage: &mut dyn Stage, invocation: Invocation) -> Outcome {
    let mut emitter = Emitter::new(shader, resources, stage, invocation);
    emitter.entry_point().unwrap_or_else(|refusal| panic!("a checked shader is refused: {}", emitter.locate(refusal)))
}

fn zero() -> Value {
    Int::from(0).0
}

impl<'a> Emitter<'a> {
    fn new(
        shader: &'a SpirvShader,
        resources: &'a dyn Resources,
        stage: &'a mut dyn Stage,
        invocation: Invocation,
    ) -> Self {
        Emitter {
            shader,
            resources,
            stage,
            invocation,
            is_probe: false,
            hints: shader.hints.clone(),
            escaped: shader.hints.escaped.clone().into(),
            checks: None,
            objects: NumberMap::default(),
            slots: slots::Slots::default(),
            storage: NumberMap::default(),
            tables: NumberMap::default(),
            ray_queries: NumberMap::default(),
            ray_data: ray_call::RayData::default(),
            staging: cooperative::Staging::default(),
            current: None,
            frames: frames::Frames::default(),
            calls: calls::Calls::default(),
            loops: loops::Loops::new(),
            budget: budget::Budget::default(),
            mask: Var::new(invocation.mask),
            discarded: Var::zero(),
            left_early: false,
        }
    }

    pub fn for_probe(
        shader: &'a SpirvShader,
        resources: &'a dyn Resources,
        stage: &'a mut dyn Stage,
        invocation: Invocation,
    ) -> Self {
        Emitter { is_probe: true, ..Emitter::new(shader, resources, stage, invocation) }
    }

    pub fn entry_point(&mut self) -> Result<Outcome> {
        self.begin_checks();
        self.declare_globals()?;
        self.run_entry()?;
        self.check_outputs();
        self.return_payloads()?;
        self.mark_workgroup(super::event::Event::End);
        Ok(Outcome { outputs: self.outputs()?, discarded: self.discarded.get() })
    }

    /// Names the present instruction in a refusal.
    pub fn locate(&self, refusal: Refusal) -> Refusal {
        match self.current {
            Some(instruction) => refusal.at(instruction),
            None => refusal,
        }
    }

    pub fn take_hints(&mut self) -> Hints {
        Hints { escaped: self.escaped.take(), ..std::mem::take(&mut self.hints) }
    }

    /// The running lanes.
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

    /// Makes helpers of the running lanes.
    fn discard(&self) {
        self.discarded.set(self.discarded.get::<Bool>() | self.mask());
    }
}
