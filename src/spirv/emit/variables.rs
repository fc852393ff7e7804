//! Variables of the invocation's own, inputs and outputs.
//!
//! A variable is a slot for each word, unless it is a constant table, or is large and indexed at run time.

use super::arrays::{LocalArray, Table};
use super::object::Offsets;
use super::{Call, Emitter, Object, Place, Words, zero};
use crate::ir::{Bool, Float, Int, Param, Ptr, Value, Word};
use crate::spirv::interface::Interface;
use crate::spirv::lifetimes::Holder;
use crate::spirv::shader::Global;
use crate::spirv::{At, BuiltIn, Io, Key, OrRefuse, Result, refuse};
use rspirv::spirv::Op;

const MAX_SLOTS: usize = 1024;
/// Up to this many places, an index picks among them with selects.
const MAX_SELECTS: usize = 6;

#[derive(Clone, Copy)]
pub enum Storage {
    /// `scope` has the lanes that can ever read the variable.
    Slots {
        scope: Bool,
    },
    Array {
        array: LocalArray,
        scope: Bool,
    },
    /// It only ever holds this constant.
    Table(u32),
}

/// A variable that lives in the stage, and not here.
#[derive(Clone, Copy)]
pub struct Staged<'a> {
    pub interface: &'a Interface,
    is_output: bool,
}

/// Where a pointer leads within a variable.
#[derive(Clone, Copy)]
struct Part {
    variable: u32,
    /// In words.
    offset: Int,
    /// What the offset can be.
    offsets: Offsets,
    /// The first index of a variable that has an element for each vertex.
    vertex: Int,
}

impl Part {
    fn of(pointer: &Object) -> Result<Part> {
        let Place::Variable { variable, offsets, .. } = pointer.place else {
            refuse!("the pointer is not to a variable")
        };
        Ok(Part { variable, offset: Int(pointer.words[0]), offsets, vertex: Int(pointer.words[1]) })
    }

    fn candidates(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.offsets.candidates(self.offset)
    }

    fn is_too_scattered_for_selects(self) -> bool {
        self.candidates().len() > MAX_SELECTS
    }

    /// Picks among what `read` gives for each place that the offset can be.
    fn pick(self, mut read: impl FnMut(usize) -> Result<Words>) -> Result<Words> {
        let mut picked = Words::new();
        for place in self.candidates() {
            let words = read(place)?;
            let is_here = self.offset.eq(place as u32);
            picked = if picked.is_empty() {
                words
            } else {
                words.iter().zip(picked).map(|(&new, old)| is_here.select(new, old)).collect()
            };
        }
        Ok(picked)
    }
}

/// The word that lies `place` words after the start of `vertex`, and the vertex that it belongs to.
fn locate(interface: &Interface, vertex: Int, place: usize) -> (Io, Int) {
    let length = interface.words.len();
    (interface.words[place % length], vertex + (place / length) as u32)
}

/// A word as it crosses to or from another stage.
fn export(io: Io, word: Value) -> Value {
    match (io.scalar.bits, io.scalar.float) {
        (16, true) => Int(word).low_half().0,
        (bits @ (8 | 16), _) if io.scalar.signed => Int(word).signed_field(0, bits).0,
        _ => word,
    }
}

fn import(io: Io, word: Value) -> Value {
    match (io.scalar.bits, io.scalar.float) {
        (16, true) => Float(word).to_half().0,
        (bits @ (8 | 16), _) => Int(word).field(0, bits).0,
        _ => word,
    }
}

impl<'a> Emitter<'a> {
    fn shares_outputs(&self) -> bool {
        self.shader.stage.shares_outputs()
    }

