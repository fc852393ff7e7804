//! A render pass instance, as a command describes it.

use super::shading_rate::RateAttachment;
use crate::resource::Surface;
use ash::vk;

pub const MAX_COLOR_TARGETS: usize = 8;
/// Depth, stencil and the colour attachments.
pub const MAX_ATTACHMENTS: usize = 2 + MAX_COLOR_TARGETS;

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
    pub shading_rate: Option<RateAttachment>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Aspect {
    Color(usize),
    Depth,
    Stencil,
}

impl Aspect {
    /// Its place among a framebuffer's attachments, and its bit in masks of them.
    pub(super) fn slot(self) -> usize {
        match self {
            Aspect::Depth => 0,
            Aspect::Stencil => 1,
            Aspect::Color(number) => 2 + number,
        }
    }
}
