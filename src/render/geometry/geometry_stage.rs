//! Runs the geometry stage, and turns the strips that it emits into primitives.
//!
//! The routine needs room for all that the shader may emit. That room is the worker's own and is used again and again.
//! Only the vertices that were emitted are read and copied to the bins, so the rest of it costs nothing.

use super::assembly::{Primitives, Topology};
use super::front::{Front, reserve};
use crate::render::Statistic;
use crate::routine::stages::{GeometryKey, GeometryVertex, Placement, StageArguments};
use crate::runtime::{Routine, address_of};

/// About how many invocations one call of the routine runs.
const INVOCATIONS: usize = 64;
/// With this many vertices gathered, their primitives are set up while they are still in the cache.
const GATHERED: usize = 1024;

#[derive(Default)]
pub struct GeometryScratch {
    /// What the routine writes. Between calls, no entry of `emitted` says that it was.
    records: Vec<u32>,
    placements: Vec<Placement>,
    emitted: Vec<GeometryVertex>,
    streams: [Stream; 4],
}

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

impl Front<'_> {
    pub fn geometry(
        &mut self,
        routine: &Routine<GeometryKey>,
        input: &Primitives,
        records: &[u32],
        scratch: &mut GeometryScratch,
    ) {
        let key = &routine.key;
        let topology = self.call.pipeline.topology.strip(GeometryKey::corners(key.shader.shader()));
        let invocations = key.invocations() as usize;
        let max_vertices = key.max_vertices() as usize;
        let words = key.output.layout.words();
        let at_once = (INVOCATIONS / invocations).max(1);
        let mut gathered = 0;
        for (ids, vertices) in input.ids.chunks(at_once).zip(input.corners.chunks(at_once * key.vertices as usize)) {
            let count = ids.len() * invocations;
            let room = count * max_vertices;
            let arguments = StageArguments {
                rows: [address_of(vertices), address_of(ids), reserve(&mut scratch.emitted, room)],
                input: address_of(records),
                output: reserve(&mut scratch.records, room * words),
                placements: reserve(&mut scratch.placements, room),
                count: count as u32,
                ..self.common
            };
            // SAFETY: the outputs were just given room for all that `count` invocations may emit, the corners number
            // records that were written, and the call owns the rest.
            unsafe { self.worker.run(routine, &arguments, self.frame) };
            self.bins.counters.count(Statistic::GeometryInvocations, count);

            if gathered == 0 {
                self.first_record = self.bins.allocate(0, 0);
            }
            reserve(self.placements, gathered + room);
            let id_of_each = ids.iter().flat_map(|&id| std::iter::repeat_n(id, invocations));
            for (invocation, id) in id_of_each.enumerate() {
                let mut place = invocation;
                while place < room {
                    let vertex = std::mem::take(&mut scratch.emitted[place]);
                    let Some(stream) = vertex.stream() else { break };
                    self.bins.append(&scratch.records[place * words..][..words]);
                    self.placements[gathered] = scratch.placements[place];
                    scratch.streams[stream].add_vertex(topology, gathered as u32, vertex.starts_strip(), id);
                    gathered += 1;
                    place += count;
                }
            }
            if gathered >= GATHERED {
                self.finish_streams(&mut scratch.streams, topology);
                gathered = 0;
            }
        }
        self.finish_streams(&mut scratch.streams, topology);
    }

    fn finish_streams(&mut self, streams: &mut [Stream; 4], topology: Topology) {
        for (number, Stream { primitives, .. }) in streams.iter_mut().enumerate() {
            self.bins.counters.count(Statistic::GeometryPrimitives, primitives.ids.len());
            self.finish(primitives, topology.corners(), number);
            primitives.clear();
        }
    }
}
