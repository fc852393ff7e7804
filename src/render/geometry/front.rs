//! The first half of a flush: one batch goes through the stages before rasterization, and into a job's bins.

use super::assembly::{Assembly, Primitives, Segment};
use super::bins::Bins;
use super::geometry_stage::GeometryScratch;
use super::setup::Setup;
use super::tessellator::Tessellator;
use crate::jit::Frame;
use crate::render::Statistic;
use crate::render::draw::DrawCall;
use crate::render::engine::Scratch;
use crate::render::pass::Target;
use crate::render::pipeline::Tessellation;
use crate::routine::stages::{Output, Placement, StageArguments};
use crate::routine::{Key, LANES};
use crate::runtime::{Routine, Worker, address_of};
use crate::spirv::{self, BuiltIn};

#[derive(Default)]
pub struct FrontScratch {
    assembly: Assembly,
    /// What the vertex and evaluation stages give.
    primitives: [Primitives; 2],
    /// Their records, if they are not the last.
    records: [Vec<u32>; 2],
    placements: Vec<Placement>,
    patches: Vec<u32>,
    tessellator: Tessellator,
    points: Vec<[f32; 2]>,
    point_patches: Vec<u32>,
    geometry: GeometryScratch,
}

/// Makes sure of a length, without the cost of clearing what is there.
pub(in crate::render) fn reserve<T: Copy + Default>(vector: &mut Vec<T>, length: usize) -> u64 {
    if vector.len() < length {
        vector.resize(length, T::default());
    }
    address_of(vector.as_mut_ptr())
}

/// Fills a row up to whole routines' lanes with its last entry, which idle lanes may safely use.
fn pad<T: Copy>(row: &mut Vec<T>) -> u64 {
    if let Some(&last) = row.last() {
        row.resize(row.len().next_multiple_of(LANES), last);
    }
    address_of(row.as_ptr())
}

/// One batch on its way through the stages.
pub(in crate::render) struct Front<'a> {
    pub worker: &'a Worker,
    pub frame: &'a mut Frame,
    pub call: &'a DrawCall,
    target: &'a Target,
    pub bins: &'a mut Bins,
    pub placements: &'a mut Vec<Placement>,
    pub common: StageArguments,
    /// The byte offset in the bins of the last stage's first record.
    pub first_record: u32,
}

impl Scratch {
    pub(in crate::render) fn run_front(
        &mut self,
        call: &DrawCall,
        segments: &[Segment],
        target: &Target,
        bins: &mut Bins,
    ) {
        let FrontScratch {
            assembly,
            primitives,
            records,
            placements,
            patches,
            tessellator,
            points,
            point_patches,
            geometry,
        } = &mut self.front;
        let ([assembled, tessellated], [vertex_records, point_records], pipeline) =
            (primitives, records, &*call.pipeline);
        let common = StageArguments {
            bindings: address_of(&*call.bindings),
            vertex_buffers: address_of(&*call.vertex_buffers),
            view: call.view,
            base_vertex: call.draw.vertex_offset.map_or(call.draw.first, i32::cast_unsigned),
            base_instance: call.draw.first_instance,
            draw_index: call.draw.draw_index,
            transform: call.constants.viewports[0].transform,
            ..StageArguments::default()
        };
        let mut front = Front {
            worker: &self.worker,
            frame: &mut self.frame,
            call,
            target,
            bins,
            placements,
            common,
            first_record: 0,
        };

        assembly.assemble(call, segments, assembled);
        let count = assembly.vertices.len();
        front.bins.counters.count(Statistic::Primitives, assembled.ids.len());
        front.bins.counters.count(Statistic::VertexInvocations, count);
        let arguments = StageArguments {
            rows: [pad(&mut assembly.vertices), pad(&mut assembly.instances), 0],
            count: count as u32,
            ..common
        };
        front.shade(&pipeline.vertex, &pipeline.vertex.key.output, arguments, count, vertex_records);

        let (mut primitives, mut records, mut corners) = (&*assembled, &*vertex_records, pipeline.topology.corners());
        if let Some(stages) = &pipeline.tessellation {
            front.control(stages, assembled, records, patches);
            points.clear();
            point_patches.clear();
            tessellated.clear();
            for (number, patch) in
                patches.chunks(stages.control.key.output.bytes() as usize / 4).take(assembled.ids.len()).enumerate()
            {
                let level = |built_in, index| {
                    stages
                        .control
                        .key
                        .output
                        .patch
                        .word(spirv::Key::BuiltIn(built_in, index))
                        .map_or(0.0, |word| f32::from_bits(patch[word]))
                };
                let mesh = tessellator.divide(
                    stages.domain,
                    [0, 1, 2, 3].map(|at| level(BuiltIn::TessLevelOuter, at)),
                    [0, 1].map(|at| level(BuiltIn::TessLevelInner, at)),
                );
                tessellated.corners.extend(mesh.corners.iter().map(|corner| corner + points.len() as u32));
                tessellated.ids.resize(tessellated.corners.len() / stages.domain.corners(), assembled.ids[number]);
                points.extend(&mesh.points);
                point_patches.resize(points.len(), number as u32);
            }
            let count = points.len();
            front.bins.counters.count(Statistic::EvaluationInvocations, count);
            let rows = [pad(points), address_of(assembled.ids.as_ptr()), pad(point_patches)];
            let arguments =
                StageArguments { rows, patches: address_of(patches.as_ptr()), count: count as u32, ..common };
            front.shade(&stages.evaluation, &stages.evaluation.key.output, arguments, count, point_records);
            (primitives, records, corners) = (tessellated, point_records, stages.domain.corners());
        }
        match &pipeline.geometry {
            Some(routine) => front.geometry(routine, primitives, records, geometry),
            None => front.finish(primitives, corners, 0),
        }
    }
}

