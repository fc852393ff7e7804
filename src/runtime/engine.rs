//! What a device runs routines with: its threads, its cache of routines, and memory for each thread to work in.

use super::{Routines, Worker};
use crate::jit::{self, Frame};
use crate::log::{fault, info};
use crate::os::threads::Cpus;
use crate::routine::Program;
use crate::schedule::{Numbers, Order, Pool, thread_number};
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
    /// By the number of the thread that used it last, whose cache may have it: idle scratch memory of every kind.
    spare: Vec<Mutex<Vec<Box<dyn Any + Send>>>>,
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
            spare: (0..SETTINGS.threads).map(|_| Mutex::default()).collect(),
            culprits: OnceLock::new(),
            has_unrestricted_depth: false.into(),
        }
    }

    /// Runs `job` for each number below `count`, on the workers and the calling thread.
    pub fn run<S: Scratch>(&self, count: usize, order: Order, job: impl Fn(&mut S, usize) + Sync) {
        self.pool.share(Numbers::below(count, order), &|numbers| self.serve(numbers, &job));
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
        self.spare[thread_number()].lock().push(scratch);
    }

    fn take_spare<S: Scratch>(&self) -> Option<Box<S>> {
        let mut spare = self.spare[thread_number()].lock();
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
