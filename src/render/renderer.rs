//! The state that commands build up, and what is made from it for draws and dispatches.
//!
//! Each such thing is made again only after a change to what it was made from, so a draw whose state did not change
//! hashes nothing and takes no lock.

use super::compute;
use super::constants::Constants;
use super::counters::{Counters, Statistic};
use super::draw::{Clear, Draw, DrawCall};
use super::flush::Pending;
use super::framebuffer::{ClearValues, FlushDepth, Framebuffer};
use super::geometry::feedback::Feedback;
use super::grid::Grid;
use super::pass::{Aspect, Pass};
use super::pipeline::{Ingredients, Pipeline, Programs, RecentPipelines};
use super::plane::set_bits;
use super::rect::Rect;
use super::state::{GraphicsState, MAX_VERTEX_BUFFERS, Scope, StateChange};
use crate::abi::vertex::VertexBuffer;
use crate::resource::descriptor;
use crate::routine::compute::{ComputeKey, Walk};
use crate::routine::{Bindings, BoundSet, Program, Specialized};
use crate::runtime::{Backlog, Routine};
use crate::sanitizer::Launch;
use crate::spirv::{BindPoint, PerBindPoint, ShaderStage};
use crate::stats::STATS;
use ash::vk;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What `reset` forgets.
#[derive(Default)]
struct Bound {
    state: GraphicsState,
    programs: Programs,
    compute_program: Option<Arc<Program>>,
    bindings: PerBindPoint<Bindings>,
    /// For each bind point, whether descriptors may have changed since its routines were chosen.
    is_stale: PerBindPoint<bool>,
    /// Whether a program has been bound whose descriptors push data chooses.
    follows_push_data: bool,
    pipeline: Option<Arc<Pipeline>>,
    constants: Option<Arc<Constants>>,
    vertex_buffers: [VertexBuffer; MAX_VERTEX_BUFFERS],
    compute: Option<Arc<Routine<ComputeKey>>>,
}

impl Bound {
    /// After a change to a binding's buffer or stride.
    fn describe_vertex_buffer(&mut self, change: &StateChange) {
        match *change {
            StateChange::VertexBuffer(binding, bytes) if let Some(buffer) = self.vertex_buffers.get_mut(binding) => {
                buffer.address = bytes.address();
                buffer.size = bytes.len() as u64;
            }
            StateChange::VertexStride(binding, stride) if let Some(buffer) = self.vertex_buffers.get_mut(binding) => {
                buffer.stride = stride;
            }
            _ => {}
        }
    }
}

pub struct Renderer {
    pub backlog: Backlog,
    bound: Bound,
    framebuffer: Framebuffer,
    pending: Pending,
    recent: RecentPipelines,
    clear_values: ClearValues,
    is_counting: bool,
}

impl Renderer {
    pub fn new(backlog: Backlog) -> Renderer {
        Renderer {
            pending: Pending::new(&backlog),
            backlog,
            bound: Bound::default(),
            framebuffer: Framebuffer::default(),
            recent: RecentPipelines::default(),
            clear_values: ClearValues::default(),
            is_counting: false,
        }
    }

    /// Forgets all that is bound, but not what belongs to the open pass.
    pub fn reset(&mut self) {
        let color_locations = std::mem::take(&mut self.bound).state.color_locations;
        self.bound.state.color_locations = color_locations;
    }

    #[inline(always)]
    pub fn change(&mut self, change: &StateChange) {
        match *change {
            // Nothing is made from it, since each draw reads it.
            StateChange::Scissor(0, scissor) => self.bound.state.scissors[0] = scissor,
            _ => self.change_and_forget(change),
        }
    }

    /// Forgets what was made from the state that changes.
    fn change_and_forget(&mut self, change: &StateChange) {
        if matches!(change, StateChange::VertexBuffer(_, span) if descriptor::is_large(span.len() as u64)) {
            self.change(&StateChange::LargeVertexBuffers(true));
        }
        let bound = &mut self.bound;
        bound.state.apply(change);
        match change.scope() {
            Scope::Draw => {}
            Scope::Buffers => bound.describe_vertex_buffer(change),
            Scope::Constants => bound.constants = None,
            Scope::Code => {
                bound.pipeline = None;
                bound.constants = None;
            }
        }
    }

    pub fn bind_program(&mut self, stage: ShaderStage, program: Option<&Arc<Program>>) {
        let bound = &mut self.bound;
        bound.follows_push_data |= program.is_some_and(|program| program.follows_push_data);
        if stage == ShaderStage::Compute {
            if bound.compute_program.as_ref().map(Arc::as_ptr) != program.map(Arc::as_ptr) {
                bound.compute_program = program.cloned();
                bound.compute = None;
            }
            return;
        }
        bound.programs[stage] = program.cloned();
        bound.pipeline = None;
        // Only a pipeline sets these, and a shader object must not inherit them.
        if stage == ShaderStage::Fragment {
            bound.state.input_indices.clear();
        }
    }

