//! Operations whose result is in vector registers, one part at a time.

use super::assembler::*;
use super::lanes::ZERO_BYTES_ABOVE_THE_LOWEST;
use super::{Generator, SCRATCH};
use crate::ir::{Binary, Op, SIGN, Unary, Value, quad_sources};

const ODD_LANE_BITS: u32 = 0xaaaa;

impl Generator<'_> {
    pub fn vector(&mut self, op: Op, args: &[Value], part: usize) {
        match op {
            Op::Unary(operation) => self.vector_unary(operation, args[0], part),
            Op::Binary(operation) => self.vector_binary(operation, args[0], args[1], part),
            Op::Fma => self.multiply_add([args[0], args[1], args[2]], part),
            Op::Select if self.has_masks() => self.blend_by_mask(args[0], args[1], args[2], part),
            Op::Select => self.blend(args[0], args[1], args[2], part),
            Op::QuadSwizzle(control) => self.one_operand(vpshufd(control), args[0], part),
            Op::QuadMerge(control) => self.two_operands(vshufps(quad_sources(control)), args[0], args[1], part),
            Op::Shuffle => self.shuffle(args[0], args[1], part),
            _ => unreachable!("{op:?} has no vector form"),
        }
    }

    fn one_operand(&mut self, op: OneSource, a: Value, part: usize) {
        let source = self.vector_operand(a, part);
        let result = self.result(&[a], part);
        self.asm.unary(op, result, source);
    }

    pub fn with_constant(&mut self, op: TwoSources, a: Value, part: usize, constant: Operand<Vector>) -> Vector {
        let source = self.vector_register(a, part);
        let result = self.result(&[a], part);
        self.asm.binary(op, result, source, constant);
        result
    }

    fn two_operands(&mut self, op: TwoSources, a: Value, b: Value, part: usize) {
        let second = self.vector_operand(b, part);
        let first = self.vector_register(a, part);
        let result = self.result(&[a, b], part);
        self.asm.binary(op, result, first, second);
    }

    /// Only the second operand can be in memory, so a swap may save a load.
    fn commuting_operands(&mut self, op: TwoSources, a: Value, b: Value, part: usize) {
        if !self.is_in_vector_register(a, part) && self.is_in_vector_register(b, part) {
            self.two_operands(op, b, a, part);
        } else {
            self.two_operands(op, a, b, part);
        }
    }

    fn vector_unary(&mut self, operation: Unary, a: Value, part: usize) {
        match operation {
            Unary::FNeg | Unary::FAbs => {
                let (op, bits) = if operation == Unary::FNeg { (VPXOR, SIGN) } else { (VPAND, !SIGN) };
                let bits = self.asm.splat(bits);
                self.with_constant(op, a, part, bits);
            }
            Unary::Sqrt => self.one_operand(VSQRTPS, a, part),
            Unary::Floor => self.one_operand(vroundps(Rounding::Down), a, part),
            Unary::Ceil => self.one_operand(vroundps(Rounding::Up), a, part),
            Unary::Trunc => self.one_operand(vroundps(Rounding::TowardZero), a, part),
            Unary::RoundEven => self.one_operand(vroundps(Rounding::Nearest), a, part),
            Unary::ToInt => self.one_operand(VCVTTPS2DQ, a, part),
            Unary::RoundToInt => self.one_operand(VCVTPS2DQ, a, part),
            Unary::FromInt => self.one_operand(VCVTDQ2PS, a, part),
            Unary::Byte(number) => {
                let first_byte = |lane: usize| 4 * (lane % GROUP_LANES) as u32 + u32::from(number);
                let control = self.asm.constant(|lane| ZERO_BYTES_ABOVE_THE_LOWEST + first_byte(lane));
                self.with_constant(VPSHUFB, a, part, control.into());
            }
            Unary::HighBytes => {
                let source = self.vector_register(a, part);
                let result = self.result(&[a], part);
                self.asm.high_bytes(result, source);
            }
            Unary::FromHalf if self.starts_pair_of_halves(self.position) => self.widen_both_halves(a, part),
            Unary::FromHighHalf if self.starts_pair_of_halves(Value(self.position.0 - 1)) => {}
            Unary::FromHalf => self.widen_halves(a, part, 0),
            Unary::FromHighHalf => self.widen_halves(a, part, 2),
            Unary::ToHalf => self.through_halves(VPMOVZXWD, a, part),
            Unary::RoundToHalf => self.through_halves(VCVTPH2PS, a, part),
            Unary::TrailingZeros | Unary::CountOnes => unreachable!("only uniform words are scanned"),
        }
    }

    fn vector_binary(&mut self, operation: Binary, a: Value, b: Value, part: usize) {
        use Binary::*;
        let op = match (operation, self.function.constant(b)) {
            (Shl, Some(count)) => return self.shift_by_constant(Shift::Left, a, count, part),
            (Shr, Some(count)) => return self.shift_by_constant(Shift::Right, a, count, part),
            (Sar, Some(count)) => return self.shift_by_constant(Shift::ArithmeticRight, a, count, part),
            (UGt, _) => return self.above(a, b, part),
            (Mul, _) if self.plan.is_short(a) && self.plan.is_short(b) => VPMADDWD,
            (MulHigh, _) => return self.multiply_high(a, b, part),
            (Div, _) => return self.divide(a, b, part),
            // The mirrored comparison can read `a` from memory.
            (FLt | FLe, _) if !self.is_in_vector_register(a, part) => {
                let mirrored = if operation == FLt { Predicate::Greater } else { Predicate::GreaterOrEqual };
                return self.two_operands(vcmpps(mirrored).into_vector(), b, a, part);
            }
            _ => single_instruction(operation),
        };
        if operation.commutes() {
            self.commuting_operands(op, a, b, part);
        } else {
            self.two_operands(op, a, b, part);
        }
    }

    fn shift_by_constant(&mut self, shift: Shift, a: Value, count: u32, part: usize) {
        let source = self.vector_register(a, part);
        let result = self.result(&[a], part);
        self.asm.shift_words(shift, result, source, count as u8);
    }

    /// AVX2 has no unsigned comparison, but `a` is above `b` unless `b` is their maximum.
    fn above(&mut self, a: Value, b: Value, part: usize) {
        let first = self.vector_operand(a, part);
        let second = self.vector_register(b, part);
        self.asm.binary(VPMAXUD, SCRATCH, second, first);
        let result = self.result(&[a, b], part);
        let ones = self.asm.splat(!0);
        self.asm.binary(VPCMPEQD.into_vector(), result, SCRATCH, second);
        self.asm.binary(VPXOR, result, result, ones);
    }

    /// The instruction gives whole products of the even lanes only, so the odd ones take a second.
    fn multiply_high(&mut self, a: Value, b: Value, part: usize) {
        let first = self.vector_register(a, part);
        let second = self.vector_register(b, part);
        let result = self.result(&[], part);
        self.asm.high_words(SCRATCH, first);
        self.asm.high_words(result, second);
        self.asm.binary(VPMULUDQ, SCRATCH, SCRATCH, result);
        self.asm.binary(VPMULUDQ, result, first, second);
        self.asm.high_words(result, result);
        self.replace_lanes(ODD_LANE_BITS, result, SCRATCH);
    }

    /// Doubles hold both operands exactly, and their quotient rounds down to the right integer.
    fn divide(&mut self, a: Value, b: Value, part: usize) {
        // The conversions are signed, so numbers cross them less 2^31.
        let sign = self.asm.splat(SIGN);
        let bias = self.asm.constant(|lane| (f64::from(SIGN).to_bits() >> (32 * (lane % 2))) as u32);
        let [dividends, divisors] = [self.staging, self.vector_at(self.staging, 1)];
        for (value, staged) in [(a, dividends), (b, divisors)] {
            let source = self.vector_register(value, part);
            self.asm.binary(VPXOR, SCRATCH, source, sign);
            self.asm.store_vector(staged, SCRATCH);
        }
        let upper = self.temporary();
        let result = self.result(&[], part);
        for (first_lane, quotient) in [(0, result), (self.part_lanes() / 2, upper)] {
            for (staged, register) in [(dividends, quotient), (divisors, SCRATCH)] {
                self.asm.unary(VCVTDQ2PD, register, staged.word(first_lane));
                self.asm.binary(VADDPD, register, register, bias);
            }
            self.asm.binary(VDIVPD, quotient, quotient, SCRATCH);
            self.asm.unary(vroundpd(Rounding::Down), quotient, quotient);
            self.asm.binary(VSUBPD, quotient, quotient, bias);
            self.asm.unary(VCVTTPD2DQ, quotient, quotient);
        }
        self.asm.join_halves(result, result, upper);
        self.asm.binary(VPXOR, result, result, sign);
    }

    /// The instruction overwrites one operand, so it picks one that dies here or must be loaded anyway.
    fn multiply_add(&mut self, operands: [Value; 3], part: usize) {
        const ADDEND: usize = 2;
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = operands.map(|operand| self.plan.signed(operand));
        let values = [a, b, c];
        let places = values.map(|value| self.vector_operand(value, part));
        let held = places.map(|place| place.is_register());
        let dying = values.map(|value| self.is_dying(value, Bank::Vector, part));
        let cost_of_overwriting = |&number: &usize| match (held[number], dying[number]) {
            (true, true) => 0,
            (false, true) => 1,
            (false, false) => 2,
            (true, false) => 3,
        };
        let overwritten = [ADDEND, 0, 1].into_iter().min_by_key(cost_of_overwriting).expect("there are three");

        // Of the other two, only the third may be in memory.
        let [mut second, mut third] = [[1, 2], [0, 2], [0, 1]][overwritten];
        if !held[second] && (held[third] || self.function[values[second]].op.is_constant()) {
            (second, third) = (third, second);
        }
        let register = self.vector_register(values[second], part);
        let result = match places[overwritten] {
            Operand::Register(own) if dying[overwritten] => own,
            _ => self.register_for(self.position, part),
        };
        self.asm.load_vector(result, places[overwritten]);
        let form = match (overwritten, third) {
            (ADDEND, _) => VFMADD231PS,
            (_, ADDEND) => VFMADD213PS,
            _ => VFMADD132PS,
        };
        self.asm.binary(form.negating(minus_a != minus_b, minus_c), result, register, places[third]);
        self.release(&values, Bank::Vector, part);
        self.assign(result, self.position, part);
    }

    /// With AVX2, where a condition is a vector.
    fn blend(&mut self, mask: Value, if_true: Value, if_false: Value, part: usize) {
        match (self.function.constant(if_true), self.function.constant(if_false)) {
            (_, Some(0)) => self.commuting_operands(VPAND, mask, if_true, part),
            (Some(0), _) => self.two_operands(VPANDN, mask, if_false, part),
            (Some(u32::MAX), _) => self.commuting_operands(VPOR, mask, if_false, part),
            _ => {
                let second = self.vector_operand(if_true, part);
                let chooser = self.vector_register(mask, part);
                let first = self.vector_register(if_false, part);
                let result = self.result(&[mask, if_true, if_false], part);
                self.asm.binary(vblendvps(chooser), result, first, second);
            }
        }
    }
}

