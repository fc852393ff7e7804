//! Sampling: the level of detail, mip levels, anisotropy and gathering.

use super::Texture;
use super::cube::Face;
use super::filter::Point;
use crate::ir::{self, Bool, Float, Int, Value, Var, Word, math};
use crate::resource::Reduction;
use crate::resource::descriptor::{ImageDescriptor, SamplerDescriptor};
use crate::routine::texel::{self, Texel};
use crate::spirv::{Dimension, ImageAccess, ImageOperation, Lod};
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
    /// For anisotropic filtering: the number of taps, and the long axis that they are spread along.
    spread: Option<(Float, [Float; 3])>,
}

fn texel_of(words: &[Value]) -> Texel {
    std::array::from_fn(|component| words[component])
}

impl Texture {
    pub(super) fn view_min_lod(&self) -> Float {
        self.image.field(offset_of!(ImageDescriptor, min_lod))
    }

    /// The point, and its gradients in x and y.
    fn locate(&self, access: &ImageAccess) -> (Point, [[Float; 3]; 2]) {
        let (instruction, coordinates) =
            (access.instruction, std::array::from_fn(|axis| Float(access.coordinates[axis])));
        let gradients = [0, 1].map(|direction| match instruction.lod {
            Lod::Gradient => std::array::from_fn(|axis| Float(access.extra[3 * direction + axis])),
            _ => coordinates.map(|x| x.quad_swizzle([1 + direction as u8; 4]) - x.quad_swizzle([0; 4])),
        });
        let (is_cube, layers) = (instruction.dimension == Dimension::Cube, self.level(0.into(), false).size[2]);
        let layer = |layers: Int| match instruction.arrayed {
            true => {
                Float(access.coordinates[instruction.axes()]).clamp(0.0, (layers.max(1) - 1).to_float()).round_to_int()
            }
            false => 0.into(),
        };
        let point =
            Point { coordinates, axes: instruction.axes(), layer: layer(layers), face: None, linear: false.into() };
        if !is_cube {
            return (point, gradients);
        }
        let face = Face::of(coordinates);
        let [s, t, major] = face.project(coordinates);
        let scale = 0.5 / major;
        let on_face = |[ds, dt, d_major]: [Float; 3]| {
            [(s, ds), (t, dt), (t, dt)].map(|(x, dx)| (x * scale * -2.0).mul_add(d_major, dx) * scale)
        };
        let coordinates = [s, t, t].map(|x| x.mul_add(scale, 0.5));
        (
            Point { coordinates, axes: 2, layer: layer(layers / 6) * 6, face: Some(face), ..point },
            gradients.map(|gradient| on_face(face.project(gradient))),
        )
    }

    fn scale(&self, point: &Point, gradients: [[Float; 3]; 2]) -> Scale {
        let size = self.level(0.into(), false).size;
        let [along_x, along_y] = gradients.map(|gradient| {
            let in_texels: Vec<Float> = (0..point.axes).map(|axis| gradient[axis] * size[axis].to_float()).collect();
            math::dot(&in_texels, &in_texels)
        });
        let (long, short, most) = (along_x.max(along_y), along_x.min(along_y), self.sampling.anisotropy);
        let filters = self.sampling.reduction == Reduction::Average && !self.params.format.is_integer();
        if most < 2 || point.axes != 2 || point.face.is_some() || !filters {
            return Scale { lod: coarse_log2(long) * 0.5, spread: None };
        }
        // There is no use in taps closer than a texel. A footprint that is round but for rounding takes one.
        let ratio = (long / short.max(1.0)).sqrt().clamp(1.0, most as f32);
        let axis = std::array::from_fn(|axis| along_x.gt(along_y).select(gradients[0][axis], gradients[1][axis]));
        Scale { lod: coarse_log2(long / (ratio * ratio)) * 0.5, spread: Some(((ratio - 0.01).ceil(), axis)) }
    }

