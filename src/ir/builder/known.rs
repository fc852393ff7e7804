//! The instructions that an equal one can be merged with.
//!
//! One table of them all would outgrow the CPU's cache in a long shader. Most values have one or two users, so those
//! are noted beside their newest argument, which was made a moment ago. Only the rest are hashed.
//!
//! Entries are forgotten newest first, so a free place always means that no equal instruction lies beyond it.

use crate::ir::{Function, Inst, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

const USERS_PER_VALUE: usize = 2;

#[derive(Clone, Copy)]
enum Entry {
    Beside(u32),
    Hashed(u32),
}

#[derive(Default)]
pub(super) struct Known {
    beside: Vec<Option<Value>>,
    /// An instruction whose hash is taken has the next one that is free.
    hashed: FxHashMap<u32, Value>,
    /// Oldest first.
    entries: Vec<(Entry, Value)>,
}

impl Known {
    /// Finds an equal instruction, or else notes this one as the function's next.
    pub fn find_or_note(&mut self, function: &Function, inst: &Inst) -> Option<Value> {
        let next = Value(function.insts.len() as u32);
        if let Some(newest) = inst.args.iter().max() {
            let places = USERS_PER_VALUE * newest.index()..USERS_PER_VALUE * (newest.index() + 1);
            if self.beside.len() < places.end {
                self.beside.resize(places.end, None);
            }
            for place in places {
                match *self.beside[place].get_or_insert(next) {
                    value if value == next => return self.note(Entry::Beside(place as u32), next),
                    value if function[value] == *inst => return Some(value),
                    _ => {}
                }
            }
        }
        let mut hash = FxBuildHasher.hash_one(inst) as u32;
        loop {
            match *self.hashed.entry(hash).or_insert(next) {
                value if value == next => return self.note(Entry::Hashed(hash), next),
                value if function[value] == *inst => return Some(value),
                _ => hash = hash.wrapping_add(1),
            }
        }
    }

    /// Remembers where a new instruction was put, and answers that no equal one was found.
    fn note(&mut self, place: Entry, value: Value) -> Option<Value> {
        self.entries.push((place, value));
        None
    }

    pub fn forget_from(&mut self, first: Value) {
        while let Some((place, _)) = self.entries.pop_if(|(_, value)| *value >= first) {
            match place {
                Entry::Beside(place) => self.beside[place as usize] = None,
                Entry::Hashed(hash) => _ = self.hashed.remove(&hash),
            }
        }
    }
}
