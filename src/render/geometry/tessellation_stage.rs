//! Runs the control stage on patches, divides their domains, and runs the evaluation stage on the points.

use super::front::{Front, pad, reserve};
use super::primitives::Shaded;
use super::tessellator::Tessellator;
use crate::abi::address_of;
use crate::abi::vertex::StageArguments;
use crate::render::counters::Statistic;
use crate::render::pipeline::Tessellation;
use crate::spirv::{BuiltIn, Key};

#[derive(Default)]
pub struct TessellationStage {
    /// What the control stage writes.
    patches: Vec<u32>,
    tessellator: Tessellator,
    /// For each invocation of the evaluation stage: its place in the domain, and the number of its patch.
    points: Vec<[f32; 2]>,
    point_patches: Vec<u32>,
    output: Shaded,
}

impl TessellationStage {
    pub fn run(&mut self, front: &mut Front, stages: &Tessellation, input: &Shaded) -> &Shaded {
        self.control(front, stages, input);
        self.divide(stages, &input.primitives.ids);
        let count = self.points.len();
        front.bins.counters.count(Statistic::EvaluationInvocations, count);
        let arguments = StageArguments {
            rows: [pad(&mut self.points), address_of(input.primitives.ids.as_ptr()), pad(&mut self.point_patches)],
            patches: address_of(self.patches.as_ptr()),
            count: count as u32,
            ..front.common
        };
        // SAFETY: each lane has a point, and the number of a patch that was written and has an id.
        unsafe { front.shade(&stages.evaluation, &stages.evaluation.key.output, arguments, &mut self.output.vertices) };
        &self.output
    }

    fn control(&mut self, front: &mut Front, stages: &Tessellation, input: &Shaded) {
        let count = input.primitives.ids.len();
        front.bins.counters.count(Statistic::ControlPatches, count);
        self.patches.clear();
        let arguments = StageArguments {
            rows: [address_of(input.primitives.corners.as_ptr()), address_of(input.primitives.ids.as_ptr()), 0],
            input: address_of(input.vertices.records.as_ptr()),
            patches: reserve(&mut self.patches, count * stages.control.key.output.bytes() as usize / 4),
            count: count as u32,
            ..front.common
        };
        // SAFETY: a batch has a primitive, every patch has room, and the corners number records that were written.
        unsafe { front.caller.worker.run(&stages.control, &arguments, &mut front.caller.frame) };
    }

    /// Lists the points and the primitives of all patches.
    fn divide(&mut self, stages: &Tessellation, ids: &[u32]) {
        let layout = &stages.control.key.output;
        let primitives = &mut self.output.primitives;
        primitives.reset(stages.domain.corners());
        self.points.clear();
        self.point_patches.clear();
        for (number, (patch, &id)) in self.patches.chunks(layout.bytes() as usize / 4).zip(ids).enumerate() {
            let level = |built_in, index| {
                layout.patch.word(Key::BuiltIn(built_in, index)).map_or(0.0, |word| f32::from_bits(patch[word]))
            };
            let outer = [0, 1, 2, 3].map(|index| level(BuiltIn::TessLevelOuter, index));
            let inner = [0, 1].map(|index| level(BuiltIn::TessLevelInner, index));
            let division = self.tessellator.divide(stages.domain, outer, inner);
            let first_point = self.points.len() as u32;
            primitives.corners.extend(division.corners.iter().map(|corner| first_point + corner));
            primitives.ids.resize(primitives.corners.len() / primitives.corner_count, id);
            self.points.extend(&division.points);
            self.point_patches.resize(self.points.len(), number as u32);
        }
    }
}
