//! All that differs between operating systems and between families of CPUs, the code generators aside.
//!
//! No other folder calls the system or names one of its types, so a port starts and ends here. This folder imports
//! nothing from the others, and the command compiles it too.

pub mod clock;
pub mod cpu;
pub mod eight;
pub mod files;
pub mod folders;
pub mod handles;
pub mod limits;
pub mod mapping;
pub mod process;
#[allow(dead_code, reason = "only the command runs other programs")]
pub mod program;
pub mod shared_memory;
mod signals;
pub mod sockets;
pub mod text;
pub mod threads;
