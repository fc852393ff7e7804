//! Threads. A new one gets the CPUs of the process and not of its creator, so it needs no binding.

use std::io;
use std::thread::JoinHandle;
use windows_sys::Win32::System::Threading::GetCurrentThreadId;

#[derive(Clone, Default)]
pub struct Cpus;

impl Cpus {
    pub fn of_process() -> Cpus {
        Cpus
    }
}

/// Workers are left where the scheduler puts them.
pub struct Placement;

impl Placement {
    pub fn new() -> Placement {
        Placement
    }

    pub fn make_room(&self, _workers: &[JoinHandle<()>]) {}
}

pub fn current_id() -> i64 {
    // SAFETY: the call has no arguments.
    unsafe { GetCurrentThreadId() }.into()
}

pub fn parallelism() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn spawn(
    name: String,
    stack_bytes: usize,
    _: &Cpus,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name(name).stack_size(stack_bytes).spawn(body)
}
