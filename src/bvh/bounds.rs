//! Axis-aligned boxes.

use crate::abi::ray::Columns;
use wide::f32x4;

/// A box grows by this share of its size. It covers the rounding of a triangle's vertices as they are moved into the
/// space of a ray, which is a few units in the last place of the triangle's extent.
const GROWTH: f32 = 1.0 / (1 << 20) as f32;

/// The fourth lanes mean nothing. No lane is NaN.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub lower: f32x4,
    pub upper: f32x4,
}

impl Bounds {
    pub const EMPTY: Bounds =
        Bounds { lower: f32x4::new([f32::INFINITY; 4]), upper: f32x4::new([f32::NEG_INFINITY; 4]) };

    #[inline]
    pub fn at([x, y, z]: [f32; 3]) -> Bounds {
        let point = f32x4::new([x, y, z, 0.0]);
        Bounds { lower: point, upper: point }
    }

    /// Around the points, or empty if one of them is not finite.
    #[inline]
    pub fn around<const N: usize>(points: [[f32; 3]; N]) -> Bounds {
        let points = points.map(Bounds::at);
        if !points.iter().fold(f32x4::ZERO.is_finite(), |all, point| all & point.lower.is_finite()).all() {
            return Bounds::EMPTY;
        }
        points.into_iter().fold(Bounds::EMPTY, Bounds::union)
    }

    #[inline]
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { lower: self.lower.fast_min(other.lower), upper: self.upper.fast_max(other.upper) }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.lower.to_array()[0] > self.upper.to_array()[0]
    }

    #[inline]
    pub fn extent(self) -> [f32; 3] {
        let [x, y, z, _] = (self.upper - self.lower).to_array();
        [x, y, z]
    }

    /// Half the area of its surface, to which the chance that a ray meets it is proportional.
    #[inline]
    pub fn half_area(self) -> f32 {
        let [x, y, z] = self.extent();
        x * y + (x + y) * z
    }

    /// A little larger on every side, so that rounding loses no ray that hits what is inside.
    pub fn padded(self) -> Bounds {
        if self.is_empty() {
            return self;
        }
        let longest = self.extent().into_iter().fold(f32::MIN_POSITIVE / GROWTH, f32::max);
        let margin = f32x4::splat(longest * GROWTH);
        // One unit in the last place, without which adding the margin could round to nothing.
        let step = |coordinates: f32x4| coordinates.abs() * f32::EPSILON;
        Bounds {
            lower: (self.lower - (margin + step(self.lower))).fast_max(f32x4::splat(f32::MIN)),
            upper: (self.upper + (margin + step(self.upper))).fast_min(f32x4::splat(f32::MAX)),
        }
    }

    /// Around this box once it has been transformed. What would be infinite or NaN reaches as far as floats do.
    pub fn transformed(self, columns: &Columns) -> Bounds {
        if self.is_empty() {
            return self;
        }
        let [lower, upper] = self.corners();
        let mut sum = Bounds::at(columns[3]);
        for axis in 0..3 {
            let column = Bounds::at(columns[axis]).lower;
            let (one, other) = (column * lower[axis], column * upper[axis]);
            sum = Bounds { lower: sum.lower + one.fast_min(other), upper: sum.upper + one.fast_max(other) };
        }
        Bounds {
            lower: sum.lower.is_finite().blend(sum.lower, f32x4::splat(f32::MIN)),
            upper: sum.upper.is_finite().blend(sum.upper, f32x4::splat(f32::MAX)),
        }
    }

    /// The lower and the upper.
    #[inline]
    pub fn corners(self) -> [[f32; 3]; 2] {
        [self.lower, self.upper].map(f32x4::to_array).map(|[x, y, z, _]| [x, y, z])
    }
}
