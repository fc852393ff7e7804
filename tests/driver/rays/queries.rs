//! What a ray query tells, and what its flags and instructions do.

use super::*;
use vk::GeometryInstanceFlagsKHR as InstanceFlags;

#[test]
fn a_query_tells_everything_about_its_hit() {
    let gpu = Gpu::new();
    let triangle = [[0.0, 0.0, 1.0], [4.0, 0.0, 1.0], [0.0, 4.0, 1.0]];
    let bottom = gpu.build(&[gpu.triangles(&[tile(50.0, 0.0, 0.0)]), gpu.triangles(&[tile(60.0, 0.0, 0.0), triangle])]);
    let mut placed = bottom.placed().marked(77, 2).treated(5, InstanceFlags::empty());
    placed.transform = [[2.0, 0.0, 0.0, 1.0], [0.0, 4.0, 0.0, 0.0], [0.0, 0.0, 2.0, 0.0]];
    let world = top(&gpu, &[bottom.placed().moved([0.0, 99.0, 0.0]), placed]);
    let facts: &[(&str, &[f32])] = &[
        ("rayQueryGetIntersectionTypeEXT(q, true)", &[1.0]),
        ("rayQueryGetIntersectionTEXT(q, true)", &[4.0]),
        ("rayQueryGetIntersectionInstanceIdEXT(q, true)", &[1.0]),
        ("rayQueryGetIntersectionInstanceCustomIndexEXT(q, true)", &[77.0]),
        ("rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT(q, true)", &[5.0]),
        ("rayQueryGetIntersectionGeometryIndexEXT(q, true)", &[1.0]),
        ("rayQueryGetIntersectionPrimitiveIndexEXT(q, true)", &[1.0]),
        ("rayQueryGetIntersectionFrontFaceEXT(q, true)", &[1.0]),
        ("rayQueryGetIntersectionBarycentricsEXT(q, true)", &[0.25, 0.5]),
        ("rayQueryGetIntersectionObjectRayOriginEXT(q, true)", &[1.0, 2.0, 5.0]),
        ("rayQueryGetIntersectionObjectRayDirectionEXT(q, true)", &[0.0, 0.0, -1.0]),
        ("rayQueryGetIntersectionObjectToWorldEXT(q, true) * vec4(1)", &[3.0, 4.0, 2.0]),
        ("rayQueryGetIntersectionWorldToObjectEXT(q, true) * vec4(1)", &[0.0, 0.25, 0.5]),
        ("rayQueryGetWorldRayOriginEXT(q)", &[3.0, 8.0, 10.0]),
        ("rayQueryGetWorldRayDirectionEXT(q)", &[0.0, 0.0, -2.0]),
        ("rayQueryGetRayTMinEXT(q)", &[0.5]),
        ("rayQueryGetRayFlagsEXT(q)", &[16.0]),
        ("corners[1] + 2 * corners[2]", &[4.0, 8.0, 3.0]),
    ];
    let padded = |&(expression, words): &(&str, &[f32])| format!("vec4({expression}{})", ", 0".repeat(4 - words.len()));
    let body = format!(
        "rayQueryEXT q;
        rayQueryInitializeEXT(q, world, gl_RayFlagsCullBackFacingTrianglesEXT, 2, vec3(3, 8, 10), 0.5, vec3(0, 0, -2), 9);
        while (rayQueryProceedEXT(q)) {{}}
        vec3 corners[3];
        rayQueryGetIntersectionTriangleVertexPositionsEXT(q, true, corners);
        return vec4[]({})[i];",
        facts.iter().map(padded).collect::<Vec<_>>().join(", ")
    );
    let found =
        Kernel::new("vec4", &body).declare(WORLD).bind(world.binding()).run(&gpu, &vec![[0f32; 4]; facts.len()]);
    for ((expression, expected), found) in facts.iter().zip(found) {
        assert_eq!(&found[..expected.len()], *expected, "{expression}");
    }
}

