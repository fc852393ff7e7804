//! Lane IR to machine code. Both code generators give the same bits.
//!
//! A routine is position-independent bytes without relocations, so it can be stored. All that it needs from the
//! process comes through its arguments.

mod cranelift;
mod executable;
mod listing;
pub mod store;
#[cfg(test)]
mod tests;
mod x86;

pub use executable::{Executable, Frame, try_executable_memory};
pub use listing::disassemble;

use crate::ir::Function;
use crate::ir::helper::MAX_ROWS;
use crate::ir::strands::MAX_STRANDS;
use crate::os::convention::routine_convention;
use crate::settings::{CpuLevel, SETTINGS, Tier};

/// The offsets of the parts of a routine's frame. What comes before the locals is the code generator's.
struct FrameLayout {
    /// The rows of a call of a helper. Between calls, any instruction may use them.
    staging: u32,
    /// From here on, the code generator keeps the values that have no register.
    spills: u32,
}

impl FrameLayout {
    const LOCALS: u32 = 64;

    fn of(function: &Function) -> FrameLayout {
        let copies = if function.can_overlap_strands() { MAX_STRANDS } else { 1 };
        let staging = FrameLayout::LOCALS + copies * function.local_bytes;
        FrameLayout { staging, spills: staging + (size_of::<u32>() * function.lanes * MAX_ROWS) as u32 }
    }
}

/// A compiled routine, not yet runnable.
#[derive(Clone, PartialEq)]
pub struct Code {
    /// The instructions, their constants, and what `os::unwinding` appends.
    pub text: Vec<u8>,
    /// What `Param::Data` points to.
    pub data: Vec<u32>,
    pub frame_bytes: u32,
}

/// Runs the helper with this code on rows of this many lanes.
pub type HelperEntry = routine_convention!(fn(context: *const Context, rows: *mut u32, code: u64, lanes: usize));

/// The start of what a routine's context argument points to.
#[repr(C)]
pub struct Context {
    pub helper: HelperEntry,
}

/// The code generator and instruction set in use.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Backend {
    /// The x86 generator, and not Cranelift.
    pub wide: bool,
    pub level: CpuLevel,
}

pub fn backend() -> Backend {
    Backend::choose(SETTINGS.tier, SETTINGS.cpu)
}

pub fn describe() -> String {
    let tier = if backend().wide { "wide" } else { "cranelift" };
    let plural = if SETTINGS.threads == 1 { "" } else { "s" };
    format!("{}, {tier} tier, {} worker{plural}", backend().level.name(), SETTINGS.threads)
}

impl Backend {
    /// The best that this CPU can do within a cap.
    pub fn choose(tier: Tier, cap: CpuLevel) -> Backend {
        let level = CpuLevel::of_host().min(cap);
        Backend { wide: tier != Tier::Cranelift && level >= CpuLevel::Avx2, level }
    }

    /// Whether a value of twice the usual lanes leaves enough registers. Its two halves hide each other's latency.
    pub fn has_room_for_pairs(self) -> bool {
        self.wide && self.level >= CpuLevel::Avx512
    }

    /// Whether routines may have strands.
    pub fn has_strands(self) -> bool {
        self.wide
    }

    /// With Cranelift, every value that lives across a branch goes through the frame.
    pub fn has_cheap_branches(self) -> bool {
        self.wide
    }

    pub fn compile(self, function: &Function) -> Code {
        if self.wide { x86::compile(function, self.level) } else { cranelift::compile(function, self.level) }
    }
}
