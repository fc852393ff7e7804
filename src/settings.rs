//! The `VKILN_*` environment variables, read once. A bad value gets a message and the default.

use ash::vk::PhysicalDeviceType;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Tier {
    Auto,
    Cranelift,
    Wide,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum CpuLevel {
    Sse41,
    /// With FMA, F16C, BMI1 and BMI2.
    Avx2,
    Avx512,
}

const CPU_LEVELS: [(&str, CpuLevel); 3] =
    [("sse4.1", CpuLevel::Sse41), ("avx2", CpuLevel::Avx2), ("avx512", CpuLevel::Avx512)];

impl CpuLevel {
    /// The highest level that this CPU has and a code generator uses.
    pub fn of_host() -> CpuLevel {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") {
                return CpuLevel::Avx2;
            }
        }
        CpuLevel::Sse41
    }

    pub fn name(self) -> &'static str {
        CPU_LEVELS[self as usize].0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Error,
    Info,
    Ir,
    Perf,
}

/// Which frames or submissions, counted from 1.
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
    /// The disk cache's directory, unless it is off.
    pub cache: Option<PathBuf>,
    pub cache_bytes: u64,
    pub timeout: Option<Duration>,
    pub check: bool,
    pub check_file: Option<PathBuf>,
    pub deterministic: bool,
    pub subgroup_size: u32,
    pub conformance_version: [u8; 4],
    pub device_type: PhysicalDeviceType,
}

const MAX_THREADS: usize = 1024;

/// A variable's value, or `None` if it is unset, empty or not among the `good` ones.
fn read<T>(name: &str, good: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(parse);
    if value.is_none() {
        crate::log::print(format_args!("ignoring {name}={text:?}: it must be {good}"));
    }
    value
}

fn find<T: Copy>(choices: &[(&str, T)], text: &str) -> Option<T> {
    choices.iter().find(|(word, _)| *word == text).map(|&(_, value)| value)
}

fn listing<T>(choices: &[(&str, T)]) -> String {
    choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ")
}

fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    read(name, &format!("one of {}", listing(choices)), |text| find(choices, text))
}

fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|text| !text.is_empty()).map(PathBuf::from)
}

fn numbers(name: &str) -> Option<Numbers> {
    read(name, "a range from 1 on, like 5, 5-8 or 5-", |text| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let range = first.parse().ok()?..=if last.is_empty() { u64::MAX } else { last.parse().ok()? };
        (*range.start() > 0 && !range.is_empty()).then_some(range)
    })
}

fn cache_directory() -> Option<PathBuf> {
    let base =
        || path("XDG_CACHE_HOME").filter(|base| base.is_absolute()).or_else(|| Some(path("HOME")?.join(".cache")));
    path("VKILN_CACHE_DIR").or_else(|| Some(base()?.join("vkiln/routines")))
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let topics = [("error", Topic::Error), ("info", Topic::Info), ("ir", Topic::Ir), ("perf", Topic::Perf)];
    let switch = [("0", false), ("1", true)];
    let device_types = [
        ("cpu", PhysicalDeviceType::CPU),
        ("integrated", PhysicalDeviceType::INTEGRATED_GPU),
        ("discrete", PhysicalDeviceType::DISCRETE_GPU),
    ];
    Settings {
        threads: read("VKILN_THREADS", &format!("a number from 1 to {MAX_THREADS}"), |text| {
            text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count))
        })
        // This follows both the affinity mask and the control group's quota.
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)),
        tier: choice("VKILN_TIER", &[("auto", Tier::Auto), ("cranelift", Tier::Cranelift), ("wide", Tier::Wide)])
            .unwrap_or(Tier::Auto),
        cpu: choice("VKILN_CPU", &CPU_LEVELS).unwrap_or(CpuLevel::Avx512),
        log: read("VKILN_LOG", &format!("a comma-separated list of {}", listing(&topics)), |text| {
            text.split(',').map(|word| find(&topics, word)).collect()
        })
        .unwrap_or_default(),
        stats: path("VKILN_STATS"),
        capture: path("VKILN_CAPTURE"),
        capture_frames: numbers("VKILN_CAPTURE_FRAMES"),
        capture_submissions: numbers("VKILN_CAPTURE_SUBMISSIONS"),
        report: path("VKILN_REPORT"),
        trace: path("VKILN_TRACE"),
        cache: cache_directory().filter(|_| choice("VKILN_CACHE", &[("on", true), ("off", false)]).unwrap_or(true)),
        cache_bytes: read("VKILN_CACHE_SIZE", "a whole number of MiB", |text| {
            text.parse::<u64>().ok()?.checked_mul(1 << 20)
        })
        .unwrap_or(256 << 20),
        timeout: read("VKILN_TIMEOUT", "a positive number of seconds", |text| {
            Duration::try_from_secs_f64(text.parse().ok().filter(|seconds| (1e-9..1e9).contains(seconds))?).ok()
        }),
        check: choice("VKILN_CHECK", &switch).unwrap_or(false),
        check_file: path("VKILN_CHECK_FILE"),
        deterministic: choice("VKILN_DETERMINISTIC", &switch).unwrap_or(false),
        subgroup_size: choice("VKILN_SUBGROUP_SIZE", &[("4", 4), ("8", 8), ("16", 16), ("32", 32), ("64", 64)])
            .unwrap_or(16),
        conformance_version: read("VKILN_CONFORMANCE_VERSION", "four numbers below 256, like 1.4.0.0", |text| {
            text.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u8>>>()?.try_into().ok()
        })
        .unwrap_or_default(),
        device_type: choice("VKILN_DEVICE_TYPE", &device_types).unwrap_or(PhysicalDeviceType::CPU),
    }
});
