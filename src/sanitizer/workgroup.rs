//! The barriers of the one workgroup that a worker runs at a time.
//!
//! Two accesses are ordered if a workgroup barrier lies between them, or if a subgroup barrier does and both are in that
//! subgroup. That is decided by counting barriers, not by the order in which this worker happened to run them.

use super::{Kind, Raised};
use crate::spirv::SpirvShader;

/// An invocation, at some point of its run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Agent {
    pub invocation: [u32; 3],
    /// Outside a workgroup, the invocation again.
    pub workgroup: [u32; 3],
    pub barriers: Barriers,
}

/// How many control barriers an invocation has passed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Barriers {
    pub workgroup: u32,
    pub subgroup: u32,
}

impl Barriers {
    pub fn is_past(self, other: Barriers) -> bool {
        self.workgroup > other.workgroup || self.subgroup > other.subgroup
    }

    pub fn max(self, other: Barriers) -> Barriers {
        Barriers { workgroup: self.workgroup.max(other.workgroup), subgroup: self.subgroup.max(other.subgroup) }
    }
}

pub fn agent(shader: &SpirvShader, invocation: [u32; 3], barriers: Barriers) -> Agent {
    let size = if shader.stage.has_workgroups() { shader.workgroup_size } else { [1; 3] };
    Agent { invocation, workgroup: std::array::from_fn(|axis| invocation[axis] / size[axis]), barriers }
}

pub fn has_barrier_between(shader: &SpirvShader, earlier: Agent, later: Agent) -> bool {
    let subgroup = |agent: Agent| {
        let [width, height, depth] = shader.workgroup_size;
        let [x, y, z] = agent.invocation;
        (x % width + width * (y % height + height * (z % depth))) / shader.subgroup_size
    };
    earlier.workgroup == later.workgroup
        && (earlier.barriers.workgroup < later.barriers.workgroup
            || earlier.barriers.subgroup < later.barriers.subgroup && subgroup(earlier) == subgroup(later))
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
}

impl Workgroup {
    /// The local index of lane 0.
    pub fn first(&self, raised: &Raised) -> usize {
        let ([width, height, _], id) = (self.size, raised.invocation(0));
        let [x, y, z] = std::array::from_fn(|axis| id[axis].wrapping_sub(self.origin[axis]));
        (x + width * (y + height * z)) as usize
    }

    pub fn global_id(&self, index: usize) -> [u32; 3] {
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
        self.size = shader.workgroup_size;
        self.origin = id;
        self.first_phase = self.chunks.iter().map(|chunk| chunk.phase).max().unwrap_or(0) + 1;
        let invocations = self.size.iter().product::<u32>() as usize;
        self.chunks.clear();
        self.chunks.resize(shader.chunks() as usize, Chunk { phase: self.first_phase, barrier: (0, 0) });
        self.chunk_size = shader.chunk_size() as usize;
        self.leader = 0;
        self.ended = None;
        self.subgroup_phases.clear();
        self.subgroup_phases.resize(invocations, 0);
    }

    /// Is below that of every later workgroup.
    pub fn first_phase(&self) -> u64 {
        self.first_phase
    }

    /// The workgroup barriers that an invocation has passed, counted on through all workgroups. `index` is its local one.
    pub fn phase(&self, index: usize) -> u64 {
        self.chunks[index / self.chunk_size].phase
    }

    pub fn subgroup_phases(&self) -> &[u32] {
        &self.subgroup_phases
    }

    pub fn barriers_passed(&self, raised: &Raised, lane: usize) -> Barriers {
        if !raised.shader.has_barriers || !raised.shader.stage.has_workgroups() {
            return Barriers::default();
        }
        let index = self.first(raised) + lane;
        Barriers { workgroup: (self.phase(index) - self.first_phase) as u32, subgroup: self.subgroup_phases[index] }
    }

    pub fn agent(&self, raised: &Raised, lane: usize) -> Agent {
        agent(raised.shader, raised.invocation(lane), self.barriers_passed(raised, lane))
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
