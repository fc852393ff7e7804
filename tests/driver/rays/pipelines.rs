//! The six stages, their table, libraries and launches.

use super::*;

const RESULTS: &str = "layout(binding = 0) buffer Results { uint results[]; };";

/// Invocation x traces a ray down at x, and stores its payload, which starts as 1.
fn generation(flags: &str) -> Group {
    let source = format!(
        "{RESULTS} {WORLD} layout(location = 0) rayPayloadEXT uint payload;
        void main() {{
            payload = 1;
            traceRayEXT(world, {flags}, 255, 0, 1, gl_LaunchIDEXT.x % 2, vec3(gl_LaunchIDEXT.x, 0, 10), 0, vec3(0, 0, -1), 99, 0);
            results[gl_LaunchIDEXT.x] = payload;
        }}"
    );
    Group::new(&[(RAY_GENERATION, &source)])
}

/// A shader that has a payload and a record with one number.
fn served(body: &str) -> String {
    format!(
        "{WORLD} layout(location = 0) rayPayloadInEXT uint payload; layout(shaderRecordEXT) buffer Record {{ uint number; }};
        void main() {{ {body} }}"
    )
}

fn miss(number: u32) -> Group {
    Group::new(&[(MISS, &served("payload += number;"))]).with_data(&[number])
}

fn launch(gpu: &Gpu, world: &Structure, groups: &[Group], depth: u32, count: u32) -> Vec<u32> {
    let results = gpu.buffer(&vec![0u32; count as usize]);
    let set = gpu.set(&[results.storage(), world.binding()]);
    let tracer = gpu.tracer(set.layout, groups, depth);
    gpu.run(|commands| commands.trace(&tracer, &set, [count, 1, 1]));
    results.read()
}

#[test]
fn each_ray_runs_the_shader_of_its_record() {
    let gpu = Gpu::new();
    let bottom = gpu.build(&[gpu.triangles(&[tile(0.0, 0.0, 1.0)]), gpu.triangles(&[tile(1.0, 0.0, 2.0)])]);
    let place = |pair: u32| bottom.placed().moved([4.0 * pair as f32, 0.0, 0.0]).treated(pair % 3, Default::default());
    let world = top(&gpu, &(0..100).map(place).collect::<Vec<_>>());
    let by_distance = Group::new(&[(CLOSEST_HIT, &served("payload = number + uint(gl_HitTEXT);"))]);
    let by_instance = Group::new(&[(CLOSEST_HIT, &served("payload = number + gl_InstanceID + gl_GeometryIndexEXT;"))]);
    let hits = [
        by_distance.clone().with_data(&[1000]),
        by_instance.with_data(&[2000]),
        Group::default(),
        by_distance.with_data(&[3000]),
    ];
    let groups = [&[generation("0"), miss(10), miss(20)], &hits[..]].concat();
    for (x, found) in (0u32..).zip(launch(&gpu, &world, &groups, 1, 400)) {
        let (pair, geometry) = (x / 4, x % 4);
        let of_hit = || [1009 - geometry, 2000 + pair + geometry, 1, 3009 - geometry][(pair % 3 + geometry) as usize];
        assert_eq!(found, if geometry < 2 { of_hit() } else { 11 + x % 2 * 10 }, "ray {x}");
    }
}

#[test]
fn a_hit_shader_knows_its_ray_its_instance_and_its_triangle() {
    let gpu = Gpu::new();
    let bottom =
        gpu.build(&[gpu.triangles(&[tile(9.0, 9.0, 0.0), [[-1.0, -2.0, 1.0], [3.0, -2.0, 1.0], [-1.0, 2.0, 1.0]]])]);
    let mut placed = bottom.placed().marked(7, 1);
    placed.transform[2] = [0.0, 0.0, 2.0, 4.0];
    let facts = [
        "barycentrics == vec2(0.25, 0.5)",
        "gl_HitTEXT == 4 && gl_RayTminEXT == 0 && gl_HitKindEXT == gl_HitKindFrontFacingTriangleEXT",
        "gl_WorldRayOriginEXT == vec3(0, 0, 10) && gl_WorldRayDirectionEXT == vec3(0, 0, -1)",
        "gl_ObjectRayOriginEXT == vec3(0, 0, 3) && gl_ObjectRayDirectionEXT == vec3(0, 0, -0.5)",
        "gl_ObjectToWorldEXT * vec4(1) == vec3(1, 1, 6) && gl_WorldToObjectEXT * vec4(1) == vec3(1, 1, -1.5)",
        "gl_InstanceCustomIndexEXT == 7 && gl_PrimitiveID == 1",
        "gl_IncomingRayFlagsEXT == gl_RayFlagsOpaqueEXT && gl_CullMaskEXT == 255",
        "gl_HitTriangleVertexPositionsEXT[1] == vec3(3, -2, 1) && gl_LaunchSizeEXT == uvec3(1)",
    ];
    let body: String = facts.iter().map(|fact| format!("payload = 10 * payload + uint({fact});")).collect();
    let hit = Group::new(&[(CLOSEST_HIT, &format!("hitAttributeEXT vec2 barycentrics; {}", served(&body)))]);
    assert_eq!(
        launch(&gpu, &top(&gpu, &[placed]), &[generation("gl_RayFlagsOpaqueEXT"), miss(0), hit], 1, 1),
        [111_111_111]
    );
}

