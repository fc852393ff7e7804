//! Command buffers: lists of plain commands, with handles already turned into what they stand for.

pub mod lookahead;
mod stash;

use super::Result;
use super::descriptor_set::SetContents;
use super::generated::GeneratedCommands;
use super::layout::SetLayout;
use super::note::{Note, TransferKind};
use super::pipeline::Pipeline;
use super::query::QueryPool;
use super::render_pass::RenderPassInstance;
use crate::ray;
use crate::render::{Aspect, Draw, MAX_FEEDBACK_BUFFERS, Pass, StateChange};
use crate::resource::{BorrowedSpan, DeviceMemory, Image, Span};
use crate::routine::{BoundSet, MAX_SETS, Program};
use crate::schedule::claim_ahead;
use crate::spirv::{BindPoint, PerBindPoint, ShaderStage};
use crate::transfer::Transfer;
use ash::vk;
use rustc_hash::FxHashSet;
use stash::{Stash, Stashed};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// An event or a fence.
pub type Flag = Arc<AtomicBool>;

/// Each takes as much room as the largest, and the queue reads it all. So what only a rare command needs is boxed.
pub enum Command {
    Change(StateChange),
    BindPipeline(Arc<Pipeline>),
    BindProgram(ShaderStage, Option<Arc<Program>>),
    BindSet(BindPoint, u32, BoundSet),
    PushConstants(BindPoint, u32, Span),
    BeginPass(Box<Pass>),
    EndPass,
    ClearAttachment {
        aspect: Aspect,
        value: [u32; 4],
        rect: Box<vk::ClearRect>,
    },
    Draw(Draw),
    DrawIndirect {
        indexed: bool,
        arguments: Span,
        stride: u32,
        max_count: u32,
        count: Option<Box<Span>>,
    },
    DrawByteCount {
        draw: Box<Draw>,
        counter: Span,
        offset: u32,
        stride: u32,
    },
    DrawMeshTasks([u32; 3]),
    DrawMeshTasksIndirect {
        arguments: Span,
        stride: u32,
        max_count: u32,
        count: Option<Box<Span>>,
    },
    Dispatch {
        base: [u32; 3],
        count: [u32; 3],
    },
    DispatchIndirect(Span),
    Ray(Box<RayCommand>),
    Generated(Box<GeneratedCommands>),
    Transfer(Transfer),
    /// The arguments of one copy: to this image, or else to memory.
    CopyIndirect(Span, Option<Arc<Image>>),
    Barrier,
    SetEvent(Flag, bool),
    WaitEvent(Flag),
    ResetQueries(Arc<QueryPool>, Range<u32>),
    BeginQuery {
        pool: Arc<QueryPool>,
        query: u32,
        stream: u32,
    },
    EndQuery(Arc<QueryPool>, u32),
    Timestamp(Arc<QueryPool>, u32),
    CopyQueries {
        pool: Arc<QueryPool>,
        queries: Range<u32>,
        target: Box<Span>,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    BeginCondition {
        predicate: Span,
        inverted: bool,
    },
    EndCondition,
    /// With the counter buffers, which may be empty.
    BeginFeedback(Box<[Span; MAX_FEEDBACK_BUFFERS]>),
    EndFeedback(Box<[Span; MAX_FEEDBACK_BUFFERS]>),
    Execute(Arc<Recording>),
    Note(Box<Note>),
    /// Only while the run is recorded or checked.
    BeginLabel(Box<str>),
    EndLabel,
}

const _: () = assert!(size_of::<Command>() <= 48);

pub enum RayCommand {
    Build(Box<[ray::build::Build]>),
    Transfer(ray::copy::Transfer),
    WriteProperty { structure: Span, kind: vk::QueryType, pool: Arc<QueryPool>, query: u32 },
    Launch(ray::launch::Source, ray::Addresses),
}

impl Command {
    /// If so, the command has no destructor to run.
    fn owns_nothing(&self) -> bool {
        use Command::*;
        matches!(self, Draw(_) | Dispatch { .. } | BindSet(..) | PushConstants(..) | Barrier)
    }
}

#[derive(Default)]
pub struct Recording {
    pub commands: Vec<Command>,
    /// The bytes that commands point to. The queue holds a recording until it has forgotten all that its commands bound.
    stash: Stash,
}

impl Recording {
    fn clear_commands(&mut self) {
        for index in 0..self.commands.len() {
            lookahead::prepare_to_drop(&self.commands[index..]);
            if !self.commands[index].owns_nothing() {
                self.commands[index] = Command::Barrier;
            }
        }
        // Nothing is left to free, and forgetting spares each command a call that would find that out.
        self.commands.drain(..).for_each(std::mem::forget);
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.clear_commands();
    }
}

#[derive(Default)]
pub struct CommandPool {
    pub buffers: FxHashSet<vk::CommandBuffer>,
}

#[derive(Default)]
pub struct CommandBuffer {
    pub level: vk::CommandBufferLevel,
    open: Recording,
    /// How many of its commands have memory that is claimed from the queue's core, which read the last recording.
    claimed: usize,
    pub finished: Option<Arc<Recording>>,
    /// Chunks of the last recording, with its first at the end.
    spare_chunks: Vec<DeviceMemory>,
    /// An empty recording, whose allocation the next to be finished takes.
    spare_handle: Option<Arc<Recording>>,
    error: Option<vk::Result>,
    /// The descriptors last pushed for each bind point, which the next push starts from.
    pushed: PerBindPoint<Stashed>,
    pub descriptor_buffers: [vk::DeviceAddress; MAX_SETS],
    pub render_pass: Option<RenderPassInstance>,
}

impl CommandBuffer {
    pub fn new(level: vk::CommandBufferLevel) -> CommandBuffer {
        CommandBuffer { level, ..CommandBuffer::default() }
    }

