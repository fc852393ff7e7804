//! Faults on demand, and what `VK_EXT_device_fault` says after one.

use crate::harness::*;
use crate::presenter::*;
use ash::ext;
use ash::prelude::VkResult;

const MIB: u64 = 1 << 20;
const EXHAUSTED: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;

fn allocate(gpu: &Gpu, memory_type: u32, size: u64) -> VkResult<()> {
    let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(memory_type);
    gpu.own(Ok(vulkan!(gpu.allocate_memory(&info, None))?), ash::Device::free_memory);
    Ok(())
}

#[derive(Debug, PartialEq)]
struct Heap {
    size: u64,
    budget: u64,
    usage: u64,
}

fn heap(gpu: &Gpu, index: usize) -> Heap {
    let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budgets);
    vulkan!(gpu.instance.get_physical_device_memory_properties2(gpu.physical, &mut properties));
    let size = properties.memory_properties.memory_heaps[index].size;
    Heap { size, budget: budgets.heap_budget[index], usage: budgets.heap_usage[index] }
}

/// The description of the fault, and then those of the vendor's entries.
fn fault_descriptions(gpu: &Gpu) -> Vec<String> {
    let get = ext::device_fault::Device::new(&gpu.instance, gpu).fp().get_device_fault_info_ext;
    let mut counts = vk::DeviceFaultCountsEXT::default();
    vulkan!(get(gpu.handle(), &mut counts, std::ptr::null_mut())).result().unwrap();
    assert_eq!((counts.address_info_count, counts.vendor_binary_size), (0, 0));
    let mut entries = vec![vk::DeviceFaultVendorInfoEXT::default(); counts.vendor_info_count as usize];
    let mut info = vk::DeviceFaultInfoEXT { p_vendor_infos: entries.as_mut_ptr(), ..Default::default() };
    vulkan!(get(gpu.handle(), &mut counts, &mut info)).result().unwrap();
    let all = [info.description_as_c_str()].into_iter().chain(entries.iter().map(|it| it.description_as_c_str()));
    all.map(|text| text.unwrap().to_str().unwrap().into()).collect()
}

#[test]
fn the_chosen_allocations_fail_and_no_others() {
    let process = child(|_| {
        let gpu = Gpu::new();
        let results = [0; 5].map(|_| allocate(&gpu, 0, 100));
        assert!(results.iter().all(|result| [Ok(()), Err(EXHAUSTED)].contains(result)));
        results.map(|result| u8::from(result.is_err())).to_vec()
    });
    let undisturbed = process.run("");
    assert_eq!((&undisturbed.output[..], undisturbed.stat("allocations")), (&[0; 5][..], 5));
    for (chosen, failures) in [("3", [0, 0, 1, 0, 0]), (" 2 - 3\r", [0, 1, 1, 0, 0]), ("3-", [0, 0, 1, 1, 1])] {
        let outcome = process.env("VKILN_FAIL_ALLOCATION", chosen).run("");
        assert_eq!(outcome.output, failures, "{chosen}");
        outcome.expect_message(&["VKILN_FAIL_ALLOCATION", "allocation 3, of 100 bytes"]);
    }
    let mistyped = process.env("VKILN_FAIL_ALLOCATION", "0").run("");
    assert_eq!(mistyped.output, [0; 5]);
    mistyped.expect_message(&["ignoring VKILN_FAIL_ALLOCATION", "from 1 on"]);
}

#[test]
fn a_capped_heap_fills_up_and_has_room_again_after_a_free() {
    let process = child(|_| {
        let gpu = Gpu::new();
        gpu.scope(|| {
            assert_eq!([5, 4, 3].map(|size| allocate(&gpu, 0, size * MIB)), [Ok(()), Err(EXHAUSTED), Ok(())]);
            assert_eq!(heap(&gpu, 0), Heap { size: 8 * MIB, budget: 8 * MIB, usage: 8 * MIB });
            assert_eq!(allocate(&gpu, 1, 1), Err(EXHAUSTED));
        });
        assert_eq!(heap(&gpu, 0).usage, 0);
        gpu.picture(Graphics::default(), &everywhere(RED)).expect(|_, _| RED);
        Vec::new()
    });
    process.env("VKILN_HEAP_SIZE", "8").run("").expect_message(&["cannot allocate 4194304 bytes", "VKILN_HEAP_SIZE"]);
}

