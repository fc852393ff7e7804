//! Arithmetic on 64-bit floats, in place of the helper: the rows of low and high words are woven together and apart.

use super::Generator;
use super::encode::*;
use super::plan::Bank::Vector;
use super::registers::SCRATCH;
use crate::ir::double::Double;
use crate::ir::{CANONICAL_NAN, Class, Function, Helper, Op, Value};
use rustc_hash::FxHashSet;

const NAN_HIGH_WORD: u32 = 0x7ff8_0000;
/// Predicates of `CMPPD`, in the order of the results of `Double::Compare`.
const LESS: u8 = 1;
const EQUAL: u8 = 0;
const UNORDERED: u8 = 3;
/// For `PERMQ`: between the order of lanes and that of woven doubles, either way.
const SWAP_MIDDLE: u8 = 0xd8;

/// The instruction and its immediate byte, unless the helper must do it.
fn instruction(operation: Double) -> Option<(Vex, &'static [u8])> {
    Some(match operation {
        Double::Add => (ADDPD, &[]),
        Double::Sub => (SUBPD, &[]),
        Double::Mul => (MULPD, &[]),
        Double::Div => (DIVPD, &[]),
        Double::Sqrt => (SQRTPD, &[]),
        Double::Floor => (ROUNDPD, &[super::vector::DOWN]),
        Double::RoundEven => (ROUNDPD, &[super::vector::NEAREST]),
        Double::Compare => (CMPPD, &[]),
        Double::FromFloat => (CVTPS2PD, &[]),
        Double::ToFloat => (CVTPD2PS, &[]),
        _ => return None,
    })
}

/// The results that only go on to more such arithmetic. They stay woven: their two values hold four doubles each.
pub fn find_woven(function: &Function) -> FxHashSet<Value> {
    let inline = |value: Value| match function[value].op {
        Op::Call(Helper::Double(operation)) if function[value].class == Class::Varying => {
            instruction(operation).map(|_| operation)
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
                pair.iter().for_each(|&word| _ = woven.remove(&call_of(word)));
            }
        }
    }
    woven
}

impl Generator<'_> {
    /// Returns false, having emitted nothing, if the helper must do it.
    pub fn double(&mut self, operation: Double, args: &[Value]) -> bool {
        let Some((op, immediate)) = instruction(operation) else { return false };
        for part in 0..self.parts_of(self.position) {
            self.unlock();
            let a = match operation {
                Double::FromFloat => self.split_floats(args[0], part),
                _ => self.weave(&args[..2], part),
            };
            let b = (args.len() > 2).then(|| self.weave(&args[2..], part));
            let results = match b {
                Some(b) if operation == Double::Compare => [LESS, EQUAL, UNORDERED].map(|how| self.compare(a, b, how)),
                _ => {
                    let halves = [0, 1].map(|half| {
                        let (first, second) = b.map_or((0, a[half]), |b| (a[half], b[half]));
                        let result = self.temporary(Vector);
                        self.asm.vex_with(op, result, first, Rm::Reg(second), immediate);
                        result
                    });
                    match operation {
                        Double::ToFloat => self.join_floats(halves),
                        _ if self.woven.contains(&self.position) => [halves[0], halves[1], SCRATCH],
                        _ => self.unweave(halves),
                    }
                }
            };
            self.release(args, Vector, part);
            for (number, result) in self.function.results(self.position) {
                if self.function[result].class == Class::Uniform {
                    self.asm.store_vector(self.staging.plus(32 * number as i32), results[number]);
                } else if self.plan.is_wanted(result) {
                    self.assign(results[number], result, Vector, part);
                }
            }
        }
        for (number, result) in self.function.results(self.position) {
            if self.function[result].class == Class::Uniform {
                self.unlock();
                self.load_word(result, 4, self.staging.plus(32 * number as i32));
            }
        }
        true
    }

    /// Two registers of four doubles.
    fn weave(&mut self, words: &[Value], part: usize) -> [u8; 2] {
        if self.woven.contains(&words[0]) {
            return [0, 1].map(|half| self.register(words[half], Vector, part));
        }
        let (high, low) = (self.operand(words[1], Vector, part), self.register(words[0], Vector, part));
        [UNPCKLPS, UNPCKHPS].map(|op| {
            let woven = self.temporary(Vector);
            self.asm.vex(op, woven, low, high);
            woven
        })
    }

    /// Two registers of four floats, in the order of woven doubles.
    fn split_floats(&mut self, floats: Value, part: usize) -> [u8; 2] {
        let floats = self.register(floats, Vector, part);
        let halves @ [first, second] = [(); 2].map(|()| self.temporary(Vector));
        self.asm.vex_with(PERMQ, first, 0, Rm::Reg(floats), &[SWAP_MIDDLE]);
        self.asm.vex_with(EXTRACT128, first, 0, Rm::Reg(second), &[1]);
        halves
    }

    /// The floats in the order of lanes with every NaN made the canonical one, and zeros for high words.
    fn join_floats(&mut self, [first, second]: [u8; 2]) -> [u8; 3] {
        let nan = self.asm.splat(CANONICAL_NAN);
        self.asm.vex_with(INSERT128, first, first, Rm::Reg(second), &[1]);
        self.asm.vex_with(PERMQ, first, 0, Rm::Reg(first), &[SWAP_MIDDLE]);
        self.asm.vex_with(CMPPS, second, first, Rm::Reg(first), &[UNORDERED]);
        self.asm.vex_with(BLENDVPS, first, first, nan, &[second << 4]);
        self.asm.vex(PXOR, second, second, Rm::Reg(second));
        [first, second, SCRATCH]
    }

    fn compare(&mut self, a: [u8; 2], b: [u8; 2], predicate: u8) -> u8 {
        let result = self.temporary(Vector);
        self.asm.vex_with(CMPPD, result, a[0], Rm::Reg(b[0]), &[predicate]);
        self.asm.vex_with(CMPPD, SCRATCH, a[1], Rm::Reg(b[1]), &[predicate]);
        self.asm.vex_with(SHUFPS, result, result, Rm::Reg(SCRATCH), &[0x88]);
        result
    }

    /// The low and the high words, with every NaN made the canonical one.
    fn unweave(&mut self, doubles @ [first, second]: [u8; 2]) -> [u8; 3] {
        let (is_nan, nan) = (self.compare(doubles, doubles, UNORDERED), self.asm.splat(NAN_HIGH_WORD));
        self.asm.vex_with(SHUFPS, SCRATCH, first, Rm::Reg(second), &[0xdd]);
        self.asm.vex_with(SHUFPS, first, first, Rm::Reg(second), &[0x88]);
        self.asm.vex(PANDN, first, is_nan, Rm::Reg(first));
        self.asm.vex_with(BLENDVPS, second, SCRATCH, nan, &[is_nan << 4]);
        [first, second, is_nan]
    }
}
