//! What the sieve reads and writes: the routine that does the set-up of small triangles, many at once.

use super::LANES;
use super::pixel::Triangle;

/// What has become of one routine's lanes of triangles. Each set has a bit for each lane.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Sifted {
    pub triangles: [Triangle; LANES],
    /// Those that are not wholly outside the view volume.
    pub survivors: u32,
    /// Those that may cover a sample.
    pub kept: u32,
    /// Those of the kept that are too large, or must be clipped. Their `triangles` mean nothing.
    pub unfinished: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SieveArguments {
    /// Three numbers of vertices for each triangle, and one more after the last.
    pub corners: u64,
    pub ids: u64,
    /// A `Placement` for each vertex up to `last_vertex`.
    pub placements: u64,
    /// `count` of `Sifted`.
    pub output: u64,
    pub count: u32,
    pub last_vertex: u32,
    /// In bytes.
    pub first_record: u32,
    pub record_bytes: u32,
    /// These four are booleans, of no bits or all.
    pub provoking_last: u32,
    pub front_is_clockwise: u32,
    pub culls_front: u32,
    pub culls_back: u32,
    /// By axis: how far into a pixel the first and the last sample are, in subpixels.
    pub first_samples: [i32; 2],
    pub last_samples: [i32; 2],
    /// The first and last pixel that may be covered.
    pub min: [i32; 2],
    pub max: [i32; 2],
}
