//! The compute routine, which task and mesh shaders run in too. A workgroup is cut into chunks of one routine's lanes,
//! in the order of the local index.
//!
//! Where invocations cannot tell, lanes go along x across workgroups instead. Then narrow workgroups fill the lanes
//! too, and what they read and write lies in rows.
//!
//! Invocations that may wait for each other never share a chunk unless they share a subgroup, and a loop that may be
//! waiting gives way to the other chunks now and then.

use super::stages::MeshOutputs;
use super::{Key, Specialized, arguments, for_each_turn, gains_by_pairs};
use crate::abi::LANES;
use crate::abi::compute::ComputeArguments;
use crate::ir::memory::Memory;
use crate::ir::{self, Bool, Int, Value};
use crate::settings::SETTINGS;
use crate::spirv::{self, At, BuiltIn, ExecutionMode, Io, ShaderStage, Stage};
use std::mem::offset_of;

#[derive(Hash)]
pub struct ComputeKey(pub Specialized, pub Walk);

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Walk {
    Workgroups,
    Rows,
    /// Rows with twice the usual lanes, whose halves hide each other's latency.
    PairedRows,
}

struct Chunk<'a> {
    key: &'a ComputeKey,
    outputs: MeshOutputs,
    group_x: Int,
    first: Int,
    /// When walking by rows: x in the whole dispatch, and y and z in the workgroup.
    place: Option<[Int; 3]>,
}

/// Whether an invocation cannot tell which others run beside it.
fn is_alone(shader: &spirv::SpirvShader) -> bool {
    !shader.has_barriers && !shader.uses_subgroups && shader.workgroup_bytes == 0 && !shader.may_wait()
}

/// The CPU decides on pairs and strands, so they are out wherever the order of writes is fixed.
fn hides_order(shader: &spirv::SpirvShader) -> bool {
    !shader.shows_order && !SETTINGS.deterministic
}

impl Walk {
    pub fn choose(shader: &spirv::SpirvShader, groups_along_x: u32) -> Walk {
        if !is_alone(shader) {
            return Walk::Workgroups;
        }
        let width = u64::from(shader.workgroup_size[0]);
        let invocations = u64::from(shader.invocations());
        let row = width * u64::from(groups_along_x);
        let usual = LANES as u64;
        let fills =
            |lanes: u64| 4 * row * invocations.next_multiple_of(usual) >= 3 * invocations * row.next_multiple_of(lanes);
        // The workgroup's id would stop being uniform, which only pays if lanes are empty otherwise.
        let knows_group = shader.inputs.iter().any(|io| io.key == spirv::Key::BuiltIn(BuiltIn::WorkgroupId, 0));
        let may_span_groups = !knows_group || 2 * invocations <= usual || width == 1;
        let pairs_fit = fills(2 * usual) && (may_span_groups || width.is_multiple_of(2 * usual));
        if pairs_fit && hides_order(shader) && gains_by_pairs(Some(shader)) {
            Walk::PairedRows
        } else if fills(usual) && may_span_groups && !width.is_multiple_of(usual) {
            Walk::Rows
        } else {
            Walk::Workgroups
        }
    }
}

impl ComputeKey {
    fn invocations(&self) -> u32 {
        self.0.shader().invocations()
    }

    pub fn chunks(&self) -> u32 {
        self.0.shader().chunks()
    }

    /// Whether the routine is called for one chunk at a time, and may return before that has ended.
    pub fn suspends(&self) -> bool {
        self.0.shader().has_barriers && self.chunks() > 1 || self.0.shader().may_wait()
    }

    /// Whether chunks may be strands.
    fn can_overlap(&self) -> bool {
        let shader = self.0.shader();
        shader.stage == ShaderStage::Compute && is_alone(shader) && hides_order(shader)
    }

    /// Whether a workgroup is a line of more chunks than a row's prefetch reaches.
    fn is_long_line(&self) -> bool {
        self.1 == Walk::Workgroups && self.chunks() > 2 && self.0.shader().workgroup_size[1..] == [1, 1]
    }

    fn emit_rows(&self, first_group: Int, run: Int) {
        let ([width, height, depth], lanes) = (self.0.shader().workgroup_size, self.lanes() as u32);
        ir::for_range(0.into(), (height * depth).into(), &[], |row| {
            for_each_turn((run * width + (lanes - 1)) / lanes, self.can_overlap(), |chunk| {
                let along = chunk * lanes + Int::lane();
                let x = first_group * width + along;
                let place = Some([x, row % height, row / height]);
                let mut stage = Chunk {
                    key: self,
                    outputs: MeshOutputs::new(self.0.shader()),
                    group_x: first_group + along / width,
                    first: 0.into(),
                    place,
                };
                self.0.emit(&mut stage, along.lt(run * width), false.into());
            });
        });
    }

