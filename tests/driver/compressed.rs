//! Block-compressed images: their size, their texels, and every way to change them.

use crate::harness::*;
use vk::{Format, ImageCreateFlags as Create};

const SAMPLED: &str = "layout(binding = 1) uniform sampler2DArray image;";
const RGBA16: Format = Format::R16G16B16A16_UNORM;

/// A format, its block's width, height and bytes, and a plain format that holds its texels exactly.
const FORMATS: &[(Format, [u32; 3], Format)] = &[
    (Format::BC1_RGBA_UNORM_BLOCK, [4, 4, 8], RGBA8),
    (Format::BC1_RGB_SRGB_BLOCK, [4, 4, 8], Format::R8G8B8A8_SRGB),
    (Format::BC2_UNORM_BLOCK, [4, 4, 16], RGBA8),
    (Format::BC3_UNORM_BLOCK, [4, 4, 16], RGBA8),
    (Format::BC4_UNORM_BLOCK, [4, 4, 8], Format::R16_UNORM),
    (Format::BC5_SNORM_BLOCK, [4, 4, 16], Format::R16G16_SNORM),
    (Format::BC6H_SFLOAT_BLOCK, [4, 4, 16], Format::R16G16B16A16_SFLOAT),
    (Format::BC7_UNORM_BLOCK, [4, 4, 16], RGBA8),
    (Format::ETC2_R8G8B8A1_UNORM_BLOCK, [4, 4, 8], RGBA8),
    (Format::EAC_R11G11_UNORM_BLOCK, [4, 4, 16], Format::R16G16_UNORM),
    (Format::ASTC_5X4_UNORM_BLOCK, [5, 4, 16], RGBA16),
    (Format::ASTC_12X10_SRGB_BLOCK, [12, 10, 16], Format::R8G8B8A8_SRGB),
];

/// Random blocks. Hardly any of those would be legal ASTC, so that gets a fixed grid of weights and RGB ends.
fn random_blocks(random: &mut Random, format: Format, bytes: u32) -> Vec<u32> {
    let mut words = random.words(bytes as usize / 4);
    if format.as_raw() >= Format::ASTC_4X4_UNORM_BLOCK.as_raw() {
        words.iter_mut().step_by(4).for_each(|word| *word = *word << 17 | 8 << 13 | 0x42);
    }
    words
}

fn bytes_of_level(info: &vk::ImageCreateInfo, [width, height, bytes]: [u32; 3], level: u32) -> u32 {
    let [columns, rows] = [info.extent.width, info.extent.height].map(|size| (size >> level).max(1));
    columns.div_ceil(width) * rows.div_ceil(height) * info.array_layers * bytes
}

fn blit_level(gpu: &Gpu, source: &Image, target: &Image, level: u32) {
    let vk::Extent3D { width, height, .. } = source.region(source.level(level)).image_extent;
    let corners = [vk::Offset3D::default(), vk::Offset3D { x: width as i32, y: height as i32, z: 1 }];
    let region = vk::ImageBlit::default().src_subresource(source.level(level)).dst_subresource(target.level(level));
    let (regions, filter) = ([region.src_offsets(corners).dst_offsets(corners)], vk::Filter::NEAREST);
    gpu.run(|commands| {
        vulkan!(gpu.cmd_blit_image(commands.handle, source.handle, GENERAL, target.handle, GENERAL, &regions, filter))
    });
}

#[test]
fn an_image_needs_its_blocks_and_no_more() {
    let gpu = Gpu::new();
    for &(format, block, _) in FORMATS {
        let info = image_2d(format, 1024, 200).mip_levels(11).array_layers(3).usage(vk::ImageUsageFlags::SAMPLED);
        let image = gpu.own(vulkan!(gpu.create_image(&info, None)), ash::Device::destroy_image);
        let needs = vulkan!(gpu.get_image_memory_requirements(image));
        let blocks: u32 = (0..11).map(|level| bytes_of_level(&info, block, level)).sum();
        assert_eq!(needs.size, u64::from(blocks).next_multiple_of(needs.alignment), "{format:?}");
    }
}

#[test]
fn texels_are_those_of_a_reference_decoder() {
    type Decoder = fn(&[u8], &mut [u8], usize);
    let gpu = Gpu::new();
    let decoders: [(Format, usize, Decoder); 4] = [
        (Format::BC1_RGBA_UNORM_BLOCK, 8, bcdec_rs::bc1),
        (Format::BC2_UNORM_BLOCK, 16, bcdec_rs::bc2),
        (Format::BC3_UNORM_BLOCK, 16, bcdec_rs::bc3),
        (Format::BC7_UNORM_BLOCK, 16, bcdec_rs::bc7),
    ];
    for (format, block_bytes, decode) in decoders {
        // More blocks than a cache of them starts with, in a row, so that a block's texels are 4 by 4 of the picture.
        let blocks = bytes(&Random(7).words(1024 * block_bytes));
        let image = gpu.texture(image_2d(format, 16384, 4), &blocks);
        let mut expected = vec![0; 4 * 4 * 16384];
        for (number, block) in blocks.chunks(block_bytes).enumerate() {
            decode(block, &mut expected[16 * number..], 4 * 16384);
        }
        Kernel::new("uint", "return packUnorm4x8(texelFetch(image, ivec2(i % 16384, i / 16384), 0));")
            .declare("layout(binding = 1) uniform sampler2D image;")
            .bind(image.sampled(gpu.sampler(nearest())))
            .expect(&gpu, &vec![[0u8; 4]; 4 * 16384], |_, i| expected.as_chunks().0[i]);
    }
}

