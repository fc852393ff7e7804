//! Runs the geometry stage, and turns the strips that it emits into primitives.
//!
//! The routine needs room for all that the shader may emit. That room is the worker's own and is used again and again.
//! Only the vertices that were emitted are read and copied to the bins, so the rest of it costs nothing.

use super::front::{Front, reserve};
use super::primitives::{Primitives, Shaded, Vertices};
use super::topology::Topology;
use crate::abi::address_of;
use crate::abi::vertex::{Placement, StageArguments};
use crate::render::counters::Statistic;
use crate::routine::stages::{GeometryKey, GeometryVertex};
use crate::runtime::Routine;

/// About how many invocations one call of the routine runs.
const INVOCATIONS: usize = 64;
/// With this many vertices gathered, their primitives are set up while they are still in the cache.
const GATHERED: usize = 1024;

#[derive(Default)]
struct Stream {
    /// The vertices of the present strip.
    strip: Vec<u32>,
    primitives: Primitives,
}

impl Stream {
    #[inline]
    fn add_vertex(&mut self, topology: Topology, vertex: u32, starts_strip: bool, id: u32) {
        let Stream { strip, primitives } = self;
        if starts_strip {
            strip.clear();
        }
        strip.push(vertex);
        if let Some(number) = strip.len().checked_sub(topology.corners()) {
            topology.visit(number as u32, 0, &mut |element| primitives.corners.push(strip[element as usize]));
            primitives.ids.push(id);
        }
    }
}

#[derive(Default)]
pub struct GeometryStage {
    /// What the routine writes. Between calls, no entry of `emitted` says that it was.
    records: Vec<u32>,
    placements: Vec<Placement>,
    emitted: Vec<GeometryVertex>,
    /// The emitted vertices that wait for set-up, and how many they are.
    gathered: Vertices,
    gathered_count: usize,
    streams: [Stream; 4],
}

impl GeometryStage {
    /// `topology` is that of the draw.
    pub fn run(&mut self, front: &mut Front, routine: &Routine<GeometryKey>, topology: Topology, input: &Shaded) {
        let key = &routine.key;
        let strips = topology.strip(GeometryKey::corners(key.shader.shader()));
        for stream in &mut self.streams {
            stream.primitives.reset(strips.corners());
        }
        let at_once = (INVOCATIONS / key.invocations() as usize).max(1);
        let Primitives { corners, ids, .. } = &input.primitives;
        for (ids, corners) in ids.chunks(at_once).zip(corners.chunks(at_once * key.vertices as usize)) {
            let count = ids.len() * key.invocations() as usize;
            let room = count * key.max_vertices() as usize;
            let arguments = StageArguments {
                rows: [address_of(corners), address_of(ids), reserve(&mut self.emitted, room)],
                input: address_of(input.vertices.records.as_ptr()),
                output: reserve(&mut self.records, room * key.output.layout.words()),
                placements: reserve(&mut self.placements, room),
                count: count as u32,
                ..front.common
            };
            // SAFETY: the outputs were just given room for all that `count` invocations may emit, the corners number
            // records that were written, and the call owns the rest.
            unsafe { front.caller.worker.run(routine, &arguments, &mut front.caller.frame) };
            front.bins.counters.count(Statistic::GeometryInvocations, count);
            self.gather(front, key, strips, ids);
            if self.gathered_count >= GATHERED {
                self.finish(front);
            }
        }
        self.finish(front);
    }

    /// Copies what the invocations for these input primitives have emitted to the bins, in their order.
    fn gather(&mut self, front: &mut Front, key: &GeometryKey, strips: Topology, ids: &[u32]) {
        let invocations = key.invocations() as usize;
        let count = ids.len() * invocations;
        let room = count * key.max_vertices() as usize;
        let words = key.output.layout.words();
        if self.gathered_count == 0 {
            self.gathered.first_record = front.bins.allocate(0, 0);
        }
        reserve(&mut self.gathered.placements, self.gathered_count + room);
        let id_of_each = ids.iter().flat_map(|&id| std::iter::repeat_n(id, invocations));
        for (invocation, id) in id_of_each.enumerate() {
            let mut place = invocation;
            while place < room {
                let vertex = std::mem::take(&mut self.emitted[place]);
                let Some(stream) = vertex.stream() else { break };
                front.bins.append(&self.records[place * words..][..words]);
                self.gathered.placements[self.gathered_count] = self.placements[place];
                self.streams[stream].add_vertex(strips, self.gathered_count as u32, vertex.starts_strip(), id);
                self.gathered_count += 1;
                place += count;
            }
        }
    }

    fn finish(&mut self, front: &mut Front) {
        for (number, Stream { primitives, .. }) in self.streams.iter_mut().enumerate() {
            front.bins.counters.count(Statistic::GeometryPrimitives, primitives.ids.len());
            front.finish(&self.gathered.batch(primitives, true), number);
            primitives.reset(primitives.corner_count);
        }
        self.gathered_count = 0;
    }
}
