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

    /// Of each primitive that it makes.
    pub fn corners(self) -> usize {
        if self.points { 1 } else { 3 - usize::from(self.shape == Mode::Isolines) }
    }
}

/// The ends of the segments of an edge, symmetric about its middle. Fractional spacing has the short ones there.
fn divide_edge(spacing: Mode, level: f32) -> Vec<i32> {
    let level = if level >= 1.0 { level.min(MAX_LEVEL) } else { 1.0 };
    let (level, count) = match spacing {
        Mode::SpacingFractionalEven => (level.max(2.0), 2 * (level / 2.0).ceil() as i32),
        Mode::SpacingFractionalOdd => (level.min(MAX_LEVEL - 1.0), level.min(MAX_LEVEL - 1.0).ceil() as i32 | 1),
        _ => (level.ceil(), level.ceil() as i32),
    };
    // The long segments shrink evenly from one whole level to the next.
    let (fewer, grown) = (f64::from((count - 2).max(1)), 1.0 - (f64::from(count) - f64::from(level)) / 2.0);
    let length = f64::from(ONE) * ((1.0 - grown) / fewer + grown / f64::from(count));
    let lower = |end: i32| match count - 2 * end {
        0 => ONE / 2,
        1 if end > 0 => (((f64::from(ONE) - length) / 2.0).round() as i32)
            .max((f64::from(end - 1) * length).round() as i32 + SHORTEST),
        _ => ((f64::from(end) * length).round() as i32).min((ONE - SHORTEST) / 2),
    };
    (0..=count).map(|end| if 2 * end <= count { lower(end) } else { ONE - lower(count - end) }).collect()
}

fn coordinate(at: i32) -> f32 {
    let is_on_edge = at.min(ONE - at) <= BARELY_DIVIDED[1];
    if is_on_edge { (at as f32 / ONE as f32).round() } else { at as f32 / ONE as f32 }
}

#[derive(Default)]
pub struct Mesh {
    pub points: Vec<[f32; 2]>,
    pub corners: Vec<u32>,
    numbers: FxHashMap<[i32; 2], u32>,
}

/// The points along one side of a ring, each after how far along the side it is.
type Side = Vec<(i32, [i32; 2])>;

impl Mesh {
    fn add(&mut self, corners: &[[i32; 2]]) {
        for &corner in corners {
            let number = *self.numbers.entry(corner).or_insert(self.points.len() as u32);
            self.points.extend((number as usize == self.points.len()).then(|| corner.map(coordinate)));
            self.corners.push(number);
        }
    }

    /// Fills the band between a side and the next one in, which lies to its left.
    fn stitch(&mut self, outer: &Side, inner: &Side) {
        let (mut outer, mut inner) = (&outer[..], &inner[..]);
        while outer.len() > 1 || inner.len() > 1 {
            let on_outer = inner.len() == 1 || outer.len() > 1 && outer[0].0 + outer[1].0 < inner[0].0 + inner[1].0;
            self.add(&[outer[0].1, if on_outer { outer[1].1 } else { inner[1].1 }, inner[0].1]);
            if on_outer { outer = &outer[1..] } else { inner = &inner[1..] }
        }
    }

    fn triangles(&mut self, outer: [Vec<i32>; 3], inner: &[i32]) {
        let side = |number: usize, ends: &[i32], depth: i32| -> Side {
            // Both ends of a side must come out as the same corner, so the weights are built from one rounded third.
            let (near, span) = (2 * depth / 3, f64::from((ONE - 2 * depth).max(1)));
            let point = |end: i32| {
                let second = near + (f64::from(end - depth) / span * f64::from(ONE - 3 * near)).round() as i32;
                let weights = if ends.len() == 1 { [ONE / 3; 3] } else { [ONE - near - second, second, near] };
                [weights[(3 - number) % 3], weights[(4 - number) % 3]]
            };
            ends.iter().map(|&end| (end, point(end))).collect()
        };
        // The sides run from the corner u = 1 to v = 1 to w = 1, and so lie where w, u and v are zero.
        let mut ring = [0, 1, 2].map(|number| side(number, &outer[(number + 2) % 3], 0));
        for depth in 1..inner.len().div_ceil(2) {
            let next = [0, 1, 2].map(|number| side(number, &inner[depth..inner.len() - depth], inner[depth]));
            ring.iter().zip(&next).for_each(|(outer, inner)| self.stitch(outer, inner));
            ring = next;
        }
        if ring[0].len() == 2 {
            // It starts where v is largest, as on GPUs. Programs that read flat varyings of an undivided patch rely on that.
            self.add(&[1, 2, 0].map(|side| ring[side][0].1));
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
        for (number, outer) in outer.iter().enumerate().filter(|_| across.len() > 2) {
            let point = |end: i32, depth: i32| {
                [[depth, ONE - end], [end, depth], [ONE - depth, end], [ONE - end, ONE - depth]][number]
            };
            let side = |ends: &[i32], depth| ends.iter().map(|&end| (end, point(end, depth))).collect();
            self.stitch(
                &side(outer, 0),
                &if number % 2 == 0 { side(rows, columns[0]) } else { side(columns, rows[0]) },
            );
        }
    }
}

/// Keeps the last mesh, because neighbouring patches often have the same levels.
#[derive(Default)]
pub struct Tessellator {
    made_for: Option<(Domain, [f32; 4], [f32; 2])>,
    mesh: Mesh,
}

impl Tessellator {
    pub fn divide(&mut self, domain: Domain, outer: [f32; 4], inner: [f32; 2]) -> &Mesh {
        if self.made_for.replace((domain, outer, inner)) == self.made_for {
            return &self.mesh;
        }
        self.mesh = Mesh::default();
        let (mesh, sides) =
            (&mut self.mesh, if domain.shape == Mode::Quads { 4 } else { 2 + usize::from(domain.has_triangles()) });
        if !outer[..sides].iter().all(|&level| level > 0.0) {
            return mesh;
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
                lines[..lines.len() - 1]
                    .iter()
                    .for_each(|&v| along.windows(2).for_each(|u| mesh.add(&[[u[0], v], [u[1], v]])));
            }
            (Mode::Quads, edges) => mesh.quads(edges, inner),
            (_, [a, b, c, _]) => mesh.triangles([a, b, c], &inner[0]),
        }
        if domain.points {
            mesh.corners = (0..mesh.points.len() as u32).collect();
        } else if domain.flips && domain.corners() == 3 {
            mesh.corners.chunks_mut(3).for_each(|corners| corners.swap(1, 2));
        }
        mesh
    }
}
