//! Angles, powers and logarithms, which exist for 16 and 32 bits only.

use crate::ir::{Float, math};
use crate::spirv::emit::float::zip;
use crate::spirv::emit::{Call, Emitter, Object};
use crate::spirv::types::Scalar;
use crate::spirv::{Result, refuse};
use half::f16;
use rspirv::spirv::GlslStd450Op::{self as Glsl, *};
use rspirv::spirv::Op;
use std::f32::consts::{LN_2, LOG2_E};

const MAX_WHOLE_POWER: f32 = 64.0;

/// Only `Atan2` and `Pow` read `y`.
fn evaluate(function: Glsl, x: Float, y: Float) -> Result<Float> {
    Ok(match function {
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
        _ => refuse!("{function:?} is not supported"),
    })
}

/// The same, where subnormal operands and results must not count as zero.
fn evaluate_with_subnormals(function: Glsl, x: Float, y: Float) -> Result<Float> {
    Ok(match function {
        Pow => math::pow_with_subnormals(x, y),
        Exp => math::exp2_with_subnormals(x * LOG2_E),
        Log => math::log2_with_subnormals(x) * LN_2,
        Exp2 => math::exp2_with_subnormals(x),
        Log2 => math::log2_with_subnormals(x),
        _ => evaluate(function, x, y)?,
    })
}

/// Vulkan defines the conversions of angles as products with a constant of the operand's own type.
fn rounded(constant: f32, scalar: Scalar) -> f32 {
    if scalar == Scalar::FLOAT { constant } else { f16::from_f32(constant).to_f32() }
}

/// A small whole power, by multiplication. That keeps the sign of a negative base, as GPUs' compilers do.
fn whole_power(x: Float, exponent: u32) -> Float {
    if exponent == 1 {
        return x;
    }
    let root = whole_power(x, exponent / 2);
    if exponent % 2 == 1 { root * root * x } else { root * root }
}

impl Emitter<'_> {
    pub(super) fn transcendental(&self, function: Glsl, call: Call) -> Result<Object> {
        let scalar = self.number_of(call.args[0])?;
        let xs = if let Exp | Exp2 = function { self.exponents(call.args[0])? } else { self.reals(call.args[0])? };
        let ys: Vec<Float> = match call.args.get(1) {
            Some(&second) => self.reals(second)?,
            None => xs.clone(),
        };
        // A subnormal half is a normal float.
        let with_subnormals = scalar == Scalar::FLOAT && self.preserves_subnormals(scalar);
        let mut components = Vec::new();
        for (component, (x, y)) in xs.into_iter().zip(ys).enumerate() {
            let (x, y) = (x.unobserved(), y.unobserved());
            components.push(match function {
                Radians => x * rounded(1f32.to_radians(), scalar),
                Degrees => x * rounded(1f32.to_degrees(), scalar),
                Pow if let Some(exponent) = self.whole_exponent(call.args[1], component) => whole_power(x, exponent),
                _ if with_subnormals => evaluate_with_subnormals(function, x, y)?,
                _ => evaluate(function, x, y)?,
            });
        }
        self.pack(call.ty, components)
    }

    /// A component of a constant, if it is a small whole number.
    fn whole_exponent(&self, id: u32, component: usize) -> Option<u32> {
        let exponent = f32::from_bits(*self.shader.constants.get(&id)?.get(component)?);
        let is_whole = (1.0..=MAX_WHOLE_POWER).contains(&exponent) && exponent.fract() == 0.0;
        (is_whole && self.scalar_of(id).ok()? == Scalar::FLOAT).then_some(exponent as u32)
    }

    /// The operand of `Exp` or `Exp2`. Compilers write a power as `exp2(log2(x) * y)`, and GPUs' compilers make a power
    /// of it again. So unless NaNs must be kept, a `y` of zero gives one there for any `x`, as `Pow` does.
    fn exponents(&self, id: u32) -> Result<Vec<Float>> {
        let exponents = self.reals::<Float>(id)?;
        let Some(factor) = self.factor_of_logarithm(id)? else { return Ok(exponents) };
        Ok(zip(&exponents, &self.reals(factor)?, |exponent, factor| (!factor.eq(0.0)).keep(exponent)))
    }

    /// The `y` of a value that is `log(x) * y`, and need not be computed just so.
    fn factor_of_logarithm(&self, id: u32) -> Result<Option<u32>> {
        let Some(product) = self.product(id) else { return Ok(None) };
        if self.keeps_signed_zeros(product.id, self.scalar_of(id)?) || self.is_precise(product.id) {
            return Ok(None);
        }
        Ok(match *self.shader.module.operands(product) {
            [a, b] if self.is_logarithm(a) => Some(b),
            [a, b] if self.is_logarithm(b) => Some(a),
            _ => None,
        })
    }

    fn is_logarithm(&self, id: u32) -> bool {
        let function = |maker| Glsl::from_u32(self.shader.module.operands(maker)[1]);
        self.maker(id).is_some_and(|maker| maker.op == Op::ExtInst && matches!(function(maker), Some(Log | Log2)))
    }
}
