//! Replays recorded commands.

use super::observer::Observer;
use super::{FOREVER, Monitor, indirect, timestamp};
use crate::object::Result;
use crate::object::command::{Command, Recording};
use crate::object::query::QueryPool;
use crate::render::Renderer;
use crate::routine::PUSH_CONSTANT_BYTES;
use crate::transfer;
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::Ordering;

struct ActiveQuery {
    pool: Arc<QueryPool>,
    query: u32,
    stream: usize,
    start: Vec<u64>,
}

pub struct Executor<'a> {
    monitor: &'a Monitor,
    renderer: Renderer,
    queries: Vec<ActiveQuery>,
    view_mask: u32,
    /// Whether conditional rendering discards commands.
    discarding: bool,
    /// Present while the run is recorded.
    pub observer: Option<Observer>,
}

impl Executor<'_> {
    pub fn new(monitor: &Monitor) -> Executor<'_> {
        Executor {
            monitor,
            renderer: Renderer::new(monitor.engine.clone()),
            queries: Vec::new(),
            view_mask: 0,
            discarding: false,
            observer: crate::record::is_on().then(Observer::default),
        }
    }

    pub fn run_primary(&mut self, recording: &Recording) -> Result {
        self.run(recording)?;
        self.renderer.flush();
        self.monitor.check()
    }

    fn run(&mut self, recording: &Recording) -> Result {
        self.renderer.reset();
        for command in &recording.commands {
            if self.monitor.is_lost() {
                return Err(vk::Result::ERROR_DEVICE_LOST);
            }
            if let Some(observer) = &mut self.observer {
                observer.before(command, || _ = self.renderer.counters(!self.queries.is_empty()));
            }
            self.execute(command)?;
        }
        Ok(())
    }

    fn execute(&mut self, command: &Command) -> Result {
        use Command::*;
        let renderer = &mut self.renderer;
        match command {
            Draw(_)
            | DrawIndirect { .. }
            | DrawByteCount { .. }
            | Dispatch { .. }
            | DispatchIndirect(_)
            | ClearAttachment { .. }
                if self.discarding => {}
            Change(change) => renderer.change(change),
            BindPipeline(pipeline) => {
                pipeline.stages().for_each(|(stage, program)| renderer.bind_program(stage, program));
                pipeline.changes.iter().for_each(|change| renderer.change(change));
            }
            BindProgram(stage, program) => renderer.bind_program(*stage, program.as_ref()),
            &BindSet(point, number, set) => renderer.bind_set(point, number as usize, set),
            &PushConstants(point, offset, values) => {
                let bytes = &mut [0; PUSH_CONSTANT_BYTES][..values.len()];
                values.read_bytes(bytes);
                renderer.push_constants(point, offset as usize, bytes);
            }
            BeginPass(pass) => {
                self.view_mask = pass.view_mask;
                renderer.begin_pass(pass);
            }
            EndPass => {
                self.view_mask = 0;
                renderer.end_pass();
            }
            &ClearAttachment { aspect, value, rect } => {
                renderer.clear_attachment(
                    aspect,
                    value,
                    rect.rect,
                    rect.base_array_layer..rect.base_array_layer + rect.layer_count,
                );
            }
            &Draw(draw) => renderer.draw(draw),
            &DrawIndirect { indexed, arguments, stride, max_count, count } => {
                for index in 0..count.map_or(max_count, |count| max_count.min(count.read(0))) {
                    renderer.draw(indirect::draw(arguments.from(u64::from(index) * u64::from(stride)), indexed, index));
                }
            }
            &DrawByteCount { mut draw, counter, offset, stride } => {
                draw.count = counter.read::<u32>(0).saturating_sub(offset) / stride.max(1);
                renderer.draw(draw);
            }
            &Dispatch { base, count } => renderer.dispatch(base, count),
            DispatchIndirect(arguments) => renderer.dispatch([0; 3], arguments.read(0)),
            Transfer(operation) => {
                renderer.flush();
                transfer::run(&self.monitor.engine, operation);
            }
            CopyIndirect(arguments, image) => {
                renderer.flush();
                indirect::copy(*arguments, image.as_deref())
                    .iter()
                    .for_each(|part| transfer::run(&self.monitor.engine, part));
            }
            Barrier => renderer.flush(),
            SetEvent(event, value) => {
                renderer.flush();
                self.monitor.set(event, *value);
            }
            WaitEvent(event) => {
                renderer.flush();
                self.monitor.wait(FOREVER, || event.load(Ordering::Acquire))?;
            }
            ResetQueries(pool, queries) => pool.reset(queries.clone()),
            BeginQuery { pool, query, stream } => {
                let start = pool.select(&renderer.counters(true), *stream as usize);
                self.queries.push(ActiveQuery { pool: pool.clone(), query: *query, stream: *stream as usize, start });
            }
            EndQuery(pool, query) => self.end_query(pool, *query),
            Timestamp(pool, query) => {
                renderer.flush();
                self.finish_query(pool, *query, &[timestamp()]);
            }
            // Every query that has been submitted before has finished, so there is nothing to wait for.
            CopyQueries { pool, queries, target, stride, flags } => {
                _ = pool.copy(queries.clone(), *target, *stride, *flags)
            }
            BeginCondition { predicate, inverted } => self.discarding = (predicate.read::<u32>(0) == 0) != *inverted,
            EndCondition => self.discarding = false,
            BeginFeedback(counters) => renderer.begin_feedback(counters.map(|counter| counter.read(0))),
            EndFeedback(counters) => {
                counters.iter().zip(renderer.end_feedback()).for_each(|(counter, offset)| counter.write(0, offset))
            }
            Execute(secondary) => self.run(secondary)?,
            BeginLabel(_) | EndLabel => {}
        }
        Ok(())
    }

    fn end_query(&mut self, pool: &Arc<QueryPool>, query: u32) {
        let Some(place) =
            self.queries.iter().position(|active| Arc::ptr_eq(&active.pool, pool) && active.query == query)
        else {
            return;
        };
        let active = self.queries.swap_remove(place);
        let end = pool.select(&self.renderer.counters(!self.queries.is_empty()), active.stream);
        let values: Vec<u64> = end.iter().zip(active.start).map(|(end, start)| end.wrapping_sub(start)).collect();
        self.finish_query(pool, query, &values);
    }

    /// Under multiview a query takes one place for each view, and the first has the whole result.
    fn finish_query(&self, pool: &QueryPool, query: u32, values: &[u64]) {
        pool.finish(query, values);
        (1..self.view_mask.count_ones()).for_each(|view| pool.finish(query + view, &[]));
        self.monitor.announce();
    }
}
