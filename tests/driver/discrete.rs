//! The queue families and memory types of `VKILN_DEVICE_TYPE=discrete`.

use crate::harness::*;
use crate::presenter::*;
use crate::synchronization::semaphore;
use vk::{MemoryPropertyFlags as Memory, QueueFlags};

const GRAPHICS_FAMILY: u32 = 0;
const COMPUTE_FAMILY: u32 = 1;
const TRANSFER_FAMILY: u32 = 2;
const ALL_COMMANDS: [vk::PipelineStageFlags; 1] = [vk::PipelineStageFlags::ALL_COMMANDS];
/// It says that it has started, and turns until it is told to stop.
const SPINNER: &str = "layout(binding = 0) coherent volatile buffer Flags { uint stop, started; };
    void main() { started = 1; while (stop == 0) {} }";

fn discrete(body: impl FnOnce()) -> Child {
    let process = child(|_| {
        body();
        Vec::new()
    });
    process.env("VKILN_DEVICE_TYPE", "discrete")
}

fn queue(gpu: &Gpu, family: u32, index: u32) -> vk::Queue {
    vulkan!(gpu.get_device_queue(family, index))
}

fn record_for(gpu: &Gpu, family: u32, body: impl FnOnce(&Commands)) -> vk::CommandBuffer {
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
    let pool = gpu.own(vulkan!(gpu.create_command_pool(&info, None)), ash::Device::destroy_command_pool);
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    let handle = vulkan!(gpu.allocate_command_buffers(&info)).unwrap()[0];
    vulkan!(gpu.begin_command_buffer(handle, &Default::default())).unwrap();
    body(&Commands { gpu, handle });
    vulkan!(gpu.end_command_buffer(handle)).unwrap();
    handle
}

fn submit_to(gpu: &Gpu, queue: vk::Queue, info: vk::SubmitInfo) -> vk::Fence {
    let fence = gpu.fence();
    vulkan!(gpu.queue_submit(queue, &[info], fence)).unwrap();
    fence
}

fn run_on(gpu: &Gpu, family: u32, index: u32, body: impl FnOnce(&Commands)) -> vk::Fence {
    let commands = [record_for(gpu, family, body)];
    submit_to(gpu, queue(gpu, family, index), vk::SubmitInfo::default().command_buffers(&commands))
}

/// Returns when the shader is running.
fn start_spinning(gpu: &Gpu, family: u32, index: u32, flags: &Buffer<u32>) -> vk::Fence {
    let set = gpu.set(&[flags.storage()]);
    let pipeline = gpu.compute(set.layout, SPINNER);
    let fence = run_on(gpu, family, index, |commands| commands.dispatch(&pipeline, &set, [1; 3]));
    while flags.read()[1] == 0 && wait_for(gpu, fence, 1_000_000) == Err(vk::Result::TIMEOUT) {}
    fence
}

fn wait_for(gpu: &Gpu, fence: vk::Fence, nanoseconds: u64) -> ash::prelude::VkResult<()> {
    vulkan!(gpu.wait_for_fences(&[fence], true, nanoseconds))
}

#[test]
fn only_a_discrete_device_has_more_families_and_memory_types() {
    let process = child(|_| {
        let gpu = Gpu::new();
        let families = vulkan!(gpu.instance.get_physical_device_queue_family_properties(gpu.physical));
        let memory = vulkan!(gpu.instance.get_physical_device_memory_properties(gpu.physical));
        let families = families.iter().flat_map(|family| [family.queue_flags.as_raw(), family.queue_count]);
        let types = memory.memory_types_as_slice().iter();
        let types = types.flat_map(|kind| [kind.property_flags.as_raw(), kind.heap_index]);
        bytes(&Vec::from_iter(families.chain(types)))
    });
    let transfer = QueueFlags::TRANSFER | if cfg!(windows) { QueueFlags::empty() } else { QueueFlags::SPARSE_BINDING };
    let compute = transfer | QueueFlags::COMPUTE;
    let graphics = compute | QueueFlags::GRAPHICS;
    let local = Memory::DEVICE_LOCAL;
    let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
    let cached = visible | Memory::HOST_CACHED;

    let usual = [[graphics.as_raw(), 1], [(local | cached).as_raw(), 0], [(local | cached).as_raw(), 0]];
    assert_eq!(process.run("").output, bytes(&usual));
    assert_eq!(process.env("VKILN_DEVICE_TYPE", "integrated").run("").output, bytes(&usual));
    let families = [(graphics, 4), (compute, 4), (transfer, 2)].map(|(flags, count)| [flags.as_raw(), count]);
    let types = [(local, 0), (local, 0), (visible, 1), (cached, 1), (local | visible, 0)];
    let expected = [&families[..], &types.map(|(flags, heap)| [flags.as_raw(), heap])].concat();
    assert_eq!(process.env("VKILN_DEVICE_TYPE", "discrete").run("").output, bytes(&expected));
}

