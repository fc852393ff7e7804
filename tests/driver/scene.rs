//! A small workload for tests that compare one run with another.

use crate::harness::*;

/// Computes a texture, draws blended, perspective, multisampled triangles with it, and returns the bits of both.
///
/// It is full of what differs between CPUs: transcendentals, multiply-adds, filtering and denormal numbers.
pub fn render(gpu: &Gpu, cache: vk::PipelineCache) -> Vec<u8> {
    let mut random = Random(20);
    let texture = gpu.image(image_2d(RGBA8, 16, 16));
    let body = "
        vec4 waves = vec4(sin(x.x * 9) * cos(x.y), pow(x.y, x.z) * inversesqrt(x.w + 1), exp(-x.z) / (x.x + 1), atan(x.w, x.x));
        imageStore(image, ivec2(i % 16, i / 16), abs(waves));
        return vec4(fma(waves.xy, x.zw, x.xy), dot(waves, x), x.w * 1e-38);";
    let numbers = Kernel::new("vec4", body)
        .declare("layout(binding = 1, rgba8) uniform image2D image;")
        .bind(texture.storage())
        .options(ComputeOptions { cache, ..Default::default() })
        .run(gpu, &grid(16, 16, |_, _| [0; 4].map(|_| random.between(0.1, 1.0))));

    let set = gpu.set(&[texture.sampled(gpu.sampler(linear()))]);
    let samples = gpu.image(image_2d(RGBA8, 160, 160).samples(vk::SampleCountFlags::TYPE_4));
    let picture = gpu.image(image_2d(RGBA8, 160, 160));
    let target = Target { resolve: Some(picture), ..Target::of(samples) };
    let body =
        "result = texture(image, color.xy * 3) * pow(max(dot(normalize(color.xyz), vec3(0.6, 0, 0.8)), 0.1), 1.5);";
    let state = Graphics {
        fragment: &fragment("layout(binding = 0) uniform sampler2D image;", body),
        blend: &[blend(vk::BlendFactor::SRC_ALPHA, vk::BlendOp::ADD, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)],
        layout: Some(set.layout),
        cache,
        ..Default::default()
    };
    let pipeline = gpu.graphics(&target, state);
    let position = [(-1.5, 1.5), (-1.5, 1.5), (-0.2, 1.0), (0.7, 1.6)];
    let vertices = grid(3, 40, |_, _| {
        [position, [(0.1, 1.0); 4]].map(|ranges| ranges.map(|(low, high)| random.between(low, high)))
    });
    target.render(gpu, |commands| {
        commands.bind_set(&pipeline, &set);
        commands.draw(&pipeline, &vertices);
    });
    let pixels = gpu.read::<Rgba>(&picture).texels;
    assert!(pixels.iter().filter(|&&pixel| pixel != CLEAR).count() > pixels.len() / 2, "the scene is mostly empty");
    [bytes(&numbers), bytes(&pixels)].concat()
}

/// The scene on a device of its own, as the body of a child process.
pub fn alone(_: &[u8]) -> Vec<u8> {
    render(&Gpu::unvalidated(), vk::PipelineCache::null())
}
