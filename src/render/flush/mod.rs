//! Deferred draws and clears, and the flush that runs them.
//!
//! A flush is one or more *rounds*. In each, jobs fill bins until none is left or the bins are large enough, and then
//! the tiles work through those bins. Tiles hold texels as memory does, so where a round ends changes no result.
//!
//! The first half of a round runs beside whatever the backlog holds, so each draw waits for its accesses as it is added.

mod accesses;
mod binning;
mod last_round;
mod meshes;

use super::counters::{Statistic, Tally};
use super::draw::{Clear, DrawCall};
use super::framebuffer::{FlushDepth, Framebuffer};
use super::geometry::assembly;
use super::geometry::bins::Bins;
use super::geometry::feedback::Feedback;
use super::geometry::jobs::{Jobs, Weight};
use super::geometry::topology::Segment;
use super::items::Items;
use super::pages::Pages;
use super::pipeline::Pipeline;
use super::tile::back::{TileJobs, Tiles};
use super::tile::clears;
use crate::runtime::{Backlog, Engine};
use crate::stats::STATS;
use binning::{HeadStart, ROUND_BYTES};
use last_round::LastRound;
use meshes::WaitingTasks;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Bins keep their memory for the next round, unless together they have more than this.
const KEPT_BYTES: usize = 3 * ROUND_BYTES;

/// What holds for any of the waiting draws.
#[derive(Default)]
struct Traits {
    has_side_effects: bool,
    /// Samples and invocations, for a query.
    counts: bool,
    /// Whether the routine that its jobs start with has yet to be found.
    lacks_code: bool,
}

pub struct Pending {
    items: Items,
    /// Empty, with the memory of a deferred round that has ended.
    spare_items: Items,
    traits: Traits,
    /// Each page goes with one of the items.
    jobs: Pages<Jobs>,
    head_start: HeadStart,
    /// They come after all the items.
    tasks: WaitingTasks,
    /// One for each job of a round.
    bins: Vec<Bins>,
    tile_jobs: TileJobs,
    /// The rounds that have gone to the backlog, in their order.
    deferred: VecDeque<Arc<LastRound>>,
    pub tally: Tally,
    pub feedback: Option<Feedback>,
    /// The next flush adds them to the process's totals, since an atomic addition takes longer than queueing a draw.
    pub unreported_draws: u64,
}

#[inline]
fn wait_for_geometry(backlog: &mut Backlog, call: &DrawCall) {
    if !backlog.is_idle() {
        accesses::of_geometry(call, &mut |access| backlog.wait_for(access));
    }
}

