//! The atomic additions that a worker has collected and not yet made: see `spirv::tallies`.

use crate::ir::helper::{Rows, atomic_rows};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Words that are so many apart share an entry, and take it from each other.
const ENTRIES: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Zero, if the entry is unused.
    address: usize,
    sum: u32,
}

#[derive(Default)]
pub struct Tallies {
    /// Empty until they are needed.
    entries: Vec<Entry>,
    /// The numbers of those that are in use.
    used: Vec<u16>,
}

impl Entry {
    /// # Safety
    /// The address must be valid.
    unsafe fn settle(self) {
        // SAFETY: the caller vouches for the address, which `add` has aligned.
        unsafe { AtomicU32::from_ptr(std::ptr::with_exposed_provenance_mut(self.address)) }
            .fetch_add(self.sum, Relaxed);
    }
}

impl Tallies {
    /// # Safety
    /// The address of each lane in the mask must be valid until `settle`.
    pub unsafe fn add(&mut self, rows: &Rows) {
        self.entries.resize(ENTRIES, Entry::default());
        let base = rows.get64(atomic_rows::BASE, 0);
        let row = |number: usize| &rows.words[number * rows.lanes..][..rows.lanes];
        let lanes = row(atomic_rows::MASK).iter().zip(row(atomic_rows::OFFSET)).zip(row(atomic_rows::VALUE));
        for ((&active, &offset), &addend) in lanes {
            if active == 0 {
                continue;
            }
            let address = base.wrapping_add_signed(offset.cast_signed().into()) as usize & !3;
            let number = address / size_of::<u32>() % ENTRIES;
            let entry = &mut self.entries[number];
            if entry.address != address {
                match std::mem::replace(entry, Entry { address, sum: 0 }) {
                    Entry { address: 0, .. } => self.used.push(number as u16),
                    // SAFETY: the caller of an earlier `add` has vouched for it.
                    displaced => unsafe { displaced.settle() },
                }
            }
            entry.sum = entry.sum.wrapping_add(addend);
        }
    }

    /// Makes all the additions.
    pub fn settle(&mut self) {
        for number in self.used.drain(..) {
            // SAFETY: the caller of `add` has vouched for the address until now.
            unsafe { std::mem::take(&mut self.entries[usize::from(number)]).settle() };
        }
    }
}
