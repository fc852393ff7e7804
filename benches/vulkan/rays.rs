//! Building acceleration structures and tracing rays, over a hilly square whose triangles cover every point of it.

use crate::harness::*;
use crate::workloads::{UNSUPPORTED, time};
use std::time::Duration;

/// Cells along a side, for about 100,000 triangles and for ten times as many.
const SMALL: u32 = 224;
const LARGE: u32 = 708;
const RAYS_ALONG: u32 = 512;

/// A ray that starts above the middle part of the square and points down, so that it must hit.
const RAY: &str = "
    layout(binding = 0) buffer Distances { float distances[]; };
    layout(binding = 1) uniform accelerationStructureEXT world;
    vec2 scatter(uint seed) {
        seed = (seed ^ seed >> 15) * 0x2c1b3c6du;
        return unpackUnorm2x16((seed ^ seed >> 13) * 0x297a2d39u);
    }
    vec3 origin(uvec2 at) { return vec3(0.3 + 0.4 * vec2(at) / 512, 0.2); }
    vec3 direction(uvec2 at, bool scatters) { return vec3(scatters ? 2 * scatter(at.x + 512 * at.y) - 1 : vec2(0.6), -1); }";

/// From 0 to 1 in x and y, and at most 0.05 high or deep.
fn hills(cells: u32) -> Vec<[Point; 3]> {
    let point = |column: u32, row: u32| {
        let [x, y] = [column, row].map(|step| step as f32 / cells as f32);
        [x, y, 0.04 * (19.0 * x).sin() * (23.0 * y).cos() + 0.01 * (90.0 * (x + y)).sin()]
    };
    let cell = |number: u32| {
        let (x, y) = (number % cells, number / cells);
        [[point(x, y), point(x + 1, y), point(x, y + 1)], [point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)]]
    };
    (0..cells * cells).flat_map(cell).collect()
}

#[track_caller]
fn expect_hits(distances: &Buffer<f32>) {
    assert!(distances.read().iter().all(|t| (0.149..0.251).contains(t)), "a ray has missed the hills");
}

fn time_queries(gpu: &Gpu, bottom: &Structure, scatters: bool) -> Duration {
    let distances = gpu.buffer(&vec![0f32; RAYS_ALONG.pow(2) as usize]);
    let set = gpu.set(&[distances.storage(), gpu.build(&[gpu.instances(&[bottom.placed()])]).binding()]);
    let source = format!(
        "layout(local_size_x = 8, local_size_y = 8) in; {RAY}
        void main() {{
            uvec2 at = gl_GlobalInvocationID.xy;
            rayQueryEXT query;
            rayQueryInitializeEXT(query, world, 0, 255, origin(at), 0, direction(at, {scatters}), 9);
            while (rayQueryProceedEXT(query)) {{}}
            distances[at.x + 512 * at.y] = rayQueryGetIntersectionTEXT(query, true);
        }}"
    );
    let pipeline = gpu.compute(set.layout, &source);
    let time = time(gpu, |commands| commands.dispatch(&pipeline, &set, [RAYS_ALONG / 8, RAYS_ALONG / 8, 1]));
    expect_hits(&distances);
    time
}

fn time_build(
    gpu: &Gpu,
    triangles: &[[Point; 3]],
    flags: BuildFlags,
    mode: vk::BuildAccelerationStructureModeKHR,
) -> Duration {
    if !gpu.traces_rays {
        return UNSUPPORTED;
    }
    let plan = BuildPlan::new(&[gpu.triangles(triangles)], flags);
    let bottom = gpu.build_plan(&plan);
    let info = plan.info(bottom.handle, gpu.scratch_for(&plan)).mode(mode).src_acceleration_structure(bottom.handle);
    let time = time(gpu, |commands| commands.build(info, &plan));
    time_queries(gpu, &bottom, false);
    time
}

fn time_best_build(gpu: &Gpu, triangles: &[[Point; 3]]) -> Duration {
    time_build(gpu, triangles, BuildFlags::PREFER_FAST_TRACE, vk::BuildAccelerationStructureModeKHR::BUILD)
}

pub fn build_small(gpu: &Gpu) -> Duration {
    time_best_build(gpu, &hills(SMALL))
}

pub fn build(gpu: &Gpu) -> Duration {
    time_best_build(gpu, &hills(LARGE))
}

pub fn build_shuffled(gpu: &Gpu) -> Duration {
    let mut triangles = hills(LARGE);
    let mut random = Random(2);
    for last in (1..triangles.len()).rev() {
        triangles.swap(last, random.below(last + 1));
    }
    time_best_build(gpu, &triangles)
}

/// A million triangles at one point, beside a few that are not.
pub fn build_one_point(gpu: &Gpu) -> Duration {
    time_best_build(gpu, &[hills(16), vec![[[2.0; 3]; 3]; 1_000_000]].concat())
}

