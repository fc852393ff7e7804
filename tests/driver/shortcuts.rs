//! Tiles skip hidden triangles, loads and gathers where they can. No picture may show that.

use crate::harness::*;
use vk::{CompareOp as Compare, Format, SamplerAddressMode as Mode};

/// More than one tile, and no whole number of blocks.
const SIDE: u32 = 150;

/// One triangle that covers a target of any size.
fn beyond_the_edges(color: Rgba) -> Vec<Vertex> {
    [(-8.0, -8.0), (90.0, -8.0), (-8.0, 90.0)].map(|(x, y)| vertex(x, y, 0.5, color)).to_vec()
}

/// Large or thin, and level or slanted. Few depths make many ties.
fn random_triangle(random: &mut Random) -> Vec<Vertex> {
    let color = random.word().to_le_bytes();
    let depth = [0.0, 0.25, 0.25f32.next_up(), 0.25 + 1.0 / 65535.0, 0.5, 0.75, 1.0][random.below(7)];
    let slant = [0.0, 0.0, 1e-5, 0.2][random.below(4)];
    let mut places = [(); 3].map(|()| [random.between(-40.0, 72.0), random.between(-40.0, 72.0)]);
    if random.below(4) == 0 {
        places[2] = [places[1][0] + 0.3, places[1][1]];
    }
    places.map(|[x, y]| vertex(x, y, depth + slant * random.between(-1.0, 1.0), color)).to_vec()
}

#[test]
fn many_triangles_in_one_pass_draw_what_a_pass_for_each_does() {
    let (gpu, mut random) = (Gpu::new(), Random(41));
    for format in [Format::D16_UNORM, Format::X8_D24_UNORM_PACK32, Format::D32_SFLOAT] {
        let target = Target::of(gpu.image(image_2d(RGBA8, 64, 64))).with_depth_stencil(&gpu, format);
        let reloaded = Target { load: true, ..target.clone() };
        let state = |compare| Graphics { depth_stencil: depth_test(compare), ..Default::default() };
        let nearer =
            rasterization().depth_bias_enable(true).depth_bias_constant_factor(-3.0).depth_bias_slope_factor(-9.0);
        let pipelines = [
            state(Compare::LESS),
            state(Compare::LESS_OR_EQUAL),
            Graphics { rasterization: nearer, ..state(Compare::LESS) },
            state(Compare::GREATER),
            state(Compare::GREATER_OR_EQUAL),
            state(Compare::EQUAL),
            state(Compare::ALWAYS),
        ]
        .map(|state| gpu.graphics(&target, state));
        for _ in 0..8 {
            let mut draws = Vec::new();
            for _ in 0..6 {
                let pipeline = &pipelines[random.below(pipelines.len())];
                draws.extend((0..20).map(|_| (pipeline, random_triangle(&mut random))));
            }
            target.render(&gpu, |commands| {
                for (pipeline, vertices) in &draws {
                    commands.draw(pipeline, vertices);
                }
            });
            let together = gpu.read::<Rgba>(&target.colors[0]);
            gpu.run(|commands| {
                commands.render(&target, |_| {});
                for (pipeline, vertices) in &draws {
                    commands.barrier();
                    commands.render(&reloaded, |commands| commands.draw(pipeline, vertices));
                }
            });
            let apart = gpu.read::<Rgba>(&target.colors[0]);
            together.expect(|x, y| apart.at(x, y));
        }
    }
}

#[test]
fn what_a_covering_triangle_does_not_replace_is_kept() {
    let gpu = Gpu::new();
    let old = Pixels { width: SIDE, texels: Random(42).colors((SIDE * SIDE) as usize) };
    let draw_over = |state: Graphics, scissor: [u32; 4]| {
        let target = Target { load: true, ..Target::of(gpu.texture(image_2d(RGBA8, SIDE, SIDE), &old.texels)) };
        let pipeline = gpu.graphics(&target, state);
        target.render(&gpu, |commands| {
            commands.scissor(scissor);
            commands.draw(&pipeline, &beyond_the_edges(GREEN));
        });
        gpu.read::<Rgba>(&target.colors[0])
    };
    let whole = [0, 0, SIDE, SIDE];
    draw_over(Graphics::default(), whole).expect(|_, _| GREEN);

    let part = [1, 0, 127, SIDE - 1];
    draw_over(Graphics::default(), part).expect(|x, y| if inside(part, x, y) { GREEN } else { old.at(x, y) });

    let discards = fragment("", "if (int(gl_FragCoord.x) == 70) discard; result = color;");
    let pixels = draw_over(Graphics { fragment: &discards, ..Default::default() }, whole);
    pixels.expect(|x, y| if x == 70 { old.at(x, y) } else { GREEN });

    let only_green = [opaque().color_write_mask(vk::ColorComponentFlags::G)];
    draw_over(Graphics { blend: &only_green, ..Default::default() }, whole).expect(|x, y| {
        let [red, _, blue, alpha] = old.at(x, y);
        [red, 255, blue, alpha]
    });

    let no_sample = vk::PipelineMultisampleStateCreateInfo::default().sample_mask(&[0]);
    draw_over(Graphics { multisample: no_sample, ..Default::default() }, whole).expect(|x, y| old.at(x, y));
}

