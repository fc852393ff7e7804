//! What a routine's first instructions do to the stack, for a system that must be told to walk through it.

/// Registers have the numbers that instructions name them by.
#[derive(Clone, Copy)]
#[cfg_attr(not(windows), allow(dead_code, reason = "only Windows asks"))]
pub enum Action {
    Push {
        register: u8,
    },
    /// Lowers the stack pointer by one word.
    Pad,
    /// From here on the frame pointer leads to the caller's, and this many bytes below it are for saved registers.
    SetFramePointer {
        saved_bytes: u32,
    },
    /// Stores a register this far into those bytes.
    Save {
        register: u8,
        offset: u32,
    },
}

/// Each action, after the offset at which its instruction ends.
pub type Prologue = Vec<(usize, Action)>;
