//! The advanced blend operations.

use crate::ir::{Bool, Float, math};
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

fn separable(operation: BlendOp, s: Float, d: Float, rounding: f32) -> Float {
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
        BlendOp::SRC_EXT | BlendOp::SRC_OVER_EXT | BlendOp::SRC_IN_EXT | BlendOp::SRC_ATOP_EXT => s,
        BlendOp::DST_EXT | BlendOp::DST_OVER_EXT | BlendOp::DST_IN_EXT | BlendOp::DST_ATOP_EXT => d,
        BlendOp::INVERT_EXT => 1.0 - d,
        BlendOp::INVERT_RGB_EXT => s * (1.0 - d),
        BlendOp::LINEARDODGE_EXT => (s + d).min(1.0),
        BlendOp::LINEARBURN_EXT => (s + d - 1.0).max(0.0),
        BlendOp::VIVIDLIGHT_EXT => {
            let burnt = s.gt(0.0).keep(1.0 - ((1.0 - d) / (2.0 * s)).min(1.0));
            s.lt(0.5).select(burnt, s.lt(1.0).select((d / (2.0 * (1.0 - s))).min(1.0), one))
        }
        BlendOp::LINEARLIGHT_EXT => (2.0 * s + d - 1.0).clamp(0.0, 1.0),
        BlendOp::PINLIGHT_EXT => (2.0 * s - 1.0).gt(d).select((2.0 * s - 1.0).max(0.0), (2.0 * s).min(d)),
        // Values that add up to one must count as that, however the attachment rounded its share.
        BlendOp::HARDMIX_EXT => (s + d).ge(1.0 - rounding).keep(one),
        _ => s * d,
    }
}

/// Whether the result has the part that both colours cover, the part of the source alone, and that of the destination.
fn kept_parts(operation: BlendOp) -> [bool; 3] {
    match operation {
        BlendOp::ZERO_EXT => [false; 3],
        BlendOp::SRC_EXT | BlendOp::DST_ATOP_EXT => [true, true, false],
        BlendOp::DST_EXT | BlendOp::SRC_ATOP_EXT | BlendOp::INVERT_EXT | BlendOp::INVERT_RGB_EXT => [true, false, true],
        BlendOp::SRC_IN_EXT | BlendOp::DST_IN_EXT => [true, false, false],
        BlendOp::SRC_OUT_EXT => [false, true, false],
        BlendOp::DST_OUT_EXT => [false, false, true],
        BlendOp::XOR_EXT => [false, true, true],
        _ => [true; 3],
    }
}

/// One component of an operation that works on premultiplied colours, and knows nothing of overlap.
fn direct(operation: BlendOp, source: [Float; 4], destination: [Float; 4], at: usize) -> Float {
    let (s, d, s_alpha, d_alpha) = (source[at], destination[at], source[3], destination[3]);
    let alpha = (s_alpha + d_alpha).min(1.0);
    match (operation, at) {
        (BlendOp::PLUS_EXT, _) => s + d,
        (BlendOp::PLUS_CLAMPED_EXT, _) => (s + d).min(1.0),
        (BlendOp::PLUS_CLAMPED_ALPHA_EXT, _) => (s + d).min(alpha),
        (BlendOp::PLUS_DARKER_EXT, 3) => alpha,
        (BlendOp::PLUS_DARKER_EXT, _) => (alpha - ((s_alpha - s) + (d_alpha - d))).max(0.0),
        (BlendOp::MINUS_EXT, _) => d - s,
        (BlendOp::MINUS_CLAMPED_EXT, _) => (d - s).max(0.0),
        (BlendOp::CONTRAST_EXT, ..3) => d_alpha * 0.5 + 2.0 * (d - d_alpha * 0.5) * (s - s_alpha * 0.5),
        (BlendOp::INVERT_OVG_EXT, 3) => s + d - s * d,
        (BlendOp::INVERT_OVG_EXT, _) => s_alpha * (1.0 - d) + (1.0 - s_alpha) * d,
        (BlendOp::RED_EXT, 0) | (BlendOp::GREEN_EXT, 1) | (BlendOp::BLUE_EXT, 2) => s,
        _ => d,
    }
}

fn without_alpha(color: [Float; 4]) -> [Float; 4] {
    std::array::from_fn(|at| if at == 3 { color[3] } else { (!color[3].eq(0.0)).keep(color[at] / color[3]) })
}

impl AdvancedBlend {
    /// `rounding` is how far each component of the destination can be from the value that was stored.
    pub(super) fn apply(self, source: [Float; 4], destination: [Float; 4], rounding: [f32; 4]) -> [Float; 4] {
        let result = if self.operation.as_raw() < BlendOp::PLUS_EXT.as_raw() {
            self.by_overlap(source, destination, rounding)
        } else {
            let with_alpha = |color: [Float; 4], premultiplied: bool| {
                std::array::from_fn(|at| if premultiplied || at == 3 { color[at] } else { color[at] * color[3] })
            };
            let (s, d) = (with_alpha(source, self.premultiplied[0]), with_alpha(destination, self.premultiplied[1]));
            std::array::from_fn(|at| direct(self.operation, s, d, at))
        };
        if self.premultiplied[1] { result } else { without_alpha(result) }
    }

    /// The result is premultiplied.
    fn by_overlap(self, source: [Float; 4], destination: [Float; 4], rounding: [f32; 4]) -> [Float; 4] {
        let base = |color: [Float; 4], premultiplied: bool| -> Color {
            let [red, green, blue, _] = if premultiplied { without_alpha(color) } else { color };
            [red, green, blue]
        };
        let (s, d) = (base(source, self.premultiplied[0]), base(destination, self.premultiplied[1]));
        let mixed = match self.operation {
            BlendOp::HSL_HUE_EXT => with_luminosity(with_saturation(s, d), d),
            BlendOp::HSL_SATURATION_EXT => with_luminosity(with_saturation(d, s), d),
            BlendOp::HSL_COLOR_EXT => with_luminosity(s, d),
            BlendOp::HSL_LUMINOSITY_EXT => with_luminosity(d, s),
            operation => std::array::from_fn(|at| separable(operation, s[at], d[at], rounding[at])),
        };
        // How much of the pixel both cover, and each alone.
        let both = match self.overlap {
            BlendOverlapEXT::CONJOINT => source[3].min(destination[3]),
            BlendOverlapEXT::DISJOINT => (source[3] + destination[3] - 1.0).max(0.0),
            _ => source[3] * destination[3],
        };
        let (shares, kept) = ([both, source[3] - both, destination[3] - both], kept_parts(self.operation));
        let shares: [Float; 3] = std::array::from_fn(|part| Bool::from(kept[part]).keep(shares[part]));
        std::array::from_fn(|at| match at {
            3 => shares[0] + shares[1] + shares[2],
            _ => math::dot(&shares, &[mixed[at], s[at], d[at]]),
        })
    }
}
