//! What a module says of its source files and lines, by `OpLine` or by NonSemantic.Shader.DebugInfo.100.
//!
//! A damaged module just says less. A file is known by the id of the `OpString` that has its name.

use super::module::{Instruction, Module, string};
use rspirv::spirv::Op;

const SET_NAME: &str = "NonSemantic.Shader.DebugInfo.100";
const DEBUG_SCOPE: u32 = 23;
const DEBUG_NO_SCOPE: u32 = 24;
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub file: u32,
    /// From 1.
    pub number: u32,
}

/// An instruction that only says something of those after it.
pub enum Marker {
    Line(Option<SourceLine>),
    /// The id of the call that they were inlined for, if they were.
    InlinedAt(Option<u32>),
    Other,
}

pub struct DebugInfo<'a> {
    module: &'a Module,
    /// The id of the extended instruction set.
    set: Option<u32>,
}

impl<'a> DebugInfo<'a> {
    pub fn of(module: &'a Module) -> DebugInfo<'a> {
        let set = module.all(Op::ExtInstImport).find(|import| string(module.operands(import)).0 == SET_NAME);
        DebugInfo { module, set: set.map(|import| import.id) }
    }

    /// The number and the operands of an instruction of the extended set.
    fn extended(&self, instruction: &Instruction) -> Option<&'a [u32]> {
        let (&set, rest) = self.module.operands(instruction).split_first()?;
        (matches!(instruction.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) && Some(set) == self.set).then_some(rest)
    }

    pub fn marker(&self, instruction: &Instruction) -> Option<Marker> {
        let line = |file, number| (number > 0).then_some(SourceLine { file, number });
        match (instruction.op, self.module.operands(instruction)) {
            (Op::Line, &[file, number, ..]) => return Some(Marker::Line(line(file, number))),
            (Op::NoLine, _) => return Some(Marker::Line(None)),
            _ => {}
        }
        Some(match *self.extended(instruction)? {
            [DEBUG_LINE, source, number, ..] => Marker::Line(
                self.file_of(source).zip(self.constant(number)).and_then(|(file, number)| line(file, number)),
            ),
            [DEBUG_NO_LINE, ..] => Marker::Line(None),
            [DEBUG_SCOPE, _, inlined_at, ..] => Marker::InlinedAt(Some(inlined_at)),
            [DEBUG_SCOPE | DEBUG_NO_SCOPE, ..] => Marker::InlinedAt(None),
            _ => Marker::Other,
        })
    }

    fn file_of(&self, source: u32) -> Option<u32> {
        let &[DEBUG_SOURCE, file, ..] = self.extended(self.module.definition(source)?)? else { return None };
        Some(file)
    }

    fn constant(&self, id: u32) -> Option<u32> {
        let constant = self.module.definition(id).filter(|definition| definition.op == Op::Constant)?;
        self.module.operands(constant).first().copied()
    }

    /// A file's text, if the module carries it. It may come in several parts.
    pub fn text_of(&self, file: u32) -> Option<String> {
        let mut text = Vec::new();
        let mut is_wanted = false;
        for instruction in self.module.instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            let words = match (instruction.op, self.module.operands(instruction), self.extended(instruction)) {
                (Op::Source, [_, _, name, words @ ..], _) => {
                    is_wanted = *name == file && text.is_empty();
                    words
                }
                (_, _, Some([DEBUG_SOURCE, name, rest @ ..])) => {
                    is_wanted = *name == file && text.is_empty();
                    rest.first().map_or(&[][..], |&id| self.string_words(id))
                }
                (Op::SourceContinued, words, _) => words,
                (_, _, Some(&[DEBUG_SOURCE_CONTINUED, id])) => self.string_words(id),
                _ => continue,
            };
            if is_wanted {
                // A part may end inside a character.
                text.extend(words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0));
            }
        }
        (!text.is_empty()).then(|| String::from_utf8_lossy(&text).into_owned())
    }

    fn string_words(&self, id: u32) -> &'a [u32] {
        match self.module.definition(id) {
            Some(definition) if definition.op == Op::String => self.module.operands(definition),
            _ => &[],
        }
    }

    pub fn name_of(&self, file: u32) -> String {
        string(self.string_words(file)).0
    }
}
