//! The driver as a guest in someone else's process.

#[cfg(unix)]
mod forks;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod threads;

use crate::harness::*;
use crate::probes::*;
use crate::scene;
use std::fs;

/// A joined thread stays listed for a moment, so this waits for the count to come down.
fn expect_threads(expected: usize) {
    let settled = (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        thread_count() == expected
    });
    assert!(settled, "{} threads, not {expected}", thread_count());
}

/// Loads the driver, draws, and destroys everything, which makes the loader unload it.
fn cycle() {
    Gpu::unvalidated().picture(Graphics::default(), &everywhere(GREEN)).expect(|_, _| GREEN);
}

#[test]
fn memory_threads_and_descriptors_stay_flat_over_a_hundred_cycles() {
    let process = child(|_| {
        let threads = thread_count();
        (0..20).for_each(|_| cycle());
        let (descriptors, memory) = (handle_count(), resident_kib());
        (0..100).for_each(|_| cycle());
        expect_threads(threads);
        assert_eq!(handle_count(), descriptors);
        assert!(resident_kib() < memory + 2048, "memory grew from {memory} KiB to {}", resident_kib());
        vec![]
    });
    // The C allocator would otherwise keep an arena for each thread, more of them on a larger machine.
    process.env("MALLOC_ARENA_MAX", "1").env("VKILN_CACHE", "off").run("");
}

#[cfg(unix)]
#[test]
fn valgrind_finds_no_invalid_access_and_nothing_lost() {
    let process = child(|_| {
        (0..2).for_each(|_| cycle());
        vec![]
    });
    // This also leaves the SPIR-V on disk, so that glslang does not run under valgrind.
    process.run("");
    let suppressions = concat!("--suppressions=", env!("CARGO_MANIFEST_DIR"), "/tests/valgrind.supp");
    let options = "--error-exitcode=1 --undef-value-errors=no --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite";
    let valgrind: Vec<_> = ["valgrind", suppressions].into_iter().chain(options.split(' ')).collect();
    let outcome = process.under(&valgrind).run("");
    assert!(outcome.stderr.contains("ERROR SUMMARY: 0 errors"), "{}", outcome.stderr);
}

#[test]
fn devices_on_many_small_threads_draw_the_same_picture() {
    let usual = scene::alone(&[]);
    let spawn = |_| std::thread::Builder::new().stack_size(256 << 10).spawn(|| scene::alone(&[])).unwrap();
    for thread in [0; 4].map(spawn) {
        assert!(thread.join().unwrap() == usual);
    }
}

#[test]
fn no_thread_starts_until_work_arrives_even_beside_a_broken_driver() {
    let process = child(|_| {
        let threads = thread_count();
        let gpu = Gpu::unvalidated();
        assert_eq!(thread_count(), threads);
        gpu.picture(Graphics::default(), &everywhere(GREEN)).expect(|_, _| GREEN);
        vec![]
    });
    let directory = temporary_directory();
    let broken = directory.path().join("broken.json");
    let manifest =
        r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "./missing.so", "api_version": "1.3.0"}}"#;
    fs::write(&broken, manifest).unwrap();
    process.env("VKILN_TEST_DRIVERS", std::env::join_paths([&broken, &*MANIFEST]).unwrap()).run("");
}

#[test]
fn no_page_is_writable_and_executable() {
    let process = child(|_| {
        let count = || regions().iter().filter(|region| region.is_writable && region.is_executable).count();
        let before = (count(), generated_bytes());
        let gpu = Gpu::unvalidated();
        scene::render(&gpu, vk::PipelineCache::null());
        assert_eq!(count(), before.0);
        assert!(generated_bytes() > before.1);
        vec![]
    });
    process.run("");
}

#[cfg(unix)]
#[test]
fn no_signal_is_caught() {
    let process = child(|_| {
        // The C library takes the signals above 31 for itself when a thread starts.
        let caught = || {
            let status = fs::read_to_string("/proc/self/status").unwrap();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
            u64::from_str_radix(mask.trim(), 16).unwrap() & 0x7fff_ffff
        };
        let (before, gpu) = (caught(), Gpu::unvalidated());
        scene::render(&gpu, vk::PipelineCache::null());
        assert_eq!(caught(), before);
        vec![]
    });
    process.run("");
}

