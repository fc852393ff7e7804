//! The device's queue families.
//!
//! The usual device has one queue, as other CPU drivers do. As a discrete GPU it has the families that programs have
//! separate code for. Any of their queues could run any command.

use crate::format::{Format, Kind};
use crate::log::fault;
use crate::object::Result;
use crate::os::offers::HAS_SPARSE_RESOURCES;
use crate::settings::SETTINGS;
use ash::vk::{self, QueueFlags, QueueGlobalPriorityKHR as Priority};

/// Priorities have no effect, so each is as good as granted.
pub const GLOBAL_PRIORITIES: [Priority; 4] = [Priority::LOW, Priority::MEDIUM, Priority::HIGH, Priority::REALTIME];

const SPARSE: QueueFlags = if HAS_SPARSE_RESOURCES { QueueFlags::SPARSE_BINDING } else { QueueFlags::empty() };
const TRANSFER: QueueFlags = QueueFlags::from_raw(QueueFlags::TRANSFER.as_raw() | SPARSE.as_raw());
const COMPUTE: QueueFlags = QueueFlags::from_raw(QueueFlags::COMPUTE.as_raw() | TRANSFER.as_raw());
const GRAPHICS: QueueFlags = QueueFlags::from_raw(QueueFlags::GRAPHICS.as_raw() | COMPUTE.as_raw());

const USUAL: &[vk::QueueFamilyProperties] = &[family(GRAPHICS, 1)];
const DISCRETE: &[vk::QueueFamilyProperties] = &[family(GRAPHICS, 4), family(COMPUTE, 4), family(TRANSFER, 2)];

const fn family(queue_flags: QueueFlags, queue_count: u32) -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        queue_flags,
        queue_count,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

pub fn queue_families() -> &'static [vk::QueueFamilyProperties] {
    if SETTINGS.is_discrete() { DISCRETE } else { USUAL }
}

/// As on GPUs, a family that only transfers cannot.
pub fn can_present(family: u32) -> bool {
    queue_families().get(family as usize).is_none_or(|family| family.queue_flags.contains(QueueFlags::COMPUTE))
}

/// The format features that let depth and stencil be copied on the families without graphics.
pub fn depth_stencil_copy_features(format: &Format) -> vk::FormatFeatureFlags2 {
    /// `DEPTH_COPY_ON_COMPUTE_QUEUE` and `DEPTH_COPY_ON_TRANSFER_QUEUE`, which are newer than `ash`.
    const DEPTH_COPIES: u64 = 1 << 52 | 1 << 53;
    const STENCIL_COPIES: u64 = 1 << 54 | 1 << 55;
    match format.kind {
        Kind::DepthStencil { depth, stencil } if SETTINGS.is_discrete() => {
            let depth = if depth.is_some() { DEPTH_COPIES } else { 0 };
            let stencil = if stencil { STENCIL_COPIES } else { 0 };
            vk::FormatFeatureFlags2::from_raw(depth | stencil)
        }
        _ => vk::FormatFeatureFlags2::empty(),
    }
}

/// How the application asks for a queue.
#[derive(Clone, Copy, PartialEq)]
pub struct QueuePlace {
    pub family: u32,
    pub index: u32,
}

/// The queues of a new device, of which there is at least one.
pub fn requested_queues(requests: &[vk::DeviceQueueCreateInfo]) -> Result<Vec<QueuePlace>> {
    let mut places = Vec::new();
    // Whatever a program asks of the usual device, it gets the one queue, since some take a second for granted.
    if SETTINGS.is_discrete() {
        for request in requests {
            let family = request.queue_family_index;
            let offered = DISCRETE.get(family as usize).map_or(0, |family| family.queue_count);
            if request.queue_count > offered {
                fault!("cannot create {} queues of family {family}, which has {offered}", request.queue_count);
                return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
            }
            places.extend((0..request.queue_count).map(|index| QueuePlace { family, index }));
        }
    }
    if places.is_empty() {
        places.push(QueuePlace { family: 0, index: 0 });
    }
    Ok(places)
}
