//! The first half of a draw: from its vertices to triangles in the bins of tiles.
//!
//! `jobs` cuts draws into segments. A job takes its segments through `assembly` and the shader stages, which pass
//! vertices to each other as *records*: rows of words. The last stage writes its records into the job's `bins`, and
//! hands a `PrimitiveBatch` to `Front::finish`. From there on nothing knows which stage made it: `setup` culls, clips
//! and bins its primitives, and `feedback` captures them.

pub mod assembly;
pub mod bins;
mod clip;
pub mod feedback;
mod front;
mod geometry_stage;
pub mod jobs;
mod mesh_stage;
pub mod primitives;
mod setup;
mod tessellation_stage;
pub mod tessellator;
pub mod topology;
mod vertex_stage;

use super::canvas::Canvas;
use super::draw::DrawCall;
use super::grid::{Grid, MeshSegment};
use super::pipeline::{FrontStages, VertexStages};
use crate::routine::compute::ComputeKey;
use crate::runtime::{self, Caller, Routine, Worker};
use bins::Bins;
use front::Front;
use geometry_stage::GeometryStage;
use jobs::Work;
use mesh_stage::MeshStage;
use primitives::Shaded;
use tessellation_stage::TessellationStage;
use topology::Segment;
use vertex_stage::VertexStage;

/// What one worker needs to run jobs.
pub struct Scratch {
    caller: Caller,
    vertices: VertexScratch,
    mesh: MeshStage,
}

impl runtime::Scratch for Scratch {
    fn new(worker: Worker) -> Scratch {
        Scratch {
            caller: runtime::Scratch::new(worker),
            vertices: VertexScratch::default(),
            mesh: MeshStage::default(),
        }
    }
}

impl Scratch {
    /// Takes some segments of one draw through the stages before rasterization, and into the bins.
    pub fn run(&mut self, call: &DrawCall, work: Work, canvas: &Canvas, bins: &mut Bins) {
        let front = &mut Front::new(&mut self.caller, call, canvas, bins);
        match &call.pipeline.front {
            FrontStages::Vertices(stages) => self.vertices.run(front, stages, work.segments),
            FrontStages::Meshes(stages) => {
                for segment in work.meshes {
                    self.mesh.run(front, stages, segment);
                }
            }
        }
    }

    /// Runs one workgroup of a draw's task stage, and gives the mesh workgroups that it launches.
    pub fn run_task(
        &mut self,
        call: &DrawCall,
        task: &Routine<ComputeKey>,
        grid: Grid,
        number: u32,
    ) -> Option<MeshSegment> {
        self.mesh.run_task(&self.caller.worker, call, task, grid, number)
    }
}

#[derive(Default)]
struct VertexScratch {
    vertex: VertexStage,
    tessellation: TessellationStage,
    geometry: GeometryStage,
}

impl VertexScratch {
    fn run(&mut self, front: &mut Front, stages: &VertexStages, segments: &[Segment]) {
        let mut shaded: &Shaded = self.vertex.run(front, stages, segments);
        if let Some(tessellation) = &stages.tessellation {
            shaded = self.tessellation.run(front, tessellation, shaded);
        }
        match &stages.geometry {
            Some(routine) => self.geometry.run(front, routine, stages.topology, shaded),
            None => front.finish(&shaded.vertices.batch(&shaded.primitives, stages.topology.is_line_strip()), 0),
        }
    }
}
