//! The tiles of a pass's last round, which the workers draw while the queue goes on to the next commands.

use super::{Pending, accesses};
use crate::render::framebuffer::{FlushDepth, Framebuffer};
use crate::render::geometry::bins::Bins;
use crate::render::items::Items;
use crate::render::tile::back::{TileJobs, Tiles};
use crate::runtime::Backlog;
use crate::schedule::Footprint;
use std::sync::Arc;

/// While deferred rounds have more than this in their bins, no further bins are filled.
const MAX_DEFERRED_BYTES: usize = 4 << 20;

/// All that the tiles need.
pub struct LastRound {
    framebuffer: Framebuffer,
    items: Items,
    bins: Vec<Bins>,
    jobs: TileJobs,
    /// That the bins have reserved.
    bytes: usize,
}

impl Pending {
    /// Whether nobody waits for the end of the prepared round, or for what it counts.
    pub(super) fn can_defer_tiles(&self, backlog: &Backlog, depth: FlushDepth) -> bool {
        depth == FlushDepth::End
            && backlog.can_defer()
            && !self.tile_jobs.is_tiny()
            && self.tally.present() == 0
            && !self.traits.counts
    }

    /// Takes the framebuffer, the items and the first `count` bins along.
    pub(super) fn defer_tiles(&mut self, backlog: &mut Backlog, framebuffer: &mut Framebuffer, count: usize) {
        let has_side_effects = self.traits.has_side_effects;
        let mut footprint = Footprint::default();
        accesses::of_tiles(framebuffer, &self.items, FlushDepth::End, has_side_effects, &mut |access| {
            footprint.add(access)
        });
        let round = Arc::new(LastRound {
            framebuffer: std::mem::take(framebuffer),
            items: std::mem::replace(&mut self.items, std::mem::take(&mut self.spare_items)),
            bytes: self.bins[..count].iter().map(Bins::reserved_bytes).sum(),
            bins: self.bins.drain(..count).collect(),
            jobs: std::mem::take(&mut self.tile_jobs),
        });
        self.deferred.push_back(round.clone());
        backlog.defer(footprint, round.jobs.numbers(has_side_effects), move |engine, numbers| {
            let LastRound { framebuffer, items, bins, jobs, .. } = &*round;
            Tiles { engine, framebuffer, items, bins, depth: FlushDepth::End, tally: None }.serve(jobs, numbers);
        });
    }

    /// To be called before bins are filled.
    pub(super) fn limit_deferred_bins(&mut self, backlog: &mut Backlog) {
        self.reclaim(backlog);
        if self.deferred.iter().map(|round| round.bytes).sum::<usize>() > MAX_DEFERRED_BYTES {
            backlog.finish();
            self.reclaim(backlog);
        }
    }

    /// Takes back the memory of the deferred rounds that have ended.
    pub fn reclaim(&mut self, backlog: &mut Backlog) {
        if self.deferred.is_empty() {
            return;
        }
        backlog.drop_ended();
        while let Some(round) = self.deferred.front_mut().and_then(Arc::get_mut) {
            self.bins.splice(..0, round.bins.drain(..));
            self.tile_jobs = std::mem::take(&mut round.jobs);
            if round.items.capacity() > self.spare_items.capacity() {
                round.items.clear();
                self.spare_items = std::mem::take(&mut round.items);
            }
            self.deferred.pop_front();
        }
        if self.items.is_empty() && self.spare_items.capacity() > self.items.capacity() {
            std::mem::swap(&mut self.items, &mut self.spare_items);
        }
    }
}
