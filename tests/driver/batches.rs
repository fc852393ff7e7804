//! Many triangles, fragments or invocations take quicker ways together than each would alone. No result may show that.

use crate::harness::*;
use vk::{CompareOp as Compare, CullModeFlags as Cull, Format};

/// More than one tile, and no whole number of blocks.
const SIDE: u32 = 150;

/// Most are a few pixels wide and crowd on each other. Some are large, or reach past the view volume.
fn random_triangle(random: &mut Random) -> [Vertex; 3] {
    let color = random.word().to_le_bytes();
    let reach = [0.2, 0.5, 0.5, 1.0, 1.0, 2.0, 5.0, 30.0][random.below(8)];
    let spread = [1.0, 18.0][random.below(2)];
    let centre = [(); 2].map(|()| 14.0 + random.between(-spread, spread));
    [(); 3].map(|()| {
        let [x, y] = centre.map(|at| at + random.between(-reach, reach));
        vertex(x, y, random.between(-0.03, 1.03), color)
    })
}

/// Draws random triangles in one draw, and then each in a pass of its own.
fn expect_same_together_and_apart(gpu: &Gpu, random: &mut Random, state: Graphics) {
    let target = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE))).with_depth_stencil(gpu, Format::D32_SFLOAT_S8_UINT);
    let reloaded = Target { load: true, ..target.clone() };
    let pipeline = gpu.graphics(&target, state);
    let triangles: Vec<[Vertex; 3]> = (0..300).map(|_| random_triangle(random)).collect();
    target.render(gpu, |commands| commands.draw(&pipeline, triangles.as_flattened()));
    let together = gpu.read::<Rgba>(&target.colors[0]);
    gpu.run(|commands| {
        commands.render(&target, |_| {});
        commands.bind(&pipeline);
        commands.bind_vertices(triangles.as_flattened());
        for number in 0..triangles.len() as u32 {
            commands.barrier();
            commands.render(&reloaded, |commands| vulkan!(gpu.cmd_draw(commands.handle, 3, 1, 3 * number, 0)));
        }
    });
    let apart = gpu.read::<Rgba>(&target.colors[0]);
    assert!(apart.texels.iter().filter(|&&pixel| pixel != CLEAR).count() > 1000, "little is drawn");
    together.expect(|x, y| apart.at(x, y));
}

/// The order of fragments shows in the result.
fn mixing() -> [vk::PipelineColorBlendAttachmentState; 1] {
    [blend(vk::BlendFactor::SRC_ALPHA, vk::BlendOp::ADD, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)]
}

#[test]
fn triangles_are_faced_culled_and_clipped_as_they_are_one_by_one() {
    let (gpu, mut random) = (Gpu::new(), Random(51));
    let fragment = &fragment("", "result = gl_FrontFacing ? color : color.bgra;");
    let biased = rasterization().depth_bias_enable(true).depth_bias_slope_factor(4.0);
    for rasterization in [
        rasterization(),
        rasterization().cull_mode(Cull::BACK),
        rasterization().cull_mode(Cull::BACK).front_face(vk::FrontFace::CLOCKWISE),
        rasterization().cull_mode(Cull::FRONT).depth_clamp_enable(true),
        rasterization().depth_bias_enable(true),
        biased,
    ] {
        let depth_stencil = depth_test(Compare::LESS);
        let state = Graphics { fragment, rasterization, depth_stencil, blend: &mixing(), ..Default::default() };
        expect_same_together_and_apart(&gpu, &mut random, state);
    }
}

#[test]
fn fragments_of_a_long_shader_reach_their_pixel_in_order() {
    let (gpu, mut random) = (Gpu::new(), Random(52));
    // Each triangle takes its own number of turns, in a chain that is worth interleaving with others.
    let chain = "
        float waves[5] = float[](color.r, color.g, color.b, 0.5, 0.25);
        float x = color.r;
        for (int turn = 0; turn < int(9 * color.g); turn++) {
            x = sin(exp(x) + sqrt(x * x + waves[turn % 5]));
            waves[int(4 * color.b)] = abs(x);
        }
        result = vec4(pow(abs(x), 0.7), cos(x), color.ba);";
    let counting = vk::StencilOpState::default()
        .pass_op(vk::StencilOp::INCREMENT_AND_WRAP)
        .depth_fail_op(vk::StencilOp::INVERT)
        .fail_op(vk::StencilOp::DECREMENT_AND_WRAP)
        .compare_op(Compare::NOT_EQUAL)
        .compare_mask(3)
        .write_mask(255)
        .reference(2);
    let stenciled = depth_test(Compare::LESS).stencil_test_enable(true).front(counting).back(counting);
    for ending in ["", "if (x > 0.8) discard;", "gl_FragDepth = abs(x);"] {
        let fragment = &fragment("", &format!("{chain} {ending}"));
        for depth_stencil in [depth_test(Compare::LESS), depth_test(Compare::NOT_EQUAL), stenciled] {
            let state = Graphics { fragment, depth_stencil, blend: &mixing(), ..Default::default() };
            expect_same_together_and_apart(&gpu, &mut random, state);
        }
    }
}