fn single_instruction(operation: Binary) -> TwoSources {
    match operation {
        Binary::Add => VPADDD,
        Binary::Sub => VPSUBD,
        Binary::Mul => VPMULLD,
        Binary::DotHalves => VPMADDWD,
        Binary::And => VPAND,
        Binary::AndNot => VPANDN,
        Binary::Or => VPOR,
        Binary::Xor => VPXOR,
        Binary::Shl => VPSLLVD,
        Binary::Shr => VPSRLVD,
        Binary::Sar => VPSRAVD,
        Binary::SMin => VPMINSD,
        Binary::SMax => VPMAXSD,
        Binary::UMin => VPMINUD,
        Binary::UMax => VPMAXUD,
        Binary::Eq => VPCMPEQD.into_vector(),
        Binary::SGt => VPCMPGTD.into_vector(),
        Binary::FAdd => VADDPS,
        Binary::FSub => VSUBPS,
        Binary::FMul => VMULPS,
        Binary::FDiv => VDIVPS,
        Binary::FMin => VMINPS,
        Binary::FMax => VMAXPS,
        Binary::FEq => vcmpps(Predicate::Equal).into_vector(),
        Binary::FLt => vcmpps(Predicate::Less).into_vector(),
        Binary::FLe => vcmpps(Predicate::LessOrEqual).into_vector(),
        Binary::FUnordered => vcmpps(Predicate::Unordered).into_vector(),
        Binary::UGt | Binary::MulHigh | Binary::Div => unreachable!("{operation:?} takes several instructions"),
    }
}
