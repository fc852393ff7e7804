//! Divides a patch's domain. Coordinates are multiples of 2^-20, so `1 - x` is exact and shared edges have no cracks.

use crate::spirv::{ExecutionMode as Mode, SpirvShader};
use rustc_hash::FxHashMap;

const ONE: i32 = 1 << 20;
const MAX_LEVEL: f32 = 64.0;
/// No segment that a level asks for is shorter, so that its ends stay apart.
const SHORTEST: i32 = 8;
/// An inner level of a little more than one with odd spacing. Its inner points are points of their own, but lie on the
/// edges, so that they do not count as the inside, which must not depend on the outer levels.
const BARELY_DIVIDED: [i32; 4] = [0, 2, ONE - 2, ONE];

#[derive(Clone, Copy, PartialEq)]
pub struct Domain {
    shape: Mode,
    spacing: Mode,
    points: bool,
    /// Whether triangles must have a negative area in (u, v).
    flips: bool,
    /// Of the control stage's output patch.
    pub vertices: u32,
}

impl Domain {
    /// Either stage may declare each mode.
    pub fn new(shaders: [&SpirvShader; 2], origin_is_lower_left: bool) -> Domain {
        let find = |mode| shaders.into_iter().find_map(|shader| shader.mode(mode));
        let one_of =
            |modes: [Mode; 2], default| modes.into_iter().find(|&mode| find(mode).is_some()).unwrap_or(default);
        Domain {
            shape: one_of([Mode::Quads, Mode::Isolines], Mode::Triangles),
            spacing: one_of([Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd], Mode::SpacingEqual),
            points: find(Mode::PointMode).is_some(),
            flips: find(Mode::VertexOrderCw).is_some() == origin_is_lower_left,
            vertices: find(Mode::OutputVertices).and_then(<[u32]>::first).map_or(1, |&count| count.clamp(1, 32)),
        }
    }

    pub fn has_triangles(self) -> bool {
        self.shape == Mode::Triangles
    }

    fn outer_levels(self) -> usize {
        match self.shape {
            Mode::Quads => 4,
            Mode::Triangles => 3,
            _ => 2,
        }
    }

    /// Of each primitive that it makes.
    pub fn corners(self) -> usize {
        if self.points { 1 } else { 3 - usize::from(self.shape == Mode::Isolines) }
    }
}

/// Which segment from each end is the short one, on an edge of `count` with fractional spacing.
///
/// Vulkan leaves that open. This is Direct3D's choice, which GPUs and lavapipe share: as the level grows, new segments
/// appear at every second place from the end, and start again from there whenever their number has doubled.
fn short_segment(count: i32) -> i32 {
    let earlier_pairs = (count - 2) / 2;
    earlier_pairs.checked_ilog2().map_or(0, |doublings| 2 * (earlier_pairs - (1 << doublings)) + 1)
}

/// The ends of the segments of an edge, symmetric about its middle.
fn divide_edge(spacing: Mode, level: f32) -> Vec<i32> {
    let level = if level >= 1.0 { level.min(MAX_LEVEL) } else { 1.0 };
    let (level, count) = match spacing {
        Mode::SpacingFractionalEven => (level.max(2.0), 2 * (level / 2.0).ceil() as i32),
        Mode::SpacingFractionalOdd => (level.min(MAX_LEVEL - 1.0), level.min(MAX_LEVEL - 1.0).ceil() as i32 | 1),
        _ => (level.ceil(), level.ceil() as i32),
    };
    // From one whole level to the next, the two short segments grow from nothing and the long ones shrink evenly.
    let grown = 1.0 - (f64::from(count) - f64::from(level)) / 2.0;
    let short = f64::from(ONE) * grown / f64::from(count);
    let long = f64::from(ONE) * (1.0 - grown) / f64::from((count - 2).max(1)) + short;
    let in_first_half = |end: i32| {
        if 2 * end == count {
            return ONE / 2;
        }
        let is_past_short = end > short_segment(count);
        let at =
            if is_past_short { f64::from(end - 1) * long + short.max(SHORTEST.into()) } else { f64::from(end) * long };
        (at.round() as i32).min((ONE - SHORTEST) / 2)
    };
    (0..=count)
        .map(|end| if 2 * end <= count { in_first_half(end) } else { ONE - in_first_half(count - end) })
        .collect()
}

fn coordinate(at: i32) -> f32 {
    let is_on_edge = at.min(ONE - at) <= BARELY_DIVIDED[1];
    if is_on_edge { (at as f32 / ONE as f32).round() } else { at as f32 / ONE as f32 }
}

/// The points of a divided domain, and the corners of its primitives as their numbers.
#[derive(Default)]
pub struct Division {
    pub points: Vec<[f32; 2]>,
    pub corners: Vec<u32>,
    numbers: FxHashMap<[i32; 2], u32>,
}

