//! Routines: the programs that emit lane IR around a shader. Each is a `Key`, which `runtime` compiles and calls.
//!
//! A key holds everything that changes the code. It never holds an address, an extent or an object's identity.

#![forbid(unsafe_code)]

pub mod alone;
pub mod blit;
mod compare;
pub mod compute;
pub mod coverage;
mod descriptors;
mod image;
mod mixes;
pub mod pixel;
mod program;
pub mod ray;
pub mod resolve;
pub mod sieve;
pub mod stages;
mod texel;

pub use crate::resource::{Binding, Bindings, BoundSet, MAX_SETS, PUSH_CONSTANT_BYTES};
pub use descriptors::Specialized;
pub use image::shared::SharedKey;
pub use program::{Program, hash};
pub use texel::pack_texel;

use crate::abi::LANES;
use crate::ir::{self, Int, Param, Ptr, Stability, memory::Memory};
use crate::settings::SETTINGS;
use crate::spirv::SpirvShader;

/// Describes a routine completely.
pub trait Key: std::hash::Hash + Sync {
    /// What its code reads through its first parameter. Where there is a shader, it starts with the address of `Bindings`.
    type Arguments;
    const KIND: &'static str;

    fn shader(&self) -> Option<&Specialized> {
        None
    }

    fn lanes(&self) -> usize {
        LANES
    }

    fn emit(&self);
}

/// Whether a routine would be faster with twice the usual lanes. A long shader's doubled code would miss the CPU's caches.
///
/// The answer depends on the CPU, so it is no wherever findings or counts could show the number of lanes.
fn gains_by_pairs(shader: Option<&SpirvShader>) -> bool {
    const MAX_OPERATIONS: usize = 3000;
    let suits = |shader: &SpirvShader| shader.cost <= MAX_OPERATIONS && shader.profile.is_none();
    crate::jit::backend().has_room_for_pairs() && !SETTINGS.check && shader.is_none_or(suits)
}

/// Runs `body` for each number below `count`, which is not zero: as strands, if they `can_overlap`.
fn for_each_turn(count: Int, can_overlap: bool, body: impl FnOnce(Int)) {
    if can_overlap && crate::jit::backend().has_strands() && !SETTINGS.check {
        ir::strands::for_each(count, body);
    } else {
        ir::for_range(0.into(), count, &[], body);
    }
}

fn arguments() -> Memory {
    Ptr::param(Param::Arguments).constants()
}

/// What an address in the arguments points to.
fn read_only_array(field: usize) -> Memory {
    arguments().pointer(field).memory(Stability::ReadOnly)
}

/// What a routine finds through `Param::Context`.
#[repr(C)]
pub struct WorkerContext {
    pub helpers: crate::jit::Context,
    /// The address of a word that is non-zero once running routines must stop.
    pub cancelled: u64,
    /// The address of the running shader's `Counter`s, if it counts.
    pub counters: std::cell::Cell<u64>,
}
