//! Image instructions and sampler state.

use crate::harness::*;
use vk::SamplerAddressMode as Address;

/// `expression` of `image`, a GLSL `kind`, at each `x`.
fn sample(gpu: &Gpu, binding: Binding, kind: &str, expression: &str, at: &[[f32; 4]]) -> Vec<[f32; 4]> {
    Kernel::new("vec4", &format!("return vec4({expression});"))
        .declare(&format!("layout(binding = 1) uniform {kind} image;"))
        .bind(binding)
        .run(gpu, at)
}

fn along_x(values: &[f32]) -> Vec<[f32; 4]> {
    values.iter().map(|&x| [x, 0.5, 0.0, 0.0]).collect()
}

fn splats(values: &[f32]) -> Vec<[f32; 4]> {
    values.iter().map(|&value| [value; 4]).collect()
}

/// An image whose texels, in order, hold 0, 1, 2 and so on.
fn numbered(gpu: &Gpu, info: vk::ImageCreateInfo<'static>) -> Image {
    let count = info.extent.width * info.extent.height * info.extent.depth * info.array_layers;
    gpu.texture(info.format(vk::Format::R32_SFLOAT), &(0..count).map(|i| i as f32).collect::<Vec<_>>())
}

/// A 64×64 image whose every level holds its own number.
fn pyramid(gpu: &Gpu) -> Image {
    let image = gpu.image(image_2d(RGBA32F, 64, 64).mip_levels(7));
    (0..7).for_each(|level| gpu.upload(&image, level, &vec![[level as f32; 4]; 4096 >> (2 * level)]));
    image
}

#[test]
fn bilinear_filtering_weighs_four_texels() {
    let (gpu, mut random) = (Gpu::new(), Random(9));
    let texels = random.colors(7 * 5);
    let image = gpu.texture(image_2d(RGBA8, 7, 5), &texels);
    let at = grid(16, 16, |_, _| [random.between(-2.0, 2.0), random.between(-2.0, 2.0), 0.0, 0.0]);
    let filter = |&[s, t, ..]: &[f32; 4]| {
        let (u, v) = (s * 7.0 - 0.5, t * 5.0 - 0.5);
        let taps = grid(2, 2, |i, j| (u.floor() + i as f32, v.floor() + j as f32));
        [0, 1, 2, 3].map(|component| {
            let texel = |x: f32, y: f32| floats(texels[(y.rem_euclid(5.0) * 7.0 + x.rem_euclid(7.0)) as usize]);
            taps.iter().map(|&(x, y)| texel(x, y)[component] * (1.0 - (u - x).abs()) * (1.0 - (v - y).abs())).sum()
        })
    };
    let actual = sample(&gpu, image.sampled(gpu.sampler(linear())), "sampler2D", "textureLod(image, x.xy, 0)", &at);
    assert_near(&actual, &at.iter().map(filter).collect::<Vec<_>>(), 0.015);
}

#[test]
fn each_address_mode_wraps_its_own_way() {
    let gpu = Gpu::new();
    let image = numbered(&gpu, image_2d(RGBA8, 3, 1));
    let at = along_x(&[-4.0, -2.0, -1.0, 1.0, 3.0, 4.0, 6.0].map(|texel| (texel + 0.5) / 3.0));
    for (mode, expected) in [
        (Address::REPEAT, [2.0, 1.0, 2.0, 1.0, 0.0, 1.0, 0.0]),
        (Address::MIRRORED_REPEAT, [2.0, 1.0, 0.0, 1.0, 2.0, 1.0, 0.0]),
        (Address::CLAMP_TO_EDGE, [0.0, 0.0, 0.0, 1.0, 2.0, 2.0, 2.0]),
        (Address::MIRROR_CLAMP_TO_EDGE, [2.0, 1.0, 0.0, 1.0, 2.0, 2.0, 2.0]),
        (Address::CLAMP_TO_BORDER, [1.0; 7]),
    ] {
        let sampler = gpu.sampler(nearest().address_mode_u(mode).border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE));
        let actual = sample(&gpu, image.sampled(sampler), "sampler2D", "textureLod(image, x.xy, 0).r", &at);
        assert_eq!(actual, splats(&expected), "{mode:?}");
    }
}

