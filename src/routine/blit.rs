//! The routine for scaled and converting copies: it samples the source along one row of the target.

use super::image::Texture;
use super::{Key, arguments, texel};
use crate::abi::LANES;
use crate::abi::image::BlitArguments;
use crate::format::FormatRef;
use crate::ir::{self, Float, Int, Param, Ptr, Stability};
use crate::resource::{ImageParams, SamplerParams};
use crate::spirv::{Dimension, ImageAccess, ImageInstruction, ImageOperation};
use std::mem::offset_of;

#[derive(Hash)]
pub struct BlitKey {
    pub source: ImageParams,
    pub target: FormatRef,
    pub linear: bool,
    /// Whether it filters between slices too.
    pub scales_depth: bool,
}

impl Key for BlitKey {
    type Arguments = BlitArguments;
    const KIND: &'static str = "blit";

    fn emit(&self) {
        let addresses = [offset_of!(BlitArguments, image), offset_of!(BlitArguments, sampler)]
            .map(|at| Ptr::param(Param::Arguments) + at as u32);
        let sampling = SamplerParams {
            mag_linear: self.linear,
            min_linear: self.linear,
            unnormalized: true,
            ..Default::default()
        };
        let texture = Texture::new(addresses.into(), self.source.pack(), sampling.pack(), Stability::Constant);
        let [left, y, z] = [0, 4, 8].map(|at| arguments().field::<Float>(offset_of!(BlitArguments, start) + at));
        let (width, step): (Int, Float) =
            (arguments().field(offset_of!(BlitArguments, width)), arguments().field(offset_of!(BlitArguments, step)));
        ir::for_range(0.into(), (width + (LANES as u32 - 1)) / LANES as u32, &[], |chunk| {
            let column = chunk * LANES as u32 + Int::lane();
            let (dimension, z) = if self.scales_depth { (Dimension::Three, z) } else { (Dimension::Two, z.floor()) };
            let mut access = ImageAccess::new(
                ImageInstruction::new(ImageOperation::Sample, dimension, !self.scales_depth),
                column.below(width),
            );
            access.coordinates[..3].copy_from_slice(&[(column.to_float() + 0.5).mul_add(step, left).0, y.0, z.0]);
            let color = texture.expect("the parameters were just packed").access(&access);
            let words = texel::pack(self.target, std::array::from_fn(|at| color[at]));
            let row = arguments().pointer(offset_of!(BlitArguments, row)).mutable();
            texel::store(row, column * self.target.bytes, self.target.bytes, &words, access.mask);
        });
    }
}
