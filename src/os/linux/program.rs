//! Other programs and their libraries, for the command.
//!
//! To whoever sends signals or reads the status, the command is the program that it runs.

use super::text;
use crate::os::ending::Ending;
use rustix::process::{DumpableBehavior, Signal, set_dumpable_behavior, set_parent_process_death_signal};
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// What a shell reports for a program whose output nobody reads any more.
pub const BROKEN_PIPE_STATUS: u8 = status_of_signal(libc::SIGPIPE);

const FORWARDED: [c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

static CHILD: AtomicI32 = AtomicI32::new(0);
/// A signal that came before the child's id was known.
static EARLY_SIGNAL: AtomicI32 = AtomicI32::new(0);

extern "C" fn forward(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `info` to a handler that has `SA_SIGINFO`.
    let is_from_kernel = unsafe { (*info).si_code } == libc::SI_KERNEL;
    // A terminal's keys signal the whole process group, so the program has this one already.
    let is_from_keyboard = is_from_kernel && matches!(signal, libc::SIGINT | libc::SIGQUIT);
    match CHILD.load(Relaxed) {
        0 => EARLY_SIGNAL.store(signal, Relaxed),
        child if !is_from_keyboard => send(child, signal),
        _ => {}
    }
}

fn send(process: libc::pid_t, signal: c_int) {
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::kill(process, signal) };
}

/// A signal that is ignored, as under `nohup`, stays so, and the program inherits that.
fn forward_signals() {
    for signal in FORWARDED {
        // SAFETY: all zeros are a valid `sigaction`, and the handler only uses atomics and sends a signal.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = forward as extern "C" fn(_, _, _) as libc::sighandler_t;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

/// For the program that a shell would find by this name.
pub fn command(program: &OsStr) -> Command {
    Command::new(program)
}

/// Runs a program after which the command has nothing more to do. Here it replaces this process, so only an error returns.
pub fn hand_over_to(command: &mut Command) -> io::Result<Ending> {
    Err(command.exec())
}

pub fn run_to_end(command: &mut Command) -> io::Result<Ending> {
    forward_signals();
    // SAFETY: the closure makes one system call. It passes on SIGKILL, which no handler can.
    unsafe {
        command.pre_exec(|| {
            _ = set_parent_process_death_signal(Some(Signal::KILL));
            Ok(())
        })
    };
    let mut child = command.spawn()?;
    CHILD.store(child.id() as libc::pid_t, Relaxed);
    if let signal @ 1.. = EARLY_SIGNAL.load(Relaxed) {
        send(child.id() as libc::pid_t, signal);
    }
    let status = child.wait();
    CHILD.store(0, Relaxed);
    status.map(|status| status.signal().map_or(Ending::Status(status.code().unwrap_or(1)), Ending::Signal))
}

/// Ends this process as the program ended: by the same signal if that is asked for, and else with a shell's status.
pub fn end_like(ending: Ending, repeats_signal: bool) -> ! {
    std::process::exit(match ending {
        Ending::Status(status) => status,
        Ending::Signal(signal) => {
            if repeats_signal {
                die_of(signal);
            }
            status_of_signal(signal).into()
        }
        Ending::Unknown | Ending::Exit => 1,
    })
}

/// It leaves no core file over the program's.
fn die_of(signal: c_int) {
    _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    // SAFETY: these calls only change how this process ends.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// What a shell reports for a program that this signal has ended.
const fn status_of_signal(signal: c_int) -> u8 {
    128 + signal as u8
}

/// Where the dynamic linker finds a library that exports this function.
///
/// # Safety
/// The library's initializers must have no preconditions. It stays loaded.
pub unsafe fn locate_library(name: &str, export: &str) -> Option<PathBuf> {
    // SAFETY: the library is never unloaded, so the name that `dladdr` gives stays valid. All zeros are a `Dl_info`.
    unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(name).ok()?);
        let function: *const c_void = *library.get(export.as_bytes()).ok()?;
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(function, &mut info) == 0 {
            return None;
        }
        Some(text::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}
