//! Faults on demand, for the error paths of a program that no test reaches.
//!
//! Each setting names calls by their number, counted from 1 over the whole process. So a program that recovers with a
//! new device or swapchain goes on undisturbed. A fault is printed, and not sent to debug messengers as an error, since
//! many programs end at one.

use crate::log;
use crate::object::Result;
use crate::queue::Queue;
use crate::settings::{Numbers, SETTINGS};
use crate::stats::STATS;
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Counts a call, and gives its number if that is one of the chosen.
fn count(calls: &AtomicU64, chosen: &Option<Numbers>) -> Option<u64> {
    let number = calls.fetch_add(1, Relaxed) + 1;
    chosen.as_ref()?.contains(&number).then_some(number)
}

/// Comes first in `vkAllocateMemory`.
pub fn before_allocation(bytes: u64) -> Result {
    let Some(number) = count(&STATS.allocations, &SETTINGS.fail_allocation) else { return Ok(()) };
    log::print(format_args!("VKILN_FAIL_ALLOCATION refuses allocation {number}, of {bytes} bytes"));
    Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
}

/// Comes first in `vkQueueSubmit`. Earlier work is finished if it can be, so that every run loses the same.
pub fn before_submit(queue: &Queue) -> Result {
    let Some(number) = count(&STATS.submits, &SETTINGS.lose_device) else { return Ok(()) };
    queue.monitor.wait_until_all_are_quiet()?;
    let cause = format!("VKILN_LOSE_DEVICE chose submit {number}");
    log::print(format_args!("the device is lost: {cause}"));
    queue.monitor.lose(cause)
}

/// Counts an image that is being presented, and tells whether its swapchain is out of date from now on.
pub fn outdates_swapchain() -> bool {
    let Some(number) = count(&STATS.presents, &SETTINGS.outdate_swapchain) else { return false };
    log::print(format_args!("VKILN_OUTDATE_SWAPCHAIN puts the swapchain out of date at frame {number}"));
    true
}
