//! A run of items, and how it is split in two. The order that this leaves does not depend on the workers.

use super::items::{CHUNK, Item, Spread};
use super::plane::Plane;
use crate::schedule::Pool;
use std::ops::Range;

pub struct Group<'a> {
    pub items: &'a mut [Item],
    /// The place of its first item among all.
    pub first: usize,
    pub spread: Spread,
}

/// Items that have been sorted to the two sides of a plane.
#[derive(Clone, Copy)]
struct Sides {
    count_below: usize,
    below: Spread,
    above: Spread,
}

impl Sides {
    fn at(items: &[Item], count_below: usize) -> Sides {
        Sides { count_below, below: Spread::of(&items[..count_below]), above: Spread::of(&items[count_below..]) }
    }
}

/// Every item is swapped, so that there is no branch to mispredict.
fn partition(items: &mut [Item], plane: Plane) -> Sides {
    let mut count_below = 0;
    for place in 0..items.len() {
        let is_below = items[place].centre_along(plane.axis) < plane.position;
        items.swap(count_below, place);
        count_below += usize::from(is_below);
    }
    Sides::at(items, count_below)
}

/// Pairs up pieces of equal length from two lists that have the same length in all.
fn pair_up<'a>(mut left: Vec<&'a mut [Item]>, mut right: Vec<&'a mut [Item]>) -> Vec<[&'a mut [Item]; 2]> {
    let mut pairs = Vec::new();
    while let Some((one, other)) = left.pop().zip(right.pop()) {
        let length = one.len().min(other.len());
        let (one, rest_of_one) = one.split_at_mut(length);
        let (other, rest_of_other) = other.split_at_mut(length);
        pairs.push([one, other]);
        left.extend((!rest_of_one.is_empty()).then_some(rest_of_one));
        right.extend((!rest_of_other.is_empty()).then_some(rest_of_other));
    }
    pairs
}

/// Partitions each chunk by itself, and then exchanges the pieces that lie on the wrong side of the whole's middle.
fn partition_in_chunks(items: &mut [Item], plane: Plane, pool: &Pool) -> Sides {
    let chunks = pool.map(items.chunks_mut(CHUNK), |chunk| partition(chunk, plane));
    let whole = Sides {
        count_below: chunks.iter().map(|sides| sides.count_below).sum(),
        below: chunks.iter().map(|sides| sides.below).fold(Spread::EMPTY, Spread::union),
        above: chunks.iter().map(|sides| sides.above).fold(Spread::EMPTY, Spread::union),
    };
    let (mut too_early, mut too_late) = (Vec::new(), Vec::new());
    for (number, (chunk, sides)) in items.chunks_mut(CHUNK).zip(chunks).enumerate() {
        let middle = whole.count_below.saturating_sub(number * CHUNK).min(chunk.len());
        if sides.count_below < middle {
            too_early.push(&mut chunk[sides.count_below..middle]);
        } else if middle < sides.count_below {
            too_late.push(&mut chunk[middle..sides.count_below]);
        }
    }
    pool.map(pair_up(too_early, too_late), |[one, other]| one.swap_with_slice(other));
    whole
}

impl<'a> Group<'a> {
    pub fn places(&self) -> Range<usize> {
        self.first..self.first + self.items.len()
    }

    /// If all items lie on one side of the plane, they are split evenly instead.
    pub fn split(self, plane: Plane, pool: &Pool) -> [Group<'a>; 2] {
        let sides = if self.items.len() > 2 * CHUNK {
            partition_in_chunks(self.items, plane, pool)
        } else {
            partition(self.items, plane)
        };
        if sides.count_below == 0 || sides.count_below == self.items.len() {
            return self.split_evenly();
        }
        self.into_halves(sides)
    }

    pub fn split_evenly(self) -> [Group<'a>; 2] {
        let axis = Plane::in_middle(&self.spread).axis;
        let middle = self.items.len() / 2;
        if self.spread.centres.extent()[axis] > 0.0 {
            // No two items are equal by this order, so which ones come first does not depend on how they are selected.
            self.items.select_nth_unstable_by(middle, |one, other| {
                let by_centre = (one.centre_along(axis) + 0.0).total_cmp(&(other.centre_along(axis) + 0.0));
                by_centre.then_with(|| one.primitive().cmp(&other.primitive()))
            });
        }
        let sides = Sides::at(self.items, middle);
        self.into_halves(sides)
    }

    fn into_halves(self, sides: Sides) -> [Group<'a>; 2] {
        let (below, above) = self.items.split_at_mut(sides.count_below);
        [
            Group { items: below, first: self.first, spread: sides.below },
            Group { items: above, first: self.first + sides.count_below, spread: sides.above },
        ]
    }
}
