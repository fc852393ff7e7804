//! Cutting a point, line or polygon by planes, after Sutherland and Hodgman.

use smallvec::SmallVec;

/// A point of a primitive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub clip: [f64; 4],
    /// How much it has of each of the primitive's vertices.
    pub weights: [f64; 3],
}

/// Points are inside where their dot product with it is not negative.
#[derive(Clone, Copy, Default)]
pub struct Plane {
    clip: [f64; 4],
    weights: [f64; 3],
}

pub type Polygon = SmallVec<[Point; 8]>;

impl Plane {
    /// Keeps the points where `factor` times one coordinate plus `w_factor` times w is not negative.
    pub fn across(axis: usize, factor: f64, w_factor: f64) -> Plane {
        let mut plane = Plane::default();
        plane.clip[axis] = factor;
        plane.clip[3] = w_factor;
        plane
    }

    /// A clip distance, from its value at each vertex.
    pub fn of_distances(distances: [f64; 3]) -> Plane {
        Plane { weights: distances, ..Plane::default() }
    }

    fn distance(&self, point: &Point) -> f64 {
        let factors = self.clip.iter().chain(&self.weights);
        point.clip.iter().chain(&point.weights).zip(factors).map(|(x, factor)| x * factor).sum()
    }

    fn keeps(&self, point: &Point) -> bool {
        self.distance(point) >= 0.0
    }

    /// Always measured from the inside, so that primitives that share an edge cut it at the same point.
    fn crossing(&self, inside: &Point, outside: &Point) -> Point {
        let share = self.distance(inside) / (self.distance(inside) - self.distance(outside));
        let mix = |from: f64, to: f64| from + share * (to - from);
        Point {
            clip: std::array::from_fn(|at| mix(inside.clip[at], outside.clip[at])),
            weights: std::array::from_fn(|at| mix(inside.weights[at], outside.weights[at])),
        }
    }

    /// `is_closed` says whether an edge leads from the last point back to the first.
    pub fn cut(&self, polygon: &mut Polygon, is_closed: bool) {
        if polygon.iter().all(|point| self.keeps(point)) {
            return;
        }
        let mut kept = Polygon::new();
        for (number, point) in polygon.iter().enumerate() {
            let is_inside = self.keeps(point);
            if is_inside {
                kept.push(*point);
            }
            let next = &polygon[(number + 1) % polygon.len()];
            let has_edge = is_closed || number + 1 < polygon.len();
            if has_edge && is_inside != self.keeps(next) {
                kept.push(if is_inside { self.crossing(point, next) } else { self.crossing(next, point) });
            }
        }
        *polygon = kept;
    }
}

impl Point {
    /// The primitive's vertex with this number.
    pub fn vertex(number: usize, clip: [f32; 4]) -> Point {
        let mut weights = [0.0; 3];
        weights[number] = 1.0;
        Point { clip: clip.map(f64::from), weights }
    }

    /// The number of the vertex that it is, unless clipping made it.
    pub fn original(&self) -> Option<usize> {
        self.weights.iter().position(|&weight| weight == 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn polygon(corners: &[[f32; 2]]) -> Polygon {
        corners.iter().enumerate().map(|(number, &[x, y])| Point::vertex(number, [x, y, 0.0, 1.0])).collect()
    }

    /// Cuts at the right side of the view volume.
    fn cut(corners: &[[f32; 2]]) -> Polygon {
        let mut polygon = polygon(corners);
        Plane::across(0, -1.0, 1.0).cut(&mut polygon, corners.len() == 3);
        polygon
    }

    fn places(polygon: &Polygon) -> Vec<[f64; 2]> {
        polygon.iter().map(|point| [point.clip[0], point.clip[1]]).collect()
    }

    #[test]
    fn a_triangle_with_one_corner_outside_becomes_a_quadrilateral() {
        let left = cut(&[[0.0, 0.0], [2.0, 0.0], [0.0, 1.0]]);
        assert_eq!(places(&left), [[0.0, 0.0], [1.0, 0.0], [1.0, 0.5], [0.0, 1.0]]);
        assert_eq!(left[2].weights, [0.0, 0.5, 0.5]);
        assert_eq!(left.iter().map(Point::original).collect::<Vec<_>>(), [Some(0), None, None, Some(2)]);
    }

    #[test]
    fn a_line_is_cut_once_and_a_point_is_kept_or_dropped() {
        assert_eq!(places(&cut(&[[3.0, 4.0], [-1.0, 0.0]])), [[1.0, 2.0], [-1.0, 0.0]]);
        assert_eq!(places(&cut(&[[1.0, 0.0]])), [[1.0, 0.0]]);
        assert!(cut(&[[1.5, 0.0]]).is_empty());
    }

    #[test]
    fn an_edge_is_cut_at_one_point_from_either_end() {
        let [inside, outside] = [[0.1, 0.7], [3.3, -0.9]];
        assert_eq!(cut(&[inside, outside])[1].clip, cut(&[outside, inside])[0].clip);
    }

    #[test]
    fn a_clip_distance_cuts_where_it_passes_zero() {
        let mut line = polygon(&[[0.0, 0.0], [1.0, 0.0]]);
        Plane::of_distances([1.0, -3.0, 0.0]).cut(&mut line, false);
        assert_eq!(places(&line), [[0.0, 0.0], [0.25, 0.0]]);
    }
}
