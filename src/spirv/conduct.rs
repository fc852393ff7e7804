//! How a module orders its own memory accesses, and what it writes through. The sanitizer's checks depend on
//! that, and so does which commands may overlap.

use super::SpirvShader;
use super::family::is_atomic;
use super::functions::Chain;
use super::module::Instruction;
use super::shader::Global;
use crate::numbered::NumberSet;
use rspirv::spirv::{GlslStd450Op, MemorySemantics, Op, Scope, StorageClass};

/// Longer ways from a pointer to its variable count as unknown.
const MAX_STEPS: usize = 64;

#[derive(Default)]
pub struct Conduct {
    /// The buffers and images that are written.
    written: NumberSet<u32>,
    /// Whether one is written that cannot be told.
    writes_any: bool,
    pub writes_by_address: bool,
    /// Whether any barrier or atomic takes in buffers or images, and not only shared memory.
    pub orders_resources: bool,
    /// Whether it has atomics, and releases or acquires other than by meeting at a workgroup's barrier.
    pub hands_off: bool,
    pub interlocks: bool,
}

/// What an instruction's memory semantics make it.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    pub releases: bool,
    pub acquires: bool,
    covers_resources: bool,
    /// Whether its scope is more than the workgroup.
    is_wide: bool,
}

impl Conduct {
    pub fn may_write(&self, variable: u32) -> bool {
        self.writes_any || variable == 0 || self.written.contains(&variable)
    }
}

impl SpirvShader {
    /// Nothing, unless the instruction is a barrier or an atomic that releases or acquires.
    pub(super) fn fence(&self, op: Op, operands: &[u32]) -> Option<Fence> {
        let first = match op {
            Op::MemoryBarrier => 0,
            _ if op == Op::ControlBarrier || is_atomic(op) => 1,
            _ => return None,
        };
        let constant = |place: usize| self.scalar_constant(*operands.get(place)?).ok();
        let scope = Scope::from_u32(constant(first)?);
        let semantics = MemorySemantics::from_bits_retain(constant(first + 1)?);
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let fence = Fence {
            releases: semantics.intersects(both | MemorySemantics::RELEASE),
            acquires: semantics.intersects(both | MemorySemantics::ACQUIRE),
            covers_resources: semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY),
            is_wide: !matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)),
        };
        (fence.releases || fence.acquires).then_some(fence)
    }

    /// Whether a workgroup's control barrier is the first of these instructions that does anything.
    fn leads_to_meeting(&self, instructions: &[Instruction]) -> bool {
        let is_idle = |next: &&Instruction| matches!(next.op, Op::MemoryBarrier | Op::Line | Op::NoLine | Op::ExtInst);
        instructions.iter().take(MAX_STEPS).find(|next| !is_idle(next)).is_some_and(|next| {
            next.op == Op::ControlBarrier
                && self.scalar_constant(self.module.operands(next)[0]).ok() == Some(Scope::Workgroup as u32)
        })
    }

    /// The resource that a pointer or an image comes from.
    pub(super) fn resource_behind(&self, mut id: u32) -> Option<u32> {
        for _ in 0..MAX_STEPS {
            let definition = self.module.definition(id)?;
            let operands = self.module.operands(definition);
            id = match definition.op {
                Op::Variable | Op::UntypedVariableKHR => return self.resource_of(id).map(|_| id),
                Op::CopyObject | Op::Load | Op::ImageTexelPointer => *operands.first()?,
                op => *Chain::of(op, operands)?.base,
            };
        }
        None
    }

    /// The pointer or the image that an instruction writes to.
    pub(super) fn written_operand(&self, instruction: &Instruction) -> Option<u32> {
        let operands = self.module.operands(instruction);
        match instruction.op {
            Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::ImageWrite => Some(operands[0]),
            Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreTensorNV => Some(operands[0]),
            Op::ExtInst => {
                let &[number, _, pointer] = self.extended(instruction, "GLSL.std.450")? else { return None };
                matches!(GlslStd450Op::from_u32(number)?, GlslStd450Op::Modf | GlslStd450Op::Frexp).then_some(pointer)
            }
            op => is_atomic(op).then(|| operands[0]),
        }
    }

    pub(super) fn mark_written_resources(&mut self) {
        let conduct = self.conduct();
        self.writes_anywhere |= conduct.writes_any || conduct.writes_by_address;
        for variable in &conduct.written {
            if let Some(&Global::Resource(number)) = self.globals.get(variable) {
                self.resources[number].is_written = true;
            }
        }
    }

    fn note_write(&self, conduct: &mut Conduct, target: u32) {
        use StorageClass::*;
        match self.type_of(target).and_then(|ty| self.types.pointer(ty)) {
            Ok((PhysicalStorageBuffer, _)) => conduct.writes_by_address = true,
            Ok((StorageBuffer | Uniform | Image, _)) | Err(_) => match self.resource_behind(target) {
                Some(variable) => _ = conduct.written.insert(variable),
                None => conduct.writes_any = true,
            },
            Ok(_) => {}
        }
    }

    pub(super) fn conduct(&self) -> Conduct {
        let mut conduct = Conduct::default();
        let mut has_atomics = false;
        for (number, instruction) in self.module.instructions.iter().enumerate() {
            let (op, operands) = (instruction.op, self.module.operands(instruction));
            if let Some(target) = self.written_operand(instruction) {
                self.note_write(&mut conduct, target);
            }
            has_atomics |= is_atomic(op);
            conduct.interlocks |= op == Op::BeginInvocationInterlockEXT;
            if let Some(fence) = self.fence(op, operands) {
                conduct.orders_resources |= fence.covers_resources;
                conduct.hands_off |= fence.is_wide && fence.covers_resources
                    || !self.leads_to_meeting(&self.module.instructions[number..]);
            }
        }
        conduct.hands_off &= has_atomics;
        conduct
    }
}
