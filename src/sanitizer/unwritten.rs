//! `unwritten-memory`, and the junk of `VKILN_JUNK`.
//!
//! Memory whose contents are undefined is filled with a mark, and a use of the mark is a finding. So there is no shadow
//! to keep up: a write by the host, by another process or by any command removes the mark, and a copy carries it along.
//!
//! Data may equal the mark by chance. So a word counts only beside another marked one, unless its buffer is small.

use super::Raised;
use super::command::{Command, Launch};
use super::findings::{self, Report};
use super::memory::{self, Allocation, Nearby, WORD};
use crate::resource::{Span, Surface};
use crate::settings::{Kind, SETTINGS};
use crate::spirv::event::UNWRITTEN_MARK;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

/// Filling a larger allocation would commit memory that the application may never touch.
const MAX_FILLED_BYTES: usize = 1 << 30;
/// In a buffer of up to this size, a single marked word counts.
const SMALL_BUFFER_BYTES: u64 = 64 << 10;
/// Past this many, a worker forgets its marked loads.
const MAX_LOADS: usize = 1 << 16;
const CAUSES: &str = "which nothing has written since it was allocated or discarded";

/// Whether undefined contents are filled with anything.
pub fn fills() -> bool {
    SETTINGS.checks.has(Kind::UnwrittenMemory) || SETTINGS.junk.is_some()
}

/// Makes some bytes undefined. Junk follows from the seed and from their offset from `start`, and so from no address.
fn fill(span: Span, start: u64) {
    if SETTINGS.checks.has(Kind::UnwrittenMemory) {
        let phase = 8 * (span.address() % WORD) as u32;
        span.fill(&UNWRITTEN_MARK.rotate_right(phase).to_le_bytes());
    } else if let Some(seed) = SETTINGS.junk {
        let first = span.address() - start;
        for offset in (0..span.len()).step_by(size_of::<u64>()) {
            span.write(offset, xxhash_rust::xxh3::xxh3_64_with_seed(&(first + offset as u64).to_le_bytes(), seed));
        }
    }
}

pub fn fill_allocation(span: Span) {
    if span.len() <= MAX_FILLED_BYTES {
        fill(span, span.address());
    }
}

/// The application has said that it does not care for these texels.
pub fn discard(surface: Surface) {
    if fills() && memory::allocation_at(surface.span.address()).is_some_and(|allocation| !allocation.is_external) {
        memory::for_each_row(surface, |row| fill(row, surface.span.address()));
    }
}

impl Allocation {
    #[inline]
    fn has_mark(&self, word: u64) -> bool {
        self.span.read::<u32>(word.wrapping_sub(self.addresses.start) as usize) == UNWRITTEN_MARK
    }

    /// Whether all of some bytes are unwritten. `buffer_bytes` is the size of what they are in, if that is known.
    #[inline]
    pub(super) fn is_unwritten(&self, bytes: Range<u64>, buffer_bytes: Option<u64>) -> bool {
        self.has_mark(bytes.start / WORD * WORD) && self.is_no_chance(bytes, buffer_bytes)
    }

    #[cold]
    fn is_no_chance(&self, bytes: Range<u64>, buffer_bytes: Option<u64>) -> bool {
        let first = bytes.start / WORD * WORD;
        if !memory::words_of(bytes.clone()).all(|(word, _)| self.has_mark(word)) {
            return false;
        }
        let length = bytes.end - bytes.start;
        // A single byte of data at the end of what was written leaves the mark whole once in 256 times.
        if length < WORD {
            return self.has_mark(first.wrapping_sub(WORD)) || first == self.addresses.start;
        }
        let is_small = buffer_bytes.is_some_and(|size| size <= SMALL_BUFFER_BYTES);
        length > WORD || is_small || self.has_mark(first.wrapping_sub(WORD)) || self.has_mark(first + WORD)
    }
}

/// Checks an element that a part of a command takes from a buffer. Tells whether it is unwritten.
pub fn check_fetch(command: &Command, part: &str, allocation: &Allocation, bytes: Range<u64>, buffer: Span) -> bool {
    if !allocation.is_unwritten(bytes.clone(), Some(buffer.len() as u64)) {
        return false;
    }
    report_use(command, part, bytes.start);
    true
}

