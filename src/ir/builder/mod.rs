//! The function under construction.
//!
//! It is thread-local, so that values can overload operators. Each instruction is simplified and merged with an
//! earlier equal one as it is added, so the code that emits it knows at once what is constant and what is uniform.

pub mod control;
mod known;
mod simplify;

use super::{Args, Class, Function, Helper, Inst, Op, Value, ZERO_BYTES};
use control::Flow;
use known::Known;
use rustc_hash::FxHashMap;
use simplify::Facts;
use std::cell::RefCell;

#[derive(Default)]
pub(super) struct Builder {
    pub function: Function,
    pub facts: Vec<Facts>,
    pub flow: Flow,
    /// Constants hold everywhere, and other instructions only where they dominate.
    constants: Known,
    dominating: Known,
    /// Guesses, by a byte of each constant's hash.
    recent_constants: Vec<Value>,
    pattern_numbers: FxHashMap<Vec<u32>, u32>,
    data_offsets: FxHashMap<Vec<u32>, u32>,
}

thread_local! {
    static BUILDER: RefCell<Option<Box<Builder>>> = const { RefCell::new(None) };
}

/// Every builder's first value, which a new variable holds.
pub(super) const ZERO: Value = Value(0);

pub(super) fn with<R>(action: impl FnOnce(&mut Builder) -> R) -> R {
    BUILDER.with_borrow_mut(|builder| action(builder.as_mut().expect("IR is emitted inside `build`")))
}

/// Collects what `emit` emits into a function of `lanes` lanes.
pub fn build<R>(lanes: usize, emit: impl FnOnce() -> R) -> (Function, R) {
    let function = Function { lanes, data: vec![0; ZERO_BYTES / 4], ..Function::default() };
    let recent_constants = vec![ZERO; 1 << u8::BITS];
    BUILDER.set(Some(Box::new(Builder { function, recent_constants, ..Builder::default() })));
    with(|builder| builder.constant(0));
    let result = emit();
    (BUILDER.take().expect("builds do not nest").function, result)
}

pub fn lanes() -> usize {
    with(|builder| builder.function.lanes)
}

/// How many instructions there are so far.
pub fn emitted() -> usize {
    with(|builder| builder.function.insts.len())
}

/// Scratch memory of the routine's own, aligned to a cache line.
pub fn reserve_local(bytes: u32) -> u32 {
    with(|builder| {
        let offset = builder.function.local_bytes;
        builder.function.local_bytes += bytes.next_multiple_of(64);
        offset
    })
}

/// Adds a copy of `words` to the data that travels with the routine, and returns its offset there.
pub fn add_data(words: &[u32]) -> u32 {
    with(|builder| {
        let data = &mut builder.function.data;
        *builder.data_offsets.entry(words.to_vec()).or_insert_with(|| {
            data.extend(words);
            4 * (data.len() - words.len()) as u32
        })
    })
}

pub fn call(helper: Helper, args: &[Value], results: usize) -> Vec<Value> {
    with(|builder| {
        let constants: Option<Vec<u32>> = args.iter().map(|&arg| builder.function.constant(arg)).collect();
        if let Some(mut words) = constants.filter(|_| helper.is_arithmetic()) {
            words.resize(words.len().max(results), 0);
            helper.evaluate(&mut super::rows::Rows { words: &mut words, lanes: 1 });
            return words[..results].iter().map(|&word| builder.constant(word)).collect();
        }
        let uniform = !helper.has_effect() && builder.class_of(args) == Class::Uniform;
        let first = builder.add(Op::Call(helper), if uniform { Class::Uniform } else { Class::Varying }, args);
        builder.results(first, results)
    })
}

impl Builder {
    pub fn class_of(&self, args: &[Value]) -> Class {
        if args.iter().any(|&arg| self.function[arg].class == Class::Varying) { Class::Varying } else { Class::Uniform }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.function[value].class != Class::Varying
    }

    pub fn constant(&mut self, bits: u32) -> Value {
        // Fibonacci hashing: the high bits of the product depend on all of the word's.
        let place = (bits.wrapping_mul(0x9e37_79b9) >> (u32::BITS - u8::BITS)) as usize;
        let recent = self.recent_constants[place];
        if self.function.insts.get(recent.index()).is_some_and(|inst| matches!(inst.op, Op::Const(own) if own == bits))
        {
            return recent;
        }
        self.recent_constants[place] = self.add(Op::Const(bits), Class::Uniform, &[]);
        self.recent_constants[place]
    }

    pub fn pattern(&mut self, words: Vec<u32>) -> Value {
        if words.iter().all(|&word| word == words[0]) {
            return self.constant(words[0]);
        }
        let patterns = &mut self.function.patterns;
        let number = *self.pattern_numbers.entry(words).or_insert_with_key(|words| {
            patterns.push(words.clone());
            patterns.len() as u32 - 1
        });
        self.add(Op::Pattern(number), Class::Varying, &[])
    }

    /// Adds an instruction as it is, unless an equal one dominates this point.
    pub fn add(&mut self, op: Op, class: Class, args: &[Value]) -> Value {
        let inst = Inst { op, class, args: Args::from_slice(args) };
        let value = Value(self.function.insts.len() as u32);
        if op.is_repeatable() {
            let known = if op.is_constant() { &mut self.constants } else { &mut self.dominating };
            if let Some(equal) = known.find_or_note(&self.function, &inst) {
                return equal;
            }
        }
        self.facts.push(self.facts_of(&inst));
        let dropped = op.has_effect() && self.flow.unreachable;
        self.function.insts.push(if dropped { Inst { op: Op::Nop, class, args: Args::new() } } else { inst });
        value
    }

    /// Whether nothing that dominates this point has asked the same of a value.
    pub fn is_first_to_ask(&mut self, value: Value) -> bool {
        let question = Value(self.function.insts.len() as u32);
        self.add(Op::Question, Class::Uniform, &[value]) == question
    }

    /// `first` and its further results.
    pub fn results(&mut self, first: Value, count: usize) -> Vec<Value> {
        let class = self.function[first].class;
        (0..count)
            .map(|number| if number == 0 { first } else { self.add(Op::Result(number as u8), class, &[first]) })
            .collect()
    }

    /// Stops reusing the values from `first` on, which do not dominate what comes next.
    pub fn forget_from(&mut self, first: Value) {
        self.dominating.forget_from(first);
        self.flow.last_test.take_if(|test| test.jump >= first);
    }

    /// Removes the instructions from `first` on.
    pub fn truncate(&mut self, first: Value) {
        self.forget_from(first);
        self.constants.forget_from(first);
        self.function.insts.truncate(first.index());
        self.facts.truncate(first.index());
    }
}
