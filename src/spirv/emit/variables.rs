//! Variables of the invocation's own, inputs and outputs.
//!
//! A variable is a slot for each word, unless it is large and indexed at run time: then it lies in the routine's
//! locals, with each word's lanes side by side.

use super::pointer::{Place, Range};
use super::{Call, Emitter, Object, Words, zero};
use crate::ir::{self, Bool, Float, Int, Param, Ptr, Value, Var, Word, memory::Memory};
use crate::spirv::interface::Interface;
use crate::spirv::module::Instruction;
use crate::spirv::shader::Global;
use crate::spirv::{At, BuiltIn, ExecutionModel, Io, Key, OrRefuse, Result, refuse};
use rspirv::spirv::Op;

const MAX_SLOTS: usize = 1024;
/// Up to this many places, an index picks among them with selects.
const MAX_SELECTS: usize = 6;
const MAX_LOCAL_BYTES: usize = 1 << 21;

/// A word that lanes write under masks.
#[derive(Clone, Copy)]
pub struct Slot {
    /// Right for the running lanes, so it stays uniform or constant in divergent code.
    active: Var,
    /// Right for all lanes. It becomes `active` when parked lanes return.
    full: Var,
}

impl Slot {
    pub fn halves(self) -> (Var, Var) {
        (self.active, self.full)
    }

    pub fn get(self) -> Value {
        self.active.get()
    }

    /// Leaves zero behind, so that an enclosing loop has nothing to carry.
    pub fn take(self) -> Value {
        self.full.set(zero());
        self.active.replace(zero())
    }

    /// `scope` has the lanes that can ever read the slot.
    fn set(self, word: Value, mask: Bool, scope: Bool) {
        self.active.set(word);
        self.full.set(if mask == scope { word } else { mask.select(word, self.full.get()) });
    }
}

pub enum Storage {
    Slots { slots: Vec<Slot>, scope: Bool },
    Local { offset: u32 },
}

fn locals(offset: u32) -> Memory {
    (Ptr::param(Param::Locals) + offset).mutable()
}

