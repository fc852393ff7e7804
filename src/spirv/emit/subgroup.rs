//! Subgroup operations. A subgroup is an aligned run of lanes: all of them, or fewer if the subgroup size is smaller.

use super::integer::{Integer, extend, truncate};
use super::real::{Float64, Real};
use super::{Call, Emitter, Object, Words};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Int, Value, Word, math};
use crate::spirv::family::is_unscoped_subgroup_operation;
use crate::spirv::types::Scalar;
use crate::spirv::{BuiltIn, Result, refuse};
use rspirv::spirv::{GroupOperation, Op};

fn combine_reals<R: Real>(op: Op, bits: u32, a: &[Value], b: &[Value]) -> Words {
    let (a, b) = (R::read(a, bits), R::read(b, bits));
    let result = match op {
        Op::GroupNonUniformFAdd => a + b,
        Op::GroupNonUniformFMul => a * b,
        Op::GroupNonUniformFMin => a.min_number(b),
        _ => a.max_number(b),
    };
    result.write(bits).collect()
}

fn combine(op: Op, scalar: Scalar, a: &[Value], b: &[Value]) -> Words {
    use Op::*;
    if scalar.float {
        return if scalar.bits == 64 {
            combine_reals::<Float64>(op, 64, a, b)
        } else {
            combine_reals::<Float>(op, scalar.bits, a, b)
        };
    }
    let kind = Integer { bits: scalar.bits, signed: matches!(op, GroupNonUniformSMin | GroupNonUniformSMax) };
    let [a, b] = [a, b].map(|words| extend(words, kind.bits, kind.signed));
    let result = match op {
        GroupNonUniformIAdd => a + b,
        GroupNonUniformIMul => a * b,
        GroupNonUniformSMin | GroupNonUniformUMin => kind.min(a, b),
        GroupNonUniformSMax | GroupNonUniformUMax => kind.max(a, b),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => a & b,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => a | b,
        _ => a ^ b,
    };
    truncate(result, kind.bits).collect()
}

fn identity(op: Op, scalar: Scalar) -> Words {
    use Op::*;
    let real = |x: f32| {
        if scalar.bits == 64 {
            Float64::from(x).write(64).collect()
        } else {
            Float::from(x).write(scalar.bits).collect()
        }
    };
    let integer = |bits: u64| truncate(bits.into(), scalar.bits).collect();
    match op {
        GroupNonUniformFMul => real(1.0),
        GroupNonUniformFMin => real(f32::INFINITY),
        GroupNonUniformFMax => real(f32::NEG_INFINITY),
        GroupNonUniformIMul => integer(1),
        GroupNonUniformSMin => integer(u64::MAX >> (65 - scalar.bits)),
        GroupNonUniformSMax => integer(1 << (scalar.bits - 1)),
        GroupNonUniformUMin | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => integer(u64::MAX),
        _ => integer(0),
    }
}

