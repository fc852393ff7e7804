//! Texel formats, against bit patterns worked out from their definitions.

use crate::harness::*;
use vk::Format;

/// A format, a texel's bits, and the colour that they stand for.
const RENDERABLE: &[(Format, u64, [f32; 4])] = &[
    (Format::R8_UNORM, 0x33, [0.2, 0.0, 0.0, 1.0]),
    (Format::R8G8_UNORM, 0xff33, [0.2, 1.0, 0.0, 1.0]),
    (Format::B8G8R8A8_UNORM, 0xff_99_66_33, [0.6, 0.4, 0.2, 1.0]),
    (Format::R8G8B8A8_SRGB, 0x33_ff_bc_00, [0.0, 0.502_886, 1.0, 0.2]),
    (Format::R5G6B5_UNORM_PACK16, 31 << 11 | 21 << 5, [1.0, 1.0 / 3.0, 0.0, 1.0]),
    (Format::A1R5G5B5_UNORM_PACK16, 1 << 15 | 31, [0.0, 0.0, 1.0, 1.0]),
    (Format::A2B10G10R10_UNORM_PACK32, 2 << 30 | 1023 << 20 | 341, [1.0 / 3.0, 0.0, 1.0, 2.0 / 3.0]),
    (Format::R16G16_UNORM, 0xffff_3333, [0.2, 1.0, 0.0, 1.0]),
    (Format::R16G16B16A16_SFLOAT, 0x3c00_0000_c200_3800, [0.5, -3.0, 0.0, 1.0]),
    (Format::R32G32_SFLOAT, 0xc040_0000_3f00_0000, [0.5, -3.0, 0.0, 1.0]),
    (Format::B10G11R11_UFLOAT_PACK32, (14 << 5) << 22 | (16 << 6 | 32) << 11 | 15 << 6, [1.0, 3.0, 0.5, 1.0]),
];

const SAMPLED_ONLY: &[(Format, u64, [f32; 4])] = &[
    (Format::R8G8B8A8_SNORM, 0x00_7f_81_80, [-1.0, -1.0, 1.0, 0.0]),
    (Format::B4G4R4A4_UNORM_PACK16, 0x369f, [0.6, 0.4, 0.2, 1.0]),
    (Format::E5B9G9R9_UFLOAT_PACK32, 16 << 27 | 64 << 18 | 384 << 9 | 256, [1.0, 1.5, 0.25, 1.0]),
    (Format::D16_UNORM, 0x3333, [0.2, 0.0, 0.0, 1.0]),
];

/// The first row of an image of up to 4×4 texels, made from one texel or one block.
fn decode(gpu: &Gpu, format: Format, size: u32, bits: u128) -> Vec<[f32; 4]> {
    let image = gpu.texture(image_2d(format, size, size), &bits.to_le_bytes());
    Kernel::new("vec4", "return texelFetch(image, ivec2(i, 0), 0);")
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled(gpu.sampler(nearest())))
        .run(gpu, &vec![[0.0; 4]; size as usize])
}

#[test]
fn sampling_unpacks_each_format() {
    let gpu = Gpu::new();
    for &(format, bits, color) in RENDERABLE.iter().chain(SAMPLED_ONLY) {
        let actual = decode(&gpu, format, 1, bits.into())[0];
        assert!(near(&actual, &color, 0.002), "{format:?} gives {actual:?}, not {color:?}");
    }
}

#[test]
fn drawing_packs_each_format() {
    let gpu = Gpu::new();
    let shader = PASS_COLOR.replace("in vec4", "flat in vec4");
    for &(format, bits, color) in RENDERABLE {
        let target = Target::of(gpu.image(image_2d(format, 1, 1)));
        let vertices: Vec<_> = everywhere(CLEAR).iter().map(|&[position, _]| [position, color]).collect();
        target.draw(&gpu, Graphics { fragment: &shader, ..Default::default() }, &vertices);
        assert_eq!(gpu.read::<u64>(&target.colors[0]).at(0, 0), bits, "{format:?}");
    }
}

