//! The depth bias of a polygon.

use super::{Placed, Setup};
use crate::abi::vertex::SUBPIXELS;
use crate::format::{Format, FormatRef, Numeric};
use crate::render::state::DepthBias;
use ash::vk::{self, DepthBiasRepresentationEXT as Representation};

/// Of a record.
const DEPTH_WORD: usize = 2;
const EXPONENT_BITS: u32 = 0x7f80_0000;

/// The least difference in depth that the attachment is sure to keep, near these depths.
fn resolution(bias: &DepthBias, format: FormatRef, depths: [f64; 3]) -> f32 {
    match format.numeric {
        _ if bias.representation == Representation::FLOAT => 1.0,
        Numeric::Sfloat if bias.representation != Representation::default() => 0.5 * f32::EPSILON,
        Numeric::Sfloat => {
            let largest = depths.into_iter().fold(0.0, |most, depth| depth.abs().max(most)) as f32;
            f32::from_bits(largest.to_bits() & EXPONENT_BITS) * f32::EPSILON
        }
        _ if format.bytes == 2 => 1.0 / if bias.is_exact { 65536.0 } else { 65535.0 },
        // One step of 24 bits could get lost in the rounding of a float.
        _ => f32::EPSILON * if bias.is_exact { 0.5 } else { 1.0 },
    }
}

impl Setup<'_> {
    /// Gives the present primitive the bias of this triangle, whose doubled area is `area`.
    pub(super) fn bias(&mut self, corners: [Placed; 3], area: i64) {
        let Some(bias) = &self.state.constants.depth_bias else { return };
        // Shaders see the bias even without an attachment. GPUs then take that of a float.
        let format = self.state.rasterization.depth_format.unwrap_or_else(|| Format::of(vk::Format::D32_SFLOAT));
        let depths = corners.map(|corner| f64::from(self.bins.float(corner.record, DEPTH_WORD)));
        let slope_across = |axis: usize| {
            let run = |corner: usize| f64::from(corners[corner].at[axis] - corners[0].at[axis]);
            let rise = (depths[1] - depths[0]) * run(2) - (depths[2] - depths[0]) * run(1);
            rise.abs() * f64::from(SUBPIXELS) / area.abs().max(1) as f64
        };
        let slope = slope_across(0).max(slope_across(1)) as f32;
        let offset = slope * bias.slope + resolution(bias, format, depths) * bias.constant;
        self.template.depth_bias = if bias.clamp > 0.0 {
            offset.min(bias.clamp)
        } else if bias.clamp < 0.0 {
            offset.max(bias.clamp)
        } else {
            offset
        };
    }
}
