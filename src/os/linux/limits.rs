//! The host's limits on memory, mappings and files, and which of them made a call fail.

use super::files::kernel_text;
use rustix::io::Errno;
use rustix::param::page_size;
use rustix::process::{Resource, getrlimit};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::LazyLock;

/// What else `usable_memory` heeds, for messages.
pub const GROUP_MEMORY_LIMIT: &str = "the control group's memory.max";
const UNLIMITED: u64 = u64::MAX;

/// The machine's memory or the control group's limit, whichever is less.
pub fn usable_memory() -> u64 {
    // SAFETY: `sysconf` only reads.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_size() as u64;
    let groups = kernel_text("/proc/self/cgroup").unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or("");
    let root = Path::new("/sys/fs/cgroup");
    let of_version_2 = Path::new(own_group).ancestors().map(|group| root.join(group).join("memory.max"));
    let of_version_1 = root.join("memory/memory.limit_in_bytes");
    let limits = of_version_2.chain([of_version_1]).filter_map(|file| number_in(&file));
    limits.fold(physical, u64::min)
}

fn number_in<T: std::str::FromStr>(file: &Path) -> Option<T> {
    kernel_text(file)?.trim().parse().ok()
}

/// How many mappings the kernel allows a process.
pub static MAX_MAPPINGS: LazyLock<usize> = LazyLock::new(|| {
    const USUAL: usize = 65530;
    number_in(Path::new("/proc/sys/vm/max_map_count")).unwrap_or(USUAL)
});

fn limit(resource: Resource) -> u64 {
    getrlimit(resource).current.unwrap_or(UNLIMITED)
}

pub fn largest_file() -> u64 {
    limit(Resource::Fsize)
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
}

fn is_out_of_mappings() -> bool {
    /// The kernel refuses a call that might need up to this many more.
    const MARGIN: usize = 16;
    let count = File::open("/proc/self/maps").map_or(0, |maps| BufReader::new(maps).split(b'\n').count());
    count + MARGIN >= *MAX_MAPPINGS
}

/// Says why a call for memory or a handle failed, naming the host's limit if one is the cause.
pub fn cause(error: &io::Error) -> String {
    match Errno::from_io_error(error) {
        Some(Errno::MFILE) => {
            format!("the process may have only {} open files (RLIMIT_NOFILE, ulimit -n)", limit(Resource::Nofile))
        }
        Some(Errno::NFILE) => "the system has too many open files (fs.file-max)".into(),
        Some(Errno::FBIG) => format!("a file may have only {} bytes (RLIMIT_FSIZE, ulimit -f)", largest_file()),
        Some(Errno::AGAIN) => "the process locks its memory, and may lock no more (RLIMIT_MEMLOCK, ulimit -l)".into(),
        Some(Errno::NOMEM) => why_no_memory(),
        _ => error.to_string(),
    }
}

fn why_no_memory() -> String {
    let addresses = limit(Resource::As);
    let data = limit(Resource::Data);
    if is_out_of_mappings() {
        format!("the process may have only {} mappings (vm.max_map_count)", *MAX_MAPPINGS)
    } else if addresses <= data && addresses != UNLIMITED {
        format!("the process may have only {addresses} bytes of addresses (RLIMIT_AS, ulimit -v)")
    } else if data != UNLIMITED {
        format!("the process may have only {data} bytes of data (RLIMIT_DATA, ulimit -d)")
    } else {
        "the system will promise no more memory (vm.overcommit_memory)".into()
    }
}
