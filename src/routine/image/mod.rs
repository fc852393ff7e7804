//! Image instructions, with every decision that the descriptors' parameters make already made.
//!
//! `single` has the instructions that name one texel. Sampling goes from `sample` (which levels) through `address`
//! (which texels) and `level` or `rows` (loading them) to `filter` (mixing them), or to `halves` for both.

mod address;
mod blocks;
mod cube;
mod filter;
mod footprint;
mod halves;
mod level;
mod locate;
mod point;
mod residency;
mod rows;
mod sample;
pub mod shared;
mod single;
mod ycbcr;

use super::texel::{self, Texel};
use crate::abi::descriptor::ImageDescriptor;
use crate::format::{FormatRef, Kind};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Ptr, Stability, Value};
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
        let level = if self.params.mips { self.level(exists.keep(number), false) } else { self.first_level() };
        (level, exists)
    }

    fn first_level(&self) -> Level {
        self.level(0.into(), false)
    }

    fn view_min_lod(&self) -> Float {
        self.image.field(offset_of!(ImageDescriptor, min_lod))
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
            ImageOperation::Size => self.size(access),
            _ => self.access_texel(access),
        }
    }

    fn size(&self, access: &ImageAccess) -> Vec<Value> {
        let (level, _) = self.named_level(Int(access.lod));
        let [width, height, slices] = level.size;
        let second = if access.instruction.axes() == 1 { slices } else { height };
        let third = if access.instruction.dimension == Dimension::Cube { slices / cube::FACES } else { slices };
        vec![width.0, second.0, third.0, Int::from(0).0]
    }
}
