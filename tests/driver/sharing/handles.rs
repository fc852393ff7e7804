//! By the handles of Windows, and by name.

use super::*;
use ash::khr::{external_fence_win32, external_memory_win32, external_semaphore_win32};
use ash::prelude::VkResult;
use std::os::windows::io::AsRawHandle;
use windows_sys::Win32::Foundation::CloseHandle;

pub const OPAQUE_MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32;
pub const OPAQUE_FENCE: vk::ExternalFenceHandleTypeFlags = vk::ExternalFenceHandleTypeFlags::OPAQUE_WIN32;
pub const OPAQUE_SEMAPHORE: Handle = Handle::OPAQUE_WIN32;

/// An imported handle is still the application's.
fn close(handle: vk::HANDLE) {
    // SAFETY: the caller owns the handle.
    assert_ne!(unsafe { CloseHandle(std::ptr::without_provenance_mut(handle as usize)) }, 0);
}

pub fn pass(from: (&Gpu, vk::Semaphore), to: (&Gpu, vk::Semaphore), kind: Handle, flags: vk::SemaphoreImportFlags) {
    let [exporter, importer] = [from.0, to.0].map(|gpu| external_semaphore_win32::Device::new(&gpu.instance, gpu));
    let info = vk::SemaphoreGetWin32HandleInfoKHR::default().semaphore(from.1).handle_type(kind);
    let handle = vulkan!(exporter.get_semaphore_win32_handle(&info)).unwrap();
    let info = vk::ImportSemaphoreWin32HandleInfoKHR::default().semaphore(to.1).handle_type(kind).flags(flags);
    vulkan!(importer.import_semaphore_win32_handle(&info.handle(handle))).unwrap();
    close(handle);
}

/// Imports one fence into another, until that is reset.
pub fn lend_fence(gpu: &Gpu, from: vk::Fence, to: vk::Fence) {
    let api = external_fence_win32::Device::new(&gpu.instance, gpu);
    let info = vk::FenceGetWin32HandleInfoKHR::default().fence(from).handle_type(OPAQUE_FENCE);
    let handle = vulkan!(api.get_fence_win32_handle(&info)).unwrap();
    let info = vk::ImportFenceWin32HandleInfoKHR::default().fence(to).handle_type(OPAQUE_FENCE).handle(handle);
    vulkan!(api.import_fence_win32_handle(&info.flags(vk::FenceImportFlags::TEMPORARY))).unwrap();
    close(handle);
}

fn import(gpu: &Gpu, bytes: u64, source: vk::ImportMemoryWin32HandleInfoKHR) -> VkResult<vk::DeviceMemory> {
    let mut source = source.handle_type(OPAQUE_MEMORY);
    vulkan!(gpu.allocate_memory(&allocation().allocation_size(bytes).push_next(&mut source), None))
}

fn export(gpu: &Gpu, memory: vk::DeviceMemory) -> vk::HANDLE {
    let info = vk::MemoryGetWin32HandleInfoKHR::default().memory(memory).handle_type(OPAQUE_MEMORY);
    vulkan!(external_memory_win32::Device::new(&gpu.instance, gpu).get_memory_win32_handle(&info)).unwrap()
}

pub fn pass_memory(from: (&Gpu, vk::DeviceMemory), to: &Gpu) -> vk::DeviceMemory {
    let handle = export(from.0, from.1);
    let memory = import(to, BYTES, vk::ImportMemoryWin32HandleInfoKHR::default().handle(handle)).unwrap();
    close(handle);
    memory
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

#[test]
fn another_process_finds_memory_and_a_timeline_by_their_names() {
    let names = |prefix: &str| ["memory", "timeline"].map(|kind| wide(&format!("{prefix}-{kind}")));
    let process = child(|prefix| {
        let [memory_name, timeline_name] = names(str::from_utf8(prefix).unwrap());
        let gpu = Gpu::new();
        let memory = import(&gpu, BYTES, vk::ImportMemoryWin32HandleInfoKHR::default().name(memory_name.as_ptr()));
        assert_eq!(swap_first_word(&gpu, gpu.own(memory, ash::Device::free_memory), 2), 1);
        let timeline = semaphore(&gpu, SemaphoreType::TIMELINE, Handle::empty());
        let info = vk::ImportSemaphoreWin32HandleInfoKHR::default().semaphore(timeline).handle_type(OPAQUE_SEMAPHORE);
        let api = external_semaphore_win32::Device::new(&gpu.instance, &gpu);
        vulkan!(api.import_semaphore_win32_handle(&info.name(timeline_name.as_ptr()))).unwrap();
        assert_eq!(vulkan!(gpu.get_semaphore_counter_value(timeline)), Ok(3));
        raise(&gpu, timeline, 4);
        vec![]
    });
    let prefix = format!("vkiln-test-{}", std::process::id());
    let [memory_name, timeline_name] = names(&prefix);
    let gpu = Gpu::new();
    let allocate = || {
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_MEMORY);
        let mut naming = vk::ExportMemoryWin32HandleInfoKHR::default().name(memory_name.as_ptr());
        vulkan!(gpu.allocate_memory(&allocation().push_next(&mut export).push_next(&mut naming), None))
    };
    let memory = gpu.own(allocate(), ash::Device::free_memory);
    assert_eq!(allocate(), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY), "the name is taken");
    swap_first_word(&gpu, memory, 1);
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(SemaphoreType::TIMELINE).initial_value(3);
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(OPAQUE_SEMAPHORE);
    let mut naming = vk::ExportSemaphoreWin32HandleInfoKHR::default().name(timeline_name.as_ptr());
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind).push_next(&mut export).push_next(&mut naming);
    let timeline = gpu.own(vulkan!(gpu.create_semaphore(&info, None)), ash::Device::destroy_semaphore);

    process.run(prefix);
    assert_eq!(swap_first_word(&gpu, memory, 0), 2);
    assert_eq!(vulkan!(gpu.get_semaphore_counter_value(timeline)), Ok(4));
}

#[test]
fn what_is_not_such_memory_is_refused() {
    let gpu = Gpu::unvalidated();
    let source = vk::ImportMemoryWin32HandleInfoKHR::default();
    let refused = Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
    let file = tempfile::tempfile().unwrap();
    assert_eq!(import(&gpu, BYTES, source), refused);
    assert_eq!(import(&gpu, BYTES, source.handle(file.as_raw_handle().addr() as vk::HANDLE)), refused);
    assert_eq!(import(&gpu, BYTES, source.name(wide("vkiln-test-nobody's").as_ptr())), refused);
    let small = export(&gpu, gpu.own(Ok(exportable(&gpu)), ash::Device::free_memory));
    assert_eq!(import(&gpu, 1 << 20, source.handle(small)), refused);
    close(small);
}
