//! Blending, write masks and several colour attachments.

use crate::harness::*;
use vk::{BlendFactor as Factor, BlendOp as Op};

const SOURCE: Rgba = [200, 100, 30, 64];
const CONSTANT: [f32; 4] = [0.1, 0.3, 0.5, 0.7];

/// One component of the blend of `source` and `destination`.
type Model = fn(source: [f32; 4], destination: [f32; 4], component: usize) -> f32;

#[test]
fn factors_and_operations_follow_the_blend_equation() {
    let gpu = Gpu::new();
    let below = Pixels {
        width: SIZE,
        texels: Random(17).colors(1024).into_iter().map(|[r, g, b, a]| [r, g, b, a.max(1)]).collect(),
    };
    let advanced = |operation| blend(Factor::ZERO, operation, Factor::ZERO);
    let cases: [(_, Model); 12] = [
        (blend(Factor::SRC_ALPHA, Op::ADD, Factor::ONE_MINUS_SRC_ALPHA), |s, d, c| s[c] * s[3] + d[c] * (1.0 - s[3])),
        (blend(Factor::DST_COLOR, Op::ADD, Factor::ONE_MINUS_SRC_COLOR), |s, d, c| s[c] * d[c] + d[c] * (1.0 - s[c])),
        (blend(Factor::ONE, Op::SUBTRACT, Factor::DST_ALPHA), |s, d, c| s[c] - d[c] * d[3]),
        (blend(Factor::CONSTANT_COLOR, Op::REVERSE_SUBTRACT, Factor::CONSTANT_ALPHA), |s, d, c| {
            d[c] * 0.7 - s[c] * CONSTANT[c]
        }),
        (blend(Factor::ZERO, Op::MIN, Factor::ZERO), |s, d, c| s[c].min(d[c])),
        (blend(Factor::SRC_ALPHA_SATURATE, Op::ADD, Factor::ZERO), |s, d, c| {
            s[c] * if c < 3 { s[3].min(1.0 - d[3]) } else { 1.0 }
        }),
        (advanced(Op::MULTIPLY_EXT), |s, d, c| s[c] * d[c] + s[c] * (1.0 - d[3]) + d[c] * (1.0 - s[3])),
        (advanced(Op::XOR_EXT), |s, d, c| s[c] * (1.0 - d[3]) + d[c] * (1.0 - s[3])),
        (advanced(Op::SRC_ATOP_EXT), |s, d, c| s[c] * d[3] + d[c] * (1.0 - s[3])),
        (advanced(Op::MINUS_CLAMPED_EXT), |s, d, c| d[c] - s[c]),
        (additive().alpha_blend_op(Op::MAX), |s, d, c| if c < 3 { s[c] + d[c] } else { s[c].max(d[c]) }),
        (opaque().color_write_mask(vk::ColorComponentFlags::G), |s, d, c| if c == 1 { s[c] } else { d[c] }),
    ];
    for (state, model) in cases {
        let target = Target { load: true, ..Target::of(gpu.texture(image_2d(RGBA8, SIZE, SIZE), &below.texels)) };
        target.draw(
            &gpu,
            Graphics { blend: &[state], blend_constants: CONSTANT, ..Default::default() },
            &everywhere(SOURCE),
        );
        let expected = |x, y| [0, 1, 2, 3].map(|component| model(floats(SOURCE), floats(below.at(x, y)), component));
        gpu.read(&target.colors[0]).expect_near(expected);
    }
}

#[test]
fn hard_mix_allows_for_the_rounding_of_the_attachment_and_no_more() {
    let gpu = Gpu::new();
    let target = Target { load: true, ..Target::of(gpu.texture(image_2d(RGBA8, 8, 8), &[[191u8, 190, 192, 255]; 64])) };
    let state = blend(Factor::ZERO, Op::HARDMIX_EXT, Factor::ZERO);
    let quarter = &fragment("", "result = vec4(0.25, 0.25, 0.25, 1);");
    target.draw(&gpu, Graphics { blend: &[state], fragment: quarter, ..Default::default() }, &everywhere(SOURCE));
    gpu.read(&target.colors[0]).expect_near(|_, _| [1.0, 0.0, 1.0, 1.0]);
}

