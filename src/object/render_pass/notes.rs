//! A render pass's dependencies, layout transitions and uses of attachments, as notes for the sanitizer.
//!
//! A dependency counts as a barrier before the subpass that it leads to. Of the automatic transitions, those away from
//! the initial layouts are accesses of their own, and the others count as parts of the subpasses around them.

use super::{RenderPassInstance, Subpass};
use crate::object::note::{self, AttachmentUse, Barrier, Beginning, Layers, Note, SubpassNote, Transition};
use crate::render::Aspect;
use crate::sanitizer::order::{Dependency, Scope};
use ash::vk::{self, AccessFlags2 as Accesses, ImageAspectFlags as Aspects, PipelineStageFlags2 as Stages};

/// The first is for colour or depth, the second for stencil.
pub type Layouts = [vk::ImageLayout; 2];

pub struct SubpassDependency {
    /// Each a subpass, or `VK_SUBPASS_EXTERNAL`.
    pub source: u32,
    pub target: u32,
    pub dependency: Dependency,
}

#[derive(Default)]
pub struct Ordering {
    pub dependencies: Vec<SubpassDependency>,
    /// By attachment, as is the next.
    pub initial_layouts: Vec<Layouts>,
    pub final_layouts: Vec<Layouts>,
    /// For each subpass: the attachments that it refers to, each with its layouts there.
    pub references: Vec<Vec<(u32, Layouts)>>,
}

impl Ordering {
    fn layouts(&self, subpass: usize, attachment: u32) -> Option<Layouts> {
        self.references[subpass].iter().find(|(number, _)| *number == attachment).map(|&(_, layouts)| layouts)
    }

    fn between(&self, is_wanted: impl Fn(u32, u32) -> bool) -> Vec<Dependency> {
        let wanted = self.dependencies.iter().filter(|it| it.source != it.target && is_wanted(it.source, it.target));
        wanted.map(|it| it.dependency.clone()).collect()
    }
}

fn side(aspect: Aspects) -> usize {
    usize::from(aspect == Aspects::STENCIL)
}

/// What stands in for a missing dependency from `VK_SUBPASS_EXTERNAL`.
fn implicit_before() -> Dependency {
    let accesses = Accesses::INPUT_ATTACHMENT_READ
        | Accesses::COLOR_ATTACHMENT_READ
        | Accesses::COLOR_ATTACHMENT_WRITE
        | Accesses::DEPTH_STENCIL_ATTACHMENT_READ
        | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let first = Scope::first(Stages::TOP_OF_PIPE, Accesses::NONE);
    Dependency { first, second: Scope::second(Stages::ALL_COMMANDS, accesses), memory: None }
}

/// A transition to a final layout leaves the attachments' writes available.
fn implicit_after() -> Dependency {
    let writes = Accesses::COLOR_ATTACHMENT_WRITE | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let second = Scope::second(Stages::BOTTOM_OF_PIPE, Accesses::NONE);
    Dependency { first: Scope::first(Stages::ALL_COMMANDS, writes), second, memory: None }
}

impl RenderPassInstance {
    fn subpass(&self) -> &Subpass {
        &self.render_pass.subpasses[self.subpass]
    }

    fn transitions(&self, ordering: &Ordering) -> Vec<Transition> {
        let mut transitions = Vec::new();
        for (number, (view, initial)) in (0..).zip(self.framebuffer.views.iter().zip(&ordering.initial_layouts)) {
            let Some(layouts) = ordering.layouts(self.subpass, number) else { continue };
            let mut earlier = self.render_pass.subpasses[..self.subpass].iter();
            if earlier.any(|subpass| subpass.uses(number)) {
                continue;
            }
            for aspect in [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL] {
                let (old, new) = (initial[side(aspect)], layouts[side(aspect)]);
                let Some(surface) = view.attachment(aspect).filter(|_| old != new) else { continue };
                for layers in Layers::all(self.area, self.framebuffer.layers, self.subpass().view_mask) {
                    let texels = surface.slices(layers.first, layers.count);
                    transitions.push(Transition { texels, discards: old == vk::ImageLayout::UNDEFINED });
                }
            }
        }
        transitions
    }

