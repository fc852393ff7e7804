//! The slow way for a primitive: clipping, and new records for what is left.

use super::setup::{Placed, Setup};
use crate::render::plane::{pair, snap, twice_area};
use crate::routine::stages::{GUARD_BAND, SCREEN_WORDS, SUBPIXELS};
use crate::spirv::{BuiltIn, Key};
use ash::vk::PolygonMode;
use smallvec::SmallVec;

/// A point of the primitive: its clip coordinates, and then the weights of the original vertices.
#[derive(Clone, Copy)]
struct Point([f64; 7]);

/// Points are inside where their dot product with it is not negative.
type Plane = [f64; 7];
type Polygon = SmallVec<[Point; 8]>;

impl Point {
    fn distance(&self, plane: &Plane) -> f64 {
        self.0.iter().zip(plane).map(|(x, factor)| x * factor).sum()
    }

    /// Always measured from the inside, so that primitives that share an edge cut it at the same point.
    fn towards(self, outside: Point, plane: &Plane) -> Point {
        let share = self.distance(plane) / (self.distance(plane) - outside.distance(plane));
        Point(std::array::from_fn(|at| self.0[at] + share * (outside.0[at] - self.0[at])))
    }
}

fn cut(polygon: &mut Polygon, plane: &Plane, is_closed: bool) {
    if polygon.iter().all(|point| point.distance(plane) >= 0.0) {
        return;
    }
    let mut kept = Polygon::new();
    for (number, &point) in polygon.iter().enumerate() {
        let (next, is_inside) = (polygon[(number + 1) % polygon.len()], point.distance(plane) >= 0.0);
        kept.extend(is_inside.then_some(point));
        if (is_closed || number + 1 < polygon.len()) && is_inside != (next.distance(plane) >= 0.0) {
            kept.push(if is_inside { point.towards(next, plane) } else { next.towards(point, plane) });
        }
    }
    *polygon = kept;
}

