//! Mesh draws among the deferred work.
//!
//! Jobs cannot be cut before it is known what the task stage launches. So the task workgroups of consecutive draws wait
//! here until other work follows or there are enough of them. They then run side by side, and the mesh workgroups that
//! they launch are deferred like any draw, in order.

use super::{Pending, wait_for_geometry};
use crate::render::counters::Statistic;
use crate::render::draw::DrawCall;
use crate::render::framebuffer::{FlushDepth, Framebuffer};
use crate::render::geometry;
use crate::render::geometry::jobs::Weight;
use crate::render::grid::{Grid, MeshSegment};
use crate::render::items::{Item, Items};
use crate::resource::Bindings;
use crate::runtime::{Backlog, Engine};
use crate::schedule::Order;
use parking_lot::Mutex;
use std::ops::Range;

/// A draw has about this many runs of task workgroups, unless that makes them longer than `MAX_RUN`.
const RUNS: u32 = 64;
const MAX_RUN: u32 = 64;
/// The waiting workgroups run when they may leave this much: each its payload, and `LAUNCH_BYTES` besides.
const MAX_WAITING_BYTES: usize = 8 << 20;
const LAUNCH_BYTES: usize = 512;

/// Consecutive task workgroups, which one worker runs.
struct TaskRun {
    /// Its number in `WaitingTasks::draws`.
    draw: u32,
    grid: Grid,
    workgroups: Range<u32>,
    launched: Mutex<Vec<MeshSegment>>,
}

#[derive(Default)]
pub struct WaitingTasks {
    draws: Items,
    runs: Vec<TaskRun>,
    bytes: usize,
}

impl WaitingTasks {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    fn run(&self, engine: &Engine) {
        let tasks = self.draws.pipelines().filter_map(|pipeline| pipeline.front.task());
        let has_side_effects = tasks.into_iter().any(|task| task.key.0.shader().has_side_effects);
        let order = Order::of_shaders(has_side_effects).at_least_ascending();
        engine.run(self.runs.len(), order, |scratch: &mut geometry::Scratch, number| {
            let run = &self.runs[number];
            let Item::Draw(draw) = self.draws.get(run.draw) else { return };
            let mut bindings = Bindings::default();
            let call = &draw.call(&mut bindings);
            let Some(task) = call.pipeline.front.task() else { return };
            let launch = |workgroup| scratch.run_task(call, task, run.grid, workgroup);
            run.launched.lock().extend(run.workgroups.clone().filter_map(launch));
            engine.blame([&task.key.0.program]);
        });
    }
}

impl Pending {
    /// `grid` is of the first stage that the call's pipeline has.
    pub fn add_mesh_draw(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, call: &DrawCall, grid: Grid) {
        wait_for_geometry(backlog, call);
        let Some(task) = call.pipeline.front.task() else {
            self.run_tasks(backlog, framebuffer);
            return self.add_meshes(backlog, framebuffer, call, [MeshSegment::whole(grid, None)]);
        };
        let shader = task.key.0.shader();
        self.tally.open.count(Statistic::TaskInvocations, grid.total() as usize * shader.invocations() as usize);
        let length = (grid.total() / RUNS).clamp(1, MAX_RUN);
        for first in (0..grid.total()).step_by(length as usize) {
            let tasks = &mut self.tasks;
            if first == 0 || tasks.is_empty() {
                tasks.draws.add_draw(call, self.tally.present());
                tasks.draws.turn_full_page();
            }
            let workgroups = first..grid.total().min(first + length);
            tasks.bytes += workgroups.len() * (LAUNCH_BYTES + shader.payload_bytes as usize);
            tasks.runs.push(TaskRun { draw: tasks.draws.count() - 1, grid, workgroups, launched: Mutex::default() });
            if tasks.bytes >= MAX_WAITING_BYTES {
                self.run_tasks(backlog, framebuffer);
            }
        }
    }

    /// Runs the waiting task workgroups, and defers what they launch.
    #[inline]
    pub fn run_tasks(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer) {
        if !self.tasks.is_empty() {
            let tasks = std::mem::take(&mut self.tasks);
            self.launch(backlog, framebuffer, tasks);
        }
    }

    fn launch(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, tasks: WaitingTasks) {
        // Task shaders may write what earlier draws read.
        self.head_start.wait();
        tasks.run(&backlog.engine);
        let mut bindings = Bindings::default();
        for runs in tasks.runs.chunk_by(|a, b| a.draw == b.draw) {
            let Item::Draw(draw) = tasks.draws.get(runs[0].draw) else { continue };
            let launched = runs.iter().flat_map(|run| std::mem::take(&mut *run.launched.lock()));
            self.add_meshes(backlog, framebuffer, &draw.call(&mut bindings), launched);
        }
    }

    /// Cuts whole grids of mesh workgroups into jobs.
    fn add_meshes(
        &mut self,
        backlog: &mut Backlog,
        framebuffer: &mut Framebuffer,
        call: &DrawCall,
        grids: impl IntoIterator<Item = MeshSegment>,
    ) {
        let Some(stages) = call.pipeline.front.meshes() else { return };
        let weight = Weight::of_mesh_workgroup(stages);
        let mut has_work = false;
        for mut rest in grids {
            while !rest.workgroups.is_empty() && !backlog.engine.is_cancelled() {
                if self.jobs.open.wants_flush() {
                    self.push_draw(backlog, framebuffer, call);
                    self.run(backlog, framebuffer, FlushDepth::Draws);
                }
                let end = rest.workgroups.end.min(rest.workgroups.start + self.jobs.open.room(weight));
                let segment = MeshSegment { workgroups: rest.workgroups.start..end, ..rest.clone() };
                self.jobs.open.add_mesh_segment(self.items.count(), segment, weight);
                rest.workgroups.start = end;
                has_work = true;
            }
        }
        if has_work {
            self.push_draw(backlog, framebuffer, call);
        }
    }
}
