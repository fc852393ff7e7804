//! Every setting: its variable, its flag, its help and the values that it takes.
//!
//! The library and the command both compile this file, so a flag and its variable cannot disagree. A value is first
//! *tidied*: white space around it goes, and unless it is a path it is put in lower case.

use crate::os;
#[path = "checks.rs"]
pub mod checks;
#[path = "suppressions.rs"]
pub mod suppressions;

use checks::{Checks, Kind};
use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;
use strum::VariantNames;

pub const PREFIX: &str = "VKILN_";
pub const DEFAULT_CACHE_MEBIBYTES: u64 = 256;

const MAX_THREADS: u64 = 1024;
/// Any more would not fit in 64 bits as bytes.
const MAX_MEBIBYTES: u64 = u64::MAX >> 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Auto,
    Cranelift,
    Wide,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum CpuLevel {
    /// The lowest, and so on AArch64 the only one, where it stands for NEON.
    #[strum(serialize = "sse4.1")]
    Sse41,
    /// With FMA, F16C, BMI1 and BMI2.
    Avx2,
    Avx512,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    Error,
    Info,
    Ir,
    Asm,
    Perf,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum DeviceType {
    Cpu,
    Integrated,
    Discrete,
}

pub struct Switch(pub bool);

impl FromStr for Switch {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text {
            "1" | "on" | "true" | "yes" => Ok(Switch(true)),
            "0" | "off" | "false" | "no" => Ok(Switch(false)),
            _ => Err(()),
        }
    }
}

pub struct Seconds(pub Duration);

impl FromStr for Seconds {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let seconds: f64 = text.parse().or(Err(()))?;
        if (1e-9..1e9).contains(&seconds) { Ok(Seconds(Duration::from_secs_f64(seconds))) } else { Err(()) }
    }
}

/// Which frames, submissions or calls, counted from 1.
pub struct Range(pub RangeInclusive<u64>);

impl FromStr for Range {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let first = first.trim().parse().or(Err(()))?;
        let last = if last.is_empty() { u64::MAX } else { last.trim().parse().or(Err(()))? };
        if (1..=last).contains(&first) { Ok(Range(first..=last)) } else { Err(()) }
    }
}

pub struct Version(pub [u8; 4]);

impl FromStr for Version {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let numbers: Result<Vec<u8>, _> = text.split('.').map(str::parse).collect();
        numbers.or(Err(()))?.try_into().map(Version).or(Err(()))
    }
}

/// The values that a setting takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A switch that is off by default. Its flag takes no value.
    Flag,
    Switch,
    Word(&'static [&'static str]),
    /// Any of the words, with commas between them.
    Words(&'static [&'static str]),
    /// A list of kinds of finding. Its flag may stand alone, for `default`.
    Checks,
    Seed,
    Threads,
    Mebibytes,
    Seconds,
    Range,
    Version,
    File,
    Directory,
}

impl Form {
    pub fn is_path(self) -> bool {
        matches!(self, Form::File | Form::Directory)
    }

    /// The tidy form of a value, or else what was expected.
    pub fn tidy(self, typed: &OsStr) -> Result<OsString, String> {
        let trimmed = os::text::from_bytes(typed.as_encoded_bytes().trim_ascii());
        if self.is_path() && !trimmed.is_empty() {
            return Ok(trimmed);
        }
        let mut text = trimmed.to_string_lossy().trim().to_lowercase();
        if let Form::Words(_) | Form::Checks = self {
            text = text.split(',').map(str::trim).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(",");
        }
        if self.accepts(&text) { Ok(text.into()) } else { Err(self.expectation()) }
    }

    fn accepts(self, text: &str) -> bool {
        match self {
            Form::Flag | Form::Switch => text.parse::<Switch>().is_ok(),
            Form::Word(words) => words.contains(&text),
            Form::Words(words) => text.split(',').all(|word| words.contains(&word)),
            Form::Checks => text.parse::<Checks>().is_ok(),
            Form::Seed => text.parse::<u64>().is_ok(),
            Form::Threads => text.parse().is_ok_and(|count| (1..=MAX_THREADS).contains(&count)),
            Form::Mebibytes => text.parse().is_ok_and(|size: u64| size <= MAX_MEBIBYTES),
            Form::Seconds => text.parse::<Seconds>().is_ok(),
            Form::Range => text.parse::<Range>().is_ok(),
            Form::Version => text.parse::<Version>().is_ok(),
            Form::File | Form::Directory => !text.is_empty(),
        }
    }

    fn expectation(self) -> String {
        match self {
            Form::Flag | Form::Switch => "on or off, or 1 or 0".into(),
            Form::Word(words) => format!("one of {}", words.join(", ")),
            Form::Words(words) => format!("a comma-separated list of {}", words.join(", ")),
            Form::Checks => format!("1, 0, or a comma-separated list of all, default, {}", Kind::names()),
            Form::Seed => "a whole number below 2^64".into(),
            Form::Threads => format!("a number from 1 to {MAX_THREADS}"),
            Form::Mebibytes => "a whole number of MiB".into(),
            Form::Seconds => "a positive number of seconds".into(),
            Form::Range => "a range from 1 on, like 5, 5-8 or 5-".into(),
            Form::Version => "four numbers below 256, like 1.4.0.0".into(),
            Form::File | Form::Directory => "a path".into(),
        }
    }
}