impl Pending {
    pub fn new(backlog: &Backlog) -> Pending {
        Pending {
            items: Items::default(),
            spare_items: Items::default(),
            traits: Traits::default(),
            jobs: Pages::default(),
            head_start: HeadStart::new(backlog.sibling()),
            tasks: WaitingTasks::default(),
            bins: Vec::new(),
            tile_jobs: TileJobs::default(),
            deferred: VecDeque::new(),
            tally: Tally::default(),
            feedback: None,
            unreported_draws: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.tasks.is_empty()
    }

    pub fn add_clear(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, clear: Clear) {
        if clear.area.is_empty() || clear.layers.is_empty() {
            return;
        }
        self.run_tasks(backlog, framebuffer);
        if self.jobs.open.wants_flush() {
            self.run(backlog, framebuffer, FlushDepth::Draws);
        }
        let [columns, rows] = clear.area.tiles();
        self.jobs.open.add_clear(self.items.count(), (columns.len() * rows.len() * clear.layers.len()) as u32);
        self.items.add_clear(clear);
        self.turn_full_page(backlog, &framebuffer.canvas);
    }

    pub fn add_draw(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, call: &DrawCall) {
        let Some(stages) = call.pipeline.front.vertices() else { return };
        self.run_tasks(backlog, framebuffer);
        wait_for_geometry(backlog, call);
        let topology = stages.topology;
        let draw = call.draw;
        let has_primitives = |strip: &Range<u32>| topology.has_primitives(strip.len() as u32);
        let mut count_vertices =
            |vertices: usize| self.tally.open.count(Statistic::Vertices, vertices * draw.instances as usize);
        let whole = 0..draw.count;
        let mut restarted;
        let strips = if let Some(restart) = call.restart {
            restarted = assembly::strips(call, restart, &backlog.engine.pool);
            count_vertices(restarted.iter().map(|strip| strip.len()).sum());
            restarted.retain(|strip| has_primitives(strip));
            &restarted[..]
        } else {
            count_vertices(whole.len());
            std::slice::from_ref(&whole)
        };
        if !strips.iter().any(has_primitives) {
            return;
        }
        let weight = Weight::of_primitive(stages, &draw);
        // The stipple counter runs along a whole strip.
        let keeps_strips_whole = topology.is_line_strip() && call.pipeline.pixel_key().stipples;
        for instance in 0..draw.instances {
            if backlog.engine.is_cancelled() {
                break;
            }
            let instance = instance.wrapping_add(draw.first_instance);
            let mut first_id = 0;
            for strip in strips {
                let count = topology.primitives(strip.len() as u32);
                let mut done = 0;
                while done < count {
                    if self.jobs.open.wants_flush() {
                        self.push_draw(backlog, framebuffer, call);
                        self.run(backlog, framebuffer, FlushDepth::Draws);
                    }
                    let room = if keeps_strips_whole { count } else { self.jobs.open.room(weight) };
                    let end = count.min(done.saturating_add(room));
                    let segment = Segment { instance, strip: strip.clone(), primitives: done..end, first_id };
                    self.jobs.open.add_segment(self.items.count(), segment, weight);
                    done = end;
                }
                first_id += count;
            }
        }
        self.push_draw(backlog, framebuffer, call);
    }

    #[inline(always)]
    fn push_draw(&mut self, backlog: &mut Backlog, framebuffer: &Framebuffer, call: &DrawCall) {
        if self.items.add_draw(call, self.tally.present()) {
            let pipeline = &call.pipeline;
            self.traits.has_side_effects |= pipeline.has_side_effects;
            self.traits.counts |= pipeline.pixel_key().counts;
            self.traits.lacks_code |= !pipeline.front.is_ready();
        }
        self.turn_full_page(backlog, &framebuffer.canvas);
    }

    pub fn run(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, depth: FlushDepth) {
        if self.unreported_draws != 0 {
            STATS.draws.fetch_add(std::mem::take(&mut self.unreported_draws), Relaxed);
        }
        self.run_tasks(backlog, framebuffer);
        let is_due_without_items = match depth {
            FlushDepth::Draws => false,
            FlushDepth::Memory => !framebuffer.uncleared.is_empty(),
            FlushDepth::End => true,
        };
        if self.is_empty() && !is_due_without_items {
            return;
        }
        if clears::suffice(framebuffer, &self.items, depth) {
            self.head_start.end(&mut self.bins);
            self.wait_for_tiles(backlog, framebuffer, depth);
            clears::run(&backlog.engine, framebuffer, &self.items, depth);
        } else if let Some(pipeline) = self.pipeline_without_coverage(&backlog.engine) {
            // It takes as long to compile as a simple draw's other routines together, and is needed last.
            let engine = backlog.engine.clone();
            let compile = || _ = pipeline.coverage.executable(&engine.routines);
            engine.pool.beside(compile, || self.run_rounds(backlog, framebuffer, depth));
        } else {
            self.run_rounds(backlog, framebuffer, depth);
        }
        self.items.clear();
        self.traits = Traits::default();
        self.jobs.clear();
        self.tally.settle();
    }

    fn wait_for_tiles(&self, backlog: &mut Backlog, framebuffer: &Framebuffer, depth: FlushDepth) {
        if !backlog.is_idle() {
            let has_side_effects = self.traits.has_side_effects;
            accesses::of_tiles(framebuffer, &self.items, depth, has_side_effects, &mut |access| {
                backlog.wait_for(access)
            });
        }
    }

    fn run_rounds(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, depth: FlushDepth) {
        self.jobs.open.close();
        if self.traits.lacks_code {
            self.compile_front(&backlog.engine);
        }
        self.limit_deferred_bins(backlog);
        let mut filled_early = self.head_start.end(&mut self.bins);
        let mut done = 0;
        loop {
            let filled = self.fill_bins(&backlog.engine, &framebuffer.canvas, done, std::mem::take(&mut filled_early));
            if backlog.engine.is_cancelled() {
                break;
            }
            done += filled;
            let is_last = done == self.job_count();
            self.empty_bins(backlog, framebuffer, filled, if is_last { depth } else { FlushDepth::Draws });
            self.trim_bins();
            if is_last {
                break;
            }
        }
        if depth != FlushDepth::Draws {
            framebuffer.uncleared = Vec::new();
        }
    }

    fn new_pipelines(&self) -> impl Iterator<Item = &Arc<Pipeline>> {
        self.traits
            .lacks_code
            .then(|| self.items.pipelines())
            .into_iter()
            .flatten()
            .filter(|pipeline| !pipeline.front.is_ready())
    }

    /// The first new pipeline that rasterizes, if its coverage routine is new too.
    fn pipeline_without_coverage(&self, engine: &Engine) -> Option<Arc<Pipeline>> {
        let first = self.new_pipelines().find(|pipeline| !pipeline.rasterization.discards)?;
        (!engine.routines.has(&first.coverage.key)).then(|| first.clone())
    }

    /// Finds the first routines of several pipelines side by side. Jobs would meet them one after another.
    fn compile_front(&self, engine: &Engine) {
        let mut pipelines: Vec<_> = self.new_pipelines().collect();
        pipelines.dedup_by_key(|pipeline| Arc::as_ptr(pipeline));
        engine.pool.parallel(pipelines.len(), |number| pipelines[number].front.prepare(&engine.routines));
    }

    /// The second half of a round, for the first `count` bins.
    fn empty_bins(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, count: usize, depth: FlushDepth) {
        if depth != FlushDepth::End {
            framebuffer.keep_implicit_samples();
        }
        for bins in &self.bins[..count] {
            bins.add_counts_to(&mut self.tally);
            if let Some(feedback) = &mut self.feedback {
                feedback.write(bins, &self.items, &mut self.tally);
            }
        }
        let (items, bins) = (&self.items, &self.bins[..count]);
        Tiles { engine: &backlog.engine, framebuffer, items, bins, depth, tally: None }.prepare(&mut self.tile_jobs);
        if self.can_defer_tiles(backlog, depth) {
            return self.defer_tiles(backlog, framebuffer, count);
        }
        self.wait_for_tiles(backlog, framebuffer, depth);
        let (engine, jobs) = (&*backlog.engine, &self.tile_jobs);
        let tiles = Tiles { engine, framebuffer, items, bins, depth, tally: Some(Mutex::new(&mut self.tally)) };
        engine.pool.share(jobs.numbers(self.traits.has_side_effects), &|numbers| tiles.serve(jobs, numbers));
        if depth == FlushDepth::Draws && !framebuffer.uncleared.is_empty() {
            for number in 0..jobs.worklist.count() {
                framebuffer.uncleared[jobs.worklist.get(number).0 as usize] = false;
            }
        }
    }

    /// Each bin grows to the largest job that it has met. Without this, all of them would in the end.
    fn trim_bins(&mut self) {
        // A small flush must not pay for the many bins of an earlier one.
        if self.job_count() < 2 {
            return;
        }
        let mut kept = 0;
        let first_too_many = self.bins.iter().position(|bins| {
            kept += bins.reserved_bytes();
            kept > KEPT_BYTES
        });
        self.bins.truncate(first_too_many.unwrap_or(usize::MAX));
    }
}