#[test]
fn an_any_hit_shader_ignores_accepts_or_ends_and_keeps_what_it_wrote() {
    let gpu = Gpu::new();
    let sheets: Vec<_> = (0..20u8)
        .map(|z| {
            [[-9.0, -9.0, 0.25], [99.0, -9.0, 0.25], [0.0, 9.0, 0.25]].map(|[x, y, step]| [x, y, step * f32::from(z)])
        })
        .collect();
    let world = gpu.world(&[gpu.triangles(&sheets).not_opaque()]);
    let any = served(
        "if (gl_LaunchIDEXT.x == 0) { payload++; ignoreIntersectionEXT; }
        if (gl_LaunchIDEXT.x == 1) { payload++; terminateRayEXT; }
        if (gl_PrimitiveID > gl_LaunchIDEXT.x) ignoreIntersectionEXT;",
    );
    let closest = served("payload += gl_LaunchIDEXT.x == 1 ? 500 : 100 * gl_PrimitiveID;");
    let groups = [generation("0"), miss(1000), miss(1000), Group::new(&[(CLOSEST_HIT, &closest), (ANY_HIT, &any)])];
    assert_eq!(launch(&gpu, &world, &groups, 1, 5), [1021, 502, 201, 301, 401]);
}

#[test]
fn an_intersection_shader_reports_hits_and_learns_what_became_of_them() {
    let gpu = Gpu::new();
    let world = gpu.world(&[gpu.boxes(&[[[-1.0, -1.0, 0.0], [9.0, 1.0, 9.0]]]).not_opaque()]);
    let attributes = "struct Found { uint story; float half_t; }; hitAttributeEXT Found found;";
    let intersection = format!(
        "{attributes} void main() {{
            found.story = 0;
            for (uint kind = 0; kind < 4; kind++) {{
                float t = float[](6, 7, 5, 3)[kind];
                found.half_t = t / 2;
                found.story = 100 * found.story + 10 * uint(reportIntersectionEXT(t, kind)) + uint(gl_RayTmaxEXT) % 10;
            }}
        }}"
    );
    let any = served(
        "if (gl_HitKindEXT == 2 && gl_LaunchIDEXT.x == 1) ignoreIntersectionEXT;
        if (gl_HitKindEXT == 2 && gl_LaunchIDEXT.x == 2) terminateRayEXT;",
    );
    let closest =
        format!("{attributes} {}", served("payload = 100 * found.story + uint(20 * found.half_t) + gl_HitKindEXT;"));
    let hit = Group::new(&[(CLOSEST_HIT, &closest), (ANY_HIT, &any), (INTERSECTION, &intersection)]);
    assert_eq!(
        launch(&gpu, &world, &[generation("0"), miss(0), miss(0), hit], 1, 3),
        [16_06_15_33, 16_06_06_33, 16_06_52]
    );
}

#[test]
fn rays_recurse_31_deep_and_each_level_keeps_its_variables() {
    let gpu = Gpu::new();
    let world = gpu.world(&[gpu.triangles(&stairs(40))]);
    let body = "uint depth = payload;
        if (depth <= gl_LaunchIDEXT.x) {
            payload++;
            traceRayEXT(world, 0, 255, 0, 0, 0, gl_WorldRayOriginEXT, 0, gl_WorldRayDirectionEXT, 99, 0);
        }
        payload += 100 * depth;";
    let groups = [generation("0"), miss(0), miss(0), Group::new(&[(CLOSEST_HIT, &served(body))])];
    let expected: Vec<u32> = (1..=31).map(|depth| depth + 100 * depth * (depth + 1) / 2).collect();
    assert_eq!(launch(&gpu, &world, &groups, 31, 31), expected);
}

