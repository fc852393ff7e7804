//! Task and mesh shaders.

use crate::harness::*;

const OPAQUE_BLACK: Rgba = [0, 0, 0, 255];

/// A mesh shader of triangles. `box` writes the vertices and the two triangles of a box of pixels, by its number.
fn mesh(invocations: u32, declarations: &str, body: &str) -> String {
    with_mesh_extension(&format!(
        "layout(local_size_x = {invocations}) in;
        layout(triangles, max_vertices = 128, max_primitives = 64) out;
        layout(location = 0) out vec4 color[];
        {declarations}
        void box(uint number, uvec2 start, uvec2 size, vec4 paint) {{
            for (uint corner = 0; corner < 4; corner++) {{
                vec2 pixels = start + size * uvec2(corner % 2, corner / 2);
                gl_MeshVerticesEXT[4 * number + corner].gl_Position = vec4(pixels * 2 / {SIZE} - 1, 0.5, 1);
                color[4 * number + corner] = paint;
            }}
            gl_PrimitiveTriangleIndicesEXT[2 * number] = 4 * number + uvec3(0, 1, 2);
            gl_PrimitiveTriangleIndicesEXT[2 * number + 1] = 4 * number + uvec3(2, 1, 3);
        }}
        void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    ))
}

fn task(invocations: u32, declarations: &str, body: &str) -> String {
    with_mesh_extension(&format!("layout(local_size_x = {invocations}) in; {declarations} void main() {{ {body} }}"))
}

fn picture_of(gpu: &Gpu, state: Graphics, draws: impl FnOnce(&Commands)) -> Pixels<Rgba> {
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, state);
    target.render(gpu, |commands| {
        commands.bind(&pipeline);
        draws(commands);
    });
    gpu.read(&target.colors[0])
}

fn picture(gpu: &Gpu, task: &str, mesh: &str, counts: [u32; 3]) -> Pixels<Rgba> {
    picture_of(gpu, Graphics { task, mesh, ..Default::default() }, |commands| commands.draw_mesh_tasks(counts))
}

/// Each workgroup paints its column in a colour that tells its id.
fn column_of_each_workgroup() -> String {
    let body = "SetMeshOutputsEXT(4, 2);
        uvec3 id = gl_WorkGroupID, size = gl_NumWorkGroups;
        box(0, uvec2((id.z * size.y + id.y) * size.x + id.x, 0), uvec2(1, 32), vec4(id, 255) / 255);";
    mesh(1, "", body)
}

#[test]
fn each_workgroup_of_a_draw_makes_its_own_mesh() {
    let pixels = picture(&Gpu::new(), "", &column_of_each_workgroup(), [5, 3, 2]);
    pixels.expect(|x, _| if x < 30 { [x % 5, x / 5 % 3, x / 15, 255].map(|it| it as u8) } else { CLEAR });
}

#[test]
fn a_task_passes_its_payload_to_the_meshes_that_it_launches() {
    let payload = "struct Row { uint y, reds[32]; }; taskPayloadSharedEXT Row row; shared uint doubled[32];";
    let launch = "uint i = gl_LocalInvocationIndex;
        doubled[i] = 2 * i;
        barrier();
        row.reds[i] = doubled[31 - i];
        if (i == 0) row.y = gl_WorkGroupID.y;
        EmitMeshTasksEXT(gl_WorkGroupID.y, 1, 1);";
    let paint = "SetMeshOutputsEXT(4, 2);
        doubled[0] = row.reds[gl_WorkGroupID.x];
        box(0, uvec2(gl_WorkGroupID.x, row.y), uvec2(1), vec4(doubled[0], 0, 0, 255) / 255);";
    let pixels = picture(&Gpu::new(), &task(32, payload, launch), &mesh(1, payload, paint), [1, SIZE, 1]);
    pixels.expect(|x, y| if x < y { [2 * (31 - x as u8), 0, 0, 255] } else { CLEAR });
}

#[test]
fn primitives_keep_their_order_across_tasks_jobs_and_flushes() {
    // A payload this large makes the tasks run in several turns, and the draw flush on its way.
    let payload = "taskPayloadSharedEXT uint firsts[4000];";
    let launch = task(1, payload, "firsts[3999] = 3 * gl_WorkGroupID.x; EmitMeshTasksEXT(3, 1, 1);");
    let paint = "SetMeshOutputsEXT(4, 2);
        uint n = firsts[3999] + gl_WorkGroupID.x;
        box(0, uvec2(n % 32, n / 32 % 32), uvec2(1), vec4(n / 1024, 0, 0, 255) / 255);";
    let gpu = Gpu::new();
    let plain = gpu.graphics(&gpu.target(), Graphics::default());
    let state = Graphics { task: &launch, mesh: &mesh(1, payload, paint), ..Default::default() };
    let pixels = picture_of(&gpu, state, |commands| {
        commands.draw_mesh_tasks([2000, 1, 1]);
        commands.draw(&plain, &rectangle([0, 0, SIZE, 2], 0.5, GREEN));
    });
    pixels.expect(|x, y| if y < 2 { GREEN } else { [if y * 32 + x < 6000 % 1024 { 5 } else { 4 }, 0, 0, 255] });
}

