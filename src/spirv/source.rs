//! What a module says about its source: lines, names and format strings. A damaged module just says less.

use super::debug_info::{DebugInfo, Marker, SourceLine};
use super::module::{Instruction, string};
use super::shader::Global;
use super::{Resource, SpirvShader};
use rspirv::spirv::Op;

/// The type of an argument of `debugPrintfEXT`.
#[derive(Clone, Copy)]
pub struct Printed {
    pub bits: u32,
    pub float: bool,
    pub words: usize,
}

impl SpirvShader {
    /// The number and operands of an instruction of this extended set.
    pub(super) fn extended(&self, instruction: &Instruction, set: &str) -> Option<&[u32]> {
        let (&id, rest) = self.module.operands(instruction).split_first()?;
        (instruction.op == Op::ExtInst && self.module.text(id)? == set).then_some(rest)
    }

    /// The format string and the arguments, if the instruction is a `debugPrintfEXT`.
    pub(super) fn printf(&self, instruction: &Instruction) -> Option<(u32, &[u32])> {
        let [1, format, arguments @ ..] = self.extended(instruction, "NonSemantic.DebugPrintf")? else { return None };
        Some((*format, arguments))
    }

    /// The instructions up to the one at `position`, from that one backwards.
    fn back_from(&self, position: u32) -> impl Iterator<Item = &Instruction> {
        let all = &self.module.instructions;
        all[..all.partition_point(|instruction| instruction.position <= position)].iter().rev()
    }

    /// The format string and the arguments' types of the `debugPrintfEXT` at `position`.
    pub fn format_at(&self, position: u32) -> Option<(String, Vec<Printed>)> {
        let (format, arguments) = self.printf(self.back_from(position).next()?)?;
        let printed = |&id: &u32| {
            let ty = self.types.get(self.type_of(id).ok()?).ok()?;
            // What is not a number is a device address.
            let bits = if ty.scalar.bits == 0 { 64 } else { ty.scalar.bits };
            Some(Printed { bits, float: ty.scalar.float, words: ty.words as usize })
        };
        Some((self.module.text(format)?, arguments.iter().map(printed).collect::<Option<_>>()?))
    }

    /// The file and line of the instruction at `position`.
    pub fn line_at(&self, position: u32) -> Option<(String, u32)> {
        let debug_info = DebugInfo::of(&self.module);
        let mut function = self.back_from(position).take_while(|instruction| instruction.op != Op::FunctionEnd);
        let SourceLine { file, number } = function.find_map(|instruction| match debug_info.marker(instruction) {
            Some(Marker::Line(line)) => Some(line),
            _ => None,
        })??;
        Some((debug_info.name_of(file), number))
    }

    pub fn file_name(&self, file: u32) -> String {
        DebugInfo::of(&self.module).name_of(file)
    }

    /// If the module carries it.
    pub fn file_text(&self, file: u32) -> Option<String> {
        DebugInfo::of(&self.module).text_of(file)
    }

    /// A variable's name. A block without one goes by its type's.
    pub fn name_of(&self, variable: u32) -> Option<String> {
        let name = |id| {
            let mut names = self.module.all(Op::Name).map(|name| self.module.operands(name));
            Some(string(&names.find(|operands| operands[0] == id)?[1..]).0).filter(|name| !name.is_empty())
        };
        name(variable).or_else(|| name(self.variable(variable).ok()?.1))
    }

    pub fn is_output(&self, variable: u32) -> bool {
        matches!(self.globals.get(&variable), Some(Global::Output { .. }))
    }

    pub fn resource_of(&self, variable: u32) -> Option<Resource> {
        let Global::Resource(resource) = self.globals.get(&variable)? else { return None };
        Some(self.resources[*resource])
    }

    /// The variable that one of `resources` is, or 0 for descriptors that the shader finds in a heap.
    pub fn variable_of(&self, resource: usize) -> u32 {
        let is_it = |global: &Global| matches!(global, Global::Resource(number) if *number == resource);
        self.globals.iter().find(|(_, global)| is_it(global)).map_or(0, |(&id, _)| id)
    }

    /// The bytes of the narrowest scalar that the module has, up to four.
    pub fn narrowest_scalar(&self) -> u32 {
        let scalars = self.module.all(Op::TypeInt).chain(self.module.all(Op::TypeFloat));
        scalars.map(|ty| self.module.operands(ty)[0] / 8).fold(4, u32::min).max(1)
    }
}
