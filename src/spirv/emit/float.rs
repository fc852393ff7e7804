//! Floating-point arithmetic, comparisons, matrices and derivatives.

use super::float_controls::{flush, half_toward_zero};
use super::real::{Float64, Real, Rounding};
use super::{Call, Emitter, Object, Words};
use crate::ir::{Bool, Float, Word};
use crate::spirv::module::Instruction;
use crate::spirv::{ExecutionMode, Result, refuse};
use rspirv::spirv::{Decoration, FPFastMathMode, GlslStd450Op as Glsl, Op};

/// How many casts and copies the shape of an expression is seen through.
const MAX_CASTS: usize = 8;

/// Combines components. A scalar goes with every component.
pub fn zip<R: Copy, T>(a: &[R], b: &[R], combine: impl Fn(R, R) -> T) -> Vec<T> {
    (0..a.len().max(b.len())).map(|at| combine(a[at % a.len()], b[at % b.len()])).collect()
}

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

impl Emitter<'_> {
    pub fn reals<R: Real>(&self, id: u32) -> Result<Vec<R>> {
        let scalar = self.number_of(id)?;
        if scalar.words() < R::WORDS {
            refuse!("%{id} is narrower than the other operands");
        }
        let words = self.flushed(self.words(id)?, scalar.bits);
        Ok(words.chunks(scalar.words()).map(|words| R::read(words, scalar.bits)).collect())
    }

    /// Floats of this width, without subnormal numbers if the shader asks for that.
    pub fn flushed(&self, mut words: Words, bits: u32) -> Words {
        if self.flushes(bits) {
            for float in words.chunks_mut(bits.div_ceil(32) as usize) {
                flush(float, bits);
            }
        }
        words
    }

    /// A value of type `ty`, from components that are rounded to its width.
    pub fn pack<R: Real>(&self, ty: u32, components: impl IntoIterator<Item = R>) -> Result<Object> {
        let bits = self.numeric_type(ty)?.bits;
        let components = components.into_iter();
        let words = if bits == 16 && self.rounds_toward_zero(bits) {
            components.flat_map(|component| component.write(32)).map(|word| half_toward_zero(Float(word)).0).collect()
        } else {
            components.flat_map(|component| component.write(bits)).collect()
        };
        Ok(self.flushed(words, bits).into_iter().collect())
    }

    /// What the shader says that an instruction may assume, if it says anything.
    fn fast_math(&self, id: u32, bits: u32) -> Option<FPFastMathMode> {
        let (shader, decoration) = (self.shader, |which| self.shader.module.decoration(id, which));
        let of_width =
            |operands: &&[u32]| operands.len() == 2 && self.ty(operands[0]).is_ok_and(|ty| ty.scalar.bits == bits);
        let default = || {
            shader
                .modes(ExecutionMode::FPFastMathDefault)
                .find(of_width)
                .and_then(|mode| shader.scalar_constant(mode[1]).ok())
        };
        decoration(Decoration::FPFastMathMode).or_else(default).map(FPFastMathMode::from_bits_retain)
    }

    pub fn rounding(&self, id: u32, bits: u32) -> Rounding {
        if self.rounds_toward_zero(bits) {
            return Rounding::TowardZero;
        }
        let allowed = self.fast_math(id, bits).is_none_or(|mode| mode.contains(FPFastMathMode::ALLOW_CONTRACT));
        let is_precise = self.shader.module.decoration(id, Decoration::NoContraction).is_some();
        if allowed && !is_precise { Rounding::Fused } else { Rounding::Nearest }
    }

    pub fn keeps_signed_zeros(&self, id: u32, bits: u32) -> bool {
        let by_mode = || self.has_float_mode(ExecutionMode::SignedZeroInfNanPreserve, bits);
        self.fast_math(id, bits).map_or_else(by_mode, |mode| !mode.contains(FPFastMathMode::NSZ))
    }

    /// The factors of an operand that is a product which may fuse. Only the shape of the expression decides, so that
    /// the same expression gives the same bits in every shader.
    fn factors<R: Real>(&self, id: u32, bits: u32) -> Result<Option<Vec<(R, R)>>> {
        let module = &self.shader.module;
        let is_product = |product: &&Instruction| matches!(product.op, Op::FMul | Op::VectorTimesScalar);
        let product =
            module.definition(id).filter(is_product).filter(|_| !self.shader.functions.crossing.contains(&id));
        let Some(product) = product.filter(|_| self.rounding(id, bits) == Rounding::Fused) else { return Ok(None) };
        let operands = module.operands(product);
        Ok(Some(zip(&self.reals(operands[0])?, &self.reals(operands[1])?, |a, b| (a, b))))
    }

    /// The instruction that made a value, seen through casts and copies, if it lies in the block that uses the value.
    fn maker(&self, mut id: u32) -> Option<&Instruction> {
        for _ in 0..MAX_CASTS {
            let maker = self.shader.module.definition(id).filter(|_| !self.shader.functions.crossing.contains(&id))?;
            if !matches!(maker.op, Op::Bitcast | Op::CopyObject) {
                return Some(maker);
            }
            id = self.shader.module.operands(maker)[0];
        }
        None
    }

    /// The operand of `Exp` or `Exp2`. Compilers write a power as `exp2(log2(x) * y)`, and GPUs' compilers make a power
    /// of it again. So unless NaNs must be kept, a `y` of zero gives one there for any `x`, as `Pow` does.
    pub fn exponents(&self, call: Call) -> Result<Vec<Float>> {
        let (id, bits) = (call.args[0], self.scalar_of(call.args[0])?.bits);
        let exponents = self.reals::<Float>(id)?;
        let Some(product) = self.maker(id).filter(|maker| matches!(maker.op, Op::FMul | Op::VectorTimesScalar)) else {
            return Ok(exponents);
        };
        let is_logarithm = |factor: u32| {
            let function = self.maker(factor).filter(|maker| maker.op == Op::ExtInst);
            let number = function.and_then(|function| Glsl::from_u32(self.shader.module.operands(function)[1]));
            matches!(number, Some(Glsl::Log | Glsl::Log2))
        };
        let other = match *self.shader.module.operands(product) {
            _ if self.keeps_signed_zeros(product.id, bits) || product.ty != self.shader.type_of(id)? => None,
            _ if self.shader.module.decoration(product.id, Decoration::NoContraction).is_some() => None,
            [a, b] if is_logarithm(a) => Some(b),
            [a, b] if is_logarithm(b) => Some(a),
            _ => None,
        };
        let Some(other) = other else { return Ok(exponents) };
        Ok(zip(&exponents, &self.reals(other)?, |exponent, factor| (!factor.eq(0.0)).keep(exponent)))
    }

    pub fn float(&mut self, call: Call) -> Result<Object> {
        if self.scalar_of(call.args[0])?.bits == 64 { self.real::<Float64>(call) } else { self.real::<Float>(call) }
    }

    fn real<R: Real>(&mut self, call: Call) -> Result<Object> {
        let (op, args, bits) = (call.op, call.args, self.scalar_of(call.args[0])?.bits);
        let (a, b) = (self.reals::<R>(args[0])?, self.reals::<R>(args[args.len().min(2) - 1])?);
        if let Some(booleans) = zip(&a, &b, |a, b| compare(op, a, b)).into_iter().collect() {
            return Ok(booleans);
        }
        let rounding = self.rounding(call.id, bits);
        let signed = |x: R| if op == Op::FSub { -x } else { x };
        let components = match op {
            Op::FAdd | Op::FSub
                if rounding == Rounding::Fused
                    && let Some(factors) = self.factors::<R>(args[1], bits)? =>
            {
                factors.into_iter().zip(a).map(|((x, y), a)| signed(x).fma(y, a)).collect()
            }
            Op::FAdd | Op::FSub
                if rounding == Rounding::Fused
                    && let Some(factors) = self.factors::<R>(args[0], bits)? =>
            {
                factors.into_iter().zip(b).map(|((x, y), b)| x.fma(y, signed(b))).collect()
            }
            Op::FNegate => a.into_iter().map(R::neg).collect(),
            Op::FAdd => zip(&a, &b, |a, b| rounding.add(a, b)),
            Op::FSub => zip(&a, &b, |a, b| rounding.subtract(a, b)),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => zip(&a, &b, |a, b| rounding.multiply(a, b)),
            Op::FDiv => zip(&a, &b, R::div),
            Op::FRem => zip(&a, &b, |a, b| a - b * (a / b).trunc()),
            Op::FMod => zip(&a, &b, |a, b| a - b * (a / b).floor()),
            Op::OuterProduct => {
                b.iter().flat_map(|&column| a.iter().map(move |&row| rounding.multiply(row, column))).collect()
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                let inner = self.inner_length(args[0])?;
                let rows = a.len() / inner;
                let element = |column: &[R], row: usize| {
                    rounding.dot(a[row..].iter().step_by(rows).copied().zip(column.iter().copied()))
                };
                b.chunks(inner).flat_map(|column| (0..rows).map(move |row| element(column, row))).collect()
            }
            _ => refuse!("the instruction is not supported"),
        };
        self.pack(call.ty, components)
    }

    /// Each group of four lanes is a square: left to right, then top to bottom.
    pub fn derivative(&mut self, call: Call) -> Result<Object> {
        let coarse = matches!(call.op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        let derive = |value: Float| {
            let difference = |to: [u8; 4], from: [u8; 4]| {
                let [to, from] = [to, from].map(|lanes| value.quad_swizzle(if coarse { [lanes[0]; 4] } else { lanes }));
                to - from
            };
            let (x, y) = (difference([1, 1, 3, 3], [0, 0, 2, 2]), difference([2, 3, 2, 3], [0, 1, 0, 1]));
            match call.op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => x,
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => y,
                _ => x.abs() + y.abs(),
            }
        };
        self.pack(call.ty, self.reals(call.args[0])?.into_iter().map(derive))
    }
}
