//! An assembler for the few x86-64 instructions that the generator needs.
//!
//! A routine's bytes are its usual code, then its *cold* code for rare paths, then its *pool* of constants. Every
//! reference among them is relative, so the bytes may lie anywhere.

mod encode;
mod general;
mod masks;
mod operand;
#[cfg(test)]
mod tests;
mod vector;

pub use encode::{Lanes, Length, VEX_REGISTERS};
pub use general::*;
pub use masks::*;
pub use operand::*;
pub use vector::*;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const JUMP: u8 = 0xe9;
const JUMP_IF: [u8; 2] = [0x0f, 0x80];
/// Fills the gap before the pool.
const TRAP: u8 = 0xcc;

/// A place in the code that can be jumped to, before or after it is placed.
#[derive(Clone, Copy)]
pub struct Mark(u32);

#[derive(Clone, Copy, Default)]
struct Position {
    section: usize,
    offset: usize,
}

/// What a relative displacement leads to.
enum Goal {
    Mark(Mark),
    /// A displacement counts from the end of its instruction, so it must know how many bytes follow it there.
    Pool {
        offset: u32,
        trailing_bytes: usize,
    },
}

pub struct Assembler {
    /// What vector instructions are encoded for.
    pub extension: Extension,
    /// The usual code, and then ever colder code.
    sections: Vec<Vec<u8>>,
    /// The one that instructions go to.
    section: usize,
    marks: Vec<Position>,
    /// The displacements that `finish` fills in.
    fixups: Vec<(Position, Goal)>,
    /// Each constant is aligned to its own size.
    pool: Vec<u32>,
    pool_offsets: FxHashMap<Constant, u32>,
}

type Constant = SmallVec<[u32; Extension::Avx2.lanes()]>;

impl Assembler {
    pub fn new(extension: Extension) -> Assembler {
        Assembler {
            extension,
            sections: vec![Vec::new()],
            section: 0,
            marks: Vec::new(),
            fixups: Vec::new(),
            pool: Vec::new(),
            pool_offsets: FxHashMap::default(),
        }
    }

    /// The length so far of the code that is not cold, which comes first.
    pub fn usual_bytes(&self) -> usize {
        self.sections[0].len()
    }

    /// What follows is away from the present code, until `end_cold`. So it must start at a mark, and end in a jump.
    pub fn begin_cold(&mut self) {
        self.section += 1;
        if self.section == self.sections.len() {
            self.sections.push(Vec::new());
        }
    }

    pub fn end_cold(&mut self) {
        self.section -= 1;
    }

    fn section(&mut self) -> &mut Vec<u8> {
        &mut self.sections[self.section]
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.section().extend_from_slice(bytes);
    }

    fn here(&mut self) -> Position {
        Position { section: self.section, offset: self.section().len() }
    }

    fn relative(&mut self, goal: Goal) {
        let here = self.here();
        self.fixups.push((here, goal));
        self.bytes(&0i32.to_le_bytes());
    }

    pub fn mark(&mut self) -> Mark {
        self.marks.push(Position::default());
        Mark(self.marks.len() as u32 - 1)
    }

    pub fn place(&mut self, mark: Mark) {
        self.marks[mark.0 as usize] = self.here();
    }

    pub fn jump(&mut self, mark: Mark) {
        self.bytes(&[JUMP]);
        self.relative(Goal::Mark(mark));
    }

    pub fn jump_if(&mut self, condition: Condition, mark: Mark) {
        self.bytes(&[JUMP_IF[0], JUMP_IF[1] | condition.0]);
        self.relative(Goal::Mark(mark));
    }

    fn pooled(&mut self, words: Constant) -> Address {
        let offset = self.pool_offsets.entry(words).or_insert_with_key(|words| {
            let start = self.pool.len().next_multiple_of(words.len());
            self.pool.resize(start, 0);
            self.pool.extend(words);
            (size_of::<u32>() * start) as u32
        });
        Address::Pool(*offset)
    }

    pub fn constant_word(&mut self, word: u32) -> Address {
        self.pooled(Constant::from_slice(&[word]))
    }

    /// A constant vector.
    pub fn constant(&mut self, word_of_lane: impl Fn(usize) -> u32) -> Address {
        self.pooled((0..self.extension.lanes()).map(word_of_lane).collect())
    }

    /// A constant with the same word in every lane.
    pub fn splat(&mut self, word: u32) -> Operand<Vector> {
        match self.extension {
            Extension::Avx2 => Operand::Memory(self.constant(|_| word)),
            Extension::Avx512 => Operand::Repeated(self.constant_word(word)),
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut text = Vec::new();
        let mut starts = Vec::new();
        for section in &self.sections {
            starts.push(text.len());
            text.extend_from_slice(section);
        }
        let pool_start = text.len().next_multiple_of(self.extension.vector_bytes());
        text.resize(pool_start, TRAP);
        self.pool.resize(self.pool.len().next_multiple_of(self.extension.lanes()), 0);
        text.extend(self.pool.iter().flat_map(|word| word.to_le_bytes()));

        let offset_of = |position: Position| starts[position.section] + position.offset;
        for (position, goal) in self.fixups {
            let field = offset_of(position)..offset_of(position) + size_of::<i32>();
            let (target, instruction_end) = match goal {
                Goal::Mark(mark) => (offset_of(self.marks[mark.0 as usize]), field.end),
                Goal::Pool { offset, trailing_bytes } => (pool_start + offset as usize, field.end + trailing_bytes),
            };
            text[field].copy_from_slice(&(target as i32 - instruction_end as i32).to_le_bytes());
        }
        text
    }
}
