//! The device: what it advertises, and the queues, workers and caches that it owns.
#![forbid(unsafe_code)]

pub mod extensions;
pub mod faults;
mod feature_structures;
pub mod features;
pub mod heaps;
pub mod image_support;
pub mod limits;
pub mod memory_types;
pub mod properties;
pub mod queue_families;

use crate::log::fault;
use crate::object::Result;
use crate::os::threads::Cpus;
use crate::queue::{Monitor, Queue};
use crate::runtime::Engine;
use ash::vk;
use queue_families::QueuePlace;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A `VkDevice`.
pub struct Device {
    pub api_version: u32,
    /// Its own and its instance's.
    pub extensions: Vec<&'static str>,
    /// The workers, and the caches of routines.
    pub engine: Arc<Engine>,
    pub queues: Vec<DeviceQueue>,
    monitor: Arc<Monitor>,
}

pub struct DeviceQueue {
    pub place: QueuePlace,
    pub queue: Arc<Queue>,
    /// What the application knows it by.
    pub handle: vk::Queue,
}

impl Device {
    /// Starts no thread: the first submission does that, on `cpus`.
    pub fn new(api_version: u32, extensions: Vec<&'static str>, places: &[QueuePlace], cpus: Cpus) -> Result<Device> {
        if let Err(refusal) = crate::jit::try_executable_memory() {
            fault!("cannot create a device: {refusal}");
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        }
        crate::record::note_device();
        crate::sanitizer::read_suppressions();
        let engine = Arc::new(Engine::new(cpus));
        engine.has_unrestricted_depth.store(extensions.contains(&"VK_EXT_depth_range_unrestricted"), Relaxed);
        let monitor = Arc::new(Monitor::new(engine.clone(), places.len()));
        let mut queues = Vec::new();
        for (number, &place) in places.iter().enumerate() {
            let queue = Arc::new(Queue::new(monitor.clone(), number));
            queues.push(DeviceQueue { place, queue, handle: vk::Queue::null() });
        }
        Ok(Device { api_version, extensions, engine, queues, monitor })
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// How many there have been, to all queues.
    pub fn submissions(&self) -> u64 {
        self.queues.iter().map(|owned| owned.queue.submissions()).sum()
    }

    pub fn wait_idle(&self) -> Result {
        for owned in &self.queues {
            owned.queue.wait_idle()?;
        }
        Ok(())
    }

    /// Joins the device's threads, and then writes out what the process has counted and recorded.
    pub fn close(self) {
        let is_inherited = self.monitor().is_inherited();
        drop(self);
        // The totals and the files are then the parent's.
        if is_inherited {
            return;
        }
        crate::sanitizer::summarize();
        crate::record::finish();
    }
}
