//! Tells the sanitizer of calls that a pipeline or its table does not allow.

use super::batch::{Batch, Caller, Depth};
use crate::spirv::ShaderStage;

impl Batch<'_> {
    #[cold]
    pub fn report_missing_record(&self, _stage: ShaderStage, _index: u64, _caller: Caller, _depth: Depth) {}

    #[cold]
    pub fn report_recursion(&self, _callers: &[Caller], _depth: Depth) {}
}
