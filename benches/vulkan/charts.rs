//! What plotting and two-dimensional drawing libraries do.

use crate::harness::*;
use crate::workloads::{SIDE, time, time_draw};
use std::time::Duration;

/// A strip of 262,144 Bresenham lines, as OpenGL draws a dense plot. It zigzags across a band of three rows.
pub fn plot(gpu: &Gpu) -> Duration {
    const POINTS: u32 = 1 << 18;
    let pixel = SIZE as f32 / SIDE as f32;
    let point = |number: u32| {
        let x = (number as f32 + 0.5) * SIDE as f32 / POINTS as f32;
        vertex(x * pixel, [100.0, 103.0][number as usize % 2] * pixel, 0.5, RED)
    };
    let mut line = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
        .line_rasterization_mode(vk::LineRasterizationModeKHR::BRESENHAM);
    let rasterization = rasterization().push_next(&mut line);
    let state = Graphics { topology: vk::PrimitiveTopology::LINE_STRIP, rasterization, ..Default::default() };
    let (time, pixels) = time_draw(gpu, state, None, &(0..POINTS).map(point).collect::<Vec<_>>());
    pixels.expect(|_, y| if (100..103).contains(&y) { RED } else { CLEAR });
    time
}

/// Sixteen passes that each load a mask of one byte a texel and a 16-bit depth buffer, draw over them, and store them.
pub fn masks(gpu: &Gpu) -> Duration {
    let mask = gpu.image(image_2d(vk::Format::R8_UNORM, SIDE, SIDE));
    let cleared = Target::of(mask).with_depth_stencil(gpu, vk::Format::D16_UNORM);
    let loaded = Target { load: true, ..cleared.clone() };
    let depth_stencil = depth_test(vk::CompareOp::LESS_OR_EQUAL);
    let pipeline = gpu.graphics(&loaded, Graphics { depth_stencil, blend: &[additive()], ..Default::default() });
    let cover = everywhere([1, 0, 0, 0]);
    let time = time(gpu, |commands| {
        commands.render(&cleared, |_| {});
        for _ in 0..16 {
            commands.barrier();
            commands.render(&loaded, |commands| commands.draw(&pipeline, &cover));
        }
    });
    gpu.read::<u8>(&loaded.colors[0]).expect(|_, _| 16);
    time
}
