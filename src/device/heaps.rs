//! The device's heaps, and the application's allocations that are charged to them.
//!
//! All heaps are cut from the host's memory, which `resource` counts as a whole, with what the driver takes for itself.
//! A heap's own count matters for its budget, and once `VKILN_HEAP_SIZE` has made the device's heap smaller than that.

use crate::log;
use crate::object::Result;
use crate::resource::{DeviceMemory, HEAP_SIZE, heap_usage};
use crate::settings::SETTINGS;
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq)]
pub enum Heap {
    Device,
    /// Only a discrete GPU has it.
    Host,
}

/// By heap, for all devices of the process.
static USAGE: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

impl Heap {
    /// In the order of their indices.
    pub fn all() -> &'static [Heap] {
        if SETTINGS.is_discrete() { &[Heap::Device, Heap::Host] } else { &[Heap::Device] }
    }

    fn cap(self) -> Option<u64> {
        if self == Heap::Device { SETTINGS.heap_bytes } else { None }
    }

    fn size(self) -> u64 {
        self.cap().map_or(*HEAP_SIZE, |cap| cap.min(*HEAP_SIZE))
    }

    pub fn properties(self) -> vk::MemoryHeap {
        let flags = if self == Heap::Device { vk::MemoryHeapFlags::DEVICE_LOCAL } else { Default::default() };
        vk::MemoryHeap { size: self.size(), flags }
    }

    pub fn usage(self) -> u64 {
        USAGE[self as usize].load(Relaxed)
    }

    /// How much it could hold now, with what it does.
    pub fn budget(self) -> u64 {
        let left_on_host = HEAP_SIZE.saturating_sub(heap_usage());
        self.size().min(self.usage().saturating_add(left_on_host))
    }

    pub fn charge(self, bytes: u64) -> Result<Charge> {
        let cap = self.cap().unwrap_or(u64::MAX);
        // What the host cannot hold is refused there, with its own message.
        let bytes = if self.cap().is_none() && bytes > *HEAP_SIZE { 0 } else { bytes };
        let fits = |used: u64| used.checked_add(bytes).filter(|&total| total <= cap);
        if let Err(used) = USAGE[self as usize].fetch_update(Relaxed, Relaxed, fits) {
            log::print(format_args!("cannot allocate {bytes} bytes: {used} of VKILN_HEAP_SIZE's {cap} are in use"));
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        Ok(Charge { heap: self, bytes })
    }
}

/// Bytes that count as used in a heap until this drops.
pub struct Charge {
    heap: Heap,
    bytes: u64,
}

impl Drop for Charge {
    fn drop(&mut self) {
        USAGE[self.heap as usize].fetch_sub(self.bytes, Relaxed);
    }
}

/// A `VkDeviceMemory`.
pub struct Allocation {
    memory: DeviceMemory,
    pub is_host_visible: bool,
    _charge: Charge,
}

impl Allocation {
    pub fn new(memory: DeviceMemory, is_host_visible: bool, charge: Charge) -> Allocation {
        Allocation { memory, is_host_visible, _charge: charge }
    }
}

impl std::ops::Deref for Allocation {
    type Target = DeviceMemory;

    fn deref(&self) -> &DeviceMemory {
        &self.memory
    }
}
