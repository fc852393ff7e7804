//! The open render pass instance: its attachments, and their planes in a tile.
//!
//! Each attachment has a *slot*, which `Aspect::slot` gives. A *mask* is a set of slots, with one bit for each.

use super::canvas::{Canvas, MAX_LAYERS};
use super::pass::{Aspect, Attachment, MAX_ATTACHMENTS, Pass};
use super::plane::set_bits;
use super::shading_rate::RateAttachment;
use crate::format::FormatRef;
use crate::resource::{DeviceMemory, Surface};
use crate::routine::pack_texel;
use crate::routine::pixel::Planes;
use crate::routine::resolve::ResolveKey;
use crate::runtime::Routine;
use ash::vk;

/// How far a flush goes.
#[derive(Clone, Copy, PartialEq)]
pub enum FlushDepth {
    /// Tiles without work keep their clears for later.
    Draws,
    Memory,
    /// The pass ends: attachments are resolved, and those that nothing will read are not stored.
    End,
}

/// Packs clear values. It remembers the last for each slot, because most clears repeat it.
#[derive(Default)]
pub struct ClearValues {
    last: [Option<PackedValue>; MAX_ATTACHMENTS],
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

/// An attachment with its place in a tile.
pub struct TiledAttachment {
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

impl TiledAttachment {
    /// Whether a tile's first contents come from elsewhere than `surface`.
    pub fn starts_afresh(&self) -> bool {
        self.clear.is_some() || self.is_implicit
    }
}

#[derive(Default)]
pub struct Framebuffer {
    pub canvas: Canvas,
    pub slots: [Option<TiledAttachment>; MAX_ATTACHMENTS],
    pub plane_count: u32,
    pub shading_rate: Option<RateAttachment>,
    /// For each tile, whether the slots that start afresh have yet to. Empty when none has.
    pub uncleared: Vec<bool>,
}

impl Framebuffer {
    pub fn new(pass: &Pass, values: &mut ClearValues) -> Framebuffer {
        let mut framebuffer =
            Framebuffer { canvas: Canvas::new(pass), shading_rate: pass.shading_rate, ..Framebuffer::default() };
        let attachments = [&pass.depth, &pass.stencil].into_iter().chain(&pass.colors);
        for (slot, attachment) in attachments.enumerate().take(MAX_ATTACHMENTS) {
            if let Some(attachment) = attachment
                && attachment.surface.format.fits_tiles()
            {
                framebuffer.attach(slot, attachment, values);
            }
        }
        // Vulkan leaves a layer past the pass's count undefined. Without attachments GPUs draw it, and Zink relies on that.
        if framebuffer.plane_count == 0 && pass.view_mask == 0 {
            framebuffer.canvas.layers = MAX_LAYERS;
        }
        if framebuffer.mask(TiledAttachment::starts_afresh) != 0 {
            framebuffer.uncleared = vec![true; framebuffer.canvas.tile_count()];
        }
        framebuffer
    }

    /// Gives an attachment the next planes of a tile.
    fn attach(&mut self, slot: usize, attachment: &Attachment, values: &mut ClearValues) {
        let Surface { format, samples, .. } = attachment.surface;
        let routine_for = |mode| {
            (mode != vk::ResolveModeFlags::SAMPLE_ZERO).then(|| Routine::new(ResolveKey { format, samples, mode }))
        };
        let resolve = attachment.resolve.filter(|(to, _)| to.format.bytes == format.bytes);
        self.slots[slot] = Some(TiledAttachment {
            surface: attachment.surface,
            planes: Planes { format, first: self.plane_count },
            clear: attachment.clear.map(|value| values.pack(slot, format, value)),
            store: attachment.store,
            resolve: resolve.map(|(to, mode)| (to, routine_for(mode))),
            is_implicit: attachment.is_implicit,
            memory: None,
        });
        self.plane_count += samples * format.words() as u32;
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

    pub fn slot(&self, aspect: Aspect) -> Option<&TiledAttachment> {
        self.slots.get(aspect.slot())?.as_ref()
    }

    /// The slots that pass a test.
    pub fn mask(&self, test: impl Fn(&TiledAttachment) -> bool) -> u32 {
        self.slots.iter().rev().fold(0, |mask, slot| mask << 1 | u32::from(slot.as_ref().is_some_and(&test)))
    }

    /// The slots whose contents are needed after a flush.
    pub fn kept(&self, depth: FlushDepth) -> u32 {
        self.mask(|slot| slot.store || depth != FlushDepth::End)
    }

    /// The slots of a mask.
    pub fn slots_of(&self, mask: u32) -> impl Iterator<Item = &TiledAttachment> {
        set_bits(mask).filter_map(|number| self.slots[number].as_ref())
    }

    pub fn is_uncleared(&self, tile: u32) -> bool {
        self.uncleared.get(tile as usize) == Some(&true)
    }
}
