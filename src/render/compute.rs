//! Dispatches. One worker runs a whole workgroup, and workgroups are handed out in *runs* of neighbours.

use super::workgroup::WorkgroupRoom;
use crate::abi::address_of;
use crate::abi::compute::ComputeArguments;
use crate::routine::compute::{ComputeKey, Walk};
use crate::routine::{Bindings, Key};
use crate::runtime::{self, Engine, Routine, Worker};

/// A dispatch has about this many runs, unless that makes them longer than `MAX_RUN` invocations.
const RUNS: u64 = 64;
const MAX_RUN: u64 = 8192;
/// This many invocations along a row reach across a few cache lines.
const GOOD_ROW: u64 = 256;
/// A dispatch of no more operations than this is over before a worker would have woken.
const TINY_OPERATIONS: u64 = 20_000;

struct Scratch {
    worker: Worker,
    room: WorkgroupRoom,
}

impl runtime::Scratch for Scratch {
    fn new(worker: Worker) -> Scratch {
        Scratch { worker, room: WorkgroupRoom::default() }
    }
}

/// How many of a dispatch's `total` workgroups a run should have.
fn run_length(key: &ComputeKey, total: u64) -> u64 {
    let (shader, walk) = (key.0.shader(), key.1);
    let operations = total.saturating_mul(u64::from(shader.chunks()) * shader.cost as u64);
    if !shader.has_loops && operations <= TINY_OPERATIONS {
        return total;
    }
    let invocations = u64::from(shader.invocations());
    let length = (total / RUNS).min(MAX_RUN / invocations).max(1);
    if walk == Walk::Workgroups {
        return length;
    }
    // A walk by rows wants runs that fill the lanes, and that are long where there is work enough.
    let groups_for = |row: u64| row >> shader.workgroup_size[0].trailing_zeros().min(row.ilog2());
    length.max(groups_for(GOOD_ROW).min(total / RUNS)).next_multiple_of(groups_for(key.lanes() as u64))
}

pub fn dispatch(engine: &Engine, routine: &Routine<ComputeKey>, bindings: &Bindings, base: [u32; 3], counts: [u32; 3]) {
    let ComputeKey(specialized, walk) = &routine.key;
    let shader = specialized.shader();
    let [width, height, depth] = counts.map(u64::from);
    let total = width.saturating_mul(height).saturating_mul(depth);
    // A dispatch shows beforehand whether it is worth a routine for its own mix of descriptors.
    let earned = specialized.foresee(total.saturating_mul(shader.chunks().into()));
    let earned = earned.map(|specialized| Routine::new(ComputeKey(specialized, *walk)));
    let routine = earned.as_ref().unwrap_or(routine);
    // A run is whole rows of workgroups, or a part of one row. Rows are then padded to whole runs.
    let run = run_length(&routine.key, total);
    let (run, stride) =
        if run >= width { (run / width.max(1) * width, width) } else { (run, width.next_multiple_of(run)) };
    let padded_total = stride.saturating_mul(height).saturating_mul(depth);
    // Shared memory is cleared for each workgroup.
    let runs_singly = shader.workgroup_bytes > 0 || routine.key.suspends();
    engine.run(padded_total.div_ceil(run.max(1)) as usize, shader.has_side_effects, |scratch: &mut Scratch, number| {
        let mut next = number as u64 * run;
        let end = padded_total.min(next + run);
        while next < end && next % stride < width {
            let group = [next % stride, next / stride % height, next / stride / height];
            let length = if runs_singly { 1 } else { (end - next).min(width - group[0]) };
            let arguments = ComputeArguments {
                bindings: address_of(bindings),
                group_counts: counts,
                group: std::array::from_fn(|axis| base[axis].wrapping_add(group[axis] as u32)),
                run: length as u32,
                ..ComputeArguments::default()
            };
            // SAFETY: the bindings are those that the key fits.
            unsafe { scratch.room.run(&scratch.worker, routine, arguments, &[]) };
            next += length;
        }
        engine.blame([&specialized.program]);
    });
}