#[test]
fn the_nearest_texel_is_clamped_to_the_edge_however_far_off_it_is() {
    let gpu = Gpu::new();
    let image = numbered(&gpu, image_2d(RGBA8, 4, 1));
    let sampler = gpu.sampler(nearest().address_mode_u(Address::CLAMP_TO_EDGE));
    let at = along_x(&[f32::NEG_INFINITY, -1e20, -0.1, 0.249, 0.25, 0.749, 1.0, 1e20, f32::INFINITY, f32::NAN]);
    let actual = sample(&gpu, image.sampled(sampler), "sampler2D", "textureLod(image, x.xy, 0).r", &at);
    assert_eq!(actual, splats(&[0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 3.0, 3.0, 3.0]));
}

#[test]
fn a_border_leaves_alpha_at_one_in_a_compressed_format_without_alpha() {
    let gpu = Gpu::new();
    let sampler = gpu.sampler(nearest().address_mode_u(Address::CLAMP_TO_BORDER));
    for format in [vk::Format::ETC2_R8G8B8_UNORM_BLOCK, vk::Format::BC1_RGB_SRGB_BLOCK, vk::Format::BC6H_UFLOAT_BLOCK] {
        let image = gpu.texture(image_2d(format, 4, 4), &[0u8; 16]);
        let actual = sample(&gpu, image.sampled(sampler), "sampler2D", "textureLod(image, x.xy, 0)", &along_x(&[2.0]));
        assert_eq!(actual, [[0.0, 0.0, 0.0, 1.0]], "{format:?}");
    }
}

#[test]
fn an_explicit_level_is_biased_clamped_and_filtered() {
    let gpu = Gpu::new();
    let image = pyramid(&gpu);
    let at = along_x(&[-1.0, 0.25, 1.75, 4.0, 9.0]);
    for (sampler, expected) in [
        (nearest(), [0.0, 0.0, 2.0, 4.0, 6.0]),
        (linear(), [0.0, 0.25, 1.75, 4.0, 6.0]),
        (linear().min_lod(1.0).max_lod(3.5), [1.0, 1.0, 1.75, 3.5, 3.5]),
        (linear().mip_lod_bias(1.0), [0.0, 1.25, 2.75, 5.0, 6.0]),
    ] {
        let binding = image.sampled(gpu.sampler(sampler));
        assert_near(&sample(&gpu, binding, "sampler2D", "textureLod(image, x.yy, x.x)", &at), &splats(&expected), 0.07);
    }
}

#[test]
fn gradients_choose_the_level() {
    let gpu = Gpu::new();
    let binding = pyramid(&gpu).sampled(gpu.sampler(nearest()));
    let expression = "textureGrad(image, x.yy, vec2(1, 0) / 64, vec2(0, x.x) / 64)";
    let actual = sample(&gpu, binding, "sampler2D", expression, &along_x(&[1.0, 2.0, -8.0, 32.0]));
    assert_eq!(actual, splats(&[0.0, 1.0, 3.0, 5.0]));
}

#[test]
fn a_fragment_shader_takes_its_level_from_derivatives() {
    let gpu = Gpu::new();
    let set = gpu.set(&[pyramid(&gpu).sampled(gpu.sampler(nearest()))]);
    let body = "
        vec2 uv = gl_FragCoord.xy / 16;
        result = vec4(texture(image, uv).r, texture(image, uv, 1).r, textureProj(image, vec3(uv, 2)).r, textureQueryLod(image, uv).y) / 255;";
    let shader = fragment("layout(binding = 0) uniform sampler2D image;", body);
    let target = gpu.target();
    let pipeline =
        gpu.graphics(&target, Graphics { fragment: &shader, layout: Some(set.layout), ..Default::default() });
    target.render(&gpu, |commands| {
        commands.bind_set(&pipeline, &set);
        commands.draw(&pipeline, &everywhere(WHITE));
    });
    gpu.read::<Rgba>(&target.colors[0]).expect(|_, _| [2, 3, 1, 2]);
}

#[test]
fn a_view_shifts_levels_and_swizzles_components() {
    let gpu = Gpu::new();
    let image = pyramid(&gpu);
    let components = vk::ComponentMapping::default().g(vk::ComponentSwizzle::ZERO).b(vk::ComponentSwizzle::ONE);
    let levels = image.whole().base_mip_level(2).level_count(3);
    let view = gpu.view(&image, image.view_info().components(components).subresource_range(levels));
    let ask = |expression| sample(&gpu, view.sampled(gpu.sampler(nearest())), "sampler2D", expression, &[[0.0; 4]])[0];
    assert_eq!(ask("texelFetch(image, ivec2(1), 1)"), [3.0, 0.0, 1.0, 3.0]);
    assert_eq!(
        ask("textureSize(image, 1), textureQueryLevels(image), textureLod(image, x.xy, 9).r"),
        [8.0, 8.0, 3.0, 4.0]
    );
}

