//! Cuts deferred work into jobs of about equal weight. The cuts follow from the commands alone, never from the workers.
//!
//! Work is weighed in plain primitives. How many primitives a tessellation or geometry stage makes is not known until
//! it has run, so work has two weights. The heavy guess sizes the jobs, so that costly work is shared among the workers.
//! The light guess decides when to flush, so that room that a shader declares and leaves unused causes no flushes.

use super::topology::Segment;
use crate::abi::LANES;
use crate::render::draw::Draw;
use crate::render::grid::MeshSegment;
use crate::render::pages::Page;
use crate::render::pipeline::{MeshStages, VertexStages};
use crate::schedule::SharedList;
use std::ops::Range;

const JOB_WEIGHT: u32 = 2048;
/// What a draw or a clear weighs before its first primitive or tile.
const ITEM_WEIGHT: u32 = 16;
/// With this much waiting it is time to flush, which bounds the memory of the items and segments.
const FLUSH_WEIGHT: u32 = 96 * JOB_WEIGHT;

/// So that the payloads that wait for a flush take at most 24 MiB.
const PAYLOAD_BYTES_PER_WEIGHT: usize = 128;
/// What a mesh workgroup weighs before its first invocation or primitive.
const WORKGROUP_WEIGHT: u32 = 8;
/// What most mesh workgroups emit at most.
const USUAL_PRIMITIVES: u32 = 128;

const PATCH: Weight = Weight { heavy: 128, light: 8 };
/// What most geometry shaders emit: a triangle or a square.
const USUAL_VERTICES: u32 = 4;
/// A draw with this many jobs keeps all workers busy, even if its primitives are as heavy as they can be.
const ENOUGH_JOBS: u64 = 64;

#[derive(Clone, Copy, Default)]
pub struct Weight {
    heavy: u32,
    light: u32,
}

impl Weight {
    const PLAIN: Weight = Weight { heavy: 1, light: 1 };

    /// Of each primitive of a draw.
    pub fn of_primitive(stages: &VertexStages, draw: &Draw) -> Weight {
        let input = if stages.tessellation.is_some() { PATCH } else { Weight::PLAIN };
        let Some(geometry) = &stages.geometry else { return input };
        // A job has at least the invocations that fill a routine's lanes.
        let most = geometry.key.max_vertices().min(JOB_WEIGHT / LANES as u32);
        let least = most.min(USUAL_VERTICES);
        let invocations = geometry.key.invocations();
        let primitives = u64::from(stages.topology.primitives(draw.count)) * u64::from(draw.instances);
        let affordable = ENOUGH_JOBS * u64::from(JOB_WEIGHT) / primitives.max(1) / u64::from(invocations);
        let guess = if stages.tessellation.is_some() { most } else { (affordable as u32).clamp(least, most) };
        Weight { heavy: input.heavy * invocations * guess, light: input.light * invocations * least }
    }

    pub fn of_mesh_workgroup(stages: &MeshStages) -> Weight {
        let primitives = stages.outputs().max_primitives;
        let invocations = stages.mesh.key.0.shader().invocations();
        Weight {
            heavy: WORKGROUP_WEIGHT + primitives.max(invocations),
            light: WORKGROUP_WEIGHT + primitives.min(USUAL_PRIMITIVES),
        }
    }

    /// No piece of work counts as more than one job.
    fn times(self, count: u32) -> Weight {
        let scale = |weight: u32| weight.saturating_mul(count).min(JOB_WEIGHT);
        Weight { heavy: scale(self.heavy), light: scale(self.light) }
    }
}

/// Consecutive segments of one item. A clear has none.
struct Batch {
    item: u32,
    segments: Range<u32>,
    meshes: Range<u32>,
}

/// The segments of a batch. They are all of one kind.
pub struct Work<'a> {
    pub segments: &'a [Segment],
    pub meshes: &'a [MeshSegment],
}

