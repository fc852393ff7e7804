//! Instructions in words, for the sanitizer's findings. A listing has the syntax of `spirv-dis`.

use super::SpirvShader;
use super::debug_info::DebugInfo;
use super::family::Family;
use super::module::{Instruction, Module, is_id_operand};
use rspirv::spirv::{GlslStd450Op, Op};

const INSTRUCTIONS_BEFORE: usize = 4;
const INSTRUCTIONS_AFTER: usize = 2;
const MAX_OPERANDS: usize = 12;

/// How an instruction came by a float that none of its operands gave it.
#[derive(PartialEq)]
pub enum FloatSource {
    /// By this name.
    Operation(String),
    /// Also an image, or an earlier stage.
    Memory,
    Constant,
    /// It took an integer's bits.
    Bits,
}

fn glsl_function(module: &Module, operands: &[u32]) -> Option<GlslStd450Op> {
    let is_glsl = module.text(operands[0])? == "GLSL.std.450";
    GlslStd450Op::from_u32(operands[1]).filter(|_| is_glsl)
}

impl SpirvShader {
    pub fn float_source_at(&self, position: u32) -> FloatSource {
        use GlslStd450Op::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
        let all = &self.module.instructions;
        let Ok(number) = all.binary_search_by_key(&position, |instruction| instruction.position) else {
            return FloatSource::Memory;
        };
        let instruction = &all[number];
        match (instruction.op, Family::of(instruction.op)) {
            (Op::Bitcast, _) => FloatSource::Bits,
            (Op::ExtInst, _) => match glsl_function(&self.module, self.module.operands(instruction)) {
                None | Some(InterpolateAtCentroid | InterpolateAtOffset | InterpolateAtSample) => FloatSource::Memory,
                Some(function) => FloatSource::Operation(format!("{function:?}")),
            },
            (Op::Load | Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadTensorNV, _) => FloatSource::Memory,
            (Op::ImageWrite, _) | (_, None | Some(Family::Composite)) => FloatSource::Constant,
            (_, Some(Family::Image | Family::SparseImage | Family::Atomic)) => FloatSource::Memory,
            (op, _) => FloatSource::Operation(format!("Op{op:?}")),
        }
    }

    /// An id, with its name or the value of a scalar constant.
    fn annotated(&self, id: u32) -> String {
        let scalar = self.type_of(id).and_then(|ty| self.types.get(ty)).map(|ty| ty.scalar);
        match (self.constants.get(&id).map(Vec::as_slice), scalar) {
            (Some(&[bits]), Ok(scalar)) if scalar.float && scalar.bits == 32 => {
                format!("%{id}({:?})", f32::from_bits(bits))
            }
            (Some(&[bits]), Ok(scalar)) if !scalar.float => format!("%{id}({})", bits as i32),
            _ => self.name_of(id).map_or_else(|| format!("%{id}"), |name| format!("%{id}({})", name.escape_debug())),
        }
    }

    fn instruction_text(&self, instruction: &Instruction) -> String {
        let operands = self.module.operands(instruction);
        let mut words = Vec::new();
        if instruction.id != 0 {
            words.push(format!("%{} =", instruction.id));
        }
        words.push(format!("Op{:?}", instruction.op));
        if instruction.ty != 0 {
            words.push(format!("%{}", instruction.ty));
        }
        for (number, &operand) in operands.iter().enumerate().take(MAX_OPERANDS) {
            words.push(match (instruction.op, number) {
                (Op::ExtInst, 1) if let Some(function) = glsl_function(&self.module, operands) => {
                    format!("{function:?}")
                }
                (op, _) if is_id_operand(op, number) => self.annotated(operand),
                _ => operand.to_string(),
            });
        }
        if operands.len() > MAX_OPERANDS {
            words.push("...".into());
        }
        words.join(" ")
    }

    /// The instruction at `position` after a `>`, between its neighbours: a line for each, which starts with its position.
    pub fn listing_around(&self, position: u32) -> Vec<String> {
        let debug_info = DebugInfo::of(&self.module);
        let is_code = |instruction: &&Instruction| debug_info.marker(instruction).is_none();
        let all = &self.module.instructions;
        let (earlier, later) = all.split_at(all.partition_point(|instruction| instruction.position < position));
        let mut shown: Vec<&Instruction> = earlier.iter().rev().filter(is_code).take(INSTRUCTIONS_BEFORE).collect();
        shown.reverse();
        shown.extend(later.iter().filter(is_code).take(1 + INSTRUCTIONS_AFTER));
        let line = |instruction: &Instruction| {
            let mark = if instruction.position == position { '>' } else { ' ' };
            format!("{mark} {:5}  {}", instruction.position, self.instruction_text(instruction))
        };
        shown.into_iter().map(line).collect()
    }
}
