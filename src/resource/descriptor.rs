//! Filling in the structures of `abi::descriptor`, and the room that each type of descriptor takes.

use super::{ImageParams, MemoryAccess, Span, ViewKind, access};
use crate::abi::descriptor::{BufferDescriptor, ImageDescriptor, LevelEntry, LevelHigh, Levels, SamplerDescriptor};
use ash::vk::DescriptorType;

impl From<Span> for BufferDescriptor {
    fn from(span: Span) -> BufferDescriptor {
        BufferDescriptor { address: span.address(), size: span.len().try_into().unwrap_or(u32::MAX), stride: 0 }
    }
}

impl ImageDescriptor {
    /// To the texels that it reaches. Nothing, if it is null.
    pub fn access(&self, writes: bool) -> Option<MemoryAccess> {
        let params = ImageParams::unpack(self.params)?;
        Some(match params.kind {
            ViewKind::Buffer => {
                MemoryAccess::at(self.address, u64::from(self.count) * u64::from(params.format.bytes), writes)
            }
            _ => access::through_view(self.tag, writes),
        })
    }
}

impl Levels {
    /// Describes a surface of `size` texels that starts `offset` bytes into its plane.
    #[inline]
    pub fn set(&mut self, number: usize, surface: &super::Surface, [width, height]: [u32; 2], offset: u64) {
        self.levels[number] = LevelEntry {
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

pub const MAX_DESCRIPTOR_SIZE: usize = 64;

/// The bytes that one array element takes.
pub fn size_of_type(kind: DescriptorType) -> u32 {
    let bytes = match kind {
        DescriptorType::INLINE_UNIFORM_BLOCK => 1,
        DescriptorType::SAMPLER => size_of::<SamplerDescriptor>(),
        DescriptorType::COMBINED_IMAGE_SAMPLER | DescriptorType::MUTABLE_EXT => MAX_DESCRIPTOR_SIZE,
        DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER => size_of::<BufferDescriptor>(),
        // Its size is zero, so nothing can be reached through it as a buffer.
        DescriptorType::ACCELERATION_STRUCTURE_KHR => size_of::<BufferDescriptor>(),
        _ if is_dynamic(kind) => size_of::<BufferDescriptor>(),
        _ => size_of::<ImageDescriptor>(),
    };
    bytes as u32
}

pub fn is_dynamic(kind: DescriptorType) -> bool {
    matches!(kind, DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC)
}