fn linear_with(mode: Mode) -> vk::SamplerCreateInfo<'static> {
    linear().address_mode_u(mode).address_mode_v(mode)
}

/// Expects the bits of what a shader gives for each place `at`, whichever way the image lies on the screen. It has the
/// texture with each of these samplers, as `image0`, `image1` and so on.
fn expect_the_same_along_columns(
    gpu: &Gpu,
    texture: &Image,
    samplers: &[vk::SamplerCreateInfo],
    body: &str,
) -> Pixels<[u32; 4]> {
    let target = Target::of(gpu.image(image_2d(RGBA32F, SIDE, SIDE)));
    let set = gpu.set(&samplers.iter().map(|&info| texture.sampled(gpu.sampler(info))).collect::<Vec<_>>());
    let declare = |binding| format!("layout(binding = {binding}) uniform sampler2D image{binding};");
    let declarations: String = (0..samplers.len()).map(declare).collect();
    let [along_rows, along_columns] = ["xy", "yx"].map(|axes| {
        let fragment = &fragment(&declarations, &format!("vec2 at = gl_FragCoord.{axes} - vec2(7, 2); {body}"));
        let pipeline = gpu.graphics(&target, Graphics { fragment, layout: Some(set.layout), ..Default::default() });
        target.render(gpu, |commands| {
            commands.bind_set(&pipeline, &set);
            commands.draw(&pipeline, &everywhere(WHITE));
        });
        gpu.read::<[u32; 4]>(&target.colors[0])
    });
    along_rows.expect(|x, y| along_columns.at(y, x));
    along_rows
}

#[test]
fn an_image_read_along_its_rows_gives_what_it_does_read_along_its_columns() {
    let (gpu, mut random) = (Gpu::new(), Random(43));
    // The image is smaller than the target, so rows run over both its edges.
    const WIDTH: u32 = 131;
    let [clamping, repeating, mirroring, bordered] =
        [Mode::CLAMP_TO_EDGE, Mode::REPEAT, Mode::MIRRORED_REPEAT, Mode::CLAMP_TO_BORDER].map(linear_with);
    let samplers = [nearest(), clamping, repeating, mirroring, bordered];
    let body = format!(
        "result = texelFetch(image0, clamp(ivec2(at), 0, {WIDTH} - 1), 0) + 2 * texture(image0, at / {WIDTH});
        result += 3 * texture(image1, at / {WIDTH}) + 4 * texture(image1, at * vec2(0.5, -0.7) / {WIDTH} + vec2(0, 1));
        vec2 between = (at + vec2(0.3, 0.6)) / {WIDTH};
        result += 5 * texture(image2, between) + 6 * texture(image3, between) + 7 * texture(image4, between);
        result += 8 * textureOffset(image1, between, ivec2(-1, 2));"
    );
    let formats = [(Format::R8_UNORM, 1), (Format::R8G8_UNORM, 2), (RGBA8, 4), (Format::R16G16B16A16_UNORM, 8)];
    for (format, bytes) in formats {
        let texels: Vec<u8> = (0..WIDTH * WIDTH * bytes).map(|_| random.word() as u8).collect();
        let texture = gpu.texture(image_2d(format, WIDTH, WIDTH), &texels);
        let pixels = expect_the_same_along_columns(&gpu, &texture, &samplers, &body);
        assert_ne!(pixels.at(20, 20), pixels.at(21, 20));
    }
}

#[test]
fn filtering_at_the_centres_of_texels_gives_their_infinities_and_zeros_whichever_taps_are_skipped() {
    const WIDTH: u32 = 128;
    const CANONICAL_NAN: u32 = 0x7fc0_0000;
    let (gpu, mut random) = (Gpu::new(), Random(45));
    let specials = [0x7c00, 0xfc00, 0x8000, 0x0000, 0x7e55, 0x3c00, 0x0001u16];
    let texels = grid(WIDTH, WIDTH, |_, _| [(); 4].map(|()| specials[random.below(specials.len())]));
    let texture = gpu.texture(image_2d(Format::R16G16B16A16_SFLOAT, WIDTH, WIDTH), &texels);
    let pixels = expect_the_same_along_columns(
        &gpu,
        &texture,
        &[linear_with(Mode::CLAMP_TO_EDGE)],
        &format!("result = texture(image0, at / {WIDTH});"),
    );
    let widen = |bits: u16| half::f16::from_bits(bits).to_f32();
    pixels.expect(|x, y| {
        let [column, row] = [x.saturating_sub(7), y.saturating_sub(2)].map(|at| at.min(WIDTH - 1));
        let texel = texels[(row * WIDTH + column) as usize].map(widen);
        texel.map(|component| if component.is_nan() { CANONICAL_NAN } else { component.to_bits() })
    });
}

