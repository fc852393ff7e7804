//! Byte offsets into memory that may be larger than the signed 32-bit offsets of loads and stores reach.
//!
//! A routine for small memory computes with one word, exactly as if this module were not there. One for large memory
//! computes with two, and serves its lanes in turns, by the *window* of 1 GiB that they fall in.

use crate::ir::memory::{Memory, WINDOW};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Int, Ptr, Value};
use std::ops::{Add, Mul};

#[derive(Clone, Copy)]
pub struct Offset {
    pub low: Int,
    /// Only for large memory.
    pub high: Option<Int>,
}

impl From<Long> for Offset {
    fn from(long: Long) -> Offset {
        Offset { low: long.low, high: Some(long.high) }
    }
}

impl Offset {
    pub fn new(low: Int, is_large: bool) -> Offset {
        Offset { low, high: is_large.then(|| 0.into()) }
    }

    pub fn long(self) -> Option<Long> {
        self.high.map(|high| Long { low: self.low, high })
    }

    /// Zero in the other lanes.
    pub fn keep(self, mask: Bool) -> Offset {
        Offset { low: mask.keep(self.low), high: self.high.map(|high| mask.keep(high)) }
    }

    /// The address of each lane's window, and the offset in it.
    pub fn split(self, base: Ptr) -> (Long, Int) {
        let [low, high] = base.words();
        let base = Long { low, high };
        match self.high {
            None => (base, self.low),
            Some(high) => (base + Long { low: self.low & !(WINDOW - 1), high }, self.low & (WINDOW - 1)),
        }
    }

    /// Gives `access` memory, offsets in it, and the lanes of `mask` that they are for, until all have been served.
    /// The other lanes' offsets are zero or their own. It returns `results` words.
    pub fn reach(
        self,
        memory: Memory,
        mask: Bool,
        results: usize,
        access: impl FnOnce(Memory, Int, Bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if self.high.is_none() {
            return access(memory, self.low, mask);
        }
        let (window, offset) = self.split(memory.base);
        ir::in_turns(&[window.low, window.high], mask, results, |window, lanes| {
            access(Memory { base: Ptr::from_words(window[0], window[1]), ..memory }, lanes.keep(offset), lanes)
        })
    }

    /// `reach` for all lanes.
    pub fn load(self, memory: Memory, results: usize, load: impl FnOnce(Memory, Int) -> Vec<Value>) -> Vec<Value> {
        self.reach(memory, true.into(), results, |memory, offset, _| load(memory, offset))
    }
}

impl Add for Offset {
    type Output = Offset;

    /// Both are for the same memory.
    fn add(self, other: Offset) -> Offset {
        match self.long().zip(other.long()) {
            Some((a, b)) => (a + b).into(),
            None => Offset { low: self.low + other.low, high: None },
        }
    }
}

impl Mul<Int> for Offset {
    type Output = Offset;

    fn mul(self, count: Int) -> Offset {
        match self.long() {
            Some(pitch) => (pitch * Long::unsigned(count)).into(),
            None => Offset { low: count * self.low, high: None },
        }
    }
}
