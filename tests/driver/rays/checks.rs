//! What the sanitizer finds in ray tracing: each bug at its line, and nothing in its correct twin.

use super::*;

/// The ray generation shader traces on line 3, and the closest-hit shader on line 2.
fn groups(trace: &str) -> Vec<Group> {
    let with_lines = |stage, source: &str| Group {
        shaders: vec![(stage, spirv_with_lines(stage, source, Lines::OpLine))],
        ..Group::default()
    };
    let generation = format!(
        "{WORLD} layout(binding = 0) buffer Bug {{ uint bug; }}; layout(location = 0) rayPayloadEXT uint again;
        void main() {{ vec3 from = vec3(0, 0, 10), down = vec3(0, 0, -1); again = 0;
            {trace}
        }}"
    );
    let hit = format!(
        "{WORLD} layout(location = 0) rayPayloadInEXT uint again; void main() {{
            if (again-- > 0) traceRayEXT(world, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);
        }}"
    );
    vec![with_lines(RAY_GENERATION, &generation), with_lines(CLOSEST_HIT, &hit), with_lines(MISS, "void main() {}")]
}

fn good_world(gpu: &Gpu) -> Structure<'_> {
    gpu.world(&[gpu.triangles(&stairs(1))])
}

/// The twin runs with `bug` as 0 on a good world, and then the bug with 1 on the world that `bad_world` makes.
#[track_caller]
fn expect_in(bad_world: fn(&Gpu) -> Structure, trace: &str, words: &[&str]) {
    let child = child(|_| {
        let gpu = Gpu::unvalidated();
        for bug in [0, 1u32] {
            let world = if bug == 0 { good_world(&gpu) } else { bad_world(&gpu) };
            let set = gpu.set(&[gpu.buffer(&[bug]).storage(), world.binding()]);
            let tracer = gpu.tracer(set.layout, &groups(trace), 1);
            gpu.run(|commands| commands.trace(&tracer, &set, [1; 3]));
            eprintln!("finished");
        }
        Vec::new()
    });
    let outcome = child.env("VKILN_CHECK", "all").run([]);
    assert!(outcome.stderr.starts_with("finished\n"), "the correct twin is reported:\n{}", outcome.stderr);
    outcome.expect_message(words);
    assert_eq!(outcome.stderr.lines().count(), 3, "{}", outcome.stderr);
}

const PLAIN: &str = "traceRayEXT(world, 0, 255, 0, 0, 0, from, 0, down, 99, 0);";

#[test]
fn a_ray_with_a_nan() {
    let trace = "traceRayEXT(world, 0, 255, 0, 0, 0, from, 0, normalize(down * (1 - bug)), 99, 0);";
    expect_in(good_world, trace, &["bad-ray: test.glsl:3", "not finite", "NaN"]);
}

#[test]
fn a_query_with_a_negative_range() {
    let query =
        "rayQueryEXT q; rayQueryInitializeEXT(q, world, 0, 255, from, 0, down, 1.0 - 3 * bug); rayQueryProceedEXT(q);";
    expect_in(good_world, query, &["bad-ray: test.glsl:3", "from 0 to -2"]);
}

#[test]
fn flags_that_exclude_each_other() {
    let trace = "traceRayEXT(world, gl_RayFlagsOpaqueEXT + 2 * bug, 255, 0, 0, 0, from, 0, down, 99, 0);";
    expect_in(good_world, trace, &["bad-ray: test.glsl:3", "flags 0x3"]);
}

#[test]
fn a_hit_record_outside_its_table() {
    let trace = "traceRayEXT(world, 0, 255, bug, 0, 0, from, 0, down, 99, 0);";
    expect_in(good_world, trace, &["bad-shader-record: test.glsl:3", "record 1 of the hit table", "64 bytes"]);
}

#[test]
fn a_miss_record_far_outside_its_table() {
    let trace = "traceRayEXT(world, 0, 255, 0, 0, 60000 * bug, from, 0, -down, 99, 0);";
    expect_in(good_world, trace, &["bad-shader-record: test.glsl:3", "record 60000 of the miss table"]);
}

#[test]
fn recursion_past_the_pipelines_depth() {
    expect_in(good_world, &format!("again = bug; {PLAIN}"), &["ray-recursion: test.glsl:2", "depth 2", "ClosestHit"]);
}

#[test]
fn a_structure_that_was_never_built() {
    fn unbuilt(gpu: &Gpu) -> Structure<'_> {
        gpu.unbuilt(vk::AccelerationStructureTypeKHR::TOP_LEVEL, 4096)
    }
    expect_in(unbuilt, PLAIN, &["bad-acceleration-structure: test.glsl:3", "never been built"]);
}

#[test]
fn an_instance_whose_structure_is_destroyed() {
    fn hollow(gpu: &Gpu) -> Structure<'_> {
        let plan = BuildPlan::new(&[gpu.instances(&[good_world(gpu).placed()])], BuildFlags::empty());
        let world = gpu.unbuilt(plan.level, plan.sizes(gpu).acceleration_structure_size);
        gpu.scope(|| {
            let bottom = gpu.build(&[gpu.triangles(&stairs(5000))]);
            let plan = BuildPlan::new(&[gpu.instances(&[bottom.placed()])], BuildFlags::empty());
            gpu.run(|commands| commands.build(plan.info(world.handle, gpu.scratch_for(&plan)), &plan));
        });
        world
    }
    expect_in(hollow, PLAIN, &["bad-acceleration-structure: test.glsl:3", "instance 0", "destroyed"]);
}

#[test]
fn the_report_and_the_trace_show_builds_and_launches() {
    let child = child(|_| {
        let gpu = Gpu::unvalidated();
        let set = gpu.set(&[gpu.buffer(&[0u32]).storage(), good_world(&gpu).binding()]);
        let tracer = gpu.tracer(set.layout, &groups(PLAIN), 1);
        gpu.run(|commands| commands.trace(&tracer, &set, [1; 3]));
        Vec::new()
    });
    let directory = temporary_directory();
    let files = ["report.html", "trace.json"].map(|name| directory.path().join(name));
    child.env("VKILN_REPORT", &files[0]).env("VKILN_TRACE", &files[1]).run([]);
    for text in files.map(|file| std::fs::read_to_string(file).unwrap()) {
        for words in ["Acceleration structure builds", "Ray launches", "RayGeneration"] {
            assert!(text.contains(words), "no {words:?} in {text}");
        }
    }
}
