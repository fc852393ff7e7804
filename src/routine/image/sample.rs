//! Sampling: the level of detail, mip levels, anisotropy and gathering.

use super::Texture;
use super::filter::if_weighed;
use super::point::{Gradients, Point};
use crate::abi::descriptor::SamplerDescriptor;
use crate::ir::{self, Bool, Float, Int, Var, Word, math};
use crate::resource::Reduction;
use crate::routine::texel::{self, Texel};
use crate::spirv::{ImageAccess, ImageOperation, Lod};
use std::mem::offset_of;

const MAX_BIAS: f32 = 16.0;

/// The logarithm to about ten bits, and exact at powers of two.
fn coarse_log2(x: Float) -> Float {
    let bits = x.max(f32::MIN_POSITIVE).as_int();
    let fraction = ((bits & 0x007f_ffff) | 1f32.to_bits()).as_float() - 1.0;
    math::polynomial(fraction, &[1.422_865_4, -0.582_085_4, 0.159_22])
        .mul_add(fraction, ((bits >> 23) - 127).to_float())
}

/// How much of the image a pixel covers.
struct Scale {
    lod: Float,
    spread: Option<Spread>,
}

/// The taps of anisotropic filtering.
#[derive(Clone, Copy)]
struct Spread {
    taps: Float,
    /// The long axis of the pixel's footprint.
    along: [Float; 3],
}

impl Texture {
    fn scale(&self, point: &Point, gradients: Gradients) -> Scale {
        let size = self.first_level().size;
        // All lengths here are squared, and in texels.
        let [along_x, along_y] = gradients.map(|gradient| {
            let in_texels: Vec<Float> = (0..point.axes).map(|axis| gradient[axis] * size[axis].to_float()).collect();
            math::dot(&in_texels, &in_texels)
        });
        let long = along_x.max(along_y);
        let short = along_x.min(along_y);
        let averages = self.sampling.reduction == Reduction::Average && !self.params.format.is_integer();
        if self.sampling.anisotropy < 2 || !point.is_on_plane() || !averages {
            return Scale { lod: coarse_log2(long) * 0.5, spread: None };
        }
        // There is no use in taps closer than a texel. A footprint that is round but for rounding takes one.
        let ratio = (long / short.max(1.0)).sqrt().clamp(1.0, self.sampling.anisotropy as f32);
        let along = std::array::from_fn(|axis| along_x.gt(along_y).select(gradients[0][axis], gradients[1][axis]));
        let lod = coarse_log2(long / (ratio * ratio)) * 0.5;
        Scale { lod, spread: Some(Spread { taps: (ratio - 0.01).ceil(), along }) }
    }

    /// With the sampler's and the instruction's bias, and not yet clamped.
    fn biased_scale(&self, access: &ImageAccess, point: &Point, gradients: Gradients) -> Scale {
        let bias: Float = self.sampler.field(offset_of!(SamplerDescriptor, bias));
        if access.instruction.lod == Lod::Explicit {
            return Scale { lod: Float(access.lod) + bias, spread: None };
        }
        let scale = self.scale(point, gradients);
        Scale { lod: scale.lod + (bias + Float(access.lod)).clamp(-MAX_BIAS, MAX_BIAS), ..scale }
    }

    fn clamp_lod(&self, access: &ImageAccess, lod: Float) -> Float {
        let mut min_lod: Float = self.sampler.field(offset_of!(SamplerDescriptor, min_lod));
        if access.instruction.has_min_lod {
            min_lod = min_lod.max(access.min_lod);
        }
        lod.clamp(min_lod, self.sampler.field::<Float>(offset_of!(SamplerDescriptor, max_lod)))
    }

