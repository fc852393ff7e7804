//! Workloads for what a desktop GPU has beyond a phone's.

use crate::harness::*;
use crate::workloads::{SIDE, UNSUPPORTED, time, time_draw};
use half::f16;
use std::time::Duration;

fn by_position(x: u32, y: u32) -> [f32; 4] {
    [(x as f32 + 0.5) / SIDE as f32, (y as f32 + 0.5) / SIDE as f32, 0.0, 1.0]
}

/// The top left corners of a grid of cells over the whole target.
fn cells(count: u32) -> Vec<Vertex> {
    grid(count, count, |x, y| vertex((x * SIZE) as f32 / count as f32, (y * SIZE) as f32 / count as f32, 0.5, WHITE))
}

/// A displaced terrain of 256 patches, each cut into 392 triangles.
/// Lavapipe leaves holes if a draw makes more than 65,535 points.
pub fn tessellation(gpu: &Gpu) -> Duration {
    let control = "
        layout(vertices = 1) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position;
            gl_TessLevelOuter = float[](14, 14, 14, 14);
            gl_TessLevelInner = float[](14, 14);
        }";
    let evaluation = "
        layout(quads) in;
        layout(location = 0) out vec4 color;
        void main() {
            vec2 at = gl_in[0].gl_Position.xy + gl_TessCoord.xy / 8;
            gl_Position = vec4(at, 0.5 + 0.2 * sin(9 * at.x) * cos(7 * at.y), 1);
            color = vec4(at / 2 + 0.5, 0, 1);
        }";
    let (tessellation, depth_stencil) = (Some((1, control, evaluation)), depth_test(vk::CompareOp::LESS));
    let (time, pixels) =
        time_draw(gpu, Graphics { tessellation, depth_stencil, ..Default::default() }, None, &cells(16));
    pixels.expect_near(by_position);
    time
}

/// 65,536 points, each made a square of 16 pixels.
pub fn geometry_shader(gpu: &Gpu) -> Duration {
    let geometry = "
        layout(points) in;
        layout(triangle_strip, max_vertices = 4) out;
        layout(location = 0) out vec4 color;
        void main() {
            for (int corner = 0; corner < 4; corner++) {
                gl_Position = gl_in[0].gl_Position + vec4(corner % 2, corner / 2, 0, 0) / 128;
                color = vec4(gl_Position.xy / 2 + 0.5, 0, 1);
                EmitVertex();
            }
        }";
    let state = Graphics { geometry, topology: vk::PrimitiveTopology::POINT_LIST, ..Default::default() };
    let (time, pixels) = time_draw(gpu, state, None, &cells(256));
    pixels.expect_near(by_position);
    time
}

/// Four bilinear samples of a BC3 texture for each pixel of a megapixel.
pub fn compressed(gpu: &Gpu) -> Duration {
    // Each block is one colour: both its end points are the same, whichever its texels pick.
    let (mut random, blocks) = (Random(4), SIDE / 4);
    let colors = Pixels { width: blocks, texels: random.words((blocks * blocks) as usize) };
    let block = |&color: &u32| [(color >> 24) * 0x101, 0, (color & 0xffff) * 0x1_0001, random.word()];
    let data: Vec<_> = colors.texels.iter().map(block).collect();
    let texture = gpu.texture(image_2d(vk::Format::BC3_UNORM_BLOCK, SIDE, SIDE), &data);
    let body = "
        result = vec4(0);
        for (int k = 0; k < 4; k++) result += texture(image, (gl_FragCoord.yx + 0.25 + 64 * k) / 1024) / 4;";
    let fragment = &fragment("layout(binding = 0) uniform sampler2D image;", body);
    let set = gpu.set(&[texture.sampled(gpu.sampler(linear()))]);
    let (time, pixels) = time_draw(gpu, Graphics { fragment, ..Default::default() }, Some(set), &everywhere(WHITE));
    let channel = |x: u32, y: u32, (shift, most): (u32, u32)| {
        (colors.at(x % SIDE / 4, y % SIDE / 4) >> shift & most) as f32 / most as f32
    };
    let taps = [(0, 0, 9.0), (1, 0, 3.0), (0, 1, 3.0), (1, 1, 1.0)];
    let expected = |x: u32, y: u32| {
        [(11, 31), (5, 63), (0, 31), (24, 255)].map(|bits| {
            let sample = |k: u32| taps.map(|(i, j, weight)| weight * channel(y + 64 * k + i, x + 64 * k + j, bits));
            (0..4).flat_map(sample).sum::<f32>() / 64.0
        })
    };
    pixels.compare(expected, |&actual, expected| near(&floats(actual), expected, 0.015));
    time
}

