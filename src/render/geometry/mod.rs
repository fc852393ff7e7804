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
mod primitives;
mod setup;
mod tessellation_stage;
pub mod tessellator;
pub mod topology;
mod vertex_stage;

use super::draw::DrawCall;
use super::framebuffer::Framebuffer;
use crate::runtime::{self, Caller, Worker};
use bins::Bins;
use front::Front;
use geometry_stage::GeometryStage;
use primitives::Shaded;
use tessellation_stage::TessellationStage;
use topology::Segment;
use vertex_stage::VertexStage;

/// What one worker needs to run jobs.
pub struct Scratch {
    caller: Caller,
    vertex: VertexStage,
    tessellation: TessellationStage,
    geometry: GeometryStage,
}

impl runtime::Scratch for Scratch {
    fn new(worker: Worker) -> Scratch {
        Scratch {
            caller: runtime::Scratch::new(worker),
            vertex: VertexStage::default(),
            tessellation: TessellationStage::default(),
            geometry: GeometryStage::default(),
        }
    }
}

impl Scratch {
    /// Takes some segments of one draw through the stages before rasterization, and into the bins.
    pub fn run(&mut self, call: &DrawCall, segments: &[Segment], framebuffer: &Framebuffer, bins: &mut Bins) {
        let stages = &call.pipeline.front;
        let front = &mut Front::new(&mut self.caller, call, framebuffer, bins);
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
