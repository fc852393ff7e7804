//! The slow way for a primitive: clipping, and new records for what is left.

use super::{Placed, Setup, area_of};
use crate::abi::vertex::{GUARD_BAND, SCREEN_WORDS, SUBPIXELS};
use crate::render::geometry::clip::{Plane, Point, Polygon};
use crate::render::plane::{pair, snap};
use ash::vk::PolygonMode;
use smallvec::SmallVec;

impl Setup<'_> {
    pub(super) fn clip_and_emit(&mut self, vertices: &[u32], provoking: u32) {
        let point = |(number, &vertex): (usize, &u32)| Point::vertex(number, self.placements[vertex as usize].clip);
        let mut polygon: Polygon = vertices.iter().enumerate().map(point).collect();
        if polygon.iter().flat_map(|point| point.clip).any(|x| !x.is_finite()) {
            return;
        }
        for plane in self.planes(vertices) {
            plane.cut(&mut polygon, vertices.len() == 3);
        }
        polygon.retain(|point| point.clip[3] as f32 > 0.0);
        let size = |point: &Point| Some(self.point_size(vertices[point.original()?]));
        let sizes: SmallVec<[Option<f32>; 8]> = polygon.iter().map(size).collect();
        let placed: SmallVec<[Placed; 8]> =
            polygon.iter().map(|point| self.place(point, vertices, provoking)).collect();
        match (vertices, &placed[..]) {
            (&[vertex], &[centre]) => self.point(centre, self.point_size(vertex)),
            ([_, _], &[from, to]) => self.line(from, to),
            ([_, _, _], [_, _, _, ..]) => self.polygon(&placed, &sizes),
            _ => {}
        }
    }

    /// A filled polygon is cut at the guard band, and anything else at the sides of the view volume.
    fn planes(&self, vertices: &[u32]) -> SmallVec<[Plane; 8]> {
        let rasterization = self.state.rasterization;
        let is_filled = vertices.len() == 3 && rasterization.polygon_mode == PolygonMode::FILL;
        let mut planes = SmallVec::new();
        if rasterization.clipping.clips_depth {
            let near = if rasterization.clipping.negative_one_to_one { 1.0 } else { 0.0 };
            planes.extend([Plane::across(2, 1.0, near), Plane::across(2, -1.0, 1.0)]);
        }
        let [low, high] = GUARD_BAND.map(|at| f64::from(at * SUBPIXELS));
        for axis in 0..2 {
            let scale = f64::from(self.viewport.transform.scale[axis]);
            let offset = f64::from(self.viewport.transform.offset[axis]);
            planes.extend([Plane::across(axis, scale, offset - low), Plane::across(axis, -scale, high - offset)]);
            if !is_filled {
                planes.extend([Plane::across(axis, 1.0, 1.0), Plane::across(axis, -1.0, 1.0)]);
            }
        }
        for &word in &rasterization.words.clip_distances {
            let mut distances = [0.0; 3];
            for (distance, &vertex) in distances.iter_mut().zip(vertices) {
                *distance = self.bins.float(self.record(vertex), word).into();
            }
            planes.push(Plane::of_distances(distances));
        }
        planes
    }

    /// The value of a varying at a point that clipping made.
    fn interpolate(&self, point: &Point, vertices: &[u32], word: usize) -> f32 {
        let is_linear = self.state.rasterization.words.linear.contains(&word);
        let term = |(&vertex, weight): (&u32, &f64)| {
            let w = f64::from(self.placements[vertex as usize].clip[3]);
            let on_screen = if is_linear { w / point.clip[3] } else { 1.0 };
            weight * on_screen * f64::from(self.bins.float(self.record(vertex), word))
        };
        vertices.iter().zip(&point.weights).map(term).sum::<f64>() as f32
    }

    /// Makes the record of a point.
    fn place(&mut self, point: &Point, vertices: &[u32], provoking: u32) -> Placed {
        let words = &self.state.rasterization.words;
        let record = self.bins.duplicate(self.record(vertices[point.original().unwrap_or(0)]), words.count);
        if point.original().is_none() {
            for word in SCREEN_WORDS..words.count {
                self.bins.set(record, word, self.interpolate(point, vertices, word).to_bits());
            }
        }
        self.copy_flat_words(provoking, record);
        if let Some(words) = &words.corners {
            self.write_corner_words(words, record, point, vertices);
        }
        let screen = self.viewport.transform.project(point.clip.map(|x| x as f32));
        for (word, value) in screen.into_iter().enumerate() {
            self.bins.set(record, word, value.to_bits());
        }
        self.put(record, snap(pair(|axis| screen[axis] * SUBPIXELS)))
    }

    /// A corner that clipping made has no point size, and is not drawn as a point.
    pub(super) fn polygon(&mut self, corners: &[Placed], sizes: &[Option<f32>]) {
        let fan = || corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]);
        let area: i64 = fan().map(area_of).sum();
        if !self.face(area) {
            return;
        }
        let largest = fan().max_by_key(|&triangle| area_of(triangle).abs()).expect("a polygon has a triangle");
        self.bias(largest, area_of(largest));
        match self.state.rasterization.polygon_mode {
            PolygonMode::POINT => {
                for (&centre, &size) in corners.iter().zip(sizes) {
                    let Some(size) = size else { continue };
                    self.point(centre, size);
                }
            }
            PolygonMode::LINE => {
                for (number, &from) in corners.iter().enumerate() {
                    self.line(from, corners[(number + 1) % corners.len()]);
                }
            }
            _ => {
                for triangle in fan() {
                    // Snapping can turn a sliver over, and then it would cover pixels twice.
                    if area_of(triangle).signum() == area.signum() {
                        self.emit(triangle, area_of(triangle), self.bounds);
                    }
                }
            }
        }
    }
}
