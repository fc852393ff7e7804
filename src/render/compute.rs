//! Dispatches. One worker runs a whole workgroup, and workgroups are handed out in *runs* of neighbours.

use super::workgroup::WorkgroupRoom;
use crate::abi::address_of;
use crate::abi::compute::ComputeArguments;
use crate::routine::compute::{ComputeKey, Walk};
use crate::routine::{Bindings, Key};
use crate::runtime::{self, Backlog, Engine, Routine, Worker};
use crate::schedule::{Footprint, Numbers, Order};
use crate::settings::SETTINGS;
use std::sync::Arc;

/// A dispatch has about this many runs, or so many for each thread, unless that makes them longer than `MAX_RUN`
/// invocations.
const RUNS: u64 = 64;
const RUNS_PER_THREAD: u64 = 8;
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

fn is_tiny(key: &ComputeKey, total: u64) -> bool {
    let shader = key.0.shader();
    !shader.has_loops && total.saturating_mul(u64::from(shader.chunks()) * shader.cost as u64) <= TINY_OPERATIONS
}

/// How many of a dispatch's `total` workgroups a run should have.
fn run_length(key: &ComputeKey, total: u64) -> u64 {
    if is_tiny(key, total) {
        return total;
    }
    let (shader, walk) = (key.0.shader(), key.1);
    // The cuts decide the order of invocations, which must then not depend on the threads.
    let runs = if SETTINGS.deterministic { RUNS } else { RUNS.max(RUNS_PER_THREAD * SETTINGS.threads as u64) };
    let length = (total / runs).min(MAX_RUN / u64::from(shader.invocations())).max(1);
    if walk == Walk::Workgroups {
        return length;
    }
    // A walk by rows wants runs that fill the lanes, and that are long where there is work enough.
    let groups_for = |row: u64| row >> shader.workgroup_size[0].trailing_zeros().min(row.ilog2());
    length.max(groups_for(GOOD_ROW).min(total / runs)).next_multiple_of(groups_for(key.lanes() as u64))
}

/// The workgroups of a dispatch, cut into runs. A run is whole rows of workgroups, or a part of one row.
#[derive(Clone, Copy)]
struct Runs {
    base: [u32; 3],
    counts: [u32; 3],
    length: u64,
    /// The width of a row, padded to whole runs.
    stride: u64,
    padded_total: u64,
}

impl Runs {
    fn new(base: [u32; 3], counts: [u32; 3], wanted_length: u64) -> Runs {
        let [width, height, depth] = counts.map(u64::from);
        let (length, stride) = if wanted_length >= width {
            (wanted_length / width * width, width)
        } else {
            (wanted_length, width.next_multiple_of(wanted_length))
        };
        Runs { base, counts, length, stride, padded_total: stride.saturating_mul(height).saturating_mul(depth) }
    }

    fn count(&self) -> usize {
        self.padded_total.div_ceil(self.length) as usize
    }

    /// The routine's key must fit the bindings.
    fn serve(&self, engine: &Engine, numbers: &Numbers, routine: &Routine<ComputeKey>, bindings: &Bindings) {
        let program = &routine.key.0.program;
        let [width, height, _] = self.counts.map(u64::from);
        let stride = self.stride;
        // Shared memory is cleared for each workgroup.
        let runs_singly = program.shader.workgroup_bytes > 0 || routine.key.suspends();
        engine.serve(numbers, |scratch: &mut Scratch, number| {
            let mut next = number as u64 * self.length;
            let end = self.padded_total.min(next + self.length);
            while next < end && next % stride < width {
                let group = [next % stride, next / stride % height, next / stride / height];
                let length = if runs_singly { 1 } else { (end - next).min(width - group[0]) };
                let arguments = ComputeArguments {
                    bindings: address_of(bindings),
                    group_counts: self.counts,
                    group: std::array::from_fn(|axis| self.base[axis].wrapping_add(group[axis] as u32)),
                    run: length as u32,
                    ..ComputeArguments::default()
                };
                // SAFETY: the bindings are those that the key fits.
                unsafe { scratch.room.run(&scratch.worker, routine, arguments, &[]) };
                next += length;
            }
            scratch.worker.tallies.get_mut().settle();
            engine.blame([program]);
        });
    }
}

/// No count may be zero.
pub fn dispatch(
    backlog: &mut Backlog,
    routine: &Arc<Routine<ComputeKey>>,
    bindings: &Bindings,
    base: [u32; 3],
    counts: [u32; 3],
) {
    let ComputeKey(specialized, walk) = &routine.key;
    let program = &specialized.program;
    let total = counts.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    // A dispatch shows beforehand whether it is worth a routine for its own mix of descriptors.
    let earned = specialized.foresee(total.saturating_mul(program.shader.chunks().into()));
    let earned = earned.map(|specialized| Arc::new(Routine::new(ComputeKey(specialized, *walk))));
    let routine = earned.as_ref().unwrap_or(routine);
    let runs = Runs::new(base, counts, run_length(&routine.key, total));
    let order = Order::of_shaders(program.shader.has_side_effects);
    let numbers =
        Numbers::below(runs.count(), if program.shader.may_wait() { order.at_least_ascending() } else { order });

    if backlog.can_defer() && !is_tiny(&routine.key, total) {
        let mut footprint: Footprint = bindings.accesses().collect();
        program.visit_accesses(bindings, &mut |access| footprint.add(access));
        let routine = routine.clone();
        let bindings = bindings.clone();
        let work = move |engine: &Engine, numbers: &Numbers| runs.serve(engine, numbers, &routine, &bindings);
        return backlog.defer(footprint, numbers, work);
    }
    if !backlog.is_idle() {
        program.visit_accesses(bindings, &mut |access| backlog.wait_for(access));
    }
    let engine = &backlog.engine;
    engine.pool.share(numbers, &|numbers| runs.serve(engine, numbers, routine, bindings));
}