#[test]
fn flags_and_masks_cull_what_the_specification_says() {
    let gpu = Gpu::new();
    let opaque = gpu.build(&[gpu.triangles(&[tile(0.0, 0.0, 0.0)])]).placed();
    let glass = gpu.build(&[gpu.triangles(&[tile(0.0, 0.0, 0.0)]).not_opaque()]).placed();
    let cube = gpu.build(&[gpu.boxes(&[[[-0.25; 3], [0.25; 3]]])]).placed();
    let instances = [
        opaque,
        glass,
        cube,
        opaque.marked(0, 0xf0),
        opaque.treated(0, InstanceFlags::TRIANGLE_FLIP_FACING),
        opaque.treated(0, InstanceFlags::TRIANGLE_FACING_CULL_DISABLE),
        opaque.treated(0, InstanceFlags::FORCE_NO_OPAQUE),
        glass.treated(0, InstanceFlags::FORCE_OPAQUE),
    ];
    let instances: Vec<_> = (0u8..).zip(instances).map(|(x, placed)| placed.moved([x.into(), 0.0, 0.0])).collect();
    let world = top(&gpu, &instances);
    let probes: Vec<_> = (0u8..8).map(|x| down(x.into(), 0.0)).collect();
    // For each instance: `h` is a hit, `c` a candidate and `.` neither.
    for (flag, expected) in [
        ("None", "hcc.hhch"),
        ("Opaque", "hhc.hhhh"),
        ("NoOpaque", "ccc.cccc"),
        ("CullOpaque", ".c....c."),
        ("CullNoOpaque", "h.c.hh.h"),
        ("CullBackFacingTriangles", "hcc..hch"),
        ("CullFrontFacingTriangles", "..c.hh.."),
        ("SkipTriangles", "..c....."),
        ("SkipAABB", "hc..hhch"),
    ] {
        let letter = |found: &Probe| match (found.primitive, found.candidates) {
            (MISSED, 0) => '.',
            (MISSED, _) => 'c',
            _ => 'h',
        };
        let found = cast_with(&gpu, &world, &format!("gl_RayFlags{flag}EXT"), "", &probes);
        assert_eq!(found.iter().map(letter).collect::<String>(), expected, "{flag}");
    }
}

#[test]
fn a_shader_decides_which_candidates_count() {
    let gpu = Gpu::new();
    let heights = || (0..40u8).map(|layer| f32::from(layer) / 8.0);
    let sheets = gpu.world(&[gpu.triangles(&heights().map(|z| tile(0.0, 0.0, z)).collect::<Vec<_>>()).not_opaque()]);
    let slabs = gpu.world(&[gpu.boxes(&heights().map(|z| [[-1.0, -1.0, z], [1.0, 1.0, z + 0.1]]).collect::<Vec<_>>())]);
    let run = |world, flags, candidate| cast_with(&gpu, world, flags, candidate, &[down(0.0, 0.0)])[0];
    assert_eq!(run(&sheets, "0", "").candidates, 40);
    assert_eq!(run(&slabs, "0", "").candidates, 40);
    assert_eq!(run(&sheets, "0", "if (p.candidates == 3) rayQueryTerminateEXT(q);").candidates, 3);
    assert_eq!(run(&sheets, "gl_RayFlagsTerminateOnFirstHitEXT", "rayQueryConfirmIntersectionEXT(q);").candidates, 1);

    let some = "if (rayQueryGetIntersectionPrimitiveIndexEXT(q, false) % 16 == 1) rayQueryConfirmIntersectionEXT(q);";
    let found = run(&sheets, "0", some);
    assert_eq!((found.primitive, found.t), (33, 10.0 - 33.0 / 8.0));
    let some = "int n = rayQueryGetIntersectionPrimitiveIndexEXT(q, false);
        if (n == 20 && rayQueryGetIntersectionTEXT(q, true) == 1e6 && rayQueryGetIntersectionTypeEXT(q, false) == gl_RayQueryCandidateIntersectionAABBEXT
            && rayQueryGetIntersectionCandidateAABBOpaqueEXT(q)) rayQueryGenerateIntersectionEXT(q, 7.4375);";
    let found = run(&slabs, "0", some);
    assert_eq!((found.primitive, found.t), (20, 7.4375));
}

