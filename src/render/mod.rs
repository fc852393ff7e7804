//! Draws and dispatches, on the driver's own workers.
//!
//! Draws are sort-middle. They are collected, cut into jobs that shade, clip and bin their primitives side by side,
//! and then each tile goes through its share of all of them, in order, on one worker. Nothing depends on the number
//! of workers.

mod compute;
mod convert;
mod counters;
mod draw;
mod engine;
mod flush;
mod geometry;
mod pass;
mod pipeline;
mod plane;
mod recent;
mod renderer;
mod state;
mod tile;

pub use counters::Counters;
use counters::Statistic;
pub use engine::{Engine, WORKER_STACK};
pub use pass::{Aspect, Attachment, Pass};
pub use renderer::Renderer;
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

impl Draw {
    /// Whether it has no vertex, as the draws that an application culls on the device have.
    pub fn is_empty(&self) -> bool {
        self.count == 0 || self.instances == 0
    }
}
