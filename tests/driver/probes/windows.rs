//! From the calls that a task manager makes.

use super::Region;
use windows_sys::Win32::Foundation::{CloseHandle, GetHandleInformation};
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// On x86-64 there is no other size.
pub fn page_bytes() -> usize {
    4096
}

pub fn thread_count() -> usize {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut count = 0;
    // SAFETY: the snapshot is open until the end, and the entry has its size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
        let mut has_entry = Thread32First(snapshot, &mut entry);
        while has_entry != 0 {
            count += usize::from(entry.th32OwnerProcessID == std::process::id());
            has_entry = Thread32Next(snapshot, &mut entry);
        }
        CloseHandle(snapshot);
    }
    count
}

/// Handles are small multiples of four. Wine has no call that counts them.
pub fn handle_count() -> usize {
    // SAFETY: the call only tells whether the number is a handle.
    let is_open =
        |&number: &usize| unsafe { GetHandleInformation(std::ptr::without_provenance_mut(number), &mut 0) != 0 };
    (4..1 << 13).step_by(4).filter(is_open).count()
}

pub fn resident_kib() -> usize {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    // SAFETY: the call is given the size of the counters.
    assert_ne!(unsafe { GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size_of_val(&counters) as u32) }, 0);
    counters.WorkingSetSize >> 10
}

pub fn regions() -> Vec<Region> {
    const BOTH: u32 = PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    let mut regions = Vec::new();
    let mut found = MEMORY_BASIC_INFORMATION::default();
    let mut address = std::ptr::null::<u8>();
    // SAFETY: the call is given the size of its answer, and reads no address.
    while unsafe { VirtualQuery(address.cast(), &mut found, size_of_val(&found)) } != 0 {
        if found.State == MEM_COMMIT {
            regions.push(Region {
                bytes: found.RegionSize,
                is_writable: found.Protect & (BOTH | PAGE_READWRITE | PAGE_WRITECOPY) != 0,
                is_executable: found.Protect & (BOTH | PAGE_EXECUTE | PAGE_EXECUTE_READ) != 0,
                // Code without a file may still lie in a section of the paging file.
                is_of_file: found.Type == MEM_IMAGE,
            });
        }
        address = address.wrapping_add(found.RegionSize);
    }
    regions
}
