//! Dispatches. One worker runs a whole workgroup.

use super::engine::{Engine, Scratch};
use crate::routine::compute::{ComputeArguments, ComputeKey, Walk};
use crate::routine::{Bindings, LANES};
use crate::runtime::{Routine, address_of};
use smallvec::SmallVec;
use std::cell::Cell;

/// Workgroups are handed out in runs: about this many runs, unless that makes them longer than `MAX_RUN` invocations.
const RUNS: u64 = 64;
const MAX_RUN: u64 = 8192;
/// After this many rounds in which chunks gave way, the thread does too: what they wait for may need its CPU.
const ROUNDS_BEFORE_YIELD: u32 = 16;

/// How far a chunk has come.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// With the token that the routine goes on from.
    Ready(u32),
    AtBarrier(u32),
    Ended,
}

impl Engine {
    pub(super) fn dispatch(
        &self,
        routine: &Routine<ComputeKey>,
        bindings: &Bindings,
        base: [u32; 3],
        counts: [u32; 3],
    ) {
        let (shader, [width, height, depth]) = (routine.key.0.shader(), counts.map(u64::from));
        let total = width.saturating_mul(height).saturating_mul(depth);
        // A dispatch shows beforehand whether it is worth a routine for its own mix of descriptors.
        let earned = routine.key.0.foresee(total.saturating_mul(shader.chunks().into()));
        let earned = earned.map(|specialized| Routine::new(ComputeKey(specialized, routine.key.1)));
        let routine = earned.as_ref().unwrap_or(routine);
        let run = (total / RUNS).min(MAX_RUN / u64::from(shader.workgroup_size.iter().product::<u32>())).max(1);
        // A walk by rows wants runs that fill the lanes, and reach across a few cache lines where there is work enough.
        let groups_for =
            |invocations: u64| invocations >> shader.workgroup_size[0].trailing_zeros().min(invocations.ilog2());
        let run = match routine.key.1 {
            Walk::Rows => run.max(groups_for(256).min(total / RUNS)).next_multiple_of(groups_for(LANES as u64)),
            Walk::Workgroups => run,
        };
        // A run is whole rows of workgroups, or a part of one row.
        let (run, stride) =
            if run >= width { (run / width.max(1) * width, width) } else { (run, width.next_multiple_of(run)) };
        let total = stride.saturating_mul(height).saturating_mul(depth);
        self.run(total.div_ceil(run.max(1)) as usize, shader.has_side_effects, |scratch, number| {
            let (mut next, end) = (number as u64 * run, total.min((number as u64 + 1) * run));
            while next < end && next % stride < width {
                let group = [next % stride, next / stride % height, next / stride / height];
                // Shared memory is cleared for each workgroup.
                let length = if shader.workgroup_bytes > 0 || routine.key.suspends() {
                    1
                } else {
                    (end - next).min(width - group[0])
                };
                let group = std::array::from_fn(|axis| base[axis].wrapping_add(group[axis] as u32));
                let arguments = ComputeArguments {
                    bindings: address_of(bindings),
                    shared: 0,
                    group_counts: counts,
                    group,
                    run: length as u32,
                    chunk: 0,
                    gave_way: 0,
                };
                scratch.run_groups(routine, arguments);
                next += length;
            }
            self.blame([&routine.key.0.program]);
        });
    }
}

impl Scratch {
    fn run_groups(&mut self, routine: &Routine<ComputeKey>, mut arguments: ComputeArguments) {
        self.shared.clear();
        self.shared.resize(routine.key.0.shader().workgroup_bytes.div_ceil(16) as usize + 4, 0);
        arguments.shared = address_of(self.shared.as_mut_ptr()).next_multiple_of(64);
        if !routine.key.suspends() {
            // SAFETY: the bindings are those that the key fits, and shared memory has the shader's size.
            return unsafe { self.worker.run(routine, &arguments, &mut self.frame) };
        }
        let chunks = routine.key.chunks() as usize;
        if self.frames.len() < chunks {
            self.frames.resize_with(chunks, Default::default);
        }
        let gave_way = Cell::new(0u32);
        arguments.gave_way = address_of(gave_way.as_ptr());
        let mut turns: SmallVec<[_; 16]> =
            (0..chunks as u32).map(|chunk| (ComputeArguments { chunk, ..arguments }, Progress::Ready(0))).collect();
        let mut rounds_of_waiting = 0u32;
        while turns.iter().any(|&(_, progress)| progress != Progress::Ended) {
            let mut is_waiting = false;
            for ((arguments, progress), frame) in turns.iter_mut().zip(&mut self.frames) {
                let Progress::Ready(token) = *progress else { continue };
                // SAFETY: as above, and each chunk keeps its frame and its arguments' place until it ends.
                *progress = match unsafe { self.worker.resume(routine, arguments, frame, token) } {
                    0 => Progress::Ended,
                    token if gave_way.take() != 0 => Progress::Ready(token),
                    token => Progress::AtBarrier(token),
                };
                is_waiting |= matches!(progress, Progress::Ready(_));
            }
            if is_waiting {
                rounds_of_waiting = rounds_of_waiting.wrapping_add(1);
                if rounds_of_waiting.is_multiple_of(ROUNDS_BEFORE_YIELD) {
                    std::thread::yield_now();
                }
                continue;
            }
            for (_, progress) in &mut turns {
                if let Progress::AtBarrier(token) = *progress {
                    *progress = Progress::Ready(token);
                }
            }
        }
    }
}
