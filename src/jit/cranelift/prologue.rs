//! Cranelift's account of a prologue, in the words of `os::prologue`.

use super::target::IS_X86;
use crate::os::prologue::{Action, Prologue};
use cranelift_codegen::isa::unwind::UnwindInst;

const RBP: u8 = 5;
/// Of `mov rbp, rsp`.
const MOVE_BYTES: usize = 3;

/// It is empty on other CPUs than x86-64, where no system asks.
pub fn of(steps: &[(u32, UnwindInst)]) -> Prologue {
    let mut prologue = Prologue::new();
    if !IS_X86 {
        return prologue;
    }
    let mut frame_pointer_is_set = 0;
    for (end, step) in steps {
        let end = *end as usize;
        prologue.push(match *step {
            UnwindInst::PushFrameRegs { .. } => {
                frame_pointer_is_set = end + MOVE_BYTES;
                (end, Action::Push { register: RBP })
            }
            // Cranelift tells of it only after the probes of the stack, which move the stack pointer and may fault.
            UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
                (frame_pointer_is_set, Action::SetFramePointer { saved_bytes: offset_downward_to_clobbers })
            }
            UnwindInst::SaveReg { reg, clobber_offset } => {
                (end, Action::Save { register: reg.hw_enc(), offset: clobber_offset })
            }
            _ => unreachable!("a prologue on x86-64 has no other step"),
        });
    }
    prologue
}
