//! Draws and dispatches, on the driver's own workers.
//!
//! Draws are sort-middle. They are collected, cut into jobs that shade, clip and bin their primitives side by side,
//! and then each tile goes through its share of all of them, in order, on one worker. Nothing depends on the number
//! of workers.

mod assembly;
mod back;
mod bins;
mod clip;
mod convert;
mod dispatch;
mod engine;
mod feedback;
mod flush;
mod front;
mod outline;
mod pass;
mod pipeline;
mod placement;
mod plane;
mod postponed;
mod prefetch;
mod quads;
mod raster;
mod recent;
mod renderer;
mod setup;
mod state;
mod tessellator;
mod tile;

pub use engine::{Engine, WORKER_STACK, prepare_thread};
pub use pass::{Aspect, Attachment, Pass};
pub use renderer::{BindPoint, Renderer};
pub use state::*;

#[derive(Clone, Copy)]
pub struct Draw {
    pub count: u32,
    pub first: u32,
    /// Present for an indexed draw.
    pub vertex_offset: Option<i32>,
    pub instances: u32,
    pub first_instance: u32,
    pub draw_index: u32,
}

/// The pipeline statistics, in the order of their flags.
#[derive(Clone, Copy)]
enum Statistic {
    Vertices,
    Primitives,
    VertexInvocations,
    GeometryInvocations,
    GeometryPrimitives,
    ClippingInvocations,
    ClippingPrimitives,
    FragmentInvocations,
    ControlPatches,
    EvaluationInvocations,
    ComputeInvocations,
}

/// Running totals. A query is the difference of two readings.
#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub samples: u64,
    pub statistics: [u64; 11],
    /// By stream.
    pub primitives_written: [u64; 4],
    pub primitives_generated: [u64; 4],
}

impl Counters {
    fn count(&mut self, statistic: Statistic, amount: usize) {
        self.statistics[statistic as usize] += amount as u64;
    }

    fn add(&mut self, other: &Counters) {
        self.samples += other.samples;
        let own = self.statistics.iter_mut().chain(&mut self.primitives_generated);
        own.zip(other.statistics.iter().chain(&other.primitives_generated)).for_each(|(own, other)| *own += other);
    }
}
