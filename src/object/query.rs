//! The results of queries.

use super::Result;
use crate::render::Counters;
use crate::resource::{DeviceMemory, Span};
use ash::vk;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct QueryPool {
    kind: vk::QueryType,
    statistics: vk::QueryPipelineStatisticFlags,
    /// How many values a query has.
    width: usize,
    values: DeviceMemory,
    available: Vec<AtomicBool>,
}

impl QueryPool {
    pub fn new(info: &vk::QueryPoolCreateInfo) -> Result<QueryPool> {
        let (kind, statistics) = (info.query_type, info.pipeline_statistics);
        let width = match kind {
            vk::QueryType::PIPELINE_STATISTICS => statistics.as_raw().count_ones() as usize,
            vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => 2,
            _ => 1,
        };
        let values = DeviceMemory::new(8 * width as u64 * u64::from(info.query_count))?;
        let available = (0..info.query_count).map(|_| AtomicBool::new(false)).collect();
        Ok(QueryPool { kind, statistics, width, values, available })
    }

    /// The running totals that this pool's queries measure.
    pub fn select(&self, counters: &Counters, stream: usize) -> SmallVec<[u64; 11]> {
        match self.kind {
            vk::QueryType::PIPELINE_STATISTICS => {
                let wanted = (0..counters.statistics.len()).filter(|bit| self.statistics.as_raw() >> bit & 1 != 0);
                wanted.map(|bit| counters.statistics[bit]).collect()
            }
            vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => {
                smallvec![counters.primitives_written[stream], counters.primitives_generated[stream]]
            }
            vk::QueryType::PRIMITIVES_GENERATED_EXT => smallvec![counters.primitives_generated[stream]],
            _ => smallvec![counters.samples],
        }
    }

    pub fn reset(&self, queries: Range<u32>) {
        queries.for_each(|query| self.available[query as usize].store(false, Ordering::Release));
    }

    /// Values that are not given are zero.
    pub fn finish(&self, query: u32, values: &[u64]) {
        for place in 0..self.width {
            self.values.span.write(8 * (query as usize * self.width + place), values.get(place).copied().unwrap_or(0));
        }
        self.available[query as usize].store(true, Ordering::Release);
    }

    pub fn is_available(&self, query: u32) -> bool {
        self.available[query as usize].load(Ordering::Acquire)
    }

    /// Returns whether all were available.
    pub fn copy(&self, queries: Range<u32>, target: Span, stride: u64, flags: vk::QueryResultFlags) -> bool {
        let mut complete = true;
        for (number, query) in (0..).zip(queries) {
            let (target, available) = (target.from(number * stride), self.is_available(query));
            let write = |place: usize, value: u64| match flags.contains(vk::QueryResultFlags::TYPE_64) {
                true => target.write(8 * place, value),
                false => target.write(4 * place, value as u32),
            };
            if available {
                (0..self.width)
                    .for_each(|place| write(place, self.values.span.read(8 * (query as usize * self.width + place))));
            } else if flags.contains(vk::QueryResultFlags::PARTIAL) {
                (0..self.width).for_each(|place| write(place, 0));
            }
            if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
                write(self.width, available.into());
            }
            complete &= available;
        }
        complete
    }
}
