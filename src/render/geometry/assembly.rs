//! Input assembly: from a draw's elements to the vertices that must be shaded, and the corners of its primitives.

use crate::render::draw::DrawCall;
use crate::render::state::GraphicsState;
use ash::vk::PrimitiveTopology as Kind;
use smallvec::SmallVec;
use std::ops::Range;

/// Entries of the table that finds repeated indices.
const RECENT: usize = 512;

#[derive(Clone, Copy)]
pub struct Topology {
    kind: Kind,
    /// How many elements the first primitive takes, and how many each further one.
    first: u32,
    step: u32,
    keeps_adjacency: bool,
    pub provoking_last: bool,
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
        let (kind, points) =
            (if tessellates { Kind::PATCH_LIST } else { state.topology }, state.patch_control_points.clamp(1, 32));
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

    pub fn primitives(self, elements: u32) -> u32 {
        elements.checked_sub(self.first).map_or(0, |rest| rest / self.step + 1)
    }

    /// Of each primitive that the next stage gets.
    pub fn corners(self) -> usize {
        (if self.first > 3 && !self.keeps_adjacency { self.first / 2 } else { self.first }) as usize
    }

    /// Visits the elements of a primitive, in the order that keeps its winding and puts the provoking one at its end.
    pub fn visit(self, number: u32, count: u32, visit: &mut impl FnMut(u32)) {
        let (at, odd) = (number * self.step, number % 2);
        match self.kind {
            Kind::TRIANGLE_STRIP if self.provoking_last => [at + odd, at + 1 - odd, at + 2].into_iter().for_each(visit),
            Kind::TRIANGLE_STRIP => [at, at + 1 + odd, at + 2 - odd].into_iter().for_each(visit),
            Kind::TRIANGLE_FAN if self.provoking_last => [0, at + 1, at + 2].into_iter().for_each(visit),
            Kind::TRIANGLE_FAN => [at + 1, at + 2, 0].into_iter().for_each(visit),
            Kind::TRIANGLE_STRIP_WITH_ADJACENCY => {
                let (before, after) =
                    (if number == 0 { 1 } else { at - 2 }, if number + 1 == count { at + 5 } else { at + 6 });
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
    fn window(self, segment: &Segment) -> Range<u32> {
        let margin = if self.kind == Kind::TRIANGLE_STRIP_WITH_ADJACENCY { 2 } else { 0 };
        let end = ((segment.primitives.end - 1) * self.step + self.first + margin).min(segment.strip.len() as u32);
        (segment.primitives.start * self.step).saturating_sub(margin)..end
    }
}

impl DrawCall {
    /// Appends the indices of some elements. Beyond the index buffer they are zero.
    fn read_indices(&self, elements: Range<u32>, indices: &mut Vec<u32>) {
        let ((buffer, size), start) = (self.indices, indices.len());
        let bytes = buffer.from((u64::from(self.draw.first) + u64::from(elements.start)) * u64::from(size));
        match size {
            1 => indices.extend((0..elements.len()).map(|at| u32::from(bytes.read::<u8>(at)))),
            2 => indices.extend((0..elements.len()).map(|at| u32::from(bytes.read::<u16>(2 * at)))),
            _ => {
                indices.resize(start + elements.len(), 0);
                bytes.read_bytes(bytemuck::cast_slice_mut(&mut indices[start..]));
            }
        }
    }

    /// The runs of elements between restarts.
    pub fn strips(&self) -> SmallVec<[Range<u32>; 1]> {
        let count = self.draw.count;
        let (mut strips, mut indices, mut start) = (SmallVec::new(), Vec::new(), 0);
        for first in (0..count).step_by(4096).take_while(|_| self.restart.is_some()) {
            indices.clear();
            self.read_indices(first..count.min(first.saturating_add(4096)), &mut indices);
            for (element, _) in (first..).zip(&indices).filter(|&(_, &index)| Some(index) == self.restart) {
                strips.push(std::mem::replace(&mut start, element + 1)..element);
            }
        }
        strips.push(start..count);
        strips
    }
}

/// Primitives as the numbers of their vertices' records.
#[derive(Default)]
pub struct Primitives {
    pub corners: Vec<u32>,
    pub ids: Vec<u32>,
}

impl Primitives {
    pub fn clear(&mut self) {
        self.corners.clear();
        self.ids.clear();
    }
}

#[derive(Default)]
pub struct Assembly {
    /// The vertex and instance index of each invocation.
    pub vertices: Vec<u32>,
    pub instances: Vec<u32>,
    /// For each element of a segment: first its index, and then its record.
    elements: Vec<u32>,
}

impl Assembly {
    pub fn assemble(&mut self, call: &DrawCall, segments: &[Segment], primitives: &mut Primitives) {
        let topology = call.pipeline.topology;
        self.vertices.clear();
        self.instances.clear();
        primitives.clear();
        for segment in segments {
            let (window, start) = (topology.window(segment), segment.strip.start);
            let centre = (topology.kind == Kind::TRIANGLE_FAN && window.start != 0).then_some(0..1);
            self.elements.clear();
            for range in [window.clone()].into_iter().chain(centre).map(|range| start + range.start..start + range.end)
            {
                match call.draw.vertex_offset {
                    Some(_) => call.read_indices(range, &mut self.elements),
                    None => self.elements.extend(range.map(|element| element.wrapping_add(call.draw.first))),
                }
            }
            self.number_vertices(call);
            self.instances.resize(self.vertices.len(), segment.instance);
            primitives.ids.extend(segment.primitives.clone().map(|number| segment.first_id + number));
            if topology.corners() == topology.step as usize {
                primitives.corners.extend(&self.elements);
                continue;
            }
            let record = |element: u32| {
                self.elements[element.checked_sub(window.start).map_or(self.elements.len() - 1, |at| at as usize)]
            };
            let count = topology.primitives(segment.strip.len() as u32);
            segment.primitives.clone().for_each(|number| {
                topology.visit(number, count, &mut |element| primitives.corners.push(record(element)))
            });
        }
    }

    /// Replaces each element's index by the number of a record, and lists the vertices of the new records.
    fn number_vertices(&mut self, call: &DrawCall) {
        let (first, offset) = (self.vertices.len() as u32, call.draw.vertex_offset.unwrap_or(0));
        let (low, high) =
            self.elements.iter().fold((u32::MAX, 0), |(low, high), &index| (low.min(index), high.max(index)));
        // Shading a dense range whole is cheaper than a search, where nothing can tell that unused vertices were shaded.
        let is_hidden = call.draw.vertex_offset.is_none()
            || !call.pipeline.vertex.key.shader.shader().has_side_effects && !call.pipeline.pixel_key().counts;
        let is_dense = ((high - low) as usize)
            < if call.draw.vertex_offset.is_none() { self.elements.len() } else { self.elements.len() / 2 + 2 };
        if is_hidden && is_dense {
            self.vertices.extend((0..high - low + 1).map(|step| (low + step).wrapping_add_signed(offset)));
            return self.elements.iter_mut().for_each(|element| *element = *element - low + first);
        }
        let mut recent = [u32::MAX; RECENT];
        for element in &mut self.elements {
            let (record, vertex) = (&mut recent[*element as usize % RECENT], element.wrapping_add_signed(offset));
            if self.vertices.get(*record as usize) != Some(&vertex) {
                *record = self.vertices.len() as u32;
                self.vertices.push(vertex);
            }
            *element = *record;
        }
    }
}