#[test]
fn every_queue_runs_while_all_the_others_are_busy() {
    let process = discrete(|| {
        let gpu = Gpu::new();
        let mut spinners = Vec::new();
        for family in [GRAPHICS_FAMILY, COMPUTE_FAMILY] {
            for index in 0..4 {
                let flags = gpu.buffer(&[0u32; 2]);
                spinners.push((flags, start_spinning(&gpu, family, index, &flags)));
            }
        }
        for (number, (flags, spinner)) in (0..).zip(spinners) {
            assert_eq!(wait_for(&gpu, spinner, 0), Err(vk::Result::TIMEOUT));
            let stop = |commands: &Commands| vulkan!(gpu.cmd_fill_buffer(commands.handle, flags.handle, 0, 4, 1));
            gpu.wait(run_on(&gpu, TRANSFER_FAMILY, number % 2, stop)).unwrap();
            gpu.wait(spinner).unwrap();
        }
    });
    process.run("");
}

#[test]
fn binary_semaphores_carry_data_through_unmappable_memory_from_family_to_family() {
    const WORDS: u32 = 1 << 14;
    let process = discrete(|| {
        let gpu = Gpu::new();
        let size = 4 * u64::from(WORDS);
        let families = [GRAPHICS_FAMILY, COMPUTE_FAMILY, TRANSFER_FAMILY];
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage | vk::BufferUsageFlags::STORAGE_BUFFER);
        let info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        let allocation = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(0);
        let memory = gpu.own(vulkan!(gpu.allocate_memory(&allocation, None)), ash::Device::free_memory);
        // Only its handle and its length are used.
        let mut local = gpu.buffer(&vec![0u32; WORDS as usize]);
        local.handle = gpu.own(vulkan!(gpu.create_buffer(&info, None)), ash::Device::destroy_buffer);
        vulkan!(gpu.bind_buffer_memory(local.handle, memory, 0)).unwrap();

        let source = gpu.buffer(&vec![0u32; WORDS as usize]);
        let result = gpu.buffer(&vec![0u32; WORDS as usize]);
        let set = gpu.set(&[local.storage()]);
        let triple = gpu.try_compute(set.layout, &Kernel::new("uint", "return 3 * x;").spirv(64), Default::default());
        let whole = [vk::BufferCopy::default().size(size)];
        let copy = |commands: &Commands, from: &Buffer<u32>, to: &Buffer<u32>| {
            vulkan!(gpu.cmd_copy_buffer(commands.handle, from.handle, to.handle, &whole));
            commands.barrier();
        };
        let upload = [record_for(&gpu, TRANSFER_FAMILY, |commands| copy(commands, &source, &local))];
        let compute = [record_for(&gpu, COMPUTE_FAMILY, |it| it.dispatch(&triple.unwrap(), &set, [WORDS / 64, 1, 1]))];
        let download = [record_for(&gpu, GRAPHICS_FAMILY, |commands| copy(commands, &local, &result))];

        let [gate, uploaded, computed] = [0; 3].map(|_| [semaphore(&gpu, vk::SemaphoreType::BINARY)]);
        let after =
            |semaphores| vk::SubmitInfo::default().wait_semaphores(semaphores).wait_dst_stage_mask(&ALL_COMMANDS);
        for round in 1..=3 {
            source.write(&Vec::from_iter((0..WORDS).map(|word| word + round)));
            let flags = gpu.buffer(&[0u32; 2]);
            start_spinning(&gpu, GRAPHICS_FAMILY, 1, &flags);
            submit_to(&gpu, queue(&gpu, GRAPHICS_FAMILY, 1), vk::SubmitInfo::default().signal_semaphores(&gate));
            let first = after(&gate).command_buffers(&upload).signal_semaphores(&uploaded);
            submit_to(&gpu, queue(&gpu, TRANSFER_FAMILY, 1), first);
            let second = after(&uploaded).command_buffers(&compute).signal_semaphores(&computed);
            submit_to(&gpu, queue(&gpu, COMPUTE_FAMILY, 2), second);
            let last = submit_to(&gpu, gpu.queue, after(&computed).command_buffers(&download));

            assert_eq!(
                wait_for(&gpu, last, 20_000_000),
                Err(vk::Result::TIMEOUT),
                "the shader holds up the whole chain"
            );
            flags.write(&[1]);
            vulkan!(gpu.device_wait_idle()).unwrap();
            assert!(result.read().into_iter().eq((0..WORDS).map(|word| 3 * (word + round))));
        }
    });
    process.run("");
}

