//! A module's words, split into instructions and checked against the grammar.

use super::{OrRefuse, Refusal, Result, refuse};
use crate::numbered::NumberMap;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::{Capability, Decoration, MAGIC_NUMBER, Op};
use std::slice::Chunks;
use std::sync::LazyLock;

/// The specification's universal limit.
const MAX_BOUND: u32 = 4_194_303;
const MAX_WORDS: usize = 1 << 24;
const HEADER_WORDS: usize = 5;
/// A group has each decoration once. This bounds what a damaged one can cost.
const MAX_GROUP_DECORATIONS: usize = 64;

#[derive(Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    /// The result's type and id, each 0 if there is none.
    pub ty: u32,
    pub id: u32,
    /// In words from the start of the module.
    pub position: u32,
    /// Where the words that follow the result start and end.
    first_operand: u32,
    end: u32,
}

impl Instruction {
    /// The one that starts at `position` in a module.
    fn read(words: &[u32], position: usize) -> Result<Instruction> {
        let opcode = words[position] & 0xffff;
        let length = words[position] as usize >> 16;
        let Some(grammar) = GRAMMAR.get(&opcode) else { refuse!("unknown opcode {opcode} at word {position}") };
        let bare = Instruction { op: grammar.op, ty: 0, id: 0, position: position as u32, first_operand: 0, end: 0 };
        if length < grammar.least_words || position + length > words.len() {
            return Err(Refusal::new(format!("a word count of {length} does not fit")).at(&bare));
        }
        let first_operand = position + 1 + usize::from(grammar.has_type) + usize::from(grammar.has_result);
        Ok(Instruction {
            ty: if grammar.has_type { words[position + 1] } else { 0 },
            id: if grammar.has_result { words[first_operand - 1] } else { 0 },
            first_operand: first_operand as u32,
            end: (position + length) as u32,
            ..bare
        })
    }

    fn has_result(&self) -> bool {
        // Only a result and its type stand between the first word and the operands, and no type comes alone.
        self.first_operand > self.position + 1
    }
}

struct Grammar {
    op: Op,
    has_type: bool,
    has_result: bool,
    least_words: usize,
}

pub(super) fn required_operands(operands: &[LogicalOperand]) -> usize {
    operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count()
}

/// What follows any other mask is a literal or a constant.
const MASKS_BEFORE_IDS: [OperandKind; 2] = [OperandKind::ImageOperands, OperandKind::TensorAddressingOperands];

/// Whether the operand with this number, among those that follow the result, is an id.
pub(super) fn is_id_operand(op: Op, number: usize) -> bool {
    let is_own = |kind| !matches!(kind, OperandKind::IdResultType | OperandKind::IdResult);
    let declared: Vec<_> = INSTRUCTION_TABLE.get(op).operands.iter().filter(|operand| is_own(operand.kind)).collect();
    let kind = match (declared.get(number), declared.last()) {
        (Some(operand), _) => operand.kind,
        (None, Some(last)) if last.quantifier == OperandQuantifier::ZeroOrMore => last.kind,
        (None, last) => return last.is_some_and(|mask| MASKS_BEFORE_IDS.contains(&mask.kind)),
    };
    matches!(
        kind,
        OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics | OperandKind::PairIdRefIdRef
    )
}

/// The operation in an `OpSpecConstantOp`, once it is known to have the operands that it requires.
pub(super) fn nested_operation(operands: &[u32]) -> Result<(Op, &[u32])> {
    let (opcode, rest) = (operands[0], &operands[1..]);
    let Some(grammar) = GRAMMAR.get(&opcode) else { refuse!("unknown opcode {opcode}") };
    // The outer instruction has the opcode, the type and the result.
    if rest.len() + 3 < grammar.least_words {
        refuse!("Op{:?} has too few operands", grammar.op);
    }
    Ok((grammar.op, rest))
}

static GRAMMAR: LazyLock<NumberMap<u32, Grammar>> = LazyLock::new(|| {
    let entries = INSTRUCTION_TABLE.iter().map(|entry| {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let grammar = Grammar {
            op: entry.opcode,
            has_type: has(OperandKind::IdResultType),
            has_result: has(OperandKind::IdResult),
            least_words: 1 + required_operands(entry.operands),
        };
        (entry.opcode as u32, grammar)
    });
    entries.collect()
});

/// A decoration of an id, or of one of its members.
#[derive(Clone, Copy)]
struct Decorated {
    member: Option<u32>,
    decoration: u32,
    value: u32,
}

pub struct Module {
    pub words: Vec<u32>,
    pub hash: u128,
    /// Of the shader module or shader object.
    pub name: crate::name::Name,
    pub(super) instructions: Vec<Instruction>,
    definitions: NumberMap<u32, u32>,
    decorations: NumberMap<u32, Vec<Decorated>>,
}

/// A literal string, and the words that follow it.
pub(super) fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), words.get(bytes.len() / 4 + 1..).unwrap_or_default())
}

