//! The structures that generated code shares with Rust, each defined once.
//!
//! All are `repr(C)`. Rust uses their fields by name, and a routine reaches the same fields by `offset_of!`, so a field
//! can be added or moved here alone. An address is a `u64`, which only a routine follows: whoever calls the routine
//! vouches for it.
//!
//! `resource::Bindings` and `routine::WorkerContext` follow the same rules. They hold types of their own rooms, and stay there.
#![forbid(unsafe_code)]

pub mod compute;
pub mod coverage;
pub mod descriptor;
pub mod image;
pub mod pixel;
pub mod profile;
pub mod ray;
pub mod sieve;
pub mod tile;
pub mod vertex;

/// How many invocations a routine runs at once, unless subgroups ask for another number.
pub const LANES: usize = 16;

/// The address of a value, for a routine to read or write it.
pub fn address_of<T: ?Sized>(value: *const T) -> u64 {
    value.cast::<u8>().expose_provenance() as u64
}
