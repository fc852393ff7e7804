//! What the pixel routine reads. It works through a list in one of two forms: groups of quads, or blocks.
//!
//! A *paired* routine has twice the lanes, and takes two groups or two neighbouring blocks at a time.

use super::LANES;

/// A triangle in the bins.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Triangle {
    /// The byte offsets of the records, in clockwise order. The first has the flat varyings.
    pub vertices: [u32; 3],
    /// The first and last pixel that it may cover.
    pub min: [u16; 2],
    pub max: [u16; 2],
    pub id: u32,
    pub is_back: u8,
    pub viewport: u8,
    pub layer: u16,
    pub depth_bias: f32,
}

/// What interpolation needs of the triangle that covers a quad or a block.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct CoveringTriangle {
    /// As in `Triangle::vertices`.
    pub records: [u32; 3],
    /// The byte offset of the `Triangle`.
    pub offset: u32,
    /// The reciprocal of twice its area in pixels.
    pub inverse_area: f32,
}

pub const GROUP_QUADS: usize = 4;

/// Four quads of any triangles, no two at one position.
///
/// Each array is one vector to the routine. A quad's four lanes there have the four words of its element.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct QuadGroup {
    pub offsets: [QuadOffsets; GROUP_QUADS],
    pub facts: [QuadFacts; GROUP_QUADS],
}

/// In bytes.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct QuadOffsets {
    pub in_plane: u32,
    /// As in `CoveringTriangle`.
    pub records: [u32; 3],
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct QuadFacts {
    /// Of its first pixel, in the tile.
    pub position: [u16; 2],
    /// For each sample, a bit for each pixel.
    pub coverage: u32,
    /// As `offset` and `inverse_area` in `CoveringTriangle`.
    pub triangle: u32,
    pub inverse_area: f32,
}

const _: () = assert!(size_of::<QuadGroup>() == 2 * size_of::<[u32; LANES]>());

/// One turn of a routine for blocks.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct BlockEntry {
    /// Of the block, in the tile.
    pub number: u32,
    /// A bit for each word of the block, and for a paired routine of the next block too. It holds for all samples.
    pub coverage: u32,
}

/// The dynamic state that the routine reads.
#[derive(Clone, Default)]
#[repr(C)]
pub struct PixelConstants {
    pub blend: [f32; 4],
    pub depth_bounds: [f32; 2],
    pub stipple_pattern: u32,
    pub line_width: f32,
    /// For front faces and for back faces, as are the next two.
    pub stencil_references: [u32; 2],
    pub stencil_compare_masks: [u32; 2],
    pub stencil_write_masks: [u32; 2],
    /// What depth is clamped to, for each viewport.
    pub depth_ranges: [[f32; 2]; 16],
}

/// What the routine counts for queries, lane by lane.
#[derive(Default)]
#[repr(C)]
pub struct PixelCounts {
    /// Those that pass the tests.
    pub samples: [u32; 2 * LANES],
    pub invocations: [u32; 2 * LANES],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PixelArguments {
    pub bindings: u64,
    /// `PixelConstants`.
    pub constants: u64,
    /// The first plane.
    pub tile: u64,
    /// The bins' records, and their `Triangle`s.
    pub vertices: u64,
    pub triangles: u64,
    /// `count` of `QuadGroup`, of pairs of them, or of `BlockEntry`.
    pub list: u64,
    /// `PixelCounts`.
    pub counts: u64,
    pub count: u32,
    /// The tile's first pixel in the framebuffer.
    pub origin: [u32; 2],
    pub view: u32,
    /// The one that covers all the blocks of the list.
    pub triangle: CoveringTriangle,
}
