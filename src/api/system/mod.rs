//! The entry points that only some systems have: those of their windows and of their kinds of handle.
//!
//! Each system gives its table, and reads its own structures in the chains of the general commands.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod win32;

#[cfg(unix)]
pub use unix::{ENTRY_POINTS, MemorySource, exportable_payload};
#[cfg(windows)]
pub use win32::{ENTRY_POINTS, MemorySource, exportable_payload};
