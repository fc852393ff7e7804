//! Image instructions, with every decision that the descriptors' parameters make already made.

mod address;
mod blocks;
mod cube;
mod filter;
mod level;
mod residency;
mod sample;
pub mod shared;
mod ycbcr;

use super::texel::{self, Texel};
use crate::format::{FormatRef, Kind};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Int, Ptr, Stability, Value};
use crate::resource::descriptor::ImageDescriptor;
use crate::resource::{ImageParams, SamplerParams, Source, ViewKind};
use crate::spirv::{Dimension, ImageAccess, ImageOperation};
use level::Level;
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
        let (mut level, mut inside) =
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
        let format = level.format;
        let stability =
            if instruction.operation == ImageOperation::Fetch { Stability::ReadOnly } else { Stability::Mutable };
        // An empty texel buffer has not even the first texel, which refused lanes read.
        let base = if self.params.kind == ViewKind::Buffer {
            self.count().eq(0).select(Ptr::zeros(), level.texels.base)
        } else {
            level.texels.base
        };
        level.texels = base.memory(stability).probing();
        let offset = level.offset_of(position) + level.sample_pitch * sample;
        let is_writable = level.blocks.is_none();
        match instruction.operation {
            ImageOperation::Write if is_writable && format.bytes.is_power_of_two() => {
                let words: Vec<Value> =
                    texel::pack(format, std::array::from_fn(|at| access.extra[at])).iter().map(|word| word.0).collect();
                offset.reach(level.texels, access.mask & inside, 0, |memory, offset, mask| {
                    memory.store(offset, format.bytes, &words, mask);
                    Vec::new()
                });
                null()
            }
            ImageOperation::Address if is_writable && format.bytes >= 4 => {
                let (start, offset) = offset.keep(inside).split(base);
                vec![start.low.0, start.high.0, Int::from(1u32 << 31).0, inside.select(offset, u32::MAX.into()).0]
            }
            ImageOperation::Write | ImageOperation::Address => null(),
            _ => {
                let words = match level.blocks {
                    Some(_) => level.load(&[position.map(|at| inside.keep(at))]),
                    None => level.load_at(offset.keep(inside)),
                };
                let words: Vec<Int> = words.into_iter().map(|word| inside.keep(Int(word))).collect();
                self.swizzle(texel::unpack(format, &words)).into()
            }
        }
    }
}
