//! Device-generated commands.

use crate::harness::*;
use vk::DynamicState as Dynamic;

const APPEND: &str = "
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer Log { uint count, entries[]; };
    layout(push_constant) uniform Push { uint word, sequence; };
    void main() { entries[atomicAdd(count, 1)] = BASE + 10 * sequence + word; }";

fn words_of(address: u64) -> [u32; 2] {
    bytemuck::cast(address)
}

/// The token's data that binds all of a buffer.
fn binding<T: bytemuck::Pod>(buffer: &Buffer<T>, type_or_stride: u32) -> [u32; 4] {
    let [low, high] = words_of(buffer.address);
    [low, high, buffer.size() as u32, type_or_stride]
}

/// What the dispatches have logged, in order of value.
fn entries(log: &Buffer<u32>) -> Vec<u32> {
    let words = log.read();
    let mut entries = words[1..][..words[0] as usize].to_vec();
    entries.sort();
    entries
}

/// Rectangles of these colours side by side, each four pixels wide and six vertices long.
fn stripes(colors: &[Rgba]) -> Vec<Vertex> {
    (0..)
        .zip(colors)
        .flat_map(|(number, &color)| rectangle([4 * number, 0, 4 * number + 4, SIZE], 0.5, color))
        .collect()
}

fn expect_stripes(gpu: &Gpu, target: &Target, colors: &[Rgba]) {
    gpu.read(&target.colors[0]).expect(|x, _| colors.get(x as usize / 4).copied().unwrap_or(CLEAR));
}

#[test]
fn dispatches_get_their_constants_and_end_at_the_count_or_the_maximum() {
    let gpu = Gpu::new();
    for (count, expected) in [(None, &[7, 7, 18, 29][..]), (Some(2), &[7, 7, 18]), (Some(0), &[])] {
        let log = gpu.buffer(&[0u32; 16]);
        let set = gpu.set(&[log.storage()]);
        let pipeline = gpu.compute(set.layout, &APPEND.replace("BASE", "0"));
        let tokens = [Token::PushWord(0), Token::SequenceIndex(4), Token::Dispatch];
        let sequences = [[7, 99, 2, 1, 1], [8, 99, 1, 1, 1], [9, 99, 1, 1, 1], [9, 99, 0, 1, 1]];
        gpu.run(|commands| {
            commands.bind(&pipeline);
            commands.bind_set(&pipeline, &set);
            commands.push(&pipeline, &[0u32; 2]);
            let generated = Generated::new(&pipeline, COMPUTE, &tokens, sequences.as_flattened());
            commands.execute_generated(Generated { count, ..generated });
        });
        assert_eq!(entries(&log), expected);
    }
}

#[test]
fn sequences_choose_their_shader_objects() {
    let gpu = Gpu::new();
    let api = ash::ext::shader_object::Device::new(&gpu.instance, &gpu);
    let log = gpu.buffer(&[0u32; 16]);
    let set = gpu.set(&[log.storage()]);
    let shaders = ["100", "200"].map(|base| {
        let code = bytes(&spirv(COMPUTE, &APPEND.replace("BASE", base)));
        let info = vk::ShaderCreateInfoEXT::default()
            .flags(INDIRECT_BINDABLE_SHADER)
            .stage(COMPUTE)
            .code_type(vk::ShaderCodeTypeEXT::SPIRV)
            .code(&code)
            .name(c"main")
            .set_layouts(std::slice::from_ref(&set.layout.set))
            .push_constant_ranges(&[PUSH_CONSTANTS]);
        let shader = vulkan!(api.create_shaders(&[info], None)).unwrap()[0];
        let api = api.clone();
        gpu.defer(move |_| vulkan!(api.destroy_shader(shader, None)));
        shader
    });
    let none =
        Pipeline { handle: vk::Pipeline::null(), bind_point: vk::PipelineBindPoint::COMPUTE, layout: set.layout };
    let tokens = [Token::Shader, Token::SequenceIndex(4), Token::Dispatch];
    let sequences = [1, 1, 0, 1].map(|shader| [shader, 0, 1, 1, 1]);
    gpu.run(|commands| {
        vulkan!(api.cmd_bind_shaders(commands.handle, &[COMPUTE], &shaders[..1]));
        commands.bind_set(&none, &set);
        commands.push(&none, &[0u32; 2]);
        let generated = Generated::new(&none, COMPUTE, &tokens, sequences.as_flattened());
        commands.execute_generated(Generated { set: gpu.set_of_shaders(&shaders, set.layout), ..generated });
    });
    assert_eq!(entries(&log), [120, 200, 210, 230]);
}

