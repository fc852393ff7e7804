//! The watertight test of a ray against triangles (Woop, Benthin and Wald, 2013).
//!
//! Vertices are moved and sheared so that the ray becomes the z axis. A vertex gets the same coordinates in each of its
//! triangles, and the side of an edge on which the ray passes is then found exactly. So no ray slips between two
//! triangles, and none that a shader could count hits both.

use super::layout::{Leaf, WIDTH};
use super::space::Space;
use crate::os::eight::Eight;

/// What takes a ray to the z axis.
#[derive(Clone, Copy, Default)]
pub struct Shear {
    /// Those that become x, y and z. The ray is steepest along the last.
    axes: [u8; 3],
    origin: [f32; 3],
    /// How far the ray moves along x and y for a step along z.
    slopes: [f32; 2],
    direction_z: f32,
}

/// A vertex of each triangle of a leaf, sheared.
#[derive(Clone, Copy)]
struct Vertices<V> {
    x: V,
    y: V,
    z: V,
}

/// The triangles of a leaf as a ray sees them.
pub struct Sheared<V>([Vertices<V>; 3]);

#[derive(Clone, Copy)]
pub struct Crossing {
    pub t: f32,
    pub barycentrics: [f32; 2],
    pub is_front: bool,
}

impl Shear {
    #[inline(always)]
    pub fn new(space: &Space) -> Shear {
        const AXES_ENDING_WITH: [[u8; 3]; 3] = [[1, 2, 0], [2, 0, 1], [0, 1, 2]];
        let [x, y, z, _] = space.direction.map(f32::abs);
        let steepest = usize::from(y > x).max(2 * usize::from((z > x) & (z > y)));
        let axes = AXES_ENDING_WITH[steepest];
        let along = |vector: &[f32; 4], axis: usize| vector[usize::from(axes[axis]) % 4];
        let step = along(&space.reciprocal, 2);
        Shear {
            axes,
            origin: [along(&space.origin, 0), along(&space.origin, 1), along(&space.origin, 2)],
            slopes: [along(&space.direction, 0) * step, along(&space.direction, 1) * step],
            direction_z: along(&space.direction, 2),
        }
    }

    #[inline(always)]
    fn relative<V: Eight>(&self, leaf: Leaf, vertex: usize, axis: usize) -> V {
        V::load(leaf.coordinates(vertex, usize::from(self.axes[axis]).min(2))) - V::splat(self.origin[axis])
    }

    #[inline(always)]
    fn vertices<V: Eight>(&self, leaf: Leaf, vertex: usize) -> Vertices<V> {
        let z = self.relative::<V>(leaf, vertex, 2);
        Vertices {
            x: self.relative::<V>(leaf, vertex, 0) - V::splat(self.slopes[0]) * z,
            y: self.relative::<V>(leaf, vertex, 1) - V::splat(self.slopes[1]) * z,
            z,
        }
    }

    #[inline(always)]
    pub fn apply<V: Eight>(&self, leaf: Leaf) -> Sheared<V> {
        Sheared([self.vertices(leaf, 0), self.vertices(leaf, 1), self.vertices(leaf, 2)])
    }
}

/// Twice the signed area that an edge spans with the ray. The products are exact, and so its sign is.
#[inline(always)]
fn edge_area(from: [f64; 3], to: [f64; 3]) -> f64 {
    from[0] * to[1] - from[1] * to[0]
}

/// A number with the sign that `edge_area` would have if the ray moved by a hair along x, and by far less along y.
fn edge_side(from: [f64; 3], to: [f64; 3]) -> f64 {
    let terms = [edge_area(from, to), from[1] - to[1], to[0] - from[0]];
    terms.into_iter().find(|&term| term != 0.0).unwrap_or(0.0)
}

/// For a ray that is not strictly inside. One on an edge or a vertex goes to exactly one of the triangles around it.
/// An opaque triangle keeps all of its border, since only one hit there can ever be seen.
#[cold]
fn is_on_own_border([a, b, c]: [[f64; 3]; 3], is_opaque: bool) -> bool {
    let edges = [(b, c), (c, a), (a, b)];
    if is_opaque {
        let areas = edges.map(|(from, to)| edge_area(from, to));
        return areas.iter().any(|&area| area > 0.0) != areas.iter().any(|&area| area < 0.0);
    }
    have_one_sign(edges.map(|(from, to)| edge_side(from, to)))
}

#[inline(always)]
fn have_one_sign([a, b, c]: [f64; 3]) -> bool {
    (a > 0.0) & (b > 0.0) & (c > 0.0) | (a < 0.0) & (b < 0.0) & (c < 0.0)
}

impl<V: Eight> Sheared<V> {
    /// A bit for each triangle that the ray's line may pass through. Rounding can make two products equal, but never
    /// puts them in the wrong order.
    #[inline(always)]
    pub fn near_line(&self) -> u32 {
        let [a, b, c] = self.0;
        let left = [b.x * c.y, c.x * a.y, a.x * b.y];
        let right = [b.y * c.x, c.y * a.x, a.y * b.x];
        let clockwise = left[0].at_most(right[0]) & left[1].at_most(right[1]) & left[2].at_most(right[2]);
        let counterclockwise = right[0].at_most(left[0]) & right[1].at_most(left[1]) & right[2].at_most(left[2]);
        (clockwise | counterclockwise).bits()
    }

    #[inline(always)]
    fn vertex(&self, vertex: usize, lane: usize) -> [f64; 3] {
        let Vertices { x, y, z } = self.0[vertex];
        let lane = lane % WIDTH;
        [x.to_array()[lane].into(), y.to_array()[lane].into(), z.to_array()[lane].into()]
    }

    /// Where the ray's line passes through one triangle, if it does.
    #[inline(always)]
    pub fn crossing(&self, shear: &Shear, lane: usize, is_opaque: impl FnOnce() -> bool) -> Option<Crossing> {
        let [a, b, c] = [self.vertex(0, lane), self.vertex(1, lane), self.vertex(2, lane)];
        let weights = [edge_area(b, c), edge_area(c, a), edge_area(a, b)];
        if !have_one_sign(weights) && !is_on_own_border([a, b, c], is_opaque()) {
            return None;
        }
        let area = weights[0] + weights[1] + weights[2];
        let scale = area * f64::from(shear.direction_z);
        let depth = weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2];
        Some(Crossing {
            t: (depth / scale) as f32,
            // Adding zero makes a negative zero positive.
            barycentrics: [(weights[1] / area) as f32 + 0.0, (weights[2] / area) as f32 + 0.0],
            is_front: scale < 0.0,
        })
    }
}
