//! Which elements of a draw make which primitive. An *element* is a place in the draw: a vertex, or an index of one.

use crate::render::state::GraphicsState;
use ash::vk::PrimitiveTopology as Kind;
use std::ops::Range;

/// As `maxTessellationPatchSize` says.
const MAX_PATCH_SIZE: u32 = 32;

#[derive(Clone, Copy)]
pub struct Topology {
    kind: Kind,
    /// How many elements the first primitive takes, and how many each further one.
    first: u32,
    step: u32,
    keeps_adjacency: bool,
    provoking_last: bool,
}

/// Some primitives of one strip or list, in one instance.
pub struct Segment {
    pub instance: u32,
    /// The draw's elements between two restarts.
    pub strip: Range<u32>,
    pub primitives: Range<u32>,
    /// Of the strip's first primitive.
    pub first_id: u32,
}

impl Topology {
    pub fn new(state: &GraphicsState, tessellates: bool, has_geometry: bool) -> Topology {
        let kind = if tessellates { Kind::PATCH_LIST } else { state.topology };
        let points = state.patch_control_points.clamp(1, MAX_PATCH_SIZE);
        let (first, step) = match kind {
            Kind::LINE_LIST => (2, 2),
            Kind::LINE_STRIP => (2, 1),
            Kind::TRIANGLE_LIST => (3, 3),
            Kind::TRIANGLE_STRIP | Kind::TRIANGLE_FAN => (3, 1),
            Kind::LINE_LIST_WITH_ADJACENCY => (4, 4),
            Kind::LINE_STRIP_WITH_ADJACENCY => (4, 1),
            Kind::TRIANGLE_LIST_WITH_ADJACENCY => (6, 6),
            Kind::TRIANGLE_STRIP_WITH_ADJACENCY => (6, 2),
            Kind::PATCH_LIST if tessellates => (points, points),
            _ => (1, 1),
        };
        Topology {
            kind,
            first,
            step,
            keeps_adjacency: has_geometry || tessellates,
            provoking_last: state.provoking_last,
        }
    }

    /// The strips that a geometry shader emits.
    pub fn strip(self, corners: u32) -> Topology {
        Topology {
            kind: [Kind::POINT_LIST, Kind::LINE_STRIP, Kind::TRIANGLE_STRIP][corners as usize - 1],
            first: corners,
            step: 1,
            ..self
        }
    }

    pub fn is_line_strip(self) -> bool {
        matches!(self.kind, Kind::LINE_STRIP | Kind::LINE_STRIP_WITH_ADJACENCY)
    }

    pub fn is_fan(self) -> bool {
        self.kind == Kind::TRIANGLE_FAN
    }

    /// Whether each element is one corner of one primitive, in their order.
    pub fn is_plain_list(self) -> bool {
        self.corners() == self.step as usize
    }

    pub fn primitives(self, elements: u32) -> u32 {
        elements.checked_sub(self.first).map_or(0, |rest| rest / self.step + 1)
    }

    pub fn has_primitives(self, elements: u32) -> bool {
        elements >= self.first
    }

    /// Of each primitive that the next stage gets.
    pub fn corners(self) -> usize {
        (if self.first > 3 && !self.keeps_adjacency { self.first / 2 } else { self.first }) as usize
    }

    /// Visits the elements of a primitive, in the order that keeps its winding and puts the provoking one at its end.
    #[inline]
    pub fn visit(self, number: u32, count: u32, visit: &mut impl FnMut(u32)) {
        let at = number * self.step;
        let odd = number % 2;
        match self.kind {
            Kind::TRIANGLE_STRIP if self.provoking_last => [at + odd, at + 1 - odd, at + 2].into_iter().for_each(visit),
            Kind::TRIANGLE_STRIP => [at, at + 1 + odd, at + 2 - odd].into_iter().for_each(visit),
            Kind::TRIANGLE_FAN if self.provoking_last => [0, at + 1, at + 2].into_iter().for_each(visit),
            Kind::TRIANGLE_FAN => [at + 1, at + 2, 0].into_iter().for_each(visit),
            Kind::TRIANGLE_STRIP_WITH_ADJACENCY => {
                let before = if number == 0 { 1 } else { at - 2 };
                let after = if number + 1 == count { at + 5 } else { at + 6 };
                let elements = match (odd, self.provoking_last) {
                    (0, _) => [at, before, at + 2, after, at + 4, at + 3],
                    (_, true) => [at + 2, before, at, at + 3, at + 4, after],
                    (_, false) => [at, at + 3, at + 4, after, at + 2, before],
                };
                elements.into_iter().step_by(if self.keeps_adjacency { 1 } else { 2 }).for_each(visit);
            }
            _ if self.corners() == self.first as usize => (at..at + self.first).for_each(visit),
            Kind::TRIANGLE_LIST_WITH_ADJACENCY => [at, at + 2, at + 4].into_iter().for_each(visit),
            _ => [at + 1, at + 2].into_iter().for_each(visit),
        }
    }

    /// The elements that some primitives use, apart from the centre of a fan.
    pub fn window(self, segment: &Segment) -> Range<u32> {
        let margin = if self.kind == Kind::TRIANGLE_STRIP_WITH_ADJACENCY { 2 } else { 0 };
        let end = ((segment.primitives.end - 1) * self.step + self.first + margin).min(segment.strip.len() as u32);
        (segment.primitives.start * self.step).saturating_sub(margin)..end
    }
}
