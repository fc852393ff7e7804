//! The process that the driver is a guest in, and how it ends.

pub use crate::os::ending::Ending;
use std::ffi::c_int;
use std::sync::{Mutex, Once};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// There are no forks, so there is only one.
#[derive(Clone, Copy)]
pub struct Process;

impl Process {
    pub fn current() -> Process {
        Process
    }

    pub fn is_current(self) -> bool {
        true
    }
}

pub fn keep_library_loaded() {
    static INSIDE_THE_LIBRARY: u16 = 0;
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is only an address, and the call writes only the handle.
    unsafe { GetModuleHandleExW(flags, &INSIDE_THE_LIBRARY, &mut std::ptr::null_mut()) };
}

/// A library is not told the status. By the time that its handlers run, the other threads have been ended wherever they
/// were, so a handler must not wait long for a lock.
pub fn at_exit(handler: fn(Ending)) {
    static HANDLERS: Mutex<Vec<fn(Ending)>> = Mutex::new(Vec::new());
    static REGISTRATION: Once = Once::new();

    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> c_int;
    }

    extern "C" fn call_all() {
        let Ok(handlers) = HANDLERS.try_lock() else { return };
        for &handler in handlers.iter().rev() {
            _ = std::panic::catch_unwind(|| handler(Ending::Exit));
        }
    }

    HANDLERS.lock().expect("no holder panics").push(handler);
    // SAFETY: the C runtime calls the function before the library is unmapped.
    REGISTRATION.call_once(|| _ = unsafe { atexit(call_all) });
}

/// No program ends by a signal here.
pub fn signal_name(_signal: i32) -> Option<&'static str> {
    None
}
