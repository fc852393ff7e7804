//! The compute routine. A workgroup is cut into chunks of one routine's lanes, in the order of the local index.

use super::{Key, LANES, Specialized, arguments};
use crate::ir::{self, Int, Value};
use crate::spirv::{self, At, BuiltIn, Io, Stage};
use std::mem::offset_of;

#[derive(Hash)]
pub struct ComputeKey(pub Specialized);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ComputeArguments {
    pub bindings: u64,
    pub shared: u64,
    pub group_counts: [u32; 3],
    pub group: [u32; 3],
    /// A shader without barriers runs all chunks of this many workgroups along x.
    pub run: u32,
    /// A shader with barriers runs this chunk.
    pub chunk: u32,
}

struct Chunk<'a> {
    key: &'a ComputeKey,
    group_x: Int,
    first: Int,
}

impl ComputeKey {
    fn invocations(&self) -> u32 {
        self.0.shader().workgroup_size.iter().product()
    }

    pub fn chunks(&self) -> u32 {
        self.invocations().div_ceil(self.lanes() as u32)
    }

    /// Whether the chunks of a workgroup take turns.
    pub fn suspends(&self) -> bool {
        self.0.shader().has_barriers && self.chunks() > 1
    }

    fn emit_chunk(&self, group_x: Int, chunk: Int) {
        let lanes = self.lanes() as u32;
        let first = if self.chunks() == 1 { 0.into() } else { chunk.assume_max(self.chunks() - 1) * lanes };
        self.0.emit(
            &mut Chunk { key: self, group_x, first },
            (first + Int::lane()).below(self.invocations()),
            false.into(),
        );
    }
}

impl Key for ComputeKey {
    type Arguments = ComputeArguments;
    const KIND: &'static str = "compute";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.0)
    }

    fn lanes(&self) -> usize {
        LANES.max(self.0.program.subgroup_size as usize)
    }

    fn emit(&self) {
        let [first, run, chunk] = [
            offset_of!(ComputeArguments, group),
            offset_of!(ComputeArguments, run),
            offset_of!(ComputeArguments, chunk),
        ]
        .map(|at| arguments().field::<Int>(at));
        if self.suspends() {
            return self.emit_chunk(first, chunk);
        }
        ir::for_range(first, first + run, &[], |group_x| {
            ir::for_range(0.into(), self.chunks().into(), &[], |chunk| self.emit_chunk(group_x, chunk));
        });
    }
}

impl Chunk<'_> {
    /// `index / divisor % modulus`, in a form that shows where it is uniform or steps by lane.
    fn digit(&self, divisor: u32, modulus: u32) -> Int {
        let lanes = self.key.lanes() as u32;
        if divisor.is_multiple_of(lanes) {
            self.first / divisor % modulus
        } else if divisor == 1 && modulus.is_multiple_of(lanes) {
            (self.first / lanes % (modulus / lanes)) * lanes + Int::lane()
        } else {
            (self.first + Int::lane()) / divisor % modulus
        }
    }
}

impl Stage for Chunk<'_> {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        let spirv::Key::BuiltIn(built_in, axis @ 0..3) = io.key else { return Int::from(0).0 };
        let (size, axis, subgroup_size) =
            (self.key.0.shader().workgroup_size, axis as usize, self.key.0.program.subgroup_size);
        let group =
            if axis == 0 { self.group_x } else { arguments().field(offset_of!(ComputeArguments, group) + 4 * axis) };
        let local = || self.digit(size[..axis].iter().product(), size[axis]);
        let word = match built_in {
            BuiltIn::NumWorkgroups => arguments().field(offset_of!(ComputeArguments, group_counts) + 4 * axis),
            BuiltIn::WorkgroupSize => size[axis].into(),
            BuiltIn::WorkgroupId => group,
            BuiltIn::LocalInvocationId => local(),
            BuiltIn::GlobalInvocationId => group * size[axis] + local(),
            BuiltIn::LocalInvocationIndex => self.first + Int::lane(),
            BuiltIn::NumSubgroups => self.key.invocations().div_ceil(subgroup_size).into(),
            BuiltIn::SubgroupId => (self.first + Int::lane()) / subgroup_size,
            _ => 0.into(),
        };
        word.0
    }
}
