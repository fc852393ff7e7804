//! Floating-point arithmetic, comparisons, matrices and derivatives.

use super::real::{Float64, Real, Rounding};
use super::{Call, Emitter, Object, Words};
use crate::ir::{Bool, Float, Word};
use crate::spirv::module::Instruction;
use crate::spirv::types::Scalar;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;

// Each group of four lanes is a square: left to right, then top to bottom. For each of its lanes, the one at that side:
const LEFT: [u8; 4] = [0, 0, 2, 2];
const RIGHT: [u8; 4] = [1, 1, 3, 3];
const TOP: [u8; 4] = [0, 1, 0, 1];
const BOTTOM: [u8; 4] = [2, 3, 2, 3];

/// How many casts and copies the shape of an expression is seen through.
const MAX_CASTS: usize = 8;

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

    /// The instruction that made a value, if the value is used in that block alone.
    pub fn local_definition(&self, id: u32) -> Option<&Instruction> {
        if self.shader.functions.crossing.contains(&id) { None } else { self.shader.module.definition(id) }
    }

    /// The same, seen through casts and copies. Shaders that come from Mesa or from Direct3D keep all values as integers.
    pub fn maker(&self, mut id: u32) -> Option<&Instruction> {
        for _ in 0..MAX_CASTS {
            let maker = self.local_definition(id)?;
            if !matches!(maker.op, Op::Bitcast | Op::CopyObject) {
                return Some(maker);
            }
            id = self.shader.module.operands(maker)[0];
        }
        None
    }

    /// The multiplication that made a value, unless casts have changed its type since.
    pub fn product(&self, id: u32) -> Option<&Instruction> {
        let maker = self.maker(id)?;
        let is_product = matches!(maker.op, Op::FMul | Op::VectorTimesScalar);
        (is_product && self.shader.type_of(id).ok()? == maker.ty).then_some(maker)
    }

    /// The vector or scalar that one component of a value is taken from, and which of its components that is.
    fn source_of_component(&self, id: u32, component: usize) -> Option<(u32, usize)> {
        let maker = self.local_definition(id)?;
        let operands = self.shader.module.operands(maker);
        let width = |id: u32| Some(self.words(id).ok()?.len() / self.number_of(id).ok()?.words());
        let among = |parts: &[u32], mut component: usize| {
            for &part in parts {
                match component.checked_sub(width(part)?) {
                    Some(rest) => component = rest,
                    None => return Some((part, component)),
                }
            }
            None
        };
        match (maker.op, operands) {
            _ if self.shader.types.is_cooperative(maker.ty) => None,
            (Op::CompositeConstruct, _) => among(operands, component),
            (Op::CompositeExtract, &[vector, index]) if self.product(vector).is_some() => {
                Some((vector, index as usize))
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                among(&[*first, *second], *picks.get(component)? as usize)
            }
            _ => None,
        }
    }

    /// The factors of each of an operand's `count` components that is a product which may fuse. Only the shape of the
    /// expression decides, so that the same expression gives the same bits in every shader.
    fn factors<R: Real>(&self, id: u32, scalar: Scalar, count: usize) -> Result<Vec<Option<(R, R)>>> {
        let of_product = |id: u32| {
            let Some(product) = self.product(id) else { return Ok(Vec::new()) };
            if self.rounding(product.id, scalar) != Rounding::Fused || self.number_of(id)? != scalar {
                return Ok(Vec::new());
            }
            let operands = self.shader.module.operands(product);
            Ok(zip(&self.reals(operands[0])?, &self.reals(operands[1])?, |a, b| Some((a, b))))
        };
        let mut factors = of_product(id)?;
        for component in factors.len()..count {
            let sources = std::iter::successors(Some((id, component)), |&(id, at)| self.source_of_component(id, at));
            factors.push(match sources.take(MAX_CASTS).skip(1).last() {
                Some((source, at)) => of_product(source)?.get(at).copied().flatten(),
                None => None,
            });
        }
        Ok(factors)
    }

    /// Whether a component of a value is one of the module's constants, and zero.
    fn is_plainly_zero(&self, id: u32, component: usize, scalar: Scalar) -> bool {
        let through_cast = |id: u32, component: usize| {
            let maker = self.local_definition(id).filter(|maker| matches!(maker.op, Op::Bitcast | Op::CopyObject))?;
            Some((self.shader.module.operands(maker)[0], component))
        };
        let step = |&(id, at): &(u32, usize)| through_cast(id, at).or_else(|| self.source_of_component(id, at));
        let sources = std::iter::successors(Some((id, component)), step).take(MAX_CASTS);
        let has_this_width = |id: u32| self.number_of(id).is_ok_and(|own| own.bits == scalar.bits);
        sources.take_while(|&(id, _)| has_this_width(id)).any(|(id, at)| {
            let words = self.shader.constants.get(&id).and_then(|words| words.chunks(scalar.words()).nth(at));
            words.is_some_and(|words| words.iter().all(|&word| word == 0))
        })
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

    /// A sum or difference, as a multiply-add where an operand is a product. Of two products, the second fuses.
    fn fused_sums<R: Real>(&self, call: Call, scalar: Scalar, a: &[R], b: &[R]) -> Result<Vec<R>> {
        let subtracts = call.op == Op::FSub;
        let signed = |x: R| if subtracts { -x } else { x };
        let operands = zip(a, b, |a, b| (a, b));
        let first = self.factors::<R>(call.args[0], scalar, operands.len())?;
        let second = self.factors::<R>(call.args[1], scalar, operands.len())?;
        let may_drop_zeros = !self.keeps_signed_zeros(call.id, scalar);
        let is_dropped = |operand: usize, at| may_drop_zeros && self.is_plainly_zero(call.args[operand], at, scalar);
        let sum = |(at, (a, b)): (usize, (R, R))| match (first[at], second[at]) {
            _ if is_dropped(1, at) => a,
            _ if !subtracts && is_dropped(0, at) => b,
            (_, Some((x, y))) => signed(x).fma(y, a),
            (Some((x, y)), None) => x.fma(y, signed(b)),
            (None, None) if subtracts => a - b,
            (None, None) => a + b,
        };
        Ok(operands.into_iter().enumerate().map(sum).collect())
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
