//! Finds the Cranelift values that stand for ours: in registers, in their homes, or among the constants.
//!
//! What can be loaded again is used from its register only while that is *recent*. Cranelift never loads anything again
//! by itself: it would spill a copy.

use super::banks::Bank;
use super::{Generator, PART_BYTES, PART_LANES, Parts, flags};
use crate::ir::{self, Class, Op};
use cranelift_codegen::ir::types::{F32X4, I32, I32X4, I64};
use cranelift_codegen::ir::{Endianness, InstBuilder, InstructionData, MemFlagsData, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// A place in memory.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    pub offset: i32,
}

impl Address {
    pub fn plus(self, bytes: i32) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }

    /// Of one of consecutive vectors.
    pub fn part(self, number: usize) -> Address {
        self.plus(PART_BYTES * number as i32)
    }

    /// Of one of consecutive words.
    pub fn word(self, number: usize) -> Address {
        self.plus((size_of::<u32>() * number) as i32)
    }
}

/// The number of Cranelift instructions so far.
type Time = usize;
/// Longer saves loads, and shorter saves registers. Anything from half of this to twice runs about as fast.
const RECENT: Time = 48;

/// Two vectors for each running part, on the way to or from a value.
pub type Pairs = smallvec::SmallVec<[[Value; 2]; 4]>;

/// What is in registers.
#[derive(Default)]
pub struct Held {
    scalars: Vec<Option<Value>>,
    /// With the time of the last use. A uniform value has one part.
    vectors: Vec<(Parts, Time)>,
    constants: FxHashMap<[u32; PART_LANES], (Value, Time)>,
    /// The doubles that a low and a high word make.
    pub doubles: FxHashMap<[ir::Value; 2], Pairs>,
    /// The floats that the low and the high halves of a word make.
    pub halves: FxHashMap<ir::Value, Pairs>,
    /// Nothing that was last used up to this time is recent.
    forgotten: Time,
}

impl Held {
    pub fn new(values: usize) -> Held {
        Held { scalars: vec![None; values], vectors: vec![(Parts::new(), 0); values], ..Held::default() }
    }
}

/// Homes are aligned, which SSE needs to use them as operands.
fn home_flags() -> MemFlagsData {
    flags().with_aligned()
}

