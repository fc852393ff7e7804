//! Deferred draws: cutting them into jobs, and running those and then the tiles.

use super::assembly::Segment;
use super::back::Tiles;
use super::bins::Bins;
use super::engine::{Engine, Scratch};
use super::feedback::Feedback;
use super::pass::{Rect, Target};
use super::pipeline::Pipeline;
use super::state::{DepthBias, GraphicsState, MAX_VERTEX_BUFFERS};
use super::{Counters, Draw, Statistic};
use crate::resource::Span;
use crate::resource::descriptor::BufferDescriptor;
use crate::routine::Bindings;
use crate::routine::pixel::PixelConstants;
use crate::routine::stages::{SUBPIXELS, Transform};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// Work is weighed in plain primitives. A job has about this much, whatever the number of workers.
const JOB_WEIGHT: u32 = 2048;
/// What a draw weighs before its first primitive.
const DRAW_WEIGHT: u32 = 16;
/// This many jobs are run at once, which bounds the memory of the bins.
const MAX_JOBS: usize = 96;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub transform: Transform,
    pub bounds: Rect,
    pub scissor: Rect,
}

/// The dynamic state that changes no code.
pub struct Constants {
    pub viewports: smallvec::SmallVec<[Viewport; 1]>,
    pub pixel: PixelConstants,
    pub depth_bias: Option<DepthBias>,
    pub stipple_factor: f32,
}

impl Constants {
    pub fn new(state: &GraphicsState, has_unrestricted_depth: bool) -> Constants {
        let widest = if has_unrestricted_depth { [f32::NEG_INFINITY, f32::INFINITY] } else { [0.0, 1.0] };
        let viewport = |(viewport, &scissor): (&ash::vk::Viewport, &ash::vk::Rect2D)| {
            let (start, size) = ([viewport.x, viewport.y], [viewport.width, viewport.height]);
            let depth = (viewport.max_depth - viewport.min_depth) * if state.negative_one_to_one { 0.5 } else { 1.0 };
            let [x, y] = [0, 1].map(|axis| (start[axis] + size[axis] / 2.0) * SUBPIXELS);
            let offset = [x, y, viewport.min_depth + if state.negative_one_to_one { depth } else { 0.0 }];
            let edge = |pick: fn(f32, f32) -> f32| {
                [0, 1].map(|axis| (pick(start[axis], start[axis] + size[axis]) - 0.5).ceil() as i32)
            };
            let transform = Transform { scale: [size[0] / 2.0 * SUBPIXELS, size[1] / 2.0 * SUBPIXELS, depth], offset };
            Viewport { transform, bounds: Rect { min: edge(f32::min), max: edge(f32::max) }, scissor: scissor.into() }
        };
        let range = |viewport: ash::vk::Viewport| {
            [viewport.min_depth.min(viewport.max_depth), viewport.min_depth.max(viewport.max_depth)]
        };
        let pixel = PixelConstants {
            blend: state.blend_constants,
            depth_bounds: state.depth_bounds,
            stipple_pattern: state.line_stipple.1.into(),
            line_width: state.line_width.clamp(super::outline::SIZES[0], super::outline::SIZES[1]),
            stencil: [state.stencil_references, state.stencil_compare_masks, state.stencil_write_masks],
            depth_ranges: state.viewports.map(|viewport| if state.depth_clamp { range(viewport) } else { widest }),
        };
        let viewports = state
            .viewports
            .iter()
            .zip(&state.scissors)
            .take(state.viewport_count.max(1) as usize)
            .map(viewport)
            .collect();
        Constants {
            viewports,
            pixel,
            depth_bias: state.depth_bias_enable.then_some(state.depth_bias),
            stipple_factor: state.line_stipple.0.max(1) as f32,
        }
    }
}

/// One view of a draw, with all the state that it needs.
#[derive(Clone)]
pub struct DrawCall {
    pub pipeline: Arc<Pipeline>,
    pub bindings: Arc<Bindings>,
    pub constants: Arc<Constants>,
    pub vertex_buffers: Arc<[BufferDescriptor; MAX_VERTEX_BUFFERS]>,
    /// It changes too often to be shared with the others in `constants`.
    pub first_scissor: Rect,
    pub indices: (Span, u32),
    /// The index that restarts a strip, if one does.
    pub restart: Option<u32>,
    pub draw: Draw,
    pub view: u32,
}

pub struct Clear {
    pub slot: usize,
    pub words: [u32; 4],
    pub area: Rect,
    pub layers: Range<u32>,
}

pub enum Item {
    Draw(DrawCall),
    Clear(Clear),
}

/// How far a flush goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Tiles without work keep their clears for later.
    Draws,
    Memory,
    /// The pass ends: attachments are resolved, and those that nothing will read are not stored.
    End,
}

/// Consecutive segments of one item.
struct Batch {
    item: u32,
    segments: Range<usize>,
}

#[derive(Default)]
pub struct Pending {
    items: Vec<Item>,
    segments: Vec<Segment>,
    batches: Vec<Batch>,
    /// The batches of each job that is full, and the weight of those after them.
    jobs: Vec<Range<usize>>,
    weight: u32,
    bins: Vec<Mutex<Bins>>,
    pub counters: Counters,
    pub feedback: Option<Feedback>,
}