#[test]
fn an_srgb_attachment_blends_in_linear_light() {
    let gpu = Gpu::new();
    let target = Target::of(gpu.image(image_2d(vk::Format::R8G8B8A8_SRGB, 8, 8)));
    let twice = everywhere([51, 51, 0, 51]).repeat(2);
    target.draw(&gpu, Graphics { blend: &[additive()], ..Default::default() }, &twice);
    let encoded = 1.055 * 0.4f32.powf(1.0 / 2.4) - 0.055;
    gpu.read(&target.colors[0]).expect_near(|_, _| [encoded, encoded, 0.0, 0.4]);
}

#[test]
fn each_attachment_has_its_own_format_and_blend_state() {
    let gpu = Gpu::new();
    let formats = [RGBA8, vk::Format::R16_SFLOAT, vk::Format::R32G32_SINT, vk::Format::R8_UINT];
    let colors = formats.map(|format| gpu.image(image_2d(format, SIZE, SIZE)));
    let outputs =
        "layout(location = 1) out float sum; layout(location = 2) out ivec2 place; layout(location = 3) out uint mark;";
    let fragment = &fragment(outputs, "result = color; sum = 1.5; place = -ivec2(gl_FragCoord.xy); mark = 200;");
    let target = Target { colors: colors.to_vec(), ..Default::default() };
    let state = Graphics { fragment, blend: &[opaque(), additive()], ..Default::default() };
    target.draw(&gpu, state, &[everywhere(RED), everywhere(BLUE)].concat());
    gpu.read(&colors[0]).expect(|_, _| BLUE);
    gpu.read(&colors[1]).expect(|_, _| half::f16::from_f32(3.0).to_bits());
    gpu.read(&colors[2]).expect(|x, y| [-(x as i32), -(y as i32)]);
    gpu.read(&colors[3]).expect(|_, _| 200u8);
}

#[test]
fn a_shader_that_reads_its_attachment_in_rasterization_order_sees_every_earlier_fragment() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, SIZE, SIZE));
    let set = gpu.set(&[image.bound_as(vk::DescriptorType::INPUT_ATTACHMENT)]);
    let attachments = [vk::AttachmentDescription::default()
        .format(RGBA8)
        .samples(image.info.samples)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(GENERAL)];
    let both = [vk::AttachmentReference { attachment: 0, layout: GENERAL }];
    let ordered = vk::SubpassDescriptionFlags::RASTERIZATION_ORDER_ATTACHMENT_COLOR_ACCESS_EXT;
    let subpasses =
        [vk::SubpassDescription::default().flags(ordered).color_attachments(&both).input_attachments(&both)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let pass = gpu.own(vulkan!(gpu.create_render_pass(&info, None)), ash::Device::destroy_render_pass);
    let (views, target) = ([image.view], Target::of(image));
    let info =
        vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(SIZE).height(SIZE).layers(1);
    let framebuffer = gpu.own(vulkan!(gpu.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer);
    let below = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput below;";
    let state = Graphics {
        fragment: &fragment(below, "result = 2 * subpassLoad(below) + color;"),
        layout: Some(set.layout),
        blend_flags: vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT,
        subpass: (pass, 0),
        ..Default::default()
    };
    let (pipeline, clear) = (gpu.graphics(&target, state), [vk::ClearValue::default()]);
    let begin = vk::RenderPassBeginInfo::default()
        .render_pass(pass)
        .framebuffer(framebuffer)
        .render_area(target.area())
        .clear_values(&clear);
    gpu.run(|commands| {
        commands.cover(&target);
        commands.bind_set(&pipeline, &set);
        vulkan!(gpu.cmd_begin_render_pass(commands.handle, &begin, vk::SubpassContents::INLINE));
        commands
            .draw(&pipeline, &[everywhere([5; 4]), rectangle([3, 3, 8, 9], 0.5, [3; 4]), everywhere([1; 4])].concat());
        vulkan!(gpu.cmd_end_render_pass(commands.handle));
    });
    gpu.read(&image).expect(|x, y| [if inside([3, 3, 8, 9], x, y) { 27u8 } else { 11 }; 4]);
}
