//! Linux, with the GNU C library.

pub mod clock;
pub mod files;
pub mod folders;
pub mod handles;
pub mod limits;
#[allow(dead_code, reason = "only the command deals with the loader")]
pub mod loader;
pub mod mapping;
pub mod offers;
pub mod process;
#[allow(dead_code, reason = "only the command runs other programs")]
pub mod program;
pub mod shared_memory;
mod signals;
pub mod sockets;
pub mod text;
pub mod threads;
pub mod unwinding;
