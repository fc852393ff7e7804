//! The driver's settings as flags. Each stands for one `VKILN_*` variable.

use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Driver settings")]
pub struct Settings {
    /// Number of worker threads [VKILN_THREADS]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Code generator [VKILN_TIER]
    #[arg(long, value_parser = ["auto", "cranelift", "wide"])]
    tier: Option<String>,
    /// Highest instruction set to use [VKILN_CPU]
    #[arg(long, value_name = "LEVEL", value_parser = ["sse4.1", "avx2", "avx512"])]
    cpu: Option<String>,
    /// Messages to print, separated by commas [VKILN_LOG]
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = ["error", "info", "ir"])]
    log: Vec<String>,
    /// Write counters as JSON when a device is destroyed [VKILN_STATS]
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write presented frames as PNG files, or the colour targets of a program that never presents [VKILN_CAPTURE]
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// Frames to capture and report, like 5, 5-8 or 5-; 1-100 by default [VKILN_CAPTURE_FRAMES]
    #[arg(long, value_name = "RANGE", value_parser = range)]
    capture_frames: Option<String>,
    /// Submissions whose colour targets to capture and report [VKILN_CAPTURE_SUBMISSIONS]
    #[arg(long, value_name = "RANGE", value_parser = range)]
    capture_submissions: Option<String>,
    /// Write a page with pictures, times, compiles and findings [VKILN_REPORT]
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write a timeline that Perfetto opens [VKILN_TRACE]
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Keep compiled routines on disk [VKILN_CACHE]
    #[arg(long, value_name = "SWITCH", value_parser = ["on", "off"])]
    cache: Option<String>,
    /// Directory of the disk cache [VKILN_CACHE_DIR]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Size limit of the disk cache [VKILN_CACHE_SIZE]
    #[arg(long, value_name = "MIB")]
    cache_size: Option<u32>,
    /// Lose the device when its work takes longer than this [VKILN_TIMEOUT]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Report bugs in shaders; `run` then fails if there are any [VKILN_CHECK]
    #[arg(long)]
    check: bool,
    /// Append each finding of --check to a file, as a line of JSON [VKILN_CHECK_FILE]
    #[arg(long, value_name = "FILE")]
    check_file: Option<PathBuf>,
    /// Give the same results on every run [VKILN_DETERMINISTIC]
    #[arg(long)]
    deterministic: bool,
    /// Subgroup size that shaders see [VKILN_SUBGROUP_SIZE]
    #[arg(long, value_name = "LANES", value_parser = ["4", "8", "16", "32", "64"])]
    subgroup_size: Option<String>,
    /// Report this conformance version, for programs that hide uncertified drivers [VKILN_CONFORMANCE_VERSION]
    #[arg(long, value_name = "A.B.C.D", value_parser = version)]
    conformance_version: Option<String>,
    /// Report this kind of device, for programs that pass over a CPU, as Chromium's WebGPU does [VKILN_DEVICE_TYPE]
    #[arg(long, value_name = "TYPE", value_parser = ["cpu", "integrated", "discrete"])]
    device_type: Option<String>,
}

impl Settings {
    /// The variables for the flags that were given. Paths are absolute, since programs change directory.
    pub fn variables(&self) -> Result<Vec<(&'static str, OsString)>> {
        fn text(value: &Option<impl ToString>) -> Option<OsString> {
            value.as_ref().map(|value| value.to_string().into())
        }
        fn path(value: &Option<PathBuf>) -> Result<Option<OsString>> {
            Ok(value.as_ref().map(std::path::absolute).transpose()?.map(OsString::from))
        }
        let all = [
            ("VKILN_THREADS", text(&self.threads)),
            ("VKILN_TIER", text(&self.tier)),
            ("VKILN_CPU", text(&self.cpu)),
            ("VKILN_LOG", (!self.log.is_empty()).then(|| self.log.join(",").into())),
            ("VKILN_STATS", path(&self.stats)?),
            ("VKILN_CAPTURE", path(&self.capture)?),
            ("VKILN_CAPTURE_FRAMES", text(&self.capture_frames)),
            ("VKILN_CAPTURE_SUBMISSIONS", text(&self.capture_submissions)),
            ("VKILN_REPORT", path(&self.report)?),
            ("VKILN_TRACE", path(&self.trace)?),
            ("VKILN_CACHE", text(&self.cache)),
            ("VKILN_CACHE_DIR", path(&self.cache_dir)?),
            ("VKILN_CACHE_SIZE", text(&self.cache_size)),
            ("VKILN_TIMEOUT", text(&self.timeout)),
            ("VKILN_CHECK", self.check.then(|| "1".into())),
            ("VKILN_CHECK_FILE", path(&self.check_file)?),
            ("VKILN_DETERMINISTIC", self.deterministic.then(|| "1".into())),
            ("VKILN_SUBGROUP_SIZE", text(&self.subgroup_size)),
            ("VKILN_CONFORMANCE_VERSION", text(&self.conformance_version)),
            ("VKILN_DEVICE_TYPE", text(&self.device_type)),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0).ok_or("expected a positive number")
}

fn range(text: &str) -> Result<String, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let is_first = |first: u64| first > 0 && (last.is_empty() || last.parse().is_ok_and(|last: u64| last >= first));
    first.parse().is_ok_and(is_first).then(|| text.into()).ok_or("expected a range from 1 on, such as 5, 5-8 or 5-")
}

fn version(text: &str) -> Result<String, &'static str> {
    let valid = text.split('.').count() == 4 && text.split('.').all(|part| part.parse::<u8>().is_ok());
    valid.then(|| text.into()).ok_or("expected four numbers up to 255, such as 1.4.0.0")
}
