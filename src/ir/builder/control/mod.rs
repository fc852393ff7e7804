//! Variables, labels and loops, which become SSA form as they are emitted, and the usual shapes that are made of them.

mod label;
mod loops;
mod variable;

pub use label::Label;
pub use loops::{Carried, Loop};
pub use variable::{Checkpoint, Var};

use super::{ZERO, with};
use crate::ir::{Bool, Class, Int, Op, Value, Word};

#[derive(Default)]
pub struct Flow {
    variables: variable::Variables,
    jumps: label::Jumps,
    pub last_test: Option<label::Test>,
    pub unreachable: bool,
}

pub fn reachable() -> bool {
    with(|builder| !builder.flow.unreachable)
}

/// Hands control back to the routine's caller, who resumes it later.
pub fn suspend() {
    with(|builder| builder.add(Op::Suspend, Class::Uniform, &[]));
}

/// Runs `body` until it jumps to the label that it is given. Only the listed variables keep their values between turns.
pub fn repeat<R>(uniform: &[Var], varying: &[Var], body: impl FnOnce(Label) -> R) -> R {
    let mut carried = Carried::listed(uniform, varying);
    let exit = Label::ahead();
    let turn = Loop::begin(&mut carried);
    let result = body(exit);
    turn.end(&carried);
    exit.bind();
    result
}

/// Runs `body` for each number from `start` up to `end`, which is greater. Both are uniform.
pub fn for_range<R>(start: Int, end: Int, varying: &[Var], body: impl FnOnce(Int) -> R) -> R {
    let counter = Var::new(start);
    let result = repeat(&[counter], varying, |exit| {
        let number: Int = counter.get();
        let result = body(number);
        counter.set(number + 1);
        exit.jump_if_none((number + 1).below(end));
        result
    });
    counter.set(ZERO);
    result
}

/// Runs `body` if any lane of `mask` is true.
pub fn when(mask: Bool, body: impl FnOnce()) {
    if mask.constant() != Some(0) {
        let end = Label::ahead();
        end.jump_if_none(mask);
        body();
        end.bind();
    }
}

/// The words of one of two computations, by a uniform condition.
pub fn choose(
    condition: Bool,
    if_true: impl FnOnce() -> Vec<Value>,
    if_false: impl FnOnce() -> Vec<Value>,
) -> Vec<Value> {
    choose_at(Label::ahead(), &[condition], if_true, if_false)
}

/// The same for conditions that seldom fail, and must all hold. A code generator may move `if_false` out of the way.
pub fn choose_usually(
    conditions: &[Bool],
    if_true: impl FnOnce() -> Vec<Value>,
    if_false: impl FnOnce() -> Vec<Value>,
) -> Vec<Value> {
    choose_at(Label::rare(), conditions, if_true, if_false)
}

/// `if_false` starts at `other`.
fn choose_at(
    other: Label,
    conditions: &[Bool],
    if_true: impl FnOnce() -> Vec<Value>,
    if_false: impl FnOnce() -> Vec<Value>,
) -> Vec<Value> {
    if conditions.iter().any(|condition| condition.constant() == Some(0)) {
        return if_false();
    }
    if conditions.iter().all(|condition| condition.constant().is_some()) {
        return if_true();
    }
    let end = Label::ahead();
    for &condition in conditions {
        other.jump_if_none(condition);
    }
    let results: Vec<Var> = if_true().into_iter().map(Var::new).collect();
    end.jump();
    other.bind();
    for (result, word) in results.iter().zip(if_false()) {
        result.set(word);
    }
    end.bind();
    results.into_iter().map(|result| result.replace(ZERO)).collect()
}

/// Gives `body` the lanes of `mask` in groups that agree on `key`, with that key made uniform, and merges the
/// `results` words that it returns.
pub fn in_turns(key: &[Int], mask: Bool, results: usize, body: impl FnOnce(&[Int], Bool) -> Vec<Value>) -> Vec<Value> {
    if key.iter().all(|word| word.is_uniform()) {
        return body(key, mask);
    }
    let mut carried: Vec<Var> = (0..results).map(|_| Var::zero()).collect();
    let waiting = Var::new(mask);
    carried.push(waiting);
    repeat(&[], &carried, |exit| {
        let lanes: Bool = waiting.get();
        exit.jump_if_none(lanes);
        let chosen: Vec<Int> = key.iter().map(|word| word.extract(lanes.first_lane())).collect();
        let turn = key.iter().zip(&chosen).fold(lanes, |turn, (&word, &chosen)| turn & word.eq(chosen));
        for (result, word) in carried.iter().zip(body(&chosen, turn)).take(results) {
            result.set(turn.select(word, result.get()));
        }
        waiting.set(lanes & !turn);
    });
    // Left at zero, the variables are nothing that an enclosing loop would have to carry.
    let mut words: Vec<Value> = carried.into_iter().map(|var| var.replace(ZERO)).collect();
    words.truncate(results);
    words
}
