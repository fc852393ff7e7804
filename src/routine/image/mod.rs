//! Image instructions, with every decision that the descriptors' parameters make already made.

mod address;
mod cube;
mod filter;
mod residency;
mod sample;
pub mod shared;
mod ycbcr;

use super::texel::{self, Texel};
use crate::format::{FormatRef, Kind};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Int, Ptr, Stability, Value, Word};
use crate::resource::descriptor::{self, ImageDescriptor, Levels};
use crate::resource::{ImageParams, SPARSE_BLOCK, SamplerParams, Source, ViewKind};
use crate::spirv::{Dimension, ImageAccess, ImageOperation};
use std::mem::offset_of;

/// An image and a sampler whose parameters are known.
#[derive(Clone, Copy)]
pub struct Texture {
    image: Memory,
    sampler: Memory,
    params: ImageParams,
    sampling: SamplerParams,
    /// Of what the image's descriptor points to.
    stability: Stability,
    /// While residency is tested: the format that the texels really have.
    stands_for: Option<FormatRef>,
}

/// One mip level or plane. It may differ by lane.
#[derive(Clone, Copy)]
struct Level {
    format: FormatRef,
    texels: Memory,
    offset: Int,
    size: [Int; 3],
    row_pitch: Int,
    slice_pitch: Int,
    sample_pitch: Int,
    first_slice: Int,
    texel_bytes: u32,
    /// The logarithms of a tile's extent, if there are tiles.
    shifts: Option<[u32; 3]>,
    tests_residency: bool,
}

/// What every instruction gives on a null descriptor.
pub fn null() -> Vec<Value> {
    vec![Int::from(0).0; 4]
}

impl Texture {
    /// From the addresses of the two descriptors and their packed parameters. An instruction without a sampler has 0.
    pub fn new((image, sampler): (Ptr, Ptr), params: u64, sampling: u32, stability: Stability) -> Option<Texture> {
        let (params, sampling) = (ImageParams::unpack(params)?, SamplerParams::unpack(sampling).unwrap_or_default());
        Some(Texture {
            image: image.constants(),
            sampler: sampler.constants(),
            params,
            sampling,
            stability,
            stands_for: None,
        })
    }

    /// Mip levels, or the elements of a texel buffer.
    fn count(&self) -> Int {
        self.image.field(offset_of!(ImageDescriptor, count))
    }

    fn is_planar(&self) -> bool {
        self.params.format.chroma().is_some()
    }

    /// `number` must be valid in every lane. `by_quad` says that it is the same in each group of four.
    fn level(&self, number: Int, by_quad: bool) -> Level {
        let (address, zero) = (self.image.pointer(offset_of!(ImageDescriptor, address)), Int::from(0));
        let plane = number.constant().filter(|_| self.is_planar()).unwrap_or(0) as usize;
        let format = self.params.format.sampled_plane(plane);
        let (texel_bytes, tests_residency) = (self.stands_for.unwrap_or(format).bytes, self.stands_for.is_some());
        let shifts = self.params.tiling.shifts(texel_bytes, self.params.samples);
        if self.params.kind == ViewKind::Buffer {
            let (texels, size) = (address.memory(Stability::ReadOnly), [self.count(), 1.into(), 1.into()]);
            return Level {
                format,
                texels,
                offset: zero,
                size,
                row_pitch: zero,
                slice_pitch: zero,
                sample_pitch: zero,
                first_slice: zero,
                texel_bytes,
                shifts,
                tests_residency,
            };
        }
        let (table, entry) = (address.memory(self.stability), number * size_of::<descriptor::Level>() as u32);
        let field = |offset: usize| {
            let (row, word) = ((offset_of!(Levels, levels) + offset / 16 * 16) as u32, offset % 16 / 4);
            match by_quad && !number.is_uniform() {
                true => table.load_quads::<Int>(entry, 0, row).quad_swizzle([word as u8; 4]),
                false => Int(Memory { base: address + row, ..table }.load(entry, 16)[word]),
            }
        };
        use descriptor::Level as Entry;
        Level {
            format,
            texels: table.pointer(offset_of!(Levels, planes) + 8 * plane).memory(Stability::ReadOnly),
            offset: if number == zero || self.is_planar() { zero } else { field(offset_of!(Entry, offset)) },
            size: [offset_of!(Entry, width), offset_of!(Entry, height), offset_of!(Entry, depth)].map(field),
            row_pitch: field(offset_of!(Entry, row_pitch)),
            slice_pitch: field(offset_of!(Entry, slice_pitch)),
            sample_pitch: field(offset_of!(Entry, sample_pitch)),
            first_slice: field(offset_of!(Entry, first_slice)),
            texel_bytes,
            shifts,
            tests_residency,
        }
    }

    /// The level that an instruction names, and whether it exists.
    fn named_level(&self, number: Int) -> (Level, Bool) {
        let exists = number.below(self.count()) | number.eq(0);
        (self.level(if self.params.mips { exists.keep(number) } else { 0.into() }, false), exists)
    }

