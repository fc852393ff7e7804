//! The histories of words: which accesses a new one must be ordered after.
//!
//! Most words share their history with many others, so each history is kept once, and a cell of shadow memory holds its
//! number. Numbers rise, and the oldest are dropped as their work settles. A cell with a dropped number has no history.

use super::access::{Access, Identity};
use crate::sanitizer::memory;
use crate::sanitizer::order::{Gap, Timeline, order};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// Past this many, the oldest are dropped before they have settled.
const MAX_HISTORIES: usize = 1 << 18;
/// The reads of a stage that are kept. The latest is not enough, since its own command may go on to write.
const READS_PER_STAGE: usize = 2;

/// The number of the oldest history that is kept.
static OLDEST: AtomicU32 = AtomicU32::new(1);
static HISTORIES: LazyLock<Mutex<Histories>> = LazyLock::new(Mutex::default);

/// An access, with a bit for each byte of the word that it is still the last word on.
#[derive(Clone)]
struct Trace {
    access: Arc<Access>,
    bytes: u8,
}

/// The last write of each byte and the reads since, the oldest first.
type History = SmallVec<[Trace; 3]>;
type Summary = SmallVec<[(Identity, u8); 3]>;

fn summarize(history: &History) -> Summary {
    history.iter().map(|trace| (trace.access.identity(), trace.bytes)).collect()
}

#[derive(Default)]
struct Histories {
    all: VecDeque<History>,
    numbers: FxHashMap<Summary, u32>,
}

/// An access that nothing orders with the present one.
pub struct Hazard {
    pub other: Arc<Access>,
    pub gap: Gap,
    /// Of the first byte that both touch.
    pub address: u64,
}

/// What an access makes of a history.
pub struct Outcome {
    pub number: u32,
    /// The addresses at which the same would come of it.
    pub alike: Range<u64>,
    pub hazard: Option<Hazard>,
}

pub fn oldest_number() -> u32 {
    OLDEST.load(Relaxed)
}

/// Adds an access to some bytes of the word at `address`, whose history has this number.
pub fn advance(number: u32, access: &Arc<Access>, address: u64, bytes: u8) -> Outcome {
    let mut histories = HISTORIES.lock();
    let order = order();
    let mut history = histories.get(number);
    history.retain(|trace| !order.timeline.is_settled(trace.access.command.moment));
    let mut alike = 0..u64::MAX;
    let hazard = find_hazard(&order.timeline, &history, &Trace { access: access.clone(), bytes }, address, &mut alike);
    drop(order);
    if access.operation.effect.writes() {
        add_write(&mut history, access, bytes);
    } else {
        add_read(&mut history, access, bytes);
    }
    history.retain(|trace| trace.bytes != 0);
    Outcome { number: histories.number_of(history), alike, hazard }
}

fn find_hazard(
    timeline: &Timeline,
    history: &History,
    new: &Trace,
    address: u64,
    alike: &mut Range<u64>,
) -> Option<Hazard> {
    let writes = new.access.operation.effect.writes();
    // A write that is ordered after a read is also ordered after the write that was read.
    let mut unread = new.bytes;
    for trace in history.iter().rev() {
        let trace_writes = trace.access.operation.effect.writes();
        let common = trace.bytes & if trace_writes { unread } else { new.bytes };
        if common == 0 || !writes && !trace_writes {
            continue;
        }
        if !trace_writes && !trace.access.operation.effect.is_atomic() {
            unread &= !common;
        }
        if let Some(gap) = trace.access.gap_with(&new.access, timeline, address, alike) {
            let address = address + u64::from(common.trailing_zeros());
            return Some(Hazard { other: trace.access.clone(), gap, address });
        }
    }
    None
}

fn add_trace(history: &mut History, access: &Arc<Access>, bytes: u8) {
    match history.last_mut() {
        Some(last) if last.access.identity() == access.identity() => last.bytes |= bytes,
        _ => history.push(Trace { access: access.clone(), bytes }),
    }
}

fn add_write(history: &mut History, access: &Arc<Access>, bytes: u8) {
    for trace in history.iter_mut() {
        trace.bytes &= !bytes;
    }
    history.retain(|trace| trace.bytes != 0);
    add_trace(history, access, bytes);
}

fn add_read(history: &mut History, access: &Arc<Access>, mut bytes: u8) {
    let moment = access.command.moment;
    let mut kept = 1;
    let is_alike = |trace: &Trace| {
        let other = &trace.access;
        !other.operation.effect.writes()
            && other.operation.stages == access.operation.stages
            && other.command.moment.queue == moment.queue
    };
    // With no barrier between two reads, whatever is ordered after one is ordered after the other.
    for trace in history.iter().filter(|trace| is_alike(trace) && trace.access.command.moment.epoch >= moment.epoch) {
        bytes &= !trace.bytes;
    }
    for trace in history.iter_mut().rev().filter(|trace| is_alike(trace) && trace.bytes & bytes != 0) {
        kept += 1;
        if kept > READS_PER_STAGE {
            trace.bytes &= !bytes;
        }
    }
    add_trace(history, access, bytes);
}

/// Drops what has settled.
pub fn tidy() {
    let mut histories = HISTORIES.lock();
    let mut order = order();
    let is_settled = |trace: &Trace| order.timeline.is_settled(trace.access.command.moment);
    while histories.all.front().is_some_and(|history| history.iter().all(is_settled)) {
        histories.drop_oldest();
    }
    order.timeline.forget_settled();
}

impl Histories {
    fn get(&self, number: u32) -> History {
        self.all.get(number.wrapping_sub(oldest_number()) as usize).cloned().unwrap_or_default()
    }

    fn drop_oldest(&mut self) {
        if let Some(history) = self.all.pop_front() {
            self.numbers.remove(&summarize(&history));
            OLDEST.fetch_add(1, Relaxed);
        }
    }

    fn number_of(&mut self, history: History) -> u32 {
        let summary = summarize(&history);
        if let Some(&number) = self.numbers.get(&summary) {
            return number;
        }
        if self.all.len() == MAX_HISTORIES {
            self.drop_oldest();
        }
        if oldest_number() + self.all.len() as u32 == u32::MAX {
            *self = Histories::default();
            memory::clear_cells();
            OLDEST.store(1, Relaxed);
        }
        let number = oldest_number() + self.all.len() as u32;
        self.all.push_back(history);
        self.numbers.insert(summary, number);
        number
    }
}