#[test]
fn queries_in_an_array_run_side_by_side_on_structures_chosen_by_each_invocation() {
    let gpu = Gpu::new();
    let worlds = [1.0, 2.0].map(|z| gpu.world(&[gpu.triangles(&[tile(0.0, 0.0, z)])]));
    let body = format!(
        "rayQueryEXT queries[3];
        for (uint n = 0; n < 2; n++)
            rayQueryInitializeEXT(queries[(i + n) % 3], worlds[nonuniformEXT(i / 4 % 2)], 0, 255, vec3(0, 0, 10 + n), 0, vec3(0, 0, -1), 99);
        rayQueryInitializeEXT(queries[(i + 2) % 3], accelerationStructureEXT({}ul), 0, 255, vec3(0), 0, vec3(0, 0, 1), 99);
        for (uint n = 0; n < 3; n++) while (rayQueryProceedEXT(queries[n])) {{}}
        for (uint n = 0; n < 3; n++) x = 100 * x + rayQueryGetIntersectionTEXT(queries[(i + n) % 3], true);
        return x;",
        worlds[1].address
    );
    Kernel::new("float", &body)
        .declare("layout(binding = 1) uniform accelerationStructureEXT worlds[2];")
        .bind(worlds.iter().map(Structure::binding).collect())
        .expect(&gpu, &[0f32; 32], |_, i| [91002.0, 80902.0][i / 4 % 2]);
}

#[test]
fn a_query_that_was_never_initialized_finds_nothing() {
    let gpu = Gpu::unvalidated();
    let world = gpu.world(&[gpu.triangles(&stairs(1)).not_opaque()]);
    let body = "rayQueryEXT q;
        if (i % 2 == 0) rayQueryInitializeEXT(q, world, 0, 255, vec3(0, 0, 10), 0, vec3(0, 0, -1), 99);
        while (rayQueryProceedEXT(q)) rayQueryConfirmIntersectionEXT(q);
        return rayQueryGetIntersectionTEXT(q, true);";
    Kernel::new("float", body)
        .declare(WORLD)
        .bind(world.binding())
        .expect(&gpu, &[1f32; 64], |_, i| [10.0, 0.0][i % 2]);
}

#[test]
fn rays_that_are_not_finite_or_have_no_range_miss() {
    let gpu = Gpu::unvalidated();
    let world = gpu.world(&[gpu.triangles(&stairs(20))]);
    let good = down(0.0, 0.0);
    let probes = [
        good,
        Probe { t: f32::INFINITY, ..good },
        Probe { t: -1.0, ..good },
        Probe { t: f32::NAN, ..good },
        Probe { direction: [0.0; 3], ..good },
        Probe { direction: [0.0, f32::NAN, -1.0], ..good },
        Probe { direction: [0.0, 0.0, f32::NEG_INFINITY], ..good },
        Probe { origin: [f32::NAN; 3], ..good },
    ];
    let found: Vec<_> = cast(&gpu, &world, &probes).iter().map(|probe| probe.primitive).collect();
    assert_eq!(found, [0, 0, MISSED, MISSED, MISSED, MISSED, MISSED, MISSED]);
}

#[test]
fn a_ray_that_ends_at_its_first_hit_meets_the_nearer_of_two_instances_first() {
    let gpu = Gpu::new();
    let sheet = gpu.build(&[gpu.triangles(&[[[-9.0, -9.0, 0.0], [20.0, -9.0, 0.0], [-9.0, 20.0, 0.0]]])]).placed();
    for side in [-5.0, 5.0] {
        let world = top(&gpu, &[sheet, sheet.moved([side, 0.0, 0.5])]);
        assert_eq!(cast_with(&gpu, &world, "gl_RayFlagsTerminateOnFirstHitEXT", "", &[down(0.0, 0.0)])[0].instance, 1);
    }
}

#[test]
fn an_opaque_triangle_is_hit_on_every_edge_and_vertex() {
    let gpu = Gpu::new();
    let world = gpu.world(&[gpu.triangles(&[[[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0]]])]);
    let points = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [3.0, 0.0]];
    let found: Vec<_> = cast(&gpu, &world, &points.map(|[x, y]| down(x, y))).iter().map(|it| it.primitive).collect();
    assert_eq!(found, [0, 0, 0, 0, 0, 0, MISSED]);
}
