//! The second half of a round: each tile goes through its runs, between loading and storing its attachments.

use super::Scratch;
use super::worklist::{Entry, Worklist};
use crate::render::counters::Statistic;
use crate::render::counters::Tally;
use crate::render::draw::Item;
use crate::render::framebuffer::FlushDepth;
use crate::render::framebuffer::{Framebuffer, TiledAttachment};
use crate::render::geometry::bins::{Bins, Run};
use crate::render::rect::Rect;
use crate::runtime::Engine;
use parking_lot::Mutex;
use smallvec::SmallVec;

/// In a tile with no more runs and triangles than this, only the box around them is loaded and stored.
const FEW: usize = 32;
/// A round with no more tiles and pixels than these is over before a worker would have woken.
const TINY_TILES: usize = 4;
const TINY_PIXELS: u32 = 1024;

pub struct Tiles<'a> {
    pub engine: &'a Engine,
    pub target: &'a Framebuffer,
    pub items: &'a [Item],
    pub bins: &'a [&'a Bins],
    pub depth: FlushDepth,
    pub tally: Mutex<&'a mut Tally>,
}

/// What a tile moves to and from memory. Each `u32` is a mask of the target's slots.
struct Traffic {
    area: Rect,
    /// Those that get the pass's first contents now.
    started: u32,
    loaded: u32,
    stored: u32,
    resolved: u32,
}

/// What the pixel routines counted for one draw in one tile.
struct Counted {
    section: u32,
    samples: u64,
    invocations: u64,
}

fn count_triangles(runs: &[Entry]) -> usize {
    runs.iter().map(|(_, run)| run.triangles().len()).sum()
}

