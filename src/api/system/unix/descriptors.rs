//! Memory, fences and semaphores by file descriptor.
//!
//! Only the kernel's drivers can make a sync file. So exporting one waits for the signal and gives -1, which stands
//! for a sync file that is signalled.

use crate::api::devices::monitor;
use crate::api::ordering;
use crate::api::prelude::*;
use crate::os::handles::{self, OsHandle};
use crate::os::limits;
use crate::queue::FOREVER;
use crate::resource::Payload;
use vk::{ExternalFenceHandleTypeFlags as FenceHandle, ExternalSemaphoreHandleTypeFlags as SemaphoreHandle};

const SIGNALLED_FILE: i32 = -1;
const INVALID_HANDLE: vk::Result = vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;

/// Gives `import` a copy of a descriptor, because the application keeps its own unless the import succeeds.
unsafe fn import_fd<T>(fd: i32, import: impl FnOnce(OsHandle) -> Result<T>) -> Result<T> {
    if fd < 0 {
        return Err(INVALID_HANDLE);
    }
    let copy = handles::duplicate(fd).map_err(|error| {
        fault!("cannot import the file descriptor {fd}: {}", limits::cause(&error));
        INVALID_HANDLE
    })?;
    import(copy).inspect(|_| handles::close(fd))
}

/// The handle that an allocation's chain says its memory is to come from.
pub struct MemorySource(i32);

impl MemorySource {
    pub unsafe fn of(info: &vk::MemoryAllocateInfo) -> Option<MemorySource> {
        let file = find_or_default::<vk::ImportMemoryFdInfoKHR>(info.p_next);
        (!file.handle_type.is_empty()).then_some(MemorySource(file.fd))
    }

    pub unsafe fn open(self, import: impl FnOnce(OsHandle) -> Result) -> Result {
        import_fd(self.0, import)
    }
}

pub unsafe fn get_memory_fd(_: vk::Device, info: &vk::MemoryGetFdInfoKHR, out: &mut i32) -> Result {
    *out = handles::give_away(info.memory.get().export()?);
    Ok(())
}

/// Only opaque descriptors can be imported, and this command is not for those.
pub unsafe fn get_memory_fd_properties(
    _: vk::Device,
    _: vk::ExternalMemoryHandleTypeFlags,
    _fd: i32,
    _: *mut vk::MemoryFdPropertiesKHR,
) -> Result {
    Err(INVALID_HANDLE)
}

/// For a new fence or semaphore with this chain.
pub unsafe fn exportable_payload(_chain: *const c_void, value: u64) -> Result<Payload> {
    Payload::exportable(value)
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
    *out = if info.handle_type == SemaphoreHandle::SYNC_FD {
        monitor(device).wait_for_values(FOREVER, &[semaphore.begin_wait(0).ok_or(INVALID_HANDLE)?], true)?;
        SIGNALLED_FILE
    } else {
        handles::give_away(semaphore.payload().ok_or(INVALID_HANDLE)?.export()?)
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
