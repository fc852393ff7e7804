//! Cooperative matrices. The elements go by rows across the lanes of a subgroup, and then on to the next component.
//!
//! With 16 lanes and 16 columns a component is a row, so a product is one broadcast and one multiply-add for each
//! element of its left factor. With 32 it is two rows, which take a broadcast each.

use super::memory::Run;
use super::real::Real;
use super::{Call, Emitter, Object};
use crate::ir::wide::Long;
use crate::ir::{self, Float, Int, Word};
use crate::spirv::event::Access;
use crate::spirv::types::{Kind, UNTYPED};
use crate::spirv::{Result, ShaderStage, refuse};
use rspirv::spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Op};

/// This many words of a product are summed side by side: enough to hide the latency, and few enough for registers.
const SIDE_BY_SIDE: usize = 64;
/// A product counts as this many instructions, so that a loop of them is not unrolled past the instruction cache.
const STEPS_OF_A_PRODUCT: usize = 300;

#[derive(Clone, Copy)]
struct Shape {
    rows: u32,
    columns: u32,
    /// Of a subgroup.
    lanes: u32,
}

impl Shape {
    /// The row and column of a component in one lane.
    fn place(self, component: usize, lane: u32) -> [u32; 2] {
        let number = component as u32 * self.lanes + lane % self.lanes;
        [number / self.columns, number % self.columns]
    }

    /// For each lane, the element at the row and column that it asks for.
    fn fetch<W: Word>(self, components: &[W], wanted: impl Fn(u32) -> [u32; 2]) -> W {
        let number = |lane: u32| wanted(lane)[0] * self.columns + wanted(lane)[1];
        let source = |lane: u32| lane / self.lanes * self.lanes + number(lane) % self.lanes;
        let stays = (0..ir::lanes() as u32).all(|lane| source(lane) == lane);
        let moved = |holder: u32| match components[holder as usize] {
            component if stays => component,
            component => component.shuffle(Int::pattern(source)),
        };
        let holders = Int::pattern(|lane| number(lane) / self.lanes);
        let first = number(0) / self.lanes;
        (first + 1..=holders.known_max())
            .fold(moved(first), |found, holder| holders.eq(holder).select(moved(holder), found))
    }
}

/// Adds the product of two matrices to `sums`, in the order of the inner index.
fn accumulate<W: Word>(shapes: [Shape; 3], [a, b]: [&[W]; 2], sums: &mut [W], multiply_add: impl Fn(W, W, W) -> W) {
    let components = SIDE_BY_SIDE / ir::lanes();
    for (group, sums) in sums.chunks_mut(components).enumerate() {
        for inner in 0..shapes[0].columns {
            for (component, sum) in (group * components..).zip(&mut *sums) {
                let left = shapes[0].fetch(a, |lane| [shapes[2].place(component, lane)[0], inner]);
                let right = shapes[1].fetch(b, |lane| [inner, shapes[2].place(component, lane)[1]]);
                *sum = multiply_add(left, right, *sum);
            }
        }
    }
}

