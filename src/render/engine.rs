//! A device's workers, and the memory that each works in.

use super::geometry::front::FrontScratch;
use super::tile::buffer::Tile;
use super::tile::quads::QuadList;
use crate::jit::Frame;
use crate::log::{fault, info};
use crate::os::process::Process;
use crate::os::threads::{self, Cpus, Placement};
use crate::routine::Program;
use crate::routine::coverage::Outlines;
use crate::runtime::{Routines, Worker};
use crate::settings::SETTINGS;
use parking_lot::Mutex;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle, Thread};

/// Emitting a shader recurses, and Cranelift's code spills to the stack. Untouched pages cost nothing.
pub const WORKER_STACK: usize = 64 << 20;
/// How often a thread yields to the workers' last items before it sleeps.
const PATIENCE: usize = 2000;

pub(super) struct Scratch {
    pub worker: Worker,
    pub frame: Frame,
    /// One for each chunk of a workgroup.
    pub frames: Vec<Frame>,
    pub shared: Vec<u128>,
    pub front: FrontScratch,
    pub tile: Tile,
    pub quads: QuadList,
    pub outlines: Outlines,
    /// Of the triangles that are being rasterized.
    pub offsets: Vec<u32>,
}

struct Pool {
    workers: rayon::ThreadPool,
    threads: Vec<JoinHandle<()>>,
    placement: Placement,
    /// The process that has the threads.
    owner: Process,
}

#[derive(Default)]
pub struct Engine {
    pub(super) routines: Arc<Routines>,
    /// Where the device's threads run.
    pub cpus: Cpus,
    pool: OnceLock<Option<Pool>>,
    scratch: Mutex<Vec<Box<Scratch>>>,
    has_named_culprit: AtomicBool,
    /// Whether the device lets a floating-point depth leave the range from 0 to 1.
    pub has_unrestricted_depth: AtomicBool,
}

/// Numbers that threads take one by one.
struct Numbers {
    next: AtomicUsize,
    count: usize,
    /// How many workers may be using `work`.
    inside: AtomicUsize,
    /// Valid for whoever is inside and has seen a number left: the caller waits for them.
    work: &'static (dyn Fn(&Numbers) + Sync),
    caller: Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Numbers {
    fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, SeqCst)).filter(|&number| number < self.count)
    }

    fn join(&self) {
        self.inside.fetch_add(1, SeqCst);
        if self.next.load(SeqCst) < self.count
            && let Err(panic) = catch_unwind(AssertUnwindSafe(|| (self.work)(self)))
        {
            self.next.store(self.count, SeqCst);
            *self.panic.lock() = Some(panic);
        }
        if self.inside.fetch_sub(1, SeqCst) == 1 {
            self.caller.unpark();
        }
    }
}

impl Pool {
    /// The calling thread is a worker too, so this has one fewer.
    fn new(cpus: &Cpus) -> Option<Pool> {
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
        info!("{}", crate::jit::describe());
        Some(Pool { workers: workers.ok()?, threads, placement: Placement::new(), owner: Process::current() })
    }
}

impl Engine {
    pub fn new(cpus: Cpus) -> Engine {
        let mut engine = Engine::default();
        engine.cpus = cpus;
        engine
    }

    /// The workers, unless they cannot be started or were left behind by a fork.
    fn pool(&self) -> Option<&Pool> {
        self.pool.get_or_init(|| Pool::new(&self.cpus)).as_ref().filter(|pool| pool.owner.is_current())
    }

    /// Runs `work` on this thread and on each worker that wakes before the numbers are gone. None is waited for to wake.
    fn share(&self, count: usize, threads: usize, work: &(dyn Fn(&Numbers) + Sync)) {
        // SAFETY: this function returns only when the numbers are gone and nobody is inside, and `join` calls `work` only
        // from inside, after seeing a number left.
        let work =
            unsafe { std::mem::transmute::<&(dyn Fn(&Numbers) + Sync), &'static (dyn Fn(&Numbers) + Sync)>(work) };
        let numbers = Arc::new(Numbers {
            next: 0.into(),
            count,
            inside: 0.into(),
            work,
            caller: thread::current(),
            panic: Mutex::new(None),
        });
        for _ in 1..threads.min(count) {
            let Some(pool) = self.pool() else { break };
            let numbers = numbers.clone();
            pool.placement.make_room(&pool.threads);
            pool.workers.spawn(move || numbers.join());
        }
        numbers.join();
        for waited in (0..).take_while(|_| numbers.inside.load(SeqCst) != 0) {
            if waited < PATIENCE { thread::yield_now() } else { thread::park() }
        }
        if let Some(panic) = numbers.panic.lock().take() {
            resume_unwind(panic);
        }
    }

    /// Runs `job` for each number below `count`, on the workers and the calling thread.
    pub fn parallel(&self, count: usize, job: impl Fn(usize) + Sync) {
        self.share(count, SETTINGS.threads, &|numbers| std::iter::from_fn(|| numbers.take()).for_each(&job));
    }

    /// The same with scratch memory. Under `VKILN_DETERMINISTIC`, jobs with side effects run one after another.
    pub(super) fn run(&self, count: usize, has_side_effects: bool, job: impl Fn(&mut Scratch, usize) + Sync) {
        let threads = if has_side_effects && SETTINGS.deterministic { 1 } else { SETTINGS.threads };
        self.share(count, threads, &|numbers| {
            let spare = self.scratch.lock().pop();
            let mut scratch = spare.unwrap_or_else(|| self.new_scratch());
            std::iter::from_fn(|| numbers.take())
                .take_while(|_| !self.is_cancelled())
                .for_each(|number| job(&mut scratch, number));
            // After a cancellation nobody else may start either.
            numbers.next.fetch_max(numbers.count, SeqCst);
            self.scratch.lock().push(scratch);
        });
    }

    fn new_scratch(&self) -> Box<Scratch> {
        let (worker, frame) = (Worker::new(self.routines.clone()), Frame::default());
        let (front, tile, quads, outlines, offsets) = Default::default();
        Box::new(Scratch {
            worker,
            frame,
            frames: Vec::new(),
            shared: Vec::new(),
            front,
            tile,
            quads,
            outlines,
            offsets,
        })
    }

    /// Makes running shaders stop, for good. They poll only if `VKILN_TIMEOUT` is set.
    pub fn cancel(&self) {
        self.routines.cancelled.store(1, SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.routines.cancelled.load(SeqCst) != 0
    }

    /// Names the shaders that just ran, if they are the first that a cancellation stopped.
    pub(super) fn blame<'a>(&self, programs: impl IntoIterator<Item = &'a Arc<Program>>) {
        if self.is_cancelled() && !self.has_named_culprit.swap(true, SeqCst) {
            programs.into_iter().for_each(|program| fault!("VKILN_TIMEOUT stopped {program}"));
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let Some(Some(pool)) = self.pool.take() else { return };
        if !pool.owner.is_current() {
            return std::mem::forget(pool);
        }
        drop(pool.workers);
        for thread in pool.threads {
            _ = thread.join();
        }
    }
}
