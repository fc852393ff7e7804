//! Shared memory and barriers, within the one workgroup that a worker runs at a time.
//!
//! Two accesses are ordered if one invocation makes both, if a workgroup barrier lies between them, or if a subgroup
//! barrier does and both are in that subgroup. That is decided by counting barriers, not by the order in which this
//! worker happened to run them.

use super::{Kind, Raised, verb};
use crate::spirv::event::Access;

#[derive(Clone, Copy, Default)]
struct Record {
    /// The workgroup barriers passed, counted on through all workgroups. Below `Workgroup::first_phase` it is stale.
    phase: u64,
    subgroup_phase: u32,
    invocation: u32,
    position: u32,
}

/// The history of the smallest unit of shared memory that the shader can address.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// By `Access`: the latest, and the latest before it from another invocation.
    records: [[Record; 2]; 3],
}

/// The invocations that run together.
#[derive(Clone, Copy, Default)]
struct Chunk {
    phase: u64,
    /// The position and call path of the last barrier.
    barrier: (u32, u32),
}

#[derive(Default)]
pub struct Workgroup {
    cells: Vec<Cell>,
    chunks: Vec<Chunk>,
    /// How many invocations a chunk has.
    chunk_size: usize,
    /// The chunk that first reached the latest barrier.
    leader: usize,
    /// The first chunk that has ended.
    ended: Option<usize>,
    subgroup_phases: Vec<u32>,
    first_phase: u64,
    size: [u32; 3],
    /// The global id of the first invocation.
    origin: [u32; 3],
    /// The hash of the module that `cell_bytes` is for.
    module: u128,
    cell_bytes: u32,
}

impl Workgroup {
    /// The local index of lane 0.
    fn first(&self, raised: &Raised) -> usize {
        let ([width, height, _], id) = (self.size, raised.invocation(0));
        let [x, y, z] = std::array::from_fn(|axis| id[axis].wrapping_sub(self.origin[axis]));
        (x + width * (y + height * z)) as usize
    }

    fn global_id(&self, index: usize) -> [u32; 3] {
        let ([width, height, _], index) = (self.size, index as u32);
        let local = [index % width, index / width % height, index / width / height];
        std::array::from_fn(|axis| self.origin[axis].wrapping_add(local[axis]))
    }

    /// The first chunk of a workgroup starts before the others.
    pub fn start(&mut self, raised: &Raised) {
        let (shader, id) = (raised.shader, raised.invocation(0));
        if id.iter().zip(shader.workgroup_size).any(|(id, size)| id % size != 0) {
            return;
        }
        if self.module != shader.module.hash {
            (self.module, self.cell_bytes) = (shader.module.hash, shader.narrowest_scalar());
        }
        (self.size, self.origin) = (shader.workgroup_size, id);
        self.first_phase = self.chunks.iter().map(|chunk| chunk.phase).max().unwrap_or(0) + 1;
        let invocations = self.size.iter().product::<u32>() as usize;
        self.chunks.clear();
        self.chunks.resize(shader.chunks() as usize, Chunk { phase: self.first_phase, barrier: (0, 0) });
        self.chunk_size = shader.chunk_size() as usize;
        self.leader = 0;
        self.ended = None;
        self.subgroup_phases.clear();
        self.subgroup_phases.resize(invocations, 0);
        self.cells.resize(shader.workgroup_bytes.div_ceil(self.cell_bytes) as usize, Cell::default());
    }