impl Pending {
    fn close_job(&mut self) {
        let start = self.jobs.last().map_or(0, |job| job.end);
        self.jobs.extend((start < self.batches.len()).then_some(start..self.batches.len()));
        self.weight = 0;
    }

    pub fn add_clear(&mut self, clear: Clear) {
        self.batches.push(Batch { item: self.items.len() as u32, segments: 0..0 });
        self.items.push(Item::Clear(clear));
    }

    pub fn add_draw(&mut self, engine: &Engine, target: &mut Target, call: DrawCall) {
        let (topology, weight, draw) = (call.pipeline.topology, call.pipeline.primitive_weight(), call.draw);
        let strips = call.strips();
        for instance in (0..draw.instances)
            .map(|instance| instance.wrapping_add(draw.first_instance))
            .take_while(|_| !engine.is_cancelled())
        {
            let mut first_id = 0;
            for strip in &strips {
                let (count, mut done) = (topology.primitives(strip.len() as u32), 0);
                self.counters.count(Statistic::Vertices, strip.len());
                while done < count {
                    if self.jobs.len() >= MAX_JOBS {
                        self.items.push(Item::Draw(call.clone()));
                        self.run(engine, target, Depth::Draws);
                    }
                    // The stipple counter runs along a whole strip.
                    let is_whole = topology.is_line_strip() && call.pipeline.pixel_key().stipples;
                    let room = if is_whole { count } else { ((JOB_WEIGHT - self.weight) / weight).max(1) };
                    let end = count.min(done.saturating_add(room));
                    self.add_segment(
                        Segment { instance, strip: strip.clone(), primitives: done..end, first_id },
                        (end - done).saturating_mul(weight).min(JOB_WEIGHT),
                    );
                    done = end;
                }
                first_id += count;
            }
        }
        self.items.push(Item::Draw(call));
    }

    /// Adds a segment of the item that will be added next.
    fn add_segment(&mut self, segment: Segment, weight: u32) {
        let (item, next) = (self.items.len() as u32, self.segments.len());
        self.segments.push(segment);
        match self.batches.last_mut().filter(|batch| batch.item == item && self.weight != 0) {
            Some(batch) => batch.segments.end = next + 1,
            None => {
                self.batches.push(Batch { item, segments: next..next + 1 });
                self.weight += DRAW_WEIGHT;
            }
        }
        self.weight += weight;
        if self.weight >= JOB_WEIGHT {
            self.close_job();
        }
    }

    fn draws(&self) -> impl Iterator<Item = &DrawCall> {
        self.items.iter().filter_map(|item| if let Item::Draw(call) = item { Some(call) } else { None })
    }

    pub fn run(&mut self, engine: &Engine, target: &mut Target, depth: Depth) {
        if self.items.is_empty() && (depth == Depth::Draws || depth == Depth::Memory && target.uncleared.is_empty()) {
            return;
        }
        if depth != Depth::End {
            target.keep_implicit_samples();
        }
        self.close_job();
        if self.bins.len() < self.jobs.len() {
            self.bins.resize_with(self.jobs.len(), Default::default);
        }
        self.compile_front(engine);
        let has_side_effects =
            self.draws().any(|call| call.pipeline.shaders().any(|shader| shader.shader().has_side_effects));
        engine.run(self.jobs.len(), has_side_effects, |scratch, job| self.run_job(engine, scratch, target, job));

        let bins: Vec<&Bins> = self.bins[..self.jobs.len()].iter_mut().map(|bins| &*bins.get_mut()).collect();
        for bins in bins.iter().filter(|_| !engine.is_cancelled()) {
            self.counters.add(&bins.counters);
            self.feedback.iter_mut().for_each(|feedback| feedback.write(bins, &self.items, &mut self.counters));
        }
        let tiles =
            Tiles { engine, target, items: &self.items, bins: &bins, depth, counters: Mutex::new(&mut self.counters) };
        let finished = if engine.is_cancelled() { Vec::new() } else { tiles.run(has_side_effects) };
        if depth != Depth::Draws {
            target.uncleared = Vec::new();
        } else if !target.uncleared.is_empty() {
            finished.into_iter().for_each(|tile| target.uncleared[tile as usize] = false);
        }
        self.items.clear();
        self.segments.clear();
        self.batches.clear();
        self.jobs.clear();
    }

    /// Finds the vertex routines of several pipelines side by side. Jobs would meet them one after another.
    fn compile_front(&self, engine: &Engine) {
        let mut routines: Vec<_> =
            self.draws().map(|call| &call.pipeline.vertex).filter(|routine| !routine.is_ready()).collect();
        routines.dedup_by_key(|routine| std::ptr::from_ref(*routine));
        engine.parallel(routines.len(), |number| _ = routines[number].executable(&engine.routines));
    }

    fn run_job(&self, engine: &Engine, scratch: &mut Scratch, target: &Target, job: usize) {
        let bins = &mut *self.bins[job].lock();
        bins.reset();
        for Batch { item, segments } in &self.batches[self.jobs[job].clone()] {
            bins.item = *item;
            match &self.items[*item as usize] {
                Item::Clear(clear) => bins.add_clear(target, clear),
                Item::Draw(call) => {
                    scratch.run_front(call, &self.segments[segments.clone()], target, bins);
                    engine.blame(call.pipeline.front_shaders().map(|shader| &shader.program));
                }
            }
        }
    }
}
