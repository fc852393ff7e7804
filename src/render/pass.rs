//! A render pass instance: its attachments, their planes in a tile, and its grid of tiles.

use super::MAX_COLOR_TARGETS;
use super::plane::set_bits;
use crate::format::FormatRef;
use crate::resource::{DeviceMemory, Surface};
use crate::routine::pack_texel;
use crate::routine::pixel::{Planes, TILE_SIZE};
use crate::routine::resolve::ResolveKey;
use crate::runtime::Routine;
use ash::vk;
use std::ops::Range;

/// Depth, stencil and the colour attachments.
const SLOTS: usize = 2 + MAX_COLOR_TARGETS;

#[derive(Clone)]
pub struct Attachment {
    pub surface: Surface,
    /// The words of a `VkClearValue`, with depth or stencil in the first.
    pub clear: Option<[u32; 4]>,
    /// Whether anything reads it after the pass.
    pub store: bool,
    pub resolve: Option<(Surface, vk::ResolveModeFlags)>,
    /// Set where `surface` has no memory, and only stands for the samples of the one that it is resolved to.
    pub is_implicit: bool,
}

impl Attachment {
    pub fn new(surface: Surface, clear: Option<[u32; 4]>, store: bool) -> Attachment {
        Attachment { surface, clear, store, resolve: None, is_implicit: false }
    }

    /// Has a single-sampled attachment drawn on with the samples that the pass asks for, and then resolved.
    pub fn rendered_with(self, samples: u32, mode: vk::ResolveModeFlags) -> Attachment {
        let Surface { format, extent, .. } = self.surface;
        if self.surface.samples >= samples {
            return self;
        }
        let surface = Surface::in_rows(format, extent, samples, (extent[0] * format.bytes).into(), extent[1].into());
        let mode = if mode.is_empty() { format.usual_resolve() } else { mode };
        Attachment { surface, store: false, resolve: Some((self.surface, mode)), is_implicit: true, ..self }
    }
}

/// A subpass, or one dynamic rendering. Input attachments are read from memory, through their descriptors.
#[derive(Clone, Default)]
pub struct Pass {
    pub area: vk::Rect2D,
    pub layers: u32,
    pub view_mask: u32,
    pub colors: Vec<Option<Attachment>>,
    pub depth: Option<Attachment>,
    pub stencil: Option<Attachment>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Aspect {
    Color(usize),
    Depth,
    Stencil,
}

impl Aspect {
    /// Its place among a target's slots, and its bit in masks of them.
    pub(super) fn slot(self) -> usize {
        match self {
            Aspect::Depth => 0,
            Aspect::Stencil => 1,
            Aspect::Color(number) => 2 + number,
        }
    }
}

/// Pixels from `min` up to, but without, `max`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rect {
    pub min: [i32; 2],
    pub max: [i32; 2],
}

impl From<vk::Rect2D> for Rect {
    fn from(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
        Rect {
            min: [offset.x, offset.y],
            max: [offset.x.saturating_add_unsigned(extent.width), offset.y.saturating_add_unsigned(extent.height)],
        }
    }
}

impl Rect {
    pub fn intersect(self, other: Rect) -> Rect {
        Rect {
            min: [0, 1].map(|axis| self.min[axis].max(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].min(other.max[axis])),
        }
    }

    pub fn is_empty(self) -> bool {
        self.min[0] >= self.max[0] || self.min[1] >= self.max[1]
    }

