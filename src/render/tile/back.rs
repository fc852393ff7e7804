//! The second half of a round: each tile goes through its runs, between loading and storing its attachments.

use super::Scratch;
use super::buffer::Tile;
use super::clears;
use super::routines::{DrawRoutines, Purpose, Workspace};
use super::shading::Shading;
use super::traffic::{Planner, Traffic};
use super::worklist::{Entry, Worklist, count_triangles};
use crate::abi::pixel::PixelCounts;
use crate::render::counters::{Statistic, Tally};
use crate::render::draw::DrawCall;
use crate::render::framebuffer::{FlushDepth, Framebuffer};
use crate::render::geometry::bins::Bins;
use crate::render::items::{Item, Items};
use crate::resource::Bindings;
use crate::runtime::Engine;
use crate::schedule::{Numbers, Order};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ops::Range;

/// A round with no more tiles and pixels than these is over before a worker would have woken.
const TINY_TILES: usize = 4;
const TINY_PIXELS: u32 = 1024;

/// The items must have been made for `framebuffer`, and `bins` of the items.
pub struct Tiles<'a> {
    pub engine: &'a Engine,
    pub framebuffer: &'a Framebuffer,
    pub items: &'a Items,
    pub bins: &'a [Bins],
    pub depth: FlushDepth,
    /// It may be absent if no draw counts.
    pub tally: Option<Mutex<&'a mut Tally>>,
}

enum TileJob {
    /// Places in the worklist.
    Draw(Range<usize>),
    /// Neighbouring tiles that are only cleared.
    Clear(Range<u32>),
}

/// How a round's tiles are cut into jobs.
#[derive(Default)]
pub struct TileJobs {
    pub worklist: Worklist,
    /// In the order of their tiles, so that a thread's share is one part of the framebuffer.
    jobs: Vec<TileJob>,
    is_tiny: bool,
}

impl TileJobs {
    pub fn numbers(&self, has_side_effects: bool) -> Numbers {
        Numbers::below(self.jobs.len(), Order::of_shaders(has_side_effects))
    }

    pub fn is_tiny(&self) -> bool {
        self.is_tiny
    }
}

/// What the pixel routines counted for one draw in one tile.
struct Counted {
    section: u32,
    samples: u64,
    invocations: u64,
}

impl Counted {
    fn take(counts: &mut PixelCounts, section: u32) -> Counted {
        let PixelCounts { samples, invocations } = std::mem::take(counts);
        let sum = |lanes: &[u32]| lanes.iter().copied().map(u64::from).sum();
        Counted { section, samples: sum(&samples), invocations: sum(&invocations) }
    }
}

fn is_tiny_list(planner: &Planner, worklist: &Worklist) -> bool {
    let pixels = |place: usize| {
        let (tile, entries) = worklist.get(place);
        planner.traffic(tile, entries).area.pixels()
    };
    worklist.count() <= TINY_TILES && (0..worklist.count()).map(pixels).sum::<u32>() <= TINY_PIXELS
}

