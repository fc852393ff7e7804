//! Where the texels of one mip level are.
//!
//! They lie in plain rows: by slices, in a slice by samples, and in a sample by rows. A level with sparse residency is
//! cut into tiles of one sparse block each, which follow each other by rows and have plain rows inside.

use super::{SPARSE_BLOCK, Span, huge_pages};
use crate::format::FormatRef;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, strum::VariantArray)]
pub enum Tiling {
    #[default]
    Rows,
    Tiles2D,
    Tiles3D,
}

impl Tiling {
    /// Of an image with sparse residency.
    pub fn sparse(kind: ash::vk::ImageType) -> Tiling {
        if kind == ash::vk::ImageType::TYPE_3D { Tiling::Tiles3D } else { Tiling::Tiles2D }
    }

    /// The logarithms of a tile's extent, which is Vulkan's standard block shape, continued for texels of 32 bytes. Texels
    /// of three channels take the shape of those with four, and leave a quarter of each sample's part of a tile unused.
    pub fn shifts(self, texel_bytes: u32, samples: u32) -> Option<[u32; 3]> {
        let size = texel_bytes.next_power_of_two().ilog2();
        let samples = samples.ilog2();
        match self {
            Tiling::Rows => None,
            Tiling::Tiles2D => Some([8 - size / 2 - samples.div_ceil(2), 8 - size.div_ceil(2) - samples / 2, 0]),
            Tiling::Tiles3D => Some([6 - size.div_ceil(3), 5 - size / 3, 5 - (size + 1) / 3]),
        }
    }
}

/// One mip level of one plane, or a stretch of a buffer that is read like one.
#[derive(Clone, Copy)]
pub struct Surface {
    pub span: Span,
    pub format: FormatRef,
    /// In blocks of the format. The third is the number of slices or layers.
    pub extent: [u32; 3],
    pub samples: u32,
    /// If there are tiles, this and `slice_pitch` lead from tile to tile.
    pub row_pitch: u64,
    pub sample_pitch: u64,
    pub slice_pitch: u64,
    pub tiling: Tiling,
    /// Where in the first tile the surface starts.
    pub origin: [u32; 3],
}

impl Surface {
    #[inline]
    pub fn in_rows(format: FormatRef, extent: [u32; 3], samples: u32, row_pitch: u64, rows: u64) -> Surface {
        let sample_pitch = row_pitch * rows;
        let span = Span::default();
        let tiling = Tiling::Rows;
        let slice_pitch = sample_pitch * u64::from(samples);
        Surface { span, format, extent, samples, row_pitch, sample_pitch, slice_pitch, tiling, origin: [0; 3] }
    }

    /// Nothing, if the tiling has no tiles.
    pub fn in_tiles(format: FormatRef, extent: [u32; 3], samples: u32, tiling: Tiling) -> Option<Surface> {
        let shifts = tiling.shifts(format.bytes, samples)?;
        let [columns, rows] = [0, 1].map(|axis| u64::from(extent[axis].div_ceil(1 << shifts[axis])));
        let grid = Surface::in_rows(format, extent, 1, columns * SPARSE_BLOCK, rows);
        Some(Surface { samples, sample_pitch: SPARSE_BLOCK / u64::from(samples), tiling, ..grid })
    }

    fn shifts(&self) -> Option<[u32; 3]> {
        if self.tiling == Tiling::Rows { None } else { self.tiling.shifts(self.format.bytes, self.samples) }
    }

    /// Of a texel in plain rows, or of the tile that holds it.
    #[inline]
    pub fn offset(&self, at: [u32; 3], sample: u32) -> u64 {
        let ([x, y, slice], step) = match self.shifts() {
            Some(shifts) => (std::array::from_fn(|axis| (self.origin[axis] + at[axis]) >> shifts[axis]), SPARSE_BLOCK),
            None => (at, self.format.bytes.into()),
        };
        u64::from(slice) * self.slice_pitch
            + u64::from(sample) * self.sample_pitch
            + u64::from(y) * self.row_pitch
            + u64::from(x) * step
    }

    /// Of a surface in plain rows.
    pub fn row(&self, start: [u32; 3], sample: u32, blocks: u32) -> Span {
        debug_assert_eq!(self.tiling, Tiling::Rows);
        self.span.slice(self.offset(start, sample), u64::from(blocks) * u64::from(self.format.bytes))
    }

