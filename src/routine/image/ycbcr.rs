//! Sampling with a Y'CbCr conversion. Chroma is reconstructed implicitly: each plane is sampled on its own.

use super::Texture;
use super::filter::Point;
use crate::format::Kind;
use crate::ir::Float;
use crate::routine::texel::{self, Texel};
use crate::spirv::ImageAccess;
use ash::vk::SamplerYcbcrModelConversion as Model;

impl Texture {
    pub(super) fn sample_ycbcr(&self, access: &ImageAccess, point: &Point) -> Texel {
        let (conversion, format) = (self.params.ycbcr.unwrap_or_default(), self.params.format);
        let plane = |number: u32, point: &Point| {
            let level = self.level(number.into(), false);
            texel::unscale(level.format, self.filter(access, point, &level))
        };
        let mut texel = plane(0, point);
        if let Some((planes, shifts)) = format.chroma() {
            let (mut chroma, luma_size) = (*point, self.level(0.into(), false).size);
            for axis in (0..2).filter(|&axis| shifts[axis] != 0 && conversion.cosited[axis]) {
                chroma.coordinates[axis] = chroma.coordinates[axis] + 0.5 / luma_size[axis].to_float();
            }
            let second = plane(1, &chroma);
            let [cr, y, cb] = match format.kind {
                Kind::Interleaved { luma, .. } => [second[3 - luma], texel[luma], second[1 - luma]],
                _ if planes == 2 => [second[1], texel[0], second[0]],
                _ => [plane(2, &chroma)[0], texel[0], second[0]],
            };
            texel = [cr, y, cb, texel::absent(format, 3)];
        }
        let [cr, y, cb, alpha] = self.swizzle(texel).map(Float);
        let model = Model::from_raw(conversion.model as i32);
        if model == Model::RGB_IDENTITY {
            return [cr.0, y.0, cb.0, alpha.0];
        }
        let steps = (1u64 << format.channels[1].map_or(8, |channel| channel.bits)) as f32;
        let expand =
            |x: Float, zero: f32, range: f32| x.mul_add((steps - 1.0) / (range * steps / 256.0), -zero / range);
        let y = if conversion.narrow { expand(y, 16.0, 219.0) } else { y };
        let [cr, cb] =
            [cr, cb].map(|x| if conversion.narrow { expand(x, 128.0, 224.0) } else { x - steps / 2.0 / (steps - 1.0) });
        let (red, blue): (f32, f32) = match model {
            Model::YCBCR_601 => (0.299, 0.114),
            Model::YCBCR_709 => (0.2126, 0.0722),
            Model::YCBCR_2020 => (0.2627, 0.0593),
            _ => return [cr.0, y.0, cb.0, alpha.0],
        };
        let (from_cr, from_cb, green) = (2.0 * (1.0 - red), 2.0 * (1.0 - blue), 1.0 - red - blue);
        [
            cr.mul_add(from_cr, y),
            cr.mul_add(-from_cr * red / green, cb.mul_add(-from_cb * blue / green, y)),
            cb.mul_add(from_cb, y),
            alpha,
        ]
        .map(|x| x.0)
    }
}
