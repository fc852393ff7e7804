//! Other programs, for the command.
//!
//! A process cannot become another here. So the command waits for the program, leaves the keyboard's interrupts to it,
//! and takes it along if it is killed.

use crate::os::ending::Ending;
use std::ffi::OsStr;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::{Child, Command};
use std::ptr::null;
use windows_sys::Win32::Foundation::TRUE;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::core::BOOL;

/// As on Linux.
pub const BROKEN_PIPE_STATUS: u8 = 141;

/// The standard library's own search finds no scripts, and prefers the system's directory, where `bash` starts Linux.
pub fn command(program: &OsStr) -> Command {
    which::which(program).map_or_else(|_| Command::new(program), Command::new)
}

pub fn hand_over_to(command: &mut Command) -> io::Result<Ending> {
    run_to_end(command)
}

pub fn run_to_end(command: &mut Command) -> io::Result<Ending> {
    /// Every process of the console gets the event, and the program decides whether it is the end.
    extern "system" fn ignore(_event: u32) -> BOOL {
        TRUE
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(ignore), TRUE) };
    let mut child = command.spawn()?;
    let _job = end_with_this_process(&child);
    Ok(Ending::Status(child.wait()?.code().unwrap_or(1)))
}

/// The child ends when the handle is closed, but not the processes that it starts. If that fails, it only lives on.
fn end_with_this_process(child: &Child) -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let bytes = size_of_val(&limits) as u32;
    // SAFETY: the job is new, both handles are open, and the call is given the size of the limits.
    unsafe {
        let job = OwnedHandle::try_from(HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()))).ok()?;
        let class = JobObjectExtendedLimitInformation;
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), bytes);
        AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
        Some(job)
    }
}

/// A status has 32 bits here, and tells of a crash too.
pub fn end_like(ending: Ending, _repeats_signal: bool) -> ! {
    std::process::exit(if let Ending::Status(status) = ending { status } else { 1 })
}