/// In the second pass, which finds its routines compiled, workers bin the first draws while the queue adds later ones.
/// With 150 triangles each, the first 512 draws are more than one round's bins take.
#[test]
fn each_of_many_draws_and_clears_happens_once_and_in_its_turn() {
    const STEPS: u32 = 1100;
    let vertex = "
        layout(push_constant) uniform Step { uint x, y, amount; };
        layout(location = 0) out vec4 parts[15];
        void main() {
            vec2 corner = gl_VertexIndex < 3 ? 1.5 * vec2(gl_VertexIndex == 1, gl_VertexIndex == 2) : vec2(0);
            gl_Position = vec4((vec2(x, y) + corner) / 16 - 1, 0, 1);
            for (int part = 0; part < 15; part++) parts[part] = vec4(amount) / 255;
        }";
    let fragment = PICK_PART;
    let gpu = Gpu::new();
    let target = gpu.target();
    let adding = [additive()];
    let state = Graphics { vertex, fragment, vertex_input: Default::default(), blend: &adding, ..Default::default() };
    let pipeline = gpu.graphics(&target, state);
    let mut random = Random(53);
    for triangles in [1, 1, 150] {
        let mut sums = [[0; SIZE as usize]; SIZE as usize];
        target.render(&gpu, |commands| {
            commands.bind(&pipeline);
            for _ in 0..STEPS {
                let [x, y, amount] = [SIZE as usize, 8, 10].map(|limit| random.below(limit));
                if amount == 0 {
                    commands.clear_box([x, y, x + 1, y + 1].map(|at| at as u32), [0; 4]);
                    sums[y][x] = 0;
                } else {
                    commands.push(&pipeline, &[x, y, amount].map(|word| word as u32));
                    vulkan!(gpu.cmd_draw(commands.handle, 3 * triangles, 1, 0, 0));
                    sums[y][x] += amount as u8;
                }
            }
        });
        gpu.read::<Rgba>(&target.colors[0]).expect(|x, y| [sums[y as usize][x as usize]; 4]);
    }
}

#[test]
fn additions_that_nobody_reads_have_all_been_made_when_the_dispatch_ends() {
    // More words than a worker collects additions for.
    const WORDS: usize = 5000;
    let gpu = Gpu::new();
    let sums = gpu.buffer(&[7u32; WORDS]);
    let places: Vec<u32> = Random(53).words(1 << 15).into_iter().map(|word| word % WORDS as u32).collect();
    let kernel = Kernel::new("uint", "if (i % 5 != 0) atomicAdd(sums[x], i - 9000); return x;")
        .declare("layout(binding = 1) buffer Sums { uint sums[]; };")
        .bind(sums.storage());
    let mut expected = vec![7u32; WORDS];
    for _ in 0..2 {
        kernel.run(&gpu, &places);
        for (i, &place) in (0u32..).zip(&places).filter(|(i, _)| i % 5 != 0) {
            expected[place as usize] = expected[place as usize].wrapping_add(i.wrapping_sub(9000));
        }
        assert!(sums.read() == expected);
    }
}

#[test]
fn an_invocation_that_reads_a_word_sees_its_own_addition() {
    let gpu = Gpu::new();
    let sums = gpu.buffer(&[7u32; 256]);
    Kernel::new("uint", "atomicAdd(sums[i], x); return sums[i];")
        .declare("layout(binding = 1) buffer Sums { uint sums[]; };")
        .bind(sums.storage())
        .expect(&gpu, &Random(54).words(256), |x, _| x.wrapping_add(7));
}
