//! One access by a command, and how it is named in a report.

use crate::sanitizer::command::Command;
use crate::sanitizer::order::{Gap, Operation, Timed, Timeline};
use crate::sanitizer::source::Instruction;
use crate::spirv::SpirvShader;
use ash::vk::AccessFlags2 as Accesses;
use std::ops::Range;
use std::sync::Arc;

pub struct Access {
    pub command: Arc<Command>,
    pub operation: Operation,
    pub origin: Origin,
}

pub enum Origin {
    /// A part of the command other than its shaders, such as "the index fetch", or nothing for all of it.
    Fixed(Option<&'static str>),
    /// A load or store operation, which its render pass orders with all the other uses of the attachment.
    Bracket(&'static str),
    Shader {
        instruction: Instruction,
        /// Whether the shader has its own means to order itself with other commands: an interlock, or atomics that
        /// release and acquire.
        orders_itself: bool,
    },
}

/// Tells accesses apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity {
    pub command: u64,
    pub operation: Operation,
    /// A hash of a shader's instruction, or 0.
    pub instruction: u32,
}

impl Identity {
    #[inline]
    pub fn of_shader(command: &Command, operation: Operation, shader: &SpirvShader, position: u32) -> Identity {
        Identity { command: command.number, operation, instruction: shader.hash as u32 ^ position }
    }
}

impl Access {
    pub fn identity(&self) -> Identity {
        match self.instruction() {
            Some(Instruction { shader, position }) => {
                Identity::of_shader(&self.command, self.operation, shader, *position)
            }
            None => Identity { command: self.command.number, operation: self.operation, instruction: 0 },
        }
    }

    pub fn instruction(&self) -> Option<&Instruction> {
        match &self.origin {
            Origin::Shader { instruction, .. } => Some(instruction),
            _ => None,
        }
    }

    fn is_of_attachment(&self) -> bool {
        let colors = Accesses::COLOR_ATTACHMENT_READ | Accesses::COLOR_ATTACHMENT_WRITE;
        let depths = Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
        self.operation.accesses.intersects(colors | depths)
    }

    fn orders_itself(&self) -> bool {
        matches!(self.origin, Origin::Shader { orders_itself: true, .. })
    }

    /// The draws' accesses to an attachment are noted once for a whole subpass, and so stand in no order within it.
    fn is_ordered_by_rendering(&self, other: &Access) -> bool {
        let (Some(own), Some(others)) = (self.command.subpass, other.command.subpass) else { return false };
        let uses_attachment = other.is_of_attachment() || other.operation.accesses == Accesses::INPUT_ATTACHMENT_READ;
        let brackets = matches!(self.origin, Origin::Bracket(_)) && own.render_pass == others.render_pass;
        self.is_of_attachment()
            && (own == others && other.operation != Operation::TRANSITION || brackets && uses_attachment)
    }

    /// Whether a barrier must lie between the two, given that one of them writes.
    fn needs_barrier_with(&self, other: &Access) -> bool {
        let is_exempt = self.command.number == other.command.number
            || self.operation.effect.is_atomic() && other.operation.effect.is_atomic()
            || self.orders_itself() && other.orders_itself()
            || self.is_ordered_by_rendering(other)
            || other.is_ordered_by_rendering(self);
        !is_exempt
    }

    /// The two in the order of their commands. Deferred draws do not always reach memory in that order.
    pub fn in_order<'a>(&'a self, other: &'a Access) -> [&'a Access; 2] {
        if self.command.number <= other.command.number { [self, other] } else { [other, self] }
    }

    /// See `Timeline::gap`.
    pub fn gap_with(&self, other: &Access, timeline: &Timeline, address: u64, alike: &mut Range<u64>) -> Option<Gap> {
        if !self.needs_barrier_with(other) {
            return None;
        }
        let timed = |access: &Access| Timed { moment: access.command.moment, operation: access.operation };
        let [earlier, later] = self.in_order(other).map(timed);
        timeline.gap(earlier, later, address, alike)
    }

    /// The same from run to run.
    pub fn site(&self) -> String {
        self.instruction().map_or_else(|| self.command.to_string(), Instruction::site)
    }
}

impl std::fmt::Display for Access {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let command = &self.command;
        match &self.origin {
            Origin::Fixed(None) => write!(out, "{command}"),
            Origin::Fixed(Some(part)) | Origin::Bracket(part) => write!(out, "{part} of {command}"),
            Origin::Shader { instruction, .. } => {
                write!(out, "the {:?} shader of {command} at {}", instruction.shader.stage, instruction.site())
            }
        }
    }
}
