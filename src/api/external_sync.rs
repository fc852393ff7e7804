//! Fences and semaphores by file descriptor.
//!
//! Only the kernel's drivers can make a sync file. So exporting one waits for the signal and gives -1, which stands
//! for a sync file that is signalled.

use super::devices::monitor;
use super::memory::import_fd;
use super::ordering;
use super::prelude::*;
use crate::os::handles;
use crate::queue::FOREVER;
use crate::resource::Payload;
use vk::{ExternalFenceHandleTypeFlags as FenceHandle, ExternalSemaphoreHandleTypeFlags as SemaphoreHandle};

const SIGNALLED_FILE: i32 = -1;

pub unsafe fn get_physical_device_external_semaphore_properties(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalSemaphoreInfo,
    out: &mut vk::ExternalSemaphoreProperties,
) {
    use vk::ExternalSemaphoreFeatureFlags as Can;
    let types = match find_or_default::<vk::SemaphoreTypeCreateInfo>(info.p_next).semaphore_type {
        vk::SemaphoreType::TIMELINE => SemaphoreHandle::OPAQUE_FD,
        _ => SemaphoreHandle::OPAQUE_FD | SemaphoreHandle::SYNC_FD,
    };
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
    if types.intersects(info.handle_type) {
        out.external_semaphore_features = Can::IMPORTABLE | Can::EXPORTABLE;
        out.compatible_handle_types = types;
        out.export_from_imported_handle_types = types & (info.handle_type | SemaphoreHandle::SYNC_FD);
    }
}

pub unsafe fn get_physical_device_external_fence_properties(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalFenceInfo,
    out: &mut vk::ExternalFenceProperties,
) {
    use vk::ExternalFenceFeatureFlags as Can;
    let types = FenceHandle::OPAQUE_FD | FenceHandle::SYNC_FD;
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
    if types.intersects(info.handle_type) {
        out.external_fence_features = Can::IMPORTABLE | Can::EXPORTABLE;
        out.compatible_handle_types = types;
        out.export_from_imported_handle_types = info.handle_type | FenceHandle::SYNC_FD;
    }
}

unsafe fn import(fd: i32, is_sync_file: bool) -> Result<Payload> {
    match is_sync_file {
        true if fd == SIGNALLED_FILE => Ok(Payload::new(1)),
        true => import_fd(fd, |file| Ok(Payload::from_sync_file(file))),
        false => import_fd(fd, Payload::import),
    }
}

pub unsafe fn import_semaphore_fd(_: vk::Device, info: &vk::ImportSemaphoreFdInfoKHR) -> Result {
    let is_sync_file = info.handle_type == SemaphoreHandle::SYNC_FD;
    let is_temporary = is_sync_file || info.flags.contains(vk::SemaphoreImportFlags::TEMPORARY);
    ordering::shares(info.semaphore);
    info.semaphore.get().import(import(info.fd, is_sync_file)?, is_temporary);
    Ok(())
}

pub unsafe fn import_fence_fd(_: vk::Device, info: &vk::ImportFenceFdInfoKHR) -> Result {
    let is_sync_file = info.handle_type == FenceHandle::SYNC_FD;
    let is_temporary = is_sync_file || info.flags.contains(vk::FenceImportFlags::TEMPORARY);
    ordering::shares(info.fence);
    info.fence.get().import(import(info.fd, is_sync_file)?, is_temporary);
    Ok(())
}

pub unsafe fn get_semaphore_fd(device: vk::Device, info: &vk::SemaphoreGetFdInfoKHR, out: &mut i32) -> Result {
    let semaphore = info.semaphore.get();
    let not_exportable = vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;
    *out = if info.handle_type == SemaphoreHandle::SYNC_FD {
        monitor(device).wait_for_values(FOREVER, &[semaphore.begin_wait(0).ok_or(not_exportable)?], true)?;
        SIGNALLED_FILE
    } else {
        handles::give_away(semaphore.payload().ok_or(not_exportable)?.export()?)
    };
    ordering::shares(info.semaphore);
    Ok(())
}

pub unsafe fn get_fence_fd(device: vk::Device, info: &vk::FenceGetFdInfoKHR, out: &mut i32) -> Result {
    let fence = info.fence.get();
    *out = if info.handle_type == FenceHandle::SYNC_FD {
        monitor(device).wait_for_values(FOREVER, &[(fence.payload(), 1)], true)?;
        fence.reset();
        SIGNALLED_FILE
    } else {
        handles::give_away(fence.payload().export()?)
    };
    ordering::shares(info.fence);
    Ok(())
}
