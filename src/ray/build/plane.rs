//! Chooses where to split a group of items.

use super::items::{Item, Spread};
use crate::bvh::Bounds;
use wide::f32x4;

const MAX_BINS: usize = 16;
/// Of a larger group only about this many items are looked at. That places the plane as well as all of them would.
const SAMPLES: usize = 384;

/// Items whose centres lie below it go to one side.
#[derive(Clone, Copy)]
pub struct Plane {
    pub axis: usize,
    pub position: f32,
}

impl Plane {
    /// Across the middle of the longest axis.
    pub fn in_middle(spread: &Spread) -> Plane {
        let extent = spread.centres.extent();
        let axis = (1..3).fold(0, |longest, axis| if extent[axis] > extent[longest] { axis } else { longest });
        Plane { axis, position: spread.centres.lower.to_array()[axis] + extent[axis] / 2.0 }
    }

    /// The one of a few evenly spaced planes that leaves rays the least work, by the surface area heuristic (Wald, "On
    /// fast Construction of SAH-based Bounding Volume Hierarchies", 2007). Nothing, if areas cannot tell.
    pub fn cheapest(items: &[Item], spread: &Spread, leaf_size: usize) -> Option<Plane> {
        let bins = Bins::fill(items, spread);
        let (cost, plane) = bins.cheapest(leaf_size);
        (0.0 < cost && cost < f32::INFINITY).then_some(plane)
    }
}

/// Items sorted along each axis into bins of equal width.
struct Bins {
    used: usize,
    start: f32x4,
    width: f32x4,
    bounds: [[Bounds; 3]; MAX_BINS],
    /// The fourth of each is zero.
    counts: [[i32; 4]; MAX_BINS],
}

/// What lies on one side of a plane, for a plane across each axis.
struct Side {
    bounds: [Bounds; 3],
    counts: wide::i32x4,
}

impl Side {
    const EMPTY: Side = Side { bounds: [Bounds::EMPTY; 3], counts: wide::i32x4::ZERO };

    /// Takes in a bin, and gives each axis's area times its number of leaves. That is NaN while it is empty.
    #[inline(always)]
    fn grow(&mut self, bins: &Bins, bin: usize, leaf_size: usize) -> f32x4 {
        for (bounds, &added) in self.bounds.iter_mut().zip(&bins.bounds[bin]) {
            *bounds = bounds.union(added);
        }
        self.counts += wide::i32x4::from(bins.counts[bin]);
        let extent = |axis: usize| self.bounds[axis].upper - self.bounds[axis].lower;
        let [x, y, z, _] = f32x4::transpose([extent(0), extent(1), extent(2), f32x4::splat(f32::INFINITY)]);
        let leaves = (self.counts + (leaf_size as i32 - 1)) >> leaf_size.ilog2();
        (x * y + (x + y) * z) * leaves.round_float()
    }
}

impl Bins {
    #[inline(always)]
    fn fill(items: &[Item], spread: &Spread) -> Bins {
        let used = (4 + items.len() / 16).min(MAX_BINS);
        let start = spread.centres.lower;
        let width = (spread.centres.upper - start) / used as f32;
        let mut bins = Bins { used, start, width, bounds: [[Bounds::EMPTY; 3]; MAX_BINS], counts: [[0; 4]; MAX_BINS] };
        let per_width = f32x4::ONE / width.fast_max(f32x4::splat(f32::MIN_POSITIVE));
        let last = f32x4::splat((used - 1) as f32);
        // An odd step does not keep to one column of a grid.
        let step = (items.len() / SAMPLES) | 1;
        for item in items.iter().step_by(step) {
            let places = ((item.centre() - start) * per_width).fast_min(last).fast_trunc_int().to_array();
            for (axis, &place) in places[..3].iter().enumerate() {
                let bin = place as usize % MAX_BINS;
                bins.bounds[bin][axis] = bins.bounds[bin][axis].union(item.bounds());
                bins.counts[bin][axis] += step as i32;
            }
        }
        bins
    }

    #[inline(always)]
    fn cheapest(&self, leaf_size: usize) -> (f32, Plane) {
        let mut costs_above = [f32x4::ZERO; MAX_BINS];
        let mut above = Side::EMPTY;
        for bin in (1..self.used).rev() {
            costs_above[bin] = above.grow(self, bin, leaf_size);
        }
        let mut least = f32x4::splat(f32::INFINITY);
        let mut best_bins = f32x4::ZERO;
        let mut below = Side::EMPTY;
        for (bin, cost_above) in costs_above[..self.used].iter().enumerate().skip(1) {
            let cost = below.grow(self, bin - 1, leaf_size) + *cost_above;
            let is_better = wide::CmpLt::cmp_lt(cost, least);
            least = is_better.blend(cost, least);
            best_bins = is_better.blend(f32x4::splat(bin as f32), best_bins);
        }
        let least = least.to_array();
        let axis = (1..3).fold(0, |best, axis| if least[axis] < least[best] { axis } else { best });
        (least[axis], Plane { axis, position: (self.start + self.width * best_bins).to_array()[axis] })
    }
}
