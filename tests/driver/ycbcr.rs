//! Sampling through a Y'CbCr conversion.

use crate::harness::*;
use vk::{Format, ImageAspectFlags as Aspect, SamplerYcbcrModelConversion as Model};

/// A picture of 4×2 pixels with chroma at half the width, as bytes.
const LUMA: [u8; 8] = [16, 60, 120, 235, 40, 90, 150, 200];
const BLUE_DIFFERENCE: [u8; 4] = [128, 90, 200, 30];
const RED_DIFFERENCE: [u8; 4] = [128, 240, 60, 170];

/// Each plane's components in memory order. `G` and `g` are the luma of a pair of pixels.
const LAYOUTS: [(Format, &[&str]); 8] = [
    (Format::G8B8G8R8_422_UNORM, &["GBgR"]),
    (Format::B8G8R8G8_422_UNORM, &["BGRg"]),
    (Format::G16B16G16R16_422_UNORM, &["GBgR"]),
    (Format::B10X6G10X6R10X6G10X6_422_UNORM_4PACK16, &["BGRg"]),
    (Format::G12X4B12X4G12X4R12X4_422_UNORM_4PACK16, &["GBgR"]),
    (Format::G8_B8R8_2PLANE_422_UNORM, &["Gg", "BR"]),
    (Format::G8_B8_R8_3PLANE_422_UNORM, &["Gg", "B", "R"]),
    (Format::G16_B16R16_2PLANE_422_UNORM, &["Gg", "BR"]),
];

fn upload(gpu: &Gpu, image: &Image, planes: &[&str]) {
    // A byte twice is the same fraction in 16 bits.
    let repeats = if format!("{:?}", image.info.format).contains("G8") { 1 } else { 2 };
    for (plane, letters) in planes.iter().enumerate() {
        let byte = |pair: usize, letter| match letter {
            'G' => LUMA[2 * pair],
            'g' => LUMA[2 * pair + 1],
            'B' => BLUE_DIFFERENCE[pair],
            _ => RED_DIFFERENCE[pair],
        };
        let pairs = (0..4).flat_map(|pair| letters.chars().map(move |letter| byte(pair, letter)));
        let bytes: Vec<u8> = pairs.flat_map(|byte| std::iter::repeat_n(byte, repeats)).collect();
        let aspects = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];
        let mut region =
            image.region(image.level(0).aspect_mask(if planes.len() == 1 { Aspect::COLOR } else { aspects[plane] }));
        region.image_extent.width = if plane == 0 { 4 } else { 2 };
        let source = gpu.buffer(&bytes).handle;
        gpu.run(|commands| {
            vulkan!(gpu.cmd_copy_buffer_to_image(commands.handle, source, image.handle, GENERAL, &[region]))
        });
    }
}

/// The picture's colours at the centres of its pixels.
fn sample(gpu: &Gpu, planes: &[&str], info: vk::SamplerYcbcrConversionCreateInfo) -> Vec<[f32; 4]> {
    let created = vulkan!(gpu.create_sampler_ycbcr_conversion(&info, None));
    let conversion = vk::SamplerYcbcrConversionInfo::default()
        .conversion(gpu.own(created, ash::Device::destroy_sampler_ycbcr_conversion));
    let image = gpu.image_without_view(image_2d(info.format, 4, 2));
    let image = gpu.view(&image, image.view_info().push_next(&mut { conversion }));
    upload(gpu, &image, planes);
    let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let filters = nearest().mag_filter(info.chroma_filter).min_filter(info.chroma_filter);
    let clamped = filters.address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp);
    Kernel::new("vec4", "return textureLod(image, (vec2(i % 4, i / 4) + 0.5) / textureSize(image, 0), 0);")
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled_immutably(gpu.sampler(clamped.push_next(&mut { conversion }))))
        .run(gpu, &[[0.0; 4]; 8])
}

#[test]
fn every_layout_gives_the_same_components() {
    let gpu = Gpu::new();
    let pixel = |at: usize| floats([RED_DIFFERENCE[at / 2], LUMA[at], BLUE_DIFFERENCE[at / 2], 255]);
    for (format, planes) in LAYOUTS {
        let info = vk::SamplerYcbcrConversionCreateInfo::default().format(format);
        let actual = sample(&gpu, planes, info.x_chroma_offset(vk::ChromaLocation::MIDPOINT));
        assert_near(&actual, &(0..8).map(pixel).collect::<Vec<_>>(), 0.001);
    }
}

#[test]
fn cosited_chroma_is_interpolated_and_converted_from_narrow_bt709() {
    let gpu = Gpu::new();
    let pixel = |at: usize| {
        let (left, right) = (at / 2, if at % 4 == 1 { at / 2 + 1 } else { at / 2 });
        let [cb, cr] = [BLUE_DIFFERENCE, RED_DIFFERENCE]
            .map(|plane| ((f32::from(plane[left]) + f32::from(plane[right])) / 2.0 - 128.0) / 224.0);
        let y = (f32::from(LUMA[at]) - 16.0) / 219.0;
        [y + 1.5748 * cr, y - 0.187_324 * cb - 0.468_124 * cr, y + 1.8556 * cb, 1.0]
    };
    for (format, planes) in LAYOUTS {
        let info = vk::SamplerYcbcrConversionCreateInfo::default()
            .format(format)
            .ycbcr_model(Model::YCBCR_709)
            .ycbcr_range(vk::SamplerYcbcrRange::ITU_NARROW)
            .x_chroma_offset(vk::ChromaLocation::COSITED_EVEN)
            .chroma_filter(vk::Filter::LINEAR);
        // In more than 8 bits, the narrow range is of bytes followed by zeros, and not of bytes repeated.
        assert_near(&sample(&gpu, planes, info), &(0..8).map(pixel).collect::<Vec<_>>(), 0.015);
    }
}
