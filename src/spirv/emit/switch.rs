//! `OpSwitch`. Each case is tested just before its code, so that nothing is kept for the cases that are still to come.

use super::Emitter;
use super::frames::{NO_BLOCK, Role};
use crate::ir::{self, Bool, Checkpoint, Int, Label, Value, Word};
use crate::spirv::lifetimes::End;
use crate::spirv::{Result, refuse};
use rustc_hash::{FxHashMap, FxHashSet};

/// One target of a switch.
struct Case {
    target: u32,
    /// Whether it may fall through to the next.
    falls: bool,
}

struct Switch<'a> {
    header: u32,
    selector: &'a [Value],
    /// Of each word of the selector.
    bits: u32,
    default: u32,
    literals: FxHashMap<u32, Vec<&'a [u32]>>,
    /// In the order of emission. Only what the default falls through to follows it.
    cases: Vec<Case>,
}

impl Switch<'_> {
    fn names(&self, target: u32) -> Bool {
        let equals = |literal: &[u32]| {
            let words = self.selector.iter().zip(literal);
            words.fold(Bool::from(true), |all, (&word, &part)| all & Int(word).eq(part & u32::MAX >> (32 - self.bits)))
        };
        self.literals.get(&target).into_iter().flatten().fold(false.into(), |any: Bool, literal| any | equals(literal))
    }

    /// Whether a case is chosen, by lanes that have chosen no earlier one.
    fn chooses(&self, number: usize) -> Bool {
        let target = self.cases[number].target;
        if target == self.default || number + 1 == self.cases.len() {
            !self.cases[number + 1..].iter().fold(Bool::from(false), |any, later| any | self.names(later.target))
        } else {
            self.names(target)
        }
    }

    fn falls_to(&self, number: usize) -> Option<u32> {
        self.cases[number].falls.then(|| self.cases[number + 1].target)
    }
}

impl Emitter<'_> {
    /// Tells whether the merge block is reached.
    pub fn switch(&mut self, header: u32, args: &[u32], merge: u32) -> Result<bool> {
        let selector = self.words(args[0])?;
        let default = args[1];
        let mut literals = FxHashMap::<u32, Vec<&[u32]>>::default();
        let mut targets = Vec::new();
        for pair in args[2..].chunks_exact(selector.len() + 1) {
            let (literal, target) = (&pair[..selector.len()], pair[selector.len()]);
            if !literals.contains_key(&target) && target != default {
                targets.push(target);
            }
            literals.entry(target).or_default().push(literal);
        }
        targets.push(default);

        let role = if selector.iter().all(|word| word.constant().is_some()) { Role::Certain } else { Role::Choice };
        self.open(role, merge);
        let bits = self.scalar_of(args[0])?.bits.clamp(1, 32);
        let switch =
            Switch { header, selector: &selector, bits, default, literals, cases: self.order_cases(&targets)? };
        if targets.len() == 1 || selector.iter().all(|word| word.is_uniform()) {
            self.uniform_cases(&switch, role)?;
        } else {
            self.divergent_cases(&switch)?;
        }
        self.retire(End::Construct(header));
        Ok(self.close())
    }

    fn uniform_cases(&mut self, switch: &Switch, role: Role) -> Result<()> {
        let mut start = Label::ahead();
        for (number, case) in switch.cases.iter().enumerate() {
            let next_test = Label::ahead();
            if ir::reachable() {
                next_test.jump_if_none(switch.chooses(number));
            }
            if ir::reachable() {
                self.pass_to(switch.header, case.target)?;
            }
            std::mem::replace(&mut start, Label::ahead()).bind();
            match switch.falls_to(number) {
                Some(next) => {
                    self.open(role, next);
                    self.run(case.target)?;
                    self.close();
                    start.jump();
                }
                None => self.run(case.target)?,
            }
            next_test.bind();
        }
        Ok(())
    }

    fn divergent_cases(&mut self, switch: &Switch) -> Result<()> {
        let mut undecided = self.mask();
        let mut falling = None;
        for (number, case) in switch.cases.iter().enumerate() {
            let start = Checkpoint::now();
            let chooses = switch.chooses(number);
            self.mask.set(undecided & chooses);
            undecided = undecided & !chooses;
            self.pass_to(switch.header, case.target)?;
            if let Some(lanes) = falling {
                self.mask.set(self.mask() | lanes);
                self.activate_all_lanes(start);
            }
            let only_leaves = self.frames.ended_by(case.target).is_some();
            self.open(Role::Arm, switch.falls_to(number).unwrap_or(NO_BLOCK));
            if !only_leaves {
                self.skip_if_empty();
            }
            self.run(case.target)?;
            falling = self.rejoin().has_arrivals.then(|| self.mask());
            self.activate_all_lanes(start);
        }
        self.mask.set(Bool::from(false));
        Ok(())
    }

    /// Puts each target just before the one that it falls through to, and the default, which is the last of `targets`,
    /// as late as that allows.
    fn order_cases(&self, targets: &[u32]) -> Result<Vec<Case>> {
        let is_target = FxHashSet::from_iter(targets.iter().copied());
        let mut next = FxHashMap::default();
        for &target in targets {
            let mut seen = FxHashSet::default();
            let mut pending = vec![target];
            while let Some(label) = pending.pop() {
                if self.frames.ended_by(label).is_some() || !seen.insert(label) {
                    continue;
                }
                if label != target && is_target.contains(&label) {
                    next.insert(target, label);
                } else {
                    pending.extend(self.shader.functions.successors(&self.shader.module, &self.shader.types, label)?);
                }
            }
        }
        let is_fallen_to = FxHashSet::from_iter(next.values().copied());
        if is_fallen_to.len() != next.len() {
            refuse!("two cases fall through to the same one");
        }
        let heads = targets.iter().copied().filter(|target| !is_fallen_to.contains(target));
        let chain = |head| std::iter::successors(Some(head), |target| next.get(target).copied()).collect();
        let mut chains: Vec<Vec<u32>> = heads.map(chain).collect();
        chains.sort_by_cached_key(|chain| chain.contains(&targets[targets.len() - 1]));
        let case = |target| Case { target, falls: next.contains_key(&target) };
        let cases: Vec<Case> = chains.into_iter().flatten().map(case).collect();
        if cases.len() != targets.len() {
            refuse!("cases fall through to each other in a circle");
        }
        Ok(cases)
    }
}
