//! What each tile of a round has to move to and from memory. Every `u32` here is a mask of attachments.

use super::worklist::{Entry, Worklist, count_triangles};
use crate::abi::vertex::SUBPIXELS;
use crate::render::framebuffer::{FlushDepth, Framebuffer, TiledAttachment};
use crate::render::geometry::bins::Bins;
use crate::render::items::{Item, Items, KeptDraw};
use crate::render::pipeline::Pipeline;
use crate::render::plane::{covers_all, pair, snap};
use crate::render::rect::Rect;
use crate::resource::Tiling;
use std::ops::Range;

/// In a tile with no more runs and triangles than this, only the box around them is loaded and stored.
const FEW: usize = 32;

/// A pass that stores this much would push its own first tiles out of a usual last-level cache.
const STREAMED_BYTES: u64 = 24 << 20;

pub struct Traffic {
    pub area: Rect,
    /// Those that get the pass's first contents now.
    pub started: u32,
    pub loaded: u32,
    pub stored: u32,
    pub resolved: u32,
    /// Those that may have holes.
    pub sparse: u32,
    /// Whether stores go past the caches.
    pub streams: bool,
}

/// What is the same for all tiles of a round.
pub struct Planner<'a> {
    framebuffer: &'a Framebuffer,
    items: &'a Items,
    bins: &'a [Bins],
    /// Those whose first contents come from elsewhere than their memory.
    fresh: u32,
    /// Those whose contents are needed after the round.
    kept: u32,
    resolved: u32,
    sparse: u32,
    /// Whether tiles without draws must get their first contents in this round.
    starts_all: bool,
    is_large: bool,
}

impl<'a> Planner<'a> {
    pub fn new(framebuffer: &'a Framebuffer, items: &'a Items, bins: &'a [Bins], depth: FlushDepth) -> Planner<'a> {
        let fresh = framebuffer.mask(TiledAttachment::starts_afresh);
        let kept = framebuffer.kept(depth);
        // Shaders may read what implicit samples stand for before the pass ends.
        let resolved = framebuffer.mask(|attachment| match depth {
            FlushDepth::Draws => false,
            FlushDepth::Memory => attachment.is_implicit,
            FlushDepth::End => attachment.resolve.is_some(),
        });
        let sparse = framebuffer.mask(|attachment| attachment.surface.tiling != Tiling::Rows);
        let starts_all = depth != FlushDepth::Draws && !framebuffer.uncleared.is_empty() && fresh & kept != 0;
        let pixel_bytes: u32 =
            framebuffer.slots_of(kept).map(|slot| slot.surface.format.bytes * slot.surface.samples).sum();
        let is_large = u64::from(framebuffer.canvas.area.pixels()) * u64::from(pixel_bytes) >= STREAMED_BYTES;
        Planner { framebuffer, items, bins, fresh, kept, resolved, sparse, starts_all, is_large }
    }

    /// All tiles that the pass draws to, if `wanted`.
    fn tiles_if(&self, wanted: bool) -> impl Iterator<Item = u32> {
        let framebuffer = self.framebuffer;
        let layers = 0..if wanted { framebuffer.canvas.layers } else { 0 };
        layers
            .filter(|&layer| framebuffer.canvas.renders_to(layer))
            .flat_map(|layer| framebuffer.canvas.tiles_of_layer(layer))
    }

    /// The tiles that must be resolved, even if nothing is drawn in them.
    pub fn due_tiles(&self) -> impl Iterator<Item = u32> {
        self.tiles_if(self.resolved != 0)
    }

    /// The tiles that are not listed but must get their first contents now, as runs within their rows.
    pub fn strips_to_clear(&self, worklist: &Worklist) -> Vec<Range<u32>> {
        let mut strips: Vec<Range<u32>> = Vec::new();
        for tile in self.tiles_if(self.starts_all) {
            if !self.framebuffer.is_uncleared(tile) || worklist.has(tile) {
                continue;
            }
            match strips.last_mut() {
                Some(last) if last.end == tile && !tile.is_multiple_of(self.framebuffer.canvas.tiles[0]) => {
                    last.end += 1
                }
                _ => strips.push(tile..tile + 1),
            }
        }
        strips
    }

    /// Whether one of a run's few triangles covers every sample of an area.
    fn is_covered(&self, area: Rect, pipeline: &Pipeline, &Entry { job, run }: &Entry) -> bool {
        let bins = &self.bins[job as usize];
        let spans = &pipeline.rasterization.sample_spans;
        let first_sample = pair(|axis| area.min[axis] * SUBPIXELS as i32 + spans[axis].start());
        let last_sample = pair(|axis| (area.max[axis] - 1) * SUBPIXELS as i32 + spans[axis].end());
        let place = |record: u32| snap(pair(|axis| bins.float(record, axis) * SUBPIXELS));
        let triangles = &bins.triangles[run.triangles()];
        triangles.len() <= FEW
            && triangles.iter().any(|triangle| {
                Rect::of_triangle(triangle).intersect(area) == area
                    && covers_all(triangle.vertices.map(place), first_sample, last_sample)
            })
    }

    pub fn traffic(&self, tile: u32, entries: &[Entry]) -> Traffic {
        let whole = self.framebuffer.canvas.tile_area(tile);
        let fresh = if self.framebuffer.is_uncleared(tile) { self.fresh } else { 0 };
        // `read` has those whose old contents show, and `replaced` those that a clear or a draw has covered first.
        let mut read = 0;
        let mut replaced = 0;
        let mut written = fresh;
        for entry in entries {
            match self.items.get(entry.run.item) {
                Item::Draw(KeptDraw { pipeline, .. }) => {
                    let undecided = pipeline.replaces & !(read | replaced);
                    if undecided != 0 && self.is_covered(whole, pipeline, entry) {
                        replaced |= undecided;
                    }
                    read |= pipeline.reads & !replaced;
                    written |= pipeline.writes;
                }
                Item::Clear(clear) => {
                    let cleared = 1 << clear.slot;
                    if clear.area.intersect(whole) == whole {
                        replaced |= cleared;
                    }
                    read |= cleared & !replaced;
                    written |= cleared;
                }
            }
        }
        let stored = written & self.kept;
        read |= (self.resolved | stored) & !replaced;
        let needs_whole_tile = self.resolved != 0 || fresh & stored != 0;
        let area = if needs_whole_tile { whole } else { self.touched_area(whole, entries) };
        Traffic {
            area,
            started: read & fresh,
            loaded: read & !fresh,
            stored,
            resolved: self.resolved,
            sparse: self.sparse,
            // What has just been loaded is in the cache already.
            streams: self.is_large && read & !fresh & stored == 0,
        }
    }

    /// A part of a tile that holds all that its runs can touch, with the other pixels of their quads.
    fn touched_area(&self, whole: Rect, entries: &[Entry]) -> Rect {
        if entries.len() > FEW || count_triangles(entries) > FEW {
            return whole;
        }
        let mut touched = Rect::default();
        for &Entry { job, run } in entries {
            if let Item::Clear(clear) = self.items.get(run.item) {
                touched = touched.union(clear.area.intersect(whole));
            }
            for triangle in &self.bins[job as usize].triangles[run.triangles()] {
                touched = touched.union(Rect::of_triangle(triangle).whole_blocks().intersect(whole));
            }
        }
        touched
    }
}
