//! What the driver's threads take over from the application's, and how the application's wait.

use crate::harness::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Enough workgroups to start the workers.
fn dispatch(gpu: &Gpu) {
    Kernel::new("uint", "return i;").expect(gpu, &[0u32; 64 * 256], |_, i| i as u32);
}

fn field(thread: &Path, name: &str) -> String {
    let status = fs::read_to_string(thread.join("status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap().trim().into()
}

/// Their directories in `/proc`.
fn driver_threads() -> Vec<PathBuf> {
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
    threads.filter(|thread| field(thread, "Name").starts_with("vkiln-")).collect()
}

fn cpus(thread: &Path) -> BTreeSet<u32> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        first.parse().unwrap()..=last.parse().unwrap()
    };
    field(thread, "Cpus_allowed_list").split(',').flat_map(range).collect()
}

fn pin_this_thread() {
    // SAFETY: all zeros is an empty set, and the call is given its size.
    unsafe {
        let mut one = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&one), &one), 0);
    }
}

#[test]
fn a_pinned_thread_gets_workers_on_all_of_the_process_s_cpus() {
    let process = child(|is_pinned| {
        let all = cpus(Path::new("/proc/self"));
        let use_the_driver = || {
            if is_pinned == [1] {
                pin_this_thread();
            }
            let gpu = Gpu::unvalidated();
            dispatch(&gpu);
            assert_eq!(driver_threads().iter().flat_map(|thread| cpus(thread)).collect::<BTreeSet<_>>(), all);
        };
        std::thread::scope(|scope| _ = scope.spawn(use_the_driver));
        vec![]
    });
    let workers = |is_pinned: u8| {
        let messages = process.env("VKILN_LOG", "info").run([is_pinned]).stderr;
        messages.lines().find(|line| line.contains(" worker")).map(String::from)
    };
    assert_eq!(workers(1), workers(0));
}

#[test]
fn the_driver_s_threads_block_every_signal_but_those_of_faults() {
    let process = child(|_| {
        let blocked = |thread: &Path| u64::from_str_radix(&field(thread, "SigBlk"), 16).unwrap();
        let own = blocked(Path::new("/proc/thread-self"));
        let gpu = Gpu::unvalidated();
        dispatch(&gpu);
        assert_eq!(blocked(Path::new("/proc/thread-self")), own);
        // Until a thread runs, it has its creator's name, and the C library blocks all its signals.
        while driver_threads().iter().map(|thread| field(thread, "Name")).collect::<BTreeSet<_>>().len() < 3 {
            std::thread::yield_now();
        }
        let faults = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS];
        let blockable = (1..32).chain(libc::SIGRTMIN()..=libc::SIGRTMAX());
        for signal in blockable.filter(|&signal| signal != libc::SIGKILL && signal != libc::SIGSTOP) {
            for thread in driver_threads() {
                assert_eq!(blocked(&thread) >> (signal - 1) & 1 == 0, faults.contains(&signal), "signal {signal}");
            }
        }
        vec![]
    });
    process.env("VKILN_THREADS", "3").run("");
}

#[test]
fn a_thread_sleeps_through_submissions_that_it_does_not_wait_for() {
    let gpu = Gpu::unvalidated();
    let last = gpu.fence();
    let device = &gpu.device;
    let sleeps = || field(Path::new("/proc/thread-self"), "voluntary_ctxt_switches").parse::<u32>().unwrap();
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            let before = sleeps();
            vulkan!(device.wait_for_fences(&[last], true, PATIENCE)).unwrap();
            sleeps() - before
        });
        for _ in 0..200 {
            gpu.run(|_| {});
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
        vulkan!(gpu.queue_submit(gpu.queue, &[], last)).unwrap();
        let sleeps = waiter.join().unwrap();
        assert!(sleeps < 20, "the waiter went to sleep {sleeps} times");
    });
}
