//! The second half of a draw: from the triangles in a tile's bins to the attachments' texels.

pub mod back;
pub mod buffer;
pub mod clears;
pub mod postponed;
pub mod quads;
pub mod raster;
pub mod worklist;

use crate::jit::Frame;
use crate::routine::coverage::Outlines;
use crate::runtime::{self, Worker};
use buffer::Tile;
use quads::QuadList;

/// What one worker needs to run tiles.
pub struct Scratch {
    worker: Worker,
    frame: Frame,
    tile: Tile,
    quads: QuadList,
    outlines: Outlines,
    /// Of the triangles that are being rasterized.
    offsets: Vec<u32>,
}

impl runtime::Scratch for Scratch {
    fn new(worker: Worker) -> Scratch {
        Scratch {
            worker,
            frame: Frame::default(),
            tile: Tile::default(),
            quads: QuadList::default(),
            outlines: Outlines::default(),
            offsets: Vec::new(),
        }
    }
}