    pub fn row_bytes(&self) -> u64 {
        u64::from(self.extent[0]) * u64::from(self.format.bytes)
    }

    /// Of all its texels, without what lies between them.
    pub fn texel_bytes(&self) -> u64 {
        let [_, height, slices] = self.extent.map(u64::from);
        self.row_bytes() * height * u64::from(self.samples) * slices
    }

    /// All the texels of a surface in plain rows, if nothing lies between them.
    pub fn without_gaps(&self) -> Option<Span> {
        let [_, height, slices] = self.extent;
        let mut length = self.row_bytes();
        for (count, pitch) in [(height, self.row_pitch), (self.samples, self.sample_pitch), (slices, self.slice_pitch)]
        {
            if count > 1 && pitch != length {
                return None;
            }
            length *= u64::from(count);
        }
        Some(self.span.slice(0, length))
    }

    /// The bytes that hold all its texels, with whatever lies between them.
    pub fn first_to_last_texel(&self) -> Span {
        if self.tiling != Tiling::Rows {
            return self.span;
        }
        let last = self.offset(self.extent.map(|size| size.saturating_sub(1)), self.samples.saturating_sub(1));
        self.span.slice(0, last + u64::from(self.format.bytes))
    }

    /// Says that all the texels are about to be written. That earns huge pages if they fill most of their memory.
    pub fn expect_use(&self) {
        if self.tiling == Tiling::Rows && self.texel_bytes() >= self.bytes() / 4 * 3 {
            huge_pages::expect_use(self.span.slice(0, self.bytes()));
        }
    }

    /// The part of a box that lies inside.
    #[inline]
    pub fn part(self, start: [u32; 3], extent: [u32; 3]) -> Surface {
        let extent = std::array::from_fn(|axis| extent[axis].min(self.extent[axis].saturating_sub(start[axis])));
        let start = std::array::from_fn(|axis| start[axis].min(self.extent[axis]));
        let in_tile =
            |shifts: [u32; 3]| std::array::from_fn(|axis| (self.origin[axis] + start[axis]) % (1 << shifts[axis]));
        let origin = self.shifts().map_or([0; 3], in_tile);
        Surface { span: self.span.from(self.offset(start, 0)), extent, origin, ..self }
    }

    pub fn slices(self, first: u32, count: u32) -> Surface {
        self.part([0, 0, first], [u32::MAX, u32::MAX, count])
    }

    /// Visits surfaces in plain rows that together are this one, each with its place in this one.
    pub fn for_each_piece(self, mut visit: impl FnMut([u32; 3], Surface)) {
        let Some(shifts) = self.shifts() else { return visit([0; 3], self) };
        let sizes = shifts.map(|shift| 1u32 << shift);
        let starts = |axis: usize| {
            let later = (sizes[axis] - self.origin[axis]..self.extent[axis]).step_by(sizes[axis] as usize);
            (0..self.extent[axis].min(1)).chain(later)
        };
        let row_pitch = (sizes[0] * self.format.bytes).into();
        let mut tile = Surface::in_rows(self.format, sizes, self.samples, row_pitch, sizes[1].into());
        if self.samples > 1 {
            tile.sample_pitch = self.sample_pitch;
        }
        for start in starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z]))) {
            let Surface { span, origin, extent, .. } = self.part(start, sizes);
            visit(start, Surface { span, ..tile }.part(origin, extent));
        }
    }

    /// The bytes of the tiles that it touches, for each row of them.
    pub fn tile_rows(self) -> impl Iterator<Item = Span> {
        let shifts = self.shifts().unwrap_or_default();
        let [columns, rows, slices] =
            std::array::from_fn(|axis| u64::from((self.origin[axis] + self.extent[axis]).div_ceil(1 << shifts[axis])));
        (0..rows * slices).map(move |row| {
            self.span.slice(row / rows * self.slice_pitch + row % rows * self.row_pitch, columns * SPARSE_BLOCK)
        })
    }

    #[inline]
    pub fn bytes(&self) -> u64 {
        let slices = self.shifts().map_or(self.extent[2], |shifts| self.extent[2].div_ceil(1 << shifts[2]));
        self.slice_pitch * u64::from(slices)
    }
}