    pub(super) fn sample(&self, access: &ImageAccess) -> Texel {
        let instruction = access.instruction;
        let (mut point, gradients) = self.locate(access);
        if instruction.operation == ImageOperation::Gather {
            if instruction.locates {
                return self.locate_nearest(access, &point, 0.into());
            }
            return self.gather(access, Point { linear: true.into(), ..point });
        }
        let scale = self.biased_scale(access, &point, gradients);
        let lod = self.clamp_lod(access, scale.lod);
        let lowest = if self.params.has_min_lod { self.view_min_lod() } else { 0.0.into() };
        let mut level = lod.clamp(lowest, (self.count() - 1).to_float());
        if !self.sampling.mip_linear {
            // Halves round down, and `abs` makes -0 positive.
            level = (level - 0.5).ceil().abs();
        }
        if instruction.operation == ImageOperation::Lod {
            return [level.0, scale.lod.0, level.0, level.0];
        }
        if instruction.locates {
            return self.locate_nearest(access, &point, level.to_int());
        }

        let filters = |is_linear: bool| Bool::from(is_linear && !self.params.format.is_integer());
        let minifies = lod.max(lowest).gt(0.0);
        point.linear = minifies.select(filters(self.sampling.min_linear), filters(self.sampling.mag_linear));
        if self.params.ycbcr.is_some() || self.is_planar() {
            return self.sample_ycbcr(access, &point);
        }
        let by_quad = instruction.lod == Lod::Implicit
            && point.face.is_none()
            && access.lod.is_uniform()
            && !instruction.has_min_lod;
        let filter = |point: &Point| self.filter_levels(access, point, level, by_quad);
        let filtered = match scale.spread {
            Some(spread) => spread.average(&point, filter),
            None => filter(&point),
        };
        self.finish(access, filtered)
    }

    /// From what `filter` gives to what the shader gets. The result of a comparison has no scale.
    fn finish(&self, access: &ImageAccess, filtered: Texel) -> Texel {
        let mut texel = texel::unscale(self.params.format.sampled_plane(0), filtered);
        if access.instruction.compares {
            texel[0] = filtered[0];
        }
        self.swizzle(texel)
    }

    fn filter_levels(&self, access: &ImageAccess, point: &Point, level: Float, by_quad: bool) -> Texel {
        let at = |number: Int| self.filter(access, point, &self.level(number, by_quad));
        if !self.params.mips {
            return at(0.into());
        }
        let first = level.to_int().umin(self.count() - 1);
        let weight = level - level.floor();
        let near = at(first);
        if !self.sampling.mip_linear || self.params.format.is_integer() {
            return near;
        }
        let mixed = || self.reduce_where_weighed(near, at((first + 1).umin(self.count() - 1)), weight);
        if_weighed(weight, true.into(), mixed, || self.unmixed(near))
    }

    fn gather(&self, access: &ImageAccess, point: Point) -> Texel {
        /// A gather goes anticlockwise from the lower left texel, and taps go by rows.
        const ORDER: [usize; 4] = [2, 3, 1, 0];
        let taps = self.taps(access, &point, &self.first_level());
        let exists = if self.params.has_min_lod { self.view_min_lod().lt(1.0) } else { true.into() };
        let component = access.instruction.component as usize;
        ORDER.map(|corner| exists.keep(self.finish(access, taps[corner % taps.len()])[component]))
    }
}

impl Spread {
    /// Of taps that are evenly spaced around a point.
    fn average(self, point: &Point, filter: impl FnOnce(&Point) -> Texel) -> Texel {
        let Spread { taps, along } = self;
        let sums: [Var; 4] = std::array::from_fn(|_| Var::zero());
        let done = Var::zero();
        let spacing = 1.0 / taps;
        ir::repeat(&[done], &sums, |exit| {
            let number: Float = done.get();
            let distance = (number + 0.5).mul_add(spacing, -0.5);
            let coordinates = std::array::from_fn(|axis| along[axis].mul_add(distance, point.coordinates[axis]));
            for (sum, component) in sums.iter().zip(filter(&Point { coordinates, ..*point })) {
                sum.set(sum.get::<Float>() + number.lt(taps).keep(Float(component)));
            }
            done.set(number + 1.0);
            exit.jump_if_none((number + 1.0).lt(taps));
        });
        sums.map(|sum| (sum.get::<Float>() / taps).0)
    }
}