impl Generator<'_> {
    fn now(&self) -> Time {
        self.builder.func.dfg.num_insts()
    }

    fn is_recent(&self, last_use: Time) -> bool {
        last_use > self.held.forgotten && self.now() - last_use <= RECENT
    }

    /// From here on, all that can be loaded again is. Call it where the code so far may not have run, or ran for other
    /// parts.
    pub fn forget(&mut self) {
        self.held.forgotten = self.now();
        self.held.doubles.clear();
        self.held.halves.clear();
    }

    /// The operand of the instruction that made a value, if that has this opcode.
    fn operand_of(&self, value: Value, wanted: Opcode) -> Option<Value> {
        let graph = &self.builder.func.dfg;
        match graph.insts[graph.value_def(value).inst()?] {
            InstructionData::Unary { opcode, arg } | InstructionData::LoadNoOffset { opcode, arg, .. } => {
                (opcode == wanted).then_some(arg)
            }
            _ => None,
        }
    }

    /// A vector keeps the type that it was made with until an instruction needs another.
    pub fn cast(&mut self, kind: Type, vector: Value) -> Value {
        if self.builder.func.dfg.value_type(vector) == kind {
            return vector;
        }
        match self.operand_of(vector, Opcode::Bitcast) {
            Some(original) => self.cast(kind, original),
            None => self.builder.ins().bitcast(kind, MemFlagsData::new().with_endianness(Endianness::Little), vector),
        }
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.builder.ins().iconst(I32, i64::from(bits))
    }

    pub fn vector_constant(&mut self, kind: Type, words: [u32; PART_LANES]) -> Value {
        let vector = match self.held.constants.get(&words) {
            Some(&(vector, last_use)) if self.is_recent(last_use) => vector,
            _ => {
                let bytes: &[u8] = bytemuck::cast_slice(&words);
                let constant = self.builder.func.dfg.constants.insert(bytes.into());
                self.builder.ins().vconst(kind, constant)
            }
        };
        self.held.constants.insert(words, (vector, self.now()));
        self.cast(kind, vector)
    }

    /// The same word in each lane.
    pub fn splat(&mut self, kind: Type, bits: u32) -> Value {
        self.vector_constant(kind, [bits; PART_LANES])
    }

    pub fn load_at(&mut self, kind: Type, address: Address) -> Value {
        self.builder.ins().load(kind, flags(), address.base, address.offset)
    }

    pub fn store_at(&mut self, address: Address, value: Value) {
        self.builder.ins().store(flags(), value, address.base, address.offset);
    }

    /// From the address of a row to that of its first running part.
    pub fn running(&mut self, row: Address) -> Address {
        match self.turn {
            Some(turn) if row.base == self.params.frame => Address { base: turn.frame, ..row },
            Some(turn) => Address { base: self.builder.ins().iadd(row.base, turn.offset), ..row },
            None => row,
        }
    }

    /// The rows that calls pass. Between calls, any instruction may use them.
    pub fn staging_row(&self, number: usize) -> Address {
        Address { base: self.params.frame, offset: self.staging }.word(self.function.lanes * number)
    }

    /// The running parts of a value's home. A uniform value has one part.
    fn vector_home(&mut self, value: ir::Value) -> Option<Address> {
        let home = Address { base: self.params.frame, offset: self.homes.vectors[value.index()]? };
        Some(if self.function[value].class == Class::Varying { self.running(home) } else { home })
    }

    /// A pattern's row in the routine's data.
    fn table(&mut self, pattern: u32) -> Address {
        let first_word = *self.tables.entry(pattern).or_insert_with(|| {
            let start = self.data.len().next_multiple_of(PART_LANES);
            self.data.resize(start, 0);
            self.data.extend(&self.function.patterns[pattern as usize]);
            start
        });
        Address { base: self.params.data, offset: 0 }.word(first_word)
    }

    /// The lanes of the running parts, for an operand that `homes` knows to be read by lane. A uniform one is put in
    /// this staging row.
    pub fn lanes_in_memory(&mut self, value: ir::Value, staging_row: usize) -> Address {
        if let Op::Pattern(number) = self.function[value].op {
            let table = self.table(number);
            return self.running(table);
        }
        if self.function[value].class == Class::Varying {
            return self.vector_home(value).expect("what is read by lane has a home");
        }
        let row = self.staging_row(staging_row);
        self.store_row(row, value);
        row
    }

    pub fn store_row(&mut self, row: Address, value: ir::Value) {
        for (number, part) in self.vectors(I32X4, value).into_iter().enumerate() {
            self.store_at(row.part(number), part);
        }
    }

    pub fn scalar_type(&self, value: ir::Value) -> Type {
        if self.function[value].class == Class::Pointer { I64 } else { I32 }
    }

    pub fn scalar(&mut self, value: ir::Value) -> Value {
        let kind = self.scalar_type(value);
        match (self.function.constant(value), self.homes.scalars[value.index()]) {
            (Some(bits), _) => self.word(bits),
            (_, Some(home)) => self.builder.ins().load(kind, home_flags(), self.params.frame, home),
            _ => self.held.scalars[value.index()].expect("it is wanted as a scalar"),
        }
    }

    /// A uniform boolean, as the comparison that it came from if that is at hand.
    pub fn condition(&mut self, value: ir::Value) -> Value {
        let word = self.scalar(value);
        self.operand_of(word, Opcode::Bmask).unwrap_or(word)
    }

    /// How many vectors hold the running lanes of a value.
    pub fn parts_of(&self, value: ir::Value) -> usize {
        if self.function[value].class == Class::Varying { self.width } else { 1 }
    }

    fn pattern_parts(&mut self, kind: Type, number: u32) -> Parts {
        let (parts, _) = self.function.patterns[number as usize].as_chunks::<PART_LANES>();
        let is_same_in_each_turn = parts.chunks(self.width).all(|turn| turn == &parts[..self.width]);
        if is_same_in_each_turn {
            return parts[..self.width].iter().map(|&words| self.vector_constant(kind, words)).collect();
        }
        let table = self.table(number);
        let first = self.running(table);
        (0..self.width).map(|part| self.load_at(kind, first.part(part))).collect()
    }

    /// A value in each running part.
    pub fn vectors(&mut self, kind: Type, value: ir::Value) -> Parts {
        match self.function[value].op {
            Op::Const(bits) => return Parts::from_elem(self.splat(kind, bits), self.width),
            Op::Pattern(number) => return self.pattern_parts(kind, number),
            _ => {}
        }
        if !self.is_recent(self.held.vectors[value.index()].1)
            && let Some(home) = self.vector_home(value)
        {
            let parts = (0..self.parts_of(value))
                .map(|part| self.builder.ins().load(kind, home_flags(), home.base, home.part(part).offset));
            self.held.vectors[value.index()].0 = parts.collect();
        }
        let mut parts = self.held.vectors[value.index()].0.clone();
        self.held.vectors[value.index()].1 = self.now();
        for part in &mut parts {
            *part = self.cast(kind, *part);
        }
        parts.resize(self.width, parts[0]);
        parts
    }

    fn keep_scalar(&mut self, value: ir::Value, scalar: Value) {
        self.held.scalars[value.index()] = Some(scalar);
        if let Some(home) = self.homes.scalars[value.index()] {
            self.builder.ins().store(home_flags(), scalar, self.params.frame, home);
        }
    }

    fn keep_vectors(&mut self, value: ir::Value, parts: Parts) {
        if let Some(home) = self.vector_home(value) {
            for (number, &part) in parts.iter().enumerate() {
                self.builder.ins().store(home_flags(), part, home.base, home.part(number).offset);
            }
        }
        self.held.vectors[value.index()] = (parts, self.now());
    }

    /// Defines a value that was computed as a scalar.
    pub fn set_scalar(&mut self, value: ir::Value, scalar: Value) {
        self.keep_scalar(value, scalar);
        if self.banks.wants(value, Bank::Vector) {
            let vector = self.builder.ins().splat(I32X4, scalar);
            self.keep_vectors(value, Parts::from_elem(vector, 1));
        }
    }

    /// Defines a value that was computed in vectors.
    pub fn set_vectors(&mut self, value: ir::Value, parts: Parts) {
        if self.banks.wants(value, Bank::Scalar) {
            let vector = self.cast(I32X4, parts[0]);
            let scalar = self.builder.ins().extractlane(vector, 0);
            self.keep_scalar(value, scalar);
        }
        self.keep_vectors(value, parts);
    }

    /// Defines a uniform value as what lies at an address. It is read once, since another thread may change it.
    pub fn set_from_memory(&mut self, value: ir::Value, address: Address) {
        if self.banks.wants(value, Bank::Scalar) {
            let scalar = self.load_at(self.scalar_type(value), address);
            return self.set_scalar(value, scalar);
        }
        // As a float it never passes through a general register.
        let word = self.load_at(F32X4.lane_type(), address);
        let vector = self.builder.ins().splat(F32X4, word);
        self.keep_vectors(value, Parts::from_elem(vector, 1));
    }
}
