//! Arithmetic on 64-bit floats, in place of the helper: the rows of low and high words are woven together and apart.

use super::assembler::*;
use super::{Generator, SCRATCH, SCRATCH_MASK};
use crate::ir::double::{CANONICAL_DOUBLE_NAN, Double};
use crate::ir::{CANONICAL_NAN, Class, Function, Helper, Op, Value};
use rustc_hash::FxHashSet;

/// In the order of the results of `Double::Compare`.
const COMPARISONS: [Predicate; 3] = [Predicate::Less, Predicate::Equal, Predicate::Unordered];

/// The doubles of one part: the first two lanes of each group in one register, and the last two in the other.
type Woven = [Vector; 2];
/// A register for each result of the helper. Those that it does not have are not read.
type Results = [Vector; 3];

#[derive(Clone, Copy)]
enum Lowering {
    Unary(OneSource),
    Binary(TwoSources),
    Compare,
}

/// Nothing, if the helper must do it.
fn lowering(operation: Double) -> Option<Lowering> {
    Some(match operation {
        Double::Add => Lowering::Binary(VADDPD),
        Double::Sub => Lowering::Binary(VSUBPD),
        Double::Mul => Lowering::Binary(VMULPD),
        Double::Div => Lowering::Binary(VDIVPD),
        Double::Sqrt => Lowering::Unary(VSQRTPD),
        Double::Floor => Lowering::Unary(vroundpd(Rounding::Down)),
        Double::RoundEven => Lowering::Unary(vroundpd(Rounding::Nearest)),
        Double::FromFloat => Lowering::Unary(VCVTPS2PD),
        Double::ToFloat => Lowering::Unary(VCVTPD2PS),
        Double::Compare => Lowering::Compare,
        _ => return None,
    })
}

/// The results that only go on to more such arithmetic. They stay woven: their two values hold half of the doubles each.
pub fn find_woven(function: &Function) -> FxHashSet<Value> {
    let inline = |value: Value| match function[value].op {
        Op::Call(Helper::Double(operation)) if function[value].class == Class::Varying => {
            lowering(operation).map(|_| operation)
        }
        _ => None,
    };
    let mut woven: FxHashSet<Value> = function
        .values()
        .filter(|&value| inline(value).is_some_and(|it| !matches!(it, Double::Compare | Double::ToFloat)))
        .collect();
    if woven.is_empty() {
        return woven;
    }
    let call_of = |value: Value| if let Op::Result(_) = function[value].op { function[value].args[0] } else { value };
    for user in function.values().filter(|&user| !matches!(function[user].op, Op::Result(_))) {
        for pair in function[user].args.chunks(2) {
            if inline(user).is_none() || pair[0] == pair[1] || pair[0] != call_of(pair[1]) {
                for &word in pair {
                    woven.remove(&call_of(word));
                }
            }
        }
    }
    woven
}

impl Generator<'_> {
    /// Returns false, having emitted nothing, if the helper must do it.
    pub fn inline_double(&mut self, operation: Double, args: &[Value]) -> bool {
        let Some(lowering) = lowering(operation) else { return false };
        let function = self.function;
        let is_uniform = function[self.position].class == Class::Uniform;
        for part in 0..self.parts_of(self.position) {
            self.unlock();
            let results = self.double_part(operation, lowering, args, part);
            self.release(args, Bank::Vector, part);
            for (number, result) in function.results(self.position) {
                if is_uniform {
                    self.asm.store_vector(self.vector_at(self.staging, number), results[number]);
                } else if self.plan.is_wanted(result) {
                    self.assign(results[number], result, part);
                }
            }
        }
        if is_uniform {
            for (number, result) in function.results(self.position) {
                self.unlock();
                self.load_word(result, 4, self.vector_at(self.staging, number));
            }
        }
        true
    }

    fn double_part(&mut self, operation: Double, lowering: Lowering, args: &[Value], part: usize) -> Results {
        let a = match operation {
            Double::FromFloat => self.split_floats(args[0], part),
            _ => self.weave(&args[..2], part),
        };
        let computed = match lowering {
            Lowering::Compare => {
                let b = self.weave(&args[2..], part);
                return COMPARISONS.map(|predicate| self.compare(a, b, predicate));
            }
            Lowering::Unary(op) => a.map(|source| {
                let result = self.temporary();
                self.asm.unary(op, result, source);
                result
            }),
            Lowering::Binary(op) => {
                let b = self.weave(&args[2..], part);
                [0, 1].map(|half| {
                    let result = self.temporary();
                    self.asm.binary(op, result, a[half], b[half]);
                    result
                })
            }
        };
        match operation {
            Double::ToFloat => self.join_floats(computed),
            _ if self.woven.contains(&self.position) => [computed[0], computed[1], SCRATCH],
            _ => self.unweave(computed),
        }
    }

    fn weave(&mut self, words: &[Value], part: usize) -> Woven {
        if self.woven.contains(&words[0]) {
            return [self.vector_register(words[0], part), self.vector_register(words[1], part)];
        }
        let high = self.vector_operand(words[1], part);
        let low = self.vector_register(words[0], part);
        [VUNPCKLPS, VUNPCKHPS].map(|op| {
            let woven = self.temporary();
            self.asm.binary(op, woven, low, high);
            woven
        })
    }

    /// Two registers of four floats, in the order of woven doubles.
    fn split_floats(&mut self, floats: Value, part: usize) -> Woven {
        let floats = self.vector_register(floats, part);
        let [first, second]: Woven = [self.temporary(), self.temporary()];
        let half = self.part_lanes() / 4;
        self.permute_quadwords(first, floats, |pair| pair % half * 2 + pair / half);
        self.asm.upper_half(second, first);
        [first, second]
    }

    /// The floats in the order of lanes with every NaN made the canonical one, and zeros for high words.
    fn join_floats(&mut self, [first, second]: Woven) -> Results {
        let nan = self.asm.splat(CANONICAL_NAN);
        let half = self.part_lanes() / 4;
        self.asm.join_halves(first, first, second);
        self.permute_quadwords(first, first, |pair| pair % 2 * half + pair / 2);
        let is_nan = self.ask(vcmpps(Predicate::Unordered), second, first, first);
        self.choose(is_nan, first, first, nan);
        self.asm.binary(VPXOR, second, second, second);
        [first, second, SCRATCH]
    }

    fn compare(&mut self, a: Woven, b: Woven, predicate: Predicate) -> Vector {
        let result = self.temporary();
        for (half, answers) in [result, SCRATCH].into_iter().enumerate() {
            if self.has_masks() {
                self.asm.compare(vcmppd(predicate), Lanes::All, SCRATCH_MASK, a[half], b[half]);
                self.asm.quadwords_from_mask(answers, SCRATCH_MASK);
            } else {
                self.asm.binary(vcmppd(predicate).into_vector(), answers, a[half], b[half]);
            }
        }
        self.asm.binary(EVEN_LANES, result, result, SCRATCH);
        result
    }

    /// The low and the high words, with every NaN made the canonical one.
    fn unweave(&mut self, doubles @ [first, second]: Woven) -> Results {
        let is_nan = self.compare(doubles, doubles, Predicate::Unordered);
        let nan = self.asm.splat((CANONICAL_DOUBLE_NAN >> 32) as u32);
        self.asm.binary(ODD_LANES, SCRATCH, first, second);
        self.asm.binary(EVEN_LANES, first, first, second);
        self.asm.binary(VPANDN, first, is_nan, first);
        let is_nan = self.answer_of(is_nan);
        self.choose(is_nan, second, SCRATCH, nan);
        [first, second, SCRATCH]
    }
}
