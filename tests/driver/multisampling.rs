//! Four samples a pixel.

use crate::harness::*;

/// Vulkan's standard sample locations.
const LOCATIONS: [(f32, f32); 4] = [(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)];

fn multisampled(gpu: &Gpu) -> Target {
    let samples = gpu.image(image_2d(RGBA8, SIZE, SIZE).samples(vk::SampleCountFlags::TYPE_4));
    Target { resolve: Some(gpu.image(image_2d(RGBA8, SIZE, SIZE))), ..Target::of(samples) }
}

/// The share of a pixel's samples whose position passes `test`.
fn share(x: u32, y: u32, test: impl Fn(f32, f32) -> bool) -> f32 {
    LOCATIONS.iter().filter(|(i, j)| test(x as f32 + i, y as f32 + j)).count() as f32 / 4.0
}

#[test]
fn an_edge_resolves_to_its_coverage_in_the_pass_and_by_command() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    target.draw(
        &gpu,
        Graphics::default(),
        &[(0.0, 0.0), (32.0, 0.0), (0.0, 8.0)].map(|(x, y)| vertex(x, y, 0.0, WHITE)),
    );
    let (samples, resolved) = (target.colors[0], gpu.image(image_2d(RGBA8, SIZE, SIZE)));
    let region = vk::ImageResolve::default()
        .src_subresource(samples.level(0))
        .dst_subresource(resolved.level(0))
        .extent(resolved.info.extent);
    gpu.run(|commands| {
        vulkan!(gpu.cmd_resolve_image(commands.handle, samples.handle, GENERAL, resolved.handle, GENERAL, &[region]))
    });
    for image in [target.resolve.unwrap(), resolved] {
        gpu.read(&image).expect_near(|x, y| [share(x, y, |x, y| x + 4.0 * y < 32.0); 4]);
    }
}

#[test]
fn a_command_resolves_its_region_and_nothing_beside_it_at_any_width() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    target.draw(
        &gpu,
        Graphics::default(),
        &[(0.0, 0.0), (32.0, 0.0), (0.0, 8.0)].map(|(x, y)| vertex(x, y, 0.0, WHITE)),
    );
    let samples = target.colors[0];
    for width in [1, 7, 16, 21] {
        let resolved = gpu.texture(image_2d(RGBA8, SIZE, SIZE), &grid(SIZE, SIZE, |_, _| BLUE));
        let region = vk::ImageResolve::default()
            .src_subresource(samples.level(0))
            .src_offset(vk::Offset3D { x: 5, y: 1, z: 0 })
            .dst_subresource(resolved.level(0))
            .dst_offset(vk::Offset3D { x: 3, y: 2, z: 0 })
            .extent(vk::Extent3D { width, height: 9, depth: 1 });
        gpu.run(|commands| {
            vulkan!(gpu.cmd_resolve_image(
                commands.handle,
                samples.handle,
                GENERAL,
                resolved.handle,
                GENERAL,
                &[region]
            ))
        });
        gpu.read(&resolved).expect_near(|x, y| {
            if inside([3, 2, 3 + width, 11], x, y) {
                [share(x + 2, y - 1, |x, y| x + 4.0 * y < 32.0); 4]
            } else {
                floats(BLUE)
            }
        });
    }
}

#[test]
fn a_single_sampled_image_keeps_its_implicit_samples_until_the_pass_ends() {
    let gpu = Gpu::new();
    let info = image_2d(RGBA8, SIZE, SIZE).flags(vk::ImageCreateFlags::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXT);
    let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(1);
    let pool = gpu.own(vulkan!(gpu.create_query_pool(&queries, None)), ash::Device::destroy_query_pool);
    vulkan!(gpu.reset_query_pool(pool, 0, 1));
    let image = gpu.texture(info, &grid(SIZE, SIZE, |x, _| [0, 0, 8 * x as u8, 255]));
    let target = Target { samples: Some(vk::SampleCountFlags::TYPE_4), load: true, ..Target::of(image) };
    let pipeline = gpu.graphics(&target, Graphics::default());
    let wedge = |color| [(0.0, 0.0), (32.0, 0.0), (0.0, 8.0)].map(|(x, y)| vertex(x, y, 0.0, color));
    target.render(&gpu, |commands| {
        commands.draw(&pipeline, &wedge(RED));
        // The query flushes the pass. Had that resolved it, red would show along the edge.
        vulkan!(gpu.cmd_begin_query(commands.handle, pool, 0, Default::default()));
        commands.draw(&pipeline, &wedge(GREEN));
        vulkan!(gpu.cmd_end_query(commands.handle, pool, 0));
    });
    gpu.read(&image).expect_near(|x, y| {
        let green = share(x, y, |x, y| x + 4.0 * y < 32.0);
        [0.0, green, (1.0 - green) * 8.0 * x as f32 / 255.0, 1.0]
    });
}

