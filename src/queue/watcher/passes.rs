//! The accesses of attachments. Each covers the whole render area, as load and store operations do.

use super::{Watched, Watcher};
use crate::object::note::{self, AttachmentUse, Beginning, SubpassNote};
use crate::render::{Aspect, GraphicsState, Pass};
use crate::sanitizer::memory::addresses_of;
use crate::sanitizer::order::Operation;
use crate::sanitizer::{Access, Origin, Subpass, unwritten};
use ash::vk::{self, AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use std::ops::Range;
use std::sync::Arc;

/// What the draws of a subpass have done to an attachment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Drawn {
    Nothing,
    Tested,
    Written,
}

#[derive(Default)]
pub struct Rendering {
    /// Present inside a subpass.
    pub subpass: Option<Subpass>,
    last_subpass: Option<Subpass>,
    name: &'static str,
    attachments: Vec<(AttachmentUse, Drawn)>,
    /// Of the attachments.
    pub memory: Arc<[Range<u64>]>,
}

fn drawn_by(state: &GraphicsState, aspect: Aspect) -> Drawn {
    let changes_stencil = |face: usize| {
        let operations = state.stencil_ops[face];
        let all = [operations.fail, operations.pass, operations.depth_fail];
        state.stencil_write_masks[face] != 0 && all != [vk::StencilOp::KEEP; 3]
    };
    let has_color = |place: usize| state.color_write_enables[place] && !state.color_write_masks[place].is_empty();
    match aspect {
        _ if state.rasterizer_discard => Drawn::Nothing,
        Aspect::Color(place) if place < state.color_write_masks.len() && has_color(place) => Drawn::Written,
        Aspect::Depth if state.depth_test && state.depth_write => Drawn::Written,
        Aspect::Depth if state.depth_test => Drawn::Tested,
        Aspect::Stencil if state.stencil_test && (0..2).any(changes_stencil) => Drawn::Written,
        Aspect::Stencil if state.stencil_test => Drawn::Tested,
        _ => Drawn::Nothing,
    }
}

/// What a draw does that depends on an attachment's contents, whatever its fragments are.
fn use_of_contents(state: &GraphicsState, aspect: Aspect) -> Option<&'static str> {
    let compares = |compare| !matches!(compare, vk::CompareOp::ALWAYS | vk::CompareOp::NEVER);
    let adds = |place: usize| {
        let equation = state.blend_equations[place];
        let has_color = state.color_write_masks[place].contains(vk::ColorComponentFlags::R);
        state.blend_enables[place]
            && has_color
            && equation.advanced.is_none()
            && equation.destination[0] == vk::BlendFactor::ONE
    };
    match aspect {
        Aspect::Color(place) => adds(place).then_some("the blending"),
        Aspect::Depth => compares(state.depth_compare).then_some("the depth test"),
        Aspect::Stencil => {
            let tests =
                |face: usize| compares(state.stencil_ops[face].compare) && state.stencil_compare_masks[face] != 0;
            (tests(0) && tests(1)).then_some("the stencil test")
        }
    }
}

impl Rendering {
    pub fn note_write(&mut self, aspect: Aspect) {
        for (_, drawn) in self.attachments.iter_mut().filter(|(attachment, _)| attachment.aspect == aspect) {
            *drawn = Drawn::Written;
        }
    }
}

/// `tests` are the stages that it has if the attachment is not for colour.
fn operation(aspect: Aspect, tests: Stages, writes: bool) -> Operation {
    let output = Stages::COLOR_ATTACHMENT_OUTPUT;
    match (aspect, writes) {
        (Aspect::Color(_), false) => Operation::read(output, Accesses::COLOR_ATTACHMENT_READ),
        (Aspect::Color(_), true) => Operation::write(output, Accesses::COLOR_ATTACHMENT_WRITE),
        (_, false) => Operation::read(tests, Accesses::DEPTH_STENCIL_ATTACHMENT_READ),
        (_, true) => Operation::write(tests, Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE),
    }
}

