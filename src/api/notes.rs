//! Records for the sanitizer what barriers and render passes say, which the driver itself has no use for.

use super::prelude::*;
use super::resources::buffer_range;
use crate::object::note::{self, AttachmentUse, Barrier, Beginning, Layers, Note, SubpassNote, Transition};
use crate::object::render_pass::notes::{Layouts, Ordering, SubpassDependency};
use crate::render::Aspect;
use crate::sanitizer::memory::{WORD, addresses_of};
use crate::sanitizer::order::{Dependency, Scope};
use crate::sanitizer::wants_notes;
use vk::{AccessFlags2 as Accesses, Handle as _, ImageAspectFlags as Aspects, PipelineStageFlags2 as Stages};

pub fn wide_stages(stages: vk::PipelineStageFlags) -> Stages {
    Stages::from_raw(stages.as_raw().into())
}

fn wide_accesses(accesses: vk::AccessFlags) -> Accesses {
    Accesses::from_raw(accesses.as_raw().into())
}

/// Every barrier of the second version has these members.
macro_rules! dependency {
    ($barrier:expr) => {
        Dependency {
            first: Scope::first($barrier.src_stage_mask, $barrier.src_access_mask),
            second: Scope::second($barrier.dst_stage_mask, $barrier.dst_access_mask),
            memory: None,
        }
    };
}

/// The semaphore between the two halves of a transfer of ownership does the ordering, whichever half this is.
fn with_families(dependency: Dependency, source: u32, target: u32) -> Dependency {
    if source == target {
        return dependency;
    }
    let accesses = Accesses::MEMORY_READ | Accesses::MEMORY_WRITE;
    let (first, second) = (Scope::first(Stages::ALL_COMMANDS, accesses), Scope::second(Stages::ALL_COMMANDS, accesses));
    Dependency { first, second, ..dependency }
}

/// The barriers of one command.
#[derive(Default)]
struct Batch {
    dependencies: Vec<Dependency>,
    transitions: Vec<Transition>,
}

impl Batch {
    unsafe fn add_buffer(&mut self, barrier: &vk::BufferMemoryBarrier2) {
        let bytes = addresses_of(buffer_range(barrier.buffer, barrier.offset, barrier.size));
        let words = bytes.start / WORD * WORD..bytes.end.next_multiple_of(WORD);
        let dependency = Dependency { memory: Some(vec![words]), ..dependency!(barrier) };
        self.dependencies.push(with_families(
            dependency,
            barrier.src_queue_family_index,
            barrier.dst_queue_family_index,
        ));
    }

    unsafe fn add_image(&mut self, barrier: &vk::ImageMemoryBarrier2) {
        let (image, range) = (barrier.image.get(), barrier.subresource_range);
        let memory = note::subresources(image, range, false).map(|slices| addresses_of(note::bytes_of(slices)));
        let dependency = Dependency { memory: Some(memory.collect()), ..dependency!(barrier) };
        self.dependencies.push(with_families(
            dependency,
            barrier.src_queue_family_index,
            barrier.dst_queue_family_index,
        ));
        if barrier.old_layout != barrier.new_layout {
            // With maintenance9, a transition of such an image may be of some slices only.
            let by_slices = image.info.flags.contains(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE);
            let discards = barrier.old_layout == vk::ImageLayout::UNDEFINED;
            self.transitions
                .extend(note::subresources(image, range, by_slices).map(|texels| Transition { texels, discards }));
        }
    }

    unsafe fn record(self, buffer: vk::CommandBuffer, name: &'static str, events: &[vk::Event]) {
        let events = events.iter().map(|event| event.as_raw()).collect();
        let barrier = Barrier { name, dependencies: self.dependencies.into(), events, transitions: self.transitions };
        buffer.get_mut().note(Note::Barrier(barrier));
    }

    unsafe fn of(info: &vk::DependencyInfo) -> Batch {
        let mut batch = Batch::default();
        for barrier in slice(info.p_memory_barriers, info.memory_barrier_count) {
            batch.dependencies.push(dependency!(barrier));
        }
        for barrier in slice(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count) {
            batch.add_buffer(barrier);
        }
        for barrier in slice(info.p_image_memory_barriers, info.image_memory_barrier_count) {
            batch.add_image(barrier);
        }
        // Barriers of extensions, as on ranges of device addresses, are taken to order everything.
        if chain(info.p_next).next().is_some() {
            batch.dependencies.push(with_families(dependency!(vk::MemoryBarrier2::default()), 0, 1));
        }
        batch
    }
}

