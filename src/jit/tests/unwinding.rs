//! Windows finds its way from a helper, through a routine, back to the caller's registers.

use crate::ir::{self, Helper, Int, Param, Ptr};
use crate::jit::{Backend, Context, Executable};
use crate::os::convention::routine_convention;
use crate::settings::{CpuLevel, Tier};
use std::cell::Cell;
use std::ptr::null_mut;
use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, RtlCaptureContext, RtlLookupFunctionEntry, RtlVirtualUnwind, UNW_FLAG_NHANDLER,
};

#[derive(Default)]
#[repr(C, align(16))]
struct Registers(CONTEXT);

#[repr(C, align(64))]
struct Memory([u8; 1 << 16]);

/// A routine's context, with more after it.
#[repr(C)]
struct Walk {
    context: Context,
    routine: std::ops::Range<u64>,
    /// The stack pointer, and `r12` to `r15`.
    of_caller: Cell<Option<[u64; 5]>>,
}

routine_convention! {
    fn walk_to_the_caller(context: *const Context, _rows: *mut u32, _code: u64, _lanes: usize) {
        let Registers(registers) = &mut Registers::default();
        // SAFETY: the context starts a `Walk`, and the frames that are read are this thread's.
        unsafe {
            let walk = &*context.cast::<Walk>();
            RtlCaptureContext(registers);
            loop {
                let (address, mut base) = (registers.Rip, 0);
                let function = RtlLookupFunctionEntry(address, &mut base, null_mut());
                if function.is_null() {
                    return;
                }
                RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, address, function, registers, &mut null_mut(), &mut 0, null_mut());
                if walk.routine.contains(&address) {
                    walk.of_caller.set(Some([registers.Rsp, registers.R12, registers.R13, registers.R14, registers.R15]));
                    return;
                }
            }
        }
    }
}

/// It keeps this many words over a call of a helper.
fn routine(tier: Tier, words: u32) -> Executable {
    let (mut function, ()) = ir::build(16, || {
        let memory = Ptr::param(Param::Arguments).mutable();
        let kept: Vec<Int> = (0..words).map(|number| memory.word::<Int>(4 * number) + number).collect();
        ir::call(Helper::Clock, &[], 0);
        for (number, word) in (0..).zip(kept) {
            memory.store_row(64 * number, word);
        }
    });
    function.optimize(|_, _| {});
    Executable::new(format!("keeps_{words}"), &Backend::choose(tier, CpuLevel::Avx2).compile(&function)).unwrap()
}

fn expect_the_way_back(routine: &Executable) {
    let code = routine.address() as u64..(routine.address() + routine.text().len()) as u64;
    let walk = Walk { context: Context { helper: walk_to_the_caller }, routine: code, of_caller: Cell::new(None) };
    let [mut arguments, mut frame] = [(); 2].map(|()| Box::new(Memory([0; _])));
    let data = routine.code().data;
    let stack_pointer: u64;
    // SAFETY: this is a call by the routines' convention, and the routine stays within its arguments and its frame.
    unsafe {
        std::arch::asm!(
            "mov r15, rsp",
            "call rax",
            in("rax") routine.address(),
            in("rdi") &raw mut *arguments,
            in("rsi") &raw mut *frame,
            in("rdx") &raw const walk,
            in("rcx") data.as_ptr(),
            in("r8") 0u64,
            in("r12") 12u64,
            in("r13") 13u64,
            in("r14") 14u64,
            out("r15") stack_pointer,
            clobber_abi("sysv64"),
        );
    }
    assert_eq!(walk.of_caller.get(), Some([stack_pointer, 12, 13, 14, stack_pointer]), "{}", routine.name());
}

#[test]
fn the_stack_can_be_walked_through_a_routine_and_through_its_copy() {
    for tier in [Tier::Wide, Tier::Cranelift] {
        let routines = [0, 1, 3, 12, 600].map(|words| routine(tier, words));
        let copies = Executable::together(&routines.each_ref()).unwrap();
        for routine in routines.iter().chain(&copies) {
            expect_the_way_back(routine);
        }
    }
}