impl Module {
    /// Returns the bound of the ids.
    pub fn check_header(words: &[u32]) -> Result<u32> {
        let &[MAGIC_NUMBER, version, _, bound, _, ..] = words else {
            refuse!("the code does not start with a SPIR-V header")
        };
        if !(0x1_0000..=0x1_0600).contains(&version) {
            refuse!("the header names version {version:#x}; SPIR-V 1.0 to 1.6 are supported");
        }
        if bound > MAX_BOUND || words.len() > MAX_WORDS {
            refuse!("the header's id bound is above {MAX_BOUND}, or the module has more than {MAX_WORDS} words");
        }
        Ok(bound)
    }

    pub fn parse(words: &[u32]) -> Result<Module> {
        let bound = Module::check_header(words)?;
        let mut module = Module {
            words: words.to_vec(),
            hash: xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(words)),
            name: Default::default(),
            instructions: Vec::new(),
            definitions: NumberMap::default(),
            decorations: NumberMap::default(),
        };
        let mut position = HEADER_WORDS;
        while position < words.len() {
            let instruction = Instruction::read(words, position)?;
            if instruction.has_result() {
                module.define(instruction.id, bound).map_err(|refusal| refusal.at(&instruction))?;
            }
            position = instruction.end as usize;
            module.note_decorations(instruction.op, &words[instruction.first_operand as usize..position]);
            module.instructions.push(instruction);
        }
        Ok(module)
    }

    /// Notes that the next instruction has this result.
    fn define(&mut self, id: u32, bound: u32) -> Result<()> {
        let number = self.instructions.len() as u32;
        if !(1..bound).contains(&id) || self.definitions.insert(id, number).is_some() {
            refuse!("%{id} is out of bounds or defined twice");
        }
        Ok(())
    }

    fn note_decorations(&mut self, op: Op, operands: &[u32]) {
        let mut add = |target: u32, member, rest: &[u32]| {
            let decorated = Decorated { member, decoration: rest[0], value: rest.get(1).copied().unwrap_or(0) };
            self.decorations.entry(target).or_default().push(decorated);
        };
        match op {
            Op::Decorate | Op::DecorateId => add(operands[0], None, &operands[1..]),
            Op::MemberDecorate | Op::MemberDecorateIdEXT => add(operands[0], Some(operands[1]), &operands[2..]),
            Op::GroupDecorate => self.apply_group(operands[0], operands[1..].chunks(1)),
            Op::GroupMemberDecorate => self.apply_group(operands[0], operands[1..].chunks(2)),
            _ => {}
        }
    }

    /// Each target is an id, and perhaps a member of it.
    fn apply_group(&mut self, group: u32, targets: Chunks<u32>) {
        let members = self.decorations.get(&group).into_iter().flatten();
        let decorations: Vec<Decorated> = members.take(MAX_GROUP_DECORATIONS).copied().collect();
        for target in targets {
            let member = target.get(1).copied();
            let applied = decorations.iter().map(|&decorated| Decorated { member, ..decorated });
            self.decorations.entry(target[0]).or_default().extend(applied);
        }
    }

    /// What follows the result. The operands that the grammar requires are there.
    pub(super) fn operands(&self, instruction: &Instruction) -> &[u32] {
        &self.words[instruction.first_operand as usize..instruction.end as usize]
    }

    pub(super) fn definition(&self, id: u32) -> Option<&Instruction> {
        self.instructions.get(self.number_of_definition(id)?)
    }

    pub(super) fn number_of_definition(&self, id: u32) -> Option<usize> {
        self.definitions.get(&id).map(|&number| number as usize)
    }

    /// The string that an instruction such as `OpString` starts with.
    pub(super) fn text(&self, id: u32) -> Option<String> {
        Some(string(self.operands(self.definition(id)?)).0)
    }

    pub(super) fn type_of(&self, id: u32) -> Result<u32> {
        Ok(self.definition(id).or_not(id, "defined")?.ty)
    }

    /// The decoration's first operand, or 0 if it has none.
    pub(super) fn member_decoration(&self, id: u32, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        let matches = |entry: &&Decorated| entry.member == member && entry.decoration == decoration as u32;
        self.decorations.get(&id)?.iter().find(matches).map(|entry| entry.value)
    }

    pub(super) fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.member_decoration(id, None, decoration)
    }

    pub(super) fn declares(&self, capability: Capability) -> bool {
        let mut declared = self.instructions.iter().take_while(|instruction| instruction.op != Op::Function);
        declared
            .any(|instruction| instruction.op == Op::Capability && self.operands(instruction)[0] == capability as u32)
    }

    /// Whether anything at all has this decoration.
    pub(super) fn uses_decoration(&self, decoration: Decoration) -> bool {
        self.decorations.values().flatten().any(|entry| entry.decoration == decoration as u32)
    }

    pub(super) fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |instruction| instruction.op == op)
    }
}
