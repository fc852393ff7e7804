//! The state of a fence or a semaphore, which may be shared with another device or process.

use super::DeviceMemory;
use crate::os::handles::{self, OsHandle};
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// A timeline's value, 1 for a signalled fence, or the number of times that a binary semaphore has been signalled.
const VALUE: usize = 0;
/// How many waits have been submitted for a binary semaphore.
const WAITS: usize = 1;
type Counters = [AtomicU64; 2];

pub struct Payload(Storage);

enum Storage {
    Local(Counters),
    /// An opaque handle names this memory.
    Shared(DeviceMemory),
    /// Its value is 1 once the kernel has signalled it.
    SyncFile(OsHandle),
}

impl Payload {
    /// Of the memory that an exportable one has.
    pub const BYTES: u64 = size_of::<Counters>() as u64;

    pub fn new(value: u64) -> Payload {
        Payload(Storage::Local([value.into(), 0.into()]))
    }

    pub fn exportable(value: u64) -> Result<Payload, vk::Result> {
        let memory = DeviceMemory::opaque(Payload::BYTES);
        let payload = Payload(Storage::Shared(memory.or(Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY))?));
        payload.raise(value);
        Ok(payload)
    }

    pub fn import(opaque: OsHandle) -> Result<Payload, vk::Result> {
        let memory = DeviceMemory::import(Payload::BYTES, opaque, true);
        Ok(Payload(Storage::Shared(memory.or(Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE))?)))
    }

    #[allow(dead_code, reason = "not every system has sync files")]
    pub fn from_sync_file(file: OsHandle) -> Payload {
        Payload(Storage::SyncFile(file))
    }

    pub fn export(&self) -> Result<OsHandle, vk::Result> {
        let Storage::Shared(memory) = &self.0 else { return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE) };
        memory.export()
    }

    /// Whether it can change without this device's knowing.
    pub fn is_external(&self) -> bool {
        !matches!(self.0, Storage::Local(_))
    }

    fn counter(&self, which: usize) -> Option<&AtomicU64> {
        match &self.0 {
            Storage::Local(counters) => Some(&counters[which]),
            // SAFETY: the mapping is page-aligned, holds the counters, and is only ever accessed atomically.
            Storage::Shared(memory) => Some(unsafe { &(*memory.bytes().pointer().cast::<Counters>())[which] }),
            Storage::SyncFile(_) => None,
        }
    }

    pub fn value(&self) -> u64 {
        let Storage::SyncFile(file) = &self.0 else {
            return self.counter(VALUE).map_or(0, |value| value.load(Ordering::Acquire));
        };
        handles::wait_until_readable(file, Duration::ZERO).into()
    }

    pub fn raise(&self, to: u64) {
        if let Some(value) = self.counter(VALUE) {
            value.fetch_max(to, Ordering::Release);
        }
    }

    pub fn increment(&self) {
        if let Some(value) = self.counter(VALUE) {
            value.fetch_add(1, Ordering::Release);
        }
    }

    pub fn reset(&self) {
        if let Some(value) = self.counter(VALUE) {
            value.store(0, Ordering::Release);
        }
    }

    /// The value that a new wait for a binary semaphore needs: each wait takes one signal, in the order of submission.
    pub fn claim(&self) -> u64 {
        1 + self.counter(WAITS).map_or(0, |waits| waits.fetch_add(1, Ordering::Relaxed))
    }
}
