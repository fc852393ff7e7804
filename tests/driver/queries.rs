//! Occlusion and timestamp queries.

use crate::harness::*;
use vk::QueryResultFlags as Results;

fn pool(gpu: &Gpu, kind: vk::QueryType) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(3);
    let pool = gpu.own(vulkan!(gpu.create_query_pool(&info, None)), ash::Device::destroy_query_pool);
    vulkan!(gpu.reset_query_pool(pool, 0, 3));
    pool
}

#[test]
fn occlusion_queries_count_the_samples_that_pass() {
    let gpu = Gpu::new();
    let (pool, copied) = (pool(&gpu, vk::QueryType::OCCLUSION), gpu.buffer(&[[7u32; 2]; 3]));
    let target = gpu.target().with_depth_stencil(&gpu, vk::Format::D16_UNORM);
    let pipeline =
        gpu.graphics(&target, Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() });
    let draws = [([0, 0, 10, 10], 0.2), ([5, 5, 20, 20], 0.5), ([6, 6, 19, 19], 0.8)];
    gpu.run(|commands| {
        commands.render(&target, |commands| {
            for ((edges, depth), query) in draws.into_iter().zip(0..) {
                vulkan!(gpu.cmd_begin_query(commands.handle, pool, query, vk::QueryControlFlags::PRECISE));
                commands.draw(&pipeline, &rectangle(edges, depth, RED));
                vulkan!(gpu.cmd_end_query(commands.handle, pool, query));
            }
        });
        let flags = Results::WAIT | Results::WITH_AVAILABILITY;
        vulkan!(gpu.cmd_copy_query_pool_results(commands.handle, pool, 0, 3, copied.handle, 0, 8, flags));
    });
    let mut counts = [7u64; 3];
    vulkan!(gpu.get_query_pool_results(pool, 0, &mut counts, Results::TYPE_64)).unwrap();
    assert_eq!(counts, [100, 225 - 25, 0]);
    assert_eq!(
        copied.read().iter().map(|&[count, ready]| (count, ready != 0)).collect::<Vec<_>>(),
        [(100, true), (200, true), (0, true)]
    );
}

#[test]
fn timestamps_are_unavailable_until_written_and_never_go_back() {
    let gpu = Gpu::new();
    let pool = pool(&gpu, vk::QueryType::TIMESTAMP);
    let write = |query| {
        gpu.run(|commands| {
            vulkan!(gpu.cmd_write_timestamp(commands.handle, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query))
        })
    };
    let mut times = [0u64; 2];
    write(0);
    assert_eq!(vulkan!(gpu.get_query_pool_results(pool, 0, &mut times, Results::TYPE_64)), Err(vk::Result::NOT_READY));
    write(1);
    vulkan!(gpu.get_query_pool_results(pool, 0, &mut times, Results::TYPE_64)).unwrap();
    assert!(0 < times[0] && times[0] <= times[1], "{times:?}");
}
