//! Subpasses, views, and what passes leave for each other.

use crate::harness::*;

#[test]
fn a_subpass_reads_the_one_before_as_an_input_attachment() {
    let gpu = Gpu::new();
    let targets = [gpu.target(), gpu.target()];
    let attachment = vk::AttachmentDescription::default()
        .format(RGBA8)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(GENERAL);
    let [first, second] = [0, 1].map(|attachment| [vk::AttachmentReference { attachment, layout: GENERAL }]);
    let subpass = vk::SubpassDescription::default();
    let subpasses = [subpass.color_attachments(&first), subpass.input_attachments(&first).color_attachments(&second)];
    let dependencies = [vk::SubpassDependency::default()
        .dst_subpass(1)
        .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(vk::PipelineStageFlags::FRAGMENT_SHADER)
        .dst_access_mask(vk::AccessFlags::INPUT_ATTACHMENT_READ)
        .dependency_flags(vk::DependencyFlags::BY_REGION)];
    let attachments = [attachment; 2];
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).dependencies(&dependencies);
    let pass = gpu.own(vulkan!(gpu.create_render_pass(&info, None)), ash::Device::destroy_render_pass);
    let views = [targets[0].colors[0].view, targets[1].colors[0].view];
    let info =
        vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(SIZE).height(SIZE).layers(1);
    let framebuffer = gpu.own(vulkan!(gpu.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer);

    let set = gpu.set(&[targets[0].colors[0].bound_as(vk::DescriptorType::INPUT_ATTACHMENT)]);
    let input = "layout(binding = 0, input_attachment_index = 0) uniform subpassInput earlier;";
    let fragment = &fragment(input, "result = subpassLoad(earlier).brga;");
    let draw = gpu.graphics(&targets[0], Graphics { subpass: (pass, 0), ..Default::default() });
    let rotate = gpu.graphics(
        &targets[1],
        Graphics { fragment, subpass: (pass, 1), layout: Some(set.layout), ..Default::default() },
    );
    let clears = [BLUE, WHITE].map(|color| vk::ClearValue { color: vk::ClearColorValue { float32: floats(color) } });
    gpu.run(|commands| {
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).clear_values(&clears);
        commands.cover(&targets[0]);
        vulkan!(gpu.cmd_begin_render_pass(
            commands.handle,
            &begin.render_area(targets[0].area()),
            vk::SubpassContents::INLINE
        ));
        commands.draw(&draw, &rectangle([3, 3, 12, 12], 0.0, RED));
        vulkan!(gpu.cmd_next_subpass(commands.handle, vk::SubpassContents::INLINE));
        commands.bind_set(&rotate, &set);
        commands.draw(&rotate, &rectangle([0, 0, SIZE, 20], 0.0, WHITE));
        vulkan!(gpu.cmd_end_render_pass(commands.handle));
    });
    gpu.read(&targets[1].colors[0]).expect(|x, y| match (x, y) {
        (3..12, 3..12) => GREEN,
        (_, 20..) => WHITE,
        _ => RED,
    });
}

#[test]
fn multiview_draws_each_view_of_the_mask_to_its_layer() {
    let gpu = Gpu::new();
    let layers = gpu.texture(image_2d(RGBA8, SIZE, SIZE).array_layers(3), &[BLUE; 3 * 1024]);
    let state = Graphics {
        vertex: &PASS_VERTEX.replace("= position;", "= position + vec4(gl_ViewIndex / 4.0, 0, 0, 0);"),
        fragment: &fragment("", "result = vec4(gl_ViewIndex / 255.0, color.gba);"),
        ..Default::default()
    };
    Target { view_mask: 0b101, ..Target::of(layers) }.draw(&gpu, state, &rectangle([0, 0, 4, SIZE], 0.0, GREEN));
    gpu.read(&layers).expect(|x, row| match row / SIZE {
        1 => BLUE,
        view if x / 4 == view => [view as u8, 255, 0, 255],
        _ => CLEAR,
    });
}

#[test]
fn a_pipeline_can_take_the_view_index_from_the_device() {
    let gpu = Gpu::new();
    let layers = gpu.image(image_2d(RGBA8, SIZE, SIZE).array_layers(2));
    let state = Graphics {
        fragment: &fragment("", "result = vec4(gl_ViewIndex, color.gba);"),
        flags: vk::PipelineCreateFlags::VIEW_INDEX_FROM_DEVICE_INDEX,
        ..Default::default()
    };
    Target { view_mask: 0b11, ..Target::of(layers) }.draw(&gpu, state, &everywhere(GREEN));
    gpu.read(&layers).expect(|_, _| GREEN);
}

