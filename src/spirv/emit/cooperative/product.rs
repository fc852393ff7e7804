//! Products of matrices. Every element is summed in the order of the inner index, however the product is emitted.
//!
//! With 16 lanes and 16 columns a component is a row, so a product is one broadcast and one multiply-add for each
//! element of its left factor. With 32 it is two rows, which take a broadcast each.

use super::staged::Staged;
use super::whole::pick;
use super::{Cell, Shape};
use crate::ir::wide::Long;
use crate::ir::{self, Float, Int, Var, Word};
use crate::spirv::emit::{Call, Emitter, Object};
use crate::spirv::{Result, refuse};
use rspirv::spirv::CooperativeMatrixOperands as Operands;

/// This many vectors of a product are summed side by side: enough to hide the latency, and few enough for registers.
const SIDE_BY_SIDE: usize = 8;
/// A product counts as this many instructions, so that a loop of them is not unrolled past the instruction cache.
const STEPS_OF_A_PRODUCT: usize = 300;
/// A product of more multiply-adds than this is a loop over memory.
const MAX_UNROLLED: usize = 1024;
/// Each turn of that loop takes this many steps of the inner index, of which every side of a matrix is a multiple.
const STEPS_PER_TURN: u32 = 4;

struct Matrix<W> {
    shape: Shape,
    components: Vec<W>,
}

impl<W: Word> Matrix<W> {
    /// For each lane, the element in the cell that it asks for.
    fn fetch(&self, wanted: impl Fn(u32) -> Cell) -> W {
        let Shape { columns, lanes, .. } = self.shape;
        let number = |lane: u32| wanted(lane).row * columns + wanted(lane).column;
        let source_lane = |lane: u32| lane / lanes * lanes + number(lane) % lanes;
        let source_component = |lane: u32| number(lane) / lanes;
        let stays = (0..ir::lanes() as u32).all(|lane| source_lane(lane) == lane);
        let moved = |component: u32| match self.components[component as usize] {
            word if stays => word,
            word => word.shuffle(Int::pattern(source_lane)),
        };
        pick(source_component, moved)
    }
}

/// `group_size` components are summed side by side.
fn accumulate_unrolled<W: Word>(
    [a, b]: [&Matrix<W>; 2],
    c: &mut Matrix<W>,
    group_size: usize,
    multiply_add: fn(W, W, W) -> W,
) {
    let shape = c.shape;
    for (group, sums) in c.components.chunks_mut(group_size).enumerate() {
        for inner in 0..a.shape.columns {
            for (component, sum) in (group * group_size..).zip(&mut *sums) {
                let left = a.fetch(|lane| Cell { row: shape.cell(component, lane).row, column: inner });
                let right = b.fetch(|lane| Cell { row: inner, column: shape.cell(component, lane).column });
                *sum = multiply_add(left, right, *sum);
            }
        }
    }
}

/// Goes through the sums by *tiles*, rectangles with an element for each lane of a subgroup.
fn accumulate_staged<W: Word>([a, b, c]: [Staged; 3], group_size: usize, multiply_add: fn(W, W, W) -> W) {
    let Shape { rows, columns, lanes } = c.shape;
    let width = lanes.min(1 << columns.trailing_zeros());
    let tile = Shape { rows: lanes / width, columns: width, lanes };
    // Tiles above each other share their right factors.
    let stacked = (1 << (rows / tile.rows).trailing_zeros()).min(group_size as u32);
    let sums: Vec<Var> = (0..stacked).map(|_| Var::zero()).collect();
    ir::for_range(0.into(), (rows / tile.rows / stacked).into(), &[], |stack| {
        ir::for_range(0.into(), (columns / tile.columns).into(), &[], |across| {
            let column = across * tile.columns + tile.cells(0).column;
            let row_of = |number: u32| (stack * stacked + number) * tile.rows + tile.cells(0).row;
            for (number, sum) in (0..).zip(&sums) {
                sum.set(c.get(Cell { row: row_of(number), column }));
            }
            ir::for_range(0.into(), (a.shape.columns / STEPS_PER_TURN).into(), &sums, |turn| {
                for inner in (0..STEPS_PER_TURN).map(|step| turn * STEPS_PER_TURN + step) {
                    let right = W::of(b.get(Cell { row: inner, column }));
                    for (number, sum) in (0..).zip(&sums) {
                        let left = W::of(a.get(Cell { row: row_of(number), column: inner }));
                        sum.set(multiply_add(left, right, sum.get()));
                    }
                }
            });
            for (number, sum) in (0..).zip(&sums) {
                c.set(Cell { row: row_of(number), column }, sum.get());
                sum.retire();
            }
        });
    });
}

impl Emitter<'_> {
    pub(super) fn matrix_multiply_add(&mut self, call: Call) -> Result<Object> {
        self.budget.steps += STEPS_OF_A_PRODUCT;
        let [a, b, c] = [call.args[0], call.args[1], call.args[2]];
        if self.ty(call.ty)?.scalar.float {
            let floats = |id| Ok(Matrix { shape: self.shape_of(id)?, components: self.reals::<Float>(id)? });
            let sums = self.accumulate([floats(a)?, floats(b)?, floats(c)?], |a, b, sum| a.mul_add(b, sum))?;
            return self.pack(call.ty, sums);
        }
        let operands = Operands::from_bits_retain(call.args.get(3).copied().unwrap_or(0));
        if operands.contains(Operands::SATURATING_ACCUMULATION_KHR) {
            refuse!("saturating accumulation is not supported");
        }
        let extended = |id, signed: Operands| {
            let components = self.longs(id, operands.contains(signed))?.iter().map(|long| long.low).collect();
            Ok(Matrix { shape: self.shape_of(id)?, components })
        };
        let matrices = [
            extended(a, Operands::MATRIX_A_SIGNED_COMPONENTS_KHR)?,
            extended(b, Operands::MATRIX_B_SIGNED_COMPONENTS_KHR)?,
            extended(c, Operands::MATRIX_C_SIGNED_COMPONENTS_KHR)?,
        ];
        let sums = self.accumulate(matrices, |a: Int, b, sum| a * b + sum)?;
        self.integers(call.ty, sums.into_iter().map(Long::unsigned))
    }

    /// The components of `a * b + c`.
    fn accumulate<W: Word>(&mut self, [a, b, mut c]: [Matrix<W>; 3], multiply_add: fn(W, W, W) -> W) -> Result<Vec<W>> {
        if a.shape.rows != c.shape.rows || a.shape.columns != b.shape.rows || b.shape.columns != c.shape.columns {
            refuse!("the matrices do not fit each other");
        }
        let group_size = SIDE_BY_SIDE * self.resources.vector_lanes() / ir::lanes();
        if c.components.len() * a.shape.columns as usize <= MAX_UNROLLED {
            accumulate_unrolled([&a, &b], &mut c, group_size, multiply_add);
            return Ok(c.components);
        }
        let staged = self.staging.room([a.shape, b.shape, c.shape]);
        for (staged, matrix) in staged.into_iter().zip([a, b, c]) {
            staged.fill(matrix.components.into_iter().map(W::value));
        }
        accumulate_staged(staged, group_size, multiply_add);
        Ok(staged[2].components().map(W::of).collect())
    }
}
