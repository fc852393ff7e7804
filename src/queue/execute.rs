//! Replays recorded commands.

mod generated;
mod queries;
mod rays;

use super::observer::Observer;
use super::watcher::{Verdict, Watcher};
use super::{Monitor, indirect};
use crate::object::Result;
use crate::object::command::{Command, Recording, lookahead};
use crate::ray::pipeline::RayPipeline;
use crate::render::Renderer;
use crate::resource::{MemoryAccess, huge_pages};
use crate::runtime::Backlog;
use crate::settings::SETTINGS;
use crate::transfer;
use queries::Queries;
use std::iter::once;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

pub struct Executor<'a> {
    monitor: &'a Monitor,
    /// The queue's number.
    queue: usize,
    renderer: Renderer,
    queries: Queries,
    ray_pipeline: Option<Arc<RayPipeline>>,
    /// Whether conditional rendering discards commands.
    discarding: bool,
    /// Present while the run is recorded.
    pub observer: Option<Observer>,
    /// Present under the sanitizer.
    watcher: Option<Box<Watcher>>,
    /// The recordings whose commands may be in the renderer's backlog. They are dropped after it.
    in_use: Vec<Arc<Recording>>,
}

impl Executor<'_> {
    pub fn new(monitor: &Monitor, queue: usize) -> Executor<'_> {
        let observer = crate::record::is_on().then(Observer::default);
        let watcher =
            crate::sanitizer::watches_commands().then(|| Box::new(Watcher::new(monitor.queues[queue].identity())));
        let is_watched = observer.is_some() || watcher.is_some() || SETTINGS.check;
        Executor {
            monitor,
            queue,
            renderer: Renderer::new(Backlog::new(monitor.engine.clone(), is_watched)),
            queries: Queries::default(),
            ray_pipeline: None,
            discarding: false,
            observer,
            watcher,
            in_use: Vec::new(),
        }
    }

    /// If another recording follows at once, this one's commands may still be running when that starts.
    pub fn run_primary(&mut self, recording: Arc<Recording>, is_followed: bool) -> Result {
        let started = Instant::now();
        self.in_use.push(recording.clone());
        self.run(&recording)?;
        self.renderer.flush();
        // The time limit is for each command buffer.
        if !is_followed || SETTINGS.timeout.is_some() {
            self.renderer.backlog.finish();
            self.in_use.clear();
        }
        self.queries.collect(&mut self.renderer, self.monitor);
        huge_pages::review(started.elapsed());
        self.monitor.check()?;
        self.monitor.check_running()
    }

    /// Does what nobody has to wait for.
    pub fn tidy(&mut self) {
        self.renderer.tidy();
        crate::runtime::write_disk_cache();
    }

    fn run(&mut self, recording: &Recording) -> Result {
        self.renderer.reset();
        self.ray_pipeline = None;
        let is_watched = self.observer.is_some() || self.watcher.is_some();
        for (index, command) in recording.commands.iter().enumerate() {
            lookahead::prepare_to_run(&recording.commands[index..]);
            if is_watched || !self.run_if_frequent(command) {
                self.step(command)?;
            }
        }
        Ok(())
    }

    /// Runs the command, and says so, if it is one of those that come in thousands while the workers wait. They need
    /// nothing that goes before or after a command, unless someone watches.
    #[inline(always)]
    fn run_if_frequent(&mut self, command: &Command) -> bool {
        let renderer = &mut self.renderer;
        match *command {
            Command::Change(ref change) => renderer.change(change),
            Command::BindSet(point, number, set) => renderer.bind_set(point, number as usize, set),
            Command::PushConstants(point, offset, values) => {
                values.read_bytes(renderer.push_constants_mut(point, offset as usize, values.len()))
            }
            Command::Draw(_) if self.discarding => {}
            Command::Draw(draw) => renderer.draw(once(draw)),
            _ => return false,
        }
        true
    }

    /// Runs one command, recorded or generated, with all that goes before and after each.
    #[inline(never)]
    fn step(&mut self, command: &Command) -> Result {
        self.monitor.check_running()?;
        if let Some(observer) = &mut self.observer {
            observer.before(command, || self.renderer.finish_draws());
        }
        self.execute(command)?;
        self.queries.collect(&mut self.renderer, self.monitor);
        Ok(())
    }

    fn execute(&mut self, command: &Command) -> Result {
        use Command::*;
        let renderer = &mut self.renderer;
        if let Some(watcher) = &mut self.watcher
            && watcher.before(command, renderer, self.discarding) == Verdict::Skip
        {
            return Ok(());
        }
        if !renderer.backlog.is_idle() {
            make_way(&mut renderer.backlog, command);
        }
        match command {
            Change(_) | BindSet(..) | PushConstants(..) | Draw(_) => _ = self.run_if_frequent(command),
            DrawIndirect { .. }
            | DrawByteCount { .. }
            | DrawMeshTasks(_)
            | DrawMeshTasksIndirect { .. }
            | Dispatch { .. }
            | DispatchIndirect(_)
            | Generated(_)
            | ClearAttachment { .. }
                if self.discarding => {}
            BindPipeline(pipeline) if pipeline.rays.is_some() => self.ray_pipeline = pipeline.rays.clone(),
            BindPipeline(pipeline) => {
                pipeline.stages().for_each(|(stage, program)| renderer.bind_program(stage, program));
                pipeline.changes.iter().for_each(|change| renderer.change(change));
            }
            BindProgram(stage, program) => renderer.bind_program(*stage, program.as_ref()),
            BeginPass(pass) => {
                self.queries.begin_pass(pass.view_mask);
                renderer.begin_pass(pass);
            }
            EndPass => {
                self.queries.end_pass();
                renderer.end_pass();
            }
            &ClearAttachment { aspect, value, ref rect } => {
                renderer.clear_attachment(
                    aspect,
                    value,
                    rect.rect,
                    rect.base_array_layer..rect.base_array_layer + rect.layer_count,
                );
            }
            &DrawIndirect { indexed, arguments, stride, max_count, ref count } => {
                let count = count.as_ref().map_or(max_count, |count| max_count.min(count.read(0)));
                let read = |index| indirect::draw(arguments, index as usize * stride as usize, indexed, index);
                renderer.draw((0..count).map(read));
            }
            &DrawByteCount { ref draw, counter, offset, stride } => {
                let count = counter.read::<u32>(0).saturating_sub(offset) / stride.max(1);
                renderer.draw(once(crate::render::Draw { count, ..**draw }));
            }
            &DrawMeshTasks(counts) => renderer.draw_mesh_tasks(once(counts)),
            &DrawMeshTasksIndirect { arguments, stride, max_count, ref count } => {
                let count = count.as_ref().map_or(max_count, |count| max_count.min(count.read(0)));
                renderer.draw_mesh_tasks((0..count).map(|index| arguments.read(index as usize * stride as usize)));
            }
            &Dispatch { base, count } => renderer.dispatch(base, count),
            DispatchIndirect(arguments) => renderer.dispatch([0; 3], arguments.read(0)),
            Ray(command) => self.run_ray_command(command),
            Generated(commands) => self.run_generated(commands)?,
            Transfer(operation) => {
                renderer.flush();
                transfer::submit(&mut renderer.backlog, operation);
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
                self.monitor.stall(self.queue, false, || event.load(Ordering::Acquire))?;
            }
            ResetQueries(pool, queries) => pool.reset(queries.clone()),
            BeginQuery { pool, query, stream } => self.queries.begin(renderer, pool, *query, *stream as usize),
            EndQuery(pool, query) => self.queries.end(renderer, pool, *query),
            Timestamp(pool, query) => self.queries.write_timestamp(renderer, pool, *query),
            // This is outside a pass, where every query that has ended has its result, so there is nothing to wait for.
            CopyQueries { pool, queries, target, stride, flags } => {
                _ = pool.copy(queries.clone(), **target, *stride, *flags)
            }
            BeginCondition { predicate, inverted } => self.discarding = (predicate.read::<u32>(0) == 0) != *inverted,
            EndCondition => self.discarding = false,
            BeginFeedback(counters) => renderer.begin_feedback(counters.map(|counter| counter.read(0))),
            EndFeedback(counters) => {
                counters.iter().zip(renderer.end_feedback()).for_each(|(counter, offset)| counter.write(0, offset))
            }
            Execute(secondary) => self.run(secondary)?,
            Note(_) | BeginLabel(_) | EndLabel => {}
        }
        Ok(())
    }
}

