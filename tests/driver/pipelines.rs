//! Pipeline libraries and dynamic state.

use crate::harness::*;
use vk::GraphicsPipelineLibraryFlagsEXT as Part;

#[test]
fn libraries_link_into_pipelines_that_share_their_parts() {
    let gpu = Gpu::new();
    let target = gpu.target();
    let part = |library, state| gpu.graphics(&target, Graphics { library, ..state });
    let swapped = fragment("", "result = color.grba;");
    let [input, shapes, plain, output] = [
        Part::VERTEX_INPUT_INTERFACE,
        Part::PRE_RASTERIZATION_SHADERS,
        Part::FRAGMENT_SHADER,
        Part::FRAGMENT_OUTPUT_INTERFACE,
    ]
    .map(|library| part(library, Graphics::default()));
    let swap = part(Part::FRAGMENT_SHADER, Graphics { fragment: &swapped, ..Default::default() });
    let blend = [additive()];
    let add = part(Part::FRAGMENT_OUTPUT_INTERFACE, Graphics { blend: &blend, ..Default::default() });
    target.render(&gpu, |commands| {
        commands.draw(&gpu.link(&[input, shapes, plain, output]), &rectangle([0, 0, 16, SIZE], 0.0, RED));
        commands.draw(&gpu.link(&[input, shapes, swap, add]), &everywhere(RED));
    });
    gpu.read(&target.colors[0]).expect(|x, _| if x < 16 { [255, 255, 0, 255] } else { GREEN });
}

#[test]
fn each_draw_keeps_the_dynamic_state_and_push_constants_it_was_recorded_with() {
    let gpu = Gpu::new();
    // Without a depth attachment, lavapipe takes a fast path that draws this wrongly, and could not check the test.
    let target = gpu.target().with_depth_stencil(&gpu, vk::Format::D16_UNORM);
    let state = Graphics {
        fragment: &fragment("layout(push_constant) uniform Push { float green; };", "result = vec4(1, green, 0, 1);"),
        blend: &[blend(vk::BlendFactor::CONSTANT_COLOR, vk::BlendOp::ADD, vk::BlendFactor::ZERO)],
        dynamic: &[vk::DynamicState::BLEND_CONSTANTS, vk::DynamicState::CULL_MODE],
        ..Default::default()
    };
    let pipeline = gpu.graphics(&target, state);
    target.render(&gpu, |commands| {
        for x in 0..SIZE {
            let cull = if x % 5 == 0 { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
            vulkan!(gpu.cmd_set_cull_mode(commands.handle, cull));
            vulkan!(gpu.cmd_set_blend_constants(commands.handle, &[x as f32 / 32.0, 1.0, 1.0, 1.0]));
            commands.push(&pipeline, &[x as f32 / 64.0]);
            commands.scissor([x, 0, x + 1, SIZE]);
            commands.draw(&pipeline, &everywhere(WHITE));
        }
    });
    let expected =
        |x: u32, _| if x.is_multiple_of(5) { [0.0; 4] } else { [x as f32 / 32.0, x as f32 / 64.0, 0.0, 1.0] };
    gpu.read(&target.colors[0]).expect_near(expected);
}

#[test]
fn going_back_to_a_pipeline_under_other_dynamic_state_uses_that_state() {
    use vk::{CullModeFlags as Cull, DynamicState};
    let gpu = Gpu::new();
    let target = gpu.target();
    let state = Graphics { dynamic: &[DynamicState::CULL_MODE], blend: &[additive()], ..Default::default() };
    let doubling = fragment("", "result = 2 * color;");
    let pipelines = [state, Graphics { fragment: &doubling, ..state }].map(|state| gpu.graphics(&target, state));
    let draws = [(0, Cull::NONE, 1), (1, Cull::BACK, 2), (0, Cull::BACK, 8), (1, Cull::NONE, 16), (0, Cull::NONE, 64)];
    target.render(&gpu, |commands| {
        for (pipeline, cull, value) in draws {
            vulkan!(gpu.cmd_set_cull_mode(commands.handle, cull));
            commands.draw(&pipelines[pipeline], &everywhere([value; 4]));
        }
    });
    gpu.read(&target.colors[0]).expect(|_, _| [1u8 + 32 + 64; 4]);
}
