//! What the trial emission learns of a shader, and later emissions would otherwise find by trial and error.

use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// A loop is known by a hash of its header and of the calls that lead to it.
pub type LoopKey = u64;

#[derive(Default, Clone)]
pub struct Hints {
    /// Variables that are indexed at run time, and too large to choose from with selects.
    pub in_memory: FxHashSet<u32>,
    /// Loops that are not worth unrolling.
    pub rolled: FxHashSet<LoopKey>,
    /// Loops that have others inside them to a great depth.
    pub tall: FxHashSet<LoopKey>,
    /// Loops that may be waiting for another invocation: they branch on what it may be changing.
    pub waiting: FxHashSet<LoopKey>,
    /// The resources whose handles escape.
    pub escaped: BTreeSet<usize>,
}