impl Tiles<'_> {
    fn planner(&self) -> Planner<'_> {
        Planner::new(self.framebuffer, self.items, self.bins, self.depth)
    }

    /// Does all that comes before the jobs. It touches none of the application's memory.
    pub fn prepare(&self, TileJobs { worklist, jobs, is_tiny }: &mut TileJobs) {
        let planner = self.planner();
        worklist.fill(self.bins, self.framebuffer.canvas.tile_count(), planner.due_tiles());
        let strips = planner.strips_to_clear(worklist);
        let has_tiny_list = is_tiny_list(&planner, worklist);
        *is_tiny = has_tiny_list && strips.is_empty();

        let at_once = if has_tiny_list { TINY_TILES } else { 1 };
        let places = |first: usize| first..worklist.count().min(first + at_once);
        jobs.clear();
        jobs.extend((0..worklist.count()).step_by(at_once).map(places).map(TileJob::Draw));
        jobs.extend(strips.into_iter().map(TileJob::Clear));
        jobs.sort_by_key(|job| match job {
            TileJob::Draw(places) => worklist.get(places.start).0,
            TileJob::Clear(tiles) => tiles.start,
        });
        self.compile();
    }

    /// Runs the jobs whose numbers this thread can take.
    pub fn serve(&self, TileJobs { worklist, jobs, .. }: &TileJobs, numbers: &Numbers) {
        let planner = self.planner();
        self.engine.serve(numbers, |scratch: &mut Scratch, number| match &jobs[number] {
            TileJob::Clear(tiles) => clears::strip(self.framebuffer, tiles.clone(), self.depth),
            TileJob::Draw(places) => {
                for (tile, entries) in places.clone().map(|place| worklist.get(place)) {
                    let traffic = planner.traffic(tile, entries);
                    self.load(&mut scratch.tile, tile, &traffic);
                    self.draw(scratch, entries);
                    self.store(scratch, &traffic);
                }
            }
        });
    }

    /// Compiles the pixel routines that the round is known to need side by side, so that no tile waits for them in turn.
    fn compile(&self) {
        let mut routines = Vec::new();
        for wanted in self.bins.iter().flat_map(|bins| &bins.wanted) {
            let Item::Draw(draw) = self.items.get(wanted.item) else { continue };
            routines.extend(draw.pipeline.forms_wanted(wanted.sizes));
        }
        routines.sort_by_key(|routine| std::ptr::from_ref(*routine));
        routines.dedup_by_key(|routine| std::ptr::from_ref(*routine));
        self.engine.pool.parallel(routines.len(), |number| _ = routines[number].executable(&self.engine.routines));
    }

    fn load(&self, tile: &mut Tile, number: u32, traffic: &Traffic) {
        let (origin, layer) = self.framebuffer.canvas.tile_place(number);
        tile.begin(self.framebuffer.plane_count, origin, layer, traffic.area);
        tile.is_in_last_layer = layer == self.framebuffer.canvas.last_layer();
        let rates = self.framebuffer.shading_rate.as_ref().map(|attachment| attachment.rates_of_tile(origin, layer));
        tile.rates = rates.unwrap_or_default();
        for attachment in self.framebuffer.slots_of(traffic.started) {
            let samples = attachment.surface.samples;
            match (attachment.clear, &attachment.resolve) {
                (None, Some((single_sampled, _))) => tile.load_into_all(attachment.planes, samples, single_sampled),
                (texel, _) => {
                    tile.clear(attachment.planes, samples, texel.unwrap_or_default(), self.framebuffer.canvas.area)
                }
            }
        }
        for attachment in self.framebuffer.slots_of(traffic.loaded) {
            tile.load(attachment.planes, &attachment.surface);
        }
        for attachment in self.framebuffer.slots_of(traffic.sparse) {
            tile.find_holes(attachment.planes, &attachment.surface);
        }
    }

    fn store(&self, scratch: &mut Scratch, traffic: &Traffic) {
        let tile = &mut scratch.tile;
        tile.streams = traffic.streams;
        for attachment in self.framebuffer.slots_of(traffic.stored) {
            tile.store(attachment.planes, &attachment.surface);
        }
        if traffic.resolved != 0 {
            tile.clear_holes();
        }
        for attachment in self.framebuffer.slots_of(traffic.resolved) {
            let Some((surface, routine)) = &attachment.resolve else { continue };
            if let Some(routine) = routine {
                // SAFETY: `load` gave the tile all the attachment's planes.
                unsafe { scratch.worker.run(routine, &tile.address(attachment.planes.first), &mut scratch.frame) };
            }
            tile.store(attachment.planes, surface);
        }
    }

    /// Takes the loaded tile through its runs.
    fn draw(&self, scratch: &mut Scratch, entries: &[Entry]) {
        // A tile that panicked may have left calls behind.
        scratch.postponed.clear();
        scratch.farthest.forget();
        let mut triangles_left = count_triangles(entries);
        let mut counted = SmallVec::<[Counted; 8]>::new();
        let mut bindings = Bindings::default();
        for entries in entries.chunk_by(|a, b| a.part() == b.part()) {
            match self.items.get(entries[0].run.item) {
                Item::Clear(clear) => {
                    self.shade_postponed(scratch, &mut bindings);
                    scratch.farthest.forget();
                    for attachment in self.framebuffer.slots_of(1 << clear.slot) {
                        scratch.tile.clear(attachment.planes, attachment.surface.samples, clear.words, clear.area);
                    }
                }
                Item::Draw(draw) => {
                    if !scratch.postponed.has_room_for(draw.pipeline) {
                        self.shade_postponed(scratch, &mut bindings);
                    }
                    let call = &draw.call(&mut bindings);
                    self.draw_part(scratch, call, entries, triangles_left);
                    triangles_left -= count_triangles(entries);
                    // A draw that counts is never postponed, so its counts are complete.
                    if call.pipeline.pixel_key().counts {
                        counted.push(Counted::take(&mut scratch.counts, draw.section()));
                    }
                }
            }
        }
        self.shade_postponed(scratch, &mut bindings);
        self.add_to_tally(&counted);
    }

    /// `entries` are all of one job and of `call`. `triangles_left` counts from their first to the tile's last.
    fn draw_part(&self, scratch: &mut Scratch, call: &DrawCall, entries: &[Entry], triangles_left: usize) {
        let Scratch { tile, rasterizer, waiting, postponed, farthest, counts, worker, frame } = scratch;
        let part = entries[0].part();
        let bins = &self.bins[part.job as usize];
        let workspace = Workspace { worker, frame, tile, counts };
        // SAFETY: `load` gave the tile the framebuffer's planes, and a run has only triangles of its own item.
        let routines = unsafe { DrawRoutines::new(workspace, call, bins) };
        let is_postponed = postponed.begin(part, call.pipeline, triangles_left);
        let shading = Shading::new(routines, waiting, is_postponed.then_some(postponed), farthest);
        let runs = entries.iter().map(|entry| entry.run.triangles());
        rasterizer.draw(shading, bins, call.pipeline.coverage.key.tests(), runs);
        self.blame(call);
    }

    fn shade_postponed(&self, scratch: &mut Scratch, bindings: &mut Bindings) {
        let Scratch { tile, postponed, counts, worker, frame, .. } = scratch;
        postponed.drain(|part, pixels| {
            let Item::Draw(draw) = self.items.get(part.item) else { return };
            let call = &draw.call(bindings);
            let workspace = Workspace { worker, frame, tile, counts };
            // SAFETY: `draw_part` has run the same pixels with the same draw, tile and bins.
            unsafe { DrawRoutines::new(workspace, call, &self.bins[part.job as usize]).run(pixels, Purpose::Shade) };
            self.blame(call);
        });
    }

    /// If the time limit has run out, names the fragment shader that has just returned.
    fn blame(&self, call: &DrawCall) {
        self.engine.blame(call.pipeline.pixel_key().shader.iter().map(|shader| &shader.program));
    }

    fn add_to_tally(&self, counted: &[Counted]) {
        if counted.is_empty() {
            return;
        }
        let mut tally = self.tally.as_ref().expect("a round that counts has the tally").lock();
        for &Counted { section, samples, invocations } in counted {
            let counters = tally.section(section);
            counters.samples += samples;
            counters.count(Statistic::FragmentInvocations, invocations as usize);
        }
    }
}
