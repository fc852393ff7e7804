//! Images and their layout, which is a pure function of the create info.
//!
//! Planes follow each other, and in a plane its mip levels do.

use super::{Span, SparseRange, Surface, Tiling};
use crate::abi::descriptor::{Levels, MAX_LEVELS};
use crate::format::{FormatRef, Kind};
use crate::name::Name;
use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

/// Direct3D 12 programs pack textures of up to this size side by side, and count on their taking no more than their texels.
const TIGHTLY_PACKED_BYTES: u64 = 64 << 10;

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
        let reduce = |size: u32| size.checked_shr(level).unwrap_or(0).max(1);
        [reduce(self.extent[0]), reduce(self.extent[1]), reduce(self.extent[2])]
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
    #[inline(always)]
    pub fn shape(&self, plane: usize, level: u32) -> Surface {
        let (format, shifts) = self.format.plane(plane);
        let texels = self.level_extent(level);
        let in_elements = |texels: u32, size: u32| if size == 1 { texels } else { texels.div_ceil(size) };
        let width = in_elements(texels[0], format.block[0] << shifts[0]);
        let height = in_elements(texels[1], format.block[1] << shifts[1]);
        let mut row_pitch = (u64::from(width) * u64::from(format.bytes)).next_multiple_of(4);
        // Rows a multiple of 1 KiB apart would compete for a few sets of the cache.
        let is_small = height <= 8 || row_pitch * u64::from(height) <= TIGHTLY_PACKED_BYTES;
        if !self.linear && !format.is_compressed() && row_pitch % 1024 == 0 && !is_small {
            row_pitch += 64;
        }
        let extent = [width, height, texels[2] * self.layers];
        let rows = Surface::in_rows(format, extent, self.samples, row_pitch, height.into());
        match self.tiling() {
            Tiling::Rows => rows,
            tiling => Surface::in_tiles(format, extent, self.samples, tiling).unwrap_or(rows),
        }
    }

    /// Filtering loads two texels at a time, even from a row of one. So the last row of a plane has room for two.
    fn room_after(&self, last: &Surface) -> u64 {
        let has_texel_views = self.flags.contains(vk::ImageCreateFlags::BLOCK_TEXEL_VIEW_COMPATIBLE);
        let loads_pairs = last.tiling == Tiling::Rows && (has_texel_views || !self.format.is_compressed());
        if loads_pairs { (2 * u64::from(last.format.bytes)).saturating_sub(last.row_pitch) } else { 0 }
    }

    /// Where each level of a plane starts, and where the last ends.
    fn level_offsets(&self, plane: usize) -> impl Iterator<Item = u64> {
        const CACHE_LINE: u64 = 64;
        // A compressed image takes its blocks and no more.
        let alignment = if self.format.is_compressed() { 1 } else { CACHE_LINE };
        let ends = (0..self.levels).scan(0u64, move |end, level| {
            let shape = self.shape(plane, level);
            let bytes = shape.bytes() + if level + 1 == self.levels { self.room_after(&shape) } else { 0 };
            *end = end.saturating_add((bytes + alignment - 1) & !(alignment - 1));
            Some(*end)
        });
        std::iter::once(0).chain(ends)
    }

    /// Where a level starts in its plane.
    pub fn level_offset(&self, plane: usize, level: u32) -> u64 {
        self.level_offsets(plane).take(level as usize + 1).last().unwrap_or(0)
    }

    pub fn plane_size(&self, plane: usize) -> u64 {
        self.level_offset(plane, self.levels)
    }

    /// Where a plane starts in the memory that it is bound to.
    pub fn plane_offset(&self, plane: usize) -> u64 {
        if self.is_disjoint() { 0 } else { (0..plane).map(|plane| self.plane_size(plane)).sum() }
    }

    /// The first plane that an aspect names.
    pub fn plane_of(&self, aspect: vk::ImageAspectFlags) -> usize {
        self.format.planes_of(aspect).next().unwrap_or(0)
    }

    pub fn subresource_layout(&self, subresource: &vk::ImageSubresource) -> vk::SubresourceLayout {
        let plane = self.plane_of(subresource.aspect_mask);
        let shape = self.shape(plane, subresource.mip_level);
        let level_start = self.plane_offset(plane) + self.level_offset(plane, subresource.mip_level);
        vk::SubresourceLayout {
            offset: level_start + shape.offset([0, 0, subresource.array_layer], 0),
            size: shape.bytes() / u64::from(self.layers),
            row_pitch: shape.row_pitch,
            array_pitch: shape.slice_pitch,
            depth_pitch: shape.slice_pitch,
        }
    }

    pub fn size(&self) -> u64 {
        (0..self.format.plane_count()).map(|plane| self.plane_size(plane)).sum()
    }
}