#[test]
fn device_local_memory_and_queues_that_do_not_exist_are_refused_with_the_cause() {
    let process = discrete(|| {
        let gpu = Gpu::unvalidated();
        let info = vk::MemoryAllocateInfo::default().allocation_size(64);
        let memory = gpu.own(vulkan!(gpu.allocate_memory(&info, None)), ash::Device::free_memory);
        let mapped = vulkan!(gpu.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()));
        assert_eq!(mapped, Err(vk::Result::ERROR_MEMORY_MAP_FAILED));
        assert!(vulkan!(gpu.allocate_memory(&info.memory_type_index(5), None)).is_err());

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(2).queue_priorities(&[1.0; 3])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let refusal = vulkan!(gpu.instance.create_device(gpu.physical, &info, None)).err();
        assert_eq!(refusal, Some(vk::Result::ERROR_INITIALIZATION_FAILED));
    });
    let outcome = process.run("");
    outcome.expect_message(&["cannot map", "not host-visible"]);
    outcome.expect_message(&["type 5", "there are 5"]);
    outcome.expect_message(&["3 queues of family 2, which has 2"]);
}

#[test]
fn a_time_limit_on_one_queue_ends_the_waits_of_all() {
    let process = discrete(|| {
        let gpu = Gpu::unvalidated();
        let never = [semaphore(&gpu, vk::SemaphoreType::BINARY)];
        let waiting = vk::SubmitInfo::default().wait_semaphores(&never).wait_dst_stage_mask(&ALL_COMMANDS);
        let stalled = submit_to(&gpu, queue(&gpu, TRANSFER_FAMILY, 0), waiting);
        start_spinning(&gpu, COMPUTE_FAMILY, 3, &gpu.buffer(&[0u32; 2]));
        assert_eq!(gpu.wait(stalled), Err(vk::Result::ERROR_DEVICE_LOST));
        assert_eq!(vulkan!(gpu.queue_submit(gpu.queue, &[], vk::Fence::null())), Err(vk::Result::ERROR_DEVICE_LOST));
    });
    process.env("VKILN_TIMEOUT", "0.2").run("").expect_message(&["the device is lost", "VKILN_TIMEOUT"]);
}

/// What the system's own query says of a queue family.
fn presents_to_windows(gpu: &Gpu, family: u32) -> bool {
    if cfg!(windows) {
        let win32 = ash::khr::win32_surface::Instance::new(&LOADER, &gpu.instance);
        return vulkan!(win32.get_physical_device_win32_presentation_support(gpu.physical, family));
    }
    let xcb = ash::khr::xcb_surface::Instance::new(&LOADER, &gpu.instance);
    let supports = xcb.fp().get_physical_device_xcb_presentation_support_khr;
    vulkan!(supports(gpu.physical, family, std::ptr::null_mut(), 0)) == vk::TRUE
}

#[test]
fn a_compute_queue_presents_after_another_queue_and_a_transfer_queue_cannot() {
    let process = discrete(|| {
        let mut gpu = presenting_gpu();
        let surface = headless_surface(&gpu);
        let unvalidated = unvalidated_presenting_gpu();
        let supports = |family| presents_to_windows(&unvalidated, family);
        assert_eq!([0, 1, 2].map(supports), [true, true, false]);
        gpu.queue = queue(&gpu, GRAPHICS_FAMILY, 3);
        let presenter = Presenter::new(&gpu, surface, [8, 8], None);
        for frame in 1..=4 {
            let index = [presenter.paint(frame).unwrap()];
            let drawn = [semaphore(&gpu, vk::SemaphoreType::BINARY)];
            gpu.submit_with(vk::SubmitInfo::default().signal_semaphores(&drawn));
            let swapchain = [presenter.handle];
            let info = vk::PresentInfoKHR::default().swapchains(&swapchain).image_indices(&index);
            let api = ash::khr::swapchain::Device::new(&gpu.instance, &gpu);
            vulkan!(api.queue_present(queue(&gpu, COMPUTE_FAMILY, 0), &info.wait_semaphores(&drawn))).unwrap();
        }
    });
    let frames = temporary_directory();
    process.env("VKILN_CAPTURE", frames.path()).run("");
    read_png(&frames.path().join("frame-000004.png")).expect(|x, y| pattern(4, x, y));
}
