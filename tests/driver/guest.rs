//! The driver as a guest in someone else's process.

mod limits;
mod threads;

use crate::harness::*;
use crate::scene;
use std::fs;

fn count(directory: &str) -> usize {
    fs::read_dir(directory).unwrap().count()
}

/// A joined thread stays listed for a moment, so this waits for the count to come down.
fn expect_threads(expected: usize) {
    let settled = (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        count("/proc/self/task") == expected
    });
    assert!(settled, "{} threads, not {expected}", count("/proc/self/task"));
}

fn resident_kib() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// Loads the driver, draws, and destroys everything, which makes the loader unload it.
fn cycle() {
    Gpu::unvalidated().picture(Graphics::default(), &everywhere(GREEN)).expect(|_, _| GREEN);
}

/// Runs `body` in a fork that then calls `exit`, and gives its wait status.
fn forked(body: impl FnOnce()) -> i32 {
    let mut status = -1;
    // SAFETY: the test runner's thread waits for this one and holds no lock, and the driver allows a fork.
    unsafe {
        let process = libc::fork();
        if process == 0 {
            libc::alarm(60);
            libc::exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err().into());
        }
        assert!(process > 0);
        libc::waitpid(process, &mut status, 0);
    }
    status
}

#[test]
fn a_thousand_processes_exit_with_work_in_flight() {
    let process = child(|_| {
        let code = Kernel::new("uint", "for (uint k = 0; k < 100000; k++) x = x * x + k; return x;").spirv(64);
        // SAFETY: the library is a Vulkan driver. Holding it spares each fork the time to load it.
        let _library = unsafe { libloading::Library::new(driver_library()) }.unwrap();
        std::sync::LazyLock::force(&LOADER);
        for turn in 0..1000 {
            let status = forked(|| {
                let gpu = std::mem::ManuallyDrop::new(Gpu::unvalidated());
                let set = gpu.set(&[gpu.buffer(&[3u32; 64 * 64]).storage()]);
                let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
                gpu.submit(gpu.record(|commands| commands.dispatch(&pipeline, &set, [64, 1, 1])));
                // The exit finds the driver starting threads, compiling or running.
                std::thread::sleep(std::time::Duration::from_micros(turn % 20 * 200));
            });
            assert_eq!(status, 0, "exit {turn}");
        }
        vec![]
    });
    process.run("");
}

#[test]
fn a_fork_after_teardown_can_use_the_driver() {
    let process = child(|_| {
        cycle();
        bytes(&[forked(cycle)])
    });
    assert_eq!(process.run("").output, [0; 4]);
}

#[test]
fn a_fork_loses_a_device_that_has_worked_and_can_make_its_own() {
    let process = child(|_| {
        let draw = |gpu: &Gpu| gpu.picture(Graphics::default(), &everywhere(GREEN)).expect(|_, _| GREEN);
        let mut inherited = Some(Gpu::unvalidated());
        draw(inherited.as_ref().unwrap());
        let status = forked(|| {
            let gpu = inherited.take().unwrap();
            let fence = gpu.fence();
            assert_eq!(vulkan!(gpu.queue_submit(gpu.queue, &[], fence)), Err(vk::Result::ERROR_DEVICE_LOST));
            assert_eq!(gpu.wait(fence), Err(vk::Result::ERROR_DEVICE_LOST));
            drop(gpu);
            cycle();
        });
        draw(inherited.as_ref().unwrap());
        bytes(&[status])
    });
    let outcome = process.run("");
    assert_eq!(outcome.output, [0; 4], "{}", outcome.stderr);
    outcome.expect_message(&["device is lost", "fork"]);
}

#[test]
fn a_fork_can_use_a_device_that_has_not_worked_yet() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        bytes(&[forked(|| gpu.picture(Graphics::default(), &everywhere(GREEN)).expect(|_, _| GREEN))])
    });
    assert_eq!(process.run("").output, [0; 4]);
}

#[test]
fn memory_threads_and_descriptors_stay_flat_over_a_hundred_cycles() {
    let process = child(|_| {
        let threads = count("/proc/self/task");
        (0..20).for_each(|_| cycle());
        let (descriptors, memory) = (count("/proc/self/fd"), resident_kib());
        (0..100).for_each(|_| cycle());
        expect_threads(threads);
        assert_eq!(count("/proc/self/fd"), descriptors);
        assert!(resident_kib() < memory + 2048, "memory grew from {memory} KiB to {}", resident_kib());
        vec![]
    });
    // The C allocator would otherwise keep an arena for each thread, more of them on a larger machine.
    process.env("MALLOC_ARENA_MAX", "1").env("VKILN_CACHE", "off").run("");
}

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
        let threads = count("/proc/self/task");
        let gpu = Gpu::unvalidated();
        assert_eq!(count("/proc/self/task"), threads);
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
fn no_page_is_writable_and_executable_and_no_signal_is_caught() {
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
        fs::read("/proc/self/maps").unwrap()
    });
    let maps = String::from_utf8(process.run("").output).unwrap();
    assert!(maps.contains(" r-x"));
    assert_eq!(maps.lines().find(|line| line.contains(" rwx")), None);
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