impl Emitter<'_> {
    fn shape(&self, ty: u32) -> Result<Shape> {
        match self.ty(ty)?.kind {
            _ if self.shader.stage != ShaderStage::Compute => {
                refuse!("only compute shaders have cooperative matrices")
            }
            Kind::Cooperative { rows, columns, .. } => Ok(Shape { rows, columns, lanes: self.shader.subgroup_size }),
            _ => refuse!("%{ty} is not a cooperative matrix type"),
        }
    }

    pub fn cooperative(&mut self, call: Call) -> Result<Object> {
        let args = call.args;
        match call.op {
            Op::CooperativeMatrixLengthKHR => Ok(Object::scalar(Int::from(self.shader.types.count(args[0])?))),
            Op::CooperativeMatrixLoadKHR => {
                let pieces = self.pieces(call.ty, args[0], &args[1..], Access::Read)?;
                let words = pieces.into_iter().map(|(pointer, run)| self.load_runs(&pointer, &[run]));
                Ok(words.collect::<Result<Vec<_>>>()?.concat().into_iter().collect())
            }
            Op::CooperativeMatrixStoreKHR => {
                let pieces = self.pieces(self.shader.type_of(args[1])?, args[0], &args[2..], Access::Write)?;
                let words = self.words(args[1])?;
                for ((pointer, run), words) in pieces.iter().zip(words.chunks(words.len() / pieces.len())) {
                    self.store_runs(pointer, std::slice::from_ref(run), words)?;
                }
                Ok(Object::nothing())
            }
            _ => self.matrix_multiply_add(call),
        }
    }

    /// Where in memory each lane has its components, in their order. `operands` start with the layout and the stride.
    fn pieces(&mut self, ty: u32, id: u32, operands: &[u32], access: Access) -> Result<Vec<(Object, Run)>> {
        let (shape, scalar, count) = (self.shape(ty)?, self.ty(ty)?.scalar, self.shader.types.count(ty)? as usize);
        let mut start = self.memory_pointer(id)?;
        let bytes = scalar.bits / 8;
        let mut unit = self.pointee(id)?;
        if unit == UNTYPED {
            unit = self.shader.types.part(ty, None, Default::default())?.ty;
        }
        while let Kind::Array { element, .. } = self.ty(unit)?.kind {
            unit = element;
        }
        let mut stride = operands.get(1).map_or(Ok(0.into()), |&stride| self.index(stride))? * self.ty(unit)?.bytes;
        if shape.lanes as usize == ir::lanes() {
            // All invocations of a subgroup must agree on both.
            let lane = self.mask().first_lane();
            start.words.iter_mut().for_each(|word| *word = word.extract(lane));
            stride = stride.extract(lane);
        }
        let major =
            usize::from(self.shader.scalar_constant(operands[0])? == CooperativeMatrixLayout::ColumnMajorKHR as u32);
        // A lane that has one column reads it at once.
        let words = if major == 1 && shape.columns == shape.lanes { count } else { 1 };
        let mut piece = |component: usize| {
            let along = |axis: usize| Int::pattern(|lane| shape.place(component, lane)[axis]);
            let mut pointer = start.clone();
            pointer.add_bytes(along(major) * stride);
            pointer.add_bytes(along(1 - major) * bytes);
            let run = Run { offset: 0, bytes, words, float: scalar.float && bytes == 4 };
            (self.checked_piece(id, pointer, bytes * words as u32, access), run)
        };
        Ok((0..count).step_by(words).map(&mut piece).collect())
    }

    fn matrix_multiply_add(&mut self, call: Call) -> Result<Object> {
        self.budget.steps += STEPS_OF_A_PRODUCT;
        let args = call.args;
        let shape = |id: u32| self.shape(self.shader.type_of(id)?);
        let shapes @ [a, b, c] = [shape(args[0])?, shape(args[1])?, shape(args[2])?];
        if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) {
            refuse!("the matrices do not fit each other");
        }
        if self.ty(call.ty)?.scalar.float {
            let mut sums = self.reals::<Float>(args[2])?;
            accumulate(shapes, [&self.reals(args[0])?, &self.reals(args[1])?], &mut sums, Real::fma);
            return self.pack(call.ty, sums);
        }
        let operands = Operands::from_bits_retain(args.get(3).copied().unwrap_or(0));
        if operands.contains(Operands::SATURATING_ACCUMULATION_KHR) {
            refuse!("saturating accumulation is not supported");
        }
        // The first three bits say which of the matrices are signed.
        let extended = |number: usize| -> Result<Vec<Int>> {
            Ok(self.longs(args[number], operands.bits() >> number & 1 != 0)?.iter().map(|long| long.low).collect())
        };
        let mut sums = extended(2)?;
        accumulate(shapes, [&extended(0)?, &extended(1)?], &mut sums, |a, b, sum| a * b + sum);
        self.integers(call.ty, sums.into_iter().map(Long::unsigned))
    }

    /// Only cooperative matrices can have integer components.
    pub fn integer_matrix_times_scalar(&mut self, call: Call) -> Result<Object> {
        let factor = self.longs(call.args[1], false)?[0];
        self.integers(call.ty, self.longs(call.args[0], false)?.into_iter().map(|component| component * factor))
    }
}
