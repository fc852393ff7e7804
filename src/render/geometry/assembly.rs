//! Input assembly: from a draw's elements to the vertices that must be shaded, and the corners of its primitives.

use super::primitives::Primitives;
use super::topology::Segment;
use crate::render::draw::DrawCall;
use crate::render::pipeline::VertexStages;
use crate::schedule::Pool;
use smallvec::SmallVec;
use std::ops::Range;

/// Entries of the table that finds repeated indices.
const RECENT: usize = 512;
/// How many indices are searched for a restart at a time.
const SEARCHED: u32 = 4096;
/// How many of them one worker searches.
const SEARCHED_BY_ONE: u32 = 64 * SEARCHED;

/// Appends the indices of some elements. Beyond the index buffer they are zero.
fn read_indices(call: &DrawCall, elements: Range<u32>, indices: &mut Vec<u32>) {
    let (buffer, size) = call.indices;
    let bytes = buffer.from((u64::from(call.draw.first) + u64::from(elements.start)) * u64::from(size));
    match size {
        1 => indices.extend((0..elements.len()).map(|at| u32::from(bytes.read::<u8>(at)))),
        2 => indices.extend((0..elements.len()).map(|at| u32::from(bytes.read::<u16>(2 * at)))),
        _ => {
            let start = indices.len();
            indices.resize(start + elements.len(), 0);
            bytes.read_bytes(bytemuck::cast_slice_mut(&mut indices[start..]));
        }
    }
}

/// Those of some elements whose index is `restart`.
fn find_restarts(call: &DrawCall, elements: Range<u32>, restart: u32) -> Vec<u32> {
    let mut restarts = Vec::new();
    let mut indices = Vec::new();
    for first in elements.clone().step_by(SEARCHED as usize) {
        indices.clear();
        read_indices(call, first..elements.end.min(first.saturating_add(SEARCHED)), &mut indices);
        // Most draws allow restarts and have none, and this search is the faster one.
        if indices.contains(&restart) {
            restarts
                .extend((first..).zip(&indices).filter(|(_, index)| **index == restart).map(|(element, _)| element));
        }
    }
    restarts
}

/// The runs of a draw's elements between those whose index is `restart`.
pub fn strips(call: &DrawCall, restart: u32, pool: &Pool) -> SmallVec<[Range<u32>; 1]> {
    let count = call.draw.count;
    let search = |first: u32| find_restarts(call, first..count.min(first.saturating_add(SEARCHED_BY_ONE)), restart);
    let restarts = if count <= SEARCHED_BY_ONE {
        search(0)
    } else {
        pool.map((0..count).step_by(SEARCHED_BY_ONE as usize), search).concat()
    };
    let mut strips = SmallVec::new();
    let mut start = 0;
    for element in restarts {
        strips.push(start..element);
        start = element + 1;
    }
    strips.push(start..count);
    strips
}

#[derive(Default)]
pub struct Assembly {
    /// The vertex and instance index of each invocation.
    pub vertices: Vec<u32>,
    pub instances: Vec<u32>,
    /// For each element of a segment: first its index, and then the number of its invocation.
    elements: Vec<u32>,
}

impl Assembly {
    pub fn assemble(
        &mut self,
        call: &DrawCall,
        stages: &VertexStages,
        segments: &[Segment],
        primitives: &mut Primitives,
    ) {
        let topology = stages.topology;
        let can_tell = stages.vertex.key.shader.shader().has_side_effects || call.pipeline.pixel_key().counts;
        self.vertices.clear();
        self.instances.clear();
        primitives.reset(topology.corners());
        for segment in segments {
            let window = topology.window(segment);
            self.elements.clear();
            self.read(call, segment, window.clone());
            // The centre of a fan comes last, if it is outside the window.
            if topology.is_fan() && window.start != 0 {
                self.read(call, segment, 0..1);
            }
            self.number_vertices(call.draw.vertex_offset, can_tell);
            self.instances.resize(self.vertices.len(), segment.instance);
            primitives.ids.extend(segment.primitives.clone().map(|number| segment.first_id + number));
            if topology.is_plain_list() {
                primitives.corners.extend(&self.elements);
                continue;
            }
            let mut add_corner = |element: u32| {
                let place = element.checked_sub(window.start).map_or(self.elements.len() - 1, |at| at as usize);
                primitives.corners.push(self.elements[place]);
            };
            let count = topology.primitives(segment.strip.len() as u32);
            for number in segment.primitives.clone() {
                topology.visit(number, count, &mut add_corner);
            }
        }
    }

    /// Appends the indices of some elements of a segment's strip.
    fn read(&mut self, call: &DrawCall, segment: &Segment, in_strip: Range<u32>) {
        let elements = segment.strip.start + in_strip.start..segment.strip.start + in_strip.end;
        match call.draw.vertex_offset {
            Some(_) => read_indices(call, elements, &mut self.elements),
            None => self.elements.extend(elements.map(|element| element.wrapping_add(call.draw.first))),
        }
    }

    /// Replaces each element's index by the number of an invocation, and lists the vertices of the new invocations.
    /// `can_tell` says whether the application could notice if unused vertices were shaded.
    fn number_vertices(&mut self, vertex_offset: Option<i32>, can_tell: bool) {
        let first = self.vertices.len() as u32;
        let offset = vertex_offset.unwrap_or(0);
        let (low, high) =
            self.elements.iter().fold((u32::MAX, 0), |(low, high), &index| (low.min(index), high.max(index)));
        // Shading a dense range whole is cheaper than a search.
        let spread = (high - low) as usize;
        let shades_range = match vertex_offset {
            None => spread < self.elements.len(),
            Some(_) => !can_tell && spread < self.elements.len() / 2 + 2,
        };
        if shades_range {
            self.vertices.extend((0..high - low + 1).map(|step| (low + step).wrapping_add_signed(offset)));
            for element in &mut self.elements {
                *element = *element - low + first;
            }
            return;
        }
        let mut recent = [u32::MAX; RECENT];
        for element in &mut self.elements {
            let invocation = &mut recent[*element as usize % RECENT];
            let vertex = element.wrapping_add_signed(offset);
            if self.vertices.get(*invocation as usize) != Some(&vertex) {
                *invocation = self.vertices.len() as u32;
                self.vertices.push(vertex);
            }
            *element = *invocation;
        }
    }
}