/// Those of one page of items.
#[derive(Default)]
pub struct Jobs {
    segments: SharedList<Segment>,
    meshes: SharedList<MeshSegment>,
    batches: SharedList<Batch>,
    /// The batches of each job but the open one, which has the rest.
    closed: Vec<Range<usize>>,
    /// By the heavy guess.
    open_weight: u32,
    /// By the light guess, and with the pages before this one.
    total_weight: u32,
}

impl Jobs {
    pub fn count(&self) -> usize {
        self.closed.len()
    }

    /// Each item of a job, with its segments there.
    pub fn batches(&self, job: usize) -> impl Iterator<Item = (u32, Work<'_>)> {
        let indices = |range: &Range<u32>| range.start as usize..range.end as usize;
        self.batches[self.closed[job].clone()].iter().map(move |Batch { item, segments, meshes }| {
            (*item, Work { segments: &self.segments[indices(segments)], meshes: &self.meshes[indices(meshes)] })
        })
    }

    pub fn wants_flush(&self) -> bool {
        self.open_weight == 0 && self.total_weight >= FLUSH_WEIGHT
    }

    /// How many primitives the open job still takes.
    pub fn room(&self, each: Weight) -> u32 {
        ((JOB_WEIGHT - self.open_weight) / each.heavy).max(1)
    }

    pub fn add_clear(&mut self, item: u32, tiles: u32) {
        self.batches.push(Batch { item, segments: 0..0, meshes: 0..0 });
        self.add_weight(Weight::PLAIN.times(tiles), ITEM_WEIGHT);
    }

    #[inline]
    pub fn add_segment(&mut self, item: u32, segment: Segment, each: Weight) {
        let weight = each.times(segment.primitives.len() as u32);
        let (batch, overhead) = self.batch_for(item);
        batch.segments.end += 1;
        self.segments.push(segment);
        self.add_weight(weight, overhead);
    }

    pub fn add_mesh_segment(&mut self, item: u32, segment: MeshSegment, each: Weight) {
        let mut weight = each.times(segment.workgroups.len() as u32);
        weight.light += (segment.payload().len() / PAYLOAD_BYTES_PER_WEIGHT) as u32;
        let (batch, overhead) = self.batch_for(item);
        batch.meshes.end += 1;
        self.meshes.push(segment);
        self.add_weight(weight, overhead);
    }

    /// The batch that an item's next segment joins, and what it weighs if it is new.
    #[inline]
    fn batch_for(&mut self, item: u32) -> (&mut Batch, u32) {
        let goes_on = self.open_weight != 0 && self.batches.last().is_some_and(|batch| batch.item == item);
        if !goes_on {
            let empty_at = |end: usize| end as u32..end as u32;
            self.batches.push(Batch {
                item,
                segments: empty_at(self.segments.len()),
                meshes: empty_at(self.meshes.len()),
            });
        }
        (self.batches.last_mut().expect("there is a batch now"), if goes_on { 0 } else { ITEM_WEIGHT })
    }

    fn add_weight(&mut self, weight: Weight, overhead: u32) {
        self.open_weight += weight.heavy + overhead;
        self.total_weight += weight.light + overhead;
        if self.open_weight >= JOB_WEIGHT {
            self.close();
        }
    }

    /// Ends the open job, if it has any work.
    pub fn close(&mut self) {
        let start = self.closed.last().map_or(0, |job| job.end);
        if start < self.batches.len() {
            self.closed.push(start..self.batches.len());
        }
        self.open_weight = 0;
    }

    pub fn follow(&mut self, earlier: &Jobs) {
        self.total_weight = earlier.total_weight;
    }
}

impl Page for Jobs {
    fn clear(&mut self) {
        self.segments.clear();
        self.meshes.clear();
        self.batches.clear();
        self.closed.clear();
        self.open_weight = 0;
        self.total_weight = 0;
    }
}
