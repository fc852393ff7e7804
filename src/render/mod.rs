//! Draws and dispatches, on the driver's own workers.
//!
//! Draws are sort-middle. The `renderer` adds each `draw` with its `state` to the `items`, and a `flush` runs all that
//! have been collected: `geometry/` shades, clips and bins their primitives in jobs side by side, and then in `tile/`
//! each tile goes through its share of all of them, in order, on one worker. Nothing depends on the number of workers.

mod canvas;
mod compute;
mod constants;
mod counters;
mod draw;
mod flush;
mod framebuffer;
mod geometry;
mod grid;
mod items;
mod pages;
mod pass;
mod pipeline;
mod plane;
mod rasterization;
mod rect;
mod renderer;
pub mod shading_rate;
mod state;
mod tile;
mod workgroup;

pub use counters::Counters;
pub use draw::Draw;
pub use grid::MAX_GRID_WORKGROUPS;
pub use pass::{Aspect, Attachment, MAX_COLOR_TARGETS, Pass};
pub use renderer::Renderer;
pub use state::*;
