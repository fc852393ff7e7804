//! The end of the frame, where pieces wait that have no register. A place is used again once its piece is dead.

use super::assembler::{Bank, Extension};
use crate::ir::Value;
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

/// How large a place is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Room {
    Quadword,
    Vector,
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
    offsets: FxHashMap<Piece, u32>,
    /// The one that ends first is on top.
    leases: BinaryHeap<Reverse<Lease>>,
    /// By room.
    free: [Vec<u32>; 2],
    vector_bytes: usize,
    end: u32,
}

impl Spills {
    pub fn starting_at(offset: u32, extension: Extension) -> Spills {
        Spills { end: offset, vector_bytes: extension.vector_bytes(), ..Spills::default() }
    }

    pub fn end(&self) -> u32 {
        self.end
    }

    pub fn has_place_for(&self, piece: Piece) -> bool {
        self.offsets.contains_key(&piece)
    }

    /// The piece's offset in the frame. If it has none `now`, it gets one that stays its own `until` a later position.
    pub fn offset_of(&mut self, piece: Piece, room: Room, now: Value, until: Value) -> u32 {
        if let Some(&offset) = self.offsets.get(&piece) {
            return offset;
        }
        self.end_leases_before(now);
        let offset = self.take_free(room);
        self.leases.push(Reverse(Lease { until, offset, room }));
        self.offsets.insert(piece, offset);
        offset
    }

    fn end_leases_before(&mut self, now: Value) {
        while let Some(&Reverse(Lease { until, offset, room })) = self.leases.peek()
            && until < now
        {
            self.leases.pop();
            self.free[room as usize].push(offset);
        }
    }

    /// The frame grows a vector at a time, which keeps vectors aligned.
    fn take_free(&mut self, room: Room) -> u32 {
        let free = &mut self.free[room as usize];
        if free.is_empty() {
            let bytes = if room == Room::Quadword { size_of::<u64>() } else { self.vector_bytes };
            let start = self.end;
            self.end += self.vector_bytes as u32;
            free.extend((start..self.end).step_by(bytes));
        }
        free.pop().expect("it was just filled")
    }
}
