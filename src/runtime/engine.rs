//! What a device runs routines with: its threads, its cache of routines, and memory for each thread to work in.

use super::{Routines, Worker};
use crate::jit::{self, Frame};
use crate::log::{fault, info};
use crate::os::threads::Cpus;
use crate::routine::Program;
use crate::schedule::{Numbers, Pool};
use crate::settings::SETTINGS;
use parking_lot::Mutex;
use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

/// The memory that one thread needs for one kind of job. The engine keeps it from one job to the next.
pub trait Scratch: Any + Send {
    fn new(worker: Worker) -> Self;
}

/// The scratch memory of jobs that only call routines.
pub struct Caller {
    pub worker: Worker,
    pub frame: Frame,
}

impl Scratch for Caller {
    fn new(worker: Worker) -> Caller {
        Caller { worker, frame: Frame::default() }
    }
}

pub struct Engine {
    pub routines: Arc<Routines>,
    pub pool: Pool,
    /// Scratch memory of every kind that no thread is using.
    spare: Mutex<Vec<Box<dyn Any + Send>>>,
    /// The first shaders that a cancellation stopped.
    culprits: OnceLock<Vec<String>>,
    /// Whether the device lets a floating-point depth leave the range from 0 to 1.
    pub has_unrestricted_depth: AtomicBool,
}

impl Engine {
    pub fn new(cpus: Cpus) -> Engine {
        Engine {
            routines: Arc::default(),
            pool: Pool::new(cpus, || info!("{}", jit::describe())),
            spare: Mutex::default(),
            culprits: OnceLock::new(),
            has_unrestricted_depth: false.into(),
        }
    }

    /// Under `VKILN_DETERMINISTIC`, jobs with side effects run one after another.
    pub fn threads_for(has_side_effects: bool) -> usize {
        if has_side_effects && SETTINGS.deterministic { 1 } else { SETTINGS.threads }
    }

    /// Runs `job` for each number below `count`, on the workers and the calling thread.
    pub fn run<S: Scratch>(&self, count: usize, has_side_effects: bool, job: impl Fn(&mut S, usize) + Sync) {
        self.share(count, has_side_effects, &|numbers| self.serve(numbers, &job));
    }

    /// Runs `work` on the workers and the calling thread, to take the numbers below `count`.
    pub fn share(&self, count: usize, has_side_effects: bool, work: &(dyn Fn(&Numbers) + Sync)) {
        self.pool.share(count, Engine::threads_for(has_side_effects), work);
    }

    /// Runs `job` on this thread for each number that it can take. After a cancellation no job starts.
    pub fn serve<S: Scratch>(&self, numbers: &Numbers, job: impl Fn(&mut S, usize)) {
        let mut scratch = self.take_spare().unwrap_or_else(|| Box::new(S::new(Worker::new(self.routines.clone()))));
        while let Some(number) = numbers.take() {
            if self.is_cancelled() {
                numbers.abandon();
                break;
            }
            job(&mut scratch, number);
        }
        self.spare.lock().push(scratch);
    }

    /// The one that was used last is the most likely to be in a cache.
    fn take_spare<S: Scratch>(&self) -> Option<Box<S>> {
        let mut spare = self.spare.lock();
        let place = spare.iter().rposition(|scratch| scratch.is::<S>())?;
        spare.remove(place).downcast().ok()
    }

    /// Makes running shaders stop, for good. They poll only if `VKILN_TIMEOUT` is set.
    pub fn cancel(&self) {
        self.routines.cancelled.store(1, SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.routines.cancelled.load(SeqCst) != 0
    }

    /// Names the shaders that just ran, if they are the first that a cancellation stopped.
    pub fn blame<'a>(&self, programs: impl IntoIterator<Item = &'a Arc<Program>>) {
        if self.is_cancelled() && self.culprits.set(programs.into_iter().map(ToString::to_string).collect()).is_ok() {
            let stopper = if SETTINGS.timeout.is_some() { "VKILN_TIMEOUT" } else { "the loss of the device" };
            for program in self.culprits() {
                fault!("{stopper} stopped {program}");
            }
        }
    }

    pub fn culprits(&self) -> &[String] {
        self.culprits.get().map_or(&[], Vec::as_slice)
    }
}
