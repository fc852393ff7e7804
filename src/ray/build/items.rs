//! What a build sorts: a box for each primitive, in the scratch memory.

use super::input::Reader;
use crate::bvh::{Bounds, Primitive};
use crate::schedule::Pool;
use bytemuck::{Pod, Zeroable};
use wide::f32x4;

/// Workers take this many items at a time. They fit a second-level cache.
pub const CHUNK: usize = 8192;
/// Boxes are cut off here, so that their centres and extents are finite.
const FARTHEST: f32 = f32::MAX / 8.0;
/// With this bit a number below 2^28 reads as an ordinary float, and cannot slow arithmetic down as a subnormal would.
const ORDINARY: u32 = 1 << 30;

/// The fourth lanes of its corners say which primitive it is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Item {
    lower: [f32; 4],
    upper: [f32; 4],
}

impl Item {
    /// An inactive primitive is sorted as a point at the origin. It gets no box in the tree, so no ray reaches it.
    #[inline(always)]
    fn new(bounds: Bounds, primitive: Primitive) -> Item {
        let bounds = if bounds.is_empty() { Bounds::at([0.0; 3]) } else { bounds };
        let corner = |corner: f32x4, number: u32| {
            let [x, y, z, _] = corner.fast_max(f32x4::splat(-FARTHEST)).fast_min(f32x4::splat(FARTHEST)).to_array();
            [x, y, z, f32::from_bits(number | ORDINARY)]
        };
        Item { lower: corner(bounds.lower, primitive.geometry), upper: corner(bounds.upper, primitive.index) }
    }

    #[inline(always)]
    pub fn primitive(&self) -> Primitive {
        Primitive { geometry: self.lower[3].to_bits() ^ ORDINARY, index: self.upper[3].to_bits() ^ ORDINARY }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds { lower: self.lower.into(), upper: self.upper.into() }
    }

    /// Doubled, as all centres are here.
    #[inline(always)]
    pub fn centre(&self) -> f32x4 {
        f32x4::from(self.lower) + f32x4::from(self.upper)
    }

    #[inline(always)]
    pub fn centre_along(&self, axis: usize) -> f32 {
        self.lower[axis % 4] + self.upper[axis % 4]
    }
}

/// Where some items lie.
#[derive(Clone, Copy)]
pub struct Spread {
    pub bounds: Bounds,
    pub centres: Bounds,
}

impl Spread {
    pub const EMPTY: Spread = Spread { bounds: Bounds::EMPTY, centres: Bounds::EMPTY };

    pub fn of(items: &[Item]) -> Spread {
        items.iter().fold(Spread::EMPTY, |spread, item| {
            let centre = item.centre();
            spread.union(Spread { bounds: item.bounds(), centres: Bounds { lower: centre, upper: centre } })
        })
    }

    #[inline(always)]
    pub fn union(self, other: Spread) -> Spread {
        Spread { bounds: self.bounds.union(other.bounds), centres: self.centres.union(other.centres) }
    }
}

/// Fills `items` with the primitives of all geometries, in order.
pub fn gather(readers: &[Reader], items: &mut [Item], pool: &Pool) -> Spread {
    let mut ends = Vec::with_capacity(readers.len());
    for reader in readers {
        ends.push(ends.last().unwrap_or(&0) + reader.count as usize);
    }
    let spreads = pool.map(items.chunks_mut(CHUNK).enumerate(), |(number, chunk)| {
        let mut geometry = ends.partition_point(|&end| end <= number * CHUNK);
        for (place, item) in (number * CHUNK..).zip(chunk.iter_mut()) {
            while ends[geometry] <= place {
                geometry += 1;
            }
            let reader = &readers[geometry];
            let index = reader.count - (ends[geometry] - place) as u32;
            *item = Item::new(reader.bounds(index), Primitive { geometry: geometry as u32, index });
        }
        Spread::of(chunk)
    });
    spreads.into_iter().fold(Spread::EMPTY, Spread::union)
}