#[test]
fn three_floats_are_cleared_blended_and_resolved() {
    let gpu = Gpu::new();
    let info = image_2d(Format::R32G32B32_SFLOAT, SIZE, SIZE);
    let resolved = gpu.image(info);
    let target =
        Target { resolve: Some(resolved), ..Target::of(gpu.image(info.samples(vk::SampleCountFlags::TYPE_4))) };
    let fragment = &fragment("", "result = vec4(gl_FragCoord.xy, 3, 0);");
    let twice = rectangle([1, 2, 19, 31], 0.5, WHITE).repeat(2);
    target.draw(&gpu, Graphics { fragment, blend: &[additive()], ..Default::default() }, &twice);
    let expected =
        |x, y| if inside([1, 2, 19, 31], x, y) { [2 * x + 1, 2 * y + 1, 6].map(|it| it as f32) } else { [0.0; 3] };
    gpu.read(&resolved).expect(expected);

    let again = gpu.image(info);
    let region =
        vk::ImageResolve::default().src_subresource(again.level(0)).dst_subresource(again.level(0)).extent(info.extent);
    let samples = target.colors[0].handle;
    gpu.run(|commands| {
        vulkan!(gpu.cmd_resolve_image(commands.handle, samples, GENERAL, again.handle, GENERAL, &[region]))
    });
    gpu.read(&again).expect(expected);
}

#[test]
fn plain_images_of_scaled_formats_are_only_for_the_host_s_copies() {
    use vk::ImageUsageFlags as Usage;
    let gpu = Gpu::new();
    let is_supported = |usage| {
        let info = vk::PhysicalDeviceImageFormatInfo2::default()
            .format(Format::R8G8_USCALED)
            .ty(vk::ImageType::TYPE_2D)
            .usage(usage);
        let mut properties = vk::ImageFormatProperties2::default();
        vulkan!(gpu.instance.get_physical_device_image_format_properties2(gpu.physical, &info, &mut properties)).is_ok()
    };
    assert_eq!([Usage::HOST_TRANSFER_EXT, Usage::TRANSFER_DST, Usage::SAMPLED].map(is_supported), [true, false, false]);
}

#[test]
fn a_blit_rounds_and_clamps_to_a_scaled_format_and_reads_it_as_floats() {
    use vk::{ImageCreateFlags as Create, ImageUsageFlags as Usage};
    let gpu = Gpu::new();
    let blit = |source: &Image, format| {
        let info = image_2d(format, 1, 1).flags(Create::MUTABLE_FORMAT | Create::EXTENDED_USAGE);
        let target = gpu.image_without_view(info.usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST));
        let corners = [vk::Offset3D::default(), vk::Offset3D { x: 1, y: 1, z: 1 }];
        let layers = source.level(0);
        let regions = [vk::ImageBlit {
            src_subresource: layers,
            src_offsets: corners,
            dst_subresource: layers,
            dst_offsets: corners,
        }];
        let [from, to] = [source.handle, target.handle];
        gpu.run(|commands| {
            vulkan!(gpu.cmd_blit_image(commands.handle, from, GENERAL, to, GENERAL, &regions, vk::Filter::NEAREST))
        });
        target
    };
    let floats = gpu.texture(image_2d(RGBA32F, 1, 1), &[-200.0f32, -2.75, 6.25, 300.0]);
    for (format, expected) in
        [(Format::R8G8B8A8_USCALED, [0.0, 0.0, 6.0, 255.0]), (Format::R8G8B8A8_SSCALED, [-128.0, -3.0, 6.0, 127.0f32])]
    {
        assert_eq!(gpu.read::<[f32; 4]>(&blit(&blit(&floats, format), RGBA32F)).at(0, 0), expected);
    }
}

