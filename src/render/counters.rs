//! What queries measure, counted without a flush for each query.
//!
//! A *mark* is a place among the commands where a query wants the running totals. The work between two marks is a
//! *section*, and is counted by itself. A mark gets its *reading* when all the work before it has run.

use std::collections::VecDeque;

/// The pipeline statistics, in the order of their flags.
#[derive(Clone, Copy)]
pub enum Statistic {
    Vertices,
    Primitives,
    VertexInvocations,
    GeometryInvocations,
    GeometryPrimitives,
    ClippingInvocations,
    ClippingPrimitives,
    FragmentInvocations,
    ControlPatches,
    EvaluationInvocations,
    ComputeInvocations,
    TaskInvocations,
    MeshInvocations,
}

const STATISTICS: usize = Statistic::MeshInvocations as usize + 1;

/// Running totals, or what some work adds to them. A query is the difference of two readings.
#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub samples: u64,
    pub statistics: [u64; STATISTICS],
    /// By stream.
    pub primitives_written: [u64; 4],
    pub primitives_generated: [u64; 4],
}

fn add_each(sums: &mut [u64], amounts: &[u64]) {
    for (sum, &amount) in sums.iter_mut().zip(amounts) {
        *sum = sum.wrapping_add(amount);
    }
}

impl Counters {
    pub(super) fn count(&mut self, statistic: Statistic, amount: usize) {
        let sum = &mut self.statistics[statistic as usize];
        *sum = sum.wrapping_add(amount as u64);
    }

    pub(super) fn add(&mut self, other: &Counters) {
        self.samples += other.samples;
        add_each(&mut self.statistics, &other.statistics);
        add_each(&mut self.primitives_written, &other.primitives_written);
        add_each(&mut self.primitives_generated, &other.primitives_generated);
    }
}

#[derive(Default)]
pub struct Tally {
    /// The last reading.
    totals: Counters,
    /// The sections that a mark has ended, and whose work has yet to run. They are numbered from 0.
    closed: Vec<Counters>,
    /// The section after the last mark.
    pub open: Counters,
    readings: VecDeque<Counters>,
}

impl Tally {
    /// The number of the open section. It holds until the next `settle`.
    pub fn present(&self) -> u32 {
        self.closed.len() as u32
    }

    pub fn section(&mut self, number: u32) -> &mut Counters {
        self.closed.get_mut(number as usize).unwrap_or(&mut self.open)
    }

    pub fn mark(&mut self) {
        self.closed.push(std::mem::take(&mut self.open));
    }

    /// Gives every mark its reading. No work may be waiting.
    pub fn settle(&mut self) {
        for section in self.closed.drain(..) {
            self.totals.add(&section);
            self.readings.push_back(self.totals);
        }
    }

    /// The oldest reading that has not been taken.
    pub fn take_reading(&mut self) -> Option<Counters> {
        self.readings.pop_front()
    }
}
