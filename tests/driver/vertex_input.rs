//! Topologies, indices, instances and attributes.

use crate::harness::*;
use vk::PrimitiveTopology as Topology;

fn column(left: f32, right: f32, color: Rgba) -> [Vertex; 4] {
    [(left, 0.0), (right, 0.0), (left, 32.0), (right, 32.0)].map(|(x, y)| vertex(x, y, 0.0, color))
}

#[test]
fn strips_and_fans_keep_their_winding_and_restart() {
    let gpu = Gpu::new();
    let vertices = [column(0.0, 32.0, BLUE), column(0.0, 8.0, RED), column(20.0, 32.0, RED)].concat();
    let rasterization = rasterization().front_face(vk::FrontFace::CLOCKWISE).cull_mode(vk::CullModeFlags::BACK);
    for (topology, index_type, indices) in [
        (Topology::TRIANGLE_STRIP, vk::IndexType::UINT16, bytes(&[9u16, 0, 1, 2, 3, !0, 4, 5, 6, 7])),
        (Topology::TRIANGLE_FAN, vk::IndexType::UINT32, bytes(&[9u32, 0, 1, 3, 2, !0, 4, 5, 7, 6])),
    ] {
        let target = gpu.target();
        let state = Graphics { topology, rasterization, primitive_restart: true, ..Default::default() };
        let pipeline = gpu.graphics(&target, state);
        target.render(&gpu, |commands| {
            commands.bind(&pipeline);
            commands.bind_vertices(&vertices);
            vulkan!(gpu.cmd_bind_index_buffer(commands.handle, gpu.buffer(&indices).handle, 0, index_type));
            vulkan!(gpu.cmd_draw_indexed(commands.handle, 9, 1, 1, 4, 0));
        });
        gpu.read(&target.colors[0]).expect(|x, _| if (8..20).contains(&x) { CLEAR } else { RED });
    }
}

#[test]
fn a_restart_index_of_the_applications_choice_lasts_until_indices_are_bound() {
    let gpu = Gpu::with_newer(&[c"VK_EXT_primitive_restart_index"]);
    let set_index: extern "system" fn(vk::CommandBuffer, u32) = gpu.command(c"vkCmdSetPrimitiveRestartIndexEXT");
    let vertices = [column(0.0, 8.0, RED), column(20.0, 32.0, RED)].concat();
    let target = gpu.target();
    let state = Graphics { topology: Topology::TRIANGLE_STRIP, primitive_restart: true, ..Default::default() };
    let pipeline = gpu.graphics(&target, state);
    for (restart, chosen) in [(77u16, Some(77)), (!0, None)] {
        target.render(&gpu, |commands| {
            let indices = gpu.buffer(&[0, 1, 2, 3, restart, 4, 5, 6, 7]).handle;
            commands.bind(&pipeline);
            commands.bind_vertices(&vertices);
            set_index(commands.handle, 2);
            vulkan!(gpu.cmd_bind_index_buffer(commands.handle, indices, 0, vk::IndexType::UINT16));
            chosen.inspect(|&index| set_index(commands.handle, index));
            vulkan!(gpu.cmd_draw_indexed(commands.handle, 9, 1, 0, 0, 0));
        });
        gpu.read(&target.colors[0]).expect(|x, _| if (8..20).contains(&x) { CLEAR } else { RED });
    }
}

#[test]
fn indirect_instances_read_packed_attributes_at_their_own_rate() {
    let gpu = Gpu::new();
    let (target, colors) = (gpu.target(), Random(14).colors(32));
    let attribute = |at, format| vk::VertexInputAttributeDescription::default().location(at).binding(at).format(format);
    let attributes = [attribute(0, vk::Format::R16G16_SINT), attribute(1, vk::Format::B8G8R8A8_UNORM)];
    let binding = vk::VertexInputBindingDescription::default().stride(4);
    let bindings = [binding, binding.binding(1).input_rate(vk::VertexInputRate::INSTANCE)];
    let state = Graphics {
        vertex: "
            layout(location = 0) in ivec4 corner;
            layout(location = 1) in vec4 in_color;
            layout(location = 0) out vec4 color;
            void main() { gl_Position = vec4((corner.x + gl_InstanceIndex) / 16.0, corner.yzw); color = in_color; }",
        vertex_input: vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes),
        topology: Topology::TRIANGLE_STRIP,
        ..Default::default()
    };
    let pipeline = gpu.graphics(&target, state);
    let corners = gpu.buffer(&[[0i16, 0], [0, 0], [-16, -1], [-15, -1], [-16, 1], [-15, 1]]);
    let draws = gpu.buffer(&[[4u32, 5, 1, 0], [4, 20, 1, 10]]);
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        let buffers = [corners.handle, gpu.buffer(&colors).handle];
        vulkan!(gpu.cmd_bind_vertex_buffers(commands.handle, 0, &buffers, &[4, 0]));
        vulkan!(gpu.cmd_draw_indirect(commands.handle, draws.handle, 0, 2, 16));
    });
    gpu.read(&target.colors[0]).expect(|x, _| match (x, colors[x as usize]) {
        (0..5 | 10..30, [b, g, r, a]) => [r, g, b, a],
        _ => CLEAR,
    });
}

#[test]
fn a_vertex_shader_stores_even_when_nothing_is_rasterized() {
    let gpu = Gpu::new();
    let seen = gpu.buffer(&[0u32; 304]);
    let target = Target { depth_stencil: Some(gpu.image(image_2d(vk::Format::D16_UNORM, 1, 1))), ..Default::default() };
    let set = gpu.set(&[seen.storage()]);
    let state = Graphics {
        vertex: "layout(binding = 0) buffer Seen { int seen[]; }; void main() { seen[gl_VertexIndex] = gl_BaseVertex; }",
        fragment: "",
        vertex_input: Default::default(),
        dynamic: &[vk::DynamicState::RASTERIZER_DISCARD_ENABLE],
        layout: Some(set.layout),
        ..Default::default()
    };
    let pipeline = gpu.graphics(&target, state);
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &set);
        vulkan!(gpu.cmd_set_rasterizer_discard_enable(commands.handle, true));
        vulkan!(gpu.cmd_draw(commands.handle, 300, 1, 2, 0));
    });
    assert_eq!(seen.read(), [vec![0; 2], vec![2; 300], vec![0; 2]].concat());
}
