//! Render passes, each subpass of which is lowered to the `Pass` that dynamic rendering makes.

pub mod notes;

use super::region::stencil_of;
use crate::render::shading_rate::RateAttachment;
use crate::render::{Attachment, Pass};
use crate::resource::ImageView;
use ash::vk::{self, ImageAspectFlags as Aspect, ResolveModeFlags as Mode};
use std::sync::Arc;

/// The first of each pair is for colour or depth, the second for stencil.
pub struct Operations {
    pub load: [vk::AttachmentLoadOp; 2],
    pub store: [vk::AttachmentStoreOp; 2],
}

/// Attachments by number, or `VK_ATTACHMENT_UNUSED`.
pub struct Subpass {
    pub view_mask: u32,
    pub inputs: Vec<u32>,
    pub colors: Vec<u32>,
    pub resolves: Vec<u32>,
    pub depth_stencil: u32,
    pub depth_stencil_resolve: (u32, [Mode; 2]),
    /// How many samples single-sampled attachments are drawn on with.
    pub samples: u32,
    /// The attachment, and how many pixels each of its texels is for.
    pub shading_rate: Option<(u32, vk::Extent2D)>,
}

impl Subpass {
    fn uses(&self, attachment: u32) -> bool {
        let rate = self.shading_rate.map_or(vk::ATTACHMENT_UNUSED, |(number, _)| number);
        [&self.inputs[..], &self.colors, &self.resolves, &[self.depth_stencil, self.depth_stencil_resolve.0, rate]]
            .iter()
            .any(|list| list.contains(&attachment))
    }
}

pub struct RenderPass {
    pub attachments: Vec<Operations>,
    pub subpasses: Vec<Subpass>,
    /// Only for the sanitizer.
    pub ordering: Option<notes::Ordering>,
}

#[derive(Clone)]
pub struct Framebuffer {
    pub views: Vec<Arc<ImageView>>,
    pub layers: u32,
}

/// A render pass that is being recorded.
pub struct RenderPassInstance {
    pub render_pass: Arc<RenderPass>,
    pub framebuffer: Framebuffer,
    pub area: vk::Rect2D,
    pub clear_values: Vec<[u32; 4]>,
    pub subpass: usize,
}

impl RenderPassInstance {
    fn view(&self, number: u32) -> Option<&Arc<ImageView>> {
        self.framebuffer.views.get(number as usize)
    }

    fn attachment(&self, number: u32, aspect: Aspect, is_first_use: bool) -> Option<Attachment> {
        let surface = self.view(number)?.attachment(aspect)?;
        let operations = &self.render_pass.attachments[number as usize];
        let side = usize::from(aspect == Aspect::STENCIL);
        let clears = is_first_use && operations.load[side] == vk::AttachmentLoadOp::CLEAR;
        let value = self.clear_values.get(number as usize).filter(|_| clears);
        let is_used_later = self.render_pass.subpasses[self.subpass + 1..].iter().any(|later| later.uses(number));
        let store = is_used_later || operations.store[side] != vk::AttachmentStoreOp::DONT_CARE;
        Some(Attachment::new(surface, value.map(|&value| if side == 1 { stencil_of(value) } else { value }), store))
    }

    /// The views in which the current subpass is the first to use an attachment. Without multiview there is one view.
    fn fresh_views(&self, number: u32) -> u32 {
        let subpasses = &self.render_pass.subpasses;
        let earlier = subpasses[..self.subpass].iter().filter(|earlier| earlier.uses(number));
        earlier.fold(subpasses[self.subpass].view_mask.max(1), |fresh, earlier| fresh & !earlier.view_mask.max(1))
    }

    fn empty_pass(&self, view_mask: u32) -> Pass {
        Pass { area: self.area, layers: self.framebuffer.layers, view_mask, ..Pass::default() }
    }

    /// A pass for a clear that the subpass's own cannot do: of only some views, or of what is not rendered to.
    fn separate_clear(&self, subpass: &Subpass, number: u32) -> Option<Pass> {
        let fresh = self.fresh_views(number);
        let is_written =
            subpass.colors.contains(&number) || subpass.resolves.contains(&number) || subpass.depth_stencil == number;
        if !subpass.uses(number) || fresh == 0 || is_written && fresh == subpass.view_mask.max(1) {
            return None;
        }
        let [color, depth, stencil] = [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL].map(|aspect| {
            let cleared = self.attachment(number, aspect, true).filter(|attachment| attachment.clear.is_some());
            cleared.map(|attachment| Attachment { store: true, ..attachment })
        });
        let is_needed = color.is_some() || depth.is_some() || stencil.is_some();
        is_needed.then(|| Pass { colors: vec![color], depth, stencil, ..self.empty_pass(fresh & subpass.view_mask) })
    }

    /// The passes that must come before the current subpass's own.
    pub fn separate_clears(&self) -> impl Iterator<Item = Pass> {
        let subpass = &self.render_pass.subpasses[self.subpass];
        (0..self.render_pass.attachments.len() as u32).filter_map(|number| self.separate_clear(subpass, number))
    }

    /// What the current subpass is lowered to.
    pub fn pass(&self) -> Pass {
        let subpass = &self.render_pass.subpasses[self.subpass];
        let target = |number: u32, aspect, resolve: u32, mode: Option<Mode>| {
            let attachment = self.attachment(number, aspect, self.fresh_views(number) == subpass.view_mask.max(1))?;
            let mode = mode.unwrap_or(attachment.surface.format.usual_resolve());
            let resolve = self.view(resolve).filter(|_| mode != Mode::NONE).and_then(|view| view.attachment(aspect));
            Some(
                Attachment { resolve: resolve.map(|surface| (surface, mode)), ..attachment }
                    .rendered_with(subpass.samples, mode),
            )
        };
        let resolves = subpass.resolves.iter().copied().chain(std::iter::repeat(vk::ATTACHMENT_UNUSED));
        let (resolve, modes) = subpass.depth_stencil_resolve;
        Pass {
            colors: subpass
                .colors
                .iter()
                .zip(resolves)
                .map(|(&color, resolve)| target(color, Aspect::COLOR, resolve, None))
                .collect(),
            depth: target(subpass.depth_stencil, Aspect::DEPTH, resolve, Some(modes[0])),
            stencil: target(subpass.depth_stencil, Aspect::STENCIL, resolve, Some(modes[1])),
            shading_rate: subpass.shading_rate.and_then(|(number, size)| RateAttachment::new(self.view(number)?, size)),
            ..self.empty_pass(subpass.view_mask)
        }
    }
}
