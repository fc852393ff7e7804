//! Blending, logic operations and write masks.

use super::advanced::AdvancedBlend;
use super::outputs::Outputs;
use super::source::Source;
use super::{Planes, Sample, constants};
use crate::abi::pixel::PixelConstants;
use crate::format::{Channel, Numeric};
use crate::ir::{Float, Int, Word, strands};
use crate::routine::texel::{self, Texel};
use crate::spirv::Key;
use ash::vk::{self, BlendFactor, BlendOp};
use std::mem::offset_of;

const ALPHA: usize = 3;

/// A component's place in the arrays of a `BlendEquation`.
fn part_of(component: usize) -> usize {
    usize::from(component == ALPHA)
}

/// Colour, then alpha.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    pub source: [BlendFactor; 2],
    pub destination: [BlendFactor; 2],
    pub operation: [BlendOp; 2],
    /// Takes the place of all the above.
    pub advanced: Option<AdvancedBlend>,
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
        match factor {
            F::ZERO => 0.0.into(),
            F::SRC_COLOR => self.source[component],
            F::DST_COLOR => self.destination[component],
            F::CONSTANT_COLOR => self.constant[component],
            F::SRC1_COLOR => self.second[component],
            F::SRC_ALPHA => self.source[ALPHA],
            F::DST_ALPHA => self.destination[ALPHA],
            F::CONSTANT_ALPHA => self.constant[ALPHA],
            F::SRC1_ALPHA => self.second[ALPHA],
            F::ONE_MINUS_SRC_COLOR => 1.0 - self.source[component],
            F::ONE_MINUS_DST_COLOR => 1.0 - self.destination[component],
            F::ONE_MINUS_CONSTANT_COLOR => 1.0 - self.constant[component],
            F::ONE_MINUS_SRC1_COLOR => 1.0 - self.second[component],
            F::ONE_MINUS_SRC_ALPHA => 1.0 - self.source[ALPHA],
            F::ONE_MINUS_DST_ALPHA => 1.0 - self.destination[ALPHA],
            F::ONE_MINUS_CONSTANT_ALPHA => 1.0 - self.constant[ALPHA],
            F::ONE_MINUS_SRC1_ALPHA => 1.0 - self.second[ALPHA],
            F::SRC_ALPHA_SATURATE if component != ALPHA => self.source[ALPHA].min(1.0 - self.destination[ALPHA]),
            _ => 1.0.into(),
        }
    }
}

/// The four bits of a `VkLogicOp` are its truth table.
fn logic(op: vk::LogicOp, new: Int, old: Int) -> Int {
    let terms = [new & old, new & !old, !new & old, !new & !old].into_iter().enumerate();
    terms.filter(|(bit, _)| op.as_raw() >> bit & 1 != 0).fold(0.into(), |all: Int, (_, term)| all | term)
}

impl BlendEquation {
    /// One component of the result. It is multiplied by `scale`, as `old` is.
    fn apply(&self, colors: &Colors, component: usize, old: Float, scale: f32) -> Float {
        let part = part_of(component);
        let source = colors.source[component];
        let source_factor = colors.factor(self.source[part], component);
        let old_factor = colors.factor(self.destination[part], component);
        // A factor of zero hides even an infinity.
        let weighted =
            if source_factor.constant() == Some(0) { source_factor } else { source * (source_factor * scale) };
        let add_old = |term: Float, factor: Float| {
            if old_factor.constant() == Some(0) { term } else { old.mul_add(factor, term) }
        };
        match self.operation[part] {
            BlendOp::SUBTRACT => add_old(weighted, -old_factor),
            BlendOp::REVERSE_SUBTRACT => add_old(-weighted, old_factor),
            BlendOp::MIN => (source * scale).min(old),
            BlendOp::MAX => (source * scale).max(old),
            _ => add_old(weighted, old_factor),
        }
    }

