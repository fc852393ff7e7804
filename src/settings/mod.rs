//! The `VKILN_*` environment variables, read once. A bad value gets the default, and a complaint for the log to print.

#[allow(dead_code, reason = "flags and their help are the command's part of the table")]
mod table;

pub use table::checks::{Checks, Kind};
pub use table::suppressions::Suppressions;
pub use table::{CpuLevel, Tier, Topic};

use crate::os::sixteen::Vectors;
use crate::os::{cpu, folders, threads};
use ash::vk::PhysicalDeviceType;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;
use strum::VariantNames;
use table::{DeviceType, Seconds, Version};

/// That of most GPUs, and so the one that programs are tested with.
const DEFAULT_SUBGROUP_SIZE: u32 = 32;

impl CpuLevel {
    /// The highest level that this CPU has and a code generator uses.
    pub fn of_host() -> CpuLevel {
        match (cpu::has_avx2(), cpu::has_avx512()) {
            (true, true) => CpuLevel::Avx512,
            (true, false) => CpuLevel::Avx2,
            (false, _) => CpuLevel::Sse41,
        }
    }

    /// What the driver's own loops may use under this cap.
    pub fn vectors(self) -> Vectors {
        Vectors::widest(self >= CpuLevel::Avx2, self >= CpuLevel::Avx512)
    }

    pub fn name(self) -> &'static str {
        if self == CpuLevel::Sse41 { cpu::BASELINE } else { CpuLevel::VARIANTS[self as usize] }
    }
}

/// Which frames, submissions or calls, counted from 1.
pub type Numbers = std::ops::RangeInclusive<u64>;

pub struct Settings {
    pub threads: usize,
    pub tier: Tier,
    pub cpu: CpuLevel,
    pub log: Vec<Topic>,
    pub stats: Option<PathBuf>,
    pub capture: Option<PathBuf>,
    pub capture_frames: Option<Numbers>,
    pub capture_submissions: Option<Numbers>,
    pub report: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub coverage: Option<PathBuf>,
    /// The disk cache's directory, unless it is off.
    pub cache: Option<PathBuf>,
    pub cache_bytes: u64,
    pub timeout: Option<Duration>,
    /// Whether `checks` has any.
    pub check: bool,
    pub checks: Checks,
    pub check_modules: Option<PathBuf>,
    pub suppressions: Option<PathBuf>,
    pub junk: Option<u64>,
    pub check_file: Option<PathBuf>,
    pub deterministic: bool,
    pub subgroup_size: u32,
    pub conformance_version: [u8; 4],
    pub device_type: PhysicalDeviceType,
    pub heap_bytes: Option<u64>,
    pub fail_allocation: Option<Numbers>,
    pub lose_device: Option<Numbers>,
    pub outdate_swapchain: Option<Numbers>,
}

impl Settings {
    /// Whether the device has the queues and the memory of a discrete GPU.
    pub fn is_discrete(&self) -> bool {
        self.device_type == PhysicalDeviceType::DISCRETE_GPU
    }
}

/// A message for each variable that has a bad value.
pub fn complaints() -> impl Iterator<Item = String> {
    table::ALL.iter().filter_map(|setting| setting.checked().err()).map(|fault| format!("ignoring {fault}"))
}

fn cache_directory() -> Option<PathBuf> {
    table::CACHE_DIR.path().or_else(|| Some(folders::user_cache()?.join("routines")))
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let topics: String = table::LOG.value().unwrap_or_default();
    let checks: Checks = table::CHECK.value().unwrap_or_default();
    Settings {
        threads: table::THREADS.value().unwrap_or_else(threads::parallelism),
        tier: table::TIER.value().unwrap_or(Tier::Auto),
        cpu: table::CPU.value().unwrap_or(CpuLevel::Avx512),
        log: topics.split(',').filter_map(|topic| topic.parse().ok()).collect(),
        stats: table::STATS.path(),
        capture: table::CAPTURE.path(),
        capture_frames: table::CAPTURE_FRAMES.numbers(),
        capture_submissions: table::CAPTURE_SUBMISSIONS.numbers(),
        report: table::REPORT.path(),
        trace: table::TRACE.path(),
        coverage: table::COVERAGE.path(),
        cache: if table::CACHE.switch().unwrap_or(true) { cache_directory() } else { None },
        cache_bytes: table::CACHE_SIZE.value().unwrap_or(table::DEFAULT_CACHE_MEBIBYTES) << 20,
        timeout: table::TIMEOUT.value().map(|Seconds(limit)| limit),
        check: checks.any(),
        checks,
        check_modules: table::CHECK_MODULES.path(),
        suppressions: table::SUPPRESSIONS.path(),
        junk: table::JUNK.value(),
        check_file: table::CHECK_FILE.path(),
        deterministic: table::DETERMINISTIC.switch().unwrap_or(false),
        subgroup_size: table::SUBGROUP_SIZE.value().unwrap_or(DEFAULT_SUBGROUP_SIZE),
        conformance_version: table::CONFORMANCE_VERSION.value().map_or([0; 4], |Version(numbers)| numbers),
        device_type: match table::DEVICE_TYPE.value().unwrap_or(DeviceType::Cpu) {
            DeviceType::Cpu => PhysicalDeviceType::CPU,
            DeviceType::Integrated => PhysicalDeviceType::INTEGRATED_GPU,
            DeviceType::Discrete => PhysicalDeviceType::DISCRETE_GPU,
        },
        heap_bytes: table::HEAP_SIZE.value().map(|mebibytes: u64| mebibytes << 20),
        fail_allocation: table::FAIL_ALLOCATION.numbers(),
        lose_device: table::LOSE_DEVICE.numbers(),
        outdate_swapchain: table::OUTDATE_SWAPCHAIN.numbers(),
    }
});
