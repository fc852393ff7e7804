//! Sampling with a Y'CbCr conversion. Chroma is reconstructed implicitly: each plane is sampled on its own.

use super::Texture;
use super::point::Point;
use crate::format::Kind;
use crate::ir::Float;
use crate::resource::Ycbcr;
use crate::routine::texel::{self, Texel};
use crate::spirv::ImageAccess;
use ash::vk::SamplerYcbcrModelConversion as Model;

impl Texture {
    pub(super) fn sample_ycbcr(&self, access: &ImageAccess, point: &Point) -> Texel {
        let conversion = self.params.ycbcr.unwrap_or_default();
        let [cr, y, cb, alpha] = self.swizzle(self.sample_planes(access, point, conversion)).map(Float);
        let model = Model::from_raw(conversion.model as i32);
        if model == Model::RGB_IDENTITY {
            return [cr.0, y.0, cb.0, alpha.0];
        }
        let bits = self.params.format.channels[1].map_or(8, |channel| channel.bits);
        let [red, green, blue] = to_rgb(model, expand_range([cr, y, cb], bits, conversion.narrow));
        [red.0, green.0, blue.0, alpha.0]
    }

    /// Cr, Y', Cb and alpha.
    fn sample_planes(&self, access: &ImageAccess, point: &Point, conversion: Ycbcr) -> Texel {
        let format = self.params.format;
        let plane = |number: u32, point: &Point| {
            let level = self.level(number.into(), false);
            texel::unscale(level.format, self.filter(access, point, &level))
        };
        let first = plane(0, point);
        let Some((planes, shifts)) = format.chroma() else { return first };
        let luma_size = self.first_level().size;
        let mut chroma = *point;
        for axis in 0..2 {
            if shifts[axis] != 0 && conversion.cosited[axis] {
                chroma.coordinates[axis] = chroma.coordinates[axis] + 0.5 / luma_size[axis].to_float();
            }
        }
        let second = plane(1, &chroma);
        let [cr, y, cb] = match format.kind {
            Kind::Interleaved { luma, .. } => [second[3 - luma], first[luma], second[1 - luma]],
            _ if planes == 2 => [second[1], first[0], second[0]],
            _ => [plane(2, &chroma)[0], first[0], second[0]],
        };
        [cr, y, cb, texel::absent(format, 3)]
    }
}

/// Brings luma to the range from 0 to 1, and chroma to that from -0.5 to 0.5.
fn expand_range([cr, y, cb]: [Float; 3], bits: u32, is_narrow: bool) -> [Float; 3] {
    let steps = (1u64 << bits) as f32;
    if !is_narrow {
        let middle = steps / 2.0 / (steps - 1.0);
        return [cr - middle, y, cb - middle];
    }
    // The ITU gives the zeros and ranges for eight bits.
    let expand = |x: Float, zero: f32, range: f32| x.mul_add((steps - 1.0) / (range * steps / 256.0), -zero / range);
    [expand(cr, 128.0, 224.0), expand(y, 16.0, 219.0), expand(cb, 128.0, 224.0)]
}

fn to_rgb(model: Model, [cr, y, cb]: [Float; 3]) -> [Float; 3] {
    // The shares of red, blue and green in luma.
    let (red, blue): (f32, f32) = match model {
        Model::YCBCR_601 => (0.299, 0.114),
        Model::YCBCR_709 => (0.2126, 0.0722),
        Model::YCBCR_2020 => (0.2627, 0.0593),
        _ => return [cr, y, cb],
    };
    let green = 1.0 - red - blue;
    let from_cr = 2.0 * (1.0 - red);
    let from_cb = 2.0 * (1.0 - blue);
    [
        cr.mul_add(from_cr, y),
        cr.mul_add(-from_cr * red / green, cb.mul_add(-from_cb * blue / green, y)),
        cb.mul_add(from_cb, y),
    ]
}
