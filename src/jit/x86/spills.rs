//! The end of the frame, where pieces wait that have no register. A place is used again once its piece is dead.

use super::assembler::{Bank, Extension};
use crate::ir::Value;
use crate::ir::strands::MAX_STRANDS;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// What one register can hold: a value in a general register, or one part of it in a register of another bank.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Piece {
    pub value: Value,
    pub bank: Bank,
    pub part: u8,
}

/// The bytes from one strand's copy of a place to the next one's.
pub const STRAND_STEP: u32 = 64;

/// What kind of place a piece needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Room {
    /// If not, it is a quadword.
    pub is_vector: bool,
    pub is_for_each_strand: bool,
}

impl Room {
    const KINDS: usize = 4;

    fn kind(self) -> usize {
        2 * usize::from(self.is_for_each_strand) + usize::from(self.is_vector)
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u32,
    pub room: Room,
}

/// How long a place is in use. Pieces may hand it on to each other meanwhile.
#[derive(Clone, Copy)]
pub struct Term {
    /// The last position at which the piece that has it now is needed.
    pub needed_until: Value,
    /// The last at which no other lease may have it.
    pub until: Value,
}

impl Term {
    pub fn through(last: Value) -> Term {
        Term { needed_until: last, until: last }
    }
}

/// A place that is in use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Lease {
    until: Value,
    offset: u32,
    room: Room,
}

#[derive(Default)]
pub struct Spills {
    places: FxHashMap<Piece, Place>,
    /// The one that ends first is on top. Its term may have been extended since.
    leases: BinaryHeap<Reverse<Lease>>,
    /// By offset.
    terms: FxHashMap<u32, Term>,
    /// By room.
    free: [Vec<u32>; Room::KINDS],
    vector_bytes: usize,
    end: u32,
}

impl Spills {
    pub fn starting_at(offset: u32, extension: Extension) -> Spills {
        Spills {
            end: offset.next_multiple_of(STRAND_STEP),
            vector_bytes: extension.vector_bytes(),
            ..Spills::default()
        }
    }

    pub fn end(&self) -> u32 {
        self.end
    }

    pub fn place_of(&self, piece: Piece) -> Option<Place> {
        self.places.get(&piece).copied()
    }

    pub fn lease(&mut self, piece: Piece, room: Room, now: Value, term: Term) -> Place {
        self.end_leases_before(now);
        let place = Place { offset: self.take_free(room), room };
        self.leases.push(Reverse(Lease { until: term.until, offset: place.offset, room }));
        self.terms.insert(place.offset, term);
        self.places.insert(piece, place);
        place
    }

    /// As `lease`, but takes the place of another piece, if that will do and nothing needs it once the new one has it.
    /// That is at the end of `handover`, which starts at the present position.
    pub fn pass_on(&mut self, from: Piece, to: Piece, room: Room, handover: Range<Value>, term: Term) -> Option<Place> {
        let place = *self.places.get(&from)?;
        let old = self.terms.get_mut(&place.offset)?;
        let will_do =
            place.room.is_vector == room.is_vector && place.room.is_for_each_strand >= room.is_for_each_strand;
        if !will_do || old.until < handover.start || old.needed_until >= handover.end {
            return None;
        }
        *old = Term { needed_until: term.needed_until, until: term.until.max(old.until) };
        self.places.insert(to, place);
        Some(place)
    }

    fn end_leases_before(&mut self, now: Value) {
        while let Some(&Reverse(Lease { until, offset, room })) = self.leases.peek()
            && until < now
        {
            self.leases.pop();
            match self.terms[&offset].until {
                extended if extended > until => self.leases.push(Reverse(Lease { until: extended, offset, room })),
                _ => self.free[room.kind()].push(offset),
            }
        }
    }

    /// The frame grows by whole steps, which keeps vectors aligned.
    fn take_free(&mut self, room: Room) -> u32 {
        let free = &mut self.free[room.kind()];
        if free.is_empty() {
            let bytes = if room.is_vector { self.vector_bytes } else { size_of::<u64>() };
            free.extend((self.end..self.end + STRAND_STEP).step_by(bytes));
            self.end += if room.is_for_each_strand { MAX_STRANDS * STRAND_STEP } else { STRAND_STEP };
        }
        free.pop().expect("it was just filled")
    }
}
