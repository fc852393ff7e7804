//! What shaders count for `VKILN_COVERAGE`.

/// Of one place in a shader. Helper invocations do not count.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Counter {
    pub invocations: u64,
    /// How many vectors of lanes had any of them.
    pub runs: u64,
}

impl std::ops::AddAssign for Counter {
    fn add_assign(&mut self, other: Counter) {
        self.invocations += other.invocations;
        self.runs += other.runs;
    }
}