#[test]
fn a_pass_samples_what_the_pass_before_drew_and_cleared() {
    let gpu = Gpu::new();
    let [first, second] = [0; 2].map(|_| Target::of(gpu.texture(image_2d(RGBA8, 256, 256), &vec![WHITE; 1 << 16])));
    let set = gpu.set(&[first.colors[0].sampled(gpu.sampler(nearest()))]);
    let fragment = &fragment(
        "layout(binding = 0) uniform sampler2D image;",
        "result = texture(image, 1 - gl_FragCoord.xy / 256);",
    );
    let draw = gpu.graphics(&first, Graphics::default());
    let turn = gpu.graphics(&second, Graphics { fragment, layout: Some(set.layout), ..Default::default() });
    gpu.run(|commands| {
        commands.render(&first, |commands| commands.draw(&draw, &rectangle([0, 0, 4, 2], 0.0, RED)));
        commands.bind_set(&turn, &set);
        commands.render(&second, |commands| commands.draw(&turn, &everywhere(WHITE)));
    });
    gpu.read(&second.colors[0]).expect(|x, y| if x >= 224 && y >= 240 { RED } else { CLEAR });
}

#[test]
fn a_clear_inside_a_pass_falls_between_its_draws() {
    let gpu = Gpu::new();
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics::default());
    target.render(&gpu, |commands| {
        commands.draw(&pipeline, &everywhere(RED));
        commands.clear_box([5, 7, 25, 16], GREEN);
        commands.draw(&pipeline, &rectangle([0, 0, 10, SIZE], 0.0, BLUE));
    });
    gpu.read(&target.colors[0]).expect(|x, y| match (x, y) {
        (..10, _) => BLUE,
        (..25, 7..16) => GREEN,
        _ => RED,
    });
}

#[test]
fn a_suspended_pass_resumes_without_clearing_again() {
    let gpu = Gpu::new();
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics::default());
    gpu.run(|commands| {
        for (flags, right, color) in
            [(vk::RenderingFlags::SUSPENDING, SIZE, RED), (vk::RenderingFlags::RESUMING, 9, GREEN)]
        {
            let part = Target { flags, ..target.clone() };
            commands.render(&part, |commands| commands.draw(&pipeline, &rectangle([0, 0, right, SIZE], 0.0, color)));
        }
    });
    gpu.read(&target.colors[0]).expect(|x, _| if x < 9 { GREEN } else { RED });
}

#[test]
fn a_pass_without_attachments_shades_layers_past_its_count() {
    let gpu = Gpu::new();
    let subpasses = [vk::SubpassDescription::default()];
    let info = vk::RenderPassCreateInfo::default().subpasses(&subpasses);
    let pass = gpu.own(vulkan!(gpu.create_render_pass(&info, None)), ash::Device::destroy_render_pass);
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).width(SIZE).height(SIZE).layers(1);
    let framebuffer = gpu.own(vulkan!(gpu.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer);
    let counts = gpu.buffer(&[0u32; 3]);
    let set = gpu.set(&[counts.storage()]);
    let state = Graphics {
        vertex: "#extension GL_ARB_shader_viewport_layer_array : require
            layout(location = 0) in vec4 position;
            void main() { gl_Position = position; gl_Layer = 100 * gl_InstanceIndex; }",
        fragment: "layout(binding = 0) buffer Counts { uint counts[]; };
            void main() { atomicAdd(counts[gl_Layer / 100], 1); }",
        subpass: (pass, 0),
        layout: Some(set.layout),
        ..Default::default()
    };
    let like = gpu.target();
    let pipeline = gpu.graphics(&like, state);
    gpu.run(|commands| {
        let begin =
            vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(like.area());
        commands.cover(&like);
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &set);
        commands.bind_vertices(&rectangle([1, 2, 6, 9], 0.0, RED));
        vulkan!(gpu.cmd_begin_render_pass(commands.handle, &begin, vk::SubpassContents::INLINE));
        vulkan!(gpu.cmd_draw(commands.handle, 6, 3, 0, 0));
        vulkan!(gpu.cmd_end_render_pass(commands.handle));
    });
    assert_eq!(counts.read(), [35; 3]);
}

