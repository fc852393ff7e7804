//! `shared-memory-race` and `unwritten-shared-memory`, within the one workgroup that a worker runs at a time.

use super::workgroup::{self, Barriers, Workgroup};
use super::{Kind, Raised, verb};
use crate::spirv::event::Access;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
struct Record {
    /// As `Workgroup::phase` counts. Below the workgroup's first it is stale.
    phase: u64,
    subgroup_phase: u32,
    /// The local index.
    invocation: u32,
    position: u32,
    /// On the clock of `Handoffs`.
    time: u32,
}

/// The latest access of one kind, and the latest before it from another invocation.
type Records = [Record; 2];

/// The history of each of the smallest units that the shader can address. Most accesses are reads that meet nothing,
/// and those find all that they need in the first two arrays.
#[derive(Default)]
pub struct SharedMemory {
    /// The phase of the latest write or atomic.
    changed: Vec<u64>,
    reads: Vec<Records>,
    writes: Vec<Records>,
    atomics: Vec<Records>,
    /// The hash of the module that `unit_shift` is for.
    module: u128,
    unit_shift: u32,
}

/// The accesses of one event.
struct Visit<'a, 'b> {
    raised: &'a Raised<'a, 'b>,
    workgroup: &'a Workgroup,
    access: Access,
    hands_off: bool,
    subgroup_shift: u32,
}

impl Visit<'_, '_> {
    fn share_subgroup(&self, one: &Record, other: &Record) -> bool {
        (one.invocation ^ other.invocation) >> self.subgroup_shift == 0
    }

    fn are_unordered(&self, other: &Record, own: &Record) -> bool {
        let has_subgroup_barrier = self.share_subgroup(other, own) && other.subgroup_phase < own.subgroup_phase;
        other.phase == own.phase
            && other.invocation != own.invocation
            && !has_subgroup_barrier
            && !self.is_handed_off(other, own)
    }

    fn is_handed_off(&self, other: &Record, own: &Record) -> bool {
        let Some(launch) = self.raised.launch().filter(|_| self.hands_off) else { return false };
        let agent = |record: &Record| {
            let passed = (record.phase - self.workgroup.first_phase()) as u32;
            let barriers = Barriers { workgroup: passed, subgroup: record.subgroup_phase };
            workgroup::agent(self.raised.shader, self.workgroup.global_id(record.invocation as usize), barriers)
        };
        launch.handoffs.orders(agent(other), other.time, agent(own))
    }

    #[inline]
    fn remember(&self, [latest, earlier]: &mut Records, own: &Record) {
        // One from another subgroup is the better witness, as no subgroup barrier can order it.
        let keeps = earlier.phase == own.phase && !self.share_subgroup(earlier, own);
        if latest.invocation != own.invocation && !keeps {
            *earlier = *latest;
        }
        *latest = *own;
    }

    fn deed(&self, lane: usize) -> String {
        let [variable, _, offset, bytes, start] = self.raised.operands(lane);
        let offset = offset.wrapping_sub(start) as i32;
        format!(
            "{} {bytes} bytes at offset {offset} of shared {}",
            verb(self.access),
            self.raised.describe_variable(variable)
        )
    }
}

impl SharedMemory {
    fn prepare(&mut self, raised: &Raised) {
        let shader = raised.shader;
        if self.module != shader.module.hash {
            self.module = shader.module.hash;
            self.unit_shift = shader.narrowest_scalar().ilog2();
        }
        let units = shader.workgroup_bytes.div_ceil(1 << self.unit_shift) as usize;
        if self.changed.len() != units {
            self.changed.resize(units, 0);
            for records in [&mut self.reads, &mut self.writes, &mut self.atomics] {
                records.resize(units, Records::default());
            }
        }
    }

    fn records(&mut self, access: Access) -> &mut [Records] {
        match access {
            Access::Read => &mut self.reads,
            Access::Write => &mut self.writes,
            Access::Atomic => &mut self.atomics,
        }
    }

    pub fn access(&mut self, raised: &Raised, workgroup: &Workgroup) {
        self.prepare(raised);
        let [_, access, _, bytes, _, _, hands_off] = raised.operands(0);
        let subgroup_shift = raised.shader.subgroup_size.ilog2();
        let visit =
            Visit { raised, workgroup, access: Access::decode(access), hands_off: hands_off != 0, subgroup_shift };
        let first = workgroup.first(raised);
        let time = raised.launch().filter(|_| visit.hands_off).map_or(0, |launch| launch.handoffs.now());
        let common = Record { phase: workgroup.phase(first), position: raised.position(), time, ..Record::default() };
        let settled = workgroup.first_phase()..common.phase;
        let offsets = raised.operand_row(2);
        for lane in raised.real_lanes() {
            let offset = offsets[lane];
            let end = offset.saturating_add(bytes).div_ceil(1 << self.unit_shift);
            let units = (offset >> self.unit_shift) as usize..end as usize;
            let Some(changed) = self.changed.get(units.clone()) else { continue };
            let invocation = first + lane;
            let own = Record {
                invocation: invocation as u32,
                subgroup_phase: workgroup.subgroup_phases()[invocation],
                ..common
            };
            if visit.access != Access::Read || !changed.iter().all(|phase| settled.contains(phase)) {
                self.judge(&visit, lane, units.clone(), &own);
            }
            for records in &mut self.records(visit.access)[units] {
                visit.remember(records, &own);
            }
        }
    }

    fn judge(&mut self, visit: &Visit, lane: usize, units: Range<usize>, own: &Record) {
        let Visit { raised, workgroup, access, .. } = *visit;
        let may_be_unwritten = raised.operand_row(5)[lane] != 0;
        let is_written = self.changed[units.clone()].iter().any(|&phase| phase >= workgroup.first_phase());
        if access != Access::Read {
            self.changed[units.clone()].fill(own.phase);
        }
        for kind in [Access::Write, Access::Atomic, Access::Read] {
            if kind == access && kind != Access::Write {
                continue;
            }
            let mut others = self.records(kind)[units.clone()].iter().flatten();
            if let Some(other) = others.find(|other| visit.are_unordered(other, own)) {
                return raised.report(Kind::SharedRace, lane, || {
                    let who = raised.describe_invocation(workgroup.global_id(other.invocation as usize));
                    let place = raised.describe_position(other.position);
                    format!("{}, which {who} {} at {place} with no barrier between them", visit.deed(lane), verb(kind))
                });
            }
        }
        if !is_written && !may_be_unwritten {
            raised.report(Kind::UnwrittenShared, lane, || format!("{}, which nothing has written", visit.deed(lane)));
        }
    }
}
