//! Threads, and the CPUs that they may use.
//!
//! A new thread inherits its creator's CPUs and signal mask. The creator is whichever thread of the application happens
//! to submit first, so the driver's threads keep neither.

mod quota;
pub(super) mod signals;

use std::io;
use std::os::unix::thread::JoinHandleExt;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::JoinHandle;

/// A set of CPUs. It is empty if the system does not tell, and then binds no thread.
#[derive(Clone, Default)]
pub struct Cpus {
    mask: Vec<u64>,
}

/// Linux can be built for this many.
const MAX_CPUS: usize = 8192;

impl Cpus {
    /// Those that any thread of the process may use. The system keeps no set for a process as a whole, and a runtime
    /// such as OpenMP pins even the main thread.
    pub fn of_process() -> Cpus {
        let listed = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let listed = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        // These two are known without `/proc`.
        let calling_and_main = [0, std::process::id() as libc::pid_t];
        let mut mask = vec![0u64; MAX_CPUS / 64];
        for thread in calling_and_main.into_iter().chain(listed) {
            let mut own = [0u64; MAX_CPUS / 64];
            // SAFETY: the call is given the mask's size. It leaves the zeros if the thread has ended.
            unsafe { libc::sched_getaffinity(thread, size_of_val(&own), own.as_mut_ptr().cast()) };
            for (all, own) in mask.iter_mut().zip(own) {
                *all |= own;
            }
        }
        Cpus { mask }
    }

    fn count(&self) -> usize {
        self.mask.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// If the system refuses, the thread keeps the CPUs that it has.
    fn bind(&self, thread: &JoinHandle<()>) {
        let bytes = size_of_val(&self.mask[..]);
        // SAFETY: the call is given the mask's size, and a thread that has not been joined is valid.
        unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t(), bytes, self.mask.as_ptr().cast()) };
    }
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