/// A point on one side of a ring.
#[derive(Clone, Copy)]
struct SidePoint {
    /// How far along the side it is.
    along: i32,
    at: [i32; 2],
}

type Side = Vec<SidePoint>;

impl Division {
    fn add(&mut self, corners: &[[i32; 2]]) {
        for &corner in corners {
            let number = *self.numbers.entry(corner).or_insert(self.points.len() as u32);
            if number as usize == self.points.len() {
                self.points.push(corner.map(coordinate));
            }
            self.corners.push(number);
        }
    }

    /// Fills the band between a side and the next one in, which lies to its left.
    fn stitch(&mut self, outer: &Side, inner: &Side) {
        let (mut outer, mut inner) = (&outer[..], &inner[..]);
        while outer.len() > 1 || inner.len() > 1 {
            let on_outer = inner.len() == 1
                || outer.len() > 1 && outer[0].along + outer[1].along < inner[0].along + inner[1].along;
            self.add(&[outer[0].at, if on_outer { outer[1].at } else { inner[1].at }, inner[0].at]);
            if on_outer { outer = &outer[1..] } else { inner = &inner[1..] }
        }
    }

    fn triangles(&mut self, outer: [Vec<i32>; 3], inner: &[i32]) {
        let side = |number: usize, ends: &[i32], depth: i32| -> Side {
            // Both ends of a side must come out as the same corner, so the weights are built from one rounded third.
            let near = 2 * depth / 3;
            let span = f64::from((ONE - 2 * depth).max(1));
            let point = |end: i32| {
                let second = near + (f64::from(end - depth) / span * f64::from(ONE - 3 * near)).round() as i32;
                let weights = if ends.len() == 1 { [ONE / 3; 3] } else { [ONE - near - second, second, near] };
                [weights[(3 - number) % 3], weights[(4 - number) % 3]]
            };
            ends.iter().map(|&end| SidePoint { along: end, at: point(end) }).collect()
        };
        // The sides run from the corner u = 1 to v = 1 to w = 1, and so lie where w, u and v are zero.
        let mut ring = [0, 1, 2].map(|number| side(number, &outer[(number + 2) % 3], 0));
        for depth in 1..inner.len().div_ceil(2) {
            let next = [0, 1, 2].map(|number| side(number, &inner[depth..inner.len() - depth], inner[depth]));
            for (outer, inner) in ring.iter().zip(&next) {
                self.stitch(outer, inner);
            }
            ring = next;
        }
        if ring[0].len() == 2 {
            // It starts where v is largest, as on GPUs. Programs that read flat varyings of an undivided patch rely on that.
            self.add(&[1, 2, 0].map(|side| ring[side][0].at));
        }
    }

    fn quads(&mut self, outer: [Vec<i32>; 4], [across, down]: [Vec<i32>; 2]) {
        let (columns, rows) = if across.len() == 2 {
            (&across[..], &down[..])
        } else {
            (&across[1..across.len() - 1], &down[1..down.len() - 1])
        };
        for (u, v) in rows.windows(2).flat_map(|v| columns.windows(2).map(move |u| (u, v))) {
            // Diagonals point at the centre, so that no triangle has all its corners on one ring.
            let is_rising = (u[0] + u[1] - ONE).signum() * (v[0] + v[1] - ONE).signum() > 0;
            let mut corners = [[u[0], v[0]], [u[1], v[0]], [u[1], v[1]], [u[0], v[1]]];
            corners.rotate_left(is_rising.into());
            self.add(&[0, 1, 3, 1, 2, 3].map(|corner| corners[corner]));
        }
        if across.len() == 2 {
            return;
        }
        for (number, outer) in outer.iter().enumerate() {
            let point = |end: i32, depth: i32| {
                [[depth, ONE - end], [end, depth], [ONE - depth, end], [ONE - end, ONE - depth]][number]
            };
            let side =
                |ends: &[i32], depth| ends.iter().map(|&end| SidePoint { along: end, at: point(end, depth) }).collect();
            let inner = if number % 2 == 0 { side(rows, columns[0]) } else { side(columns, rows[0]) };
            self.stitch(&side(outer, 0), &inner);
        }
    }
}

/// Keeps the last division, because neighbouring patches often have the same levels.
#[derive(Default)]
pub struct Tessellator {
    made_for: Option<(Domain, [f32; 4], [f32; 2])>,
    division: Division,
}

