//! Presenting, which reads an image until it is acquired again.

use super::barriers::{Access, Origin};
use super::order::{self, Handle, NO_STAGE, Operation, Point};
use super::{Command, FixedAccesses};
use crate::resource::Surface;
use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use std::sync::Arc;

pub fn present(image: Surface, semaphores: &[Handle], fence: Option<Handle>) {
    let presenter = order::presenter_of(image.span.address());
    for &semaphore in semaphores {
        order::order().wait(presenter, Point::of(semaphore), Stages::ALL_COMMANDS);
    }
    let moment = order::order().now(presenter);
    let command = Arc::new(Command::new(moment, "vkQueuePresentKHR", None, None));
    let operation = Operation::read(NO_STAGE, Accesses::NONE);
    FixedAccesses::default().touch_texels(Access { command, operation, origin: Origin::Fixed(None) }, image);
    if let Some(fence) = fence {
        order::order().signal(presenter, Point::of(fence), Stages::ALL_COMMANDS);
    }
}