impl Emitter<'_> {
    /// How many lanes a subgroup has here.
    fn width(&self) -> u32 {
        self.shader.subgroup_size.min(ir::lanes() as u32)
    }

    fn own_index(&self) -> Int {
        Int::lane() & (self.width() - 1)
    }

    pub fn subgroup_built_in(&self, built_in: BuiltIn, component: u32) -> Option<Int> {
        let size = self.shader.subgroup_size;
        let bits = |relation: fn(u32, u32) -> bool| {
            let members = || (32 * component..size).take(32);
            Int::pattern(|lane| {
                members().fold(0, |bits, other| bits | u32::from(relation(other, lane % size)) << (other % 32))
            })
        };
        Some(match built_in {
            BuiltIn::SubgroupSize => size.into(),
            BuiltIn::SubgroupLocalInvocationId => self.own_index(),
            BuiltIn::SubgroupEqMask => bits(|other, own| other == own),
            BuiltIn::SubgroupGeMask => bits(|other, own| other >= own),
            BuiltIn::SubgroupGtMask => bits(|other, own| other > own),
            BuiltIn::SubgroupLeMask => bits(|other, own| other <= own),
            BuiltIn::SubgroupLtMask => bits(|other, own| other < own),
            _ => return None,
        })
    }

    /// One bit for each running lane, of each aligned run of `width`, for which `condition` holds.
    fn ballot(&self, condition: Bool, width: u32) -> Long {
        let votes = condition & self.mask();
        let all = Long { low: votes.bits(0), high: votes.bits(1) };
        if width as usize == ir::lanes() {
            all
        } else {
            all.shift_right(Int::lane() & !(width - 1), false) & Long::ones(width.into())
        }
    }

    /// The words of the lane with this index in the subgroup.
    fn read(&self, words: &[Value], index: Int) -> Words {
        let source = (Int::lane() & !(self.width() - 1)) + (index & (self.width() - 1));
        words.iter().map(|word| word.shuffle(source)).collect()
    }

    fn first_index(&self) -> Int {
        if self.width() as usize == ir::lanes() {
            return self.mask().first_lane();
        }
        let running = self.ballot(true.into(), self.width());
        Long::highest_bit(running & -running)
    }

    pub fn subgroup(&mut self, call: Call) -> Result<Object> {
        use Op::*;
        let has_scope = !is_unscoped_subgroup_operation(call.op);
        let (args, width, own) = (&call.args[usize::from(has_scope)..], self.width(), self.own_index());
        let boolean = |truth: Bool| Ok(Object::scalar(truth));
        let none = |condition: Bool, width| self.ballot(condition, width).eq(0.into());
        let ballot_operand = |id| {
            self.exact_words(id, 4)
                .map(|words| extend(&words[..2], 64, false) & Long::ones(self.shader.subgroup_size.into()))
        };
        let index = match call.op {
            GroupNonUniformElect => return boolean(own.eq(self.first_index())),
            GroupNonUniformAll | SubgroupAllKHR => return boolean(none(!self.word::<Bool>(args[0])?, width)),
            GroupNonUniformAny | SubgroupAnyKHR => return boolean(!none(self.word(args[0])?, width)),
            GroupNonUniformQuadAllKHR => return boolean(none(!self.word::<Bool>(args[0])?, 4)),
            GroupNonUniformQuadAnyKHR => return boolean(!none(self.word(args[0])?, 4)),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => return boolean(none(!self.equals_first(args[0])?, width)),
            GroupNonUniformBallot | SubgroupBallotKHR => {
                return Ok([self.ballot(self.word(args[0])?, width), 0.into()]
                    .into_iter()
                    .flat_map(Long::words)
                    .collect());
            }
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
                let bit = args.get(1).map_or(Ok(own), |&id| self.word(id))?;
                return boolean((ballot_operand(args[0])?.shift_right(bit, false).low & 1).ne(0));
            }
            GroupNonUniformBallotBitCount => {
                let counted = match GroupOperation::from_u32(args[0]) {
                    Some(GroupOperation::InclusiveScan) => Long::ones(own + 1),
                    Some(GroupOperation::ExclusiveScan) => Long::ones(own),
                    _ => u64::MAX.into(),
                } & ballot_operand(args[1])?;
                return self.integers(
                    call.ty,
                    [Long::unsigned(math::count_ones(counted.low) + math::count_ones(counted.high))],
                );
            }
            GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                let bits = ballot_operand(args[0])?;
                return self.integers(
                    call.ty,
                    [Long::signed(Long::highest_bit(if call.op == GroupNonUniformBallotFindLSB {
                        bits & -bits
                    } else {
                        bits
                    }))],
                );
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => self.first_index(),
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => self.word(args[1])?,
            GroupNonUniformShuffleXor => own ^ self.word::<Int>(args[1])?,
            GroupNonUniformShuffleUp => own - self.word::<Int>(args[1])?,
            GroupNonUniformShuffleDown => own + self.word::<Int>(args[1])?,
            GroupNonUniformQuadBroadcast => (own & !3) + (self.word::<Int>(args[1])? & 3),
            GroupNonUniformQuadSwap => own ^ (self.word::<Int>(args[1])? + 1),
            GroupNonUniformRotateKHR => {
                let last = args.get(2).map_or(Ok(width), |&id| self.shader.scalar_constant(id))?.wrapping_sub(1);
                (own & !last) + ((own + self.word::<Int>(args[1])?) & last)
            }
            _ => return self.group_arithmetic(Call { args, ..call }),
        };
        Ok(self.read(&self.words(args[0])?, index).into_iter().collect())
    }

    fn equals_first(&self, id: u32) -> Result<Bool> {
        let (scalar, own) = (self.scalar_of(id)?, self.words(id)?);
        let first = self.read(&own, self.first_index());
        let equal = |(a, b): (&[Value], &[Value])| match (scalar.float, scalar.bits) {
            (true, 64) => Float64::read(a, 64).equal(Float64::read(b, 64)),
            (true, bits) => Float::read(a, bits).equal(Float::read(b, bits)),
            (false, bits) => extend(a, bits, false).eq(extend(b, bits, false)),
        };
        Ok(own
            .chunks(scalar.words())
            .zip(first.chunks(scalar.words()))
            .map(equal)
            .fold(true.into(), |all: Bool, equal| all & equal))
    }

    fn group_arithmetic(&self, call: Call) -> Result<Object> {
        let Call { op, args, .. } = call;
        let (scalar, own, width) = (self.number_of(args[1])?, self.own_index(), self.width());
        let (operation, neutral) = (GroupOperation::from_u32(args[0]), identity(op, scalar));
        let or_neutral = |keep: Bool, words: &[Value]| -> Words {
            words.iter().zip(&neutral).map(|(&word, &other)| keep.select(word, other)).collect()
        };
        let from_earlier =
            |words: &Words, distance: u32| or_neutral(!own.below(distance), &self.read(words, own - distance));
        let steps = |count: u32| (0..count.clamp(1, width).ilog2()).map(|step| 1u32 << step);
        let reduce = |words, count| {
            steps(count).fold(words, |sum: Words, distance| combine(op, scalar, &sum, &self.read(&sum, own ^ distance)))
        };
        let scan = |words| {
            steps(width).fold(words, |sum: Words, distance| combine(op, scalar, &from_earlier(&sum, distance), &sum))
        };
        let mut results = Words::new();
        for component in self.words(args[1])?.chunks(scalar.words()) {
            let words = or_neutral(self.mask(), component);
            results.extend(match operation {
                Some(GroupOperation::Reduce) => self.read(&reduce(words, width), 0.into()),
                Some(GroupOperation::ClusteredReduce) => reduce(words, self.shader.scalar_constant(call.arg(2)?)?),
                Some(GroupOperation::InclusiveScan) => scan(words),
                Some(GroupOperation::ExclusiveScan) => from_earlier(&scan(words), 1),
                _ => refuse!("the group operation {} is not supported", args[0]),
            });
        }
        Ok(results.into_iter().collect())
    }
}
