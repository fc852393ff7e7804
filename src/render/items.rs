//! What waits for a flush: draws with copies of their state, and clears.
//!
//! The queue adds thousands of draws while the workers wait, and most change little. So each part of the state has a list
//! of its own, to which a draw adds only what is in use and differs from the last draw's. A draw itself is plain numbers.
//! The worker that runs it puts the parts together again.

use super::constants::Constants;
use super::draw::{Clear, Draw, DrawCall};
use super::pages::{Page, Pages};
use super::pipeline::Pipeline;
use super::rect::Rect;
use crate::abi::vertex::VertexBuffer;
use crate::resource::{Bindings, BoundSet, SharedLaunch, Span};
use crate::schedule::SharedList;
use std::sync::Arc;

/// Queueing so many draws takes about ten times as long as waking a worker.
const PAGE_ITEMS: u32 = 512;

/// Where some elements lie in their `Copies`.
#[derive(Clone, Copy, Default, PartialEq)]
struct Place {
    start: u32,
    end: u32,
}

/// Copies of slices, one after another.
#[derive(Default)]
struct Copies<T> {
    elements: SharedList<T>,
    last: Place,
}

impl<T: Copy + PartialEq> Copies<T> {
    #[inline(always)]
    fn get(&self, place: Place) -> &[T] {
        &self.elements[place.start as usize..place.end as usize]
    }

    /// Copies a slice, unless the last one is equal to it.
    #[inline(always)]
    fn keep(&mut self, slice: &[T]) -> Place {
        if self.get(self.last) != slice {
            self.elements.extend_from_slice(slice);
            self.last = Place { start: self.last.end, end: self.elements.len() as u32 };
        }
        self.last
    }

    fn clear(&mut self) {
        self.elements.clear();
        self.last = Place::default();
    }
}

/// The fields of a `DrawCall` that long runs of draws have in common.
struct Common {
    pipeline: Arc<Pipeline>,
    constants: Arc<Constants>,
    indices: (Span, u32),
    restart: Option<u32>,
    launch: Option<SharedLaunch>,
}

impl Common {
    fn of(call: &DrawCall) -> Common {
        Common {
            pipeline: call.pipeline.clone(),
            constants: call.constants.clone(),
            indices: call.indices,
            restart: call.restart,
            launch: call.bindings.launch.clone(),
        }
    }

    #[inline(always)]
    fn serves(&self, call: &DrawCall) -> bool {
        let address = |launch: &Option<SharedLaunch>| launch.as_ref().map(|launch| Arc::as_ptr(launch).addr());
        Arc::ptr_eq(&self.pipeline, call.pipeline)
            && Arc::ptr_eq(&self.constants, call.constants)
            && (self.indices, self.restart) == (call.indices, call.restart)
            && address(&self.launch) == address(&call.bindings.launch)
    }
}

/// The other fields, or their places in the lists of their page.
struct Parts {
    common: u32,
    sets: Place,
    push_constants: Place,
    push_offset: u32,
    vertex_buffers: Place,
    first_scissor: Rect,
    draw: Draw,
    view: u32,
    section: u32,
}

enum Kept {
    Draw(Parts),
    Clear(Clear),
}

#[derive(Default)]
pub struct ItemPage {
    kept: SharedList<Kept>,
    common: Vec<Common>,
    sets: Copies<BoundSet>,
    push_constants: Copies<u8>,
    vertex_buffers: Copies<VertexBuffer>,
}

/// Items are numbered through all pages.
#[derive(Default)]
pub struct Items {
    pages: Pages<ItemPage>,
}

pub enum Item<'a> {
    Draw(KeptDraw<'a>),
    Clear(&'a Clear),
}

#[derive(Clone, Copy)]
pub struct KeptDraw<'a> {
    pub pipeline: &'a Pipeline,
    page: &'a ItemPage,
    parts: &'a Parts,
}

impl ItemPage {
    /// The item must be in this page.
    #[inline(always)]
    pub fn get(&self, number: u32) -> Item<'_> {
        match &self.kept[(number % PAGE_ITEMS) as usize] {
            Kept::Draw(parts) => {
                Item::Draw(KeptDraw { pipeline: &self.common[parts.common as usize].pipeline, page: self, parts })
            }
            Kept::Clear(clear) => Item::Clear(clear),
        }
    }
}

