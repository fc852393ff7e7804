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
        let kind = info.query_type;
        let statistics = info.pipeline_statistics;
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
    pub fn select(&self, counters: &Counters, stream: usize) -> SmallVec<[u64; 16]> {
        match self.kind {
            vk::QueryType::PIPELINE_STATISTICS => {
                let wanted = (0..counters.statistics.len()).filter(|bit| self.statistics.as_raw() >> bit & 1 != 0);
                wanted.map(|bit| counters.statistics[bit]).collect()
            }
            vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => {
                smallvec![counters.primitives_written[stream], counters.primitives_generated[stream]]
            }
            vk::QueryType::PRIMITIVES_GENERATED_EXT | vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT => {
                smallvec![counters.primitives_generated[stream]]
            }
            _ => smallvec![counters.samples],
        }
    }

    pub fn reset(&self, queries: Range<u32>) {
        for query in queries {
            self.available[query as usize].store(false, Ordering::Release);
        }
    }

    /// Where in `values` a query has one of its own.
    fn offset(&self, query: u32, place: usize) -> usize {
        size_of::<u64>() * (query as usize * self.width + place)
    }

    /// Values that are not given are zero.
    pub fn finish(&self, query: u32, values: &[u64]) {
        for place in 0..self.width {
            self.values.bytes().write(self.offset(query, place), values.get(place).copied().unwrap_or(0));
        }
        self.available[query as usize].store(true, Ordering::Release);
    }

    pub fn is_available(&self, query: u32) -> bool {
        self.available[query as usize].load(Ordering::Acquire)
    }

    /// Returns whether all were available.
    pub fn copy(&self, queries: Range<u32>, target: Span, stride: u64, flags: vk::QueryResultFlags) -> bool {
        let mut is_complete = true;
        for (number, query) in (0..).zip(queries) {
            is_complete &= self.copy_one(query, target.from(number * stride), flags);
        }
        is_complete
    }

    fn copy_one(&self, query: u32, target: Span, flags: vk::QueryResultFlags) -> bool {
        let write = |place: usize, value: u64| {
            if flags.contains(vk::QueryResultFlags::TYPE_64) {
                target.write(size_of::<u64>() * place, value);
            } else {
                target.write(size_of::<u32>() * place, value as u32);
            }
        };
        let is_available = self.is_available(query);
        for place in 0..self.width {
            if is_available {
                write(place, self.values.bytes().read(self.offset(query, place)));
            } else if flags.contains(vk::QueryResultFlags::PARTIAL) {
                write(place, 0);
            }
        }
        if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
            write(self.width, is_available.into());
        }
        is_available
    }
}
