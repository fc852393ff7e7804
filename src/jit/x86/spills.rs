//! The end of the frame, where pieces wait that have no register. A place is used again once its piece is dead.

use super::assembler::{Bank, VECTOR_BYTES};
use crate::ir::Value;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What one register can hold: a value in a general register, or one part of it in a vector register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Piece {
    pub value: Value,
    pub bank: Bank,
    pub part: u8,
}

/// A place that is in use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Lease {
    until: Value,
    offset: u32,
    bank: Bank,
}

#[derive(Default)]
pub struct Spills {
    offsets: FxHashMap<Piece, u32>,
    /// The one that ends first is on top.
    leases: BinaryHeap<Reverse<Lease>>,
    /// By bank.
    free: [Vec<u32>; 2],
    end: u32,
}

impl Spills {
    pub fn starting_at(offset: u32) -> Spills {
        Spills { end: offset, ..Spills::default() }
    }

    pub fn end(&self) -> u32 {
        self.end
    }

    /// The piece's offset in the frame. If it has none `now`, it gets one that stays its own `until` a later position.
    pub fn offset_of(&mut self, piece: Piece, now: Value, until: Value) -> u32 {
        if let Some(&offset) = self.offsets.get(&piece) {
            return offset;
        }
        self.end_leases_before(now);
        let offset = self.take_free(piece.bank);
        self.leases.push(Reverse(Lease { until, offset, bank: piece.bank }));
        self.offsets.insert(piece, offset);
        offset
    }

    fn end_leases_before(&mut self, now: Value) {
        while let Some(&Reverse(Lease { until, offset, bank })) = self.leases.peek()
            && until < now
        {
            self.leases.pop();
            self.free[bank as usize].push(offset);
        }
    }

    /// The frame grows a vector at a time, which keeps vectors aligned.
    fn take_free(&mut self, bank: Bank) -> u32 {
        let free = &mut self.free[bank as usize];
        if free.is_empty() {
            let bytes = if bank == Bank::General { size_of::<u64>() } else { VECTOR_BYTES as usize };
            let start = self.end;
            self.end += VECTOR_BYTES as u32;
            free.extend((start..self.end).step_by(bytes));
        }
        free.pop().expect("it was just filled")
    }
}
