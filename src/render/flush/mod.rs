//! Deferred draws and clears, and the flush that runs them.
//!
//! A flush is one or more *rounds*. In each, jobs fill bins until none is left or the bins are large enough, and then
//! the tiles work through those bins. Tiles hold texels as memory does, so where a round ends changes no result.

mod meshes;

use super::counters::{Statistic, Tally};
use super::draw::{Clear, DrawCall, Item};
use super::framebuffer::{FlushDepth, Framebuffer};
use super::geometry::bins::Bins;
use super::geometry::feedback::Feedback;
use super::geometry::jobs::{Jobs, Weight};
use super::geometry::topology::Segment;
use super::geometry::{self, assembly};
use super::tile::back::Tiles;
use super::tile::clears;
use super::tile::worklist::Worklist;
use crate::runtime::Engine;
use meshes::WaitingTasks;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A round starts no further job when its bins hold this much.
const ROUND_BYTES: usize = 48 << 20;
/// Bins keep their memory for the next round, unless together they have more than this.
const KEPT_BYTES: usize = 3 * ROUND_BYTES;

#[derive(Default)]
pub struct Pending {
    items: Vec<Item>,
    jobs: Jobs,
    /// They come after all the items.
    tasks: WaitingTasks,
    /// One for each job of a round.
    bins: Vec<Mutex<Bins>>,
    worklist: Worklist,
    pub tally: Tally,
    pub feedback: Option<Feedback>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.tasks.is_empty()
    }

    pub fn add_clear(&mut self, engine: &Engine, framebuffer: &mut Framebuffer, clear: Clear) {
        if clear.area.is_empty() || clear.layers.is_empty() {
            return;
        }
        self.run_tasks(engine, framebuffer);
        if self.jobs.wants_flush() {
            self.run(engine, framebuffer, FlushDepth::Draws);
        }
        let [columns, rows] = clear.area.tiles();
        self.jobs.add_clear(self.items.len() as u32, (columns.len() * rows.len() * clear.layers.len()) as u32);
        self.items.push(Item::Clear(clear));
    }

    pub fn add_draw(&mut self, engine: &Engine, framebuffer: &mut Framebuffer, call: DrawCall) {
        let Some(stages) = call.pipeline.front.vertices() else { return };
        self.run_tasks(engine, framebuffer);
        let topology = stages.topology;
        let draw = call.draw;
        let mut strips = assembly::strips(&call);
        let vertices: usize = strips.iter().map(|strip| strip.len()).sum();
        self.tally.open.count(Statistic::Vertices, vertices * draw.instances as usize);
        strips.retain(|strip| topology.primitives(strip.len() as u32) != 0);
        if strips.is_empty() {
            return;
        }
        let weight = Weight::of_primitive(stages, &draw);
        // The stipple counter runs along a whole strip.
        let keeps_strips_whole = topology.is_line_strip() && call.pipeline.pixel_key().stipples;
        for instance in (0..draw.instances).take_while(|_| !engine.is_cancelled()) {
            let instance = instance.wrapping_add(draw.first_instance);
            let mut first_id = 0;
            for strip in &strips {
                let count = topology.primitives(strip.len() as u32);
                let mut done = 0;
                while done < count {
                    if self.jobs.wants_flush() {
                        self.push_draw(call.clone());
                        self.run(engine, framebuffer, FlushDepth::Draws);
                    }
                    let room = if keeps_strips_whole { count } else { self.jobs.room(weight) };
                    let end = count.min(done.saturating_add(room));
                    let segment = Segment { instance, strip: strip.clone(), primitives: done..end, first_id };
                    self.jobs.add_segment(self.items.len() as u32, segment, weight);
                    done = end;
                }
                first_id += count;
            }
        }
        self.push_draw(call);
    }

    fn push_draw(&mut self, call: DrawCall) {
        self.items.push(Item::Draw(DrawCall { section: self.tally.present(), ..call }));
    }

    fn draws(&self) -> impl Iterator<Item = &DrawCall> {
        self.items.iter().filter_map(|item| if let Item::Draw(call) = item { Some(call) } else { None })
    }

    pub fn run(&mut self, engine: &Engine, framebuffer: &mut Framebuffer, depth: FlushDepth) {
        self.run_tasks(engine, framebuffer);
        let is_due_without_items = match depth {
            FlushDepth::Draws => false,
            FlushDepth::Memory => !framebuffer.uncleared.is_empty(),
            FlushDepth::End => true,
        };
        if self.is_empty() && !is_due_without_items {
            return;
        }
        if clears::suffice(framebuffer, &self.items, depth) {
            clears::run(engine, framebuffer, &self.items, depth);
        } else {
            self.run_rounds(engine, framebuffer, depth);
        }
        self.items.clear();
        self.jobs.clear();
        self.tally.settle();
    }

    fn run_rounds(&mut self, engine: &Engine, framebuffer: &mut Framebuffer, depth: FlushDepth) {
        self.jobs.close();
        self.compile_front(engine);
        let has_side_effects =
            self.draws().any(|call| call.pipeline.shaders().any(|shader| shader.shader().has_side_effects));
        let mut done = 0;
        loop {
            if self.bins.len() < self.jobs.count() - done {
                self.bins.resize_with(self.jobs.count() - done, Default::default);
            }
            let filled = self.fill_bins(engine, framebuffer, done, has_side_effects);
            if engine.is_cancelled() {
                break;
            }
            done += filled;
            let is_last = done == self.jobs.count();
            let own_depth = if is_last { depth } else { FlushDepth::Draws };
            self.empty_bins(engine, framebuffer, filled, own_depth, has_side_effects);
            self.trim_bins();
            if is_last {
                break;
            }
        }
        if depth != FlushDepth::Draws {
            framebuffer.uncleared = Vec::new();
        }
    }

    /// Finds the first routines of several pipelines side by side. Jobs would meet them one after another.
    fn compile_front(&self, engine: &Engine) {
        let mut fronts: Vec<_> =
            self.draws().map(|call| &call.pipeline.front).filter(|front| !front.is_ready()).collect();
        fronts.dedup_by_key(|front| std::ptr::from_ref(*front));
        engine.pool.parallel(fronts.len(), |number| fronts[number].prepare(&engine.routines));
    }

    /// The first half of a round. Runs consecutive jobs from `first_job` on, and tells how many.
    fn fill_bins(&self, engine: &Engine, framebuffer: &Framebuffer, first_job: usize, has_side_effects: bool) -> usize {
        let started = AtomicUsize::new(0);
        let bytes = AtomicUsize::new(0);
        engine.run(self.jobs.count() - first_job, has_side_effects, |scratch, _| {
            if bytes.load(Relaxed) < ROUND_BYTES {
                // The job is chosen after the test, so those that run leave no gap.
                let number = started.fetch_add(1, Relaxed);
                let bins = &mut *self.bins[number].lock();
                self.run_job(engine, scratch, framebuffer, first_job + number, bins);
                bytes.fetch_add(bins.used_bytes(), Relaxed);
            }
        });
        started.into_inner()
    }

    fn run_job(
        &self,
        engine: &Engine,
        scratch: &mut geometry::Scratch,
        framebuffer: &Framebuffer,
        job: usize,
        bins: &mut Bins,
    ) {
        bins.reset();
        for (item, work) in self.jobs.batches(job) {
            bins.item = item;
            match &self.items[item as usize] {
                Item::Clear(clear) => bins.add_clear(framebuffer, clear),
                Item::Draw(call) => {
                    bins.enter_section(call.section);
                    scratch.run(call, work, framebuffer, bins);
                    engine.blame(call.pipeline.front.shaders().map(|shader| &shader.program));
                }
            }
        }
    }

    /// The second half of a round, for the first `count` bins.
    fn empty_bins(
        &mut self,
        engine: &Engine,
        framebuffer: &mut Framebuffer,
        count: usize,
        depth: FlushDepth,
        has_side_effects: bool,
    ) {
        if depth != FlushDepth::End {
            framebuffer.keep_implicit_samples();
        }
        let bins: Vec<&Bins> = self.bins[..count].iter_mut().map(|bins| &*bins.get_mut()).collect();
        for bins in &bins {
            bins.add_counts_to(&mut self.tally);
            if let Some(feedback) = &mut self.feedback {
                feedback.write(bins, &self.items, &mut self.tally);
            }
        }
        let tiles =
            Tiles { engine, framebuffer, items: &self.items, bins: &bins, depth, tally: Mutex::new(&mut self.tally) };
        tiles.run(&mut self.worklist, has_side_effects);
        if depth == FlushDepth::Draws && !framebuffer.uncleared.is_empty() {
            for number in 0..self.worklist.count() {
                framebuffer.uncleared[self.worklist.get(number).0 as usize] = false;
            }
        }
    }

    /// Each bin grows to the largest job that it has met. Without this, all of them would in the end.
    fn trim_bins(&mut self) {
        // A small flush must not pay for the many bins of an earlier one.
        if self.jobs.count() < 2 {
            return;
        }
        let mut kept = 0;
        let first_too_many = self.bins.iter_mut().position(|bins| {
            kept += bins.get_mut().reserved_bytes();
            kept > KEPT_BYTES
        });
        self.bins.truncate(first_too_many.unwrap_or(usize::MAX));
    }
}