#[test]
fn primitives_that_share_vertices_have_outputs_of_their_own_even_when_clipped() {
    // The four quarters of the target are a fan around its centre. It reaches far beyond the guard band.
    let declarations = "layout(location = 1) perprimitiveEXT out vec2 tint[];
        perprimitiveEXT out gl_MeshPerPrimitiveEXT { int gl_PrimitiveID; bool gl_CullPrimitiveEXT; } gl_MeshPrimitivesEXT[];";
    let body = "SetMeshOutputsEXT(5, 4);
        const vec2 TIPS[] = { vec2(1, 0), vec2(0, 1), vec2(-4000, 0), vec2(0, -4000), vec2(0) };
        gl_MeshVerticesEXT[i].gl_Position = vec4(4 * TIPS[i], 0.5, 1);
        color[i] = vec4(0, 0, 0, 1);
        if (i == 4) return;
        gl_PrimitiveTriangleIndicesEXT[i] = uvec3(4, i, (i + 1) % 4);
        tint[i] = vec2(i, 10 * i);
        gl_MeshPrimitivesEXT[i].gl_PrimitiveID = int(100 + i);
        gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i == 1;";
    let inputs = "layout(location = 1) perprimitiveEXT in vec2 tint;";
    let fragment = with_mesh_extension(&fragment(inputs, "result = color + vec4(tint, gl_PrimitiveID, 0) / 255;"));
    let state = Graphics { mesh: &mesh(5, declarations, body), fragment: &fragment, ..Default::default() };
    picture_of(&Gpu::new(), state, |commands| commands.draw_mesh_tasks([1; 3])).expect(|x, y| match (x < 16, y < 16) {
        (false, false) => [0, 0, 100, 255],
        (true, false) => CLEAR,
        (true, true) => [2, 20, 102, 255],
        (false, true) => [3, 30, 103, 255],
    });
}

#[test]
fn a_primitive_has_a_shading_rate_of_its_own_and_shows_its_vertices() {
    let declarations =
        "perprimitiveEXT out gl_MeshPerPrimitiveEXT { int gl_PrimitiveShadingRateEXT; } gl_MeshPrimitivesEXT[];";
    let body = "SetMeshOutputsEXT(4, 2);
        box(0, uvec2(0), uvec2(32), vec4(0));
        for (int corner = 0; corner < 4; corner++) color[corner] = vec4(corner);
        gl_MeshPrimitivesEXT[0].gl_PrimitiveShadingRateEXT = 5;
        gl_MeshPrimitivesEXT[1].gl_PrimitiveShadingRateEXT = 10;";
    let fragment = "layout(location = 0) pervertexEXT in vec4 colors[3];
        layout(location = 0) out vec4 result;
        void main() { result = vec4(colors[0].r, colors[1].r, colors[2].r, gl_ShadingRateEXT) / 255; }";
    let dynamic = &[vk::DynamicState::FRAGMENT_SHADING_RATE_KHR];
    let state = Graphics { mesh: &mesh(1, declarations, body), fragment, dynamic, ..Default::default() };
    let pixels = picture_of(&Gpu::rasterizing(), state, |commands| {
        use vk::FragmentShadingRateCombinerOpKHR as Combiner;
        commands.set_shading_rate([1, 1], [Combiner::REPLACE, Combiner::KEEP]);
        commands.draw_mesh_tasks([1; 3]);
    });
    assert_eq!([pixels.at(2, 2), pixels.at(30, 30)], [[0, 1, 2, 5], [2, 1, 3, 10]]);
}

#[test]
fn meshes_of_points_and_lines_are_drawn() {
    let shader = |kind: &str, primitive: &str| {
        with_mesh_extension(&format!(
            "layout(local_size_x = 2) in;
            layout({kind}, max_vertices = 2, max_primitives = 1) out;
            layout(location = 0) out vec4 color[];
            void main() {{
                uint i = gl_LocalInvocationIndex;
                SetMeshOutputsEXT(2, 1);
                gl_MeshVerticesEXT[i].gl_Position = vec4(vec2(4 + 16 * i, 8.5) / 16 - 1, 0.5, 1);
                gl_MeshVerticesEXT[i].gl_PointSize = 2;
                color[i] = vec4(1, 0, 0, 1);
                if (i == 0) {primitive};
            }}"
        ))
    };
    let gpu = Gpu::new();
    let line = picture(&gpu, "", &shader("lines", "gl_PrimitiveLineIndicesEXT[0] = uvec2(0, 1)"), [1; 3]);
    line.expect(|x, y| if inside([4, 8, 20, 9], x, y) { RED } else { CLEAR });
    let point = picture(&gpu, "", &shader("points", "gl_PrimitivePointIndicesEXT[0] = 1"), [1; 3]);
    point.expect(|x, y| if inside([19, 7, 21, 9], x, y) { RED } else { CLEAR });
}

