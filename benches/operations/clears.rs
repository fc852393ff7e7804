//! Clears of images, by commands and by render passes.

use crate::bench::*;
use crate::harness::*;
use vk::{Format, ImageAspectFlags as Aspect};

pub const OPERATIONS: &[Operation] = &[
    operation("rgba8", SIDES, |bench, side| color(bench, image_2d(RGBA8, side, side), RED)),
    operation("r8", SIDES, |bench, side| color(bench, image_2d(Format::R8_UNORM, side, side), 255u8)),
    operation("rgba32f", SIDES, |bench, side| color(bench, image_2d(RGBA32F, side, side), floats(RED))),
    operation("array", SIDES, |bench, side| color(bench, image_2d(RGBA8, side / 4, side / 4).array_layers(16), RED)),
    operation("mipmaps", SIDES, |bench, side| color(bench, image_2d(RGBA8, side, side).mip_levels(5), RED)),
    operation("multisampled", SIDES, multisampled),
    operation("depth", SIDES, |bench, side| depth_stencil(bench, side, Format::D32_SFLOAT, Aspect::DEPTH)),
    operation("stencil", SIDES, |bench, side| depth_stencil(bench, side, BOTH, Aspect::STENCIL)),
    operation("depth-stencil", SIDES, |bench, side| depth_stencil(bench, side, BOTH, Aspect::DEPTH | Aspect::STENCIL)),
    operation("pass-color", SIDES, |bench, side| pass(bench, &noisy_target(bench, side))),
    operation("pass-color-depth", SIDES, |bench, side| {
        pass(bench, &noisy_target(bench, side).with_depth_stencil(bench, Format::D32_SFLOAT))
    }),
    operation("pass-resolve", SIDES, |bench, side| {
        let resolve = Some(noisy_target(bench, side).colors[0]);
        pass(bench, &Target { resolve, ..Target::of(four_samples(bench, side)) })
    }),
    operation("pass-without-clear", SIDES, pass_without_clear),
    operation("attachment-color", SIDES, |bench, side| attachment(bench, side, Aspect::COLOR)),
    operation("attachment-depth", SIDES, |bench, side| attachment(bench, side, Aspect::DEPTH)),
];

const BOTH: Format = Format::D32_SFLOAT_S8_UINT;
const OPAQUE_RED: vk::ClearColorValue = vk::ClearColorValue { float32: [1.0, 0.0, 0.0, 1.0] };
const DEPTH_STENCIL: vk::ClearDepthStencilValue = vk::ClearDepthStencilValue { depth: 0.25, stencil: 7 };

fn noisy_target(gpu: &Gpu, side: u32) -> Target {
    Target::of(gpu.texture(image_2d(RGBA8, side, side), &noise(4 * side * side)))
}

fn four_samples(gpu: &Gpu, side: u32) -> Image {
    gpu.image(image_2d(RGBA8, side, side).samples(vk::SampleCountFlags::TYPE_4))
}

fn time_color(bench: &Bench, image: &Image) {
    bench.time_command(|commands| {
        vulkan!(bench.cmd_clear_color_image(commands, image.handle, GENERAL, &OPAQUE_RED, &[image.whole()]))
    });
}

fn color<T: bytemuck::Pod + PartialEq + std::fmt::Debug>(bench: &Bench, info: vk::ImageCreateInfo<'static>, red: T) {
    let image = bench.image(info);
    time_color(bench, &image);
    bench.read_layers(&image, image.level(info.mip_levels - 1)).expect(|_, _| red);
}

fn multisampled(bench: &Bench, side: u32) {
    let image = four_samples(bench, side);
    time_color(bench, &image);
    let resolved = bench.image(image_2d(RGBA8, side, side));
    Target { resolve: Some(resolved), load: true, ..Target::of(image) }.render(bench, |_| {});
    bench.read(&resolved).expect(|_, _| RED);
}

fn expect_depth_stencil(gpu: &Gpu, image: &Image, aspects: Aspect) {
    if aspects.contains(Aspect::DEPTH) {
        gpu.read_layers(image, image.level(0).aspect_mask(Aspect::DEPTH)).expect(|_, _| DEPTH_STENCIL.depth);
    }
    if aspects.contains(Aspect::STENCIL) {
        gpu.read_layers(image, image.level(0).aspect_mask(Aspect::STENCIL)).expect(|_, _| DEPTH_STENCIL.stencil as u8);
    }
}

fn depth_stencil(bench: &Bench, side: u32, format: Format, aspects: Aspect) {
    let image = bench.image(image_2d(format, side, side));
    let range = [image.whole().aspect_mask(aspects)];
    bench.time_command(|commands| {
        vulkan!(bench.cmd_clear_depth_stencil_image(commands, image.handle, GENERAL, &DEPTH_STENCIL, &range))
    });
    expect_depth_stencil(bench, &image, aspects);
}

fn time_empty_passes(bench: &Bench, target: &Target) {
    bench.time_commands(|commands| {
        for _ in 0..bench.repeats() {
            commands.render(target, |_| {});
        }
    });
}

fn pass(bench: &Bench, target: &Target) {
    time_empty_passes(bench, target);
    bench.read(&target.resolve.unwrap_or(target.colors[0])).expect(|_, _| CLEAR);
}

fn pass_without_clear(bench: &Bench, side: u32) {
    let target = Target { load: true, ..noisy_target(bench, side) };
    time_empty_passes(bench, &target);
    assert!(bench.read::<u32>(&target.colors[0]).texels == noise(4 * side * side));
}

fn attachment(bench: &Bench, side: u32, aspect_mask: Aspect) {
    let target = Target { load: true, ..noisy_target(bench, side).with_depth_stencil(bench, Format::D32_SFLOAT) };
    let clear_value = match aspect_mask {
        Aspect::COLOR => vk::ClearValue { color: OPAQUE_RED },
        _ => vk::ClearValue { depth_stencil: DEPTH_STENCIL },
    };
    let attachments = [vk::ClearAttachment { aspect_mask, color_attachment: 0, clear_value }];
    let rectangles = [vk::ClearRect { rect: target.area(), base_array_layer: 0, layer_count: 1 }];
    bench.time_commands(|commands| {
        commands.render(&target, |commands| {
            for _ in 0..bench.repeats() {
                vulkan!(bench.cmd_clear_attachments(commands.handle, &attachments, &rectangles));
            }
        });
    });
    match aspect_mask {
        Aspect::COLOR => bench.read(&target.colors[0]).expect(|_, _| RED),
        _ => expect_depth_stencil(bench, &target.depth_stencil.unwrap(), aspect_mask),
    }
}
