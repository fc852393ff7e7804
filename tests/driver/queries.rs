//! Occlusion, statistics and timestamp queries.

use crate::harness::*;
use vk::QueryResultFlags as Results;

fn pool(gpu: &Gpu, kind: vk::QueryType) -> vk::QueryPool {
    pool_from(gpu, vk::QueryPoolCreateInfo::default().query_type(kind).query_count(3))
}

fn pool_from(gpu: &Gpu, info: vk::QueryPoolCreateInfo) -> vk::QueryPool {
    let pool = gpu.own(vulkan!(gpu.create_query_pool(&info, None)), ash::Device::destroy_query_pool);
    vulkan!(gpu.reset_query_pool(pool, 0, info.query_count));
    pool
}

/// Its queries count vertices and then primitives.
fn assembly_pool(gpu: &Gpu, count: u32) -> vk::QueryPool {
    use vk::QueryPipelineStatisticFlags as Statistic;
    let info = vk::QueryPoolCreateInfo::default()
        .query_type(vk::QueryType::PIPELINE_STATISTICS)
        .pipeline_statistics(Statistic::INPUT_ASSEMBLY_VERTICES | Statistic::INPUT_ASSEMBLY_PRIMITIVES);
    pool_from(gpu, info.query_count(count))
}

fn results<T: bytemuck::Pod>(gpu: &Gpu, pool: vk::QueryPool, count: u32) -> Vec<T> {
    let mut results = vec![T::zeroed(); count as usize];
    vulkan!(gpu.get_query_pool_results(pool, 0, &mut results, Results::TYPE_64)).unwrap();
    results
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

#[test]
fn samples_are_counted_before_a_shader_with_early_tests_gives_them_up() {
    let gpu = Gpu::new();
    let target = gpu.target();
    for giving_up in ["discard", "gl_SampleMask[0] = 0", "result.a = 0"] {
        let pool = pool(&gpu, vk::QueryType::OCCLUSION);
        for (query, mode) in (0..).zip(["", "layout(early_fragment_tests) in;"]) {
            let body = format!("result = color; gl_SampleMask[0] = 1; if (gl_FragCoord.x < 8) {giving_up};");
            let multisample = vk::PipelineMultisampleStateCreateInfo::default().alpha_to_coverage_enable(true);
            let state = Graphics { fragment: &fragment(mode, &body), multisample, ..Default::default() };
            let pipeline = gpu.graphics(&target, state);
            target.render(&gpu, |commands| {
                vulkan!(gpu.cmd_begin_query(commands.handle, pool, query, vk::QueryControlFlags::PRECISE));
                commands.draw(&pipeline, &everywhere(RED));
                vulkan!(gpu.cmd_end_query(commands.handle, pool, query));
            });
            gpu.read(&target.colors[0]).expect(|x, _| if x < 8 { CLEAR } else { RED });
        }
        assert_eq!(results::<u64>(&gpu, pool, 2), [24 * 32, 32 * 32], "{giving_up}");
    }
}

#[test]
fn overlapping_queries_in_one_long_pass_each_count_their_own_draws() {
    const DRAWS: u32 = 300;
    let gpu = Gpu::new();
    let info = vk::QueryPoolCreateInfo::default().query_count(DRAWS);
    let samples = pool_from(&gpu, info.query_type(vk::QueryType::OCCLUSION));
    let times = pool_from(&gpu, info.query_type(vk::QueryType::TIMESTAMP));
    let statistics = assembly_pool(&gpu, DRAWS / 3);
    // Four tiles meet in the middle of the square, which has four pixels.
    let target = Target::of(gpu.image(image_2d(RGBA8, 128, 128)));
    let square = rectangle([15, 15, 17, 17], 0.0, RED).into_iter().map(|[[x, y, z, _], color]| [[x, y, z, 4.0], color]);
    let pipeline = gpu.graphics(&target, Graphics::default());
    // One draw is too large for one flush.
    let instances = |draw: u32| if draw == 100 { 120_000 } else { draw % 7 };
    target.render(&gpu, |commands| {
        let handle = commands.handle;
        commands.bind(&pipeline);
        commands.bind_vertices(&Vec::from_iter(square));
        for draw in 0..DRAWS {
            if draw % 3 == 0 {
                vulkan!(gpu.cmd_begin_query(handle, statistics, draw / 3, Default::default()));
            }
            vulkan!(gpu.cmd_begin_query(handle, samples, draw, vk::QueryControlFlags::PRECISE));
            vulkan!(gpu.cmd_draw(handle, 6, instances(draw), 0, 0));
            if draw % 3 == 2 {
                vulkan!(gpu.cmd_end_query(handle, statistics, draw / 3));
            }
            vulkan!(gpu.cmd_end_query(handle, samples, draw));
            vulkan!(gpu.cmd_draw(handle, 3, 1, 0, 0));
            vulkan!(gpu.cmd_write_timestamp(handle, vk::PipelineStageFlags::BOTTOM_OF_PIPE, times, draw));
        }
    });
    assert_eq!(
        results::<u64>(&gpu, samples, DRAWS),
        Vec::from_iter((0..DRAWS).map(|draw| 4 * u64::from(instances(draw))))
    );
    let triangles = |query: u32| 2 + 2 * u64::from((3 * query..3 * query + 3).map(instances).sum::<u32>());
    let expected = Vec::from_iter((0..DRAWS / 3).map(|query| [3 * triangles(query), triangles(query)]));
    assert_eq!(results::<[u64; 2]>(&gpu, statistics, DRAWS / 3), expected);
    assert!(results::<u64>(&gpu, times, DRAWS).is_sorted());
}

#[test]
fn billions_of_instances_without_a_primitive_are_only_counted() {
    let gpu = Gpu::new();
    let target = gpu.target();
    let pool = assembly_pool(&gpu, 1);
    let pipeline = gpu.graphics(&target, Graphics::default());
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.bind_vertices(&everywhere(RED));
        vulkan!(gpu.cmd_begin_query(commands.handle, pool, 0, Default::default()));
        for vertices in [0, 2].repeat(100) {
            vulkan!(gpu.cmd_draw(commands.handle, vertices, u32::MAX, 0, 0));
        }
        vulkan!(gpu.cmd_end_query(commands.handle, pool, 0));
    });
    assert_eq!(results::<[u64; 2]>(&gpu, pool, 1), [[200 * u64::from(u32::MAX), 0]]);
}
