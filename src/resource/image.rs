//! Images and their layout, which is a pure function of the create info.
//!
//! Planes follow each other, and in a plane its mip levels do.

use super::{Span, SparseRange, Surface, Tiling};
use crate::format::{FormatRef, Kind};
use crate::name::Name;
use ash::vk;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy)]
pub struct ImageInfo {
    pub kind: vk::ImageType,
    pub format: FormatRef,
    pub extent: [u32; 3],
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
    pub linear: bool,
    pub flags: vk::ImageCreateFlags,
}

impl ImageInfo {
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    pub fn is_sparse(&self) -> bool {
        self.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING)
    }

    pub fn tiling(&self) -> Tiling {
        let has_tiles = self.flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY) && self.format.fits_sparse_blocks();
        if has_tiles { Tiling::sparse(self.kind) } else { Tiling::Rows }
    }

    pub fn is_disjoint(&self) -> bool {
        self.flags.contains(vk::ImageCreateFlags::DISJOINT) && matches!(self.format.kind, Kind::Planar { .. })
    }

    /// A level's shape, without memory.
    pub fn shape(&self, plane: usize, level: u32) -> Surface {
        let ((format, shifts), texels) = (self.format.plane(plane), self.level_extent(level));
        let [width, height] = [0, 1].map(|axis| texels[axis].div_ceil(format.block[axis] << shifts[axis]));
        let mut row_pitch = (u64::from(width) * u64::from(format.bytes)).next_multiple_of(4);
        // Rows a multiple of 1 KiB apart would compete for a few sets of the cache.
        if !self.linear && row_pitch % 1024 == 0 && height > 8 {
            row_pitch += 64;
        }
        let extent = [width, height, texels[2] * self.layers];
        Surface::in_tiles(format, extent, self.samples, self.tiling())
            .unwrap_or_else(|| Surface::in_rows(format, extent, self.samples, row_pitch, height.into()))
    }

    /// Where a level starts in its plane.
    pub fn level_offset(&self, plane: usize, level: u32) -> u64 {
        (0..level).map(|level| self.shape(plane, level).bytes().next_multiple_of(64)).sum()
    }

    pub fn plane_size(&self, plane: usize) -> u64 {
        self.level_offset(plane, self.levels)
    }

    /// Where a plane starts in the memory that it is bound to.
    pub fn plane_offset(&self, plane: usize) -> u64 {
        if self.is_disjoint() { 0 } else { (0..plane).map(|plane| self.plane_size(plane)).sum() }
    }

    pub fn size(&self) -> u64 {
        (0..self.format.plane_count()).map(|plane| self.plane_size(plane)).sum()
    }
}

pub struct Image {
    pub name: Name,
    pub info: ImageInfo,
    planes: [OnceLock<Span>; 3],
    pub sparse: Option<Arc<SparseRange>>,
}

impl Image {
    pub fn new(info: ImageInfo) -> Result<Image, vk::Result> {
        if info.size() > super::MAX_ALLOCATION {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let sparse = info.is_sparse().then(|| SparseRange::new(info.size()).map(Arc::new)).transpose()?;
        let image = Image { name: Name::default(), info, planes: Default::default(), sparse };
        image.sparse.as_ref().inspect(|range| image.bind(None, range.span));
        Ok(image)
    }

    /// Binds one plane, or all of them.
    pub fn bind(&self, only: Option<usize>, memory: Span) {
        for plane in (0..self.info.format.plane_count()).filter(|&plane| only.is_none_or(|only| only == plane)) {
            _ = self.planes[plane].set(memory.slice(self.info.plane_offset(plane), self.info.plane_size(plane)));
        }
    }

    /// It has no texels unless enough memory is bound.
    pub fn surface(&self, plane: usize, level: u32) -> Surface {
        let shape = self.info.shape(plane, level);
        let memory = self.planes[plane].get().copied().unwrap_or_default();
        let span = memory.slice(self.info.level_offset(plane, level), shape.bytes());
        Surface { span, extent: if span.len() as u64 == shape.bytes() { shape.extent } else { [0; 3] }, ..shape }
    }
}
