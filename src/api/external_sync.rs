//! By which kinds of handle fences and semaphores can be shared. `system` has the commands that do it.

use super::prelude::*;
use crate::os::offers::{OPAQUE_FENCE, OPAQUE_SEMAPHORE, SYNC_FILE_FENCE, SYNC_FILE_SEMAPHORE};

pub unsafe fn get_physical_device_external_semaphore_properties(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalSemaphoreInfo,
    out: &mut vk::ExternalSemaphoreProperties,
) {
    use vk::ExternalSemaphoreFeatureFlags as Can;
    let types = match find_or_default::<vk::SemaphoreTypeCreateInfo>(info.p_next).semaphore_type {
        vk::SemaphoreType::TIMELINE => OPAQUE_SEMAPHORE,
        _ => OPAQUE_SEMAPHORE | SYNC_FILE_SEMAPHORE,
    };
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
    if types.intersects(info.handle_type) {
        out.external_semaphore_features = Can::IMPORTABLE | Can::EXPORTABLE;
        out.compatible_handle_types = types;
        out.export_from_imported_handle_types = types & (info.handle_type | SYNC_FILE_SEMAPHORE);
    }
}

pub unsafe fn get_physical_device_external_fence_properties(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalFenceInfo,
    out: &mut vk::ExternalFenceProperties,
) {
    use vk::ExternalFenceFeatureFlags as Can;
    let types = OPAQUE_FENCE | SYNC_FILE_FENCE;
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
    if types.intersects(info.handle_type) {
        out.external_fence_features = Can::IMPORTABLE | Can::EXPORTABLE;
        out.compatible_handle_types = types;
        out.export_from_imported_handle_types = info.handle_type | SYNC_FILE_FENCE;
    }
}
