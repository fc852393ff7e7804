//! Whether the texels that an instruction reads have memory. The instruction runs once more, on an image of the same
//! shape whose one channel is set where the real texel has none.

use super::Texture;
use crate::format::Format;
use crate::ir::{Int, Value};
use crate::resource::{ImageParams, Reduction, SamplerParams, Source};
use crate::spirv::{ImageAccess, ImageInstruction, ImageOperation};
use ash::vk;

impl Texture {
    /// The first word is zero if all are resident.
    pub(super) fn residency(&self, access: &ImageAccess) -> Vec<Value> {
        let mut code = super::null();
        if !self.params.has_holes {
            return code;
        }
        let format =
            Format::of(if self.params.format.is_integer() { vk::Format::R8_UINT } else { vk::Format::R8_UNORM });
        let reduction =
            if self.sampling.reduction == Reduction::Min { Reduction::Max } else { self.sampling.reduction };
        let absences = Texture {
            params: ImageParams { format, swizzle: Source::IDENTITY, ycbcr: None, ..self.params },
            sampling: SamplerParams { reduction, ..self.sampling },
            stands_for: Some(self.params.format),
            ..*self
        };
        let instruction = ImageInstruction { residency: false, compares: false, component: 0, ..access.instruction };
        let words = absences.access(&ImageAccess { instruction, ..*access });
        let count = if instruction.operation == ImageOperation::Gather { 4 } else { 1 };
        code[0] = words[..count].iter().fold(Int::from(0), |any, &word| any | Int(word)).ne(0).to_int().0;
        code
    }
}