/// The arguments that the first versions of `vkCmdPipelineBarrier` and `vkCmdWaitEvents` share.
pub struct FirstBarriers<'a> {
    pub source: vk::PipelineStageFlags,
    pub target: vk::PipelineStageFlags,
    pub memory: &'a [vk::MemoryBarrier<'a>],
    pub buffers: &'a [vk::BufferMemoryBarrier<'a>],
    pub images: &'a [vk::ImageMemoryBarrier<'a>],
}

#[cold]
pub unsafe fn barriers(buffer: vk::CommandBuffer, events: &[vk::Event], barriers: FirstBarriers) {
    macro_rules! widened {
        ($kind:ident, $barrier:expr $(, $member:ident)*) => {
            vk::$kind {
                src_stage_mask: wide_stages(barriers.source),
                dst_stage_mask: wide_stages(barriers.target),
                src_access_mask: wide_accesses($barrier.src_access_mask),
                dst_access_mask: wide_accesses($barrier.dst_access_mask),
                $($member: $barrier.$member,)*
                ..Default::default()
            }
        };
    }
    let mut batch = Batch::default();
    // The stages are ordered even if there is no barrier.
    for barrier in barriers.memory.iter().chain([&vk::MemoryBarrier::default()]) {
        let barrier = widened!(MemoryBarrier2, barrier);
        batch.dependencies.push(dependency!(barrier));
    }
    for barrier in barriers.buffers {
        batch.add_buffer(&widened!(
            BufferMemoryBarrier2,
            barrier,
            src_queue_family_index,
            dst_queue_family_index,
            buffer,
            offset,
            size
        ));
    }
    for barrier in barriers.images {
        batch.add_image(&widened!(
            ImageMemoryBarrier2,
            barrier,
            src_queue_family_index,
            dst_queue_family_index,
            image,
            subresource_range,
            old_layout,
            new_layout
        ));
    }
    batch.record(buffer, if events.is_empty() { "vkCmdPipelineBarrier" } else { "vkCmdWaitEvents" }, events);
}

#[inline]
pub unsafe fn barriers2(buffer: vk::CommandBuffer, events: &[vk::Event], info: *const vk::DependencyInfo) {
    if wants_notes() {
        let name = if events.is_empty() { "vkCmdPipelineBarrier2" } else { "vkCmdWaitEvents2" };
        Batch::of(&*info).record(buffer, name, events);
    }
}

pub unsafe fn set_event(buffer: vk::CommandBuffer, event: vk::Event, stages: Stages) {
    if wants_notes() {
        buffer.get_mut().note(Note::SetEvent { event: event.as_raw(), stages });
    }
}

pub unsafe fn set_event2(buffer: vk::CommandBuffer, event: vk::Event, info: *const vk::DependencyInfo) {
    if wants_notes() {
        let dependencies = Batch::of(&*info).dependencies;
        set_event(
            buffer,
            event,
            dependencies.iter().fold(Stages::NONE, |all, dependency| all | dependency.first.stages),
        );
    }
}

unsafe fn attachment_uses(
    pass: &vk::RenderingInfo,
    area: vk::Rect2D,
    aspect: Aspect,
    info: &vk::RenderingAttachmentInfo,
) -> Vec<AttachmentUse> {
    let flag = match aspect {
        Aspect::Color(_) => Aspects::COLOR,
        Aspect::Depth => Aspects::DEPTH,
        Aspect::Stencil => Aspects::STENCIL,
    };
    let surface_of = |view: vk::ImageView| view.optional()?.attachment(flag);
    let Some(surface) = surface_of(info.image_view) else { return Vec::new() };
    let suspends = pass.flags.contains(vk::RenderingFlags::SUSPENDING);
    let resolves = !info.resolve_mode.is_empty() && !suspends;
    let resolved = if resolves { surface_of(info.resolve_image_view) } else { None };
    let describe = |layers: Layers| AttachmentUse {
        aspect,
        texels: layers.of(surface),
        load: (!pass.flags.contains(vk::RenderingFlags::RESUMING)).then_some(info.load_op),
        store: (!suspends).then_some(info.store_op),
        is_read_only: note::is_read_only(info.image_layout, aspect),
        resolved: resolved.map(|resolved| layers.of(resolved)),
    };
    Layers::all(area, pass.layer_count, pass.view_mask).map(describe).collect()
}