impl Watcher {
    pub(super) fn begin_subpass(&mut self, subpass: &SubpassNote) {
        let own = self.command(subpass.name).number;
        let numbers = match (subpass.beginning, self.rendering.last_subpass) {
            (Beginning::Resumption, Some(last)) => last,
            (Beginning::NextSubpass, Some(last)) => Subpass { own, ..last },
            _ => Subpass { render_pass: own, own },
        };
        self.rendering = Rendering {
            subpass: Some(numbers),
            last_subpass: Some(numbers),
            name: subpass.name,
            attachments: subpass.attachments.iter().map(|&attachment| (attachment, Drawn::Nothing)).collect(),
            memory: subpass.attachments.iter().map(|it| addresses_of(note::bytes_of(it.texels))).collect(),
        };
        let command = self.command(subpass.name);
        for attachment in &subpass.attachments {
            self.load(&command, attachment);
        }
    }

    pub(super) fn fetch_shading_rates(&mut self, pass: &Pass) {
        let Some(attachment) = &pass.shading_rate else { return };
        let stage = Stages::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR;
        let operation = Operation::read(stage, Accesses::FRAGMENT_SHADING_RATE_ATTACHMENT_READ_KHR);
        let access = super::access(&self.command(self.rendering.name), operation, "the shading rate fetch");
        self.accesses.touch_texels(access, attachment.texels_under(pass.area));
    }

    fn load(&mut self, command: &Watched, attachment: &AttachmentUse) {
        let writes = match attachment.load {
            Some(vk::AttachmentLoadOp::LOAD) => false,
            Some(vk::AttachmentLoadOp::CLEAR | vk::AttachmentLoadOp::DONT_CARE) if !attachment.is_read_only => true,
            _ => return,
        };
        let operation = operation(attachment.aspect, Stages::EARLY_FRAGMENT_TESTS, writes);
        let access = Access { command: command.clone(), operation, origin: Origin::Bracket("the load operation") };
        self.accesses.touch_texels(access, attachment.texels);
        if attachment.load == Some(vk::AttachmentLoadOp::DONT_CARE) {
            unwritten::discard(attachment.texels);
        }
    }

    /// Until an attachment is first drawn on or cleared, its memory shows whether all of it is unwritten.
    pub(super) fn note_draw(&mut self, command: &Watched, state: &GraphicsState) {
        for (attachment, drawn) in &mut self.rendering.attachments {
            let new = drawn_by(state, attachment.aspect);
            let is_first = new != Drawn::Nothing && *drawn == Drawn::Nothing;
            if is_first
                && attachment.load != Some(vk::AttachmentLoadOp::CLEAR)
                && let Some(part) = use_of_contents(state, attachment.aspect)
            {
                unwritten::check_attachment(command, part, attachment.texels);
            }
            *drawn = new.max(*drawn);
        }
    }

    pub(super) fn end_subpass(&mut self) {
        let command = self.command(self.rendering.name);
        for (attachment, drawn) in std::mem::take(&mut self.rendering.attachments) {
            self.finish(&command, &attachment, drawn);
        }
        self.rendering = Rendering { last_subpass: self.rendering.subpass, ..Rendering::default() };
    }

    fn finish(&mut self, command: &Watched, attachment: &AttachmentUse, drawn: Drawn) {
        let access = |operation, origin| Access { command: command.clone(), operation, origin };
        let stores =
            attachment.store.is_some_and(|store| store != vk::AttachmentStoreOp::NONE) && !attachment.is_read_only;
        // Between a load and a store, the draws meet nothing that those do not.
        if drawn != Drawn::Nothing && !(stores && attachment.load.is_some()) {
            let tests = Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS;
            let operation = operation(attachment.aspect, tests, drawn == Drawn::Written && !attachment.is_read_only);
            self.accesses.touch_texels(access(operation, Origin::Fixed(Some("the drawing"))), attachment.texels);
        }
        if stores {
            let operation = operation(attachment.aspect, Stages::LATE_FRAGMENT_TESTS, true);
            self.accesses.touch_texels(access(operation, Origin::Bracket("the store operation")), attachment.texels);
        }
        if let Some(resolved) = attachment.resolved {
            // Depth and stencil are resolved as colours are, but the specification has not always said so.
            let mut operation = operation(attachment.aspect, Stages::LATE_FRAGMENT_TESTS, true);
            operation.stages |= Stages::COLOR_ATTACHMENT_OUTPUT;
            operation.accesses |= Accesses::COLOR_ATTACHMENT_WRITE;
            // As a part of the same command, it could not be told from the store.
            self.accesses.touch_texels(super::access(&self.command(command.name), operation, "the resolve"), resolved);
        }
        if stores && attachment.store == Some(vk::AttachmentStoreOp::DONT_CARE) {
            unwritten::discard(attachment.texels);
        }
    }
}
