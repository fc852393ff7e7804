//! Finds the *tallies* of a compute shader: buffers that it only adds integers to, atomically, without looking at the sums.
//!
//! Nothing in the dispatch can tell when such an addition happens. So a worker collects them, and takes the word's cache
//! line from the other workers only now and then.

use super::functions::{Chain, pointer_operands};
use super::module::Instruction;
use super::{ShaderStage, SpirvShader};
use crate::numbered::NumberSet;
use rspirv::spirv::{Decoration, Op};

impl SpirvShader {
    fn is_blind_addition(&self, instruction: &Instruction) -> bool {
        let op = instruction.op;
        matches!(op, Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement)
            && self.functions.ignored.contains(&instruction.id)
            && self.fence(op, self.module.operands(instruction)).is_none()
            && self.types.get(instruction.ty).is_ok_and(|ty| ty.scalar.bits == 32)
    }

    /// The results of the instructions that add to tallies.
    pub(super) fn find_tallying(&self) -> NumberSet<u32> {
        let may_alias = self.uses_device_addresses || self.module.uses_decoration(Decoration::Aliased);
        let may_publish = self.has_coherent_accesses || self.conduct().orders_resources;
        if self.stage != ShaderStage::Compute || !self.shows_order || may_alias || may_publish {
            return NumberSet::default();
        }
        let binding_of = |pointer: u32| {
            let resource = self.resource_of(self.resource_behind(pointer)?)?;
            Some((resource.set, resource.binding))
        };
        let mut additions = Vec::new();
        let mut otherwise_used = rustc_hash::FxHashSet::default();
        for instruction in &self.module.instructions {
            let operands = self.module.operands(instruction);
            if self.is_blind_addition(instruction) {
                additions.extend(binding_of(operands[0]).map(|binding| (instruction.id, binding)));
            } else if Chain::of(instruction.op, operands).is_none() && instruction.op != Op::ArrayLength {
                otherwise_used
                    .extend(pointer_operands(instruction.op, operands).iter().filter_map(|&it| binding_of(it)));
            }
        }
        additions.into_iter().filter(|(_, binding)| !otherwise_used.contains(binding)).map(|(id, _)| id).collect()
    }
}
