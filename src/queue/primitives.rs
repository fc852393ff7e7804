//! Fences and semaphores: a permanent payload, and a temporarily imported one that stands in for it.

use super::{FOREVER, Monitor, Step};
use crate::object::Result;
use crate::resource::Payload;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

struct Payloads {
    permanent: Option<Arc<Payload>>,
    temporary: Option<Arc<Payload>>,
}

impl Payloads {
    fn new(permanent: Option<Payload>) -> Mutex<Payloads> {
        Mutex::new(Payloads { permanent: permanent.map(Arc::new), temporary: None })
    }

    fn current(&self) -> Option<&Arc<Payload>> {
        self.temporary.as_ref().or(self.permanent.as_ref())
    }

    fn import(&mut self, payload: Payload, is_temporary: bool) {
        self.temporary = None;
        *(if is_temporary { &mut self.temporary } else { &mut self.permanent }) = Some(Arc::new(payload));
    }
}

pub struct Fence(Mutex<Payloads>);

impl Fence {
    pub fn new(payload: Payload) -> Fence {
        Fence(Payloads::new(Some(payload)))
    }

    pub fn payload(&self) -> Arc<Payload> {
        self.with_payload(Arc::clone)
    }

    fn with_payload<T>(&self, body: impl FnOnce(&Arc<Payload>) -> T) -> T {
        body(self.0.lock().current().expect("a fence is made with a payload"))
    }

    pub fn is_signalled(&self) -> bool {
        self.with_payload(|payload| payload.value() > 0)
    }

    pub fn import(&self, payload: Payload, is_temporary: bool) {
        self.0.lock().import(payload, is_temporary);
    }

    pub fn reset(&self) {
        let mut payloads = self.0.lock();
        payloads.temporary = None;
        payloads.current().inspect(|payload| payload.reset());
    }

    pub fn signal(&self) -> Step {
        Step::Signal(self.payload(), 1)
    }
}

/// With one queue, the signal that a binary semaphore is waited for has always run already. So such a semaphore has
/// a payload only if it is shared, with another device or among several queues.
pub struct Semaphore {
    is_timeline: bool,
    payloads: Mutex<Payloads>,
    /// Without a payload: how many signals have been submitted and have not run. Only the host waits for that.
    pending_signals: OnceLock<Arc<AtomicU64>>,
}

impl Semaphore {
    pub fn binary(payload: Option<Payload>) -> Semaphore {
        Semaphore { is_timeline: false, payloads: Payloads::new(payload), pending_signals: OnceLock::new() }
    }

    pub fn timeline(payload: Payload) -> Semaphore {
        Semaphore { is_timeline: true, payloads: Payloads::new(Some(payload)), pending_signals: OnceLock::new() }
    }

    pub fn payload(&self) -> Option<Arc<Payload>> {
        self.payloads.lock().current().cloned()
    }

    pub fn is_timeline(&self) -> bool {
        self.is_timeline
    }

    /// Looks at the payload of a timeline, which cannot be replaced meanwhile.
    pub fn with_timeline<T>(&self, body: impl FnOnce(&Arc<Payload>) -> T) -> T {
        body(self.payloads.lock().current().expect("a binary semaphore is used as a timeline"))
    }

    pub fn import(&self, payload: Payload, is_temporary: bool) {
        self.payloads.lock().import(payload, is_temporary);
    }

    /// Starts a wait, and gives what it needs of which payload. Only a timeline heeds `value`.
    pub fn begin_wait(&self, value: u64) -> Option<(Arc<Payload>, u64)> {
        let mut payloads = self.payloads.lock();
        let payload = payloads.temporary.take().or_else(|| payloads.permanent.clone())?;
        let value = if self.is_timeline { value } else { payload.claim() };
        Some((payload, value))
    }

    pub fn wait(&self, value: u64) -> Option<Step> {
        self.begin_wait(value).map(|(payload, value)| Step::Wait(payload, value))
    }

    fn pending_signals(&self) -> &Arc<AtomicU64> {
        self.pending_signals.get_or_init(Arc::default)
    }

    /// Waits for a binary semaphore on the calling thread, and not for what was submitted after its signal.
    pub fn wait_on_host(&self, monitor: &Monitor) -> Result {
        match self.begin_wait(0) {
            Some(wait) => monitor.wait_for_values(FOREVER, &[wait], true),
            None => monitor.wait(FOREVER, || self.pending_signals().load(Ordering::Acquire) == 0),
        }
    }

    /// The step must be submitted.
    pub fn signal(&self, value: u64) -> Step {
        match self.payload() {
            Some(payload) if self.is_timeline => Step::Signal(payload, value),
            Some(payload) => Step::Increment(payload),
            None => {
                self.pending_signals().fetch_add(1, Ordering::Relaxed);
                Step::CountDown(self.pending_signals().clone())
            }
        }
    }
}
