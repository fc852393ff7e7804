//! What all stages before rasterization share: calling their routines, and handing on the last one's primitives.

use super::bins::{Bins, Capture};
use super::primitives::{PrimitiveBatch, Vertices};
use super::setup::{self, SetupState, Sieve};
use crate::abi::vertex::StageArguments;
use crate::abi::{LANES, address_of};
use crate::render::canvas::Canvas;
use crate::render::counters::Statistic;
use crate::render::draw::DrawCall;
use crate::routine::Key;
use crate::routine::stages::Output;
use crate::runtime::{Caller, Routine};

/// Makes sure of a length, without the cost of clearing what is there, and gives the address.
pub fn reserve<T: Copy + Default>(vector: &mut Vec<T>, length: usize) -> u64 {
    if vector.len() < length {
        vector.resize(length, T::default());
    }
    address_of(vector.as_mut_ptr())
}

/// Fills a row up to whole routines' lanes with its last entry, which idle lanes may safely use, and gives the address.
pub fn pad<T: Copy>(row: &mut Vec<T>) -> u64 {
    if let Some(&last) = row.last() {
        row.resize(row.len().next_multiple_of(LANES), last);
    }
    address_of(row.as_ptr())
}

/// A part of one draw on its way through the stages.
pub struct Front<'a> {
    pub caller: &'a mut Caller,
    pub call: &'a DrawCall<'a>,
    canvas: &'a Canvas,
    pub bins: &'a mut Bins,
    /// The arguments that are the same for every stage.
    pub common: StageArguments,
}

impl<'a> Front<'a> {
    pub fn new(caller: &'a mut Caller, call: &'a DrawCall<'a>, canvas: &'a Canvas, bins: &'a mut Bins) -> Self {
        let common = StageArguments {
            bindings: address_of(call.bindings),
            vertex_buffers: address_of(call.vertex_buffers.as_ptr()),
            view: call.view,
            base_vertex: call.draw.vertex_offset.map_or(call.draw.first, i32::cast_unsigned),
            base_instance: call.draw.first_instance,
            draw_index: call.draw.draw_index,
            transform: call.constants.viewports[0].transform,
            ..StageArguments::default()
        };
        Front { caller, call, canvas, bins, common }
    }

    /// Runs a routine that writes a record for each of its `arguments.count` invocations.
    ///
    /// # Safety
    /// `output` must be that of the routine's key, and the rows and inputs of `arguments` as the key describes them.
    pub unsafe fn shade<K: Key<Arguments = StageArguments>>(
        &mut self,
        routine: &Routine<K>,
        output: &Output,
        mut arguments: StageArguments,
        vertices: &mut Vertices,
    ) {
        let count = arguments.count as usize;
        let room = count.next_multiple_of(LANES);
        let words = output.layout.words();
        if output.clipping.is_some() {
            vertices.first_record = self.bins.allocate(count * words, room * words);
            arguments.output = address_of(self.bins.records.as_mut_ptr()) + u64::from(vertices.first_record);
            arguments.placements = reserve(&mut vertices.placements, room);
        } else {
            arguments.output = reserve(&mut vertices.records, room * words);
        }
        if count != 0 {
            // SAFETY: the outputs were just given room, and the caller answers for the inputs.
            unsafe { self.caller.worker.run(routine, &arguments, &mut self.caller.frame) };
        }
    }

    /// Hands the last stage's primitives of one stream to transform feedback and to set-up.
    pub fn finish(&mut self, batch: &PrimitiveBatch, stream: usize) {
        let count = batch.primitives.ids.len();
        if count == 0 {
            return;
        }
        let pipeline = self.call.pipeline;
        self.bins.counters.primitives_generated[stream] += count as u64;
        if !pipeline.captured.is_empty() {
            let record = |corner: &u32| batch.first_record + corner * pipeline.layout.bytes();
            let records = batch.primitives.corners.iter().map(record).collect();
            let corners = batch.primitives.corner_count;
            self.bins.captures.push(Capture { item: self.bins.item, stream, corners, records });
        }
        if stream != pipeline.rasterization.stream {
            return;
        }
        self.bins.counters.count(Statistic::ClippingInvocations, count);
        if !pipeline.rasterization.discards {
            let state = SetupState {
                rasterization: &pipeline.rasterization,
                constants: self.call.constants,
                canvas: self.canvas,
                first_scissor: self.call.first_scissor,
                view: self.call.view,
            };
            let sieve = Sieve { routine: &pipeline.sieve, caller: self.caller };
            let sizes = setup::run(state, Some(sieve), batch, self.bins);
            self.bins.want_routines(pipeline, sizes);
        }
    }
}