#[test]
fn callable_shaders_call_each_other_with_large_data() {
    let gpu = Gpu::new();
    let data = "struct Data { uint left; uint64_t wide; uint list[300]; };";
    let generation = format!(
        "{RESULTS} {data} layout(location = 0) callableDataEXT Data data;
        void main() {{
            uint x = gl_LaunchIDEXT.x;
            data.left = x; data.wide = 1ul << 40; data.list[x] = 5;
            executeCallableEXT(x % 2, 0);
            results[x] = data.list[x] + uint(data.wide >> 40);
        }}"
    );
    let callable = format!(
        "{data} layout(location = 0) callableDataInEXT Data data; layout(shaderRecordEXT) buffer Record {{ uint number; }};
        void main() {{
            data.list[gl_LaunchIDEXT.x] += number;
            if (data.left-- > 0) executeCallableEXT(data.left % 2, 0);
        }}"
    );
    let callable = Group::new(&[(CALLABLE, &callable)]);
    let groups =
        [Group::new(&[(RAY_GENERATION, &generation)]), callable.clone().with_data(&[10]), callable.with_data(&[1000])];
    let expected: Vec<u32> = (0..40u32).map(|x| 6 + 10 * (x / 2 + 1) + 1000 * x.div_ceil(2)).collect();
    assert_eq!(launch(&gpu, &top(&gpu, &[]), &groups, 0, 40), expected);
}

#[test]
fn a_pipeline_that_skips_triangles_does_not_show_that_in_the_rays_flags() {
    let gpu = Gpu::new();
    let results = gpu.buffer(&[0u32]);
    let set = gpu.set(&[results.storage(), gpu.world(&[gpu.triangles(&stairs(1))]).binding()]);
    let groups =
        [generation("4"), Group::new(&[(MISS, &served("payload = gl_IncomingRayFlagsEXT;"))]), Group::default()];
    let info = vk::RayTracingPipelineCreateInfoKHR::default().max_pipeline_ray_recursion_depth(1);
    let pipeline =
        gpu.ray_pipeline(set.layout, &groups, info.flags(vk::PipelineCreateFlags::RAY_TRACING_SKIP_TRIANGLES_KHR));
    gpu.run(|commands| commands.trace(&gpu.table(pipeline, &groups), &set, [1; 3]));
    assert_eq!(results.read(), [4]);
}

#[test]
fn groups_of_a_library_follow_the_pipelines_own_and_keep_their_handles() {
    let gpu = Gpu::new();
    let results = gpu.buffer(&[0u32; 4]);
    let set = gpu.set(&[results.storage(), gpu.world(&[gpu.triangles(&stairs(2))]).binding()]);
    let groups = [generation("0"), miss(10), miss(20), Group::new(&[(CLOSEST_HIT, &served("payload = 7;"))])];
    let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default().max_pipeline_ray_payload_size(4);
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .max_pipeline_ray_recursion_depth(1)
        .library_interface(&interface);
    let library = gpu.ray_pipeline(set.layout, &groups[2..], info.flags(vk::PipelineCreateFlags::LIBRARY_KHR));
    let libraries = [library.handle];
    let libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let linked = gpu.ray_pipeline(set.layout, &groups[..2], info.library_info(&libraries));
    assert_eq!(gpu.group_handles(&linked, 4)[64..], gpu.group_handles(&library, 2));
    let tracer = gpu.table(linked, &groups);
    gpu.run(|commands| commands.trace(&tracer, &set, [4, 1, 1]));
    assert_eq!(results.read(), [7, 7, 11, 21]);
}

#[test]
fn a_group_may_name_the_stages_of_a_library() {
    let gpu = Gpu::unvalidated();
    let layout = gpu.set(&[gpu.buffer(&[0u32; 4]).storage()]).layout;
    let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default().max_pipeline_ray_payload_size(4);
    let info = vk::RayTracingPipelineCreateInfoKHR::default().library_interface(&interface).layout(layout.pipeline);
    let library_info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR);
    let libraries = [[miss(10), miss(20)], [miss(30), miss(40)]].map(|it| gpu.ray_pipeline(layout, &it, library_info));
    let handles = libraries.map(|library| library.handle);
    let list = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
    let last_stage = [vk::RayTracingShaderGroupCreateInfoKHR::default().general_shader(3)];
    let infos = [library_info.groups(&last_stage).library_info(&list)];
    let (operation, cache) = Default::default();
    let created = vulkan!(gpu.ray_tracing().create_ray_tracing_pipelines(operation, cache, &infos, None));
    let linked = Pipeline { handle: gpu.own(Ok(created.unwrap()[0]), ash::Device::destroy_pipeline), ..libraries[0] };
    assert_eq!(gpu.group_handles(&linked, 1), gpu.group_handles(&libraries[1], 2)[32..]);
}

