//! One mip level of a view, and loading its texels.

use super::Texture;
use crate::abi::descriptor::{ImageDescriptor, LevelEntry, LevelHigh, Levels};
use crate::format::{FormatRef, Numeric};
use crate::ir::memory::Memory;
use crate::ir::{Int, Stability, Value, Word};
use crate::resource::{SPARSE_BLOCK, ViewKind};
use crate::routine::texel::{self, Offset};
use std::mem::offset_of;

/// The column, row and slice of a texel.
pub type Position = [Int; 3];

/// One mip level or plane. It may differ by lane.
#[derive(Clone, Copy)]
pub struct Level {
    /// Of a texel as it is loaded.
    pub format: FormatRef,
    /// The format that is stored, if it is compressed. Offsets and pitches then lead to blocks.
    pub blocks: Option<FormatRef>,
    pub texels: Memory,
    pub offset: Offset,
    /// In texels.
    pub size: [Int; 3],
    row_pitch: Offset,
    slice_pitch: Offset,
    pub sample_pitch: Offset,
    first_slice: Int,
    /// Of a stored texel or block.
    element_bytes: u32,
    /// How many texels it has along x and y.
    element_size: [u32; 2],
    /// The logarithms of a tile's extent, if there are tiles.
    shifts: Option<[u32; 3]>,
    pub tests_residency: bool,
}

impl Texture {
    /// `number` must be valid in every lane. `by_quad` says that it is the same in each group of four.
    pub(super) fn level(&self, number: Int, by_quad: bool) -> Level {
        let address = self.image.pointer(offset_of!(ImageDescriptor, address));
        let zero = Int::from(0);
        let plane = number.constant().filter(|_| self.is_planar()).unwrap_or(0) as usize;
        let format = self.params.format.sampled_plane(plane);
        let blocks = Some(self.params.format).filter(|format| format.is_compressed());
        let element = self.stands_for.or(blocks).unwrap_or(format);
        let element_bytes = element.bytes;
        let offset = |low: Int| Offset::new(low, self.params.is_large);
        let one_row = Level {
            format,
            blocks,
            texels: address.memory(Stability::ReadOnly),
            offset: offset(zero),
            size: [self.count(), 1.into(), 1.into()],
            row_pitch: offset(zero),
            slice_pitch: offset(zero),
            sample_pitch: offset(zero),
            first_slice: zero,
            element_bytes,
            element_size: element.block,
            shifts: self.params.tiling.shifts(element_bytes, self.params.samples),
            tests_residency: self.stands_for.is_some(),
        };
        if self.params.kind == ViewKind::Buffer {
            return one_row;
        }
        let table = address.memory(self.stability);
        let entry = LevelReader { table, number, by_quad, is_large: self.params.is_large };
        let starts_plane = number == zero || self.is_planar();
        Level {
            texels: table.pointer(offset_of!(Levels, planes) + size_of::<u64>() * plane).memory(Stability::ReadOnly),
            offset: if starts_plane {
                offset(zero)
            } else {
                entry.wide_field(offset_of!(LevelEntry, offset), offset_of!(LevelHigh, offset))
            },
            size: [offset_of!(LevelEntry, width), offset_of!(LevelEntry, height), offset_of!(LevelEntry, depth)]
                .map(|field| entry.field(field)),
            row_pitch: offset(entry.field(offset_of!(LevelEntry, row_pitch))),
            slice_pitch: entry.wide_field(offset_of!(LevelEntry, slice_pitch), offset_of!(LevelHigh, slice_pitch)),
            sample_pitch: entry.wide_field(offset_of!(LevelEntry, sample_pitch), offset_of!(LevelHigh, sample_pitch)),
            first_slice: entry.field(offset_of!(LevelEntry, first_slice)),
            ..one_row
        }
    }
}

/// Reads each lane's entry in a view's `Levels`.
struct LevelReader {
    table: Memory,
    number: Int,
    by_quad: bool,
    is_large: bool,
}