    pub fn bindings(&self, point: BindPoint) -> &Bindings {
        &self.bound.bindings[point]
    }

    #[inline]
    pub fn bind_set(&mut self, point: BindPoint, number: usize, set: BoundSet) {
        self.bound.bindings[point].bind_set(number, set);
        self.bound.is_stale[point] = true;
    }

    /// Push constants for the caller to write. A range that ends beyond the limit gives none.
    #[inline]
    pub fn push_constants_mut(&mut self, point: BindPoint, offset: usize, length: usize) -> &mut [u8] {
        self.bound.is_stale[point] |= self.bound.follows_push_data;
        self.bound.bindings[point].push_constants_mut(offset, length)
    }

    pub fn state(&self) -> &GraphicsState {
        &self.bound.state
    }

    /// Of a graphics stage.
    pub fn program(&self, stage: ShaderStage) -> Option<&Program> {
        self.bound.programs[stage].as_deref()
    }

    /// Tells the shaders of the next command, for the sanitizer, which command that is.
    pub fn set_launch(&mut self, launch: Arc<Launch>) {
        for bindings in &mut self.bound.bindings.0 {
            bindings.launch = Some(launch.clone());
        }
    }

    pub fn begin_pass(&mut self, pass: &Pass) {
        self.pending.reclaim(&mut self.backlog);
        self.framebuffer = Framebuffer::new(pass, &mut self.clear_values);
        self.bound.pipeline = None;
        self.bound.state.color_locations = GraphicsState::default().color_locations;
    }

    pub fn end_pass(&mut self) {
        self.pending.run(&mut self.backlog, &mut self.framebuffer, FlushDepth::End);
        self.framebuffer = Framebuffer::default();
        self.bound.pipeline = None;
        self.bound.is_stale.0.fill(true);
    }

    /// Finishes the deferred draws, brings the attachments' memory up to date, and has descriptors read again.
    pub fn flush(&mut self) {
        self.pending.run(&mut self.backlog, &mut self.framebuffer, FlushDepth::Memory);
        self.bound.is_stale.0.fill(true);
    }

    /// Frees what the commands that have ended still hold.
    pub fn tidy(&mut self) {
        self.pending.reclaim(&mut self.backlog);
    }