    fn uses_of(&self, ordering: &Ordering, aspect: Aspect, number: u32, resolve: u32) -> Vec<AttachmentUse> {
        let flag = match aspect {
            Aspect::Color(_) => Aspects::COLOR,
            Aspect::Depth => Aspects::DEPTH,
            Aspect::Stencil => Aspects::STENCIL,
        };
        let Some(surface) = self.view(number).and_then(|view| view.attachment(flag)) else { return Vec::new() };
        let operations = &self.render_pass.attachments[number as usize];
        let layouts = ordering.layouts(self.subpass, number).unwrap_or_default();
        let later = self.render_pass.subpasses[self.subpass + 1..].iter().filter(|later| later.uses(number));
        let later_views = later.fold(0, |views, later| views | later.view_mask.max(1));
        let resolved = self.view(resolve).and_then(|view| view.attachment(flag));
        let describe = |layers: Layers| AttachmentUse {
            aspect,
            texels: layers.of(surface),
            load: (self.fresh_views(number) >> layers.first & 1 != 0).then_some(operations.load[side(flag)]),
            store: (later_views >> layers.first & 1 == 0).then_some(operations.store[side(flag)]),
            is_read_only: note::is_read_only(layouts[side(flag)], aspect),
            resolved: resolved.map(|resolved| layers.of(resolved)),
        };
        Layers::all(self.area, self.framebuffer.layers, self.subpass().view_mask).map(describe).collect()
    }

    fn attachment_uses(&self, ordering: &Ordering) -> Vec<AttachmentUse> {
        let subpass = self.subpass();
        let mut uses = Vec::new();
        for (place, &color) in subpass.colors.iter().enumerate() {
            let resolve = subpass.resolves.get(place).copied().unwrap_or(vk::ATTACHMENT_UNUSED);
            uses.extend(self.uses_of(ordering, Aspect::Color(place), color, resolve));
        }
        let (resolve, modes) = subpass.depth_stencil_resolve;
        for (aspect, mode) in [Aspect::Depth, Aspect::Stencil].into_iter().zip(modes) {
            let resolve = if mode.is_empty() { vk::ATTACHMENT_UNUSED } else { resolve };
            uses.extend(self.uses_of(ordering, aspect, subpass.depth_stencil, resolve));
        }
        uses
    }

    /// What goes before the present subpass.
    pub fn opening_notes(&self) -> Vec<Note> {
        let Some(ordering) = &self.render_pass.ordering else { return Vec::new() };
        let present = self.subpass as u32;
        let transitions = self.transitions(ordering);
        let mut dependencies = ordering.between(|_, target| target == present);
        let has_external =
            !ordering.between(|source, target| (source, target) == (vk::SUBPASS_EXTERNAL, present)).is_empty();
        if !transitions.is_empty() {
            // A transition also waits for the dependencies of the later subpasses that use its attachment.
            dependencies.extend(ordering.between(|source, target| source == vk::SUBPASS_EXTERNAL && target > present));
            dependencies.extend((!has_external).then(implicit_before));
        }
        let (name, beginning) = match self.subpass {
            0 => ("vkCmdBeginRenderPass", Beginning::RenderPass),
            _ => ("vkCmdNextSubpass", Beginning::NextSubpass),
        };
        vec![
            Note::Barrier(Barrier { name, dependencies: dependencies.into(), events: Vec::new(), transitions }),
            Note::BeginSubpass(SubpassNote { name, beginning, attachments: self.attachment_uses(ordering) }),
        ]
    }

    /// What goes after the last subpass has ended.
    pub fn closing_note(&self) -> Option<Note> {
        let ordering = self.render_pass.ordering.as_ref()?;
        let mut dependencies = ordering.between(|_, target| target == vk::SUBPASS_EXTERNAL);
        let mut references = ordering.references.iter().flatten();
        if references
            .any(|&(number, layouts)| ordering.final_layouts.get(number as usize).is_some_and(|it| *it != layouts))
        {
            dependencies.push(implicit_after());
        }
        let name = "vkCmdEndRenderPass";
        Some(Note::Barrier(Barrier {
            name,
            dependencies: dependencies.into(),
            events: Vec::new(),
            transitions: Vec::new(),
        }))
    }
}
