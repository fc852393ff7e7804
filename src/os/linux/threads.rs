//! Threads, and the CPUs that they may use.
//!
//! A new thread inherits its creator's CPUs and signal mask. The creator is whichever thread of the application happens
//! to submit first, so the driver's threads keep neither.

mod cpus;
mod placement;
mod quota;

pub use cpus::Cpus;
pub use placement::Placement;

use super::signals;
use std::io;
use std::thread::JoinHandle;

/// The number by which the system and its profilers know the calling thread.
pub fn current_id() -> i64 {
    rustix::thread::gettid().as_raw_nonzero().get().into()
}

/// How many threads can run at once, by the process's CPUs and its control groups' quotas.
pub fn parallelism() -> usize {
    Cpus::of_process().count().min(quota::of_process().unwrap_or(usize::MAX)).max(1)
}

/// Starts a thread that runs on `cpus` and takes none of the application's signals.
pub fn spawn(
    name: String,
    stack_bytes: usize,
    cpus: &Cpus,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    let builder = std::thread::Builder::new().name(name).stack_size(stack_bytes);
    // Binding a thread that has already ended would bind the caller instead, so it waits for that to be done.
    let (is_bound, bound) = std::sync::mpsc::channel::<()>();
    let thread = signals::with_only_faults(|| {
        builder.spawn(move || {
            _ = bound.recv();
            drop(bound);
            body();
        })
    })?;
    cpus.bind(&thread);
    drop(is_bound);
    Ok(thread)
}
