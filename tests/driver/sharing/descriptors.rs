//! By file descriptor.

use super::*;
use ash::khr::{external_fence_fd, external_memory_fd, external_semaphore_fd};

pub const OPAQUE_MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
pub const OPAQUE_FENCE: vk::ExternalFenceHandleTypeFlags = vk::ExternalFenceHandleTypeFlags::OPAQUE_FD;
pub const OPAQUE_SEMAPHORE: Handle = Handle::OPAQUE_FD;

pub fn pass(from: (&Gpu, vk::Semaphore), to: (&Gpu, vk::Semaphore), kind: Handle, flags: vk::SemaphoreImportFlags) {
    let [exporter, importer] = [from.0, to.0].map(|gpu| external_semaphore_fd::Device::new(&gpu.instance, gpu));
    let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(from.1).handle_type(kind);
    let fd = vulkan!(exporter.get_semaphore_fd(&info)).unwrap();
    let info = vk::ImportSemaphoreFdInfoKHR::default().semaphore(to.1).handle_type(kind).flags(flags).fd(fd);
    vulkan!(importer.import_semaphore_fd(&info)).unwrap();
}

/// Imports one fence into another, until that is reset.
pub fn lend_fence(gpu: &Gpu, from: vk::Fence, to: vk::Fence) {
    let api = external_fence_fd::Device::new(&gpu.instance, gpu);
    let fd =
        vulkan!(api.get_fence_fd(&vk::FenceGetFdInfoKHR::default().fence(from).handle_type(OPAQUE_FENCE))).unwrap();
    let info = vk::ImportFenceFdInfoKHR::default().fence(to).handle_type(OPAQUE_FENCE).fd(fd);
    vulkan!(api.import_fence_fd(&info.flags(vk::FenceImportFlags::TEMPORARY))).unwrap();
}

pub fn pass_memory(from: (&Gpu, vk::DeviceMemory), to: &Gpu) -> vk::DeviceMemory {
    let api = external_memory_fd::Device::new(&from.0.instance, from.0);
    let fd = vulkan!(api.get_memory_fd(&vk::MemoryGetFdInfoKHR::default().memory(from.1).handle_type(OPAQUE_MEMORY)));
    let mut import = vk::ImportMemoryFdInfoKHR::default().handle_type(OPAQUE_MEMORY).fd(fd.unwrap());
    vulkan!(to.allocate_memory(&allocation().push_next(&mut import), None)).unwrap()
}

#[test]
fn a_sync_file_carries_a_signal_to_another_device() {
    let (first, second) = (Gpu::new(), Gpu::new());
    let sent = semaphore(&first, SemaphoreType::BINARY, Handle::SYNC_FD);
    let received = semaphore(&second, SemaphoreType::BINARY, Handle::empty());
    let buffer = first.buffer(&[0u32; 4]);
    let fill = first.record(|commands| vulkan!(first.cmd_fill_buffer(commands.handle, buffer.handle, 0, 16, 9)));
    first.submit_with(vk::SubmitInfo::default().command_buffers(&[fill]).signal_semaphores(&[sent]));
    pass((&first, sent), (&second, received), Handle::SYNC_FD, vk::SemaphoreImportFlags::TEMPORARY);
    second.wait(wait_for(&second, received)).unwrap();
    assert_eq!(buffer.read(), [9; 4]);
}

#[test]
fn more_allocations_than_file_descriptors_are_exported_and_outlive_their_owners() {
    child(|_| {
        let gpu = Gpu::unvalidated();
        let holding = |word: u32| {
            let memory = exportable(&gpu);
            assert_eq!(swap_first_word(&gpu, memory, word), 0);
            memory
        };
        let owners: Vec<_> = (1..=600).map(holding).collect();
        let imports: Vec<_> = owners.iter().map(|&memory| pass_memory((&gpu, memory), &gpu)).collect();
        owners[..500].iter().for_each(|&memory| vulkan!(gpu.free_memory(memory, None)));
        (1000..1600).for_each(|word| _ = holding(word));
        for (word, &memory) in (1..).zip(&imports) {
            assert_eq!(swap_first_word(&gpu, memory, 7), word);
        }
        assert_eq!(swap_first_word(&gpu, owners[599], 0), 7);
        vec![]
    })
    .under(&["prlimit", "--nofile=200"])
    .run("");
}
