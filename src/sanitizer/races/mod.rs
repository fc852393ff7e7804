//! `data-race`: two invocations of one command touch the same bytes of a buffer or an image, one of them writes, they are
//! not both atomic, and neither a barrier nor a release and an acquire orders them.

mod handoffs;
mod shadow;

pub use handoffs::Handoffs;
pub use shadow::Races;

use super::Raised;
use super::command::Launch;
use super::memory::{self, WORD};
use super::order::Effect;
use super::workgroup::{self, Barriers, Workgroup};
use crate::settings::Kind;
use crate::spirv::event::Touch;
use rustc_hash::FxHashMap;
use shadow::{Context, PAGE_BYTES, Page, Record};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The address that an event of an atomic names, unless it is a barrier's.
fn atomic_address(raised: &Raised, lane: usize) -> Option<u64> {
    let [_, low, high] = raised.operands(lane);
    Some(super::long(low, high)).filter(|&address| address != 0)
}

pub fn release(raised: &Raised, workgroup: &Workgroup) {
    let Some(Launch { handoffs, .. }) = raised.launch() else { return };
    for lane in raised.real_lanes() {
        let agent = workgroup.agent(raised, lane);
        if raised.operands(lane) != [0] {
            handoffs.release(agent);
        }
        if let Some(address) = atomic_address(raised, lane) {
            handoffs.publish(agent, address);
        }
    }
}

pub fn acquire(raised: &Raised, workgroup: &Workgroup) {
    let Some(Launch { handoffs, .. }) = raised.launch() else { return };
    for lane in raised.real_lanes() {
        let agent = workgroup.agent(raised, lane);
        if let Some(address) = atomic_address(raised, lane) {
            handoffs.observe(agent, address);
        }
        if raised.operands(lane) != [0] {
            handoffs.acquire(agent);
        }
    }
}

/// How many pages a worker has at hand.
const PAGES: usize = 64;

/// One worker's way into the shadow memory of a command.
#[derive(Default)]
pub struct Tracker {
    command: u64,
    /// By the remainder of their numbers.
    pages: Vec<Option<(u64, Arc<Page>)>>,
    contexts: Vec<Context>,
    numbers: FxHashMap<Context, Option<u32>>,
}

/// The accesses of one event.
pub struct Racing<'a, 'b> {
    tracker: &'a mut Tracker,
    raised: &'a Raised<'a, 'b>,
    launch: &'a Launch,
    workgroup: &'a Workgroup,
    touch: Touch,
    context: Context,
    /// Of the context, once it has been looked up.
    number: Option<Option<u32>>,
    /// The last page that was found to be missing.
    missing: u64,
}

impl Tracker {
    pub fn begin<'a, 'b>(
        &'a mut self,
        raised: &'a Raised<'a, 'b>,
        launch: &'a Launch,
        workgroup: &'a Workgroup,
        touch: Touch,
        effect: Effect,
    ) -> Racing<'a, 'b> {
        if self.command != launch.command.number {
            *self = Tracker { command: launch.command.number, pages: vec![None; PAGES], ..Tracker::default() };
        }
        let context = Context {
            shader: raised.shader.hash as u32,
            position: raised.position(),
            effect,
            barriers: Barriers::default(),
            time: if touch.hands_off { launch.handoffs.now() } else { 0 },
            invocations: [0; 3],
        };
        Racing { tracker: self, raised, launch, workgroup, touch, context, number: None, missing: 0 }
    }
}

impl Racing<'_, '_> {
    #[inline]
    pub fn touch(&mut self, lane: usize, bytes: Range<u64>) {
        let invocation = self.raised.invocation(lane);
        let number = if self.touch.is_read_only { None } else { self.enter_context(lane, invocation) };
        for (address, bytes) in memory::words_of(bytes) {
            if self.find_page(address / PAGE_BYTES) {
                let own = Record::new(number.unwrap_or(0), invocation, bytes);
                self.touch_word(lane, address, own, number.is_some());
            }
        }
    }

    fn enter_context(&mut self, lane: usize, invocation: [u32; 3]) -> Option<u32> {
        let barriers = self.workgroup.barriers_passed(self.raised, lane);
        let invocations = shadow::high_bits(invocation);
        if self.number.is_none() || barriers != self.context.barriers || invocations != self.context.invocations {
            self.context = Context { barriers, invocations, ..self.context };
            let look_up = || self.launch.races.number_of(self.context);
            self.number = Some(*self.tracker.numbers.entry(self.context).or_insert_with(look_up));
        }
        self.number.flatten()
    }

    /// Puts a page at hand, unless it is missing and need not be made.
    fn find_page(&mut self, number: u64) -> bool {
        let place = &mut self.tracker.pages[number as usize % PAGES];
        if place.as_ref().is_some_and(|(known, _)| *known == number) {
            return true;
        }
        let page = match self.touch.is_read_only {
            true if self.missing == number => None,
            true => self.launch.races.page(number),
            false => Some(self.launch.races.add_page(number)),
        };
        match page {
            Some(page) => *place = Some((number, page)),
            None => self.missing = number,
        }
        self.missing != number
    }

    fn touch_word(&mut self, lane: usize, address: u64, own: Record, is_noted: bool) {
        let Some((_, page)) = &self.tracker.pages[(address / PAGE_BYTES) as usize % PAGES] else { return };
        let word = (address % PAGE_BYTES / WORD) as usize;
        let writes = self.context.effect.writes();
        let last_write = page.writes.get().map_or(0, |records| records[word].load(Relaxed));
        let last_read = page.reads.get().filter(|_| writes).map_or(0, |records| records[word].load(Relaxed));
        if is_noted {
            let records = if writes { &page.writes } else { &page.reads };
            records.get_or_init(shadow::no_records)[word].store(own.0, Relaxed);
        }
        for other in [Record(last_write), Record(last_read)] {
            let common = other.bytes() & own.bytes();
            if common != 0 && !(is_noted && other == own) {
                self.judge(lane, address + u64::from(common.trailing_zeros()), other);
            }
        }
    }

    fn judge(&mut self, lane: usize, address: u64, other: Record) {
        if other.context() >= self.tracker.contexts.len() {
            self.launch.races.copy_contexts(&mut self.tracker.contexts);
        }
        let context = self.tracker.contexts[other.context()];
        let invocation = other.invocation(&context);
        let are_atomic = context.effect.is_atomic() && self.context.effect.is_atomic();
        // What one shader hands to the next orders them, in ways that are not followed here.
        if are_atomic || context.shader != self.context.shader || invocation == self.raised.invocation(lane) {
            return;
        }
        let shader = self.raised.shader;
        let earlier = workgroup::agent(shader, invocation, context.barriers);
        let later = self.workgroup.agent(self.raised, lane);
        let has_barrier = workgroup::has_barrier_between(shader, earlier, later);
        let is_handed_off = self.touch.hands_off && self.launch.handoffs.orders(earlier, context.time, later);
        if has_barrier && self.touch.barriers_order || is_handed_off {
            return;
        }
        self.raised.report(Kind::DataRace, lane, || {
            let reason = if has_barrier {
                "and the barrier between them orders only shared memory"
            } else {
                "with no barrier, or release and acquire, between them"
            };
            format!(
                "{} {}, which {} {} at {} {reason}",
                self.context.effect.verb(),
                memory::whereabouts(address),
                self.raised.describe_invocation(invocation),
                context.effect.verb(),
                self.raised.describe_position(context.position)
            )
        });
    }
}
