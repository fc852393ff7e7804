//! *Strands*: turns of a loop that need not wait for each other, so that a code generator may overlap them.
//!
//! A function has at most one `Fork`, and no `Suspend` between it and its `Join`. No jump crosses either, and no value
//! that is computed between them is used afterwards. Each strand has locals of its own.
//!
//! Strands keep only this much of their order: those that reach an instruction in the same turn of its loops run it in
//! the order of their numbers, and one leaves an `exclusive` stretch before the next enters it.

use super::builder::with;
use super::{Class, Function, Int, Op, Value, Var, repeat};
use std::ops::Range;

/// Enough for the CPU to have several under way, and few enough for their values to stay in its nearest cache.
pub const MAX_STRANDS: u32 = 8;

/// With more, the strands' locals would crowd each other out of the CPU's caches.
const MAX_LOCAL_BYTES: u32 = 16 << 10;

impl Function {
    /// From the `Fork` up to the `Join`. It is empty if there are none.
    pub fn forked(&self) -> Range<Value> {
        if !self.has_strands {
            return Value(0)..Value(0);
        }
        let fork = self.values().find(|&value| self[value].op == Op::Fork);
        let join = self.values().rfind(|&value| self[value].op == Op::Join);
        fork.zip(join).map_or(Value(0)..Value(0), |(fork, join)| fork..join)
    }

    /// If not, each strand ends before the next begins, and they share their locals.
    pub fn can_overlap_strands(&self) -> bool {
        self.has_strands && self.local_bytes <= MAX_LOCAL_BYTES
    }
}

/// Runs `body` as a strand for each number below `count`, which is uniform and not zero.
pub fn for_each(count: Int, body: impl FnOnce(Int)) {
    with(|builder| builder.function.has_strands = true);
    let done = Var::zero();
    repeat(&[done], &[], |exit| {
        let first: Int = done.get();
        let forked = (count - first).umin(MAX_STRANDS);
        let strand = Int(with(|builder| builder.add(Op::Fork, Class::Uniform, &[forked.0])));
        body(first + strand.assume_max(MAX_STRANDS - 1));
        with(|builder| {
            builder.add(Op::Join, Class::Uniform, &[]);
            builder.forget_from(strand.0);
        });
        done.set(first + MAX_STRANDS);
        exit.jump_if_none((first + MAX_STRANDS).below(count));
    });
}

/// For code that reads memory which strands share, and writes it back. No jump may leave it.
pub fn exclusive<R>(body: impl FnOnce() -> R) -> R {
    let mark = |begins: bool| {
        with(|builder| {
            if builder.function.has_strands {
                builder.add(Op::Exclusive(begins), Class::Uniform, &[]);
            }
        })
    };
    mark(true);
    let result = body();
    mark(false);
    result
}

/// A hint that what follows would wait long for what has just been computed, so that other strands should run between.
pub fn pause() {
    with(|builder| {
        if builder.function.has_strands {
            builder.add(Op::Pause, Class::Uniform, &[]);
        }
    });
}
