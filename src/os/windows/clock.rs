//! The system's clock that never goes back: the performance counter.

use ash::vk;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

pub const TIME_DOMAIN: vk::TimeDomainKHR = vk::TimeDomainKHR::QUERY_PERFORMANCE_COUNTER;
const NANOSECONDS_PER_SECOND: u128 = 1_000_000_000;

pub fn ticks() -> u64 {
    let mut ticks = 0;
    // SAFETY: it writes only the count.
    unsafe { QueryPerformanceCounter(&mut ticks) };
    ticks as u64
}

pub fn nanoseconds(ticks: u64) -> u64 {
    let mut ticks_per_second = 1;
    // SAFETY: it writes only the frequency.
    unsafe { QueryPerformanceFrequency(&mut ticks_per_second) };
    (u128::from(ticks) * NANOSECONDS_PER_SECOND / ticks_per_second as u128) as u64
}

pub fn timestamp() -> u64 {
    nanoseconds(ticks())
}
