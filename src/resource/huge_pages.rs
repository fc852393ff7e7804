//! Which device memory gets huge pages.
//!
//! Tiles, textures and scattered accesses cost a TLB miss each with small pages, and filling them a fault each. But one
//! byte written to a huge page takes 2 MiB. So memory starts with small pages, and each *frame* of 2 MiB earns a huge one:
//! - beforehand, if a command is about to fill it;
//! - beforehand, if the host maps it and has filled the allocation that it mapped last;
//! - afterwards, if the queue finds most of it touched.

use super::Span;
use crate::os::mapping::{HUGE_PAGE, Pages};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A frame with this many bytes in use wastes little as a huge page.
const DENSE: usize = HUGE_PAGE / 4 * 3;
/// The host is taken to have filled an allocation if it has touched most of so many bytes near its end.
const PROBE: usize = 64 << 10;
/// Smaller allocations take too few faults to be worth a guess.
const SMALLEST_GUESSED: usize = 4 * PROBE;
/// In a long streak of filled allocations, one in so many keeps small pages at its probe, to show if the streak is real.
const PROBE_INTERVAL: usize = 8;
/// Looking at frames takes at most one part in so many of the time that commands run.
const LOOKING_SHARE: u32 = 200;
/// The same for moving them into huge pages, which happens only once to each.
const MOVING_SHARE: u32 = 2;
/// Commands that run for less than this in all are not reviewed.
const SHORTEST_CREDIT: Duration = Duration::from_millis(1);
/// So that a review after a long command does not add much to it.
const LONGEST_CREDIT: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, PartialEq)]
enum Frame {
    Small,
    /// Its first touch brings a huge page, unless it has been touched before.
    Advised,
    Huge,
}

/// A private mapping.
struct Watched {
    end: usize,
    /// Those that lie wholly inside, from the first that starts in it.
    frames: Vec<Frame>,
}

/// The allocation that the host mapped last.
enum LastMapped {
    Alive(Pages),
    /// With its size if it was filled, and else zero.
    Freed(usize),
}

struct State {
    /// By their start.
    mappings: BTreeMap<usize, Watched>,
    last_mapped: LastMapped,
    /// How many allocations in a row the host has seemed to fill.
    streak: usize,
    /// Where the next review starts.
    next: usize,
    /// The time that commands have run, less what reviews have cost.
    credit: Duration,
}

static STATE: Mutex<State> = Mutex::new(State {
    mappings: BTreeMap::new(),
    last_mapped: LastMapped::Freed(0),
    streak: 0,
    next: 0,
    credit: Duration::ZERO,
});

impl Watched {
    /// The frames that start at `from` or later.
    fn frames_from(&mut self, start: usize, from: usize) -> impl Iterator<Item = (Pages, &mut Frame)> {
        let first = start.div_ceil(HUGE_PAGE);
        let skipped = from.div_ceil(HUGE_PAGE).saturating_sub(first);
        let pages = (first + skipped..).map(|number| Pages { address: number * HUGE_PAGE, length: HUGE_PAGE });
        pages.zip(self.frames.iter_mut().skip(skipped))
    }
}

impl State {
    fn mapping_at(&mut self, address: usize) -> Option<(usize, &mut Watched)> {
        let (&start, mapping) = self.mappings.range_mut(..=address).next_back()?;
        (address < mapping.end).then_some((start, mapping))
    }

    /// Asks for huge pages for the frames of which at least `least` bytes lie in `pages`.
    fn advise(&mut self, pages: Pages, least: usize) {
        let Some((start, mapping)) = self.mapping_at(pages.address) else { return };
        let frames = mapping.frames_from(start, pages.address.saturating_sub(HUGE_PAGE - least));
        for (frame, state) in frames.take_while(|(frame, _)| frame.address + least <= pages.address + pages.length) {
            if *state == Frame::Small {
                *state = Frame::Advised;
                frame.prefer_huge();
            }
        }
    }
}

