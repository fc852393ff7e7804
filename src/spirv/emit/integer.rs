//! Integer and logical instructions, at every width.

use super::{Call, Emitter, Object};
use crate::ir::wide::Long;
use crate::ir::{Bool, Int, Value, math};
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;

fn is_signed(op: Op) -> bool {
    use Op::*;
    matches!(op, SDiv | SRem | SMod | SMulExtended | ShiftRightArithmetic | BitFieldSExtract)
        || matches!(op, SGreaterThan | SGreaterThanEqual | SLessThan | SLessThanEqual)
}

fn with_field(base: Long, field: Long, offset: Int, count: Int) -> Long {
    let difference = base ^ field.shift_left(offset);
    base ^ (difference & Long::ones(count).shift_left(offset))
}

/// A kind of integer. Values are extended to 64 bits: what a narrower one does not need of them is dead code.
#[derive(Clone, Copy)]
pub struct Integer {
    pub bits: u32,
    pub signed: bool,
}

impl Integer {
    pub fn less(self, a: Long, b: Long) -> Bool {
        match (self.bits, self.signed) {
            (64, signed) => a.less(b, signed),
            (_, true) => a.low.lt(b.low),
            (_, false) => a.low.below(b.low),
        }
    }

    pub fn min(self, a: Long, b: Long) -> Long {
        self.either(self.less(a, b), a, b, if self.signed { a.low.min(b.low) } else { a.low.umin(b.low) })
    }

    pub fn max(self, a: Long, b: Long) -> Long {
        self.either(self.less(b, a), a, b, if self.signed { a.low.max(b.low) } else { a.low.umax(b.low) })
    }

    /// The number of this kind that is nearest to one of 64 bits with the same signedness.
    pub fn saturate(self, value: Long) -> Long {
        let wide = Integer { bits: 64, ..self };
        wide.max(wide.min(value, self.largest().into()), self.least().into())
    }

    fn largest(self) -> u64 {
        u64::MAX >> (64 - self.bits + u32::from(self.signed))
    }

    /// Extended to 64 bits.
    fn least(self) -> u64 {
        if self.signed { !self.largest() } else { 0 }
    }

    /// The operands are extended to 64 bits.
    fn saturating_add(self, a: Long, b: Long) -> Long {
        let sum = a + b;
        match (self.bits, self.signed) {
            (64, false) => Long::select(sum.less(a, false), self.largest().into(), sum),
            (64, true) => {
                // Only a sum that overflowed differs in sign from both its operands.
                let overflows = ((a ^ sum) & (b ^ sum)).is_negative();
                Long::select(overflows, Long::select(a.is_negative(), self.least().into(), self.largest().into()), sum)
            }
            _ => self.saturate(sum),
        }
    }

    fn either(self, condition: Bool, a: Long, b: Long, narrow: Int) -> Long {
        if self.bits == 64 { Long::select(condition, a, b) } else { self.extend(narrow) }
    }

    fn extend(self, word: Int) -> Long {
        if self.signed { Long::signed(word) } else { Long::unsigned(word) }
    }

    /// The quotient toward zero, and the remainder with the sign of the dividend.
    fn divide(self, a: Long, b: Long) -> (Long, Long) {
        let unsigned = |a: Long, b: Long| match self.bits {
            64 => a.divide(b),
            _ => (Long::unsigned(a.low / b.low), Long::unsigned(a.low % b.low)),
        };
        if !self.signed {
            return unsigned(a, b);
        }
        let (quotient, remainder) = unsigned(a.abs(), b.abs());
        let negate_if = |condition, x: Long| Long::select(condition, -x, x);
        (negate_if(a.is_negative() ^ b.is_negative(), quotient), negate_if(a.is_negative(), remainder))
    }

    fn shift_right(self, a: Long, count: Int) -> Long {
        match (self.bits, self.signed) {
            (64, signed) => a.shift_right(count, signed),
            (_, true) => self.extend(a.low.sar(count)),
            (_, false) => self.extend(a.low >> count),
        }
    }

    /// The remainder with the sign of the divisor.
    fn modulo(self, a: Long, b: Long) -> Long {
        let remainder = self.divide(a, b).1;
        let has_wrong_sign = !remainder.eq(0.into()) & (a.is_negative() ^ b.is_negative());
        Long::select(has_wrong_sign, remainder + b, remainder)
    }

