//! What draws and dispatches take from buffers before their shaders run, and what transform feedback writes.

use super::{Verdict, Watched, Watcher, access};
use crate::queue::indirect;
use crate::render::{Draw, GraphicsState, Renderer, VertexAttribute};
use crate::resource::Span;
use crate::sanitizer::memory::rest_from;
use crate::sanitizer::order::Operation;
use crate::settings::{Kind, SETTINGS};
use crate::spirv::{Key, ShaderStage};
use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use std::iter::once;

const WORD_BYTES: u32 = 4;

/// The arguments of an indirect draw.
pub struct DrawList {
    pub indexed: bool,
    pub arguments: Span,
    pub stride: u32,
    pub max_count: u32,
    pub count: Option<Span>,
}

pub fn index_at(buffer: Span, bytes: u32, offset: u64) -> u32 {
    match bytes {
        1 => buffer.read::<u8>(offset as usize).into(),
        2 => buffer.read::<u16>(offset as usize).into(),
        _ => buffer.read(offset as usize),
    }
}

/// The vertices that an indexed draw names, as far as its index buffer reaches.
fn indexed_vertices(state: &GraphicsState, draw: Draw, vertex_offset: i32) -> impl Iterator<Item = u32> + Clone {
    let (buffer, bytes) = state.index_buffer;
    let restart = state.primitive_restart.then_some(state.restart_index);
    let indices = index_offsets(buffer, bytes, draw).map(move |offset| index_at(buffer, bytes, offset));
    let all_ones = u32::MAX >> (8 * (WORD_BYTES - bytes));
    indices
        .filter(move |&index| restart.is_none_or(|restart| index != restart & all_ones))
        .map(move |index: u32| index.wrapping_add_signed(vertex_offset))
}

fn index_offsets(buffer: Span, bytes: u32, draw: Draw) -> impl Iterator<Item = u64> + Clone {
    let end = (u64::from(draw.first) + u64::from(draw.count)).min(buffer.len() as u64 / u64::from(bytes));
    (draw.first.into()..end).map(move |number| number * u64::from(bytes))
}

impl Watcher {
    pub(super) fn fetch_arguments(&mut self, command: &Watched, stage: Stages, arguments: Span, words: u32) -> Verdict {
        let access = access(command, Operation::read(stage, Accesses::INDIRECT_COMMAND_READ), "the argument fetch");
        let offsets = (0..words).map(|word| u64::from(word * WORD_BYTES));
        if self.accesses.fetch(access, arguments, WORD_BYTES, offsets) { Verdict::Skip } else { Verdict::Run }
    }

    pub(super) fn dispatch_indirect(&mut self, arguments: Span, renderer: &mut Renderer) -> Verdict {
        let command = self.launch("vkCmdDispatchIndirect", renderer);
        self.fetch_counts(&command, arguments, 3, 3)
    }

    /// The first `counts` words multiply, so that a zero among them leaves the other words unused.
    pub(super) fn fetch_counts(&mut self, command: &Watched, arguments: Span, counts: u32, words: u32) -> Verdict {
        let at = |word: u32| arguments.from((word * WORD_BYTES).into());
        match (0..counts).find(|&word| at(word).read::<u32>(0) == 0) {
            Some(zero) => self.fetch_arguments(command, Stages::DRAW_INDIRECT, at(zero), 1),
            None => self.fetch_arguments(command, Stages::DRAW_INDIRECT, arguments, words),
        }
    }

    pub(super) fn draw(&mut self, draw: Draw, renderer: &mut Renderer) -> Verdict {
        let command =
            self.launch(if draw.vertex_offset.is_some() { "vkCmdDrawIndexed" } else { "vkCmdDraw" }, renderer);
        self.fetch_vertices(&command, draw, renderer);
        Verdict::Run
    }

    /// Calls `each` with the arguments of each draw of a list, until it says to skip them all.
    pub(super) fn for_each_draw(
        &mut self,
        command: &Watched,
        list: &DrawList,
        mut each: impl FnMut(&mut Watcher, Span) -> Verdict,
    ) -> Verdict {
        let mut count = list.max_count;
        if let Some(given) = list.count {
            if self.fetch_arguments(command, Stages::DRAW_INDIRECT, given, 1) == Verdict::Skip {
                return Verdict::Skip;
            }
            count = count.min(given.read(0));
        }
        let mut all = (0..u64::from(count)).map(|number| list.arguments.from(number * u64::from(list.stride)));
        if all.any(|arguments| each(self, arguments) == Verdict::Skip) { Verdict::Skip } else { Verdict::Run }
    }

    pub(super) fn draw_indirect(&mut self, list: DrawList, renderer: &mut Renderer) -> Verdict {
        let (name, words) = if list.indexed { ("vkCmdDrawIndexedIndirect", 5) } else { ("vkCmdDrawIndirect", 4) };
        // A multi-draw is recorded as an indirect one, with its arguments in the command buffer.
        let is_multi = list.count.is_none() && rest_from(list.arguments.address()).len() == 0;
        let multi_name = if list.indexed { "vkCmdDrawMultiIndexedEXT" } else { "vkCmdDrawMultiEXT" };
        let command = self.launch(if is_multi { multi_name } else { name }, renderer);
        self.for_each_draw(&command, &list, |watcher, arguments| {
            let verdict = watcher.fetch_counts(&command, arguments, 2, words);
            if verdict == Verdict::Run {
                watcher.fetch_vertices(&command, indirect::draw(arguments, 0, list.indexed, 0), renderer);
            }
            verdict
        })
    }

