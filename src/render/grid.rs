//! The workgroups of a mesh draw, and those that a task workgroup launches.

use std::ops::Range;
use std::sync::Arc;

/// As `maxTaskWorkGroupTotalCount` and `maxMeshWorkGroupTotalCount` say.
pub const MAX_GRID_WORKGROUPS: u32 = 1 << 22;

/// Workgroups along three axes. They are numbered in the order of their primitives: x runs fastest.
#[derive(Clone, Copy)]
pub struct Grid {
    pub counts: [u32; 3],
}

impl Grid {
    /// Nothing, if it has no workgroup or more than the limit. Counts come from shaders and buffers unchecked.
    pub fn new(counts: [u32; 3]) -> Option<Grid> {
        let total = counts[0].checked_mul(counts[1])?.checked_mul(counts[2])?;
        (1..=MAX_GRID_WORKGROUPS).contains(&total).then_some(Grid { counts })
    }

    pub fn total(self) -> u32 {
        self.counts.iter().product()
    }

    /// The id of the workgroup with this number.
    pub fn id(self, number: u32) -> [u32; 3] {
        let [width, height, _] = self.counts;
        [number % width, number / width % height, number / width / height]
    }
}

/// Some consecutive mesh workgroups of one grid.
#[derive(Clone)]
pub struct MeshSegment {
    pub grid: Grid,
    pub workgroups: Range<u32>,
    /// From the task workgroup that launched them.
    pub payload: Option<Arc<[u8]>>,
}

impl MeshSegment {
    pub fn whole(grid: Grid, payload: Option<Arc<[u8]>>) -> MeshSegment {
        MeshSegment { grid, workgroups: 0..grid.total(), payload }
    }

    pub fn payload(&self) -> &[u8] {
        self.payload.as_deref().unwrap_or_default()
    }
}
