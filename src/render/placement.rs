//! Keeps workers off the core of the thread that wakes them.
//!
//! In a virtual machine an idle core looks busy to the scheduler, which then queues a woken worker behind its waker and
//! leaves it there for milliseconds. Workers are free to use any other core that the waker may use.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::thread::JoinHandle;

pub struct Placement {
    avoided: AtomicI32,
}

impl Placement {
    pub fn new() -> Placement {
        Placement { avoided: AtomicI32::new(-1) }
    }

    /// It makes system calls only when the caller is on another core than last time.
    pub fn make_room(&self, workers: &[JoinHandle<()>]) {
        #[cfg(target_os = "linux")]
        // SAFETY: all zeros is an empty set, each call is given its size, and threads that are not joined yet are valid.
        unsafe {
            use std::os::unix::thread::JoinHandleExt;
            let (core, size) = (libc::sched_getcpu(), size_of::<libc::cpu_set_t>());
            if self.avoided.swap(core, Relaxed) == core || !(0..libc::CPU_SETSIZE).contains(&core) {
                return;
            }
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            if libc::sched_getaffinity(0, size, &mut cores) == 0 && libc::CPU_COUNT(&cores) as usize > workers.len() {
                libc::CPU_CLR(core as usize, &mut cores);
                workers.iter().for_each(|worker| _ = libc::pthread_setaffinity_np(worker.as_pthread_t(), size, &cores));
            }
        }
    }
}
