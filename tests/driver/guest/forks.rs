//! The driver in a process that forks.

use super::cycle;
use crate::harness::*;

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
