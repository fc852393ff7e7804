//! Workloads for what a game engine's frame is mostly made of.

use crate::harness::*;
use crate::workloads::{SIDE, time, time_draw};
use std::time::Duration;

const SHADOW_MAPS: usize = 7;
const SHADOW_SIDE: u32 = 2048;

/// Seven shadow maps that are barely drawn to, a G-buffer of three RGBA32F targets, and a pass that lights it.
pub fn deferred(gpu: &Gpu) -> Duration {
    let shadows = [(); SHADOW_MAPS].map(|()| {
        let map = gpu.image(image_2d(vk::Format::D32_SFLOAT, SHADOW_SIDE, SHADOW_SIDE));
        Target { depth_stencil: Some(map), ..Target::default() }
    });
    let colors = [(); 3].map(|()| gpu.image(image_2d(RGBA32F, SIDE, SIDE)));
    let g_buffer =
        Target { colors: colors.into(), ..Target::default() }.with_depth_stencil(gpu, vk::Format::D32_SFLOAT);
    let screen = Target::of(gpu.image(image_2d(RGBA8, SIDE, SIDE)));

    let tested = Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() };
    let casting = gpu.graphics(&shadows[0], Graphics { fragment: "", ..tested });
    let fragment_of_materials = "
        layout(location = 0) in vec4 color;
        layout(location = 0) out vec4 albedo;
        layout(location = 1) out vec4 normal;
        layout(location = 2) out vec4 position;
        void main() { albedo = color; normal = vec4(0, 0.6, 0.8, 0); position = gl_FragCoord / 1024; }";
    let materials = gpu.graphics(&g_buffer, Graphics { fragment: fragment_of_materials, ..tested });

    let sampler = gpu.sampler(nearest());
    let inputs = colors.iter().chain(shadows.iter().flat_map(|shadow| &shadow.depth_stencil));
    let set = gpu.set(&inputs.map(|image| image.sampled(sampler)).collect::<Vec<_>>());
    let declare = |binding: usize| format!("layout(binding = {binding}) uniform sampler2D input{binding};");
    let add_light = |binding: usize| format!("lights += step(0.75, texture(input{binding}, position.xy).r);");
    let lighting = fragment(
        &(0..colors.len() + SHADOW_MAPS).map(declare).collect::<String>(),
        &format!(
            "ivec2 at = ivec2(gl_FragCoord.xy);
            vec4 position = texelFetch(input2, at, 0);
            float lights = 0;
            {}
            result = texelFetch(input0, at, 0) * texelFetch(input1, at, 0).z * lights / {SHADOW_MAPS};",
            (colors.len()..colors.len() + SHADOW_MAPS).map(add_light).collect::<String>()
        ),
    );
    let lighting =
        gpu.graphics(&screen, Graphics { fragment: &lighting, layout: Some(set.layout), ..Default::default() });

    let caster = [4, 4, 6, 6];
    let time = time(gpu, |commands| {
        for shadow in &shadows {
            commands.render(shadow, |commands| commands.draw(&casting, &rectangle(caster, 0.5, WHITE)));
        }
        commands.render(&g_buffer, |commands| commands.draw(&materials, &everywhere(WHITE)));
        commands.barrier();
        commands.bind_set(&lighting, &set);
        commands.render(&screen, |commands| commands.draw(&lighting, &everywhere(WHITE)));
        commands.barrier();
    });
    let is_shadowed = |x: u32, y: u32| inside(caster, x * SIZE / SIDE, y * SIZE / SIDE);
    gpu.read::<Rgba>(&screen.colors[0]).expect_near(|x, y| if is_shadowed(x, y) { [0.0; 4] } else { [0.8; 4] });
    time
}

/// Sixty-four walls over a megapixel, from the nearest to the furthest.
pub fn hidden(gpu: &Gpu) -> Duration {
    let colors = Random(5).colors(64);
    let wall = |(number, &color): (usize, &Rgba)| rectangle([0, 0, SIZE, SIZE], 0.25 + number as f32 / 128.0, color);
    let vertices: Vec<_> = colors.iter().enumerate().flat_map(wall).collect();
    let state = Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() };
    let (time, pixels) = time_draw(gpu, state, None, &vertices);
    pixels.expect(|_, _| colors[0]);
    time
}