    pub fn access(&mut self, raised: &Raised) {
        let (first, subgroup_size) = (self.first(raised), raised.shader.subgroup_size);
        let (phase, position) = (self.chunks[first / self.chunk_size].phase, raised.position());
        for lane in raised.real_lanes() {
            let [variable, access, offset, bytes, start, may_be_unwritten] = raised.operands(lane);
            let (access, invocation) = (Access::decode(access), (first + lane) as u32);
            let own = Record { phase, subgroup_phase: self.subgroup_phases[first + lane], invocation, position };
            let is_unordered = |other: &Record| {
                let same_subgroup = other.invocation / subgroup_size == invocation / subgroup_size;
                other.phase == phase
                    && other.invocation != invocation
                    && !(same_subgroup && other.subgroup_phase < own.subgroup_phase)
            };
            let range =
                (offset / self.cell_bytes) as usize..offset.saturating_add(bytes).div_ceil(self.cell_bytes) as usize;
            let Some(cells) = self.cells.get_mut(range) else { continue };
            let (mut is_written, mut rival) = (may_be_unwritten != 0, None);
            for Cell { records } in cells {
                for kind in [Access::Write, Access::Atomic, Access::Read] {
                    let others = &records[kind as usize];
                    is_written |= kind != Access::Read && others[0].phase >= self.first_phase;
                    if rival.is_none() && (kind != access || kind == Access::Write) {
                        rival = others.iter().find(|other| is_unordered(other)).map(|&other| (kind, other));
                    }
                }
                let [latest, earlier] = &mut records[access as usize];
                // One from another subgroup is the better witness, as no subgroup barrier can order it.
                let keeps = earlier.phase == phase && earlier.invocation / subgroup_size != invocation / subgroup_size;
                if latest.invocation != invocation && !keeps {
                    *earlier = *latest;
                }
                *latest = own;
            }
            let deed = || {
                let (offset, variable) = (offset.wrapping_sub(start) as i32, raised.describe_variable(variable));
                format!("{} {bytes} bytes at offset {offset} of shared {variable}", verb(access))
            };
            if let Some((kind, other)) = rival {
                raised.report(Kind::SharedRace, lane, || {
                    let who = raised.describe_invocation(self.global_id(other.invocation as usize));
                    let place = raised.describe_position(other.position);
                    format!("{}, which {who} {} at {place} with no barrier between them", deed(), verb(kind))
                });
            } else if !is_written {
                raised.report(Kind::UnwrittenShared, lane, || format!("{}, which nothing has written", deed()));
            }
        }
    }

    pub fn subgroup_barrier(&mut self, raised: &Raised) {
        let first = self.first(raised);
        for lane in raised.real_lanes() {
            self.subgroup_phases[first + lane] = self.subgroup_phases[first + lane].saturating_add(1);
        }
    }

    /// Each chunk is compared with the one that reached a barrier before it.
    pub fn barrier(&mut self, raised: &Raised) {
        let Some(waiting) = raised.real_lanes().next() else { return };
        let first = self.first(raised);
        let number = first / self.chunk_size;
        let [call_path] = raised.operands(0);
        let own = Chunk { phase: self.chunks[number].phase + 1, barrier: (raised.position(), call_path) };
        if own.phase > self.chunks[self.leader].phase {
            self.leader = number;
        }
        self.chunks[number] = own;
        let mut members = first..self.subgroup_phases.len().min(first + self.chunk_size);
        let absent_member = members.find(|index| !raised.is_real(index - first));
        let absent_chunk = self.ended.or((self.chunks[self.leader].barrier != own.barrier).then_some(self.leader));
        if let Some(absent) = absent_member.or(absent_chunk.map(|chunk| chunk * self.chunk_size)) {
            self.report_absence(raised, own.barrier.0, absent, first + waiting);
        }
    }

    pub fn end(&mut self, raised: &Raised) {
        let first = self.first(raised);
        let leader = self.chunks[self.leader];
        if self.chunks[first / self.chunk_size].phase < leader.phase {
            self.report_absence(raised, leader.barrier.0, first, self.leader * self.chunk_size);
        } else {
            self.ended.get_or_insert(first / self.chunk_size);
        }
    }

    fn report_absence(&self, raised: &Raised, position: u32, absent: usize, waiting: usize) {
        raised.report_at(position, Kind::DivergentBarrier, self.global_id(absent), || {
            format!("does not reach the barrier that {} waits at", raised.describe_invocation(self.global_id(waiting)))
        });
    }
}
