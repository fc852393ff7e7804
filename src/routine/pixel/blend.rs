//! Blending, logic operations and write masks.

use super::source::Source;
use super::{PixelConstants, Planes, Sample, constants, find};
use crate::format::Numeric;
use crate::ir::{Float, Int, Value, Word};
use crate::routine::texel::{self, Texel};
use crate::spirv::{Io, Key};
use ash::vk::{self, BlendFactor, BlendOp};

/// Colour, then alpha.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    pub source: [BlendFactor; 2],
    pub destination: [BlendFactor; 2],
    pub operation: [BlendOp; 2],
    /// Takes the place of all the above.
    pub advanced: Option<super::AdvancedBlend>,
}

#[derive(Clone, Copy, Hash)]
pub struct ColorTarget {
    pub planes: Planes,
    /// Of the shader's output.
    pub location: u32,
    pub write_mask: vk::ColorComponentFlags,
    pub blend: Option<BlendEquation>,
    pub logic: Option<vk::LogicOp>,
}

/// The colours that factors are made of.
struct Colors {
    source: [Float; 4],
    second: [Float; 4],
    destination: [Float; 4],
    constant: [Float; 4],
}

impl Colors {
    fn factor(&self, factor: BlendFactor, component: usize) -> Float {
        use BlendFactor as F;
        let (color, of) = match factor {
            F::ZERO => return 0.0.into(),
            F::SRC_ALPHA_SATURATE if component < 3 => return self.source[3].min(1.0 - self.destination[3]),
            F::SRC_COLOR | F::ONE_MINUS_SRC_COLOR => (self.source, component),
            F::DST_COLOR | F::ONE_MINUS_DST_COLOR => (self.destination, component),
            F::SRC_ALPHA | F::ONE_MINUS_SRC_ALPHA => (self.source, 3),
            F::DST_ALPHA | F::ONE_MINUS_DST_ALPHA => (self.destination, 3),
            F::CONSTANT_COLOR | F::ONE_MINUS_CONSTANT_COLOR => (self.constant, component),
            F::CONSTANT_ALPHA | F::ONE_MINUS_CONSTANT_ALPHA => (self.constant, 3),
            F::SRC1_COLOR | F::ONE_MINUS_SRC1_COLOR => (self.second, component),
            F::SRC1_ALPHA | F::ONE_MINUS_SRC1_ALPHA => (self.second, 3),
            _ => return 1.0.into(),
        };
        // Each complement directly follows its factor, and the pairs start anew after `SRC_ALPHA_SATURATE`.
        let is_complement = (factor.as_raw() % 2 == 1) == (factor.as_raw() < F::SRC_ALPHA_SATURATE.as_raw());
        if is_complement { 1.0 - color[of] } else { color[of] }
    }
}

/// The four bits of a `VkLogicOp` are its truth table.
fn logic(op: vk::LogicOp, new: Int, old: Int) -> Int {
    let terms = [new & old, new & !old, !new & old, !new & !old].into_iter().enumerate();
    terms.filter(|(bit, _)| op.as_raw() >> bit & 1 != 0).fold(0.into(), |all: Int, (_, term)| all | term)
}

impl ColorTarget {
    /// Whether nothing of the old colour remains.
    pub(super) fn is_opaque(&self) -> bool {
        let is_kept = |component: usize| self.write_mask.as_raw() >> component & 1 == 0;
        let keeps_any = (0..4).any(|component| self.planes.format.channels[component].is_some() && is_kept(component));
        self.blend.is_none() && self.logic.is_none() && !keeps_any
    }

