//! `missing-barrier`: two commands touch the same bytes, one of them writes, and nothing orders them.
//!
//! Every access moves the history of each word that it touches on by a step. Workers update cells without locks, so one
//! may undo another's step. That can hide a hazard, and never makes one up.

mod access;
mod history;
mod report;

pub use access::{Access, Identity, Origin};
pub use history::tidy;

use super::memory::{Allocation, WORD, words_of};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// How many steps a thread remembers.
const STEPS: usize = 512;
const WHOLE_WORD: u8 = 0b1111;

/// A step that has been worked out, and reported if it is a hazard.
#[derive(Clone)]
struct Step {
    identity: Identity,
    bytes: u8,
    from: u32,
    to: u32,
    alike: Range<u64>,
}

/// One thread's way into the shadow memory.
#[derive(Default)]
pub struct Tracker {
    steps: Vec<Option<Step>>,
}

/// Notes the bytes that one access touches.
pub struct Touching<'a, F> {
    steps: &'a mut [Option<Step>],
    identity: Identity,
    /// Few touches need more than the identity.
    describe: F,
    oldest: u32,
    /// The last step taken, which the next word is likely to take too.
    last: Step,
}

impl Tracker {
    pub fn begin<F: Fn() -> Arc<Access>>(&mut self, identity: Identity, describe: F) -> Touching<'_, F> {
        self.steps.resize(STEPS, None);
        let last = Step { identity, bytes: 0, from: 0, to: 0, alike: 0..0 };
        Touching { steps: &mut self.steps, identity, describe, oldest: history::oldest_number(), last }
    }
}

impl<F: Fn() -> Arc<Access>> Touching<'_, F> {
    /// The bytes start inside the allocation.
    #[inline]
    pub fn touch(&mut self, allocation: &Allocation, bytes: Range<u64>) {
        let first = ((bytes.start - allocation.addresses.start) / WORD) as usize;
        let cells = allocation.cells.get(first..).unwrap_or_default();
        let mut step_cell = |cell: &std::sync::atomic::AtomicU32, address: u64, bytes: u8| {
            let number = cell.load(Relaxed);
            let from = if number < self.oldest { 0 } else { number };
            if self.last.from != from || self.last.bytes != bytes || !self.last.alike.contains(&address) {
                self.find_step(from, address, bytes);
            }
            if self.last.to != number {
                cell.store(self.last.to, Relaxed);
            }
        };
        if (bytes.start | bytes.end).is_multiple_of(WORD) {
            let count = ((bytes.end - bytes.start) / WORD) as usize;
            for (number, cell) in cells.iter().take(count).enumerate() {
                step_cell(cell, bytes.start + number as u64 * WORD, WHOLE_WORD);
            }
        } else {
            for (cell, (address, bytes)) in cells.iter().zip(words_of(bytes)) {
                step_cell(cell, address, bytes);
            }
        }
    }

    #[inline(never)]
    fn find_step(&mut self, from: u32, address: u64, bytes: u8) {
        const GOLDEN_RATIO: u32 = 0x9e37_79b9;
        let identity = self.identity;
        let mixed = [identity.instruction, from, bytes.into()]
            .into_iter()
            .fold(identity.command as u32, |mixed, word| mixed.wrapping_mul(GOLDEN_RATIO).wrapping_add(word));
        let place = &mut self.steps[(mixed.wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - STEPS.ilog2())) as usize];
        if let Some(step) = place
            && (step.identity, step.from, step.bytes) == (identity, from, bytes)
            && step.alike.contains(&address)
        {
            return self.last = step.clone();
        }
        let access = (self.describe)();
        let outcome = history::advance(from, &access, address, bytes);
        self.last = Step { identity, bytes, from, to: outcome.number, alike: outcome.alike };
        *place = Some(self.last.clone());
        if let Some(hazard) = outcome.hazard {
            report::report(&access, &hazard);
        }
    }
}
