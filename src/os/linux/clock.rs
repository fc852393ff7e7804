//! The system's clock that never goes back.

use ash::vk;
use rustix::time::{ClockId, clock_gettime};

pub const TIME_DOMAIN: vk::TimeDomainKHR = vk::TimeDomainKHR::CLOCK_MONOTONIC;
const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// The time in `TIME_DOMAIN`'s own unit.
pub fn ticks() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * NANOSECONDS_PER_SECOND + time.tv_nsec as u64
}

pub fn nanoseconds(ticks: u64) -> u64 {
    ticks
}

/// The time in nanoseconds, which is the device's clock too.
pub fn timestamp() -> u64 {
    nanoseconds(ticks())
}
