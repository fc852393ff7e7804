//! Tessellation, geometry shaders and transform feedback.

use crate::harness::*;

fn control(vertices: u32, body: &str) -> String {
    format!(
        "layout(vertices = {vertices}) out;
        void main() {{
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelOuter = float[](3.3, 7, 1, 12.5);
            gl_TessLevelInner = float[](5.7, 2);
            {body}
        }}"
    )
}

#[test]
fn every_domain_and_spacing_covers_its_patch_exactly_once() {
    let gpu = Gpu::new();
    let domains = [
        ("quads", "mix(mix(P(0), P(1), T.x), mix(P(2), P(5), T.x), T.y)"),
        ("triangles", "T.x * P(0) + T.y * P(1) + T.z * P(2)"),
    ];
    for ((domain, position), spacing) in domains
        .into_iter()
        .flat_map(|domain| ["equal", "fractional_even", "fractional_odd"].map(|spacing| (domain, spacing)))
    {
        let evaluation = format!(
            "layout({domain}, {spacing}_spacing) in;
            layout(location = 0) out vec4 color;
            #define P(corner) gl_in[corner].gl_Position
            #define T gl_TessCoord
            void main() {{ gl_Position = {position}; color = vec4(1.0 / 255); }}"
        );
        let state = Graphics {
            tessellation: Some((6, &control(6, ""), &evaluation)),
            blend: &[additive()],
            ..Default::default()
        };
        // No pixel's centre lies on the triangle's long side.
        let covers = |x, y| inside([2, 4, 26, 16], x, y) && (domain == "quads" || x + 2 * y < 33);
        gpu.picture(state, &rectangle([2, 4, 26, 16], 0.5, WHITE)).expect(|x, y| [u8::from(covers(x, y)); 4]);
    }
}

#[test]
fn an_inner_level_of_one_with_odd_spacing_puts_no_point_inside_the_patch() {
    let evaluation = "
        layout(triangles, fractional_odd_spacing) in;
        layout(location = 0) out vec4 color;
        void main() {
            gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
            color = vec4(any(equal(gl_TessCoord, vec3(0))));
        }";
    let control = control(6, "gl_TessLevelInner[0] = 1;");
    let state = Graphics { tessellation: Some((6, &control, evaluation)), ..Default::default() };
    Gpu::new()
        .picture(state, &rectangle([2, 4, 26, 16], 0.5, WHITE))
        .expect(|x, y| if inside([2, 4, 26, 16], x, y) && x + 2 * y < 33 { WHITE } else { CLEAR });
}

#[test]
fn a_control_shader_reads_any_vertex_of_its_patch_and_shares_outputs_after_a_barrier() {
    let gpu = Gpu::new();
    let control = "
        layout(vertices = 4) out;
        layout(location = 0) in vec4 color[];
        layout(location = 0) out vec4 own[];
        layout(location = 1) patch out vec4 sum;
        void main() {
            own[gl_InvocationID] = color[gl_PatchVerticesIn - 1 - gl_InvocationID];
            barrier();
            if (gl_InvocationID == 2) sum = own[0] + own[3];
            gl_TessLevelOuter = float[](1, 1, 1, 1);
            gl_TessLevelInner = float[](1, 1);
        }";
    let evaluation = "
        layout(quads) in;
        layout(location = 1) patch in vec4 sum;
        layout(location = 0) out vec4 color;
        void main() { gl_Position = vec4(2 * gl_TessCoord.xy - 1, 0, 1); color = sum; }";
    let patch: Vec<_> = (0..20).map(|number| vertex(0.0, 0.0, 0.0, [number, 2 * number, 0, 1])).collect();
    let state = Graphics { tessellation: Some((20, control, evaluation)), ..Default::default() };
    gpu.picture(state, &patch).expect(|_, _| [19 + 16, 38 + 32, 0, 2]);
}

/// Each invocation makes a square of 4 pixels, one pixel further right than the one before.
const SQUARES: &str = "
    layout(points, invocations = 2) in;
    layout(triangle_strip, max_vertices = 4) out;
    layout(location = 0) in vec4 in_color[];
    layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 color;
    void main() {
        for (int corner = 0; corner < 4 && in_color[0].a > 0; corner++) {
            gl_Position = gl_in[0].gl_Position + vec4(corner % 2 * 4 + gl_InvocationID, corner / 2 * 4, 0, 0) / 16;
            color = vec4(gl_PrimitiveIDIn, gl_InvocationID, 0, 255) / 255;
            EmitVertex();
        }
    }";

fn squares() -> (Graphics<'static>, Vec<Vertex>) {
    let points = (0..12).map(|number| vertex(2.0 * number as f32, 0.0, 0.0, if number == 5 { CLEAR } else { WHITE }));
    (
        Graphics { geometry: SQUARES, topology: vk::PrimitiveTopology::POINT_LIST, ..Default::default() },
        points.collect(),
    )
}

fn in_order() -> impl DoubleEndedIterator<Item = (u8, u8)> {
    (0..12).filter(|&point| point != 5).flat_map(|point| [(point, 0), (point, 1)])
}

#[test]
fn a_geometry_shader_s_primitives_are_drawn_by_primitive_and_then_by_invocation() {
    let (state, points) = squares();
    Gpu::new().picture(state, &points).expect(|x, y| {
        let covers = |&(point, invocation): &(u8, u8)| y < 4 && x.wrapping_sub((2 * point + invocation).into()) < 4;
        in_order().rfind(covers).map_or(CLEAR, |(point, invocation)| [point, invocation, 0, 255])
    });
}