#[test]
fn texel_buffers_hold_srgb_and_shared_exponents() {
    let gpu = Gpu::new();
    let wanted = [Format::R8G8B8A8_SRGB, Format::E5B9G9R9_UFLOAT_PACK32];
    for &(format, bits, color) in RENDERABLE.iter().chain(SAMPLED_ONLY).filter(|row| wanted.contains(&row.0)) {
        let texels = Kernel::new("vec4", "return texelFetch(texels, 0);")
            .declare("layout(binding = 1) uniform textureBuffer texels;")
            .bind(gpu.buffer_for(vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER, &[bits]).texels(
                &gpu,
                vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
                format,
            ))
            .run(&gpu, &[[0.0f32; 4]]);
        assert_near(&texels, &[color], 0.002);
    }
}

/// A device whose shaders can use texels of 64-bit integers.
pub fn gpu_with_long_texels() -> Gpu {
    const LONG_TEXELS: &[i32] = &[vk::StructureType::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT.as_raw()];
    Gpu::with(Options {
        more_features: LONG_TEXELS,
        newer: &[ash::ext::shader_image_atomic_int64::NAME],
        ..Default::default()
    })
}

#[test]
fn texels_of_several_64_bit_components_are_read_and_written() {
    let gpu = gpu_with_long_texels();
    let stored = [1, 2, 3, 4, 5, 6, 7, 8].map(|number: u64| number << 40 | number);
    for (format, count) in [(Format::R64_UINT, 1), (Format::R64G64_UINT, 2), (Format::R64G64B64A64_UINT, 4)] {
        let buffer = gpu.buffer(&stored);
        let read = Kernel::new("u64vec4", "u64vec4 old = imageLoad(texels, 1); imageStore(texels, 1, x); return old;")
            .declare("layout(binding = 1) uniform u64imageBuffer texels;")
            .bind(buffer.texels(&gpu, vk::DescriptorType::STORAGE_TEXEL_BUFFER, format))
            .run(&gpu, &[[u64::MAX, 20, 30, 40]]);
        let mut expected = [0, 0, 0, 1];
        expected[..count].copy_from_slice(&stored[count..2 * count]);
        assert_eq!(read, [expected], "{format:?}");
        let mut written = stored;
        written[count..2 * count].copy_from_slice(&[u64::MAX, 20, 30, 40][..count]);
        assert_eq!(buffer.read(), written, "{format:?}");
    }
}

#[test]
fn a_compressed_image_may_be_linear() {
    let gpu = Gpu::new();
    let red_block = 0xf800u64;
    let image =
        gpu.texture(image_2d(Format::BC1_RGB_UNORM_BLOCK, 8, 8).tiling(vk::ImageTiling::LINEAR), &[0, 0, red_block, 0]);
    Kernel::new("float", "return texelFetch(image, ivec2(1, i), 0).r;")
        .declare("layout(binding = 1) uniform texture2D image;")
        .bind(image.bound_as(vk::DescriptorType::SAMPLED_IMAGE))
        .expect(&gpu, &[0.0f32; 8], |_, row| if row < 4 { 0.0 } else { 1.0 });
}

/// Packs (value, width) fields from the lowest bit up.
fn block(fields: &[(u128, u32)]) -> u128 {
    fields.iter().rev().fold(0, |bits, &(value, width)| bits << width | value)
}

