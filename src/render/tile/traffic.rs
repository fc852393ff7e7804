//! What each tile of a round has to move to and from memory. Every `u32` here is a mask of attachments.

use super::worklist::{Entry, count_triangles};
use crate::render::draw::Item;
use crate::render::framebuffer::{FlushDepth, Framebuffer, TiledAttachment};
use crate::render::geometry::bins::Bins;
use crate::render::rect::Rect;
use crate::resource::Tiling;

/// In a tile with no more runs and triangles than this, only the box around them is loaded and stored.
const FEW: usize = 32;

pub struct Traffic {
    pub area: Rect,
    /// Those that get the pass's first contents now.
    pub started: u32,
    pub loaded: u32,
    pub stored: u32,
    pub resolved: u32,
    /// Those that may have holes.
    pub sparse: u32,
}

/// What is the same for all tiles of a round.
pub struct Planner<'a> {
    framebuffer: &'a Framebuffer,
    items: &'a [Item],
    bins: &'a [&'a Bins],
    /// Those whose first contents come from elsewhere than their memory.
    fresh: u32,
    /// Those whose contents are needed after the round.
    kept: u32,
    resolved: u32,
    sparse: u32,
    /// Whether tiles without draws must get their first contents in this round.
    starts_all: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        framebuffer: &'a Framebuffer,
        items: &'a [Item],
        bins: &'a [&'a Bins],
        depth: FlushDepth,
    ) -> Planner<'a> {
        let fresh = framebuffer.mask(TiledAttachment::starts_afresh);
        let kept = framebuffer.mask(|attachment| attachment.store || depth != FlushDepth::End);
        // Shaders may read what implicit samples stand for before the pass ends.
        let resolved = framebuffer.mask(|attachment| match depth {
            FlushDepth::Draws => false,
            FlushDepth::Memory => attachment.is_implicit,
            FlushDepth::End => attachment.resolve.is_some(),
        });
        let sparse = framebuffer.mask(|attachment| attachment.surface.tiling != Tiling::Rows);
        let starts_all = depth != FlushDepth::Draws && !framebuffer.uncleared.is_empty() && fresh & kept != 0;
        Planner { framebuffer, items, bins, fresh, kept, resolved, sparse, starts_all }
    }

    /// The tiles that must be resolved, or get their first contents, even if nothing is drawn in them.
    pub fn due_tiles(&self) -> impl Iterator<Item = u32> {
        let framebuffer = self.framebuffer;
        let resolves = self.resolved != 0;
        let layers = if resolves || self.starts_all { 0..framebuffer.layers } else { 0..0 };
        layers
            .filter(|&layer| framebuffer.renders_to(layer))
            .flat_map(|layer| framebuffer.tiles_of_layer(layer))
            .filter(move |&tile| resolves || framebuffer.is_uncleared(tile))
    }

    pub fn traffic(&self, tile: u32, entries: &[Entry]) -> Traffic {
        let whole = self.framebuffer.tile_area(tile);
        let fresh = if self.framebuffer.is_uncleared(tile) { self.fresh } else { 0 };
        // `read` has those whose old contents show, and `replaced` those that a clear has covered so far.
        let mut read = 0;
        let mut replaced = 0;
        let mut written = fresh;
        for entry in entries {
            match &self.items[entry.run.item as usize] {
                Item::Draw(call) => {
                    read |= call.pipeline.reads & !replaced;
                    written |= call.pipeline.writes;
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
        }
    }

    /// A part of a tile that holds all that its runs can touch, with the other pixels of their quads.
    fn touched_area(&self, whole: Rect, entries: &[Entry]) -> Rect {
        if entries.len() > FEW || count_triangles(entries) > FEW {
            return whole;
        }
        let mut touched = Rect::default();
        for &Entry { job, run } in entries {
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
}
