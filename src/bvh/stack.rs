//! The parts of a structure that a ray has yet to visit.

use super::layout::{Link, MAX_DEPTH, WIDTH};
use crate::os::eight::{SORT_ERROR, Sorted};

/// Any `u8` is a height, with room above it for a node's children.
const ROOM: usize = u8::MAX as usize + 1 + WIDTH;
const _: () = assert!(2 * MAX_DEPTH * (WIDTH - 1) + 2 <= u8::MAX as usize, "two levels of structures fit");

/// `Link::NONE` lies at the bottom, and ends the traversal.
#[repr(C)]
pub struct Stack {
    height: u8,
    links: [Link; ROOM],
    /// Where the ray enters each one's box. None is negative, so their bits compare as they do.
    distances: [f32; ROOM],
}

impl Stack {
    pub const EMPTY: Stack = Stack { height: 0, links: [Link::NONE; ROOM], distances: [0.0; ROOM] };

    #[inline]
    pub fn clear(&mut self) {
        self.links[0] = Link::NONE;
        self.height = 1;
    }

    /// Adds the links and distances of the children that the ray meets, and takes the nearest of all that is left. It has no branch.
    #[inline(always)]
    pub fn push_and_pop(&mut self, met: Sorted) -> Link {
        let height = usize::from(self.height);
        self.links[height..height + WIDTH].copy_from_slice(bytemuck::cast_slice(&met.words));
        self.distances[height..height + WIDTH].copy_from_slice(&met.floats);
        self.height = self.height.wrapping_add(met.count as u8);
        self.pop()
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Link {
        self.height = self.height.wrapping_sub(1);
        self.links[usize::from(self.height)]
    }

    /// Drops what lies behind a hit. Hits are rare beside pops, so this is cheaper than a test at each pop.
    #[inline]
    pub fn drop_beyond(&mut self, t: f32) {
        let farthest = t.to_bits().saturating_add(SORT_ERROR);
        let mut kept = 1u8;
        for place in 1..usize::from(self.height) {
            let distance = self.distances[place];
            self.links[usize::from(kept)] = self.links[place];
            self.distances[usize::from(kept)] = distance;
            kept += u8::from(distance.to_bits() <= farthest);
        }
        self.height = kept;
    }
}
