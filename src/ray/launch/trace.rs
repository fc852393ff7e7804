//! Serves `OpTraceRayKHR` and `OpReportIntersectionKHR`: traverses, lets shaders judge the candidates, and runs the
//! closest-hit or the miss shader.

use super::batch::{Batch, Caller, Depth, Invocation, RecordName};
use super::table::Record;
use crate::abi::ray::{Hit, HitAttributes, Ray, RayCall, Verdict};
use crate::bvh::{self, Bounds, Query, Tree};
use crate::ray::pipeline::MAX_RECURSION_DEPTH;
use crate::spirv::ShaderStage;
use rspirv::spirv::RayFlags;

/// Only these bits of the operands count.
const CULL_MASK_BITS: u32 = 0xff;
const RECORD_OFFSET_BITS: u32 = 0xf;
const MISS_INDEX_BITS: u32 = 0xffff;

fn hit_record_index(call: &RayCall, hit: &Hit) -> u64 {
    let of_geometry = u64::from(hit.geometry) * u64::from(call.record_stride & RECORD_OFFSET_BITS);
    u64::from(hit.instance.record_offset) + of_geometry + u64::from(call.record_offset & RECORD_OFFSET_BITS)
}

fn miss_record(call: &RayCall) -> RecordName {
    RecordName(ShaderStage::Miss, (call.record_index & MISS_INDEX_BITS).into())
}

fn set_barycentrics(attributes: &mut HitAttributes, hit: &Hit) {
    attributes[..2].copy_from_slice(&hit.barycentrics.map(f32::to_bits));
}

/// The queries at the callers' places, which ascend.
fn queries_of<'q>(
    queries: &'q mut [Query<'static>],
    callers: &[Caller],
) -> impl Iterator<Item = &'q mut Query<'static>> {
    let mut rest = queries.iter_mut();
    let mut next = 0;
    callers.iter().filter_map(move |caller| {
        let skipped = caller.place - std::mem::replace(&mut next, caller.place + 1);
        rest.nth(skipped as usize)
    })
}

