//! Where every thread of a device waits. What is waited for lives in atomics, and each change is announced here.
//!
//! A device is lost in two steps. First it is *stopped*, which tells its queues and workers to give up. It counts as
//! *lost* only when none of them runs any more, because an application frees their memory as soon as it knows.

use super::polls;
use super::progress::Progress;
use super::sleepers::Sleepers;
use crate::log::fault;
use crate::object::Result;
use crate::os::process::Process;
use crate::resource::Payload;
use crate::runtime::Engine;
use crate::settings::SETTINGS;
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

pub const FOREVER: u64 = u64::MAX;
/// How often waiters look at the clock under `VKILN_TIMEOUT`. They are the watchdog.
const WATCH_PERIOD: Duration = Duration::from_millis(20);
/// Nobody announces a change that another device or process makes, so a waiter looks for one at least this often.
const EXTERNAL_PERIOD: Duration = Duration::from_millis(1);

pub struct Monitor {
    pub engine: Arc<Engine>,
    sleepers: Sleepers,
    /// By the queues' numbers.
    pub(super) queues: Box<[Progress]>,
    lost: AtomicBool,
    /// Why the device was first stopped.
    cause_of_loss: OnceLock<String>,
    /// The process that has the queues' threads.
    pub(super) owner: OnceLock<Process>,
}

impl Monitor {
    pub fn new(engine: Arc<Engine>, queue_count: usize) -> Monitor {
        Monitor {
            engine,
            sleepers: Sleepers::default(),
            queues: (0..queue_count).map(|_| Progress::default()).collect(),
            lost: AtomicBool::new(false),
            cause_of_loss: OnceLock::new(),
            owner: OnceLock::new(),
        }
    }

    /// Wakes the threads whose wait is over. The caller must hold no lock that the condition of a wait takes.
    pub fn announce(&self) {
        if !self.is_inherited() {
            self.sleepers.wake_those_done();
        }
    }

    pub fn set(&self, flag: &AtomicBool, value: bool) {
        flag.store(value, Ordering::Release);
        // Nobody waits for a flag to be cleared.
        if value {
            self.announce();
        }
    }

    pub fn raise(&self, payload: &Payload, value: u64) {
        payload.raise(value);
        self.announce();
    }

    pub fn increment(&self, payload: &Payload) {
        payload.increment();
        self.announce();
    }

    /// Whether this is a forked child's copy of a device whose threads are in the parent.
    pub fn is_inherited(&self) -> bool {
        self.owner.get().is_some_and(|owner| !owner.is_current())
    }

    pub(super) fn stop(&self) {
        self.engine.cancel();
        self.announce();
        self.settle_loss();
    }

    /// Stops the device for a fault that the user is told of.
    pub(super) fn fail(&self, cause: String) {
        fault!("the device is lost: {cause}");
        _ = self.cause_of_loss.set(cause);
        self.stop();
    }

    /// Loses the device on purpose, and returns when it is lost.
    pub fn lose(&self, cause: String) -> Result {
        _ = self.cause_of_loss.set(cause);
        self.stop();
        self.wait(FOREVER, || false)
    }

    pub fn cause_of_loss(&self) -> Option<&str> {
        self.cause_of_loss.get().map(String::as_str)
    }

    /// Waits until each queue is idle, or cannot go on without a signal from outside.
    pub fn wait_until_all_are_quiet(&self) -> Result {
        let submitted: Vec<u64> = self.queues.iter().map(Progress::submissions).collect();
        self.wait(FOREVER, || self.queues.iter().zip(&submitted).all(|(queue, &count)| queue.is_quiet_after(count)))
    }

    /// Both the stop and `is_active` are sequentially consistent: a queue that is not seen here sees the stop.
    fn settle_loss(&self) {
        if self.engine.is_cancelled() && !self.queues.iter().any(|queue| queue.is_active.load(Ordering::SeqCst)) {
            self.set(&self.lost, true);
        }
    }

    /// A queue's thread starts a submission, unless the device has been stopped.
    pub(super) fn activate(&self, queue: usize) -> Result {
        self.queues[queue].is_active.store(true, Ordering::SeqCst);
        self.check_running()
    }

    pub(super) fn deactivate(&self, queue: usize) {
        self.queues[queue].is_active.store(false, Ordering::SeqCst);
        self.settle_loss();
    }