fn lane_offsets(word: Int) -> Int {
    word * (4 * ir::lanes() as u32) + Int::lane() * 4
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

/// Picks among what `read` gives for each place that `offset` can be.
fn pick(range: Range, offset: Int, mut read: impl FnMut(usize) -> Result<Words>) -> Result<Words> {
    let mut picked = Words::new();
    for place in range.places(offset) {
        let (words, here) = (read(place)?, offset.eq(place as u32));
        picked = if picked.is_empty() {
            words
        } else {
            words.iter().zip(picked).map(|(&new, old)| here.select(new, old)).collect()
        };
    }
    Ok(picked)
}

impl<'a> Emitter<'a> {
    fn new_slots(&mut self, count: usize) -> Vec<Slot> {
        let slots: Vec<Slot> = (0..count).map(|_| Slot { active: Var::zero(), full: Var::zero() }).collect();
        self.twins.extend(slots.iter().flat_map(|&slot| [(slot.active, slot), (slot.full, slot)]));
        slots
    }

    /// Writes the slots that stand for a result.
    pub fn write_result(&mut self, id: u32, words: &[Value]) -> Result<()> {
        // Slots are never replaced, or a loop would find new ones to carry each time that it is emitted again.
        let more = self.new_slots(words.len().saturating_sub(self.slots.get(&id).map_or(0, Vec::len)));
        self.slots.entry(id).or_default().extend(more);
        let (mask, scope) = (self.mask(), self.frames[self.function_frame()].entry_mask);
        self.slots[&id].iter().zip(words).for_each(|(slot, &word)| slot.set(word, mask, scope));
        Ok(())
    }

    fn shares_outputs(&self) -> bool {
        self.shader.model == ExecutionModel::TessellationControl
    }

    pub fn declare_globals(&mut self) -> Result<()> {
        let mut globals: Vec<_> = self.shader.globals.iter().collect();
        globals.sort_by_key(|&(&id, _)| id);
        for (&id, global) in globals {
            match *global {
                Global::Output { ref interface, initializer } if self.shares_outputs() => {
                    let Some(words) = initializer.map(|constant| self.words(constant)).transpose()? else { continue };
                    for (place, (&io, word)) in interface.words.iter().cycle().zip(words).enumerate() {
                        self.stage.store_output(
                            io,
                            ((place / interface.words.len()) as u32).into(),
                            export(io, word),
                            self.mask.get(),
                        );
                    }
                }
                Global::Private { initializer } | Global::Output { initializer, .. } => {
                    _ = self.declare(id, initializer)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn local_variable(&mut self, call: Call) -> Result<Object> {
        self.declare(call.id, call.args.get(1).copied())
    }

    fn declare(&mut self, id: u32, initializer: Option<u32>) -> Result<Object> {
        let count = self.shader.words_of(self.pointee(id)?)?;
        let storage = match self.storage.remove(&id) {
            Some(Storage::Slots { slots, .. }) => Storage::Slots { slots, scope: self.mask() },
            Some(local) => local,
            None if count <= MAX_SLOTS && !self.shader.hints.in_memory.contains(&id) => {
                Storage::Slots { slots: self.new_slots(count), scope: self.mask() }
            }
            None => {
                self.local_bytes += 4 * count;
                if self.is_probe && self.local_bytes > MAX_LOCAL_BYTES {
                    refuse!("an invocation's variables take more than {MAX_LOCAL_BYTES} bytes");
                }
                Storage::Local { offset: ir::reserve_local((4 * count * ir::lanes()) as u32) }
            }
        };
        if let (&Storage::Local { offset }, None, 1..) = (&storage, initializer, count) {
            ir::for_range(0.into(), (count as u32).into(), &[], |word| {
                locals(offset).store(lane_offsets(word), 4, &[zero()], true.into())
            });
        }
        self.storage.insert(id, storage);
        let pointer = Object::variable(id);
        if let Some(constant) = initializer {
            self.store(&pointer, 0, &self.words(constant)?)?;
        }
        Ok(pointer)
    }

    pub fn forget_locals(&mut self, entry_block: &[Instruction]) {
        for variable in entry_block.iter().filter(|instruction| instruction.op == Op::Variable) {
            if let Some(Storage::Slots { slots, .. }) = self.storage.get(&variable.id) {
                slots.iter().for_each(|slot| _ = slot.take());
            }
        }
    }

    pub fn outputs(&mut self) -> Result<Vec<(Io, Value)>> {
        let mut outputs = Vec::new();
        for (&id, global) in
            self.shader.globals.iter().filter(|_| self.shader.model != ExecutionModel::TessellationControl)
        {
            if let Global::Output { interface, .. } = global {
                let words = self.load_variable(&Object::variable(id), interface.words.len(), At::Declared)?;
                outputs.extend(interface.words.iter().zip(words).map(|(&io, word)| (io, export(io, word))));
            }
        }
        outputs.sort_by_key(|(io, _)| io.key);
        Ok(outputs)
    }

    /// The interface of a variable that lives in the stage, and not here.
    pub fn staged(&self, variable: u32) -> Option<(&'a Interface, bool)> {
        match self.shader.globals.get(&variable)? {
            Global::Input(interface) => Some((interface, false)),
            Global::Output { interface, .. } if self.shares_outputs() => Some((interface, true)),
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

    pub fn load_variable(&mut self, pointer: &Object, count: usize, at: At) -> Result<Words> {
        let Place::Variable { variable, range, .. } = pointer.place else {
            refuse!("the pointer is not to a variable")
        };
        let (offset, vertex) = (Int(pointer.words[0]), Int(pointer.words[1]));
        if let Some((interface, is_output)) = self.staged(variable) {
            let length = interface.words.len();
            let mut word = |place: usize| {
                let (io, vertex) = (interface.words[place % length], vertex + (place / length) as u32);
                if is_output { import(io, self.stage.load_output(io, vertex)) } else { self.input(io, vertex, at) }
            };
            return pick(range, offset, |first| Ok((first..first + count).map(&mut word).collect()));
        }
        let slots = match self.storage.get(&variable).or_not(variable, "a variable in scope")? {
            &Storage::Local { offset: start } => {
                return Ok((0..count as u32)
                    .map(|word| locals(start).probing().word(lane_offsets(offset + word)))
                    .collect());
            }
            Storage::Slots { slots, .. } => slots,
        };
        if range.places(offset).len() > MAX_SELECTS {
            if let Some(table) = slots.iter().map(|slot| slot.get().constant()).collect::<Option<Vec<u32>>>() {
                let table = ir::constant_data(&table).constants();
                // The bound must hold for the value itself, because the load may move above the code that made it.
                let offset = offset.umin(slots.len().saturating_sub(count) as u32);
                return Ok((0..count as u32).map(|word| table.word((offset + word) * 4)).collect());
            }
            self.hints.in_memory.insert(variable);
        }
        let read = |first: usize| slots.get(first..first + count).or_not(variable, "large enough");
        match self.is_probe && self.hints.in_memory.contains(&variable) {
            true => read(0).map(|slots| slots.iter().map(|_| locals(0).row(0)).collect()),
            false => pick(range, offset, |first| Ok(read(first)?.iter().map(|slot| slot.get()).collect())),
        }
    }

    pub fn store_variable(&mut self, pointer: &Object, words: &[Value]) -> Result<()> {
        let Place::Variable { variable, range, .. } = pointer.place else {
            refuse!("the pointer is not to a variable")
        };
        let (offset, vertex, mask) = (Int(pointer.words[0]), Int(pointer.words[1]), self.mask());
        let pointee = self.pointee(variable)?;
        if range.places(offset).last().unwrap_or(0) + words.len() > self.shader.words_of(pointee)? {
            refuse!("the value does not fit the variable");
        }
        if let Some((interface, true)) = self.staged(variable) {
            for (first, (number, &word)) in
                range.places(offset).flat_map(|first| words.iter().enumerate().map(move |word| (first, word)))
            {
                let (place, length) = (first + number, interface.words.len());
                let io = interface.words[place % length];
                self.stage.store_output(
                    io,
                    vertex + (place / length) as u32,
                    export(io, word),
                    mask & offset.eq(first as u32),
                );
            }
            return Ok(());
        }
        match self.storage.get(&variable).or_not(variable, "a variable that can be written")? {
            &Storage::Local { offset: start } => {
                for (number, &word) in words.iter().enumerate() {
                    let (memory, offsets) = (locals(start).probing(), lane_offsets(offset + number as u32));
                    let word = Float(word).observe().0;
                    match offset.is_uniform() {
                        true => memory.store(offsets, 4, &[mask.select(word, memory.word(offsets))], true.into()),
                        false => memory.store(offsets, 4, &[word], mask),
                    }
                }
            }
            Storage::Slots { .. } if self.is_probe && range.places(offset).len() > MAX_SELECTS => {
                self.hints.in_memory.insert(variable);
            }
            Storage::Slots { slots, scope } => {
                for first in range.places(offset) {
                    let here = offset.eq(first as u32);
                    slots[first..]
                        .iter()
                        .zip(words)
                        .for_each(|(slot, &word)| slot.set(here.select(word, slot.get()), mask, *scope));
                }
            }
        }
        Ok(())
    }
}
