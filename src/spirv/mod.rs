//! SPIR-V: a module is parsed once, an entry point is specialized into a `SpirvShader`, and that is emitted into lane
//! IR for each routine.
#![forbid(unsafe_code)]

mod capabilities;
mod conduct;
mod creation;
mod debug_info;
mod declarations;
mod emit;
mod environment;
pub mod event;
mod family;
mod functions;
mod heaps;
mod hints;
mod interface;
mod lifetimes;
mod listing;
mod module;
mod probe;
mod profile;
mod shader;
#[cfg(test)]
mod snapshots;
mod source;
mod stage;
mod tables;
mod tallies;
mod types;

pub use creation::MAX_MESH_OUTPUTS;
pub use emit::{Invocation, Outcome, emit};
pub use environment::*;
pub use interface::{Io, Key};
pub use listing::FloatSource;
pub use module::Module;
pub use profile::{BranchCounts, LineCounts, Profile};
pub use rspirv::spirv::{BuiltIn, ExecutionMode};
pub use shader::{HeapPlace, Resource, ResourceKind, SpirvShader};
pub use source::Printed;
pub use stage::{BindPoint, PerBindPoint, PerStage, ShaderStage};
pub use types::MAX_MATRIX_SIDE;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a module cannot be used.
#[derive(Debug)]
pub struct Refusal {
    message: String,
    located: bool,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl Refusal {
    fn new(message: String) -> Refusal {
        Refusal { message, located: false }
    }

    /// Names the instruction, unless one further in is named already.
    fn at(self, instruction: &module::Instruction) -> Refusal {
        if self.located {
            return self;
        }
        Refusal {
            message: format!("Op{:?} at word {}: {}", instruction.op, instruction.position, self.message),
            located: true,
        }
    }
}

type Result<T> = std::result::Result<T, Refusal>;

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::spirv::Refusal::new(format!($($message)*)))
    };
}
use refuse;

/// The last defence. A module that a check should have refused, and that ends in a panic, is refused all the same.
fn guard<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
        let literal = panic.downcast_ref::<&str>().copied();
        let cause = literal.or(panic.downcast_ref::<String>().map(String::as_str)).unwrap_or_default();
        refuse!("an internal check failed, probably because the module is not valid: {cause}")
    })
}

trait OrRefuse<T> {
    /// Refuses the module because an id is not what it must be.
    fn or_not(self, id: u32, expected: &str) -> Result<T>;
}

impl<T> OrRefuse<T> for Option<T> {
    fn or_not(self, id: u32, expected: &str) -> Result<T> {
        self.ok_or_else(|| Refusal::new(format!("%{id} is not {expected}")))
    }
}