#[test]
fn one_dimensional_layered_and_volume_images_address_their_texels() {
    let gpu = Gpu::new();
    let ask = |info, kind, expression, at| {
        sample(&gpu, numbered(&gpu, info).sampled(gpu.sampler(linear())), kind, expression, &[at])[0][0]
    };
    let line = image_2d(RGBA8, 8, 1).image_type(vk::ImageType::TYPE_1D);
    assert_eq!(ask(line, "sampler1D", "textureLod(image, x.x, 0)", [0.5; 4]), 3.5);
    let layers = image_2d(RGBA8, 2, 2).array_layers(3);
    assert_eq!(ask(layers, "sampler2DArray", "textureLod(image, x.xyz, 0)", [0.75, 0.25, 1.3, 0.0]), 5.0);
    assert_eq!(ask(layers, "sampler2DArray", "textureLod(image, x.xyz, 0)", [0.75, 0.25, 7.0, 0.0]), 9.0);
    let volume = line.image_type(vk::ImageType::TYPE_3D).extent(vk::Extent3D { width: 2, height: 2, depth: 4 });
    assert_eq!(ask(volume, "sampler3D", "textureLod(image, x.xyz, 0)", [0.25, 0.75, 0.5, 0.0]), 8.0);
}

#[test]
fn a_cube_picks_the_major_axis_and_filters_across_its_edges() {
    let gpu = Gpu::new();
    let cube = numbered(&gpu, image_2d(RGBA8, 2, 2).array_layers(6).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    let ask = |sampler, directions: &[[f32; 3]]| {
        let at: Vec<_> = directions.iter().map(|&[x, y, z]| [x, y, z, 0.0]).collect();
        sample(&gpu, cube.sampled(gpu.sampler(sampler)), "samplerCube", "textureLod(image, x.xyz, 0).r", &at)
    };
    // By the specification's table, each of these points at the top right texel of its face.
    let faces = [[2., 1., -1.], [-2., 1., 1.], [1., 2., -1.], [1., -2., 1.], [1., 1., 2.], [-1., 1., -2.]];
    assert_eq!(ask(nearest(), &faces), splats(&[1.0, 5.0, 9.0, 13.0, 17.0, 21.0]));
    // Halfway between the top left texel of +X and the top right texel of +Z.
    assert_near(&ask(linear(), &[[1.0, 0.5, 1.0]]), &splats(&[8.5]), 0.1);
}

#[test]
fn gathers_and_offsets_pick_the_right_texels() {
    let gpu = Gpu::new();
    let binding = numbered(&gpu, image_2d(RGBA8, 4, 4)).sampled(gpu.sampler(nearest()));
    let ask = |expression| sample(&gpu, binding.clone(), "sampler2D", expression, &[[0.5, 0.5, 0.375, 0.375]])[0];
    assert_eq!(ask("textureGather(image, x.xy)"), [9.0, 10.0, 6.0, 5.0]);
    assert_eq!(ask("textureGather(image, x.xy, 3)"), [1.0; 4]);
    assert_eq!(ask("textureGatherOffset(image, x.xy, ivec2(2, -1))"), [7.0, 4.0, 0.0, 3.0]);
    assert_eq!(ask("textureLodOffset(image, x.zw, 0, ivec2(-1, 2))"), [12.0, 0.0, 0.0, 1.0]);
    let four = "textureGatherOffsets(image, x.xy, ivec2[](ivec2(0, 0), ivec2(2, -1), ivec2(-1, 2), ivec2(1, 1)))";
    assert_eq!(ask(four), [5.0, 3.0, 12.0, 10.0]);
}

#[test]
fn depth_is_compared_before_it_is_filtered() {
    let gpu = Gpu::new();
    let depth = gpu.texture(image_2d(vk::Format::D32_SFLOAT, 2, 2), &[0.2f32, 0.4, 0.6, 0.8]);
    let ask = |compare, expression| {
        let sampler = gpu.sampler(linear().compare_enable(true).compare_op(compare));
        sample(&gpu, depth.sampled(sampler), "sampler2DShadow", expression, &[[0.5, 0.5, 0.3, 0.0]])
    };
    assert_near(&ask(vk::CompareOp::LESS, "textureLod(image, x.xyz, 0)"), &[[0.75; 4]], 0.01);
    assert_near(&ask(vk::CompareOp::GREATER, "textureLod(image, x.xyz, 0)"), &[[0.25; 4]], 0.01);
    assert_eq!(ask(vk::CompareOp::LESS, "textureGather(image, x.xy, x.z)"), [[1.0, 1.0, 1.0, 0.0]]);
}

#[test]
fn unnormalized_coordinates_count_texels_with_a_separate_sampler() {
    let gpu = Gpu::new();
    let clamped = nearest().address_mode_u(Address::CLAMP_TO_EDGE).address_mode_v(Address::CLAMP_TO_EDGE);
    let sampler = gpu.sampler(clamped.unnormalized_coordinates(true).max_lod(0.0));
    Kernel::new("float", "return textureLod(sampler2D(image, texels), vec2(i % 8, i / 8) + 0.5, 0).r;")
        .declare("layout(binding = 1) uniform texture2D image; layout(binding = 2) uniform sampler texels;")
        .bind(numbered(&gpu, image_2d(RGBA8, 8, 8)).bound_as(vk::DescriptorType::SAMPLED_IMAGE))
        .bind(Binding::image(vk::DescriptorType::SAMPLER, vk::ImageView::null(), sampler))
        .expect(&gpu, &[0f32; 64], |_, i| i as f32);
}

#[test]
fn a_texel_without_weight_is_not_seen_whatever_other_invocations_sample() {
    let gpu = Gpu::new();
    let image = gpu.texture(image_2d(vk::Format::R32_SFLOAT, 2, 2), &[3.0, f32::INFINITY, 5.0, f32::NAN]);
    let kernel = Kernel::new("float", "return textureLod(image, vec2(i == 1 ? x : 0.25, i == 0 ? 0.25 : 0.5), 0).r;")
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled(gpu.sampler(linear())));
    // The second invocation samples the first column, or between the two.
    for second in [0.25f32, 0.5] {
        let results = kernel.run(&gpu, &[0.0, second, 0.0]);
        assert_eq!([results[0], results[2]], [3.0, 4.0], "beside a sample at {second}");
    }
}

