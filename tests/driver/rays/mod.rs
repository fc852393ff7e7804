//! Acceleration structures, ray queries and ray tracing pipelines.

mod checks;
mod copies;
mod pipelines;
mod queries;
mod search;
mod structures;

use crate::harness::*;
use bytemuck::{Pod, Zeroable};

const WORLD: &str = "layout(binding = 1) uniform accelerationStructureEXT world;";
const MISSED: u32 = u32::MAX;

/// A ray, and what it has found.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Probe {
    origin: Point,
    direction: Point,
    /// The most that it may be, and then that of the hit.
    t: f32,
    instance: u32,
    primitive: u32,
    /// How many candidates it was shown.
    candidates: u32,
}

const PROBE: &str = "struct Probe { vec3 origin, direction; float t; uint instance, primitive, candidates; };";

fn probe(origin: Point, direction: Point) -> Probe {
    Probe { origin, direction, t: 1e6, instance: MISSED, primitive: MISSED, candidates: 0 }
}

/// Down the z axis, from z = 10.
fn down(x: f32, y: f32) -> Probe {
    probe([x, y, 10.0], [0.0, 0.0, -1.0])
}

/// Around (x, y), at a height, and facing up.
fn tile(x: f32, y: f32, z: f32) -> [Point; 3] {
    [[x - 0.25, y - 0.25, z], [x + 0.5, y - 0.25, z], [x - 0.25, y + 0.5, z]]
}

/// Tile `i` lies at x = i and the height i / 8.
fn stairs(count: usize) -> Vec<[Point; 3]> {
    (0..count).map(|step| tile(step as f32, 0.0, (step % 64) as f32 / 8.0)).collect()
}

/// Runs a ray query for each probe. `candidate` is what the shader does with each one.
fn cast_with(gpu: &Gpu, world: &Structure, flags: &str, candidate: &str, probes: &[Probe]) -> Vec<Probe> {
    let source = format!(
        "layout(local_size_x = 64) in; {PROBE} {WORLD}
        layout(binding = 0, scalar) buffer Probes {{ Probe probes[]; }};
        void main() {{
            if (gl_GlobalInvocationID.x >= probes.length()) return;
            Probe p = probes[gl_GlobalInvocationID.x];
            rayQueryEXT q;
            rayQueryInitializeEXT(q, world, {flags}, 0x0f, p.origin, 0, p.direction, p.t);
            while (rayQueryProceedEXT(q)) {{ p.candidates++; {candidate} }}
            if (rayQueryGetIntersectionTypeEXT(q, true) != gl_RayQueryCommittedIntersectionNoneEXT) {{
                p.t = rayQueryGetIntersectionTEXT(q, true);
                p.instance = rayQueryGetIntersectionInstanceIdEXT(q, true);
                p.primitive = rayQueryGetIntersectionPrimitiveIndexEXT(q, true);
            }}
            probes[gl_GlobalInvocationID.x] = p;
        }}"
    );
    gpu.scope(|| {
        let buffer = gpu.buffer(probes);
        let set = gpu.set(&[buffer.storage(), world.binding()]);
        let pipeline = gpu.compute(set.layout, &source);
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [probes.len().div_ceil(64) as u32, 1, 1]));
        buffer.read()
    })
}

fn cast(gpu: &Gpu, world: &Structure, probes: &[Probe]) -> Vec<Probe> {
    cast_with(gpu, world, "0", "", probes)
}

/// The primitive under each of the first whole x.
fn primitives_below(gpu: &Gpu, world: &Structure, count: usize) -> Vec<u32> {
    let probes: Vec<_> = (0..count).map(|x| down(x as f32, 0.0)).collect();
    cast(gpu, world, &probes).iter().map(|probe| probe.primitive).collect()
}

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

fn top<'gpu>(gpu: &'gpu Gpu, instances: &[Placed]) -> Structure<'gpu> {
    gpu.build(&[gpu.instances(instances)])
}
