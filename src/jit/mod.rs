//! Lane IR to machine code. Both code generators give the same bits.
//!
//! A routine is position-independent bytes without relocations, so it can be stored. All that it needs from the
//! process comes through its arguments.

mod cranelift;
mod executable;
pub mod store;
#[cfg(test)]
mod tests;
mod x86;

pub use executable::{Executable, Frame, try_executable_memory};

use crate::ir::Function;
use crate::settings::{CpuLevel, SETTINGS, Tier};

/// Where a routine's locals start in its frame. What comes before and after them is the code generator's.
const LOCALS_OFFSET: u32 = 64;

/// A compiled routine, not yet runnable.
#[derive(Clone, PartialEq)]
pub struct Code {
    pub text: Vec<u8>,
    pub data: Vec<u32>,
    pub frame_bytes: u32,
}

/// Runs the helper with this code on rows of this many lanes.
pub type HelperEntry = unsafe extern "C" fn(context: *const Context, rows: *mut u32, code: u64, lanes: usize);

/// The start of what a routine's context argument points to.
#[repr(C)]
pub struct Context {
    pub helper: HelperEntry,
}

/// The code generator and instruction set in use.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Target {
    pub wide: bool,
    pub level: CpuLevel,
}

pub fn target() -> Target {
    Target::choose(SETTINGS.tier, SETTINGS.cpu)
}

pub fn describe() -> String {
    let (tier, plural) =
        (if target().wide { "wide" } else { "cranelift" }, if SETTINGS.threads == 1 { "" } else { "s" });
    format!("{}, {tier} tier, {} worker{plural}", target().level.name(), SETTINGS.threads)
}

impl Target {
    /// The best that this CPU can do within a cap.
    pub fn choose(tier: Tier, cap: CpuLevel) -> Target {
        let level = CpuLevel::of_host().min(cap);
        Target { wide: tier != Tier::Cranelift && level >= CpuLevel::Avx2, level }
    }

    pub fn compile(self, function: &Function) -> Code {
        let (text, frame_bytes) =
            if self.wide { x86::compile(function) } else { cranelift::compile(function, self.level) };
        Code { text, data: function.data.clone(), frame_bytes }
    }
}