/// The product of two matrices of 512 by 512 halves, in the driver's own shape of cooperative matrix.
pub fn matrices(gpu: &Gpu) -> Duration {
    const N: usize = 512;
    let instance = ash::khr::cooperative_matrix::Instance::new(&LOADER, &gpu.instance);
    let shapes = vulkan!(instance.get_physical_device_cooperative_matrix_properties(gpu.physical)).unwrap();
    let types = (vk::ComponentTypeKHR::FLOAT16, vk::ComponentTypeKHR::FLOAT32);
    let shape = shapes.iter().find(|shape| (shape.a_type, shape.c_type) == types).expect("halves are summed as floats");
    let (m, n, k) = (shape.m_size, shape.n_size, shape.k_size);
    let lanes = gpu.properties_of::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
    let shader = format!(
        "layout(local_size_x = {lanes}) in;
        layout(binding = 0) readonly buffer A {{ float16_t a[]; }};
        layout(binding = 1) readonly buffer B {{ float16_t b[]; }};
        layout(binding = 2) writeonly buffer C {{ float c[]; }};
        #define Sum coopmat<float, gl_ScopeSubgroup, {m}, {n}, gl_MatrixUseAccumulator>
        void main() {{
            uint row = gl_WorkGroupID.y * {m}, column = gl_WorkGroupID.x * {n};
            Sum sum = Sum(0);
            for (uint inner = 0; inner < {N}; inner += {k}) {{
                coopmat<float16_t, gl_ScopeSubgroup, {m}, {k}, gl_MatrixUseA> left;
                coopmat<float16_t, gl_ScopeSubgroup, {k}, {n}, gl_MatrixUseB> right;
                coopMatLoad(left, a, row * {N} + inner, {N}, gl_CooperativeMatrixLayoutRowMajor);
                coopMatLoad(right, b, inner * {N} + column, {N}, gl_CooperativeMatrixLayoutRowMajor);
                sum = coopMatMulAdd(left, right, sum);
            }}
            coopMatStore(sum, c, row * {N} + column, {N}, gl_CooperativeMatrixLayoutRowMajor);
        }}"
    );
    // Small whole numbers make every order of summing exact.
    let [a, b] = [5, 6].map(|seed| Random(seed).words(N * N).iter().map(|word| (word % 4) as u8).collect::<Vec<_>>());
    let halves = |bytes: &[u8]| gpu.buffer(&bytes.iter().map(|&byte| f16::from(byte).to_bits()).collect::<Vec<_>>());
    let product = gpu.buffer(&vec![0f32; N * N]);
    let set = gpu.set(&[halves(&a).storage(), halves(&b).storage(), product.storage()]);
    let pipeline = gpu.compute(set.layout, &shader);
    let time = time(gpu, |commands| commands.dispatch(&pipeline, &set, [N as u32 / n, N as u32 / m, 1]));
    for (i, actual) in product.read().into_iter().enumerate().step_by(7) {
        assert_eq!(actual, (0..N).map(|k| f32::from(a[i / N * N + k] * b[k * N + i % N])).sum::<f32>());
    }
    time
}

/// Twenty steps of Newton's method for a cube root, on 262,144 doubles.
pub fn doubles(gpu: &Gpu) -> Duration {
    let cubes: Vec<f64> = (0..1 << 18).map(|i| 1.0 + f64::from(i) / 4096.0).collect();
    let roots = gpu.buffer(&cubes);
    let set = gpu.set(&[gpu.buffer(&cubes).storage(), roots.storage()]);
    let shader = "
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Cubes { double cubes[]; };
        layout(binding = 1) writeonly buffer Roots { double roots[]; };
        void main() {
            double cube = cubes[gl_GlobalInvocationID.x], root = cube;
            for (int step = 0; step < 20; step++) root -= (root * root * root - cube) / (3 * root * root);
            roots[gl_GlobalInvocationID.x] = root;
        }";
    let pipeline = gpu.compute(set.layout, shader);
    let time = time(gpu, |commands| commands.dispatch(&pipeline, &set, [cubes.len() as u32 / 64, 1, 1]));
    assert!(roots.read().into_iter().zip(cubes).all(|(root, cube)| (root - cube.cbrt()).abs() < 1e-12));
    time
}

/// Each invocation adds to four neighbouring cells of a grid, as the particles of a simulation do.
pub fn scatter(gpu: &Gpu) -> Duration {
    const PARTICLES: u32 = 1 << 20;
    let cells = gpu.buffer(&vec![0f32; 1 << 16]);
    let set = gpu.set(&[cells.storage()]);
    let shader = "
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Cells { float cells[]; };
        void main() {
            uint first = gl_GlobalInvocationID.x * 2654435761u >> 16;
            for (uint step = 0; step < 4; step++) atomicAdd(cells[(first + step) % 65536], 1.0);
        }";
    let pipeline = gpu.compute(set.layout, shader);
    let time = time(gpu, |commands| {
        vulkan!(gpu.cmd_fill_buffer(commands.handle, cells.handle, 0, vk::WHOLE_SIZE, 0));
        commands.barrier();
        commands.dispatch(&pipeline, &set, [PARTICLES / 64, 1, 1]);
    });
    assert_eq!(cells.read().into_iter().map(|sum| sum as u32).sum::<u32>(), 4 * PARTICLES);
    time
}

