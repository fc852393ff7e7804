//! What is timed. Each workload checks its result, and panics if it is wrong.

use crate::harness::*;
use crate::{charts, compressed, desktop, engines, rays};
use std::time::{Duration, Instant};

pub type Workload = fn(&Gpu) -> Duration;

pub const WORKLOADS: &[(&str, Workload)] = &[
    ("fill", fill),
    ("geometry", geometry),
    ("meshlets", meshlets),
    ("lines", lines),
    ("plot", charts::plot),
    ("masks", charts::masks),
    ("switches", switches),
    ("texturing", texturing),
    ("compute", compute),
    ("compile", compile),
    ("deferred", engines::deferred),
    ("hidden", engines::hidden),
    ("tessellation", desktop::tessellation),
    ("geometry-shader", desktop::geometry_shader),
    ("rate-1x1", |_| desktop::shading_rate(1)),
    ("rate-2x2", |_| desktop::shading_rate(2)),
    ("rate-4x4", |_| desktop::shading_rate(4)),
    ("compressed", desktop::compressed),
    ("bc1", compressed::bc1),
    ("bc5", compressed::bc5),
    ("bc7", compressed::bc7),
    ("etc2", compressed::etc2),
    ("astc", compressed::astc),
    ("matrices", desktop::matrices),
    ("doubles", desktop::doubles),
    ("scatter", desktop::scatter),
    ("histogram", desktop::histogram),
    ("long-division", desktop::long_division),
    ("structure-small", rays::build_small),
    ("structure", rays::build),
    ("structure-shuffled", rays::build_shuffled),
    ("structure-one-point", rays::build_one_point),
    ("structure-fast", rays::build_fast),
    ("structure-update", rays::update),
    ("rays-parallel", rays::parallel),
    ("rays-scattered-small", rays::scattered_small),
    ("rays-scattered", rays::scattered),
    ("rays-materials", rays::materials),
    ("rays-one-triangle", rays::one_triangle),
];

/// What a workload gives if the driver lacks the format or the extension that it needs.
pub const UNSUPPORTED: Duration = Duration::ZERO;
pub const SIDE: u32 = 1024;

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median time of a submission, after a warm-up that lets a driver compile and recompile.
pub fn time(gpu: &Gpu, body: impl FnOnce(&Commands)) -> Duration {
    let commands = gpu.record(body);
    let repeat = |at_least: Duration| {
        let (start, mut times) = (Instant::now(), vec![]);
        while times.len() < 3 || start.elapsed() < at_least {
            let submitted = Instant::now();
            gpu.scope(|| gpu.wait(gpu.submit(commands)).unwrap());
            times.push(submitted.elapsed());
        }
        times
    };
    repeat(Duration::from_millis(300));
    median(repeat(Duration::from_secs(1)))
}

/// Times a pass that draws `vertices`, and gives its picture too.
pub fn time_draw(gpu: &Gpu, state: Graphics, set: Option<Set>, vertices: &[Vertex]) -> (Duration, Pixels<Rgba>) {
    let mut target = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE)));
    if state.depth_stencil.depth_test_enable == vk::TRUE {
        target = target.with_depth_stencil(gpu, vk::Format::D32_SFLOAT);
    }
    let pipeline = gpu.graphics(&target, Graphics { layout: set.map(|set| set.layout), ..state });
    let time = time(gpu, |commands| {
        set.inspect(|set| commands.bind_set(&pipeline, set));
        commands.render(&target, |commands| commands.draw(&pipeline, vertices));
    });
    (time, gpu.read(&target.colors[0]))
}

/// Sixteen alpha-blended layers over a megapixel.
fn fill(gpu: &Gpu) -> Duration {
    let layers: Vec<_> = Random(1).colors(16).into_iter().map(|[r, g, b, _]| [r, g, b, 192]).collect();
    let over = [blend(vk::BlendFactor::SRC_ALPHA, vk::BlendOp::ADD, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)];
    let vertices: Vec<_> = layers.iter().flat_map(|&color| everywhere(color)).collect();
    let (time, pixels) = time_draw(gpu, Graphics { blend: &over, ..Default::default() }, None, &vertices);
    let expected = layers
        .into_iter()
        .map(floats)
        .fold([0.0; 4], |below, layer| std::array::from_fn(|c| layer[c] * layer[3] + below[c] * (1.0 - layer[3])));
    pixels.expect_near(|_, _| expected);
    time
}