    /// Brings a result of `apply` into the range from 0 to `scale`, with no more steps than the equation needs.
    fn saturate(&self, result: Float, component: usize, scale: f32) -> Float {
        let part = part_of(component);
        if self.operation[part] != BlendOp::ADD {
            return result.clamp(0.0, scale);
        }
        // Laying one colour over another stays in range, to well within what rounding hides.
        let has_own_share = self.source[part] == BlendFactor::SRC_ALPHA
            || (self.source[part] == BlendFactor::ONE && component == ALPHA);
        let is_mix = has_own_share && self.destination[part] == BlendFactor::ONE_MINUS_SRC_ALPHA;
        if is_mix { result } else { result.min(scale) }
    }
}

impl ColorTarget {
    /// For each word of a texel, the bits that the write mask keeps.
    fn kept_bits(&self) -> [u32; 4] {
        let mut kept = [0; 4];
        for (component, channel) in self.planes.format.channels.into_iter().enumerate() {
            let is_written = self.write_mask.as_raw() >> component & 1 == 1;
            if !is_written && let Some(Channel { shift, bits }) = channel {
                kept[shift as usize / 32] |= low_bits(bits) << (shift % 32);
            }
        }
        kept
    }

    /// Whether nothing of the old colour remains.
    pub(super) fn is_opaque(&self) -> bool {
        self.blend.is_none() && self.logic.is_none() && self.kept_bits() == [0; 4]
    }

    /// The result, multiplied by `texel::scales`, which spares the destination two multiplications.
    fn blend(&self, equation: BlendEquation, [source, second]: [Texel; 2], old_words: &[Int]) -> Texel {
        let format = self.planes.format;
        let scales = texel::scales(format);
        let old = texel::unpack_scaled(format, old_words);
        let clamp = |color: Texel| color.map(|x| texel::clamp(format, Float(x)));
        let constant = std::array::from_fn(|at| constants().field(offset_of!(PixelConstants, blend) + 4 * at));
        let colors = Colors {
            source: clamp(source),
            second: clamp(second),
            destination: texel::unscale(format, old).map(Float),
            constant: clamp(constant),
        };
        if let Some(advanced) = equation.advanced {
            let rounding = scales.map(|scale| if scale > 1.0 { 0.5 / scale } else { 0.0 });
            let blended = advanced.apply(colors.source, colors.destination, rounding);
            return std::array::from_fn(|at| (texel::clamp(format, blended[at]) * scales[at]).0);
        }
        std::array::from_fn(|component| {
            let result = equation.apply(&colors, component, Float(old[component]), scales[component]);
            match format.numeric {
                Numeric::Unorm | Numeric::Srgb => equation.saturate(result, component, scales[component]).0,
                _ => texel::clamp(format, result).0,
            }
        })
    }

    /// The shader's colour for this attachment. `key` chooses between the first and the second source.
    fn color(&self, outputs: &Outputs, key: fn(u32) -> Key, alpha_to_one: bool) -> Texel {
        let format = self.planes.format;
        std::array::from_fn(|component| {
            let is_replaced = component == ALPHA && alpha_to_one && !format.is_integer();
            match outputs.get(key(4 * self.location + component as u32)) {
                Some(word) if !is_replaced => word,
                _ => texel::absent(format, component),
            }
        })
    }

    pub(super) fn write(&self, source: &Source, sample: Sample, outputs: &Outputs, alpha_to_one: bool) {
        let format = self.planes.format;
        let planes: Vec<Int> = (0..format.words()).map(|word| self.planes.number(sample.number, word)).collect();
        let colors = [Key::Location, Key::Extra].map(|key| self.color(outputs, key, alpha_to_one));
        let unblended = if self.blend.is_none() { texel::pack(format, colors[0]) } else { Vec::new() };
        strands::exclusive(|| {
            let old: Vec<Int> = planes.iter().map(|&plane| source.load(plane)).collect();
            let new = match self.blend {
                Some(equation) => texel::pack_scaled(format, self.blend(equation, colors, &old)),
                None => unblended,
            };
            let kept = self.kept_bits();
            for word in 0..format.words() {
                let value = match self.logic {
                    Some(op) => logic(op, new[word], old[word]) & low_bits(8 * format.bytes),
                    None => new[word],
                };
                source.store(planes[word], (value & !kept[word]) | (old[word] & kept[word]), sample.covered, old[word]);
            }
        });
    }
}

/// As many of them as a word has.
fn low_bits(count: u32) -> u32 {
    u32::MAX >> (32 - count.min(32))
}
