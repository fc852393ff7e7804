//! Unwind tables for routines. Windows walks the stack to find the handler of a fault, and so do debuggers and crash
//! reporters. It takes a function without a table for one that has left the stack pointer alone.
//!
//! A description is the `UNWIND_INFO` of Microsoft's "x64 exception handling", padded to one size. Cranelift can write
//! that too, but scales the offsets of general registers as if they were vectors.

use crate::os::prologue::{Action, Prologue};
use std::io;
use windows_sys::Win32::System::Diagnostics::Debug::{
    IMAGE_RUNTIME_FUNCTION_ENTRY, IMAGE_RUNTIME_FUNCTION_ENTRY_0, RtlAddFunctionTable, RtlDeleteFunctionTable,
};

/// Enough for a frame pointer and every other register that a routine must keep.
const DESCRIPTION_BYTES: usize = 32;
const DESCRIPTION_ALIGNMENT: usize = 4;
const VERSION: u8 = 1;
const WORD_BYTES: u32 = 8;
const FRAME_OFFSET_UNIT: u32 = 16;
const RBP: u8 = 5;
const INT3: u8 = 0xcc;

// The operations of unwind codes.
const PUSH_NONVOL: u8 = 0;
const ALLOC_SMALL: u8 = 2;
const SET_FPREG: u8 = 3;
const SAVE_NONVOL: u8 = 4;

pub fn append_description(text: &mut Vec<u8>, prologue: &Prologue) {
    let byte = |number: usize| u8::try_from(number).expect("a prologue is short");
    let mut frame = 0;
    let mut codes: Vec<[u8; 2]> = Vec::new();
    // The codes are in the order in which they are undone.
    for &(end, action) in prologue.iter().rev() {
        let code = |operation: u8, operand: u8| [byte(end), operand << 4 | operation];
        let allocation = |bytes: u32| code(ALLOC_SMALL, (bytes / WORD_BYTES - 1) as u8);
        match action {
            Action::Push { register } => codes.push(code(PUSH_NONVOL, register)),
            Action::Pad => codes.push(allocation(WORD_BYTES)),
            // Offsets cannot be negative. So the room is told as if it were made first, and the pointer set above it.
            Action::SetFramePointer { saved_bytes } => {
                frame = ((saved_bytes / FRAME_OFFSET_UNIT) as u8) << 4 | RBP;
                codes.push(code(SET_FPREG, 0));
                if saved_bytes > 0 {
                    codes.push(allocation(saved_bytes));
                }
            }
            Action::Save { register, offset } => {
                codes.extend([code(SAVE_NONVOL, register), ((offset / WORD_BYTES) as u16).to_le_bytes()]);
            }
        }
    }
    let prologue_bytes = prologue.last().map_or(0, |&(end, _)| end);
    let header = [VERSION, byte(prologue_bytes), byte(codes.len()), frame];
    let mut description = [0; DESCRIPTION_BYTES];
    let used = [&header, codes.as_flattened()].concat();
    description[..used.len()].copy_from_slice(&used);
    text.resize(text.len().next_multiple_of(DESCRIPTION_ALIGNMENT), INT3);
    text.extend(description);
}

pub fn without_description(text: &[u8]) -> &[u8] {
    &text[..text.len().saturating_sub(DESCRIPTION_BYTES)]
}

/// The system reads the table where it is.
pub struct Registration(Box<[IMAGE_RUNTIME_FUNCTION_ENTRY]>);

impl Registration {
    /// # Safety
    /// As on other systems, the texts must lie in one mapping, in this order, and outlive the result.
    pub unsafe fn new(texts: &[&[u8]]) -> io::Result<Registration> {
        let base = texts.first().map_or(0, |text| text.as_ptr().expose_provenance());
        let entry = |text: &&[u8]| {
            let code = without_description(text).as_ptr_range();
            let end = (code.end.addr() - base) as u32;
            IMAGE_RUNTIME_FUNCTION_ENTRY {
                BeginAddress: (code.start.addr() - base) as u32,
                EndAddress: end,
                Anonymous: IMAGE_RUNTIME_FUNCTION_ENTRY_0 { UnwindInfoAddress: end },
            }
        };
        let table: Box<[_]> = texts.iter().map(entry).collect();
        // SAFETY: the table is kept until it is deleted, and the caller keeps what it points to.
        if unsafe { RtlAddFunctionTable(table.as_ptr(), table.len() as u32, base as u64) } {
            Ok(Registration(table))
        } else {
            Err(io::ErrorKind::OutOfMemory.into())
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: this table was added.
        unsafe { RtlDeleteFunctionTable(self.0.as_ptr()) };
    }
}
