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

const QUAD: u32 = 4;

fn combine_reals<R: Real>(op: Op, scalar: Scalar, a: &[Value], b: &[Value]) -> Words {
    let (a, b) = (R::read(a, scalar), R::read(b, scalar));
    let result = match op {
        Op::GroupNonUniformFAdd => a + b,
        Op::GroupNonUniformFMul => a * b,
        Op::GroupNonUniformFMin => a.min_number(b),
        _ => a.max_number(b),
    };
    result.write(scalar).collect()
}

fn combine(op: Op, scalar: Scalar, a: &[Value], b: &[Value]) -> Words {
    use Op::*;
    if scalar.float {
        return if scalar.bits == 64 {
            combine_reals::<Float64>(op, scalar, a, b)
        } else {
            combine_reals::<Float>(op, scalar, a, b)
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
            Float64::from(x).write(scalar).collect()
        } else {
            Float::from(x).write(scalar).collect()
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
        running.lowest_bit()
    }

    pub fn subgroup(&mut self, call: Call) -> Result<Object> {
        use Op::*;
        let args = if is_unscoped_subgroup_operation(call.op) { call.args } else { &call.args[1..] };
        let call = Call { args, ..call };
        if let Some(truth) = self.vote(call)? {
            return Ok(Object::scalar(truth));
        }
        if let Some(source) = self.source_index(call)? {
            return Ok(Object::value(self.read(&self.words(args[0])?, source)));
        }
        match call.op {
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let ballot = self.ballot(self.word(args[0])?, self.width());
                Ok([ballot, 0.into()].into_iter().flat_map(Long::words).collect())
            }
            GroupNonUniformBallotBitCount => self.count_ballot(call),
            GroupNonUniformBallotFindLSB => {
                self.integers(call.ty, [Long::signed(self.ballot_operand(args[0])?.lowest_bit())])
            }
            GroupNonUniformBallotFindMSB => {
                self.integers(call.ty, [Long::signed(self.ballot_operand(args[0])?.highest_bit())])
            }
            _ => self.group_arithmetic(call),
        }
    }

    /// The result of an instruction that gives a boolean.
    fn vote(&self, Call { op, args, .. }: Call) -> Result<Option<Bool>> {
        use Op::*;
        let none = |condition: Bool, width| self.ballot(condition, width).eq(0.into());
        Ok(Some(match op {
            GroupNonUniformElect => self.own_index().eq(self.first_index()),
            GroupNonUniformAll | SubgroupAllKHR => none(!self.word::<Bool>(args[0])?, self.width()),
            GroupNonUniformAny | SubgroupAnyKHR => !none(self.word(args[0])?, self.width()),
            GroupNonUniformQuadAllKHR => none(!self.word::<Bool>(args[0])?, QUAD),
            GroupNonUniformQuadAnyKHR => !none(self.word(args[0])?, QUAD),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => none(!self.equals_first(args[0])?, self.width()),
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
                let bit = args.get(1).map_or(Ok(self.own_index()), |&id| self.word(id))?;
                (self.ballot_operand(args[0])?.shift_right(bit, false).low & 1).ne(0)
            }
            _ => return Ok(None),
        }))
    }

    /// For an instruction that reads another lane's value: that lane's index in the subgroup.
    fn source_index(&self, Call { op, args, .. }: Call) -> Result<Option<Int>> {
        use Op::*;
        let own = self.own_index();
        let operand = || self.word::<Int>(args[1]);
        // The lane at this place in the aligned run of lanes that has the present one.
        let in_cluster = |place: Int, size: u32| (own & size.wrapping_neg()) + (place & size.wrapping_sub(1));
        Ok(Some(match op {
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => self.first_index(),
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => operand()?,
            GroupNonUniformShuffleXor => own ^ operand()?,
            GroupNonUniformShuffleUp => own - operand()?,
            GroupNonUniformShuffleDown => own + operand()?,
            GroupNonUniformQuadBroadcast => in_cluster(operand()?, QUAD),
            // Horizontal, vertical and diagonal flip the lowest bit, the next, and both.
            GroupNonUniformQuadSwap => own ^ (operand()? + 1),
            GroupNonUniformRotateKHR => {
                let size = args.get(2).map_or(Ok(self.width()), |&id| self.shader.scalar_constant(id))?;
                in_cluster(own + operand()?, size)
            }
            _ => return Ok(None),
        }))
    }

    /// The bits of a ballot that stand for lanes.
    fn ballot_operand(&self, id: u32) -> Result<Long> {
        let words = self.exact_words(id, 4)?;
        Ok(extend(&words[..2], 64, false) & Long::ones(self.shader.subgroup_size.into()))
    }

    fn count_ballot(&self, call: Call) -> Result<Object> {
        let counted_lanes = match GroupOperation::from_u32(call.args[0]) {
            Some(GroupOperation::InclusiveScan) => Long::ones(self.own_index() + 1),
            Some(GroupOperation::ExclusiveScan) => Long::ones(self.own_index()),
            _ => u64::MAX.into(),
        };
        let counted = counted_lanes & self.ballot_operand(call.args[1])?;
        self.integers(call.ty, [Long::unsigned(math::count_ones(counted.low) + math::count_ones(counted.high))])
    }

    fn equals_first(&self, id: u32) -> Result<Bool> {
        let scalar = self.scalar_of(id)?;
        let own = self.words(id)?;
        let first = self.read(&own, self.first_index());
        let equal = |(a, b): (&[Value], &[Value])| match (scalar.float, scalar.bits) {
            (true, 64) => Float64::read(a, scalar).equal(Float64::read(b, scalar)),
            (true, _) => Float::read(a, scalar).equal(Float::read(b, scalar)),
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
        let scalar = self.number_of(args[1])?;
        let own = self.own_index();
        let width = self.width();
        let neutral = identity(op, scalar);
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
            results.extend(match GroupOperation::from_u32(args[0]) {
                Some(GroupOperation::Reduce) => self.read(&reduce(words, width), 0.into()),
                Some(GroupOperation::ClusteredReduce) => reduce(words, self.shader.scalar_constant(call.arg(2)?)?),
                Some(GroupOperation::InclusiveScan) => scan(words),
                Some(GroupOperation::ExclusiveScan) => from_earlier(&scan(words), 1),
                _ => refuse!("the group operation {} is not supported", args[0]),
            });
        }
        Ok(Object::value(if scalar.float { self.flushed(results, scalar) } else { results }))
    }
}
