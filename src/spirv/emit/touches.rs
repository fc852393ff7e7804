//! The sanitizer's code for the checks that follow memory: each access to a buffer or an image tells the driver its
//! address, and each release and acquire tells it of itself.

use super::{Call, Emitter, Object, Place};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Int};
use crate::settings::Kind;
use crate::spirv::event::{Access, Event, Touch, Usage};
use crate::spirv::family::is_atomic;
use crate::spirv::{Descriptor, ImageAccess, ImageInstruction, ImageOperation, Result};
use rspirv::spirv::{Op, StorageClass};

/// Joins the runs of bytes that follow each other. Each is an offset and a size.
fn joined(extents: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let mut runs: Vec<(u32, u32)> = Vec::new();
    for &(offset, bytes) in extents {
        match runs.last_mut() {
            Some((start, length)) if start.wrapping_add(*length) == offset => *length += bytes,
            _ => runs.push((offset, bytes)),
        }
    }
    runs
}

impl Emitter<'_> {
    /// Nothing, if no check wants to hear of such an access.
    fn describe_touch(&self, usage: Usage, access: Access, uses_contents: bool, is_read_only: bool) -> Option<Touch> {
        let checks = self.checks.as_ref()?;
        let conduct = &checks.conduct;
        let op = self.current?.op;
        // Without workgroups there is no telling who meets at a barrier, and a matrix belongs to a whole subgroup.
        let is_opaque = self.shader.has_barriers && !self.shader.stage.has_workgroups()
            || matches!(op, Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR);
        let writes = access != Access::Read && op != Op::AtomicLoad;
        let touch = Touch {
            usage,
            writes,
            is_atomic: access == Access::Atomic,
            uses_contents: uses_contents && checks.kinds.has(Kind::UnwrittenMemory),
            may_race: checks.kinds.has(Kind::DataRace) && self.shader.has_side_effects && !is_opaque,
            is_read_only: is_read_only && !writes,
            barriers_order: conduct.orders_resources,
            hands_off: conduct.hands_off,
            interlocks: conduct.interlocks,
        };
        (touch.uses_contents || touch.may_race || checks.kinds.has(Kind::MissingBarrier)).then_some(touch)
    }

    fn touch(&self, touch: Touch, lanes: Bool, address: Long, bytes: Int) {
        self.event(Event::Touch, lanes, &[touch.encode().into(), address.low, address.high, bytes], 0);
    }

    /// The address of a pointer to memory.
    pub(super) fn checked_address(&self, pointer: &Object) -> Long {
        match pointer.place {
            Place::Memory { class: StorageClass::PhysicalStorageBuffer, .. } => pointer.address(),
            _ => pointer.base() + Long::unsigned(pointer.offset()),
        }
    }

    /// `reads` says whether an atomic depends on what the memory held.
    pub(super) fn touch_memory(
        &self,
        variable: u32,
        pointer: &Object,
        extents: &[(u32, u32)],
        access: Access,
        reads: bool,
    ) {
        let (Some(checks), Place::Memory { class, .. }) = (&self.checks, pointer.place) else { return };
        let (usage, is_read_only) = match class {
            StorageClass::Uniform => (Usage::UniformBuffer, true),
            StorageClass::StorageBuffer => (Usage::StorageBuffer, !checks.conduct.may_write(variable)),
            StorageClass::PhysicalStorageBuffer => (Usage::StorageBuffer, !checks.conduct.writes_by_address),
            StorageClass::Image => (Usage::StorageImage, false),
            _ => return,
        };
        let Some(touch) = self.describe_touch(usage, access, access == Access::Atomic && reads, is_read_only) else {
            return;
        };
        for (offset, bytes) in joined(extents) {
            let end = offset.saturating_add(bytes);
            let is_outside = pointer.size().below(end) | (pointer.size() - end).below(pointer.offset());
            let is_inside = !is_outside | (class == StorageClass::PhysicalStorageBuffer);
            let address = self.checked_address(pointer) + Long::from(u64::from(offset));
            self.touch(touch, self.mask() & is_inside, address, bytes.into());
        }
    }

    /// Of the texels that a filter reads, only the nearest is told of.
    pub(super) fn touch_image(
        &self,
        access: &ImageAccess,
        usage: Usage,
        image: Descriptor,
        sampler: Option<Descriptor>,
    ) {
        use ImageOperation::*;
        let Some(checks) = &self.checks else { return };
        let kind = match access.instruction.operation {
            Sample | Gather | Fetch | Read => Access::Read,
            Write => Access::Write,
            _ => return,
        };
        let is_read_only = !checks.conduct.may_write(self.shader.variable_of(image.resource));
        let Some(touch) = self.describe_touch(usage, kind, kind == Access::Read, is_read_only) else { return };
        let query = ImageAccess { instruction: ImageInstruction { locates: true, ..access.instruction }, ..*access };
        let stability = self.stability(StorageClass::UniformConstant);
        let [low, high, bytes, _] = self.resources.image(&query, image, sampler, stability).map(Int);
        self.touch(touch, access.mask & bytes.ne(0), Long { low, high }, bytes);
    }

    /// The first word of an acceleration structure stands for all that a ray may read.
    pub(super) fn touch_structure(&self, id: u32) -> Result<()> {
        if let [low, high] = self.words(id)?[..]
            && let Some(touch) = self.describe_touch(Usage::AccelerationStructure, Access::Read, false, true)
        {
            self.touch(touch, self.mask(), Long { low: Int(low), high: Int(high) }, 4.into());
        }
        Ok(())
    }

    pub(super) fn follows_handoffs(&self) -> bool {
        let Some(checks) = &self.checks else { return false };
        checks.conduct.hands_off && checks.kinds.has_any_of(&[Kind::DataRace, Kind::SharedRace])
    }

    /// `is_fence` and `accesses` say whether the instruction releases and writes, or else acquires and reads.
    fn hand_off(&self, event: Event, call: Call, is_fence: bool, accesses: bool) {
        let pointer = self.pointer(call.args[0]).ok().filter(|pointer| matches!(pointer.place, Place::Memory { .. }));
        let address = pointer.filter(|_| accesses).map(|pointer| self.checked_address(&pointer));
        if (is_fence || address.is_some()) && ir::reachable() {
            let Long { low, high } = address.unwrap_or(0.into());
            self.event(event, self.mask(), &[u32::from(is_fence).into(), low, high], 0);
        }
    }

    /// Comes before an instruction.
    pub(super) fn note_release(&self, call: Call) {
        let releases = self.shader.fence(call.op, call.args).is_some_and(|fence| fence.releases);
        if self.follows_handoffs() && (releases || is_atomic(call.op)) {
            self.hand_off(Event::Release, call, releases, is_atomic(call.op) && call.op != Op::AtomicLoad);
        }
    }

    /// Comes after it.
    pub(super) fn note_acquire(&self, call: Call) {
        if !self.follows_handoffs() {
            return;
        }
        let acquires = self.shader.fence(call.op, call.args).is_some_and(|fence| fence.acquires);
        if acquires || is_atomic(call.op) {
            self.hand_off(Event::Acquire, call, acquires, is_atomic(call.op) && call.op != Op::AtomicStore);
        }
    }
}
