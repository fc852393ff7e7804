//! Queries, and their results.

use crate::bench::*;
use crate::harness::*;
use vk::{QueryResultFlags as Flags, QueryType};

pub const OPERATIONS: &[Operation] = &[
    operation("timestamps", COUNTS, timestamps),
    operation("occlusion", COUNTS, |bench, count| around_draws(bench, count, QueryType::OCCLUSION, 16)),
    operation("statistics", COUNTS, |bench, count| around_draws(bench, count, QueryType::PIPELINE_STATISTICS, 2)),
    operation("reset", COUNTS, reset),
    operation("reset-on-host", COUNTS, reset_on_host),
    operation("copy-results", COUNTS, copy_results),
    operation("get-results", COUNTS, get_results),
];

/// Statistics count the primitives that are assembled.
fn pool(gpu: &Gpu, kind: QueryType, count: u32) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(count);
    let info = info.pipeline_statistics(vk::QueryPipelineStatisticFlags::INPUT_ASSEMBLY_PRIMITIVES);
    gpu.own(vulkan!(gpu.create_query_pool(&info, None)), ash::Device::destroy_query_pool)
}

fn results(gpu: &Gpu, pool: vk::QueryPool, count: u32) -> ash::prelude::VkResult<Vec<u64>> {
    let mut values = vec![0u64; count as usize];
    vulkan!(gpu.get_query_pool_results(pool, 0, &mut values, Flags::TYPE_64)).map(|()| values)
}

fn write_timestamps(commands: &Commands, pool: vk::QueryPool, count: u32) {
    vulkan!(commands.gpu.cmd_reset_query_pool(commands.handle, pool, 0, count));
    for query in 0..count {
        vulkan!(commands.gpu.cmd_write_timestamp2(commands.handle, vk::PipelineStageFlags2::ALL_COMMANDS, pool, query));
    }
}

fn finished_pool(gpu: &Gpu, count: u32) -> vk::QueryPool {
    let pool = pool(gpu, QueryType::TIMESTAMP, count);
    gpu.run(|commands| write_timestamps(commands, pool, count));
    pool
}

fn timestamps(bench: &Bench, count: u32) {
    let pool = pool(bench, QueryType::TIMESTAMP, count);
    bench.time_commands(|commands| write_timestamps(commands, pool, count));
    let times = results(bench, pool, count).unwrap();
    assert!(times[0] > 0 && times.is_sorted());
}

/// Each query has a draw of 4 by 4 pixels.
fn around_draws(bench: &Bench, count: u32, kind: QueryType, expected: u64) {
    let pool = pool(bench, kind, count);
    let target = bench.target();
    let pipeline = bench.graphics(&target, Graphics::default());
    let vertices = bench.buffer(&rectangle([0, 0, 4, 4], 0.5, RED));
    let flags = if kind == QueryType::OCCLUSION { vk::QueryControlFlags::PRECISE } else { Default::default() };
    bench.time_commands(|commands| {
        vulkan!(bench.cmd_reset_query_pool(commands.handle, pool, 0, count));
        commands.bind(&pipeline);
        vulkan!(bench.cmd_bind_vertex_buffers(commands.handle, 0, &[vertices.handle], &[0]));
        commands.render(&target, |commands| {
            for query in 0..count {
                vulkan!(bench.cmd_begin_query(commands.handle, pool, query, flags));
                vulkan!(bench.cmd_draw(commands.handle, 6, 1, 0, 0));
                vulkan!(bench.cmd_end_query(commands.handle, pool, query));
            }
        });
    });
    assert_eq!(results(bench, pool, count), Ok(vec![expected; count as usize]));
}

fn reset(bench: &Bench, count: u32) {
    let pool = finished_pool(bench, count);
    bench.time_command(|commands| vulkan!(bench.cmd_reset_query_pool(commands, pool, 0, count)));
    assert_eq!(results(bench, pool, count), Err(vk::Result::NOT_READY));
}

fn reset_on_host(bench: &Bench, count: u32) {
    let pool = finished_pool(bench, count);
    bench.time(|| vulkan!(bench.reset_query_pool(pool, 0, count)));
    assert_eq!(results(bench, pool, count), Err(vk::Result::NOT_READY));
}

fn copy_results(bench: &Bench, count: u32) {
    let pool = finished_pool(bench, count);
    let target = bench.buffer(&vec![0u64; count as usize]);
    let flags = Flags::TYPE_64 | Flags::WAIT;
    bench.time_command(|commands| {
        vulkan!(bench.cmd_copy_query_pool_results(commands, pool, 0, count, target.handle, 0, 8, flags))
    });
    assert_eq!(results(bench, pool, count), Ok(target.read()));
}

fn get_results(bench: &Bench, count: u32) {
    let pool = finished_pool(bench, count);
    let mut times = vec![0u64; count as usize];
    bench.time(|| vulkan!(bench.get_query_pool_results(pool, 0, &mut times, Flags::TYPE_64 | Flags::WAIT)).unwrap());
    assert!(times[0] > 0 && times.is_sorted());
}