    pub(super) fn sample(&self, access: &ImageAccess) -> Texel {
        let (instruction, sampling) = (access.instruction, self.sampling);
        let (mut point, gradients) = self.locate(access);
        if instruction.operation == ImageOperation::Gather {
            return self.gather(access, Point { linear: true.into(), ..point });
        }
        let [bias, min_lod, max_lod] = [
            offset_of!(SamplerDescriptor, bias),
            offset_of!(SamplerDescriptor, min_lod),
            offset_of!(SamplerDescriptor, max_lod),
        ]
        .map(|at| self.sampler.field::<Float>(at));
        let (scale, bias) = match instruction.lod {
            Lod::Explicit => (Scale { lod: Float(access.lod), spread: None }, bias),
            _ => (self.scale(&point, gradients), (bias + Float(access.lod)).clamp(-MAX_BIAS, MAX_BIAS)),
        };
        let unclamped = scale.lod + bias;
        let lod = unclamped.clamp(if instruction.has_min_lod { min_lod.max(access.min_lod) } else { min_lod }, max_lod);
        let lowest = if self.params.has_min_lod { self.view_min_lod() } else { 0.0.into() };
        let level = lod.clamp(lowest, (self.count() - 1).to_float());
        let level = if sampling.mip_linear { level } else { (level - 0.5).ceil().abs() };
        if instruction.operation == ImageOperation::Lod {
            return [level.0, unclamped.0, level.0, level.0];
        }

        let can_filter = !self.params.format.is_integer();
        let [magnify, minify] =
            [sampling.mag_linear, sampling.min_linear].map(|linear| Bool::from(linear && can_filter));
        point.linear = lod.max(lowest).gt(0.0).select(minify, magnify);
        if self.params.ycbcr.is_some() || self.is_planar() {
            return self.sample_ycbcr(access, &point);
        }
        let by_quad = instruction.lod == Lod::Implicit
            && point.face.is_none()
            && access.lod.is_uniform()
            && !instruction.has_min_lod;
        let filtered = match scale.spread {
            Some((taps, axis)) => {
                self.spread(&point, taps, axis, |point| self.filter_levels(access, point, level, by_quad))
            }
            None => self.filter_levels(access, &point, level, by_quad),
        };
        self.finish(access, filtered)
    }

    fn finish(&self, access: &ImageAccess, filtered: Texel) -> Texel {
        let unscaled = texel::unscale(self.params.format.sampled_plane(0), filtered);
        self.swizzle(if access.instruction.compares {
            [filtered[0], unscaled[1], unscaled[2], unscaled[3]]
        } else {
            unscaled
        })
    }

    fn filter_levels(&self, access: &ImageAccess, point: &Point, level: Float, by_quad: bool) -> Texel {
        let at = |number: Int| self.filter(access, point, &self.level(number, by_quad));
        if !self.params.mips {
            return at(0.into());
        }
        let (first, weight) = (level.to_int().umin(self.count() - 1), level - level.floor());
        let near = at(first);
        if !self.sampling.mip_linear || self.params.format.is_integer() {
            return near;
        }
        let mixed = || {
            let mixed = self.reduce(near, at((first + 1).umin(self.count() - 1)), weight);
            // A lane's result must not depend on whether its neighbours made it read a level with an infinity in it.
            let is_float =
                matches!(self.params.format.numeric, crate::format::Numeric::Sfloat | crate::format::Numeric::Ufloat);
            (0..4).map(|at| if is_float { weight.gt(0.0).select(mixed[at], near[at]) } else { mixed[at] }).collect()
        };
        texel_of(&ir::choose(weight.gt(0.0).any(), mixed, || near.into()))
    }

    /// Averages taps that are evenly spaced along `axis`.
    fn spread(&self, point: &Point, taps: Float, axis: [Float; 3], filter: impl FnOnce(&Point) -> Texel) -> Texel {
        let (sums, done, share) = ([(); 4].map(|()| Var::zero()), Var::zero(), 1.0 / taps);
        ir::repeat(&[done], &sums, |exit| {
            let number: Float = done.get();
            let along = (number + 0.5).mul_add(share, -0.5);
            let coordinates = std::array::from_fn(|at| axis[at].mul_add(along, point.coordinates[at]));
            for (sum, component) in sums.iter().zip(filter(&Point { coordinates, ..*point })) {
                sum.set(sum.get::<Float>() + number.lt(taps).keep(Float(component)));
            }
            done.set(number + 1.0);
            exit.jump_if_none((number + 1.0).lt(taps));
        });
        sums.map(|sum| (sum.get::<Float>() / taps).0)
    }

    fn gather(&self, access: &ImageAccess, point: Point) -> Texel {
        let (taps, _) = self.taps(access, &point, &self.level(0.into(), false));
        let exists = if self.params.has_min_lod { self.view_min_lod().lt(1.0) } else { true.into() };
        [2, 3, 1, 0].map(|corner| {
            exists.keep(self.finish(access, taps[corner % taps.len()])[access.instruction.component as usize])
        })
    }
}