    /// Keeps the memory of the last recording for the next.
    pub fn reset(&mut self) {
        if let Some(mut finished) = self.finished.take()
            && let Some(recording) = Arc::get_mut(&mut finished)
        {
            std::mem::swap(&mut self.open, recording);
            self.spare_handle = Some(finished);
        }
        self.open.clear_commands();
        self.claimed = 0;
        self.open.stash.clear(&mut self.spare_chunks);
        self.error = None;
        self.pushed = Default::default();
        self.descriptor_buffers = Default::default();
        self.render_pass = None;
    }

    pub fn end(&mut self) -> Result {
        self.error.map_or(Ok(()), Err)?;
        let mut finished = self.spare_handle.take().unwrap_or_default();
        std::mem::swap(&mut self.open, Arc::get_mut(&mut finished).expect("a spare handle is not shared"));
        self.finished = Some(finished);
        self.claimed = 0;
        Ok(())
    }

    /// The command is built straight in its place if this is inlined and never drops it. A copy through the stack would
    /// stall the CPU for longer than all the rest takes. So a command that finds no memory is leaked.
    #[inline(always)]
    pub fn push(&mut self, command: Command) {
        let command = ManuallyDrop::new(command);
        if self.open.commands.len() >= self.claimed {
            self.grow();
        }
        let commands = &mut self.open.commands;
        if commands.len() != commands.capacity() {
            commands.push(ManuallyDrop::into_inner(command));
        }
    }

    #[cold]
    fn grow(&mut self) {
        if self.open.commands.try_reserve(1).is_err() {
            self.error = Some(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        }
        self.claimed = claim_ahead(&mut self.open.commands, 1);
    }

    #[inline(always)]
    pub fn extend(&mut self, commands: impl IntoIterator<Item = Command>) {
        for command in commands {
            self.push(command);
        }
    }

    #[inline(always)]
    pub fn change(&mut self, changes: impl IntoIterator<Item = StateChange>) {
        self.extend(changes.into_iter().map(Command::Change));
    }

    #[cold]
    pub fn note(&mut self, note: Note) {
        self.push(Command::Note(Box::new(note)));
    }

    /// Records the regions of one command.
    #[inline]
    pub fn transfer(&mut self, kind: TransferKind, transfers: impl IntoIterator<Item: Into<Transfer>>) {
        let noted = crate::sanitizer::wants_notes();
        if noted {
            self.note(Note::BeginTransfers(kind));
        }
        self.extend(transfers.into_iter().map(|transfer| Command::Transfer(transfer.into())));
        if noted {
            self.note(Note::EndTransfers);
        }
    }

    /// Bytes that live as long as the recording. If there is no memory, there are none and `end` fails.
    pub fn allocate(&mut self, size: u64) -> BorrowedSpan<'_> {
        let stashed = self.reserve(size);
        self.open.stash.bytes(stashed)
    }

    fn reserve(&mut self, size: u64) -> Stashed {
        self.open.stash.reserve(size, &mut self.spare_chunks).unwrap_or_else(|error| {
            self.error = Some(error);
            Stashed::default()
        })
    }

    /// A copy of the descriptors pushed so far, for the caller to update and bind.
    pub fn push_set<'a>(&'a mut self, point: BindPoint, layout: &'a SetLayout) -> SetContents<'a> {
        let stashed = self.reserve(layout.size);
        let earlier = std::mem::replace(&mut self.pushed[point], stashed);
        let earlier = self.open.stash.bytes(earlier);
        let bytes = self.open.stash.bytes(stashed);
        bytes.copy_from(earlier);
        bytes.from(earlier.len() as u64).fill(&[0]);
        layout.write_immutable_samplers(bytes);
        SetContents { layout, bytes }
    }

    /// A set that has only its layout's immutable samplers, for the caller to bind.
    pub fn embedded_samplers(&mut self, layout: &SetLayout) -> BorrowedSpan<'_> {
        let bytes = self.allocate(layout.size);
        bytes.fill(&[0]);
        layout.write_immutable_samplers(bytes);
        bytes
    }

    pub fn begin_subpass(&mut self, instance: RenderPassInstance) {
        for note in instance.opening_notes() {
            self.note(note);
        }
        for pass in instance.separate_clears() {
            self.extend([Command::BeginPass(Box::new(pass)), Command::EndPass]);
        }
        self.push(Command::BeginPass(Box::new(instance.pass())));
        self.render_pass = Some(instance);
    }

    fn end_subpass(&mut self) {
        self.push(Command::EndPass);
        if crate::sanitizer::wants_notes() {
            self.note(Note::EndSubpass);
        }
    }

    /// Ends a render pass, or dynamic rendering.
    pub fn end_rendering(&mut self) {
        self.end_subpass();
        if let Some(note) = self.render_pass.take().and_then(|instance| instance.closing_note()) {
            self.note(note);
        }
    }

    pub fn next_subpass(&mut self) {
        let instance = self.render_pass.take().expect("no render pass has begun");
        self.end_subpass();
        self.push(Command::Barrier);
        self.begin_subpass(RenderPassInstance { subpass: instance.subpass + 1, ..instance });
    }
}
