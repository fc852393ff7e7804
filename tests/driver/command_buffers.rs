//! Secondary command buffers, and running a recording more than once.

use crate::harness::*;
use vk::CommandBufferUsageFlags as Usage;

const SECONDARY: vk::CommandBufferLevel = vk::CommandBufferLevel::SECONDARY;

#[test]
fn secondary_command_buffers_draw_inside_the_primary_s_pass() {
    let gpu = Gpu::new();
    let target = Target { flags: vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS, ..gpu.target() };
    let pipeline = gpu.graphics(&target, Graphics::default());
    let mut rendering = vk::CommandBufferInheritanceRenderingInfo::default()
        .color_attachment_formats(&[RGBA8])
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let inheritance = vk::CommandBufferInheritanceInfo::default().push_next(&mut rendering);
    let begin = vk::CommandBufferBeginInfo::default().flags(Usage::RENDER_PASS_CONTINUE).inheritance_info(&inheritance);
    let secondaries = [(20, RED), (10, GREEN)].map(|(bottom, color)| {
        gpu.record_at(SECONDARY, begin, |commands| {
            commands.cover(&target);
            commands.draw(&pipeline, &rectangle([0, 0, SIZE, bottom], 0.0, color));
        })
    });
    target.render(&gpu, |commands| vulkan!(gpu.cmd_execute_commands(commands.handle, &secondaries)));
    gpu.read(&target.colors[0]).expect(|_, y| [GREEN, RED, CLEAR, CLEAR][y as usize / 10]);
}

#[test]
fn one_recording_runs_many_times_on_the_memory_of_the_moment() {
    let gpu = Gpu::new();
    let value = gpu.buffer(&[0u32]);
    let set = gpu.set(&[value.storage()]);
    let double =
        gpu.compute(set.layout, "layout(binding = 0) buffer Value { uint value; }; void main() { value *= 2; }");
    let inheritance = vk::CommandBufferInheritanceInfo::default();
    let begin = vk::CommandBufferBeginInfo::default().flags(Usage::SIMULTANEOUS_USE).inheritance_info(&inheritance);
    let secondary = gpu.record_at(SECONDARY, begin, |commands| commands.dispatch(&double, &set, [1, 1, 1]));
    let primary = gpu.record(|commands| vulkan!(gpu.cmd_execute_commands(commands.handle, &[secondary; 3])));
    for start in [1, 5] {
        value.write(&[start]);
        gpu.wait(gpu.submit(primary)).unwrap();
        assert_eq!(value.read(), [8 * start]);
    }
}
