//! The second half of a draw: from the triangles in a tile's bins to the attachments' texels.
//!
//! `back` hands the tiles of a round to the workers. A worker loads what `traffic` says into its `buffer`, and for each
//! draw `raster` and `walk` find the covered pixels, `shading` collects them, and `routines` runs the pixel routine on
//! them. Fragments of several pixels go through `coarse` on the way, and `farthest` spares hidden triangles.
//!
//! `abi::tile` explains the words *plane*, *block* and *quad*.

pub mod back;
mod band;
mod buffer;
pub mod clears;
mod coarse;
mod covered;
mod farthest;
mod outline;
mod postponed;
mod quads;
mod raster;
mod routines;
mod rows;
mod shading;
mod traffic;
mod transpose;
mod walk;
pub mod worklist;

use crate::abi::pixel::PixelCounts;
use crate::jit::Frame;
use crate::runtime::{self, Worker};

/// What one worker needs to run tiles.
pub struct Scratch {
    worker: Worker,
    frame: Frame,
    tile: buffer::Tile,
    rasterizer: raster::Rasterizer,
    waiting: shading::Waiting,
    postponed: postponed::Postponed,
    farthest: farthest::Farthest,
    counts: PixelCounts,
}

impl runtime::Scratch for Scratch {
    fn new(worker: Worker) -> Scratch {
        Scratch {
            worker,
            frame: Frame::default(),
            tile: buffer::Tile::default(),
            rasterizer: raster::Rasterizer::new(),
            waiting: shading::Waiting::default(),
            postponed: postponed::Postponed::default(),
            farthest: farthest::Farthest::default(),
            counts: PixelCounts::default(),
        }
    }
}
