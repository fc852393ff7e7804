//! Keeps workers off the core of the thread that wakes them.
//!
//! In a virtual machine an idle core looks busy to the scheduler, which then queues a woken worker behind its waker and
//! leaves it there for milliseconds. Workers are free to use any other core that the waker may use.

use super::cpus::Cpus;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::thread::JoinHandle;

const NO_CORE: i32 = -1;

pub struct Placement {
    avoided: AtomicI32,
}

impl Placement {
    pub fn new() -> Placement {
        Placement { avoided: AtomicI32::new(NO_CORE) }
    }

    /// It makes system calls only when the caller is on another core than last time.
    pub fn make_room(&self, workers: &[JoinHandle<()>]) {
        // SAFETY: the call has no arguments.
        let core = unsafe { libc::sched_getcpu() };
        if self.avoided.swap(core, Relaxed) == core || core == NO_CORE {
            return;
        }
        let mut cpus = Cpus::of_calling_thread();
        if cpus.count() > workers.len() {
            cpus.remove(core as usize);
            for worker in workers {
                cpus.bind(worker);
            }
        }
    }
}
