//! The queue: a thread that runs submissions in order.

mod execute;
mod indirect;
mod monitor;
mod observer;
mod primitives;
mod sleepers;

pub use monitor::{FOREVER, Monitor};
pub use primitives::{Fence, Semaphore};

use crate::log::fault;
use crate::object::Result;
use crate::object::command::Recording;
use crate::os::cpu;
use crate::os::process::Process;
use crate::os::threads;
use crate::resource::Payload;
use crate::{runtime, schedule};
use ash::vk;
use execute::Executor;
use parking_lot::Mutex;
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

type Thread = (mpsc::Sender<Vec<Step>>, JoinHandle<()>);

pub struct Queue {
    pub monitor: Arc<Monitor>,
    thread: Mutex<Option<Thread>>,
    submitted: AtomicU64,
    completed: Arc<AtomicU64>,
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("unknown error")
}

impl Queue {
    pub fn new(engine: Arc<runtime::Engine>) -> Queue {
        Queue {
            monitor: Arc::new(Monitor::new(engine)),
            thread: Mutex::new(None),
            submitted: AtomicU64::new(0),
            completed: Arc::default(),
        }
    }

    pub fn submit(&self, steps: Vec<Step>) -> Result {
        self.monitor.check()?;
        let mut thread = self.thread.lock();
        let (sender, _) = match &mut *thread {
            Some(thread) => thread,
            none => none.insert(self.start()?),
        };
        self.submitted.fetch_add(1, Ordering::Relaxed);
        sender.send(steps).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }

    pub fn submissions(&self) -> u64 {
        self.submitted.load(Ordering::Relaxed)
    }

    pub fn wait_idle(&self) -> Result {
        let submitted = self.submissions();
        self.monitor.wait(FOREVER, || self.completed.load(Ordering::Acquire) >= submitted)
    }

    /// Waits until the queue is idle, or cannot go on without a signal from outside.
    pub fn wait_while_running(&self) -> Result {
        let submitted = self.submissions();
        self.monitor.wait(FOREVER, || self.completed.load(Ordering::Acquire) >= submitted || self.monitor.is_stalled())
    }

    fn start(&self) -> Result<Thread> {
        let (sender, receiver) = mpsc::channel();
        let monitor = self.monitor.clone();
        let completed = self.completed.clone();
        let body = move || {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| serve(&monitor, &receiver, &completed))) {
                fault!("the device is lost: {}", panic_message(&*panic));
            }
            monitor.lose();
        };
        match threads::spawn("vkiln-queue".into(), schedule::WORKER_STACK, &self.monitor.engine.pool.cpus, body) {
            Ok(thread) => {
                self.monitor.owner.get_or_init(Process::current);
                Ok((sender, thread))
            }
            Err(error) => {
                fault!("cannot start the queue's thread: {error}");
                Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY)
            }
        }
    }
}

/// Returns when the queue is dropped or the device is lost.
fn serve(monitor: &Monitor, submissions: &mpsc::Receiver<Vec<Step>>, completed: &AtomicU64) -> Result {
    cpu::reset_float_mode();
    monitor.server.get_or_init(|| std::thread::current().id());
    let mut executor = Executor::new(monitor);
    for steps in submissions {
        let mut steps = steps.into_iter().peekable();
        while let Some(step) = steps.next() {
            match step {
                Step::Wait(payload, value) => monitor.wait_for_values(FOREVER, &[(payload, value)], true)?,
                Step::Run(recording) => {
                    monitor.set_busy(true);
                    executor.run_primary(&recording)?;
                    monitor.set_busy(false);
                    crate::sanitizer::save_counts();
                    monitor.check()?;
                    if let Some(observer) = &mut executor.observer
                        && !matches!(steps.peek(), Some(Step::Run(_)))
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
        completed.fetch_add(1, Ordering::Release);
        monitor.announce();
    }
    Ok(())
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.get_mut().take() {
            if self.monitor.is_inherited() {
                // There is no thread to tell or to join, and it may have held the channel's lock.
                return std::mem::forget((sender, thread));
            }
            // Work may still wait for something that can no longer come.
            if self.completed.load(Ordering::Acquire) < self.submissions() {
                self.monitor.lose();
            }
            drop(sender);
            _ = thread.join();
        }
    }
}
