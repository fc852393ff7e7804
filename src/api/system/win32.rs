//! Surfaces of Windows, and memory, fences and semaphores by handle or by name.
//!
//! All three are shared as memory, which an importer has to read and write. So a handle has those rights, whatever
//! `dwAccess` asks for. The application keeps the handles that it imports.

use crate::api::ordering;
use crate::api::prelude::*;
use crate::api::thunk::{EntryPoint, entry_points};
use crate::device::queue_families::can_present;
use crate::os::handles::{self, OsHandle};
use crate::os::window::WindowHandle;
use crate::os::{limits, shared_memory};
use crate::resource::Payload;
use crate::wsi::{Surface, Window};

const INVALID_HANDLE: vk::Result = vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;

pub static ENTRY_POINTS: &[EntryPoint] = entry_points! { passing_arguments:
    create_surface => PFN_vkCreateWin32SurfaceKHR "KHR_win32_surface";
    get_fence_handle => PFN_vkGetFenceWin32HandleKHR "KHR_external_fence_win32";
    get_memory_handle => PFN_vkGetMemoryWin32HandleKHR "KHR_external_memory_win32";
    get_memory_handle_properties => PFN_vkGetMemoryWin32HandlePropertiesKHR "KHR_external_memory_win32";
    get_presentation_support => PFN_vkGetPhysicalDeviceWin32PresentationSupportKHR "KHR_win32_surface";
    get_semaphore_handle => PFN_vkGetSemaphoreWin32HandleKHR "KHR_external_semaphore_win32";
    import_fence_handle => PFN_vkImportFenceWin32HandleKHR "KHR_external_fence_win32";
    import_semaphore_handle => PFN_vkImportSemaphoreWin32HandleKHR "KHR_external_semaphore_win32";
};

unsafe fn create_surface(
    _: vk::Instance,
    info: &vk::Win32SurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Window(Window(WindowHandle(info.hwnd))))
}

unsafe fn get_presentation_support(_: vk::PhysicalDevice, family: u32) -> vk::Bool32 {
    can_present(family).into()
}

/// The name counts if there is one.
unsafe fn open(handle: vk::HANDLE, name: vk::LPCWSTR) -> Result<OsHandle> {
    let opened = if name.is_null() { handles::duplicate(handle) } else { shared_memory::open_named(name) };
    opened.map_err(|error| {
        fault!("cannot import by {}: {}", if name.is_null() { "handle" } else { "name" }, limits::cause(&error));
        INVALID_HANDLE
    })
}

/// What the application says of the handles that it will export.
pub struct Naming {
    attributes: *const vk::SECURITY_ATTRIBUTES,
    name: vk::LPCWSTR,
}

impl Naming {
    unsafe fn create(self, size: u64, failure: vk::Result) -> Result<OsHandle> {
        shared_memory::create_named(size, self.attributes, self.name).map_err(|error| {
            fault!("cannot make {size} bytes to share under the given name: {}", limits::cause(&error));
            failure
        })
    }
}

/// The handle that an allocation's chain says its memory is to come from.
pub enum MemorySource {
    Imported { handle: vk::HANDLE, name: vk::LPCWSTR },
    New { naming: Naming, size: u64 },
}

impl MemorySource {
    pub unsafe fn of(info: &vk::MemoryAllocateInfo) -> Option<MemorySource> {
        let import = find_or_default::<vk::ImportMemoryWin32HandleInfoKHR>(info.p_next);
        if !import.handle_type.is_empty() {
            return Some(MemorySource::Imported { handle: import.handle, name: import.name });
        }
        let export = find::<vk::ExportMemoryWin32HandleInfoKHR>(info.p_next)?;
        let naming = Naming { attributes: export.p_attributes, name: export.name };
        Some(MemorySource::New { naming, size: info.allocation_size })
    }

    pub unsafe fn open(self, import: impl FnOnce(OsHandle) -> Result) -> Result {
        import(match self {
            MemorySource::Imported { handle, name } => open(handle, name)?,
            MemorySource::New { naming, size } => naming.create(size, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?,
        })
    }
}

unsafe fn get_memory_handle(_: vk::Device, info: &vk::MemoryGetWin32HandleInfoKHR, out: &mut vk::HANDLE) -> Result {
    *out = handles::give_away(info.memory.get().export()?);
    Ok(())
}

/// Only opaque handles can be imported, and this command is not for those.
unsafe fn get_memory_handle_properties(
    _: vk::Device,
    _: vk::ExternalMemoryHandleTypeFlags,
    _: vk::HANDLE,
    _: *mut vk::MemoryWin32HandlePropertiesKHR,
) -> Result {
    Err(INVALID_HANDLE)
}

/// For a new fence or semaphore with this chain.
pub unsafe fn exportable_payload(chain: *const c_void, value: u64) -> Result<Payload> {
    let naming = if let Some(export) = find::<vk::ExportFenceWin32HandleInfoKHR>(chain) {
        Naming { attributes: export.p_attributes, name: export.name }
    } else if let Some(export) = find::<vk::ExportSemaphoreWin32HandleInfoKHR>(chain) {
        Naming { attributes: export.p_attributes, name: export.name }
    } else {
        return Payload::exportable(value);
    };
    let payload = Payload::import(naming.create(Payload::BYTES, vk::Result::ERROR_OUT_OF_HOST_MEMORY)?)?;
    payload.raise(value);
    Ok(payload)
}

unsafe fn import_semaphore_handle(_: vk::Device, info: &vk::ImportSemaphoreWin32HandleInfoKHR) -> Result {
    let payload = Payload::import(open(info.handle, info.name)?)?;
    ordering::shares(info.semaphore);
    info.semaphore.get().import(payload, info.flags.contains(vk::SemaphoreImportFlags::TEMPORARY));
    Ok(())
}

unsafe fn import_fence_handle(_: vk::Device, info: &vk::ImportFenceWin32HandleInfoKHR) -> Result {
    let payload = Payload::import(open(info.handle, info.name)?)?;
    ordering::shares(info.fence);
    info.fence.get().import(payload, info.flags.contains(vk::FenceImportFlags::TEMPORARY));
    Ok(())
}

unsafe fn get_semaphore_handle(
    _: vk::Device,
    info: &vk::SemaphoreGetWin32HandleInfoKHR,
    out: &mut vk::HANDLE,
) -> Result {
    *out = handles::give_away(info.semaphore.get().payload().ok_or(INVALID_HANDLE)?.export()?);
    ordering::shares(info.semaphore);
    Ok(())
}

unsafe fn get_fence_handle(_: vk::Device, info: &vk::FenceGetWin32HandleInfoKHR, out: &mut vk::HANDLE) -> Result {
    *out = handles::give_away(info.fence.get().payload().export()?);
    ordering::shares(info.fence);
    Ok(())
}
