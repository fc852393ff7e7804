//! Deferred host operations. Nothing is deferred: a host build already runs on all of the device's workers, and a
//! pipeline's routines are compiled when they are first launched.

use super::prelude::*;
use vk::Handle as _;

/// What a command that has run to its end returns.
pub fn done_at_once(operation: vk::DeferredOperationKHR, result: Result) -> Result {
    result?;
    if operation.is_null() { Ok(()) } else { Err(vk::Result::OPERATION_NOT_DEFERRED_KHR) }
}

pub unsafe fn create_deferred_operation(
    _: vk::Device,
    allocator: Allocator,
    out: &mut vk::DeferredOperationKHR,
) -> Result {
    create(allocator, out, ())
}

/// An operation that is complete has no work for any thread.
pub fn get_max_concurrency(_: vk::Device, _: vk::DeferredOperationKHR) -> u32 {
    0
}
