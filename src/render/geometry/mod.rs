//! The first half of a draw: from its vertices to triangles in the bins of tiles.

pub mod assembly;
pub mod bins;
pub mod clip;
pub mod feedback;
pub mod front;
pub mod geometry_stage;
pub mod jobs;
pub mod outline;
pub mod setup;
pub mod tessellator;
