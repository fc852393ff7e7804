//! Folding and algebra, applied as instructions are added. No rule changes a value.
//!
//! Integer sums are kept as `(x + constant) + pattern`, so that an address that steps by lane shows as a uniform
//! base, a displacement and a pattern.

use super::{Builder, ZERO};
use crate::ir::{Binary, Class, Inst, Op, Unary, Value, fused_multiply_add};

/// What is known of a word in every lane.
#[derive(Clone, Copy)]
pub struct Facts {
    /// An unsigned upper bound.
    pub max: u32,
    /// How many low bits are zero.
    pub zeros: u32,
}

impl Facts {
    /// Of a word that is one of two.
    pub fn either(self, other: Facts) -> Facts {
        Facts { max: self.max.max(other.max), zeros: self.zeros.min(other.zeros) }
    }
}

const ONE: u32 = 1f32.to_bits();

/// All bits up to the highest that `max` has.
fn fill_below(max: u32) -> u32 {
    u32::MAX.checked_shr(max.leading_zeros()).unwrap_or(0)
}

impl Builder {
    pub fn facts_of(&self, inst: &Inst) -> Facts {
        let arg = |number: usize| self.facts[inst.args[number].index()];
        let (max, zeros) = match inst.op {
            Op::Const(bits) => (bits, bits.trailing_zeros()),
            Op::Pattern(number) => {
                let words = &self.function.patterns[number as usize];
                (words.iter().copied().fold(0, u32::max), words.iter().fold(0, |all, word| all | word).trailing_zeros())
            }
            Op::Binary(operation) => {
                let (a, b) = (arg(0), arg(1));
                let (count, shared) = (self.function.constant(inst.args[1]), a.zeros.min(b.zeros));
                match (operation, count) {
                    (Binary::Add, _) => (a.max.saturating_add(b.max), shared),
                    (Binary::Sub, _) => (u32::MAX, shared),
                    (Binary::Mul, _) => (a.max.saturating_mul(b.max), (a.zeros + b.zeros).min(32)),
                    (Binary::MulHigh, _) => (operation.evaluate(a.max, b.max), 0),
                    (Binary::And, _) => (a.max.min(b.max), a.zeros.max(b.zeros)),
                    (Binary::Or | Binary::Xor, _) => (fill_below(a.max | b.max), shared),
                    (Binary::Shl, Some(count)) => (a.max.saturating_mul(1 << count), (a.zeros + count).min(32)),
                    (Binary::Shr, Some(count)) => (a.max >> count, a.zeros.saturating_sub(count)),
                    (Binary::Shr | Binary::Div, _) => (a.max, 0),
                    (Binary::UMin, _) => (a.max.min(b.max), shared),
                    (Binary::UMax | Binary::SMax | Binary::SMin, _) => (a.max.max(b.max), shared),
                    _ => (u32::MAX, 0),
                }
            }
            Op::Select => return arg(1).either(arg(2)),
            Op::Extract | Op::Shuffle | Op::QuadSwizzle(_) => (arg(0).max, arg(0).zeros),
            Op::Unary(Unary::Byte(_)) => (0xff, 0),
            Op::Unary(Unary::ToHalf) => (0xffff, 0),
            Op::Load(access) if access.size < 4 => ((1 << (8 * access.size)) - 1, 0),
            _ => (u32::MAX, 0),
        };
        Facts { max, zeros }
    }

    fn plain(&mut self, op: Op, args: &[Value]) -> Value {
        self.add(op, self.class_of(args), args)
    }

    /// Evaluates an operation whose arguments are all constants or patterns.
    fn fold<const N: usize>(&mut self, args: [Value; N], evaluate: impl Fn([u32; N]) -> u32) -> Option<Value> {
        if !args.iter().all(|&arg| self.function[arg].op.is_constant()) {
            return None;
        }
        let function = &self.function;
        let word = |arg, lane| function.pattern(arg).map_or_else(|| function.constant(arg).unwrap_or(0), |p| p[lane]);
        let in_lane = |lane: usize| evaluate(args.map(|arg| word(arg, lane)));
        Some(if self.class_of(&args) == Class::Uniform {
            self.constant(in_lane(0))
        } else {
            self.pattern((0..function.lanes).map(in_lane).collect())
        })
    }

    fn operands(&self, value: Value, operation: Binary) -> Option<(Value, Value)> {
        let inst = &self.function[value];
        (inst.op == Op::Binary(operation)).then(|| (inst.args[0], inst.args[1]))
    }

    fn negated(&self, value: Value) -> Option<Value> {
        self.operands(value, Binary::Xor).filter(|&(_, b)| self.function.constant(b) == Some(!0)).map(|(a, _)| a)
    }

