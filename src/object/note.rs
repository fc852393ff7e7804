//! What commands say about order and contents, which running them needs none of. It is recorded only for the sanitizer.

use crate::render::Aspect;
use crate::resource::{Image, Span, Surface};
use crate::sanitizer::order::{Dependency, Handle};
use ash::vk::{self, PipelineStageFlags2 as Stages};
use std::sync::Arc;

pub enum Note {
    /// Follows the command that finishes the work before it.
    Barrier(Barrier),
    SetEvent {
        event: Handle,
        stages: Stages,
    },
    /// These two enclose the regions of one command.
    BeginTransfers(TransferKind),
    EndTransfers,
    /// These two enclose the commands of a subpass, or of dynamic rendering.
    BeginSubpass(SubpassNote),
    EndSubpass,
}

/// A transfer command's name, and its stage.
#[derive(Clone, Copy)]
pub struct TransferKind {
    pub name: &'static str,
    pub stages: Stages,
}

impl TransferKind {
    pub const BLIT: TransferKind = TransferKind { name: "vkCmdBlitImage", stages: Stages::BLIT };
    pub const RESOLVE: TransferKind = TransferKind { name: "vkCmdResolveImage", stages: Stages::RESOLVE };

    pub fn copy(name: &'static str) -> TransferKind {
        TransferKind { name, stages: Stages::COPY }
    }

    pub fn clear(name: &'static str) -> TransferKind {
        TransferKind { name, stages: Stages::CLEAR }
    }

    /// The specification lists an update among the clears, and treats it as a copy.
    pub fn update(name: &'static str) -> TransferKind {
        TransferKind { name, stages: Stages::CLEAR | Stages::COPY }
    }
}

pub struct Barrier {
    pub name: &'static str,
    pub dependencies: Arc<[Dependency]>,
    /// Those that it waits for.
    pub events: Vec<Handle>,
    pub transitions: Vec<Transition>,
}

/// A change of layout, of whole slices of one level.
#[derive(Clone, Copy)]
pub struct Transition {
    pub texels: Surface,
    /// Whether it is from `UNDEFINED`.
    pub discards: bool,
}

/// All the bytes of whole slices.
pub fn bytes_of(slices: Surface) -> Span {
    slices.span.slice(0, slices.bytes())
}

/// The slices of each plane and level in a range. The layers of a 3D image mean slices only with `by_slices`.
pub fn subresources(image: &Image, range: vk::ImageSubresourceRange, by_slices: bool) -> impl Iterator<Item = Surface> {
    let has_layers = image.info.kind != vk::ImageType::TYPE_3D || by_slices;
    image.info.format.planes_of(range.aspect_mask).flat_map(move |plane| {
        (range.base_mip_level..image.info.levels).take(range.level_count as usize).map(move |level| {
            let whole = image.surface(plane, level);
            if has_layers { whole.slices(range.base_array_layer, range.layer_count) } else { whole }
        })
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Beginning {
    RenderPass,
    NextSubpass,
    /// Of dynamic rendering that was suspended.
    Resumption,
}

#[derive(Clone)]
pub struct SubpassNote {
    pub name: &'static str,
    pub beginning: Beginning,
    pub attachments: Vec<AttachmentUse>,
}

/// One aspect of an attachment, in all its layers or in one view.
#[derive(Clone, Copy)]
pub struct AttachmentUse {
    pub aspect: Aspect,
    /// Inside the render area.
    pub texels: Surface,
    /// Present in the first subpass that uses it.
    pub load: Option<vk::AttachmentLoadOp>,
    /// Present in the last.
    pub store: Option<vk::AttachmentStoreOp>,
    pub is_read_only: bool,
    pub resolved: Option<Surface>,
}

/// The part of a render area that one `AttachmentUse` is for.
#[derive(Clone, Copy)]
pub struct Layers {
    pub area: vk::Rect2D,
    pub first: u32,
    pub count: u32,
}

impl Layers {
    /// One for each view, or without a mask one for all layers.
    pub fn all(area: vk::Rect2D, layers: u32, view_mask: u32) -> impl Iterator<Item = Layers> {
        let views = (0..u32::BITS).filter(move |view| view_mask.max(1) >> view & 1 != 0);
        views.map(move |first| Layers { area, first, count: if view_mask == 0 { layers } else { 1 } })
    }

    pub fn of(self, attachment: Surface) -> Surface {
        let vk::Rect2D { offset, extent } = self.area;
        attachment.part([offset.x as u32, offset.y as u32, self.first], [extent.width, extent.height, self.count])
    }
}

pub fn is_read_only(layout: vk::ImageLayout, aspect: Aspect) -> bool {
    use vk::ImageLayout as Layout;
    match layout {
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL => aspect == Aspect::Depth,
        Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL => aspect == Aspect::Stencil,
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL | Layout::READ_ONLY_OPTIMAL => true,
        Layout::DEPTH_READ_ONLY_OPTIMAL | Layout::STENCIL_READ_ONLY_OPTIMAL => true,
        _ => false,
    }
}