pub struct Image {
    pub name: Name,
    pub info: ImageInfo,
    /// For each plane in turn, `ImageInfo::level_offsets`.
    level_offsets: SmallVec<[u64; MAX_LEVELS]>,
    planes: [OnceLock<Span>; 3],
    pub sparse: Option<Arc<SparseRange>>,
    /// What its descriptors in heaps point to.
    kept_levels: Mutex<FxHashSet<Box<Levels>>>,
}

impl Image {
    pub fn new(info: ImageInfo) -> Result<Image, vk::Result> {
        let mut level_offsets = SmallVec::new();
        for plane in 0..info.format.plane_count() {
            level_offsets.extend(info.level_offsets(plane));
        }
        let mut image = Image {
            name: Name::default(),
            info,
            level_offsets,
            planes: Default::default(),
            sparse: None,
            kept_levels: Mutex::default(),
        };
        image.sparse = super::memory::reserve_resource("an image", image.size(), info.is_sparse())?;
        if let Some(range) = &image.sparse {
            // SAFETY: the image holds the range, and the application keeps an image while commands use it.
            image.bind(None, unsafe { range.bytes().detach() });
        }
        Ok(image)
    }

    /// The level after the last stands for the plane's end.
    fn level_offset(&self, plane: usize, level: u32) -> u64 {
        self.level_offsets[plane * (self.info.levels as usize + 1) + level.min(self.info.levels) as usize]
    }

    pub fn plane_size(&self, plane: usize) -> u64 {
        self.level_offset(plane, self.info.levels)
    }

    pub fn size(&self) -> u64 {
        (0..self.info.format.plane_count()).map(|plane| self.plane_size(plane)).fold(0, u64::saturating_add)
    }

    /// The address of levels with these contents, which is good until the image is destroyed.
    pub(super) fn keep_levels(&self, levels: Box<Levels>) -> u64 {
        let mut kept = self.kept_levels.lock();
        if let Some(same) = kept.get(&levels) {
            return crate::abi::address_of(&**same);
        }
        let address = crate::abi::address_of(&*levels);
        kept.insert(levels);
        address
    }

    /// Binds one plane, or all of them.
    pub fn bind(&self, only: Option<usize>, memory: Span) {
        for plane in (0..self.info.format.plane_count()).filter(|&plane| only.is_none_or(|only| only == plane)) {
            _ = self.planes[plane].set(memory.slice(self.info.plane_offset(plane), self.plane_size(plane)));
        }
    }

    /// It has no texels unless enough memory is bound.
    #[inline]
    pub fn surface(&self, plane: usize, level: u32) -> Surface {
        let shape = self.info.shape(plane, level);
        let memory = self.planes[plane].get().copied().unwrap_or_default();
        let offset = if plane < self.info.format.plane_count() { self.level_offset(plane, level) } else { 0 };
        let span = memory.slice(offset, shape.bytes());
        Surface { span, extent: if span.len() as u64 == shape.bytes() { shape.extent } else { [0; 3] }, ..shape }
    }
}
