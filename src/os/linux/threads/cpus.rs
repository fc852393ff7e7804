//! Sets of CPUs that a thread may run on.

use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;

/// Linux can be built for this many, which is more than the C library's and `rustix`'s sets hold.
const MAX_CPUS: usize = 8192;
const WORD_BITS: usize = u64::BITS as usize;
const CALLING_THREAD: libc::pid_t = 0;

/// A set of CPUs. It is empty if the system does not tell, and then binds no thread.
#[derive(Clone, Default)]
pub struct Cpus {
    mask: Vec<u64>,
}

impl Cpus {
    /// Empty if the thread has ended.
    fn of_thread(thread: libc::pid_t) -> Cpus {
        let mut mask = vec![0u64; MAX_CPUS / WORD_BITS];
        // SAFETY: the call is given the mask's size.
        unsafe { libc::sched_getaffinity(thread, size_of_val(&mask[..]), mask.as_mut_ptr().cast()) };
        Cpus { mask }
    }

    pub(super) fn of_calling_thread() -> Cpus {
        Cpus::of_thread(CALLING_THREAD)
    }

    /// Those that any thread of the process may use. The system keeps no set for a process as a whole, and a runtime
    /// such as OpenMP pins even the main thread.
    pub fn of_process() -> Cpus {
        let listed = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let listed = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        // The calling and the main thread are known without `/proc`.
        let main_thread = std::process::id() as libc::pid_t;
        let mut all = Cpus::of_calling_thread();
        for thread in listed.chain([main_thread]) {
            for (word, own) in all.mask.iter_mut().zip(Cpus::of_thread(thread).mask) {
                *word |= own;
            }
        }
        all
    }

    pub(super) fn count(&self) -> usize {
        self.mask.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn remove(&mut self, cpu: usize) {
        if let Some(word) = self.mask.get_mut(cpu / WORD_BITS) {
            *word &= !(1 << (cpu % WORD_BITS));
        }
    }

    /// If the system refuses, the thread keeps the CPUs that it has.
    pub(super) fn bind(&self, thread: &JoinHandle<()>) {
        let bytes = size_of_val(&self.mask[..]);
        // SAFETY: the call is given the mask's size, and a thread that has not been joined is valid.
        unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t(), bytes, self.mask.as_ptr().cast()) };
    }
}
