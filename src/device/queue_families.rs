//! The device's queue families.

use ash::vk::{self, QueueFlags, QueueGlobalPriorityKHR as Priority};

/// The queue competes with no other, so every priority is as good as granted.
pub const GLOBAL_PRIORITIES: [Priority; 4] = [Priority::LOW, Priority::MEDIUM, Priority::HIGH, Priority::REALTIME];

pub fn queue_families() -> [vk::QueueFamilyProperties; 1] {
    [vk::QueueFamilyProperties {
        queue_flags: QueueFlags::GRAPHICS | QueueFlags::COMPUTE | QueueFlags::TRANSFER | QueueFlags::SPARSE_BINDING,
        queue_count: 1,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }]
}