/// Each workgroup counts the bytes of its part of a buffer that is larger than the caches.
pub fn histogram(gpu: &Gpu) -> Duration {
    const PARTS: u32 = 4096;
    const PART_WORDS: u32 = 4096;
    let word = |number: u32| u32::from_le_bytes([0, 64, 128, 192].map(|byte| (number as u8).wrapping_add(byte)));
    let words = gpu.buffer(&(0..PARTS * PART_WORDS).map(word).collect::<Vec<_>>());
    let counts = gpu.buffer(&vec![0u32; 256 * PARTS as usize]);
    let set = gpu.set(&[words.storage(), counts.storage()]);
    let shader = format!(
        "layout(local_size_x = 256) in;
        layout(binding = 0) readonly buffer Words {{ uint words[]; }};
        layout(binding = 1) writeonly buffer Counts {{ uint counts[]; }};
        shared uint seen[256];
        void main() {{
            uint own = gl_LocalInvocationID.x;
            seen[own] = 0;
            barrier();
            for (uint step = 0; step < {PART_WORDS}; step += 256) {{
                uint word = words[gl_WorkGroupID.x * {PART_WORDS} + step + own];
                for (int bit = 0; bit < 32; bit += 8) atomicAdd(seen[word >> bit & 255], 1);
            }}
            barrier();
            counts[gl_GlobalInvocationID.x] = seen[own];
        }}"
    );
    let pipeline = gpu.compute(set.layout, &shader);
    let time = time(gpu, |commands| commands.dispatch(&pipeline, &set, [PARTS, 1, 1]));
    assert!(counts.read().into_iter().all(|count| count == 4 * PART_WORDS / 256));
    time
}

pub fn long_division(gpu: &Gpu) -> Duration {
    const COUNT: u64 = 1 << 19;
    const FACTOR: u64 = 6_364_136_223_846_793_005;
    let results = gpu.buffer(&vec![0u64; COUNT as usize]);
    let set = gpu.set(&[results.storage()]);
    let shader = format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) writeonly buffer Results {{ uint64_t results[]; }};
        void main() {{
            uint64_t i = gl_GlobalInvocationID.x, x = i;
            for (uint step = 1; step <= 8; step++) x = x * {FACTOR}ul + x / (i * 77777 + step);
            results[gl_GlobalInvocationID.x] = x;
        }}"
    );
    let pipeline = gpu.compute(set.layout, &shader);
    let time = time(gpu, |commands| commands.dispatch(&pipeline, &set, [COUNT as u32 / 64, 1, 1]));
    let model = |i: u64| (1..=8).fold(i, |x, step| x.wrapping_mul(FACTOR).wrapping_add(x / (i * 77777 + step)));
    assert!(results.read().into_iter().eq((0..COUNT).map(model)));
    time
}

/// A long fragment shader over a megapixel, with square fragments of this side.
pub fn shading_rate(side: u32) -> Duration {
    let gpu = &Gpu::with(Options { unvalidated: true, rasterizing: true, ..Default::default() });
    if !device_extensions(&gpu.instance, gpu.physical).iter().any(|name| name == "VK_KHR_fragment_shading_rate") {
        return UNSUPPORTED;
    }
    let body = "
        result = vec4(0);
        for (int k = 1; k <= 8; k++) result += (0.5 + 0.5 * sin(gl_FragCoord.xyxy * vec4(1, 2, 3, 4) * k / 1024)) / 8;";
    let target = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE)));
    let dynamic = &[vk::DynamicState::FRAGMENT_SHADING_RATE_KHR];
    let pipeline = gpu.graphics(&target, Graphics { fragment: &fragment("", body), dynamic, ..Default::default() });
    let time = time(gpu, |commands| {
        commands.set_shading_rate([side; 2], [vk::FragmentShadingRateCombinerOpKHR::KEEP; 2]);
        commands.render(&target, |commands| commands.draw(&pipeline, &everywhere(WHITE)));
    });
    gpu.read::<Rgba>(&target.colors[0]).expect_near(|x, y| {
        let [x, y] = [x, y].map(|at| (at / side * side) as f32 + side as f32 / 2.0);
        let waves = |phase: f32| (1..=8).map(|k| (0.5 + 0.5 * (phase * k as f32 / 1024.0).sin()) / 8.0).sum();
        [x, 2.0 * y, 3.0 * x, 4.0 * y].map(waves)
    });
    time
}
