//! The advanced blend operations, from multiply to luminosity.

use crate::ir::{Float, math};
use ash::vk::{BlendOp, BlendOverlapEXT};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AdvancedBlend {
    pub operation: BlendOp,
    /// Of the source and of the destination.
    pub premultiplied: [bool; 2],
    pub overlap: BlendOverlapEXT,
}

type Color = [Float; 3];

fn least(color: Color) -> Float {
    color[0].min(color[1]).min(color[2])
}

fn greatest(color: Color) -> Float {
    color[0].max(color[1]).max(color[2])
}

fn luminosity(color: Color) -> Float {
    math::dot(&color, &[0.30, 0.59, 0.11].map(Float::from))
}

/// `base` with the luminosity of `lit`, pulled toward grey until it is in range.
fn with_luminosity(base: Color, lit: Color) -> Color {
    let color = base.map(|x| x + (luminosity(lit) - luminosity(base)));
    let (grey, low, high) = (luminosity(color), least(color), greatest(color));
    let raised = color.map(|x| low.lt(0.0).select(grey + (x - grey) * grey / (grey - low), x));
    raised.map(|x| high.gt(1.0).select(grey + (x - grey) * (1.0 - grey) / (high - grey), x))
}

fn with_saturation(base: Color, saturated: Color) -> Color {
    let (from, to) = (greatest(base) - least(base), greatest(saturated) - least(saturated));
    base.map(|x| from.gt(0.0).keep((x - least(base)) * to / from))
}

fn separable(operation: BlendOp, s: Float, d: Float) -> Float {
    let (one, hard) = (Float::from(1.0), |by: Float| by.le(0.5).select(2.0 * s * d, 1.0 - 2.0 * (1.0 - s) * (1.0 - d)));
    match operation {
        BlendOp::SCREEN_EXT => s + d - s * d,
        BlendOp::OVERLAY_EXT => hard(d),
        BlendOp::HARDLIGHT_EXT => hard(s),
        BlendOp::DARKEN_EXT => s.min(d),
        BlendOp::LIGHTEN_EXT => s.max(d),
        BlendOp::COLORDODGE_EXT => d.gt(0.0).keep(s.lt(1.0).select((d / (1.0 - s)).min(1.0), one)),
        BlendOp::COLORBURN_EXT => d.ge(1.0).select(one, s.gt(0.0).keep(1.0 - ((1.0 - d) / s).min(1.0))),
        BlendOp::SOFTLIGHT_EXT => {
            let lift = d.le(0.25).select(d * math::polynomial(d, &[3.0, -12.0, 16.0]), d.sqrt() - d);
            (2.0 * s - 1.0).mul_add(s.le(0.5).select(d * (1.0 - d), lift), d)
        }
        BlendOp::DIFFERENCE_EXT => (d - s).abs(),
        BlendOp::EXCLUSION_EXT => s + d - 2.0 * s * d,
        _ => s * d,
    }
}

impl AdvancedBlend {
    pub(super) fn apply(self, source: [Float; 4], destination: [Float; 4]) -> [Float; 4] {
        let base = |color: [Float; 4], premultiplied: bool| -> Color {
            std::array::from_fn(
                |at| if premultiplied { (!color[3].eq(0.0)).keep(color[at] / color[3]) } else { color[at] },
            )
        };
        let (s, d) = (base(source, self.premultiplied[0]), base(destination, self.premultiplied[1]));
        let mixed = match self.operation {
            BlendOp::HSL_HUE_EXT => with_luminosity(with_saturation(s, d), d),
            BlendOp::HSL_SATURATION_EXT => with_luminosity(with_saturation(d, s), d),
            BlendOp::HSL_COLOR_EXT => with_luminosity(s, d),
            BlendOp::HSL_LUMINOSITY_EXT => with_luminosity(d, s),
            operation => std::array::from_fn(|at| separable(operation, s[at], d[at])),
        };
        // How much of the pixel both cover, and each alone.
        let both = match self.overlap {
            BlendOverlapEXT::CONJOINT => source[3].min(destination[3]),
            BlendOverlapEXT::DISJOINT => (source[3] + destination[3] - 1.0).max(0.0),
            _ => source[3] * destination[3],
        };
        let shares = [both, source[3] - both, destination[3] - both];
        let alpha = shares[0] + shares[1] + shares[2];
        std::array::from_fn(|at| match at {
            3 => alpha,
            _ if self.premultiplied[1] => math::dot(&shares, &[mixed[at], s[at], d[at]]),
            _ => (!alpha.eq(0.0)).keep(math::dot(&shares, &[mixed[at], s[at], d[at]]) / alpha),
        })
    }
}
