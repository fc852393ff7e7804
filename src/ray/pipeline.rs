//! The shaders and shader groups of a ray tracing pipeline.

use crate::routine::Program;
use bytemuck::{Pod, Zeroable};
use rspirv::spirv::RayFlags;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub const MAX_RECURSION_DEPTH: u32 = 31;

/// Stands for a program in any pipeline that has it, and in any process of this build. Zero is none.
pub type ProgramId = u64;

/// A shader group's handle. It follows from the group's shaders alone, so it is the same in a library and in whatever
/// links it, and needs nothing to be captured for a replay.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct GroupHandle {
    /// The ray generation, miss, callable or closest-hit shader.
    pub main: ProgramId,
    pub any_hit: ProgramId,
    pub intersection: ProgramId,
    /// Never zero, since a handle of zeros is that of no group.
    mark: u64,
}

impl GroupHandle {
    pub fn new(main: ProgramId, any_hit: ProgramId, intersection: ProgramId) -> GroupHandle {
        GroupHandle { main, any_hit, intersection, mark: 1 }
    }
}

#[derive(Default)]
pub struct RayPipeline {
    /// Each is there once.
    pub programs: Vec<Arc<Program>>,
    numbers: FxHashMap<ProgramId, u32>,
    /// What a group's shader indices refer to: the pipeline's own stages, and then its libraries'.
    pub stages: Vec<ProgramId>,
    pub groups: Vec<GroupHandle>,
    pub max_recursion_depth: u32,
    /// `RayFlags` that every ray behaves as if it had.
    pub(super) ray_flags: u32,
    /// Of the largest payload of any shader.
    pub(super) payload_words: u32,
}

impl RayPipeline {
    pub fn add_program(&mut self, program: &Arc<Program>) -> ProgramId {
        let id = (program.hash as ProgramId).max(1);
        self.numbers.entry(id).or_insert_with(|| {
            self.programs.push(program.clone());
            self.programs.len() as u32 - 1
        });
        self.payload_words = self.payload_words.max(program.shader.payload_words);
        id
    }

    /// The library's stages and groups follow those that are there.
    pub fn link(&mut self, library: &RayPipeline) {
        for program in &library.programs {
            self.add_program(program);
        }
        self.stages.extend(&library.stages);
        self.groups.extend(&library.groups);
    }

    pub fn skip(&mut self, triangles: bool, boxes: bool) {
        let mut flags = RayFlags::empty();
        flags.set(RayFlags::SKIP_TRIANGLES_KHR, triangles);
        flags.set(RayFlags::SKIP_AAB_BS_KHR, boxes);
        self.ray_flags = flags.bits();
    }

    /// The program's place in `programs`.
    pub(super) fn find(&self, id: ProgramId) -> Option<u32> {
        if id == 0 { None } else { self.numbers.get(&id).copied() }
    }
}