impl Tessellator {
    pub fn divide(&mut self, domain: Domain, outer: [f32; 4], inner: [f32; 2]) -> &Division {
        if self.made_for.replace((domain, outer, inner)) == self.made_for {
            return &self.division;
        }
        self.division = Division::default();
        let division = &mut self.division;
        let sides = domain.outer_levels();
        if !outer[..sides].iter().all(|&level| level > 0.0) {
            return division;
        }
        // An inner level of one counts as a little more, unless all levels are one.
        let is_divided = outer[..sides].iter().chain(&inner[..sides - 2]).any(|&level| level > 1.0);
        let edges = outer.map(|level| divide_edge(domain.spacing, level));
        let inner = inner.map(|level| match domain.spacing {
            _ if level > 1.0 || !is_divided => divide_edge(domain.spacing, level),
            Mode::SpacingFractionalOdd => BARELY_DIVIDED.to_vec(),
            _ => divide_edge(domain.spacing, 2.0),
        });
        match (domain.shape, edges) {
            (Mode::Isolines, [_, along, ..]) => {
                let lines = divide_edge(Mode::SpacingEqual, outer[0]);
                for &v in &lines[..lines.len() - 1] {
                    for u in along.windows(2) {
                        division.add(&[[u[0], v], [u[1], v]]);
                    }
                }
            }
            (Mode::Quads, edges) => division.quads(edges, inner),
            (_, [a, b, c, _]) => division.triangles([a, b, c], &inner[0]),
        }
        if domain.points {
            division.corners = (0..division.points.len() as u32).collect();
        } else if domain.flips && domain.corners() == 3 {
            for corners in division.corners.chunks_mut(3) {
                corners.swap(1, 2);
            }
        }
        division
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPACINGS: [Mode; 3] = [Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd];

    fn domain(shape: Mode, spacing: Mode) -> Domain {
        Domain { shape, spacing, points: false, flips: false, vertices: 1 }
    }

    fn areas(division: &Division) -> Vec<f64> {
        let area = |corners: &[u32]| {
            let [a, b, c] = [0, 1, 2].map(|at| division.points[corners[at] as usize].map(f64::from));
            ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])) / 2.0
        };
        division.corners.chunks(3).map(area).collect()
    }

    #[test]
    fn an_edge_has_the_segments_of_its_spacing_and_is_symmetric() {
        for (level, counts) in [(0.5, [1, 2, 1]), (2.5, [3, 4, 3]), (4.0, [4, 4, 5]), (100.0, [64, 64, 63])] {
            for (spacing, count) in SPACINGS.into_iter().zip(counts) {
                let ends = divide_edge(spacing, level);
                assert_eq!(ends.len(), count + 1, "{spacing:?} at {level}");
                assert!(ends.is_sorted_by(|a, b| a < b));
                assert!(ends.iter().zip(ends.iter().rev()).all(|(a, b)| a + b == ONE));
            }
        }
    }

    #[test]
    fn short_segments_lie_where_gpus_put_them() {
        let shortest = |spacing, level| {
            let ends = divide_edge(spacing, level);
            (0..ends.len() / 2).min_by_key(|&segment| ends[segment + 1] - ends[segment]).unwrap()
        };
        assert_eq!(
            [2.5, 4.5, 6.5, 8.5, 10.5, 12.5].map(|level| shortest(Mode::SpacingFractionalEven, level)),
            [1, 1, 3, 1, 3, 5]
        );
        assert_eq!([1.5, 3.5, 5.5, 7.5, 9.5].map(|level| shortest(Mode::SpacingFractionalOdd, level)), [0, 1, 1, 3, 1]);
    }

    #[test]
    fn triangles_of_one_winding_fill_the_domain() {
        let mut tessellator = Tessellator::default();
        for (shape, whole) in [(Mode::Triangles, 0.5), (Mode::Quads, 1.0)] {
            for spacing in SPACINGS {
                for inner in [[1.0, 1.0], [2.0, 7.5], [13.2, 3.0]] {
                    let areas = areas(tessellator.divide(domain(shape, spacing), [1.0, 3.7, 8.0, 2.2], inner));
                    assert!(areas.iter().all(|&area| area > -1e-5), "{shape:?}, {spacing:?}, {inner:?}");
                    assert!((areas.iter().sum::<f64>() - whole).abs() < 1e-5, "{shape:?}, {spacing:?}, {inner:?}");
                }
            }
        }
    }

    #[test]
    fn an_outer_level_that_is_not_positive_discards_the_patch() {
        let triangle = domain(Mode::Triangles, Mode::SpacingEqual);
        let count = |outer| Tessellator::default().divide(triangle, outer, [1.0; 2]).corners.len();
        assert_eq!(count([1.0, 0.0, 1.0, 1.0]), 0);
        assert_eq!(count([f32::NAN, 1.0, 1.0, 1.0]), 0);
        assert_eq!(count([1.0, 1.0, 1.0, 0.0]), 3, "a triangle has no fourth level");
    }

    #[test]
    fn isolines_leave_out_the_last_line() {
        let mut tessellator = Tessellator::default();
        let division = tessellator.divide(domain(Mode::Isolines, Mode::SpacingEqual), [2.0, 1.0, 0.0, 0.0], [0.0; 2]);
        assert_eq!(division.points, [[0.0, 0.0], [1.0, 0.0], [0.0, 0.5], [1.0, 0.5]]);
    }
}