impl Tiles<'_> {
    /// Leaves the tiles that it went through in `worklist`.
    pub fn run(&self, worklist: &mut Worklist, has_side_effects: bool) {
        worklist.fill(self.bins, self.due_tiles());
        self.compile();
        let at_once = if self.is_tiny(worklist) { TINY_TILES } else { 1 };
        self.engine.run(worklist.count().div_ceil(at_once), has_side_effects, |scratch, job| {
            for number in (job * at_once..worklist.count()).take(at_once) {
                let (tile, runs) = worklist.get(number);
                self.run_tile(scratch, tile, runs);
            }
        });
    }

    /// The tiles that must be resolved, or get their first contents, even if nothing is drawn in them.
    fn due_tiles(&self) -> impl Iterator<Item = u32> {
        let target = self.target;
        let resolves = self.resolved() != 0;
        let starts = self.depth != FlushDepth::Draws
            && !target.uncleared.is_empty()
            && target.mask(TiledAttachment::starts_afresh) & self.kept() != 0;
        let layers = if resolves || starts { 0..target.layers } else { 0..0 };
        layers
            .filter(|&layer| target.renders_to(layer))
            .flat_map(|layer| target.tiles_of_layer(layer))
            .filter(move |&tile| resolves || target.is_uncleared(tile))
    }

    fn is_tiny(&self, worklist: &Worklist) -> bool {
        let pixels = |number: usize| {
            let (tile, runs) = worklist.get(number);
            self.traffic(tile, runs).area.pixels()
        };
        (2..=TINY_TILES).contains(&worklist.count()) && (0..worklist.count()).map(pixels).sum::<u32>() <= TINY_PIXELS
    }

    /// The slots whose contents are needed after this round.
    fn kept(&self) -> u32 {
        self.target.mask(|slot| slot.store || self.depth != FlushDepth::End)
    }

    /// The slots that this round resolves. Shaders may read what implicit samples stand for before the pass ends.
    fn resolved(&self) -> u32 {
        self.target.mask(|slot| match self.depth {
            FlushDepth::Draws => false,
            FlushDepth::Memory => slot.is_implicit,
            FlushDepth::End => slot.resolve.is_some(),
        })
    }

    fn compile(&self) {
        let routine = |&(item, blocks): &(u32, bool)| match &self.items[item as usize] {
            Item::Draw(call) => Some(&call.pipeline.pixels[usize::from(blocks)]).filter(|routine| !routine.is_ready()),
            Item::Clear(_) => None,
        };
        let mut routines: Vec<_> = self.bins.iter().flat_map(|bins| &bins.wanted).filter_map(routine).collect();
        routines.sort_by_key(|routine| std::ptr::from_ref(*routine));
        routines.dedup_by_key(|routine| std::ptr::from_ref(*routine));
        self.engine.pool.parallel(routines.len(), |number| _ = routines[number].executable(&self.engine.routines));
    }

    fn shade_postponed(&self, scratch: &mut Scratch) {
        scratch.quads.postponed.drain(|item, form, arguments| {
            let Item::Draw(call) = &self.items[item as usize] else { return };
            // SAFETY: the call was put together for this draw, this tile and these bins.
            unsafe { scratch.worker.run(&call.pipeline.pixels[form], arguments, &mut scratch.frame) };
            self.engine.blame(call.pipeline.pixel_key().shader.iter().map(|shader| &shader.program));
        });
    }

    fn traffic(&self, tile: u32, runs: &[Entry]) -> Traffic {
        let whole = self.target.tile_area(tile);
        let fresh = if self.target.is_uncleared(tile) { self.target.mask(TiledAttachment::starts_afresh) } else { 0 };
        let resolved = self.resolved();
        // `read` has the slots whose old contents show, and `replaced` those that a clear has covered so far.
        let mut read = 0;
        let mut replaced = 0;
        let mut written = fresh;
        for (_, run) in runs {
            match &self.items[run.item as usize] {
                Item::Draw(call) => {
                    read |= call.pipeline.reads & !replaced;
                    written |= call.pipeline.writes;
                }
                Item::Clear(clear) => {
                    let slot = 1 << clear.slot;
                    if clear.area.intersect(whole) == whole {
                        replaced |= slot;
                    }
                    read |= slot & !replaced;
                    written |= slot;
                }
            }
        }
        let stored = written & self.kept();
        read |= (resolved | stored) & !replaced;
        let needs_all = resolved != 0 || fresh & stored != 0;
        let area = if needs_all { whole } else { self.touched_area(whole, runs) };
        Traffic { area, started: read & fresh, loaded: read & !fresh, stored, resolved }
    }

    /// A part of a tile that holds all that its runs can touch, with the other pixels of their quads.
    fn touched_area(&self, whole: Rect, runs: &[Entry]) -> Rect {
        if runs.len() > FEW || count_triangles(runs) > FEW {
            return whole;
        }
        let mut touched = Rect::default();
        for &(job, run) in runs {
            if let Item::Clear(clear) = &self.items[run.item as usize] {
                touched = touched.union(clear.area.intersect(whole));
            }
            for triangle in &self.bins[job as usize].triangles[run.triangles()] {
                let bounds = Rect { min: triangle.min.map(i32::from), max: triangle.max.map(|at| i32::from(at) + 1) };
                touched = touched.union(bounds.whole_blocks().intersect(whole));
            }
        }
        touched
    }

    fn run_tile(&self, scratch: &mut Scratch, number: u32, runs: &[Entry]) {
        let target = self.target;
        let traffic = self.traffic(number, runs);
        let tile = &mut scratch.tile;
        tile.begin(target.plane_count, target.tile_place(number), traffic.area);
        tile.is_in_last_layer = tile.layer == target.last_layer();
        for slot in target.slots_of(traffic.started) {
            match (slot.clear, &slot.resolve) {
                (None, Some((single, _))) => tile.spread(slot.planes, slot.surface.samples, single),
                (words, _) => tile.clear(slot.planes, slot.surface.samples, words.unwrap_or_default(), target.area),
            }
        }
        for slot in target.slots_of(traffic.loaded) {
            tile.transfer::<false>(slot.planes, &slot.surface);
        }
        self.draw(scratch, runs);
        for slot in target.slots_of(traffic.stored) {
            scratch.tile.transfer::<true>(slot.planes, &slot.surface);
        }
        for slot in target.slots_of(traffic.resolved) {
            let Some((surface, routine)) = &slot.resolve else { continue };
            if let Some(routine) = routine {
                // SAFETY: the tile has all the slot's planes.
                unsafe { scratch.worker.run(routine, &scratch.tile.address(slot.planes.first), &mut scratch.frame) };
            }
            scratch.tile.transfer::<true>(slot.planes, surface);
        }
    }

    /// Takes the loaded tile through its runs.
    fn draw(&self, scratch: &mut Scratch, runs: &[Entry]) {
        let mut triangles = count_triangles(runs);
        let mut counted = SmallVec::<[Counted; 8]>::new();
        for runs in runs.chunk_by(|a, b| a.0 == b.0 && a.1.item == b.1.item) {
            let (job, Run { item, .. }) = runs[0];
            match &self.items[item as usize] {
                Item::Clear(clear) => {
                    self.shade_postponed(scratch);
                    for slot in self.target.slots_of(1 << clear.slot) {
                        scratch.tile.clear(slot.planes, slot.surface.samples, clear.words, clear.area);
                    }
                }
                Item::Draw(call) => {
                    if !scratch.quads.postponed.has_room_for(&call.pipeline) {
                        self.shade_postponed(scratch);
                    }
                    scratch.quads.postpones = scratch.quads.postponed.begin(item, &call.pipeline, triangles);
                    triangles -= count_triangles(runs);
                    scratch.rasterize(call, self.bins[job as usize], runs.iter().map(|(_, run)| run.triangles()));
                    self.engine.blame(call.pipeline.pixel_key().shader.iter().map(|shader| &shader.program));
                    // A draw that counts is never postponed, so its counts are complete.
                    if call.pipeline.pixel_key().counts {
                        let rows = std::mem::take(&mut scratch.quads.counts);
                        let [samples, invocations] = rows.map(|row| row.into_iter().map(u64::from).sum());
                        counted.push(Counted { section: call.section, samples, invocations });
                    }
                }
            }
        }
        self.shade_postponed(scratch);
        if !counted.is_empty() {
            let mut tally = self.tally.lock();
            for Counted { section, samples, invocations } in counted {
                let counters = tally.section(section);
                counters.samples += samples;
                counters.count(Statistic::FragmentInvocations, invocations as usize);
            }
        }
    }
}
