//! Where every thread of a device waits. What is waited for lives in atomics, and each change is announced here.

use super::sleepers::Sleepers;
use crate::log::fault;
use crate::object::Result;
use crate::os::process::Process;
use crate::resource::Payload;
use crate::runtime::Engine;
use crate::settings::SETTINGS;
use ash::vk;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

pub const FOREVER: u64 = u64::MAX;
/// How often waiters look at the clock under `VKILN_TIMEOUT`. They are the watchdog.
const WATCH_PERIOD: Duration = Duration::from_millis(20);
/// Nobody announces a change that another device or process makes, so a waiter looks for one at least this often.
const EXTERNAL_PERIOD: Duration = Duration::from_millis(1);

pub struct Monitor {
    pub engine: Arc<Engine>,
    sleepers: Sleepers,
    lost: AtomicBool,
    /// The thread that runs the commands.
    pub(super) server: OnceLock<ThreadId>,
    /// The process that has that thread.
    pub(super) owner: OnceLock<Process>,
    /// Whether that thread waits for a semaphore or an event.
    stalled: AtomicBool,
    busy_since: Mutex<Option<Instant>>,
}

impl Monitor {
    pub(super) fn new(engine: Arc<Engine>) -> Monitor {
        Monitor {
            engine,
            sleepers: Sleepers::default(),
            lost: AtomicBool::new(false),
            server: OnceLock::new(),
            owner: OnceLock::new(),
            stalled: AtomicBool::new(false),
            busy_since: Mutex::new(None),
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

    pub(super) fn set_busy(&self, busy: bool) {
        if SETTINGS.timeout.is_some() {
            *self.busy_since.lock() = busy.then(Instant::now);
        }
    }

    pub(super) fn lose(&self) {
        self.set(&self.lost, true);
        self.engine.cancel();
    }

    fn is_server(&self) -> bool {
        self.server.get() == Some(&thread::current().id())
    }

    /// Whether this is a forked child's copy of a device whose threads are in the parent.
    pub fn is_inherited(&self) -> bool {
        self.owner.get().is_some_and(|owner| !owner.is_current())
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.stalled.load(Ordering::Acquire)
    }

    /// After a cancellation, the others learn of the loss only when the commands have stopped, because an application
    /// frees their memory as soon as it knows.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire) || self.engine.is_cancelled() && self.is_server()
    }

    /// Fails if the device is lost, which it is from now on if a submission has run for too long.
    pub fn check(&self) -> Result {
        if self.is_inherited() {
            if !self.lost.swap(true, Ordering::AcqRel) {
                fault!("the device is lost: its threads did not survive a fork, so this process needs one of its own");
            }
        } else if let Some(limit) = SETTINGS.timeout
            && self.busy_since.lock().take_if(|since| since.elapsed() > limit).is_some()
        {
            fault!("the device is lost: a submission ran for longer than VKILN_TIMEOUT ({} s)", limit.as_secs_f64());
            self.engine.cancel();
            self.sleepers.wake_all();
        }
        if self.is_lost() { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    /// Threads that announce a change call `is_done` too.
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

    fn watch(&self, nanoseconds: u64, is_external: bool, is_done: &(dyn Fn() -> bool + Sync)) -> Result {
        let done = is_done();
        self.check()?;
        if done {
            return Ok(());
        } else if nanoseconds == 0 {
            return Err(vk::Result::TIMEOUT);
        }
        let is_server = self.is_server();
        if is_server {
            self.set(&self.stalled, true);
        }
        let is_over = || {
            let is_over = is_done() || self.lost.load(Ordering::Acquire);
            // The announcer does this, so that the queue counts as running as soon as its signal has been given.
            if is_over && is_server {
                self.stalled.store(false, Ordering::Release);
            }
            is_over
        };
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
