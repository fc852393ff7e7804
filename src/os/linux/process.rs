//! The process that the driver is a guest in: its forks, and how it ends.

pub use crate::os::ending::Ending;
use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// How many forks lie between the process that loaded the driver and this one.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// Tells a process from its forked children, which have a copy of its memory and none of its threads.
#[derive(Clone, Copy)]
pub struct Process {
    forks: u32,
}

impl Process {
    pub fn current() -> Process {
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, Relaxed);
        }
        static REGISTRATION: Once = Once::new();
        // SAFETY: the handler only changes an atomic, and the library is never unmapped.
        REGISTRATION.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
        Process { forks: FORKS.load(Relaxed) }
    }

    /// It makes no system call.
    pub fn is_current(self) -> bool {
        self.forks == FORKS.load(Relaxed)
    }
}

/// Threads and thread-local destructors may outlive the loader's hold on the library, so it must never be unmapped. Here
/// the linker has marked it so.
pub fn keep_library_loaded() {}

/// Has `handler` called when the process exits, with the status that its parent will see. A panic in it is dropped.
pub fn at_exit(handler: fn(Ending)) {
    unsafe extern "C" {
        /// As `atexit`, but the handler is told the status.
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn call(status: c_int, handler: *mut c_void) {
        // SAFETY: the argument is the function that `at_exit` was given.
        let handler = unsafe { std::mem::transmute::<*mut c_void, fn(Ending)>(handler) };
        _ = std::panic::catch_unwind(|| handler(Ending::Status((status as u8).into())));
    }

    // SAFETY: the library is never unmapped, so both functions stay callable.
    unsafe { on_exit(call, handler as *mut c_void) };
}

/// For the signals that commonly end a program.
pub fn signal_name(signal: i32) -> Option<&'static str> {
    Some(match signal {
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGILL => "SIGILL",
        libc::SIGINT => "SIGINT",
        libc::SIGKILL => "SIGKILL, as from a time limit or a lack of memory",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGTERM => "SIGTERM",
        _ => return None,
    })
}
