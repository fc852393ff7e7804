//! A list that one thread fills again and again, and that others read in between.
//!
//! Before a core writes to a line that another has read, it must take the line from that core. Where they share no cache
//! this takes 150 ns, and on Zen 2 no prefetch does it. Lines are taken side by side only if the stores to them
//! follow closely, which those of ordinary work do not. So the list *claims* its memory ahead, by clearing a stretch.

use crate::os::cpu::{CACHE_LINE_BYTES, prefetch_to_write};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

/// The least and the most bytes of a claim.
const CLAIM_BYTES: [usize; 2] = [256, 1024];

/// How many elements a list of some length claims: as many again, so that a short list pays little.
pub fn claim_length<T>(length: usize) -> usize {
    let [least, most] = CLAIM_BYTES.map(|bytes| bytes.div_ceil(size_of::<T>()));
    length.clamp(least, most)
}

/// Claims the memory that a vector's next elements will take, as far as it has any. Tells up to which length that lasts.
pub fn claim_ahead<T>(elements: &mut Vec<T>, at_least: usize) -> usize {
    let length = elements.len();
    let spare = elements.spare_capacity_mut();
    let count = claim_length::<T>(length).max(at_least).min(spare.len());
    let (claimed, next) = spare.split_at_mut(count);
    claimed.fill_with(MaybeUninit::zeroed);
    // The lines of the next claim that no core has any longer can come meanwhile.
    for offset in (0..size_of_val(claimed).min(size_of_val(next))).step_by(CACHE_LINE_BYTES) {
        prefetch_to_write(next.as_ptr().wrapping_byte_add(offset));
    }
    length + count
}

pub struct SharedList<T> {
    elements: Vec<T>,
    /// How many elements lie in memory that has been claimed since the list was cleared.
    claimed: usize,
}

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        SharedList { elements: Vec::new(), claimed: 0 }
    }
}

impl<T> SharedList<T> {
    #[inline(always)]
    pub fn push(&mut self, element: T) {
        self.make_room(1);
        self.elements.push(element);
    }

    #[inline(always)]
    pub fn extend_from_slice(&mut self, elements: &[T])
    where
        T: Copy,
    {
        self.make_room(elements.len());
        self.elements.extend_from_slice(elements);
    }

    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.elements.clear();
        self.claimed = 0;
    }

    pub fn capacity(&self) -> usize {
        self.elements.capacity()
    }

    #[inline(always)]
    fn make_room(&mut self, count: usize) {
        if self.elements.len() + count > self.claimed {
            self.claim(count);
        }
    }

    #[cold]
    #[inline(never)]
    fn claim(&mut self, at_least: usize) {
        self.elements.reserve(at_least);
        self.claimed = claim_ahead(&mut self.elements, at_least);
    }
}

impl<T> Deref for SharedList<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.elements
    }
}

impl<T> DerefMut for SharedList<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claiming_loses_no_element() {
        let mut list = SharedList::default();
        for length in [3000, 10] {
            list.clear();
            let numbers: Vec<u32> = (1..=length).collect();
            for run in numbers.chunks(700) {
                list.push(run[0]);
                list.extend_from_slice(&run[1..]);
            }
            assert_eq!(list[..], numbers);
        }
    }
}
