//! Telling the system how to walk the stack through routines. Linux delivers a fault without doing so, and asks nothing.

use crate::os::prologue::Prologue;

/// Ends a routine's text with what the system wants to know of it. So that is stored and copied with the code.
pub fn append_description(_text: &mut Vec<u8>, _prologue: &Prologue) {}

pub fn without_description(text: &[u8]) -> &[u8] {
    text
}

/// The system knows of some routines until this drops.
pub struct Registration;

impl Registration {
    /// # Safety
    /// The texts must lie in one mapping, in this order, and outlive the result.
    pub unsafe fn new(_texts: &[&[u8]]) -> std::io::Result<Registration> {
        Ok(Registration)
    }
}