#[test]
fn each_view_runs_both_stages() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, SIZE, SIZE).array_layers(3));
    let target = Target { view_mask: 0b110, ..Target::of(image) };
    let launch = task(1, "", "EmitMeshTasksEXT(2, 1, 1);");
    let paint = "SetMeshOutputsEXT(4, 2); box(0, uvec2(gl_WorkGroupID.x, 0), uvec2(1, gl_ViewIndex), vec4(1));";
    let pipeline = gpu.graphics(&target, Graphics { task: &launch, mesh: &mesh(1, "", paint), ..Default::default() });
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.draw_mesh_tasks([1; 3]);
    });
    for view in [1, 2] {
        let pixels = gpu.read_layers(&image, image.level(0).base_array_layer(view).layer_count(1));
        pixels.expect(|x, y| if x < 2 && y < view { WHITE } else { CLEAR });
    }
}

#[test]
fn indirect_draws_are_numbered_and_end_at_their_count() {
    let gpu = Gpu::new();
    let arguments = gpu.buffer(&[[3u32, 1, 1, 99], [0, 1, 1, 99], [5, 1, 1, 99], [7, 1, 1, 99]]);
    let count = gpu.buffer(&[3u32]);
    let paint = mesh(1, "", "SetMeshOutputsEXT(4, 2); box(0, uvec2(gl_WorkGroupID.x, gl_DrawID), uvec2(1), vec4(1));");
    let pixels = picture_of(&gpu, Graphics { mesh: &paint, ..Default::default() }, |commands| {
        let (api, handle) = (gpu.mesh_shading(), commands.handle);
        vulkan!(api.cmd_draw_mesh_tasks_indirect_count(handle, arguments.handle, 0, count.handle, 0, 4, 16));
    });
    pixels.expect(|x, y| if y == 0 && x < 3 || y == 2 && x < 5 { WHITE } else { CLEAR });
}

#[test]
fn queries_count_invocations_and_primitives() {
    use vk::QueryPipelineStatisticFlags as Statistic;
    let gpu = Gpu::new();
    let both = Statistic::TASK_SHADER_INVOCATIONS_EXT | Statistic::MESH_SHADER_INVOCATIONS_EXT;
    let pools = [vk::QueryType::PIPELINE_STATISTICS, vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT].map(|kind| {
        let info = vk::QueryPoolCreateInfo::default().query_type(kind).pipeline_statistics(both).query_count(1);
        let pool = gpu.own(vulkan!(gpu.create_query_pool(&info, None)), ash::Device::destroy_query_pool);
        vulkan!(gpu.reset_query_pool(pool, 0, 1));
        pool
    });
    let launch = task(7, "", "EmitMeshTasksEXT(2, 2, 1);");
    let paint = mesh(20, "", "SetMeshOutputsEXT(80, 40); box(i, uvec2(i, 0), uvec2(1), vec4(1));");
    picture_of(&gpu, Graphics { task: &launch, mesh: &paint, ..Default::default() }, |commands| {
        commands.draw_mesh_tasks([1; 3]);
        for pool in pools {
            vulkan!(gpu.cmd_begin_query(commands.handle, pool, 0, Default::default()));
        }
        commands.draw_mesh_tasks([3, 1, 1]);
        for pool in pools {
            vulkan!(gpu.cmd_end_query(commands.handle, pool, 0));
        }
        commands.draw_mesh_tasks([1; 3]);
    });
    let results = pools.map(|pool| {
        let mut values = [[0u32; 2]];
        vulkan!(gpu.get_query_pool_results(pool, 0, &mut values, vk::QueryResultFlags::WAIT)).unwrap();
        values[0]
    });
    assert_eq!(results, [[3 * 7, 12 * 20], [12 * 40, 0]]);
}

#[test]
fn a_mesh_pipeline_links_from_libraries_without_vertex_input() {
    use vk::GraphicsPipelineLibraryFlagsEXT as Part;
    let gpu = Gpu::new();
    let target = gpu.target();
    let mesh = column_of_each_workgroup();
    let parts = [Part::PRE_RASTERIZATION_SHADERS, Part::FRAGMENT_SHADER, Part::FRAGMENT_OUTPUT_INTERFACE];
    let pipeline =
        gpu.link(&parts.map(|library| gpu.graphics(&target, Graphics { mesh: &mesh, library, ..Default::default() })));
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.draw_mesh_tasks([1; 3]);
    });
    gpu.read(&target.colors[0]).expect(|x, _| if x == 0 { OPAQUE_BLACK } else { CLEAR });
}

