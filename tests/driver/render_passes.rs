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
        let clear_value = vk::ClearValue { color: vk::ClearColorValue { float32: floats(GREEN) } };
        let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR).clear_value(clear_value);
        let rect = vk::Rect2D { offset: vk::Offset2D { x: 5, y: 7 }, extent: vk::Extent2D { width: 20, height: 9 } };
        commands.draw(&pipeline, &everywhere(RED));
        vulkan!(gpu.cmd_clear_attachments(
            commands.handle,
            &[clear],
            &[vk::ClearRect::default().rect(rect).layer_count(1)]
        ));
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