    pub fn declare_globals(&mut self) -> Result<()> {
        let mut globals: Vec<_> = self.shader.globals.iter().collect();
        globals.sort_by_key(|&(&id, _)| id);
        for (&id, global) in globals {
            match *global {
                Global::Output { ref interface, initializer } if self.shares_outputs() => {
                    if let Some(constant) = initializer.filter(|_| !interface.words.is_empty()) {
                        self.store_staged(interface, 0.into(), 0, &self.words(constant)?, self.mask.get());
                    }
                }
                Global::Private { initializer } | Global::Output { initializer, .. } => {
                    self.declare(id, initializer)?;
                    self.receive_ray_data(id)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn local_variable(&mut self, call: Call) -> Result<Object> {
        self.declare(call.id, call.args.get(1).copied())
    }

    fn is_zero_constant(&self, id: u32) -> bool {
        self.shader.constants.get(&id).is_some_and(|words| words.iter().all(|&word| word == 0))
    }

    /// Notes memory that each invocation takes, and in the probe refuses too much of it.
    pub(super) fn count_local_bytes(&mut self, bytes: usize) -> Result<()> {
        self.budget.local_bytes += bytes;
        if self.is_probe { self.budget.check_locals() } else { Ok(()) }
    }

    /// Slots are zero already: they start so, and are retired when their function returns.
    fn declare(&mut self, id: u32, initializer: Option<u32>) -> Result<Object> {
        let pointer = Object::variable(id);
        if let Some(&constant) = self.shader.tables.get(&id) {
            self.storage.insert(id, Storage::Table(constant));
            return Ok(pointer);
        }
        self.declare_ray_queries(id)?;
        let count = self.shader.words_of(self.pointee(id)?)?;
        let scope = self.mask();
        let storage = match self.storage.get(&id) {
            Some(&Storage::Array { array, .. }) => Storage::Array { array, scope },
            _ if count <= MAX_SLOTS && !self.shader.hints.in_memory.contains(&id) => {
                self.slots.reserve(Holder::Variable(id), count);
                Storage::Slots { scope }
            }
            _ => {
                self.count_local_bytes(4 * count)?;
                Storage::Array { array: LocalArray::new(count as u32), scope }
            }
        };
        if let Storage::Array { array, .. } = storage {
            array.clear();
        }
        self.storage.insert(id, storage);
        self.trace_variable(id, initializer.is_some());
        if let Some(constant) = initializer.filter(|&constant| !self.is_zero_constant(constant)) {
            self.store(&pointer, 0, &self.words(constant)?)?;
        }
        Ok(pointer)
    }

    /// Carries out a store of a whole variable, and says so, if that takes less than a store for each word.
    pub fn store_at_once(&self, call: Call) -> bool {
        match self.storage.get(&call.args[0]).filter(|_| call.op == Op::Store) {
            Some(Storage::Table(_)) => true,
            Some(&Storage::Array { array, scope }) if self.is_zero_constant(call.args[1]) => {
                let is_defining = self.current.is_some_and(|store| self.shader.lifetimes.is_defining(store));
                // A short arm may run under an empty mask, which is harmless where no lane can read the old value.
                if is_defining || self.mask() == scope {
                    array.clear()
                } else {
                    array.clear_lanes(self.mask())
                }
                true
            }
            _ => false,
        }
    }

    pub fn outputs(&mut self) -> Result<Vec<(Io, Value)>> {
        let mut outputs = Vec::new();
        if self.shares_outputs() {
            return Ok(outputs);
        }
        for (&id, global) in &self.shader.globals {
            if let Global::Output { interface, .. } = global {
                let words = self.load_variable(&Object::variable(id), interface.words.len(), At::Declared)?;
                outputs.extend(interface.words.iter().zip(words).map(|(&io, word)| (io, export(io, word))));
            }
        }
        outputs.sort_by_key(|(io, _)| io.key);
        Ok(outputs)
    }

    pub fn staged(&self, variable: u32) -> Option<Staged<'a>> {
        match self.shader.globals.get(&variable)? {
            Global::Input(interface) => Some(Staged { interface, is_output: false }),
            Global::Output { interface, .. } if self.shares_outputs() => Some(Staged { interface, is_output: true }),
            _ => None,
        }
    }

    pub fn input(&mut self, io: Io, vertex: Int, at: At) -> Value {
        match io.key {
            Key::BuiltIn(BuiltIn::HelperInvocation, _) => self.helpers().0,
            Key::BuiltIn(BuiltIn::DeviceIndex, _) => zero(),
            Key::BuiltIn(built_in, component) if let Some(word) = self.subgroup_built_in(built_in, component) => word.0,
            _ => import(io, self.stage.input(io, vertex, at)),
        }
    }

    /// Refuses an access of `count` words that could end outside the variable.
    fn check_fit(&self, part: Part, count: usize) -> Result<()> {
        let last_start = part.candidates().next_back().unwrap_or(0);
        if last_start + count > self.shader.words_of(self.pointee(part.variable)?)? {
            refuse!("the value does not fit the variable");
        }
        Ok(())
    }

    pub fn load_variable(&mut self, pointer: &Object, count: usize, at: At) -> Result<Words> {
        let part = Part::of(pointer)?;
        if let Some(staged) = self.staged(part.variable) {
            self.check_fit(part, count)?;
            return self.load_staged(staged, part, count, at);
        }
        match *self.storage.get(&part.variable).or_not(part.variable, "a variable in scope")? {
            Storage::Array { array, .. } => {
                self.check_fit(part, count)?;
                Ok(array.load(part.offset, count as u32))
            }
            Storage::Table(constant) => self.load_table(constant, part.offset, count),
            Storage::Slots { .. } => self.load_slots(part, count),
        }
    }

    fn load_staged(&mut self, staged: Staged, part: Part, count: usize, at: At) -> Result<Words> {
        let mut load = |place: usize| {
            let (io, vertex) = locate(staged.interface, part.vertex, place);
            if staged.is_output { import(io, self.stage.load_output(io, vertex)) } else { self.input(io, vertex, at) }
        };
        part.pick(|first| Ok((first..first + count).map(&mut load).collect()))
    }

    fn load_slots(&mut self, part: Part, count: usize) -> Result<Words> {
        let slots = self.slots.of(Holder::Variable(part.variable));
        if part.is_too_scattered_for_selects() {
            let constants: Option<Vec<u32>> = slots.iter().map(|slot| slot.get().constant()).collect();
            if let Some(constants) = constants {
                return Ok(Table::new(&constants).load(part.offset, count as u32));
            }
            self.hints.in_memory.insert(part.variable);
        }
        let slots_from = |first: usize| slots.get(first..first + count).or_not(part.variable, "large enough");
        if self.is_probe && self.hints.in_memory.contains(&part.variable) {
            // It will be in memory, so the probe may know nothing of its value.
            let unknown = |_| Ptr::param(Param::Locals).mutable().row(0);
            return Ok(slots_from(0)?.iter().map(unknown).collect());
        }
        part.pick(|first| Ok(slots_from(first)?.iter().map(|slot| slot.get()).collect()))
    }

    fn load_table(&mut self, constant: u32, offset: Int, count: usize) -> Result<Words> {
        let words = &self.shader.constants[&constant];
        let first = offset.constant().unwrap_or(0) as usize;
        let known = words.get(first..first + count).or_not(constant, "large enough")?;
        if offset.constant().is_some() {
            return Ok(known.iter().map(|&bits| Int::from(bits).0).collect());
        }
        Ok(self.tables.entry(constant).or_insert_with(|| Table::new(words)).load(offset, count as u32))
    }

    pub fn store_variable(&mut self, pointer: &Object, words: &[Value]) -> Result<()> {
        let part = Part::of(pointer)?;
        let variable = part.variable;
        let mask = self.mask();
        self.check_fit(part, words.len())?;
        if let Some(Staged { interface, is_output: true }) = self.staged(variable) {
            for first in part.candidates() {
                self.store_staged(interface, part.vertex, first, words, mask & part.offset.eq(first as u32));
            }
            return Ok(());
        }
        match *self.storage.get(&variable).or_not(variable, "a variable that can be written")? {
            Storage::Table(_) => refuse!("%{variable} is not a variable that can be written"),
            Storage::Array { array, .. } => array.store(part.offset, words, mask),
            Storage::Slots { .. } if self.is_probe && part.is_too_scattered_for_selects() => {
                self.hints.in_memory.insert(variable);
            }
            Storage::Slots { scope } => self.store_slots(part, words, scope),
        }
        Ok(())
    }

    /// Stores outputs from `first` words after the start of `vertex` on.
    fn store_staged(&mut self, interface: &Interface, vertex: Int, first: usize, words: &[Value], mask: Bool) {
        for (place, &word) in (first..).zip(words) {
            let (io, vertex) = locate(interface, vertex, place);
            self.stage.store_output(io, vertex, export(io, word), mask);
        }
    }

    fn store_slots(&mut self, part: Part, words: &[Value], scope: Bool) {
        for first in part.candidates() {
            let is_here = part.offset.eq(first as u32);
            for (place, &word) in (first..).zip(words) {
                let slot = self.slots.of(Holder::Variable(part.variable))[place];
                self.write_slot(slot, is_here.select(word, slot.get()), scope);
            }
        }
    }
}
