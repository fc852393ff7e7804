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
    let below = Pixels { width: SIZE, texels: Random(17).colors(1024) };
    let cases: [(_, Model); 8] = [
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
