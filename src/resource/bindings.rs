//! Where a layout puts descriptors, and what the application has bound.

use super::{MemoryAccess, Span};
use ash::vk;
use std::any::Any;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

pub const MAX_SETS: usize = 8;
pub const PUSH_CONSTANT_BYTES: usize = 256;

/// One binding of a descriptor set layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Binding {
    pub kind: vk::DescriptorType,
    /// Of the first element, in bytes from the start of the set.
    pub offset: u32,
    pub stride: u32,
    /// Elements, or the bytes of an inline uniform block.
    pub count: u32,
    /// For a dynamic buffer: the first element's place among the dynamic offsets of its own set.
    pub first_dynamic: u32,
    /// Whether the count is variable, or descriptors may change while commands that use the set are pending.
    pub is_open: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct BoundSet {
    pub descriptors: Span,
    /// One `u32` for each dynamic buffer of the set.
    pub dynamic_offsets: Span,
}

/// The sanitizer's `Launch` of a command.
pub type SharedLaunch = Arc<dyn Any + Send + Sync>;

/// What is bound at one bind point. Routines read this.
///
/// Most of it is seldom used. Only the first `set_count` sets and the `pushed` bytes differ from the default.
#[derive(Clone)]
#[repr(C)]
pub struct Bindings {
    sets: [BoundSet; MAX_SETS],
    push_constants: [u8; PUSH_CONSTANT_BYTES],
    set_count: usize,
    pushed: Range<usize>,
    /// Under the sanitizer: of the command that runs with these.
    pub launch: Option<SharedLaunch>,
}

impl Bindings {
    /// Where routines find all the sets, and all the push constants.
    pub const SETS_OFFSET: usize = offset_of!(Bindings, sets);
    pub const PUSH_CONSTANTS_OFFSET: usize = offset_of!(Bindings, push_constants);

    #[inline]
    pub fn set(&self, number: usize) -> &BoundSet {
        &self.sets[number]
    }

    /// Up to the last that has been bound.
    #[inline]
    pub fn used_sets(&self) -> &[BoundSet] {
        &self.sets[..self.set_count]
    }

    /// From the first byte that has been pushed to the last, with the offset of the first.
    #[inline]
    pub fn used_push_constants(&self) -> (usize, &[u8]) {
        (self.pushed.start, &self.push_constants[self.pushed.clone()])
    }

    /// Some bytes of the push constants, if they lie inside.
    pub fn pushed<const BYTES: usize>(&self, offset: u32) -> Option<[u8; BYTES]> {
        self.push_constants.get(offset as usize..)?.first_chunk().copied()
    }

    /// A number beyond the limit changes nothing.
    #[inline]
    pub fn bind_set(&mut self, number: usize, set: BoundSet) {
        if let Some(bound) = self.sets.get_mut(number) {
            *bound = set;
            self.set_count = self.set_count.max(number + 1);
        }
    }

    /// Push constants for the caller to write. A range that ends beyond the limit gives none.
    #[inline]
    pub fn push_constants_mut(&mut self, offset: usize, length: usize) -> &mut [u8] {
        let Some(bytes) = self.push_constants.get_mut(offset..offset + length) else { return &mut [] };
        let start = if self.pushed.is_empty() { offset } else { self.pushed.start.min(offset) };
        self.pushed = start..self.pushed.end.max(offset + length);
        bytes
    }

    /// Makes these the `used_sets` and the `used_push_constants`. The launch may be lost.
    #[inline]
    pub fn restore(&mut self, sets: &[BoundSet], (offset, push_constants): (usize, &[u8])) {
        let pushed = offset..offset + push_constants.len();
        if self.set_count != sets.len() || self.pushed != pushed {
            *self = Bindings { set_count: sets.len(), pushed: pushed.clone(), ..Bindings::default() };
        }
        self.sets[..sets.len()].copy_from_slice(sets);
        self.push_constants[pushed].copy_from_slice(push_constants);
    }

    /// To the descriptors, which commands can write if they lie in a descriptor buffer or a heap.
    pub fn accesses(&self) -> impl Iterator<Item = MemoryAccess> {
        self.used_sets().iter().map(|set| MemoryAccess::of(set.descriptors, false))
    }
}

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings {
            sets: Default::default(),
            push_constants: [0; PUSH_CONSTANT_BYTES],
            set_count: 0,
            pushed: 0..0,
            launch: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restoring_leaves_nothing_of_other_bindings() {
        let mut wide = Bindings::default();
        wide.push_constants_mut(8, 4).fill(1);
        wide.push_constants_mut(0, 4).fill(2);
        wide.bind_set(3, BoundSet::default());
        let mut narrow = Bindings::default();
        narrow.push_constants_mut(4, 4).fill(3);

        let mut restored = Bindings::default();
        for (bindings, words, sets) in [(&wide, [2, 0, 1], 4), (&narrow, [0, 3, 0], 0), (&wide, [2, 0, 1], 4)] {
            restored.restore(bindings.used_sets(), bindings.used_push_constants());
            assert_eq!([0, 4, 8].map(|offset| restored.pushed(offset)), words.map(|byte| Some([byte; 4])));
            assert_eq!(restored.used_sets().len(), sets);
        }
    }
}
