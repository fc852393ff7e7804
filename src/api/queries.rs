//! Queries.

use super::devices::monitor;
use super::prelude::*;
use super::resources::buffer_from;
use crate::object::query::QueryPool;
use crate::queue::FOREVER;

pub unsafe fn create_query_pool(
    _: vk::Device,
    info: &vk::QueryPoolCreateInfo,
    allocator: Allocator,
    out: &mut vk::QueryPool,
) -> Result {
    create(allocator, out, Arc::new(QueryPool::new(info)?))
}

pub unsafe fn reset_query_pool(_: vk::Device, pool: vk::QueryPool, first: u32, count: u32) {
    pool.get().reset(first..first + count);
}

pub unsafe fn get_query_pool_results(
    device: vk::Device,
    handle: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result {
    let pool = handle.get();
    monitor(device).check()?;
    if flags.contains(vk::QueryResultFlags::WAIT) {
        // A wait's condition is tested at every change, so it looks at one query. The last is likely to end last.
        for query in (first..first + count).rev().filter(|&query| !pool.is_available(query)) {
            monitor(device).wait(FOREVER, || pool.is_available(query))?;
        }
    }
    if pool.copy(first..first + count, host_span(data, size), stride, flags) {
        super::ordering::saw_everything();
        Ok(())
    } else {
        monitor(device).note_futile_poll(handle);
        Err(vk::Result::NOT_READY)
    }
}

pub unsafe fn cmd_reset_query_pool(buffer: vk::CommandBuffer, pool: vk::QueryPool, first: u32, count: u32) {
    buffer.get_mut().push(Command::ResetQueries(pool.get().clone(), first..first + count));
}

pub unsafe fn cmd_begin_query(
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
    flags: vk::QueryControlFlags,
) {
    cmd_begin_query_indexed(buffer, pool, query, flags, 0);
}

pub unsafe fn cmd_begin_query_indexed(
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
    _: vk::QueryControlFlags,
    stream: u32,
) {
    buffer.get_mut().push(Command::BeginQuery { pool: pool.get().clone(), query, stream });
}

pub unsafe fn cmd_end_query(buffer: vk::CommandBuffer, pool: vk::QueryPool, query: u32) {
    buffer.get_mut().push(Command::EndQuery(pool.get().clone(), query));
}

pub unsafe fn cmd_end_query_indexed(buffer: vk::CommandBuffer, pool: vk::QueryPool, query: u32, _stream: u32) {
    cmd_end_query(buffer, pool, query);
}

pub unsafe fn cmd_write_timestamp(
    buffer: vk::CommandBuffer,
    _: vk::PipelineStageFlags,
    pool: vk::QueryPool,
    query: u32,
) {
    cmd_write_timestamp2(buffer, vk::PipelineStageFlags2::ALL_COMMANDS, pool, query);
}

pub unsafe fn cmd_write_timestamp2(
    buffer: vk::CommandBuffer,
    _: vk::PipelineStageFlags2,
    pool: vk::QueryPool,
    query: u32,
) {
    buffer.get_mut().push(Command::Timestamp(pool.get().clone(), query));
}

pub unsafe fn cmd_copy_query_pool_results(
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    target: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    buffer.get_mut().push(Command::CopyQueries {
        pool: pool.get().clone(),
        queries: first..first + count,
        target: Box::new(buffer_from(target, offset)),
        stride,
        flags,
    });
}