impl Page for ItemPage {
    fn clear(&mut self) {
        self.kept.clear();
        self.common.clear();
        self.sets.clear();
        self.push_constants.clear();
        self.vertex_buffers.clear();
    }
}

impl Items {
    pub fn count(&self) -> u32 {
        self.pages.full_count() as u32 * PAGE_ITEMS + self.pages.open.kept.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    pub fn has_draws(&self) -> bool {
        self.pipelines().next().is_some()
    }

    /// About how many items there is memory for.
    pub fn capacity(&self) -> usize {
        self.pages.capacity() * PAGE_ITEMS as usize + self.pages.open.kept.capacity()
    }

    pub fn add_clear(&mut self, clear: Clear) {
        self.pages.open.kept.push(Kept::Clear(clear));
    }

    /// `section` is that of the `Tally`. Tells whether the draw may have another pipeline than the last.
    #[inline(always)]
    pub fn add_draw(&mut self, call: &DrawCall, section: u32) -> bool {
        let page = &mut self.pages.open;
        let is_different = !page.common.last().is_some_and(|common| common.serves(call));
        if is_different {
            page.common.push(Common::of(call));
        }
        let (push_offset, push_constants) = call.bindings.used_push_constants();
        page.kept.push(Kept::Draw(Parts {
            common: page.common.len() as u32 - 1,
            sets: page.sets.keep(call.bindings.used_sets()),
            push_constants: page.push_constants.keep(push_constants),
            push_offset: push_offset as u32,
            vertex_buffers: page.vertex_buffers.keep(call.vertex_buffers),
            first_scissor: call.first_scissor,
            draw: call.draw,
            view: call.view,
            section,
        }));
        is_different
    }

    /// Gives the open page if it is full, and opens another. To be called after each item that is added.
    #[inline(always)]
    pub fn turn_full_page(&mut self) -> Option<Arc<ItemPage>> {
        (self.pages.open.kept.len() == PAGE_ITEMS as usize).then(|| self.pages.turn())
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> Item<'_> {
        self.pages.get((number / PAGE_ITEMS) as usize).get(number)
    }

    pub fn iter(&self) -> impl Iterator<Item = Item<'_>> {
        (0..self.count()).map(|number| self.get(number))
    }

    pub fn pages(&self) -> impl Iterator<Item = &ItemPage> {
        self.pages.iter()
    }

    /// Of the draws, in their order. One may stand for several draws.
    pub fn pipelines(&self) -> impl Iterator<Item = &Arc<Pipeline>> {
        self.pages().flat_map(|page| &page.common).map(|common| &common.pipeline)
    }

    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.pages.clear();
    }
}

impl<'a> KeptDraw<'a> {
    /// The section of the `Tally` that it is counted in.
    pub fn section(self) -> u32 {
        self.parts.section
    }

    /// If so, it runs the same shaders on the same descriptors and constants.
    pub fn is_bound_like(self, other: KeptDraw) -> bool {
        let places = |draw: KeptDraw| (draw.parts.sets, draw.parts.push_constants, draw.parts.push_offset);
        std::ptr::eq(self.pipeline, other.pipeline)
            && std::ptr::eq(self.page, other.page)
            && places(self) == places(other)
    }

    /// The call that was added. Its bindings are put into `bindings`, whatever those were.
    #[inline(always)]
    pub fn call(self, bindings: &'a mut Bindings) -> DrawCall<'a> {
        let KeptDraw { page, parts, .. } = self;
        let common = &page.common[parts.common as usize];
        let push_constants = (parts.push_offset as usize, page.push_constants.get(parts.push_constants));
        bindings.restore(page.sets.get(parts.sets), push_constants);
        bindings.launch.clone_from(&common.launch);
        DrawCall {
            pipeline: &common.pipeline,
            bindings,
            constants: &common.constants,
            vertex_buffers: page.vertex_buffers.get(parts.vertex_buffers),
            first_scissor: parts.first_scissor,
            indices: common.indices,
            restart: common.restart,
            draw: parts.draw,
            view: parts.view,
        }
    }
}