    /// For a varying word that is shifted down by whole bytes: what it was, and by how many.
    fn shifted_by_bytes(&self, value: Value) -> Option<(Value, u8)> {
        let (word, count) = self.operands(value, Binary::Shr).filter(|_| !self.is_uniform(value))?;
        self.function.constant(count).filter(|count| count.is_multiple_of(8)).map(|count| (word, count as u8 / 8))
    }

    /// Splits a value into a uniform part and a pattern, if it is their sum.
    pub fn affine(&self, value: Value) -> Option<(Value, Value)> {
        if self.function.pattern(value).is_some() {
            return Some((ZERO, value));
        }
        self.operands(value, Binary::Add).filter(|&(a, b)| self.is_uniform(a) && self.function.pattern(b).is_some())
    }

    /// Splits a value into the rest and a constant that is added to it.
    pub fn displaced(&self, value: Value) -> Option<(Value, u32)> {
        let (rest, last) = self.operands(value, Binary::Add)?;
        Some((rest, self.function.constant(last)?))
    }

    pub fn unary(&mut self, operation: Unary, a: Value) -> Value {
        if let Some(folded) = self.fold([a], |[a]| operation.evaluate(a)) {
            return folded;
        }
        match (operation, self.function[a].op) {
            (Unary::FNeg, Op::Unary(Unary::FNeg)) => self.function[a].args[0],
            (Unary::FromHalf, Op::Unary(Unary::ToHalf)) => {
                let rounded = self.function[a].args[0];
                let made = &self.function[rounded];
                self.unary(Unary::RoundToHalf, if made.op == Op::Observe { made.args[0] } else { rounded })
            }
            (Unary::FromHalf, Op::Binary(by @ (Binary::And | Binary::Shr)))
                if self.function.constant(self.function[a].args[1])
                    == Some(if by == Binary::And { 0xffff } else { 16 }) =>
            {
                self.unary(if by == Binary::And { operation } else { Unary::FromHighHalf }, self.function[a].args[0])
            }
            (Unary::Byte(0), _) if self.facts[a.index()].max <= 0xff => a,
            _ => self.plain(Op::Unary(operation), &[a]),
        }
    }

    pub fn binary(&mut self, operation: Binary, mut a: Value, mut b: Value) -> Value {
        if let Some(folded) = self.fold([a, b], |[a, b]| operation.evaluate(a, b)) {
            return folded;
        }
        let rank =
            |value: Value| (self.function[value].op.is_constant(), self.function.constant(value).is_some(), value);
        if operation.commutes() && rank(a) > rank(b) {
            (a, b) = (b, a);
        }
        let simpler = self.identity(operation, a, b).or_else(|| self.regroup(operation, a, b));
        simpler.unwrap_or_else(|| self.plain(Op::Binary(operation), &[a, b]))
    }

    fn with_constant(&mut self, operation: Binary, a: Value, bits: u32) -> Value {
        let b = self.constant(bits);
        self.binary(operation, a, b)
    }

