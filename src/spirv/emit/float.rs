//! Floating-point arithmetic, comparisons, matrices and derivatives.

use super::real::{Float64, Real, Rounding};
use super::{Call, Emitter, Object, Words};
use crate::ir::{Bool, Float, Word};
use crate::spirv::types::Scalar;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;

// Each group of four lanes is a square: left to right, then top to bottom. For each of its lanes, the one at that side:
const LEFT: [u8; 4] = [0, 0, 2, 2];
const RIGHT: [u8; 4] = [1, 1, 3, 3];
const TOP: [u8; 4] = [0, 1, 0, 1];
const BOTTOM: [u8; 4] = [2, 3, 2, 3];

/// Combines components. A scalar goes with every component.
pub fn zip<R: Copy, T>(a: &[R], b: &[R], combine: impl Fn(R, R) -> T) -> Vec<T> {
    (0..a.len().max(b.len())).map(|at| combine(a[at % a.len()], b[at % b.len()])).collect()
}

/// Nothing, unless the instruction gives booleans.
fn compare<R: Real>(op: Op, a: R, b: R) -> Option<Bool> {
    Some(match op {
        Op::IsNan => a.unordered(a),
        Op::IsInf => a.abs().equal(f32::INFINITY.into()),
        Op::FOrdEqual => a.equal(b),
        Op::FUnordEqual => a.equal(b) | a.unordered(b),
        Op::FOrdNotEqual => a.less(b) | b.less(a),
        Op::FUnordNotEqual => !a.equal(b),
        Op::FOrdLessThan => a.less(b),
        Op::FUnordLessThan => !b.at_most(a),
        Op::FOrdGreaterThan => b.less(a),
        Op::FUnordGreaterThan => !a.at_most(b),
        Op::FOrdLessThanEqual => a.at_most(b),
        Op::FUnordLessThanEqual => !b.less(a),
        Op::FOrdGreaterThanEqual => b.at_most(a),
        Op::FUnordGreaterThanEqual => !a.less(b),
        _ => return None,
    })
}

/// Both lie by columns. A vector is one row on the left, and one column on the right.
fn matrix_product<R: Real>(rounding: Rounding, left: &[R], right: &[R], inner_length: usize) -> Vec<R> {
    let rows = left.len() / inner_length;
    let mut product = Vec::new();
    for column in right.chunks(inner_length) {
        for row in 0..rows {
            let row = left[row..].iter().step_by(rows);
            product.push(rounding.dot(row.copied().zip(column.iter().copied())));
        }
    }
    product
}

impl Emitter<'_> {
    /// A value's components.
    pub fn reals<R: Real>(&self, id: u32) -> Result<Vec<R>> {
        let scalar = self.number_of(id)?;
        if scalar.words() < R::WORDS {
            refuse!("%{id} is narrower than the other operands");
        }
        let words = self.flushed(self.words(id)?, scalar);
        Ok(words.chunks(scalar.words()).map(|words| R::read(words, scalar)).collect())
    }

    /// A value of type `ty`, from components that are rounded to its width.
    pub fn pack<R: Real>(&self, ty: u32, components: impl IntoIterator<Item = R>) -> Result<Object> {
        let scalar = self.numeric_type(ty)?;
        let truncated = scalar.small.filter(|_| self.rounds_toward_zero(scalar));
        let mut words = Words::new();
        for component in components {
            match truncated {
                Some(small) => {
                    words.extend(component.write(Scalar::FLOAT).map(|x| small.narrow_toward_zero(Float(x)).0))
                }
                None => words.extend(component.write(scalar)),
            }
        }
        Ok(Object::value(self.flushed(words, scalar)))
    }

    pub fn float(&mut self, call: Call) -> Result<Object> {
        let scalar = self.number_of(call.args[0])?;
        if scalar.bits == 64 {
            self.arithmetic::<Float64>(call, scalar)
        } else {
            self.arithmetic::<Float>(call, scalar)
        }
    }

    fn arithmetic<R: Real>(&self, call: Call, scalar: Scalar) -> Result<Object> {
        let a = self.reals::<R>(call.args[0])?;
        let b = match call.args.get(1) {
            Some(&second) => self.reals(second)?,
            None => a.clone(),
        };
        if let Some(booleans) = zip(&a, &b, |a, b| compare(call.op, a, b)).into_iter().collect() {
            return Ok(booleans);
        }
        let rounding = self.rounding(call.id, scalar);
        if matches!(call.op, Op::FAdd | Op::FSub) && rounding == Rounding::Fused {
            return self.pack(call.ty, self.fused_sums(call, scalar, &a, &b)?);
        }
        let components = match call.op {
            Op::FNegate => a.into_iter().map(R::neg).collect(),
            Op::FAdd => zip(&a, &b, |a, b| rounding.add(a, b)),
            Op::FSub => zip(&a, &b, |a, b| rounding.subtract(a, b)),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => zip(&a, &b, |a, b| rounding.multiply(a, b)),
            Op::FDiv => zip(&a, &b, R::div),
            Op::FRem => zip(&a, &b, |a, b| a - b * (a / b).trunc()),
            Op::FMod => zip(&a, &b, |a, b| a - b * (a / b).floor()),
            Op::OuterProduct => matrix_product(rounding, &a, &b, 1),
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                matrix_product(rounding, &a, &b, self.inner_length(call.args[0])?)
            }
            _ => refuse!("the instruction is not supported"),
        };
        self.pack(call.ty, components)
    }

    pub fn derivative(&mut self, call: Call) -> Result<Object> {
        let is_coarse = matches!(call.op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        let at = |value: Float, side: [u8; 4]| value.quad_swizzle(if is_coarse { [side[0]; 4] } else { side });
        let in_x = |value| at(value, RIGHT) - at(value, LEFT);
        let in_y = |value| at(value, BOTTOM) - at(value, TOP);
        let derive = |value: Float| match call.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => in_x(value),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => in_y(value),
            _ => in_x(value).abs() + in_y(value).abs(),
        };
        self.pack(call.ty, self.reals(call.args[0])?.into_iter().map(derive))
    }
}