#[test]
fn filtering_gives_the_bits_that_it_does_for_the_decoded_image() {
    let (gpu, mut random) = (Gpu::new(), Random(3));
    let points: Vec<[f32; 4]> = (0..1024).map(|_| [(); 4].map(|()| random.between(-1.0, 2.5))).collect();
    let sampler = gpu.sampler(linear().address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE));
    for &(format, block, decoded) in FORMATS {
        let info = image_2d(format, 61, 37).mip_levels(3).array_layers(2);
        let [compressed, plain] = [format, decoded].map(|format| gpu.image(info.format(format)));
        for level in 0..3 {
            gpu.upload(&compressed, level, &random_blocks(&mut random, format, bytes_of_level(&info, block, level)));
            blit_level(&gpu, &compressed, &plain, level);
        }
        let body =
            "return textureLod(image, x.xyz, x.w) + textureGather(image, x.yxw, 1) + textureSize(image, 2).xyzz;";
        let [actual, expected] = [compressed, plain]
            .map(|image| Kernel::new("vec4", body).declare(SAMPLED).bind(image.sampled(sampler)).run(&gpu, &points));
        assert!(bytes(&actual) == bytes(&expected), "{format:?}");
        assert!(actual.iter().filter(|&&texel| texel != actual[0]).count() > 1000, "{format:?} is flat");
    }
}

/// Sixteen bytes of BC7, in the mode that has 7-bit ends with a common low bit, where both ends are one odd colour.
fn flat_block(color: Rgba) -> [u32; 4] {
    let ends = color.iter().rev().fold(0, |bits, &byte| bits << 14 | (u128::from(byte >> 1) * 0x81));
    bytemuck::cast(3 << 63 | ends << 7 | 1 << 6)
}

#[track_caller]
fn expect_color(gpu: &Gpu, image: &Image, color: Rgba) {
    Kernel::new("uint", "return packUnorm4x8(texelFetch(image, ivec2(i % 4, i / 4), 0));")
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled(gpu.sampler(nearest())))
        .expect(gpu, &[CLEAR; 16], |_, _| color);
}

/// A BC7 image of one block, bound to memory by `bind`.
fn one_block(gpu: &Gpu, info: vk::ImageCreateInfo<'static>, bind: impl FnOnce(vk::Image)) -> Image {
    let info = info.usage(info.usage | vk::ImageUsageFlags::SAMPLED);
    let handle = gpu.own(vulkan!(gpu.create_image(&info, None)), ash::Device::destroy_image);
    bind(handle);
    let image = Image { handle, view: vk::ImageView::null(), info };
    gpu.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, GENERAL));
    let mut usage = vk::ImageViewUsageCreateInfo::default().usage(vk::ImageUsageFlags::SAMPLED);
    gpu.view(&image, image.view_info().push_next(&mut usage))
}

#[test]
fn sampling_sees_writes_through_block_views_aliases_and_mappings_without_an_image_barrier() {
    let gpu = Gpu::new();
    let memory = gpu.memory(4096);
    let info = image_2d(Format::BC7_UNORM_BLOCK, 4, 4)
        .flags(Create::MUTABLE_FORMAT | Create::BLOCK_TEXEL_VIEW_COMPATIBLE | Create::EXTENDED_USAGE | Create::ALIAS)
        .usage(vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::TRANSFER_DST);
    let [image, alias] =
        [(); 2].map(|()| one_block(&gpu, info, |image| vulkan!(gpu.bind_image_memory(image, memory, 0)).unwrap()));

    gpu.upload(&alias, 0, &flat_block([1, 3, 5, 7]));
    expect_color(&gpu, &image, [1, 3, 5, 7]);

    let blocks = gpu.view(&image, image.view_info().format(Format::R32G32B32A32_UINT));
    Kernel::new("uvec4", "imageStore(blocks, ivec2(0), x); return x;")
        .declare("layout(binding = 1, rgba32ui) uniform uimage2D blocks;")
        .bind(blocks.storage())
        .run(&gpu, &[flat_block([9, 11, 13, 15])]);
    expect_color(&gpu, &image, [9, 11, 13, 15]);

    let mapped = vulkan!(gpu.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap();
    // SAFETY: the mapping is aligned and has room, and the device is idle.
    unsafe { mapped.cast::<[u32; 4]>().write(flat_block([17, 19, 21, 23])) };
    expect_color(&gpu, &image, [17, 19, 21, 23]);
}

#[cfg(unix)]
#[test]
fn sampling_sees_the_memory_that_a_sparse_image_is_bound_to_anew() {
    let gpu = Gpu::new();
    let [first, second] = [(); 2].map(|()| crate::sparse::sparse_memory(&gpu, 1));
    let bind = |image, memory| {
        let binds = [vk::SparseMemoryBind { size: crate::sparse::BLOCK, memory, ..Default::default() }];
        let images = [vk::SparseImageOpaqueMemoryBindInfo::default().image(image).binds(&binds)];
        crate::sparse::bind(&gpu, vk::BindSparseInfo::default().image_opaque_binds(&images)).unwrap();
    };
    let info = image_2d(Format::BC7_UNORM_BLOCK, 4, 4).flags(Create::SPARSE_BINDING);
    let image = one_block(&gpu, info.usage(vk::ImageUsageFlags::TRANSFER_DST), |image| bind(image, first));
    gpu.upload(&image, 0, &flat_block([1, 3, 5, 7]));
    bind(image.handle, second);
    gpu.upload(&image, 0, &flat_block(WHITE));
    expect_color(&gpu, &image, WHITE);
    bind(image.handle, first);
    expect_color(&gpu, &image, [1, 3, 5, 7]);
}
