//! The extended instruction set GLSL.std.450.

use super::float::zip;
use super::float_controls::flush;
use super::integer::{Integer, truncate};
use super::real::{Float64, Real, Rounding};
use super::{Call, Emitter, Object, Words};
use crate::ir::wide::Long;
use crate::ir::{Float, Int, math};
use crate::spirv::module::{required_operands, string};
use crate::spirv::{At, OrRefuse, Result, refuse};
use rspirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};

/// Functions that exist for 16 and 32 bits only.
fn transcendental(function: Glsl, x: Float, y: Float) -> Option<Float> {
    Some(match function {
        Radians => x * 1f32.to_radians(),
        Degrees => x * 1f32.to_degrees(),
        Sin => math::sin(x),
        Cos => math::cos(x),
        Tan => math::sin(x) / math::cos(x),
        Asin => math::asin(x),
        Acos => math::acos(x),
        Atan => math::atan2(x, 1.0.into()),
        Sinh => math::sinh(x),
        Cosh => math::cosh(x),
        Tanh => math::tanh(x),
        Asinh => math::asinh(x),
        Acosh => math::acosh(x),
        Atanh => math::atanh(x),
        Atan2 => math::atan2(x, y),
        Pow => math::pow(x, y),
        Exp => math::exp(x),
        Log => math::log(x),
        Exp2 => math::exp2(x),
        Log2 => math::log2(x),
        _ => return None,
    })
}

/// A small whole power, by multiplication. That keeps the sign of a negative base, as GPUs' compilers do.
fn whole_power(x: Float, exponent: u32) -> Float {
    if exponent == 1 {
        return x;
    }
    let root = whole_power(x, exponent / 2);
    if exponent % 2 == 1 { root * root * x } else { root * root }
}

fn componentwise<R: Real>(function: Glsl, rounding: Rounding, signed_zeros: bool, [x, y, z]: [R; 3]) -> Option<R> {
    let [zero, one] = [0.0, 1.0].map(R::from);
    // Of two zeros, a sum is the greater, and the negated sum of their negations the lesser.
    let both_zero = |a: R, b: R| a.equal(zero) & b.equal(zero);
    let lesser = |a: R, b: R, pick: fn(R, R) -> R| {
        if signed_zeros { R::choose(both_zero(a, b), -(-a - b), pick(a, b)) } else { pick(a, b) }
    };
    let greater = |a: R, b: R, pick: fn(R, R) -> R| {
        if signed_zeros { R::choose(both_zero(a, b), a + b, pick(a, b)) } else { pick(a, b) }
    };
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
        FMin => lesser(x, y, R::min),
        FMax => greater(x, y, R::max),
        FClamp => lesser(greater(x, y, R::max), z, R::min),
        NMin => lesser(x, y, R::min_number),
        NMax => greater(x, y, R::max_number),
        NClamp => lesser(greater(x, y, R::max_number), z, R::min_number),
        FMix => rounding.multiply_add(y, z, x * (one - z)),
        Step => R::choose(y.less(x), zero, one),
        SmoothStep => {
            let t = ((z - x) / (y - x)).max(zero).min(one);
            t * t * t.fma((-2.0).into(), 3.0.into())
        }
        Fma if rounding == Rounding::TowardZero => rounding.multiply_add(x, y, z),
        Fma => x.fma(y, z),
        _ => return None,
    })
}

/// The determinant of the part of a square matrix in these columns and rows.
fn minor<R: Real>(matrix: &[R], columns: &[usize], rows: &[usize]) -> R {
    let element = |at: usize| matrix[columns[0] * matrix.len().isqrt() + rows[at]];
    if rows.len() == 1 {
        return element(0);
    }
    let term = |at: usize| element(at) * minor(matrix, &columns[1..], &[&rows[..at], &rows[at + 1..]].concat());
    (1..rows.len()).fold(term(0), |sum, at| if at % 2 == 0 { sum + term(at) } else { sum - term(at) })
}

