//! Atomic operations and barriers.

use super::{Call, Emitter, Object, Place, Words, zero};
use crate::ir::helper::Atomic;
use crate::ir::memory::Update;
use crate::ir::wide::Long;
use crate::ir::{self, Float, Helper, Int};
use crate::settings::SETTINGS;
use crate::spirv::family::is_atomic;
use crate::spirv::types::Scalar;
use crate::spirv::{Result, refuse};
use rspirv::spirv::{Op, Scope, StorageClass};

fn operation_of(op: Op) -> Result<Atomic> {
    Ok(match op {
        Op::AtomicLoad => Atomic::Load,
        Op::AtomicStore | Op::AtomicExchange => Atomic::Exchange,
        Op::AtomicCompareExchange => Atomic::CompareExchange,
        Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => Atomic::Add,
        Op::AtomicSMin => Atomic::SMin,
        Op::AtomicUMin => Atomic::UMin,
        Op::AtomicSMax => Atomic::SMax,
        Op::AtomicUMax => Atomic::UMax,
        Op::AtomicAnd => Atomic::And,
        Op::AtomicOr => Atomic::Or,
        Op::AtomicXor => Atomic::Xor,
        Op::AtomicFAddEXT => Atomic::FAdd,
        Op::AtomicFMinEXT => Atomic::FMin,
        Op::AtomicFMaxEXT => Atomic::FMax,
        _ => refuse!("the instruction is not supported"),
    })
}

impl Emitter<'_> {
    /// The words of the value, and then those of any comparator.
    fn atomic_operands(&self, call: Call, scalar: Scalar) -> Result<Words> {
        let is_float = scalar.float && scalar.bits == 32;
        let observe = |word| if is_float { Float(word).observe().0 } else { word };
        let operand = |number: usize| -> Result<Words> {
            Ok(self.exact_words(call.args[number], scalar.words())?.into_iter().map(observe).collect())
        };
        let long = |value: Long| Words::from_slice(&value.words()[..scalar.words()]);
        Ok(match call.op {
            Op::AtomicLoad => long(0.into()),
            Op::AtomicIIncrement => long(1.into()),
            Op::AtomicIDecrement => long(u64::MAX.into()),
            Op::AtomicISub => long(-self.longs(call.args[3], true)?[0]),
            Op::AtomicCompareExchange => operand(4)?.into_iter().chain(operand(5)?).collect(),
            _ => operand(3)?,
        })
    }

    pub fn atomic(&mut self, call: Call) -> Result<Object> {
        let pointer = self.pointer(call.args[0])?;
        let scalar = self.ty(self.accessed_type(call)?)?.scalar;
        if scalar.bits < 32 {
            refuse!("atomic operations need 32 or 64 bits");
        }
        let operation = operation_of(call.op)?;
        let operands = self.atomic_operands(call, scalar)?;
        let size = scalar.bits / 8;
        let owned = matches!(pointer.place, Place::Memory { class: StorageClass::Workgroup, .. });
        let only_adds = operation == Atomic::Add && self.shader.functions.ignored.contains(&call.id);
        let tallies = self.shader.tallying.contains(&call.id) && !SETTINGS.check;
        let mask = if operation == Atomic::Load { self.mask() } else { self.writers() };
        let old = self.reach(&pointer, mask, scalar.words(), |site| {
            let aligned: Int = site.offset & !(size - 1);
            if only_adds && owned && size == 4 {
                site.memory.add_to(aligned, Int(operands[0]), site.writable(0, size));
                return vec![zero()];
            }
            if tallies {
                site.memory.tally(aligned, Int(operands[0]), site.writable(0, size));
                return vec![zero()];
            }
            site.memory.atomic(Update { operation, size, owned }, aligned, &operands, site.writable(0, size))
        })?;
        Ok(old.into_iter().collect())
    }

    /// Whether the instruction reads what another invocation may be changing, and is meant to see that.
    pub fn polls(&self, call: Call) -> bool {
        use StorageClass::*;
        let is_shared = |pointer| {
            matches!(self.shader.class_of(pointer), Some(StorageBuffer | Uniform | PhysicalStorageBuffer | Workgroup))
        };
        match call.op {
            Op::Load => self.shader.has_coherent_accesses && is_shared(call.args[0]),
            Op::ImageRead => self.shader.has_coherent_accesses,
            op => is_atomic(op),
        }
    }

    pub fn barrier(&mut self, call: Call) -> Result<()> {
        let scope = |number: usize| self.shader.scalar_constant(call.args[number]).map(Scope::from_u32);
        // One worker runs a whole workgroup, so only wider scopes need the CPU's fence.
        if !matches!(scope(call.args.len() - 2)?, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)) {
            ir::call(Helper::Fence, &[], 0);
        }
        if call.op == Op::ControlBarrier
            && scope(0)? == Some(Scope::Workgroup)
            && self.shader.stage.has_workgroups()
            && self.shader.chunks() > 1
        {
            ir::suspend();
        }
        Ok(())
    }
}
