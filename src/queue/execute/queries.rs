//! Queries, which never make the renderer flush for their sake.
//!
//! Each query command puts a mark among the deferred draws, and waits here until the renderer has the reading for it.

use crate::object::query::QueryPool;
use crate::os::clock::timestamp;
use crate::queue::Monitor;
use crate::render::{Counters, Renderer};
use std::collections::VecDeque;
use std::sync::Arc;

/// Profilers time the parts of a pass, so its first timestamps do finish the draws before them. The others are taken at
/// the next flush, as Vulkan allows, because a flush can cost more than the draws that it times.
const EXACT_TIMESTAMPS: u32 = 16;

#[derive(Clone, Copy)]
enum Action {
    Begin { stream: usize },
    End,
    Timestamp,
}

struct Waiting {
    action: Action,
    pool: Arc<QueryPool>,
    query: u32,
    view_mask: u32,
}

/// A query that has had its first reading.
struct Begun {
    pool: Arc<QueryPool>,
    query: u32,
    stream: usize,
    start: Counters,
}

#[derive(Default)]
pub struct Queries {
    /// One for each mark without a reading, in their order.
    waiting: VecDeque<Waiting>,
    begun: Vec<Begun>,
    /// How many queries are active at the present command.
    active: usize,
    view_mask: u32,
    /// How many flushes timestamps have caused in this pass.
    flushes: u32,
}

impl Queries {
    pub fn begin_pass(&mut self, view_mask: u32) {
        self.view_mask = view_mask;
        self.flushes = 0;
    }

    pub fn end_pass(&mut self) {
        self.view_mask = 0;
    }

    pub fn begin(&mut self, renderer: &mut Renderer, pool: &Arc<QueryPool>, query: u32, stream: usize) {
        self.active += 1;
        self.mark(renderer, Action::Begin { stream }, pool, query);
    }

    pub fn end(&mut self, renderer: &mut Renderer, pool: &Arc<QueryPool>, query: u32) {
        self.active = self.active.saturating_sub(1);
        self.mark(renderer, Action::End, pool, query);
    }

    pub fn write_timestamp(&mut self, renderer: &mut Renderer, pool: &Arc<QueryPool>, query: u32) {
        if renderer.has_deferred_work() && self.flushes < EXACT_TIMESTAMPS {
            self.flushes += 1;
            renderer.finish_draws();
        }
        self.mark(renderer, Action::Timestamp, pool, query);
    }

    fn mark(&mut self, renderer: &mut Renderer, action: Action, pool: &Arc<QueryPool>, query: u32) {
        renderer.mark(self.active != 0);
        self.waiting.push_back(Waiting { action, pool: pool.clone(), query, view_mask: self.view_mask });
    }

    /// Makes the results available that the renderer has readings for.
    #[inline]
    pub fn collect(&mut self, renderer: &mut Renderer, monitor: &Monitor) {
        if self.waiting.is_empty() {
            return;
        }
        let mut has_results = false;
        while let Some(reading) = renderer.take_reading() {
            let waiting = self.waiting.pop_front().expect("every mark was made for a command");
            has_results |= !matches!(waiting.action, Action::Begin { .. });
            self.apply(waiting, reading);
        }
        if has_results {
            monitor.announce();
        }
    }

    fn apply(&mut self, Waiting { action, pool, query, view_mask }: Waiting, reading: Counters) {
        match action {
            Action::Begin { stream } => return self.begun.push(Begun { pool, query, stream, start: reading }),
            Action::End => {
                let is_ended = |begun: &Begun| Arc::ptr_eq(&begun.pool, &pool) && begun.query == query;
                let Some(place) = self.begun.iter().position(is_ended) else { return };
                let Begun { stream, start, .. } = self.begun.swap_remove(place);
                let mut values = pool.select(&reading, stream);
                for (value, start) in values.iter_mut().zip(pool.select(&start, stream)) {
                    *value = value.wrapping_sub(start);
                }
                pool.finish(query, &values);
            }
            Action::Timestamp => pool.finish(query, &[timestamp()]),
        }
        // Under multiview a query takes one place for each view, and the first has the whole result.
        for view in 1..view_mask.count_ones() {
            pool.finish(query + view, &[]);
        }
    }
}