/// Checks an attachment that a part of a draw depends on. Where its fragments fall is not known, so all must be unwritten.
pub fn check_attachment(command: &Command, part: &str, texels: Surface) {
    let Some(allocation) = memory::allocation_at(texels.span.address()) else { return };
    let mut is_unwritten = SETTINGS.checks.has(Kind::UnwrittenMemory) && !texels.extent.contains(&0);
    memory::for_each_row(texels, |row| {
        is_unwritten = is_unwritten && allocation.is_unwritten(memory::addresses_of(row), None);
    });
    if is_unwritten {
        report_use(command, part, texels.span.address());
    }
}

fn report_use(command: &Command, part: &str, address: u64) {
    let place = memory::whereabouts(address);
    findings::report_at_site(Kind::UnwrittenMemory, format!("{part} of {command} on {}", place.resource), |site| {
        let message = format!("{part} of {command} uses {place}, {CAUSES}");
        Report { message, site, instruction: None, is_robust: false }
    });
}

/// Checks a texel that a shader reads, or a word that it changes atomically.
#[inline]
pub fn check_read(raised: &Raised, lane: usize, launch: &Launch, allocation: &Allocation, bytes: Range<u64>) {
    let address = bytes.start;
    if allocation.is_unwritten(bytes, None) && !launch.rendered.iter().any(|texels| texels.contains(&address)) {
        raised.report(Kind::UnwrittenMemory, lane, || format!("reads {}, {CAUSES}", memory::whereabouts(address)));
    }
}

/// A load that met unwritten memory.
#[derive(Clone)]
struct MarkedLoad {
    position: u32,
    address: u64,
    /// Of the unwritten scalars, from the address.
    offsets: SmallVec<[u32; 4]>,
}

/// What one worker's invocations have loaded from unwritten memory. That is no bug until they compute with it.
#[derive(Default)]
pub struct Loads {
    command: u64,
    /// By the position of the load, and the invocation.
    marked: FxHashMap<(u32, [u32; 3]), MarkedLoad>,
    /// Is to blame for a mark that comes out of shared memory.
    latest: Option<MarkedLoad>,
}

impl Loads {
    fn enter(&mut self, command: &Command) {
        if self.command != command.number || self.marked.len() > MAX_LOADS {
            *self = Loads { command: command.number, ..Loads::default() };
        }
    }

    /// Finds out which scalars of a load are unwritten, when some look so.
    pub fn suspect(&mut self, raised: &Raised, nearby: &mut Nearby) {
        let Some(launch) = raised.launch() else { return };
        self.enter(&launch.command);
        let position = raised.position();
        for lane in raised.real_lanes() {
            let [low, high, first_offset, bytes, count, buffer_bytes] = raised.operands(lane);
            let address = super::long(low, high);
            let Some(allocation) = nearby.find(self.command, address) else { continue };
            let new = MarkedLoad { position, address, offsets: SmallVec::new() };
            let load = self.marked.entry((position, raised.invocation(lane))).or_insert(new);
            load.address = address;
            for offset in (0..count).map(|scalar| first_offset.wrapping_add(scalar * bytes)) {
                let start = address + u64::from(offset);
                load.offsets.retain(|known| *known != offset);
                if allocation.is_unwritten(start..start + u64::from(bytes), Some(buffer_bytes.into())) {
                    load.offsets.push(offset);
                    self.latest = Some(MarkedLoad { position, address: start, offsets: SmallVec::new() });
                }
            }
        }
    }

    /// An instruction computes with a loaded scalar that looks like the mark.
    pub fn compute(&mut self, raised: &Raised) {
        let Some(launch) = raised.launch() else { return };
        self.enter(&launch.command);
        for lane in raised.real_lanes() {
            let [position, offset, is_shared] = raised.operands(lane);
            let source = if is_shared != 0 {
                self.latest.as_ref().map(|load| (load.position, load.address))
            } else {
                let load = self.marked.get(&(position, raised.invocation(lane)));
                let load = load.filter(|load| load.offsets.contains(&offset));
                load.map(|load| (position, load.address + u64::from(offset)))
            };
            let Some((position, address)) = source else { continue };
            raised.report(Kind::UnwrittenMemory, lane, || {
                let what = if is_shared != 0 { "a copy in shared memory of data such as " } else { "" };
                let (place, load) = (memory::whereabouts(address), raised.describe_position(position));
                format!("uses {what}{place}, loaded at {load}, {CAUSES}")
            });
        }
    }
}
