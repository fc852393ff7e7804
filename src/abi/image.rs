//! What the routines that sample an image outside any shader read.

use super::descriptor::{ImageDescriptor, SamplerDescriptor};

#[repr(C)]
pub struct SharedArguments {
    pub image: u64,
    pub sampler: u64,
    pub rows: u64,
    pub row_bytes: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlitArguments {
    pub image: ImageDescriptor,
    pub sampler: SamplerDescriptor,
    pub row: u64,
    pub width: u32,
    /// Where in the source the row's left edge is, in texels, and how far along x each texel of the row leads.
    pub start: [f32; 3],
    pub step: f32,
}