/// What a draw leaves in a feedback buffer that starts as `initial`.
fn captured<T: bytemuck::Pod>(state: Graphics, points: &[Vertex], initial: &[T]) -> Vec<T> {
    let gpu = Gpu::new();
    let (target, feedback) = (gpu.target(), ash::ext::transform_feedback::Device::new(&gpu.instance, &gpu));
    let buffer = gpu.buffer_for(vk::BufferUsageFlags::TRANSFORM_FEEDBACK_BUFFER_EXT, initial);
    let (pipeline, calls, none) = (gpu.graphics(&target, state), feedback.fp(), std::ptr::null());
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        commands.bind_vertices(points);
        vulkan!((calls.cmd_bind_transform_feedback_buffers_ext)(commands.handle, 0, 1, &buffer.handle, &0, none));
        vulkan!((calls.cmd_begin_transform_feedback_ext)(commands.handle, 0, 0, std::ptr::null(), none));
        vulkan!(gpu.cmd_draw(commands.handle, points.len() as u32, 1, 0, 0));
        vulkan!((calls.cmd_end_transform_feedback_ext)(commands.handle, 0, 0, std::ptr::null(), none));
    });
    buffer.read()
}

#[test]
fn transform_feedback_aligns_structures_that_hold_doubles() {
    let vertex = "
        struct Inner { uint a; double b; uint c; };
        struct Outer { uint first; Inner inner[2]; uint last; };
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out Outer outer;
        void main() {
            gl_PointSize = 1;
            outer = Outer(1, Inner[](Inner(2, packDouble2x32(uvec2(3, 4)), 5), Inner(6, packDouble2x32(uvec2(7, 8)), 9)), 10);
        }";
    let state = Graphics { vertex, fragment: "", topology: vk::PrimitiveTopology::POINT_LIST, ..Default::default() };
    assert_eq!(captured(state, &everywhere(RED)[..1], &[0u32; 16]), [1, 0, 2, 0, 3, 4, 5, 0, 6, 0, 7, 8, 9, 0, 10, 0]);
}

#[test]
fn transform_feedback_takes_whole_primitives_in_order_until_the_buffer_is_full() {
    let (state, points) = squares();
    let written = in_order().flat_map(|(point, invocation)| [floats([point, invocation, 0, 255]); 6]).take(99);
    assert_near(&captured(state, &points, &[[9f32; 4]; 101]), &written.chain([[9.0; 4]; 2]).collect::<Vec<_>>(), 1e-6);
}

#[test]
fn geometry_invocations_that_emit_few_or_many_vertices_keep_their_order() {
    let geometry = "
        layout(points, invocations = 3) in;
        layout(points, max_vertices = 100) out;
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out ivec3 who;
        void main() {
            for (int number = 0; number < (7 * gl_PrimitiveIDIn + gl_InvocationID) % 101; number++) {
                who = ivec3(gl_PrimitiveIDIn, gl_InvocationID, number);
                gl_PointSize = 1;
                EmitVertex();
            }
        }";
    let state = Graphics { geometry, fragment: "", topology: vk::PrimitiveTopology::POINT_LIST, ..Default::default() };
    let mut expected = Vec::new();
    for (point, invocation) in grid(3, 150, |invocation, point| (point, invocation)) {
        expected.extend((0..(7 * point + invocation) % 101).map(|number| [point, invocation, number]));
    }
    assert!(captured(state, &[vertex(0.0, 0.0, 0.0, RED); 150], &vec![[0; 3]; expected.len()]) == expected);
}

#[test]
fn patches_with_more_vertices_than_are_kept_at_once_are_all_drawn_in_order() {
    const PATCHES: u32 = 96;
    let control = control(1, "gl_TessLevelOuter = float[](64, 64, 64, 64); gl_TessLevelInner = float[](64, 64);");
    // Each patch has a megabyte of varyings. It covers the pixels from its own number on in a row of 96.
    let evaluation = "
        layout(quads) in;
        layout(location = 0) out vec4 parts[15];
        void main() {
            gl_Position = vec4(mix(gl_PrimitiveID / 48.0 - 1, 1, gl_TessCoord.x), 2 * gl_TessCoord.y - 1, 0, 1);
            for (int part = 0; part < 15; part++) parts[part] = vec4(gl_PrimitiveID, 0, 0, 1) / 255;
        }";
    let fragment = PICK_PART;
    let gpu = Gpu::new();
    let target = Target::of(gpu.image(image_2d(RGBA8, PATCHES, 4)));
    // The colour is the last patch's, and alpha counts the patches.
    let blend = &[additive().dst_color_blend_factor(vk::BlendFactor::ZERO)];
    let state = Graphics { tessellation: Some((1, &control, evaluation)), fragment, blend, ..Default::default() };
    target.draw(&gpu, state, &[vertex(0.0, 0.0, 0.0, RED); PATCHES as usize]);
    gpu.read(&target.colors[0]).expect(|x, _| [x as u8, 0, 0, x as u8 + 1]);
}

#[test]
fn an_undivided_triangle_starts_at_its_second_corner_in_either_winding() {
    let gpu = Gpu::new();
    let control = control(3, "gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner[0] = 1;");
    for winding in ["cw", "ccw"] {
        let evaluation = format!(
            "layout(triangles, {winding}) in;
            layout(location = 0) flat out vec4 color;
            void main() {{ gl_Position = vec4(4 * gl_TessCoord.xy - 1, 0, 1); color = vec4(gl_TessCoord, 1); }}"
        );
        let fragment = &PASS_COLOR.replace(") in", ") flat in");
        let state = Graphics { tessellation: Some((3, &control, &evaluation)), fragment, ..Default::default() };
        gpu.picture(state, &everywhere(RED)[..3]).expect(|_, _| GREEN);
    }
}