    fn field(self, base: Long, offset: Int, count: Int) -> Long {
        self.shift_right(base, offset) & Long::ones(count)
    }

    fn signed_field(self, base: Long, offset: Int, count: Int) -> Long {
        let sign = Long::ones(count) ^ Long::ones(count).shift_right(1.into(), false);
        (self.field(base, offset, count) ^ sign) - sign
    }

    fn reverse_bits(self, a: Long) -> Long {
        let reversed = Long { low: math::reverse_bits(a.high), high: math::reverse_bits(a.low) };
        reversed.shift_right((64 - self.bits).into(), false)
    }

    fn arithmetic(self, op: Op, [a, b, c, d]: [Long; 4]) -> Result<Long> {
        let count = b.low & (self.bits - 1);
        Ok(match op {
            Op::SNegate => -a,
            Op::IAdd | Op::IAddCarry => a + b,
            Op::ISub | Op::ISubBorrow => a - b,
            Op::IMul | Op::UMulExtended | Op::SMulExtended => a * b,
            Op::UDiv | Op::SDiv => self.divide(a, b).0,
            Op::UMod | Op::SRem => self.divide(a, b).1,
            Op::SMod => self.modulo(a, b),
            Op::ShiftLeftLogical => a.shift_left(count),
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => self.shift_right(a, count),
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::Not | Op::LogicalNot => a ^ u64::MAX.into(),
            Op::LogicalEqual => a ^ b ^ u64::MAX.into(),
            Op::BitFieldInsert => with_field(a, b, c.low, d.low),
            Op::BitFieldUExtract => self.field(a, b.low, c.low),
            Op::BitFieldSExtract => self.signed_field(a, b.low, c.low),
            Op::BitReverse => self.reverse_bits(a),
            Op::BitCount => Long::unsigned(math::count_ones(a.low) + math::count_ones(a.high)),
            _ => refuse!("the instruction is not supported"),
        })
    }

    /// The carry, the borrow or the high half that comes with a result.
    fn overflow(self, op: Op, a: Long, b: Long) -> Long {
        let flag = |condition: Bool| Long::unsigned(condition.to_int());
        match (op, self.bits) {
            (Op::ISubBorrow, _) => flag(self.less(a, b)),
            (Op::IAddCarry, 64) => flag(self.less(a + b, a)),
            (Op::IAddCarry, bits) => (a + b).shift_right(bits.into(), false),
            (_, 64) if self.signed => {
                a.mul_high(b) - Long::select(a.is_negative(), b, 0.into()) - Long::select(b.is_negative(), a, 0.into())
            }
            (_, 64) => a.mul_high(b),
            (_, bits) => (a * b).shift_right(bits.into(), false),
        }
    }

    fn compare(self, op: Op, a: Long, b: Long) -> Option<Bool> {
        Some(match op {
            Op::IEqual => a.eq(b),
            Op::INotEqual => !a.eq(b),
            Op::UGreaterThan | Op::SGreaterThan => self.less(b, a),
            Op::UGreaterThanEqual | Op::SGreaterThanEqual => !self.less(a, b),
            Op::ULessThan | Op::SLessThan => self.less(a, b),
            Op::ULessThanEqual | Op::SLessThanEqual => !self.less(b, a),
            _ => return None,
        })
    }

    /// The same as `arithmetic` for the commonest instructions at 32 bits, without the upper words' dead code.
    fn quick(op: Op, a: Int, b: Int) -> Option<Int> {
        let are_positive = || a.known_max().max(b.known_max()) < 1 << 31;
        Some(match op {
            Op::IAdd => a + b,
            Op::ISub => a - b,
            Op::IMul => a * b,
            Op::ShiftLeftLogical => a << b,
            Op::SDiv if are_positive() => a / b,
            Op::SMod | Op::SRem if are_positive() => a % b,
            _ => return None,
        })
    }
}

pub fn extend(words: &[Value], bits: u32, signed: bool) -> Long {
    match *words {
        [low, high] => Long { low: Int(low), high: Int(high) },
        _ if signed => Long::signed(Int(words[0]).signed_field(0, bits.clamp(1, 32))),
        _ => Long::unsigned(Int(words[0])),
    }
}

