//! Counting the invocations that pass the places which the shader's `Profile` names.

use super::Emitter;
use crate::abi::profile::Counter;
use crate::ir::Bool;
use crate::spirv::module::Instruction;
use std::mem::offset_of;

impl Emitter<'_> {
    pub fn count_before(&self, instruction: &Instruction) {
        if let Some(counter) = self.shader.profile.as_ref().and_then(|profile| profile.counter_before(instruction)) {
            self.count(counter, self.writers());
        }
    }

    /// Counts the running lanes for which `condition` holds.
    pub fn count_edge(&self, from: u32, to: u32, condition: Bool) {
        if let Some(counter) = self.shader.profile.as_ref().and_then(|profile| profile.counter_on_edge(from, to)) {
            self.count(counter, self.writers() & condition);
        }
    }

    fn count(&self, counter: usize, lanes: Bool) {
        let Some(counters) = self.resources.counters() else { return };
        let offset = counter * size_of::<Counter>();
        let invocations = lanes.count();
        counters.mutable().add_to_total(offset + offset_of!(Counter, invocations), invocations);
        counters.mutable().add_to_total(offset + offset_of!(Counter, runs), invocations.umin(1));
    }
}
