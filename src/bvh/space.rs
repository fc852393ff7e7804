//! A ray in the coordinates of one structure, and its test against boxes.

use super::Bounds;
use super::layout::{Node, Tree, WIDTH};
use crate::abi::ray::{Columns, Ray};
use crate::os::eight::Eight;
use std::ops::RangeInclusive;
use wide::{CmpEq, CmpLt, f32x4};

/// Distances to boxes are taken as this much of what they were computed to be. That covers their own rounding, and the
/// triangle test's as far as it grows with the distance (Ize, "Robust BVH Ray Traversal", 2013).
const NEARER: f32 = 1.0 - 1.0 / (1 << 20) as f32;

/// In the mask of a vector's lanes.
const AXES: i32 = 0b111;

/// An *octant* has a bit for each axis along which a ray goes down.
const SIDES_BY_OCTANT: [[[u8; 2]; 3]; 8] = {
    let mut table = [[[0; 2]; 3]; 8];
    let mut entry = 0;
    while entry < 8 * 3 {
        let (octant, axis) = (entry / 3, entry % 3);
        let goes_down = octant >> axis & 1;
        table[octant][axis] = [Node::row_of(axis, goes_down), Node::row_of(axis, 1 - goes_down)];
        entry += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub tree: Tree<'a>,
    pub origin: [f32; 4],
    pub direction: [f32; 4],
    /// Infinite along an axis on which the ray does not move.
    pub reciprocal: [f32; 4],
    /// For each axis, a node's rows of the planes that the ray enters by and leaves by.
    pub sides: [[u8; 2]; 3],
}

/// For each of eight boxes: where the ray enters it, and whether it does.
pub struct Entries<V> {
    pub distances: V,
    pub is_met: V,
}

#[inline(always)]
fn vector([x, y, z]: [f32; 3], last: f32) -> f32x4 {
    f32x4::new([x, y, z, last])
}

#[inline(always)]
fn turn(columns: &Columns, [x, y, z, _]: [f32; 4]) -> f32x4 {
    vector(columns[0], 0.0) * x + vector(columns[1], 0.0) * y + vector(columns[2], 0.0) * z
}

/// The test of `Space::meet_boxes` for one box, with a lane for each axis. A ray that misses it would miss any box inside.
#[inline(always)]
pub fn passes_by(ray: &Ray, bounds: Bounds) -> bool {
    let origin = vector(ray.origin, 0.0);
    // Most rays of most scenes start inside.
    if (origin.cmp_lt(bounds.lower) | bounds.upper.cmp_lt(origin)).move_mask() & AXES == 0 {
        return false;
    }
    let reciprocal = f32x4::ONE / vector(ray.direction, 1.0);
    let goes_down = reciprocal.cmp_lt(f32x4::ZERO);
    let distances = |planes: f32x4| ((planes - origin) * reciprocal).to_array();
    let entries = distances(goes_down.blend(bounds.upper, bounds.lower));
    let exits = distances(goes_down.blend(bounds.lower, bounds.upper));
    let near = entries[..3].iter().fold(ray.t_min, |near, &entry| if entry > near { entry } else { near });
    let far = exits[..3].iter().fold(ray.t_max, |far, &exit| if exit < far { exit } else { far });
    near * NEARER > far
}

impl<'a> Space<'a> {
    /// Nothing, if the ray is not finite or has no direction: it hits nothing then.
    #[inline(always)]
    fn new(tree: Tree<'a>, origin: f32x4, direction: f32x4) -> Option<Space<'a>> {
        let is_finite = (origin.is_finite() & direction.is_finite()).move_mask() & AXES == AXES;
        let is_still = direction.cmp_eq(f32x4::ZERO).move_mask() & AXES == AXES;
        if !is_finite || is_still {
            return None;
        }
        let octant = (direction.move_mask() & AXES) as usize;
        Some(Space {
            tree,
            origin: origin.to_array(),
            direction: direction.to_array(),
            reciprocal: (f32x4::ONE / direction).to_array(),
            sides: SIDES_BY_OCTANT[octant],
        })
    }

    #[inline]
    pub fn world(tree: Tree<'a>, origin: [f32; 3], direction: [f32; 3]) -> Option<Space<'a>> {
        Space::new(tree, vector(origin, 0.0), vector(direction, 0.0))
    }

    /// The same ray inside an instance.
    #[inline(always)]
    pub fn enter(&self, tree: Tree<'a>, world_to_object: &Columns) -> Option<Space<'a>> {
        let origin = turn(world_to_object, self.origin) + vector(world_to_object[3], 0.0);
        Space::new(tree, origin, turn(world_to_object, self.direction))
    }

    /// `planes` gives the boxes' bounds for an axis and one of its `sides`.
    ///
    /// A ray that lies exactly in a plane gets a NaN for it, which `min` and `max` drop.
    #[inline(always)]
    pub fn meet_boxes<'p, V: Eight>(
        &self,
        planes: impl Fn(usize, u8) -> &'p [f32; WIDTH],
        range: RangeInclusive<f32>,
    ) -> Entries<V> {
        let mut near = V::splat(*range.start());
        let mut far = V::splat(*range.end());
        for axis in 0..3 {
            let [near_side, far_side] = self.sides[axis];
            let origin = V::splat(self.origin[axis]);
            let reciprocal = V::splat(self.reciprocal[axis]);
            near = ((V::load(planes(axis, near_side)) - origin) * reciprocal).max(near);
            far = ((V::load(planes(axis, far_side)) - origin) * reciprocal).min(far);
        }
        let distances = near * V::splat(NEARER);
        Entries { distances, is_met: distances.at_most(far) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triples<const N: usize>(values: [f32; N]) -> impl Iterator<Item = [f32; 3]> {
        (0..N * N * N).map(move |number| [number % N, number / N % N, number / N / N].map(|digit| values[digit]))
    }

    #[test]
    fn a_ray_passes_a_box_by_only_if_it_touches_no_face_edge_or_corner() {
        let bounds = Bounds::around([[0.0; 3], [1.0; 3]]);
        for origin in triples([-3.0, -1.0, 0.0, 0.5, 1.0, 2.0]) {
            for direction in triples([-1.0, -0.0, 0.0, 1.0]) {
                let is_inside = |t: f32| (0..3).all(|axis| (0.0..=1.0).contains(&(origin[axis] + t * direction[axis])));
                let touches = [0.0, 0.5, 1.0, 1.5, 2.0].into_iter().any(is_inside);
                let ray = Ray { origin, direction, t_max: 2.0, ..Ray::default() };
                assert_eq!(passes_by(&ray, bounds), !touches, "{ray:?}");
            }
        }
    }
}