/// Draws the stripes in order, each with the member of the set that has this index: red, then green.
fn draw_with_members(gpu: &Gpu, members: &[u32], count: Option<u32>) -> Target {
    let target = gpu.target();
    let pipelines = ["1, 0, 0, 1", "0, 1, 0, 1"].map(|color| {
        let fragment = fragment("", &format!("result = vec4({color});"));
        gpu.graphics(
            &target,
            Graphics { fragment: &fragment, flags2: INDIRECT_BINDABLE_PIPELINE, ..Default::default() },
        )
    });
    let sequences: Vec<u32> = (0..).zip(members).flat_map(|(number, &member)| [member, 6, 1, 6 * number, 0]).collect();
    target.render(gpu, |commands| {
        commands.bind(&pipelines[0]);
        commands.bind_vertices(&stripes(&[WHITE; 8]));
        let generated = Generated::new(&pipelines[0], VERTEX | FRAGMENT, &[Token::Pipeline, Token::Draw], &sequences);
        let set = gpu.set_of_pipelines(&pipelines.map(|pipeline| pipeline.handle));
        commands.execute_generated(Generated { set, count, ..generated });
    });
    target
}

#[test]
fn sequences_choose_their_pipelines() {
    let gpu = Gpu::new();
    expect_stripes(&gpu, &draw_with_members(&gpu, &[1, 0, 0, 1], None), &[GREEN, RED, RED, GREEN]);
}

#[test]
fn a_count_past_the_maximum_and_an_index_past_the_set_stay_in_bounds() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let target = draw_with_members(&gpu, &[1, 2, u32::MAX, 0], Some(u32::MAX));
        expect_stripes(&gpu, &target, &[GREEN, CLEAR, CLEAR, RED]);
        Vec::new()
    });
    process.run("").expect_message(&["generated sequence 1", "nothing at index 2"]);
}

#[test]
fn sequences_bind_their_own_vertices_and_indices() {
    let gpu = Gpu::new();
    let target = gpu.target();
    let state = Graphics { dynamic: &[Dynamic::VERTEX_INPUT_BINDING_STRIDE], ..Default::default() };
    let pipeline = gpu.graphics(&target, state);
    let packed = gpu.buffer(&stripes(&[RED, RED]));
    let padded = gpu.buffer(&stripes(&[BLUE, BLUE]).into_iter().map(|vertex| [vertex; 2]).collect::<Vec<_>>());
    let short = gpu.buffer(&[0u16, 1, 2, 3, 4, 5]);
    let long = gpu.buffer(&[6u32, 7, 8, 9, 10, 11]);
    for (is_dxgi, [short_type, long_type]) in [(false, [0, 1]), (true, [57, 42])] {
        let draw = [6, 1, 0, 0, 0];
        let first = [&binding(&packed, 32)[..], &binding(&short, short_type), &draw].concat();
        let second = [&binding(&padded, 64)[..], &binding(&long, long_type), &draw].concat();
        let tokens = [Token::VertexBuffer, Token::IndexBuffer { is_dxgi }, Token::DrawIndexed];
        target.render(&gpu, |commands| {
            commands.bind(&pipeline);
            vulkan!(gpu.cmd_bind_vertex_buffers2(commands.handle, 0, &[packed.handle], &[0], None, Some(&[32])));
            commands.execute_generated(Generated::new(
                &pipeline,
                VERTEX | FRAGMENT,
                &tokens,
                &[first, second].concat(),
            ));
        });
        expect_stripes(&gpu, &target, &[RED, BLUE]);
    }
}

/// Has one token run the draws at an address, of which two at most count.
fn draw_list(gpu: &Gpu, address: u64, stride: u32, count: u32) -> Target {
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics::default());
    let [low, high] = words_of(address);
    target.render(gpu, |commands| {
        commands.bind(&pipeline);
        commands.bind_vertices(&stripes(&[RED, GREEN, BLUE]));
        let list = [low, high, stride, count];
        let generated = Generated::new(&pipeline, VERTEX | FRAGMENT, &[Token::DrawCount], &list);
        commands.execute_generated(Generated { max_draws: 2, ..generated });
    });
    target
}

