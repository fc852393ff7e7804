//! One worker's counters for `VKILN_COVERAGE`.

use crate::record::profile::{self, Counters};
use crate::spirv::SpirvShader;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// By the hash of each module whose shaders the worker has run.
#[derive(Default)]
pub struct CountersByModule(FxHashMap<u128, Option<Arc<Counters>>>);

impl CountersByModule {
    /// Where the shader counts. That stays valid for as long as this does.
    pub fn address_for(&mut self, shader: &SpirvShader) -> u64 {
        let counters = self.0.entry(shader.module.hash).or_insert_with(|| profile::new_counters(shader));
        counters.as_ref().map_or(0, |counters| counters.address())
    }
}