#[test]
fn texels_of_four_halves_filter_to_the_bits_that_the_same_floats_do() {
    let (gpu, mut random) = (Gpu::new(), Random(47));
    let flat = image_2d(RGBA8, 12, 6);
    let volume = flat.image_type(vk::ImageType::TYPE_3D).extent(vk::Extent3D { width: 12, height: 6, depth: 2 });
    // Sixteen neighbouring invocations are alike: inside or anywhere, and along each axis between texels or at their centres.
    let at = grid(16, 16, |_, kind| {
        let reach = if kind & 4 == 0 { 0.3 } else { 1.5 };
        let mut along = |size: f32, is_centred: bool| {
            let place = 0.5 + random.between(-reach, reach);
            if is_centred { ((place * size).floor() + 0.5) / size } else { place }
        };
        [along(12.0, kind & 1 != 0), along(6.0, kind & 2 != 0), along(2.0, false), along(2.0, false)]
    });
    for (info, kind, expression) in [
        (flat, "sampler2D", "textureLod(image, x.xy, 0)"),
        (flat.mip_levels(2), "sampler2D", "textureLod(image, x.xy, x.w)"),
        (flat.array_layers(2), "sampler2DArray", "textureLodOffset(image, x.xyz, 0, ivec2(1, -2))"),
        (volume, "sampler3D", "textureLod(image, x.xyz, 0)"),
    ] {
        let [halves, floats] = [vk::Format::R16G16B16A16_SFLOAT, RGBA32F].map(|format| gpu.image(info.format(format)));
        for level in 0..info.mip_levels {
            let count = (12 * 6 * info.extent.depth * info.array_layers) >> (2 * level);
            let texels = grid(count, 4, |_, _| half::f16::from_f32(random.between(-9.0, 9.0)));
            gpu.upload(&halves, level, &texels.iter().map(|half| half.to_bits()).collect::<Vec<_>>());
            gpu.upload(&floats, level, &texels.iter().map(|half| half.to_f32()).collect::<Vec<_>>());
        }
        let modes = [Address::CLAMP_TO_EDGE, Address::REPEAT, Address::MIRRORED_REPEAT, Address::CLAMP_TO_BORDER];
        for sampler in
            modes.map(|mode| linear().address_mode_u(mode).address_mode_v(mode)).into_iter().chain([nearest()])
        {
            let [actual, expected] = [&halves, &floats]
                .map(|image| sample(&gpu, image.sampled(gpu.sampler(sampler)), kind, expression, &at));
            assert_eq!(actual, expected, "{expression} with {:?}", sampler.address_mode_u);
            let changes = actual.windows(2).filter(|pair| pair[0] != pair[1]).count();
            assert!(changes > actual.len() / 4, "{expression} reads many texels");
        }
    }
}