#[test]
fn clears_and_draws_of_any_box_change_only_their_own_pixels() {
    const SIDE: u32 = 150;
    let gpu = Gpu::new();
    let mut random = Random(3);
    let mut expected = random.colors((SIDE * SIDE) as usize);
    let target = Target { load: true, ..Target::of(gpu.texture(image_2d(RGBA8, SIDE, SIDE), &expected)) };
    let pipeline = gpu.graphics(&target, Graphics::default());
    let mut paint = |commands: &Commands, largest: usize| {
        let [left, top] = [0; 2].map(|_| random.below(SIDE as usize) as u32);
        let [right, bottom] = [left, top].map(|start| (start + 1 + random.below(largest) as u32).min(SIDE));
        let color = random.colors(1)[0];
        if random.below(2) == 0 {
            commands.scissor([left, top, right, bottom]);
            commands.draw(&pipeline, &everywhere(color));
        } else {
            commands.clear_box([left, top, right, bottom], color);
        }
        for row in top..bottom {
            expected[(row * SIDE + left) as usize..(row * SIDE + right) as usize].fill(color);
        }
    };
    gpu.run(|commands| {
        for pass in 0..120 {
            let largest = if pass < 20 { SIDE as usize } else { 12 };
            commands.render(&target, |commands| (0..pass % 5).for_each(|_| paint(commands, largest)));
        }
    });
    gpu.read(&target.colors[0]).expect(|x, y| expected[(y * SIDE + x) as usize]);
}

#[test]
fn the_empty_draws_of_a_multi_draw_keep_their_draw_indices() {
    let gpu = Gpu::with_newer(&[ash::ext::multi_draw::NAME]);
    let api = ash::ext::multi_draw::Device::new(&gpu.instance, &gpu);
    let target = gpu.target();
    let vertex = &PASS_VERTEX.replace("= in_color;", "= vec4(gl_DrawID, gl_BaseVertex, gl_InstanceIndex, 255) / 255;");
    let pipeline = gpu.graphics(&target, Graphics { vertex, ..Default::default() });
    let stripes = Vec::from_iter((0..4).flat_map(|number| rectangle([8 * number, 0, 8 * number + 8, SIZE], 0.0, RED)));
    let indices = gpu.buffer(&[9u32, 0, 1, 2, 3, 4, 5]);
    let plain = [(0, 0), (0, 6), (6, 0), (6, 6)]
        .map(|(first_vertex, vertex_count)| vk::MultiDrawInfoEXT { first_vertex, vertex_count });
    let indexed = [(12, 0), (18, 6)].map(|(vertex_offset, index_count)| vk::MultiDrawIndexedInfoEXT {
        first_index: 1,
        index_count,
        vertex_offset,
    });
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.bind_vertices(&stripes);
        vulkan!(gpu.cmd_bind_index_buffer(commands.handle, indices.handle, 0, vk::IndexType::UINT32));
        vulkan!((api.fp().cmd_draw_multi_ext)(commands.handle, 4, plain.as_ptr(), 1, 7, 8));
        vulkan!((api.fp().cmd_draw_multi_indexed_ext)(
            commands.handle,
            2,
            indexed.as_ptr(),
            2,
            4,
            12,
            std::ptr::null()
        ));
    });
    gpu.read(&target.colors[0]).expect(|x, _| [[1, 0, 7, 255], [3, 6, 7, 255], CLEAR, [1, 18, 5, 255]][x as usize / 8]);
}

#[test]
fn a_pass_that_only_clears_writes_its_views_in_order() {
    const SIDE: u32 = 520;
    let gpu = Gpu::new();
    let layers = gpu.texture(image_2d(RGBA8, SIDE, SIDE).array_layers(3), &vec![BLUE; (3 * SIDE * SIDE) as usize]);
    let boxes = [([1, 3, 519, 518], RED), ([5, 500, 12, 520], GREEN)];
    Target { view_mask: 0b101, ..Target::of(layers) }.render(&gpu, |commands| {
        for (edges, color) in boxes {
            commands.clear_box(edges, color);
        }
    });
    gpu.read(&layers).expect(|x, row| {
        let last = boxes.iter().rfind(|(edges, _)| inside(*edges, x, row % SIDE));
        if row / SIDE == 1 { BLUE } else { last.map_or(CLEAR, |&(_, color)| color) }
    });
}

#[test]
fn a_layer_past_the_attachments_is_drawn_to_their_last() {
    let state = Graphics {
        vertex: "#extension GL_ARB_shader_viewport_layer_array : require
            layout(location = 0) in vec4 position;
            void main() { gl_Position = position; gl_Layer = 70005 + gl_InstanceIndex; }",
        fragment: "layout(location = 0) out vec4 result; void main() { result = vec4((gl_Layer - 70000) / 255.0); }",
        ..Default::default()
    };
    Gpu::new().picture(state, &everywhere(RED)).expect(|_, _| [5; 4]);
}