/// A depth-tested sheet of 320,000 triangles of three pixels each, coloured by position.
fn geometry(gpu: &Gpu) -> Duration {
    let mut random = Random(2);
    let texels = grid(401, 401, |x, y| {
        let [s, t] = [x, y].map(|line| (line as f32 - 1.0 + random.between(-0.2, 0.2)) / 398.0);
        [[2.0 * s - 1.0, 2.0 * t - 1.0, random.between(0.1, 0.9), 1.0], [s, t, 0.0, 1.0]]
    });
    let (corners, cell) = (Pixels { width: 401, texels }, [(0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1)]);
    let vertices = grid(400, 400, |x, y| cell.map(|(i, j)| corners.at(x + i, y + j))).concat();
    let state = Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() };
    let (time, pixels) = time_draw(gpu, state, None, &vertices);
    pixels.expect_near(|x, y| [(x as f32 + 0.5) / SIDE as f32, (y as f32 + 0.5) / SIDE as f32, 0.0, 1.0]);
    time
}

/// The same kind of sheet as 4,096 meshlets of 98 triangles, which a task shader picks from twice as many.
fn meshlets(gpu: &Gpu) -> Duration {
    if !device_extensions(&gpu.instance, gpu.physical).iter().any(|name| name == "VK_EXT_mesh_shader") {
        return UNSUPPORTED;
    }
    let task = with_mesh_extension(
        "layout(local_size_x = 32) in;
        taskPayloadSharedEXT uint picked[32];
        shared uint count;
        void main() {
            if (gl_LocalInvocationIndex == 0) count = 0;
            barrier();
            if (gl_GlobalInvocationID.x % 2 == 0) picked[atomicAdd(count, 1)] = gl_GlobalInvocationID.x / 2;
            barrier();
            EmitMeshTasksEXT(count, 1, 1);
        }",
    );
    let mesh = with_mesh_extension(
        "layout(local_size_x = 64) in;
        layout(triangles, max_vertices = 64, max_primitives = 98) out;
        taskPayloadSharedEXT uint picked[32];
        layout(location = 0) out vec4 color[];
        void main() {
            uint i = gl_LocalInvocationIndex, meshlet = picked[gl_WorkGroupID.x], corner = i / 7 * 8 + i % 7;
            SetMeshOutputsEXT(64, 98);
            vec2 place = vec2(meshlet % 64 * 7 + i % 8, meshlet / 64 * 7 + i / 8) / 448;
            gl_MeshVerticesEXT[i].gl_Position = vec4(2 * place - 1, 0.5, 1);
            color[i] = vec4(place, 0, 1);
            if (i >= 49) return;
            gl_PrimitiveTriangleIndicesEXT[2 * i] = corner + uvec3(0, 1, 8);
            gl_PrimitiveTriangleIndicesEXT[2 * i + 1] = corner + uvec3(8, 1, 9);
        }",
    );
    let target = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE))).with_depth_stencil(gpu, vk::Format::D32_SFLOAT);
    let depth_stencil = depth_test(vk::CompareOp::LESS);
    let pipeline = gpu.graphics(&target, Graphics { task: &task, mesh: &mesh, depth_stencil, ..Default::default() });
    let time = time(gpu, |commands| {
        commands.bind(&pipeline);
        commands.render(&target, |commands| commands.draw_mesh_tasks([256, 1, 1]));
    });
    let pixels: Pixels<Rgba> = gpu.read(&target.colors[0]);
    pixels.expect_near(|x, y| [(x as f32 + 0.5) / SIDE as f32, (y as f32 + 0.5) / SIDE as f32, 0.0, 1.0]);
    time
}

/// 65,536 level lines of 16 pixels, in a random order.
fn lines(gpu: &Gpu) -> Duration {
    let (mut random, pixel) = (Random(7), SIZE as f32 / SIDE as f32);
    let line =
        |x: u32, y: u32| [x, x + 1].map(|end| vertex((16 * end) as f32 * pixel, (y as f32 + 0.5) * pixel, 0.5, RED));
    let mut lines = grid(SIDE / 16, SIDE, line);
    lines.sort_by_cached_key(|_| random.word());
    let state = Graphics { topology: vk::PrimitiveTopology::LINE_LIST, ..Default::default() };
    let (time, pixels) = time_draw(gpu, state, None, lines.as_flattened());
    pixels.expect(|_, _| RED);
    time
}

