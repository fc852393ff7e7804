//! The host's limits on memory and handles, and which of them made a call fail.

use std::io;
use std::ptr::null_mut;
use std::sync::LazyLock;
use windows_sys::Win32::Foundation::{
    ERROR_COMMITMENT_LIMIT, ERROR_NOT_ENOUGH_MEMORY, ERROR_NOT_ENOUGH_QUOTA, ERROR_TOO_MANY_OPEN_FILES,
};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, QueryInformationJobObject,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

pub const GROUP_MEMORY_LIMIT: &str = "the job object's limit";

/// The number of mappings has no limit of its own.
pub static MAX_MAPPINGS: LazyLock<usize> = LazyLock::new(|| usize::MAX);

/// The machine's memory or the limit of the process's job, whichever is less.
pub fn usable_memory() -> u64 {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    let mut job = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let job_bytes = size_of_val(&job) as u32;
    // SAFETY: each call is given the size of what it fills. Outside a job, the second leaves it as it is.
    unsafe {
        GlobalMemoryStatusEx(&mut status);
        let class = JobObjectExtendedLimitInformation;
        QueryInformationJobObject(null_mut(), class, (&raw mut job).cast(), job_bytes, null_mut());
    }
    let limits =
        [(JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit), (JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit)];
    let in_force = limits.into_iter().filter(|(flag, _)| job.BasicLimitInformation.LimitFlags & flag != 0);
    in_force.map(|(_, bytes)| bytes as u64).fold(status.ullTotalPhys, u64::min)
}

fn code(error: &io::Error) -> Option<u32> {
    error.raw_os_error().map(i32::cast_unsigned)
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    code(error) == Some(ERROR_TOO_MANY_OPEN_FILES)
}

pub fn cause(error: &io::Error) -> String {
    match code(error) {
        Some(ERROR_COMMITMENT_LIMIT | ERROR_NOT_ENOUGH_MEMORY | ERROR_NOT_ENOUGH_QUOTA) => {
            format!("the system will promise no more memory (the size of the paging file, or {GROUP_MEMORY_LIMIT})")
        }
        _ => error.to_string(),
    }
}