#[test]
fn depth_is_tested_at_each_sample() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu).with_depth_stencil(&gpu, vk::Format::D32_SFLOAT);
    let mut slope = everywhere(GREEN);
    slope.iter_mut().for_each(|[position, _]| position[2] = (position[0] + 1.0) / 2.0);
    let vertices = [rectangle([0, 0, SIZE, SIZE], 10.25 / 32.0, RED), slope].concat();
    target.draw(&gpu, Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() }, &vertices);
    gpu.read(&target.resolve.unwrap()).expect_near(|x, y| {
        let green = share(x, y, |x, _| x < 10.25);
        [1.0 - green, green, 0.0, 1.0]
    });
}

#[test]
fn sample_shading_gives_each_sample_its_own_value() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    let fragment = &fragment("", "result = vec4(gl_SamplePosition, gl_SampleID / 4.0, gl_SampleMaskIn[0] / 8.0);");
    target.draw(&gpu, Graphics { fragment, ..Default::default() }, &everywhere(WHITE));
    let samples = Kernel::new("vec4", "return texelFetch(image, ivec2(5, 9), int(i));")
        .declare("layout(binding = 1) uniform texture2DMS image;")
        .bind(target.colors[0].bound_as(vk::DescriptorType::SAMPLED_IMAGE))
        .run(&gpu, &[[0f32; 4]; 4]);
    let expected = [0, 1, 2, 3].map(|i| [LOCATIONS[i].0, LOCATIONS[i].1, i as f32 / 4.0, (1 << i) as f32 / 8.0]);
    assert_near(&samples, &expected, 0.005);
}

#[test]
fn the_pipeline_mask_the_shader_mask_and_alpha_all_limit_coverage() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    let state = Graphics {
        fragment: &fragment("", "result = vec4(1, 1, 1, gl_FragCoord.y < 16); gl_SampleMask[0] = int(gl_FragCoord.x);"),
        multisample: vk::PipelineMultisampleStateCreateInfo::default()
            .sample_mask(&[0b1011])
            .alpha_to_coverage_enable(true),
        ..Default::default()
    };
    target.draw(&gpu, state, &everywhere(WHITE));
    let covered = |x: u32, y| if y < 16 { (x & 0b1011).count_ones() } else { 0 };
    gpu.read(&target.resolve.unwrap()).expect_near(|x, y| [covered(x, y) as f32 / 4.0; 4]);
}

#[test]
fn chosen_sample_locations_decide_coverage() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    let locations = [(0.0625, 0.875), (0.125, 0.9375), (0.1875, 0.0), (0.9375, 0.8125)];
    let given = locations.map(|(x, y)| vk::SampleLocationEXT { x, y });
    let info = vk::SampleLocationsInfoEXT::default()
        .sample_locations_per_pixel(vk::SampleCountFlags::TYPE_4)
        .sample_location_grid_size(vk::Extent2D { width: 1, height: 1 })
        .sample_locations(&given);
    let mut chosen = vk::PipelineSampleLocationsStateCreateInfoEXT::default()
        .sample_locations_enable(true)
        .sample_locations_info(info);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().push_next(&mut chosen);
    let corner = [(9.25, 7.75), (9.25, -90.0), (-90.0, 7.75)].map(|(x, y)| vertex(x, y, 0.0, WHITE));
    target.draw(&gpu, Graphics { multisample, ..Default::default() }, &corner);
    let covered = |x: u32, y: u32| locations.iter().filter(|(i, j)| x as f32 + i < 9.25 && y as f32 + j < 7.75).count();
    gpu.read(&target.resolve.unwrap()).expect_near(|x, y| [covered(x, y) as f32 / 4.0; 4]);
}

