//! Watches the commands go by for the sanitizer: it names them, and tells it of all that they touch without a shader.
//!
//! A command that is not known here still has its shaders checked. Its other accesses go unseen, which can hide a bug
//! and never makes one up.

mod fetches;
mod passes;
mod rays;
mod transfers;

use crate::object::command::Command;
use crate::object::note::{self, Barrier, Note};
use crate::render::Renderer;
use crate::sanitizer::order::{Handle, Moment, Operation, Point, order};
use crate::sanitizer::{self, Access, FixedAccesses, Launch, Origin, unwritten};
use passes::Rendering;
use std::sync::Arc;
use transfers::Transfers;

/// How many of the innermost labels name a command.
const LABEL_DEPTH: usize = 4;

/// One execution of a command, as the sanitizer knows it.
type Watched = Arc<sanitizer::Command>;

pub struct Watcher {
    queue: Handle,
    labels: Vec<Box<str>>,
    joined_labels: Option<Arc<str>>,
    accesses: FixedAccesses,
    rendering: Rendering,
    transfers: Option<Transfers>,
    /// The offsets in its buffers at which transform feedback began.
    feedback_starts: Vec<u32>,
    /// Whether the commands are decoded from generated ones.
    is_generating: bool,
}

/// Whether a command is to run. One whose arguments are unwritten is not, since it could take hours.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Run,
    Skip,
}

fn access(command: &Watched, operation: Operation, part: &'static str) -> Access {
    Access { command: command.clone(), operation, origin: Origin::Fixed(Some(part)) }
}

impl Watcher {
    pub fn new(queue: Handle) -> Watcher {
        Watcher {
            queue,
            labels: Vec::new(),
            joined_labels: None,
            accesses: FixedAccesses::default(),
            rendering: Rendering::default(),
            transfers: None,
            feedback_starts: Vec::new(),
            is_generating: false,
        }
    }

    /// `discarding` says whether conditional rendering leaves draws and dispatches out.
    pub fn before(&mut self, command: &Command, renderer: &mut Renderer, discarding: bool) -> Verdict {
        use Command::*;
        match command {
            Change(_) | BindPipeline(_) | BindProgram(..) | BindSet(..) | PushConstants(..) => {}
            BeginPass(pass) => self.fetch_shading_rates(pass),
            EndPass | Barrier | SetEvent(..) | WaitEvent(_) | Execute(_) | EndCondition => {}
            ResetQueries(..) | BeginQuery { .. } | EndQuery(..) | Timestamp(..) => {}
            BeginLabel(label) => self.change_labels(|labels| labels.push(label.clone())),
            EndLabel => self.change_labels(|labels| _ = labels.pop()),
            Note(note) => self.take_note(note),
            Transfer(transfer) => self.transfer(transfer),
            CopyIndirect(arguments, image) => return self.copy_indirect(*arguments, image.as_deref()),
            CopyQueries { queries, target, stride, .. } => self.copy_queries(queries.len(), **target, *stride),
            BeginCondition { predicate, .. } => self.begin_condition(*predicate),
            BeginFeedback(counters) => self.begin_feedback(&**counters),
            EndFeedback(counters) => self.end_feedback(&**counters, renderer),
            Ray(command) => return self.ray_command(command, renderer),
            _ if discarding => {}
            ClearAttachment { aspect, .. } => self.rendering.note_write(*aspect),
            &Draw(draw) => return self.draw(draw, renderer),
            &DrawIndirect { indexed, arguments, stride, max_count, ref count } => {
                let count = count.as_deref().copied();
                return self
                    .draw_indirect(fetches::DrawList { indexed, arguments, stride, max_count, count }, renderer);
            }
            &DrawByteCount { ref draw, counter, offset, stride } => {
                let count = counter.read::<u32>(0).saturating_sub(offset) / stride.max(1);
                return self.draw_byte_count(crate::render::Draw { count, ..**draw }, counter, renderer);
            }
            DrawMeshTasks(_) => _ = self.launch("vkCmdDrawMeshTasksEXT", renderer),
            &DrawMeshTasksIndirect { arguments, stride, max_count, ref count } => {
                let count = count.as_deref().copied();
                let list = fetches::DrawList { indexed: false, arguments, stride, max_count, count };
                return self.draw_mesh_tasks_indirect(list, renderer);
            }
            Generated(commands) => {
                let verdict = self.fetch_sequence_count(commands.sequence_count);
                self.is_generating = verdict == Verdict::Run;
                return verdict;
            }
            Dispatch { .. } => _ = self.launch("vkCmdDispatch", renderer),
            DispatchIndirect(arguments) => return self.dispatch_indirect(*arguments, renderer),
            #[allow(unreachable_patterns, reason = "a new command works before it is named here")]
            _ => _ = self.launch("a command", renderer),
        }
        Verdict::Run
    }

    pub fn end_generated(&mut self) {
        self.is_generating = false;
    }

    fn change_labels(&mut self, change: impl FnOnce(&mut Vec<Box<str>>)) {
        change(&mut self.labels);
        let innermost = &self.labels[self.labels.len().saturating_sub(LABEL_DEPTH)..];
        self.joined_labels = (!innermost.is_empty()).then(|| innermost.join(" / ").into());
    }

    fn command_at(&self, moment: Moment, name: &'static str) -> Watched {
        let name = if self.is_generating { "vkCmdExecuteGeneratedCommandsEXT" } else { name };
        Arc::new(sanitizer::Command::new(moment, name, self.joined_labels.clone(), self.rendering.subpass))
    }

    fn command(&self, name: &'static str) -> Watched {
        let moment = order().now(self.queue);
        self.command_at(moment, name)
    }

    /// A command that runs shaders.
    fn launch(&mut self, name: &'static str, renderer: &mut Renderer) -> Watched {
        let command = self.command(name);
        renderer.set_launch(Arc::new(Launch::new(command.clone(), self.rendering.memory.clone())));
        self.note_draw(&command, renderer.state());
        command
    }

    fn take_note(&mut self, note: &Note) {
        match *note {
            Note::Barrier(ref barrier) => self.barrier(barrier),
            Note::SetEvent { event, stages } => order().signal(self.queue, Point::of(event), stages),
            Note::BeginTransfers(kind) => {
                self.transfers = Some(Transfers { command: self.command(kind.name), stages: kind.stages })
            }
            Note::EndTransfers => self.transfers = None,
            Note::BeginSubpass(ref subpass) => self.begin_subpass(subpass),
            Note::EndSubpass => self.end_subpass(),
        }
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let moment = order().barrier(self.queue, barrier.dependencies.clone(), barrier.events.clone());
        let command = self.command_at(moment, barrier.name);
        for transition in &barrier.transitions {
            let access =
                Access { command: command.clone(), operation: Operation::TRANSITION, origin: Origin::Fixed(None) };
            self.accesses.touch(access, note::bytes_of(transition.texels));
            if transition.discards {
                unwritten::discard(transition.texels);
            }
        }
    }
}