impl Setup<'_> {
    /// A filled polygon is cut at the guard band, and anything else at the sides of the view volume.
    fn planes(&self, vertices: &[u32], is_filled: bool) -> SmallVec<[Plane; 8]> {
        let (transform, clipping) = (self.viewport.transform, self.pipeline.rasterization.clipping);
        let plane = |axis: usize, along: f64, w: f64| {
            std::array::from_fn(|at| {
                if at == axis {
                    along
                } else if at == 3 {
                    w
                } else {
                    0.0
                }
            })
        };
        let mut planes = SmallVec::new();
        if clipping.clips_depth {
            planes.extend([plane(2, 1.0, f64::from(u8::from(clipping.negative_one_to_one))), plane(2, -1.0, 1.0)]);
        }
        for axis in 0..2 {
            let (scale, offset, [low, high]) = (
                f64::from(transform.scale[axis]),
                f64::from(transform.offset[axis]),
                GUARD_BAND.map(|at| f64::from(at * SUBPIXELS)),
            );
            planes.extend([plane(axis, scale, offset - low), plane(axis, -scale, high - offset)]);
            planes.extend([1.0, -1.0].map(|side| plane(axis, side, 1.0)).into_iter().filter(|_| !is_filled));
        }
        for word in (0..8).map_while(|number| self.pipeline.layout.word(Key::BuiltIn(BuiltIn::ClipDistance, number))) {
            let distance =
                |at: usize| Some(self.bins.float(self.record(*vertices.get(at.checked_sub(4)?)?), word).into());
            planes.push(std::array::from_fn(|at| distance(at).unwrap_or(0.0)));
        }
        planes
    }

    /// Makes the record of a point.
    fn place(&mut self, Point(point): Point, vertices: &[u32], provoking: u32) -> Placed {
        let (pipeline, weights) = (self.pipeline, &point[4..]);
        let (original, words) = (weights.iter().position(|&weight| weight == 1.0), pipeline.layout.words());
        let record = self.bins.duplicate(self.record(vertices[original.unwrap_or(0)]), words);
        for word in (SCREEN_WORDS..words).filter(|_| original.is_none()) {
            let on_screen = |vertex: u32| {
                if pipeline.linear_words.contains(&word) {
                    f64::from(self.placements[vertex as usize].clip[3]) / point[3]
                } else {
                    1.0
                }
            };
            let term = |(&vertex, weight): (&u32, &f64)| {
                weight * on_screen(vertex) * f64::from(self.bins.float(self.record(vertex), word))
            };
            self.bins.set(record, word, (vertices.iter().zip(weights).map(term).sum::<f64>() as f32).to_bits());
        }
        pipeline
            .flat_words
            .iter()
            .for_each(|&word| self.bins.set(record, word, self.bins.word(self.record(provoking), word)));
        let screen = self.viewport.transform.project(std::array::from_fn(|at| point[at] as f32));
        (2..SCREEN_WORDS).for_each(|word| self.bins.set(record, word, screen[word].to_bits()));
        self.put(record, snap(pair(|axis| screen[axis] * SUBPIXELS)))
    }

    /// Moves a record to a place on the screen, given in subpixels.
    #[inline]
    pub fn put(&mut self, record: u32, at: [i32; 2]) -> Placed {
        // There is room beyond the guard band for the widest line and point.
        let [low, high] = [GUARD_BAND[0] - 192.0, GUARD_BAND[1] + 512.0].map(|limit| (limit * SUBPIXELS) as i32);
        let at = pair(|axis| at[axis].clamp(low, high));
        (0..2).for_each(|axis| self.bins.set(record, axis, (at[axis] as f32 / SUBPIXELS).to_bits()));
        Placed { record, at }
    }

    pub fn clip_and_emit(&mut self, vertices: &[u32], provoking: u32) {
        let mode = self.pipeline.rasterization.polygon_mode;
        let point = |(number, &vertex): (usize, &u32)| {
            Point(std::array::from_fn(|at| {
                self.placements[vertex as usize]
                    .clip
                    .get(at)
                    .map_or(f64::from(u8::from(at == 4 + number)), |&x| x.into())
            }))
        };
        let mut polygon: Polygon = vertices.iter().enumerate().map(point).collect();
        if polygon.iter().flat_map(|point| point.0).any(|x| !x.is_finite()) {
            return;
        }
        let (is_closed, planes) =
            (vertices.len() == 3, self.planes(vertices, vertices.len() == 3 && mode == PolygonMode::FILL));
        planes.iter().for_each(|plane| cut(&mut polygon, plane, is_closed));
        polygon.retain(|point| point.0[3] as f32 > 0.0);
        let size = |point: &Point| {
            let (&vertex, _) = vertices.iter().zip(&point.0[4..]).find(|&(_, &weight)| weight == 1.0)?;
            Some(self.placements[vertex as usize].point_size)
        };
        let sizes: SmallVec<[Option<f32>; 8]> = polygon.iter().map(size).collect();
        let placed: SmallVec<[Placed; 8]> =
            polygon.iter().map(|&point| self.place(point, vertices, provoking)).collect();
        match (vertices.len(), &placed[..]) {
            (1, &[centre]) => self.point(centre, self.placements[vertices[0] as usize].point_size),
            (2, &[from, to]) => self.line(from, to),
            (3, [_, _, _, ..]) => self.polygon(&placed, &sizes),
            _ => {}
        }
    }

    /// A corner that clipping made has no point size, and is not drawn as a point.
    pub fn polygon(&mut self, placed: &[Placed], sizes: &[Option<f32>]) {
        let fan = || {
            placed[1..]
                .windows(2)
                .map(|pair| [placed[0], pair[0], pair[1]])
                .map(|corners| (corners, twice_area(corners.map(|corner| corner.at))))
        };
        let area: i64 = fan().map(|(_, area)| area).sum();
        let (largest, largest_area) = fan().max_by_key(|(_, area)| area.abs()).expect("a polygon has a triangle");
        if !self.face(area) {
            return;
        }
        self.bias(largest, largest_area);
        match self.pipeline.rasterization.polygon_mode {
            PolygonMode::POINT => placed
                .iter()
                .zip(sizes)
                .filter_map(|(&centre, &size)| Some((centre, size?)))
                .for_each(|(centre, size)| self.point(centre, size)),
            PolygonMode::LINE => {
                (0..placed.len()).for_each(|number| self.line(placed[number], placed[(number + 1) % placed.len()]))
            }
            // Snapping can turn a sliver over, and then it would cover pixels twice.
            _ => fan()
                .filter(|(_, part)| part.signum() == area.signum())
                .for_each(|(corners, part)| self.emit(corners, part, self.bounds)),
        }
    }
}
