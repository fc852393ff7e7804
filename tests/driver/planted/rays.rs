//! `missing-barrier` around acceleration structures and rays.

use super::expect_hazard;
use super::rig::*;
use crate::harness::*;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

const BUILD: Stage = Stage::ACCELERATION_STRUCTURE_BUILD_KHR;
const BUILD_READ: Side = (BUILD, Access::ACCELERATION_STRUCTURE_READ_KHR);
const BUILD_WRITE: Side = (BUILD, Access::ACCELERATION_STRUCTURE_WRITE_KHR);
const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]];

/// Records a build into a new structure, with scratch memory of its own unless some is given.
fn build<'gpu>(commands: &Commands<'gpu>, shapes: Shapes, scratch: Option<u64>) -> Structure<'gpu> {
    let gpu = commands.gpu;
    let plan = BuildPlan::new(&[shapes], Default::default());
    let structure = gpu.unbuilt(plan.level, plan.sizes(gpu).acceleration_structure_size);
    let info = plan.info(structure.handle, scratch.unwrap_or_else(|| gpu.scratch_for(&plan)));
    vulkan!(gpu.structures().cmd_build_acceleration_structures(commands.handle, &[info], &[&plan.ranges]));
    structure
}

#[test]
fn a_build_reads_its_vertices_as_a_shader_would() {
    expect_hazard(&["the geometry fetch of vkCmdBuildAccelerationStructuresKHR", "test.glsl:10"], |rig, has_bug| {
        rig.run(|commands| {
            rig.dispatch(commands, 10, "data[i] = 0;");
            barrier(commands, COMPUTE_WRITE, pick(has_bug, BUILD_READ, (BUILD, Access::SHADER_READ)));
            build(commands, Shapes::of_triangles(triangle_data(rig.data.address, 3), 1), None);
        })
    });
}

#[test]
fn builds_that_share_scratch_memory_need_a_barrier() {
    expect_hazard(&["write after write: a build of", "buffer \"other\""], |rig, has_bug| {
        rig.run(|commands| {
            for _ in 0..2 {
                barrier_unless(has_bug, commands, BUILD_WRITE, BUILD_WRITE);
                build(commands, rig.gpu.triangles(&[TRIANGLE]), Some(rig.other.address));
            }
        })
    });
}

#[test]
fn a_top_level_build_reads_the_structures_of_its_instances() {
    expect_hazard(&["read after write: an instance of"], |rig, has_bug| {
        rig.run(|commands| {
            let bottom = build(commands, rig.gpu.triangles(&[TRIANGLE]), None);
            barrier_unless(has_bug, commands, BUILD_WRITE, BUILD_READ);
            build(commands, rig.gpu.instances(&[bottom.placed()]), None);
        })
    });
}

#[test]
fn a_ray_reads_its_structure() {
    const GENERATION: &str = "#extension GL_EXT_ray_tracing : enable
        layout(binding = 0) uniform accelerationStructureEXT world;
        layout(location = 0) rayPayloadEXT uint payload;
        void main() { traceRayEXT(world, 0, 255, 0, 0, 0, vec3(9), 0, vec3(0, 0, 1), 1, 0); }";
    expect_hazard(&["RayGeneration shader of vkCmdTraceRaysKHR", "ACCELERATION_STRUCTURE_READ_KHR"], |rig, has_bug| {
        let instances = rig.gpu.instances(&[rig.gpu.build(&[rig.gpu.triangles(&[TRIANGLE])]).placed()]);
        rig.run(|commands| {
            let set = rig.gpu.set(&[build(commands, instances, None).binding()]);
            let access = pick(has_bug, Access::SHADER_READ, Access::ACCELERATION_STRUCTURE_READ_KHR);
            barrier(commands, BUILD_WRITE, (Stage::RAY_TRACING_SHADER_KHR, access));
            let groups = [Group::new(&[(RAY_GENERATION, GENERATION)]), Group::new(&[(MISS, "void main() {}")])];
            commands.trace(&rig.gpu.tracer(set.layout, &groups, 1), &set, [1; 3]);
        })
    });
}
