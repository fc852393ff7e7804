//! Sampling block-compressed textures whose blocks all differ.

use crate::harness::*;
use crate::workloads::{SIDE, UNSUPPORTED, time_draw};
use std::time::Duration;

pub fn bc1(gpu: &Gpu) -> Duration {
    sample(gpu, vk::Format::BC1_RGB_UNORM_BLOCK, [4, 2], |_| {})
}

pub fn bc5(gpu: &Gpu) -> Duration {
    sample(gpu, vk::Format::BC5_UNORM_BLOCK, [4, 4], |_| {})
}

pub fn bc7(gpu: &Gpu) -> Duration {
    // The lowest bit that is set gives the mode, and encoders use them all.
    sample(gpu, vk::Format::BC7_UNORM_BLOCK, [4, 4], |block| block[0] = (block[0] | 1) << (block[1] % 8))
}

pub fn etc2(gpu: &Gpu) -> Duration {
    sample(gpu, vk::Format::ETC2_R8G8B8A8_UNORM_BLOCK, [4, 4], |_| {})
}

pub fn astc(gpu: &Gpu) -> Duration {
    // One partition with RGB ends, and 4 by 4 weights of two bits.
    sample(gpu, vk::Format::ASTC_6X6_UNORM_BLOCK, [6, 4], |block| block[0] = block[0] << 17 | 8 << 13 | 0x42)
}

/// Four rotated trilinear samples for each pixel of a megapixel, from random blocks that `shape` makes legal.
fn sample(gpu: &Gpu, format: vk::Format, [block_side, block_words]: [u32; 2], shape: fn(&mut [u32])) -> Duration {
    let properties = vulkan!(gpu.instance.get_physical_device_format_properties(gpu.physical, format));
    if properties.optimal_tiling_features.is_empty() {
        return UNSUPPORTED;
    }
    let (mut random, levels) = (Random(4), SIDE.ilog2() + 1);
    let texture = gpu.image(image_2d(format, SIDE, SIDE).mip_levels(levels));
    for level in 0..levels {
        let mut words = random.words(((SIDE >> level).div_ceil(block_side).pow(2) * block_words) as usize);
        words.chunks_mut(block_words as usize).for_each(shape);
        gpu.upload(&texture, level, &words);
    }
    let body = "
        vec2 uv = mat2(1.2, 0.9, -0.9, 1.2) * gl_FragCoord.xy / 1024;
        result = vec4(0);
        for (int k = 0; k < 4; k++) result += texture(image, uv + k * 0.07) / 4;";
    let fragment = &fragment("layout(binding = 0) uniform sampler2D image;", body);
    let state = Graphics { fragment, ..Default::default() };
    let sampler = gpu.sampler(linear());
    let (time, pixels) = time_draw(gpu, state, Some(gpu.set(&[texture.sampled(sampler)])), &everywhere(WHITE));

    let decoded = gpu.set(&[decode(gpu, &texture).sampled(sampler)]);
    let target = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE)));
    let pipeline = gpu.graphics(&target, Graphics { layout: Some(decoded.layout), ..state });
    target.render(gpu, |commands| {
        commands.bind_set(&pipeline, &decoded);
        commands.draw(&pipeline, &everywhere(WHITE));
    });
    let expected: Pixels<Rgba> = gpu.read(&target.colors[0]);
    pixels.compare(|x, y| floats(expected.at(x, y)), |&actual, expected| near(&floats(actual), expected, 0.03));
    assert!(pixels.texels.iter().any(|&pixel| pixel != pixels.texels[0]));
    time
}

/// A plain image with the same texels.
fn decode(gpu: &Gpu, texture: &Image) -> Image {
    let plain = gpu.image(texture.info.format(RGBA8));
    let whole_level = |level: u32| {
        let side = (SIDE >> level) as i32;
        let corners = [vk::Offset3D::default(), vk::Offset3D { x: side, y: side, z: 1 }];
        let region = vk::ImageBlit::default().src_subresource(texture.level(level)).dst_subresource(plain.level(level));
        region.src_offsets(corners).dst_offsets(corners)
    };
    let (regions, filter) = ((0..texture.info.mip_levels).map(whole_level).collect::<Vec<_>>(), vk::Filter::NEAREST);
    gpu.run(|commands| {
        vulkan!(gpu.cmd_blit_image(commands.handle, texture.handle, GENERAL, plain.handle, GENERAL, &regions, filter))
    });
    plain
}