    pub fn has_deferred_work(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Finishes the deferred draws. Tiles that they do not touch keep their clears for later.
    pub fn finish_draws(&mut self) {
        self.pending.run(&mut self.backlog, &mut self.framebuffer, FlushDepth::Draws);
    }

    /// Asks for the running totals at this place among the commands. From here on, samples and fragment invocations are
    /// counted if `counting` is set.
    pub fn mark(&mut self, counting: bool) {
        self.is_counting = counting;
        self.pending.run_tasks(&mut self.backlog, &mut self.framebuffer);
        self.pending.tally.mark();
        if self.pending.is_empty() {
            self.pending.tally.settle();
        }
    }

    /// The totals at the oldest mark that has not had them, if the work before it has run.
    pub fn take_reading(&mut self) -> Option<Counters> {
        self.pending.tally.take_reading()
    }

    pub fn begin_feedback(&mut self, offsets: [u32; 4]) {
        self.pending.feedback = Some(Feedback { buffers: self.bound.state.feedback_buffers, offsets });
        self.bound.pipeline = None;
    }

    /// How far the draws so far fill each buffer.
    pub fn feedback_offsets(&mut self) -> [u32; 4] {
        self.finish_draws();
        self.pending.feedback.as_ref().map_or([0; 4], |feedback| feedback.offsets)
    }

    pub fn end_feedback(&mut self) -> [u32; 4] {
        self.finish_draws();
        self.bound.pipeline = None;
        self.pending.feedback.take().map_or([0; 4], |feedback| feedback.offsets)
    }

    /// Under a view mask, the views' layers are cleared and not `layers`.
    pub fn clear_attachment(&mut self, aspect: Aspect, value: [u32; 4], area: vk::Rect2D, layers: Range<u32>) {
        let Some(slot) = self.framebuffer.slot(aspect) else { return };
        let layers = if self.framebuffer.canvas.view_mask == 0 {
            layers.start..layers.end.min(self.framebuffer.canvas.layers)
        } else {
            0..self.framebuffer.canvas.layers
        };
        let clear = Clear {
            slot: aspect.slot(),
            words: self.clear_values.pack(aspect.slot(), slot.planes.format, value),
            area: Rect::from(area).intersect(self.framebuffer.canvas.area),
            layers,
        };
        self.pending.add_clear(&mut self.backlog, &mut self.framebuffer, clear);
    }

    /// Forgets the pipeline if it does not serve the next draw, and then finds one that does, if there is any.
    #[inline(always)]
    fn choose_pipeline(&mut self, draws_meshes: bool) {
        let bound = &mut self.bound;
        let bindings = &bound.bindings[BindPoint::Graphics];
        self.backlog.wait_for_all(bindings.accesses());
        if std::mem::take(&mut bound.is_stale[BindPoint::Graphics]) {
            bound.pipeline.take_if(|pipeline| !pipeline.fits(bindings));
        }
        bound.pipeline.take_if(|pipeline| {
            pipeline.pixel_key().counts != self.is_counting || pipeline.front.meshes().is_some() != draws_meshes
        });
        if bound.pipeline.is_none() {
            self.find_pipeline(draws_meshes);
        }
    }

    fn find_pipeline(&mut self, draws_meshes: bool) {
        let bound = &mut self.bound;
        bound.pipeline = self.recent.get(&Ingredients {
            programs: &bound.programs,
            state: &bound.state,
            bindings: &bound.bindings[BindPoint::Graphics],
            framebuffer: &self.framebuffer,
            draws_meshes,
            captures: self.pending.feedback.is_some(),
            counts: self.is_counting,
        });
        let mut shaders = bound.pipeline.iter().flat_map(|pipeline| pipeline.shaders());
        if shaders.any(|shader| shader.shader().reads_attachments) && !self.framebuffer.uncleared.is_empty() {
            self.pending.run(&mut self.backlog, &mut self.framebuffer, FlushDepth::Memory);
        }
    }

    pub fn draw(&mut self, draws: impl ExactSizeIterator<Item = Draw>) {
        self.pending.unreported_draws += draws.len() as u64;
        for draw in draws.filter(|draw| !draw.is_empty()) {
            self.choose_pipeline(false);
            self.for_each_view(draw, Pending::add_draw);
        }
    }

    /// Each draw is its numbers of workgroups. One with more than the limit draws nothing.
    pub fn draw_mesh_tasks(&mut self, draws: impl ExactSizeIterator<Item = [u32; 3]>) {
        self.pending.unreported_draws += draws.len() as u64;
        for (draw_index, counts) in draws.enumerate() {
            let Some(grid) = Grid::new(counts) else { continue };
            self.choose_pipeline(true);
            let draw = Draw { draw_index: draw_index as u32, ..Draw::default() };
            self.for_each_view(draw, |pending, backlog, framebuffer, call| {
                pending.add_mesh_draw(backlog, framebuffer, call, grid)
            });
        }
    }

    /// Has `add` take a draw with all the state that it needs, if there is a pipeline.
    #[inline(always)]
    fn for_each_view(&mut self, draw: Draw, add: impl Fn(&mut Pending, &mut Backlog, &mut Framebuffer, &DrawCall)) {
        let Bound { state, bindings, pipeline: Some(pipeline), constants, vertex_buffers, .. } = &mut self.bound else {
            return;
        };
        let has_unrestricted_depth = || self.backlog.engine.has_unrestricted_depth.load(Relaxed);
        let mut call = DrawCall {
            bindings: &bindings[BindPoint::Graphics],
            constants: constants.get_or_insert_with(|| Arc::new(Constants::new(state, has_unrestricted_depth()))),
            vertex_buffers: &vertex_buffers[..pipeline.vertex_buffer_count],
            pipeline,
            first_scissor: state.scissors[0].into(),
            indices: state.index_buffer,
            restart: (state.primitive_restart && draw.vertex_offset.is_some()).then_some(state.restart_index),
            draw,
            view: 0,
        };
        for view in set_bits(self.framebuffer.canvas.view_mask.max(1)) {
            call.view = view as u32;
            add(&mut self.pending, &mut self.backlog, &mut self.framebuffer, &call);
        }
    }

    pub fn dispatch(&mut self, base: [u32; 3], count: [u32; 3]) {
        STATS.dispatches.fetch_add(1, Relaxed);
        if count.contains(&0) {
            return;
        }
        let bound = &mut self.bound;
        let Some(program) = &bound.compute_program else { return };
        let bindings = &bound.bindings[BindPoint::Compute];
        self.backlog.wait_for_all(bindings.accesses());
        if std::mem::take(&mut bound.is_stale[BindPoint::Compute]) {
            bound.compute.take_if(|routine| !routine.key.0.fits(bindings));
        }
        let walk = Walk::choose(&program.shader, count[0]);
        bound.compute.take_if(|routine| routine.key.1 != walk);
        let key = || ComputeKey(Specialized::new(program, bindings), walk);
        let routine = bound.compute.get_or_insert_with(|| Arc::new(Routine::new(key())));
        compute::dispatch(&mut self.backlog, routine, bindings, base, count);
        let invocations = count
            .iter()
            .chain(&program.shader.workgroup_size)
            .fold(1usize, |product, &factor| product.wrapping_mul(factor as usize));
        self.pending.tally.open.count(Statistic::ComputeInvocations, invocations);
    }
}
