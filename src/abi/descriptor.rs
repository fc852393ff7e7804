//! The bytes of descriptors. Sets, push descriptors and descriptor buffers all hold these, and routines read them.
//! All zeros is a null descriptor.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BufferDescriptor {
    pub address: u64,
    pub size: u32,
    pub stride: u32,
}

/// Where it shares its place with a `BufferDescriptor`, reading one as the other finds a null descriptor: its size
/// lies over a buffer's, and is zero.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The address of `Levels`, or of the first element of a texel buffer.
    pub address: u64,
    pub no_size: u32,
    /// Mip levels, or the elements of a texel buffer.
    pub count: u32,
    /// Packed `ImageParams`.
    pub params: u64,
    pub min_lod: f32,
    /// Not for routines. It tells the queue which view this is, unless the sanitizer has put its stamp here.
    pub tag: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SamplerDescriptor {
    /// Packed `SamplerParams`.
    pub params: u32,
    pub bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub border: [u32; 4],
}

/// Where the sampler is in a combined descriptor.
pub const COMBINED_SAMPLER_OFFSET: u32 = size_of::<ImageDescriptor>() as u32;

/// One mip level of a view, or one plane of a multi-planar view.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct LevelEntry {
    /// From the start of the plane.
    pub offset: u32,
    pub row_pitch: u32,
    pub width: u32,
    pub height: u32,
    /// Or the number of layers.
    pub depth: u32,
    pub slice_pitch: u32,
    pub sample_pitch: u32,
    /// Which slice of its tile the first is.
    pub first_slice: u32,
}

/// The high words of a `LevelEntry`'s fields. Only routines for large views read them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct LevelHigh {
    pub offset: u32,
    pub slice_pitch: u32,
    pub sample_pitch: u32,
    pub unused: u32,
}

pub const MAX_LEVELS: usize = 16;

/// What an image descriptor points to. It belongs to the view, or without one to the image.
#[derive(Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Levels {
    pub planes: [u64; 4],
    pub levels: [LevelEntry; MAX_LEVELS],
    pub high: [LevelHigh; MAX_LEVELS],
}