#[test]
fn a_launch_of_any_shape_runs_each_invocation_once_directly_or_indirectly() {
    let gpu = Gpu::new();
    let source = format!(
        "{RESULTS} void main() {{
            uvec3 at = gl_LaunchIDEXT, size = gl_LaunchSizeEXT;
            atomicAdd(results[(at.z * size.y + at.y) * size.x + at.x], 1);
        }}"
    );
    let maintenance = ash::khr::ray_tracing_maintenance1::Device::new(&gpu.instance, &gpu);
    for size in [[1, 1, 1], [0, 5, 1], [3, 700, 2], [67, 35, 3], [2, 1, 300], [5000, 1, 1u32]] {
        let count = size.iter().product::<u32>() as usize;
        let results = gpu.buffer(&vec![0u32; count + 1]);
        let set = gpu.set(&[results.storage()]);
        let tracer = gpu.tracer(set.layout, &[Group::new(&[(RAY_GENERATION, &source)])], 0);
        let [generation, none, ..] = tracer.regions;
        let whole =
            [bytes(&[generation.device_address, generation.size]), vec![0; 72], bytes(&size), vec![0; 4]].concat();
        gpu.run(|commands| {
            commands.trace(&tracer, &set, size);
            let (tracing, size) = (gpu.ray_tracing(), gpu.buffer(&size).address);
            vulkan!((tracing.fp().cmd_trace_rays_indirect_khr)(
                commands.handle,
                &generation,
                &none,
                &none,
                &none,
                size
            ));
            commands.barrier();
            vulkan!(maintenance.cmd_trace_rays_indirect2(commands.handle, gpu.buffer(&whole).address));
        });
        assert_eq!(results.read(), [vec![3; count], vec![0]].concat(), "{size:?}");
    }
}

#[test]
fn a_time_limit_ends_a_recursion_that_branches() {
    let child = child(|_| {
        let gpu = Gpu::unvalidated();
        let twice = "traceRayEXT(world, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);".repeat(3);
        let set = gpu.set(&[gpu.buffer(&[0u32]).storage(), top(&gpu, &[]).binding()]);
        let tracer = gpu.tracer(set.layout, &[generation("0"), Group::new(&[(MISS, &served(&twice))])], 31);
        let fence = gpu.submit(gpu.record(|commands| commands.trace(&tracer, &set, [1; 3])));
        assert_eq!(gpu.wait(fence), Err(vk::Result::ERROR_DEVICE_LOST));
        Vec::new()
    });
    child.env("VKILN_TIMEOUT", "2").run([]).expect_message(&["VKILN_TIMEOUT", "Miss"]);
}

#[test]
fn a_false_condition_stops_a_dispatch_and_not_a_launch() {
    let gpu = Gpu::new();
    let results = gpu.buffer(&[0u32; 2]);
    let set = gpu.set(&[results.storage()]);
    let generation = format!("{RESULTS} void main() {{ results[gl_LaunchIDEXT.x] = 1; }}");
    let tracer = gpu.tracer(set.layout, &[Group::new(&[(RAY_GENERATION, &generation)])], 1);
    let kernel = gpu.compute(set.layout, &format!("{RESULTS} void main() {{ results[1] = 1; }}"));
    let predicate = gpu.buffer_for(vk::BufferUsageFlags::CONDITIONAL_RENDERING_EXT, &[0u32]);
    let conditions = ash::ext::conditional_rendering::Device::new(&gpu.instance, &gpu);
    gpu.run(|commands| {
        let condition = vk::ConditionalRenderingBeginInfoEXT::default().buffer(predicate.handle);
        vulkan!((conditions.fp().cmd_begin_conditional_rendering_ext)(commands.handle, &condition));
        commands.trace(&tracer, &set, [1; 3]);
        commands.dispatch(&kernel, &set, [1; 3]);
        vulkan!((conditions.fp().cmd_end_conditional_rendering_ext)(commands.handle));
    });
    assert_eq!(results.read(), [1, 0]);
}