/// Takes on a private mapping.
pub(super) fn watch(pages: Pages) {
    let end = pages.address + pages.length;
    let frames = vec![Frame::Small; (end / HUGE_PAGE).saturating_sub(pages.address.div_ceil(HUGE_PAGE))];
    STATE.lock().mappings.insert(pages.address, Watched { end, frames });
}

/// Must be called before the mapping goes.
pub(super) fn forget(pages: Pages) {
    let mappings = &mut STATE.lock().mappings;
    mappings.remove(&pages.address);
    if mappings.is_empty() {
        // Nothing may stay allocated when the library is unloaded.
        *mappings = BTreeMap::new();
    }
}

/// Says that all of these bytes are about to be used. Memory that the driver did not map is left alone.
pub fn expect_use(span: Span) {
    if span.len() >= DENSE {
        STATE.lock().advise(span.pages(), DENSE);
    }
}

/// The bytes that tell whether an allocation was filled, unless a guess gave them memory.
fn probe(allocation: Pages) -> Pages {
    Pages { address: allocation.address + (allocation.length / PROBE - 1) * PROBE, length: PROBE }
}

/// The size of an allocation if it was filled, and else zero.
fn filled_size(allocation: Pages) -> usize {
    if probe(allocation).touched_bytes() > PROBE / 2 { allocation.length } else { 0 }
}

/// Says that the host maps an allocation for the first time. Wrong guesses waste about as much as was filled before.
pub fn host_maps(allocation: Span) {
    if allocation.len() < SMALLEST_GUESSED {
        return;
    }
    let pages = allocation.pages();
    let mut state = STATE.lock();
    if state.mapping_at(pages.address).is_none() {
        return;
    }
    let filled = match state.last_mapped {
        LastMapped::Alive(last) => filled_size(last),
        LastMapped::Freed(filled) => filled,
    };
    state.last_mapped = LastMapped::Alive(pages);
    state.streak = if filled == 0 { 0 } else { state.streak + 1 };
    let spares_probe = state.streak.is_power_of_two() || state.streak.is_multiple_of(PROBE_INTERVAL);
    let length = if spares_probe { probe(pages).address - pages.address } else { pages.length };
    let guessed = Pages { length: length.min(2 * filled), ..pages };
    state.advise(guessed, HUGE_PAGE);
    // What is left over after the whole frames.
    let rest = guessed.length % HUGE_PAGE;
    if rest != 0 {
        Pages { address: guessed.address + guessed.length - rest, length: rest }.populate();
    }
}

/// Must be called before an allocation goes.
pub(super) fn will_free(allocation: Span) {
    if allocation.len() >= SMALLEST_GUESSED {
        let last_mapped = &mut STATE.lock().last_mapped;
        if matches!(*last_mapped, LastMapped::Alive(last) if last.address == allocation.pages().address) {
            *last_mapped = LastMapped::Freed(filled_size(allocation.pages()));
        }
    }
}

/// Gives huge pages to frames that have filled up, for a time that is small beside that of the commands that just ran.
pub fn review(commands_took: Duration) {
    let State { mappings, next, credit, .. } = &mut *STATE.lock();
    *credit = (*credit + commands_took).min(LONGEST_CREDIT);
    if *credit < SHORTEST_CREDIT {
        return;
    }
    let from = std::mem::take(next);
    let first = mappings.range(..=from).next_back().map_or(0, |(&start, _)| start);
    let frames = mappings.range_mut(first..).flat_map(|(&start, mapping)| mapping.frames_from(start, from));
    let mut started = Instant::now();
    for (frame, state) in frames.filter(|(_, state)| **state != Frame::Huge) {
        let is_dense = frame.touched_bytes() >= DENSE;
        if is_dense {
            frame.make_huge();
            *state = Frame::Huge;
        }
        let took = std::mem::replace(&mut started, Instant::now()).elapsed();
        *credit = credit.saturating_sub(took * if is_dense { MOVING_SHARE } else { LOOKING_SHARE });
        if credit.is_zero() {
            *next = frame.address + HUGE_PAGE;
            return;
        }
    }
    // Every frame has been seen, so there is nothing to save up for.
    *credit = Duration::ZERO;
}