#[test]
fn a_discrete_device_with_a_full_heap_still_has_the_hosts() {
    let process = child(|_| {
        let gpu = Gpu::new();
        let results = [0, 4, 2, 3].map(|memory_type| allocate(&gpu, memory_type, 6 * MIB));
        assert_eq!(results, [Ok(()), Err(EXHAUSTED), Ok(()), Ok(())]);
        assert_eq!([heap(&gpu, 0).usage, heap(&gpu, 1).usage], [6 * MIB, 12 * MIB]);
        Vec::new()
    });
    process.env("VKILN_HEAP_SIZE", "8").env("VKILN_DEVICE_TYPE", "discrete").run("");
}

#[test]
fn the_chosen_submit_loses_the_device_after_earlier_work_and_a_new_device_works() {
    let process = child(|_| {
        let gpu = Gpu::new();
        let buffer = gpu.buffer(&[0u32; 4]);
        let fill = |word: u32| {
            let offset = 4 * u64::from(word);
            let commands = [gpu.record(|it| vulkan!(gpu.cmd_fill_buffer(it.handle, buffer.handle, offset, 4, 7)))];
            let info = vk::SubmitInfo::default().command_buffers(&commands);
            vulkan!(gpu.queue_submit(gpu.queue, &[info], vk::Fence::null()))
        };
        assert_eq!([0, 1, 2, 3].map(fill), [Ok(()), Ok(()), Err(LOST), Err(LOST)]);
        assert_eq!(vulkan!(gpu.device_wait_idle()), Err(LOST));
        assert_eq!(buffer.read(), [7, 7, 0, 0]);
        assert_eq!(fault_descriptions(&gpu), ["VKILN_LOSE_DEVICE chose submit 3"]);
        drop(gpu);
        Gpu::new().picture(Graphics::default(), &everywhere(RED)).expect(|_, _| RED);
        Vec::new()
    });
    for device_type in ["cpu", "discrete"] {
        let outcome = process.env("VKILN_LOSE_DEVICE", "3").env("VKILN_DEVICE_TYPE", device_type).run("");
        outcome.expect_message(&["the device is lost", "VKILN_LOSE_DEVICE", "submit 3"]);
    }
}

#[test]
fn the_device_is_lost_on_demand_while_its_queue_waits_for_the_host() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let event = gpu.own(vulkan!(gpu.create_event(&Default::default(), None)), ash::Device::destroy_event);
        let wait = gpu.record(|it| vulkan!(gpu.cmd_wait_events2(it.handle, &[event], &[Default::default()])));
        let stalled = gpu.submit(wait);
        assert_eq!(vulkan!(gpu.queue_submit2(gpu.queue, &[], vk::Fence::null())), Err(LOST));
        assert_eq!(gpu.wait(stalled), Err(LOST));
        Vec::new()
    });
    process.env("VKILN_LOSE_DEVICE", "2").run("");
}

#[test]
fn the_fault_of_an_endless_shader_names_the_limit_and_the_shader() {
    let process = child(|_| {
        let gpu = Gpu::debugged();
        let set = gpu.set(&[gpu.buffer(&[0u32]).storage()]);
        let source = "layout(binding = 0) coherent buffer Flag { uint stop; }; void main() { while (stop == 0) {} }";
        let pipeline = gpu.compute(set.layout, source);
        let commands = gpu.record(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
        assert_eq!(gpu.wait(gpu.submit(commands)), Err(LOST));
        let descriptions = fault_descriptions(&gpu);
        assert_eq!(descriptions[0], "a submission ran for longer than VKILN_TIMEOUT (1 s)");
        assert!(descriptions.len() == 2 && descriptions[1].contains("GLCompute"), "{descriptions:?}");
        Vec::new()
    });
    process.env("VKILN_TIMEOUT", "1").run("");
}

#[test]
fn the_chosen_frame_puts_its_swapchain_out_of_date_and_a_new_one_works() {
    const OUT_OF_DATE: vk::Result = vk::Result::ERROR_OUT_OF_DATE_KHR;
    let process = child(|_| {
        let gpu = presenting_gpu();
        let surface = headless_surface(&gpu);
        let first = Presenter::new(&gpu, surface, [8, 8], None);
        assert_eq!([1, 2, 3].map(|frame| first.show(frame)), [Ok(()), Ok(()), Err(OUT_OF_DATE)]);
        assert_eq!(first.acquire(0), Err(OUT_OF_DATE));
        let second = Presenter::new(&gpu, surface, [8, 8], Some(&first));
        assert_eq!([4, 5].map(|frame| second.show(frame)), [Ok(()); 2]);
        Vec::new()
    });
    let outcome = process.env("VKILN_OUTDATE_SWAPCHAIN", "3").run("");
    outcome.expect_message(&["VKILN_OUTDATE_SWAPCHAIN", "frame 3"]);
    assert_eq!(outcome.stat("presents"), 5);
}