    /// The result, multiplied by `texel::scales`, which spares the destination two multiplications.
    fn blend(&self, equation: BlendEquation, [source, second]: [Texel; 2], old: &[Int]) -> Texel {
        let (format, scales) = (self.planes.format, texel::scales(self.planes.format));
        let (stored, clamp) =
            (texel::unpack_scaled(format, old), |color: Texel| color.map(|x| texel::clamp(format, Float(x))));
        let constant =
            std::array::from_fn(|at| constants().field(std::mem::offset_of!(PixelConstants, blend) + 4 * at));
        let colors = Colors {
            source: clamp(source),
            second: clamp(second),
            destination: texel::unscale(format, stored).map(Float),
            constant: clamp(constant),
        };
        if let Some(advanced) = equation.advanced {
            let rounding = scales.map(|scale| if scale > 1.0 { 0.5 / scale } else { 0.0 });
            let blended = advanced.apply(colors.source, colors.destination, rounding);
            return std::array::from_fn(|at| (texel::clamp(format, blended[at]) * scales[at]).0);
        }
        std::array::from_fn(|component| {
            let (part, scale, source, old) =
                (component / 3, scales[component], colors.source[component], Float(stored[component]));
            let [from_source, from_old] =
                [equation.source[part], equation.destination[part]].map(|factor| colors.factor(factor, component));
            let weighted = if from_source.constant() == Some(0) { from_source } else { source * (from_source * scale) };
            let add = |term: Float, weight: Float| {
                if from_old.constant() == Some(0) { term } else { old.mul_add(weight, term) }
            };
            let result = match equation.operation[part] {
                BlendOp::SUBTRACT => add(weighted, -from_old),
                BlendOp::REVERSE_SUBTRACT => add(-weighted, from_old),
                BlendOp::MIN => (source * scale).min(old),
                BlendOp::MAX => (source * scale).max(old),
                _ => add(weighted, from_old),
            };
            // Laying one colour over another stays in range, to well within what rounding hides.
            let is_mix = equation.destination[part] == BlendFactor::ONE_MINUS_SRC_ALPHA
                && (equation.source[part] == BlendFactor::SRC_ALPHA
                    || equation.source[part] == BlendFactor::ONE && component == 3);
            match format.numeric {
                Numeric::Unorm | Numeric::Srgb if equation.operation[part] == BlendOp::ADD => {
                    if is_mix {
                        result
                    } else {
                        result.min(scale)
                    }
                }
                Numeric::Unorm | Numeric::Srgb => result.clamp(0.0, scale),
                _ => texel::clamp(format, result),
            }
            .0
        })
    }

    pub(super) fn write(&self, tile: &Source, sample: Sample, outputs: &[(Io, Value)], alpha_to_one: bool) {
        let format = self.planes.format;
        let color = |key: fn(u32) -> Key| -> Texel {
            let written = |component: usize| {
                find(outputs, key(4 * self.location + component as u32))
                    .filter(|_| component < 3 || !alpha_to_one || format.is_integer())
            };
            std::array::from_fn(|component| written(component).unwrap_or_else(|| texel::absent(format, component)))
        };
        let planes: Vec<Int> = (0..format.words()).map(|word| self.planes.number(sample.number, word)).collect();
        let old: Vec<Int> = planes.iter().map(|&plane| tile.load(plane)).collect();
        let new = match self.blend {
            Some(equation) => {
                texel::pack_scaled(format, self.blend(equation, [color(Key::Location), color(Key::Extra)], &old))
            }
            None => texel::pack(format, color(Key::Location)),
        };
        let mut kept = [0; 4];
        for (_, channel) in
            format.channels.iter().enumerate().filter(|(component, _)| self.write_mask.as_raw() >> component & 1 == 0)
        {
            channel.inspect(|channel| {
                kept[channel.shift as usize / 32] |= u32::MAX >> (32 - channel.bits) << (channel.shift % 32)
            });
        }
        for word in 0..format.words() {
            let value = self
                .logic
                .map_or(new[word], |op| logic(op, new[word], old[word]) & (u32::MAX >> (32 - 8 * format.bytes.min(4))));
            tile.store(planes[word], (value & !kept[word]) | (old[word] & kept[word]), sample.covered, old[word]);
        }
    }
}
