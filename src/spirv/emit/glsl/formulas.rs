//! The functions of floats that are formulas of simpler operations, and so exist at every width.

use crate::ir::wide::Long;
use crate::spirv::emit::float::zip;
use crate::spirv::emit::integer::{Integer, truncate};
use crate::spirv::emit::real::{Real, Rounding};
use crate::spirv::emit::{Call, Emitter, Object, Words};
use crate::spirv::types::{MatrixLayout, Scalar};
use crate::spirv::{Result, refuse};
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};

/// Past this exponent, `Ldexp` gives zero or infinity for any float.
const MAX_EXPONENT: u64 = 9999;

/// How exactly an instruction must compute.
#[derive(Clone, Copy)]
struct Rules {
    rounding: Rounding,
    keeps_signed_zeros: bool,
}

fn are_both_zero<R: Real>(a: R, b: R) -> crate::ir::Bool {
    a.equal(0.0.into()) & b.equal(0.0.into())
}

impl Rules {
    /// Of two zeros, the negated sum of their negations is the lesser.
    fn lesser<R: Real>(self, a: R, b: R, pick: fn(R, R) -> R) -> R {
        if self.keeps_signed_zeros { R::choose(are_both_zero(a, b), -(-a - b), pick(a, b)) } else { pick(a, b) }
    }

    /// Of two zeros, their sum is the greater.
    fn greater<R: Real>(self, a: R, b: R, pick: fn(R, R) -> R) -> R {
        if self.keeps_signed_zeros { R::choose(are_both_zero(a, b), a + b, pick(a, b)) } else { pick(a, b) }
    }

    /// Nothing, unless the function works on each component by itself.
    fn componentwise<R: Real>(self, function: Glsl, x: R, y: R, z: R) -> Option<R> {
        let [zero, one] = [0.0, 1.0].map(R::from);
        Some(match function {
            Round | RoundEven => x.round(),
            Trunc => x.trunc(),
            FAbs => x.abs(),
            FSign => R::choose(zero.less(x), one, R::choose(x.less(zero), -one, R::choose(x.unordered(x), zero, x))),
            Floor => x.floor(),
            Ceil => x.ceil(),
            Fract => x - x.floor(),
            Sqrt => x.sqrt(),
            InverseSqrt => one / x.sqrt(),
            FMin => self.lesser(x, y, R::min),
            FMax => self.greater(x, y, R::max),
            FClamp => self.lesser(self.greater(x, y, R::max), z, R::min),
            NMin => self.lesser(x, y, R::min_number),
            NMax => self.greater(x, y, R::max_number),
            NClamp => self.lesser(self.greater(x, y, R::max_number), z, R::min_number),
            FMix => self.rounding.multiply_add(y, z, x * (one - z)),
            Step => R::choose(y.less(x), zero, one),
            SmoothStep => {
                let t = ((z - x) / (y - x)).max(zero).min(one);
                t * t * t.fma((-2.0).into(), 3.0.into())
            }
            Fma if self.rounding == Rounding::TowardZero => self.rounding.multiply_add(x, y, z),
            Fma => x.fma(y, z),
            _ => return None,
        })
    }

    fn dot<R: Real>(self, a: &[R], b: &[R]) -> R {
        self.rounding.dot(zip(a, b, |a, b| (a, b)))
    }

    fn length<R: Real>(self, vector: &[R]) -> R {
        if let [scalar] = vector { scalar.abs() } else { self.dot(vector, vector).sqrt() }
    }

    /// The functions of whole vectors and matrices. Nothing, if it is none of them or the operands do not fit it.
    fn geometric<R: Real>(self, function: Glsl, a: &[R], b: &[R], c: &[R]) -> Option<Vec<R>> {
        let [zero, one] = [0.0, 1.0].map(R::from);
        Some(match function {
            Length => vec![self.length(a)],
            Distance => vec![self.length(&zip(a, b, R::sub))],
            Cross if a.len() == 3 && b.len() == 3 => {
                [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - b[i] * a[j]).into()
            }
            Normalize => zip(a, &[one / self.dot(a, a).sqrt()], R::mul),
            FaceForward => a.iter().map(|&normal| R::choose(self.dot(c, b).less(zero), normal, -normal)).collect(),
            Reflect => zip(a, b, |ray, normal| self.rounding.multiply_add(self.dot(b, a) * (-2.0).into(), normal, ray)),
            Refract => {
                let cosine = self.dot(b, a);
                let eta = c[0];
                let k = one - eta * eta * (one - cosine * cosine);
                zip(a, b, |ray, normal| R::choose(k.less(zero), zero, eta * ray - (eta * cosine + k.sqrt()) * normal))
            }
            Determinant => vec![Square::of(a)?.determinant()],
            MatrixInverse => Square::of(a)?.inverse(),
            _ => return None,
        })
    }
}

/// A square matrix, by columns.
#[derive(Clone, Copy)]
struct Square<'a, R> {
    elements: &'a [R],
    side: usize,
}