    /// Rules that make an operation one of its operands, a constant, or a cheaper operation.
    fn identity(&mut self, operation: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let Facts { max, zeros } = self.facts[a.index()];
        let b_max = self.facts[b.index()].max;
        let possible = fill_below(max) & u32::MAX.checked_shl(zeros).unwrap_or(0);
        Some(match (operation, self.function.constant(a), self.function.constant(b)) {
            (Add | Sub | Or | Xor | Shl | Shr | Sar | UMax, _, Some(0)) | (Mul | Div, _, Some(1)) => a,
            (FMul | FDiv, _, Some(ONE)) => a,
            (Mul | MulHigh | AndNot, _, Some(0)) | (Or, _, Some(u32::MAX)) | (AndNot, Some(0), _) => b,
            (Shl | Shr | Sar, Some(0), _) => a,
            (AndNot, Some(u32::MAX), _) => self.constant(0),
            (And, _, Some(mask)) if possible & !mask == 0 => a,
            (And, _, Some(mask)) if possible & mask == 0 => self.constant(0),
            (And, _, Some(0xff)) if let Some((word, byte)) = self.shifted_by_bytes(a) => {
                self.unary(Unary::Byte(byte), word)
            }
            (Shr, _, Some(count)) if max >> count == 0 => self.constant(0),
            (UMin, _, Some(limit)) if max <= limit => a,
            (UGt, _, Some(limit)) if max <= limit => self.constant(0),
            (Eq, _, Some(other)) if max < other => self.constant(0),
            (UGt, Some(limit), _) if b_max < limit => self.constant(!0),
            (UGt, Some(0), _) => a,
            (SGt, Some(limit), _) if b_max < limit && limit < 1 << 31 => self.constant(!0),
            (SGt, Some(0), _) if b_max < 1 << 31 => a,
            (SMax, _, Some(0)) if max < 1 << 31 => a,
            (Sar, ..) if max < 1 << 31 => self.binary(Shr, a, b),
            (UGt, ..) if max.max(b_max) < 1 << 31 => self.binary(SGt, a, b),
            (And | Or | SMin | SMax | UMin | UMax, ..) if a == b => a,
            (Sub | Xor | AndNot | SGt | UGt, ..) if a == b => self.constant(0),
            (Eq, ..) if a == b => self.constant(!0),
            (Sub, _, Some(bits)) => self.with_constant(Add, a, bits.wrapping_neg()),
            (Mul, _, Some(bits)) if bits.is_power_of_two() => self.with_constant(Shl, a, bits.trailing_zeros()),
            (Div, _, Some(divisor)) => self.divide(a, divisor),
            // The reciprocal of a normal power of two is exact.
            (FDiv, _, Some(bits)) if bits << 9 == 0 && (1..254).contains(&(bits >> 23 & 0xff)) => {
                self.with_constant(FMul, a, (1.0 / f32::from_bits(bits)).to_bits())
            }
            (Xor, _, Some(u32::MAX)) => self.negated(a)?,
            (And, ..) => match (self.negated(a), self.negated(b)) {
                (Some(a), _) => self.binary(AndNot, a, b),
                (_, Some(b)) => self.binary(AndNot, b, a),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Division by a constant, as a multiplication by its reciprocal (Granlund and Montgomery, 1994). A dividend of 32
    /// bits needs a multiplier of 33, whose top bit is applied by an addition.
    fn divide(&mut self, a: Value, divisor: u32) -> Value {
        if divisor.is_power_of_two() || divisor == 0 {
            return self.with_constant(Binary::Shr, a, divisor.trailing_zeros() % 32);
        }
        let bits = divisor.ilog2() + 1;
        if self.facts[a.index()].max < 1 << 31 {
            let high = self.with_constant(Binary::MulHigh, a, (1u64 << (31 + bits)).div_ceil(divisor.into()) as u32);
            return self.with_constant(Binary::Shr, high, bits - 1);
        }
        let magic = (((1u64 << bits) - u64::from(divisor)) << 32) / u64::from(divisor) + 1;
        let high = self.with_constant(Binary::MulHigh, a, magic as u32);
        let rest = self.binary(Binary::Sub, a, high);
        let half = self.with_constant(Binary::Shr, rest, 1);
        let sum = self.binary(Binary::Add, half, high);
        self.with_constant(Binary::Shr, sum, bits - 1)
    }

    /// Moves constants and patterns to the outside of sums.
    fn regroup(&mut self, operation: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let by_constant = self.function.constant(b).is_some();
        let parts = |value| if self.is_uniform(value) { Some((value, ZERO)) } else { self.affine(value) };
        let (rest, offset) = match operation {
            Add | Sub if self.class_of(&[a, b]) == Class::Varying => {
                let ((base_a, step_a), (base_b, step_b)) = (parts(a)?, parts(b)?);
                let (base, step) = (self.binary(operation, base_a, base_b), self.binary(operation, step_a, step_b));
                let plain = !self.is_uniform(step) && self.function.constant(base).is_none();
                return Some(if plain {
                    self.plain(Op::Binary(Add), &[base, step])
                } else {
                    self.binary(Add, base, step)
                });
            }
            Add => match (self.displaced(a), self.displaced(b)) {
                (Some((rest, bits)), _) if by_constant => (rest, self.with_constant(Add, b, bits)),
                (Some((rest, bits)), _) => (self.binary(Add, rest, b), self.constant(bits)),
                (_, Some((rest, bits))) => (self.binary(Add, a, rest), self.constant(bits)),
                _ => return None,
            },
            Mul | Shl | Shr | And if by_constant => {
                let (rest, offset) = self.operands(a, Add).filter(|&(_, last)| self.function[last].op.is_constant())?;
                let disjoint = self.facts[offset.index()].max.checked_shr(self.facts[rest.index()].zeros) == Some(0);
                if !disjoint && matches!(operation, Shr | And) {
                    return None;
                }
                (self.binary(operation, rest, b), self.binary(operation, offset, b))
            }
            _ => return None,
        };
        Some(self.binary(Add, rest, offset))
    }

    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        if let Some(folded) = self.fold([a, b, c], |[a, b, c]| fused_multiply_add(a, b, c)) {
            return folded;
        }
        match (self.function.constant(a), self.function.constant(b)) {
            (Some(ONE), _) => self.binary(Binary::FAdd, b, c),
            (_, Some(ONE)) => self.binary(Binary::FAdd, a, c),
            _ => self.plain(Op::Fma, &[a, b, c]),
        }
    }

    pub fn select(&mut self, condition: Value, mut a: Value, mut b: Value) -> Value {
        if let Some(bits) = self.function.constant(condition) {
            return if bits != 0 { a } else { b };
        }
        if let Some(opposite) = self.negated(condition) {
            return self.select(opposite, b, a);
        }
        for (arm, number) in [(&mut a, 1), (&mut b, 2)] {
            let inner = &self.function[*arm];
            if inner.op == Op::Select && inner.args[0] == condition {
                *arm = inner.args[number];
            }
        }
        if let Some(flat) = self.flatten_selects(condition, a, b) {
            return flat;
        }
        match (self.function.constant(a), self.function.constant(b)) {
            _ if a == b => a,
            (Some(u32::MAX), Some(0)) => condition,
            _ if self.function[a].class == Class::Pointer => self.add(Op::Select, Class::Pointer, &[condition, a, b]),
            _ => self
                .fold([condition, a, b], |[condition, a, b]| if condition != 0 { a } else { b })
                .unwrap_or_else(|| self.plain(Op::Select, &[condition, a, b])),
        }
    }

    /// Nested selects with a value in common are one select. Their conditions are combined once for all such values.
    fn flatten_selects(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let parts = |value: Value| match (self.function[value].op, &self.function[value].args[..]) {
            (Op::Select, &[inner, a, b]) if !self.is_uniform(inner) => Some((inner, a, b)),
            _ => None,
        };
        if self.is_uniform(condition) {
            return None;
        }
        let (operation, [first, second], if_true, if_false) = match (parts(a), parts(b)) {
            (Some((inner, own, common)), _) if common == b => (Binary::And, [condition, inner], own, b),
            (Some((inner, common, own)), _) if common == b => (Binary::AndNot, [inner, condition], own, b),
            (_, Some((inner, own, common))) if common == a => (Binary::AndNot, [condition, inner], own, a),
            (_, Some((inner, common, own))) if common == a => (Binary::Or, [condition, inner], a, own),
            _ => return None,
        };
        let combined = self.binary(operation, first, second);
        Some(self.select(combined, if_true, if_false))
    }

    pub fn bits(&mut self, mask: Value, word: u8) -> Value {
        let first = 32 * usize::from(word);
        let count = self.function.lanes.saturating_sub(first).min(32);
        if let Some(pattern) = self.function.pattern(mask) {
            let bits = (0..count).fold(0, |bits, lane| bits | (pattern[first + lane] & 1) << lane);
            self.constant(bits)
        } else if self.is_uniform(mask) || count == 0 {
            let all = ((1u64 << count) - 1) as u32;
            if count == 0 { self.constant(0) } else { self.with_constant(Binary::And, mask, all) }
        } else {
            self.add(Op::Bits(word), Class::Uniform, &[mask])
        }
    }

    pub fn extract(&mut self, value: Value, lane: Value) -> Value {
        match (self.affine(value), self.function.constant(lane)) {
            _ if self.is_uniform(value) => value,
            (Some((base, step)), Some(lane)) => {
                let offset = self.function.pattern(step).map_or(0, |pattern| pattern[lane as usize]);
                self.with_constant(Binary::Add, base, offset)
            }
            _ => self.add(Op::Extract, Class::Uniform, &[value, lane]),
        }
    }

    pub fn pointer_add(&mut self, pointer: Value, offset: Value) -> Value {
        let inner = &self.function[pointer];
        match self.function.constant(offset) {
            Some(0) => pointer,
            Some(_) if inner.op == Op::PtrAdd && self.function.constant(inner.args[1]).is_some() => {
                let (base, first) = (inner.args[0], inner.args[1]);
                let sum = self.binary(Binary::Add, first, offset);
                self.pointer_add(base, sum)
            }
            _ => self.add(Op::PtrAdd, Class::Pointer, &[pointer, offset]),
        }
    }

    pub fn make_pointer(&mut self, low: Value, high: Value) -> Value {
        let (a, b) = (&self.function[low], &self.function[high]);
        if (a.op, b.op) == (Op::PtrWord(0), Op::PtrWord(1)) && a.args == b.args {
            return a.args[0];
        }
        self.add(Op::MakePtr, Class::Pointer, &[low, high])
    }
}