    /// The box around both.
    pub fn union(self, other: Rect) -> Rect {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        Rect {
            min: [0, 1].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    pub fn pixels(self) -> u32 {
        if self.is_empty() { 0 } else { self.max[0].abs_diff(self.min[0]) * self.max[1].abs_diff(self.min[1]) }
    }

    /// Grown to the edges of the blocks of 4 by 4 pixels that it touches.
    pub fn whole_blocks(self) -> Rect {
        Rect { min: self.min.map(|at| at & !3), max: self.max.map(|at| (at + 3) & !3) }
    }

    /// The columns and rows of the tiles that it touches. It must lie in a render area.
    pub fn tiles(self) -> [Range<u32>; 2] {
        [0, 1].map(|axis| self.min[axis] as u32 / TILE_SIZE..(self.max[axis] as u32).div_ceil(TILE_SIZE))
    }
}

/// Packs clear values. It remembers the last for each slot, because most clears repeat it.
#[derive(Default)]
pub struct ClearValues {
    last: [Option<PackedValue>; SLOTS],
}

struct PackedValue {
    format: FormatRef,
    value: [u32; 4],
    words: [u32; 4],
}

impl ClearValues {
    pub fn pack(&mut self, slot: usize, format: FormatRef, value: [u32; 4]) -> [u32; 4] {
        let last = &mut self.last[slot];
        last.take_if(|last| last.format != format || last.value != value);
        let pack = || PackedValue { format, value, words: bytemuck::cast(pack_texel(format, value)) };
        last.get_or_insert_with(pack).words
    }
}

pub struct Slot {
    pub surface: Surface,
    pub planes: Planes,
    pub clear: Option<[u32; 4]>,
    pub store: bool,
    /// Where to, and by which routine unless the first sample is the result.
    pub resolve: Option<(Surface, Option<Routine<ResolveKey>>)>,
    pub is_implicit: bool,
    /// Holds implicit samples between flushes.
    memory: Option<DeviceMemory>,
}

impl Slot {
    /// Whether a tile's first contents come from elsewhere than `surface`.
    pub fn starts_afresh(&self) -> bool {
        self.clear.is_some() || self.is_implicit
    }
}

#[derive(Default)]
pub struct Target {
    pub area: Rect,
    pub layers: u32,
    pub view_mask: u32,
    pub slots: [Option<Slot>; SLOTS],
    pub plane_count: u32,
    /// The grid's first column and row, and how many it has.
    pub first_tile: [u32; 2],
    pub tiles: [u32; 2],
    /// For each tile, whether the slots that start afresh have yet to. Empty when none has.
    pub uncleared: Vec<bool>,
}

/// As `maxFramebufferWidth`, `Height` and `Layers` say.
const LIMITS: [u32; 3] = [16384, 16384, 2048];

impl Target {
    pub fn new(pass: &Pass) -> Target {
        Target::with_values(pass, &mut ClearValues::default())
    }

    pub fn with_values(pass: &Pass, values: &mut ClearValues) -> Target {
        let area = Rect::from(pass.area).intersect(Rect { min: [0; 2], max: [LIMITS[0] as i32, LIMITS[1] as i32] });
        let area = if area.is_empty() { Rect::default() } else { area };
        let first_tile = area.min.map(|at| at as u32 / TILE_SIZE);
        let tiles = [0, 1].map(|axis| (area.max[axis] as u32).div_ceil(TILE_SIZE) - first_tile[axis]);
        let layers = pass.view_mask.checked_ilog2().map_or(pass.layers.min(LIMITS[2]), |last| last + 1);
        let mut target = Target { area, layers, view_mask: pass.view_mask, first_tile, tiles, ..Target::default() };
        let attachments = [&pass.depth, &pass.stencil].into_iter().chain(&pass.colors);
        for (number, (slot, attachment)) in target.slots.iter_mut().zip(attachments).enumerate() {
            let Some(Attachment { surface, clear, store, resolve, is_implicit }) =
                attachment.clone().filter(|it| it.surface.format.bytes.is_power_of_two())
            else {
                continue;
            };
            let (format, samples) = (surface.format, surface.samples);
            let routine = |mode| {
                (mode != vk::ResolveModeFlags::SAMPLE_ZERO).then(|| Routine::new(ResolveKey { format, samples, mode }))
            };
            let resolve =
                resolve.filter(|(to, _)| to.format.bytes == format.bytes).map(|(to, mode)| (to, routine(mode)));
            let (planes, clear) =
                (Planes { format, first: target.plane_count }, clear.map(|value| values.pack(number, format, value)));
            *slot = Some(Slot { surface, planes, clear, store, resolve, is_implicit, memory: None });
            target.plane_count += samples * format.words() as u32;
        }
        // Vulkan leaves a layer past the pass's count undefined. Without attachments GPUs draw it, and Zink relies on that.
        if target.plane_count == 0 && pass.view_mask == 0 {
            target.layers = LIMITS[2];
        }
        if target.mask(Slot::starts_afresh) != 0 {
            target.uncleared = vec![true; target.tile_count()];
        }
        target
    }

    /// Implicit samples need memory only in a pass that is flushed before it ends.
    pub fn keep_implicit_samples(&mut self) {
        for slot in self.slots.iter_mut().flatten().filter(|slot| slot.is_implicit && slot.memory.is_none()) {
            let memory = DeviceMemory::new(slot.surface.bytes()).expect("there is no memory for a pass's samples");
            // SAFETY: the memory is kept beside the surface, and both end with the pass.
            slot.surface.span = unsafe { memory.bytes().detach() };
            slot.memory = Some(memory);
        }
    }

    pub fn slot(&self, aspect: Aspect) -> Option<&Slot> {
        self.slots.get(aspect.slot())?.as_ref()
    }

    /// The slots that pass a test.
    pub fn mask(&self, test: impl Fn(&Slot) -> bool) -> u32 {
        self.slots.iter().rev().fold(0, |mask, slot| mask << 1 | u32::from(slot.as_ref().is_some_and(&test)))
    }

    /// The slots of a mask.
    pub fn slots_of(&self, mask: u32) -> impl Iterator<Item = &Slot> {
        set_bits(mask).filter_map(|number| self.slots[number].as_ref())
    }

    pub fn last_layer(&self) -> u32 {
        self.layers.saturating_sub(1)
    }

    pub fn is_uncleared(&self, tile: u32) -> bool {
        self.uncleared.get(tile as usize) == Some(&true)
    }

    pub fn tiles_of_layer(&self, layer: u32) -> Range<u32> {
        let count = self.tiles[0] * self.tiles[1];
        layer * count..(layer + 1) * count
    }

    /// The part of a tile that is inside the render area.
    pub fn tile_area(&self, number: u32) -> Rect {
        let (origin, _) = self.tile_place(number);
        self.area.intersect(Rect { min: origin.map(|at| at as i32), max: origin.map(|at| (at + TILE_SIZE) as i32) })
    }

    fn tile_count(&self) -> usize {
        (self.tiles[0] * self.tiles[1] * self.layers) as usize
    }

    #[inline]
    pub fn tile_number(&self, [column, row]: [u32; 2], layer: u32) -> u32 {
        (layer * self.tiles[1] + row - self.first_tile[1]) * self.tiles[0] + column - self.first_tile[0]
    }

    /// A tile's first pixel, and its layer.
    pub fn tile_place(&self, number: u32) -> ([u32; 2], u32) {
        let ([columns, rows], [left, top]) = (self.tiles, self.first_tile);
        ([left + number % columns, top + number / columns % rows].map(|at| at * TILE_SIZE), number / columns / rows)
    }

    pub fn renders_to(&self, layer: u32) -> bool {
        layer < self.layers && (self.view_mask == 0 || self.view_mask >> layer & 1 != 0)
    }
}