impl Batch<'_> {
    fn call(&mut self, place: u32, depth: Depth) -> (&mut RayCall, &mut Query<'static>) {
        let level = &mut self.room.levels[depth.level];
        (&mut level.calls[place as usize], &mut level.queries[place as usize])
    }

    pub fn trace(&mut self, mut callers: Vec<Caller>, depth: Depth) {
        if callers.is_empty() {
            return;
        }
        if self.launcher.is_checked && depth.rays > self.launcher.pipeline.max_recursion_depth {
            self.report_recursion(&callers, depth);
        }
        // Most GPUs have room for more than a pipeline asks for, and so has this driver.
        if depth.rays > MAX_RECURSION_DEPTH {
            return self.launcher.note_too_deep();
        }
        callers.sort_unstable_by_key(|caller| caller.place);
        let mut invocations = Vec::with_capacity(callers.len());
        let callers = self.start_rays(&callers, &mut invocations, depth);
        let mut travelling = callers.clone();
        while !travelling.is_empty() && !self.launcher.engine.is_cancelled() {
            let queries = &mut self.room.levels[depth.level].queries;
            bvh::advance(queries_of(queries, &travelling));
            travelling.retain(|caller| queries[caller.place as usize].has_candidate());
            self.judge_candidates(&travelling, depth);
        }
        for &caller in &callers {
            if let Some(record) = self.last_record(caller.place, depth) {
                self.add_main_shader(&mut invocations, record, caller, depth);
            }
        }
        self.run(&mut invocations, depth);
    }

    /// Gives the callers whose rays have started. One that passes its whole structure by only gets its miss shader.
    fn start_rays(&mut self, callers: &[Caller], invocations: &mut Vec<Invocation>, depth: Depth) -> Vec<Caller> {
        let (places, pipeline_flags) = (self.places(), self.launcher.pipeline.ray_flags);
        self.room.levels[depth.level].prepare_to_trace(places);
        let (mut structure, mut tree, mut bounds) = (0, None, Bounds::EMPTY);
        let mut started = Vec::with_capacity(callers.len());
        for &caller in callers {
            let (call, query) = self.call(caller.place, depth);
            let ray = Ray { cull_mask: call.ray.cull_mask & CULL_MASK_BITS, ..call.ray };
            if ray.structure != structure {
                structure = ray.structure;
                // SAFETY: a shader must name a valid structure, like any address, and it lasts until the launch has ended.
                tree = unsafe { Tree::at(structure) };
                bounds = tree.map_or(Bounds::EMPTY, |tree| tree.nodes[0].bounds());
            }
            if bvh::passes_by(&ray, bounds) {
                query.facts.ray = ray;
                let record = miss_record(call);
                self.add_main_shader(invocations, record, caller, depth);
                continue;
            }
            // SAFETY: as above.
            unsafe { query.start_in(tree, ray) };
            query.add_flags(pipeline_flags);
            started.push(caller);
        }
        started
    }

    /// Runs the any-hit shader of each triangle, and the intersection shader of each box.
    fn judge_candidates(&mut self, callers: &[Caller], depth: Depth) {
        let (mut any_hits, mut intersections) = (Vec::new(), Vec::new());
        for &caller in callers {
            let place = caller.place;
            let (call, query) = self.call(place, depth);
            let candidate = &query.facts.candidate;
            let (shape, index) = (candidate.shape, hit_record_index(call, candidate));
            set_barycentrics(&mut call.candidate_attributes, candidate);
            call.verdict = Verdict::Accept as u32;
            let record = self.record(ShaderStage::AnyHit, index, caller, depth);
            if shape == Hit::BOX {
                intersections.extend(self.invocation(
                    record.group.intersection,
                    ShaderStage::Intersection,
                    record,
                    place,
                ));
            } else if let Some(any_hit) = self.any_hit(record, place) {
                any_hits.push(any_hit);
            } else {
                self.call(place, depth).1.confirm();
            }
        }
        self.run(&mut any_hits, depth);
        for any_hit in any_hits {
            self.follow_verdict(any_hit.place, depth);
        }
        self.run(&mut intersections, depth);
    }

    fn any_hit(&self, record: Record, place: u32) -> Option<Invocation> {
        self.invocation(record.group.any_hit, ShaderStage::AnyHit, record, place)
    }

    /// Commits the candidate unless it is to be ignored, and notes in the verdict whether the ray has now ended.
    fn follow_verdict(&mut self, place: u32, depth: Depth) {
        let (call, query) = self.call(place, depth);
        if call.verdict == Verdict::Ignore as u32 {
            return;
        }
        if query.facts.candidate.shape == Hit::BOX {
            query.generate(query.facts.candidate.t);
            call.committed_attributes = call.candidate_attributes;
        } else {
            query.confirm();
        }
        if call.verdict == Verdict::Terminate as u32 || !query.has_candidate() {
            query.terminate();
            call.verdict = Verdict::Terminate as u32;
        }
    }

    /// For the intersection shaders that run at this depth.
    pub fn report_intersections(&mut self, places: &[u32], depth: Depth) {
        let mut any_hits = Vec::new();
        for &place in places {
            let RayCall { reported_t, reported_kind, .. } = self.room.levels[depth.level + 1].calls[place as usize];
            let (call, query) = self.call(place, depth);
            let verdict = if query.reaches(reported_t) { Verdict::Accept } else { Verdict::Ignore };
            call.verdict = verdict as u32;
            let candidate = &mut query.facts.candidate;
            candidate.t = reported_t;
            candidate.kind = reported_kind;
            if verdict == Verdict::Accept && candidate.is_opaque == 0 {
                let index = hit_record_index(call, candidate);
                any_hits.extend(self.any_hit(self.launcher.tables.hit.record(index), place));
            }
        }
        self.run(&mut any_hits, depth);
        for &place in places {
            self.follow_verdict(place, depth);
        }
    }

    /// That of the closest-hit or the miss shader of a ray that has ended.
    #[inline(always)]
    fn last_record(&mut self, place: u32, depth: Depth) -> Option<RecordName> {
        let (call, query) = self.call(place, depth);
        let hit = &query.facts.committed;
        match hit.shape {
            Hit::NONE => return Some(miss_record(call)),
            _ if query.has(RayFlags::SKIP_CLOSEST_HIT_SHADER_KHR) => return None,
            Hit::TRIANGLE => set_barycentrics(&mut call.committed_attributes, hit),
            _ => {}
        }
        Some(RecordName(ShaderStage::ClosestHit, hit_record_index(call, hit)))
    }
}
