//! Tells the sanitizer of calls that a pipeline or its table does not allow.

use super::batch::{Batch, Caller, Depth};
use crate::ir::helper::Rows;
use crate::settings::{Kind, SETTINGS};
use crate::spirv::ShaderStage;

impl Batch<'_> {
    fn report(&self, kind: Kind, caller: Caller, depth: Depth, deed: impl FnOnce() -> String) {
        if !SETTINGS.checks.has(kind) {
            return;
        }
        let position = self.room.levels[depth.level].calls[caller.place as usize].position;
        let [x, y, z, _] = self.room.launch_ids[caller.place as usize];
        let program = &self.launcher.pipeline.programs[caller.program as usize];
        let no_rows = &mut Rows { words: &mut [], lanes: 0 };
        self.room.worker.raised(program, self.launcher.bindings, no_rows).report_at(position, kind, [x, y, z], deed);
    }

    #[cold]
    pub fn report_missing_record(&self, stage: ShaderStage, index: u64, caller: Caller, depth: Depth) {
        let region = self.launcher.tables.of_stage(stage).region;
        let table = match stage {
            ShaderStage::Miss => "miss",
            ShaderStage::Callable => "callable",
            _ => "hit",
        };
        // Programs that want no shader of a kind commonly pass no table for it.
        if region.address != 0 {
            let (size, stride) = (region.size, region.stride);
            let deed = || {
                format!("needs record {index} of the {table} table, which has {size} bytes with a stride of {stride}")
            };
            self.report(Kind::BadShaderRecord, caller, depth, deed);
        }
    }

    #[cold]
    pub fn report_recursion(&self, callers: &[Caller], depth: Depth) {
        let most = self.launcher.pipeline.max_recursion_depth;
        for &caller in callers {
            let deed = || format!("traces a ray at depth {}, and maxPipelineRayRecursionDepth is {most}", depth.rays);
            self.report(Kind::RayRecursion, caller, depth, deed);
        }
    }
}