/// Waits for the deferred commands that stand in the way of what the queue itself does for a command. Draws, dispatches
/// and transfers see to the accesses of their own work.
fn make_way(backlog: &mut Backlog, command: &Command) {
    use Command::*;
    match *command {
        DrawIndirect { arguments, ref count, .. } | DrawMeshTasksIndirect { arguments, ref count, .. } => {
            backlog.wait_for_all(once(&arguments).chain(count.as_deref()).map(|&span| MemoryAccess::of(span, false)))
        }
        DrawByteCount { counter: read, .. } | DispatchIndirect(read) | BeginCondition { predicate: read, .. } => {
            backlog.wait_for(MemoryAccess::of(read, false))
        }
        CopyQueries { ref target, .. } => backlog.wait_for(MemoryAccess::of(**target, true)),
        // The host or another queue may be waiting for an event, or may be about to change what it guards.
        SetEvent(..) | WaitEvent(_) => backlog.finish(),
        Ray(_) | Generated(_) | CopyIndirect(..) | BeginFeedback(_) | EndFeedback(_) => backlog.finish(),
        BeginQuery { .. } | EndQuery(..) | Timestamp(..) => backlog.finish(),
        Draw(_) | DrawMeshTasks(_) | Dispatch { .. } | Transfer(_) | ClearAttachment { .. } => {}
        Change(_) | BindPipeline(_) | BindProgram(..) | BindSet(..) | PushConstants(..) | BeginPass(_) | EndPass => {}
        Barrier | ResetQueries(..) | EndCondition | Execute(_) | Note(_) | BeginLabel(_) | EndLabel => {}
    }
}
