//! Hidden-surface removal: in a tile, a row of opaque draws settles depth first, and then shades what is left.
//!
//! The first pass writes a depth just behind each fragment's own. The second is the ordinary one, with the same calls
//! in the same order, so the same fragment wins each sample as without the first.

use crate::render::pipeline::Pipeline;
use crate::routine::pixel::{PixelArguments, QuadGroup};
use crate::runtime::address_of;
use crate::settings::SETTINGS;

/// A shader with fewer operations costs less than a second depth test would save.
const COSTLY: usize = 200;
/// More waiting work than this would crowd the tile out of the cache.
const MAX_BYTES: usize = 256 << 10;

/// What the pixel routine works through in one call.
#[derive(Clone, Copy)]
pub enum List<'a> {
    Groups(&'a [QuadGroup]),
    Blocks(&'a [u8]),
}

impl List<'_> {
    /// Points the arguments at the list, and tells which form of the routine takes it.
    #[inline]
    pub fn pass(self, arguments: &mut PixelArguments) -> usize {
        let (form, list, count) = match self {
            List::Groups(groups) => (0, address_of(groups.as_ptr()), groups.len()),
            List::Blocks(blocks) => (1, address_of(blocks.as_ptr()), blocks.len()),
        };
        (arguments.list, arguments.count) = (list, count as u32);
        form
    }
}

struct Call {
    item: u32,
    takes_blocks: bool,
    arguments: PixelArguments,
}

#[derive(Default)]
pub struct Postponed {
    /// The slots that all the draws write, and whether depth grows with distance in them.
    kind: (u32, Option<bool>),
    item: u32,
    calls: Vec<Call>,
    groups: Vec<QuadGroup>,
    blocks: Vec<u8>,
}

fn kind_of(pipeline: &Pipeline) -> (u32, Option<bool>) {
    (pipeline.writes, pipeline.pixel_key().depth.and_then(|depth| depth.grows_with_distance()))
}

impl Postponed {
    /// Whether a draw can join those that wait. If not, they must be shaded before it.
    pub fn has_room_for(&self, pipeline: &Pipeline) -> bool {
        let bytes = size_of_val(&self.calls[..]) + size_of_val(&self.groups[..]) + self.blocks.len();
        pipeline.occluders.is_some() && kind_of(pipeline) == self.kind && bytes < MAX_BYTES
    }

    /// Decides whether a draw's shading waits. `triangles` counts those from its first to the tile's last.
    pub fn begin(&mut self, item: u32, pipeline: &Pipeline, triangles: usize) -> bool {
        (self.kind, self.item) = (kind_of(pipeline), item);
        // The sanitizer's findings do not depend on what is drawn later.
        let is_costly =
            || pipeline.pixel_key().shader.as_ref().is_some_and(|it| it.shader().cost >= COSTLY) && !SETTINGS.check;
        pipeline.occluders.is_some() && (!self.calls.is_empty() || triangles > 2 && is_costly())
    }

    /// `arguments` have the list's length.
    pub fn add(&mut self, list: List, arguments: PixelArguments) {
        match list {
            List::Groups(groups) => self.groups.extend_from_slice(groups),
            List::Blocks(blocks) => self.blocks.extend_from_slice(blocks),
        }
        self.calls.push(Call { item: self.item, takes_blocks: matches!(list, List::Blocks(_)), arguments });
    }

    /// Hands out each call once: its item, its form of the routine, and its arguments.
    pub fn drain(&mut self, mut shade: impl FnMut(u32, usize, &PixelArguments)) {
        let (mut groups, mut blocks) = (&self.groups[..], &self.blocks[..]);
        for Call { item, takes_blocks, mut arguments } in self.calls.drain(..) {
            let count = ..arguments.count as usize;
            let list = if takes_blocks {
                blocks.split_off(count).map(List::Blocks)
            } else {
                groups.split_off(count).map(List::Groups)
            };
            shade(item, list.expect("each call added its list").pass(&mut arguments), &arguments);
        }
        self.groups.clear();
        self.blocks.clear();
    }
}
