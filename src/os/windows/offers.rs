//! The parts of Vulkan that depend on the system, as far as this one has them.

use ash::vk::{ExternalFenceHandleTypeFlags, ExternalMemoryHandleTypeFlags, ExternalSemaphoreHandleTypeFlags};

pub const EXTENSIONS: &[&str] = &[
    "VK_KHR_external_fence_win32",
    "VK_KHR_external_memory_win32",
    "VK_KHR_external_semaphore_win32",
    "VK_KHR_win32_surface",
];

/// `mapping` says why not.
pub const HAS_SPARSE_RESOURCES: bool = false;

pub const OPAQUE_MEMORY: ExternalMemoryHandleTypeFlags = ExternalMemoryHandleTypeFlags::OPAQUE_WIN32;
pub const OPAQUE_FENCE: ExternalFenceHandleTypeFlags = ExternalFenceHandleTypeFlags::OPAQUE_WIN32;
pub const OPAQUE_SEMAPHORE: ExternalSemaphoreHandleTypeFlags = ExternalSemaphoreHandleTypeFlags::OPAQUE_WIN32;

pub const SYNC_FILE_FENCE: ExternalFenceHandleTypeFlags = ExternalFenceHandleTypeFlags::empty();
pub const SYNC_FILE_SEMAPHORE: ExternalSemaphoreHandleTypeFlags = ExternalSemaphoreHandleTypeFlags::empty();
