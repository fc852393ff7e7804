//! A device's worker threads, which share out numbered jobs with the thread that has them.

use super::{Numbers, Order};
use crate::log::fault;
use crate::os::process::Process;
use crate::os::threads::{self, Cpus, Placement};
use crate::settings::SETTINGS;
use parking_lot::Mutex;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle, Thread};

/// Emitting a shader recurses, and Cranelift's code spills to the stack. Untouched pages cost nothing.
pub const WORKER_STACK: usize = 64 << 20;
/// How often a thread yields to the workers' last items before it sleeps.
const PATIENCE: usize = 2000;

/// Whoever ends the wait must unpark this thread.
pub(super) fn wait_until(is_over: impl Fn() -> bool) {
    for waited in (0..).take_while(|_| !is_over()) {
        if waited < PATIENCE { thread::yield_now() } else { thread::park() }
    }
}

struct Threads {
    workers: rayon::ThreadPool,
    threads: Vec<JoinHandle<()>>,
    placement: Placement,
    /// The process that has the threads.
    owner: Process,
}

/// It starts no thread before there is work for more than one.
pub struct Pool {
    /// Where the device's threads run.
    pub cpus: Cpus,
    started: OnceLock<Option<Threads>>,
    /// Runs once, when the threads start.
    on_start: fn(),
}

/// Work that a waiting thread shares with the workers.
struct Sharing {
    numbers: Numbers,
    /// How many workers may be using `work`.
    inside: AtomicUsize,
    /// Valid for whoever is inside and has seen a number left: the caller waits for them.
    work: &'static (dyn Fn(&Numbers) + Sync),
    caller: Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Sharing {
    fn join(&self) {
        self.inside.fetch_add(1, SeqCst);
        if self.numbers.left() != 0
            && let Err(panic) = catch_unwind(AssertUnwindSafe(|| (self.work)(&self.numbers)))
        {
            self.numbers.abandon();
            *self.panic.lock() = Some(panic);
        }
        if self.inside.fetch_sub(1, SeqCst) == 1 {
            self.caller.unpark();
        }
    }
}

impl Threads {
    /// The calling thread is a worker too, so this has one fewer.
    fn new(cpus: &Cpus) -> Option<Threads> {
        let mut threads = Vec::new();
        let spawn = |worker: rayon::ThreadBuilder| {
            let name = format!("vkiln-worker-{}", worker.index());
            threads::spawn(name, WORKER_STACK, cpus, || worker.run()).map(|thread| threads.push(thread))
        };
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(SETTINGS.threads - 1)
            .start_handler(|_| crate::os::cpu::reset_float_mode());
        let workers = builder
            .spawn_handler(spawn)
            .build()
            .inspect_err(|error| fault!("cannot start workers, so one thread does it all: {error}"));
        Some(Threads { workers: workers.ok()?, threads, placement: Placement::new(), owner: Process::current() })
    }
}

impl Pool {
    pub fn new(cpus: Cpus, on_start: fn()) -> Pool {
        Pool { cpus, started: OnceLock::new(), on_start }
    }

    /// The workers, unless they cannot be started or were left behind by a fork.
    fn threads(&self) -> Option<&Threads> {
        let start = || {
            (self.on_start)();
            Threads::new(&self.cpus)
        };
        self.started.get_or_init(start).as_ref().filter(|pool| pool.owner.is_current())
    }

    /// Runs `work` on this thread and on each worker that wakes before the numbers are gone. None is waited for to wake.
    pub fn share(&self, numbers: Numbers, work: &(dyn Fn(&Numbers) + Sync)) {
        let threads = SETTINGS.threads.min(numbers.max_threads()).min(numbers.left());
        self.share_after(numbers, threads.saturating_sub(1), work, || ());
    }

    /// Runs `own` on this thread, and `job` meanwhile on a worker. If none has started it by then, it follows here.
    pub fn beside(&self, job: impl Fn() + Sync, own: impl FnOnce()) {
        let work = |numbers: &Numbers| _ = numbers.take().map(|_| job());
        self.share_after(Numbers::below(1, Order::Any), usize::from(SETTINGS.threads > 1), &work, own);
    }

    /// Offers `work` to so many workers, and joins them when `own` is done.
    fn share_after(&self, numbers: Numbers, workers: usize, work: &(dyn Fn(&Numbers) + Sync), own: impl FnOnce()) {
        // SAFETY: this function ends only when the numbers are gone and nobody is inside, and `join` calls `work` only
        // from inside, after seeing a number left.
        let work =
            unsafe { std::mem::transmute::<&(dyn Fn(&Numbers) + Sync), &'static (dyn Fn(&Numbers) + Sync)>(work) };
        let sharing =
            Arc::new(Sharing { numbers, inside: 0.into(), work, caller: thread::current(), panic: Mutex::new(None) });
        for _ in 0..workers {
            let sharing = sharing.clone();
            self.offer(move || sharing.join());
        }
        let own_panic = catch_unwind(AssertUnwindSafe(own)).err();
        sharing.join();
        wait_until(|| sharing.inside.load(SeqCst) == 0);
        if let Some(panic) = own_panic.or(sharing.panic.lock().take()) {
            resume_unwind(panic);
        }
    }

    /// Has a worker run `help`, if there are workers.
    pub(super) fn offer(&self, help: impl FnOnce() + Send + 'static) {
        if let Some(pool) = self.threads() {
            pool.placement.make_room(&pool.threads);
            pool.workers.spawn(help);
        }
    }

    /// Gives `job`'s result for each item, in their order. A job may share out work of its own.
    pub fn map<T: Send, R: Send>(&self, items: impl IntoIterator<Item = T>, job: impl Fn(T) -> R + Sync) -> Vec<R> {
        let places: Vec<_> = items.into_iter().map(|item| (Mutex::new(Some(item)), Mutex::new(None))).collect();
        self.for_each(Numbers::below(places.len(), Order::Ascending), |number| {
            let (item, result) = &places[number];
            *result.lock() = item.lock().take().map(&job);
        });
        places.into_iter().filter_map(|(_, result)| result.into_inner()).collect()
    }

    /// Runs `job` for each number below `count`, on the workers and the calling thread.
    pub fn parallel(&self, count: usize, job: impl Fn(usize) + Sync) {
        self.for_each(Numbers::below(count, Order::Any), job);
    }

    fn for_each(&self, numbers: Numbers, job: impl Fn(usize) + Sync) {
        self.share(numbers, &|numbers| {
            while let Some(number) = numbers.take() {
                job(number);
            }
        });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let Some(Some(pool)) = self.started.take() else { return };
        if !pool.owner.is_current() {
            return std::mem::forget(pool);
        }
        drop(pool.workers);
        for thread in pool.threads {
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_beside_runs_once_and_has_ended_even_if_the_caller_panics() {
        let pool = Pool::new(Cpus::of_process(), || {});
        let jobs = AtomicUsize::new(0);
        for round in 1..=200 {
            let panics = round % 100 == 0;
            let run = || pool.beside(|| _ = jobs.fetch_add(1, SeqCst), || assert!(!panics, "as planned"));
            assert_eq!(catch_unwind(AssertUnwindSafe(run)).is_err(), panics);
            assert_eq!(jobs.load(SeqCst), round);
        }
    }
}