    fn swizzle(&self, texel: Texel) -> Texel {
        let constant = |component| texel::absent(self.params.format, component);
        self.params.swizzle.map(|source| match source {
            Source::Zero => constant(0),
            Source::One => constant(3),
            component => texel[component as usize],
        })
    }

    pub fn access(&self, access: &ImageAccess) -> Vec<Value> {
        let instruction = access.instruction;
        let is_plain = matches!(
            self.params.format.sampled_plane(0).kind,
            Kind::Color | Kind::SharedExponent | Kind::DepthStencil { .. }
        );
        if (instruction.dimension == Dimension::Buffer) != (self.params.kind == ViewKind::Buffer) || !is_plain {
            return null();
        }
        let zero = Int::from(0).0;
        match instruction.operation {
            _ if instruction.residency => self.residency(access),
            ImageOperation::Sample | ImageOperation::Gather | ImageOperation::Lod => self.sample(access).into(),
            ImageOperation::Levels => vec![self.count().0, zero, zero, zero],
            ImageOperation::Samples => vec![Int::from(self.params.samples).0, zero, zero, zero],
            ImageOperation::Size => {
                let [width, height, depth] = self.named_level(Int(access.lod)).0.size;
                let second = if instruction.axes() == 1 { depth } else { height };
                vec![
                    width.0,
                    second.0,
                    (if instruction.dimension == Dimension::Cube { depth / 6 } else { depth }).0,
                    zero,
                ]
            }
            _ => self.access_texel(access),
        }
    }

    /// The instructions that name one texel by integer coordinates. Outside the image they read zeros and write nothing.
    fn access_texel(&self, access: &ImageAccess) -> Vec<Value> {
        let (instruction, zero, samples) = (access.instruction, Int::from(0), self.params.samples);
        let (number, sample) = if samples > 1 { (zero, Int(access.lod)) } else { (Int(access.lod), zero) };
        let (level, mut inside) =
            self.named_level(if instruction.operation == ImageOperation::Address { zero } else { number });
        if self.params.has_min_lod && instruction.operation == ImageOperation::Fetch {
            inside = inside & number.to_float().ge(self.view_min_lod().floor());
        }
        let [x, y, z] = std::array::from_fn(|axis| Int(access.coordinates[axis]) + access.offset[axis]);
        let position = match (instruction.axes(), instruction.arrayed) {
            (1, false) => [x, zero, zero],
            (1, true) => [x, zero, y],
            (2, false) => [x, y, zero],
            _ => [x, y, z],
        };
        let is_first = |at: Int| at == zero && self.params.kind == ViewKind::Image;
        let within =
            position.into_iter().zip(level.size).filter(|&(at, _)| !is_first(at)).map(|(at, size)| at.below(size));
        let inside = within.fold(inside & sample.below(samples), |all, within| all & within);
        let (offset, format) = (level.offset_of(position) + sample * level.sample_pitch, level.format);
        let stability =
            if instruction.operation == ImageOperation::Fetch { Stability::ReadOnly } else { Stability::Mutable };
        // An empty texel buffer has not even the first texel, which refused lanes read.
        let base = if self.params.kind == ViewKind::Buffer {
            self.count().eq(0).select(Ptr::zeros(), level.texels.base)
        } else {
            level.texels.base
        };
        let memory = base.memory(stability).probing();
        match instruction.operation {
            ImageOperation::Write if format.bytes.is_power_of_two() => {
                let words: Vec<Value> =
                    texel::pack(format, std::array::from_fn(|at| access.extra[at])).iter().map(|word| word.0).collect();
                memory.store(offset, format.bytes, &words, access.mask & inside);
                null()
            }
            ImageOperation::Address if format.bytes >= 4 => {
                let [low, high] = base.words();
                vec![low.0, high.0, Int::from(1u32 << 31).0, inside.select(offset, u32::MAX.into()).0]
            }
            ImageOperation::Write | ImageOperation::Address => null(),
            _ => {
                let words: Vec<Int> = Level { texels: memory, ..level }
                    .load(inside.keep(offset))
                    .into_iter()
                    .map(|word| inside.keep(word))
                    .collect();
                self.swizzle(texel::unpack(format, &words)).into()
            }
        }
    }
}

impl Level {
    fn offset_of(&self, [x, y, slice]: [Int; 3]) -> Int {
        let Some(shifts) = self.shifts else {
            return self.offset + slice * self.slice_pitch + y * self.row_pitch + x * self.texel_bytes;
        };
        let at = [x, y, slice + self.first_slice];
        let [column, row, slice] = std::array::from_fn(|axis| at[axis] >> shifts[axis]);
        let inside =
            (0..3).rev().fold(Int::from(0), |number, axis| (number << shifts[axis]) + at[axis] % (1 << shifts[axis]));
        self.offset
            + slice * self.slice_pitch
            + row * self.row_pitch
            + column * SPARSE_BLOCK as u32
            + inside * self.texel_bytes
    }

    fn load(&self, offset: Int) -> Vec<Int> {
        if self.tests_residency {
            Level::absence(self.texels.base, offset)
        } else {
            texel::load(self.texels, offset, self.format)
        }
    }
}
