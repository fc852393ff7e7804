//! The parts of Vulkan that depend on the system, as far as this one has them.

use ash::vk::{ExternalFenceHandleTypeFlags, ExternalMemoryHandleTypeFlags, ExternalSemaphoreHandleTypeFlags};

pub const EXTENSIONS: &[&str] = &[
    "VK_KHR_external_fence_fd",
    "VK_KHR_external_memory_fd",
    "VK_KHR_external_semaphore_fd",
    "VK_KHR_wayland_surface",
    "VK_KHR_xcb_surface",
    "VK_KHR_xlib_surface",
];

pub const HAS_SPARSE_RESOURCES: bool = true;

// The kinds of handle that only vkiln can import.
pub const OPAQUE_MEMORY: ExternalMemoryHandleTypeFlags = ExternalMemoryHandleTypeFlags::OPAQUE_FD;
pub const OPAQUE_FENCE: ExternalFenceHandleTypeFlags = ExternalFenceHandleTypeFlags::OPAQUE_FD;
pub const OPAQUE_SEMAPHORE: ExternalSemaphoreHandleTypeFlags = ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

// Those of the kernel's own fences, which are empty on a system that has none.
pub const SYNC_FILE_FENCE: ExternalFenceHandleTypeFlags = ExternalFenceHandleTypeFlags::SYNC_FD;
pub const SYNC_FILE_SEMAPHORE: ExternalSemaphoreHandleTypeFlags = ExternalSemaphoreHandleTypeFlags::SYNC_FD;
