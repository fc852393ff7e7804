//! The memory in which a worker runs a batch. It is kept from one launch to the next.

use crate::abi::address_of;
use crate::abi::ray::{MAX_RAY_LANES, RayArguments, RayCall, RayCalls};
use crate::bvh::Query;
use crate::jit::Frame;
use crate::runtime::{Scratch, Worker};
use bytemuck::Zeroable;

/// The calls at one level of nesting, each at the place of the invocation that it stems from.
#[derive(Default)]
pub struct Level {
    pub calls: Vec<RayCall>,
    /// None, until a ray is traced at this level.
    pub queries: Vec<Query<'static>>,
    payloads: Vec<u32>,
}

impl Level {
    /// Makes room for so many places, before any shader runs that could make a call at this level.
    pub fn prepare(&mut self, places: usize, payload_words: usize) {
        if self.calls.len() < places {
            self.calls.resize(places, RayCall::zeroed());
        }
        if self.payloads.len() < places * payload_words {
            self.payloads.resize(places * payload_words, 0);
        }
    }

    pub fn prepare_to_trace(&mut self, places: usize) {
        if self.queries.len() < places {
            self.queries.resize_with(places, Query::idle);
        }
    }

    pub fn addresses(&mut self) -> RayCalls {
        RayCalls {
            calls: address_of(self.calls.as_mut_ptr()),
            queries: address_of(self.queries.as_ptr()),
            payloads: address_of(self.payloads.as_mut_ptr()),
        }
    }
}

/// One run of a routine on some lanes. It stays in place, as a routine that is suspended needs it to.
pub struct Chunk {
    /// The program's place in the pipeline.
    pub program: u32,
    pub arguments: RayArguments,
    pub frame: Frame,
    /// What the routine goes on from, or 0 at its start and its end.
    pub token: u32,
}

impl Chunk {
    pub fn places(&self) -> &[u32] {
        &self.arguments.places[..(self.arguments.count as usize).min(MAX_RAY_LANES)]
    }
}

pub struct Room {
    pub worker: Worker,
    /// The first stands for the launch itself, and has no calls that matter.
    pub levels: Vec<Level>,
    /// For each place: x, y, z and a word that is not used.
    pub launch_ids: Vec<[u32; 4]>,
    #[expect(clippy::vec_box, reason = "a chunk is large, and must not move while it is suspended")]
    spare_chunks: Vec<Box<Chunk>>,
}

impl Scratch for Room {
    fn new(worker: Worker) -> Room {
        Room { worker, levels: Vec::new(), launch_ids: Vec::new(), spare_chunks: Vec::new() }
    }
}

impl Room {
    /// The one that was given back last, whose frame is the likeliest to be in a cache.
    pub fn take_chunk(&mut self) -> Box<Chunk> {
        let new = || Chunk { program: 0, arguments: RayArguments::zeroed(), frame: Frame::default(), token: 0 };
        self.spare_chunks.pop().unwrap_or_else(|| Box::new(new()))
    }

    pub fn give_back(&mut self, chunk: Box<Chunk>) {
        self.spare_chunks.push(chunk);
    }

    pub fn level(&mut self, level: usize) -> &mut Level {
        if self.levels.len() <= level {
            self.levels.resize_with(level + 1, Level::default);
        }
        &mut self.levels[level]
    }
}
