//! The second half of a draw: from the triangles in a tile's bins to the attachments' texels.

pub mod back;
pub mod buffer;
pub mod clears;
pub mod postponed;
pub mod quads;
pub mod raster;
pub mod worklist;
