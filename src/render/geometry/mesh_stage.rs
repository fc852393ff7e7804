//! Runs task and mesh workgroups, and turns the outputs of each mesh workgroup into a batch of primitives.
//!
//! Nothing that a shader says is trusted. Counts end at what it declared, and a primitive with a vertex that was not
//! made is dropped.

use super::front::Front;
use super::primitives::{PrimitiveAttributes, PrimitiveBatch, Shaded};
use crate::abi::address_of;
use crate::abi::compute::{ComputeArguments, EmittedCounts};
use crate::abi::vertex::StageArguments;
use crate::render::counters::Statistic;
use crate::render::draw::DrawCall;
use crate::render::grid::{Grid, MeshSegment};
use crate::render::pipeline::MeshStages;
use crate::render::workgroup::WorkgroupRoom;
use crate::routine::compute::ComputeKey;
use crate::runtime::{Routine, Worker};
use crate::sanitizer::emitted::{Excess, report_excess};
use crate::settings::SETTINGS;
use crate::spirv::MAX_MESH_OUTPUTS;
use std::sync::Arc;

#[derive(Default)]
pub struct MeshStage {
    room: WorkgroupRoom,
    /// Of the workgroup that ran last.
    outputs: Vec<u32>,
    shaded: Shaded,
}

/// For one workgroup, without its outputs.
fn arguments(call: &DrawCall, grid: Grid, number: u32) -> ComputeArguments {
    ComputeArguments {
        bindings: address_of(call.bindings),
        group_counts: grid.counts,
        group: grid.id(number),
        run: 1,
        view: call.view,
        draw_index: call.draw.draw_index,
        ..ComputeArguments::default()
    }
}

fn report(routine: &Routine<ComputeKey>, workgroup: [u32; 3], excess: Excess) {
    let program = &routine.key.0.program;
    report_excess(&program.shader, program, workgroup, excess);
}

impl MeshStage {
    /// Runs one workgroup of the call's task stage, and gives the mesh workgroups that it launches.
    pub fn run_task(
        &mut self,
        worker: &Worker,
        call: &DrawCall,
        routine: &Routine<ComputeKey>,
        grid: Grid,
        number: u32,
    ) -> Option<MeshSegment> {
        let mut emitted = EmittedCounts::default();
        let arguments = ComputeArguments { outputs: address_of(&raw mut emitted), ..arguments(call, grid, number) };
        // SAFETY: a task shader has no output but its counts, and the call owns the rest.
        unsafe { self.room.run(worker, routine, arguments, &[]) };
        let Some(launched) = Grid::new(emitted.counts) else {
            if SETTINGS.check && !emitted.counts.contains(&0) {
                report(routine, arguments.group, Excess::Workgroups(emitted.counts));
            }
            return None;
        };
        let payload = &self.room.shared()[..routine.key.0.shader().payload_bytes as usize];
        Some(MeshSegment::whole(launched, (!payload.is_empty()).then(|| Arc::from(payload))))
    }

    pub fn run(&mut self, front: &mut Front, stages: &MeshStages, segment: &MeshSegment) {
        let shader = stages.mesh.key.0.shader();
        let payload = &segment.payload()[..segment.payload().len().min(shader.payload_bytes as usize)];
        for number in segment.workgroups.clone() {
            self.outputs.clear();
            self.outputs.resize(stages.outputs().words, 0);
            let outputs = address_of(self.outputs.as_mut_ptr());
            let arguments = ComputeArguments { outputs, ..arguments(front.call, segment.grid, number) };
            // SAFETY: the outputs have the shader's size, and the call owns the rest.
            unsafe { self.room.run(&front.caller.worker, &stages.mesh, arguments, payload) };
            if SETTINGS.check
                && let Some(excess) = self.find_excess(stages)
            {
                report(&stages.mesh, arguments.group, excess);
            }
            self.finish(front, stages);
        }
        front.bins.counters.count(Statistic::MeshInvocations, segment.workgroups.len() * shader.invocations() as usize);
    }

    fn emitted(&self) -> &EmittedCounts {
        bytemuck::from_bytes(bytemuck::cast_slice(&self.outputs[..EmittedCounts::WORDS]))
    }

    /// The first thing that is out of range in the outputs of the workgroup that has just run.
    fn find_excess(&self, stages: &MeshStages) -> Option<Excess> {
        let [vertices, primitives, _] = self.emitted().counts;
        if vertices > stages.outputs().max_vertices || primitives > stages.outputs().max_primitives {
            return Some(Excess::Outputs { vertices, primitives });
        }
        let is_drawn = |primitive: &usize| stages.cull_row.is_none_or(|row| self.outputs[row + primitive] == 0);
        (0..primitives as usize).filter(is_drawn).find_map(|primitive| {
            let vertex = stages.corner_rows.iter().flatten().map(|row| self.outputs[row + primitive]).max()?;
            (vertex >= vertices).then_some(Excess::Index { primitive, vertex, vertices })
        })
    }

    /// Hands on the primitives of the workgroup that has just run.
    fn finish(&mut self, front: &mut Front, stages: &MeshStages) {
        let emitted = self.emitted();
        let vertex_count = emitted.counts[0].min(stages.outputs().max_vertices);
        let primitive_count = emitted.counts[1].min(stages.outputs().max_primitives) as usize;
        match stages.outputs().corners {
            1 => self.list_primitives::<1>(stages, vertex_count, primitive_count),
            2 => self.list_primitives::<2>(stages, vertex_count, primitive_count),
            _ => self.list_primitives::<3>(stages, vertex_count, primitive_count),
        }
        let Shaded { vertices, primitives } = &mut self.shaded;
        if primitives.ids.is_empty() {
            return;
        }
        let arguments =
            StageArguments { input: address_of(self.outputs.as_ptr()), count: vertex_count, ..front.common };
        // SAFETY: each row has the declared number of vertices, rounded up to whole routines' lanes.
        unsafe { front.shade(&stages.vertices, &stages.vertices.key.output, arguments, vertices) };
        let attributes = PrimitiveAttributes { rows: &stages.attributes, words: &self.outputs };
        front.finish(&PrimitiveBatch { attributes, ..vertices.batch(primitives, false) }, 0);
    }

    /// Lists those that are valid and not culled. The id of each is its place in the workgroup's outputs.
    fn list_primitives<const CORNERS: usize>(&mut self, stages: &MeshStages, vertex_count: u32, count: usize) {
        static UNWRITTEN: [u32; MAX_MESH_OUTPUTS as usize] = [0; _];
        let row = |start: Option<usize>| &start.map_or(&UNWRITTEN[..], |start| &self.outputs[start..])[..count];
        let corner_rows: [&[u32]; CORNERS] = std::array::from_fn(|corner| row(stages.corner_rows[corner]));
        let culled = row(stages.cull_row);
        let primitives = &mut self.shaded.primitives;
        primitives.corner_count = CORNERS;
        primitives.corners.resize(CORNERS * count, 0);
        primitives.ids.resize(count, 0);
        let listed = primitives.corners.as_chunks_mut::<CORNERS>().0;
        // Each is written, and overwritten by the next unless it is kept. Culling is too random to branch on.
        let mut kept = 0;
        for number in 0..count {
            let corners: [u32; CORNERS] = std::array::from_fn(|corner| corner_rows[corner][number]);
            listed[kept] = corners;
            primitives.ids[kept] = number as u32;
            kept += usize::from((corners.into_iter().fold(0, u32::max) < vertex_count) & (culled[number] == 0));
        }
        primitives.corners.truncate(CORNERS * kept);
        primitives.ids.truncate(kept);
    }
}
