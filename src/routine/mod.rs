//! Routines: the programs that emit lane IR around a shader, their keys, and the caches of their machine code.
//!
//! A key holds everything that changes the code. It never holds an address, an extent or an object's identity.

mod atomics;
pub mod blit;
mod cache;
pub mod check;
pub mod compute;
pub mod coverage;
mod descriptors;
mod disk;
mod image;
mod mixes;
pub mod pixel;
mod program;
pub mod resolve;
pub mod stages;
mod store;
mod texel;
mod worker;

pub use cache::{Routine, Routines};
pub use descriptors::Specialized;
pub use program::{Binding, Bindings, BoundSet, MAX_SETS, PUSH_CONSTANT_BYTES, Program, hash};
pub use store::RoutineStore;
pub use texel::pack_texel;
pub use worker::Worker;

use crate::ir::{Param, Ptr, memory::Memory};

/// How many invocations a routine runs at once, unless subgroups ask for another number.
pub const LANES: usize = 16;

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

fn arguments() -> Memory {
    Ptr::param(Param::Arguments).constants()
}

/// The address of a value, for a routine to read or write it.
pub fn address_of<T: ?Sized>(value: *const T) -> u64 {
    value.cast::<u8>().expose_provenance() as u64
}
