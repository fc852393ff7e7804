//! What some work costs this process.

use crate::harness::{Commands, Gpu};

/// Smaller costs are noise, and count as these: a thread's wake-ups, and two huge pages.
const LEAST: Cost = Cost { milliseconds: 2.0, mebibytes: 4.0 };

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time of all threads.
    pub milliseconds: f64,
    /// How far resident memory rose above what it was before.
    pub mebibytes: f64,
}

impl Cost {
    pub fn least(self, other: Cost) -> Cost {
        Cost { milliseconds: self.milliseconds.min(other.milliseconds), mebibytes: self.mebibytes.min(other.mebibytes) }
    }

    /// Of time, and of memory.
    pub fn growth_from(self, base: Cost) -> [f64; 2] {
        [
            self.milliseconds / base.milliseconds.max(LEAST.milliseconds),
            self.mebibytes / base.mebibytes.max(LEAST.mebibytes),
        ]
    }
}

fn cpu_milliseconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

fn peak_mebibytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("Linux reports the peak");
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

pub fn measure(work: impl FnOnce()) -> Cost {
    // Memory that the preparations freed would otherwise serve the work unseen.
    // SAFETY: it touches only free memory.
    unsafe { libc::malloc_trim(0) };
    std::fs::write("/proc/self/clear_refs", "5").expect("the peak of resident memory can be reset");
    let memory = peak_mebibytes();
    let start = cpu_milliseconds();
    work();
    let milliseconds = cpu_milliseconds() - start;
    Cost { milliseconds, mebibytes: (peak_mebibytes() - memory).max(0.0) }
}

/// The cost of recording and running `body` at `size`, after a run at size 1 has had its shaders compiled.
pub fn measure_commands(gpu: &Gpu, size: u32, body: impl Fn(&Commands, u32)) -> Cost {
    gpu.run(|commands| body(commands, 1));
    measure(|| gpu.run(|commands| body(commands, size)))
}
