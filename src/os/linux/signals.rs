//! The calling thread's signal mask. The driver never changes how a signal is handled.

use libc::{c_int, sigset_t};
use std::ptr::null_mut;

/// What an instruction or a system call of the thread itself raises. If one of these is blocked, the kernel ends the
/// process without running the application's handler, which may be a crash reporter or a tracker of written pages.
const FAULTS: [c_int; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS];

#[derive(Clone, Copy)]
struct Signals(sigset_t);

impl Signals {
    fn of(signals: &[c_int]) -> Signals {
        // SAFETY: all zeros is a set, and the calls write only that.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for &signal in signals {
                libc::sigaddset(&mut set, signal);
            }
            Signals(set)
        }
    }

    fn all_but(signals: &[c_int]) -> Signals {
        let Signals(mut set) = Signals::of(&[]);
        // SAFETY: the calls write only the set.
        unsafe {
            libc::sigfillset(&mut set);
            for &signal in signals {
                libc::sigdelset(&mut set, signal);
            }
        }
        Signals(set)
    }

    fn pending() -> Signals {
        let Signals(mut set) = Signals::of(&[]);
        // SAFETY: the call writes only the set.
        unsafe { libc::sigpending(&mut set) };
        Signals(set)
    }

    fn contains(&self, signal: c_int) -> bool {
        // SAFETY: the call only reads the set.
        unsafe { libc::sigismember(&self.0, signal) == 1 }
    }
}

/// Gives the thread its former mask back when it is dropped.
struct FormerMask(Signals);

impl FormerMask {
    fn change(how: c_int, signals: Signals) -> FormerMask {
        let mut former = Signals::of(&[]);
        // SAFETY: both sets are valid, and a mask affects no memory.
        unsafe { libc::pthread_sigmask(how, &signals.0, &mut former.0) };
        FormerMask(former)
    }
}

impl Drop for FormerMask {
    fn drop(&mut self) {
        // SAFETY: the set is valid, and a mask affects no memory.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0.0, null_mut()) };
    }
}

/// Runs `body` with every signal blocked but those of faults. A thread that it starts has that mask from its first
/// instruction on.
pub fn with_only_faults<T>(body: impl FnOnce() -> T) -> T {
    let _former = FormerMask::change(libc::SIG_SETMASK, Signals::all_but(&FAULTS));
    body()
}

/// Runs `body`, and drops those of `signals` that it raises.
pub fn discarding<T>(signals: &[c_int], body: impl FnOnce() -> T) -> T {
    let _former = FormerMask::change(libc::SIG_BLOCK, Signals::of(signals));
    let before = Signals::pending();
    let result = body();
    let after = Signals::pending();
    for &signal in signals {
        if after.contains(signal) && !before.contains(signal) {
            let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: the set and the time are valid, and no details are asked for.
            unsafe { libc::sigtimedwait(&Signals::of(&[signal]).0, null_mut(), &at_once) };
        }
    }
    result
}