impl Front<'_> {
    /// Runs a routine that writes up to `vertices` records: into the bins if it is the last, and else into `records`.
    fn shade<K: Key<Arguments = StageArguments>>(
        &mut self,
        routine: &Routine<K>,
        output: &Output,
        mut arguments: StageArguments,
        vertices: usize,
        records: &mut Vec<u32>,
    ) {
        let (room, words) = (vertices.next_multiple_of(LANES), output.layout.words());
        if output.clipping.is_some() {
            self.first_record = self.bins.allocate(vertices * words, room * words);
            arguments.output = address_of(self.bins.records.as_mut_ptr()) + u64::from(self.first_record);
            arguments.placements = reserve(self.placements, room);
        } else {
            arguments.output = reserve(records, room * words);
        }
        if arguments.count != 0 {
            // SAFETY: the outputs were just given room, the rows are as the key describes them, and the call owns the rest.
            unsafe { self.worker.run(routine, &arguments, self.frame) };
        }
    }

    fn control(&mut self, stages: &Tessellation, primitives: &Primitives, records: &[u32], patches: &mut Vec<u32>) {
        let count = primitives.ids.len();
        self.bins.counters.count(Statistic::ControlPatches, count);
        patches.clear();
        let patches = reserve(patches, count * stages.control.key.output.bytes() as usize / 4);
        let rows = [address_of(primitives.corners.as_ptr()), address_of(primitives.ids.as_ptr()), 0];
        let arguments =
            StageArguments { rows, input: address_of(records), patches, count: count as u32, ..self.common };
        // SAFETY: a batch has a primitive, every patch has room, and the corners number records that were written.
        unsafe { self.worker.run(&stages.control, &arguments, self.frame) };
    }

    /// Hands the last stage's primitives of one stream to transform feedback and to the rasterizer.
    pub fn finish(&mut self, primitives: &Primitives, corners: usize, stream: usize) {
        if primitives.ids.is_empty() {
            return;
        }
        let pipeline = &*self.call.pipeline;
        self.bins.counters.primitives_generated[stream] += primitives.ids.len() as u64;
        if !pipeline.captured.is_empty() {
            let offsets = primitives.corners.iter().map(|corner| self.first_record + corner * pipeline.layout.bytes());
            self.bins.captures.push(super::feedback::Capture {
                item: self.bins.item,
                stream,
                corners,
                records: offsets.collect(),
            });
        }
        if stream == pipeline.rasterization.stream {
            self.bins.counters.count(Statistic::ClippingInvocations, primitives.ids.len());
            if !pipeline.discards {
                Setup::new(self.call, self.target, self.bins, self.placements, self.first_record)
                    .run(primitives, corners);
            }
        }
    }
}
