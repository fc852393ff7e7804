//! A trial emission, with nothing known of the inputs or descriptors.
//!
//! It meets every refusal when the pipeline is created, because a submission has no way to report one. It also
//! learns what later emissions would otherwise find by trial and error.

use super::emit::{Emitter, Invocation};
use super::{At, Descriptor, ImageAccess, Io, Refusal, Resources, Result, SpirvShader, Stage};
use crate::ir::{self, Bool, Int, Param, Ptr, Stability, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Default, Clone)]
pub struct Hints {
    /// Variables that are indexed at run time, and too large to choose from with selects.
    pub in_memory: FxHashSet<u32>,
    /// Loops that are not worth unrolling, by call path and header.
    pub rolled: FxHashSet<u64>,
    /// Loops that have others inside them to a great depth.
    pub tall: FxHashSet<u64>,
    /// Loops that may be waiting for another invocation: they branch on what it may be changing.
    pub waiting: FxHashSet<u64>,
    /// The resources whose handles escape.
    pub escaped: BTreeSet<usize>,
}

fn unknown() -> Value {
    Ptr::param(Param::Arguments).mutable().row(0)
}

struct Unknown;

impl Resources for Unknown {
    fn buffer(&self, _: Descriptor) -> [Int; 3] {
        [0, 4, 8].map(|offset| Ptr::param(Param::Arguments).constants().word(offset))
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
struct Reads(FxHashSet<Io>);

impl Stage for Reads {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        self.0.insert(io);
        unknown()
    }

    fn load_output(&mut self, _: Io, _: Int) -> Value {
        unknown()
    }
}

/// Operands that do not fit each other end in a failed bounds check somewhere. That is a refusal like any other.
pub(super) fn guard<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    let misfit = |_| Err(Refusal::new("the operands do not fit the instruction".into()));
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(misfit)
}

/// Runs `action` on an emitter whose surroundings are unknown, and also returns the inputs that it read.
pub(super) fn with_emitter<T>(
    shader: &SpirvShader,
    action: impl FnOnce(&mut Emitter) -> Result<T>,
) -> Result<(T, Vec<Io>)> {
    let mut reads = Reads::default();
    let (_, result) = ir::build(shader.subgroup_size.max(16) as usize, || {
        let invocation = Invocation { mask: Bool(unknown()), helpers: Bool(unknown()) };
        let mut emitter = Emitter::new(shader, &Unknown, &mut reads, invocation, true);
        guard(|| action(&mut emitter)).map_err(|refusal| emitter.locate(refusal))
    });
    let mut inputs: Vec<Io> = reads.0.into_iter().collect();
    inputs.sort_by_key(|io| io.key);
    Ok((result?, inputs))
}

/// Returns the hints, the inputs that are read, and how many operations were emitted.
pub fn run(shader: &SpirvShader) -> Result<(Hints, Vec<Io>, usize)> {
    let run = |emitter: &mut Emitter| emitter.entry_point().map(|_| (emitter.take_hints(), ir::emitted()));
    with_emitter(shader, run).map(|((hints, emitted), inputs)| (hints, inputs, emitted))
}