fn geometric<R: Real>(function: Glsl, rounding: Rounding, [a, b, c]: [&[R]; 3]) -> Option<Vec<R>> {
    let dot = |a: &[R], b: &[R]| rounding.dot(zip(a, b, |a, b| (a, b)));
    let length = |a: &[R]| if a.len() == 1 { a[0].abs() } else { dot(a, a).sqrt() };
    let ([zero, one], size) = ([0.0, 1.0].map(R::from), a.len().isqrt());
    let is_square = (2..=4).contains(&size) && a.len() == size * size;
    let all_but = |skipped: usize| (0..size).filter(|&at| at != skipped).collect::<Vec<_>>();
    Some(match function {
        Length => vec![length(a)],
        Distance => vec![length(&zip(a, b, R::sub))],
        Cross if a.len() == 3 && b.len() == 3 => {
            (1..4).map(|at| a[at % 3] * b[(at + 1) % 3] - b[at % 3] * a[(at + 1) % 3]).collect()
        }
        Normalize => zip(a, &[one / dot(a, a).sqrt()], R::mul),
        FaceForward => a.iter().map(|&n| R::choose(dot(c, b).less(zero), n, -n)).collect(),
        Reflect => zip(a, b, |i, n| rounding.multiply_add(dot(b, a) * (-2.0).into(), n, i)),
        Refract => {
            let (cosine, eta) = (dot(b, a), c[0]);
            let k = one - eta * eta * (one - cosine * cosine);
            zip(a, b, |i, n| R::choose(k.less(zero), zero, eta * i - (eta * cosine + k.sqrt()) * n))
        }
        Determinant if is_square => vec![minor(a, &all_but(size), &all_but(size))],
        MatrixInverse if is_square => {
            let scale = one / minor(a, &all_but(size), &all_but(size));
            let cofactor = |at: usize| minor(a, &all_but(at % size), &all_but(at / size));
            (0..a.len())
                .map(|at| if (at % size + at / size) % 2 == 0 { cofactor(at) * scale } else { -cofactor(at) * scale })
                .collect()
        }
        _ => return None,
    })
}

fn integer(function: Glsl, kind: Integer, [a, b, c, _]: [Long; 4]) -> Long {
    match function {
        SAbs => a.abs(),
        SSign => kind.min(kind.max(a, u64::MAX.into()), 1.into()),
        UMin | SMin => kind.min(a, b),
        UMax | SMax => kind.max(a, b),
        UClamp | SClamp => kind.min(kind.max(a, b), c),
        FindILsb => Long::signed(Long::highest_bit(a & -a)),
        FindSMsb => Long::signed(Long::highest_bit(a ^ a.shift_right(63.into(), true))),
        _ => Long::signed(Long::highest_bit(a)),
    }
}