pub unsafe fn begin_rendering(buffer: vk::CommandBuffer, info: &vk::RenderingInfo, area: vk::Rect2D) {
    if !wants_notes() {
        return;
    }
    let colors = slice(info.p_color_attachments, info.color_attachment_count).iter().enumerate();
    let all = colors
        .map(|(place, color)| (Aspect::Color(place), color))
        .chain(info.p_depth_attachment.as_ref().map(|depth| (Aspect::Depth, depth)))
        .chain(info.p_stencil_attachment.as_ref().map(|stencil| (Aspect::Stencil, stencil)));
    let attachments = all.flat_map(|(aspect, attachment)| attachment_uses(info, area, aspect, attachment)).collect();
    let resumes = info.flags.contains(vk::RenderingFlags::RESUMING);
    let beginning = if resumes { Beginning::Resumption } else { Beginning::RenderPass };
    buffer.get_mut().note(Note::BeginSubpass(SubpassNote { name: "vkCmdBeginRendering", beginning, attachments }));
}

/// Both versions of a subpass's description have these members.
macro_rules! references {
    ($subpass:expr) => {
        [
            slice($subpass.p_depth_stencil_attachment, 1),
            slice($subpass.p_color_attachments, $subpass.color_attachment_count),
            slice($subpass.p_resolve_attachments, $subpass.color_attachment_count),
            slice($subpass.p_input_attachments, $subpass.input_attachment_count),
        ]
        .into_iter()
        .flatten()
    };
}

/// And both versions of a dependency have these.
macro_rules! subpass_dependency {
    ($given:expr, $masks:expr) => {{
        let masks: Option<&vk::MemoryBarrier2> = $masks;
        let masks = masks.copied().unwrap_or(vk::MemoryBarrier2 {
            src_stage_mask: wide_stages($given.src_stage_mask),
            dst_stage_mask: wide_stages($given.dst_stage_mask),
            src_access_mask: wide_accesses($given.src_access_mask),
            dst_access_mask: wide_accesses($given.dst_access_mask),
            ..Default::default()
        });
        SubpassDependency { source: $given.src_subpass, target: $given.dst_subpass, dependency: dependency!(masks) }
    }};
}

pub unsafe fn ordering(info: &vk::RenderPassCreateInfo) -> Option<Ordering> {
    let attachments = slice(info.p_attachments, info.attachment_count);
    let references =
        |subpass: &vk::SubpassDescription| references!(subpass).map(|it| (it.attachment, [it.layout; 2])).collect();
    wants_notes().then(|| Ordering {
        dependencies: slice(info.p_dependencies, info.dependency_count)
            .iter()
            .map(|it| subpass_dependency!(it, None))
            .collect(),
        initial_layouts: attachments.iter().map(|attachment| [attachment.initial_layout; 2]).collect(),
        final_layouts: attachments.iter().map(|attachment| [attachment.final_layout; 2]).collect(),
        references: slice(info.p_subpasses, info.subpass_count).iter().map(references).collect(),
    })
}

unsafe fn references2(subpass: &vk::SubpassDescription2) -> Vec<(u32, Layouts)> {
    let resolve = find_or_default::<vk::SubpassDescriptionDepthStencilResolve>(subpass.p_next);
    let all = references!(subpass).chain(resolve.p_depth_stencil_resolve_attachment.as_ref());
    let layouts = |reference: &vk::AttachmentReference2| {
        let stencil = find::<vk::AttachmentReferenceStencilLayout>(reference.p_next);
        (reference.attachment, [reference.layout, stencil.map_or(reference.layout, |it| it.stencil_layout)])
    };
    all.filter(|reference| reference.attachment != vk::ATTACHMENT_UNUSED).map(layouts).collect()
}

pub unsafe fn ordering2(info: &vk::RenderPassCreateInfo2) -> Option<Ordering> {
    if !wants_notes() {
        return None;
    }
    let mut ordering = Ordering::default();
    for attachment in slice(info.p_attachments, info.attachment_count) {
        let stencil = find::<vk::AttachmentDescriptionStencilLayout>(attachment.p_next);
        let (first, last) = (attachment.initial_layout, attachment.final_layout);
        ordering.initial_layouts.push([first, stencil.map_or(first, |it| it.stencil_initial_layout)]);
        ordering.final_layouts.push([last, stencil.map_or(last, |it| it.stencil_final_layout)]);
    }
    for given in slice(info.p_dependencies, info.dependency_count) {
        ordering.dependencies.push(subpass_dependency!(given, find(given.p_next)));
    }
    ordering.references = slice(info.p_subpasses, info.subpass_count).iter().map(|it| references2(it)).collect();
    Some(ordering)
}