#[test]
fn a_process_exits_with_work_in_flight() {
    let process = child(|delay| {
        let code = Kernel::new("uint", "for (uint k = 0; k < 100000; k++) x = x * x + k; return x;").spirv(64);
        let gpu = std::mem::ManuallyDrop::new(Gpu::unvalidated());
        let set = gpu.set(&[gpu.buffer(&[3u32; 64 * 64]).storage()]);
        let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
        gpu.submit(gpu.record(|commands| commands.dispatch(&pipeline, &set, [64, 1, 1])));
        // The exit finds the driver starting threads, compiling or running.
        std::thread::sleep(std::time::Duration::from_millis(delay[0].into()));
        vec![1]
    });
    let directory = temporary_directory();
    for delay in [0, 1, 2, 4, 8, 16] {
        let report = directory.path().join(format!("{delay}.html"));
        assert_eq!(process.env("VKILN_REPORT", &report).run([delay]).output, [1]);
        assert!(report.is_file(), "the report is written all the same");
    }
}

/// The size of the executable mappings that have no file.
fn generated_bytes() -> usize {
    regions().iter().filter(|region| region.is_executable && !region.is_of_file).map(|region| region.bytes).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn a_profiler_hears_no_name_but_the_drivers() {
    let process = child(|_| {
        scene::render(&Gpu::unvalidated(), vk::PipelineCache::null());
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let map = fs::read(&path).unwrap();
        fs::remove_file(path).unwrap();
        map
    });
    // `perf record` sets the second variable, and `cranelift-jit` then writes to the map too.
    let map = process.env("VKILN_LOG", "perf").env("PERF_BUILDID_DIR", "").run("").output;
    let map = String::from_utf8(map).unwrap();
    assert!(map.contains(" vkiln_pixel_"), "{map}");
    assert!(map.lines().all(|line| line.contains(" vkiln_")), "{map}");
}

#[test]
fn small_routines_share_pages_which_end_with_their_device() {
    const PIPELINES: u32 = 1000;
    let process = child(|_| {
        let before = generated_bytes();
        let gpu = Gpu::unvalidated();
        let words = gpu.buffer(&[0u32; 64]);
        let set = gpu.set(&[words.storage()]);
        let kernel = Kernel::new("uint", "return x + amount;");
        let code = kernel.declare("layout(constant_id = 0) const uint amount = 0;").spirv(64);
        let adding = |amount| {
            gpu.try_compute(set.layout, &code, ComputeOptions { constants: &[amount], ..Default::default() }).unwrap()
        };
        let pipelines: Vec<_> = (1..=PIPELINES).map(adding).collect();
        // The second round runs the routines where they have been moved to.
        for _ in 0..2 {
            gpu.run(|commands| pipelines.iter().for_each(|pipeline| commands.dispatch(pipeline, &set, [1; 3])));
        }
        assert_eq!(words.read(), [PIPELINES * (PIPELINES + 1); 64]);
        assert!(
            generated_bytes() - before < PIPELINES as usize * page_bytes() * 3 / 4,
            "{} bytes of code",
            generated_bytes()
        );
        drop(gpu);
        assert_eq!(generated_bytes(), before);
        vec![]
    });
    assert_eq!(process.env("VKILN_CACHE", "off").run("").compiled(), u64::from(PIPELINES));
}

#[test]
fn a_shader_that_nests_nearly_to_the_limit_is_checked_on_a_small_stack() {
    let nested: String = (0..250).map(|level| format!("if (x > {level}) {{ x += i; ")).collect();
    let code = Kernel::new("uint", &(nested + &"}".repeat(250) + "return x;")).spirv(64);
    let gpu = Gpu::unvalidated();
    let data = gpu.buffer(&[1u32; 64]);
    let set = gpu.set(&[data.storage()]);
    let module = gpu.own(
        vulkan!(gpu.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)),
        ash::Device::destroy_shader_module,
    );
    let (device, layout) = (gpu.device.clone(), set.layout);
    let create = move || {
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.pipeline);
        vulkan!(device.create_compute_pipelines(Default::default(), &[info], None)).unwrap()[0]
    };
    let handle = std::thread::Builder::new().stack_size(64 << 10).spawn(create).unwrap().join().unwrap();
    let pipeline = Pipeline {
        handle: gpu.own(Ok(handle), ash::Device::destroy_pipeline),
        bind_point: vk::PipelineBindPoint::COMPUTE,
        layout,
    };
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    assert!(data.read().into_iter().eq((0..64).map(|i| 1 + 250 * i)));
}

#[test]
fn a_destroyed_device_keeps_the_loader_s_table_for_other_threads_that_look_up_theirs() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = vulkan!(gpu.instance.create_device(gpu.physical, &info, None)).unwrap();
        let first_word = std::ptr::with_exposed_provenance::<usize>(vk::Handle::as_raw(device.handle()) as usize);
        // SAFETY: the handle points to the loader's word, whose memory stays until something else is destroyed.
        let table = || unsafe { first_word.read_volatile() };
        let before = table();
        vulkan!(device.destroy_device(None));
        assert_eq!(table(), before);
        vec![]
    });
    process.run("");
}
