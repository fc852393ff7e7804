//! A queue: a thread that runs submissions in order.
//!
//! The queues of a device run side by side. They share its workers, and its monitor, where they wait for each other.

mod execute;
mod indirect;
mod monitor;
mod observer;
mod polls;
mod primitives;
mod progress;
mod sleepers;
mod watcher;

pub use monitor::{FOREVER, Monitor};
pub use primitives::{Fence, Semaphore};

use crate::log::fault;
use crate::object::Result;
use crate::object::command::Recording;
use crate::os::cpu;
use crate::os::process::Process;
use crate::os::threads;
use crate::resource::Payload;
use crate::schedule;
use ash::vk;
use execute::Executor;
use parking_lot::Mutex;
use progress::Progress;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

pub enum Step {
    Wait(Arc<Payload>, u64),
    Run(Arc<Recording>),
    Signal(Arc<Payload>, u64),
    /// Signals a binary semaphore.
    Increment(Arc<Payload>),
    /// Takes one from a count of signals that have yet to run.
    CountDown(Arc<AtomicU64>),
    Call(Box<dyn FnOnce() + Send>),
}

struct Thread {
    submissions: mpsc::Sender<Vec<Step>>,
    handle: JoinHandle<()>,
}

pub struct Queue {
    pub monitor: Arc<Monitor>,
    /// Its place among all of the device's queues.
    number: usize,
    /// The first submission starts it.
    thread: Mutex<Option<Thread>>,
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("unknown error")
}

impl Queue {
    pub fn new(monitor: Arc<Monitor>, number: usize) -> Queue {
        Queue { monitor, number, thread: Mutex::new(None) }
    }

    fn progress(&self) -> &Progress {
        &self.monitor.queues[self.number]
    }

    pub fn submit(&self, steps: Vec<Step>) -> Result {
        self.monitor.check()?;
        let mut thread = self.thread.lock();
        let thread = match &mut *thread {
            Some(thread) => thread,
            none => none.insert(self.start()?),
        };
        self.progress().count_submission();
        // The thread is gone only if the device has been stopped, which the next wait finds once it is lost.
        _ = thread.submissions.send(steps);
        Ok(())
    }

    pub fn identity(&self) -> u64 {
        self.progress().identity()
    }

    pub fn submissions(&self) -> u64 {
        self.progress().submissions()
    }

    pub fn wait_idle(&self) -> Result {
        let submitted = self.submissions();
        self.monitor.wait(FOREVER, || self.progress().has_completed(submitted))
    }

    /// Waits until the queue is idle, or cannot go on without a signal from outside.
    pub fn wait_until_quiet(&self) -> Result {
        let submitted = self.submissions();
        self.monitor.wait(FOREVER, || self.progress().is_quiet_after(submitted))
    }

    fn start(&self) -> Result<Thread> {
        let (submissions, receiver) = mpsc::channel();
        let monitor = self.monitor.clone();
        let number = self.number;
        let body = move || {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| serve(&monitor, number, &receiver))) {
                monitor.fail(panic_message(&*panic).into());
            }
            monitor.deactivate(number);
        };
        let name = if number == 0 { "vkiln-queue".into() } else { format!("vkiln-queue-{number}") };
        match threads::spawn(name, schedule::WORKER_STACK, &self.monitor.engine.pool.cpus, body) {
            Ok(handle) => {
                self.monitor.owner.get_or_init(Process::current);
                Ok(Thread { submissions, handle })
            }
            Err(error) => {
                fault!("cannot start the queue's thread: {error}");
                Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY)
            }
        }
    }
}

/// Returns when the queue is dropped or the device is stopped.
fn serve(monitor: &Monitor, number: usize, submissions: &mpsc::Receiver<Vec<Step>>) -> Result {
    cpu::reset_float_mode();
    let progress = &monitor.queues[number];
    let mut executor = Executor::new(monitor, number);
    for steps in submissions {
        monitor.activate(number)?;
        let mut steps = steps.into_iter().peekable();
        while let Some(step) = steps.next() {
            match step {
                Step::Wait(payload, value) => {
                    monitor.stall(number, payload.is_external(), || payload.value() >= value)?
                }
                Step::Run(recording) => {
                    let is_followed = matches!(steps.peek(), Some(Step::Run(_)));
                    progress.set_busy(true);
                    executor.run_primary(recording, is_followed)?;
                    progress.set_busy(false);
                    crate::sanitizer::save_counts();
                    if let Some(observer) = &mut executor.observer
                        && !is_followed
                    {
                        observer.end_submission();
                    }
                }
                Step::Signal(payload, value) => monitor.raise(&payload, value),
                Step::Increment(payload) => monitor.increment(&payload),
                Step::CountDown(count) => {
                    count.fetch_sub(1, Ordering::Release);
                    monitor.announce();
                }
                Step::Call(call) => call(),
            }
        }
        monitor.deactivate(number);
        progress.count_completion();
        monitor.announce();
        executor.tidy();
    }
    Ok(())
}

impl Drop for Queue {
    fn drop(&mut self) {
        let Some(thread) = self.thread.get_mut().take() else { return };
        if self.monitor.is_inherited() {
            // There is no thread to tell or to join, and it may have held the channel's lock.
            return std::mem::forget(thread);
        }
        // Work may still wait for something that can no longer come.
        if !self.progress().has_completed(self.submissions()) {
            self.monitor.stop();
        }
        drop(thread.submissions);
        _ = thread.handle.join();
    }
}