    pub(super) fn draw_mesh_tasks_indirect(&mut self, list: DrawList, renderer: &mut Renderer) -> Verdict {
        let command = self.launch("vkCmdDrawMeshTasksIndirectEXT", renderer);
        self.for_each_draw(&command, &list, |watcher, arguments| watcher.fetch_counts(&command, arguments, 3, 3))
    }

    /// The commands that the sequences are decoded into go by one by one afterwards.
    pub(super) fn fetch_sequence_count(&mut self, count: Option<Span>) -> Verdict {
        let Some(count) = count else { return Verdict::Run };
        self.fetch_arguments(&self.command("vkCmdExecuteGeneratedCommandsEXT"), Stages::DRAW_INDIRECT, count, 1)
    }

    pub(super) fn draw_byte_count(&mut self, draw: Draw, counter: Span, renderer: &mut Renderer) -> Verdict {
        let command = self.launch("vkCmdDrawIndirectByteCountEXT", renderer);
        let accesses = Accesses::TRANSFORM_FEEDBACK_COUNTER_READ_EXT | Accesses::INDIRECT_COMMAND_READ;
        let access = access(&command, Operation::read(Stages::DRAW_INDIRECT, accesses), "the counter fetch");
        if self.accesses.fetch(access, counter, WORD_BYTES, once(0)) {
            return Verdict::Skip;
        }
        self.fetch_vertices(&command, draw, renderer);
        Verdict::Run
    }

    fn fetch_vertices(&mut self, command: &Watched, draw: Draw, renderer: &Renderer) {
        if draw.is_empty() || !SETTINGS.checks.has_any_of(&[Kind::MissingBarrier, Kind::UnwrittenMemory]) {
            return;
        }
        let state = renderer.state();
        if draw.vertex_offset.is_some() {
            let (buffer, bytes) = state.index_buffer;
            let access = access(command, Operation::read(Stages::INDEX_INPUT, Accesses::INDEX_READ), "the index fetch");
            self.accesses.fetch(access, buffer, bytes, index_offsets(buffer, bytes, draw));
        }
        let Some(program) = renderer.program(ShaderStage::Vertex) else { return };
        for attribute in &state.attributes {
            let is_its = |key| matches!(key, Key::Location(place) if place / 4 == attribute.location);
            if program.shader.inputs.iter().any(|input| is_its(input.key)) {
                self.fetch_attribute(command, draw, state, attribute);
            }
        }
    }

    fn fetch_attribute(&mut self, command: &Watched, draw: Draw, state: &GraphicsState, attribute: &VertexAttribute) {
        let Some(&buffer) = state.vertex_buffers.get(attribute.binding as usize) else { return };
        let stride = u64::from(state.vertex_strides[attribute.binding as usize]);
        let offset_of = |element: u64| element * stride + u64::from(attribute.offset);
        let operation = Operation::read(Stages::VERTEX_ATTRIBUTE_INPUT, Accesses::VERTEX_ATTRIBUTE_READ);
        let access = access(command, operation, "the vertex fetch");
        let (first, count) = match (attribute.divisor, draw.vertex_offset) {
            _ if stride == 0 => (0, 1),
            (Some(0), _) => (draw.first_instance, 1),
            (Some(divisor), _) => (draw.first_instance, draw.instances.div_ceil(divisor)),
            (None, None) => (draw.first, draw.count),
            (None, Some(vertex_offset)) => {
                let offsets = indexed_vertices(state, draw, vertex_offset).map(|vertex| offset_of(vertex.into()));
                self.accesses.fetch(access, buffer, attribute.format.bytes, offsets);
                return;
            }
        };
        let offsets = (first.into()..u64::from(first) + u64::from(count)).map(offset_of);
        self.accesses.fetch(access, buffer, attribute.format.bytes, offsets.take_while(|&at| at < buffer.len() as u64));
    }

    pub(super) fn begin_condition(&mut self, predicate: Span) {
        let operation = Operation::read(Stages::CONDITIONAL_RENDERING_EXT, Accesses::CONDITIONAL_RENDERING_READ_EXT);
        let access = access(&self.command("vkCmdBeginConditionalRenderingEXT"), operation, "the predicate fetch");
        self.accesses.fetch(access, predicate, WORD_BYTES, once(0));
    }

    pub(super) fn begin_feedback(&mut self, counters: &[Span]) {
        let command = self.command("vkCmdBeginTransformFeedbackEXT");
        let stages = Stages::TRANSFORM_FEEDBACK_EXT | Stages::DRAW_INDIRECT;
        let operation = Operation::read(stages, Accesses::TRANSFORM_FEEDBACK_COUNTER_READ_EXT);
        for &counter in counters {
            self.accesses.fetch(access(&command, operation, "the counter fetch"), counter, WORD_BYTES, once(0));
        }
        self.feedback_starts = counters.iter().map(|counter| counter.read(0)).collect();
    }

    /// No barrier can lie between the draws and this, so their writes count as its own.
    pub(super) fn end_feedback(&mut self, counters: &[Span], renderer: &mut Renderer) {
        let command = self.command("vkCmdEndTransformFeedbackEXT");
        let write = |accesses, part| access(&command, Operation::write(Stages::TRANSFORM_FEEDBACK_EXT, accesses), part);
        let ends = renderer.feedback_offsets();
        for (place, (&start, end)) in self.feedback_starts.iter().zip(ends).enumerate() {
            let captured =
                renderer.state().feedback_buffers[place].slice(start.into(), end.saturating_sub(start).into());
            self.accesses.touch(write(Accesses::TRANSFORM_FEEDBACK_WRITE_EXT, "the capture"), captured);
            let counter = counters[place].slice(0, WORD_BYTES.into());
            self.accesses.touch(write(Accesses::TRANSFORM_FEEDBACK_COUNTER_WRITE_EXT, "the counter"), counter);
        }
    }
}