impl<'a, R: Real> Square<'a, R> {
    fn of(elements: &'a [R]) -> Option<Self> {
        let side = (2..=4).find(|side| side * side == elements.len())?;
        Some(Square { elements, side })
    }

    /// The determinant of the part in these columns and rows, expanded along its first column.
    fn minor(self, columns: &[usize], rows: &[usize]) -> R {
        let element = |at: usize| self.elements[columns[0] * self.side + rows[at]];
        if rows.len() == 1 {
            return element(0);
        }
        let term = |at: usize| element(at) * self.minor(&columns[1..], &[&rows[..at], &rows[at + 1..]].concat());
        (1..rows.len()).fold(term(0), |sum, at| if at % 2 == 0 { sum + term(at) } else { sum - term(at) })
    }

    fn determinant(self) -> R {
        let all: Vec<usize> = (0..self.side).collect();
        self.minor(&all, &all)
    }

    /// The transposed cofactors over the determinant.
    fn inverse(self) -> Vec<R> {
        let all_but = |skipped: usize| (0..self.side).filter(|&at| at != skipped).collect::<Vec<_>>();
        let scale = R::from(1.0) / self.determinant();
        let mut inverse = Vec::new();
        for column in 0..self.side {
            for row in 0..self.side {
                let minor = self.minor(&all_but(row), &all_but(column));
                inverse.push(if (row + column) % 2 == 0 { minor * scale } else { -minor * scale });
            }
        }
        inverse
    }
}

/// The fraction keeps the sign, also where it is zero and where `x` is infinite.
fn fraction<R: Real>(x: R) -> R {
    let zero = R::from(0.0);
    let magnitude = R::choose(x.abs().equal(f32::INFINITY.into()), zero, x.abs() - x.abs().floor());
    let is_negative = (R::from(1.0) / x).less(zero) | x.less(zero);
    R::choose(is_negative, -magnitude, magnitude)
}

impl Emitter<'_> {
    pub(super) fn formula<R: Real>(&mut self, function: Glsl, call: Call) -> Result<Object> {
        let scalar = self.number_of(call.args[0])?;
        let x = self.reals::<R>(call.args[0])?;
        match function {
            Modf | ModfStruct | Frexp | FrexpStruct => return self.split(function, call, &x, scalar),
            Ldexp => return self.ldexp(call, &x),
            _ => {}
        }
        let operand = |number: usize| match call.args.get(number) {
            // The ratio of `Refract` may be narrower than its vectors.
            Some(&id) if scalar.bits == 64 => {
                Ok(self.doubles(id)?.iter().map(|x| R::read(&x.words(), scalar)).collect())
            }
            Some(&id) => self.reals::<R>(id),
            None => Ok(x.clone()),
        };
        let y = operand(1)?;
        let z = operand(2)?;
        let rules = Rules {
            rounding: self.rounding(call.id, scalar),
            keeps_signed_zeros: self.keeps_signed_zeros(call.id, scalar),
        };
        let component = |at: usize| rules.componentwise(function, x[at], y[at % y.len()], z[at % z.len()]);
        let components: Option<Vec<R>> = (0..x.len()).map(component).collect();
        match components.or_else(|| rules.geometric(function, &x, &y, &z)) {
            Some(components) => self.pack(call.ty, components),
            None => refuse!("{function:?} is not supported for this type"),
        }
    }

    fn ldexp<R: Real>(&self, call: Call, x: &[R]) -> Result<Object> {
        let kind = Integer { bits: self.number_of(call.args[1])?.bits, signed: true };
        let clamped = |exponent: Long| kind.min(kind.max(exponent, -Long::from(MAX_EXPONENT)), MAX_EXPONENT.into()).low;
        let exponents = self.longs(call.args[1], true)?;
        self.pack(call.ty, x.iter().zip(exponents).map(|(x, exponent)| x.ldexp(clamped(exponent))))
    }

    /// The functions with two results, of which the second goes to a pointer or a structure's second member.
    fn split<R: Real>(&mut self, function: Glsl, call: Call, components: &[R], scalar: Scalar) -> Result<Object> {
        let out_pointer = call.args.get(1).copied();
        let second_type = match out_pointer {
            Some(pointer) => self.pointee(pointer)?,
            None => self.shader.types.part(call.ty, Some(1), MatrixLayout::default())?.ty,
        };
        let mut first = Words::new();
        let mut second = Words::new();
        for &x in components {
            if let Modf | ModfStruct = function {
                first.extend(fraction(x).write(scalar));
                second.extend(x.trunc().write(scalar));
            } else {
                let (significand, exponent) = x.frexp();
                first.extend(significand.write(scalar));
                second.extend(truncate(Long::signed(exponent), self.ty(second_type)?.scalar.bits));
            }
        }
        match out_pointer {
            Some(pointer) => self.store(&self.pointer(pointer)?, second_type, &second)?,
            None => first.extend(second),
        }
        Ok(Object::value(first))
    }
}