#[test]
fn invalid_counts_and_indices_drop_only_what_they_spoil() {
    let gpu = Gpu::unvalidated();
    let wild = "uint wild = gl_NumWorkGroups.x * 0x7fff0000u;";
    let left_column = |x, _| if x == 0 { WHITE } else { CLEAR };
    for mistake in [
        "SetMeshOutputsEXT(wild, wild);",
        "SetMeshOutputsEXT(4, 4); box(1, uvec2(0), uvec2(32), vec4(1));",
        "SetMeshOutputsEXT(4, 3); gl_PrimitiveTriangleIndicesEXT[2] = uvec3(0, 1, wild);",
        "SetMeshOutputsEXT(4, 2); box(wild / 4 + 1, uvec2(0), uvec2(32), vec4(1)); color[wild >> 24 << 1] = vec4(1);",
    ] {
        let paint = mesh(1, "", &format!("{wild} {mistake} box(0, uvec2(0), uvec2(1, 32), vec4(1));"));
        picture(&gpu, "", &paint, [1; 3]).expect(left_column);
    }
    let launch = task(1, "", &format!("{wild} uint n = gl_WorkGroupID.x == 0 ? wild : 1; EmitMeshTasksEXT(n, n, n);"));
    let columns = column_of_each_workgroup();
    picture(&gpu, &launch, &columns, [2, 1, 1]).expect(|x, _| if x == 0 { OPAQUE_BLACK } else { CLEAR });
    picture(&gpu, "", &columns, [1 << 16, 1 << 16, 3]).expect(|_, _| CLEAR);
}

#[test]
fn the_sanitizer_finds_invalid_counts_and_indices_and_nothing_in_a_valid_draw() {
    let process = child(|code| {
        let (launch, outputs) = str::from_utf8(code).unwrap().split_once('|').unwrap();
        let payload = "taskPayloadSharedEXT uint width;";
        let launch = task(1, payload, &format!("width = 1; uint n = gl_NumWorkGroups.x; {launch}"));
        let paint = mesh(1, payload, &format!("{outputs} box(0, uvec2(0), uvec2(width), vec4(1));"));
        picture(&Gpu::unvalidated(), &launch, &paint, [1; 3]);
        Vec::new()
    });
    let process = process.env("VKILN_CHECK", "1");
    let launch = "EmitMeshTasksEXT(2, 1, 1);";
    let outputs = "SetMeshOutputsEXT(4, 2);";
    assert_eq!(process.run(format!("{launch}|{outputs}")).stderr, "");
    for (code, words) in [
        (format!("EmitMeshTasksEXT(n << 15, n << 15, 1);|{outputs}"), "launches 32768 by 32768 by 1 workgroups"),
        (
            format!("{launch}|SetMeshOutputsEXT(4, 99 * width);"),
            "4 vertices and 99 primitives, but declares 128 and 64",
        ),
        (format!("{launch}|SetMeshOutputsEXT(3, 2);"), "gives primitive 1 the vertex 3, but emits 3 vertices"),
    ] {
        process.run(code).expect_message(&["out-of-range", words]);
    }
}

#[test]
fn a_time_limit_ends_an_endless_task_or_mesh_shader() {
    let process = child(|stage| {
        let gpu = Gpu::unvalidated();
        let endless = "uint n = 1; while (n != 0) n = n * gl_NumWorkGroups.x | 1;";
        let in_stage = |name: &[u8]| if stage == name { endless } else { "uint n = 1;" };
        let launch = task(1, "", &format!("{} EmitMeshTasksEXT(n, 1, 1);", in_stage(b"Task")));
        let paint = mesh(1, "", &format!("{} SetMeshOutputsEXT(n, 0);", in_stage(b"Mesh")));
        let target = gpu.target();
        let pipeline = gpu.graphics(&target, Graphics { task: &launch, mesh: &paint, ..Default::default() });
        let commands = gpu.record(|commands| {
            commands.bind(&pipeline);
            commands.render(&target, |commands| commands.draw_mesh_tasks([3, 1, 1]));
        });
        assert_eq!(gpu.wait(gpu.submit(commands)), Err(vk::Result::ERROR_DEVICE_LOST));
        Vec::new()
    });
    for stage in ["Task", "Mesh"] {
        process.env("VKILN_TIMEOUT", "1").run(stage).expect_message(&["VKILN_TIMEOUT stopped", stage]);
    }
}