    fn emit_chunk(&self, group_x: Int, chunk: Int) {
        let size = self.0.shader().chunk_size();
        let first = if self.chunks() == 1 { 0.into() } else { chunk.assume_max(self.chunks() - 1) * size };
        let mask = (first + Int::lane()).below(self.invocations()) & Int::lane().below(size);
        self.0.emit(
            &mut Chunk { key: self, outputs: MeshOutputs::new(self.0.shader()), group_x, first, place: None },
            mask,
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
        if self.1 == Walk::PairedRows { 2 * LANES } else { self.0.shader().lanes() as usize }
    }

    fn emit(&self) {
        let [first, run, chunk] = [
            offset_of!(ComputeArguments, group),
            offset_of!(ComputeArguments, run),
            offset_of!(ComputeArguments, chunk),
        ]
        .map(|at| arguments().field::<Int>(at));
        if self.is_long_line() {
            ir::lookahead::expect_long_strides();
        }
        if self.suspends() {
            return self.emit_chunk(first, chunk);
        }
        if self.1 != Walk::Workgroups {
            return self.emit_rows(first, run);
        }
        ir::for_range(first, first + run, &[], |group_x| {
            let can_overlap = self.chunks() > 1 && self.can_overlap();
            for_each_turn(self.chunks().into(), can_overlap, |chunk| self.emit_chunk(group_x, chunk));
        });
    }
}

impl Chunk<'_> {
    /// `index / divisor % modulus`, in a form that shows where it is uniform or steps by lane.
    fn digit(&self, divisor: u32, modulus: u32) -> Int {
        let lanes = self.key.lanes() as u32;
        if self.key.0.shader().chunk_size() < lanes {
            (self.first + Int::lane()) / divisor % modulus
        } else if divisor.is_multiple_of(lanes) {
            self.first / divisor % modulus
        } else if divisor == 1 && modulus.is_multiple_of(lanes) {
            (self.first / lanes % (modulus / lanes)) * lanes + Int::lane()
        } else {
            (self.first + Int::lane()) / divisor % modulus
        }
    }
}

fn outputs() -> Memory {
    arguments().pointer(offset_of!(ComputeArguments, outputs)).mutable()
}

impl Stage for Chunk<'_> {
    fn emit_counts(&mut self, counts: &[Int], mask: Bool) {
        if self.key.0.shader().stage != ShaderStage::Compute {
            MeshOutputs::emit_counts(outputs(), counts, mask);
        }
    }

    fn load_output(&mut self, io: Io, element: Int) -> Value {
        self.outputs.emit_load(outputs(), io, element)
    }

    fn store_output(&mut self, io: Io, element: Int, word: Value, mask: Bool) {
        self.outputs.emit_store(outputs(), io, element, word, mask);
    }

    fn can_give_way(&self) -> bool {
        true
    }

    fn give_way(&mut self) {
        let flag = arguments().pointer(offset_of!(ComputeArguments, gave_way)).mutable();
        flag.store(0.into(), 4, &[Int::from(1).0], true.into());
        ir::suspend();
    }

    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        let spirv::Key::BuiltIn(built_in, axis @ 0..3) = io.key else { return Int::from(0).0 };
        let (size, axis, subgroup_size) =
            (self.key.0.shader().workgroup_size, axis as usize, self.key.0.shader().subgroup_size);
        let group =
            if axis == 0 { self.group_x } else { arguments().field(offset_of!(ComputeArguments, group) + 4 * axis) };
        let in_squares = self.key.0.shader().has_mode(ExecutionMode::DerivativeGroupQuadsKHR);
        let local_along = |axis: usize| match self.place {
            // Each four lanes are two by two invocations.
            _ if in_squares && axis < 2 => {
                let square = self.digit([4, 2 * size[0]][axis], size[axis].div_ceil(2));
                square * 2 + (Int::lane() >> axis as u32 & 1)
            }
            Some([x, ..]) if axis == 0 => x - self.group_x * size[0],
            Some(place) => place[axis],
            None => self.digit(size[..axis].iter().product(), size[axis]),
        };
        let local = || local_along(axis);
        let word = match built_in {
            BuiltIn::NumWorkgroups => arguments().field(offset_of!(ComputeArguments, group_counts) + 4 * axis),
            BuiltIn::ViewIndex => arguments().field(offset_of!(ComputeArguments, view)),
            BuiltIn::DrawIndex => arguments().field(offset_of!(ComputeArguments, draw_index)),
            BuiltIn::WorkgroupSize => size[axis].into(),
            BuiltIn::WorkgroupId => group,
            BuiltIn::LocalInvocationId => local(),
            BuiltIn::GlobalInvocationId if let (Some([x, ..]), 0) = (self.place, axis) => x,
            BuiltIn::LocalInvocationIndex if self.place.is_some() || in_squares => {
                (local_along(2) * size[1] + local_along(1)) * size[0] + local_along(0)
            }
            BuiltIn::GlobalInvocationId => group * size[axis] + local(),
            BuiltIn::LocalInvocationIndex => self.first + Int::lane(),
            BuiltIn::NumSubgroups => self.key.invocations().div_ceil(subgroup_size).into(),
            BuiltIn::SubgroupId => (self.first + Int::lane()) / subgroup_size,
            _ => 0.into(),
        };
        word.0
    }
}
