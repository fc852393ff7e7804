//! The bytes of descriptors. Sets, push descriptors and descriptor buffers all hold these, and routines read them.
//! All zeros is a null descriptor.

use super::Span;
use ash::vk::DescriptorType;
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BufferDescriptor {
    pub address: u64,
    pub size: u32,
    pub stride: u32,
}

impl From<Span> for BufferDescriptor {
    fn from(span: Span) -> BufferDescriptor {
        BufferDescriptor { address: span.address(), size: span.len().try_into().unwrap_or(u32::MAX), stride: 0 }
    }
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
    pub unused: u32,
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

/// One mip level of a view, or one plane of a multi-planar view.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Level {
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

/// The high words of a `Level`'s fields. Only routines for large views read them.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LevelHigh {
    pub offset: u32,
    pub slice_pitch: u32,
    pub sample_pitch: u32,
    unused: u32,
}

pub const MAX_LEVELS: usize = 16;

/// What an image descriptor points to. It belongs to the view.
#[derive(Default)]
#[repr(C)]
pub struct Levels {
    pub planes: [u64; 4],
    pub levels: [Level; MAX_LEVELS],
    pub high: [LevelHigh; MAX_LEVELS],
}

impl Levels {
    /// Describes a surface of `size` texels that starts `offset` bytes into its plane.
    #[inline]
    pub fn set(&mut self, number: usize, surface: &super::Surface, [width, height]: [u32; 2], offset: u64) {
        self.levels[number] = Level {
            offset: offset as u32,
            row_pitch: surface.row_pitch as u32,
            width,
            height,
            depth: surface.extent[2],
            slice_pitch: surface.slice_pitch as u32,
            sample_pitch: surface.sample_pitch as u32,
            first_slice: surface.origin[2],
        };
        let high = |bytes: u64| (bytes >> 32) as u32;
        self.high[number] = LevelHigh {
            offset: high(offset),
            slice_pitch: high(surface.slice_pitch),
            sample_pitch: high(surface.sample_pitch),
            unused: 0,
        };
    }
}

/// Whether a routine needs more than signed 32-bit offsets for so many bytes.
pub fn is_large(bytes: u64) -> bool {
    bytes > 1 << 31
}

/// Where the sampler is in a combined descriptor.
pub const COMBINED_SAMPLER_OFFSET: u32 = size_of::<ImageDescriptor>() as u32;
pub const MAX_DESCRIPTOR_SIZE: usize = 64;

/// The bytes that one array element takes.
pub fn size_of_type(kind: DescriptorType) -> u32 {
    let bytes = match kind {
        DescriptorType::INLINE_UNIFORM_BLOCK => 1,
        DescriptorType::SAMPLER => size_of::<SamplerDescriptor>(),
        DescriptorType::COMBINED_IMAGE_SAMPLER | DescriptorType::MUTABLE_EXT => MAX_DESCRIPTOR_SIZE,
        DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER => size_of::<BufferDescriptor>(),
        _ if is_dynamic(kind) => size_of::<BufferDescriptor>(),
        _ => size_of::<ImageDescriptor>(),
    };
    bytes as u32
}

pub fn is_dynamic(kind: DescriptorType) -> bool {
    matches!(kind, DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC)
}