#[test]
fn a_list_of_draws_ends_at_the_maximum() {
    let gpu = Gpu::new();
    let draws = gpu.buffer(&[[6u32, 1, 12, 0, 99], [6, 1, 0, 0, 99], [6, 1, 6, 0, 99]]);
    expect_stripes(&gpu, &draw_list(&gpu, draws.address, 20, 3), &[RED, CLEAR, BLUE]);
}

#[test]
fn an_address_that_no_buffer_has_draws_nothing_and_the_sanitizer_names_it() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let one_draw = gpu.buffer(&[6u32, 1, 0, 0]);
        expect_stripes(&gpu, &draw_list(&gpu, one_draw.address, 16, 1), &[RED]);
        expect_stripes(&gpu, &draw_list(&gpu, 4096, 16, 2), &[]);
        Vec::new()
    });
    process.env("VKILN_CHECK", "1").run("").expect_message(&["bad-device-address", "names 32 bytes"]);
}

#[test]
fn sequences_choose_their_ray_tracing_pipelines() {
    let gpu = Gpu::new();
    let log = gpu.buffer(&[0u32; 16]);
    let set = gpu.set(&[log.storage()]);
    let tracers = ["100", "200"].map(|base| {
        let source = APPEND.replace("layout(local_size_x = 1) in;", "").replace("BASE", base);
        let groups = [Group::new(&[(RAY_GENERATION, &source)])];
        let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(INDIRECT_BINDABLE_PIPELINE);
        let info = vk::RayTracingPipelineCreateInfoKHR::default().push_next(&mut flags);
        gpu.table(gpu.ray_pipeline(set.layout, &groups, info), &groups)
    });
    let sequence = |member: u32, width: u32| {
        let [low, high] = words_of(tracers[member as usize].regions[0].device_address);
        let size = tracers[member as usize].regions[0].size as u32;
        [&[member, 0, low, high, size, 0][..], &[0; 18], &[width, 1, 1, 0]].concat()
    };
    let pipeline = &tracers[0].pipeline;
    gpu.run(|commands| {
        commands.bind(pipeline);
        commands.bind_set(pipeline, &set);
        commands.push(pipeline, &[0u32; 2]);
        let tokens = [Token::Pipeline, Token::SequenceIndex(4), Token::TraceRays];
        let sequences = [sequence(1, 1), sequence(0, 2)].concat();
        let members = gpu.set_of_pipelines(&tracers.map(|tracer| tracer.pipeline.handle));
        commands.execute_generated(Generated {
            set: members,
            ..Generated::new(pipeline, RAY_GENERATION, &tokens, &sequences)
        });
    });
    assert_eq!(entries(&log), [110, 110, 200]);
}

#[test]
fn sequences_draw_meshes() {
    let gpu = Gpu::new();
    let mesh = with_mesh_extension(
        "layout(local_size_x = 1) in;
        layout(points, max_vertices = 1, max_primitives = 1) out;
        layout(push_constant) uniform Push { uint row; };
        layout(location = 0) out vec4 color[];
        void main() {
            SetMeshOutputsEXT(1, 1);
            gl_MeshVerticesEXT[0].gl_Position = vec4((vec2(gl_WorkGroupID.x, row) + 0.5) / 16 - 1, 0.5, 1);
            gl_MeshVerticesEXT[0].gl_PointSize = 1;
            gl_PrimitivePointIndicesEXT[0] = 0;
            color[0] = vec4(1);
        }",
    );
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics { mesh: &mesh, ..Default::default() });
    let sequences: Vec<u32> = (0..SIZE).flat_map(|row| [0, row, 1, 1]).collect();
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.push(&pipeline, &[0u32]);
        let tokens = [Token::SequenceIndex(0), Token::DrawMeshTasks];
        commands.execute_generated(Generated::new(&pipeline, MESH | FRAGMENT, &tokens, &sequences));
    });
    gpu.read(&target.colors[0]).expect(|x, y| if x < y { WHITE } else { CLEAR });
}
