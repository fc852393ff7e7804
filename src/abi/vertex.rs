//! What the routines of the stages before rasterization read and write.
//!
//! A *record* is a row of words: a vertex's place on the screen, and then the varyings that the next stage reads.

/// Screen x and y in pixels, snapped to subpixels; depth; and the reciprocal of w.
pub const SCREEN_WORDS: usize = 4;

pub const SUBPIXELS: f32 = 256.0;
pub const SUBPIXEL_BITS: u32 = (SUBPIXELS as u32).ilog2();

/// Screen coordinates in this range need no clipping, and keep the rasterizer's integers from overflowing.
pub const GUARD_BAND: [f32; 2] = [-8000.0, 24000.0];

/// Bits of `Placement::outside`. A primitive is dropped if all its vertices share one of `REJECTS`.
pub mod outside {
    /// The four bits below are for the sides of the view volume.
    pub const NEAR: u32 = 1 << 4;
    pub const FAR: u32 = 1 << 5;
    pub const FIRST_CLIP_DISTANCE: u32 = 8;
    pub const FIRST_CULL_DISTANCE: u32 = 16;
    /// Outside the guard band, or without a place on the screen.
    pub const UNPLACED: u32 = 1 << 31;
    pub const REJECTS: u32 = !UNPLACED;
    pub const NEEDS_CLIPPING: u32 = UNPLACED | NEAR | FAR | 0xff << FIRST_CLIP_DISTANCE;
}

/// What assembling primitives needs of a vertex, and drawing them does not.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Placement {
    /// In subpixels.
    pub x: i32,
    pub y: i32,
    pub outside: u32,
    pub point_size: f32,
    pub clip: [f32; 4],
}

const _: () = assert!(size_of::<Placement>() == 32);

/// A viewport's transform, with x and y in subpixels.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Transform {
    pub scale: [f32; 3],
    pub offset: [f32; 3],
}

impl Transform {
    /// The screen words of a vertex. It computes exactly what the routines do, so that clipping makes no cracks.
    pub fn project(&self, clip: [f32; 4]) -> [f32; 4] {
        let reciprocal = 1.0 / clip[3];
        let [x, y, z] = std::array::from_fn(|axis| clip[axis] * reciprocal * self.scale[axis] + self.offset[axis]);
        [x.round_ties_even() / SUBPIXELS, y.round_ties_even() / SUBPIXELS, z, reciprocal]
    }
}

/// A binding, as the routine reads it.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct VertexBuffer {
    pub address: u64,
    pub size: u64,
    pub stride: u32,
}

/// The arguments of all these routines.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct StageArguments {
    pub bindings: u64,
    /// A `VertexBuffer` for each binding, up to the last that an attribute reads.
    pub vertex_buffers: u64,
    /// Rows of words, one word for each invocation or primitive, whose meaning each routine gives.
    pub rows: [u64; 3],
    pub input: u64,
    pub patches: u64,
    /// Both have room for `count` rounded up to whole routines' lanes.
    pub output: u64,
    pub placements: u64,
    pub count: u32,
    pub view: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub transform: Transform,
}
