//! Where every thread of a device waits. What is waited for lives in atomics, and each change is announced here.

use crate::log::fault;
use crate::object::Result;
use crate::render::Engine;
use crate::resource::Payload;
use crate::settings::SETTINGS;
use ash::vk;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub const FOREVER: u64 = u64::MAX;
/// How often waiters look at the clock under `VKILN_TIMEOUT`. They are the watchdog.
const WATCH_PERIOD: Duration = Duration::from_millis(20);
/// Nobody announces a change that another device or process makes, so waiters look for one at least this often.
const EXTERNAL_PERIOD: Duration = Duration::from_millis(1);

pub struct Monitor {
    pub engine: Arc<Engine>,
    lock: Mutex<()>,
    changed: Condvar,
    lost: AtomicBool,
    /// The thread that runs the commands.
    pub(super) server: std::sync::OnceLock<std::thread::ThreadId>,
    busy_since: Mutex<Option<Instant>>,
}

impl Monitor {
    pub(super) fn new() -> Monitor {
        let engine = Arc::new(Engine::new());
        Monitor {
            engine,
            lock: Mutex::new(()),
            changed: Condvar::new(),
            lost: AtomicBool::new(false),
            server: Default::default(),
            busy_since: Mutex::new(None),
        }
    }

    pub fn announce(&self) {
        // A waiter that has seen the old state holds the lock until it sleeps.
        drop(self.lock.lock());
        self.changed.notify_all();
    }

    pub fn set(&self, flag: &AtomicBool, value: bool) {
        flag.store(value, Ordering::Release);
        self.announce();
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
        *self.busy_since.lock() = busy.then(Instant::now);
    }

    pub(super) fn lose(&self) {
        self.set(&self.lost, true);
        self.engine.cancel();
    }

    /// After a cancellation, the others learn of the loss only when the commands have stopped, because an application
    /// frees their memory as soon as it knows.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
            || self.engine.is_cancelled() && self.server.get() == Some(&std::thread::current().id())
    }

    /// Fails if the device is lost, which it is from now on if a submission has run for too long.
    pub fn check(&self) -> Result {
        if let Some(limit) = SETTINGS.timeout
            && self.busy_since.lock().take_if(|since| since.elapsed() > limit).is_some()
        {
            fault!("the device is lost: a submission ran for longer than VKILN_TIMEOUT ({} s)", limit.as_secs_f64());
            self.engine.cancel();
            self.announce();
        }
        if self.is_lost() { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    pub fn wait(&self, nanoseconds: u64, is_done: impl Fn() -> bool) -> Result {
        self.watch(nanoseconds, false, is_done)
    }

    /// Waits until all of the payloads have reached their values, or any has.
    pub fn wait_for_values(&self, nanoseconds: u64, waits: &[(Arc<Payload>, u64)], all: bool) -> Result {
        let reached = |(payload, value): &(Arc<Payload>, u64)| payload.value() >= *value;
        let is_external = waits.iter().any(|(payload, _)| payload.is_external());
        self.watch(nanoseconds, is_external, || if all { waits.iter().all(reached) } else { waits.iter().any(reached) })
    }

    fn watch(&self, nanoseconds: u64, is_external: bool, is_done: impl Fn() -> bool) -> Result {
        let (start, limit) = (Instant::now(), Duration::from_nanos(nanoseconds));
        loop {
            let done = is_done();
            self.check()?;
            let waited = start.elapsed();
            if done {
                return Ok(());
            } else if waited >= limit {
                return Err(vk::Result::TIMEOUT);
            }
            // It sleeps at once. A waiter that spins holds the core that a worker is about to be woken on.
            let mut guard = self.lock.lock();
            if !is_done() && !self.is_lost() {
                let period = match is_external {
                    true => (waited / 4).min(EXTERNAL_PERIOD),
                    false => SETTINGS.timeout.map_or(Duration::MAX, |_| WATCH_PERIOD),
                };
                self.changed.wait_for(&mut guard, (limit - waited).min(period));
            }
        }
    }
}
