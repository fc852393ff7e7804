//! Words that lanes write under masks, and that last from one block to another.

use super::{Emitter, zero};
use crate::ir::{Bool, Checkpoint, Value, Var};
use crate::numbered::NumberMap;
use crate::spirv::lifetimes::{End, Holder};

/// One such word.
#[derive(Clone, Copy)]
pub struct Slot {
    /// Right for the running lanes, so it stays uniform or constant in divergent code.
    active: Var,
    /// Right for all lanes. It becomes `active` when parked lanes return.
    full: Var,
}

impl Slot {
    pub fn halves(self) -> [Var; 2] {
        [self.active, self.full]
    }

    pub fn get(self) -> Value {
        self.active.get()
    }

    /// Leaves zero behind, so that no enclosing construct has anything to merge or carry.
    pub fn take(self) -> Value {
        let word = self.get();
        self.active.retire();
        self.full.retire();
        word
    }
}

#[derive(Default)]
pub struct Slots {
    by_holder: NumberMap<Holder, Vec<Slot>>,
    /// The slot that each of its two variables belongs to.
    by_half: NumberMap<Var, Slot>,
}

impl Slots {
    /// Makes sure that a holder has this many slots.
    pub fn reserve(&mut self, holder: Holder, count: usize) {
        // Slots are never replaced, or a loop would find new ones to carry each time that it is emitted again.
        let slots = self.by_holder.entry(holder).or_default();
        while slots.len() < count {
            let slot = Slot { active: Var::zero(), full: Var::zero() };
            self.by_half.extend(slot.halves().map(|half| (half, slot)));
            slots.push(slot);
        }
    }

    pub fn get(&self, holder: Holder) -> Option<&[Slot]> {
        self.by_holder.get(&holder).map(Vec::as_slice)
    }

    /// A holder that nothing has written has no slots.
    pub fn of(&self, holder: Holder) -> &[Slot] {
        self.get(holder).unwrap_or_default()
    }

    pub fn is_half(&self, var: Var) -> bool {
        self.by_half.contains_key(&var)
    }

    /// The full half of the slot whose active half this is. It is right for the running lanes too.
    pub fn full_half_beside(&self, active: Var) -> Option<Var> {
        self.by_half.get(&active).filter(|slot| slot.active == active).map(|slot| slot.full)
    }

    pub fn is_active_half(&self, var: Var) -> bool {
        self.full_half_beside(var).is_some()
    }
}

impl Emitter<'_> {
    /// Writes the running lanes. `scope` has the lanes that can ever read the slot.
    pub fn write_slot(&mut self, slot: Slot, word: Value, scope: Bool) {
        let mask = self.mask();
        slot.active.set(word);
        slot.full.set(if mask == scope { word } else { mask.select(word, slot.full.get()) });
        self.loops.note_store(slot);
    }

    /// Writes the slots that stand for a result.
    pub fn write_result(&mut self, holder: Holder, words: &[Value]) {
        self.slots.reserve(holder, words.len());
        let scope = self.frames[self.frames.function()].entry_mask;
        for (number, &word) in words.iter().enumerate() {
            self.write_slot(self.slots.of(holder)[number], word, scope);
        }
    }

    /// Hands over what a function returns.
    pub fn take_returned(&self, function: u32, words: usize) -> impl Iterator<Item = Value> {
        let slots = self.slots.of(Holder::Returned(function));
        (0..words).map(|word| slots.get(word).map_or_else(zero, |slot| slot.take()))
    }

    /// Makes the slots that have changed since `start` right for lanes that have not been running.
    pub fn activate_all_lanes(&self, start: Checkpoint) {
        for slot in start.changes().iter().filter_map(|(var, _)| self.slots.by_half.get(var)) {
            slot.active.set(slot.full.get::<Value>());
        }
    }

    /// Forgets the values that are not needed from here on.
    pub fn retire(&self, end: End) {
        for &holder in self.shader.lifetimes.ending_at(end) {
            for slot in self.slots.of(holder) {
                slot.take();
            }
        }
    }
}