pub fn truncate(value: Long, bits: u32) -> impl Iterator<Item = Value> {
    [value.low.field(0, bits.clamp(1, 32)).0, value.high.0].into_iter().take(if bits == 64 { 2 } else { 1 })
}

impl Emitter<'_> {
    /// A value's components, extended to 64 bits.
    pub fn longs(&self, id: u32, signed: bool) -> Result<Vec<Long>> {
        let scalar = self.number_of(id)?;
        Ok(self.words(id)?.chunks(scalar.words()).map(|words| extend(words, scalar.bits, signed)).collect())
    }

    /// A value of type `ty`, from components that are cut to its width.
    pub fn integers(&self, ty: u32, components: impl IntoIterator<Item = Long>) -> Result<Object> {
        let bits = self.numeric_type(ty)?.bits;
        Ok(components.into_iter().flat_map(|component| truncate(component, bits)).collect())
    }

    /// For each component, those of up to four operands. A scalar operand goes with every component.
    pub fn integer_operands(&self, ids: &[u32], signed: bool) -> Result<Vec<[Long; 4]>> {
        let operands = ids.iter().take(4).map(|&id| self.longs(id, signed)).collect::<Result<Vec<_>>>()?;
        let component = |at: usize| {
            std::array::from_fn(|number| operands.get(number).map_or(operands[0][0], |all| all[at % all.len()]))
        };
        Ok((0..operands[0].len()).map(component).collect())
    }

    /// The result of an instruction on two 32-bit operands, if it has a quick form.
    fn quick_integer(&self, call: Call) -> Result<Option<Object>> {
        let &[a, b] = call.args else { return Ok(None) };
        if self.scalar_of(a)?.bits != 32 || self.scalar_of(b)?.bits > 32 {
            return Ok(None);
        }
        let pairs = self.words(a)?.into_iter().zip(self.words(b)?);
        Ok(pairs.map(|(a, b)| Integer::quick(call.op, Int(a), Int(b))).collect())
    }

    pub fn integer(&mut self, call: Call) -> Result<Object> {
        if let Some(result) = self.quick_integer(call)? {
            return Ok(result);
        }
        let op = call.op;
        let bits = self.scalar_of(call.args[0])?.bits;
        let integer = Integer { bits, signed: is_signed(op) };
        let operands = self.integer_operands(call.args, integer.signed)?;
        if let Some(booleans) = operands.iter().map(|&[a, b, ..]| integer.compare(op, a, b)).collect() {
            return Ok(booleans);
        }
        let results = operands.iter().map(|&operands| integer.arithmetic(op, operands)).collect::<Result<Vec<_>>>()?;
        if let Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended = op {
            let overflows = operands.iter().map(|&[a, b, ..]| integer.overflow(op, a, b));
            return Ok(results.into_iter().chain(overflows).flat_map(|component| truncate(component, bits)).collect());
        }
        self.integers(call.ty, results)
    }

    /// Of two vectors, or of two scalars that hold four bytes each.
    fn sum_of_products(&self, factors: [u32; 2], signed: [bool; 2]) -> Result<Long> {
        let first = self.longs(factors[0], signed[0])?;
        let second = self.longs(factors[1], signed[1])?;
        if let ([first], [second]) = (&first[..], &second[..]) {
            let [a, b] = [first.low.bytes_as_halves(signed[0]), second.low.bytes_as_halves(signed[1])];
            return Ok(Long::signed(a[0].dot_halves(b[0]) + a[1].dot_halves(b[1])));
        }
        Ok(first.into_iter().zip(second).fold(Long::from(0), |sum, (a, b)| sum + a * b))
    }

    pub fn dot_product(&mut self, call: Call) -> Result<Object> {
        let is_first_signed = !matches!(call.op, Op::UDot | Op::UDotAccSat);
        let is_second_signed = matches!(call.op, Op::SDot | Op::SDotAccSat);
        let sum = self.sum_of_products([call.args[0], call.args[1]], [is_first_signed, is_second_signed])?;
        if matches!(call.op, Op::SDot | Op::UDot | Op::SUDot) {
            return self.integers(call.ty, [sum]);
        }
        let result = Integer { bits: self.numeric_type(call.ty)?.bits, signed: is_first_signed };
        let accumulator = self.longs(call.args[2], result.signed)?[0];
        self.integers(call.ty, [result.saturating_add(sum, accumulator)])
    }
}
