//! Limits and policies that the host sets for the process.

use crate::harness::*;
use crate::presenter::with_file_size_limit;

#[test]
fn a_file_size_limit_fails_writes_and_does_not_end_the_process() {
    let process = child(|_| {
        let code = Kernel::new("uint", "return i;").spirv(64);
        std::sync::LazyLock::force(&LOADER);
        with_file_size_limit(8, || {
            let gpu = Gpu::unvalidated();
            let words = gpu.buffer(&[0u32; 64]);
            let set = gpu.set(&[words.storage()]);
            let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
            gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
            assert!(words.read().into_iter().eq(0..64));
        });
        vec![]
    });
    let cache = temporary_directory();
    process.env("VKILN_CACHE_DIR", cache.path()).env("VKILN_STATS", "").run("");
    for entry in cache.path().read_dir().unwrap() {
        assert_eq!(entry.unwrap().path().extension(), None, "a part of a routine is left");
    }
}

#[test]
fn a_policy_against_executable_memory_is_named_when_the_device_is_refused() {
    let process = child(|_| {
        forbid_executable_memory().unwrap();
        let instance = create_instance(&[], &[]);
        let physical = vulkan!(instance.enumerate_physical_devices()).unwrap()[0];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let refusal = vulkan!(instance.create_device(physical, &info, None)).err();
        assert_eq!(refusal, Some(vk::Result::ERROR_INITIALIZATION_FAILED));
        vec![]
    });
    process.run("").expect_message(&["policy forbids executable memory"]);
}
