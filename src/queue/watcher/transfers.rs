//! The accesses of copies, fills, blits and resolves.

use super::{Verdict, Watched, Watcher, access};
use crate::queue::indirect;
use crate::resource::{Image, Span, Surface};
use crate::sanitizer::order::{COPY_INDIRECT, Operation};
use crate::sanitizer::{Access, Origin};
use crate::transfer::{ImageTransfer, Transfer};
use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};

/// A command whose regions are going by.
pub struct Transfers {
    pub command: Watched,
    pub stages: Stages,
}

impl Transfers {
    fn access(&self, operation: Operation) -> Access {
        Access { command: self.command.clone(), operation, origin: Origin::Fixed(None) }
    }

    fn read(&self) -> Access {
        self.access(Operation::read(self.stages, Accesses::TRANSFER_READ))
    }

    fn write(&self) -> Access {
        self.access(Operation::write(self.stages, Accesses::TRANSFER_WRITE))
    }
}

/// The box between two corners, whichever way round they are.
fn between((surface, [from, to]): (Surface, [[i32; 3]; 2])) -> Surface {
    let [width, height] = surface.format.block;
    let block = [width, height, 1];
    let start = std::array::from_fn(|axis| from[axis].min(to[axis]).max(0) as u32 / block[axis]);
    surface.part(start, std::array::from_fn(|axis| from[axis].abs_diff(to[axis]).div_ceil(block[axis])))
}

impl Watcher {
    /// A transfer that no note has announced goes unseen, since its stage is not known.
    pub(super) fn transfer(&mut self, transfer: &Transfer) {
        if let Some(transfers) = self.transfers.take() {
            self.touch_transfer(&transfers, transfer);
            self.transfers = Some(transfers);
        }
    }

    fn touch_transfer(&mut self, by: &Transfers, transfer: &Transfer) {
        match *transfer {
            Transfer::CopyBytes { source, target } => {
                self.accesses.touch(by.read(), source);
                self.accesses.touch(by.write(), target);
            }
            Transfer::FillBytes { target, .. } => self.accesses.touch(by.write(), target),
            Transfer::Texels(ref transfer) => {
                let (source, target) = match **transfer {
                    ImageTransfer::Fill { target, .. } => (None, target),
                    ImageTransfer::Copy { source, target } => (Some(source), target),
                    ImageTransfer::Resolve { source, target, .. } => (Some(source), target),
                    ImageTransfer::Blit { source, target, .. } => (Some(between(source)), between(target)),
                };
                if let Some(source) = source {
                    self.accesses.touch_texels(by.read(), source);
                }
                self.accesses.touch_texels(by.write(), target);
            }
        }
    }

    pub(super) fn copy_indirect(&mut self, arguments: Span, image: Option<&Image>) -> Verdict {
        /// Of `VkCopyMemoryIndirectCommandKHR`, which is the shorter of the two.
        const ARGUMENT_WORDS: u32 = 6;
        let name = if image.is_some() { "vkCmdCopyMemoryToImageIndirectKHR" } else { "vkCmdCopyMemoryIndirectKHR" };
        let by = Transfers { command: self.command(name), stages: Stages::COPY | COPY_INDIRECT };
        let verdict = self.fetch_arguments(&by.command, COPY_INDIRECT, arguments, ARGUMENT_WORDS);
        if verdict == Verdict::Run {
            for transfer in indirect::copy(arguments, image) {
                self.touch_transfer(&by, &transfer);
            }
        }
        verdict
    }

    /// Only the first word of each result is sure to be written.
    pub(super) fn copy_queries(&mut self, count: usize, target: Span, stride: u64) {
        let command = self.command("vkCmdCopyQueryPoolResults");
        let operation = Operation::write(Stages::COPY, Accesses::TRANSFER_WRITE);
        for query in 0..count as u64 {
            self.accesses.touch(access(&command, operation, "a result"), target.slice(query * stride, 4));
        }
    }
}
