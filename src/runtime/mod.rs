//! From a routine's key to running it: the caches of machine code, and the call on a worker.

mod atomics;
mod backlog;
mod cache;
mod counters;
mod disk;
mod engine;
mod ray_queries;
mod tallies;
mod worker;

pub use crate::jit::store::RoutineStore;
pub use backlog::Backlog;
pub use cache::{Routine, Routines, compile_into, translate};
pub use disk::write_kept as write_disk_cache;
pub use engine::{Caller, Engine, Scratch};
pub use worker::Worker;
