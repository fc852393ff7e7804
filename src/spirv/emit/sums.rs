//! Sums of floats, where the shape of the expression lets them fuse with their operands or vanish.
//!
//! Only the module's own instructions and constants decide, never what emission has found out about a value. So an
//! expression gives the same bits in every routine that is made of it.

use super::float::zip;
use super::real::{Real, Rounding};
use super::{Call, Emitter};
use crate::spirv::Result;
use crate::spirv::module::Instruction;
use crate::spirv::types::{Kind, Scalar};
use rspirv::spirv::Op;

/// How many casts and copies the shape of an expression is seen through.
const MAX_CASTS: usize = 8;

impl Emitter<'_> {
    /// The instruction that made a value, if the value is used in that block alone.
    pub fn local_definition(&self, id: u32) -> Option<&Instruction> {
        if self.shader.functions.crossing.contains(&id) { None } else { self.shader.module.definition(id) }
    }

    /// What a value is a cast or a copy of.
    fn cast_from(&self, id: u32) -> Option<u32> {
        let cast = self.local_definition(id).filter(|maker| matches!(maker.op, Op::Bitcast | Op::CopyObject))?;
        Some(self.shader.module.operands(cast)[0])
    }

    /// As `local_definition`, but seen through those. Shaders that come from Mesa or from Direct3D keep all values as integers.
    pub fn maker(&self, mut id: u32) -> Option<&Instruction> {
        for _ in 0..MAX_CASTS {
            let Some(source) = self.cast_from(id) else { return self.local_definition(id) };
            id = source;
        }
        None
    }

    /// The multiplication that made a value, unless casts have changed its type since.
    pub fn product(&self, id: u32) -> Option<&Instruction> {
        let maker = self.maker(id)?;
        let is_product = matches!(maker.op, Op::FMul | Op::VectorTimesScalar);
        (is_product && self.shader.type_of(id).ok()? == maker.ty).then_some(maker)
    }

    fn is_constant_vector(&self, id: u32) -> bool {
        let ty = self.shader.type_of(id).and_then(|ty| self.ty(ty));
        self.shader.constants.contains_key(&id) && ty.is_ok_and(|ty| matches!(ty.kind, Kind::Vector { .. }))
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
            (Op::CompositeExtract, &[vector, index])
                if self.product(vector).is_some() || self.is_constant_vector(vector) =>
            {
                Some((vector, index as usize))
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                among(&[*first, *second], *picks.get(component)? as usize)
            }
            _ => None,
        }
    }

    /// The factors of each of an operand's `count` components that is a product which may fuse.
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
        let step = |&(id, at): &(u32, usize)| match self.cast_from(id) {
            Some(source) => Some((source, at)),
            None => self.source_of_component(id, at),
        };
        let sources = std::iter::successors(Some((id, component)), step).take(MAX_CASTS);
        let has_this_width = |id: u32| self.number_of(id).is_ok_and(|own| own.bits == scalar.bits);
        sources.take_while(|&(id, _)| has_this_width(id)).any(|(id, at)| {
            let words = self.shader.constants.get(&id).and_then(|words| words.chunks(scalar.words()).nth(at));
            words.is_some_and(|words| words.iter().all(|&word| word == 0))
        })
    }

    /// A dot product and a constant, as in a squared length with a margin: the constant starts the chain of multiply-adds.
    /// Any other addend is added last, since a running sum would have to wait for the whole chain.
    fn dot_with_constant<R: Real>(&self, call: Call, scalar: Scalar) -> Result<Option<R>> {
        let (dot, constant) = match (call.op, call.args) {
            (_, &[dot, constant]) if self.shader.constants.contains_key(&constant) => (dot, constant),
            (Op::FAdd, &[constant, dot]) if self.shader.constants.contains_key(&constant) => (dot, constant),
            _ => return Ok(None),
        };
        let Some(dot) = self.local_definition(dot).filter(|maker| maker.op == Op::Dot && maker.ty == call.ty) else {
            return Ok(None);
        };
        if ![dot.id, call.id].iter().all(|&id| self.may_reassociate(id, scalar)) {
            return Ok(None);
        }
        let operands = self.shader.module.operands(dot);
        let constant = self.reals::<R>(constant)?[0];
        let start = if call.op == Op::FSub { -constant } else { constant };
        let pairs = zip(&self.reals::<R>(operands[0])?, &self.reals(operands[1])?, |a, b| (a, b));
        Ok(Some(pairs.into_iter().fold(start, |sum, (a, b)| a.fma(b, sum))))
    }

    /// A sum or difference, as a multiply-add where an operand is a product. Of two products, the second fuses.
    pub fn fused_sums<R: Real>(&self, call: Call, scalar: Scalar, a: &[R], b: &[R]) -> Result<Vec<R>> {
        let subtracts = call.op == Op::FSub;
        if let Some(sum) = self.dot_with_constant(call, scalar)? {
            return Ok(vec![sum]);
        }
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
}
