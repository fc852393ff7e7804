//! The second half of a flush: each tile goes through its runs, between loading and storing its attachments.

use super::bins::{Bins, Run};
use super::engine::{Engine, Scratch};
use super::flush::{Depth, Item};
use super::pass::{Slot, Target};
use super::{Counters, Statistic};
use parking_lot::Mutex;

pub struct Tiles<'a> {
    pub engine: &'a Engine,
    pub target: &'a Target,
    pub items: &'a [Item],
    pub bins: &'a [&'a Bins],
    pub depth: Depth,
    pub counters: Mutex<&'a mut Counters>,
}

fn count_triangles(runs: &[(u32, Run)]) -> usize {
    runs.iter().map(|(_, run)| run.triangles().len()).sum()
}

impl Tiles<'_> {
    /// Returns the tiles that it went through.
    pub fn run(&self, has_side_effects: bool) -> Vec<u32> {
        let target = self.target;
        let mut starts = vec![0; target.tile_count() + 2];
        self.bins.iter().flat_map(|bins| &bins.runs).for_each(|run| starts[run.tile as usize + 2] += 1);
        (2..starts.len()).for_each(|tile| starts[tile] += starts[tile - 1]);
        let mut sorted = vec![(0, Run::default()); starts[starts.len() - 1]];
        for (job, bins) in self.bins.iter().enumerate() {
            for &run in &bins.runs {
                sorted[starts[run.tile as usize + 1]] = (job as u32, run);
                starts[run.tile as usize + 1] += 1;
            }
        }
        let runs = |tile: u32| &sorted[starts[tile as usize]..starts[tile as usize + 1]];
        let resolves = self.resolved() != 0;
        let is_due =
            |tile: u32| resolves || self.depth != Depth::Draws && target.uncleared.get(tile as usize) == Some(&true);
        let has_work =
            |&tile: &u32| !runs(tile).is_empty() || is_due(tile) && target.renders_to(target.tile_place(tile).1);
        let tiles: Vec<u32> = (0..target.tile_count() as u32).filter(has_work).collect();

        self.compile();
        self.engine.run(tiles.len(), has_side_effects, |scratch, number| {
            self.run_tile(scratch, tiles[number], runs(tiles[number]))
        });
        tiles
    }

    /// The slots that this flush resolves. Shaders may read what implicit samples stand for before the pass ends.
    fn resolved(&self) -> u32 {
        self.target.mask(|slot| match self.depth {
            Depth::Draws => false,
            Depth::Memory => slot.is_implicit,
            Depth::End => slot.resolve.is_some(),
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
        self.engine.parallel(routines.len(), |number| _ = routines[number].executable(&self.engine.routines));
    }

    fn shade_postponed(&self, scratch: &mut Scratch) {
        scratch.quads.postponed.drain(|item, form, arguments| {
            let Item::Draw(call) = &self.items[item as usize] else { return };
            // SAFETY: the call was put together for this draw, this tile and these bins.
            unsafe { scratch.worker.run(&call.pipeline.pixels[form], arguments, &mut scratch.frame) };
            self.engine.blame(call.pipeline.pixel_key().shader.iter().map(|shader| &shader.program));
        });
    }

    fn run_tile(&self, scratch: &mut Scratch, number: u32, runs: &[(u32, Run)]) {
        let (target, ends) = (self.target, self.depth == Depth::End);
        let cleared =
            if target.uncleared.get(number as usize) == Some(&true) { target.mask(Slot::starts_afresh) } else { 0 };
        let resolved = self.resolved();
        let (reads, writes) =
            runs.iter().fold((resolved, cleared), |(reads, writes), (_, run)| match &self.items[run.item as usize] {
                Item::Draw(call) => (reads | call.pipeline.reads, writes | call.pipeline.writes),
                Item::Clear(clear) => (reads | 1 << clear.slot, writes | 1 << clear.slot),
            });
        let writes = writes & target.mask(|slot| slot.store || !ends);
        let slots = |mask: u32| {
            target
                .slots
                .iter()
                .enumerate()
                .filter(move |(number, _)| mask >> number & 1 != 0)
                .flat_map(|(_, slot)| slot)
        };

        let tile = &mut scratch.tile;
        tile.begin(target.plane_count, target.tile_place(number), target.area);
        slots(cleared & (reads | writes)).for_each(|slot| match (slot.clear, &slot.resolve) {
            (None, Some((single, _))) => tile.spread(slot.planes, slot.surface.samples, single),
            (words, _) => tile.clear(slot.planes, slot.surface.samples, words.unwrap_or_default(), target.area),
        });
        slots(reads & !cleared).for_each(|slot| tile.transfer::<false>(slot.planes, &slot.surface));
        let mut triangles = count_triangles(runs);
        for runs in runs.chunk_by(|a, b| a.0 == b.0 && a.1.item == b.1.item) {
            let (job, Run { item, .. }) = runs[0];
            if !matches!(&self.items[item as usize], Item::Draw(call) if scratch.quads.postponed.has_room_for(&call.pipeline))
            {
                self.shade_postponed(scratch);
            }
            match &self.items[item as usize] {
                Item::Clear(clear) => slots(1 << clear.slot)
                    .for_each(|slot| scratch.tile.clear(slot.planes, slot.surface.samples, clear.words, clear.area)),
                Item::Draw(call) => {
                    scratch.quads.postpones = scratch.quads.postponed.begin(item, &call.pipeline, triangles);
                    triangles -= count_triangles(runs);
                    scratch.rasterize(call, self.bins[job as usize], runs.iter().map(|(_, run)| run.triangles()));
                    self.engine.blame(call.pipeline.pixel_key().shader.iter().map(|shader| &shader.program));
                }
            }
        }
        self.shade_postponed(scratch);
        slots(writes).for_each(|slot| scratch.tile.transfer::<true>(slot.planes, &slot.surface));
        for (slot, (surface, routine)) in slots(resolved).filter_map(|slot| Some((slot, slot.resolve.as_ref()?))) {
            if let Some(routine) = routine {
                // SAFETY: the tile has all the slot's planes.
                unsafe { scratch.worker.run(routine, &scratch.tile.address(slot.planes.first), &mut scratch.frame) };
            }
            scratch.tile.transfer::<true>(slot.planes, surface);
        }
        let [samples, invocations] =
            std::mem::take(&mut scratch.quads.counts).map(|row| row.iter().map(|&count| count as usize).sum());
        if samples + invocations != 0 {
            let mut counters = self.counters.lock();
            counters.samples += samples as u64;
            counters.count(Statistic::FragmentInvocations, invocations);
        }
    }
}