impl LevelReader {
    /// Of a `LevelEntry`. Four neighbouring fields share one load.
    fn field(&self, offset: usize) -> Int {
        let entry = self.number * size_of::<LevelEntry>() as u32;
        let row = (offset_of!(Levels, levels) + offset / 16 * 16) as u32;
        let word = offset % 16 / 4;
        if self.by_quad && !self.number.is_uniform() {
            self.table.load_quads::<Int>(entry, 0, row).quad_swizzle([word as u8; 4])
        } else {
            Int(Memory { base: self.table.base + row, ..self.table }.load(entry, 16)[word])
        }
    }

    /// A field of a `LevelEntry`, with its high word in a `LevelHigh`.
    fn wide_field(&self, low: usize, high: usize) -> Offset {
        let in_first_entry = (offset_of!(Levels, high) + high) as u32;
        let load_high = || self.table.word(self.number * size_of::<LevelHigh>() as u32 + in_first_entry);
        Offset { low: self.field(low), high: self.is_large.then(load_high) }
    }
}

impl Level {
    /// Whether a texel's neighbour in its row follows it in memory, at an offset of one word.
    pub fn has_plain_rows(&self) -> bool {
        self.shifts.is_none() && self.blocks.is_none() && self.offset.high.is_none()
    }

    /// Whether its texels are stored as four 16-bit floats, red first.
    pub fn has_four_halves(&self) -> bool {
        let is_half = |component: usize| {
            self.format.channels[component].is_some_and(|it| (it.shift, it.bits) == (16 * component as u32, 16))
        };
        self.format.numeric == Numeric::Sfloat && (0..4).all(is_half) && self.blocks.is_none() && !self.tests_residency
    }

    /// The position of the block that holds a texel, in blocks.
    pub fn block_of(&self, [x, y, slice]: Position) -> Position {
        let [width, height] = self.element_size;
        // No image has as many as 2^16 texels along an axis, and below that a rounded reciprocal gives exact quotients.
        let divide = |at: Int, by: u32| match by.is_power_of_two() {
            true => at / by,
            false => (at * (1u32 << 18).div_ceil(by)) >> 18,
        };
        [divide(x, width), divide(y, height), slice]
    }

    /// Of a texel, or of the block that holds it.
    pub fn offset_of(&self, position: Position) -> Offset {
        let [x, y, slice] = self.block_of(position);
        let bytes = |count: u32| Offset::new(count.into(), self.offset.high.is_some());
        let Some(shifts) = self.shifts else {
            return self.offset + self.slice_pitch * slice + self.row_pitch * y + bytes(self.element_bytes) * x;
        };
        let at = [x, y, slice + self.first_slice];
        let [column, row, slice] = std::array::from_fn(|axis| at[axis] >> shifts[axis]);
        let mut in_tile = Int::from(0);
        for axis in (0..3).rev() {
            in_tile = (in_tile << shifts[axis]) + at[axis] % (1 << shifts[axis]);
        }
        self.offset
            + self.slice_pitch * slice
            + self.row_pitch * row
            + bytes(SPARSE_BLOCK as u32) * column
            + bytes(self.element_bytes) * in_tile
    }

    /// The words of each of these texels, which lie inside.
    pub fn load(&self, positions: &[Position]) -> Vec<Value> {
        match self.blocks {
            Some(format) => self.decode(format, positions),
            None => positions.iter().flat_map(|&position| self.load_at(self.offset_of(position))).collect(),
        }
    }

    /// The words of a texel that is not compressed.
    pub fn load_at(&self, offset: Offset) -> Vec<Value> {
        offset.load(self.texels, self.format.words(), |memory, offset| match self.tests_residency {
            true => vec![memory.is_hole(offset).keep(Int::from(0xff)).0],
            false => texel::load(memory, offset, self.format).iter().map(|word| word.0).collect(),
        })
    }
}
