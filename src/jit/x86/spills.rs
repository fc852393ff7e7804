//! The end of the frame, where pieces wait that have no register. A place is used again once its piece is dead.

use super::assembler::{Bank, Extension};
use crate::ir::Value;
use crate::ir::strands::MAX_STRANDS;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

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
    /// The last position at which the piece that has it is needed, or one that it has been passed on to.
    needed_until: Value,
    /// The last at which it is that piece's own.
    until: Value,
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
    /// The one that ends first is on top.
    leases: BinaryHeap<Reverse<Lease>>,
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

    /// Gives a piece a place `now`, which it needs through one position and has to itself through another.
    pub fn lease(&mut self, piece: Piece, room: Room, now: Value, [needed_until, until]: [Value; 2]) -> Place {
        self.end_leases_before(now);
        let place = Place { offset: self.take_free(room), room, needed_until, until };
        self.leases.push(Reverse(Lease { until, offset: place.offset, room }));
        self.places.insert(piece, place);
        place
    }

    /// As `lease`, but takes the place of another piece, if that will do and is no longer needed.
    pub fn pass_on(
        &mut self,
        from: Piece,
        to: Piece,
        room: Room,
        now: Value,
        [needed_until, until]: [Value; 2],
    ) -> Option<Place> {
        let old = self.places.get_mut(&from)?;
        let will_do = old.room.is_vector == room.is_vector && old.room.is_for_each_strand >= room.is_for_each_strand;
        if !will_do || old.needed_until >= now || old.until < until {
            return None;
        }
        old.needed_until = until;
        let place = Place { needed_until, until, ..*old };
        self.places.insert(to, place);
        Some(place)
    }

    fn end_leases_before(&mut self, now: Value) {
        while let Some(&Reverse(Lease { until, offset, room })) = self.leases.peek()
            && until < now
        {
            self.leases.pop();
            self.free[room.kind()].push(offset);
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
