//! Hidden-surface removal: in a tile, a row of opaque draws settles depth first, and then shades what is left.
//!
//! The first pass writes a depth just behind each fragment's own. The second is the ordinary one, with the same calls
//! in the same order, so the same fragment wins each sample as without the first.

use super::routines::Pixels;
use super::worklist::DrawPart;
use crate::abi::pixel::{BlockEntry, CoveringTriangle, QuadGroup};
use crate::render::pipeline::Pipeline;
use crate::settings::SETTINGS;

/// More waiting work than this would crowd the tile out of the cache.
const MAX_BYTES: usize = 256 << 10;

/// A call of a pixel routine that has yet to be made.
struct Call {
    part: DrawPart,
    /// How many groups or blocks it takes.
    count: usize,
    /// Present if it takes blocks.
    triangle: Option<CoveringTriangle>,
}

/// What draws must have in common, so that the nearest leaves no trace of the others.
#[derive(Default, PartialEq)]
struct Effect {
    written_attachments: u32,
    depth_grows_with_distance: Option<bool>,
}

impl Effect {
    fn of(pipeline: &Pipeline) -> Effect {
        Effect {
            written_attachments: pipeline.writes,
            depth_grows_with_distance: pipeline.pixel_key().depth.and_then(|depth| depth.grows_with_distance()),
        }
    }
}

#[derive(Default)]
pub struct Postponed {
    effect: Effect,
    /// The one that is being drawn.
    part: DrawPart,
    calls: Vec<Call>,
    /// The lists of all the calls, one after another.
    groups: Vec<QuadGroup>,
    blocks: Vec<BlockEntry>,
}

impl Postponed {
    /// Whether a draw can join those that wait. If not, they must be shaded before it.
    pub fn has_room_for(&self, pipeline: &Pipeline) -> bool {
        let bytes = size_of_val(&self.calls[..]) + size_of_val(&self.groups[..]) + size_of_val(&self.blocks[..]);
        pipeline.occluders.is_some() && Effect::of(pipeline) == self.effect && bytes < MAX_BYTES
    }

    /// Decides whether a draw's shading waits. `triangles` counts those from its first to the tile's last.
    pub fn begin(&mut self, part: DrawPart, pipeline: &Pipeline, triangles: usize) -> bool {
        self.effect = Effect::of(pipeline);
        self.part = part;
        // The sanitizer's findings do not depend on what is drawn later.
        if pipeline.occluders.is_none() || SETTINGS.check {
            return false;
        }
        // The two triangles of a rectangle hide nothing of each other.
        let may_pay = triangles > 2 && pipeline.pixel_key().is_costly();
        may_pay || !self.calls.is_empty()
    }

    pub fn add(&mut self, pixels: Pixels) {
        let call = match pixels {
            Pixels::Quads(groups) => {
                self.groups.extend_from_slice(groups);
                Call { part: self.part, count: groups.len(), triangle: None }
            }
            Pixels::Blocks(blocks, triangle) => {
                self.blocks.extend_from_slice(blocks);
                Call { part: self.part, count: blocks.len(), triangle: Some(triangle) }
            }
        };
        self.calls.push(call);
    }

    /// Hands out each call once, in order.
    pub fn drain(&mut self, mut shade: impl FnMut(DrawPart, Pixels)) {
        let mut groups = &self.groups[..];
        let mut blocks = &self.blocks[..];
        for Call { part, count, triangle } in self.calls.drain(..) {
            let pixels = match triangle {
                Some(triangle) => blocks.split_off(..count).map(|blocks| Pixels::Blocks(blocks, triangle)),
                None => groups.split_off(..count).map(Pixels::Quads),
            };
            shade(part, pixels.expect("each call added its list"));
        }
        self.clear();
    }

    pub fn clear(&mut self) {
        self.calls.clear();
        self.groups.clear();
        self.blocks.clear();
    }
}