#[test]
fn areas_of_one_srgb_colour_filter_as_they_do_with_mips() {
    let gpu = Gpu::new();
    let info = image_2d(Format::R8G8B8A8_SRGB, 16, 16);
    // The colour is broken by a row, by a column, and in alpha alone by one texel.
    let texels = grid(16, 16, |x, y| match (x, y) {
        (_, 4) | (9, _) => [200u8, 3, 90, 255],
        (13, 11) => [7, 130, 60, 20],
        _ => [7, 130, 60, 255],
    });
    // Whole blocks of pixels lie among the same four texels, some of them beyond the edge.
    let body = "result = textureLod(image0, at / 128, 0) + 2 * textureLod(image1, at / 128, 0);";
    let [without_mips, with_mips] = [1, 2].map(|levels| {
        let texture = gpu.image(info.mip_levels(levels));
        gpu.upload(&texture, 0, &texels);
        let samplers = [Mode::CLAMP_TO_EDGE, Mode::CLAMP_TO_BORDER].map(linear_with);
        expect_the_same_along_columns(&gpu, &texture, &samplers, body)
    });
    without_mips.expect(|x, y| with_mips.at(x, y));
    assert_ne!(without_mips.at(30, 20), without_mips.at(30, 36));
}

#[test]
fn a_pass_too_large_for_the_caches_stores_every_texel_in_its_place() {
    const LARGE: u32 = 1024;
    let gpu = Gpu::new();
    let formats = [Format::R32_UINT, Format::R32G32_UINT, Format::R32G32B32A32_UINT];
    let colors = formats.map(|format| gpu.image(image_2d(format, LARGE, LARGE)));
    let target = Target { colors: colors.into(), ..Target::default() };
    let fragment = "
        layout(location = 0) in vec4 color;
        layout(location = 0) out uint one;
        layout(location = 1) out uvec2 two;
        layout(location = 2) out uvec4 four;
        void main() {
            one = uint(gl_FragCoord.x) + 1024 * uint(gl_FragCoord.y);
            two = one * uvec2(2, 3);
            four = one * uvec4(4, 5, 6, 7);
        }";
    // The tiles on the right and at the bottom are only cleared.
    target.draw(&gpu, Graphics { fragment, ..Default::default() }, &rectangle([0, 0, 9, 7], 0.5, WHITE));
    let number = |x: u32, y: u32| if inside([0, 0, 9 * 32, 7 * 32], x, y) { x + LARGE * y } else { 0 };
    gpu.read::<u32>(&colors[0]).expect(number);
    gpu.read::<[u32; 2]>(&colors[1]).expect(|x, y| [2, 3].map(|factor| factor * number(x, y)));
    gpu.read::<[u32; 4]>(&colors[2]).expect(|x, y| [4, 5, 6, 7].map(|factor| factor * number(x, y)));
}

#[test]
fn filtering_at_an_edge_takes_nothing_from_the_next_row() {
    let (gpu, mut random) = (Gpu::new(), Random(44));
    for width in [1, 2, 3] {
        // Even a weight of zero would let the first and the last row's infinities through.
        let value = |x: u32, y: u32| if y.is_multiple_of(3) { f32::INFINITY } else { 1.0 + x as f32 };
        let texture = gpu.texture(image_2d(Format::R32_SFLOAT, width, 4), &grid(width, 4, value));
        let places: Vec<f32> = (0..256).map(|_| (random.below(12 * 8) as f32 - 40.0) / 8.0).collect();
        let body = format!("return textureLod(image, vec2((x + 0.5) / {width}, 0.5), 0).r;");
        for repeats in [false, true] {
            let mode = if repeats { Mode::REPEAT } else { Mode::CLAMP_TO_EDGE };
            let texel = |column: f32| {
                1.0 + if repeats { column.rem_euclid(width as f32) } else { column.clamp(0.0, width as f32 - 1.0) }
            };
            Kernel::new("float", &body)
                .declare("layout(binding = 1) uniform sampler2D image;")
                .bind(texture.sampled(gpu.sampler(linear().address_mode_u(mode))))
                .expect(&gpu, &places, |x, _| {
                    let [left, right] = [x.floor(), x.floor() + 1.0].map(texel);
                    left + (right - left) * (x - x.floor())
                });
        }
    }
}

#[test]
fn a_column_of_texels_has_room_for_the_pair_that_filtering_loads_but_no_more_than_two_columns() {
    let gpu = Gpu::new();
    for (format, bytes) in [(Format::R8_UNORM, 1), (RGBA8, 4), (Format::R16G16B16A16_SFLOAT, 8)] {
        let [one, two] = [1, 2].map(|width| {
            let image = gpu.image(image_2d(format, width, 64));
            vulkan!(gpu.get_image_memory_requirements(image.handle)).size
        });
        assert!((65 * bytes..=two).contains(&one), "{format:?}: {one} and {two} bytes");
    }
}
