//! Runs the vertex stage on what input assembly lists.

use super::assembly::Assembly;
use super::front::{Front, pad};
use super::primitives::Shaded;
use super::topology::Segment;
use crate::abi::vertex::StageArguments;
use crate::render::counters::Statistic;
use crate::render::pipeline::VertexStages;

#[derive(Default)]
pub struct VertexStage {
    assembly: Assembly,
    output: Shaded,
}

impl VertexStage {
    pub fn run(&mut self, front: &mut Front, stages: &VertexStages, segments: &[Segment]) -> &Shaded {
        let VertexStage { assembly, output } = self;
        assembly.assemble(front.call, stages, segments, &mut output.primitives);
        let count = assembly.vertices.len();
        front.bins.counters.count(Statistic::Primitives, output.primitives.ids.len());
        front.bins.counters.count(Statistic::VertexInvocations, count);
        let rows = [pad(&mut assembly.vertices), pad(&mut assembly.instances), 0];
        let arguments = StageArguments { rows, count: count as u32, ..front.common };
        // SAFETY: both rows have an entry for each lane.
        unsafe { front.shade(&stages.vertex, &stages.vertex.key.output, arguments, &mut output.vertices) };
        output
    }
}
