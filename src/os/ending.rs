//! How a process ends.

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "each system has only some, and only the command outlives a program")]
pub enum Ending {
    /// The process is still running, for all that is known.
    Unknown,
    /// It exits in an orderly way, with a status that the system does not tell.
    Exit,
    Status(i32),
    Signal(i32),
}