#[test]
fn a_bresenham_line_covers_all_the_samples_of_its_pixels() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    let mut line = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
        .line_rasterization_mode(vk::LineRasterizationModeKHR::BRESENHAM);
    let (topology, rasterization) = (vk::PrimitiveTopology::LINE_LIST, rasterization().push_next(&mut line));
    target.draw(
        &gpu,
        Graphics { topology, rasterization, ..Default::default() },
        &[0.5, 20.5].map(|at| vertex(at, at, 0.0, WHITE)),
    );
    gpu.read(&target.resolve.unwrap()).expect(|x, y| if x == y && x < 20 { WHITE } else { CLEAR });
}

#[test]
fn a_command_resolves_depth_by_the_mode_that_it_names() {
    /// `VkResolveImageModeInfoKHR`, which `ash` lacks.
    #[repr(C)]
    struct Modes(vk::StructureType, usize, u32, [vk::ResolveModeFlags; 2]);
    let gpu = Gpu::unvalidated();
    let target = multisampled(&gpu).with_depth_stencil(&gpu, vk::Format::D32_SFLOAT);
    let corner = [(0.0, 0.0), (32.0, 0.0), (0.0, 8.0)].map(|(x, y)| vertex(x, y, 0.25, WHITE));
    target.draw(&gpu, Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() }, &corner);
    let (samples, resolved) = (target.depth_stencil.unwrap(), gpu.image(image_2d(vk::Format::D32_SFLOAT, SIZE, SIZE)));
    let regions = [vk::ImageResolve2::default()
        .src_subresource(samples.level(0))
        .dst_subresource(resolved.level(0))
        .extent(resolved.info.extent)];
    let modes = Modes(vk::StructureType::from_raw(1000630004), 0, 0, [vk::ResolveModeFlags::MIN; 2]);
    let info = vk::ResolveImageInfo2 { p_next: (&raw const modes).cast(), ..Default::default() }
        .src_image(samples.handle)
        .src_image_layout(GENERAL)
        .dst_image(resolved.handle)
        .dst_image_layout(GENERAL)
        .regions(&regions);
    gpu.run(|commands| vulkan!(gpu.cmd_resolve_image2(commands.handle, &info)));
    gpu.read(&resolved).expect(|x, y| if share(x, y, |x, y| x + 4.0 * y < 32.0) > 0.0 { 0.25f32 } else { 1.0 });
}

#[test]
fn alpha_to_coverage_is_dithered_so_that_each_quad_has_four_levels_for_each_sample() {
    let gpu = Gpu::new();
    for (target, samples) in [(gpu.target(), 1), (multisampled(&gpu), 4)] {
        // Alpha grows by a quarter of a sample from one quad to the next.
        let body =
            format!("result = vec4(1, 1, 1, (int(gl_FragCoord.x) / 2 + int(gl_FragCoord.y) / 2) / {}.0);", 4 * samples);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default().alpha_to_coverage_enable(true);
        target.draw(
            &gpu,
            Graphics { fragment: &fragment("", &body), multisample, ..Default::default() },
            &everywhere(WHITE),
        );
        let pixels = gpu.read::<Rgba>(&target.resolve.unwrap_or(target.colors[0]));
        let covered = |x: u32, y: u32| {
            let turn = [[0, 2], [3, 1]][y as usize % 2][x as usize % 2];
            ((x / 2 + y / 2 + 3 - turn) / 4).min(samples)
        };
        pixels.compare(covered, |pixel, &covered| (u32::from(pixel[0]) * samples + 127) / 255 == covered);
    }
}

#[test]
fn a_narrow_resolve_writes_only_its_region() {
    let gpu = Gpu::new();
    let target = multisampled(&gpu);
    target.draw(&gpu, Graphics::default(), &everywhere(RED));
    let samples = target.colors[0];
    for width in [1, 15, 17] {
        let resolved = gpu.texture(image_2d(RGBA8, SIZE, SIZE), &grid(SIZE, SIZE, |_, _| BLUE));
        let region = vk::ImageResolve::default()
            .src_subresource(samples.level(0))
            .dst_subresource(resolved.level(0))
            .dst_offset(vk::Offset3D { x: 3, y: 1, z: 0 })
            .extent(vk::Extent3D { width, height: 2, depth: 1 });
        gpu.run(|commands| {
            vulkan!(gpu.cmd_resolve_image(
                commands.handle,
                samples.handle,
                GENERAL,
                resolved.handle,
                GENERAL,
                &[region]
            ))
        });
        gpu.read(&resolved).expect(|x, y| if inside([3, 1, 3 + width, 3], x, y) { RED } else { BLUE });
    }
}