    /// For a queue's thread. Fails if the device has been stopped.
    pub(super) fn check_running(&self) -> Result {
        if self.engine.is_cancelled() { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    /// Fails if the device is lost, and stops it if a submission has run for too long.
    pub fn check(&self) -> Result {
        if self.is_inherited() {
            if !self.lost.swap(true, Ordering::AcqRel) {
                const CAUSE: &str = "its threads did not survive a fork, so this process needs one of its own";
                fault!("the device is lost: {CAUSE}");
                _ = self.cause_of_loss.set(CAUSE.into());
            }
        } else if let Some(limit) = SETTINGS.timeout
            && self.queues.iter().any(|queue| queue.has_just_overrun(limit))
        {
            self.fail(format!("a submission ran for longer than VKILN_TIMEOUT ({} s)", limit.as_secs_f64()));
        }
        if self.lost.load(Ordering::Acquire) { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    /// For an application's thread that has found this object not ready. If it spins, it gives way to the workers.
    pub fn note_futile_poll(&self, object: impl vk::Handle) {
        if polls::is_spinning_on(object.as_raw()) && self.queues.iter().any(Progress::is_working) {
            thread::yield_now();
        }
    }

    /// For the application's threads. Threads that announce a change call `is_done` too.
    pub fn wait(&self, nanoseconds: u64, is_done: impl Fn() -> bool + Sync) -> Result {
        self.watch(nanoseconds, false, &is_done)
    }

    /// Waits until all of the payloads have reached their values, or any has.
    pub fn wait_for_values(&self, nanoseconds: u64, waits: &[(Arc<Payload>, u64)], all: bool) -> Result {
        let reached = |(payload, value): &(Arc<Payload>, u64)| payload.value() >= *value;
        let is_external = waits.iter().any(|(payload, _)| payload.is_external());
        // Later submissions tend to come later in a list, and the first that is not done ends the search.
        let is_done = || if all { waits.iter().rev().all(reached) } else { waits.iter().any(reached) };
        self.watch(nanoseconds, is_external, &is_done)
    }

    /// A queue's own wait. It is external if another process may end it.
    pub(super) fn stall(&self, queue: usize, is_external: bool, is_done: impl Fn() -> bool + Sync) -> Result {
        if !is_done() {
            let is_stalled = &self.queues[queue].is_stalled;
            self.set(is_stalled, true);
            self.watch(FOREVER, is_external, &|| {
                let is_over = is_done() || self.engine.is_cancelled();
                // The announcer does this, so that the queue counts as running as soon as its signal has been given.
                if is_over {
                    is_stalled.store(false, Ordering::Release);
                }
                is_over
            })?;
        }
        self.check_running()
    }

    fn watch(&self, nanoseconds: u64, is_external: bool, is_done: &(dyn Fn() -> bool + Sync)) -> Result {
        let done = is_done();
        self.check()?;
        if done {
            return Ok(());
        } else if nanoseconds == 0 {
            return Err(vk::Result::TIMEOUT);
        }
        let is_over = || is_done() || self.lost.load(Ordering::Acquire);
        let start = Instant::now();
        let limit = Duration::from_nanos(nanoseconds);
        self.sleepers.with(&is_over, is_external, |sleeper| {
            loop {
                let is_over = is_over();
                self.check()?;
                if is_over {
                    return Ok(());
                }
                let waited = start.elapsed();
                if waited >= limit {
                    return Err(vk::Result::TIMEOUT);
                }
                let mut period = SETTINGS.timeout.map_or(Duration::MAX, |_| WATCH_PERIOD);
                let is_lookout = sleeper.is_lookout();
                if is_lookout || is_external && waited / 4 < EXTERNAL_PERIOD {
                    period = (waited / 4).min(EXTERNAL_PERIOD);
                }
                // It sleeps at once. A waiter that spins holds the core that a worker is about to be woken on.
                match period.min(limit - waited) {
                    // A timer costs the kernel more than the rest of a short wait.
                    _ if period == Duration::MAX && nanoseconds == FOREVER => thread::park(),
                    time => thread::park_timeout(time),
                }
                if is_lookout {
                    self.announce();
                }
            }
        })
    }
}
