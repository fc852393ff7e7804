//! Limits that a process puts on itself.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

#[cfg(unix)]
pub fn cap_memory(bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: it only reads the limit.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[cfg(windows)]
pub fn cap_memory(bytes: u64) {
    use windows_sys::Win32::System::{JobObjects::*, Threading::GetCurrentProcess};
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION { ProcessMemoryLimit: bytes as usize, ..Default::default() };
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY;
    let (place, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
    // SAFETY: the job is new and is never closed, and the call is given the size of the limits.
    unsafe {
        let job = CreateJobObjectW(std::ptr::null(), std::ptr::null());
        assert_ne!(SetInformationJobObject(job, JobObjectExtendedLimitInformation, place, size), 0);
        assert_ne!(AssignProcessToJobObject(job, GetCurrentProcess()), 0);
    }
}

/// Each call puts the end off anew.
pub fn end_process_after(seconds: u32) {
    static REPRIEVES: Mutex<Option<mpsc::Sender<()>>> = Mutex::new(None);
    let start_watching = || {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            while receiver.recv_timeout(Duration::from_secs(seconds.into())).is_ok() {}
            eprintln!("the case took more than {seconds} seconds");
            std::process::abort();
        });
        sender
    };
    REPRIEVES.lock().unwrap().get_or_insert_with(start_watching).send(()).unwrap();
}