#[test]
fn each_block_compressed_format_decodes() {
    let gpu = Gpu::new();
    let check = |format: Format, bits, expected: [[f32; 4]; 4]| {
        let actual = decode(&gpu, format, 4, bits);
        let right = near(actual.as_flattened(), expected.as_flattened(), 0.02);
        assert!(right, "{format:?} gives {actual:?}, not {expected:?}");
    };
    let (red, blue, indices) = ((0xf800, 16), (0x001f, 16), (0b11_10_01_00, 32));
    let colors = block(&[red, blue, indices]);
    let with_alpha = |alpha: [f32; 4]| {
        std::array::from_fn(|i| [1.0, 0.0, 2.0 / 3.0, 1.0 / 3.0].map(|red| [red, 0.0, 1.0 - red, alpha[i]])[i])
    };
    let ramp = block(&[(255, 8), (0, 8), (0, 3), (1, 3), (2, 3), (7, 3)]);
    let ramp_values = [1.0, 0.0, 6.0 / 7.0, 1.0 / 7.0];

    check(Format::BC1_RGB_UNORM_BLOCK, colors, with_alpha([1.0; 4]));
    let punched = [floats(BLUE), floats(RED), [0.5, 0.0, 0.5, 1.0], [0.0; 4]];
    check(Format::BC1_RGBA_UNORM_BLOCK, block(&[blue, red, indices]), punched);
    check(Format::BC2_UNORM_BLOCK, colors << 64 | 0xf630, with_alpha([0.0, 0.2, 0.4, 1.0]));
    check(Format::BC3_UNORM_BLOCK, colors << 64 | ramp, with_alpha(ramp_values));
    check(Format::BC4_UNORM_BLOCK, ramp, ramp_values.map(|value| [value, 0.0, 0.0, 1.0]));
    check(Format::BC5_UNORM_BLOCK, ramp << 64 | 0x3333, ramp_values.map(|value| [0.2, value, 0.0, 1.0]));

    // One region with 10-bit endpoints. An endpoint of 495 unquantizes to the half float 0x3c00, which is 1.
    let endpoints = [495, 0, 0, 0, 495, 495].map(|value| (value, 10));
    let bc6h = block(&[&[(3, 5)], &endpoints[..], &[(0, 3), (15, 4)]].concat());
    check(Format::BC6H_UFLOAT_BLOCK, bc6h, [floats(RED), [0.0, 1.0, 1.0, 1.0], floats(RED), floats(RED)]);

    // Mode 6: 7-bit endpoints with a low bit each, and 4-bit indices, of which 4 and 8 weigh 17 and 34 of 64.
    let endpoints = [127, 0, 0, 127, 0, 0, 127, 127].map(|value| (value, 7));
    let bc7 = block(&[&[(1 << 6, 7)], &endpoints[..], &[(0, 2), (0, 3), (15, 4), (4, 4), (8, 4)]].concat());
    check(Format::BC7_UNORM_BLOCK, bc7, [0.0, 1.0, 17.0 / 64.0, 34.0 / 64.0].map(|t| [1.0 - t, t, 0.0, 1.0]));
}

#[test]
fn astc_keeps_sixteen_bits_and_gives_the_error_colour_for_a_reserved_block() {
    let (gpu, format) = (Gpu::new(), Format::ASTC_4X4_UNORM_BLOCK);
    let constant = 0x7ff0_0000_ffff_1234_u128 << 64 | 0xffff_ffff_ffff_fdfc;
    let color = [0x1234, 0xffff, 0, 0x7ff0].map(|component| component as f32 / 65535.0);
    assert!(near(&decode(&gpu, format, 4, constant)[3], &color, 1e-4));
    assert_eq!(decode(&gpu, format, 4, 0)[3], [1.0, 0.0, 1.0, 1.0]);
}

#[test]
fn a_constant_integer_that_looks_like_a_nan_is_stored_as_it_is() {
    let gpu = Gpu::new();
    let image = gpu.texture(image_2d(Format::R32_SINT, 1, 1), &[0i32]);
    let read = Kernel::new("int", "imageStore(image, ivec2(0), ivec4(-5)); return imageLoad(image, ivec2(0)).x;")
        .declare("layout(binding = 1, r32i) coherent uniform iimage2D image;")
        .bind(image.storage())
        .run(&gpu, &[0i32]);
    assert_eq!(read, [-5]);
}

#[test]
fn a_texel_of_64_bits_that_is_read_as_32_gives_its_low_word() {
    // The validation layer would object, but Khronos's own tests do this.
    let gpu = Gpu::unvalidated();
    let buffer = gpu.buffer(&[5u64, 9 << 32 | 7]);
    let read = Kernel::new("uvec4", "return texelFetch(texels, 1);")
        .declare("layout(binding = 1) uniform utextureBuffer texels;")
        .bind(buffer.texels(&gpu, vk::DescriptorType::UNIFORM_TEXEL_BUFFER, Format::R64_UINT))
        .run(&gpu, &[[0u32; 4]]);
    assert_eq!(read, [[7, 0, 0, 1]]);
}
