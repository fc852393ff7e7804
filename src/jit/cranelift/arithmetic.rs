//! Arithmetic on vectors. A result may have any type of 128 bits: its users cast it to theirs.

use super::lanes::{EVEN_WORDS, ODD_WORDS, ZERO_BYTE};
use super::target::IS_X86;
use super::{Generator, Parts};
use crate::ir::{self, Binary, Class, Op, Unary, quad_sources};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, I8X16, I16X8, I32X4};
use cranelift_codegen::ir::{InstBuilder, Type, Value};

/// The type that an operation reads its operands as.
fn operand_type(op: Op) -> Type {
    use Unary::*;
    match op {
        Op::Fma | Op::Unary(FNeg | Sqrt | Floor | Ceil | Trunc | RoundEven | ToInt | RoundToInt) => F32X4,
        Op::Binary(operation) if operation.is_float() => F32X4,
        Op::Unary(HighBytes) | Op::Binary(Binary::DotHalves) => I16X8,
        Op::QuadSwizzle(_) | Op::QuadMerge(_) => I8X16,
        _ => I32X4,
    }
}

impl Generator<'_> {
    /// The running parts of the result.
    pub fn compute(&mut self, position: ir::Value, op: Op, args: &[ir::Value]) -> Parts {
        let count = self.parts_of(position);
        let is_zero = |number: usize| self.function.constant(args[number]) == Some(0);
        match op {
            Op::Select if is_zero(2) => self.compute_parts(Op::Binary(Binary::And), &args[..2], count),
            Op::Select if is_zero(1) => self.compute_parts(Op::Binary(Binary::AndNot), &[args[0], args[2]], count),
            // x86 overwrites the first factor.
            Op::Fma if self.cost_of_overwriting(args[1], position) < self.cost_of_overwriting(args[0], position) => {
                self.compute_parts(op, &[args[1], args[0], args[2]], count)
            }
            Op::Shuffle => self.shuffle(args[0], args[1], count),
            Op::Unary(Unary::FromHalf) => self.widen_halves(args[0])[..count].iter().map(|&[low, _]| low).collect(),
            Op::Unary(Unary::FromHighHalf) => {
                self.widen_halves(args[0])[..count].iter().map(|&[_, high]| high).collect()
            }
            Op::Binary(shift @ (Binary::Shl | Binary::Shr | Binary::Sar))
                if self.function[args[1]].class == Class::Uniform =>
            {
                let distance = self.scalar(args[1]);
                let parts = self.vectors(I32X4, args[0]);
                parts[..count].iter().map(|&part| self.integer(shift, part, distance)).collect()
            }
            _ => self.compute_parts(op, args, count),
        }
    }

    /// About how many registers must be copied first.
    fn cost_of_overwriting(&self, operand: ir::Value, position: ir::Value) -> usize {
        match self.function[operand].class {
            Class::Varying if self.homes.last_uses[operand.index()] == position => 0,
            Class::Varying => self.width,
            _ => self.width - 1,
        }
    }

    fn compute_parts(&mut self, op: Op, args: &[ir::Value], count: usize) -> Parts {
        let operands: Vec<Parts> = args.iter().map(|&arg| self.vectors(operand_type(op), arg)).collect();
        let of_part = |part: usize| operands.iter().map(|parts| parts[part]).collect::<Parts>();
        (0..count).map(|part| self.compute_part(op, &of_part(part))).collect()
    }

    fn compute_part(&mut self, op: Op, operands: &[Value]) -> Value {
        match (op, operands) {
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::QuadSwizzle(control), &[a]) => self.pick(a, a, quad_sources(control)),
            // The second operand's lanes are numbered on from the first one's.
            (Op::QuadMerge(control), &[a, b]) => {
                let [first, second, third, fourth] = quad_sources(control);
                self.pick(a, b, [first, second, 4 + third, 4 + fourth])
            }
            (Op::Fma, &[a, b, c]) if self.has_fma => self.builder.ins().fma(a, b, c),
            (Op::Fma, &[a, b, c]) => self.fuse_in_doubles([a, b, c]),
            (Op::Unary(operation), &[a]) => self.unary(operation, a),
            (Op::Binary(shift @ (Binary::Shl | Binary::Shr | Binary::Sar)), &[a, b]) => self.shift_each(shift, a, b),
            (Op::Binary(Binary::MulHigh), &[a, b]) => {
                let [first, second] = self.long_products(a, b);
                self.pick(first, second, ODD_WORDS)
            }
            // x86 has one instruction for all of this.
            (Op::Binary(Binary::DotHalves), &[a, b]) => {
                let first = [a, b].map(|halves| self.builder.ins().swiden_low(halves));
                let last = [a, b].map(|halves| self.builder.ins().swiden_high(halves));
                let [first, last] = [first, last].map(|[a, b]| self.builder.ins().imul(a, b));
                self.builder.ins().iadd_pairwise(first, last)
            }
            (Op::Binary(Binary::Div), &[a, b]) => self.divide_in_doubles(a, b),
            (Op::Binary(operation), &[a, b]) if operation.is_float() => self.float(operation, a, b),
            (Op::Binary(operation), &[a, b]) => self.integer(operation, a, b),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// Applies operations in turn, each with a constant as its second operand. Gives words.
    pub fn with_constants(&mut self, mut vector: Value, steps: &[(Binary, u32)]) -> Value {
        for &(operation, bits) in steps {
            let kind = operand_type(Op::Binary(operation));
            let a = self.cast(kind, vector);
            let is_shift = matches!(operation, Binary::Shl | Binary::Shr | Binary::Sar);
            let b = if is_shift { self.word(bits) } else { self.splat(kind, bits) };
            vector = if kind == F32X4 { self.float(operation, a, b) } else { self.integer(operation, a, b) };
        }
        self.cast(I32X4, vector)
    }

    /// Of words, by booleans.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let ins = self.builder.ins();
        if IS_X86 { ins.blendv(condition, a, b) } else { ins.bitselect(condition, a, b) }
    }

    /// Of scalars or of vectors. A shift's count is a scalar.
    pub fn integer(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        let ins = self.builder.ins();
        match operation {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::MulHigh => ins.umulhi(a, b),
            Binary::Div => ins.udiv(a, b),
            Binary::And => ins.band(a, b),
            Binary::AndNot => {
                let inverse = ins.bnot(a);
                self.builder.ins().band(inverse, b)
            }
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::Shr => ins.ushr(a, b),
            Binary::Sar => ins.sshr(a, b),
            Binary::SMin => ins.smin(a, b),
            Binary::SMax => ins.smax(a, b),
            Binary::UMin => ins.umin(a, b),
            Binary::UMax => ins.umax(a, b),
            Binary::Eq => ins.icmp(IntCC::Equal, a, b),
            Binary::SGt => ins.icmp(IntCC::SignedGreaterThan, a, b),
            Binary::UGt => ins.icmp(IntCC::UnsignedGreaterThan, a, b),
            _ => unreachable!("{operation:?} is not on integers"),
        }
    }

    /// The unsigned 64-bit products of the first two lanes, and of the last two.
    fn long_products(&mut self, a: Value, b: Value) -> [Value; 2] {
        let first = [a, b].map(|words| self.builder.ins().uwiden_low(words));
        let last = [a, b].map(|words| self.builder.ins().uwiden_high(words));
        [first, last].map(|[a, b]| self.builder.ins().imul(a, b))
    }

    /// Made as a float. That of 31 is out of range, which gives just the right bits.
    fn power_of_two(&mut self, exponents: Value) -> Value {
        let bits = self.with_constants(exponents, &[(Binary::Shl, 23), (Binary::Add, 1f32.to_bits())]);
        let float = self.cast(F32X4, bits);
        self.truncate(float)
    }

    /// Cranelift shifts all lanes by one count, so a count for each is a multiplication.
    fn shift_each(&mut self, shift: Binary, a: Value, counts: Value) -> Value {
        match shift {
            Binary::Shl => {
                let factors = self.power_of_two(counts);
                self.builder.ins().imul(a, factors)
            }
            Binary::Shr => {
                let rest = self.with_constants(counts, &[(Binary::Xor, 31)]);
                let factors = self.power_of_two(rest);
                let distance = self.word(31);
                let [first, last] = self.long_products(a, factors).map(|it| self.builder.ins().ushr(it, distance));
                self.pick(first, last, EVEN_WORDS)
            }
            _ => {
                // With its bits flipped, a negative number takes zeros from the left.
                let signs = self.with_constants(a, &[(Binary::Sar, 31)]);
                let flipped = self.builder.ins().bxor(a, signs);
                let shifted = self.shift_each(Binary::Shr, flipped, counts);
                let shifted = self.cast(I32X4, shifted);
                self.builder.ins().bxor(shifted, signs)
            }
        }
    }

    fn float(&mut self, operation: Binary, x: Value, y: Value) -> Value {
        let ins = self.builder.ins();
        match operation {
            Binary::FAdd => ins.fadd(x, y),
            Binary::FSub => ins.fsub(x, y),
            Binary::FMul => ins.fmul(x, y),
            Binary::FDiv => ins.fdiv(x, y),
            Binary::FMin | Binary::FMax => {
                // Cranelift makes one x86 instruction of just this form.
                let (less, greater) = if operation == Binary::FMin { (x, y) } else { (y, x) };
                let first_wins = ins.fcmp(FloatCC::LessThan, less, greater);
                let first_wins = self.cast(F32X4, first_wins);
                self.builder.ins().bitselect(first_wins, x, y)
            }
            Binary::FEq => ins.fcmp(FloatCC::Equal, x, y),
            Binary::FLt => ins.fcmp(FloatCC::LessThan, x, y),
            Binary::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Binary::FUnordered => ins.fcmp(FloatCC::Unordered, x, y),
            _ => unreachable!("{operation:?} is not on floats"),
        }
    }

    fn unary(&mut self, operation: Unary, a: Value) -> Value {
        let ins = self.builder.ins();
        match operation {
            Unary::FNeg => ins.fneg(a),
            Unary::FAbs => self.with_constants(a, &[(Binary::And, !ir::SIGN)]),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::Trunc => ins.trunc(a),
            Unary::RoundEven => ins.nearest(a),
            Unary::FromInt => ins.fcvt_from_sint(F32X4, a),
            Unary::ToInt => self.truncate(a),
            Unary::RoundToInt => {
                let rounded = ins.nearest(a);
                self.truncate(rounded)
            }
            Unary::HighBytes => {
                let byte_bits = self.word(8);
                self.integer(Binary::Sar, a, byte_bits)
            }
            Unary::Byte(0) => self.with_constants(a, &[(Binary::And, 0xff)]),
            Unary::Byte(3) => self.with_constants(a, &[(Binary::Shr, 24)]),
            Unary::Byte(number) => {
                self.pick_bytes(a, std::array::from_fn(|at| if at % 4 == 0 { at as u8 + number } else { ZERO_BYTE }))
            }
            Unary::ToHalf => self.narrow_to_half(a),
            Unary::RoundToHalf => self.round_to_half(a),
            _ => unreachable!("{operation:?} is not computed by part"),
        }
    }

    /// NaN and what is out of range give the lowest integer, as on x86.
    fn truncate(&mut self, x: Value) -> Value {
        if IS_X86 {
            return self.builder.ins().x86_cvtt2dq(I32X4, x);
        }
        let in_range = self.with_constants(x, &[(Binary::FLt, 2_147_483_648f32.to_bits())]);
        let converted = self.builder.ins().fcvt_to_sint_sat(I32X4, x);
        let lowest = self.splat(I32X4, ir::SIGN);
        self.select(in_range, converted, lowest)
    }
}