/// 4,096 small draws, each with another of eight pipelines than the one before.
fn switches(gpu: &Gpu) -> Duration {
    let target = Target::of(gpu.image(image_2d(RGBA8, 256, 256)));
    let shaders = (0..8).map(|number| fragment("", &format!("result = color * {number} / 255;")));
    let pipelines: Vec<_> =
        shaders.map(|it| gpu.graphics(&target, Graphics { fragment: &it, ..Default::default() })).collect();
    let time = time(gpu, |commands| {
        commands.render(&target, |commands| {
            commands.bind_vertices(&everywhere(WHITE));
            for (x, y) in grid(64, 64, |x, y| (x, y)) {
                commands.bind(&pipelines[x as usize % 8]);
                commands.scissor([4 * x, 4 * y, 4 * x + 4, 4 * y + 4]);
                vulkan!(gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
            }
        })
    });
    gpu.read(&target.colors[0]).expect(|x, _| [x as u8 / 4 % 8; 4]);
    time
}

/// Four rotated, trilinear samples for each pixel of a megapixel.
fn texturing(gpu: &Gpu) -> Duration {
    // Smooth and periodic, so that any filter gives nearly the function's value.
    let waves = |s: f32, t: f32| [s, t, s + t, s - t].map(|phase| 0.5 + 0.5 * (phase * std::f32::consts::TAU).sin());
    let texture = gpu.image(image_2d(RGBA8, SIDE, SIDE).mip_levels(11));
    for level in 0..11 {
        let side = SIDE >> level;
        let centre = |texel: u32| (texel as f32 + 0.5) / side as f32;
        let texels = grid(side, side, |x, y| waves(centre(x), centre(y)).map(|value| (value * 255.0).round() as u8));
        gpu.upload(&texture, level, &texels);
    }
    let body = "
        vec2 uv = mat2(1.2, 0.9, -0.9, 1.2) * gl_FragCoord.xy / 1024;
        result = vec4(0);
        for (int k = 0; k < 4; k++) result += texture(image, uv + k * 0.07) / 4;";
    let state =
        Graphics { fragment: &fragment("layout(binding = 0) uniform sampler2D image;", body), ..Default::default() };
    let set = gpu.set(&[texture.sampled(gpu.sampler(linear()))]);
    let (time, pixels) = time_draw(gpu, state, Some(set), &everywhere(WHITE));
    let expected = |x: u32, y: u32| {
        let [x, y] = [x, y].map(|pixel| (pixel as f32 + 0.5) / SIDE as f32);
        let taps = [0.0, 0.07, 0.14, 0.21].map(|shift| waves(1.2 * x - 0.9 * y + shift, 0.9 * x + 1.2 * y + shift));
        [0, 1, 2, 3].map(|c| taps.iter().map(|tap| tap[c] / 4.0).sum())
    };
    pixels.compare(expected, |&actual, expected| near(&floats(actual), expected, 0.015));
    time
}

/// A 64-tap filter over a million floats, through shared memory.
fn compute(gpu: &Gpu) -> Duration {
    const COUNT: usize = 1 << 20;
    let mut random = Random(3);
    let signal: Vec<f32> = (0..COUNT + 64).map(|_| random.between(-1.0, 1.0)).collect();
    let weights: Vec<f32> = (0..64).map(|_| random.between(-1.0, 1.0)).collect();
    let filtered = gpu.buffer(&vec![0f32; COUNT]);
    let set = gpu.set(&[gpu.buffer(&signal).storage(), gpu.buffer(&weights).storage(), filtered.storage()]);
    let shader = "
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Signal { float signal[]; };
        layout(binding = 1) readonly buffer Weights { float weights[]; };
        layout(binding = 2) writeonly buffer Filtered { float filtered[]; };
        shared float window[128];
        void main() {
            uint me = gl_LocalInvocationIndex, i = gl_GlobalInvocationID.x;
            window[me] = signal[i];
            window[me + 64] = signal[i + 64];
            barrier();
            float sum = 0;
            for (uint k = 0; k < 64; k++) sum += window[me + k] * weights[k];
            filtered[i] = sum;
        }";
    let pipeline = gpu.compute(set.layout, shader);
    let time = time(gpu, |commands| commands.dispatch(&pipeline, &set, [COUNT as u32 / 64, 1, 1]));
    for (actual, window) in filtered.read().into_iter().zip(signal.windows(64)) {
        let expected: f32 = window.iter().zip(&weights).map(|(sample, weight)| sample * weight).sum();
        assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}");
    }
    time
}

/// From SPIR-V to the first result, for shaders of 40 branching rounds that the driver has never seen.
fn compile(gpu: &Gpu) -> Duration {
    let first_result = |seed| {
        let keys = Random(seed).words(40);
        let round = |key: &u32| format!("x = (x ^ {key}u) * 2654435761u; if (x > {key}u) x += x >> 7; else x ^= i;\n");
        let code = Kernel::new("uint", &(keys.iter().map(round).collect::<String>() + "return x;")).spirv(64);
        let data = gpu.buffer(&[1u32; 64]);
        let set = gpu.set(&[data.storage()]);
        let start = Instant::now();
        let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]));
        let time = start.elapsed();
        let model = |i: u32| {
            keys.iter().fold(1u32, |x, &key| match (x ^ key).wrapping_mul(2_654_435_761) {
                x if x > key => x.wrapping_add(x >> 7),
                x => x ^ i,
            })
        };
        assert!(data.read().into_iter().eq((0..64).map(model)));
        time
    };
    median((0..15).map(first_result).collect())
}