pub fn build_fast(gpu: &Gpu) -> Duration {
    time_build(gpu, &hills(LARGE), BuildFlags::PREFER_FAST_BUILD, vk::BuildAccelerationStructureModeKHR::BUILD)
}

pub fn update(gpu: &Gpu) -> Duration {
    time_build(gpu, &hills(LARGE), BuildFlags::PREFER_FAST_TRACE, vk::BuildAccelerationStructureModeKHR::UPDATE)
}

fn time_hills(gpu: &Gpu, cells: u32, scatters: bool) -> Duration {
    if gpu.traces_rays { time_queries(gpu, &gpu.build(&[gpu.triangles(&hills(cells))]), scatters) } else { UNSUPPORTED }
}

pub fn parallel(gpu: &Gpu) -> Duration {
    time_hills(gpu, LARGE, false)
}

pub fn scattered_small(gpu: &Gpu) -> Duration {
    time_hills(gpu, SMALL, true)
}

pub fn scattered(gpu: &Gpu) -> Duration {
    time_hills(gpu, LARGE, true)
}

/// Neighbouring rays hit 64 geometries in turn, each with a closest-hit shader of its own.
pub fn materials(gpu: &Gpu) -> Duration {
    const MATERIALS: usize = 64;
    if !gpu.traces_rays {
        return UNSUPPORTED;
    }
    let triangles = hills(SMALL);
    let geometry = |first| gpu.triangles(&triangles[first..].iter().copied().step_by(MATERIALS).collect::<Vec<_>>());
    let distances = gpu.buffer(&vec![0f32; RAYS_ALONG.pow(2) as usize]);
    let set = gpu.set(&[distances.storage(), gpu.world(&(0..MATERIALS).map(geometry).collect::<Vec<_>>()).binding()]);
    let generation = format!(
        "{RAY} layout(location = 0) rayPayloadEXT float t;
        void main() {{
            uvec2 at = gl_LaunchIDEXT.xy;
            t = 0;
            traceRayEXT(world, 0, 255, 0, 1, 0, origin(at), 0, direction(at, true), 9, 0);
            distances[at.x + 512 * at.y] = t;
        }}"
    );
    let material = |number: usize| {
        let source = format!(
            "layout(location = 0) rayPayloadInEXT float t;
            void main() {{
                float shade = gl_HitTEXT;
                for (int i = 0; i < 16; i++) shade = sin(shade * {number} + i);
                t = gl_HitTEXT + shade / 4096;
            }}"
        );
        Group::new(&[(CLOSEST_HIT, &source)])
    };
    let mut groups = vec![Group::new(&[(RAY_GENERATION, &generation)])];
    groups.extend((0..MATERIALS).map(material));
    let tracer = gpu.tracer(set.layout, &groups, 1);
    let time = time(gpu, |commands| commands.trace(&tracer, &set, [RAYS_ALONG, RAYS_ALONG, 1]));
    expect_hits(&distances);
    time
}

/// A pipeline with short shaders, and one triangle that an eighth of the rays hit. So it is nearly all overhead.
pub fn one_triangle(gpu: &Gpu) -> Duration {
    if !gpu.traces_rays {
        return UNSUPPORTED;
    }
    let triangle = [[0.4, 0.4, 0.0], [0.6, 0.4, 0.0], [0.4, 0.6, 0.0]];
    let distances = gpu.buffer(&vec![0f32; RAYS_ALONG.pow(2) as usize]);
    let set = gpu.set(&[distances.storage(), gpu.world(&[gpu.triangles(&[triangle])]).binding()]);
    let generation = format!(
        "{RAY} layout(location = 0) rayPayloadEXT float t;
        void main() {{
            uvec2 at = gl_LaunchIDEXT.xy;
            t = 0;
            traceRayEXT(world, 0, 255, 0, 1, 0, origin(at), 0, vec3(0.01, 0.01, -1), 9, 0);
            distances[at.x + 512 * at.y] = t;
        }}"
    );
    let returning = |t: &str| format!("layout(location = 0) rayPayloadInEXT float t; void main() {{ t = {t}; }}");
    let stages = [(RAY_GENERATION, generation), (MISS, returning("-1")), (CLOSEST_HIT, returning("gl_HitTEXT"))];
    let tracer = gpu.tracer(set.layout, &stages.each_ref().map(|(stage, source)| Group::new(&[(*stage, source)])), 1);
    let time = time(gpu, |commands| commands.trace(&tracer, &set, [RAYS_ALONG, RAYS_ALONG, 1]));
    let distances = distances.read();
    assert!(distances.iter().all(|&t| t == -1.0 || (0.199..0.201).contains(&t)));
    let hits = distances.iter().filter(|&&t| t > 0.0).count();
    assert!(hits.abs_diff(distances.len() / 8) < RAYS_ALONG as usize, "{hits} rays have hit");
    time
}
