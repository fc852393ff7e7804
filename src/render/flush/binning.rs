//! The first half of a round, in which jobs fill bins.
//!
//! Queueing a small draw takes half as long as binning it, and only the queue can do that. So the workers get a *head
//! start*: they run the jobs of each full page of items while the queue fills the next.

use super::Pending;
use crate::render::canvas::Canvas;
use crate::render::geometry::Scratch;
use crate::render::geometry::bins::Bins;
use crate::render::geometry::jobs::Jobs;
use crate::render::items::{Item, ItemPage};
use crate::resource::Bindings;
use crate::runtime::{Backlog, Engine};
use crate::schedule::{Footprint, Numbers, Order};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A round starts no further job when its bins hold this much.
pub const ROUND_BYTES: usize = 48 << 20;

#[derive(Clone, Copy)]
struct Job<'a> {
    items: &'a ItemPage,
    jobs: &'a Jobs,
    /// Among `jobs`.
    number: usize,
}

impl Job<'_> {
    fn run(self, engine: &Engine, scratch: &mut Scratch, canvas: &Canvas, bins: &mut Bins) {
        bins.reset();
        let mut bindings = Bindings::default();
        for (item, work) in self.jobs.batches(self.number) {
            bins.item = item;
            match self.items.get(item) {
                Item::Clear(clear) => bins.add_clear(canvas, clear),
                Item::Draw(draw) => {
                    let call = &draw.call(&mut bindings);
                    bins.enter_section(draw.section());
                    scratch.run(call, work, canvas, bins);
                    engine.blame(call.pipeline.front.shaders().map(|shader| &shader.program));
                }
            }
        }
    }
}

struct EarlyBins {
    bins: Bins,
    is_filled: bool,
}

pub struct HeadStart {
    /// Not the queue's, which each draw would then have to look at. The queue has waited for all that these jobs read,
    /// and waits for them before anything can write it.
    backlog: Backlog,
    /// For each job of the first pages.
    pages: Vec<Arc<[Mutex<EarlyBins>]>>,
    /// That those bins hold.
    bytes: Arc<AtomicUsize>,
}

impl HeadStart {
    pub fn new(backlog: Backlog) -> HeadStart {
        HeadStart { backlog, pages: Vec::new(), bytes: Arc::default() }
    }

    pub fn wait(&mut self) {
        self.backlog.finish();
    }

    /// The jobs take the first of the `spare` bins.
    fn add(&mut self, items: Arc<ItemPage>, jobs: Arc<Jobs>, canvas: Canvas, spare: &mut Vec<Bins>) {
        spare.resize_with(spare.len().max(jobs.count()), Bins::default);
        let unfilled = |bins| Mutex::new(EarlyBins { bins, is_filled: false });
        let page: Arc<[_]> = spare.drain(..jobs.count()).map(unfilled).collect();
        self.pages.push(page.clone());
        let bytes = self.bytes.clone();
        let numbers = Numbers::below(jobs.count(), Order::Ascending);
        self.backlog.defer(Footprint::default(), numbers, move |engine, numbers| {
            engine.serve(numbers, |scratch, number| {
                if bytes.load(Relaxed) < ROUND_BYTES {
                    let early = &mut *page[number].lock();
                    Job { items: &items, jobs: &jobs, number }.run(engine, scratch, &canvas, &mut early.bins);
                    early.is_filled = true;
                    bytes.fetch_add(early.bins.used_bytes(), Relaxed);
                }
            });
        });
    }

    /// Puts its bins before the others, and tells how many of the first are filled.
    pub fn end(&mut self, all_bins: &mut Vec<Bins>) -> usize {
        if self.pages.is_empty() {
            return 0;
        }
        self.wait();
        let early = || self.pages.iter().flat_map(|page| page.iter().map(Mutex::lock));
        let filled = early().take_while(|early| early.is_filled).count();
        all_bins.splice(..0, early().map(|mut early| std::mem::take(&mut early.bins)));
        self.pages.clear();
        self.bytes.store(0, Relaxed);
        filled
    }
}

impl Pending {
    pub(super) fn job_count(&self) -> usize {
        self.jobs.iter().map(Jobs::count).sum()
    }

    /// To be called after each item that is added.
    #[inline(always)]
    pub(super) fn turn_full_page(&mut self, backlog: &mut Backlog, canvas: &Canvas) {
        if let Some(items) = self.items.turn_full_page() {
            self.follow_page(backlog, canvas, items);
        }
    }

    /// Ends the jobs of a page that has been turned, and gives them a head start if nothing can tell.
    #[cold]
    fn follow_page(&mut self, backlog: &mut Backlog, canvas: &Canvas, items: Arc<ItemPage>) {
        let have_all_started = self.head_start.pages.len() == self.jobs.full_count();
        self.jobs.open.close();
        let jobs = self.jobs.turn();
        self.jobs.open.follow(&jobs);
        // A job may run twice, if one before it has found the bins too full.
        if have_all_started && backlog.can_defer() && !self.traits.has_side_effects && !self.traits.lacks_code {
            self.limit_deferred_bins(backlog);
            self.head_start.add(items, jobs, *canvas, &mut self.bins);
        }
    }

    /// Runs consecutive jobs from `first_job` on, of which `filled` have their bins already. Tells how many have then.
    pub(super) fn fill_bins(&mut self, engine: &Engine, canvas: &Canvas, first_job: usize, filled: usize) -> usize {
        let count = self.job_count() - first_job;
        self.bins.resize_with(self.bins.len().max(count), Bins::default);
        let bytes = AtomicUsize::new(self.bins[..filled].iter().map(Bins::used_bytes).sum());
        let pages = self.items.pages().zip(self.jobs.iter());
        let jobs = pages.flat_map(|(items, jobs)| (0..jobs.count()).map(move |number| Job { items, jobs, number }));
        let left = Mutex::new(jobs.skip(first_job + filled).zip(&mut self.bins[filled..]));
        let order = Order::of_shaders(self.traits.has_side_effects).at_least_ascending();
        engine.run(count - filled, order, |scratch, _| {
            if bytes.load(Relaxed) >= ROUND_BYTES {
                return;
            }
            // The job is chosen after the test, so those that run leave no gap.
            let Some((job, bins)) = left.lock().next() else { return };
            job.run(engine, scratch, canvas, bins);
            bytes.fetch_add(bins.used_bytes(), Relaxed);
        });
        count - left.into_inner().count()
    }
}
