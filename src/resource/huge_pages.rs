//! Which device memory gets huge pages.
//!
//! Tiles, textures and scattered accesses cost a TLB miss each with small pages. But one byte written to a huge page
//! takes 2 MiB. So memory starts with small pages, and each *frame* of 2 MiB earns a huge one: beforehand if a command
//! is about to fill it, or afterwards if the queue finds most of it touched.

use super::Span;
use crate::os::mapping::{HUGE_PAGE, Pages};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A frame with this many bytes in use wastes little as a huge page.
const DENSE: usize = HUGE_PAGE / 4 * 3;
/// Looking at frames takes at most one part in so many of the time that commands run.
const LOOKING_SHARE: u32 = 200;
/// The same for moving them into huge pages, which happens only once to each.
const MOVING_SHARE: u32 = 2;
/// Commands that run for less than this in all are not reviewed.
const SHORTEST_CREDIT: Duration = Duration::from_millis(1);
/// So that a review after a long command does not add much to it.
const LONGEST_CREDIT: Duration = Duration::from_millis(100);

struct Frames {
    /// Those not known to have a huge page, by address, and whether the first touch would bring one.
    waiting: BTreeMap<usize, bool>,
    /// Where the next review starts.
    next: usize,
    /// The time that commands have run, less what reviews have cost.
    credit: Duration,
}

static FRAMES: Mutex<Frames> = Mutex::new(Frames { waiting: BTreeMap::new(), next: 0, credit: Duration::ZERO });

/// The addresses of the frames that lie wholly inside.
fn frames_of(pages: Pages) -> impl Iterator<Item = usize> {
    (pages.address.div_ceil(HUGE_PAGE)..(pages.address + pages.length) / HUGE_PAGE).map(|number| number * HUGE_PAGE)
}

/// Takes on a private mapping.
pub(super) fn watch(pages: Pages) {
    FRAMES.lock().waiting.extend(frames_of(pages).map(|address| (address, false)));
}

/// Must be called before the mapping goes.
pub(super) fn forget(pages: Pages) {
    let waiting = &mut FRAMES.lock().waiting;
    waiting.extract_if(pages.address..pages.address + pages.length, |_, _| true).for_each(drop);
    if waiting.is_empty() {
        // Nothing may stay allocated when the library is unloaded.
        *waiting = BTreeMap::new();
    }
}

/// Says that all of these bytes are about to be used. Memory that the driver did not map is left alone.
pub fn expect_use(span: Span) {
    if span.len() < DENSE {
        return;
    }
    let (start, slack) = (span.address() as usize, HUGE_PAGE - DENSE);
    let mut frames = FRAMES.lock();
    for (&address, is_advised) in frames.waiting.range_mut(start.saturating_sub(slack)..=start + span.len() - DENSE) {
        if !std::mem::replace(is_advised, true) {
            Pages { address, length: HUGE_PAGE }.prefer_huge();
        }
    }
}

/// Gives huge pages to frames that have filled up, for a time that is small beside that of the commands that just ran.
pub fn review(commands_took: Duration) {
    let mut frames = FRAMES.lock();
    frames.credit = (frames.credit + commands_took).min(LONGEST_CREDIT);
    if frames.credit < SHORTEST_CREDIT {
        return;
    }
    for _ in 0..frames.waiting.len() {
        let Some((&address, _)) = frames.waiting.range(frames.next..).chain(&frames.waiting).next() else { return };
        let (frame, started) = (Pages { address, length: HUGE_PAGE }, Instant::now());
        let is_dense = frame.touched_bytes() >= DENSE;
        if is_dense {
            frame.make_huge();
            frames.waiting.remove(&address);
        }
        let cost = started.elapsed() * if is_dense { MOVING_SHARE } else { LOOKING_SHARE };
        (frames.next, frames.credit) = (address + HUGE_PAGE, frames.credit.saturating_sub(cost));
        if frames.credit.is_zero() {
            return;
        }
    }
}
