//! SPIR-V: a module is parsed once, an entry point is specialized into a `SpirvShader`, and that is emitted into lane
//! IR for each routine.
#![forbid(unsafe_code)]

mod capabilities;
mod emit;
mod environment;
pub mod event;
mod functions;
mod interface;
mod lifetimes;
mod module;
mod probe;
mod shader;
mod source;
mod stage;
mod tables;
mod types;

pub use emit::{Invocation, Outcome, emit};
pub use environment::*;
pub use interface::{Io, Key};
pub use module::Module;
pub use rspirv::spirv::{BuiltIn, ExecutionMode};
pub use shader::{Resource, ResourceKind, SpirvShader};
pub use source::Printed;
pub use stage::{BindPoint, PerBindPoint, PerStage, ShaderStage};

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

trait OrRefuse<T> {
    /// Refuses the module because an id is not what it must be.
    fn or_not(self, id: u32, expected: &str) -> Result<T>;
}

impl<T> OrRefuse<T> for Option<T> {
    fn or_not(self, id: u32, expected: &str) -> Result<T> {
        self.ok_or_else(|| Refusal::new(format!("%{id} is not {expected}")))
    }
}