impl Emitter<'_> {
    pub fn extended(&mut self, call: Call) -> Result<Object> {
        let set = self.shader.module.definition(call.args[0]).or_not(call.args[0], "an instruction set")?;
        let name = string(self.shader.module.operands(set)).0;
        if name.starts_with("NonSemantic.") {
            self.print()?;
            return Ok((0..self.shader.words_of(call.ty)?).map(|_| super::zero()).collect());
        }
        let number = call.args[1];
        let (Some(function), "GLSL.std.450") = (Glsl::from_u32(number), name.as_str()) else {
            refuse!("instruction {number} of the set {name:?} is not supported")
        };
        let call = Call { args: &call.args[2..], ..call };
        let grammar = GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number);
        if grammar.is_none_or(|grammar| call.args.len() != required_operands(grammar.operands)) {
            refuse!("{function:?} has the wrong number of operands");
        }
        let scalar = self.scalar_of(call.args[0])?;
        match function {
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                let at = match function {
                    InterpolateAtCentroid => At::Centroid,
                    InterpolateAtSample => At::Sample(self.word(call.args[1])?),
                    _ => At::Offset(self.reals(call.args[1])?.try_into().ok().or_not(call.args[1], "an offset")?),
                };
                Ok(self
                    .load_variable(&self.pointer(call.args[0])?, self.shader.words_of(call.ty)?, at)?
                    .into_iter()
                    .collect())
            }
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 | PackDouble2x32
            | UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16
            | UnpackDouble2x32 => self.packing(function, call),
            SAbs | SSign | SMin | SMax | SClamp | FindSMsb | UMin | UMax | UClamp | FindILsb | FindUMsb => {
                let kind = Integer {
                    bits: scalar.bits,
                    signed: matches!(function, SAbs | SSign | SMin | SMax | SClamp | FindSMsb),
                };
                let operands = self.integer_operands(call.args, kind.signed)?;
                self.integers(call.ty, operands.into_iter().map(|operands| integer(function, kind, operands)))
            }
            _ if scalar.bits == 64 => self.formula::<Float64>(function, call),
            _ => {
                let (x, y) = (
                    if let Exp | Exp2 = function { self.exponents(call)? } else { self.reals(call.args[0])? },
                    self.reals(call.args[call.args.len().min(2) - 1]).unwrap_or_default(),
                );
                let exponents = call
                    .args
                    .get(1)
                    .and_then(|id| self.shader.constants.get(id))
                    .filter(|_| function == Pow && scalar.bits == 32);
                let one = |at: usize| match exponents.and_then(|words| words.get(at).copied()).map(f32::from_bits) {
                    Some(exponent @ 1.0..=64.0) if exponent.fract() == 0.0 => Some(whole_power(x[at], exponent as u32)),
                    _ => transcendental(function, x[at], *y.get(at)?),
                };
                match (0..x.len()).map(one).collect::<Option<Vec<Float>>>() {
                    Some(components) => self.pack(call.ty, components),
                    None => self.formula::<Float>(function, call),
                }
            }
        }
    }

    fn formula<R: Real>(&mut self, function: Glsl, call: Call) -> Result<Object> {
        let (x, bits) = (self.reals::<R>(call.args[0])?, self.scalar_of(call.args[0])?.bits);
        if let Modf | ModfStruct | Frexp | FrexpStruct = function {
            return self.split(function, call, &x, bits);
        }
        if function == Ldexp {
            let kind = Integer { bits: self.scalar_of(call.args[1])?.bits, signed: true };
            let clamped = |exponent: Long| kind.min(kind.max(exponent, -Long::from(9999)), 9999.into()).low;
            return self.pack(
                call.ty,
                x.iter().zip(self.longs(call.args[1], true)?).map(|(x, exponent)| x.ldexp(clamped(exponent))),
            );
        }
        let operand = |number: usize| match call.args.get(number) {
            Some(&id) if self.scalar_of(id)?.bits == 32 && bits == 64 => {
                Ok(vec![R::read(&crate::ir::double::from_float(self.word(id)?).words(), 64)])
            }
            Some(&id) => self.reals::<R>(id),
            None => Ok(x.clone()),
        };
        let (y, z, rounding) = (operand(1)?, operand(2)?, self.rounding(call.id, bits));
        let signed_zeros = self.keeps_signed_zeros(call.id, bits);
        let each = (0..x.len())
            .map(|at| componentwise(function, rounding, signed_zeros, [x[at], y[at % y.len()], z[at % z.len()]]));
        match each.collect::<Option<Vec<R>>>().or_else(|| geometric(function, rounding, [&x, &y, &z])) {
            Some(components) => self.pack(call.ty, components),
            None => refuse!("{function:?} is not supported for this type"),
        }
    }

    /// The functions with two results, of which the second goes to a pointer or a structure's second member.
    fn split<R: Real>(&mut self, function: Glsl, call: Call, x: &[R], bits: u32) -> Result<Object> {
        let second_type = match call.args.get(1) {
            Some(&pointer) => self.pointee(pointer)?,
            None => self.shader.types.part(call.ty, Some(1), Default::default())?.ty,
        };
        let (mut first, mut second) = (Words::new(), Words::new());
        for &x in x {
            if let Modf | ModfStruct = function {
                // The fraction keeps the sign, also where it is zero and where `x` is infinite.
                let fraction = R::choose(x.abs().equal(f32::INFINITY.into()), 0.0.into(), x.abs() - x.abs().floor());
                first.extend(
                    R::choose((R::from(1.0) / x).less(0.0.into()) | x.less(0.0.into()), -fraction, fraction)
                        .write(bits),
                );
                second.extend(x.trunc().write(bits));
            } else {
                let (significand, exponent) = x.frexp();
                first.extend(significand.write(bits));
                second.extend(truncate(Long::signed(exponent), self.ty(second_type)?.scalar.bits));
            }
        }
        match call.args.get(1) {
            Some(&pointer) => self.store(&self.pointer(pointer)?, second_type, &second)?,
            None => first.extend(second),
        }
        Ok(first.into_iter().collect())
    }

    fn packing(&mut self, function: Glsl, call: Call) -> Result<Object> {
        let words = self.words(call.args[0])?;
        let bits =
            if matches!(function, PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8) { 8 } else { 16 };
        let (unsigned, signed) = (((1 << bits) - 1) as f32, ((1 << (bits - 1)) - 1) as f32);
        let join = |field: &dyn Fn(Float) -> Int| {
            [words.iter().rev().fold(Int::from(0), |all, &x| (all << bits) | field(Float(x)).field(0, bits))]
        };
        let (packed, firsts) = (self.word::<Int>(call.args[0])?, (0..32).step_by(bits as usize));
        Ok(match function {
            PackSnorm4x8 | PackSnorm2x16 => {
                join(&|x| (x.clamp(-1.0, 1.0) * signed).round_to_int()).into_iter().collect()
            }
            PackUnorm4x8 | PackUnorm2x16 => {
                join(&|x| (x.clamp(0.0, 1.0) * unsigned).round_to_int()).into_iter().collect()
            }
            PackHalf2x16 => join(&Float::to_half).into_iter().collect(),
            UnpackSnorm4x8 | UnpackSnorm2x16 => {
                firsts.map(|first| (packed.signed_field(first, bits).to_float() / signed).max(-1.0)).collect()
            }
            UnpackUnorm4x8 | UnpackUnorm2x16 => {
                firsts.map(|first| packed.field(first, bits).to_float() / unsigned).collect()
            }
            UnpackHalf2x16 if self.flushes(16) => {
                let mut halves = [0, 16].map(|first| packed.field(first, 16).0);
                for half in halves.chunks_mut(1) {
                    flush(half, 16);
                }
                halves.into_iter().map(|half| Int(half).low_half()).collect()
            }
            UnpackHalf2x16 => [packed.low_half(), packed.high_half()].into_iter().collect(),
            _ => words.into_iter().collect(),
        })
    }
}
