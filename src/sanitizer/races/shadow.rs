//! The shadow memory of one command: for each word that it may write, the last write and the last read.

use crate::sanitizer::memory::WORD;
use crate::sanitizer::order::Effect;
use crate::sanitizer::workgroup::Barriers;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub const PAGE_BYTES: u64 = 4096;
const PAGE_WORDS: usize = (PAGE_BYTES / WORD) as usize;
/// Past this many, a command's accesses are still checked but no longer noted.
const MAX_CONTEXTS: usize = 1 << 20;
/// How many bits of each of an invocation's three numbers a record has. Its context has the rest.
const LOW_BITS: u32 = 12;
const LOW_MASK: u32 = (1 << LOW_BITS) - 1;
const BYTES_BITS: u32 = 4;
const CONTEXT_SHIFT: u32 = BYTES_BITS + 3 * LOW_BITS;

/// What many accesses have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    /// A part of its hash.
    pub shader: u32,
    pub position: u32,
    pub effect: Effect,
    pub barriers: Barriers,
    /// On the clock of `Handoffs`.
    pub time: u32,
    /// See `high_bits`.
    pub invocations: [u32; 3],
}

pub fn high_bits(invocation: [u32; 3]) -> [u32; 3] {
    invocation.map(|number| number & !LOW_MASK)
}

/// An access of a word. From the lowest bit: the bytes, the invocation's low bits, and the context's number. Zero is none.
#[derive(Clone, Copy, PartialEq)]
pub struct Record(pub u64);

impl Record {
    pub fn new(context: u32, invocation: [u32; 3], bytes: u8) -> Record {
        let low = invocation.iter().rev().fold(0, |low, &number| low << LOW_BITS | u64::from(number & LOW_MASK));
        Record(u64::from(context) << CONTEXT_SHIFT | low << BYTES_BITS | u64::from(bytes))
    }

    pub fn bytes(self) -> u8 {
        self.0 as u8 & ((1 << BYTES_BITS) - 1)
    }

    pub fn context(self) -> usize {
        (self.0 >> CONTEXT_SHIFT) as usize
    }

    pub fn invocation(self, context: &Context) -> [u32; 3] {
        let low = |axis: usize| (self.0 >> (BYTES_BITS + LOW_BITS * axis as u32)) as u32 & LOW_MASK;
        std::array::from_fn(|axis| context.invocations[axis] | low(axis))
    }
}

type Records = Box<[AtomicU64; PAGE_WORDS]>;

/// Each half is made when it is first needed.
#[derive(Default)]
pub struct Page {
    pub writes: OnceLock<Records>,
    pub reads: OnceLock<Records>,
}

pub fn no_records() -> Records {
    Box::new([const { AtomicU64::new(0) }; PAGE_WORDS])
}

#[derive(Default)]
struct Contexts {
    all: Vec<Context>,
    numbers: FxHashMap<Context, u32>,
}

#[derive(Default)]
pub struct Races {
    pages: Mutex<FxHashMap<u64, Arc<Page>>>,
    /// The complement of the lowest page's number, and the highest number. Most reads lie outside, and need no lock.
    bounds: [AtomicU64; 2],
    contexts: Mutex<Contexts>,
}

impl Races {
    #[inline]
    pub fn may_have_any(&self, bytes: Range<u64>) -> bool {
        !self.bounds[0].load(Relaxed) <= bytes.end / PAGE_BYTES
            && bytes.start / PAGE_BYTES <= self.bounds[1].load(Relaxed)
    }

    pub fn page(&self, number: u64) -> Option<Arc<Page>> {
        self.pages.lock().get(&number).cloned()
    }

    pub fn add_page(&self, number: u64) -> Arc<Page> {
        self.bounds[0].fetch_max(!number, Relaxed);
        self.bounds[1].fetch_max(number, Relaxed);
        self.pages.lock().entry(number).or_default().clone()
    }

    pub fn number_of(&self, context: Context) -> Option<u32> {
        let Contexts { all, numbers } = &mut *self.contexts.lock();
        if all.len() == MAX_CONTEXTS {
            return numbers.get(&context).copied();
        }
        Some(*numbers.entry(context).or_insert_with(|| {
            all.push(context);
            all.len() as u32 - 1
        }))
    }

    /// Brings a worker's copy of the contexts up to date.
    pub fn copy_contexts(&self, copy: &mut Vec<Context>) {
        copy.extend(&self.contexts.lock().all[copy.len()..]);
    }
}