pub struct Setting {
    pub variable: &'static str,
    pub flag: &'static str,
    pub form: Form,
    pub help: &'static str,
}

impl Setting {
    /// The variable's tidy value, or nothing if it is unset or blank. The error says what is wrong with it.
    pub fn checked(&self) -> Result<Option<OsString>, String> {
        let typed = std::env::var_os(self.variable).unwrap_or_default();
        if typed.as_encoded_bytes().trim_ascii().is_empty() {
            return Ok(None);
        }
        let complain = |expected| format!("{}={typed:?}: it must be {expected}", self.variable);
        self.form.tidy(&typed).map(Some).map_err(complain)
    }

    /// A bad value counts as none, here and below.
    pub fn path(&self) -> Option<PathBuf> {
        self.checked().ok()?.map(PathBuf::from)
    }

    pub fn value<T: FromStr>(&self) -> Option<T> {
        self.checked().ok()??.to_str()?.parse().ok()
    }

    pub fn numbers(&self) -> Option<RangeInclusive<u64>> {
        self.value().map(|Range(numbers)| numbers)
    }

    pub fn switch(&self) -> Option<bool> {
        self.value().map(|Switch(is_on)| is_on)
    }
}

/// Makes a constant of each row, named as its variable is, and lists them all in `ALL`.
macro_rules! settings {
    ($($name:ident, $flag:literal, $form:expr, $help:literal;)*) => {
        $(pub const $name: Setting =
            Setting { variable: concat!("VKILN_", stringify!($name)), flag: $flag, form: $form, help: $help };)*
        pub const ALL: &[Setting] = &[$($name),*];
    };
}

settings! {
    THREADS, "threads", Form::Threads, "Number of worker threads";
    TIER, "tier", Form::Word(Tier::VARIANTS), "Code generator";
    CPU, "cpu", Form::Word(CpuLevel::VARIANTS), "Highest instruction set to use";
    LOG, "log", Form::Words(Topic::VARIANTS), "Messages to print, separated by commas";
    STATS, "stats", Form::File, "Write counters as JSON when a device is destroyed";
    CAPTURE, "capture", Form::Directory,
        "Write presented frames as PNG files, or the colour targets of a program that never presents";
    CAPTURE_FRAMES, "capture-frames", Form::Range, "Frames to capture and report, like 5, 5-8 or 5-; 1-100 by default";
    CAPTURE_SUBMISSIONS, "capture-submissions", Form::Range, "Submissions whose targets to capture and report";
    REPORT, "report", Form::File, "Write an HTML page with errors, findings, pictures and times";
    TRACE, "trace", Form::File, "Write a JSON timeline that Perfetto opens";
    COVERAGE, "coverage", Form::File, "Count the lines and branches of shaders with debug information, in lcov's format";
    CACHE, "cache", Form::Switch, "Keep compiled routines on disk";
    CACHE_DIR, "cache-dir", Form::Directory, "Directory of the disk cache";
    CACHE_SIZE, "cache-size", Form::Mebibytes, "Size limit of the disk cache";
    TIMEOUT, "timeout", Form::Seconds, "Lose the device when its work takes longer than this";
    CHECK, "check", Form::Checks,
        "Report bugs: the default kinds, `all`, or a list of kinds with commas; `run` then fails if there are any";
    CHECK_FILE, "check-file", Form::File, "Append each finding of --check to a file, as a line of JSON";
    CHECK_MODULES, "check-modules", Form::Directory, "Save the SPIR-V of each module that --check finds a bug in";
    SUPPRESSIONS, "suppressions", Form::File, "Leave out the findings that this file lists";
    JUNK, "junk", Form::Seed, "Fill memory whose contents are undefined with junk that follows from this seed";
    DETERMINISTIC, "deterministic", Form::Flag, "Give the same results on every run";
    SUBGROUP_SIZE, "subgroup-size", Form::Word(&["4", "8", "16", "32", "64"]), "Subgroup size that shaders see";
    CONFORMANCE_VERSION, "conformance-version", Form::Version,
        "Report this conformance version, for programs that hide uncertified drivers";
    DEVICE_TYPE, "device-type", Form::Word(DeviceType::VARIANTS),
        "Report this kind of device, for programs that pass over a CPU; discrete has a GPU's queues and memory types";
    HEAP_SIZE, "heap-size", Form::Mebibytes, "Cap the heap of device-local memory";
    FAIL_ALLOCATION, "fail-allocation", Form::Range, "Calls of vkAllocateMemory that fail, like 5, 5-8 or 5-";
    LOSE_DEVICE, "lose-device", Form::Range, "Calls of vkQueueSubmit that lose the device";
    OUTDATE_SWAPCHAIN, "outdate-swapchain", Form::Range, "Presented frames that put their swapchain out of date";
}
